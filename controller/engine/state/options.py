"""How one installation is set up."""

from collections.abc import Mapping
from dataclasses import field

from setpoint.controller.engine.state.objects import Object
from setpoint.controller.kube.selectors import Selector
from setpoint.crds.frozen import frozen
from setpoint.providers.contract import Provider


@frozen
class Options:
    cluster_name: str
    region: str
    providers: Mapping[str, type[Provider]]
    interval: float = 600
    settle: float = 60
    """How long AWS's reads may lag behind a write."""
    workers: int = 64
    namespaces: tuple[str, ...] = ()
    selector: Selector = field(default_factory=Selector)
    adopt_from_cluster: str | None = None
    cluster_id: str = ""
    """What tells this cluster from another of its name. Without it, no mark is written."""
    longest_pass: float = 300
    has_api_server: bool = True
    """Without one, commands such as `undelete` cannot reach the objects."""
    rehearsing: bool = False
    """Nothing is stored, so no object need wait for another's status to record it."""

    def serves(self, obj: Object) -> bool:
        """Returns whether an object is this installation's and this shard's to work on."""
        if obj.is_pending_deletion and (
            obj.spec.get("clusterName") != self.cluster_name
            or (self.namespaces and obj.spec["object"]["namespace"] not in self.namespaces)
        ):
            return False
        return self.selector.matches(obj.subject.labels)
