"""One pass over one object. `manage` is the list of stages, and each names its own file.

A stage that cannot go on raises a ProviderError, which becomes the object's status. What the
stages share, and the rules that keep their writes safe, are in `passes/pass_.py`.
"""

import asyncio

import structlog

from setpoint.controller.engine.checks import measures, rules
from setpoint.controller.engine.checks.consent import enforce_consent, paused_outcome
from setpoint.controller.engine.checks.destinations import block_unowned_destinations
from setpoint.controller.engine.checks.late_rename import report_late_rename
from setpoint.controller.engine.checks.retained import refuse_retained
from setpoint.controller.engine.checks.strays import handle_strays
from setpoint.controller.engine.inputs.account_policy import Paused
from setpoint.controller.engine.lifecycle.acquire import acquire
from setpoint.controller.engine.lifecycle.converge import announce_edit, converge
from setpoint.controller.engine.lifecycle.deletion import finalize
from setpoint.controller.engine.lifecycle.observe import observe_declared
from setpoint.controller.engine.lifecycle.observe_mode import only_observe
from setpoint.controller.engine.lifecycle.prepare import open_resource, resolve_spec
from setpoint.controller.engine.lifecycle.remove import remove_replaced
from setpoint.controller.engine.lifecycle.revocation import revoke_withdrawn
from setpoint.controller.engine.lifecycle.rights import forget_lost_rights, settle_rights
from setpoint.controller.engine.lifecycle.service_account import bind, read_service_account
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.reconcile_account import reconcile_account
from setpoint.controller.engine.reconcile_pending_deletion import reconcile_pending_deletion
from setpoint.controller.engine.state.context import Abandoned
from setpoint.controller.engine.state.outcome import Outcome
from setpoint.controller.engine.status.outputs import update_output
from setpoint.controller.engine.status.report import Result, report
from setpoint.controller.kube.errors import KubeError
from setpoint.crds.account import ACCOUNT
from setpoint.providers.errors import ProviderError, Transient

log = structlog.get_logger()


async def manage(p: Pass) -> Outcome:
    """Brings an object's resource in line with its spec. Every kind goes through this."""
    spec = await resolve_spec(p)
    session = await p.connect(spec.account.role)
    spec, ruling = rules.judge_spec(p, spec, session.account_id)
    spec, resource = open_resource(p, spec, session)
    spec = await read_service_account(p, spec, resource.target)

    if spec.obj.observes:
        outcome = await only_observe(p, spec, session, resource)
        if not outcome.problems:
            await rules.audit(p, ruling, spec, resource, outcome)
            await enforce_consent(p, spec, resource, outcome)
            await handle_strays(p, spec, resource, outcome)
    else:
        async with p.context.locks.lock(resource):
            seen = await observe_declared(p, spec, session, resource)
            spec = block_unowned_destinations(p, spec, seen.observed)
            spec, ruling = await refuse_retained(p, spec, ruling, session, seen.observed)
            present = await acquire(p, spec, resource, seen, ruling)
            if present is None:  # The object is being deleted, and has lost its resource.
                return Outcome()
            spec = await settle_rights(p, spec, session, resource, present)
            outcome = await converge(p, spec, session, resource, present, new=not seen.observed)
            forget_lost_rights(p, spec, outcome)
            await rules.audit(p, ruling, spec, resource, outcome)
            await enforce_consent(p, spec, resource, outcome)
            await handle_strays(p, spec, resource, outcome)
        await bind(p, spec, outcome)
        report_late_rename(p, outcome)
        if not outcome.problems:
            await remove_replaced(p, spec.obj, session)
            announce_edit(p)

    await measures.measure(p, spec, resource, outcome)
    return outcome


async def reconcile(p: Pass) -> Result:
    """Runs a pass and reports it. Raises Abandoned, or KubeError if status cannot be written."""
    p.history.begin_pass(p.obj, p.now(), p.options.settle)
    p.history.readings.watches = measures.watches_on(p.obj, p.cache)
    outcome = await _attempt(p)
    return Result(left=p.draft.left) if outcome is None else await report(p, outcome)


async def _dispatch(p: Pass) -> Outcome | None:
    """Picks the reconciler for the object. Each returns None once it has let the object go."""
    if p.obj.is_pending_deletion:
        return await reconcile_pending_deletion(p)
    if p.obj.kind is ACCOUNT:
        return await reconcile_account(p)
    try:
        return await _reconcile_resource(p)
    except Paused as paused:
        return await revoke_withdrawn(p, paused_outcome(p, str(paused)))


async def _reconcile_resource(p: Pass) -> Outcome | None:
    if p.obj.terminating:
        held_up = await finalize(p, while_in_use=manage)
        return held_up and await revoke_withdrawn(p, held_up)
    await p.writer.set_finalizer(True)
    try:
        outcome = await manage(p)
    except ProviderError as problem:
        outcome = await revoke_withdrawn(p, Outcome.failed(problem))
    outcome = rules.put_refusal_first(p, outcome)
    await update_output(p, outcome)
    return outcome


async def _attempt(p: Pass) -> Outcome | None:
    """Runs the object's reconciler, and turns whatever goes wrong into an outcome."""
    limit = asyncio.timeout(p.options.longest_pass)
    try:
        async with limit:
            return await _dispatch(p)
    except Paused as paused:
        return Outcome.while_paused(p.obj, str(paused))
    except ProviderError as problem:
        return Outcome.failed(problem)
    except KubeError as error:
        if error.status in (404, 409):
            raise
        return Outcome([Transient(f"Kubernetes: {error}.")])
    except Abandoned:
        raise
    except Exception as error:
        if limit.expired():
            said = f"AWS is too slow: the pass was cut off at {p.options.longest_pass:g} s."
        else:
            log.exception("the pass failed unexpectedly")
            name = type(error).__name__
            said = f"Setpoint failed on this object ({name}); its log has the trace."
        return Outcome([Transient(said)])
    finally:
        p.ended = True
