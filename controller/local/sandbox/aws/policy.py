"""Resource policies: parse one, respell it as AWS does, and ask whether it admits a caller."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from setpoint.controller.local.sandbox.aws.conditions import Context, all_hold, matches

Policy = dict[str, Any]
# A wildcard principal is not public when one of these keys pins the caller down.
PINNING_KEY = re.compile(r"aws:(source|principal|userid).*|s3:dataaccesspoint.*", re.IGNORECASE)
_OVER_TLS = {"aws:securetransport": "true"}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def statements(policy: Policy) -> list[Policy]:
    return listed(policy.get("Statement"))


def _is_statement(statement: Any) -> bool:
    if not isinstance(statement, dict):
        return False
    condition = statement.get("Condition", {})
    return (
        statement.get("Effect") in ("Allow", "Deny")
        and bool(statement.get("Action") or statement.get("NotAction"))
        and isinstance(condition, dict)
        and all(isinstance(tests, dict) for tests in condition.values())
    )


@lru_cache(maxsize=1024)
def parse(text: str | bytes) -> Policy | None:
    """The policy in AWS's spelling, or None if it is not JSON or lacks well-formed statements.

    The result is shared, so nobody may change it.
    """
    try:
        policy = json.loads(text)
    except ValueError:
        return None
    if not isinstance(policy, dict) or not statements(policy):
        return None
    if not all(map(_is_statement, statements(policy))):
        return None
    return policy | {"Statement": [_respell(item) for item in reversed(statements(policy))]}


def statements_in(text: str | bytes) -> list[Policy]:
    """Returns the statements of a policy's text, or none if it is malformed."""
    return statements(parse(text) or {})


def dump(policy: Any) -> str:
    return json.dumps(policy, separators=(",", ":"))


def _respell(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _respell(item, name) for name, item in value.items()}
    if isinstance(value, list):
        items = [_respell(item, key) for item in value]
        return items[0] if len(items) == 1 else items
    text = value if isinstance(value, str) else json.dumps(value)
    return f"arn:aws:iam::{text}:root" if key == "AWS" and re.fullmatch(r"\d{12}", text) else text


def principals(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [name for names in value.values() for name in listed(names)]
    return listed(value)


def is_public(policy: Policy) -> bool:
    return any(
        statement["Effect"] == "Allow"
        and "*" in principals(statement.get("Principal"))
        and not any(
            PINNING_KEY.fullmatch(key) and "Not" not in operator and value != "*"
            for operator, tests in statement.get("Condition", {}).items()
            for key, value in tests.items()
        )
        for statement in statements(policy)
    )


def _covers(statement: Policy, element: str, actual: str, context: Context) -> bool:
    """Whether an element such as Action matches the value, or else NotAction does not."""
    negated = f"Not{element}" in statement
    patterns = map(str, principals(statement.get(f"Not{element}" if negated else element)))
    if element == "Action":
        actual, patterns = actual.lower(), map(str.lower, patterns)
    return any(matches(actual, pattern, context) for pattern in patterns) != negated


def applies(statement: Policy, action: str, resource: str | None, context: Context) -> bool:
    """Whether the statement is about this request, whoever makes it. None is any resource."""
    has_resources = "Resource" in statement or "NotResource" in statement
    return (
        _covers(statement, "Action", action, context)
        and (not (resource and has_resources) or _covers(statement, "Resource", resource, context))
        and all_hold(statement.get("Condition", {}), context)
    )


def _effects(
    policy: Policy, names: Iterable[str], action: str, resource: str, context: Context
) -> set[str]:
    """Returns the effects of the statements that apply to a caller with any of these names."""
    return {
        statement["Effect"]
        for name in names
        for statement in statements(policy)
        if _covers(statement, "Principal", name, context)
        and applies(statement, action, resource, context)
    }


def effects_for(
    policy: Policy, caller: str | None, action: str, resource: str, context: Context
) -> set[str]:
    """Returns the effects of the statements that name the caller's ARN or its account.

    A caller of None is anonymous, and only `*` names it.
    """
    if caller is None:
        anonymous = {"aws:principalaccount": "anonymous"}
        return _effects(policy, [""], action, resource, {**context, **anonymous})
    known = {"aws:principalarn": caller, "aws:principalaccount": caller.split(":")[4]}
    names = {caller, f"{caller.rpartition(':')[0]}:root"}
    return _effects(policy, names, action, resource, {**context, **known})


def admits_caller(text: str | None, action: str, resource: str, caller: str) -> bool:
    """Whether the policy of a key, a queue or a topic admits a role or an account, by its ARN."""
    account = caller.split(":")[4]
    context = _OVER_TLS | {"kms:calleraccount": account, "aws:sourceowner": account}
    return effects_for(parse(text or "") or {}, caller, action, resource, context) == {"Allow"}


@lru_cache(maxsize=1024)
def admits_service(
    text: str | None, action: str, resource: str, source: str, source_account: str
) -> bool:
    """Whether the policy admits the service that acts for `source`, a bucket's or topic's ARN."""
    service = f"{source.split(':')[2]}.amazonaws.com"
    context = _OVER_TLS | {
        "aws:sourcearn": source,
        "aws:sourceaccount": source_account,
        "aws:principalisawsservice": "true",
        "aws:principalservicename": service,
    }
    return _effects(parse(text or "") or {}, [service], action, resource, context) == {"Allow"}
