"""A real API server, and `setpoint run` in a process of its own."""

import asyncio
from contextlib import AsyncExitStack
from importlib.resources import files

import orjson
import yaml

from setpoint.controller.kube.api import APPLY_PATCH, KubeApi
from setpoint.controller.kube.api_cluster import ApiCluster
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.informer import Collection, Informer
from setpoint.controller.kube.keys import CRD, NAMESPACE, ObjectKey
from setpoint.controller.kube.store import Store
from setpoint.controller.local.dev import api_resources, lease
from setpoint.controller.local.dev.applier import PATIENCE_SECONDS, is_established, until
from setpoint.controller.local.dev.backend import Address, ApiResource, DevCluster, Spawn
from setpoint.controller.local.dev.background import in_thread
from setpoint.controller.local.dev.cluster_servers import ClusterServers
from setpoint.controller.local.sandbox.errors import SandboxError
from setpoint.crds.base import API_VERSION, Json
from setpoint.crds.frozen import frozen
from setpoint.crds.kinds import KINDS

_FIELD_MANAGER = "setpoint-dev"
_CRDS = "apiextensions.k8s.io/v1"


@frozen
class _Cluster(ApiCluster):
    async def served(self, api_version: str) -> dict[str, ApiResource]:
        return await api_resources.discover(self.api, api_version)

    async def apply(self, address: Address, body: Json, dry_run: bool) -> Json:
        query = {"fieldManager": _FIELD_MANAGER, "force": "true", "fieldValidation": "Strict"}
        return await self.api.request(
            "PATCH",
            address.path,
            orjson.dumps(body),
            query=query | ({"dryRun": "All"} if dry_run else {}),
            content_type=APPLY_PATCH,
            timeout=2 * PATIENCE_SECONDS,
        )

    async def prune(self, address: Address, uid: str) -> None:
        await api_resources.delete(self.api, address.path, uid)


class OnApiServer:
    has_api_server = True

    def __init__(self, cluster_name: str, servers: ClusterServers) -> None:
        self._cluster_name, self._servers = cluster_name, servers

    async def open(self, stack: AsyncExitStack, spawn: Spawn) -> DevCluster:
        await self._servers.cluster_up()
        connection = KubeApi.connect(self._servers.kubeconfig, _FIELD_MANAGER)
        self._api = await stack.enter_async_context(connection)
        cluster = _Cluster(self._api)
        await lease.hold(self._api, self._cluster_name, spawn)
        await self._install_crds(cluster)
        await in_thread(self._servers.aws.wait_until_ready)
        return cluster

    async def watch(self, store: Store, spawn: Spawn) -> None:
        for kind in (*KINDS, NAMESPACE):
            informer = Informer(self._api, store, Collection(kind))
            await informer.list()
            spawn(informer.run())

    async def start_controller(self, interval: int) -> None:
        await self._servers.start_controller(interval)

    async def stop_idle_controller(self) -> None:
        """Does nothing, since the command may still apply objects with kubectl or Helm."""

    async def collect_garbage(self) -> None:
        await self._servers.collect_garbage()

    def explain(self, error: Exception) -> str:
        return error.with_cure(self._api.server) if isinstance(error, KubeError) else str(error)

    async def _install_crds(self, cluster: _Cluster) -> None:
        resource = ApiResource(CRD, "", "customresourcedefinitions", False, f"/apis/{_CRDS}")

        async def install(text: str) -> None:
            body = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
            address = Address(resource, ObjectKey.of(CRD, body))
            await cluster.apply(address, body, dry_run=False)
            await until(cluster, address.key, is_established)

        folder = files("setpoint.crds").joinpath("manifests")
        await asyncio.gather(*(install(file.read_text("utf-8")) for file in folder.iterdir()))
        for _ in range(PATIENCE_SECONDS * 20):
            if KINDS.keys() <= (await cluster.served(API_VERSION)).keys():
                return
            await asyncio.sleep(0.05)
        raise SandboxError(f"The cluster does not serve {API_VERSION}. Check its CRDs.")
