"""Rules between fields, each written once and run twice: as CEL by the API server, and here."""

import json
from collections.abc import Callable, Iterable
from functools import cache
from typing import Annotated, Any

from pydantic import StringConstraints, TypeAdapter, ValidationError

from setpoint.crds.frozen import frozen


@frozen
class Check:
    """A condition on a mapping. Without `cel`, only Setpoint can evaluate it."""

    cel: str | None
    holds: Callable[[Any], bool]

    def __and__(self, other: "Check") -> "Check":
        return Check(_cel("({} && {})", self, other), lambda v: self.holds(v) and other.holds(v))

    def __or__(self, other: "Check") -> "Check":
        return Check(_cel("({} || {})", self, other), lambda v: self.holds(v) or other.holds(v))

    def __invert__(self) -> "Check":
        return Check(_cel("!({})", self), lambda v: not self.holds(v))

    def implies(self, other: "Check") -> "Check":
        return ~self | other

    def iff(self, other: "Check") -> "Check":
        """Returns a check that both hold, or neither."""
        return self.implies(other) & other.implies(self)


def _cel(template: str, *parts: Check) -> str | None:
    """Returns the CEL of a check that is made of others. It has none if one of them has none."""
    return template.format(*(p.cel for p in parts)) if all(p.cel for p in parts) else None


Fault = tuple[tuple[str | int, ...], str]
"""A path below the mapping that a rule is about, and what is wrong there."""


@frozen
class Rule:
    """A check, with the message for a mapping that fails it and the field to blame."""

    check: Check
    message: str
    field: str = ""
    find_faults: Callable[[Any], Iterable[Fault]] | None = None
    """Finds the list entries to blame, each with a message of its own."""

    def faults(self, value: Any) -> Iterable[Fault]:
        """Returns what is wrong with a mapping that fails the check."""
        if self.find_faults:
            return self.find_faults(value)
        return [((self.field,) if self.field else (), self.message)]


def between_entries(find_faults: Callable[[Any], Iterable[Fault]]) -> Rule:
    """Returns a rule that compares a list's entries, and names those that clash.

    It has no CEL, since comparing every pair is past the API server's budget.
    """
    return Rule(Check(None, lambda v: not any(find_faults(v))), "", find_faults=find_faults)


def lookup(value: Any, path: str) -> Any:
    """Returns the value at a dotted path, or None if any part of the path is missing."""
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def has(path: str) -> Check:
    keys = path.split(".")
    tests = (f"has(self.{'.'.join(keys[: depth + 1])})" for depth in range(len(keys)))
    return Check(f"({' && '.join(tests)})", lambda v: lookup(v, path) is not None)


def equals(path: str, expected: str | bool) -> Check:
    cel = f"self.{path} == {json.dumps(expected)}"
    return has(path) & Check(cel, lambda v: bool(lookup(v, path) == expected))


def filled(path: str) -> Check:
    """Checks that a list, map or string is there and not empty."""
    return has(path) & Check(f"size(self.{path}) > 0", lambda v: bool(lookup(v, path)))


def matches(path: str, pattern: str) -> Check:
    cel = f"self.{path}.matches(r'{pattern}')"
    return has(path) & Check(cel, lambda v: is_match(pattern, lookup(v, path)))


def one_of(*paths: str, or_none: bool = False) -> Check:
    total = " + ".join(f"(has(self.{path}) ? 1 : 0)" for path in paths)
    allowed = (0, 1) if or_none else (1,)
    return Check(
        f"({total} {'<=' if or_none else '=='} 1)",
        lambda v: sum(v.get(path) is not None for path in paths) in allowed,
    )


def immutable(field: str, unset: str = "''") -> Rule:
    """Returns a rule that forbids changing a field.

    Put this rule on the field's parent. On the field it would miss setting and unsetting it.
    """
    now, before = (f"(has({s}.{field}) ? {s}.{field} : {unset})" for s in ("self", "oldSelf"))
    message = f"{field} is immutable: put it back, or declare a new object"
    return Rule(Check(f"{now} == {before}", lambda _: True), message, field)


@cache
def _matcher(pattern: str) -> TypeAdapter[str]:
    # pydantic's engine shares the API server's dialect; Python's `re` does not.
    return TypeAdapter(Annotated[str, StringConstraints(pattern=pattern)])


def is_match(pattern: str, value: object) -> bool:
    """Says whether a value is a string in which the pattern is found, as CEL's `matches` does."""
    try:
        _matcher(pattern).validate_python(value)
    except ValidationError:
        return False
    return True
