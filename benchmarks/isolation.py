"""Times an edit on an idle controller, and on one with a hung Account and a backlog."""

import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from benchmarks import probes
from benchmarks.lab import Failed, open_lab
from benchmarks.operators import Setpoint
from benchmarks.workload import Item, items, queues
from setpoint.crds.base import API_VERSION
from tests.harness import accounts

_EDITS, _HUNG, _BACKLOG = 20, 200, 1000
_BETWEEN_EDITS_SECONDS = 0.7  # So that the edits meet every part of a quota's second.
_ROLE = "arn:aws:iam::222222222222:role/hung"


def _edits(setpoint: Setpoint, fleet: list[Item], timeout: int) -> list[float]:
    def edit(item: Item) -> float:
        time.sleep(_BETWEEN_EDITS_SECONDS)
        return probes.edit_seconds(setpoint, item, timeout)

    return [edit(item) for item in queues(fleet)]


def _submit(setpoint: Setpoint, namespace: str, fleet: list[Item], **spec: object) -> None:
    def submit(item: Item) -> None:
        manifest = setpoint.manifest(item)
        manifest["metadata"]["namespace"] = namespace
        setpoint.lab.kube.create(manifest | {"spec": manifest["spec"] | spec})

    with ThreadPoolExecutor(4) as submitters:
        list(submitters.map(submit, fleet))


def measure(say: Callable[[str], None]) -> dict:
    """Returns the seconds that each edit took, without the trouble and with it.

    The objects that hang are in the edits' own namespace, under another Account. The backlog is of
    new queues, which use up the quota that the edited queues need too.
    """
    with open_lab() as lab:
        lab.kube.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "backlog"}})
        head = {"apiVersion": API_VERSION, "kind": "Account", "metadata": {"name": "hung"}}
        lab.kube.create(head | {"spec": accounts.SPEC | {"roleARN": _ROLE}})
        with Setpoint(lab, "--namespace=backlog") as setpoint:
            fleet = items(setpoint.namespace, 2 * _EDITS)
            probes.create(setpoint, fleet)
            idle = _edits(setpoint, fleet, 300)
            say(f"idle: {statistics.median(idle) * 1000:.0f} ms")

            hang = lab.proxy.on(where=lambda call: (call.target or "").startswith("hung-"))
            with hang.black_hole():
                _submit(
                    setpoint, setpoint.namespace, items("hung", _HUNG), accountRef={"name": "hung"}
                )
                _submit(setpoint, "backlog", queues(items("backlog", 2 * _BACKLOG)))
                troubled = _edits(setpoint, fleet, 301)
                waiting = setpoint.metric("workqueue_depth")
            if not hang.hits or waiting <= _HUNG:
                raise Failed("The trouble was over before the last edit.")
    return {"idle": idle, "troubled": troubled, "hung": _HUNG, "backlog": _BACKLOG}
