"""Works through a list a few items at a time, as a command does with resources."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")
Progress = Callable[[int, int], None]
"""Takes how many are done, and of how many."""
_AT_ONCE = 24


async def in_parallel(
    work: Callable[[T], Awaitable[U]], items: Iterable[T], progress: Progress = lambda *_: None
) -> list[U]:
    """Works on several items at once, and returns the results in the items' order."""
    slots, listed, done = asyncio.Semaphore(_AT_ONCE), list(items), itertools.count(1)

    async def work_on(item: T) -> U:
        async with slots:
            result = await work(item)
        progress(next(done), len(listed))
        return result

    return await asyncio.gather(*map(work_on, listed))
