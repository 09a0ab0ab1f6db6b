"""A topic's settings."""

from collections.abc import Iterator, Mapping
from typing import Any

from setpoint.crds.base import Json
from setpoint.crds.status import Stalled
from setpoint.providers.aws.access_policy import AccessPolicy
from setpoint.providers.aws.attributes import (
    AttributedResource,
    Attributes,
    AttributeSetting,
    JsonAttribute,
    Scalar,
)
from setpoint.providers.aws.sns.archive import ARCHIVE
from setpoint.providers.aws.sns.data_protection import DataProtectionPolicy
from setpoint.providers.aws.sns.delivery_policy import DeliveryPolicy
from setpoint.providers.aws.sns.delivery_status import DeliveryStatusLogging
from setpoint.providers.errors import Permanent
from setpoint.providers.policy.comparison import same_policy
from setpoint.providers.policy.document import OLDER_VERSION
from setpoint.providers.policy.exposure.facts import EncryptsWith, Fact, Names
from setpoint.providers.policy.exposure.resources import customer_key_in, key_strength
from setpoint.providers.policy.preflight.policies import topic_policy
from setpoint.providers.policy.preflight.refusal import Refusal
from setpoint.providers.setting import LEAVE
from setpoint.providers.state import Arn, Desired, Target

_DEFAULT_ACTIONS = (
    "GetTopicAttributes", "SetTopicAttributes", "AddPermission", "RemovePermission", "DeleteTopic",
    "Subscribe", "ListSubscriptionsByTopic", "Publish",
)  # fmt: skip


def default_policy(arn: str, *more_actions: str) -> Json:
    """Returns the policy that SNS gives a new topic."""
    statement = {
        "Sid": "__default_statement_ID",
        "Effect": "Allow",
        "Principal": {"AWS": "*"},
        "Action": [f"SNS:{action}" for action in (*_DEFAULT_ACTIONS, *more_actions)],
        "Resource": arn,
        "Condition": {"StringEquals": {"AWS:SourceOwner": Arn.parse(arn).account_id}},
    }
    return {"Version": OLDER_VERSION, "Id": "__default_policy_ID", "Statement": [statement]}


class TopicPolicy(AccessPolicy[AttributedResource], JsonAttribute):
    """A topic's policy. A topic always has one, so `{}` stands for the one that AWS gives it."""

    attribute = "Policy"
    service = "sns"

    def implicit(self, target: Target) -> Json:
        return default_policy(self.arn_of(target))

    def decode(self, document: Attributes) -> Any:
        policy, arn = super().decode(document), document.get("TopicArn")
        return _unless_default(policy, arn) if arn else policy  # What `encode` gives has no ARN.

    def wanted(self, value: Any, desired: Desired) -> Any:
        return _unless_default(super().wanted(value, desired), self.arn_of(desired.target))

    async def write(
        self, resource: AttributedResource, value: Any, written: Mapping[str, Any]
    ) -> None:
        await super().write(resource, self.in_effect(value, resource.target), written)

    def refusals(self, value: Any, spec: Json, name: str) -> Iterator[Refusal]:
        return topic_policy(value, name)


def _unless_default(policy: Json, arn: str) -> Json:
    defaults = default_policy(arn), default_policy(arn, "Receive")  # Older topics have the second.
    return {} if any(same_policy(policy, default) for default in defaults) else policy


class TopicEncryption(AttributeSetting):
    name = "encryption"
    exposes = (EncryptsWith, Names)
    default: Any = {}
    in_create = True

    def encode(self, value: Any) -> Attributes:
        return {"KmsMasterKeyId": value.get("kmsKeyID", "")}

    def decode(self, document: Attributes) -> Any:
        return {"kmsKeyID": key} if (key := document.get("KmsMasterKeyId")) else {}

    def exposure(self, value: Any) -> Iterator[Fact]:
        yield EncryptsWith((), key_strength(value))
        yield from customer_key_in((), value)


class ThroughputScope(Scalar):
    """Whether a FIFO topic's limits count for the topic or for each message group.

    SNS cannot go back from `MessageGroup`, so dropping the field resets nothing.
    """

    def goal(self, desired: Desired, observed: Mapping[str, Any]) -> Any:
        goal = desired.settings.get(self.name, LEAVE)
        if goal == self.default != observed[self.name]:
            raise Permanent(
                Stalled.UNSUPPORTED,
                "SNS cannot take a topic back from MessageGroup to Topic. "
                "Put MessageGroup back, or remove the field.",
            )
        return goal


SETTINGS = (
    Scalar("contentBasedDeduplication", "ContentBasedDeduplication", False),
    Scalar("displayName", "DisplayName", ""),
    TopicEncryption(),
    DeliveryPolicy(),
    Scalar("maximumMessageBytes", "MaximumMessageSize", 262144),
    Scalar("signatureVersion", "SignatureVersion", 1),
    Scalar("tracingConfig", "TracingConfig", "PassThrough"),
    ThroughputScope("fifoThroughputScope", "FifoThroughputScope", "Topic"),
    ARCHIVE,
    DeliveryStatusLogging(),
    DataProtectionPolicy(),
    TopicPolicy(),
)
