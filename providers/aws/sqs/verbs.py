"""What an Access may be allowed on a queue."""

from collections.abc import Iterator

from setpoint.providers.aws.permits import Permit
from setpoint.providers.aws.verbs import Use, Verb, on_itself

_FIND = ("sqs:GetQueueAttributes", "sqs:GetQueueUrl")
_MOVE = (
    "sqs:StartMessageMoveTask",
    "sqs:ListMessageMoveTasks",
    "sqs:CancelMessageMoveTask",
    "sqs:ListDeadLetterSourceQueues",
    "sqs:ReceiveMessage",
    "sqs:DeleteMessage",
)


def _redrive(use: Use) -> Iterator[Permit]:
    """Yields the permits for a move task, which receives and sends in its caller's name."""
    yield from on_itself(*_MOVE, *_FIND)(use)
    yield from (Permit("sqs:SendMessage", source) for source in use.senders)


VERBS = {
    "send": Verb(
        on_itself("sqs:SendMessage", *_FIND), on_key=("kms:GenerateDataKey", "kms:Decrypt")
    ),
    # A dead letter stays encrypted under the key of the queue that it came from.
    "consume": Verb(
        on_itself("sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:ChangeMessageVisibility", *_FIND),
        on_key=("kms:Decrypt",),
        on_earlier_key=("kms:Decrypt",),
    ),
    "monitor": Verb(on_itself(*_FIND, "sqs:ListQueueTags")),
    "purge": Verb(on_itself("sqs:PurgeQueue", *_FIND)),
    "redrive": Verb(
        _redrive, on_key=("kms:Decrypt",), on_earlier_key=("kms:GenerateDataKey", "kms:Decrypt")
    ),
}
