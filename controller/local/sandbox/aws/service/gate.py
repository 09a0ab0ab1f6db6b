"""Holds the calls that come while `setpoint dev` starts, until it is Ready and seeded.

A call during the seed cannot be told from the seed's own. A worker that starts beside the sandbox
waits here in its first call, and so makes none.
"""

import asyncio
from contextlib import suppress

from setpoint.controller.local.sandbox.aws.service.declaration import Declaration

_LONGEST_START_SECONDS = 30  # An object may retry for good without being stuck.


class Gate:
    def __init__(self) -> None:
        self._open, self._is_seeding = asyncio.Event(), False
        self._deadline = asyncio.get_running_loop().time() + _LONGEST_START_SECONDS

    def follow(self, declaration: Declaration) -> None:
        """Opens once all is served, and while the start waits for a person."""
        self._is_seeding = declaration.phase == "seeding"
        if declaration.phase == "serving" or (declaration.stuck and not self._is_seeding):
            self._open.set()
        else:
            self._open.clear()

    async def wait(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(self._deadline):
                await self._open.wait()
        if self._is_seeding:
            await self._open.wait()
