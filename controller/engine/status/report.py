"""The last stage: turns what a pass found into status, events and the time of the next pass."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from setpoint.controller.engine.checks import measures
from setpoint.controller.engine.checks.rules import summary
from setpoint.controller.engine.passes.draft import Draft
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.clock import Now
from setpoint.controller.engine.state.history import PassHistory
from setpoint.controller.engine.state.objects import Object, condition
from setpoint.controller.engine.state.outcome import (
    Outcome,
    jittered,
    past_deadline,
    retry_delay,
    steps_done,
)
from setpoint.controller.engine.state.recent import remaining
from setpoint.controller.engine.status.accessed_by import with_accessors
from setpoint.crds.frozen import frozen
from setpoint.crds.status import Degraded, Ready, Reconciling, Status
from setpoint.providers.errors import NotYet, Transient

_UNANNOUNCED = (
    Reconciling.CREATING,
    Reconciling.UPDATING,
    Reconciling.WAITING_FOR_PROVIDER,
    Degraded.RECREATED,
)
_NO_WARNING = {*Ready, *Reconciling, Degraded.PAUSED} - {
    Reconciling.RETRYING,
    Reconciling.THROTTLED,
}
_RECREATED = (
    "The resource vanished and was made again, empty. Restore its data if you need it, "
    "then run `setpoint reconcile` to clear this."
)
_RECONNECTED = (
    "The subscription was removed, as its topic's owner may do, and was made again. It missed "
    "what was published in between. Run `setpoint reconcile` to clear this."
)


@frozen
class Next:
    delay: float
    routine: bool
    """A drift check, which gives way to other work."""
    failed: bool = False


@dataclass
class Result:
    """What a pass amounts to. `outcome` and `next` are None once the object is let go."""

    outcome: Outcome | None = None
    next: Next | None = None
    left: list[str] = field(default_factory=list)
    """For each resource that was to be removed and stays, why."""


async def report(p: Pass, outcome: Outcome) -> Result:
    """Writes the final status if it differs, emits its events, and says when to come back."""
    history, now = p.history, p.context.clock.now()
    history.note_outcome(outcome, _advanced(p.draft, outcome), now.monotonic)
    status = _final_status(p.draft, p.writer.stored, outcome, history, now)
    await p.writer.publish(with_accessors(status, p.obj, p.cache))
    for event in _events(p.obj, status, p.announced):
        p.announce(*event)
    following = _next_pass(p.writer.stored, outcome, history, p.interval, now)
    history.failures += bool(outcome.problem) and not outcome.paused
    return Result(outcome, following, p.draft.left)


def _advanced(draft: Draft, outcome: Outcome) -> bool:
    """Returns whether the pass got further than the last one, or had a new spec to work on."""
    obj, steps = draft.obj, draft.unplanned_steps() if outcome.steps is None else outcome.steps
    return (
        not obj.seen
        or steps_done(steps) > steps_done(obj.status.get("steps", []))
        or draft.purged_objects != obj.status.get("purgedObjects", 0)
    )


def _final_status(
    draft: Draft, stored: Object, outcome: Outcome, history: PassHistory, now: Now
) -> Status:
    obj, problem = draft.obj, outcome.problem
    outcome = replace(outcome, degraded=dict(outcome.degraded))
    steps = draft.unplanned_steps() if outcome.steps is None else outcome.steps
    since = history.unconverged_since
    if problem and since is not None and not remaining(since, obj.deadline, now.monotonic):
        problem = past_deadline(problem, obj.deadline)
    elif problem and outcome.inconclusive and _last_ready_stands(draft, stored):
        # Nothing was found wrong, so the last status stands.
        if isinstance(problem, Transient):
            outcome.note_failed_check(problem)
        problem, steps = None, obj.status.get("steps", [])
        outcome.ready = Ready(obj.reason("Ready") or Ready.CONVERGED)
        standing = {Degraded.CONTESTED, *measures.reasons(obj.kind)}
        if (before := condition(obj.status, "Degraded")) and before["reason"] in standing:
            outcome.degraded.setdefault(Degraded(before["reason"]), before["message"])
    if reported := [rule["message"] for rule in draft.broken_rules if rule["effect"] == "Reported"]:
        outcome.degraded[Degraded.RULE_BROKEN] = summary(reported)
    if draft.ownership.recreated_at_generation and draft.ownership.arn:
        outcome.degraded[Degraded.RECREATED] = (
            _RECONNECTED if obj.kind.is_connection else _RECREATED
        )
    status = draft.status(draft.conditions(stored, problem, outcome, now), steps)
    if obj.has_new_reconcile_request and obj.reconcile_request:
        status["lastHandledReconcileAt"] = obj.reconcile_request
    return status


def _last_ready_stands(draft: Draft, stored: Object) -> bool:
    """Returns whether a pass that could confirm nothing may leave the object Ready."""
    return stored.ready and draft.inputs_unchanged and stored.reason("Ready") != Ready.SCHEDULED


def _events(obj: Object, status: Status, announced: bool) -> Iterator[tuple[str, str, bool]]:
    """Yields an event for each change of reason. Ready gets none after the pass's own events."""
    for condition_type in ("Ready", "Degraded"):
        now = condition(status, condition_type)
        if now and now["reason"] not in (obj.reason(condition_type), *_UNANNOUNCED):
            is_ready = condition_type == "Ready" and now["status"] == "True"
            if not (is_ready and announced):
                yield now["reason"], now["message"], now["reason"] not in _NO_WARNING


def _next_pass(
    published: Object, outcome: Outcome, history: PassHistory, interval: float, now: Now
) -> Next:
    if outcome.paused:
        return Next(jittered(interval), routine=True)
    if not (problem := outcome.problem):
        delay = jittered(interval * history.resource.slowdown())
        return Next(min(delay, outcome.look_again_in or delay), routine=True)
    delay = min(retry_delay(error, history.failures, interval) for error in outcome.problems)
    left = remaining(history.unconverged_since, published.deadline, now.monotonic)
    routine = published.reason("Reconciling") is None
    delay = min(delay, outcome.look_again_in or delay)
    return Next(min(delay, left or delay), routine, failed=not isinstance(problem, NotYet))
