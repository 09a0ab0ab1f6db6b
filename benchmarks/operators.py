"""Setpoint and the kopf operator as processes, each with a namespace, driven in the same way."""

import ssl
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Self
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

import orjson
import psutil
import urllib3
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.contenders import kopf_crds
from benchmarks.lab import Failed, Lab
from benchmarks.workload import SPECS, Item, items
from setpoint.controller.local.sandbox.processes import LOOPBACK, answers
from setpoint.crds.base import GROUP
from tests.system.upgrade import released

CLUSTER_NAME = "bench"
LAST_RELEASE = "51d6bfc"  # The commit of the release that `race` labels 0.1.0.
_SUBMITTERS = 4
_STALL_SECONDS = 90
_MIB = 2**20


def is_ready(obj: dict) -> bool:
    conditions = obj.get("status", {}).get("conditions", ())
    return any(c["type"] == "Ready" and c["status"] == "True" for c in conditions)


class Operator:
    """A controller that runs as a process, and watches a namespace of its own.

    `with` starts it and has it make one object of each kind, so that loading its code is not
    measured.
    """

    name: str
    group: str

    def __init__(self, lab: Lab) -> None:
        self.lab, self.namespace = lab, lab.new_name(self.name)
        lab.kube.create(
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.namespace}}
        )

    def command(self) -> list[str]:
        raise NotImplementedError

    def environment(self) -> dict[str, str]:
        return self.lab.environment

    def start(self) -> None:
        self.process = self.lab.scope.spawn(self.namespace, self.command(), self.environment())
        self.usage = psutil.Process(self.process.pid)

    def __enter__(self) -> Self:
        self.start()
        self.create(items(f"{self.namespace}-warm", 2))
        return self

    def __exit__(self, *_: object) -> None:
        self.process.stop()

    def cpu(self) -> float:
        return sum(self.usage.cpu_times()[:2])

    def memory(self) -> float:
        """Returns the process's resident memory now, in MiB."""
        return self.usage.memory_info().rss / _MIB

    def path(self, kind: str) -> str:
        return f"/apis/{self.group}/v1/namespaces/{self.namespace}/{kind.lower()}s"

    def manifest(self, item: Item) -> dict:
        head = {"apiVersion": f"{self.group}/v1", "kind": item.kind}
        return head | {"metadata": {"name": item.name}, "spec": SPECS[item.kind]}

    def submit(self, item: Item) -> None:
        self.lab.kube.request("POST", self.path(item.kind), self.manifest(item))

    def patch(self, item: Item, patch: dict) -> None:
        headers = {"Content-Type": "application/merge-patch+json"}
        path = f"{self.path(item.kind)}/{item.name}"
        self.lab.kube.request("PATCH", path, patch, headers=headers)

    def delete(self, item: Item) -> None:
        self.lab.kube.request("DELETE", f"{self.path(item.kind)}/{item.name}")

    def create(self, fleet: list[Item]) -> dict[str, float]:
        """Submits the objects, and returns the seconds until the last one of each kind is Ready."""

        def submit_all() -> None:
            with ThreadPoolExecutor(_SUBMITTERS) as submitters:
                list(submitters.map(self.submit, fleet))

        return self.await_all(fleet, meanwhile=submit_all)

    def await_all(
        self,
        fleet: list[Item],
        done: Callable[[dict], bool] = is_ready,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> dict[str, float]:
        """Runs `meanwhile`, and returns the seconds until each kind's last object is `done`.

        It raises Failed once no object has finished for `_STALL_SECONDS`.
        """
        finished: dict[str, float] = {}
        waiting = {kind: {item.name for item in fleet if item.kind == kind} for kind in SPECS}

        def unfinished() -> int:
            return sum(map(len, waiting.values()))

        def await_kind(kind: str, changes: Iterator[dict]) -> None:
            for obj in changes:
                if done(obj):
                    waiting[kind].discard(obj["metadata"]["name"])
                if not waiting[kind]:
                    finished[kind] = time.monotonic() - started
                    return

        watchers = [
            threading.Thread(target=await_kind, args=(kind, self._watch(kind)), daemon=True)
            for kind in SPECS
        ]
        started = time.monotonic()
        for watcher in watchers:
            watcher.start()
        meanwhile()
        for watcher in watchers:
            while watcher.is_alive():
                before = unfinished()
                watcher.join(_STALL_SECONDS)
                if unfinished() == before:
                    break
        if len(finished) < len(SPECS):
            left = [(kind, name) for kind, names in waiting.items() for name in sorted(names)]
            first = self.lab.kube.request("GET", f"{self.path(left[0][0])}/{left[0][1]}")
            raise Failed(
                f"{self.name} left {len(left)} objects unfinished, such as {left[0][1]} with the "
                f"status {first.get('status')}. Its log ends:\n{self.process.tail(5)}"
            )
        return finished

    def _watch(self, kind: str) -> Iterator[dict]:
        """Yields the objects of a kind, and then each as it changes.

        The watch is opened before this returns, so that opening it is not timed.
        """
        plane = self.lab.kube.control_plane
        tls = HTTPSHandler(context=ssl.create_default_context(cafile=plane.certificate))
        request = Request(
            f"{plane.server}{self.path(kind)}?watch=1&resourceVersion=0",
            headers={"Authorization": f"Bearer {plane.token}"},
        )
        opener = build_opener(ProxyHandler({}), tls)

        def follow(stream) -> Iterator[dict]:
            while True:  # The server ends a watch that falls behind. A new one repeats everything.
                with stream:
                    events = map(orjson.loads, stream)
                    yield from (event["object"] for event in events if event["type"] != "ERROR")
                stream = opener.open(request)

        return follow(opener.open(request))


class Kopf(Operator):
    name, group = "kopf", kopf_crds.GROUP

    def command(self) -> list[str]:
        flags = ["--standalone", "--quiet", f"--namespace={self.namespace}"]
        handlers = ["-m", "benchmarks.contenders.kopf_operator"]
        return [sys.executable, "-m", "benchmarks.contenders.run_kopf", "run", *flags, *handlers]


class Setpoint(Operator):
    """`setpoint run` with these flags. All else is as by default, so it holds a Lease and logs."""

    name, group = "setpoint", GROUP

    def __init__(self, lab: Lab, *flags: str) -> None:
        super().__init__(lab)
        self._flags, self._port = flags, lab.scope.port()

    def command(self) -> list[str]:
        place = [f"--cluster-name={CLUSTER_NAME}", f"--namespace={self.namespace}"]
        listen = f"--listen={LOOPBACK}:{self._port}"
        return [sys.executable, "-m", "setpoint", "run", *place, listen, *self._flags]

    def restart(self, *flags: str) -> float:
        """Restarts it with these flags in place of the last, and returns the seconds to /readyz."""
        self.process.stop()
        self._flags, started = flags, time.monotonic()
        self.start()
        self.process.wait_until(lambda: answers(self._port, "/readyz"))
        return time.monotonic() - started

    def metric(self, name: str, **labels: str) -> float:
        """Returns the sum of a metric's samples that have these labels, or 0 if none has them."""
        text = urllib3.request("GET", f"http://{LOOPBACK}:{self._port}/metrics").data.decode()
        families = text_string_to_metric_families(text)
        samples = [s for family in families for s in family.samples if s.name == name]
        if not samples:
            raise Failed(f"Setpoint has no metric {name}.")
        return sum(s.value for s in samples if labels.items() <= s.labels.items())

    def passes(self) -> float:
        return self.metric("controller_runtime_reconcile_total")


class Released(Setpoint):
    """Setpoint's last release, taken from Git. The race judges today's code against it."""

    name = "released"

    def environment(self) -> dict[str, str]:
        folder = self.lab.scope.folder / LAST_RELEASE
        if not folder.exists():
            folder.mkdir()
            released.check_out(LAST_RELEASE, folder)
        return self.lab.environment | {"PYTHONPATH": str(folder / "src")}
