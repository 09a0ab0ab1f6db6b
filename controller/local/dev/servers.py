"""The sandbox's processes, and the environment that leads to them.

It does not import asyncio, since the local AWS cannot start until this file has loaded.
"""

import os
import signal
import socket
from errno import EADDRINUSE
from ipaddress import ip_address

from setpoint.controller.local.dev.request import Request
from setpoint.controller.local.sandbox.errors import SandboxError
from setpoint.controller.local.sandbox.local_aws import CONTROLLER_KEY, LocalAWS, proxy_exemption
from setpoint.controller.local.sandbox.processes import Scope

_LEADING_TO_A_CLUSTER = {"SETPOINT_KUBECONFIG", "SETPOINT_CONTEXT"}


def _listen(host: str, port: int) -> socket.socket:
    """Opens the local AWS's port. A client that comes before the server waits in its backlog."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server(
            (host, port), family=family, backlog=1024, dualstack_ipv6=host == "::"
        )
    except OSError as error:
        why, cure = str(error.strerror).partition(" (while")[0], "Name an address of this machine"
        if error.errno == EADDRINUSE:
            cure = "Stop what listens there, such as another sandbox, or name another port"
        raise SandboxError(f"Cannot listen on {host}:{port}: {why}. {cure} in --listen.") from None


class Servers:
    """The local AWS alone. It begins to start at once, and ends with the scope."""

    def __init__(self, scope: Scope, request: Request) -> None:
        self._scope, self._request = scope, request
        self.controller_log = scope.folder / "controller.log"
        self.aws = LocalAWS()
        with _listen(*request.listen) as listener:
            self.is_public = not ip_address(listener.getsockname()[0]).is_loopback
            self.aws.spawn_in(scope, listener)
        os.environ.update(proxy_exemption(self.aws.host))  # for this process's own calls
        self.inherited = dict(os.environ)
        """The user's environment."""
        self.conflicts = [*self.aws.conflicts, *(_LEADING_TO_A_CLUSTER & os.environ.keys())]
        """The user's variables that would lead a client somewhere else."""

    async def supply_kubectl(self) -> None:
        """Does nothing, since kubectl is of no use without a cluster."""

    def check(self) -> None:
        """Raises if one of the processes has ended."""
        for process in self._scope.processes:
            if (status := process.popen.poll()) is not None:
                how = f"exited with status {status}"
                if status < 0:
                    how = f"was ended by signal {-status} ({signal.strsignal(-status)})"
                raise SandboxError(
                    f"The sandbox's {process.name} {how}, so the sandbox was shut down. "
                    f"Run `setpoint dev` again. The log ends:\n{process.tail(10) or '(empty)'}"
                )

    @property
    def variables(self) -> dict[str, str]:
        """The variables that lead a command to the sandbox, and away from everything real."""
        return self._variables_without_cluster()

    @property
    def controller_variables(self) -> dict[str, str]:
        """The controller's variables, which lead to the local AWS and to no cluster."""
        return self._variables_without_cluster() | {"AWS_ACCESS_KEY_ID": CONTROLLER_KEY}

    def _variables_without_cluster(self) -> dict[str, str]:
        region = self._request.region
        return self.aws.variables | {
            "AWS_REGION": region,
            "AWS_DEFAULT_REGION": region,
            "KUBECONFIG": os.devnull,  # Without it, kubectl would reach the user's own cluster.
            "SETPOINT_CLUSTER_NAME": self._request.cluster_name,
            "SETPOINT_REGION": region,
        }
