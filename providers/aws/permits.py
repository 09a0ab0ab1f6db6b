"""A role's rights as a set of single permits, which converts to and from a policy."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from setpoint.crds.base import Json
from setpoint.providers.policy.document import CURRENT_VERSION, parse
from setpoint.providers.state import Arn

Condition = frozenset[tuple[str, str, str]]
"""Each test is an operator, a condition key and one value."""


class Permit(NamedTuple):
    """One action on one resource."""

    action: str
    resource: str
    condition: Condition = frozenset()

    def covers(self, other: "Permit") -> bool:
        """Says whether this permit is sure to allow all that the other does."""
        return (
            self.action == other.action
            and _includes(self.resource, other.resource)
            and all(
                any(
                    mine == theirs
                    or (
                        mine[:2] == theirs[:2]
                        and mine[0] == "StringLike"
                        and _includes(mine[2], theirs[2])
                    )
                    for theirs in other.condition
                )
                for mine in self.condition
            )
        )


def _includes(pattern: str, other: str) -> bool:
    return other.startswith(pattern[:-1]) if pattern.endswith("*") else pattern == other


def through_service(actions: Iterable[str], key_arn: str, endpoint: str) -> Iterator[Permit]:
    """Returns permits on a key that hold only for calls which come through one service.

    The pod then cannot use the key directly.
    """
    key, tests = Arn.parse(key_arn), {("StringEquals", "kms:ViaService", endpoint)}
    if key.name.startswith("alias/"):  # IAM matches a key only by its ID.
        tests.add(("ForAnyValue:StringEquals", "kms:ResourceAliases", key.name))
        key = key._replace(name="key/*")
    return (Permit(action, str(key), frozenset(tests)) for action in actions)


def policy_of(permits: Iterable[Permit]) -> Json:
    """Returns a short policy that allows exactly these permits.

    Resources with equal rights share a statement.
    """
    actions: dict[tuple[str, Condition], set[str]] = {}
    for permit in permits:
        actions.setdefault((permit.resource, permit.condition), set()).add(permit.action)
    resources: dict[tuple[tuple[str, ...], tuple[tuple[str, str, str], ...]], list[str]] = {}
    for (resource, condition), allowed in actions.items():
        rights = tuple(sorted(allowed)), tuple(sorted(condition))
        resources.setdefault(rights, []).append(resource)
    found = []
    for (names, tests), arns in sorted(resources.items()):
        statement: Json = {"Effect": "Allow", "Action": list(names), "Resource": sorted(arns)}
        for operator, key, value in tests:
            statement.setdefault("Condition", {}).setdefault(operator, {})[key] = value
        found.append(statement)
    return {"Version": CURRENT_VERSION, "Statement": found} if found else {}


def permits_in(policy: Json) -> set[Permit]:
    """Returns the permits in a policy that `policy_of` made. Other statements are left out."""
    found: set[Permit] = set()
    for statement in parse(policy):
        if statement.allows and all(len(test.values) == 1 for test in statement.conditions):
            condition = frozenset(
                (test.operator, test.spelled_key, min(test.values)) for test in statement.conditions
            )
            actions, resources = statement.actions or (), statement.resources or ()
            found |= {Permit(action, arn, condition) for action in actions for arn in resources}
    return found
