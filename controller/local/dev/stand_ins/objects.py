"""Keeps the stand-in Accounts, Namespaces and other teams' objects in the cluster."""

from contextlib import suppress

from setpoint.controller.kube.cluster import Cluster
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import NAMESPACE, ObjectKey
from setpoint.controller.offline.stand_ins.objects import StandIn
from setpoint.crds.base import Json
from setpoint.crds.kinds import KINDS

LABEL = "setpoint.dev/stand-in"


def _version(obj: Json) -> tuple[str, int]:
    return obj["metadata"]["uid"], obj["metadata"].get("generation", 0)


class StandInObjects:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._written: dict[ObjectKey, tuple[Json, tuple[str, int]]] = {}

    def is_ours(self, key: ObjectKey, obj: Json) -> bool:
        """Whether it is a stand-in. One that someone has edited is theirs from then on."""
        return key in self._written and self._written[key][1] == _version(obj)

    async def put(self, stand_in: StandIn) -> bool:
        """Creates or updates it, and says whether it is new. Raises KubeError."""
        key, found = stand_in.key, await self._cluster.get(stand_in.key)
        if key.kind == NAMESPACE:
            labels = stand_in.body["metadata"]["labels"]
            if not found:
                await self._cluster.create(key, stand_in.body)
            elif labels.items() <= found["metadata"].get("labels", {}).items():
                return False
            else:
                await self._cluster.patch(key, {"metadata": {"labels": labels}})
            return True
        spec = stand_in.body["spec"]
        if KINDS[key.kind].identity:  # An object that takes its place finds the resource there.
            spec = spec | {"deletionPolicy": "Retain"}
        if found and (not self.is_ours(key, found) or self._written[key][0] == spec):
            return False
        if found and await self._update(key, spec):
            return False
        await self.withdraw(key)
        metadata = stand_in.body["metadata"] | {"labels": {LABEL: "true"}}
        body = stand_in.body | {"metadata": metadata, "spec": spec}
        self._written[key] = spec, _version(await self._cluster.create(key, body))
        return not found

    async def _update(self, key: ObjectKey, spec: Json) -> bool:
        """Patches the stand-in. Returns False if an edit cannot make the change, as to `fifo`."""
        try:
            patch = {"spec": dict.fromkeys(self._written[key][0]) | spec}
            self._written[key] = spec, _version(await self._cluster.patch(key, patch))
        except KubeError as error:
            if error.status != 422:
                raise
            return False
        return True

    async def withdraw(self, key: ObjectKey) -> None:
        """Deletes the stand-in for an object in the files, since some fields cannot be edited."""
        found = await self._cluster.get(key) if key in self._written else None
        if found and self.is_ours(key, found):
            await self._cluster.delete(key)
            with suppress(KubeError):  # It had no finalizer, or the controller has removed that.
                await self._cluster.patch(key, {"metadata": {"finalizers": None}})
        self._written.pop(key, None)
