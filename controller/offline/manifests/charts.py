"""Helm charts: which files belong to one, and which template each rendered line comes from."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from setpoint.controller.offline.manifests import documents
from setpoint.controller.offline.manifests.decoding import read_text
from setpoint.controller.offline.manifests.limits import Budget
from setpoint.controller.offline.manifests.problems import Unreadable
from setpoint.crds.frozen import frozen

FILE_NAME = "Chart.yaml"
_SOURCE = re.compile(r"^---\n# Source: [^/\n]+/(.+)\n", re.MULTILINE)


@frozen
class Release:
    """What `helm install` would be told. It holds for every chart among the paths."""

    values: tuple[str, ...] = ()
    name: str | None = None
    """Default: the chart's name."""
    namespace: str = "default"


@frozen
class Chart:
    file: str
    name: str
    is_library: bool

    @property
    def folder(self) -> str:
        return str(Path(self.file).parent)

    def files(self) -> Iterator[str]:
        for parent, folders, names in os.walk(self.folder):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            yield from (str(Path(parent, name)) for name in sorted(names) if name[0] != ".")

    def pieces(self, output: str) -> Iterator[tuple[str, str]]:
        """Splits helm's output into its documents, each with the path of its template."""
        before, *rest = _SOURCE.split(output)
        yield self.file, before
        for template, text in zip(rest[::2], rest[1::2], strict=True):
            yield str(Path(self.folder, template)), text


def file_in(folder: str | Path) -> str | None:
    return str(path) if (path := Path(folder, FILE_NAME)).is_file() else None


def holding(file: str) -> str | None:
    """Returns the Chart.yaml of the outermost chart that the file is part of, if there is one."""
    return next(filter(None, map(file_in, reversed(Path(file).parents))), None)


def load(file: str, budget: Budget) -> Chart:
    """Reads a Chart.yaml. What is missing or broken in it is left for helm to report."""
    fields = documents.fields_of(file, budget)
    return Chart(file, str(fields.get("name", "release")).lower(), fields.get("type") == "library")


def line_finder(template: str, rendered: str) -> Callable[[int], int]:
    """Maps a rendered line to the template's only line with that text, or else with that key.

    Helm does not say where a line comes from, so any other line maps to 0.
    """
    try:
        written = read_text(template, Budget()).splitlines()
    except Unreadable:  # A dependency's templates are inside an archive.
        written = []
    places: dict[str, list[int]] = defaultdict(list)
    for number, line in enumerate(written, 1):
        for form in set(_forms(line)):
            places[form].append(number)
    lines = ["", *rendered.split("\n")]

    def find(number: int) -> int:
        found = (places[form] for form in _forms(lines[min(number, len(lines) - 1)]) if form)
        return next((numbers[0] for numbers in found if len(numbers) == 1), 0)

    return find


def _forms(line: str) -> tuple[str, str]:
    key, colon, _ = line.strip().partition(":")
    return line.strip(), key + colon
