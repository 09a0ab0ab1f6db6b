"""The fields that the namespaced kinds share."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from setpoint.crds.base import MAX_INT32, Model, ObjectName, Pattern, Region
from setpoint.crds.rules import Check, Rule, has, immutable, is_match

DEFAULT_DELAY_SECONDS = 7 * 86400
MAX_TAGS = 48  # AWS allows 50, and ownership takes two.
TAG_CHARACTERS = r"\p{L}\p{Z}\p{N}_.:/=+@-"
_TAG_KEY = f"^[{TAG_CHARACTERS}]{{1,128}}$"
_RESERVED_KEY = r"^((?i:aws:)|setpoint\.dev/)"
_CHARACTERS_HINT = "letters, digits, spaces and _ . : / = + - @"

TagValue = Annotated[
    str,
    Field(max_length=256),
    Pattern(f"^[{TAG_CHARACTERS}]*$", f"a tag's value may hold only {_CHARACTERS_HINT}"),
]
Tags = Annotated[dict[str, TagValue], Field(max_length=MAX_TAGS)]
DelaySeconds = Annotated[int, Field(ge=0, le=MAX_INT32)]
_FieldPath = Annotated[str, Field(max_length=140)]


def _every_tag_key(pattern: str, expected: bool) -> Check:
    cel = f"self.tags.all(k, {'' if expected else '!'}k.matches(r'{pattern}'))"
    return has("tags").implies(
        Check(cel, lambda v: all(is_match(pattern, key) == expected for key in v["tags"]))
    )


TAG_RULES = (
    Rule(_every_tag_key(_TAG_KEY, True), f"a tag's key is 1 to 128 {_CHARACTERS_HINT}", "tags"),
    Rule(
        _every_tag_key(_RESERVED_KEY, False),
        "keys under aws: and setpoint.dev/ are reserved: choose another key",
        "tags",
    ),
)


class AccountRef(Model):
    name: ObjectName
    """The Account's `metadata.name`."""


class Output(Model):
    configMap: ObjectName | None = None
    """A ConfigMap to keep filled with the resource's name, ARN, region and URL, for `envFrom`.
    Someone else's ConfigMap is never overwritten."""


class ManagedSpec(Model):
    """The fields of every namespaced kind but Access."""

    accountRef: AccountRef | None = None
    """The Account to use. Default: the one named `default`. May change only to an Account with the
    same account ID."""
    deletionPolicy: Literal["Delete", "Purge", "Retain"] | None = None
    """What deleting the object does. `Delete` removes the resource once it is empty, `Purge`
    removes its contents too, and `Retain` leaves it. Default: `Retain` for what is adopted, else
    the Account's `defaultDeletionPolicy`, else `Delete`."""
    mode: Literal["Manage", "Observe"] | None = None
    """`Observe` reads every setting and reports, and never writes to AWS. Default: `Manage`."""
    adopt: bool | None = None
    """Take over an existing resource that has no owner. If there is none, the object is
    `NotFound`. Only a Subscription is then created."""
    unmanaged: Annotated[list[_FieldPath], Field(max_length=100)] | None = None
    """Settings to leave as they are, even if declared or dropped, such as `policy` or
    `tags.backup`. `tags` stands for every tag."""
    intervalSeconds: Annotated[int, Field(ge=1, le=MAX_INT32)] | None = None
    """Time between drift checks. Default: the controller's `--interval`."""
    progressDeadlineSeconds: Annotated[int, Field(ge=1, le=MAX_INT32)] | None = None
    """Time without progress before the object reports `Stalled`. Default: 600."""


class NamedSpec(ManagedSpec):
    """The fields of the kinds whose resources have a name and tags. Each adds `name` itself."""

    region: Region | None = None
    """The AWS region. Default: the Account's, else the controller's. Immutable."""
    tags: Tags | None = None
    """Tags to keep on the resource. Other tools' tags are left alone."""
    adoptFrom: Annotated[str, Field(min_length=1, max_length=256)] | None = None
    """Take over a resource whose `setpoint.dev/owner` tag has exactly this value. Refused while
    that owner is a live object in this cluster."""
    renamedFrom: ObjectName | None = None
    """The earlier `metadata.name` of this object. It takes that object's resource once that one
    is deleted, and its default name in AWS is that one's."""
    output: Output | None = None
    """Where to publish the resource's identifiers."""

    rules: ClassVar[tuple[Rule, ...]] = (immutable("name"), immutable("region"), *TAG_RULES)


class DelayableSpec(NamedSpec):
    """The fields of the kinds whose resources hold data, or keep it readable."""

    deletionDelaySeconds: DelaySeconds | None = None
    """How long the resource outlives its object under `Delete` and `Purge`. Applying the object
    again within that time gets it back. Default: the Account's `defaultDeletionDelaySeconds`,
    else 604800, which is 7 days."""


HAS_NAME_OR_NO_DOT = has("spec.name") | Check(
    "!self.metadata.name.contains('.')", lambda v: "." not in v["metadata"]["name"]
)
"""Holds for an object whose default name in AWS is unused, or has no dot in it."""
