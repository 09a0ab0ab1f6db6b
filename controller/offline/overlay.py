"""A cloud that passes reads on to another, and only records writes. Later reads show them.

It refuses the writes that AWS is known to refuse, as far as the providers' checks can tell.
"""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from setpoint.controller.engine.state.locks import resource_key
from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.crds.references import EncryptionKey, named_targets
from setpoint.providers import planning
from setpoint.providers.capabilities import HasMembers, HasUsers, MayDropTags, Sender
from setpoint.providers.contract import Caller, Cloud, Provider, Resource, Session
from setpoint.providers.policy.preflight.refusal import Refusal, error_for
from setpoint.providers.state import (
    EARLIER_KEYS_TAG,
    TAGS,
    Arn,
    AssumedRole,
    Contents,
    CreationInfo,
    Desired,
    Measured,
    Member,
    Observed,
    Purged,
    Route,
    Step,
    Target,
    Window,
)

T = TypeVar("T")


@frozen
class Created:
    desired: Desired
    settings: Json
    doubts: tuple[Refusal, ...] = ()


@frozen
class Applied:
    target: Target
    step: Step


@frozen
class Deleted:
    arn: str
    purged: bool
    contents: Contents


@frozen
class RemovedMember:
    arn: str


Write = Created | Applied | Deleted | RemovedMember


@dataclass
class Layer:
    """What has been written to one resource."""

    provider: type[Provider]
    name: str
    arn: str
    sender: str | None
    created: Observed | None = None
    fields: Json = field(default_factory=dict)
    """Settings, and for a new resource also the fields that say what it connects."""
    tags: dict[str, str | None] = field(default_factory=dict)

    def routes_to(self, receiver: str) -> Iterator[Route]:
        for name, value in named_targets(self.provider.kind.references, self.fields):
            if value in (receiver, Arn.parse(receiver).name):
                yield Route(self.arn, name)


@dataclass
class Overlay:
    under: Cloud
    layers: dict[Hashable, Layer] = field(default_factory=dict)
    gone: set[str] = field(default_factory=set)
    """The ARNs of the deleted resources of `under`."""
    claims: dict[tuple[str, str], Hashable] = field(default_factory=dict)
    """By setting and claim, the layer that last took what AWS gives to only one resource."""
    writes: list[Write] = field(default_factory=list)

    def recording_in(self, writes: list[Write]) -> "Overlay":
        """Returns the same cloud, for a caller whose writes are to be listed apart."""
        return replace(self, writes=writes)

    async def connect(self, role: AssumedRole | None, caller: Caller) -> Session:
        under = await self.under.connect(role, caller)
        return _Session(under.account_id, under.partition, self, under)


@frozen
class _Session:
    account_id: str
    partition: str
    overlay: Overlay
    under: Session

    def open(self, kind: str, target: Target) -> Resource:
        return _Resource(self.overlay, self.under.open(kind, target))

    def open_arn(self, arn: str) -> Resource:
        return _Resource(self.overlay, self.under.open_arn(arn))


def _refuse(refusals: Sequence[Refusal]) -> None:
    if not all(refusal.is_doubt for refusal in refusals):
        raise error_for(refusals)


