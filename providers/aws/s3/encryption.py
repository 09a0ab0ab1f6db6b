"""A bucket's default encryption."""

from collections.abc import Iterator, Mapping
from typing import Any

from setpoint.crds.base import Json
from setpoint.providers.aws.resource import AwsResource
from setpoint.providers.aws.s3 import shapes
from setpoint.providers.aws.s3.setting import BucketSetting
from setpoint.providers.policy.exposure.facts import EncryptsWith, Fact, Names, Strength
from setpoint.providers.policy.exposure.resources import customer_key_in, key_strength
from setpoint.providers.setting import LEAVE
from setpoint.providers.state import Desired, Risk

_BY_DEFAULT = "ApplyServerSideEncryptionByDefault"
_BLOCKED = "blockedEncryptionTypes"
_NEW_BUCKETS_BLOCK = ["SSE-C"]
_CIPHER: shapes.Shape = {
    "algorithm": "SSEAlgorithm",
    "kmsKeyID": shapes.Field("KMSMasterKeyID", decode=lambda key: key or None),
}


class Encryption(BucketSetting):
    """A bucket's default encryption.

    `blockedEncryptionTypes` stays as AWS has it until it is declared. S3 blocks SSE-C on new
    buckets and not on older ones that use it, so no one default is safe for both. `decode` leaves
    it out where SSE-C is blocked.
    """

    name = "encryption"
    exposes = (EncryptsWith, Names)
    default = {"algorithm": "AES256", "bucketKey": False}
    actions = ("s3:GetEncryptionConfiguration", "s3:PutEncryptionConfiguration")
    get, put = "GetBucketEncryption", "PutBucketEncryption"
    parameter = answer = "ServerSideEncryptionConfiguration"
    absent = ("ServerSideEncryptionConfigurationNotFoundError",)

    def encode(self, value: Any) -> Json:
        value = self.default | value
        rule = {_BY_DEFAULT: shapes.encode(_CIPHER, value), "BucketKeyEnabled": value["bucketKey"]}
        if _BLOCKED in value:
            rule["BlockedEncryptionTypes"] = {"EncryptionType": value[_BLOCKED] or ["NONE"]}
        return {"Rules": [rule]}

    def decode(self, document: Json) -> Any:
        rule: Json = next(iter(document.get("Rules", ())), {})
        cipher = shapes.decode(_CIPHER, rule.get(_BY_DEFAULT, {}))
        types = rule.get("BlockedEncryptionTypes", {}).get("EncryptionType", ())
        blocked = sorted(set(types) - {"NONE"})
        value = cipher | {"bucketKey": rule.get("BucketKeyEnabled", False)}
        return cipher and value | ({} if blocked == _NEW_BUCKETS_BLOCK else {_BLOCKED: blocked})

    def wanted(self, value: Any, desired: Desired) -> Any:
        implied = {"algorithm": "aws:kms"} if "kmsKeyID" in value else {}
        return self.default | implied | value

    def goal(self, desired: Desired, observed: Mapping[str, Any]) -> Any:
        goal = super().goal(desired, observed)
        if goal is LEAVE:
            return goal
        # The goal names what stays, or else a plan would show it as removed. Our last write is
        # surer than a read, which may lag.
        last = desired.pending_writes.get(self.name)
        current = last if isinstance(last, dict) else observed[self.name]
        return ({_BLOCKED: current[_BLOCKED]} if _BLOCKED in current else {}) | goal

    def same(self, goal: Any, observed: Any) -> bool:
        if not observed:
            return bool(goal == observed)
        actual = {_BLOCKED: _NEW_BUCKETS_BLOCK} | observed
        return bool({_BLOCKED: actual[_BLOCKED]} | goal == actual)

    def risk(self, old: Any, new: Any) -> Risk | None:
        # Under SSE-C, whoever may upload can overwrite objects with a key that only they have.
        unblocks = old and old.get(_BLOCKED, True) and new.get(_BLOCKED) == []
        return Risk.OPENS_ACCESS if unblocks else None

    async def put_parameters(
        self, resource: AwsResource, value: Any, written: Mapping[str, Any]
    ) -> Json:
        current = await self.fetch(resource)
        read = self.decode(current).get(_BLOCKED, _NEW_BUCKETS_BLOCK)
        # A block that needs no change goes back as it was read, so an endpoint that does not know
        # it never gets it. With no rule to send back, nothing is blocked, and it must be sent.
        if current and value.get(_BLOCKED) == read == written.get(self.name, {}).get(
            _BLOCKED, read
        ):
            value = {name: part for name, part in value.items() if name != _BLOCKED}
        (rule,) = self.encode(value)["Rules"]
        return {self.parameter: {"Rules": [next(iter(current.get("Rules", ())), {}) | rule]}}

    def exposure(self, value: Any) -> Iterator[Fact]:
        yield EncryptsWith(
            (), max(Strength.AWS_KEY, key_strength(value))
        )  # S3 encrypts every object.
        yield from customer_key_in((), value)
