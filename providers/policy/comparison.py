"""Compares policies by meaning and not by text, since AWS respells and reorders what it stores."""

from collections.abc import Hashable

from setpoint.crds.base import Json
from setpoint.providers.policy.document import (
    ANYONE,
    ELEMENTS,
    OLDER_VERSION,
    Statement,
    as_texts,
    parse,
    to_text,
)


def meaning(statement: Statement) -> Hashable:
    """Returns a value that is equal for two statements with the same Sid and the same effects."""
    return statement.sid, _effects(statement)


def same_policy(first: Json, second: Json) -> bool:
    """Says whether two policies mean the same.

    `Id` means nothing, and AWS adds one, and the older `Version`, where they are missing.
    """

    def whole(policy: Json) -> object:
        meanings = frozenset(map(meaning, parse(policy)))
        return (policy.get("Version", OLDER_VERSION), meanings) if meanings else None

    return to_text(first) == to_text(second) or whole(first) == whole(second)


def admits_anyone(policy: Json) -> bool:
    """Says whether S3 could take a policy for public. It may not, depending on the conditions."""
    return any(
        statement.not_principals is not None or ANYONE in (statement.principals or ())
        for statement in parse(policy)
        if statement.allows
    )


def widens(old: Json, new: Json) -> bool:
    """Says whether the new policy allows something new, or drops a denial."""
    before, after = ({_effects(one): one for one in parse(policy)} for policy in (old, new))
    added, dropped = after.keys() - before.keys(), before.keys() - after.keys()
    return any(after[one].allows for one in added) or any(before[one].denies for one in dropped)


def _effects(statement: Statement) -> Hashable:
    unknown = (
        (name, frozenset(as_texts(value)))
        for name, value in statement.source.items()
        if name not in ELEMENTS
    )
    return (
        statement.effect,
        frozenset(statement.principals or ()),
        frozenset(statement.not_principals or ()),
        frozenset(map(str.lower, statement.actions or ())),
        frozenset(map(str.lower, statement.not_actions or ())),
        frozenset(statement.resources or ()),
        frozenset(statement.not_resources or ()),
        frozenset(statement.conditions),
        frozenset(unknown),
    )
