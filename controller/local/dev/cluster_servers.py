"""The processes of a run with a cluster: the control plane and the controller, beside AWS."""

import asyncio
import json
import os
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from setpoint.controller.local.dev.backend import SETTLE_SECONDS, WORKERS
from setpoint.controller.local.dev.background import in_background, in_thread
from setpoint.controller.local.dev.request import Request
from setpoint.controller.local.dev.servers import Servers
from setpoint.controller.local.sandbox import binaries
from setpoint.controller.local.sandbox.control_plane import ControlPlane
from setpoint.controller.local.sandbox.errors import SandboxError
from setpoint.controller.local.sandbox.local_aws import DUMMY_IDENTITY
from setpoint.controller.local.sandbox.processes import LOOPBACK, Scope, answers


def _announce(note: Callable[[str], None], package: binaries.Package) -> None:
    note(f"Downloading {package.name} {package.version} into {package.prefix}, once.")


def obtain_programs(note: Callable[[str], None]) -> None:
    """Finds or downloads the control plane, or raises SandboxError."""
    for name in ("kube-apiserver", "etcd"):
        binaries.find(name, partial(_announce, note))


class ClusterServers(Servers):
    """Starts the local AWS, the control plane and the controller side by side."""

    def __init__(self, scope: Scope, request: Request, note: Callable[[str], None]) -> None:
        super().__init__(scope, request)
        self._note, self._announce = note, partial(_announce, note)
        self._plane = ControlPlane(on_install=self._announce)
        self._orders = scope.folder / "controller.json"
        self._kubectl: Path | None = None
        self._cluster_up = in_background(lambda: self._plane.start_in(scope))
        # The user's SETPOINT_ variables are meant for a real installation.
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("AWS_", "SETPOINT_"))}
        self.controller = scope.spawn(
            "controller",
            [sys.executable, "-P", "-m", "setpoint.controller.local.dev.standby", self._orders],
            inherited | DUMMY_IDENTITY,
        )

    @property
    def kubeconfig(self) -> str:
        return str(self._plane.kubeconfig)

    async def cluster_up(self) -> None:
        await asyncio.wrap_future(self._cluster_up)

    async def start_controller(self, interval: int) -> None:
        port = self._scope.port()
        arguments = [
            "run",
            f"--kubeconfig={self.kubeconfig}",
            f"--interval={interval}",
            f"--settle-seconds={SETTLE_SECONDS}",
            f"--listen={LOOPBACK}:{port}",
            f"--workers={WORKERS}",
            "--no-leader-elect",
            "--log-format=text",
        ]
        draft = self._orders.with_suffix(".draft")
        draft.write_text(json.dumps([arguments, self.controller_variables]))
        draft.rename(self._orders)
        await in_thread(lambda: self.controller.wait_until(lambda: answers(port, "/readyz")))

    async def collect_garbage(self) -> None:
        """Starts the garbage collector. Call it after the CRDs: it seeks new kinds every 30 s."""
        await in_thread(self._plane.start_controller_manager)

    async def supply_kubectl(self) -> None:
        def find() -> None:
            self._kubectl = binaries.find("kubectl", self._announce)

        if not shutil.which("kubectl"):
            try:
                await in_thread(find)
            except SandboxError as error:
                self._note(str(error))

    @property
    def variables(self) -> dict[str, str]:
        variables = super().variables | {
            "KUBECONFIG": self.kubeconfig,
            # Otherwise each port leaves a cache in ~/.kube.
            "KUBECACHEDIR": str(self._scope.folder / "cache"),
        }
        if self._kubectl:
            variables["PATH"] = os.pathsep.join([*os.get_exec_path(), str(self._kubectl.parent)])
        return variables
