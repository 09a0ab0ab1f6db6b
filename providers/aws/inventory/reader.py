"""A way into AWS through which nothing can be written."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import fields
from functools import partial
from typing import Any, TypeVar

import orjson
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.providers.aws.client.identity import Identity
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.cloud import AWS
from setpoint.providers.contract import Caller
from setpoint.providers.errors import Throttled, Transient
from setpoint.providers.state import Arn, AssumedRole

T = TypeVar("T")


class WriteAttempted(Exception):
    """A bug: a command that only reads was about to write."""


def _refuse() -> None:
    raise WriteAttempted


@frozen
class _ReadingSession(AwsSession):
    results: dict[Hashable, asyncio.Future[Any]] | None
    """What has been read or is being read, if reads are shared."""

    @property
    def shares_reads(self) -> bool:
        return self.results is not None

    async def shared(self, key: Hashable, read: Callable[[], Awaitable[T]]) -> T:
        if (results := self.results) is None:
            return await read()

        async def keep_if_conclusive() -> T:
            try:
                return await read()
            except Transient:
                del results[key]
                raise

        if key not in results:
            results[key] = asyncio.ensure_future(keep_if_conclusive())
        # One caller who gives up must not cancel the read for the others.
        result: T = await asyncio.shield(results[key])
        return result

    async def call(
        self, service: str, region: str, operation: str, /, *, secret: str = "", **parameters: Any
    ) -> Json:
        key = service, region, operation, orjson.dumps(parameters, option=orjson.OPT_SORT_KEYS)
        read = partial(self._call_patiently, service, region, operation, secret, parameters)
        return await self.shared(key, read)

    @retry(
        retry=retry_if_exception_type(Throttled),
        stop=stop_after_attempt(8),
        wait=wait_random_exponential(0.25, 10),
        reraise=True,
    )
    async def _call_patiently(
        self, service: str, region: str, operation: str, secret: str, parameters: Json
    ) -> Json:
        """Makes a call, and sits out a throttle, since a command has no next pass."""
        return await super().call(service, region, operation, secret=secret, **parameters)


class Reader:
    """A `Cloud` that only reads, for one command.

    Its sessions share their reads, so they show AWS as it was first seen.
    """

    def __init__(self, cloud: AWS) -> None:
        self._cloud, self.region = cloud, cloud.region
        self._results: dict[Identity, dict[Hashable, asyncio.Future[Any]]] = {}

    async def connect(
        self, role: AssumedRole | None = None, caller: Caller | None = None, *, fresh: bool = False
    ) -> AwsSession:
        """Returns a session that refuses every write, whatever `caller` says.

        A role is assumed only for another account, so read-only credentials are enough. A `fresh`
        session shares no reads, and asks AWS each time.
        """
        caller = Caller(background=True, before_write=_refuse)
        session = await self._cloud.connect(None, caller)
        if role and Arn.parse(role.arn).account_id != session.account_id:
            session = await self._cloud.connect(role, caller)
        results = None if fresh else self._results.setdefault(session.identity, {})
        parts = {field.name: getattr(session, field.name) for field in fields(session)}
        return _ReadingSession(**parts, results=results)
