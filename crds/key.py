"""The Key kind."""

from typing import Annotated, get_args

from pydantic import Field

from setpoint.crds.base import Pattern
from setpoint.crds.documents import Policy
from setpoint.crds.kind import AssignedId, GrantField, Kind, Usage
from setpoint.crds.references import EncryptionKey, ReferenceField
from setpoint.crds.rules import Check, Rule, has, matches, one_of
from setpoint.crds.shared import HAS_NAME_OR_NO_DOT, DelayableSpec
from setpoint.crds.sharing import MOST_SHARES, KeyShare, KeyVerb

LONGEST_NAME = 250  # KMS allows 256 characters, and `alias/` takes six.

_Alias = Annotated[
    str,
    Field(max_length=LONGEST_NAME),
    Pattern(r"^[-_/a-zA-Z0-9]+$", "may hold only letters, digits, -, _ and /"),
]


class KeySpec(DelayableSpec):
    """The key's settings. Setpoint manages those that are declared, and keeps the key enabled."""

    name: _Alias | None = None
    """The alias, without `alias/`. Default: the Account's prefix and `metadata.name`. Immutable."""
    description: Annotated[str, Field(max_length=8192)] | None = None
    """What the key is for."""
    rotationDays: Annotated[int, Field(ge=0, le=2560)] | None = None
    """How often KMS makes new key material: at least 90. `0` turns rotation off."""
    pendingWindowDays: Annotated[int, Field(ge=7, le=30)] | None = None
    """How long KMS keeps a key after the deletion delay. Applying the object again in that time
    gets it back. Default: 30."""
    policy: Policy | None = None
    """The key policy: a mapping or a JSON string, in which `$(arn)`, `$(name)`, `$(region)` and
    `$(accountID)` stand for the key's own. `""` leaves access to the account's IAM policies.
    A policy that would lock the controller out is refused."""
    sharedWith: Annotated[list[KeyShare], MOST_SHARES] | None = None
    """The other namespaces whose Accesses may use the key, and for what. Taking an entry away
    takes the rights away."""

    rules = (
        *DelayableSpec.rules,
        Rule(~matches("name", "^alias/"), "write the alias without alias/", "name"),
        Rule(~matches("name", "^aws/"), "AWS keeps aws/ for its own keys: choose another", "name"),
        Rule(
            has("rotationDays").implies(
                Check(
                    "(self.rotationDays == 0 || self.rotationDays >= 90)",
                    lambda v: not 0 < v["rotationDays"] < 90,
                )
            ),
            "must be at least 90, or 0 for no rotation",
            "rotationDays",
        ),
    )


_DEFAULT_NAME_HAS_NO_DOTS = Rule(
    HAS_NAME_OR_NO_DOT,
    "KMS allows no dot in an alias: set spec.name, or take the dots out of metadata.name",
)

ONE_KEY = Rule(one_of("keyRef", "kmsKeyID", or_none=True), "set keyRef or kmsKeyID, not both")


def key_reference(
    holder: str, role: type[EncryptionKey] = EncryptionKey, region_of: str = ""
) -> ReferenceField:
    """Declares the `keyRef` in a mapping of another kind's spec."""
    return ReferenceField(f"{holder}.keyRef", KEY.name, "kmsKeyID", role, region_of=region_of)


KEY = Kind(
    "Key",
    "spkey",
    "A symmetric KMS key and its alias.",
    KeySpec,
    AssignedId(LONGEST_NAME),
    grants=GrantField("policy", relayed=True),
    not_settings=("pendingWindowDays",),
    deletion_options=("pendingWindowDays",),
    only_purge_deletes=True,
    usage=Usage(get_args(KeyVerb), is_key=True),
    outputs=(("KEY_ARN", "{arn}"), ("KEY_ALIAS", "alias/{name}"), ("KEY_REGION", "{region}")),
    object_rules=(_DEFAULT_NAME_HAS_NO_DOTS,),
)
