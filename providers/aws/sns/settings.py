"""The settings of topics and subscriptions."""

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
from setpoint.providers.aws.dead_letters import check_dead_letter_queue
from setpoint.providers.aws.sns.archive import ARCHIVE, REPLAY, ReplayStatus
from setpoint.providers.aws.sns.data_protection import DataProtectionPolicy
from setpoint.providers.aws.sns.delivery_status import DeliveryStatusLogging
from setpoint.providers.aws.sns.documents import meaning
from setpoint.providers.aws.sns.filter_checks import filter_refusals
from setpoint.providers.errors import Permanent
from setpoint.providers.policy.comparison import same_policy
from setpoint.providers.policy.document import to_text
from setpoint.providers.policy.exposure.facts import EncryptsWith, Fact, Names
from setpoint.providers.policy.exposure.resources import in_fields, key_level, key_of
from setpoint.providers.policy.preflight.policies import topic_policy
from setpoint.providers.policy.preflight.refusal import Refusal
from setpoint.providers.setting import LEAVE
from setpoint.providers.state import Arn, Desired, Risk, Step, Target

_DEFAULT_ACTIONS = (
    "GetTopicAttributes", "SetTopicAttributes", "AddPermission", "RemovePermission", "DeleteTopic",
    "Subscribe", "ListSubscriptionsByTopic", "Publish",
)  # fmt: skip
# SNS fills the keys that a delivery policy leaves out with these values, or with null.
_DELIVERY_FILLING = {
    "backoffFunction": "linear",
    "disableSubscriptionOverrides": False,
    "guaranteed": False,
    "headerContentType": "text/plain; charset=UTF-8",
    "numMaxDelayRetries": 0,
    "numMinDelayRetries": 0,
    "numNoDelayRetries": 0,
}


def default_policy(arn: str, *more_actions: str) -> Json:
    statement = {
        "Sid": "__default_statement_ID",
        "Effect": "Allow",
        "Principal": {"AWS": "*"},
        "Action": [f"SNS:{action}" for action in (*_DEFAULT_ACTIONS, *more_actions)],
        "Resource": arn,
        "Condition": {"StringEquals": {"AWS:SourceOwner": Arn.parse(arn).account_id}},
    }
    return {"Version": "2008-10-17", "Id": "__default_policy_ID", "Statement": [statement]}


class TopicPolicy(AccessPolicy[AttributedResource], JsonAttribute):
    """A topic always has a policy, so `{}` stands for the one that AWS gives it."""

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
        yield EncryptsWith((), key_level(value))
        yield from key_of((), value)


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


def _without_filling(policy: Any) -> Any:
    if not isinstance(policy, dict):
        return policy
    pruned = {key: _without_filling(value) for key, value in policy.items()}
    return {k: v for k, v in pruned.items() if v not in (None, {}, _DELIVERY_FILLING.get(k))}


class DeliveryPolicy(JsonAttribute):
    name = "deliveryPolicy"
    exposes = ()
    attribute = "DeliveryPolicy"

    def same(self, goal: Any, observed: Any) -> bool:
        return meaning(_without_filling(goal)) == meaning(_without_filling(observed))


def _is_nested(filter_policy: Json) -> bool:
    return any(isinstance(value, dict) for value in filter_policy.values()) or any(
        _is_nested(branch) for branch in filter_policy.get("$or", ()) if isinstance(branch, dict)
    )


def _scope_goes_first(coming: Step) -> bool:
    """Says whether the scope must be written before this change of the filter.

    Under the wrong scope, SNS refuses a nested filter, and a first filter drops messages.
    """
    return bool(coming.new) and (not coming.old or _is_nested(coming.new))


