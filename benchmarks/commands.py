"""Commands that run to their end, with the time and the CPU that they took."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.lab import Failed, Lab
from setpoint.controller.local.sandbox.processes import Scope

SETPOINT = sys.executable, "-m", "setpoint"


class Finished(NamedTuple):
    figures: dict[str, float]
    output: str


def run(
    scope: Scope, command: Sequence[str | Path], environment: Mapping[str, str], expect: int = 0
) -> Finished:
    """Raises on any other exit status. For a plan, 0 means that it found no change."""
    out, errors = (scope.folder / name for name in ("command.out", "command.err"))
    with out.open("w") as stdout, errors.open("w") as stderr:
        streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
        started = time.monotonic()
        process = subprocess.Popen(command, env=environment, process_group=scope.group, **streams)
        _, status, usage = os.wait4(process.pid, 0)
    figures = {"seconds": time.monotonic() - started, "cpu": usage.ru_utime + usage.ru_stime}
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != expect:
        said = out.read_text()[-2000:] + errors.read_text()[-2000:]
        raise Failed(f"{' '.join(map(str, command))} failed:\n{said}")
    return Finished(figures, out.read_text())


def setpoint(lab: Lab, *arguments: str | Path, expect: int = 0) -> Finished:
    return run(lab.scope, [*SETPOINT, *arguments], lab.environment, expect)
