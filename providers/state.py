"""The values that pass between the engine and a provider. Settings are in the spec's own shape."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, Final, NamedTuple

from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.crds.references import Path
from setpoint.providers.errors import ProviderError
from setpoint.providers.policy.preflight.refusal import Refusal

TAGS = "tags"
TAG_PATH = "tags."
"""The start of a tag's *field path*. A field path is a setting's name, or this and a tag's key."""
TOKEN_TAG = "setpoint.dev/token"
"""The tag that proves whose a resource is. Its name must never change."""
EARLIER_KEYS_TAG = "setpoint.dev/earlier-keys"
"""The tag that lists the earlier keys which stored data may be under, separated by spaces."""
UNKNOWN: Final = object()
"""In `Desired.pending_writes`: an earlier process may have written anything."""


class Arn(NamedTuple):
    partition: str
    service: str
    region: str
    account_id: str
    name: str

    @classmethod
    def parse(cls, text: str) -> "Arn":
        return cls(*text.split(":", 5)[1:])

    def __str__(self) -> str:
        return ":".join(("arn", *self))


@frozen
class Target:
    """Which resource in AWS is meant, with what earlier passes learned of it."""

    name: str
    region: str
    account_id: str
    partition: str
    known_arn: str | None = None
    known_url: str | None = None
    """What an earlier pass recorded, which saves a look-up."""
    other_arns: frozenset[str] = frozenset()
    """Resources that may look like this one, and are not."""
    unconfirmed_token: str | None = None
    """The ownership token of a create that may have gone through. Where AWS assigns the ID, the
    tag with this value is the only way to find what that create made."""
    deletion_options: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """While it is being deleted, the spec's values for its kind's `deletion_options`."""
    purging: bool = field(default=False, compare=False)
    """It is being deleted with whatever it holds."""
    attachments: frozenset[str] = frozenset()
    """Every place that `Derived.attachments` has named, until it is known to be cleared."""

    def arn(self, service: str) -> Arn:
        """Returns its ARN in the commonest form. `Provider.arn_of` knows each kind's own."""
        return Arn(self.partition, service, self.region, self.account_id, self.name)


@dataclass(frozen=True, order=True)
class Grant:
    """A sender that the resource's policy must admit."""

    source_arn: str
    account_id: str
    prefix: str = ""
    field: str = ""
    """The top-level field of the sender's spec that asks for it."""


@frozen
class ReferenceTarget:
    """The object that a reference resolved to."""

    path: Path
    """The reference's place in the spec."""
    label: str
    """How a message names the object."""
    region: str
    account_id: str
    declared: Json
    """The fields of its spec that Setpoint keeps in place."""
    is_new: bool
    """Setpoint created its resource, so what is not declared is likely to be AWS's default."""


@frozen
class Desired:
    """What a resource should look like, and what earlier passes have left to take into account."""

    target: Target
    spec: Json
    """The whole spec, with ARNs in place of the references that resolve."""
    settings: Json
    """The declared settings that can be acted on."""
    tags: Mapping[str, str] = field(default_factory=dict)
    blocked: Mapping[str, ProviderError] = field(default_factory=dict)
    """The declared settings that cannot be acted on, each with the reason."""
    reset: frozenset[str] = frozenset()
    """The field paths that were dropped."""
    pending_writes: Mapping[str, Any] = field(default_factory=dict)
    """Field paths with a write that reads may not show yet, and the value that it set."""
    grants: tuple[Grant, ...] = ()
    recorded_grants: frozenset[str] = frozenset()
    """The senders that the policy was last seen to admit."""
    changing_grants: frozenset[str] = frozenset()
    """The senders that a write may have admitted or withdrawn since. They are not recorded."""
    withdrawn_grants: frozenset[str] = frozenset()
    """The senders that no object asks for, and that AWS shows no longer send."""
    targets: tuple[ReferenceTarget, ...] = field(default=(), compare=False)

    def targets_of(self, setting: str, reference: str) -> list[ReferenceTarget]:
        """Returns what one setting's references of one name, such as `bucketRef`, resolved to."""
        return [
            found
            for found in self.targets
            if (found.path[0], found.path[-1]) == (setting, reference)
        ]


