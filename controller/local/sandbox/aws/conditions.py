"""IAM's patterns, policy variables and condition operators. All pure."""

import ipaddress
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

Context = Mapping[str, str | Sequence[str]]
"""A request's condition keys, in lower case, since IAM ignores their case."""

_PIECE = re.compile(r"\$\{([^}]*)\}|(.)", re.DOTALL)
_VARIABLE = re.compile(r"\s*([^,]*?)\s*(?:,\s*'(.*)'\s*)?", re.DOTALL)
_OPERATOR = re.compile(r"(?:For(AnyValue|AllValues):)?(\w+?)(IfExists)?")
_ORDERINGS = {
    "Equals": operator.eq,
    "LessThan": operator.lt,
    "LessThanEquals": operator.le,
    "GreaterThan": operator.gt,
    "GreaterThanEquals": operator.ge,
}
_WILDCARDS = {"*": ".*", "?": "."}


def matches(text: str, pattern: str, context: Context, wildcards: bool = True) -> bool:
    """Whether the text fits an IAM pattern. It never does if the context lacks a variable in it."""
    expression = ""
    for variable, character in _PIECE.findall(pattern):
        if character:
            expression += (wildcards and _WILDCARDS.get(character)) or re.escape(character)
        elif (value := _value_of(variable, context)) is not None:
            expression += re.escape(value)
        else:
            return False
    return re.fullmatch(expression, text, re.DOTALL) is not None


def _value_of(variable: str, context: Context) -> str | None:
    if variable in ("*", "?", "$"):
        return variable
    parts = _VARIABLE.fullmatch(variable)
    value = context.get(parts[1].lower(), parts[2]) if parts else None
    return value if isinstance(value, str) else None


def _moment(text: str) -> float:
    if text.isdecimal():
        return float(text)
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _compare(test: str, actual: str, wanted: str, context: Context) -> bool:
    if test in ("StringLike", "ArnLike", "ArnEquals"):  # ArnEquals takes wildcards too.
        return matches(actual, wanted, context)
    if test in ("StringEquals", "BinaryEquals"):
        return matches(actual, wanted, context, wildcards=False)
    if test in ("StringEqualsIgnoreCase", "Bool"):
        return actual.lower() == wanted.lower()
    parsers: dict[str, Callable[[str], float]] = {"Numeric": float, "Date": _moment}
    try:
        if test == "IpAddress":
            return ipaddress.ip_address(actual) in ipaddress.ip_network(wanted, strict=False)
        for family, parse in parsers.items():
            if test.startswith(family) and (order := _ORDERINGS.get(test.removeprefix(family))):
                return bool(order(parse(actual), parse(wanted)))
    except ValueError:
        pass
    return False


def _holds(name: str, key: str, wanted: list[str], context: Context) -> bool:
    actual = context.get(key.lower())
    if not (parts := _OPERATOR.fullmatch(name)):
        return False
    quantifier, test, if_exists = parts.groups()
    if test == "Null":
        return ("true" if actual is None else "false") in wanted
    negated = "Not" in test
    if actual is None:
        return bool(if_exists) or (quantifier == "AllValues" if quantifier else negated)
    results = [
        any(_compare(test.replace("Not", ""), one, value, context) for value in wanted) != negated
        for one in ([actual] if isinstance(actual, str) else actual)
    ]
    return all(results) if quantifier == "AllValues" else any(results)


def all_hold(condition: Mapping[str, Mapping[str, Any]], context: Context) -> bool:
    """Whether the request meets a statement's Condition, whose values must be strings."""
    return all(
        _holds(name, key, wanted if isinstance(wanted, list) else [wanted], context)
        for name, tests in condition.items()
        for key, wanted in tests.items()
    )
