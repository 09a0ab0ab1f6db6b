"""Measures a large number of objects: making them, a restart, and edits under a load of checks."""

import statistics
import time
from collections.abc import Callable

from benchmarks import probes
from benchmarks.figures import busiest_second, percentile
from benchmarks.lab import Failed, open_lab
from benchmarks.operators import Kopf, Setpoint
from benchmarks.workload import SPECS, Item, items, queues

Figures = dict[str, float]

_CHECKS_ASKED_A_SECOND = 500  # More than it can do, so that checks are always waiting.
_EDITS, _REPAIRS = 200, 20
_VERIFIED = 200
_WATCH_SECONDS, _COUNT_SECONDS = 60, 20


def _restart(setpoint: Setpoint, seconds: float) -> Figures:
    """Restarts with the default interval, and counts the calls until `seconds` after /readyz."""
    lab = setpoint.lab
    setpoint.process.stop()
    before = lab.kube_writes()
    lab.proxy.forget_calls()
    ready_in = setpoint.restart()
    time.sleep(seconds)
    reads = [call.time for call in lab.proxy.calls(service=("s3", "sqs"), is_write=False)]
    return {
        "restart_seconds": ready_in,
        "restart_aws_writes": len(lab.proxy.calls(is_write=True)),
        "restart_kube_writes": (lab.kube_writes() - before).total(),
        "restart_reads_a_second": len(reads) / seconds,
        "restart_busiest_second": busiest_second(reads),
        "restart_memory": setpoint.memory(),
    }


def _while_checking(setpoint: Setpoint, fleet: list[Item]) -> Figures:
    """Measures checks, edits and repairs, with an interval so short that checks always wait."""
    lab = setpoint.lab
    changes = lab.sqs.create_queue(QueueName=f"{setpoint.namespace}-changes")["QueueUrl"]
    interval = len(fleet) / _CHECKS_ASKED_A_SECOND
    setpoint.restart(f"--interval={interval}", f"--change-queue={changes}")
    time.sleep(_COUNT_SECONDS / 2)

    cpu, passes = setpoint.cpu(), setpoint.passes()
    time.sleep(_COUNT_SECONDS)
    cpu, passes = setpoint.cpu() - cpu, setpoint.passes() - passes

    waiting = setpoint.metric("workqueue_depth")
    if not waiting:
        raise Failed("No checks are waiting, so the controller is not under load.")
    candidates = queues(fleet)
    edited = candidates[_REPAIRS:][:: max(1, len(candidates) // _EDITS - 1)][:_EDITS]
    edits = [probes.edit_seconds(setpoint, item) for item in edited]
    timeout = SPECS["Queue"]["visibilityTimeoutSeconds"]
    repairs = [probes.repair_seconds(lab, item, timeout, changes) for item in candidates[:_REPAIRS]]
    return {
        "checks_a_second": passes / _COUNT_SECONDS,
        "checks_waiting": waiting,
        "check_cpu": cpu / passes,
        "busy_edit": statistics.median(edits),
        "busy_edit_p99": percentile(edits, 99),
        "repair": statistics.median(repairs),
        "repair_max": max(repairs),
        "busy_memory": setpoint.memory(),
    }


def _grow(kind: type[Kopf | Setpoint], count: int) -> dict[str, Figures]:
    """Has one process make a tenth of the objects and then the rest, and returns both figures.

    The difference shows the memory that each further object takes.
    """
    with open_lab() as lab, kind(lab) as operator:
        fleet, tenth = items(operator.namespace, count), count // 10
        small = probes.create(operator, fleet[:tenth]) | {"objects": tenth}
        large = probes.create(operator, fleet[tenth:]) | {"objects": count}
        large |= {name: small[name] + large[name] for name in ("seconds", "cpu")}
        lab.verify(fleet[:: max(1, count // _VERIFIED) | 1])  # An odd step meets both kinds.
        if isinstance(operator, Setpoint):
            large |= _restart(operator, _WATCH_SECONDS) | _while_checking(operator, fleet)
        return {"small": small, "large": large}


def measure(count: int, say: Callable[[str], None]) -> dict:
    results = {}
    for name, kind in (("Setpoint", Setpoint), ("kopf", Kopf)):
        say(f"{name} with {count:,} objects")
        results[name] = _grow(kind, count)
    return {"runs": results}
