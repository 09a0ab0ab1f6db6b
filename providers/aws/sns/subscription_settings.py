"""A subscription's settings."""

from typing import Any

from setpoint.providers.aws.attributes import (
    Attributes,
    Scalar,
)
from setpoint.providers.aws.dead_letters import DeadLetterSetting
from setpoint.providers.aws.sns.archive import REPLAY, ReplayStatus
from setpoint.providers.aws.sns.delivery_policy import DeliveryPolicy
from setpoint.providers.aws.sns.filters import FILTER_POLICY, FILTER_SCOPE
from setpoint.providers.state import Arn, Desired


class RawDelivery(Scalar):
    affects_clients = True


class SubscriptionRole(Scalar):
    passes_role = True


class SubscriptionDeadLetter(DeadLetterSetting):
    def encode(self, value: Any) -> Attributes:
        return super().encode(value and {"deadLetterTargetArn": value["queueARN"]})

    def decode(self, document: Attributes) -> Any:
        policy = super().decode(document)
        return policy and {"queueARN": policy["deadLetterTargetArn"]}

    def source(self, desired: Desired) -> Arn:
        # It must be FIFO if the subscribed queue is. A FIFO topic also feeds standard queues.
        spec, topic = desired.spec, Arn.parse(desired.spec["topicARN"])
        to_queue = spec.get("protocol", "sqs") == "sqs"
        name = Arn.parse(spec["endpoint"]).name if to_queue else topic.name
        return topic._replace(account_id=desired.target.account_id, name=name)


SETTINGS = (
    SubscriptionRole("subscriptionRoleARN", "SubscriptionRoleArn", ""),
    RawDelivery("rawMessageDelivery", "RawMessageDelivery", False),
    FILTER_POLICY,
    FILTER_SCOPE,
    SubscriptionDeadLetter(),
    DeliveryPolicy(),
    REPLAY,
    ReplayStatus(),
)
