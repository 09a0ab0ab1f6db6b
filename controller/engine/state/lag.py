"""Says for how much longer AWS's reads may hide a write."""

from setpoint.controller.engine.state.clock import Now
from setpoint.controller.engine.state.history import PassHistory
from setpoint.controller.engine.state.ownership import Ownership
from setpoint.controller.engine.state.recent import Happening, remaining
from setpoint.controller.kube.times import moment_of
from setpoint.crds.frozen import frozen
from setpoint.providers.errors import NotYet


@frozen
class Lag:
    """An object's history as of one instant. Each method returns seconds of the settle time."""

    history: PassHistory
    now: Now
    settle: float

    def since(self, moment: float | None) -> float:
        return remaining(moment, self.settle, self.now.monotonic)

    def remaining(self, *happenings: Happening, name: str = "") -> float:
        """Returns how long reads may still predate the latest of these."""
        return max(self.since(self.history.recent.time(what, name)) for what in happenings)

    def behind_claim(self, ownership: Ownership) -> float:
        """Returns how long "absent" or "untagged" may still mean only that reads lag."""
        requested = ownership.create_requested_at
        stored = remaining(moment_of(requested), self.settle, self.now.wall) if requested else 0
        return max(min(stored, self.settle), self.remaining(Happening.CREATED, Happening.ADOPTED))

    def behind_writes(self) -> float:
        """Returns how long reads may still miss a write, of this process or the last."""
        resource = self.history.resource
        last_write = self.since(resource.last_write(resource.writes))
        return max(last_write, self.remaining(Happening.INHERITED))

    def absence_unsure(self, ownership: Ownership) -> NotYet | None:
        """Returns a wait while a resource that reads do not show must not be given up."""
        left = self.behind_claim(ownership)
        message = "Waiting to be sure that AWS has no such resource."
        return NotYet(message, seconds=left) if left else None
