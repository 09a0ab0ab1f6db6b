"""What the `deadLetter` settings of a queue and of a subscription share."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

from setpoint.crds.names import FIFO_SUFFIX
from setpoint.crds.status import Stalled
from setpoint.providers.aws.attributes import JsonAttribute
from setpoint.providers.errors import Permanent
from setpoint.providers.policy.exposure.facts import Fact, Names
from setpoint.providers.policy.exposure.resources import resources_in
from setpoint.providers.state import Arn, Desired, Risk


class DeadLetterSetting(JsonAttribute):
    """The queue that takes the messages which keep failing."""

    name = "deadLetter"
    exposes = (Names,)
    attribute = "RedrivePolicy"

    @abstractmethod
    def source(self, desired: Desired) -> Arn:
        """Returns the ARN whose account, region and FIFO type that queue must share."""

    def wanted(self, value: Any, desired: Desired) -> Any:
        if value:
            _check_queue(value["queueARN"], self.source(desired))
        return super().wanted(value, desired)

    def risk(self, old: Any, new: Any) -> Risk | None:
        # Without the queue, a failing message expires in SQS, and is discarded by SNS.
        return Risk.LOSES_DATA if old and not new else None

    def exposure(self, value: Any) -> Iterator[Fact]:
        return resources_in((), value, "queueARN")


def _check_queue(arn: str, source: Arn) -> None:
    queue = Arn.parse(arn)
    if (queue.region, queue.account_id) != (source.region, source.account_id):
        problem = f"must be in account {source.account_id} and region {source.region}"
    elif queue.name.endswith(FIFO_SUFFIX) != source.name.endswith(FIFO_SUFFIX):
        kind = "FIFO" if source.name.endswith(FIFO_SUFFIX) else "standard"
        problem = f"must be a {kind} queue, like {source.name}"
    elif queue == source:
        problem = "cannot be the queue itself"
    else:
        return
    raise Permanent(
        Stalled.INVALID_SPEC, f"The dead-letter queue {queue.name} {problem}. Name another."
    )
