"""A bucket's event notifications."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from setpoint.crds.base import (
    Identifier,
    LambdaARN,
    LocalRef,
    Model,
    Pattern,
    QueueARN,
    Text,
    TopicARN,
)
from setpoint.crds.rules import Fault, Rule, between_entries, matches, one_of

_Event = Annotated[
    str,
    Field(max_length=64),
    Pattern(r"^s3:[A-Za-z]+(:([A-Za-z]+|\*))?$", "must be an event like s3:ObjectCreated:*"),
]
_EVENT_TYPES = {
    "ObjectCreated": "* Put Post Copy CompleteMultipartUpload",
    "ObjectRemoved": "* Delete DeleteMarkerCreated",
    "ObjectRestore": "* Post Completed Delete",
    "ObjectTagging": "* Put Delete",
    "ObjectAnnotation": "* Put Delete",
    "ObjectAcl": "Put",
    "ObjectRetention": "Put",
    "MultipartUpload": "* PartUploaded PartCopied Aborted",
    "LifecycleExpiration": "* Delete DeleteMarkerCreated",
    "Replication": "* OperationFailedReplication OperationNotTracked OperationMissedThreshold "
    "OperationReplicatedAfterThreshold",
}
KNOWN_EVENTS = (
    *(f"s3:{group}:{name}" for group, names in _EVENT_TYPES.items() for name in names.split()),
    "s3:IntelligentTiering",
    "s3:LifecycleTransition",
    "s3:ReducedRedundancyLostObject",
)
"""The schema takes others too, so that a new event of S3's needs no new release."""


class Notification(Model):
    id: Identifier | None = None
    """A name that the events carry as `configurationId`. Default: one that S3 makes up."""
    events: Annotated[list[_Event], Field(min_length=1, max_length=30)]
    """The event types, such as `s3:ObjectCreated:*`."""
    prefix: Text | None = None
    """Only keys that start with this, URL-encoded as S3 expects: a space is `+`."""
    suffix: Text | None = None
    """Only keys that end with this, URL-encoded as `prefix` is."""
    queueRef: LocalRef | None = None
    """The Queue to send to. Its policy gets the statement that lets the bucket send."""
    topicRef: LocalRef | None = None
    """The Topic to publish to. Its policy gets the statement that lets the bucket publish."""
    queueARN: QueueARN | None = None
    """A queue whose policy already admits the bucket."""
    topicARN: TopicARN | None = None
    """A topic whose policy already admits the bucket."""
    lambdaARN: LambdaARN | None = None
    """A function whose policy already admits the bucket."""

    rules = (
        Rule(
            one_of("queueRef", "topicRef", "queueARN", "topicARN", "lambdaARN"),
            "set exactly one of queueRef, topicRef, queueARN, topicARN and lambdaARN",
        ),
        Rule(
            ~matches("queueARN", r"\.fifo$") & ~matches("topicARN", r"\.fifo$"),
            "S3 cannot notify a FIFO queue or topic: use a standard one, or eventBridge",
        ),
    )


class _Match:
    """The events and keys that one notification is for."""

    def __init__(self, notification: Any) -> None:
        self.prefix = notification.get("prefix") or ""
        self.suffix = notification.get("suffix") or ""
        self.events = set(notification["events"])
        self.patterns = self.events | {event.rpartition(":")[0] + ":*" for event in self.events}

    def overlaps(self, other: "_Match") -> bool:
        return (
            (self.prefix.startswith(other.prefix) or other.prefix.startswith(self.prefix))
            and (self.suffix.endswith(other.suffix) or other.suffix.endswith(self.suffix))
            and bool(self.events & other.patterns or other.events & self.patterns)
        )


def _overlaps(spec: Any) -> Iterator[Fault]:
    """Yields each notification that matches an event and a key which an earlier one matches."""
    all_matches = list(map(_Match, spec.get("notifications", ())))
    for index, match in enumerate(all_matches):
        if clashes := [at for at in range(index) if match.overlaps(all_matches[at])]:
            message = (
                f"matches the same event and key as spec.notifications[{clashes[0]}], which S3 "
                "refuses: give the two prefixes or suffixes that exclude each other, or fan out "
                "through a Topic"
            )
            yield ("notifications", index), message


NO_OVERLAP = between_entries(_overlaps)
