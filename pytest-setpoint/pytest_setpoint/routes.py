"""A client of the sandbox's `/_sandbox/` routes. It never goes through HTTP_PROXY."""

import json
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlencode, urlsplit

_TIMEOUT_SECONDS = 120


class SandboxError(Exception):
    """The sandbox cannot be used. The message is meant for the user."""


def _this_thread() -> tuple[int, int]:
    return os.getpid(), threading.get_ident()


class Routes:
    def __init__(self, endpoint: str) -> None:
        self.endpoint, self._address = endpoint, urlsplit(endpoint).netloc
        # During a turn, the test's own thread reuses one connection. Others and forks open theirs.
        self._reused: dict[tuple[int, int], HTTPConnection] = {}

    def request(
        self,
        method: str,
        route: str,
        query: dict[str, str | None],
        timeout: float = _TIMEOUT_SECONDS,
    ) -> tuple[int, Any]:
        """Returns the status and the JSON of the answer."""
        given = urlencode({name: value for name, value in query.items() if value is not None})
        reused = self._reused.get(_this_thread())
        connection = reused or HTTPConnection(self._address, timeout=timeout)
        with self._explained(), ExitStack() as unless_reused:
            unless_reused.callback(connection.close)
            connection.request(method, f"/_sandbox/{route}?{given}")
            reply = connection.getresponse()
            answer = json.load(reply)
            if reused:
                unless_reused.pop_all()
            return reply.status, answer

    def call(self, method: str, route: str, query: dict[str, str | None]) -> Any:
        """Returns the JSON of the answer. Raises LookupError if it names something unknown."""
        status, answer = self.request(method, route, query)
        if status == 404:
            raise LookupError(answer["error"])
        if status != 200:
            raise SandboxError(f"The sandbox at {self.endpoint} refuses {route}: {answer}")
        return answer

    @contextmanager
    def turn(self) -> Iterator[dict[str, Any]]:
        """Holds the restored sandbox until the block ends. Other processes' tests take turns."""
        with closing(HTTPConnection(self._address)) as connection:
            with self._explained():
                connection.request("POST", "/_sandbox/turn")
                reply = connection.getresponse()
                answer = json.loads(reply.readline())
            if reply.status != 200:
                raise SandboxError(f"The sandbox at {self.endpoint} refuses a turn: {answer}")
            reused = HTTPConnection(self._address, timeout=_TIMEOUT_SECONDS)
            self._reused = {_this_thread(): reused}
            try:
                yield answer
            finally:
                self._reused = {}
                reused.close()
                with suppress(OSError):  # Closing is not enough if the test has forked.
                    connection.sock.shutdown(socket.SHUT_RDWR)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, HTTPException, ValueError) as error:
            raise SandboxError(f"No sandbox answers at {self.endpoint}: {error}.") from None
