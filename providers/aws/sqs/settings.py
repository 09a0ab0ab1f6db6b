"""A queue's settings."""

from collections.abc import Iterator, Mapping
from typing import Any

from setpoint.crds.base import Json
from setpoint.providers.aws.access_policy import AccessPolicy
from setpoint.providers.aws.attributes import (
    AttributedResource,
    Attributes,
    AttributeSetting,
    JsonAttribute,
    Scalar,
)
from setpoint.providers.aws.dead_letters import DeadLetterSetting
from setpoint.providers.errors import NotYet
from setpoint.providers.policy.exposure.facts import EncryptsWith, Fact, Names, Strength
from setpoint.providers.policy.exposure.resources import customer_key_in, key_strength, named
from setpoint.providers.policy.preflight.policies import queue_policy
from setpoint.providers.policy.preflight.refusal import Refusal
from setpoint.providers.setting import LEAVE
from setpoint.providers.state import UNKNOWN, Arn, Desired, Risk, Step

_LIMIT = "fifoThroughputLimit"


class Retention(Scalar):
    def goal(self, desired: Desired, observed: Mapping[str, Any]) -> Any:
        if self.name not in desired.reset:
            return super().goal(desired, observed)
        # A reset never shortens it, and a read that lags may hide a longer one.
        last_written = desired.pending_writes.get(self.name, 0)
        if last_written is UNKNOWN:
            raise NotYet("Waiting until AWS's reads are sure to show the last change.")
        return self.default if max(observed[self.name], last_written) <= self.default else LEAVE

    def risk(self, old: Any, new: Any) -> Risk | None:
        return Risk.LOSES_DATA if new < old else None


class DeduplicationScope(Scalar):
    def goal(self, desired: Desired, observed: Mapping[str, Any]) -> Any:
        # SQS refuses the default scope beside a limit per group, which may not be ours to change.
        is_needed = observed.get(_LIMIT) == "perMessageGroupId" and not (
            _LIMIT in desired.settings or _LIMIT in desired.reset
        )
        return (
            LEAVE if is_needed and self.name in desired.reset else super().goal(desired, observed)
        )

    def reads(self, desired: Desired) -> tuple[str, ...]:
        return (self.name, _LIMIT) if self.name in desired.reset else super().reads(desired)

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        return (_LIMIT,) if new == "queue" else ()


class ThroughputLimit(Scalar):
    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        return ("deduplicationScope",) if new == "perMessageGroupId" else ()


class Encryption(AttributeSetting):
    name = "encryption"
    exposes = (EncryptsWith, Names)
    default = {"type": "SQS"}
    in_create = True

    def encode(self, value: Any) -> Attributes:
        # Always both: SQS refuses a key beside its own encryption, and clears neither by itself.
        by_sqs = value.get("type", "SQS") == "SQS" and "kmsKeyID" not in value
        attributes = {
            "SqsManagedSseEnabled": "true" if by_sqs else "false",
            "KmsMasterKeyId": value.get("kmsKeyID", ""),
        }
        if "kmsKeyID" in value:
            attributes["KmsDataKeyReusePeriodSeconds"] = str(value.get("dataKeyReuseSeconds", 300))
        return attributes

    def decode(self, document: Attributes) -> Any:
        if key := document.get("KmsMasterKeyId"):
            reuse = int(document.get("KmsDataKeyReusePeriodSeconds") or 300)
            return {"type": "KMS", "kmsKeyID": key, "dataKeyReuseSeconds": reuse}
        return {"type": "SQS" if document.get("SqsManagedSseEnabled") == "true" else "None"}

    def exposure(self, value: Any) -> Iterator[Fact]:
        own = Strength.NONE if value.get("type") == "None" else Strength.AWS_KEY
        yield EncryptsWith((), max(own, key_strength(value)))
        yield from customer_key_in((), value)


class DeadLetter(DeadLetterSetting):
    def encode(self, value: Any) -> Attributes:
        return super().encode(
            value
            and {
                "deadLetterTargetArn": value["queueARN"],
                "maxReceiveCount": value.get("maxReceiveCount", 10),
            }
        )

    def decode(self, document: Attributes) -> Any:
        policy = super().decode(document)
        return policy and {
            "queueARN": policy["deadLetterTargetArn"],
            "maxReceiveCount": int(policy.get("maxReceiveCount", 10)),
        }

    def source(self, desired: Desired) -> Arn:
        return desired.target.arn("sqs")

    def refusals_between(self, goal: Any, desired: Desired) -> Iterator[Refusal]:
        for queue in desired.targets_of(self.name, "queueRef"):
            allow = queue.declared.get("redriveAllow") or {}
            is_open = allow.get("permission", "allowAll") == "allowAll"
            if not (is_open or allow.get("sourceQueueARNs")):
                # SQS asks only when the setting is written, so one that is in place keeps working.
                message = f"{queue.label} takes no queue's dead letters: change its redriveAllow"
                yield Refusal(queue.path, message, is_doubt=True)


class RedriveAllow(JsonAttribute):
    name = "redriveAllow"
    exposes = (Names,)
    attribute = "RedriveAllowPolicy"
    default = {"permission": "allowAll"}

    def encode(self, value: Any) -> Attributes:
        permission = value.get("permission", "allowAll")
        if sources := value.get("sourceQueueARNs"):
            return super().encode({"redrivePermission": permission, "sourceQueueArns": sources})
        # SQS refuses `byQueue` with no queue, which means the same as `denyAll`.
        return super().encode({} if permission == "allowAll" else {"redrivePermission": "denyAll"})

    def decode(self, document: Attributes) -> Any:
        policy = super().decode(document)
        value = {"permission": policy.get("redrivePermission", "allowAll")}
        if sources := policy.get("sourceQueueArns"):
            value["sourceQueueARNs"] = sorted(set(sources))
        return value

    def risk(self, old: Any, new: Any) -> Risk | None:
        added = set(new.get("sourceQueueARNs", ())) - set(old.get("sourceQueueARNs", ()))
        opens = old != self.default and (new == self.default or added)
        return Risk.OPENS_ACCESS if opens else None

    def exposure(self, value: Any) -> Iterator[Fact]:
        for index, arn in enumerate(value.get("sourceQueueARNs", ())):
            yield named(("sourceQueueARNs", index), arn)


class Policy(AccessPolicy[AttributedResource], JsonAttribute):
    attribute = "Policy"
    service = "sqs"

    def refusals(self, value: Any, spec: Json, name: str) -> Iterator[Refusal]:
        return queue_policy(value, name)


SETTINGS = (
    Scalar("contentBasedDeduplication", "ContentBasedDeduplication", False),
    DeduplicationScope("deduplicationScope", "DeduplicationScope", "queue"),
    ThroughputLimit(_LIMIT, "FifoThroughputLimit", "perQueue"),
    Scalar("visibilityTimeoutSeconds", "VisibilityTimeout", 30),
    Retention("messageRetentionSeconds", "MessageRetentionPeriod", 345600),
    Scalar("delaySeconds", "DelaySeconds", 0),
    Scalar("receiveWaitSeconds", "ReceiveMessageWaitTimeSeconds", 0),
    Scalar("maximumMessageBytes", "MaximumMessageSize", 1048576),
    Encryption(),
    DeadLetter(),
    RedriveAllow(),
    Policy(),
)
