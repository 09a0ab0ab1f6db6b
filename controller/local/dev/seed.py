"""`--seed`: the user's line of shell, which fills the sandbox before anything else uses it."""

import asyncio
from collections.abc import Callable, Mapping

from setpoint.controller.local.dev.command import shell_status
from setpoint.controller.local.sandbox.errors import SandboxError
from setpoint.controller.local.sandbox.processes import Scope


async def run(line: str, environment: Mapping[str, str], show: Callable[[str], None]) -> None:
    """Passes its output to `show`, and raises SandboxError if it fails."""
    with Scope() as scope:
        process = scope.spawn("seed", ["/bin/sh", "-c", line], environment)
        while process.running:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        for output in process.log.read_text(errors="replace").splitlines():
            show(f"seed: {output}")
    if status := process.popen.returncode:
        raise SandboxError(
            f"The seed `{line}` exited with status {shell_status(status)}, "
            "so the sandbox was shut down. Correct it, and run it again."
        )
