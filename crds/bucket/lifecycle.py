"""A bucket's lifecycle rules, and the filter that they share with replication rules."""

from typing import Annotated, Literal

from pydantic import Field

from setpoint.crds.base import (
    MAX_EXACT_FLOAT,
    MAX_INT32,
    Identifier,
    Model,
    Pattern,
    Text,
    in_calendar,
)
from setpoint.crds.rules import Rule, equals, filled, has, one_of

_Day = Annotated[
    str,
    Field(max_length=10),
    Pattern(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$", "must be a day like 2030-01-31"),
    in_calendar("day"),
]
_Days = Annotated[int, Field(ge=1, le=MAX_INT32)]
_DaysOrZero = Annotated[int, Field(ge=0, le=MAX_INT32)]
_Versions = Annotated[int, Field(ge=1, le=100)]
_Bytes = Annotated[int, Field(ge=0, le=MAX_EXACT_FLOAT)]
ColderClass = Literal[
    "STANDARD_IA", "ONEZONE_IA", "INTELLIGENT_TIERING", "GLACIER_IR", "GLACIER", "DEEP_ARCHIVE"
]


class ObjectFilter(Model):
    prefix: Text | None = None
    """Only keys that start with this."""
    tags: Annotated[dict[str, Text], Field(max_length=10)] | None = None
    """Only objects that have all these tags."""


class LifecycleFilter(ObjectFilter):
    objectSizeGreaterThanBytes: _Bytes | None = None
    """Only objects larger than this."""
    objectSizeLessThanBytes: _Bytes | None = None
    """Only objects smaller than this."""


class Transition(Model):
    days: _DaysOrZero | None = None
    """The age at which an object moves."""
    date: _Day | None = None
    """The day (UTC) from which objects move."""
    storageClass: ColderClass
    """The storage class to move to."""

    rules = (Rule(one_of("days", "date"), "set exactly one of days and date"),)


class Expiration(Model):
    days: _Days | None = None
    """The age at which an object is deleted."""
    date: _Day | None = None
    """The day (UTC) from which objects are deleted."""
    expiredObjectDeleteMarker: bool | None = None
    """Remove delete markers that have no versions left."""

    rules = (
        Rule(
            one_of("days", "date", "expiredObjectDeleteMarker"),
            "set exactly one of days, date and expiredObjectDeleteMarker",
        ),
    )


class NoncurrentTransition(Model):
    noncurrentDays: _DaysOrZero
    """How long after it was replaced a version moves."""
    newerNoncurrentVersions: _Versions | None = None
    """How many of the newest old versions stay."""
    storageClass: ColderClass
    """The storage class to move to."""


class NoncurrentExpiration(Model):
    noncurrentDays: _Days
    """How long after it was replaced a version is deleted."""
    newerNoncurrentVersions: _Versions | None = None
    """How many of the newest old versions stay."""


class LifecycleRule(Model):
    id: Identifier
    """The rule's name, unique in the bucket."""
    status: Literal["Enabled", "Disabled"] | None = None
    """Whether the rule acts. Default: `Enabled`."""
    filter: LifecycleFilter | None = None
    """Which objects the rule acts on; they must meet every condition. Default: all."""
    transitions: Annotated[list[Transition], Field(max_length=10)] | None = None
    """Moves to colder storage."""
    expiration: Expiration | None = None
    """When objects are deleted."""
    noncurrentVersionTransitions: (
        Annotated[list[NoncurrentTransition], Field(max_length=10)] | None
    ) = None
    """Moves of old versions to colder storage."""
    noncurrentVersionExpiration: NoncurrentExpiration | None = None
    """When old versions are deleted."""
    abortIncompleteMultipartUploadDays: _Days | None = None
    """The age at which an unfinished upload is discarded."""

    rules = (
        Rule(
            filled("transitions")
            | has("expiration")
            | filled("noncurrentVersionTransitions")
            | has("noncurrentVersionExpiration")
            | has("abortIncompleteMultipartUploadDays"),
            "a rule needs an action, such as expiration or transitions",
        ),
        Rule(
            filled("filter.tags").implies(
                ~has("abortIncompleteMultipartUploadDays")
                & ~equals("expiration.expiredObjectDeleteMarker", True)
            ),
            "uploads and delete markers have no tags: give them a rule with no tag filter",
        ),
        Rule(
            has("abortIncompleteMultipartUploadDays").implies(
                ~has("filter.objectSizeGreaterThanBytes") & ~has("filter.objectSizeLessThanBytes")
            ),
            "unfinished uploads have no size: give them a rule with no size filter",
        ),
    )
