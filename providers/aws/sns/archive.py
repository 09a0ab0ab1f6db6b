"""A FIFO topic's archive of messages, and a subscription's replay from it."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from setpoint.crds.base import Json, parse_document
from setpoint.crds.names import FIFO_SUFFIX
from setpoint.crds.status import Stalled
from setpoint.providers.aws.attributes import AttributedResource, Attributes, AttributeSetting
from setpoint.providers.errors import Permanent
from setpoint.providers.policy.document import to_text
from setpoint.providers.setting import LEAVE
from setpoint.providers.state import Desired, Risk, Step

_POINTS = {"startingPoint": "StartingPoint", "endingPoint": "EndingPoint"}


class ArchiveRetention(AttributeSetting):
    """How many days a FIFO topic keeps its messages.

    None stands for no archive. No spec can say that, since turning it off erases it.
    """

    name = "archiveRetentionDays"
    exposes = ()
    attribute = "ArchivePolicy"
    default = None
    in_create = True

    def encode(self, value: Any) -> Attributes:
        return {self.attribute: to_text({"MessageRetentionPeriod": str(value)} if value else {})}

    def decode(self, document: Attributes) -> Any:
        policy = parse_document(document.get(self.attribute) or "")
        return int(policy.get("MessageRetentionPeriod", 0)) or None

    def goal(self, desired: Desired, observed: Mapping[str, Any]) -> Any:
        return desired.settings.get(self.name, LEAVE)

    def risk(self, old: Any, new: Any) -> Risk | None:
        return Risk.LOSES_DATA if old and (new or 0) < old else None


def _in_utc(text: str) -> str:
    """Returns one spelling for each instant. Text that is no time stays as it is."""
    try:
        moment = datetime.fromisoformat(text)
        moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return text
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class ReplayPolicy(AttributeSetting):
    """The span of archived messages to deliver again.

    Each write starts a replay, so it comes after all that shapes a delivery.
    """

    name = "replayPolicy"
    affects_clients = True
    exposes = ()
    attribute = "ReplayPolicy"
    default: Any = {}

    def encode(self, value: Any) -> Attributes:
        points: Json = {key: value[field] for field, key in _POINTS.items() if field in value}
        return {self.attribute: to_text(points and {"PointType": "Timestamp"} | points)}

    def decode(self, document: Attributes) -> Any:
        policy = parse_document(document.get(self.attribute) or "")
        return {field: _in_utc(str(policy[key])) for field, key in _POINTS.items() if key in policy}

    def wanted(self, value: Any, desired: Desired) -> Any:
        if value and not desired.spec["topicARN"].endswith(FIFO_SUFFIX):
            message = "Only a FIFO topic has an archive to replay. Remove replayPolicy."
            raise Permanent(Stalled.INVALID_SPEC, message)
        return super().wanted(value, desired)

    def risk(self, old: Any, new: Any) -> Risk | None:
        if "endingPoint" in new:  # The subscription gets no new messages after such a replay.
            return Risk.LOSES_DATA
        return Risk.OPENS_ACCESS if new else None

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        shaping = ("filterPolicy", "filterPolicyScope", "rawMessageDelivery", "deadLetter")
        return shaping if new else ()

    async def write(
        self, resource: AttributedResource, value: Any, written: Mapping[str, Any]
    ) -> None:
        # After a lost reply the engine writes again, which would deliver every message twice.
        shown = await self.read(resource)
        if not value or not shown == written.get(self.name, value) == value:
            await super().write(resource, value, written)


class ReplayStatus(AttributeSetting):
    """Reports a replay that has failed. It has no field in the spec, and is never written."""

    name = "replayStatus"
    attribute = "ReplayStatus"
    default = None
    exposes = ()

    def encode(self, value: Any) -> Attributes:
        return {}

    def decode(self, document: Attributes) -> Any:
        return document.get(self.attribute)

    def reads(self, desired: Desired) -> tuple[str, ...]:
        return (self.name, REPLAY.name) if desired.settings.get(REPLAY.name) else ()

    def goal(self, desired: Desired, observed: Mapping[str, Any]) -> Any:
        # Just after a write, the status may still be that of the replay before.
        is_settled = REPLAY.name not in desired.pending_writes
        is_current = is_settled and REPLAY.goal(desired, observed) == observed.get(REPLAY.name)
        if is_current and observed[self.name] == "Failed":
            raise Permanent(
                Stalled.INVALID_SPEC,
                "spec.replayPolicy: SNS could not complete the replay. If the topic is encrypted, "
                "its key must be enabled, and must allow sns.amazonaws.com kms:Decrypt and "
                "kms:GenerateDataKey. Change startingPoint to try again, or remove replayPolicy.",
            )
        return LEAVE


ARCHIVE, REPLAY = ArchiveRetention(), ReplayPolicy()
