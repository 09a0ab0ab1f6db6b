"""What becomes of a deleted object's resource: it is retained, handed over, postponed or removed.

`decide` is pure, and `clean_up` carries its decision out.
"""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from structlog.contextvars import bind_contextvars

from setpoint.controller.engine.inputs import data_keys, references, succession
from setpoint.controller.engine.inputs.account_policy import (
    Paused,
    account_policy,
    check_not_paused,
    role_of,
)
from setpoint.controller.engine.inputs.evidence import revoking_account
from setpoint.controller.engine.lifecycle import pending_deletion
from setpoint.controller.engine.lifecycle.deletion_policy import (
    DeletionPolicy,
    own_policy,
    policy_of,
    why_retained,
)
from setpoint.controller.engine.lifecycle.prepare import check_account
from setpoint.controller.engine.lifecycle.remove import remove, remove_replaced
from setpoint.controller.engine.lifecycle.service_account import remove_service_account
from setpoint.controller.engine.passes.draft import DELETE
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.options import Options
from setpoint.controller.engine.state.outcome import Outcome, step_status
from setpoint.controller.engine.state.recent import Happening
from setpoint.controller.engine.status import outputs
from setpoint.controller.engine.status.annotations import remove_annotations
from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.frozen import frozen
from setpoint.crds.status import Reconciling
from setpoint.providers.errors import NotYet, ProviderError
from setpoint.providers.state import AssumedRole


class Event(NamedTuple):
    """The event to emit once the object is let go. With no reason, there is none."""

    reason: str = ""
    message: str = ""


@frozen
class Postpone:
    """Leave the resource to a PendingDeletion."""

    policy: DeletionPolicy
    delay: int | None


@frozen
class HandOver:
    successor: ObjectKey


@frozen
class Retain:
    pass


@frozen
class Destroy:
    role: AssumedRole | None
    purge: bool


@frozen
class InUse:
    pass


DeletionAction = Postpone | HandOver | Retain | Destroy | InUse | ProviderError


def decide(
    obj: Object, is_due: bool, uninstalling: bool, cache: Cache, options: Options
) -> DeletionAction:
    """Says what becomes of the resource. `is_due` means that its delay has run out.

    Raises Paused or a ProviderError if that depends on an Account which will not do.
    """
    if uninstalling:
        return Retain()
    if obj.undeleting and obj.kind.adoptable:
        return Postpone(DeletionPolicy.RETAIN, None)
    policy, role = own_policy(obj), None
    # To delete a role or a connection only takes access away, so even a revoked namespace may.
    only_gives_access = obj.kind.derivation or obj.kind.is_connection
    revoking = revoking_account(obj, cache) if only_gives_access else None
    if revoking and policy is not DeletionPolicy.RETAIN:
        check_not_paused(revoking, None if obj.kind.derivation else obj)
        return Destroy(role_of(revoking.spec), purge=False)
    if policy is not DeletionPolicy.RETAIN:
        check_not_paused(obj, cache.get(obj.account_key))
        account = account_policy(obj, cache, gone=is_due)
        policy, role = policy_of(obj, account), account.role
        delay = 0 if is_due else pending_deletion.delay_of(obj, account)
        if delay and policy is not DeletionPolicy.RETAIN:
            return Postpone(policy, delay)
    if heir := succession.successor(obj, cache, options):
        return HandOver(heir) if isinstance(heir, ObjectKey) else heir
    if policy is DeletionPolicy.RETAIN:
        return Retain()
    if references.users_of(obj, cache):
        return InUse()
    if holders := data_keys.former_users(obj, cache):
        return data_keys.still_needed_by(holders)
    return Destroy(role, policy is DeletionPolicy.PURGE)


def what_holds_back(
    pending: Object, cache: Cache, options: Options
) -> Paused | ProviderError | None:
    """Returns the pause, the refusal or the other object that would stop a due PendingDeletion."""
    try:
        check_not_paused(pending)
        action = decide(pending.subject, True, False, cache, options)
    except (Paused, ProviderError) as hold:
        return hold
    if isinstance(action, InUse):
        return references.in_use(references.users_of(pending.subject, cache))
    return action if isinstance(action, ProviderError) else None


