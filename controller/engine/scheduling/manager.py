"""Connects the cache to the work queue, and the work queue to the pass."""

import asyncio
import random
from contextlib import suppress
from functools import partial

import structlog

from setpoint.controller.engine.checks import measures
from setpoint.controller.engine.lifecycle import vanished
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.reconcile import reconcile
from setpoint.controller.engine.scheduling import triggers
from setpoint.controller.engine.scheduling.counts import StatusCounts
from setpoint.controller.engine.scheduling.workqueue import Item, Lane, Priority, WorkQueue
from setpoint.controller.engine.state.blame import OutsideCall
from setpoint.controller.engine.state.context import Abandoned, Context
from setpoint.controller.engine.state.history import PassHistory
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.outcome import retry_delay
from setpoint.controller.engine.state.recent import Happening, remaining
from setpoint.controller.engine.status.accessed_by import refresh_accessors
from setpoint.controller.engine.status.report import Next, Result
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.telemetry import metrics
from setpoint.crds.account import ACCOUNT
from setpoint.crds.kinds import KINDS
from setpoint.providers.errors import ProviderError, Transient

log = structlog.get_logger()

_AFTER_ABANDONING_SECONDS = 1
_AFTER_A_REFUSAL_SECONDS = 15


class Manager:
    """Queues a pass when an object or its inputs change, runs it, and schedules the next."""

    def __init__(self, context: Context, manages_accounts: bool = True) -> None:
        self._context, self._manages_accounts = context, manages_accounts
        self._cache, self._options = context.cache, context.options
        self._histories: dict[ObjectKey, PassHistory] = {}
        self._vanished: dict[ObjectKey, Object] = {}
        """The Accesses that went without their roles, until that is on record."""
        self._counts = StatusCounts()
        self._started = False
        self._queue = WorkQueue(self._options.workers, self._lane, self._start_pass, context.clock)
        self.passes: set[asyncio.Task[None]] = set()
        """Those under way."""

    def start(self) -> None:
        """Takes on what the cache holds. Objects that need nothing wait their turn for a check."""
        self._started = True
        self._cache.listeners.append(self._changed)
        for obj in filter(self._is_ours, self._cache.objects(self._cache.store.keys())):
            self._counts.update(obj.key, None, obj)
            self._histories[obj.key] = PassHistory.of(obj, self._now())
            interval = obj.seconds("intervalSeconds", self._options.interval)
            self._queue.schedule(obj.key, random.uniform(0, interval))
            self._queue.add(obj.key, Priority.CHECK if obj.ready else Priority.RETRY, forced=False)
        self._queue.open()

    async def stop(self, seconds: float) -> bool:
        """Stops all writes to AWS. Returns whether every pass under way has ended in time."""
        self._context.stopping = True
        self._queue.close()
        unfinished = (await asyncio.wait(self.passes, timeout=seconds))[1] if self.passes else ()
        for task in unfinished:
            task.cancel()
        return not unfinished

    def hint(self, key: ObjectKey, caller: str = "", made_at: float | None = None) -> bool:
        """Queues a pass, since AWS reports a change. Returns False for another shard's object."""
        history, now = self._histories.get(key), self._context.clock.now().wall
        if history and caller:
            history.resource.blame.hear(OutsideCall(caller, min(made_at or now, now), now))
        if history and history.resource.slowdown() == 1:  # Hints must not speed up a fight.
            self._queue.add(key, Priority.EDIT)
            history.recent.note(Happening.HINTED, self._now())
        return history is not None

    def fleet(self) -> metrics.Fleet | None:
        if not self._started:
            return None
        now, oldest = self._now(), dict.fromkeys(KINDS, 0.0)
        samples: list[metrics.Sample] = []
        for key, history in self._histories.items():
            samples += measures.samples(key, history.readings)
            oldest[key.kind] = max(oldest[key.kind], now - history.checked_at)
        return metrics.Fleet(
            self._counts.by_state,
            self._counts.unhealthy,
            oldest,
            self._counts.due,
            self._counts.broken_rules,
            samples,
        )

    def expose_metrics(self) -> None:
        for kind in KINDS:
            metrics.expose_controller(kind, self._options.workers, partial(self._ages, kind))

    def _ages(self, kind: str) -> list[float]:
        now = self._now()
        return [now - item.since for key, item in self._queue.active.items() if key.kind == kind]

    def _now(self) -> float:
        return self._context.clock.now().monotonic

    def _is_ours(self, obj: Object | None) -> bool:
        return (
            obj is not None
            and obj.key.kind in KINDS
            and (self._manages_accounts or obj.kind is not ACCOUNT)
            and self._options.serves(obj)
        )

    def _lane(self, key: ObjectKey) -> Lane:
        obj, history = self._cache.get(key), self._histories.get(key)
        if obj is None or history is None:
            return Lane()
        obj = obj.subject
        account = obj.account_key.name if obj.key.namespace else key.name
        region = obj.ownership.region or str(obj.spec.get("region", ""))
        return Lane(key.kind, account, region, history.unreachable)

    def _changed(self, key: ObjectKey, before: Object | None, after: Object | None) -> None:
        if key.kind in KINDS:
            self._track(key, *(obj if self._is_ours(obj) else None for obj in (before, after)))
        affects_all = triggers.affects_every_resource(before, after)
        for other, forced in triggers.woken(key, before, after, self._cache).items():
            if other in self._histories:
                if forced:  # Its chance may have come, though reads may not show that at once.
                    self._histories[other].failures = 0
                # What is Ready can wait its turn as a check, which leaves room for users' edits.
                routine = affects_all and (obj := self._cache.get(other)) and obj.ready
                self._queue.add(other, Priority.CHECK if routine else Priority.RETRY, forced)

    def _track(self, key: ObjectKey, before: Object | None, after: Object | None) -> None:
        """Keeps an object's history and counts up to date, and queues a pass if it was edited."""
        self._counts.update(key, before, after)
        if before and (not after or after.uid != before.uid):
            history, cached = self._histories.pop(key), self._cache.get(key)
            self._queue.schedule(key, None)
            if vanished.left_a_role(before, history) and not (cached and cached.uid == before.uid):
                self._vanished[key] = before
                self._queue.add(key, Priority.EDIT)
        if not after:
            return
        if key not in self._histories:
            self._histories[key] = PassHistory.of(after, self._now())
        if not before or before.request != after.request:
            self._histories[key].failures = 0
            self._histories[key].recent.forget(Happening.REFUSED)
            self._queue.add(key, Priority.EDIT)
        elif before.has_finalizer > after.has_finalizer:
            self._queue.add(key, Priority.RETRY)

    def _start_pass(self, item: Item) -> None:
        task = asyncio.create_task(self._work(item))
        self.passes.add(task)
        task.add_done_callback(self.passes.discard)

    async def _work(self, item: Item) -> None:
        key = item.key
        structlog.contextvars.bind_contextvars(key=str(key), phase="read")
        try:
            if key in self._vanished:
                await self._record_vanished(self._vanished[key])
            obj, history = self._cache.get(key), self._histories.get(key)
            if obj and history and (item.forced or not self._is_current(obj, history)):
                history.attempted = True
                following = await self._pass(obj, history, item.background)
                retry, failed = following and not following.routine, following and following.failed
                metrics.record_pass(key.kind, self._now() - item.since, bool(retry), bool(failed))
                if following and self._histories.get(key) is history:
                    self._schedule(key, history, following)
            elif obj and history:
                await self._refresh_accessors(obj, history)
        finally:
            self._queue.done(item)

    async def _record_vanished(self, obj: Object) -> None:
        try:
            history = PassHistory(self._now())
            await vanished.schedule_removal(Pass(self._context, obj, history, background=False))
        except (KubeError, ProviderError, Abandoned) as error:
            log.warning("its role is left behind, and cannot be recorded", message=str(error))
            self._queue.schedule(obj.key, _AFTER_A_REFUSAL_SECONDS, Priority.RETRY)
        else:
            del self._vanished[obj.key]

    async def _refresh_accessors(self, obj: Object, history: PassHistory) -> None:
        try:
            await refresh_accessors(Pass(self._context, obj, history, background=True))
        except (KubeError, Abandoned):
            self._queue.schedule(obj.key, _AFTER_ABANDONING_SECONDS, Priority.RETRY)

    def _is_current(self, obj: Object, history: PassHistory) -> bool:
        with suppress(Exception):  # The pass will meet the same error, and report it on the object.
            if history.readings.watches not in (None, measures.watches_on(obj, self._cache)):
                return False
            return triggers.is_current(obj, self._cache, self._options, history.attempted)
        return False

    async def _pass(self, obj: Object, history: PassHistory, background: bool) -> Next | None:
        """Runs one pass, and returns when the next is due. None means that the object is gone."""
        this_pass = Pass(self._context, obj, history, background)
        try:
            result = await reconcile(this_pass)
        except Abandoned:
            # A Lease that was renewed late leaves this process the leader after all.
            log.info("pass abandoned")
            return Next(_AFTER_ABANDONING_SECONDS, routine=False)
        except KubeError as error:
            reason, message = "Conflict" if error.status == 409 else "KubernetesError", str(error)
            if error.status in (404, 409):
                with suppress(KubeError):  # The cache is behind, and its watch may be too.
                    if not await this_pass.writer.reread():
                        return None
            elif error.status and not history.unpublished:
                said = f"Kubernetes refuses this object's status, so it is out of date: {error}"
                this_pass.announce("StatusRefused", said, warning=True)
        except Exception as error:
            log.exception("the object's status cannot be written")
            reason, message = "InternalError", type(error).__name__
        else:
            history.unpublished = 0
            _log_result(obj, this_pass.writer.stored, result)
            return result.next
        delay = retry_delay(Transient(), history.unpublished, self._options.interval)
        history.unpublished += 1
        (log.info if reason == "Conflict" else log.warning)(
            "retrying", reason=reason, delay=round(delay, 2), message=message
        )
        return Next(delay, routine=False, failed=reason != "Conflict")

    def _schedule(self, key: ObjectKey, history: PassHistory, following: Next) -> None:
        hinted_at = history.recent.time(Happening.HINTED)
        recheck_in = remaining(hinted_at, self._options.settle, self._now())
        delay = min(following.delay, recheck_in or following.delay)
        self._queue.schedule(key, delay, Priority.CHECK if following.routine else Priority.RETRY)


def _log_result(before: Object, after: Object, result: Result) -> None:
    if not (result.outcome and result.next) or result.outcome.paused:
        return
    if problem := result.outcome.problem:
        reason = problem.reason if after.ready else after.reason("Ready")
        (log.warning if result.next.failed else log.info)(
            "retrying", reason=str(reason), delay=round(result.next.delay, 2), message=str(problem)
        )
    else:
        (log.debug if before.status == after.status else log.info)("ready", phase="done")
