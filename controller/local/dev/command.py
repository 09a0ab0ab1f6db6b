"""The user's command, run as a shell would run it."""

import asyncio
import contextlib
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from setpoint.controller.local.sandbox.processes import Scope

NOT_EXECUTABLE, NOT_FOUND = 126, 127
_GRACE_SECONDS = 10


class CannotRun(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def check(program: str) -> None:
    if shutil.which(program):
        return
    if os.sep in program and Path(program).exists():
        raise CannotRun(NOT_EXECUTABLE, f"Cannot run {program}: it is not an executable file.")
    cure = "For a line of shell, write -- sh -c '...'." if " " in program else "Check PATH."
    raise CannotRun(NOT_FOUND, f"Cannot run {program}: command not found. {cure}")


def shell_status(returncode: int) -> int:
    """Returns the status that a shell reports, which for a signal is 128 plus its number."""
    return returncode if returncode >= 0 else 128 - returncode


def _foreground_group() -> int | None:
    """The process group that gets the terminal's keys, or None without a terminal."""
    try:
        with Path("/dev/tty").open("rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno())
    except OSError:
        return None


class Command:
    """Runs the command, passes signals on to it, and ends it with the session.

    At a terminal it stays in this process's group, so that prompts and Ctrl-Z work.
    Elsewhere it gets a group of its own, so that its children end with it.
    """

    def __init__(self, arguments: Sequence[str]) -> None:
        self._arguments = arguments
        self._at_terminal = _foreground_group() is not None
        self._popen: subprocess.Popen[bytes] | None = None
        self._deadline = float("inf")

    def __enter__(self) -> Self:
        self._scope = Scope()
        return self

    def __exit__(self, *_: object) -> None:
        if self._popen and self.running:
            self.signal(signal.SIGTERM)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._popen.wait(_GRACE_SECONDS)
            self._popen.kill()
            self._popen.wait()
        self._scope.close()

    @property
    def started(self) -> bool:
        return self._popen is not None

    @property
    def running(self) -> bool:
        return self._popen is not None and self._popen.poll() is None

    def start(self, environment: Mapping[str, str]) -> None:
        try:
            self._popen = subprocess.Popen(
                self._arguments,
                env=environment,
                process_group=None if self._at_terminal else self._scope.group,
            )
        except OSError as error:
            status = NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_EXECUTABLE
            raise CannotRun(status, f"Cannot run {self._arguments[0]}: {error.strerror}.") from None
        self._scope.guard(self._popen.pid)

    async def wait(self) -> int:
        assert self._popen
        while (status := self._popen.poll()) is None:
            if time.monotonic() > self._deadline:
                self._popen.kill()
            await asyncio.sleep(0.05)
        self._scope.close()
        return shell_status(status)

    def signal(self, number: int) -> None:
        """Passes a signal on. A command may outlive Ctrl-C, as a shell does, but not the others."""
        if not (self._popen and self.running):
            return
        if number != signal.SIGINT:
            self._deadline = min(self._deadline, time.monotonic() + _GRACE_SECONDS)
        if not self._at_terminal:
            os.killpg(self._scope.group, number)
        elif number != signal.SIGINT or _foreground_group() != os.getpgrp():
            self._popen.send_signal(number)  # The terminal has not sent it already.
