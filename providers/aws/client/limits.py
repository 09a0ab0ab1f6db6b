"""Rate limits for one account, region and service."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from setpoint.providers.aws.service import Quotas

_SECOND = 1.05  # A little over a second, since calls do not arrive as evenly as they leave.
_RESERVED_SHARE, _RESERVED_CALLS = 0.1, 2  # Background work leaves the larger of these unused.


class Channel(NamedTuple):
    """Calls that share rate limits, connections and a number of threads. Channels share none."""

    account_id: str
    region: str
    service: str


class RateLimit:
    """Allows at most `rate` calls in any second. A throttle cuts the rate, and time restores it."""

    def __init__(self, ceiling: int, clock: Callable[[], float]) -> None:
        self._ceiling, self._clock = ceiling, clock
        self._calls: deque[float] = deque()
        self._lowest, self._cut_at = float(ceiling), float("-inf")

    @property
    def rate(self) -> float:
        calm = min(self._clock() - self._cut_at, 600)
        return min(self._ceiling, float(self._lowest * 1.1**calm + calm / 2))

    def delay(self, background: bool) -> float:
        """Returns how long it is until a call may be made."""
        now = self._clock()
        while self._calls and self._calls[0] <= now - _SECOND:
            self._calls.popleft()
        rate = self.rate
        reserved = max(rate * _RESERVED_SHARE, _RESERVED_CALLS) if background else 0
        allowed = max(1, int(rate - reserved))
        return self._calls[-allowed] + _SECOND - now if len(self._calls) >= allowed else 0

    def take(self) -> None:
        self._calls.append(self._clock())

    def throttled(self) -> None:
        # The calls that were in flight together are one signal.
        if self._clock() - self._cut_at >= _SECOND:
            self._lowest = max(1, min(self.rate, len(self._calls)) / 2)
            self._cut_at = self._clock()


class _Gate:
    """Lets callers through a rate limit in the order in which they came."""

    def __init__(self, ceiling: int, clock: Callable[[], float]) -> None:
        self.limit = RateLimit(ceiling, clock)
        self._turns = {False: asyncio.Lock(), True: asyncio.Lock()}

    async def enter(self, background: bool) -> None:
        async with self._turns[background]:
            while (delay := self.limit.delay(background)) > 0:  # noqa: ASYNC110
                await asyncio.sleep(delay)
            self.limit.take()


class Limiter:
    """Keeps one channel's calls under its service's quotas, and slows them after a throttle."""

    def __init__(self, quotas: Quotas, clock: Callable[[], float] = time.monotonic) -> None:
        self._all = _Gate(quotas.ceiling, clock)
        self._quotas: dict[str, _Gate] = {}
        for operations, quota in quotas.shared_by.items():
            self._quotas |= dict.fromkeys(operations, _Gate(quota - 1, clock))

    async def admit(self, operation: str, background: bool) -> None:
        await self._all.enter(background)
        if quota := self._quotas.get(operation):
            await quota.enter(background)

    def throttled(self) -> None:
        self._all.limit.throttled()
