"""Finds a key policy that would lock the controller out.

KMS refuses a policy that denies its sender the next PutKeyPolicy, and checks nothing else. The
controller must also read the key, or it could never tell that the key is its own. So whoever may
put the policy must be allowed those reads. That way the check need not know the controller's role.
"""

from collections.abc import Iterator
from typing import Any

from setpoint.crds.base import parse_document
from setpoint.providers.policy.document import Statement, account_of, parse
from setpoint.providers.policy.preflight.policies import grammar
from setpoint.providers.policy.preflight.refusal import Refusal

_PUT = "kms:PutKeyPolicy"
_READS = ("kms:DescribeKey", "kms:GetKeyPolicy", "kms:ListResourceTags")
_LOCKS_OUT = "this would lock the controller out"


def key_policy(value: Any) -> Iterator[Refusal]:
    """Yields what KMS refuses in a key's policy, and what would lock the controller out."""
    policy = parse_document(value)
    statements = parse(policy)
    refusals = list(grammar(policy))
    refusals += (
        Refusal(statement.path, "a statement needs a Principal: add one")
        for statement in statements
        if not statement.has_principal
    )
    yield from refusals
    if statements and all(refusal.ask_aws for refusal in refusals):
        yield from _lock_outs(list(filter(_has_resource, statements)))


def _lock_outs(statements: list[Statement]) -> Iterator[Refusal]:
    allows = [statement for statement in statements if statement.allows]
    managers = [
        (statement, principal)
        for statement in allows
        if statement.covers(_PUT)
        for principal in statement.aws_principals
    ]
    if not managers:
        cure = 'allow kms:* on Resource "*" to the Principal {AWS: $(accountID)}, or to its role'
        yield Refusal((), f"{_LOCKS_OUT}, since nobody may call {_PUT}: {cure}")
    for managing, principal in managers:
        own = [
            allow
            for allow in allows
            if _applies_to(allow, principal) and {*allow.conditions} <= {*managing.conditions}
        ]
        if missing := [read for read in _READS if not any(allow.covers(read) for allow in own)]:
            cure = f"allow {', '.join(missing)} to whoever may call {_PUT}"
            yield Refusal(managing.path, f"{_LOCKS_OUT} if it is {principal}: {cure}")
    for deny in (statement for statement in statements if statement.denies):
        spares_some = deny.not_principals is not None
        hit = [spares_some or _applies_to(deny, principal) for _, principal in managers]
        if deny.covers(_PUT):  # KMS itself can tell whether it hits the caller.
            if hit and all(hit) and not deny.conditions and not spares_some:
                yield Refusal(deny.path, f"{_LOCKS_OUT}: deny {_PUT} only to others")
        elif any(hit) and (denied := list(filter(deny.covers, _READS))):
            cure = f"deny {', '.join(denied)} only to those who are denied {_PUT} too"
            yield Refusal(deny.path, f"this could lock the controller out: {cure}")


def _has_resource(statement: Statement) -> bool:
    """Says whether a statement names a key. KMS accepts one that does not, and ignores it."""
    return statement.not_resources is not None or any(
        resource in ("*", "$(arn)") or ":key/" in resource or resource.endswith(":*")
        for resource in statement.resources or ()
    )


def _applies_to(statement: Statement, principal: str) -> bool:
    """Says whether a statement applies to a principal: by name, by its account, or as `*`."""
    return not {"*", principal, account_of(principal)}.isdisjoint(statement.aws_principals)
