"""The settings that are on or off."""

from collections.abc import Iterator, Mapping
from typing import Any

from setpoint.crds.base import Json
from setpoint.providers.aws.s3.setting import NOT_OFFERED, BucketSetting
from setpoint.providers.errors import NotYet
from setpoint.providers.policy.preflight.refusal import Refusal
from setpoint.providers.setting import LEAVE
from setpoint.providers.state import TAGS, Desired, Risk, Step


class _Switch(BucketSetting):
    """A setting whose document has only a `Status`."""

    default = False
    status_when_off = "Suspended"

    def encode(self, value: Any) -> Json:
        return {"Status": "Enabled" if value else self.status_when_off}

    def decode(self, document: Json) -> Any:
        return document.get("Status") == "Enabled"


class Versioning(_Switch):
    name = "versioning"
    exposes = ()
    actions = ("s3:GetBucketVersioning", "s3:PutBucketVersioning")
    get, put, parameter = "GetBucketVersioning", "PutBucketVersioning", "VersioningConfiguration"

    def reads(self, desired: Desired) -> tuple[str, ...]:
        dropped = self.name in desired.reset
        return (self.name, "objectLock", "replication") if dropped else super().reads(desired)

    def goal(self, desired: Desired, observed: Mapping[str, Any]) -> Any:
        if self.name not in desired.reset:
            return super().goal(desired, observed)
        # S3 cannot suspend it under a lock or under replication, so on is the nearest state.
        if not {"objectLock", "replication"} <= observed.keys():
            raise NotYet("The object lock or the replication, which may need it, cannot be read.")
        replication_goes = "replication" in desired.reset or "replication" in desired.settings
        needed = (
            observed["objectLock"]
            or isinstance(desired.pending_writes.get("objectLock"), dict)
            or (observed["replication"] and not replication_goes)
        )
        return LEAVE if needed else self.default

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        return () if new else ("replication",)

    def risk(self, old: Any, new: Any) -> Risk | None:
        return Risk.LOSES_DATA if old and not new else None


class Accelerate(_Switch):
    name = "accelerate"
    exposes = ()
    actions = ("s3:GetAccelerateConfiguration", "s3:PutAccelerateConfiguration")
    get, put = "GetBucketAccelerateConfiguration", "PutBucketAccelerateConfiguration"
    parameter = "AccelerateConfiguration"
    absent = NOT_OFFERED

    def refusals(self, value: Any, spec: Json, name: str) -> Iterator[Refusal]:
        if value and "." in name:
            yield Refusal((), "a bucket with a dot in its name cannot be accelerated: remove this")


class RequesterPays(BucketSetting):
    name = "requesterPays"
    affects_clients = True
    exposes = ()
    default = False
    actions = ("s3:GetBucketRequestPayment", "s3:PutBucketRequestPayment")
    get, put = "GetBucketRequestPayment", "PutBucketRequestPayment"
    parameter = "RequestPaymentConfiguration"
    absent = NOT_OFFERED
    key_proving_support = "Payer"

    def encode(self, value: Any) -> Json:
        return {"Payer": "Requester" if value else "BucketOwner"}

    def decode(self, document: Json) -> Any:
        return document.get("Payer") == "Requester"

    def risk(self, old: Any, new: Any) -> Risk | None:
        # While the requester pays, S3 turns anonymous requests away.
        return Risk.OPENS_ACCESS if old and not new else None


class Abac(_Switch):
    name = "abac"
    affects_clients = True
    exposes = ()
    status_when_off = "Disabled"
    actions = ("s3:GetBucketAbac", "s3:PutBucketAbac")
    get, put = "GetBucketAbac", "PutBucketAbac"
    parameter = answer = "AbacStatus"
    absent = NOT_OFFERED

    def risk(self, old: Any, new: Any) -> Risk | None:
        # On, it brings an Allow that tests a tag to life. Off, it disarms such a Deny.
        return Risk.OPENS_ACCESS if old != new else None

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        # The tags start to decide access, and the older way to write them stops working.
        return (TAGS,) if new else ()
