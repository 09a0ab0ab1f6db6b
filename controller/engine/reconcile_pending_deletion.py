"""The pass over a PendingDeletion, which keeps a deleted object until its resource is due to go."""

from structlog.contextvars import bind_contextvars

from setpoint.controller.engine.inputs import references, succession
from setpoint.controller.engine.inputs.account_policy import Paused
from setpoint.controller.engine.lifecycle import deletion, pending_deletion
from setpoint.controller.engine.lifecycle.deletion import Event
from setpoint.controller.engine.lifecycle.revocation import revoke_withdrawn
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.outcome import Outcome
from setpoint.controller.engine.status import notices
from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.status import Reconciling
from setpoint.providers.errors import NotYet, ProviderError


async def reconcile_pending_deletion(p: Pass) -> Outcome | None:
    """Calls the deletion off if the object is back. When it is due, deletes as for any object."""
    bind_contextvars(phase="delete")
    if p.obj.terminating:
        return None
    pending_deletion.check_sound(p.obj)
    try:
        outcome = await _wait_or_finish(p, p.obj.subject)
    except Paused as paused:
        outcome = Outcome.while_paused(p.obj, str(paused))
    except ProviderError as problem:
        outcome = Outcome.failed(problem)
    if outcome:
        outcome = await revoke_withdrawn(p, outcome)
        await notices.publish(p, outcome)
    return outcome


async def _wait_or_finish(p: Pass, deleted: Object) -> Outcome | None:
    successor = succession.successor(deleted, p.cache, p.options)
    if not isinstance(successor, ObjectKey) and (scheduled := await _wait(p, deleted, successor)):
        return scheduled
    if (left := p.cache.get(deleted.key)) and left.uid == deleted.uid:
        raise NotYet(f"Waiting for {deleted.key} to go.", Reconciling.DELETING)
    called_off = Event("CalledOff", "Another object has the resource now.")
    if (event := called_off if successor else await deletion.clean_up(p, deleted)) is None:
        raise references.in_use(references.users_of(deleted, p.cache))
    await notices.withdraw(p)
    await p.writer.delete_pending_deletion(p.obj.key)
    if event.reason:
        p.announce(*event)
    return None


async def _wait(p: Pass, deleted: Object, wanted: NotYet | None) -> Outcome | None:
    """Returns what to report until it is due, and then raises whatever holds it back.

    Once a hold has ended, the delay starts again. So a pass that has seen one goes no further,
    even if the hold ends meanwhile. `wanted` says that another object may take the resource.
    """
    now = p.began.wall
    overdue = pending_deletion.not_due(p.obj, now) is None
    hold = (deletion.what_holds_back(p.obj, p.cache, p.options) if overdue else None) or wanted
    if not hold and (due := pending_deletion.later_due_time(p.obj, now, p.options.settle)):
        await p.writer.store_due_time(due)
        p.announce("DeletionPending", f"The delay starts again, and now ends at {due}.")
    p.draft.held_back = hold is not None
    if hold and overdue:
        raise hold
    scheduled = pending_deletion.not_due(p.writer.stored, now)
    if scheduled and hold:
        scheduled.message = f"The deletion of {deleted.ownership.name} is held back. {hold}"
    return scheduled
