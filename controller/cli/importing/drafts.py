"""Turns what a survey found into manifests. ARNs become references where that changes nothing."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from setpoint.controller.cli.importing import subscriptions
from setpoint.controller.cli.importing.names import object_names
from setpoint.controller.cli.importing.specs import Inexpressible, spec_of
from setpoint.controller.cli.importing.survey import Found, label
from setpoint.controller.engine.state.tokens import OWNER_TAG, owner_in
from setpoint.controller.offline.manifests.problems import count
from setpoint.crds.base import API_VERSION, Json
from setpoint.crds.frozen import frozen
from setpoint.crds.references import (
    DeliveryKey,
    EncryptionKey,
    Receiver,
    ReferenceField,
    descend,
    named_targets,
)
from setpoint.crds.subscription import SUBSCRIPTION
from setpoint.providers import planning
from setpoint.providers.policy.preflight.receivers import cannot_receive
from setpoint.providers.state import TOKEN_TAG, Desired, Grant


@frozen
class Style:
    """The command's flags that shape each manifest."""

    namespace: str | None = None
    account: str | None = None
    observe: bool = False
    take_over: bool = False
    add_grants: bool = False


@dataclass
class Drafts:
    style: Style
    warn: Callable[[str], None]
    fail: Callable[[str], None]
    named: bool = False
    """The resources were asked for by name, so to leave one out is to fail."""
    _targets: dict[tuple[str, str], tuple[Found, str]] = field(default_factory=dict)
    _grants: dict[str, list[Grant]] = field(default_factory=dict)
    """What the references so far ask of each target, by its ARN."""

    def manifests(self, resources: list[Found]) -> list[Json]:
        specs = [(resource, spec) for resource in resources if (spec := self._spec(resource))]
        kept = [resource for resource, _ in specs]
        names = object_names(kept)
        for resource, name in zip(kept, names, strict=True):
            self._targets[resource.kind.name, resource.observed.arn] = resource, name
            if resource.kind.identity and not resource.kind.identity.regional:
                # A global name can stand in for the ARN, as a bucket's does in logging.
                self._targets[resource.kind.name, resource.listed.name] = resource, name
            for other_name in resource.listed.other_names:
                self._targets[resource.kind.name, other_name] = resource, name
        for relays in (False, True):  # What a relay asks for depends on the other references.
            for resource, spec in specs:
                self._refer(resource, spec, relays)
        _pin_what_a_use_would_change(specs)
        self._warn_of_unreadable(kept)
        place = {"namespace": self.style.namespace} if self.style.namespace else {}
        return [
            {
                "apiVersion": API_VERSION,
                "kind": resource.kind.name,
                "metadata": {"name": name} | place,
                "spec": spec,
            }
            for (resource, spec), name in zip(specs, names, strict=True)
        ]

    def _spec(self, found: Found) -> Json | None:
        def warn(message: str) -> None:
            self.warn(f"{label(found.listed)}: {message}")

        style, owner = self.style, _owner(found)
        terms: Json = {"adopt": True, "deletionPolicy": "Retain"}
        if owner and not (style.take_over or style.observe):
            (self.fail if self.named else self.warn)(
                f"{label(found.listed)}: left out, since it belongs to {owner}. "
                "Pass --take-over to claim it, or --observe to watch it."
            )
            return None
        if owner and style.take_over and OWNER_TAG in found.observed.tags:
            terms["adoptFrom"] = owner
        elif owner:
            warn(f"it belongs to {owner}.")
        try:
            spec = spec_of(found, warn)
        except Inexpressible as error:
            self.fail(f"{label(found.listed)}: left out: {error}.")
            return None
        if found.extras.found:
            warn(
                f"no field stands for {', '.join(found.extras.found)}. Setpoint leaves that alone."
            )
        if not owner and found.source and OWNER_TAG in found.source.tags:
            whose = owner_in(found.source.tags)
            warn(f"{found.listed.name} belongs to {whose}, so it may have an object already.")
        if found.kind is SUBSCRIPTION and (message := subscriptions.endpoint_warning(spec)):
            warn(message)
        terms |= {"mode": "Observe"} if style.observe else {}
        terms |= {"accountRef": {"name": style.account}} if style.account else {}
        first = {key: spec[key] for key in ("name", "region") if key in spec}
        return first | terms | spec

    def _refer(self, found: Found, spec: Json, relays: bool) -> None:
        """Turns ARNs into references: those to delivery keys if `relays`, and else the others."""
        for reference in (ref for ref in found.kind.references if ref.is_a(DeliveryKey) == relays):
            *parents, name = reference.pattern.split(".")
            for _, holder in descend(spec, parents, ()):
                known = self._targets.get((reference.kind, holder.get(reference.arn_field, "")))
                if known and self._may_refer(found, reference, holder, known[0]):
                    _swap(holder, reference.arn_field, name, {"name": known[1]})
        if found.kind is SUBSCRIPTION and not relays:
            subscriptions.drop_implied_protocol(spec)

    def _may_refer(self, found: Found, reference: ReferenceField, holder: Json, to: Found) -> bool:
        """Returns whether an ARN may become a reference, and warns if it must stay."""
        if reference.is_a(EncryptionKey):
            return self._may_need(found, reference, holder, to)
        if not reference.is_a(Receiver):
            return True
        provider, target = to.resource.provider, to.resource.target
        prefix = holder.get("prefix", "")
        grant = Grant(_sender(found), target.account_id, prefix, reference.setting)
        asked = Desired(target, {}, {}, grants=(grant,))
        kept = f"{label(found.listed)}: {reference.arn_field} stays, since a reference"
        if why := cannot_receive(provider.kind, to.observed.settings, reference.setting):
            self.warn(f"{kept} to {label(to.listed)} cannot work: {why}.")
            return False
        if self.style.add_grants or not planning.plan(provider, asked, to.observed):
            self._grants.setdefault(to.observed.arn, []).append(grant)
            return True
        self.warn(f"{kept} adds a grant to the policy of {label(to.listed)}. --grants allows that.")
        return False

    def _may_need(self, found: Found, reference: ReferenceField, holder: Json, to: Found) -> bool:
        """Returns whether a key's ARN, ID or alias may become a reference."""
        is_by_arn = holder[reference.arn_field] == to.observed.arn
        is_near = found.observed.region == to.observed.region
        if not (is_near or (is_by_arn and reference.region_of)):
            return False
        grants = self._grants.get(found.observed.arn, []) if reference.is_a(DeliveryKey) else []
        if found.observed.settings.get(reference.archive_setting):
            grants = [*grants, Grant(found.observed.arn, found.resource.target.account_id)]
        asked = Desired(to.resource.target, {}, {}, grants=tuple(grants))
        if self.style.add_grants:
            return True
        if not is_by_arn:
            change = f"has the setting name {label(to.listed)} by its ARN. --grants allows that."
        elif planning.plan(to.resource.provider, asked, to.observed):
            change = f"adds a grant to the policy of {label(to.listed)}. --grants allows that."
        else:
            return True
        self.warn(f"{label(found.listed)}: {reference.arn_field} stays, since a reference {change}")
        return False

    def _warn_of_unreadable(self, resources: list[Found]) -> None:
        """Warns once for each kind, since the cause is usually one missing permission."""
        groups = Counter(
            (resource.kind.name, tuple(resource.extras.unreadable)) for resource in resources
        )
        for (kind, unreadable), number in groups.items():
            if unreadable:
                self.warn(
                    f"Cannot read whether {count(number, kind.lower())} may have "
                    f"{', '.join(unreadable)}. No field stands for these, and they are left alone."
                )


