"""A bucket's replication."""

from collections.abc import Iterator, Mapping
from typing import Any

from setpoint.crds.base import Json
from setpoint.crds.references import spell
from setpoint.crds.status import Stalled
from setpoint.providers.aws.resource import AwsResource
from setpoint.providers.aws.s3 import shapes
from setpoint.providers.aws.s3.setting import BucketSetting, same_in_any_order
from setpoint.providers.aws.s3.shapes import Field, Shape
from setpoint.providers.errors import Permanent
from setpoint.providers.policy.exposure.facts import Fact, Names
from setpoint.providers.policy.exposure.resources import customer_key_in, resources_in
from setpoint.providers.policy.preflight.refusal import Refusal
from setpoint.providers.state import Desired, Risk, Step

_ON = {"Status": "Enabled"}
_FIFTEEN_MINUTES = {"Minutes": 15}  # The only value that S3 takes.


def _switch(aws_name: str, **when_on: Any) -> Field:
    return Field(
        aws_name,
        lambda on: _ON | when_on if on else None,
        lambda document: document.get("Status") == "Enabled" or None,
    )


_DESTINATION: Shape = {
    "bucketARN": "Bucket",
    "storageClass": "StorageClass",
    "accountID": "Account",
    "ownerOverride": Field(
        "AccessControlTranslation", lambda on: {"Owner": "Destination"} if on else None, bool
    ),
    "kmsKeyID": shapes.wrapped("EncryptionConfiguration", "ReplicaKmsKeyID"),
    "metrics": _switch("Metrics"),
    "replicationTimeControl": _switch("ReplicationTime", Time=_FIFTEEN_MINUTES),
}
_RULE: Shape = {
    "id": "ID",
    "status": shapes.RULE_STATUS,
    "priority": "Priority",
    "deleteMarkerReplication": _switch("DeleteMarkerReplication"),
    "destination": shapes.nested("Destination", _DESTINATION),
}
_CRITERIA: Shape = {"replicaModifications": _switch("ReplicaModifications")}


def _encode_rule(place: int, rule: Json) -> Json:
    defaults = _ON | {"Priority": place, "DeleteMarkerReplication": {"Status": "Disabled"}}
    document: Json = defaults | shapes.encode(_RULE, rule) | shapes.encode_filter(rule)
    criteria = shapes.encode(_CRITERIA, rule)
    if "kmsKeyID" in rule["destination"]:
        criteria["SseKmsEncryptedObjects"] = _ON
    if criteria:
        document["SourceSelectionCriteria"] = criteria
    if rule["destination"].get("replicationTimeControl"):
        document["Destination"]["Metrics"] = _ON | {"EventThreshold": _FIFTEEN_MINUTES}
    return document


def _decode_rule(place: int, document: Json) -> Json:
    # A rule in the older form has no filter and no priority, and copies delete markers.
    older = {"priority": place, "deleteMarkerReplication": True}
    implied = {"priority": 0} if "Filter" in document else older
    criteria = shapes.decode(_CRITERIA, document.get("SourceSelectionCriteria", {}))
    return implied | shapes.decode(_RULE, document) | shapes.decode_filter(document) | criteria


def _keep_undeclared(rule: Json, before: Json) -> None:
    """Puts back the parts of a rule that the spec has no field for."""
    old_filter = before.get("Filter", {})
    if excluded := old_filter.get("And", old_filter).get("Not"):
        others = shapes.conditions_of(rule)
        both = {key: value for key, value in others.items() if value} | {"Not": excluded}
        rule["Filter"] = {"And": both} if len(both) > 1 else both
    if "ExistingObjectReplication" in before:
        rule["ExistingObjectReplication"] = before["ExistingObjectReplication"]
    if key := rule["Destination"].get("EncryptionConfiguration"):
        old_key = before.get("Destination", {}).get("EncryptionConfiguration", {})
        rule["Destination"]["EncryptionConfiguration"] = old_key | key


def _destinations(value: Json) -> set[str]:
    return {rule["destination"]["bucketARN"] for rule in value.get("rules", ())}


