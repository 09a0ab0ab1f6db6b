"""Finds the resources that were asked for, and reads them side by side."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from setpoint.crds.frozen import frozen
from setpoint.crds.kind import Kind
from setpoint.crds.kinds import KINDS
from setpoint.crds.references import Parent, Receiver, ReferenceField, Source
from setpoint.crds.status import Stalled
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.inventory.extras import Extras, extras_of
from setpoint.providers.aws.inventory.listing import listed
from setpoint.providers.aws.listed import Listed
from setpoint.providers.aws.registry import PROVIDERS
from setpoint.providers.contract import Resource
from setpoint.providers.errors import Permanent, ProviderError, Transient
from setpoint.providers.parallel import Progress, in_parallel
from setpoint.providers.planning import all_settings
from setpoint.providers.state import Arn, Observed


@frozen
class Selection:
    """Which resources to import. Each must meet every condition.

    A connection has no name or tags, so those of its source count: a subscription's topic's.
    """

    kinds: tuple[Kind, ...]
    names: tuple[str, ...] = ()
    prefix: str = ""
    tags: Mapping[str, str | None] = field(default_factory=dict)
    """None stands for any value."""
    only_region: str | None = None
    """Narrows the kinds whose names are global, and which are listed from every region."""
    is_every_kind: bool = False

    def takes_name(self, entry: Listed) -> bool:
        is_named = not self.names or bool({entry.name, entry.arn} & set(self.names))
        return is_named and entry.name.startswith(self.prefix)

    def takes_tags(self, tags: Mapping[str, str]) -> bool:
        return all(key in tags and value in (None, tags[key]) for key, value in self.tags.items())


@frozen
class Found:
    listed: Listed
    resource: Resource
    observed: Observed
    extras: Extras
    source: Observed | None = None
    """For a connection, the resource whose data it carries, if that can be read."""
    receiver: Observed | None = None
    """For a connection, the resource that it delivers to, if that can be read."""

    @property
    def kind(self) -> Kind:
        return KINDS[self.listed.kind]


def label(entry: Listed) -> str:
    """Names a resource in a message. It leaves out an endpoint, which may be secret."""
    if not KINDS[entry.kind].is_connection:
        return f"{entry.kind} {entry.name}"
    over = f" over {entry.identity['protocol']}" if "protocol" in entry.identity else ""
    return f"{entry.kind} {entry.arn or f'to {entry.name}{over}'}"


@dataclass
class Survey:
    """Lists the selected kinds, and reads each selected resource with all its settings."""

    session: AwsSession
    selection: Selection
    warn: Callable[[str], None]
    fail: Callable[[str], None]
    _ends: dict[str, Resource] = field(default_factory=dict)

    async def run(self, progress: Progress) -> list[Found]:
        lists = await asyncio.gather(*map(self._list, self.selection.kinds))
        chosen = [entry for found in lists for entry in found if self.selection.takes_name(entry)]
        present = {name for entry in chosen for name in (entry.name, entry.arn)}
        for name in self.selection.names:
            if name not in present:
                hint = f" Did you mean {name}.fifo?" if self._has_fifo(lists, name) else ""
                self.fail(
                    f"{name}: account {self.session.account_id} has none of this name in "
                    f"{self.session.default_region}.{hint or ' Check the name and --region.'}"
                )
        return list(filter(None, await in_parallel(self._try, chosen, progress)))

    @staticmethod
    def _has_fifo(lists: list[list[Listed]], name: str) -> bool:
        return any(entry.name == f"{name}.fifo" for found in lists for entry in found)

    async def _list(self, kind: Kind) -> list[Listed]:
        names, session = self.selection.names, self.session
        only_name = names[0] if len(names) == 1 and ":" not in names[0] else ""
        prefix = self.selection.prefix or only_name
        try:
            return await listed(session, kind.name, session.default_region, prefix)
        except Permanent as error:
            if PROVIDERS[kind.name].by_default or error.reason is not Stalled.ACCESS_DENIED:
                raise
            # `iam-policy` gives no right to this kind unless it is asked to.
            report = self.warn if self.selection.is_every_kind else self.fail
            report(f"{kind.name}s are left out: {error}")
            return []

    async def _try(self, entry: Listed) -> Found | None:
        try:
            return await self._read(entry)
        except ProviderError as error:
            is_unasked = self.selection.is_every_kind and not self.selection.names
            is_hidden = (
                not PROVIDERS[entry.kind].by_default and error.reason is Stalled.ACCESS_DENIED
            )
            (self.warn if is_unasked and is_hidden else self.fail)(f"{label(entry)}: {error}")
            return None

    async def _read(self, entry: Listed) -> Found | None:
        """Returns None if it is not selected after all, or has gone since it was listed."""
        kind = KINDS[entry.kind]
        ends = [reference for reference in kind.references if reference.is_a(Parent)]
        source = await self._read_end(entry, next((end for end in ends if end.is_a(Source)), None))
        if kind.is_connection and not self.selection.takes_tags(source.tags if source else {}):
            return None
        if kind.is_connection and not entry.arn:
            self.warn(f"{label(entry)}: left out, since it is not confirmed yet.")
            return None
        resource = self.session.open(entry.kind, entry.target(self.session))
        if (first := await resource.observe(())) is None:
            return None
        if kind.tagged and not self.selection.takes_tags(first.tags):
            return None
        is_global = kind.identity is not None and not kind.identity.regional
        if is_global and self.selection.only_region not in (None, first.region):
            if self.selection.names:
                self.fail(f"{label(entry)} is in {first.region}. Leave out --region.")
            return None
        if first.region != entry.region:
            return await self._read(replace(entry, region=first.region))
        if (observed := await resource.observe(all_settings(resource.provider))) is None:
            return None
        for error in observed.errors.values():
            if isinstance(error, Transient):  # Another try would give another manifest.
                raise error
        receiver = await self._read_end(
            entry, next((end for end in ends if end.is_a(Receiver)), None)
        )
        return Found(entry, resource, observed, await extras_of(resource), source, receiver)

    async def _read_end(self, entry: Listed, end: ReferenceField | None) -> Observed | None:
        """Reads one end of a connection, if it is a resource of that end's kind in this account."""
        arn = entry.identity.get(end.arn_field, "") if end else ""
        if end is None or not arn.startswith("arn:") or arn.count(":") < 5:
            return None
        parts, provider = Arn.parse(arn), self.session.providers[end.kind]
        if (parts.service, parts.account_id) != (provider.service, self.session.account_id):
            return None
        # Connections that share an end share its resource, which reads it once for all.
        resource = self._ends.setdefault(arn, self.session.open_arn(arn))
        grants = provider.kind.grants
        return await resource.observe([grants.name] if end.is_a(Receiver) and grants else ())
