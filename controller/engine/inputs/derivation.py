"""Works out, for each entry of an Access, which resource its role gets rights on. All pure.

An entry *resolves* if its target is owned, permitted and has been Ready. It then gets all that it
asks for. Any other entry reports why, and keeps what the role had for it, until `evidence.py` or
AWS shows that this is withdrawn. `status.targets` remembers which resources that was.
"""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache as memoize
from typing import Any

from setpoint.controller.engine.inputs import data_keys, references
from setpoint.controller.engine.inputs.account_policy import AccountPolicy
from setpoint.controller.engine.inputs.evidence import (
    Standing,
    objects_for,
    owner_namespace,
    standing,
    target_key,
)
from setpoint.controller.engine.inputs.references import NotPermitted, waiting
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.objects import Object, target_of
from setpoint.controller.engine.state.options import Options
from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.base import Json, as_list
from setpoint.crds.frozen import frozen
from setpoint.crds.references import Path, Reference, find_references, spell
from setpoint.crds.sharing import is_shared
from setpoint.crds.status import Holding, Stalled
from setpoint.providers.contract import Provider
from setpoint.providers.derived import ClosedActions, Derived, Derives, Referent, Sources
from setpoint.providers.errors import Permanent, ProviderError
from setpoint.providers.state import Arn, Target


@frozen
class Right:
    """What one entry gives on one resource."""

    holding: Holding
    referent: Referent
    standing: Standing


@frozen
class Entry:
    """One reference of the spec, with the rights that follow from it."""

    path: Path
    asked: Holding
    """It has no `arn`."""
    rights: tuple[Right, ...]
    resolves: bool
    problem: ProviderError | None
    account_id: str = ""
    """That of its target, if it resolves."""


@frozen
class Gathered:
    """What an Access takes from its Account and from its targets."""

    sources: Sources
    """Without the referents, which `derive` fills in."""
    entries: tuple[Entry, ...]
    keys_without_object: tuple[str, ...] = ()
    missing_kinds: tuple[str, ...] = ()
    """Those of the targets that do not exist."""

    @property
    def inputs(self) -> object:
        """All of it that comes from other objects."""
        return self.entries, self.sources.closed_keys, self.sources.others_resources

    @property
    def doubtful(self) -> list[Right]:
        """The rights that no object vouches for."""
        rights = (right for entry in self.entries for right in entry.rights)
        return [right for right in rights if right.standing is not Standing.CONFIRMED]

    def with_sources(self, **changes: Any) -> "Gathered":
        return replace(self, sources=replace(self.sources, **changes))

    def holdings(self, account_id: str) -> list[Holding]:
        """Returns `status.targets`. An entry with no right is listed too, with no ARN."""
        found = (
            holding
            for entry in self._within(account_id)
            for holding in [right.holding for right in entry.rights] or [entry.asked]
        )
        return list({str(holding): holding for holding in found}.values())

    def derive(self, provider: type[Provider], target: Target) -> Derived:
        entries = list(self._within(target.account_id))
        referents, kept = (
            tuple(r.referent for entry in entries if entry.resolves is whole for r in entry.rights)
            for whole in (True, False)
        )
        sources = replace(self.sources, referents=referents, kept=kept)
        derived = Derives.required_of(provider).derive(sources, target)
        problems = [(entry.path, entry.problem) for entry in entries if entry.problem]
        # Of a field's problems, the first that needs a person is reported.
        problems.sort(key=lambda found: not isinstance(found[1], Permanent))
        shortfalls = {str(path[0]): error.about(spell(path)) for path, error in reversed(problems)}
        return replace(derived, shortfalls={**shortfalls, **derived.shortfalls})

    def _within(self, account_id: str) -> Iterator[Entry]:
        """Refuses the targets in other AWS accounts. The role's own is known only in a pass."""
        for entry in self.entries:
            if entry.account_id in ("", account_id):
                yield entry
                continue
            cure = (
                "Give both objects the same accountRef."
                if target_key(entry.asked).namespace == self.sources.namespace
                else "Across accounts, allow the role by hand: in the resource's policy, in its "
                "key's policy, and in a managed policy under spec.policyARNs."
            )
            message = f"its resource is in account {entry.account_id}, not {account_id}. {cure}"
            yield replace(entry, rights=(), problem=NotPermitted(message))


@frozen
class KnownRights:
    """What is known of the rights that a role had."""

    holdings: Sequence[Holding]
    """`status.targets`. It is empty after a restore without status."""
    in_role: Collection[str] | None = None
    """The ARNs that the role's policy names, if it has been read."""
    refuted: Collection[tuple[str, str]] = ()
    """Pairs of an ARN and a namespace: AWS shows that the resource is gone, or is not theirs."""