class FilterPolicy(JsonAttribute):
    name = "filterPolicy"
    affects_clients = True
    exposes = ()
    attribute = "FilterPolicy"
    in_create = True  # Or else unfiltered messages would slip through.

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        return ("filterPolicyScope",) if _scope_goes_first(steps[self.name]) else ()

    def same(self, goal: Any, observed: Any) -> bool:
        # Under `numeric`, each operator is followed by its operand.
        return meaning(goal, ordered=["numeric"]) == meaning(observed, ordered=["numeric"])

    def risk(self, old: Any, new: Any) -> Risk | None:
        # Without its filter, the subscriber gets what was kept from it.
        return Risk.LOSES_DATA if new else Risk.OPENS_ACCESS if old else None

    async def write(
        self, resource: AttributedResource, value: Any, written: Mapping[str, Any]
    ) -> None:
        await resource.set_attributes({self.attribute: to_text(value)})

    def refusals(self, value: Any, spec: Json, name: str) -> Iterator[Refusal]:
        return filter_refusals(value, spec)


class RawDelivery(Scalar):
    affects_clients = True


class FilterPolicyScope(Scalar):
    """Whether the filter is matched against a message's attributes or its body.

    SNS hides the scope while there is no filter, so then it is neither compared nor written.
    """

    affects_clients = True

    def reads(self, desired: Desired) -> tuple[str, ...]:
        involved = super().reads(desired) or desired.settings.get("filterPolicy")
        return (self.name, "filterPolicy") if involved else ()

    def goal(self, desired: Desired, observed: Mapping[str, Any]) -> Any:
        coming = FILTER_POLICY.goal(desired, observed)
        if not (observed.get("filterPolicy") if coming is LEAVE else coming):
            return LEAVE
        goal = super().goal(desired, observed)
        # An earlier filter may have left a scope behind, which the new filter would inherit.
        return self.default if goal is LEAVE and observed[self.name] is None else goal

    def decode(self, document: Attributes) -> Any:
        return super().decode(document) if FILTER_POLICY.decode(document) else None

    def wanted(self, value: Any, desired: Desired) -> Any:
        return value

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        coming = steps.get("filterPolicy")
        return ("filterPolicy",) if coming and not _scope_goes_first(coming) else ()


class SubscriptionRole(Scalar):
    passes_role = True


class SubscriptionDeadLetter(JsonAttribute):
    name = "deadLetter"
    exposes = (Names,)
    attribute = "RedrivePolicy"

    def encode(self, value: Any) -> Attributes:
        return super().encode(value and {"deadLetterTargetArn": value["queueARN"]})

    def decode(self, document: Attributes) -> Any:
        policy = super().decode(document)
        return policy and {"queueARN": policy["deadLetterTargetArn"]}

    def risk(self, old: Any, new: Any) -> Risk | None:
        return Risk.LOSES_DATA if old and not new else None  # SNS discards what it cannot deliver.

    def wanted(self, value: Any, desired: Desired) -> Any:
        if value:
            # It must be FIFO if the subscribed queue is. A FIFO topic also feeds standard queues.
            spec, topic = desired.spec, Arn.parse(desired.spec["topicARN"])
            to_queue = spec.get("protocol", "sqs") == "sqs"
            name = Arn.parse(spec["endpoint"]).name if to_queue else topic.name
            source = topic._replace(account_id=desired.target.account_id, name=name)
            check_dead_letter_queue(value["queueARN"], source)
        return super().wanted(value, desired)

    def exposure(self, value: Any) -> Iterator[Fact]:
        return in_fields((), value, "queueARN")


FILTER_POLICY = FilterPolicy()

TOPIC_SETTINGS = (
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
SUBSCRIPTION_SETTINGS = (
    SubscriptionRole("subscriptionRoleARN", "SubscriptionRoleArn", ""),
    RawDelivery("rawMessageDelivery", "RawMessageDelivery", False),
    FILTER_POLICY,
    FilterPolicyScope("filterPolicyScope", "FilterPolicyScope", "MessageAttributes"),
    SubscriptionDeadLetter(),
    DeliveryPolicy(),
    REPLAY,
    ReplayStatus(),
)