def _rules_that_copy_nothing(value: Json, encryption: Json) -> Iterator[Refusal]:
    """Yields the rules that name no key for the copies, if the bucket is under KMS.

    S3 accepts a rule without a key for the copies, and skips every object under a KMS key.
    """
    if encryption.keys() & {"keyRef", "kmsKeyID"} or "kms" in encryption.get("algorithm", ""):
        for index, rule in enumerate(value.get("rules", ())):
            has_key = rule["destination"].keys() & {"keyRef", "kmsKeyID"}
            if not has_key and rule.get("status") != "Disabled":
                message = (
                    "the bucket is encrypted with KMS, and S3 copies such objects only under a "
                    "rule that names a key for the copies: set keyRef or kmsKeyID here"
                )
                yield Refusal(("rules", index, "destination"), message)


class Replication(BucketSetting):
    name = "replication"
    exposes = (Names,)
    default: Any = {}
    actions = ("s3:GetReplicationConfiguration", "s3:PutReplicationConfiguration")
    passes_role = True
    get, put, delete = "GetBucketReplication", "PutBucketReplication", "DeleteBucketReplication"
    parameter = answer = "ReplicationConfiguration"
    absent = ("ReplicationConfigurationNotFoundError",)

    def encode(self, value: Any) -> Json:
        rules = [_encode_rule(*numbered) for numbered in enumerate(value.get("rules", ()))]
        return {"Role": value["roleARN"], "Rules": rules} if rules else {}

    def decode(self, document: Json) -> Any:
        rules = [_decode_rule(*numbered) for numbered in enumerate(document.get("Rules", ()))]
        return {"roleARN": document["Role"], "rules": rules} if rules else {}

    def reads(self, desired: Desired) -> tuple[str, ...]:
        has_rules = desired.settings.get(self.name, {}).get("rules")
        return (self.name, "encryption") if has_rules else super().reads(desired)

    def goal(self, desired: Desired, observed: Mapping[str, Any]) -> Any:
        """Returns the declared rules. Raises if one would copy nothing, even if AWS has it."""
        kept = {} if "encryption" in desired.reset else observed.get("encryption", {})
        encryption = desired.spec.get("encryption", kept)
        for refusal in _rules_that_copy_nothing(desired.settings.get(self.name, {}), encryption):
            place = spell((self.name, *refusal.path))
            raise Permanent(Stalled.INVALID_SPEC, f"{place}: {refusal.message}.")
        return super().goal(desired, observed)

    def same(self, goal: Any, observed: Any) -> bool:
        return goal.get("roleARN") == observed.get("roleARN") and same_in_any_order(
            goal.get("rules", []), observed.get("rules", [])
        )

    def risk(self, old: Any, new: Any) -> Risk | None:
        return Risk.OPENS_ACCESS if _destinations(new) - _destinations(old) else None

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        return ("versioning",) if new else ()

    async def put_parameters(
        self, resource: AwsResource, value: Any, written: Mapping[str, Any]
    ) -> Json:
        document = self.encode(value)
        current = {rule.get("ID"): rule for rule in (await self.fetch(resource)).get("Rules", ())}
        for rule in document["Rules"]:
            _keep_undeclared(rule, current.get(rule["ID"], {}))
        return {self.parameter: document}

    def refusals(self, value: Any, spec: Json, name: str) -> Iterator[Refusal]:
        yield from _rules_that_copy_nothing(value, spec.get("encryption", {}))
        priorities = set()
        for index, rule in enumerate(value.get("rules", ())):
            if (priority := rule.get("priority", index)) in priorities:
                message = f"an earlier rule has priority {priority}: give each rule its own"
                yield Refusal(("rules", index, "priority"), message)
            priorities.add(priority)
            if rule.get("deleteMarkerReplication") and rule.get("filter", {}).get("tags"):
                message = "delete markers have no tags: remove this, or the tag filter"
                yield Refusal(("rules", index, "deleteMarkerReplication"), message)
            if name and rule["destination"].get("bucketARN", "").endswith(f":{name}"):
                message = "a bucket cannot replicate to itself: name another"
                yield Refusal(("rules", index, "destination"), message)

    def refusals_between(self, goal: Any, desired: Desired) -> Iterator[Refusal]:
        for bucket in desired.targets_of(self.name, "bucketRef"):
            versioning = bucket.declared.get("versioning")
            if versioning is False or (versioning is None and bucket.is_new):
                message = "takes no copies without versioning: give it versioning: true"
                yield Refusal(bucket.path, f"{bucket.label} {message}", is_doubt=versioning is None)

    def exposure(self, value: Any) -> Iterator[Fact]:
        for index, rule in enumerate(value.get("rules", ())):
            path = ("rules", index, "destination")
            yield from resources_in(path, rule["destination"], "bucketARN")
            yield from customer_key_in(path, rule["destination"])
