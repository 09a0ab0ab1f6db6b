"""Applies the files again whenever they are saved."""

import asyncio
from contextlib import suppress

from setpoint.controller.local.dev.deployment import Deployment
from setpoint.controller.local.dev.display import Display
from setpoint.controller.local.dev.sources import Sources, has_errors, truncated
from setpoint.controller.offline.manifests.reader import Reading

_BEFORE_DELETING_SECONDS = 1


async def apply_saves(
    sources: Sources, good: Reading, deployment: Deployment, display: Display
) -> None:
    """Applies each valid save, for ever. `good` is the last reading that was applied."""
    applier, board = deployment.applier, deployment.board
    while True:
        if gone := {key for key in applier.returning if key not in board.store}:
            applier.returning -= gone
            display.problems((await deployment.apply(good, live=True)).problems)
        if not await _saved(sources, patient=not applier.returning):
            continue
        reading, problems = await asyncio.to_thread(sources.read)
        problems += truncated(good)
        if not has_errors(problems) and applier.would_delete(reading):
            # An object on its way from one file to another must not be deleted in between.
            await asyncio.sleep(_BEFORE_DELETING_SECONDS)
            if await sources.changed():
                continue
        display.problems(problems)
        if has_errors(problems):
            display.error("This save was not applied. Everything stays as it was.")
            continue
        result = await deployment.apply(reading, live=True)
        display.problems(result.problems)
        if result.problems:
            done = "only in part applied" if result.applied else "not applied"
            display.error(f"This save was {done}. Nothing was deleted.")
        else:
            good = reading
            display.say(f"Saved: {result.applied} applied, {result.deleted} deleted.")


async def _saved(sources: Sources, *, patient: bool) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(sources.saved(), None if patient else 3)
        return True
    return False
