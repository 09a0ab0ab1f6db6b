"""What is wrong with the input, and where."""

import difflib
from collections.abc import Iterable

from setpoint.crds.frozen import frozen

FieldPath = tuple[str | int, ...]


@frozen
class Problem:
    file: str
    line: int | None
    message: str
    kind: str = ""
    name: str = ""
    field: FieldPath = ()
    is_warning: bool = False

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        severity = "warning" if self.is_warning else "error"
        subject = "/".join(brief(part) for part in (self.kind, self.name) if part)
        parts = (place, severity, subject, dotted(self.field), self.message)
        return printable(": ".join(part for part in parts if part))


class Unreadable(Exception):
    """Raised for text that cannot be parsed into a document."""

    def __init__(self, line: int | None, message: str) -> None:
        super().__init__(message)
        self.line = line
        self.message = message


class PastLimit(Unreadable):
    """Raised when the input passes a limit on size or nesting. The rest of the file is not read."""


def dotted(path: FieldPath) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{brief(part)}" for part in path)
    return "".join(parts).removeprefix(".")


def brief(text: str) -> str:
    return text if len(text) <= 80 else f"{text[:77]}..."


def printable(text: str) -> str:
    """Escapes line breaks and terminal controls, so that a user's text stays text on one line."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def closest(word: str, choices: Iterable[str], likeness: float = 0.7) -> str | None:
    by_lower_case = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(brief(word).lower(), by_lower_case, n=1, cutoff=likeness)
    return by_lower_case[matches[0]] if matches else None


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
