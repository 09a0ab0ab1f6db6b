"""One pytest process's use of a sandbox: its variables, and a turn for each test."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest

from . import launch
from .boto import Boto
from .fixture import Setpoint
from .routes import Routes

_LEADING_TO_A_CLUSTER = ("SETPOINT_KUBECONFIG", "SETPOINT_CONTEXT")


class Sandbox:
    def __init__(self, routes: Routes, boto: Boto, is_own: bool) -> None:
        self._routes, self._boto, self._is_own = routes, boto, is_own
        self._denials_seen = 0

    @classmethod
    @contextmanager
    def open(cls, config: pytest.Config) -> Iterator["Sandbox"]:
        """Uses the sandbox that pytest runs under, or else starts one. Raises SandboxError."""
        boto = Boto()
        with ExitStack() as stack:
            running = launch.find_running(config)
            routes = running or stack.enter_context(launch.start(config, meanwhile=boto.load))
            yield cls(routes, boto, is_own=not running)

    @contextmanager
    def environment(self) -> Iterator[dict[str, str]]:
        """Sets the sandbox's variables, and hides those that would lead a client elsewhere."""
        variables: dict[str, str] = self._routes.call("GET", "env", {})
        with pytest.MonkeyPatch.context() as patch:
            for name in list(os.environ):
                if name.startswith("AWS_") or name in _LEADING_TO_A_CLUSTER:
                    patch.delenv(name)
            for name, value in (variables | _proxy_exemption(self._routes.endpoint)).items():
                patch.setenv(name, value)
            if self._is_own:
                patch.setenv(launch.OWN_SANDBOX, self._routes.endpoint)
            yield variables

    @contextmanager
    def for_one_test(self) -> Iterator[Setpoint]:
        with (
            self._routes.turn() as turn,
            self.environment() as variables,
            pytest.MonkeyPatch.context() as patch,
            self._boto.default_session(),
            self._boto.only_to(self._routes.endpoint),
        ):
            self._denials_seen = turn["denials"]
            for name in turn["unset"]:
                patch.delenv(name, raising=False)
            yield Setpoint(self._routes, self._boto, variables)

    def new_denials(self) -> list[str]:
        """Returns the messages of the denials since the turn began, or since the last call."""
        answer = self._routes.call("GET", "denials", {"after": str(self._denials_seen)})
        self._denials_seen = answer["count"]
        return list(dict.fromkeys(answer["denials"]))


def _proxy_exemption(endpoint: str) -> dict[str, str]:
    if not {"http_proxy", "https_proxy", "all_proxy"} & {name.lower() for name in os.environ}:
        return {}
    direct = (os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or "").split(",")
    if "*" in direct:
        return {}
    hosts = dict.fromkeys(filter(None, [*direct, urlsplit(endpoint).hostname]))
    return dict.fromkeys(("NO_PROXY", "no_proxy"), ",".join(hosts))
