"""One set of manifests on a backend, from the first apply until all its objects are Ready."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack

from setpoint.controller.engine.state.options import Options
from setpoint.controller.kube.keys import NAMESPACE, ObjectKey
from setpoint.controller.local.dev import readiness
from setpoint.controller.local.dev.applier import Applier, Result
from setpoint.controller.local.dev.backend import Backend, Place, Spawn
from setpoint.controller.local.dev.board import Board
from setpoint.controller.local.dev.row import Row
from setpoint.controller.local.dev.stand_ins.supplier import Supplier
from setpoint.controller.local.sandbox.errors import SandboxError
from setpoint.controller.offline.manifests.problems import Problem
from setpoint.controller.offline.manifests.reader import Reading
from setpoint.crds.kinds import KINDS
from setpoint.providers.aws.registry import PROVIDERS

_SHORTEST_INTERVAL_SECONDS = 5
_CHECKS_PER_SECOND = 2  # More would keep moto too busy for the user's own calls.
_TICK_SECONDS = 0.01
_CATCHING_UP_SECONDS = 15


class Refused(SandboxError):
    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__("The cluster refused a manifest. Correct it, and run it again.")
        self.problems = problems


class NotReady(SandboxError):
    def __init__(self, blamed: Sequence[Row], total: int, quiet_seconds: float) -> None:
        stood_still = f"stood still for {quiet_seconds:.0f} s"
        why = "cannot become Ready" if blamed[0].stuck else stood_still
        super().__init__(f"{len(blamed)} of {total} {why}.")
        self.blamed = blamed


class Deployment:
    applier: Applier
    supplier: Supplier

    def __init__(self, backend: Backend, place: Place, note: Callable[[str], None]) -> None:
        self._backend, self._place, self._note = backend, place, note
        self.board = Board(Options(place.cluster_name, place.region, PROVIDERS))

    async def start(self, reading: Reading, stack: AsyncExitStack, spawn: Spawn) -> None:
        """Applies the manifests, and runs the controller until the stack closes. Raises Refused."""
        backend, store, place, note = self._backend, self.board.store, self._place, self._note
        cluster = await backend.open(stack, spawn)
        self.applier = Applier(cluster, store, place.namespace, note)
        self.supplier = Supplier(
            cluster, store, place, note, expects_arrivals=backend.has_api_server
        )
        self.board.is_stand_in = self.supplier.objects.is_ours
        # Applied before the controller starts, so that its first look takes in all of them.
        if problems := (await self.apply(reading, live=False)).problems:
            raise Refused(problems)
        await backend.watch(store, spawn)
        objects = len(reading.manifests)
        self._interval = max(_SHORTEST_INTERVAL_SECONDS, objects // _CHECKS_PER_SECOND)
        await backend.start_controller(self._interval)
        spawn(self.supplier.follow())

    async def apply(self, reading: Reading, *, live: bool) -> Result:
        """Supplies the stand-ins that the manifests need, and then applies them."""
        namespaces = (o for o in reading.others if (o.api_version, o.kind) == ("v1", NAMESPACE))
        files = {
            ObjectKey(NAMESPACE, "", namespace.name): namespace.body for namespace in namespaces
        }
        for manifest in reading.manifests:
            home = manifest.namespace or self._place.namespace
            key = ObjectKey(
                manifest.kind, home if KINDS[manifest.kind].namespaced else "", manifest.name
            )
            files[key] = manifest.body
        async with self.supplier.lock:
            await self.supplier.supply(files)
            return await self.applier.apply(reading, live=live)

    async def until_ready(self, *, patient: bool) -> None:
        """Waits until all are Ready. Unless `patient`, raises NotReady once waiting cannot help."""
        board, started = self.board, time.monotonic()
        while True:
            board.refresh()
            quiet = time.monotonic() - max(started, board.changed_at)
            is_ready = all(row.ready for row in board.rows)
            if is_ready and (quiet > _CATCHING_UP_SECONDS or not board.is_catching_up()):
                return
            if not patient and (
                blamed := readiness.rows_to_blame(board.rows, quiet, self._interval)
            ):
                raise NotReady(blamed, len(board.rows), quiet)
            await asyncio.sleep(_TICK_SECONDS)
