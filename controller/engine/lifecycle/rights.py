"""Settles which resources a role has rights on, once the role has been read.

`inputs/derivation.py` decides from the cache. This stage adds what only AWS can show: what the
role has today, whether a resource without an object exists and whose it is, and an outside key's
policy.
"""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from setpoint.controller.engine.checks.retained import read_owners
from setpoint.controller.engine.inputs.derivation import (
    Gathered,
    KnownRights,
    Right,
    entry_of,
    gather,
)
from setpoint.controller.engine.inputs.evidence import (
    Standing,
    is_tagged_for,
    owner_namespace,
    target_key,
)
from setpoint.controller.engine.inputs.resolve import ResolvedSpec
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.outcome import Outcome
from setpoint.controller.engine.state.recent import Happening
from setpoint.controller.kube.times import moment_of, stamp
from setpoint.crds.status import Holding, Stalled
from setpoint.providers.contract import Resource, Session
from setpoint.providers.derived import ClosedActions, Derives, MayShutOutIam
from setpoint.providers.errors import ProviderError, Transient
from setpoint.providers.state import Arn, Observed

LONGEST_WITHOUT_OWNER_SECONDS = 3600
"""How long consent outlives an object that went without being deleted, as during a restore."""


async def settle_rights(
    p: Pass, spec: ResolvedSpec, session: Session, resource: Resource, observed: Observed
) -> ResolvedSpec:
    """Returns the spec with the rights that unresolved entries keep, and records all of them."""
    gathered, derivation = spec.gathered, spec.obj.kind.derivation
    if not (gathered and derivation) or derivation.rights in observed.errors:
        return spec
    ownership, sources = p.draft.ownership, gathered.sources
    outside = await _outside_key_policies(p, gathered, session)
    recent = observed.settings, ownership.observed, p.history.resource.written()

    def gather_with(known: KnownRights) -> Gathered:
        obj = spec.obj.with_ownership(ownership)
        found = gather(obj, sources.spec, spec.account, p.cache, p.options, known)
        assert found
        return found

    if gathered.doubtful or not all(entry.resolves for entry in gathered.entries):
        provider = Derives.required_of(spec.provider)
        known = KnownRights(ownership.targets, frozenset().union(*map(provider.targets_in, recent)))
        refuted = await _refuted(p, session, gather_with(known).doubtful)
        gathered = gather_with(replace(known, refuted=refuted))
        holdings = _with_times(p, gathered, session.account_id)
        # The same hash as a later look at the cache will give, which has only status to go by.
        inputs_hash = replace(spec, gathered=gather_with(KnownRights(holdings))).inputs_hash
        if gathered.doubtful and inputs_hash != p.obj.inputs_hash:
            p.history.recent.note(Happening.HINTED, p.now())  # A deletion may not show yet.
        p.draft.inputs_hash = inputs_hash
    else:
        holdings = gathered.holdings(session.account_id)

    # Those that it is about to lose stay on record until a read shows that it has.
    wanted = _identities(holdings)
    leaving = [
        holding
        for holding in ownership.targets
        if "arn" in holding and _identity(holding) not in wanted
    ]
    p.draft.ownership = ownership._replace(targets=(*holdings, *leaving))
    closed = {**gathered.sources.closed_keys, **outside}
    gathered = replace(
        gathered, sources=replace(sources, closed_keys=closed, recent_settings=recent)
    )
    settled = replace(spec, gathered=gathered).with_derived_settings(resource.target)
    others, unread = await _read_owners(p, settled, session)
    if not (others or unread):
        return settled
    gathered = gathered.with_sources(tagged_for_others=others, unread=unread)
    return replace(spec, gathered=gathered).with_derived_settings(resource.target)


