"""Lets passes that need the same costly read make it once, with no loss of freshness."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, cast

from setpoint.providers.errors import ProviderError

T = TypeVar("T")


class JointRead:
    """A read that callers share: all who ask while one runs get the next one's answer or error.

    So each caller gets an answer to a read that began after it asked, as if it had read alone.
    """

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._begun = self._answered = 0
        self._answer: Any = None

    async def get(self, read: Callable[[], Awaitable[T]]) -> T:
        asked_after = self._begun
        async with self._turn:
            if self._answered <= asked_after:
                self._begun += 1
                try:
                    self._answer = await read()
                except ProviderError as error:
                    self._answer = error
                self._answered = self._begun
            if isinstance(self._answer, ProviderError):
                raise self._answer
            return cast(T, self._answer)
