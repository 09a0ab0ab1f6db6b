"""How the CPU of `import`, `validate` and `plan` grows with what they are given."""

import json
import os
from collections.abc import Callable, Iterator
from itertools import chain
from math import ceil
from statistics import median

import yaml

from benchmarks import commands
from benchmarks.lab import Failed, Lab, open_lab
from benchmarks.workload import items
from setpoint.controller.local.sandbox.local_aws import ACCOUNT_ID, REGION
from setpoint.controller.local.sandbox.processes import Scope
from setpoint.crds.base import API_VERSION
from tests.harness import accounts

_HAS_CHANGES = 2  # The plan would adopt each resource.


def _objects(lab: Lab, prefix: str, count: int) -> None:
    for kind, name in items(prefix, count):
        if kind == "Queue":
            lab.sqs.create_queue(QueueName=name, Attributes={"VisibilityTimeout": "120"})
        else:
            lab.s3.create_bucket(Bucket=name)


def _references(lab: Lab, prefix: str, count: int) -> None:
    """Queues that share one dead-letter queue."""
    lab.sqs.create_queue(QueueName=f"{prefix}-dlq")
    target = f"arn:aws:sqs:{REGION}:{ACCOUNT_ID}:{prefix}-dlq"
    policy = json.dumps({"deadLetterTargetArn": target, "maxReceiveCount": 3})
    for number in range(count):
        lab.sqs.create_queue(QueueName=f"{prefix}-{number}", Attributes={"RedrivePolicy": policy})


def _subscriptions(lab: Lab, prefix: str, count: int) -> None:
    """All on one topic."""
    topic = lab.sns.create_topic(Name=f"{prefix}-topic")["TopicArn"]
    for number in range(count):
        function = f"arn:aws:lambda:{REGION}:{ACCOUNT_ID}:function:{prefix}-{number}"
        lab.sns.subscribe(TopicArn=topic, Protocol="lambda", Endpoint=function)


SHAPES = {"objects": _objects, "references": _references, "subscriptions": _subscriptions}


def _cpu_of_validate(manifests: str) -> dict[str, float]:
    """Its target is in seconds and not a ratio, so it runs with no server beside it, five times."""
    with Scope() as scope:
        (file := scope.folder / "manifests.yaml").write_text(manifests)
        command = [*commands.SETPOINT, "validate", file]
        runs = [commands.run(scope, command, os.environ) for _ in range(5)]
    return {"validate": median(run.figures["cpu"] for run in runs)}


def _cpu(shape: str, count: int) -> dict[str, float]:
    """`import` writes the manifests that the other two read."""
    with open_lab() as lab:
        SHAPES[shape](lab, "scale", count)
        imported = commands.setpoint(lab, "import", "all")
        if (found := imported.output.count("\nkind: ")) < count:
            raise Failed(f"import found {found} of {count} {shape}.")
        manifests = f"{imported.output}\n---\n{json.dumps(accounts.MANIFEST)}\n"
        (file := lab.scope.folder / "imported.yaml").write_text(manifests)
        runs = {
            "import": imported,
            "plan": commands.setpoint(
                lab, "plan", file, "--cluster-name=bench", "--no-cluster", expect=_HAS_CHANGES
            ),
        }
    figures = {command: run.figures["cpu"] for command, run in runs.items()}
    return figures | _cpu_of_validate(manifests)


def _manifest(kind: str, name: str, namespace: str, **spec) -> dict:
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "spec": spec}


def _service(number: int) -> Iterator[dict]:
    """Six objects of five kinds, in one of 20 namespaces, that refer to each other."""

    def ref(name: str) -> dict:
        return {"name": f"{name}-{number}"}

    def manifest(kind: str, name: str, **spec) -> dict:
        return _manifest(kind, f"{name}-{number}", f"team-{number % 20}", **spec)

    events = {"events": ["s3:ObjectCreated:*"], "topicRef": ref("events")}
    yield manifest("Bucket", "uploads", versioning=True, notifications=[events])
    yield manifest("Topic", "events")
    yield manifest("Subscription", "work", topicRef=ref("events"), queueRef=ref("work"))
    yield manifest("Queue", "work", deadLetter={"queueRef": ref("failed")})
    yield manifest("Queue", "failed")
    allow = [
        {"queueRef": ref("work"), "to": ["consume"]},
        {"bucketRef": ref("uploads"), "to": ["read"]},
    ]
    yield manifest("Access", "worker", allow=allow)


def _services(count: int) -> Iterator[dict]:
    return chain.from_iterable(map(_service, range(ceil(count / 6))))


def _fan_out(count: int) -> Iterator[dict]:
    """One topic with many queues. Each queue and each Subscription needs two passes."""
    yield _manifest("Topic", "events", "shop")
    for name in (f"work-{number}" for number in range(count // 2)):
        yield _manifest("Queue", name, "shop")
        ends = {"topicRef": {"name": "events"}, "queueRef": {"name": name}}
        yield _manifest("Subscription", name, "shop", **ends)


WRITTEN = {"services": _services, "fan-out": _fan_out}
"""Manifests as people write them for new resources. Only `validate` is given these."""


def measure(count: int, say: Callable[[str], None]) -> dict:
    """The smallest size shows what a command takes to start."""
    sizes, runs = [2, count // 10, count], {}
    for shape in SHAPES:
        say(f"{shape}: {sizes}")
        runs[shape] = [_cpu(shape, size) for size in sizes]
    for shape, manifests in WRITTEN.items():
        say(f"{shape}: {sizes}")
        runs[shape] = [_cpu_of_validate(yaml.safe_dump_all(manifests(size))) for size in sizes]
    return {"sizes": sizes, "runs": runs}