class _Resource:
    """Stands for a resource of any kind, so it has the methods of every capability."""

    def __init__(self, overlay: Overlay, under: Resource) -> None:
        self._overlay, self._under, self._key = overlay, under, resource_key(under)
        self.provider, self.target = under.provider, under.target

    async def observe(self, settings: Collection[str]) -> Observed | None:
        layer = self._overlay.layers.get(self._key)
        found = layer.created if layer and layer.created else await self._observe_under(settings)
        if found is None or layer is None:
            return found
        values = {k: v for k, v in (found.settings | layer.fields).items() if k in settings}
        tags = {k: v for k, v in {**found.tags, **layer.tags}.items() if v is not None}
        return replace(found, settings=values, tags=tags, grants=self.provider.granted(values))

    async def _observe_under(self, settings: Collection[str]) -> Observed | None:
        found = await self._under.observe(settings)
        return None if found and found.arn in self._overlay.gone else found

    async def create(self, desired: Desired, create_settings: Json) -> Observed:
        refusals = planning.refusals(self.provider, desired, create_settings)
        _refuse(refusals)
        new = planning.when_new(self.provider, desired, create_settings)
        if not new.arn:
            unknown = replace(self.target, name=f"({self.target.name}, once it is created)")
            new = replace(new, arn=str(unknown.arn(self.provider.service)))
        identity = {k: v for k, v in desired.spec.items() if k in self.provider.kind.not_settings}
        self._overlay.layers[self._key] = self._layer(new.arn, new, identity | create_settings)
        self._overlay.writes.append(Created(desired, create_settings, refusals))
        return new

    async def apply(self, step: Step, written: Mapping[str, Any]) -> None:
        found = await self.observe(())
        assert found, "A pass writes only to what it has just seen."
        claims = self._claims(step.name, step.new)
        taken = (refusal for claim, refusal in claims.items() if self._is_taken(step.name, claim))
        _refuse((*step.refusals, *taken))
        self._overlay.claims |= {(step.name, claim): self._key for claim in claims}
        layer = self._overlay.layers.setdefault(self._key, self._layer(found.arn, None, {}))
        if step.name == TAGS:
            layer.tags |= step.new
        else:
            layer.fields[step.name] = step.new
        self._overlay.writes.append(Applied(self.target, step))

    def _claims(self, name: str, value: Any) -> Mapping[str, Refusal]:
        """Returns what a setting's value takes that AWS gives to only one resource."""
        return next((s.claims(value) for s in self.provider.settings if s.name == name), {})

    def _is_taken(self, name: str, claim: str) -> bool:
        """Returns whether another written resource still holds this claim."""
        key = self._overlay.claims.get((name, claim))
        holder = self._overlay.layers.get(key) if key != self._key else None
        if holder is None or name not in holder.fields:
            return False
        return claim in self._claims(name, holder.fields[name])

    async def contents(self) -> Contents:
        under = await self._under.contents() if await self._is_under() else Contents()
        if under and not under.members:
            return under
        made = {layer.arn for layer in self._members() if layer.created}
        if members := (under.members - self._overlay.gone) | made:
            return Contents(under.description or "members", members)
        return Contents(may_lag=under.may_lag)

    async def purge(self, cursor: Any) -> Purged:
        return Purged()

    async def delete(self) -> None:
        found, contents, layers = (
            await self.observe(()),
            await self.contents(),
            self._overlay.layers,
        )
        assert found, "A pass deletes only what it has just seen."
        gone = {found.arn, *contents.members}
        self._overlay.gone |= gone
        layers.pop(self._key, None)
        for key in [key for key in layers if layers[key].arn in gone] if contents else ():
            del layers[key]
        self._overlay.writes.append(Deleted(found.arn, self.target.purging, contents))

    async def remove_attachments(self) -> frozenset[str]:
        return self.target.attachments  # It is part of a deletion, which is recorded.

    async def measure(self, names: Collection[str], window: Window) -> Measured:
        return Measured()  # No write depends on a measurement, so none is taken.

    async def creation_info(self) -> CreationInfo | None:
        under = await self._under_as(MayDropTags.of)
        return await under.creation_info() if under else None

    async def members(self) -> list[Member]:
        parent = await self._under_as(HasMembers.of)
        under = await parent.members() if parent else []
        made = (
            Member(layer.arn, layer.name, {"arn": layer.arn})
            for layer in self._members()
            if layer.created
        )
        return [member for member in (*under, *made) if member.arn not in self._overlay.gone]

    async def remove_member(self, arn: str) -> None:
        layers = self._overlay.layers
        removed = [layers.pop(key) for key in list(layers) if layers[key].arn == arn]
        if not any(layer.created for layer in removed):
            self._overlay.gone.add(arn)
        self._overlay.writes.append(RemovedMember(arn))

    async def routes_to(self, arn: str) -> frozenset[Route]:
        own = self._overlay.layers.get(self._key)
        layers = {layer.arn: layer for layer in (own, *self._members()) if layer}
        source = await self._under_as(Sender.of)
        under = await source.routes_to(arn) if source else ()
        untouched = (
            route
            for route in under
            if route.arn not in self._overlay.gone
            and not (route.arn in layers and route.field in layers[route.arn].fields)
        )
        return frozenset(untouched).union(*(layer.routes_to(arn) for layer in layers.values()))

    async def users(self, sender: str | None = None) -> frozenset[Route]:
        found, kind = await self.observe(()), self.provider.kind.name
        written = {
            Route(layer.arn, field.setting): dict.fromkeys(named_targets((field,), layer.fields))
            for layer in self._overlay.layers.values()
            for field in layer.provider.kind.references
            if field.is_a(EncryptionKey) and field.kind == kind and field.setting in layer.fields
        }
        used = await self._under_as(HasUsers.of)
        under = await used.users(sender) if used else ()
        key_id = found.arn.rpartition("/")[2] if found else ""
        retired = {
            Route(layer.arn, TAGS)
            for layer in self._overlay.layers.values()
            if key_id not in (layer.tags.get(EARLIER_KEYS_TAG, key_id) or "")
        }
        changed = {*written, *retired}
        untouched = (r for r in under if r.arn not in self._overlay.gone and r not in changed)
        using = (r for r, named in written.items() if found and (r.field, found.arn) in named)
        return frozenset((*untouched, *using))

    async def remaining_users(self, earlier: frozenset[Route]) -> frozenset[Route]:
        return earlier & await self.users()

    async def _under_as(self, capability: Callable[[Resource], T | None]) -> T | None:
        """Returns the real resource, if it exists and has the capability."""
        return capability(self._under) if await self._is_under() else None

    async def _is_under(self) -> bool:
        layer = self._overlay.layers.get(self._key)
        return not (layer and layer.created) and await self._observe_under(()) is not None

    def _members(self) -> list[Layer]:
        """Returns the written resources that send under this one's name, as subscriptions do."""
        arn = self.provider.arn_of(self.target)
        return [
            layer for layer in self._overlay.layers.values() if layer.sender == arn != layer.arn
        ]

    def _layer(self, arn: str, created: Observed | None, fields: Json) -> Layer:
        sender = self.provider.sender(self.target.name, arn)
        return Layer(self.provider, self.target.name, arn, sender, created, fields)