def forget_lost_rights(p: Pass, spec: ResolvedSpec, outcome: Outcome) -> None:
    """Takes off the record the rights that the role was read back without."""
    gathered, derivation, ownership = spec.gathered, spec.obj.kind.derivation, p.draft.ownership
    if not (gathered and derivation and gathered.sources.recent_settings):
        return
    setting = next(
        setting for setting in spec.provider.settings if setting.name == derivation.rights
    )
    shown = ownership.observed.get(setting.name)
    if shown is not None and not outcome.inconclusive:
        wanted = _identities(gathered.holdings(ownership.account_id))
        is_written = setting.same(spec.spec[setting.name], shown)
        named = Derives.required_of(spec.provider).targets_in(ownership.observed)
        kept = tuple(
            holding
            for holding in ownership.targets
            if _identity(holding) in wanted or (not is_written and holding.get("arn") in named)
        )
        p.draft.ownership = ownership._replace(targets=kept)
    timed = (holding for holding in p.draft.ownership.targets if "ownerMissingSince" in holding)
    outcome.look_again_within(*(max(1, _left(p, holding)) for holding in timed))


def _identities(holdings: Iterable[Holding]) -> set[object]:
    return set(map(_identity, holdings))


def _identity(holding: Holding) -> object:
    return entry_of(holding), holding.get("arn")


def _with_times(p: Pass, gathered: Gathered, account_id: str) -> list[Holding]:
    """Returns the holdings, with the time since which the owner of each has been missing."""
    holdings, now = gathered.holdings(account_id), stamp(p.context.clock.now().wall)
    missing = [
        right.holding for right in gathered.doubtful if right.standing is Standing.OWNER_MISSING
    ]
    for index, holding in enumerate(holdings):
        if holding in missing:
            holdings[index] = timed = holding.copy()
            timed.setdefault("ownerMissingSince", now)
    return holdings


def _left(p: Pass, holding: Holding) -> float:
    """Returns how much longer a shared resource may go without an owner."""
    now = p.context.clock.now().wall
    since = moment_of(holding["ownerMissingSince"]) if "ownerMissingSince" in holding else now
    return since + LONGEST_WITHOUT_OWNER_SECONDS - now


async def _refuted(p: Pass, session: Session, doubtful: list[Right]) -> frozenset[tuple[str, str]]:
    """Returns each ARN that AWS shows is gone or not its supposed owner's, with that namespace.

    A failed read shows none. Without status, entries for two namespaces may stand for one ARN.
    """

    async def is_refuted(holding: Holding) -> bool:
        if _left(p, holding) <= 0:
            return True
        try:
            found = await session.open_arn(holding["arn"]).observe(())
        except ProviderError as error:
            if isinstance(error, Transient):
                p.history.recent.note(Happening.HINTED, p.now())
            return error.reason is Stalled.NAME_TAKEN
        kind = target_key(holding).kind
        return (
            not found
            or found.deleted
            or not is_tagged_for(owner_namespace(holding), kind, found.tags)
        )

    holdings = {
        (right.holding["arn"], owner_namespace(right.holding)): right.holding for right in doubtful
    }
    answers = await asyncio.gather(*map(is_refuted, holdings.values()))
    return frozenset(pair for pair, refuted in zip(holdings, answers, strict=True) if refuted)


def _is_routine(p: Pass) -> bool:
    """Returns whether the pass is only a drift check of a Ready object."""
    return p.obj.ready and p.draft.inputs_unchanged and not p.obj.has_new_reconcile_request


async def _read_owners(
    p: Pass, spec: ResolvedSpec, session: Session
) -> tuple[frozenset[str], dict[str, ProviderError]]:
    """Reads the tags of what is named by ARN and has no object, such as a retained key."""
    unknown = {
        arn
        for arn in (() if _is_routine(p) else spec.derived.unvouched)
        if not (p.cache.owners(arn) or spec.account.reserves(Arn.parse(arn).name))
    }
    return await read_owners(session, unknown, p.obj.key.namespace)


async def _outside_key_policies(
    p: Pass, gathered: Gathered, session: Session
) -> dict[str, ClosedActions]:
    """Reads what the policies of keys without an object close to IAM.

    A drift check of a Ready object leaves this out, since the controller may lack the right.
    """
    if _is_routine(p):
        return {}
    closed: dict[str, ClosedActions] = {}
    for arn in gathered.keys_without_object:
        if Arn.parse(arn).account_id != session.account_id:
            continue
        key = session.open_arn(arn)
        with suppress(ProviderError):
            found = await key.observe(["policy"])
            if found and "policy" in found.settings:
                guarded = MayShutOutIam.required_of(key.provider)
                closed[arn] = guarded.closed_actions(found.settings["policy"], session.account_id)
    return closed
