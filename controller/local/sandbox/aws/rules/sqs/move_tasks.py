"""SQS's move tasks, which moto lacks. A task advances whenever SQS is called."""

import math
import re
import time
import uuid
from dataclasses import dataclass, field
from typing import Any

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply, json_reply
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.sqs.sending import enqueue
from setpoint.controller.local.sandbox.aws.stores.messages import Message, MessageStore, Visibility

book = Book()
FASTEST = 500


@dataclass
class Task:
    asked: dict[str, Any]
    to_move: int
    started: float = field(default_factory=time.time)
    handle: str = field(default_factory=lambda: uuid.uuid4().hex)
    status: str = "RUNNING"
    moved: int = 0
    failure: str = ""

    def advance(self) -> None:
        source = backend.find_queue(self.asked["SourceArn"])
        rate = self.asked.get("MaxNumberOfMessagesPerSecond", FASTEST)
        due = min(self.to_move, rate * (1 + int(time.time() - self.started)))
        store = backend.messages(source) if source else MessageStore(fifo=False)
        for message in store.deliverable(due - self.moved):
            goal = self.asked.get("DestinationArn") or message.system.get(
                "DeadLetterQueueSourceArn"
            )
            if not (destination := backend.find_queue(goal or "")):
                gone = "AWS.SimpleQueueService.NonExistentQueue"
                self.status = "FAILED"
                self.failure = gone if goal else "CouldNotDetermineMessageSource"
                return
            store.remove(message)
            enqueue(destination, _as_new(message))
            self.moved += 1
        if self.moved == self.to_move or not store.can_deliver:
            self.status = "COMPLETED"

    def entry(self) -> dict[str, Any]:
        return {
            **self.asked,
            "Status": self.status,
            "StartedTimestamp": int(self.started * 1000),
            "ApproximateNumberOfMessagesMoved": self.moved,
            "ApproximateNumberOfMessagesToMove": self.to_move,
            **({"TaskHandle": self.handle} if self.status == "RUNNING" else {}),
            **({"FailureReason": self.failure} if self.failure else {}),
        }


def _as_new(message: Message) -> Message:
    system = {k: v for k, v in message.system.items() if k != "DeadLetterQueueSourceArn"}
    return Message(message.body, time.time(), message.attributes, system)


def tasks_by_source(call: Call) -> dict[str, list[Task]]:
    """Returns the tasks by the ARN of their source queue, the newest first."""
    return call.state.memory("moveTasks")


def next_step_in(call: Call) -> float:
    """The seconds until a task may move more, which a long poll must not sleep through."""
    return (
        1.0
        if any(task.status == "RUNNING" for task, *_ in tasks_by_source(call).values())
        else math.inf
    )


def _own_queue(call: Call, parameter: str) -> Any:
    queue = backend.find_queue(str(call.params.get(parameter)))
    if not queue or (queue.account_id, queue.region) != (call.account, call.region):
        message = f"The resource that you specified for the {parameter} parameter doesn't exist."
        raise Refusal("ResourceNotFoundException", message, 404)
    return queue


@book.on("sqs:*")
def tasks_move_at_their_rate(call: Call) -> None:
    """A task moves each message as a new one, by default back to the queue that it came from.

    Without a destination, a message that came from no queue fails the task.
    """
    for newest, *_ in tasks_by_source(call).values():
        if newest.status == "CANCELLING":
            newest.status = "CANCELLED"
        elif newest.status == "RUNNING":
            newest.advance()


@book.on("sqs:StartMessageMoveTask")
def a_dead_letter_queue_has_one_task_at_a_time(call: Call) -> Reply:
    """The source is another queue's dead-letter queue with no active task; the rate is 1 to 500."""
    source, rate = _own_queue(call, "SourceArn"), call.params.get("MaxNumberOfMessagesPerSecond", 1)
    to = _own_queue(call, "DestinationArn") if "DestinationArn" in call.params else source
    earlier = tasks_by_source(call).get(source.queue_arn, [])
    if not backend.sources_of(source):
        reason = "Source queue must be configured as a Dead Letter Queue."
    elif to.fifo_queue != source.fifo_queue:
        reason = "The source and the destination must be of the same type."
    elif not 1 <= rate <= FASTEST:
        reason = f"MaxNumberOfMessagesPerSecond must be from 1 to {FASTEST}."
    elif earlier and earlier[0].status == "RUNNING":
        reason = (
            "There is already a task running. Only one active task is allowed for a source queue "
            "arn at a given time."
        )
    else:
        task = Task(dict(call.params), backend.messages(source).counts[Visibility.VISIBLE])
        tasks_by_source(call)[source.queue_arn] = [task, *earlier[:9]]
        task.advance()
        return json_reply({"TaskHandle": task.handle})
    raise Refusal("InvalidParameterValue", reason)


@book.on("sqs:ListMessageMoveTasks")
def the_newest_task_is_listed_first(call: Call) -> Reply:
    """Only the newest task is listed unless more are asked for. A running one shows its handle."""
    tasks = tasks_by_source(call).get(_own_queue(call, "SourceArn").queue_arn, [])
    return json_reply({"Results": [t.entry() for t in tasks[: call.params.get("MaxResults", 1)]]})


@book.on("sqs:CancelMessageMoveTask")
def only_a_running_task_is_cancelled(call: Call) -> Reply:
    """Only a running task can be cancelled, and what it has moved stays moved."""
    if not re.fullmatch(r"[\w+/=-]{32,}", str(call.params.get("TaskHandle"))):
        raise Refusal("InvalidParameterValue", "Value for parameter TaskHandle is invalid.")
    for task, *_ in tasks_by_source(call).values():
        if task.handle == call.params.get("TaskHandle") and task.status == "RUNNING":
            task.status = "CANCELLING"
            return json_reply({"ApproximateNumberOfMessagesMoved": task.moved})
    raise Refusal("ResourceNotFoundException", "Task does not exist.", 404)
