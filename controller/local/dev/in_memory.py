"""`--no-cluster`: the real engine in this process, on a cluster that exists only in memory."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, suppress

from setpoint.controller.engine.scheduling.manager import Manager
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.context import Context
from setpoint.controller.engine.state.options import Options
from setpoint.controller.engine.status import outputs
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import CONFIG_MAP, NAMESPACE, ObjectKey
from setpoint.controller.kube.memory import MemoryCluster
from setpoint.controller.kube.store import Store, Stored
from setpoint.controller.local.dev.backend import (
    SETTLE_SECONDS,
    WORKERS,
    Address,
    ApiResource,
    DevCluster,
    Place,
    Spawn,
)
from setpoint.crds.base import API_VERSION, GROUP, NAME_LABEL, Json
from setpoint.crds.kinds import KINDS
from setpoint.providers.aws.cloud import AWS
from setpoint.providers.aws.registry import PROVIDERS

# Only the kinds that the controller reads or writes. Any other would be stored to no effect.
_SERVED = {
    "v1": [
        ApiResource(kind, "", f"{kind.lower()}s", kind != NAMESPACE, "/api/v1")
        for kind in (NAMESPACE, CONFIG_MAP, "ServiceAccount")
    ],
    API_VERSION: [
        ApiResource(kind.name, GROUP, kind.plural, kind.namespaced, f"/apis/{API_VERSION}")
        for kind in KINDS.values()
    ],
}


class ApplyingCluster(MemoryCluster):
    """Adds what server-side apply does for a single field manager."""

    def __init__(self) -> None:
        super().__init__()
        self._last_applied: dict[ObjectKey, Json] = {}
        self.load(
            ObjectKey(NAMESPACE, "", "default"), {"metadata": {"labels": {NAME_LABEL: "default"}}}
        )

    async def served(self, api_version: str) -> dict[str, ApiResource]:
        return {resource.kind: resource for resource in _SERVED.get(api_version, ())}

    async def apply(self, address: Address, body: Json, dry_run: bool) -> Json:
        key, target = address.key, MemoryCluster() if dry_run else self
        old = await self.get(key)
        metadata = _merged_metadata(
            old["metadata"] if old else {}, self._last_applied.get(key, {}), body["metadata"]
        )
        if key.kind == NAMESPACE:
            metadata["labels"][NAME_LABEL] = key.name
        if old and dry_run:
            target.load(key, old)
        written = await (target.replace if old else target.create)(
            key, body | {"metadata": metadata}
        )
        if not dry_run:
            self._last_applied[key] = body["metadata"]
        return written

    async def prune(self, address: Address, uid: str) -> None:
        found = await self.get_metadata(address.key)
        if found and found["uid"] == uid:
            await self.delete(address.key)


def _merged_metadata(stored: Json, before: Json, now: Json) -> Json:
    """Returns the manifest's metadata, with the labels and the like that others have added."""

    def by_others(field: str) -> list[str]:
        return [name for name in stored.get(field, ()) if name not in (before.get(field) or ())]

    merged = dict(now)
    for field in ("labels", "annotations"):
        merged[field] = {name: stored[field][name] for name in by_others(field)}
        merged[field] |= now.get(field) or {}
    finalizers = [*by_others("finalizers"), *(now.get("finalizers") or ())]
    return merged | {"finalizers": list(dict.fromkeys(finalizers))}


def _owners(stored: Stored) -> Iterator[str]:
    return (owner.get("uid", "") for owner in stored.parse()["metadata"].get("ownerReferences", ()))


def _is_output(key: ObjectKey, obj: Json) -> bool:
    name, value = outputs.LABEL
    return key.kind == CONFIG_MAP and obj["metadata"].get("labels", {}).get(name) == value


class InMemory:
    """The backend without an API server.

    It does not wait for the local AWS, whose port holds the first calls until it has started.
    """

    has_api_server = False

    def __init__(self, place: Place) -> None:
        self._place = place
        self._cluster = ApplyingCluster()
        self._everything = Store(_owners)
        self._cluster.watch(self._everything)
        self._orphans: asyncio.Queue[ObjectKey] = asyncio.Queue()
        self._everything.listeners.append(self._find_orphans)

    async def open(self, stack: AsyncExitStack, spawn: Spawn) -> DevCluster:
        self._running = await stack.enter_async_context(AsyncExitStack())
        self._cloud = AWS(self._place.cluster_name, self._place.region)
        self._running.callback(self._cloud.close)
        return self._cluster

    async def watch(self, store: Store, spawn: Spawn) -> None:
        self._mirror(store, lambda key, _: key.kind in (*KINDS, NAMESPACE))

    async def start_controller(self, interval: int) -> None:
        # The local AWS is still starting meanwhile.
        await self._cloud.warm_up({key.kind for key in self._everything.keys()})  # noqa: SIM118
        cache, name, region = Cache(), self._place.cluster_name, self._place.region
        # As in a cluster, the controller sees no ConfigMap but those that it wrote.
        self._mirror(cache.store, lambda key, obj: key.kind != CONFIG_MAP or _is_output(key, obj))
        options = Options(
            name, region, PROVIDERS, interval, SETTLE_SECONDS, WORKERS, has_api_server=False
        )
        manager = Manager(Context(options, cache, self._cluster, self._cloud, lambda *_: None))
        manager.start()
        self._running.push_async_callback(manager.stop, 0)

    async def stop_idle_controller(self) -> None:
        await self._running.aclose()

    async def collect_garbage(self) -> None:
        while True:
            with suppress(KubeError):  # It is gone already.
                await self._cluster.delete(await self._orphans.get())

    def explain(self, error: Exception) -> str:
        return f"The in-memory cluster failed: {error}."

    def _find_orphans(self, _: ObjectKey, old: Stored | None, new: Stored | None) -> None:
        if old and not new:
            for key in self._everything.find(old.parse()["metadata"]["uid"]):
                self._orphans.put_nowait(key)

    def _mirror(self, store: Store, holds: Callable[[ObjectKey, Json], bool]) -> None:
        def follow(key: ObjectKey, _: Stored | None, new: Stored | None) -> None:
            if new and holds(key, obj := new.parse()):
                store.advance(key, obj)
            else:
                store.remove(key)

        for key in self._everything.keys():  # noqa: SIM118
            follow(key, None, self._everything.stored(key))
        self._everything.listeners.append(follow)
