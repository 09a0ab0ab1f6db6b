"""Parses a policy document into typed statements. All that reads a policy starts from these.

Parsing never fails: a malformed element is kept as text, so that preflight can say what is wrong
with it. The sandbox has a parser of its own, since it is the independent check of this one.
"""

import re
from collections.abc import Iterator
from dataclasses import field
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

import orjson

from setpoint.crds.base import Json, as_list
from setpoint.crds.frozen import frozen
from setpoint.crds.references import Path

CURRENT_VERSION, OLDER_VERSION = "2012-10-17", "2008-10-17"
OWN_ACCOUNT = "$(accountID)"
ACCOUNT_PATTERN = rf"[0-9]{{12}}|{re.escape(OWN_ACCOUNT)}"
ELEMENTS = (
    "Sid", "Effect", "Principal", "NotPrincipal", "Action", "NotAction", "Resource", "NotResource",
    "Condition",
)  # fmt: skip

_ARN = re.compile(rf"arn:[^:]*:[^:]*:[^:]*:({ACCOUNT_PATTERN}):.*", re.DOTALL)
_ROOT = re.compile(rf"arn:[a-z-]+:iam::({ACCOUNT_PATTERN}):root")
_PLACEHOLDER = re.compile(r"\$\((\w+)\)")


class Principal(NamedTuple):
    type: str
    """`AWS`, `Service`, `Federated` or `CanonicalUser`."""
    name: str
    """An account is spelled as its ID, also where the policy has the ARN of its root."""


ANYONE = Principal("AWS", "*")


@frozen
class Condition:
    operator: str
    key: str
    """In lower case, since AWS ignores its case. Empty if the policy gives none."""
    values: frozenset[str]
    spelled_key: str = field(compare=False)
    """The key as it was written."""


@frozen
class Statement:
    """One statement. An element that it lacks is None."""

    path: Path
    """Where it stands in the policy."""
    source: Json
    """The statement as it was written."""
    sid: str
    effect: str
    principals: tuple[Principal, ...] | None
    not_principals: tuple[Principal, ...] | None
    actions: tuple[str, ...] | None
    not_actions: tuple[str, ...] | None
    resources: tuple[str, ...] | None
    not_resources: tuple[str, ...] | None
    conditions: tuple[Condition, ...]

    @property
    def allows(self) -> bool:
        return self.effect == "Allow"

    @property
    def denies(self) -> bool:
        return self.effect == "Deny"

    @property
    def has_principal(self) -> bool:
        return self.principals is not None or self.not_principals is not None

    @property
    def aws_principals(self) -> list[str]:
        """The accounts, roles and users in `Principal`, or `*`. Services are left out."""
        return [principal.name for principal in self.principals or () if principal.type == "AWS"]

    def covers(self, action: str) -> bool:
        """Says whether the statement is about this action."""
        negated = self.not_actions is not None
        patterns = (self.not_actions if negated else self.actions) or ()
        return any(fnmatchcase(action.lower(), pattern.lower()) for pattern in patterns) != negated

    def tested_values(self, operator: str, key: str) -> set[str]:
        """Returns the values that a condition key is tested against with this operator."""
        wanted = operator, key.lower()
        matching = (test for test in self.conditions if (test.operator, test.key) == wanted)
        return {value for test in matching for value in test.values}


def parse(policy: Json) -> list[Statement]:
    """Returns a policy's statements. An entry that is no mapping is left out."""
    if (entries := policy.get("Statement")) is None:
        return []
    if isinstance(entries, dict):
        return [_statement(("Statement",), entries)]
    return [
        _statement(("Statement", index), entry)
        for index, entry in enumerate(as_list(entries))
        if isinstance(entry, dict)
    ]


def statements(policy: Json) -> list[Json]:
    """Returns a policy's statements as they were written, for building another policy."""
    return [entry for entry in as_list(policy.get("Statement")) if isinstance(entry, dict)]


def account_of(text: str) -> str | None:
    """Returns the account that an ID or an ARN names, which may be `OWN_ACCOUNT`."""
    if found := _ARN.fullmatch(text):
        return found[1]
    return text if re.fullmatch(ACCOUNT_PATTERN, text) else None


def to_text(document: Any) -> str:
    return orjson.dumps(document).decode()


def substitute(value: Any, names: dict[str, str]) -> Any:
    """Fills in `$(arn)` and the other placeholders, in every string."""
    if isinstance(value, str):
        return _PLACEHOLDER.sub(lambda found: names.get(found[1], found[0]), value)
    if isinstance(value, list):
        return [substitute(item, names) for item in value]
    if isinstance(value, dict):
        return {key: substitute(item, names) for key, item in value.items()}
    return value


def literal(text: str) -> str:
    """Escapes the characters of users' text that a policy would take for wildcards or variables.

    The escapes work only in a policy of the `CURRENT_VERSION`.
    """
    return re.sub(r"[*?$]", r"${\g<0>}", text)


def as_texts(value: Any) -> tuple[str, ...]:
    """Returns an element's values as AWS stores them: each is a string."""
    return tuple(map(_as_text, as_list(value)))


def _as_text(item: Any) -> str:
    if isinstance(item, float) and item.is_integer():  # The API server turns 100.0 into 100.
        return str(int(item))
    return item if isinstance(item, str) else to_text(item)


def _statement(path: Path, source: Json) -> Statement:
    def texts(element: str) -> tuple[str, ...] | None:
        return as_texts(source[element]) if element in source else None

    def principals(element: str) -> tuple[Principal, ...] | None:
        return tuple(_principals(source[element])) if element in source else None

    return Statement(
        path,
        source,
        _as_text(source.get("Sid", "")),
        _as_text(source.get("Effect", "")),
        principals("Principal"),
        principals("NotPrincipal"),
        texts("Action"),
        texts("NotAction"),
        texts("Resource"),
        texts("NotResource"),
        tuple(_conditions(source.get("Condition") or {})),
    )


def _principals(element: Any) -> Iterator[Principal]:
    by_type = element if isinstance(element, dict) else {"AWS": element}
    for principal_type, names in by_type.items():
        for name in as_texts(names):
            root = _ROOT.fullmatch(name)
            yield Principal(principal_type, root[1] if root else name)


def _conditions(element: Any) -> Iterator[Condition]:
    for operator, tests in (element if isinstance(element, dict) else {"": element}).items():
        for key, values in (tests if isinstance(tests, dict) else {"": tests}).items():
            yield Condition(operator, key.lower(), frozenset(as_texts(values)), key)