@frozen
class Observed:
    """What a read has shown of a resource that exists."""

    arn: str
    region: str
    settings: Json = field(default_factory=dict)
    tags: Mapping[str, str] = field(default_factory=dict)
    errors: Mapping[str, ProviderError] = field(default_factory=dict)
    """The settings that could not be read."""
    grants: frozenset[str] = frozenset()
    url: str | None = None
    waiting: ProviderError | None = None
    """Why it cannot be used, changed or deleted until someone outside acts, if that is so."""
    busy: ProviderError | None = None
    """What AWS is still doing to it, if anything. Unlike `waiting`, this holds a deletion up."""
    deleted: bool = False
    """AWS has accepted its deletion, and keeps it for a while. A step can still bring it back."""


class Risk(StrEnum):
    LOSES_DATA = "loses data"
    OPENS_ACCESS = "opens access"


@frozen
class Step:
    """One difference between AWS and the spec, or one setting that cannot be brought about."""

    name: str
    old: Any = None
    new: Any = None
    """For `tags`, both hold the changing keys only, with None for "no such tag"."""
    after: tuple[str, ...] = ()
    risk: Risk | None = None
    error: ProviderError | None = None
    awaited: bool = False
    """It was just written, and AWS's reads may not have caught up."""
    reset: bool = False
    """The setting was dropped from the spec, and goes back to its default."""
    refusals: tuple[Refusal, ...] = field(default=(), compare=False)
    """Why AWS is likely to refuse it. It is tried all the same."""

    def changes(self) -> dict[str, tuple[Any, Any]]:
        """Returns the old and the new value of each field path that it writes."""
        if self.error:
            return {}
        if self.name == TAGS:
            return {TAG_PATH + key: (self.old[key], value) for key, value in self.new.items()}
        return {self.name: (self.old, self.new)}


@frozen
class Contents:
    """What deleting a resource would destroy. It is false if that is nothing."""

    description: str = ""
    members: frozenset[str] = frozenset()
    """Their ARNs, where the contents are resources themselves, as a topic's subscriptions are."""
    may_lag: bool = False
    """This answer may miss what arrived within the settle time."""

    def __bool__(self) -> bool:
        return bool(self.description)


@frozen
class Member:
    """A resource that belongs to another, as a subscription does to its topic."""

    arn: str
    """Empty while it cannot be removed, as for a subscription that is not confirmed."""
    name: str
    """How `status.name` starts for an object that stands for it."""
    summary: Json
    """What status says of it. It must reveal no secret."""


class Route(NamedTuple):
    """One way by which a sender's data reaches a receiver."""

    arn: str
    """The resource that names the receiver: the sender itself, or one of its members."""
    field: str
    """The top-level field of that resource's spec that names it."""


@frozen
class Purged:
    """What one batch of a purge did."""

    removed: int = 0
    more: bool = False
    cursor: Any = None
    """What to hand to the next batch."""
    may_refill: bool = False
    """More may arrive before `delete`, which then refuses. The purge must go on after that."""


@frozen
class AssumedRole:
    arn: str
    external_id: str | None = None


@frozen
class CreationInfo:
    """What tells an untagged resource of ours from a stranger's."""

    created_at: datetime
    empty: bool


@frozen
class Window:
    """The wall time that a measurement covers."""

    start: float
    end: float
    interval: float
    """How many seconds after `end` the next measurement will be asked for."""
    cursor: Any = None
    """What the last measurement handed on."""


@frozen
class Measured:
    """The results of one measurement."""

    values: Mapping[str, float | ProviderError] = field(default_factory=dict)
    """By the measure's name: its value, or why that is unknown."""
    cursor: Any = None
    """What to hand to the next measurement."""
