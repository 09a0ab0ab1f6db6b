"""The engine's port to Kubernetes, on a real API server."""

from setpoint.controller.kube.api import MERGE_PATCH, METADATA_ONLY, KubeApi
from setpoint.controller.kube.keys import ObjectKey, collection_path
from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen


@frozen
class ApiCluster:
    api: KubeApi

    async def get(self, key: ObjectKey) -> Json | None:
        return await self.api.get(key.path)

    async def get_metadata(self, key: ObjectKey) -> Json | None:
        found = await self.api.get(key.path, accept=METADATA_ONLY)
        return found and dict(found["metadata"])

    async def items(self, kind: str, namespace: str) -> list[Json]:
        return await self.api.items(collection_path(kind, namespace))

    async def create(self, key: ObjectKey, body: Json) -> Json:
        return await self.api.request("POST", collection_path(key.kind, key.namespace), body)

    async def replace(self, key: ObjectKey, body: Json) -> Json:
        return await self.api.request("PUT", key.path, body)

    async def replace_status(self, key: ObjectKey, body: Json) -> Json:
        return await self.api.request("PUT", f"{key.path}/status", body)

    async def patch(self, key: ObjectKey, merge_patch: Json) -> Json:
        return await self.api.request("PATCH", key.path, merge_patch, content_type=MERGE_PATCH)

    async def delete(self, key: ObjectKey, version: str | None = None) -> None:
        guard = {"preconditions": {"resourceVersion": version}} if version else None
        await self.api.request("DELETE", key.path, guard)
