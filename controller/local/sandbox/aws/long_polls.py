"""Lets a ReceiveMessage wait for its queue, without holding up other calls and without polling."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from setpoint.controller.local.sandbox.aws.call import Call, Reply

_waiting: dict[str, set[asyncio.Event]] = {}  # by the queue's ARN


class NoMessagesYet(Exception):
    """A receive found nothing, and may wait for `seconds`.

    It is tried again when its queue is woken, or after `retry_in` seconds.
    """

    def __init__(self, seconds: float, retry_in: float) -> None:
        self.seconds, self.retry_in = seconds, retry_in


def wake(queue_arn: str) -> None:
    for event in _waiting.get(queue_arn, ()):
        event.set()


def wake_all() -> None:
    for queue_arn in _waiting:
        wake(queue_arn)


async def answer(call: Call, attempt: Callable[[Call], Reply]) -> Reply | None:
    """Repeats the attempt while a long poll waits. Returns None if no message came."""
    started, restores, account = time.monotonic(), call.state.restores, call.account
    while call.state.restores == restores:  # The last test's poll must not take the next one's.
        call.account = account  # An attempt on another account's queue changes it.
        try:
            return attempt(call)
        except NoMessagesYet as empty:
            left, retry_in = started + empty.seconds - time.monotonic(), empty.retry_in
        if left <= 0:
            break
        await _woken(call.resource, min(left, retry_in))
    return None


async def _woken(queue_arn: str, timeout: float) -> None:
    event, events = asyncio.Event(), _waiting.setdefault(queue_arn, set())
    events.add(event)
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await event.wait()
    finally:
        events.discard(event)
        if not events:
            del _waiting[queue_arn]
