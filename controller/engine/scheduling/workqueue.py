"""The work queue: each key waits once and has one worker at a time, and workers are shared out."""

from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from setpoint.controller.engine.scheduling.timers import Timers
from setpoint.controller.engine.state.clock import Clock
from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.telemetry import metrics

_FIRST_PASS_FACTOR = 2
_BACKLOG = 16  # More than this many in one namespace's line are a backlog.


class Priority(IntEnum):
    EDIT = 0
    RETRY = 1
    CHECK = 2


class Lane(NamedTuple):
    """The keys that call the same endpoint with the same credentials, and so are slow together."""

    kind: str = ""
    account: str = ""
    region: str = ""
    unreachable: bool = False
    """Their last pass got no answer."""


@dataclass(slots=True)
class Item:
    key: ObjectKey
    priority: Priority
    forced: bool
    """If not, something near the object changed, and the pass may turn out to be needless."""
    since: float
    lane: Lane = Lane()  # noqa: RUF009
    background: bool = False
    """It is a check or part of a backlog, so it must leave room in AWS's quotas for an edit."""


Shares = list[tuple[Hashable, int]]
"""Groups of passes, each with a weight. A group may start one more pass only while it has fewer
under way than its weight times the idle workers. So weight 1 gets it half of all workers at most,
and weight 3 three quarters. However many of its passes hang, some workers stay free."""


def _lane_shares(lane: Lane, priority: Priority) -> Shares:
    checking = priority is Priority.CHECK
    shares: Shares = [((lane, checking), 2), (("account", lane.account), 6)]
    shares.append((("region", lane.region), 6))
    return shares + [("checks", 1)] * checking + [("unreachable", 1)] * lane.unreachable


def _namespace_shares(lane: Lane, priority: Priority, namespace: str) -> Shares:
    return [((lane, priority is Priority.CHECK, namespace), 1), (("namespace", namespace), 3)]


def _labels(key: ObjectKey) -> tuple[str, str]:
    return key.kind.lower(), key.kind.lower()


class WorkQueue:
    """Starts the most urgent key that has room.

    Within a priority, lanes take turns, and so do the namespaces within a lane.
    """

    def __init__(
        self,
        workers: int,
        lane_of: Callable[[ObjectKey], Lane],
        start: Callable[[Item], None],
        clock: Clock,
    ) -> None:
        self._workers, self._lane_of, self._start, self._clock = workers, lane_of, start, clock
        self._most_checks_in_a_lane = max(1, workers // 8)
        self._waiting: dict[ObjectKey, Item] = {}
        self._lines: dict[
            Priority, OrderedDict[Lane, OrderedDict[str, OrderedDict[ObjectKey, Item]]]
        ]
        self._lines = {priority: OrderedDict() for priority in Priority}
        self._timers: Timers[Priority] = Timers(clock, self.add)
        self._busy: Counter[Hashable] = Counter()
        self._open = self._dispatch_due = False
        self.active: dict[ObjectKey, Item] = {}

    def open(self) -> None:
        self._open = True
        self._dispatch_soon()

    def close(self) -> None:
        self._open = False

    def add(self, key: ObjectKey, priority: Priority, forced: bool = True) -> None:
        """Queues a key. One that waits already keeps its place, unless this is more urgent."""
        item = self._waiting.get(key)
        if item is None:
            item = self._waiting[key] = Item(key, priority, forced, self._clock.now().monotonic)
            metrics.QUEUE_ADDS.labels(*_labels(key)).inc()
            metrics.QUEUE_DEPTH.labels(*_labels(key)).inc()
        else:
            item.forced |= forced
            if priority >= item.priority:
                return
            if key not in self.active:
                self._leave_line(item)
            item.priority = priority
        if key not in self.active:  # Otherwise it joins when its pass is done.
            self._join_line(item)

    def schedule(
        self, key: ObjectKey, delay: float | None, priority: Priority = Priority.CHECK
    ) -> None:
        """Sets the key's one timer, or with None removes it."""
        if delay is None:
            self._timers.cancel(key)
        else:
            self._timers.set(key, delay, priority)

    def done(self, item: Item) -> None:
        del self.active[item.key]
        self._busy -= self._groups(item)
        if again := self._waiting.get(item.key):
            self._join_line(again)
        self._dispatch_soon()

    def _join_line(self, item: Item) -> None:
        item.lane = self._lane_of(item.key)
        namespaces = self._lines[item.priority].setdefault(item.lane, OrderedDict())
        namespaces.setdefault(item.key.namespace, OrderedDict())[item.key] = item
        self._dispatch_soon()

    def _leave_line(self, item: Item) -> None:
        """Takes an item out of the queue, and moves its namespace and its lane to the back."""
        lanes, namespace = self._lines[item.priority], item.key.namespace
        namespaces = lanes.pop(item.lane)
        line = namespaces.pop(namespace)
        del line[item.key]
        if line:
            namespaces[namespace] = line
        if namespaces:
            lanes[item.lane] = namespaces

    def _dispatch_soon(self) -> None:
        if not self._dispatch_due:
            self._dispatch_due = True
            self._clock.call_later(0, self._dispatch)

    def _dispatch(self) -> None:
        self._dispatch_due = False
        while self._open and (item := self._next()):
            line = self._lines[item.priority][item.lane][item.key.namespace]
            item.background = item.priority is Priority.CHECK or len(line) > _BACKLOG
            self._leave_line(item)
            del self._waiting[item.key]
            self.active[item.key] = item
            self._busy.update(self._groups(item))
            now = self._clock.now().monotonic
            waited, item.since = now - item.since, now
            metrics.QUEUE_DEPTH.labels(*_labels(item.key)).dec()
            metrics.QUEUE_SECONDS.labels(*_labels(item.key)).observe(waited)
            self._start(item)

    def _groups(self, item: Item) -> Counter[Hashable]:
        lane, priority = item.lane, item.priority
        shares = _lane_shares(lane, priority) + _namespace_shares(
            lane, priority, item.key.namespace
        )
        return Counter(group for group, _ in shares)

    def _next(self) -> Item | None:
        idle = self._workers - len(self.active)

        def has_room(shares: Shares, factor: int) -> bool:
            return all(self._busy[group] < weight * factor * idle for group, weight in shares)

        for priority, lanes in self._lines.items():
            for lane, namespaces in lanes.items():
                checking = priority is Priority.CHECK
                under_way = self._busy[lane, checking]
                if checking and under_way >= self._most_checks_in_a_lane:
                    continue
                # A lane with nothing under way is not what hangs, so it gets past a namespace,
                # an Account or a region whose share other lanes have used up.
                factor = 1 if under_way or checking or lane.unreachable else _FIRST_PASS_FACTOR
                if has_room(_lane_shares(lane, priority), factor):
                    for namespace, line in namespaces.items():
                        if has_room(_namespace_shares(lane, priority, namespace), factor):
                            return next(iter(line.values()))
        return None