def _pin_what_a_use_would_change(specs: list[tuple[Found, Json]]) -> None:
    """Declares today's value where a use brings a default, as a dead-letter queue's retention."""
    by_arn = {found.observed.arn: (found, spec) for found, spec in specs}
    for user, _ in specs:
        for reference in user.kind.references:
            for _, arn in named_targets((reference,), user.observed.settings):
                if reference.watch and arn in by_arn:
                    target, spec = by_arn[arn]
                    for name, _ in reference.watch.defaults:
                        if name in target.observed.settings:
                            spec.setdefault(name, target.observed.settings[name])


def _owner(found: Found) -> str | None:
    if found.kind.tagged:
        tags = found.observed.tags
        return owner_in(tags) or ("another object" if TOKEN_TAG in tags else None)
    # A connection has no tags, but a grant on an owned receiver shows that an object asks for it.
    receiver = found.receiver
    if receiver and OWNER_TAG in receiver.tags and _sender(found) in receiver.grants:
        return f"the object that subscribes {owner_in(receiver.tags)}"
    return None


def _sender(found: Found) -> str:
    """The ARN that the targets of this resource's references must admit."""
    return found.resource.provider.sender(found.resource.target.name, found.observed.arn) or ""


def _swap(holder: Json, old: str, new: str, value: Json) -> None:
    """Replaces one key with another, in the same place among the keys."""
    items = [(new, value) if key == old else (key, item) for key, item in holder.items()]
    holder.clear()
    holder.update(items)
