"""What an installation watches, and the Lease by which others can find it."""

from hashlib import sha256

from setpoint.controller.kube.selectors import Selector
from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen

ID_NAMESPACE = "kube-system"
"""The namespace whose UID identifies the cluster."""
_CLUSTER, _NAMESPACES = "setpoint.dev/cluster-name", "setpoint.dev/namespaces"
_SELECTOR = "setpoint.dev/selector"
RELEASE_ANNOTATION = "setpoint.dev/release"


@frozen
class WatchScope:
    cluster_name: str
    namespaces: tuple[str, ...]
    """If it is empty, every namespace is watched."""
    selector: Selector

    @property
    def lease_name(self) -> str:
        """Names the Lease after the work, so that controllers with the same work share one.

        An upgrade relies on the name never changing. The cluster's name is left out, so that a
        rollout which changes it still has one leader.
        """
        work = f"{','.join(sorted(self.namespaces))};{self.selector}"
        return "setpoint" if work == ";" else f"setpoint-{sha256(work.encode()).hexdigest()[:10]}"

    @property
    def annotations(self) -> dict[str, str]:
        namespaces, selector = ",".join(sorted(self.namespaces)), str(self.selector)
        return {_CLUSTER: self.cluster_name, _NAMESPACES: namespaces, _SELECTOR: selector}

    @classmethod
    def annotated_on(cls, obj: Json) -> "WatchScope":
        """Reads it from a Lease or a Deployment. Raises ValueError if the selector is not valid."""
        said = obj["metadata"].get("annotations", {})
        selector = Selector.parse(said.get(_SELECTOR, ""))
        return cls(said.get(_CLUSTER, ""), namespaces_annotated_on(obj), selector)


def namespaces_annotated_on(obj: Json) -> tuple[str, ...]:
    """Returns the namespaces that a Lease or a Deployment says are watched. Empty means all."""
    listed = obj["metadata"].get("annotations", {}).get(_NAMESPACES, "")
    return tuple(filter(None, listed.split(",")))
