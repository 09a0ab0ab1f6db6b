"""The controller's life: check, fill the cache, wait for the Lease, work, and let go."""

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import structlog
from prometheus_client import REGISTRY

from setpoint.controller.engine.scheduling.manager import Manager
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.context import Context
from setpoint.controller.engine.state.options import Options
from setpoint.controller.kube.api import KubeApi
from setpoint.controller.kube.events import Events
from setpoint.controller.kube.informer import Informer
from setpoint.controller.kube.keys import LEASE, ObjectKey
from setpoint.controller.kube.lease import LeadershipLost, Lease
from setpoint.controller.runtime import startup
from setpoint.controller.runtime.hints import follow_changes
from setpoint.controller.runtime.installation import RELEASE_ANNOTATION, WatchScope
from setpoint.controller.runtime.release_guard import GuardedCluster, ReleaseChanged, ReleaseGuard
from setpoint.controller.telemetry import metrics, server
from setpoint.crds.release import RELEASE
from setpoint.providers.aws.cloud import AWS

log = structlog.get_logger()

_SHUTDOWN_SECONDS = 5
_CHANGE_READERS = 2


@dataclass
class Process:
    options: Options
    cloud: AWS
    kubeconfig: str | None
    kube_context: str | None
    listen: tuple[str | None, int] | None
    leader_elect: bool
    leader_namespace: str | None
    change_queue: str | None
    _informers: list[Informer] = field(default_factory=list)
    _tasks: set[asyncio.Task[Any]] = field(default_factory=set)
    _synced: bool = False
    _signalled: bool = False

    async def run(self) -> int:
        """Runs until a signal or a failure, and returns the exit status.

        Raises StartupError or NoCluster. If the CRDs become another release's, it hands over the
        Lease and starts afresh, since its cache and timers will be stale by the time they return.
        """
        loop = asyncio.get_running_loop()
        self._ended = loop.create_future()
        metrics.TASKS.set_function(lambda: len(asyncio.all_tasks(loop)))
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, self._on_signal)
        async with AsyncExitStack() as stack:
            connection = KubeApi.connect(self.kubeconfig, context=self.kube_context)
            api = await stack.enter_async_context(connection)
            self._guard = ReleaseGuard(api, self._watch_seconds)
            await self._serve(stack)
            self._spawn(self._work(api, stack))
            failure = await self._ended
        for task in self._tasks:
            task.cancel()
        if isinstance(failure, ReleaseChanged):
            if self._signalled:
                return 0
            log.error("the CRDs have changed; starting again", phase="stop", message=str(failure))
            sys.stderr.flush()
            os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
        if isinstance(failure, LeadershipLost):
            log.error("the Lease could not be renewed; exiting", phase="elect")
            return 1
        if failure:
            raise failure
        log.info("stopped", phase="stop")
        return 0

    @property
    def _watch_seconds(self) -> int:
        """The length of a watch. A dead one is noticed within two checks, and a minute at most."""
        return int(min(60, max(2, 2 * self.options.interval)))

    def _on_signal(self) -> None:
        self._signalled = True
        self._end(None)

    def _end(self, failure: BaseException | None) -> None:
        if not self._ended.done():
            self._ended.set_result(failure)

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> None:
        """Runs a task whose failure ends the process, so that nothing is left half alive."""

        def finished(task: asyncio.Task[Any]) -> None:
            if not task.cancelled() and task.exception():
                self._end(task.exception())

        task = asyncio.create_task(work)
        task.add_done_callback(finished)
        self._tasks.add(task)

    async def _serve(self, stack: AsyncExitStack) -> None:
        def health() -> str | None:
            wedged = [one.collection.path for one in self._informers if one.wedged]
            return f"silent watches: {', '.join(wedged)}" if wedged and self._synced else None

        def readiness() -> str | None:
            return self._guard.problem or (None if self._synced else "the cache is not in sync yet")

        if self.listen:
            try:
                await stack.enter_async_context(server.serve(*self.listen, health, readiness))
            except OSError as error:
                message = f"Cannot listen on port {self.listen[1]}: {error.strerror}."
                raise startup.StartupError(f"{message} Pass another --listen.") from None

    async def _work(self, api: KubeApi, stack: AsyncExitStack) -> None:
        options, cache = self.options, Cache()
        scope = WatchScope(options.cluster_name, options.namespaces, options.selector)
        key = ObjectKey(LEASE, self.leader_namespace or api.own_namespace, scope.lease_name)
        annotations = scope.annotations | {RELEASE_ANNOTATION: RELEASE}
        lease = Lease(api, key, annotations) if self.leader_elect else None
        leader = metrics.LEADER.labels(scope.lease_name)

        def leading() -> bool:
            return (lease is None or lease.held) and not self._guard.problem

        events = Events(api, leading)
        cluster = GuardedCluster(api, self._guard)
        await self._follow(self._guard.informers, api)
        await self._guard.wait_for_own_release()
        self._spawn(self._guard.raise_on_other_release())
        await self._prepare(api, cache)
        options = replace(options, cluster_id=await startup.cluster_id(api))
        context = Context(options, cache, cluster, self.cloud, events.emit, leading)
        manager = Manager(context, await startup.may_write_accounts(api, options))
        manager.expose_metrics()
        REGISTRY.register(metrics.FleetCollector(manager.fleet))
        self._synced = True
        if lease:
            log.info("waiting for the Lease", key=str(key), phase="elect")
            await startup.elect(lease)
            self._spawn(lease.keep())
        if self._ended.done():
            return
        stack.push_async_callback(self._let_go, manager, events, lease)
        leader.set(1)
        log.info(
            "started",
            phase="start",
            release=RELEASE,
            cluster=options.cluster_name,
            cluster_id=options.cluster_id,
            region=options.region,
        )
        manager.start()
        self._spawn(events.run())
        if self.change_queue:
            for _ in range(_CHANGE_READERS):
                self._spawn(follow_changes(self.change_queue, self.cloud, context, manager))

    async def _follow(self, informers: list[Informer], api: KubeApi) -> None:
        """Lists each collection, and then keeps watching it."""
        await startup.fill_cache(informers, api)
        self._informers += informers
        for informer in informers:
            self._spawn(informer.run())

    async def _prepare(self, api: KubeApi, cache: Cache) -> None:
        """Fills the cache, checks the AWS credentials, and loads what the first pass needs."""
        watched = startup.collections(self.options)
        await self._follow(
            [Informer(api, cache.store, c, self._watch_seconds) for c in watched], api
        )
        if outage := await startup.check_credentials(self.cloud):
            log.warning("AWS cannot be reached yet", phase="start", message=str(outage))
        await self.cloud.warm_up()
        # What exists by now lives for ever, and the collector need not walk it again.
        gc.freeze()
        gc.set_threshold(10_000, 20, 100)

    async def _let_go(self, manager: Manager, events: Events, lease: Lease | None) -> None:
        """Ends the passes, sends the last events, and releases the Lease."""
        if lease and not lease.held:
            return
        finished = await manager.stop(_SHUTDOWN_SECONDS)
        with suppress(TimeoutError):
            await asyncio.wait_for(events.drain(), 0.5)
        for task in self._tasks:
            task.cancel()
        # With a write still in flight, the next leader had better wait for the Lease to expire.
        if lease and finished:
            await lease.release()
