"""How far each object is, and whether waiting can still help. All pure."""

from collections.abc import Collection, Sequence

from setpoint.controller.engine.state.objects import Object, condition, target_of
from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.local.dev.row import Row, Step
from setpoint.crds.account import ACCOUNT
from setpoint.crds.status import Degraded, Reconciling, Stalled

_UNCONFIRMED = (
    "The sandbox sends no confirmation: leave this object out, "
    "or run without --once and a command, and confirm it at /_sandbox/confirm."
)
# For how long nothing must have changed before the wait is given up.
_ALL_WAIT_SECONDS, _ONE_STUCK_SECONDS, _NONE_STUCK_SECONDS = 1, 15, 60


def row(obj: Object, present: Collection[ObjectKey]) -> Row:
    status, ready = obj.status, condition(obj.status, "Ready")
    steps = tuple(Step(step["name"], step["state"]) for step in status.get("steps", ()))
    place = obj.key.kind, obj.key.namespace, obj.key.name
    if not (obj.seen and ready):
        return Row(*place, Reconciling.DELETING if obj.terminating else "Pending", steps=steps)
    degraded = condition(status, "Degraded")
    if obj.ready and not obj.terminating:
        if degraded:
            return Row(*place, degraded["reason"], degraded["message"], steps, ready=True)
        return Row(*place, ready["reason"], steps=steps, ready=True)
    reason, message = ready["reason"], ready["message"]
    if obj.reason("Degraded") == Degraded.PAUSED:
        reason = Degraded.PAUSED
    elif reason == Reconciling.PENDING_CONFIRMATION:
        message += f" {_UNCONFIRMED}"
    targets = _targets(obj) if reason == Reconciling.WAITING_FOR_REFERENCE else []
    stuck = (
        obj.reason("Stalled") is not None
        or reason in (Degraded.PAUSED, Reconciling.PENDING_CONFIRMATION)
        or any(target not in present for target in targets)
        or (reason == Reconciling.WAITING_FOR_REFERENCE and obj.renamed_from in present)
    )
    return Row(*place, str(reason), message, steps, stuck=stuck, waits_for=tuple(map(str, targets)))


def _targets(obj: Object) -> list[ObjectKey]:
    targets = [target_of(reference) for reference in obj.references]
    if obj.named_account:
        targets.append(ObjectKey(ACCOUNT.name, "", obj.named_account))
    return targets


def _stuck_or_waiting(rows: Sequence[Row]) -> set[str]:
    """Returns the titles of the stuck objects, and of those that wait for them."""
    lost = {row.title for row in rows if row.stuck}
    while more := {row.title for row in rows if lost.intersection(row.waits_for)} - lost:
        lost |= more
    return lost


def rows_to_blame(rows: Sequence[Row], quiet_seconds: float, interval: float) -> list[Row]:
    """Returns the unready rows, causes first, once waiting cannot help. Until then, none."""
    unready = sorted((row for row in rows if not row.ready), key=lambda row: not row.stuck)
    limit: float = _NONE_STUCK_SECONDS
    if lost := _stuck_or_waiting(unready):
        limit = _ALL_WAIT_SECONDS if len(lost) == len(unready) else _ONE_STUCK_SECONDS
    if any(row.reason == Stalled.NOT_FOUND for row in unready):
        limit += interval  # Another object may have made the resource since it last looked.
    return unready if quiet_seconds >= limit else []
