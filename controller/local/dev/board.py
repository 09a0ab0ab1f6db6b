"""The cluster's Setpoint objects and namespaces, kept up to date by watches."""

import time
from collections.abc import Callable
from contextlib import suppress

from setpoint.controller.engine.inputs.resolve import resolve
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.options import Options
from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.local.dev import readiness
from setpoint.controller.local.dev.row import Row
from setpoint.crds.base import Json
from setpoint.crds.kinds import KINDS


class Board:
    """Holds the watched objects, and a row for each that says how far it is."""

    def __init__(self, options: Options) -> None:
        self.options, self.cache, self._stale = options, Cache(), False
        self.store = self.cache.store
        self.store.listeners.append(self._touch)
        self.is_stand_in: Callable[[ObjectKey, Json], bool] = lambda *_: False
        self.rows: list[Row] = []
        """One for each object. A stand-in has one only while it is stuck."""
        self.changed_at = time.monotonic()
        """When a reason or a step last changed. A retry's new message is no progress."""

    def _touch(self, *_: object) -> None:
        self._stale = True

    def objects(self) -> list[Object]:
        return list(self.cache.objects(k for k in sorted(self.store.keys()) if k.kind in KINDS))

    def is_catching_up(self) -> bool:
        """Whether an object's status predates a change in another, such as a target's new key."""

        def is_behind(obj: Object) -> bool:
            with suppress(Exception):  # Its own status reports whatever this is.
                return resolve(obj, self.cache, self.options).inputs_hash != obj.inputs_hash
            return False

        return any(is_behind(obj) for obj in self.objects() if obj.kind.identity)

    def refresh(self) -> None:
        """Brings `rows` up to date."""
        if not self._stale:
            return
        present, before, self._stale = set(self.store.keys()), self.rows, False
        rows = ((obj, readiness.row(obj, present)) for obj in self.objects())
        self.rows = [
            row for obj, row in rows if row.stuck or not self.is_stand_in(obj.key, obj.raw)
        ]
        if _progress(self.rows) != _progress(before):
            self.changed_at = time.monotonic()


def _progress(rows: list[Row]) -> list[object]:
    return [(row.title, row.ready or (row.reason, row.progress)) for row in rows]
