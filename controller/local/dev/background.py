"""Waits for blocking work in a thread."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future


def in_background(work: Callable[[], object]) -> Future[None]:
    """Runs the work in a daemon thread, which unlike an executor's does not hold up Ctrl-C."""
    done: Future[None] = Future()
    done.set_running_or_notify_cancel()

    def run() -> None:
        try:
            work()
        except Exception as error:
            done.set_exception(error)
        else:
            done.set_result(None)

    threading.Thread(target=run, daemon=True).start()
    return done


async def in_thread(work: Callable[[], object]) -> None:
    """Waits for work that runs `in_background`."""
    await asyncio.wrap_future(in_background(work))
