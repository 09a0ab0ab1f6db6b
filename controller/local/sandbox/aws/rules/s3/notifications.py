"""A bucket's event notifications."""

import itertools
import uuid
from dataclasses import dataclass
from fnmatch import fnmatchcase
from urllib.parse import unquote_plus
from xml.etree.ElementTree import Element

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, malformed_xml
from setpoint.controller.local.sandbox.aws.rules import delivery
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.s3 import events, wire
from setpoint.controller.local.sandbox.aws.rules.s3.bucket_settings import fill_in

book = Book()
PUT = "s3:PutBucketNotificationConfiguration"


@dataclass
class EventDestination:
    id: str
    arn: str
    events: list[str]
    prefix: str
    suffix: str

    def matches(self, event: str, key: str) -> bool:
        wanted = any(fnmatchcase(event, pattern) for pattern in self.events)
        return wanted and key.startswith(self.prefix) and key.endswith(self.suffix)

    def overlaps(self, other: "EventDestination") -> bool:
        events = itertools.product(self.events, other.events)
        return (
            any(fnmatchcase(a, b) or fnmatchcase(b, a) for a, b in events)
            and (self.prefix.startswith(other.prefix) or other.prefix.startswith(self.prefix))
            and (self.suffix.endswith(other.suffix) or other.suffix.endswith(self.suffix))
        )


def _entries(call: Call) -> list[Element]:
    return [entry for entry in call.xml if entry.tag != "EventBridgeConfiguration"]


def _targets(call: Call) -> list[EventDestination]:
    return [
        EventDestination(
            entry.findtext("Id", ""),
            entry.findtext(entry.tag.removesuffix("Configuration"), ""),
            [event.text or "" for event in entry.findall("Event")],
            unquote_plus(entry.findtext(".//FilterRule[Name='Prefix']/Value", "")),
            unquote_plus(entry.findtext(".//FilterRule[Name='Suffix']/Value", "")),
        )
        for entry in _entries(call)
    ]


@book.on(PUT)
def ids_and_filter_names_are_rewritten(call: Call) -> None:
    """A missing ID is made up. Filter names take any case, and read back as Prefix and Suffix."""
    for entry in _entries(call):
        fill_in(entry, "Id", uuid.uuid4().hex)
    for rule in call.xml.iter("FilterRule"):
        if (name := rule.find("Name")) is None or rule.find("Value") is None:
            raise malformed_xml()
        if (given := name.text or "").title() not in ("Prefix", "Suffix"):
            message = "filter rule name must be either prefix or suffix"
            raise wire.invalid_argument(message, "FilterRule.Name", given)
        name.text = given.title()


@book.on(PUT)
def an_event_has_one_destination(call: Call) -> None:
    """Events must be known, IDs must differ, and filters for one event must not overlap."""
    targets, known = _targets(call), backend.EVENT_NAMES
    if any(event not in known for target in targets for event in target.events):
        raise Refusal("InvalidArgument", "The event is not supported for notifications")
    if len({target.id for target in targets}) < len(targets):
        raise Refusal("InvalidArgument", "Same ID used for multiple configurations.")
    if any(a.overlaps(b) for a, b in itertools.combinations(targets, 2)):
        raise Refusal(
            "InvalidArgument",
            "Configuration is ambiguously defined. Cannot have overlapping suffixes in two rules "
            "if the prefixes are overlapping for the same event type.",
        )


@book.on(PUT)
def destinations_are_tried_first(call: Call) -> None:
    """Each queue or topic must be in the region, not FIFO, and admit the bucket.

    One that fails rejects the whole document. Otherwise each gets a test message.
    """
    bucket, targets = backend.bucket_of(call), _targets(call)
    for target in targets:
        region = backend.split_arn(target.arn)[0]
        if not region:
            raise Refusal("InvalidArgument", "The ARN could not be parsed")
        if region != bucket.region_name:
            message = "The notification destination service region is not valid for the bucket"
            raise Refusal("InvalidArgument", message)
        if target.arn.endswith(".fifo"):
            raise Refusal("InvalidArgument", "FIFO queues and topics are not supported.")
    if call.headers.get("x-amz-skip-destination-validation") != "true":
        tried = {target.arn for target in targets if ":lambda:" not in target.arn}
        if not all(delivery.accepts(arn, bucket) for arn in tried):
            message = "Unable to validate the following destination configurations"
            raise Refusal("InvalidArgument", message)
        for arn in () if call.by_controller else tried:  # Declared queues start empty.
            events.send_test_event(bucket, arn)
    event_bridge = call.xml.find("EventBridgeConfiguration") is not None
    backend.kept(bucket).update(targets=targets, eventBridge=event_bridge)
