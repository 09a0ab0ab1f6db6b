"""Installs what tests run into the user's cache, once."""

import fcntl
from collections.abc import Callable
from pathlib import Path

from setpoint.controller.local.sandbox.binaries import cache_folder


def installed(name: str, install: Callable[[Path], object]) -> Path:
    """Returns a folder of the cache, after `install` has filled it if no run has done so yet."""
    folder = cache_folder() / name
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".complete").exists():
            install(folder)
            (folder / ".complete").touch()
    return folder
