"""A local AWS on loopback, and the environment that keeps clients away from the real one."""

import json
import os
import socket
import sys
from collections.abc import Mapping
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit

from setpoint.controller.local.sandbox.errors import SandboxError, Unreachable
from setpoint.controller.local.sandbox.processes import (
    LOOPBACK,
    START_TIMEOUT_SECONDS,
    Scope,
    Service,
    answers,
)

REGION = "us-east-1"
ACCOUNT_ID = "123456789012"
DUMMY_IDENTITY = {
    "AWS_ACCESS_KEY_ID": "sandbox",
    "AWS_SECRET_ACCESS_KEY": "sandbox",
    "AWS_REGION": REGION,
    "AWS_DEFAULT_REGION": REGION,
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "BOTO_CONFIG": os.devnull,
}
CONTROLLER_KEY = "sandbox-controller"
"""Signs what `setpoint dev` and its controller do, which a restore does not undo."""


def call_route(endpoint: str, method: str, route: str, body: Any = None) -> tuple[int, Any]:
    """Returns the status and the JSON of a `/_sandbox/` route. It never goes through HTTP_PROXY."""
    connection = HTTPConnection(urlsplit(endpoint).netloc, timeout=START_TIMEOUT_SECONDS)
    try:
        connection.request(method, f"/_sandbox/{route}", body and json.dumps(body))
        reply = connection.getresponse()
        return reply.status, json.load(reply)
    except (OSError, HTTPException, ValueError) as error:
        raise Unreachable(f"No sandbox answers at {endpoint}: {error}.") from None
    finally:
        connection.close()


def control(endpoint: str, route: str, /, **request: Any) -> dict[str, Any]:
    """Posts to one of the `/_sandbox/` routes, and raises SandboxError unless that succeeds."""
    status, answer = call_route(endpoint, "POST", route, request or None)
    if status != 200:
        raise SandboxError(f"The local AWS failed at /_sandbox/{route}: {answer}.")
    return dict(answer)


def without_aws(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if not name.startswith("AWS_")}


def proxy_exemption(host: str = LOOPBACK) -> dict[str, str]:
    """The variables that keep calls to the sandbox away from the user's proxy, if there is one."""
    if not any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in os.environ):
        return {}
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or LOOPBACK
    for needed in (LOOPBACK, host):
        if direct != "*" and needed not in direct.split(","):
            direct += f",{needed}"
    return {"NO_PROXY": direct, "no_proxy": direct}


class LocalAWS(Service):
    """The local AWS's process. With `plain`, it is moto without the rules."""

    endpoint: str
    host = LOOPBACK

    def __init__(self, *, plain: bool = False) -> None:
        self.plain = plain

    def _launch(self) -> None:
        self.spawn_in(self.scope)
        self.wait_until_ready()

    def spawn_in(self, scope: Scope, listener: socket.socket | None = None) -> None:
        """Starts the process in a scope that the caller closes, and does not wait for it.

        `setpoint dev` hands over a `listener`, so that it learns of a taken port at once.
        """
        self.scope = scope
        if listener:
            bound, self.port = listener.getsockname()[:2]
            self.host = LOOPBACK if bound in ("0.0.0.0", "::") else bound
            arguments = [f"--dev-socket={listener.fileno()}"]
        else:
            self.port = scope.port()
            arguments = [f"--port={self.port}"]
        self.endpoint = f"http://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"
        # -P: a `setpoint` folder in the user's project must not stand in for this package.
        command = [sys.executable, "-P", "-m", "setpoint.controller.local.sandbox.aws", *arguments]
        if self.plain:
            command.append("--plain")
        # It opens no connections, so it need not spend its start on reading CA certificates.
        environment = without_aws(os.environ) | DUMMY_IDENTITY | {"SSL_CERT_FILE": os.devnull}
        shared = [listener.fileno()] if listener else []
        self.process = self.scope.spawn("moto", command, environment, shared)

    def wait_until_ready(self) -> None:
        self.process.wait_until(lambda: answers(self.port, "/_sandbox/ready", host=self.host))

    @property
    def variables(self) -> dict[str, str]:
        """What a shell must export to reach the sandbox. It must also unset `conflicts`."""
        return DUMMY_IDENTITY | {"AWS_ENDPOINT_URL": self.endpoint} | proxy_exemption(self.host)

    @property
    def conflicts(self) -> list[str]:
        """The user's AWS variables that must be unset, since clients read even empty ones."""
        return sorted({name for name in os.environ if name.startswith("AWS_")} - {*self.variables})

    @property
    def environment(self) -> dict[str, str]:
        """The whole environment for a child process that must reach no AWS but this one."""
        return without_aws(os.environ) | self.variables
