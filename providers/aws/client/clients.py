"""Makes botocore's blocking calls on threads, so that no channel can hold up another."""

import asyncio
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import botocore.session
from botocore import xform_name
from botocore.config import Config
from botocore.credentials import ReadOnlyCredentials
from botocore.exceptions import DataNotFoundError

from setpoint.crds.base import Json
from setpoint.providers.aws.client.failures import FAILURES, classify
from setpoint.providers.aws.client.limits import Channel, Limiter
from setpoint.providers.aws.services import Undeclared, declared
from setpoint.providers.errors import Throttled

T = TypeVar("T")
CallObserver = Callable[[str, str, str, float], None]
"""Takes the service, the operation, AWS's code or `OK`, and the seconds that a call took."""

CALL_TIMEOUT_SECONDS = 20
CALLS_A_CHANNEL = 32
_IDLE_CLIENT_SECONDS = 900


class _ChannelState:
    def __init__(self, service: str) -> None:
        self.limiter = Limiter(declared(service).quotas)
        self.slots = asyncio.Semaphore(CALLS_A_CHANNEL)
        self.clients: dict[ReadOnlyCredentials, tuple[Any, float]] = {}
        """A client for each set of keys, with when it was last used."""
        self.lock = threading.Lock()


class Clients:
    """Keeps botocore's clients, and the threads and rate limits that their calls go through."""

    def __init__(self, user_agent: str, on_call: CallObserver) -> None:
        self._on_call = on_call
        self._config = Config(
            retries={"total_max_attempts": 1, "mode": "standard"},
            connect_timeout=5,
            read_timeout=CALL_TIMEOUT_SECONDS,
            max_pool_connections=CALLS_A_CHANNEL,
            parameter_validation=False,
            user_agent=user_agent,
        )
        self._session = botocore.session.Session()
        # The channels limit the threads. With a limit on the pool, a few that hang could take all.
        # The pool starts a thread only when none is idle.
        self._threads = ThreadPoolExecutor(sys.maxsize, "aws")
        # botocore's session is not thread-safe. What runs under this lock calls no AWS endpoint.
        self._using_session = threading.Lock()
        self._channels: dict[Channel, _ChannelState] = {}
        self._tokens: dict[tuple[str, str], tuple[str, str]] = {}

    @property
    def configured_region(self) -> str:
        """The region of the user's AWS profile, if any. Raises if the profile cannot be read."""
        self._session.get_scoped_config()  # The next line skips it if a variable has the region.
        return str(self._session.get_config_variable("region") or "")

    @property
    def uses_fips(self) -> bool:
        return bool(self._session.get_config_variable("use_fips_endpoint"))

    async def run(self, work: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.wrap_future(self._threads.submit(work, *arguments))

    async def call(
        self,
        channel: Channel,
        keys: ReadOnlyCredentials,
        operation: str,
        parameters: Json,
        *,
        background: bool = False,
        before: Callable[[], None] | None = None,
        secret: str = "",
    ) -> Json:
        """Makes one attempt, within its channel's limits.

        `before` runs on the thread that sends.
        """
        state, service = self._state_of(channel), channel.service

        def send() -> Json:
            method = getattr(self._client(channel, state, keys), xform_name(operation))
            if before:
                before()
            answer: Json = method(**parameters)
            return answer

        await state.limiter.admit(operation, background)
        await state.slots.acquire()
        started = time.monotonic()
        try:
            answer = await self._run_in_slot(state.slots, send)
        except FAILURES as cause:
            error = classify(service, operation, cause, secret)
            self._on_call(service, operation, error.code or "Error", time.monotonic() - started)
            if isinstance(error, Throttled):
                state.limiter.throttled()
            raise error from None
        self._on_call(service, operation, "OK", time.monotonic() - started)
        return answer

    async def page_tokens(self, service: str, operation: str) -> tuple[str, str]:
        """Returns the parameter that asks for the next page, and the field that has its value."""
        key = service, operation
        if key not in self._tokens:
            tokens = declared(service).paging.get(operation)
            self._tokens[key] = tokens or await self.run(self._modelled_tokens, *key)
        return self._tokens[key]

    async def load(self, service: str, region: str) -> None:
        """Reads the service's model, which the first call would otherwise wait for."""
        await self.run(self.create, service, region, ReadOnlyCredentials("-", "-", None))

    def create(self, service: str, region: str, keys: ReadOnlyCredentials) -> Any:
        declaration = declared(service)
        with self._using_session:
            options = declaration.client_options(self._session.get_config_variable)
            client = self._session.create_client(
                service,
                region,
                config=self._config.merge(Config(**options)),
                aws_access_key_id=keys.access_key,
                aws_secret_access_key=keys.secret_key,
                aws_session_token=keys.token,
            )
        declaration.prepare_client(client)
        return client

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _state_of(self, channel: Channel) -> _ChannelState:
        if not declared(channel.service).regional:
            channel = channel._replace(region="")
        if channel not in self._channels:
            self._channels[channel] = _ChannelState(channel.service)
        return self._channels[channel]

    async def _run_in_slot(self, slots: asyncio.Semaphore, work: Callable[[], T]) -> T:
        """Runs work on a thread, and frees its slot once the thread is done.

        The slot stays taken if the caller gives up first, since the thread cannot be stopped.
        """
        loop = asyncio.get_running_loop()

        def free(_: object) -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(slots.release)

        running = self._threads.submit(work)
        running.add_done_callback(free)
        return await asyncio.wrap_future(running)

    def _client(self, channel: Channel, state: _ChannelState, keys: ReadOnlyCredentials) -> Any:
        with state.lock:
            now = time.monotonic()
            if keys in state.clients:
                client, _ = state.clients[keys]
            else:
                client = self.create(channel.service, channel.region, keys)
                # New keys usually replace older ones, whose clients would pile up.
                for old_keys, (old, used_at) in list(state.clients.items()):
                    if now - used_at > _IDLE_CLIENT_SECONDS:
                        del state.clients[old_keys]
                        old.close()
            state.clients[keys] = client, now
            return client

    def _modelled_tokens(self, service: str, operation: str) -> tuple[str, str]:
        with self._using_session, suppress(DataNotFoundError, ValueError):
            model = self._session.get_paginator_model(service).get_paginator(operation)
            tokens = model["input_token"], model["output_token"]
            if all(isinstance(token, str) and token.isidentifier() for token in tokens):
                return tokens
        raise Undeclared(
            f"botocore has no paginator with one plain token for {operation}. "
            f"Add it to `paging` in providers/aws/{service}/service.py."
        )
