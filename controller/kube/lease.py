"""Leader election on a Lease."""

import asyncio
import itertools
import secrets
import socket
import time
from contextlib import suppress

import structlog

from setpoint.controller.kube.api import KubeApi
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import LEASE, ObjectKey, collection_path
from setpoint.controller.kube.times import stamp
from setpoint.crds.base import Json

log = structlog.get_logger()

LABELS = {"app.kubernetes.io/name": "setpoint"}
DURATION_SECONDS = 15
# A leader stops writing this long after its last renewal began, well before another may take over.
_DEADLINE_SECONDS = 11
_RENEW_SECONDS = 2
_POLL_SECONDS = 0.75


class LeadershipLost(Exception):
    pass


class Lease:
    """Takes, renews and releases one Lease.

    It has expired once it has stood unchanged for its duration, so clocks need not agree.
    """

    def __init__(self, api: KubeApi, key: ObjectKey, annotations: dict[str, str]) -> None:
        self._api, self.key, self._annotations = api, key, annotations
        self._identity = f"{socket.gethostname()}_{secrets.token_hex(4)}"
        self._record: Json = {}
        self._renewed = (float("-inf"), float("-inf"))

    @property
    def held(self) -> bool:
        """Whether this process leads, and renewed the Lease lately enough to write."""
        # The monotonic clock stands still while a machine sleeps, and the other can be set back.
        now = time.monotonic(), time.time()
        return all(a - b < _DEADLINE_SECONDS for a, b in zip(now, self._renewed, strict=True))

    async def acquire(self) -> None:
        """Waits until this process holds it. Raises KubeError if the first try gets 403 or 404."""
        seen, seen_at = None, 0.0
        for attempt in itertools.count():
            try:
                record = await self._api.get(self.key.path, timeout=_RENEW_SECONDS) or {}
                spec = record.get("spec", {})
                if spec != seen:
                    seen, seen_at = spec, time.monotonic()
                lasts = spec.get("leaseDurationSeconds", DURATION_SECONDS)
                free = spec.get("holderIdentity") in (None, "", self._identity)
                if free or time.monotonic() - seen_at > lasts:
                    await self._write(record)
                    return
            except KubeError as error:
                if attempt == 0 and error.status in (403, 404):
                    raise
                if error.status != 409:
                    log.warning("no Lease", key=str(self.key), phase="elect", error=str(error))
            await asyncio.sleep(_POLL_SECONDS)

    async def keep(self) -> None:
        """Renews it until that fails for too long, and then raises LeadershipLost."""
        pause: float = _RENEW_SECONDS
        while True:
            await asyncio.sleep(pause)
            if not self.held:
                raise LeadershipLost
            try:
                await self._write(self._record or await self._read_own())
                pause = _RENEW_SECONDS
            except KubeError as error:
                log.warning("not renewed", key=str(self.key), phase="elect", error=str(error))
                pause = _POLL_SECONDS

    async def release(self) -> None:
        """Gives the Lease up, so that a standby need not wait for it to expire."""
        self._renewed = (float("-inf"), float("-inf"))
        for _ in range(2):  # A renewal that was cancelled on its way may still land, and conflict.
            with suppress(KubeError, LeadershipLost):
                record = await self._read_own()
                record["spec"]["holderIdentity"] = ""
                await self._api.request("PUT", self.key.path, record, timeout=_RENEW_SECONDS)
                return

    async def _read_own(self) -> Json:
        record = await self._api.get(self.key.path, timeout=_RENEW_SECONDS)
        if not record or record["spec"].get("holderIdentity") != self._identity:
            self._renewed = (float("-inf"), float("-inf"))
            raise LeadershipLost
        return record

    async def _write(self, record: Json) -> None:
        began = time.monotonic(), time.time()
        now, spec = stamp(began[1], "microseconds"), record.get("spec", {})
        if spec.get("holderIdentity") != self._identity:
            spec = {"acquireTime": now, "leaseTransitions": spec.get("leaseTransitions", -1) + 1}
        held = {"holderIdentity": self._identity, "leaseDurationSeconds": DURATION_SECONDS}
        ours = {"name": self.key.name, "labels": LABELS, "annotations": self._annotations}
        body = {
            "metadata": record.get("metadata", {}) | ours,
            "spec": spec | held | {"renewTime": now},
        }
        method, path = (
            ("PUT", self.key.path)
            if record
            else ("POST", collection_path(LEASE, self.key.namespace))
        )
        self._record = {}  # If the reply is lost, the next try has to read it first.
        self._record = await self._api.request(method, path, body, timeout=_RENEW_SECONDS)
        self._renewed = began
