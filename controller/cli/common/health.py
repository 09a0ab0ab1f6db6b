"""Sums an object's conditions up as one level of health, with its reason and message."""

from enum import IntEnum

from setpoint.controller.engine.state.objects import Object, condition
from setpoint.controller.kube.times import moment_of
from setpoint.crds.frozen import frozen
from setpoint.crds.status import Degraded


class Level(IntEnum):
    """How healthy an object is. The worst level sorts first."""

    STALLED = 0
    UNSEEN = 1
    RECONCILING = 2
    DEGRADED = 3
    READY = 4

    @property
    def colour(self) -> str:
        return {Level.STALLED: "red", Level.READY: "green"}.get(self, "yellow")


@frozen
class Health:
    level: Level
    reason: str
    message: str
    since: float | None
    """When this state began. None after an edit, since Kubernetes does not record its time."""

    @property
    def state(self) -> str:
        return f"{self.level.name.title()} ({self.reason})"

    def __str__(self) -> str:
        return f"{self.state}: {self.message}"


def health_of(obj: Object) -> Health:
    status, metadata = obj.status, obj.metadata
    if obj.terminating and not obj.has_finalizer:
        others = ", ".join(metadata.get("finalizers", ()))
        message = f"Setpoint has let it go. It waits for another finalizer: {others}."
        since = moment_of(metadata["deletionTimestamp"])
        return Health(Level.RECONCILING, "OtherFinalizer", message, since)
    ready = condition(status, "Ready")
    if ready is None:
        message = "No controller has reported on it."
        return Health(Level.UNSEEN, "New", message, moment_of(metadata["creationTimestamp"]))
    if not obj.seen:
        what = "deletion" if obj.terminating else "change"
        return Health(Level.UNSEEN, "Changed", f"No controller has seen its last {what}.", None)
    degraded = condition(status, "Degraded")
    # A pause is why nothing advances, whatever the object was doing.
    if degraded and (obj.ready or degraded["reason"] == Degraded.PAUSED):
        level, cause = Level.DEGRADED if obj.ready else Level.RECONCILING, degraded
    elif obj.ready:
        level, cause = Level.READY, ready
    else:
        level, cause = Level.STALLED if obj.reason("Stalled") else Level.RECONCILING, ready
    return Health(level, cause["reason"], cause["message"], moment_of(cause["lastTransitionTime"]))
