"""IAM's decision on one action of a role's session. All pure."""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from setpoint.controller.local.sandbox.aws.conditions import Context
from setpoint.controller.local.sandbox.aws.policy import Policy, applies, listed, statements

IDENTITY, BOUNDARY, RESOURCE = (
    "identity-based policy",
    "permissions boundary",
    "resource-based policy",
)


class Principal(NamedTuple):
    role: str
    session: str
    policies: Sequence[Policy]
    boundary: Policy | None


class JudgedResource(NamedTuple):
    arn: str | None
    """None if it is not known. Then every statement's Resource counts as a match."""
    account: str
    policy: Policy | None = None


class Denial(NamedTuple):
    source: str
    """The type of policy that is at fault, in AWS's words."""
    explicit: bool = False


class _Named(IntEnum):
    """How directly a resource's policy names the caller."""

    NOT = 0
    ACCOUNT = 1  # The account's own policies decide.
    ROLE = 2  # It needs no identity policy, but the boundary still limits it.
    SESSION = 3  # Only an explicit deny limits it.


def decide(
    principal: Principal, action: str, target: JudgedResource, context: Context
) -> Denial | None:
    """Returns why the action is denied, or None. The policies must come from `policy.parse`."""

    def matching(policies: Iterable[Policy | None]) -> Iterator[Policy]:
        every = (one for policy in policies for one in statements(policy or {}))
        return (one for one in every if applies(one, action, target.arn, context))

    identity = {one["Effect"] for one in matching(principal.policies)}
    boundary = {one["Effect"] for one in matching([principal.boundary])}
    named = {"Allow": _Named.NOT, "Deny": _Named.NOT}
    for one in matching([target.policy]):
        named[one["Effect"]] = max(named[one["Effect"]], _how_named(one, principal))

    if named["Deny"]:
        return Denial(RESOURCE, explicit=True)
    if "Deny" in identity | boundary:
        return Denial(IDENTITY if "Deny" in identity else BOUNDARY, explicit=True)
    is_own_account = target.account == principal.role.split(":")[4]
    granted = named["Allow"] if is_own_account else min(named["Allow"], _Named.ACCOUNT)
    if not identity and granted < _Named.ROLE:
        return Denial(IDENTITY)
    if principal.boundary is not None and not boundary and granted < _Named.SESSION:
        return Denial(BOUNDARY)
    is_key = ":key/" in (target.arn or "") and action.startswith("kms:")
    return Denial(RESOURCE) if not granted and (is_key or not is_own_account) else None


def _how_named(statement: Policy, principal: Principal) -> _Named:
    element = statement.get("Principal", statement.get("NotPrincipal"))
    names = set(listed(element.get("AWS") if isinstance(element, dict) else element))
    root = principal.role.partition(":role/")[0] + ":root"
    if "NotPrincipal" in statement:
        # Its Deny applies to every principal that has a boundary, even to one that it lists.
        if statement["Effect"] == "Deny" and principal.boundary is not None:
            return _Named.SESSION
        is_listed = names & {"*", principal.session, principal.role, root}
        return _Named.NOT if is_listed else _Named.ROLE
    if names & {"*", principal.session}:
        return _Named.SESSION
    if principal.role in names:
        return _Named.ROLE
    return _Named.ACCOUNT if root in names else _Named.NOT
