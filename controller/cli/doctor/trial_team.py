"""What a trial does in the cluster: it declares its objects, waits for them, and deletes them."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

from setpoint.controller.cli.common import cluster, interrupts
from setpoint.controller.cli.common.health import Level, health_of
from setpoint.controller.cli.common.reasons import REASONS
from setpoint.controller.cli.doctor import trial_objects
from setpoint.controller.cli.doctor.findings import failure
from setpoint.controller.cli.doctor.trial_objects import (
    KINDS,
    OPTIONAL_KINDS,
    RUN_LABEL,
    TrialObjects,
)
from setpoint.controller.cli.status import chain
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.kube.api import KubeApi
from setpoint.controller.kube.api_cluster import ApiCluster
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import ObjectKey, collection_path
from setpoint.crds.status import Degraded, Stalled
from setpoint.providers.errors import Transient

T = TypeVar("T")

_POLL_SECONDS = 0.2
_UNSEEN_SECONDS = 30
_MOST_WAITS = 10  # How many stages can each take the whole timeout.


class Failed(Exception):
    """A stage has failed, with this finding."""

    def __init__(self, text: str, cure: str) -> None:
        self.finding = failure(text, cure)


class NotSetUp(Exception):
    """The installation does not offer a stage's kind, which is no fault."""


class Interrupted(Exception):
    """A signal has ended a wait."""


@dataclass
class Team:
    """Acts as the team that owns the trial's objects, and keeps track of them."""

    api: KubeApi
    objects: TrialObjects
    timeout: float
    """For each wait."""
    stop: asyncio.Event = field(default_factory=asyncio.Event)
    """Once it is set, a wait raises Interrupted."""
    declared: list[ObjectKey] = field(default_factory=list)
    """The newest first."""
    last_seen: dict[ObjectKey, Object] = field(default_factory=dict)

    async def until(self, look: Callable[[], Awaitable[T | None]]) -> T | None:
        """What `look` finds, or None if it has found nothing by the timeout."""
        deadline = time.monotonic() + self.timeout
        while not self.stop.is_set():
            try:
                if (found := await look()) or time.monotonic() > deadline:
                    return found
            except Transient:
                if time.monotonic() > deadline:
                    raise
            await interrupts.pause(_POLL_SECONDS, self.stop)
        raise Interrupted

    async def read(self, keys: list[ObjectKey]) -> list[Object]:
        """Fetches the objects, and returns those that exist."""
        found = [obj for key in keys if (obj := await cluster.fetch(self.api, key))]
        self.last_seen |= {obj.key: obj for obj in found}
        return found

    async def blame(self, objects: list[Object]) -> Failed:
        """Names what holds the least healthy of them up."""
        worst = min(objects, key=lambda obj: health_of(obj).level)
        cause = chain.cause_of(await chain.follow(self.api, worst))
        if cause.obj is None:
            return Failed(f"{cause.key} does not exist.", "Create it, or correct --account.")
        health = health_of(cause.obj)
        if health.level is Level.UNSEEN:
            cure = "See the checks above. A controller with a --selector needs --label."
        else:
            cure = REASONS[health.reason].cure if health.reason in REASONS else "Run this again."
        return Failed(f"{cause.key} is {health}", cure)

    async def clear_abandoned(self) -> str:
        keys, ours = [], {"labelSelector": RUN_LABEL}
        for kind in reversed((*KINDS, *OPTIONAL_KINDS)):
            listing = self.api.items(collection_path(kind, self.objects.namespace), ours)
            for raw in await cluster.unless_forbidden(listing) or ():
                if trial_objects.is_abandoned(obj := Object(ObjectKey.of(kind, raw), raw)):
                    keys.append(obj.key)
        await self.ask_to_delete(keys)
        await self.wait_until_gone(keys)
        return f" Deleted {len(keys)} objects that an earlier run had left." if keys else ""

    async def declare(self, kind: str) -> ObjectKey:
        # It is listed first, since a create whose reply is lost may have gone through.
        self.declared.insert(0, key := self.objects.key(kind))
        try:
            manifest = self.objects.manifest(kind, _MOST_WAITS * self.timeout)
            await ApiCluster(self.api).create(key, manifest)
        except KubeError as error:
            if error.status and error.status < 500:
                self.declared.remove(key)
            raise
        return key

    async def wait_until_ready(self) -> None:
        """Raises as soon as an object stalls, with what holds it up."""
        began = time.monotonic()

        async def ready() -> bool:
            objects = await self.read(self.declared)
            if len(objects) < len(self.declared):
                raise Failed("Something has deleted the objects.", "Stop it, and run this again.")
            healths = [health_of(obj) for obj in objects]
            ignored = time.monotonic() - began > _UNSEEN_SECONDS and not objects[-1].seen
            if ignored or any(
                health.level is Level.STALLED or health.reason == Degraded.PAUSED
                for health in healths
            ):
                raise await self.blame(objects)
            return all(obj.ready for obj in objects)

        if not await self.until(ready):
            raise await self.blame(list(self.last_seen.values()))

    async def declare_optional(self, kind: str, refused: Stalled, why: str) -> Object:
        """Returns the object once it is Ready. Raises NotSetUp if it is `refused` outright."""
        try:
            key = await self.declare(kind)
        except KubeError as error:
            if error.status != 403:
                raise
            raise NotSetUp(f"you may not declare a {kind} here. {error}.") from None
        try:
            await self.wait_until_ready()
        except Failed:
            obj = self.last_seen.get(key)
            if obj is None or obj.reason("Stalled") != refused or obj.ownership.claimed:
                raise
            await self.ask_to_delete([key])
            await self.wait_until_gone([key])
            self.declared.remove(key)
            del self.last_seen[key]
            raise NotSetUp(why) from None
        return self.last_seen[key]

    async def ask_to_delete(self, keys: list[ObjectKey]) -> None:
        """Deletes the objects without waiting.

        From here on the controller finishes the deletion, whatever becomes of this process.
        """
        deletions = (ApiCluster(self.api).delete(key) for key in keys)
        for error in await asyncio.gather(*deletions, return_exceptions=True):
            if error and not (isinstance(error, KubeError) and error.status == 404):
                raise error

    async def wait_until_gone(self, keys: list[ObjectKey]) -> None:
        left: list[Object] = []

        async def gone() -> bool:
            left[:] = await self.read(keys)
            return not left

        if not await self.until(gone):
            blamed = (await self.blame(left)).finding
            raise Failed(blamed.text, f"{blamed.cure} The controller then finishes the deletion.")
