"""SNS's filter language: what is wrong with a filter policy, and which messages it lets through.

Preflight and the local AWS both use it, so they refuse the same policies. All pure.
"""

import ipaddress
import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from setpoint.crds.frozen import frozen

Path = tuple[str | int, ...]
Fields = Mapping[str, list[Any]]
"""A message's values by their dotted path. The items of an array share one path."""

MOST_KEYS = 5
MOST_COMBINATIONS = 150
MOST_WILDCARDS = 3
_COMPARISONS = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_STAR = re.compile(r"(?<!\\)\*")
_RANGE = "write it as ['>', 0], or as ['>', 0, '<=', 10] with the lower bound first"


@frozen
class Problem:
    """One reason for which SNS refuses a filter policy."""

    path: Path
    reason: str
    """The refusal in SNS's own words."""
    cure: str
    """A sentence about the value at `path` that says what to do."""
    may_be_eased: bool = False
    """It is a quota or an unknown operator, which SNS may have raised or added."""


def _fits_wildcard(text: str, pattern: str) -> bool:
    pieces = (re.escape(piece.replace("\\*", "*")) for piece in _STAR.split(pattern))
    return re.fullmatch(".*".join(pieces), text, re.DOTALL) is not None


def _is_in_network(text: str, network: str) -> bool:
    try:
        return ipaddress.ip_address(text) in ipaddress.ip_network(network, strict=False)
    except ValueError:
        return False


_ON_TEXT: dict[str, Callable[[str, str], bool]] = {
    "prefix": str.startswith,
    "suffix": str.endswith,
    "equals-ignore-case": lambda text, wanted: text.lower() == wanted.lower(),
    "wildcard": _fits_wildcard,
    "cidr": _is_in_network,
}
_OPERATORS = (*_ON_TEXT, "anything-but", "numeric", "exists")
_NEGATABLE = ("prefix", "suffix", "wildcard")


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _is_choice(key: str, value: Any) -> bool:
    """Says whether a key and its value are a choice between policies.

    `$or` is an operator only before two or more policies. Otherwise it is a field's name.
    """
    return (
        key == "$or"
        and isinstance(value, list)
        and len(value) > 1
        and all(
            isinstance(branch, dict) and branch.keys().isdisjoint(_OPERATORS) for branch in value
        )
    )


