"""Keeps the boto3 and aiobotocore clients in a test's own process on the sandbox.

Neither library has to be installed.
"""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

# Every request of these libraries goes through `send` of one of these classes.
_TRANSPORTS = {
    "botocore.httpsession": "URLLib3Session",
    "aiobotocore.httpsession": "AIOHTTPSession",
    "aiobotocore.httpxsession": "HttpxSession",
}
# The keys that the fixture sets: those with full rights, and an Access's.
_DUMMY_SIGNATURE = re.compile(r"Credential=(sandbox|access\.[^/]+)/")


class OutsideSandbox(RuntimeError):
    """A request that might have reached a real account was not sent."""


@cache
def _installed(name: str) -> ModuleType | None:
    with suppress(ImportError):
        return import_module(name)
    return None


class Boto:
    def __init__(self) -> None:
        self.acting_as: str | None = None
        """The Access whose rights every request gets, whichever keys its client has."""
        self._sessions: dict[str, Any] = {}
        self._loader: Any = None

    def load(self) -> None:
        """Imports the libraries, which is slow, and so is best done while the sandbox starts."""
        for name in ("boto3", *_TRANSPORTS):
            _installed(name)

    @contextmanager
    def default_session(self) -> Iterator[None]:
        """Puts a session with the environment's keys behind `boto3.client`.

        A session keeps the first keys that it finds, so there is one for each key. They outlast a
        test and share the services' models, which are most of a new client's cost.
        """
        if not (boto3 := _installed("boto3")):
            yield
            return
        key = os.environ["AWS_ACCESS_KEY_ID"]
        if key not in self._sessions:
            core = import_module("botocore.session").Session()
            self._loader = self._loader or core.get_component("data_loader")
            core.register_component("data_loader", self._loader)
            core.set_credentials(key, os.environ["AWS_SECRET_ACCESS_KEY"])
            self._sessions[key] = boto3.Session(botocore_session=core)
        with patch.object(boto3, "DEFAULT_SESSION", self._sessions[key]):
            yield

    @contextmanager
    def only_to(self, endpoint: str) -> Iterator[None]:
        """Raises OutsideSandbox for a request elsewhere, and gives the rest `acting_as`.

        It patches the transports, since the environment cannot steer a client that exists already.
        """

        def guarded(send: Any) -> Any:
            def send_checked(transport: Any, request: Any) -> Any:
                _check(request, endpoint)
                if self.acting_as:
                    request.headers["X-Sandbox-As"] = self.acting_as
                return send(transport, request)

            return send_checked

        self.acting_as = None
        with ExitStack() as stack:
            for name, class_name in _TRANSPORTS.items():
                if transport := getattr(_installed(name), class_name, None):
                    stack.enter_context(patch.object(transport, "send", guarded(transport.send)))
            yield


def _check(request: Any, endpoint: str) -> None:
    url = urlsplit(request.url)
    if f".{url.netloc}".endswith(f".{urlsplit(endpoint).netloc}"):  # A bucket's name may lead.
        return
    signed_by_dummy = _DUMMY_SIGNATURE.search(str(request.headers.get("Authorization")))
    if signed_by_dummy and url.hostname in ("127.0.0.1", "localhost"):
        return  # This is another emulator, and the keys open no account.
    raise OutsideSandbox(
        f"A request to {url.hostname} was not sent, since this test uses the setpoint fixture. "
        "The client was made before the test began, such as on import, or has an endpoint_url of "
        "its own. Leave endpoint_url out, and either make the client inside the test or set "
        "`setpoint_start = early` in pytest's configuration."
    )
