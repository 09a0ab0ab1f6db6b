"""Explains a refused policy by the roles and users that it names."""

import re

from setpoint.crds.base import Json
from setpoint.crds.status import Stalled
from setpoint.providers.errors import NotYet, Permanent, ProviderError
from setpoint.providers.policy.document import (
    parse,
)

_UNIQUE_ID = re.compile(r"A(ROA|IDA)[A-Z0-9]{12,}")
_ROLE_OR_USER = re.compile(r"arn:[a-z-]+:(iam|sts)::\d{12}:(role|user|assumed-role)/.+")
_MOST_NAMED = 5


def blame_principals(wait: NotYet, refusal: Permanent, policy: Json) -> ProviderError:
    """Returns the error for a refused policy, with the principals that may be at fault.

    AWS refuses a policy that names a role or user whom it does not know, or not yet.
    """
    named = (
        (*(statement.principals or ()), *(statement.not_principals or ()))
        for statement in parse(policy)
    )
    names = sorted({principal.name for principals in named for principal in principals})
    if deleted := list(filter(_UNIQUE_ID.fullmatch, names)):
        return Permanent(
            Stalled.INVALID_SPEC,
            f"{wait} The policy names {_first_few(deleted)}, which is how AWS shows a role or "
            "user that has been deleted. Remove it in AWS, or declare a spec.policy without it.",
        )
    if not (unsure := list(filter(_ROLE_OR_USER.fullmatch, names))):
        return refusal
    cure = f"Each role or user that the policy names must exist: {_first_few(unsure)}."
    return NotYet(
        f"{wait} AWS may not know a new role or user yet.",
        otherwise=Permanent(
            Stalled.INVALID_SPEC, f"{wait} {cure} Create it, or correct the policy."
        ),
    )


def _first_few(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