def gather(
    obj: Object,
    spec: Json,
    account: AccountPolicy,
    cache: Cache,
    options: Options,
    known: KnownRights | None = None,
) -> Gathered | None:
    """Returns what an Access takes from its Account and its targets, or None for another kind.

    Raises if the Account does not offer the kind.
    """
    if (derivation := obj.kind.derivation) is None:
        return None
    if derivation.account_field not in account.spec:
        raise NotPermitted(
            f"It needs an Account with {derivation.account_field}, and Account {account.name} has "
            "none. Ask for that to be added, or name another in spec.accountRef."
        )
    found = list(find_references(obj.kind.references, spec, obj.key.namespace))
    resolver = _Resolver(obj, found, known or KnownRights(obj.ownership.targets), cache, options)
    entries = resolver.entries()
    closed, without_object = _key_policies(entries, cache, options)
    key = obj.key
    others = tuple(
        (name, owner.ownership.arn)
        for name in sorted(set(derivation.named_resources(spec)))
        for owner in cache.owners_by_name(name)
        if owner.key.namespace != key.namespace
    )
    sources = Sources(key.namespace, key.name, spec, account.name, account.spec)
    sources = replace(sources, others_resources=others, closed_keys=closed)
    missing = {target.kind for target in map(target_of, found) if target not in cache.store}
    return Gathered(sources, entries, without_object, tuple(sorted(missing)))


def why_unresolved(
    user: Object, reference: Reference, target: Object | None, cache: Cache
) -> ProviderError | None:
    """Returns why an entry gets no new right, or None if it resolves."""
    key, entry = target_of(reference), reference.holder
    verbs, prefix = list(map(str, as_list(entry.get("to")))), entry.get("prefix") or ""
    if key.namespace != user.key.namespace and not (
        target and is_shared(target.spec, user.key.namespace, verbs, str(prefix))
    ):
        # The same whether or not the target exists, which is its owner's business.
        under = f"prefix: {json.dumps(prefix)}, " if prefix else ""
        share = f"{{namespaces: [{user.key.namespace}], {under}to: [{', '.join(verbs)}]}}"
        return NotPermitted(
            f"{key} is not shared with this namespace for that. Check the name, or ask its owner "
            f"to add this to its sharedWith: {share}"
        )
    if target is None:
        return waiting(f"{key} does not exist. Create it, or correct the name.")
    if target.observes:
        return NotPermitted(f"{key} is only observed, so it is not that namespace's. Adopt it.")
    if target.reason("Stalled") == Stalled.OWNED_BY_OTHER:
        message = f"the resource of {key} belongs to another object. See its status."
        return Permanent(Stalled.OWNED_BY_OTHER, message)
    if not (target.ownership.claimed and target.ownership.arn):
        return waiting(f"{key} has no resource yet. See its status.")
    if references.is_refused(target, cache):
        return NotPermitted(f"the Account of {key} refuses it. See its status.")
    if not target.has_been_ready:
        return waiting(f"{key} has not been Ready yet. See its status.")
    return None


def _asked(reference: Reference) -> Holding:
    entry = reference.holder
    holding: Holding = {"target": str(target_of(reference)), "to": sorted(set(entry["to"]))}
    if prefix := entry.get("prefix"):
        holding["prefix"] = prefix
    return holding


def entry_of(holding: Holding) -> tuple[str, str, tuple[str, ...]]:
    """Returns what tells one entry of a spec from another."""
    return holding["target"], holding.get("prefix", ""), tuple(holding["to"])


