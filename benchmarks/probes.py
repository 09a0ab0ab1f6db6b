"""Single measurements on a running operator."""

import json
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue

from benchmarks.lab import Failed, Lab
from benchmarks.operators import Operator
from benchmarks.workload import Item
from setpoint.controller.local.sandbox.local_aws import ACCOUNT_ID, REGION

_PATIENCE_SECONDS = 60
_PAUSE_SECONDS = 0.15  # Keeps the probes themselves well under SQS's quota for tag calls.


def _seconds_until_written(
    lab: Lab, item: Item, timeout: int, cause: Callable[[], object]
) -> float:
    """Returns the seconds from `cause` until AWS takes this visibility timeout for the queue."""
    taken: SimpleQueue[float] = SimpleQueue()
    rule = lab.proxy.on(
        "SetQueueAttributes",
        target=item.name,
        where=lambda call: call.params["Attributes"].get("VisibilityTimeout") == str(timeout),
    )
    with rule.after(lambda: taken.put(time.monotonic())):
        started = time.monotonic()
        cause()
        try:
            seconds = taken.get(timeout=_PATIENCE_SECONDS) - started
        except Empty:
            raise Failed(f"{item.name} did not get the timeout {timeout} in time.") from None
    if rule.hits[0].status != 200:
        raise Failed(f"AWS refused the change to {item.name}.")
    time.sleep(_PAUSE_SECONDS)
    return seconds


def edit_seconds(operator: Operator, item: Item, timeout: int = 300) -> float:
    patch = {"spec": {"visibilityTimeoutSeconds": timeout}}
    return _seconds_until_written(operator.lab, item, timeout, lambda: operator.patch(item, patch))


def change_behind_its_back(lab: Lab, item: Item) -> str:
    """Changes a queue in AWS directly, and returns the event that CloudTrail would send for it."""
    url = lab.queue_url(item.name)
    lab.sqs.set_queue_attributes(QueueUrl=url, Attributes={"VisibilityTimeout": "7"})
    detail = {
        "eventName": "SetQueueAttributes",
        "userAgent": "console.amazonaws.com",
        "requestParameters": {"queueUrl": url},
    }
    envelope = {"source": "aws.sqs", "detail-type": "AWS API Call via CloudTrail"}
    return json.dumps(envelope | {"account": ACCOUNT_ID, "region": REGION, "detail": detail})


def repair_seconds(lab: Lab, item: Item, timeout: int, change_queue: str) -> float:
    event = change_behind_its_back(lab, item)
    return _seconds_until_written(
        lab, item, timeout, lambda: lab.sqs.send_message(QueueUrl=change_queue, MessageBody=event)
    )


def await_rest(operator: Operator) -> None:
    """Waits until the operator uses next to no CPU and makes no AWS call for half a second.

    Some work, such as posting events, follows the last Ready, and must count towards the same run.
    """
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        before, since = operator.cpu(), time.monotonic()
        time.sleep(0.5)
        if operator.cpu() - before < 0.025 and not operator.lab.proxy.calls(since=since):
            return
    raise Failed(f"{operator.name} did not come to rest.")


def create(operator: Operator, fleet: list[Item]) -> dict[str, float]:
    """Has the operator make the objects, and returns its time, CPU and memory.

    Afterwards the proxy's record holds the calls of this run alone.
    """
    await_rest(operator)
    operator.lab.proxy.forget_calls()
    cpu = operator.cpu()
    finished = operator.create(fleet)
    await_rest(operator)
    return {
        "seconds": max(finished.values()),
        "cpu": operator.cpu() - cpu,
        "memory": operator.memory(),
    }
