"""The grants of an access control list (ACL), on a bucket or on its access logs."""

from typing import Annotated, Literal

from pydantic import Field

from setpoint.crds.base import Model, Pattern
from setpoint.crds.rules import Rule, one_of

_CanonicalUserID = Annotated[
    str,
    Field(max_length=128),
    Pattern(
        r"^[0-9a-f]{64,}$",
        "must be a canonical user ID of 64 or more hexadecimal digits, not an account ID",
    ),
]


class ACLGrant(Model):
    canonicalUserID: _CanonicalUserID | None = None
    """Another account, by its canonical user ID."""
    group: Literal["AllUsers", "AuthenticatedUsers", "LogDelivery"] | None = None
    """One of S3's groups. The first two are the public."""
    permission: Literal["READ", "WRITE", "READ_ACP", "WRITE_ACP", "FULL_CONTROL"]
    """What the account or group may do."""

    rules = (
        Rule(one_of("canonicalUserID", "group"), "set exactly one of canonicalUserID and group"),
    )


ACLGrants = Annotated[list[ACLGrant], Field(max_length=99)]  # The owner's is the hundredth.
