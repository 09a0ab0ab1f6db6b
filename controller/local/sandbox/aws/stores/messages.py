"""The messages of one queue: their order, their visibility and their deduplication.

One rule serves both types of queue: a receive takes the visible messages at the front of a group.
In a standard queue each message is a group of its own. No operation walks the whole queue, except
the sweep for expired messages. The caller passes the time, so tests need not wait.
"""

import bisect
import heapq
import math
import uuid
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Generic, TypeVar

DEDUPLICATION_SECONDS = 300
_SWEEP_SECONDS = 1.0
_Value = TypeVar("_Value")


class Visibility(Enum):
    VISIBLE = auto()
    DELAYED = auto()
    IN_FLIGHT = auto()


@dataclass(slots=True)
class Message:
    body: str
    sent_at: float
    attributes: dict[str, dict[str, str]] = field(default_factory=dict)
    system: dict[str, str] = field(default_factory=dict)
    """The system attributes that a receive does not change, such as `MessageGroupId`."""
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    place: int = 0
    """Where it stands in line, while it is the first of its group."""
    visibility: Visibility = Visibility.VISIBLE
    visible_at: float = 0.0
    receives: int = 0
    """How often it was received from this queue. A receipt with this number is current."""
    earlier_receives: int = 0
    """How often it was received before it became a dead letter."""
    received_at: float = 0.0
    first_received_at: float = 0.0


class Recent(Generic[_Value]):
    """Remembers each value for five minutes, the interval of FIFO deduplication."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Any, tuple[float, _Value]] = OrderedDict()

    def get(self, key: Any, now: float) -> _Value | None:
        while self._entries and next(iter(self._entries.values()))[0] <= now:
            self._entries.popitem(last=False)
        return self._entries[key][1] if key in self._entries else None

    def put(self, key: Any, value: _Value, now: float) -> None:
        self._entries.pop(key, None)
        self._entries[key] = (now + DEDUPLICATION_SECONDS, value)


class MessageStore:
    def __init__(self, fifo: bool) -> None:
        self.fifo = fifo
        self.sequence = 0
        """How many messages were ever added."""
        self.purged_at = -math.inf
        self.clear()

    def clear(self) -> None:
        self.counts = dict.fromkeys(Visibility, 0)
        self.sent = Recent[dict[str, str]]()
        """The answer to each recent send, by its deduplication ID."""
        self.attempts = Recent[list[tuple[str, int, float]]]()
        """The ID, receives and time-out of each message that a recent receive attempt took."""
        self._messages: dict[str, Message] = {}
        self._groups: dict[str, OrderedDict[str, Message]] = {}
        # The groups whose first message is visible, by that one's place, and the places in order.
        self._ready: dict[int, str] = {}
        self._ready_places: list[int] = []
        self._timers: list[tuple[float, int, str]] = []  # a heap; overtaken entries stay in it
        self._number = 0
        self._oldest = math.inf  # no message was sent before this
        self._swept_at = -math.inf

    def __iter__(self) -> Iterator[Message]:
        return iter(self._messages.values())

    def find(self, message_id: str) -> Message | None:
        return self._messages.get(message_id)

    @property
    def can_deliver(self) -> bool:
        return bool(self._ready)

    @property
    def next_change(self) -> float:
        """The earliest time at which a hidden message may become visible."""
        return self._timers[0][0] if self._timers else math.inf

    def advance(self, now: float, retention: float) -> None:
        """Shows the messages whose time has come, and drops those that are too old."""
        while self._timers and self._timers[0][0] <= now:
            due, _, message_id = heapq.heappop(self._timers)
            if (message := self.find(message_id)) and message.visible_at == due:
                self._set(message, Visibility.VISIBLE)
        if self._oldest + retention <= now and self._swept_at + _SWEEP_SECONDS <= now:
            for message in [one for one in self if one.sent_at + retention <= now]:
                self.remove(message)
            self._oldest = min((one.sent_at for one in self), default=math.inf)
            self._swept_at = now

    def add(self, message: Message, delayed_until: float | None = None) -> None:
        self.sequence += 1
        message.place = self._next_number()
        self._messages[message.id] = message
        self._groups.setdefault(self._group_of(message), OrderedDict())[message.id] = message
        self._oldest = min(self._oldest, message.sent_at)
        self.counts[message.visibility] += 1
        if delayed_until is None:
            self._set(message, Visibility.VISIBLE)
        else:
            self._hide(message, Visibility.DELAYED, delayed_until)

    def remove(self, message: Message) -> None:
        name = self._group_of(message)
        del self._messages[message.id], self._groups[name][message.id]
        self.counts[message.visibility] -= 1
        self._set_ready(message, False)
        if self._groups[name]:
            self._update_ready(name)
        else:
            del self._groups[name]

    def deliverable(self, most: int) -> list[Message]:
        """Returns the next messages without taking them, from as few groups as it can."""
        found: list[Message] = []
        for place in self._ready_places:
            for message in self._groups[self._ready[place]].values():
                if len(found) == most:
                    return found
                if message.visibility is not Visibility.VISIBLE:
                    break
                found.append(message)
        return found

    def receive(self, message: Message, now: float, timeout: float) -> None:
        message.receives += 1
        message.received_at, message.first_received_at = now, message.first_received_at or now
        self.hide_until(message, now + timeout)

    def hide_until(self, message: Message, until: float) -> None:
        self._hide(message, Visibility.IN_FLIGHT, until)

    def _next_number(self) -> int:
        self._number += 1
        return self._number

    def _hide(self, message: Message, visibility: Visibility, until: float) -> None:
        message.visible_at = until
        heapq.heappush(self._timers, (until, self._next_number(), message.id))
        self._set(message, visibility)

    def _set(self, message: Message, visibility: Visibility) -> None:
        self.counts[message.visibility] -= 1
        self.counts[visibility] += 1
        message.visibility = visibility
        self._update_ready(self._group_of(message))

    def _group_of(self, message: Message) -> str:
        return message.system["MessageGroupId"] if self.fifo else message.id

    def _update_ready(self, name: str) -> None:
        first = next(iter(self._groups[name].values()))
        self._set_ready(first, first.visibility is Visibility.VISIBLE)

    def _set_ready(self, message: Message, is_ready: bool) -> None:
        if is_ready and message.place not in self._ready:
            if self.fifo:  # A group waits behind the others. A standard message keeps its place.
                message.place = self._next_number()
            self._ready[message.place] = self._group_of(message)
            bisect.insort(self._ready_places, message.place)
        elif not is_ready and self._ready.pop(message.place, None) is not None:
            del self._ready_places[bisect.bisect_left(self._ready_places, message.place)]
