"""Takes withdrawn rights from a role whose own pass cannot: its Access is paused, broken or gone.

It goes by status and by other people's objects alone, so nothing that the role's team does to its
Access can prevent it. It only ever narrows the role.
"""

from dataclasses import replace

from setpoint.controller.engine.inputs.account_policy import role_of
from setpoint.controller.engine.inputs.evidence import (
    Standing,
    revoking_account,
    standing,
    target_key,
)
from setpoint.controller.engine.inputs.references import NotPermitted
from setpoint.controller.engine.lifecycle.prepare import check_account
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.history import RecentWrite
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.outcome import Outcome
from setpoint.controller.engine.state.recent import Happening
from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.account import ACCOUNT
from setpoint.crds.status import Holding, Stalled
from setpoint.providers.derived import Derives, Referent, Withdrawal
from setpoint.providers.errors import INCONCLUSIVE, NotYet, ProviderError
from setpoint.providers.state import TOKEN_TAG, UNKNOWN, Arn, Step

_NOT_SHOWN = "AWS may not show yet that the withdrawn rights are gone."


async def revoke_withdrawn(p: Pass, outcome: Outcome) -> Outcome:
    """Follows a pass that did not get as far as the role's settings. Returns its new outcome."""
    ownership = p.draft.ownership
    account = p.cache.get(ObjectKey(ACCOUNT.name, "", ownership.account))
    if (
        not (p.obj.subject.kind.derivation and ownership.claimed)
        or account is None
        or account.paused
        or isinstance(outcome.problem, INCONCLUSIVE)  # The pass itself is tried again.
    ):
        return outcome
    user = p.obj.subject.with_ownership(ownership)
    withdrawal, lost = _withdrawal(p, user, account)
    provider = Derives.required_of(p.options.providers[p.obj.subject.key.kind])
    partition = Arn.parse(ownership.arn).partition if ownership.arn else ""
    on_record = provider.narrowed(ownership.observed, withdrawal, ownership.target(partition))
    if not (withdrawal.everything or lost or on_record):
        return outcome
    try:
        await _narrow(p, account, withdrawal)
    except ProviderError as error:
        return Outcome([error.about("revoking")])  # Not paused, so that it is tried again.
    left = tuple(holding for holding in ownership.targets if holding not in lost)
    p.draft.ownership = p.draft.ownership._replace(targets=left)
    if outcome.paused:  # Once it is resumed, what was done here must not pass for drift.
        p.draft.inputs_hash = ""
    if withdrawal.everything:
        message = (
            f"Account {account.key.name} does not allow namespace {user.key.namespace}, so the "
            "role has no rights. Label it to match namespaceSelector, or name another Account."
        )
        # Where the pass stopped at the same Account's refusal, this one says it more fully.
        is_same = p.obj.subject.account_key == account.key
        others = (x for x in outcome.problems if not (is_same and x.reason is Stalled.NOT_ALLOWED))
        outcome = replace(outcome, problems=[NotPermitted(message), *others])
    return replace(outcome, inconclusive=False)


def _withdrawal(p: Pass, user: Object, account: Object) -> tuple[Withdrawal, list[Holding]]:
    """Returns what is to be taken from the role, and the recorded rights that go with it."""
    everything = revoking_account(user, p.cache) is not None
    holdings = [holding for holding in user.ownership.targets if "arn" in holding]
    lost = [
        holding
        for holding in holdings
        if everything or standing(user, holding, p.cache, p.options) is Standing.WITHDRAWN
    ]

    def referents(chosen: list[Holding]) -> tuple[Referent, ...]:
        providers = p.options.providers
        return tuple(
            Referent(
                providers[target_key(holding).kind],
                dict(holding),
                holding["arn"],
                senders=tuple(holding.get("senders", ())),
            )
            for holding in chosen
        )

    def owned_by_others(name: str) -> list[str]:
        owners = p.cache.owners_by_name(name)
        return [
            owner.ownership.arn for owner in owners if owner.key.namespace != user.key.namespace
        ]

    kept = [holding for holding in holdings if holding not in lost]
    # The first releases recorded neither the binding nor the targets.
    rights = referents(lost), referents(kept), bool(user.ownership.binding)
    return Withdrawal(user.key.namespace, account.spec, everything, *rights, owned_by_others), lost


async def _narrow(p: Pass, account: Object, withdrawal: Withdrawal) -> None:
    """Returns once a read shows the role without the withdrawn rights. Until then, it raises."""
    ownership, history, derivation = (
        p.draft.ownership,
        p.history.resource,
        p.obj.subject.kind.derivation,
    )
    assert derivation
    session = await p.connect(role_of(account.spec))
    check_account(ownership, session.account_id)
    resource = session.open(p.obj.subject.key.kind, ownership.target(session.partition))
    provider, tried = Derives.required_of(resource.provider), set[str]()
    async with p.context.locks.lock(resource):
        while True:
            observed = await resource.observe(derivation.revocable)
            if observed is None or observed.tags.get(TOKEN_TAG) != ownership.token:
                if unsure := p.lag().absence_unsure(ownership):
                    raise unsure
                return
            # A write of ours may be newer than what this read shows.
            latest = observed.settings | history.written()
            changes = provider.narrowed(latest, withdrawal, resource.target)
            if not (due := sorted(changes.keys() - tried)):
                break
            tried.add(name := due[0])
            history.writes[name] = RecentWrite(p.now(), UNKNOWN)
            await resource.apply(Step(name, latest[name], changes[name]), {name: latest[name]})
            history.writes[name] = RecentWrite(p.now(), changes[name])
    if tried:
        p.announce("Revoked", "Took from the role what its owners or its Account withdrew.", True)
    if error := next(iter(observed.errors.values()), None):
        raise error
    if provider.narrowed(observed.settings, withdrawal, resource.target):
        raise NotYet(_NOT_SHOWN)
    if left := p.lag().remaining(Happening.INHERITED):
        raise NotYet(_NOT_SHOWN, seconds=left)
    p.draft.ownership = ownership._replace(observed=ownership.observed | observed.settings)
