"""SQS's own way of moving a dead-letter queue's messages, which goes on without its caller."""

from typing import Any

from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.errors import ProviderError
from setpoint.providers.state import Arn

NO_SOURCE = "CouldNotDetermineMessageSource"


class NoQueueFeedsIt(Exception):
    """SQS has refused a move, since the source is no other queue's dead-letter queue."""


@frozen
class MoveTask:
    status: str
    started: int
    """When it started. That tells tasks apart, since SQS shows only a running one's handle."""
    handle: str | None
    moved: int
    to_move: int | None
    destination: str | None
    failure: str

    @property
    def is_active(self) -> bool:
        return self.status in ("RUNNING", "CANCELLING")


@frozen
class MoveTasks:
    """The tasks that move messages out of one dead-letter queue."""

    session: AwsSession
    source_arn: str

    async def newest(self) -> MoveTask | None:
        answer = await self._call("ListMessageMoveTasks", SourceArn=self.source_arn)
        if not (entry := next(iter(answer.get("Results", ())), None)):
            return None
        return MoveTask(
            entry["Status"],
            entry["StartedTimestamp"],
            entry.get("TaskHandle"),
            entry.get("ApproximateNumberOfMessagesMoved", 0),
            entry.get("ApproximateNumberOfMessagesToMove"),
            entry.get("DestinationArn"),
            entry.get("FailureReason", ""),
        )

    async def start(self, destination_arn: str | None, rate: int | None) -> str:
        """Returns the task's handle. With no destination, each message returns to its source."""
        wishes = {"DestinationArn": destination_arn, "MaxNumberOfMessagesPerSecond": rate}
        given = {name: value for name, value in wishes.items() if value}
        try:
            answer = await self._call("StartMessageMoveTask", SourceArn=self.source_arn, **given)
        except ProviderError as error:
            if "must be configured as a dead letter queue" in str(error).lower():
                raise NoQueueFeedsIt from None
            raise
        return str(answer["TaskHandle"])

    async def cancel(self, handle: str) -> None:
        await self._call("CancelMessageMoveTask", TaskHandle=handle)

    async def _call(self, operation: str, **parameters: Any) -> Json:
        region = Arn.parse(self.source_arn).region
        return await self.session.call("sqs", region, operation, **parameters)
