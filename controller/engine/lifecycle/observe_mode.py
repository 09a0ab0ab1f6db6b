"""`Observe` mode: makes the same plan as `Manage` mode, reports it, and never applies it."""

from setpoint.controller.engine.inputs.resolve import ResolvedSpec
from setpoint.controller.engine.lifecycle.drift import brief
from setpoint.controller.engine.lifecycle.observe import Snapshot, observe
from setpoint.controller.engine.lifecycle.proof import proof_for
from setpoint.controller.engine.lifecycle.recording import with_observed
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.outcome import Outcome, step_status
from setpoint.controller.engine.state.ownership import Ownership
from setpoint.crds.status import Degraded, Ready, Stalled
from setpoint.providers import planning
from setpoint.providers.contract import Resource, Session
from setpoint.providers.errors import INCONCLUSIVE, NotYet, Permanent
from setpoint.providers.state import TOKEN_TAG, Target


async def only_observe(
    p: Pass, spec: ResolvedSpec, session: Session, resource: Resource
) -> Outcome:
    """Reads the resource, and reports where it differs from the spec."""
    draft, settings = p.draft, planning.all_settings(spec.provider)
    try:
        seen = await observe(p, session, resource, settings, spec.links.external_arns)
        draft.ownership, outcome = _compare(spec, draft.ownership, resource.target, seen, p.cache)
    except Permanent:
        draft.ownership = draft.ownership.unread()
        raise
    return outcome


def _compare(
    spec: ResolvedSpec, ownership: Ownership, target: Target, seen: Snapshot, cache: Cache
) -> tuple[Ownership, Outcome]:
    """Raises Permanent if there is nothing that the object may look at."""
    proof = proof_for(spec.obj.kind)
    if (observed := seen.observed) is None:
        what = proof.describe(spec)
        message = f"{what} does not exist in {spec.region}. Correct the spec, or set mode: Manage."
        raise seen.name_taken or Permanent(Stalled.NOT_FOUND, message)
    proof.check_observable(spec, observed, seen, cache)
    # A setting that the region or the endpoint does not offer matters only if it is declared.
    errors = {
        name: error
        for name, error in observed.errors.items()
        if name in spec.spec or error.reason is not Stalled.UNSUPPORTED
    }
    unreachable = (error for error in errors.values() if isinstance(error, INCONCLUSIVE))
    if problem := next(unreachable, observed.waiting or observed.busy):
        return ownership, Outcome.failed(problem)

    steps = planning.plan(spec.provider, spec.desired(target, ownership), observed)
    problems = errors | {
        step.name: step.error or NotYet(f"AWS has {brief(step.old)}, the spec {brief(step.new)}.")
        for step in steps
    }
    names = dict.fromkeys([*spec.step_names, *problems])
    outcome = Outcome(ready=Ready.OBSERVED, steps=[step_status(n, problems.get(n)) for n in names])
    outcome.differing = sorted(path for step in steps for path in step.changes())
    outcome.unchecked = [step.error.about(step.name) for step in steps if step.error]
    if outcome.differing:
        outcome.degraded[Degraded.DRIFTED] = (
            f"AWS differs from the spec in {', '.join(outcome.differing)}. "
            "Correct the spec, or set mode: Manage to enforce it."
        )
    for name, error in errors.items():
        outcome.degraded[Degraded.CHECK_FAILED] = str(error.about(name))
    ownership = ownership._replace(arn=observed.arn, url=observed.url or "")
    if observed.tags.get(TOKEN_TAG) == spec.token:  # Its referrers need no adoptableNames either.
        ownership = ownership._replace(token=spec.token)
    return with_observed(ownership, spec.obj, observed, observed.settings, observed.tags), outcome
