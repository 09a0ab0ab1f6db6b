"""Looks for leaks: samples the controller while its objects are replaced, edited and disturbed.

The number of objects stays the same, so memory, tasks, connections and threads should too.
"""

import itertools
import time
from collections import deque
from collections.abc import Callable

from benchmarks import probes
from benchmarks.lab import Failed, open_lab
from benchmarks.operators import Setpoint
from benchmarks.workload import SPECS, Item, items, queues

_OBJECTS = 500
_STEP_SECONDS = 1
_SAMPLE_SECONDS = 10
# A deleted queue waits out the settle time, so a short one keeps few objects terminating.
# Without a Lease, a machine that stalls for some seconds does not end the run.
_FLAGS = ("--interval=120", "--settle-seconds=5", "--no-leader-elect")


def _sample(setpoint: Setpoint) -> dict[str, float]:
    return {
        "memory": setpoint.memory(),
        "tasks": setpoint.metric("setpoint_asyncio_tasks"),
        "connections": len(setpoint.usage.net_connections("tcp")),
        "threads": setpoint.usage.num_threads(),
        "objects": setpoint.metric("setpoint_resources"),
    }


def _step(setpoint: Setpoint, fleet: deque[Item], number: int, change_queue: str) -> None:
    """Replaces the oldest object, and then edits one queue or changes it in AWS, by turns.

    That queue is from the middle of the fleet, so it is neither still being made nor about to go.
    """
    oldest = fleet.popleft()
    setpoint.delete(oldest)
    fleet.append(Item(oldest.kind, f"{setpoint.namespace}-new-{number}"))
    setpoint.submit(fleet[-1])
    settled = queues(list(fleet))[_OBJECTS // len(SPECS) // 2]
    if number % 2:
        setpoint.patch(settled, {"spec": {"visibilityTimeoutSeconds": 300}})
    else:
        event = probes.change_behind_its_back(setpoint.lab, settled)
        setpoint.lab.sqs.send_message(QueueUrl=change_queue, MessageBody=event)


def measure(minutes: float, say: Callable[[str], None]) -> dict:
    with open_lab() as lab:
        changes = lab.sqs.create_queue(QueueName="changes")["QueueUrl"]
        with Setpoint(lab, *_FLAGS, f"--change-queue={changes}") as setpoint:
            fleet = deque(items(setpoint.namespace, _OBJECTS))
            setpoint.create(list(fleet))
            started, samples = time.monotonic(), []
            for number in itertools.count():
                time.sleep(max(0, started + number * _STEP_SECONDS - time.monotonic()))
                elapsed = time.monotonic() - started
                if elapsed >= len(samples) * _SAMPLE_SECONDS:
                    samples.append({"seconds": elapsed} | _sample(setpoint))
                    lab.proxy.forget_calls()
                    say(", ".join(f"{name} {value:.0f}" for name, value in samples[-1].items()))
                if elapsed >= minutes * 60:
                    break
                _step(setpoint, fleet, number, changes)
            setpoint.await_all(list(fleet))
            if not setpoint.process.running:
                raise Failed(f"Setpoint exited:\n{setpoint.process.tail()}")
            counts = {
                "replaced": number,
                "deleted_in_aws": sum(
                    setpoint.metric("setpoint_aws_requests_total", operation=name, code="OK")
                    for name in ("DeleteQueue", "DeleteBucket")
                ),
                "repairs": setpoint.metric("setpoint_drift_repairs_total"),
                "passes": setpoint.passes(),
            }
    if not counts["deleted_in_aws"]:
        raise Failed("Setpoint deleted nothing in AWS, so nothing was replaced.")
    return {"objects": _OBJECTS, "minutes": minutes, "samples": samples} | counts
