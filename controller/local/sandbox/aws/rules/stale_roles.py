"""Eventual consistency of roles and associations, for `staleSeconds` after each write."""

import random

from setpoint.controller.local.sandbox.aws.call import Call, Reply
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.stale import History, true_answer

book = Book()
READS = (
    "iam:GetRole",
    "iam:GetRolePolicy",
    "iam:ListRolePolicies",
    "iam:ListAttachedRolePolicies",
    "eks:DescribePodIdentityAssociation",
    "eks:ListPodIdentityAssociations",
)
WRITES = tuple(
    f"{service}:{verb}{noun}"
    for service, noun in (("iam", "*Role*"), ("eks", "PodIdentityAssociation"))
    for verb in ("Create", "Delete", "Put", "Update", "Attach", "Detach", "Tag", "Untag")
)


def _reads_of(call: Call) -> dict[object, tuple[Call, History]]:
    """Returns the reads that were made of the call's role or cluster, by their URL and body."""
    memory = call.state.memory("staleSeconds")
    reads: dict[object, tuple[Call, History]] = memory.setdefault((call.account, call.resource), {})
    return reads


@book.on(*WRITES)
def writes_take_time_to_spread(call: Call) -> Reply | None:
    """Until a write has spread, some servers still give the answers that they gave before it."""
    if not (seconds := call.state.settings["staleSeconds"]):
        return None
    before = [(history, true_answer(read)) for read, history in _reads_of(call).values()]
    reply = call.proceed()
    if reply.ok:
        for history, old in before:
            history.add(old, seconds)
    return reply


@book.on(*READS)
def reads_alternate_between_old_and_new(call: Call) -> Reply | None:
    """A read that was also made before a write may reach a server that lacks the change."""
    if call.fresh or not call.state.settings["staleSeconds"]:
        return None
    dice = random.Random(f"{call.state.settings['seed']} {call.target} {call.body!r}")
    _, history = _reads_of(call).setdefault((call.target, call.body), (call, History(dice)))
    return history.stale_answer()
