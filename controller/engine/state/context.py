"""What all passes of one controller share: its options, its cache and its three ports."""

from collections.abc import Callable
from dataclasses import dataclass, field

from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.clock import Clock, SystemClock
from setpoint.controller.engine.state.locks import ResourceLocks
from setpoint.controller.engine.state.options import Options
from setpoint.controller.kube.cluster import Cluster
from setpoint.controller.kube.keys import CRD, ObjectKey
from setpoint.crds.base import Json
from setpoint.crds.kind import Kind
from setpoint.providers.contract import Cloud


class Abandoned(Exception):
    """The pass must end with no further write, since this process may no longer make it."""


@dataclass
class Context:
    options: Options
    cache: Cache
    cluster: Cluster
    cloud: Cloud
    emit_event: Callable[[Json, str, str, bool], None]
    """Takes the object, the reason, the message, and whether it is a warning."""
    leading: Callable[[], bool] = lambda: True
    clock: Clock = field(default_factory=SystemClock)
    locks: ResourceLocks = field(default_factory=ResourceLocks)
    stopping: bool = False

    def check_leading(self) -> None:
        """Raises Abandoned unless this process leads. Each write to Kubernetes follows this."""
        if not self.leading():
            raise Abandoned

    async def is_crd_going(self, kind: Kind) -> bool:
        """Returns whether a kind's CRD is being deleted, or is gone.

        It asks the API server, since a CRD's deletion and its objects' arrive on different watches.
        """
        crd = await self.cluster.get_metadata(ObjectKey(CRD, "", kind.crd_name))
        return crd is None or "deletionTimestamp" in crd