class _Resolver:
    def __init__(
        self,
        user: Object,
        found: list[Reference],
        known: KnownRights,
        cache: Cache,
        options: Options,
    ) -> None:
        self._user, self._references, self._known = user, found, known
        self._cache, self._options = cache, options
        # Many entries may name one target.
        self._target, self._keys = memoize(cache.get), memoize(self._keys_of)

    def entries(self) -> tuple[Entry, ...]:
        entries = [self._resolve(reference) for reference in self._references]
        given = {
            (right.referent.arn, entry.asked.get("prefix"), verb)
            for entry in entries
            for right in entry.rights
            for verb in entry.asked["to"]
        }
        return tuple(
            entry if entry.resolves else self._keep(entry, reference.holder, given)
            for entry, reference in zip(entries, self._references, strict=True)
        )

    def _resolve(self, reference: Reference) -> Entry:
        key, asked = target_of(reference), _asked(reference)
        target = self._target(key)
        problem = why_unresolved(self._user, reference, target, self._cache)
        if problem or not target:
            return Entry(reference.path, asked, (), False, problem)
        ownership = target.ownership
        if (ownership.arn, key.namespace) in self._known.refuted:
            message = f"AWS shows that the resource of {key} is gone, or someone else's."
            return Entry(reference.path, asked, (), False, waiting(message))
        keys, earlier, problem = self._keys(key)
        provider = self._options.providers[key.kind]
        holding = asked | {"arn": ownership.arn}
        if senders := self._senders(target, asked):
            holding["senders"] = list(senders)
        referent = Referent(
            provider, reference.holder, ownership.arn, ownership.region, keys, earlier, senders
        )
        # Where two objects claim the resource, the status of one is out of date.
        is_sure = len(self._cache.aiming_at(key.kind, ownership.arn)) == 1 or all(
            owner.key.namespace == key.namespace for owner in self._cache.owners(ownership.arn)
        )
        sureness = Standing.CONFIRMED if is_sure else Standing.IN_DOUBT
        right = Right(holding, referent, sureness)
        return Entry(reference.path, asked, (right,), True, problem, ownership.account_id)

    def _senders(self, target: Object, asked: Holding) -> tuple[str, ...]:
        """Returns the resources that pass their data on to a target, if the verbs reach them."""
        if set(asked["to"]).isdisjoint(target.kind.usage.verbs_on_senders):
            return ()
        return tuple(
            sender.ownership.arn
            for sender in data_keys.senders_of(target, self._cache)
            if sender.ownership.arn and sender.has_been_ready and not sender.observes
            if not references.is_refused(sender, self._cache)
        )

    def _keys_of(
        self, key: ObjectKey
    ) -> tuple[tuple[str, ...], tuple[str, ...], ProviderError | None]:
        """Returns a target's keys and its earlier keys, without any of a third namespace."""
        target = self._target(key)
        assert target

        def foreign_owner(arn: str) -> ObjectKey | None:
            found = objects_for(arn, self._cache, self._options)
            owners = (obj.key for obj in found if obj.ownership.claimed)
            return next((owner for owner in owners if owner.namespace != key.namespace), None)

        current = data_keys.current(target, self._options)
        passed_on = data_keys.passed_on(target, self._cache, self._options)
        earlier = {*target.ownership.earlier_keys, *passed_on} - current
        foreign = {arn: owner for arn in sorted(current | earlier) if (owner := foreign_owner(arn))}
        problem = None
        if other := next((foreign[arn] for arn in foreign if arn in current), None):
            cure = "Give it one of its own namespace's."
            problem = NotPermitted(f"{key} depends on {other}, of another namespace. {cure}")
        own, own_earlier = (tuple(sorted(arns - foreign.keys())) for arns in (current, earlier))
        return own, own_earlier, problem

    def _keep(self, entry: Entry, spec: Json, given: Collection[object]) -> Entry:
        """Gives an entry that does not resolve the rights that it had, unless withdrawn.

        `given` has what the entries that resolve account for.
        """
        asked, known, rights = entry.asked, self._known, []
        key = target_key(asked)
        for arn, earlier in sorted(self._candidates(asked).items()):
            if (arn, owner_namespace(earlier)) in known.refuted:
                continue
            if known.in_role is not None and arn not in known.in_role:
                continue
            if all((arn, asked.get("prefix"), verb) in given for verb in asked["to"]):
                continue
            holding = asked | {"arn": arn}
            if (owner := owner_namespace(earlier)) != key.namespace:
                holding["owner"] = owner
            found = standing(self._user, holding, self._cache, self._options)
            if found is Standing.OWNER_MISSING and (since := earlier.get("ownerMissingSince")):
                holding["ownerMissingSince"] = since
            if found is not Standing.WITHDRAWN:
                if senders := tuple(earlier.get("senders", ())):
                    holding["senders"] = list(senders)
                referent = Referent(self._options.providers[key.kind], spec, arn, senders=senders)
                rights.append(Right(holding, referent, found))
        return replace(entry, rights=tuple(rights))

    def _candidates(self, asked: Holding) -> Mapping[str, Holding]:
        """Returns, by ARN, the resources that an entry may have had rights on.

        An entry with a new name, as after a rename or a typo, stands for those that the same edit
        dropped. With nothing in status, it stands for any in the role's policy.
        """
        key, holdings = target_key(asked), self._known.holdings
        found = [holding for holding in holdings if holding["target"] == asked["target"]]
        if not holdings:
            service = self._options.providers[key.kind].service
            arns = (arn for arn in self._known.in_role or () if Arn.parse(arn).service == service)
            found = [asked | {"arn": arn} for arn in arns]
        elif not any(entry_of(holding) == entry_of(asked) for holding in found):
            named = {entry_of(_asked(reference)) for reference in self._references}
            dropped = (holding for holding in holdings if entry_of(holding) not in named)
            found += (holding for holding in dropped if target_key(holding).kind == key.kind)
        if (target := self._target(key)) and target.renamed_from:
            found += (holding for holding in holdings if target_key(holding) == target.renamed_from)
        return {holding["arn"]: holding for holding in reversed(found) if "arn" in holding}


def _key_policies(
    entries: Sequence[Entry], cache: Cache, options: Options
) -> tuple[dict[str, ClosedActions], tuple[str, ...]]:
    """Returns what the needed keys' policies close to IAM, and the keys that have no object."""
    referents = [right.referent for entry in entries if entry.resolves for right in entry.rights]
    keys = {arn for referent in referents for arn in referent.keys}
    direct = {referent.arn for referent in referents if referent.provider.kind.usage.is_key}
    closed: dict[str, ClosedActions] = {}
    without_object = []
    for arn in sorted(keys | direct):
        owners = [obj for obj in objects_for(arn, cache, options) if obj.ownership.claimed]
        if not owners:
            without_object.append(arn)
        elif actions := owners[0].ownership.closed_actions:
            closed[arn] = actions
    return closed, tuple(without_object)
