"""The Subscription kind."""

from contextlib import suppress
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from setpoint.crds.base import (
    Json,
    LocalRef,
    Model,
    ObjectName,
    Pattern,
    RoleARN,
    TopicARN,
    in_calendar,
)
from setpoint.crds.documents import Document
from setpoint.crds.kind import Connection, Kind
from setpoint.crds.queue import DEAD_LETTERS, DeadLetter
from setpoint.crds.references import Endpoint, Receiver, ReferenceField, Source
from setpoint.crds.rules import Check, Rule, equals, has, matches, one_of
from setpoint.crds.shared import ManagedSpec

Protocol = Literal[
    "sqs", "lambda", "http", "https", "email", "email-json", "sms", "application", "firehose"
]


class TopicRef(Model):
    name: ObjectName
    """The Topic's `metadata.name`."""
    namespace: ObjectName | None = None
    """The Topic's namespace, if it is not this one. Its `allowedNamespaces` must admit this one."""


_Moment = Annotated[
    str,
    Field(max_length=40),
    Pattern(
        r"^[0-9]{4}(-[0-9]{2}){2}T[0-9]{2}(:[0-9]{2}){2}(\.[0-9]+)?(Z|[-+][0-9]{2}:[0-9]{2})$",
        "must be a time like 2030-01-31T12:00:00Z",
    ),
    in_calendar("time"),
]


def _ends_after_its_start(replay: Json) -> bool:
    with suppress(KeyError, ValueError):  # A missing or malformed time is reported as that.
        start, end = (datetime.fromisoformat(replay[k]) for k in ("startingPoint", "endingPoint"))
        return start < end
    return True


class ReplayPolicy(Model):
    startingPoint: _Moment | None = None
    """The time of the first message to deliver again."""
    endingPoint: _Moment | None = None
    """The time of the last message to deliver again. The subscription then gets no new messages,
    until a replay without an end resumes it."""

    rules = (
        Rule(
            has("endingPoint").implies(has("startingPoint")),
            "endingPoint needs startingPoint",
            "endingPoint",
        ),
        Rule(Check(None, _ends_after_its_start), "must be after startingPoint", "endingPoint"),
    )


def _endpoint_rule(protocol: str, pattern: str, form: str) -> Rule:
    check = (equals("protocol", protocol) & has("endpoint")).implies(matches("endpoint", pattern))
    return Rule(check, f"with protocol {protocol}, the endpoint must be {form}", "endpoint")


_TAKES_RAW_MESSAGES = has("queueRef") | matches("protocol", "^(sqs|https?|firehose)$")


class SubscriptionSpec(ManagedSpec):
    """One subscription. If its topic or endpoint changes, the new one is subscribed and then the
    old one is removed."""

    topicRef: TopicRef | None = None
    """The Topic to subscribe to."""
    topicARN: TopicARN | None = None
    """The topic to subscribe to, by its ARN."""
    queueRef: LocalRef | None = None
    """The Queue to deliver to. Its policy gets the statement that lets the topic send."""
    protocol: Protocol | None = None
    """How to deliver to `endpoint`."""
    endpoint: Annotated[str, Field(min_length=1, max_length=2048)] | None = None
    """Where to deliver, in place of `queueRef`. It never appears in logs, events or status."""
    subscriptionRoleARN: RoleARN | None = None
    """The role that SNS writes to a Firehose stream with."""
    rawMessageDelivery: bool | None = None
    """Deliver the message itself, without SNS's JSON envelope."""
    filterPolicy: Document | None = None
    """Which messages to deliver: a mapping or a JSON string. `""` means all."""
    filterPolicyScope: Literal["MessageAttributes", "MessageBody"] | None = None
    """What `filterPolicy` is matched against."""
    deadLetter: DeadLetter | None = None
    """Where undeliverable messages go. `{}` means nowhere."""
    deliveryPolicy: Document | None = None
    """How deliveries over HTTP are retried: a mapping or a JSON string. `""` means none."""
    replayPolicy: ReplayPolicy | None = None
    """Deliver messages from a FIFO topic's archive. Each change of it starts a replay, and so does
    subscribing anew. `{}` means none."""

    rules = (
        Rule(one_of("topicRef", "topicARN"), "set exactly one of topicRef and topicARN"),
        Rule(one_of("queueRef", "endpoint"), "set either queueRef, or protocol and endpoint"),
        Rule(has("endpoint").implies(has("protocol")), "endpoint needs protocol", "endpoint"),
        Rule(
            (has("queueRef") & has("protocol")).implies(equals("protocol", "sqs")),
            "queueRef delivers over sqs: remove protocol",
            "protocol",
        ),
        _endpoint_rule("sqs", "^arn:[a-z-]+:sqs:[a-z0-9-]+:[0-9]{12}:.+", "a queue's ARN"),
        _endpoint_rule("lambda", "^arn:[a-z-]+:lambda:", "a function's ARN"),
        _endpoint_rule("http", "^http://.", "a URL that starts with http://"),
        _endpoint_rule("https", "^https://.", "a URL that starts with https://"),
        Rule(
            equals("rawMessageDelivery", True).implies(_TAKES_RAW_MESSAGES),
            "only sqs, http, https and firehose take raw messages: remove rawMessageDelivery",
            "rawMessageDelivery",
        ),
        Rule(
            has("subscriptionRoleARN").iff(equals("protocol", "firehose")),
            "protocol firehose and subscriptionRoleARN go together: set both or neither",
        ),
        Rule(
            (matches("endpoint", r"^arn:[a-z-]+:sqs:.*\.fifo$") & has("topicARN")).implies(
                matches("topicARN", r"\.fifo$")
            ),
            "a FIFO queue can subscribe only to a FIFO topic: use a standard queue",
            "endpoint",
        ),
        Rule(
            (has("replayPolicy.startingPoint") & has("topicARN")).implies(
                matches("topicARN", r"\.fifo$")
            ),
            "only a FIFO topic has an archive to replay: remove replayPolicy",
            "replayPolicy",
        ),
    )


SUBSCRIPTION = Kind(
    "Subscription",
    "spsub",
    "One subscription to an SNS topic.",
    SubscriptionSpec,
    Connection(),
    spec_required=True,
    references=(
        ReferenceField("topicRef", "Topic", "topicARN", Source, archive_setting="replayPolicy"),
        ReferenceField("queueRef", "Queue", "endpoint", Endpoint),
        ReferenceField("deadLetter.queueRef", "Queue", "queueARN", Receiver, watch=DEAD_LETTERS),
    ),
    not_settings=("topicRef", "topicARN", "queueRef", "protocol", "endpoint"),
)
