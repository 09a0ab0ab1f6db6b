"""A bucket's object lock, which cannot be turned off, and its default retention."""

from collections.abc import Iterator, Mapping
from typing import Any

from setpoint.crds.base import Json
from setpoint.crds.status import Stalled
from setpoint.providers.aws.resource import AwsResource
from setpoint.providers.aws.s3 import shapes
from setpoint.providers.aws.s3.setting import BucketSetting
from setpoint.providers.errors import Permanent
from setpoint.providers.policy.exposure.facts import Fact, Locks
from setpoint.providers.setting import LEAVE
from setpoint.providers.state import Desired, Step

_EVENT_HOLD = "DefaultEventHold"
_DAYS_IN_A_YEAR = 365
_RETENTION: shapes.Shape = {"mode": "Mode", "retentionDays": "Days", "retentionYears": "Years"}


class ObjectLock(BucketSetting):
    name = "objectLock"
    exposes = (Locks,)
    default: Any = {}
    actions = ("s3:GetBucketObjectLockConfiguration", "s3:PutBucketObjectLockConfiguration")
    get, put = "GetObjectLockConfiguration", "PutObjectLockConfiguration"
    parameter = answer = "ObjectLockConfiguration"
    absent = ("ObjectLockConfigurationNotFoundError",)

    def encode(self, value: Any) -> Json:
        retention = shapes.encode(_RETENTION, value)
        rule = {"Rule": {"DefaultRetention": retention}} if retention else {}
        return {"ObjectLockEnabled": "Enabled"} | rule if value else {}

    def decode(self, document: Json) -> Any:
        if document.get("ObjectLockEnabled") != "Enabled":
            return {}
        retention = document.get("Rule", {}).get("DefaultRetention", {})
        return shapes.decode(_RETENTION, retention) or {"enabled": True}

    def goal(self, desired: Desired, observed: Mapping[str, Any]) -> Any:
        goal = super().goal(desired, observed)
        if self.name not in desired.settings or not (goal or observed[self.name]):
            return LEAVE
        if not goal:
            raise Permanent(
                Stalled.UNSUPPORTED,
                "S3 cannot turn object lock off. Write {enabled: true} to end the default "
                "retention, or remove the field.",
            )
        return goal

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        return ("versioning",)

    async def put_parameters(
        self, resource: AwsResource, value: Any, written: Mapping[str, Any]
    ) -> Json:
        document = self.encode(value)
        current = (await self.fetch(resource)).get("Rule", {}).get("DefaultRetention", {})
        if "Rule" in document and _EVENT_HOLD in current:
            document["Rule"]["DefaultRetention"][_EVENT_HOLD] = current[_EVENT_HOLD]
        return {self.parameter: document}

    def exposure(self, value: Any) -> Iterator[Fact]:
        days = value.get("retentionDays", 0) + value.get("retentionYears", 0) * _DAYS_IN_A_YEAR
        yield Locks((), days, value.get("mode") == "COMPLIANCE")
