"""Notifications and the EventBridge switch, which share one document."""

from collections.abc import Iterator, Mapping
from typing import Any

from setpoint.crds.base import Json
from setpoint.crds.names import FIFO_SUFFIX
from setpoint.crds.status import Stalled
from setpoint.providers.aws.resource import AwsResource
from setpoint.providers.aws.s3.setting import BucketSetting
from setpoint.providers.errors import Permanent
from setpoint.providers.policy.exposure.facts import Fact, Names
from setpoint.providers.policy.exposure.resources import resources_in
from setpoint.providers.policy.preflight.refusal import Refusal
from setpoint.providers.state import Arn, Desired

_DESTINATIONS = {
    "queueARN": ("QueueConfigurations", "QueueArn"),
    "topicARN": ("TopicConfigurations", "TopicArn"),
    "lambdaARN": ("LambdaFunctionConfigurations", "LambdaFunctionArn"),
}


def destination(notification: Json) -> str:
    return str(next(notification[field] for field in _DESTINATIONS if field in notification))


class _NotificationDocument(BucketSetting):
    actions = ("s3:GetBucketNotification", "s3:PutBucketNotification")
    get, put = "GetBucketNotificationConfiguration", "PutBucketNotificationConfiguration"
    parameter = "NotificationConfiguration"

    async def put_parameters(
        self, resource: AwsResource, value: Any, written: Mapping[str, Any]
    ) -> Json:
        other = EVENT_BRIDGE if self is NOTIFICATIONS else NOTIFICATIONS
        kept = other.decode(await self.fetch(resource))
        # What we just wrote is surer than a read, which may lag, but lacks the ids that S3 gave.
        if other.name in written and not other.same(written[other.name], kept):
            kept = written[other.name]
        return {self.parameter: other.encode(kept) | self.encode(value)}


class Notifications(_NotificationDocument):
    name = "notifications"
    exposes = (Names,)
    default: Any = []

    def encode(self, value: Any) -> Json:
        document: Json = {}
        for notification in value:
            field = next(field for field in _DESTINATIONS if field in notification)
            group, arn_key = _DESTINATIONS[field]
            entry = {arn_key: notification[field], "Events": notification["events"]}
            if "id" in notification:
                entry["Id"] = notification["id"]
            ends = [end for end in ("prefix", "suffix") if notification.get(end)]
            if ends:
                rules = [{"Name": end, "Value": notification[end]} for end in ends]
                entry["Filter"] = {"Key": {"FilterRules": rules}}
            document.setdefault(group, []).append(entry)
        return document

    def decode(self, document: Json) -> Any:
        return [
            ({"id": entry["Id"]} if "Id" in entry else {})
            | {"events": sorted(set(entry["Events"]))}
            | {
                rule["Name"].lower(): rule["Value"]
                for rule in entry.get("Filter", {}).get("Key", {}).get("FilterRules", ())
                if rule.get("Value")
            }
            | {field: entry[arn_key]}
            for field, (group, arn_key) in _DESTINATIONS.items()
            for entry in document.get(group, ())
        ]

    def wanted(self, value: Any, desired: Desired) -> Any:
        for arn in (Arn.parse(destination(notification)) for notification in value):
            if arn.region != desired.target.region:
                problem = f"is in {arn.region}. Name one in the bucket's region"
            elif arn.name.endswith(FIFO_SUFFIX):
                problem = "is FIFO. Name a standard one, or use eventBridge"
            else:
                continue
            raise Permanent(Stalled.INVALID_SPEC, f"S3 cannot notify {arn.name}, which {problem}.")
        return super().wanted(value, desired)

    def refusals(self, value: Any, spec: Json, name: str) -> Iterator[Refusal]:
        ids = [notification.get("id") for notification in value]
        for index, given in enumerate(ids):
            if given and (first := ids.index(given)) < index:
                message = f"spec.notifications[{first}] has this id too: choose another"
                yield Refusal((index, "id"), message, ask_aws=True)

    def same(self, goal: Any, observed: Any) -> bool:
        # S3 makes up the ids that are left out.
        return len(goal) == len(observed) and all(
            any(({"id": entry.get("id")} | wanted) == ({"id": None} | entry) for entry in observed)
            for wanted in goal
        )

    def exposure(self, value: Any) -> Iterator[Fact]:
        for index, notification in enumerate(value):
            yield from resources_in((index,), notification, *_DESTINATIONS)


class EventBridge(_NotificationDocument):
    name = "eventBridge"
    exposes = ()  # The events stay in the account.
    default = False

    def encode(self, value: Any) -> Json:
        return {"EventBridgeConfiguration": {}} if value else {}

    def decode(self, document: Json) -> Any:
        return "EventBridgeConfiguration" in document


NOTIFICATIONS, EVENT_BRIDGE = Notifications(), EventBridge()
