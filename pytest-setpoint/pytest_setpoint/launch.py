"""Finds the sandbox that pytest runs under, or starts one."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from .routes import Routes, SandboxError

OWN_SANDBOX = "SETPOINT_PYTEST_SANDBOX"
"""Marks an endpoint as one pytest process's own, so that xdist's workers each start another."""

_HEALTH_SECONDS = 120
_PROBE_SECONDS = 20
# `setpoint dev` runs this once all is Ready. It ends with pytest, however that ends.
_REPORT_AND_WAIT = ["/bin/sh", "-c", 'echo "$AWS_ENDPOINT_URL"; read _']
_NO_MANIFESTS = (
    "The setpoint fixture has no manifests. Name them in pytest's configuration, as in "
    '`setpoint_manifests = ["deploy/aws"]` under [tool.pytest.ini_options] in pyproject.toml, '
    "or run `setpoint dev deploy/aws -- pytest`."
)
_NO_PROGRAM = (
    "The setpoint fixture needs the `setpoint` command, in this environment or on PATH. "
    'Install it with `pipx install ".[dev]"` in a clone of Setpoint, '
    "or set AWS_ENDPOINT_URL to a sandbox that is running."
)


def find_running(config: pytest.Config) -> Routes | None:
    """Returns the sandbox at AWS_ENDPOINT_URL once it is healthy, or None if that is no sandbox."""
    endpoint = os.environ.get("AWS_ENDPOINT_URL", "")
    if not endpoint.startswith("http://") or endpoint == os.environ.get(OWN_SANDBOX):
        return None
    routes, deadline = Routes(endpoint), time.monotonic() + _HEALTH_SECONDS
    while True:
        try:
            answer = routes.request("GET", "health", {}, _PROBE_SECONDS)
        except SandboxError:
            return None
        match answer:
            case 200, {"resources": count}:
                # One that was started with no manifests cannot stand for the configured ones.
                return routes if count or not config.getini("setpoint_manifests") else None
            case 503, {"stuck": stuck, "waitingFor": waiting_for}:
                if stuck or time.monotonic() > deadline:
                    headline = f"The sandbox at {endpoint} is not Ready. It waits for:"
                    raise SandboxError("\n".join([headline, *waiting_for]))
                time.sleep(0.1)
            case _:
                return None


def _program() -> list[str]:
    if __name__.startswith("setpoint."):  # This is the copy that comes with Setpoint.
        return [sys.executable, "-P", "-m", "setpoint"]
    folders = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    if found := shutil.which("setpoint", path=folders):
        return [found]
    raise SandboxError(_NO_PROGRAM)


def _arguments(config: pytest.Config, folder: Path) -> list[str]:
    """Returns the arguments of `setpoint dev`, with paths relative to `folder` to be short."""

    def paths(option: str) -> list[str]:
        return [os.path.relpath(path, folder) for path in config.getini(option)]

    if not (arguments := paths("setpoint_manifests")):
        raise SandboxError(_NO_MANIFESTS)
    arguments += (f"--values={path}" for path in paths("setpoint_values"))
    for name in ("region", "seed"):
        if value := config.getini(f"setpoint_{name}"):
            arguments.append(f"--{name}={value}")
    return arguments


@contextmanager
def start(config: pytest.Config, meanwhile: Callable[[], object]) -> Iterator[Routes]:
    """Runs `setpoint dev` until the block ends. Raises SandboxError with what that printed."""
    folder = config.inipath.parent if config.inipath else config.rootpath
    arguments = [*_arguments(config, folder), "--once", "--no-cluster", "--", *_REPORT_AND_WAIT]
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log,
        subprocess.Popen(
            [*_program(), "dev", *arguments],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            start_new_session=True,  # Ctrl-C is for pytest, whose teardown still needs the sandbox.
        ) as process,
    ):
        try:
            meanwhile()
            assert process.stdout
            if not (endpoint := process.stdout.readline().strip()):
                process.wait()
                log.seek(0)
                cure = "Correct the manifests, or the setpoint_ options in pytest's configuration."
                raise SandboxError(f"`setpoint dev` did not start the sandbox:\n{log.read()}{cure}")
            yield Routes(endpoint)
        finally:
            process.terminate()
