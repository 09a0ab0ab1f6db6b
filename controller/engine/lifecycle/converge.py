"""The converge stage: plans the settings, writes them, reads them back, and repeats.

`convergence.py` decides, and this file acts.
"""

from dataclasses import replace

import structlog
from structlog.contextvars import bind_contextvars

from setpoint.controller.engine.inputs.resolve import ResolvedSpec
from setpoint.controller.engine.lifecycle import drift, grants, key_history
from setpoint.controller.engine.lifecycle.convergence import (
    Convergence,
    next_step,
    only_awaits_marks,
    visible_changes,
)
from setpoint.controller.engine.lifecycle.defaults import Defaults
from setpoint.controller.engine.lifecycle.observe import desired_state
from setpoint.controller.engine.lifecycle.refusals import error_to_report
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state import marks
from setpoint.controller.engine.state.history import RecentWrite
from setpoint.controller.engine.state.lag import Lag
from setpoint.controller.engine.state.outcome import Outcome
from setpoint.controller.engine.state.recent import Happening
from setpoint.controller.telemetry import metrics
from setpoint.crds.status import Reconciling, Stalled
from setpoint.providers import planning
from setpoint.providers.contract import Resource, Session
from setpoint.providers.errors import INCONCLUSIVE, NotYet, Permanent, ProviderError
from setpoint.providers.state import TAGS, TOKEN_TAG, UNKNOWN, Desired, Observed, Step

log = structlog.get_logger()


async def converge(
    p: Pass, spec: ResolvedSpec, session: Session, resource: Resource, observed: Observed, new: bool
) -> Outcome:
    """Writes what differs. `new` means that `observed` is a create's result, and not a read."""
    draft, history, desired = p.draft, p.history, desired_state(p, spec, resource, observed)
    withdrawn, ask_again_in = await grants.withdrawable(p, session, resource, desired, observed)
    desired = replace(desired, withdrawn_grants=withdrawn) if withdrawn else desired
    desired, first_read = key_history.before_writes(p, spec, desired, observed), observed
    defaults = Defaults.of(spec, draft.ownership, desired.reset)
    was_converged = draft.inputs_unchanged and bool(draft.ownership.arn)
    # What counts is when the pass's reads began, which under load is long before they are judged.
    inherited = bool(Lag(history, p.began, p.options.settle).remaining(Happening.INHERITED))
    plan = Convergence(spec, desired, was_converged, defaults, inherited)
    draft.ownership = plan.with_managed(draft.ownership, desired.reset)

    tried: dict[str, ProviderError | None] = {}
    repairs: drift.Repairs = {}
    try:
        while True:
            steps, attempts = plan.plan(observed, p.lag()), len(tried)
            while due := next_step(steps, tried):
                step, blocked = due
                wait = blocked or key_history.hold_back(p, spec, resource.target, step)
                tried[step.name] = wait or await _apply(p, plan, resource, step, repairs)
            if len(tried) == attempts and not new:
                break
            observed, new = await _read_back(spec, resource, desired), False
    except BaseException:
        if repairs:
            drift.name_caller(p, repairs)
        raise

    if any(map(only_awaits_marks, steps)):  # Ready does not wait for those, but they are checked.
        steps = [step for step in steps if not only_awaits_marks(step)]
        history.recent.note(Happening.HINTED, p.now())
    history.resource.expire_repairs(p.now(), p.interval)
    drift.name_caller(p, repairs)
    lag = p.lag()
    history.in_doubt |= plan.may_match_by_chance(draft.ownership, observed, lag)
    draft.ownership, outcome = plan.conclude(draft.ownership, observed, steps, tried, lag)
    draft.ownership, recheck_in = plan.without_detached(draft.ownership, steps, lag)
    renew_in = marks.RENEWAL_SECONDS if draft.ownership.other_clusters else None
    waits = filter(None, (ask_again_in, recheck_in, renew_in))
    outcome.look_again_in = min(waits, default=ask_again_in)
    key_history.after_writes(p, spec, resource.target, first_read, observed, outcome)
    return outcome


def announce_edit(p: Pass) -> None:
    """Emits one event for all that an edit of the spec changed, however many passes that took."""
    history = p.history.resource
    if history.edited:
        p.announce("Updated", f"Changed {', '.join(sorted(history.edited))}.")
    history.edited = None


async def _apply(
    p: Pass, plan: Convergence, resource: Resource, step: Step, repairs: drift.Repairs
) -> ProviderError | None:
    """Writes one step, and returns its error, so that the other steps can go on."""
    bind_contextvars(phase="apply")
    history, changes = p.history.resource, step.changes()
    if plan.is_grant_step(step.name):
        p.draft.ownership = grants.before_write(p.draft.ownership, plan.desired)
    await p.write_ahead(Reconciling.UPDATING, "Changing the resource's settings.")
    drifted = plan.drift(step, p.draft.ownership, p.lag())
    drift.announce(p, drifted, repairs)
    try:
        await resource.apply(step, history.written())
    except BaseException as error:
        # Only a refusal proves that nothing changed, and tags can take two calls.
        if not isinstance(error, NotYet | Permanent) or step.name == TAGS:
            history.writes |= dict.fromkeys(changes, RecentWrite(p.now(), UNKNOWN))
            history.note_edit(visible_changes(step).keys() - drifted)
        if not isinstance(error, ProviderError):
            raise
        return plan.explain(step, error_to_report(p, step.name, error), p.lag())
    log.info("step applied", step=step.name)
    p.history.recent.forget(Happening.REFUSED, lambda name: name == step.name)
    for path, (_, value) in changes.items():
        reset = path in plan.desired.reset and (step.reset or step.name == TAGS)
        history.writes[path] = RecentWrite(p.now(), value, reset)
    history.note_edit(visible_changes(step).keys() - drifted)
    for path in drifted:
        history.note_repair(path, p.now())
        metrics.DRIFT_REPAIRS.labels(p.obj.key.kind).inc()
    return None


async def _read_back(spec: ResolvedSpec, resource: Resource, desired: Desired) -> Observed:
    """Reads the resource after writes. Raises NotYet if AWS does not show it as ours."""
    bind_contextvars(phase="verify")
    try:
        observed = await resource.observe(planning.settings_to_read(spec.provider, desired))
    except INCONCLUSIVE as error:
        # After a write, the last status no longer stands, so this is not inconclusive.
        raise NotYet(f"Not read back yet. {error}", Reconciling(error.reason)) from None
    except Permanent as error:
        if error.reason is not Stalled.NAME_TAKEN:
            raise
        observed = None  # The next pass decides whether that is true.
    if observed is None or observed.tags.get(TOKEN_TAG, spec.token) != spec.token:
        raise NotYet("AWS does not show the resource yet.")
    if problem := observed.waiting or observed.busy:
        raise problem
    return observed
