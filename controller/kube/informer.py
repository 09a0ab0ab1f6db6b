"""Keeps one collection in the store: a paged list, then a watch, and a new list when it must."""

import asyncio
import random
import time
from dataclasses import dataclass, field

import structlog

from setpoint.controller.kube.api import KubeApi
from setpoint.controller.kube.errors import KubeError, Silence
from setpoint.controller.kube.keys import ObjectKey, collection_path
from setpoint.controller.kube.store import Store
from setpoint.crds.frozen import frozen

log = structlog.get_logger()

_LONGEST_PAUSE_SECONDS = 5.0


@frozen
class Collection:
    """The objects of one kind that an informer follows. An empty field narrows nothing."""

    kind: str
    namespace: str = ""
    name: str = ""
    labels: str = ""

    @property
    def path(self) -> str:
        return collection_path(self.kind, self.namespace)

    @property
    def query(self) -> dict[str, str]:
        fields = self.name and f"metadata.name={self.name}"
        return {k: v for k, v in (("labelSelector", self.labels), ("fieldSelector", fields)) if v}

    def holds(self, key: ObjectKey) -> bool:
        return (
            key.kind == self.kind
            and self.namespace in ("", key.namespace)
            and self.name in ("", key.name)
        )


@dataclass
class Informer:
    api: KubeApi
    store: Store
    collection: Collection
    watch_seconds: int = 60
    _version: str | None = None
    _heard_at: float = field(default_factory=time.monotonic)

    @property
    def wedged(self) -> bool:
        """Whether three watches in a row got no answer. A refusal counts as an answer."""
        return time.monotonic() - self._heard_at > 3 * (self.watch_seconds + 3)

    async def list(self) -> None:
        kind = self.collection.kind
        unseen = set(filter(self.collection.holds, self.store.keys()))
        async for page in self.api.pages(self.collection.path, self.collection.query):
            self._heard_at = time.monotonic()
            for item in page["items"]:
                key = ObjectKey.of(kind, item)
                unseen.discard(key)
                self.store.replace(key, item)
        for key in unseen:
            self.store.remove(key)
        self._version = page["metadata"]["resourceVersion"]

    async def run(self) -> None:
        failures = 0
        while True:
            started = time.monotonic()
            try:
                if self._version is None:
                    await self.list()
                await self._watch()
                failures = 0
            except KubeError as error:
                failures += 1
                self._recover(error)
            if time.monotonic() - started < 1:  # Also for a watch that ends at once, cleanly.
                pause = min(_LONGEST_PAUSE_SECONDS, 0.2 * 2 ** min(failures, 8))
                await asyncio.sleep(pause * random.uniform(0.5, 1))

    def _recover(self, error: KubeError) -> None:
        """Logs a failed list or watch, and decides whether to list again."""
        if not isinstance(error, Silence):
            self._heard_at = time.monotonic()
        if error.status:  # 410 above all, but no answer promises that the version is still good.
            self._version = None
        if error.status == 404:  # The CRD is gone, and its objects with it.
            for key in filter(self.collection.holds, self.store.keys()):
                self.store.remove(key)
        log.warning("watch failed", key=self.collection.path, phase="watch", error=str(error))

    async def _watch(self) -> None:
        query = self.collection.query | {"resourceVersion": self._version or ""}
        async for event in self.api.watch(self.collection.path, query, self.watch_seconds):
            obj, self._heard_at = event["object"], time.monotonic()
            self._version = obj["metadata"]["resourceVersion"]
            if event["type"] == "DELETED":
                self.store.remove(ObjectKey.of(self.collection.kind, obj), obj["metadata"]["uid"])
            elif event["type"] != "BOOKMARK":
                self.store.advance(ObjectKey.of(self.collection.kind, obj), obj)
        self._heard_at = time.monotonic()
