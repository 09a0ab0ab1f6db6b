"""The consent stage: removes the members of namespaces that are no longer admitted.

It goes by `status.subscribers`, which `inputs/subscribers.py` explains.
"""

from collections.abc import Collection
from dataclasses import replace

from setpoint.controller.engine.inputs.resolve import ResolvedSpec
from setpoint.controller.engine.inputs.subscribers import (
    as_subscriber,
    is_admitted,
    member_id,
    subscribers_of,
)
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.outcome import Outcome
from setpoint.controller.engine.state.recent import Happening
from setpoint.providers.capabilities import HasMembers
from setpoint.providers.contract import Resource
from setpoint.providers.errors import NotYet, ProviderError
from setpoint.providers.state import Member

_FIELD = "allowedNamespaces"
_MOST_IN_A_PASS = 100
_UNCONFIRMED_SECONDS = 60


async def enforce_consent(
    p: Pass, spec: ResolvedSpec, resource: Resource, outcome: Outcome
) -> None:
    """Removes what is revoked, and forgets what is gone. Usually neither, which costs no call."""
    parent, claims = HasMembers.of(resource), spec.subscribers
    recorded = p.draft.ownership.subscribers
    unclaimed, revoked = recorded.keys() - claims.admitted.keys(), claims.revoked
    if not (parent and (unclaimed or claims.refused)):
        p.history.recent.forget(Happening.UNLISTED)
        return
    try:
        listed = await parent.members()
        _forget_gone(p, unclaimed, listed, outcome)
        due = [
            member
            for member in listed
            if member_id(member.name) in revoked or member.arn in claims.refused
            if not _is_spared(p, spec, member)
        ]
        await _remove(p, parent, due, outcome)
    except ProviderError as error:
        if revoked or claims.refused:
            outcome.add_problem(error.about(_FIELD))
        else:
            outcome.note_failed_check(error)


def paused_outcome(p: Pass, message: str) -> Outcome:
    """Returns the outcome of a paused pass. It is not Ready while the pause holds up a removal."""
    revoked = subscribers_of(p.obj, p.cache, p.options).revoked.values()
    if not (namespaces := sorted({subscriber["namespace"] for subscriber in revoked})):
        return Outcome.while_paused(p.obj, message)
    message += f" Until then, these may still receive, though revoked: {', '.join(namespaces)}."
    return replace(Outcome.while_paused(p.obj, message), inconclusive=False)


def _is_spared(p: Pass, spec: ResolvedSpec, member: Member) -> bool:
    """Returns whether an admitted object stands for the member too, or it was only just removed."""
    holders = p.cache.objects(p.cache.holders(member.arn) if member.arn else [])
    return (
        member_id(member.name) in spec.subscribers.admitted
        or any(is_admitted(spec.obj, as_subscriber(holder), p.cache) for holder in holders)
        or bool(member.arn and p.lag().remaining(Happening.DELETED, name=member.arn))
    )


async def _remove(p: Pass, parent: HasMembers, due: list[Member], outcome: Outcome) -> None:
    arns = [member.arn for member in due if member.arn]
    if len(arns) < len(due):  # AWS cannot remove one that is unconfirmed, and it may be confirmed.
        outcome.look_again_within(_UNCONFIRMED_SECONDS)
    for arn in arns[:_MOST_IN_A_PASS]:
        await p.confirm()
        await parent.remove_member(arn)
        p.history.recent.note(Happening.DELETED, p.now(), arn)
        p.announce("Removed", f"Removed {arn}, whose namespace is no longer admitted.")
        outcome.look_again_within(1)
    if arns[_MOST_IN_A_PASS:]:
        raise NotYet("More subscribers are still to be removed.", seconds=0)


def _forget_gone(
    p: Pass, unclaimed: Collection[str], listed: list[Member], outcome: Outcome
) -> None:
    """Drops the record of each member that the owner's namespace has taken over, or that is gone.

    Gone means unlisted for the settle time, since a list may not yet show a new member.
    """
    recent, arns = p.history.recent, {member_id(member.name): member.arn for member in listed}
    recent.forget(Happening.UNLISTED, lambda member: member in arns or member not in unclaimed)
    kept = dict(p.draft.ownership.subscribers)
    for member in unclaimed:
        if member in arns:
            owners = p.cache.owners(arns[member]) if arns[member] else []
            if any(owner.key.namespace == p.obj.key.namespace for owner in owners):
                del kept[member]
        elif left := p.lag().since(recent.note_first(Happening.UNLISTED, p.now(), member)):
            outcome.look_again_within(left)
        else:
            del kept[member]
    p.draft.ownership = p.draft.ownership._replace(subscribers=kept)
