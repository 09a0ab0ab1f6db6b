"""How SNS retries deliveries over HTTP, which both a topic and a subscription can say."""

from typing import Any

from setpoint.providers.aws.attributes import (
    JsonAttribute,
)
from setpoint.providers.aws.sns.documents import meaning

# SNS fills the keys that a delivery policy leaves out with these values, or with null.
_FILLED_IN = {
    "backoffFunction": "linear",
    "disableSubscriptionOverrides": False,
    "guaranteed": False,
    "headerContentType": "text/plain; charset=UTF-8",
    "numMaxDelayRetries": 0,
    "numMinDelayRetries": 0,
    "numNoDelayRetries": 0,
}


def _without_filled_in(policy: Any) -> Any:
    if not isinstance(policy, dict):
        return policy
    pruned = {key: _without_filled_in(value) for key, value in policy.items()}
    return {k: v for k, v in pruned.items() if v not in (None, {}, _FILLED_IN.get(k))}


class DeliveryPolicy(JsonAttribute):
    name = "deliveryPolicy"
    exposes = ()
    attribute = "DeliveryPolicy"

    def same(self, goal: Any, observed: Any) -> bool:
        return meaning(_without_filled_in(goal)) == meaning(_without_filled_in(observed))