def _leaves(policy: Mapping[str, Any], path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yields each key that should hold a list of what to match, in every branch of a `$or`."""
    for key, value in policy.items():
        if _is_choice(key, value):
            for index, branch in enumerate(value):
                yield from _leaves(branch, (*path, key, index))
        elif isinstance(value, dict) and value:
            yield from _leaves(value, (*path, key))
        else:
            yield (*path, key), value


def is_nested(policy: Mapping[str, Any]) -> bool:
    """Says whether it looks inside objects, which only a filter on the message's body can."""
    return any(
        any(map(is_nested, value)) if _is_choice(key, value) else isinstance(value, dict)
        for key, value in policy.items()
    )


def _combinations(policy: Mapping[str, Any], depth: int = 1) -> int:
    """Counts a policy's combinations as SNS does.

    Each list counts with its length times its depth. Keys multiply, and a `$or` adds up.
    """

    def of_key(key: str, value: Any) -> int:
        if _is_choice(key, value):
            return sum(_combinations(branch, depth) for branch in value)
        return _combinations(value, depth + 1) if isinstance(value, dict) else len(value) * depth

    return math.prod(of_key(key, value) for key, value in policy.items())


def problems(policy: Mapping[str, Any]) -> list[Problem]:
    """Returns what SNS refuses in a policy, whatever its scope."""
    leaves = list(_leaves(policy))
    if found := [problem for leaf in leaves for problem in _problems_in_leaf(*leaf)]:
        return found
    keys = max(len(policy), sum("$or" not in path for path, _ in leaves))
    if keys > MOST_KEYS:
        cure = f"has {keys} keys, and SNS takes {MOST_KEYS}: remove some"
        return [Problem((), f"Filter policy can not have more than {MOST_KEYS} keys", cure, True)]
    if _combinations(policy) > MOST_COMBINATIONS:
        cure = f"its values make more than the {MOST_COMBINATIONS} combinations that SNS takes"
        return [Problem((), "Filter policy is too complex", f"{cure}: remove some", True)]
    return []


def _problems_in_leaf(path: Path, tests: Any) -> Iterator[Problem]:
    if tests in ([], {}):
        reason = f"Empty {'arrays' if tests == [] else 'objects'} are not allowed"
        yield Problem(path, reason, "is empty: list what to match, or remove the key")
    elif not isinstance(tests, list):
        reason = f'"{path[-1]}" must be an object or an array'
        yield Problem(path, reason, "must be a list of what to match: put it in [ ]")
    else:
        for index, test in enumerate(tests):
            if problem := _problem_in_test((*path, index), test):
                yield problem


def _problem_in_test(path: Path, test: Any) -> Problem | None:
    if isinstance(test, list):
        reason = "Match value must be String, number, true, false, or null"
        return Problem(path, reason, "is a list in a list: move its items up")
    if not isinstance(test, dict):
        return None
    if len(test) != 1:
        cure = "must have exactly one operator: give each an item of its own, of which any matches"
        return Problem(path, "Only one key allowed in match expression", cure)
    [(name, operand)] = test.items()
    path = (*path, name)
    if name == "anything-but":
        return _problem_in_negation(path, operand)
    if name == "numeric":
        fault = _fault_in_range(operand)
        return Problem(path, fault, f"is no numeric range: {_RANGE}") if fault else None
    if name == "exists":
        reason = "exists match pattern must be either true or false."
        return None if isinstance(operand, bool) else Problem(path, reason, "must be true or false")
    if name in _ON_TEXT:
        return _problem_in_text_test(path, name, operand)
    cure = f"is no operator of SNS: use one of {', '.join(_OPERATORS)}"
    return Problem(path, f"Unrecognized match type {name}", cure, True)


def _problem_in_text_test(path: Path, name: str, operand: Any) -> Problem | None:
    if not isinstance(operand, str):
        reason = f"{name.replace('cidr', 'prefix')} match pattern must be a string"
        return Problem(path, reason, "must be one string: put it in quotes")
    if name == "cidr" and (fault := _fault_in_network(operand)):
        return Problem(path, fault, "is no network: write it as 10.0.0.0/24")
    if name == "wildcard" and "" in (pieces := _STAR.split(operand))[1:-1]:
        return Problem(path, "Consecutive wildcard characters", "has **: write one *")
    if name == "wildcard" and len(pieces) > MOST_WILDCARDS + 1:
        cure = f"has more than the {MOST_WILDCARDS} wildcards that SNS takes: remove some"
        return Problem(path, "Filter policy is too complex", cure, True)
    return None


def _problem_in_negation(path: Path, operand: Any) -> Problem | None:
    if isinstance(operand, dict) and len(operand) == 1:
        [(name, inner)] = operand.items()
        if name in _NEGATABLE:
            return _problem_in_text_test((*path, name), name, inner)
        cure = f"cannot be negated: use one of {', '.join(_NEGATABLE)}"
        return Problem((*path, name), f"Unsupported anything-but pattern: {name}", cure, True)
    values = operand if isinstance(operand, list) else [operand]
    if values and (all(isinstance(item, str) for item in values) or all(map(_is_number, values))):
        return None
    reason = "Value of anything-but must be an array or single string/number value."
    return Problem(path, reason, "must be a string, a number, or a list of one of the two", True)


def _fault_in_network(text: str) -> str | None:
    address, *masks = text.split("/")
    if len(masks) != 1:
        return "Malformed CIDR, one '/' required"
    if not masks[0].isdecimal():
        return "Malformed CIDR, mask bits must be an integer"
    return None if _is_in_network(address, text) else f"Nonstandard IP address: {address}"


def _fault_in_range(terms: Any) -> str | None:
    if not isinstance(terms, list):
        return "Value of numeric must be an array."
    lower, bottom, upper, top, *_ = *terms, None, None, None, None
    if not isinstance(lower, str):
        return f"Invalid member in numeric match: {lower if terms else ']'}"
    if lower not in _COMPARISONS:
        return f"Unrecognized numeric range operator: {lower}"
    if not _is_number(bottom):
        return f"Value of {'equals' if lower == '=' else lower} must be numeric"
    if len(terms) == 2:
        return None
    if lower not in (">", ">="):
        return "Too many elements in numeric expression"
    if not isinstance(upper, str):
        return f"Bad value in numeric range: {upper}"
    if upper not in ("<", "<="):
        return f"Bad numeric range operator: {upper}"
    if not _is_number(top):
        return f"Value of {upper} must be numeric"
    if terms[1] >= terms[3]:
        return "Bottom must be less than top"
    return "Too many terms in numeric range expression" if len(terms) > 4 else None


def fields_of(document: Mapping[str, Any]) -> Fields:
    """Flattens a message's JSON into the shape that `matches` takes."""
    fields: dict[str, list[Any]] = {}
    pending = list(document.items())
    while pending:
        path, value = pending.pop()
        if isinstance(value, dict):
            pending += [(f"{path}.{key}", inner) for key, inner in value.items()]
        elif isinstance(value, list):
            pending += [(path, item) for item in value]
        else:
            fields.setdefault(path, []).append(value)
    return fields


def matches(policy: Mapping[str, Any], fields: Fields, prefix: str = "") -> bool:
    """Says whether a message passes a policy that has no problems."""

    def holds(key: str, value: Any) -> bool:
        if _is_choice(key, value):
            return any(matches(branch, fields, prefix) for branch in value)
        if isinstance(value, dict):
            return matches(value, fields, f"{prefix}{key}.")
        return any(_any_passes(test, fields.get(prefix + key, [])) for test in value)

    return all(holds(key, value) for key, value in policy.items())


def _any_passes(test: Any, values: list[Any]) -> bool:
    if isinstance(test, dict) and "exists" in test:
        return bool(test["exists"] == bool(values))
    return any(_passes(test, value) for value in values)


def _passes(test: Any, value: Any) -> bool:
    if not isinstance(test, dict):
        return bool(test == value) and isinstance(test, bool) == isinstance(value, bool)
    [(name, operand)] = test.items()
    if name == "anything-but":
        excluded = operand if isinstance(operand, list) else [operand]
        return not any(_passes(test, value) for test in excluded)
    if name == "numeric":
        bounds = zip(operand[::2], operand[1::2], strict=True)
        return _is_number(value) and all(_COMPARISONS[sign](value, to) for sign, to in bounds)
    return isinstance(value, str) and _ON_TEXT[name](value, operand)
