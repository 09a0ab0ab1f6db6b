"""Measures a platform whose teams share resources, at a tenth of its size and at full size."""

import json
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException

import psutil

from benchmarks import probes
from benchmarks.lab import Failed, Lab, open_lab
from benchmarks.operators import Setpoint, is_ready
from benchmarks.shared_platform import Platform, account
from setpoint.controller.kube.keys import collection_path
from setpoint.controller.local.sandbox.local_aws import ACCOUNT_ID
from setpoint.providers.aws.services import declared
from tests.harness.aws import AWS
from tests.harness.waiting import eventually
from tests.providers.access.platform import Pod, policy

Figures = dict[str, float]

_CLUSTER = "bench"
_SUBMITTERS = 4
_STALL_SECONDS = 180
_CHECKS_A_SECOND = 40  # Within every quota, so that no check has to wait.
# For each kind, the call that every new resource needs and whose quota is the tightest.
_SCARCEST = {
    "Key": ("kms", "CreateKey"),
    "Queue": ("sqs", "ListQueueTags"),
    "Topic": ("sns", "ListTagsForResource"),
    "Subscription": ("sns", "GetSubscriptionAttributes"),
}


class _ForEveryNamespace(Setpoint):
    """Setpoint watching the whole cluster. It makes no objects to warm up."""

    def command(self) -> list[str]:
        return [word for word in super().command() if not word.startswith("--namespace=")]

    def __enter__(self) -> "_ForEveryNamespace":
        self.start()
        self.restart()  # Unlike `start`, this waits for /readyz.
        return self

    def path(self, kind: str) -> str:
        return collection_path(kind)

    def follow_ready(self, kinds: Iterable[str]) -> set[str]:
        """Returns a set that watches keep filled with the UIDs of the Ready objects.

        Asking the controller's metrics would cost it CPU that grows with the square of the size.
        """
        ready: set[str] = set()

        def follow(changes: Iterator[dict]) -> None:
            with suppress(OSError, HTTPException):  # The API server has been stopped.
                for obj in changes:
                    (ready.add if is_ready(obj) else ready.discard)(obj["metadata"]["uid"])

        for kind in kinds:
            threading.Thread(target=follow, args=(self._watch(kind),), daemon=True).start()
        return ready


def quota_floor(kinds: Counter[str]) -> float:
    """Returns the seconds that AWS's documented quotas would take from a perfect controller."""
    return max(
        kinds[kind] / quota
        for kind, (service, operation) in _SCARCEST.items()
        for operations, quota in declared(service).quotas.shared_by.items()
        if operation in operations
    )


def _prepare_platform(lab: Lab, aws: AWS, platform: Platform) -> None:
    """Makes what a platform team has before any object is applied."""
    made = aws.client("iam").create_policy(PolicyName="cap", PolicyDocument=json.dumps(policy("*")))
    role = f"arn:aws:iam::{ACCOUNT_ID}:role/eks"
    aws.client("eks").create_cluster(name=_CLUSTER, roleArn=role, resourcesVpcConfig={})
    lab.kube.remove("Account", "default")  # Its prefix cannot be changed.
    lab.kube.apply(account(made["Policy"]["Arn"], _CLUSTER))
    for name in platform.namespaces:
        lab.kube.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})


def _wait_until(count: Callable[[], float], goal: int, what: str) -> None:
    best, improved_at = -1.0, time.monotonic()
    while (now := count()) < goal:
        if now > best:
            best, improved_at = now, time.monotonic()
        elif time.monotonic() - improved_at > _STALL_SECONDS:
            raise Failed(f"Only {best:.0f} of {goal} {what}.")
        time.sleep(1)


def _create(setpoint: _ForEveryNamespace, manifests: list[dict]) -> Figures:
    lab, kinds = setpoint.lab, Counter(one["kind"] for one in manifests)
    ready = setpoint.follow_ready(kinds)
    lab.proxy.forget_calls()
    cpu, started = setpoint.cpu(), time.monotonic()
    psutil.cpu_percent()
    with ThreadPoolExecutor(_SUBMITTERS) as submitters:
        list(submitters.map(lab.kube.create, manifests))
    _wait_until(lambda: len(ready), len(manifests), "became Ready")
    seconds, busy = time.monotonic() - started, psutil.cpu_percent()
    probes.await_rest(setpoint)
    return {
        "objects": len(manifests),
        "seconds": seconds,
        "floor": quota_floor(kinds),
        "machine_busy": busy,
        "cpu": setpoint.cpu() - cpu,
        "calls": len(lab.proxy.calls()),
        "memory": setpoint.memory(),
    }


def _revoke_one(setpoint: Setpoint, aws: AWS, queue: dict) -> Figures:
    """Takes one user from the busiest queue, and checks with that user's own rights."""
    kube, (share,) = setpoint.lab.kube, queue["spec"]["sharedWith"]
    user, *others = share["namespaces"]
    name, namespace = queue["metadata"]["name"], queue["metadata"]["namespace"]
    role, url = (
        kube.get("Access", "app", user)["status"],
        kube.get("Queue", name, namespace)["status"]["url"],
    )

    def sends() -> bool:
        return Pod(aws, role["arn"]).may("sqs", "send_message", QueueUrl=url, MessageBody="hello")

    if not sends():
        raise Failed(f"The pods of {user} cannot send to the busiest queue.")
    setpoint.lab.proxy.forget_calls()
    started = time.monotonic()
    kube.patch("Queue", name, {"spec": {"sharedWith": [share | {"namespaces": others}]}}, namespace)
    _wait_until(lambda: not sends(), 1, "revocations took effect")
    probes.await_rest(setpoint)
    calls = setpoint.lab.proxy.calls(service="iam", since=started)
    return {
        "users": len(others) + 1,
        "roles_written": len({call.params["RoleName"] for call in calls if call.is_write}),
        "other_roles_read": len({call.params["RoleName"] for call in calls} - {role["name"]}),
    }


def _check_all(setpoint: Setpoint, objects: int) -> Figures:
    """Returns the cost of checking every object once.

    It restarts the controller, since that spreads one check of each object over the interval.
    """
    interval = max(10, objects / _CHECKS_A_SECOND)
    setpoint.restart(f"--interval={interval}")
    # `passes` raises until the controller leads and has that metric. Any value will do.
    eventually(lambda: setpoint.passes() >= 0, retry_on=(Failed,))
    setpoint.lab.proxy.forget_calls()
    cpu, before = setpoint.cpu(), setpoint.passes()
    time.sleep(0.9 * interval)
    _wait_until(lambda: setpoint.passes() - before, objects, "were checked")
    rounds, calls = (setpoint.passes() - before) / objects, setpoint.lab.proxy.calls()
    return {
        "check_cpu": (setpoint.cpu() - cpu) / rounds,
        "check_calls": len(calls) / rounds,
        "check_writes": sum(call.is_write for call in calls),
        "check_memory": setpoint.memory(),
    }


def run(share: float) -> Figures:
    platform = Platform(share)
    with open_lab() as lab:
        aws = AWS(lab.aws)
        _prepare_platform(lab, aws, platform)
        with _ForEveryNamespace(lab) as setpoint:
            figures = _create(setpoint, manifests := platform.manifests)
            figures |= _revoke_one(setpoint, aws, platform.busiest_queue)
            return figures | _check_all(setpoint, len(manifests))


def measure(share: float, say: Callable[[str], None]) -> dict:
    runs = {}
    for size, part in (("small", share / 10), ("large", share)):
        say(f"{part:.0%} of the platform")
        runs[size] = run(part)
    return {"runs": runs}
