"""Kubernetes events, sent in the background. One that cannot be sent is dropped."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

import structlog

from setpoint.controller.kube.api import KubeApi
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import EVENT, collection_path
from setpoint.controller.kube.times import stamp
from setpoint.crds.base import Json

log = structlog.get_logger()

_BACKLOG = 2000
_LONGEST_MESSAGE = 1000


class Events:
    """Queues events, which `run` sends one by one."""

    def __init__(self, api: KubeApi, may_write: Callable[[], bool]) -> None:
        self._api, self._may_write = api, may_write
        self._waiting: asyncio.Queue[Json] = asyncio.Queue(_BACKLOG)

    def emit(self, obj: Json, reason: str, message: str, warning: bool = False) -> None:
        metadata, now = obj["metadata"], stamp(time.time())
        about = {key: metadata[key] for key in ("name", "namespace", "uid") if key in metadata}
        event = {
            "metadata": {"name": f"{metadata['name'][:230].rstrip('.-')}.{time.time_ns():x}"},
            "involvedObject": about | {"apiVersion": obj["apiVersion"], "kind": obj["kind"]},
            "type": "Warning" if warning else "Normal",
            "reason": reason,
            "message": message[:_LONGEST_MESSAGE],
            "source": {"component": "setpoint"},
            "reportingComponent": "setpoint",
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        }
        with suppress(asyncio.QueueFull):
            self._waiting.put_nowait(event)

    async def run(self) -> None:
        while True:
            event = await self._waiting.get()
            path = collection_path(EVENT, event["involvedObject"].get("namespace", "default"))
            try:
                if self._may_write():
                    await self._api.request("POST", path, event)
            except KubeError as error:
                log.debug("event dropped", key=path, phase="report", error=str(error))
            finally:
                self._waiting.task_done()

    async def drain(self) -> None:
        await self._waiting.join()
