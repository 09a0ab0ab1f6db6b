"""The manifests behind the command line's paths, now and after each save."""

import asyncio
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from setpoint.controller.offline.manifests import files
from setpoint.controller.offline.manifests.charts import Release
from setpoint.controller.offline.manifests.checks import check
from setpoint.controller.offline.manifests.decoding import is_stream
from setpoint.controller.offline.manifests.problems import Problem
from setpoint.controller.offline.manifests.reader import Manifest, Reading, read

_POLL_SECONDS = 0.25


def has_errors(problems: Iterable[Problem]) -> bool:
    return any(not problem.is_warning for problem in problems)


class Sources:
    def __init__(self, paths: Sequence[str], release: Release | None = None) -> None:
        self._release = release or Release()
        self.watched = [path for path in paths if not is_stream(path)]
        self._streamed = read(p for p in paths if is_stream(p))  # A pipe is read only once.
        self._stamps: dict[str, object] = {}
        self._last = Reading()

    def read(self) -> tuple[Reading, list[Problem]]:
        self._stamps = self._scan()
        reading = read(self.watched, before=self._last, release=self._release)
        reading.bases |= self._last.bases  # A broken save must not make a base an overlay.
        self._last = reading
        reading.files += self._streamed.files
        reading.manifests += self._streamed.manifests
        reading.others += self._streamed.others
        reading.problems += self._streamed.problems
        reading.problems += (problem for other in reading.others for problem in _unusable(other))
        return reading, check(reading, self._release.namespace)

    def _scan(self) -> dict[str, object]:
        """Stamps each file that the reader would open. Polling sees renames and mounts too."""
        return {file: _stamp(file) for file in files.every_file(self.watched, self._release.values)}

    async def changed(self) -> bool:
        return await asyncio.to_thread(self._scan) != self._stamps

    async def saved(self) -> None:
        """Returns once the files differ from the last reading, and have come to rest."""
        before = self._stamps
        while True:
            started = time.monotonic()
            now = await asyncio.to_thread(self._scan)
            if now == before != self._stamps:
                return
            before = now
            await asyncio.sleep(max(_POLL_SECONDS, min(2, 10 * (time.monotonic() - started))))


def _stamp(file: str) -> object:
    try:
        stat = Path(file).stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def truncated(before: Reading) -> Iterator[Problem]:
    """Reports each file that has become empty, as `generate > file` leaves it on a failure."""
    for file in dict.fromkeys(one.file for one in (*before.manifests, *before.others)):
        if Path(file).is_file() and not Path(file).stat().st_size:
            cure = "To delete its objects, delete the file or leave a comment in it."
            yield Problem(file, None, f"This file is empty now. {cure}")


def _unusable(other: Manifest) -> Iterator[Problem]:
    """Reports labels that are no mapping, since the sandbox must add its own to them."""
    metadata = other.body.get("metadata")
    if isinstance(metadata, dict) and not isinstance(metadata.get("labels") or {}, dict):
        yield other.problem(("metadata", "labels"), "Write a mapping, such as {app: shop}.")
