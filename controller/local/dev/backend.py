"""What differs between a run with an API server and one without. All other code is shared."""

from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack
from dataclasses import field
from typing import Any, NamedTuple, Protocol
from urllib.parse import quote

from setpoint.controller.kube.cluster import Cluster
from setpoint.controller.kube.keys import CRD, NAMESPACE, ObjectKey
from setpoint.controller.kube.store import Store
from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen

LABEL = "setpoint.dev/sandbox"
"""The label on everything that is applied from the files."""

CONTAINERS = (NAMESPACE, CRD)
"""The kinds that are never pruned, since that would delete objects outside the files."""

SETTLE_SECONDS = 1
WORKERS = 8

Spawn = Callable[[Coroutine[Any, Any, Any]], object]
"""Runs a task until the session ends."""


class Place(NamedTuple):
    """Where a session runs: the local AWS's address, and the defaults that its objects get."""

    aws_endpoint: str
    region: str
    cluster_name: str
    namespace: str
    """The namespace of manifests that name none."""


@frozen
class ApiResource:
    """A kind that the cluster serves, and where the API keeps its objects."""

    kind: str
    group: str
    plural: str
    namespaced: bool = field(compare=False)
    root: str = field(compare=False)  # It holds the version, which is no part of identity.

    def path(self, namespace: str = "", name: str = "") -> str:
        scope = ("namespaces", namespace) if namespace and self.namespaced else ()
        parts = (quote(part, safe="") for part in (*scope, self.plural, name) if part)
        return "/".join([self.root, *parts])


class Address(NamedTuple):
    """An object of any kind, and where the API keeps it."""

    resource: ApiResource
    key: ObjectKey

    @property
    def path(self) -> str:
        return self.resource.path(self.key.namespace, self.key.name)


class DevCluster(Cluster, Protocol):
    """The engine's port, and what it takes to apply manifests of any kind."""

    async def served(self, api_version: str) -> dict[str, ApiResource]:
        """The kinds that can be applied in this version of a group."""

    async def apply(self, address: Address, body: Json, dry_run: bool) -> Json:
        """Creates or updates the object, and keeps the metadata that others have added."""

    async def prune(self, address: Address, uid: str) -> None:
        """Deletes that very object, if it is still there."""


class Backend(Protocol):
    """A cluster and a controller. The methods are called in this order."""

    has_api_server: bool

    async def open(self, stack: AsyncExitStack, spawn: Spawn) -> DevCluster:
        """Returns the cluster, once it serves Setpoint's kinds."""

    async def watch(self, store: Store, spawn: Spawn) -> None:
        """Keeps in the store the namespaces, and the objects that the controller serves."""

    async def start_controller(self, interval: int) -> None: ...

    async def stop_idle_controller(self) -> None:
        """Stops the controller, unless an object can still arrive other than from the files."""

    async def collect_garbage(self) -> None:
        """Starts deleting the objects whose owners have gone."""

    def explain(self, error: Exception) -> str:
        """The message and the cure for a request to the cluster that failed."""
