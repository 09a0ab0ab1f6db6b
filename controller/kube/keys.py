"""How an object is named, in the cache and in the API."""

import sys
from typing import NamedTuple

from setpoint.crds.base import API_VERSION, Json
from setpoint.crds.kinds import KINDS

NAMESPACE, CONFIG_MAP, LEASE, CRD = "Namespace", "ConfigMap", "Lease", "CustomResourceDefinition"
EVENT, POD, SERVICE_ACCOUNT = "Event", "Pod", "ServiceAccount"

_BUILT_IN = {
    NAMESPACE: ("api/v1", "namespaces"),
    CONFIG_MAP: ("api/v1", "configmaps"),
    POD: ("api/v1", "pods"),
    SERVICE_ACCOUNT: ("api/v1", "serviceaccounts"),
    EVENT: ("api/v1", "events"),
    LEASE: ("apis/coordination.k8s.io/v1", "leases"),
    CRD: ("apis/apiextensions.k8s.io/v1", "customresourcedefinitions"),
}


def collection_path(kind: str, namespace: str = "") -> str:
    root, plural = _BUILT_IN.get(kind) or (f"apis/{API_VERSION}", KINDS[kind].plural)
    return f"/{root}/namespaces/{namespace}/{plural}" if namespace else f"/{root}/{plural}"


class ObjectKey(NamedTuple):
    kind: str
    namespace: str
    name: str

    @classmethod
    def of(cls, kind: str, obj: Json) -> "ObjectKey":
        metadata = obj["metadata"]
        return cls(kind, sys.intern(metadata.get("namespace", "")), metadata["name"])

    @property
    def path(self) -> str:
        return f"{collection_path(self.kind, self.namespace)}/{self.name}"

    @property
    def as_arguments(self) -> str:
        """The key as a command takes it, such as `queue/orders -n shop`."""
        target = f"{self.kind.lower()}/{self.name}"
        return f"{target} -n {self.namespace}" if self.namespace else target

    def __str__(self) -> str:
        return "/".join(filter(None, self))
