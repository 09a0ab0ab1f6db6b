"""Child processes, loopback ports and a private folder that never outlive their owner."""

import contextlib
import os
import secrets
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from typing import Self

from setpoint.controller.local.sandbox.errors import SandboxError

LOOPBACK = "127.0.0.1"
START_TIMEOUT_SECONDS = 120


class Process:
    """A child whose output is appended to a log file."""

    def __init__(self, name: str, popen: subprocess.Popen[bytes], log: Path) -> None:
        self.name = name
        self.popen = popen
        self.log = log

    @property
    def pid(self) -> int:
        return self.popen.pid

    @property
    def running(self) -> bool:
        return self.popen.poll() is None

    def tail(self, lines: int = 20) -> str:
        return "\n".join(self.log.read_text(errors="replace").splitlines()[-lines:])

    def wait_until(self, ready: Callable[[], bool], timeout: float = START_TIMEOUT_SECONDS) -> None:
        """Wait for `ready`. If the process exits or time runs out first, raise with its log."""
        deadline = time.monotonic() + timeout
        while not ready():
            if not self.running:
                problem = f"exited with status {self.popen.returncode} before it was ready"
            elif time.monotonic() > deadline:
                problem = f"was not ready after {timeout:g} s"
            else:
                time.sleep(0.02)
                continue
            raise SandboxError(f"{self.name} {problem}. Its log ends:\n{self.tail()}")

    def stop(self, timeout: float = 10) -> int:
        """Ask the process to exit, kill it if it has not in time, and return its status."""
        self.popen.terminate()
        self.popen.send_signal(signal.SIGCONT)
        try:
            return self.popen.wait(timeout)
        except subprocess.TimeoutExpired:
            return self.kill()

    def kill(self) -> int:
        self.popen.kill()
        return self.popen.wait()


class Scope:
    """Owns a private folder, ports and processes, until it is closed or this process dies.

    The children share a process group with a reaper. A terminal's Ctrl-C does not reach that
    group, so the owner decides how they end.
    """

    def __init__(self) -> None:
        self.folder = Path(tempfile.gettempdir()) / f"setpoint-{secrets.token_hex(8)}"
        self.processes: list[Process] = []
        self._reservations: list[socket.socket] = []
        self._lock = threading.Lock()  # one thread may close it while another starts a server
        self._reaper = subprocess.Popen(
            [sys.executable, "-I", "-S", Path(__file__).with_name("reaper.py"), self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        self.folder.mkdir(mode=0o700)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def group(self) -> int:
        """The process group that is killed at the end."""
        return self._reaper.pid

    def guard(self, pid: int) -> None:
        """Has a process outside the group killed too, if this one dies.

        Close the scope once that process has ended, since its ID may be reused.
        """
        assert self._reaper.stdin
        os.write(self._reaper.stdin.fileno(), b"%d\n" % pid)

    def port(self) -> int:
        """Return a free loopback port for a server that sets SO_REUSEADDR, as nearly all do."""
        reservation = socket.socket()
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind((LOOPBACK, 0))
        port: int = reservation.getsockname()[1]
        if sys.platform == "linux":
            # Linux lets a server listen beside this idle socket, and hands the port to no one
            # else, not even while that server restarts.
            self._reservations.append(reservation)
        else:
            reservation.close()
        return port

    def spawn(
        self,
        name: str,
        command: Sequence[str | Path],
        environment: Mapping[str, str] | None = None,
        pass_fds: Sequence[int] = (),
    ) -> Process:
        log = self.folder / f"{name}.log"
        with self._lock, log.open("ab") as output:
            try:
                popen = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    env=environment,
                    pass_fds=pass_fds,
                    process_group=self.group,
                )
            except OSError as error:
                raise SandboxError(f"Cannot run {name}: {error}") from error
            self.processes.append(Process(name, popen, log))
            return self.processes[-1]

    def close(self) -> None:
        with self._lock:
            if self._reaper.returncode is None:
                self._close()

    def _close(self) -> None:
        for process in reversed(self.processes):
            process.kill()
        shutil.rmtree(self.folder, ignore_errors=True)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.group, signal.SIGKILL)  # the reaper and any grandchildren
        self._reaper.communicate()
        for reservation in self._reservations:
            reservation.close()


class Service:
    """Processes in a scope of their own. `with` starts and closes them."""

    scope: Scope

    def start(self) -> Self:
        self.scope = Scope()
        try:
            self._launch()
        except BaseException:
            self.close()
            raise
        return self

    def start_in(self, scope: Scope) -> None:
        """Start in a scope that the caller closes."""
        self.scope = scope
        self._launch()

    def _launch(self) -> None:
        raise NotImplementedError

    def close(self) -> None:
        self.scope.close()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.close()


def answers(
    port: int, path: str, tls: ssl.SSLContext | None = None, token: str = "", host: str = LOOPBACK
) -> bool:
    """Whether a GET on this port succeeds. It never goes through HTTP_PROXY."""
    connection = (
        HTTPSConnection(host, port, timeout=2, context=tls)
        if tls
        else HTTPConnection(host, port, timeout=2)
    )
    try:
        connection.request(
            "GET", path, headers={"Authorization": f"Bearer {token}"} if token else {}
        )
        return 200 <= connection.getresponse().status < 300
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()
