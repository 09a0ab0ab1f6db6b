"""Has each contender make the same queues and buckets, and measures its time and calls.

The rounds are interleaved, so that a change in the machine's load hits all contenders alike.
"""

import json
import os
import statistics
import sys
from collections.abc import Callable
from functools import partial

from benchmarks import probes
from benchmarks.figures import rotated
from benchmarks.lab import Failed, Lab, open_lab
from benchmarks.operators import Kopf, Operator, Released, Setpoint
from benchmarks.workload import SPECS, Item, items, queues
from setpoint.crds.base import RECONCILE_AT

Figures = dict[str, float]

_EDITS = 20


def _bare(lab: Lab, count: int) -> Figures:
    name = lab.new_name("boto")
    command = [sys.executable, "-m", "benchmarks.contenders.bare", name, str(count)]
    lab.proxy.forget_calls()
    process = lab.scope.spawn(name, command, lab.environment)
    if process.popen.wait():
        raise Failed(f"boto3 failed:\n{process.tail()}")
    lab.verify(items(name, count))
    with_warm_up = items(name, count + len(SPECS))
    return json.loads(process.tail(1)) | lab.calls(with_warm_up, "create")


def _operator(kind: type[Operator], lab: Lab, count: int) -> Figures:
    with kind(lab) as operator:
        fleet = items(operator.namespace, count)
        probes.await_rest(operator)
        before = lab.kube_writes()
        figures = probes.create(operator, fleet) | lab.calls(fleet, "create")
        writes = lab.kube_writes() - before
        figures |= {"kube_writes": writes["objects"] / count, "events": writes["events"] / count}
        lab.verify(fleet)
        edits = [probes.edit_seconds(operator, item) for item in queues(fleet)[:_EDITS]]
        figures["edit"] = statistics.median(edits)
        if issubclass(kind, Setpoint):
            figures |= _check(operator, fleet)
        return figures


def _check(operator: Operator, fleet: list[Item]) -> Figures:
    """Has every object checked once, and returns the AWS calls for each.

    It asks by annotation, which gives the same pass as the timer does, and exactly one.
    """
    probes.await_rest(operator)
    operator.lab.proxy.forget_calls()
    for item in fleet:
        operator.patch(item, {"metadata": {"annotations": {RECONCILE_AT: "now"}}})
    operator.await_all(fleet, lambda obj: "lastHandledReconcileAt" in obj.get("status", {}))
    return operator.lab.calls(fleet, "check")


def measure(count: int, rounds: int, say: Callable[[str], None]) -> dict:
    contenders = {
        "Setpoint": partial(_operator, Setpoint),
        "0.1.0": partial(_operator, Released),
        "kopf": partial(_operator, Kopf),
        "boto3": _bare,
    }
    runs: dict[str, list[Figures]] = {name: [] for name in contenders}
    with open_lab() as lab:
        for turn in range(rounds):
            for name in rotated(list(contenders), turn):
                run = contenders[name](lab, count) | {"load": os.getloadavg()[0]}
                runs[name].append(run)
                took = f"{run['seconds']:.2f} s, {run['cpu']:.2f} s of CPU"
                say(f"round {turn + 1}, {name}: {took}, load average {run['load']:.1f}")
    return {"objects": count, "runs": runs}