async def finalize(p: Pass, while_in_use: Callable[[Pass], Awaitable[Outcome]]) -> Outcome | None:
    """Deals with a deleted object's resource, and then takes its finalizer off.

    While other objects use the resource, `while_in_use` keeps it in order.
    """
    bind_contextvars(phase="delete")
    if not p.obj.has_finalizer:
        return None
    outcome = Outcome(steps=[])
    try:
        event = await clean_up(p, p.obj)
        if event is None:
            outcome = await while_in_use(p)
            if p.draft.ownership.has_resources:
                await outputs.update_output(p, outcome)
                raise references.in_use(references.users_of(p.obj, p.cache))
        p.history.let_go = True
        await p.writer.set_finalizer(False)
    except (ProviderError, Paused) as problem:
        await outputs.restore(p.context, p.obj, p.draft.ownership)
        if isinstance(problem, Paused):
            raise
        steps = [*(outcome.steps or ()), step_status(DELETE, problem)]
        return Outcome([problem, *outcome.problems], steps=steps, measured=outcome.measured)
    if event and event.reason:
        p.announce(*event)
    return None


async def clean_up(p: Pass, obj: Object) -> Event | None:
    """Deals with the resource of `obj`, which is the pass's object or one that it keeps.

    Returns None while other objects use the resource.
    """
    recent = p.history.recent
    if not p.draft.ownership.has_resources:
        return Event()
    # Whatever holds the deletion up, the resource is in use meanwhile, and must be seen empty anew.
    seen_empty_at = recent.time(Happening.SEEN_EMPTY)
    recent.forget(Happening.SEEN_EMPTY)
    uninstalling = _needs_crd(obj, p.cache) and await p.is_uninstalling()
    is_due = p.obj.is_pending_deletion
    action = decide(obj, is_due, uninstalling, p.cache, p.options)
    if isinstance(action, Destroy) and seen_empty_at is not None:
        recent.note(Happening.SEEN_EMPTY, seen_empty_at)
    pending_key = pending_deletion.key_for(obj, p.options)
    if not isinstance(action, Postpone) and p.obj.key != pending_key:
        # An earlier deletion of this object must not outlast what is decided now.
        await p.writer.delete_pending_deletion(pending_key)
    try:
        return await _carry_out(p, obj, action)
    except data_keys.StillNeeded as needed:
        if is_due or not any(map(p.cache.pending_for, needed.arns)):
            raise
        # To wait out another's delay would hold the namespace, and so refuse a revert.
        policy = policy_of(obj, account_policy(obj, p.cache))
        return await _postpone(p, obj, Postpone(policy, 0))


async def _carry_out(p: Pass, obj: Object, action: DeletionAction) -> Event | None:
    name = p.draft.ownership.name
    match action:
        case ProviderError():
            raise action
        case InUse():
            return None
        case Retain():
            return Event("Retained", f"{name} stays in AWS. {why_retained(obj)}".rstrip())
        case HandOver(successor):
            p.draft.left.append(f"passes to {successor}")
            return Event("HandedOver", f"{name} now belongs to {successor}.")
        case Postpone():
            return await _postpone(p, obj, action)
        case Destroy():
            await _destroy(p, obj, action)
            return Event()


async def _postpone(p: Pass, obj: Object, action: Postpone) -> Event:
    body = pending_deletion.manifest(obj, action.policy, action.delay, p.lag().now.wall, p.options)
    await p.writer.store_pending_deletion(pending_deletion.key_for(obj, p.options), body)
    until = body["spec"].get("dueAt", "the object is back")
    return Event("DeletionPending", f"{obj.ownership.name} stays in AWS until {until}.")


async def _destroy(p: Pass, obj: Object, action: Destroy) -> None:
    session = await p.connect(action.role)
    check_account(p.draft.ownership, session.account_id)
    await remove_replaced(p, obj, session)
    if p.draft.ownership.claimed:
        await remove(p, obj, session, p.draft.ownership, action.purge)
    await remove_service_account(p)
    await remove_annotations(p, keep={})
    if p.draft.ownership.attachments and (left := p.lag().behind_writes()):
        message = "Waiting to be sure that nothing still points at the resource."
        raise NotYet(message, Reconciling.DELETING, left)


def _needs_crd(obj: Object, cache: Cache) -> bool:
    """Returns whether it matters if the CRD is being deleted. For a plain `Retain` it does not."""
    alone = not any(succession.linked(obj, cache, excluding=obj.key))
    return own_policy(obj) is not DeletionPolicy.RETAIN or not alone
