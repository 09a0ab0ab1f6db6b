"""The real `setpoint run` process, behind a pair of fault proxies of its own."""

import json
import signal
import sys

import urllib3
from prometheus_client.parser import text_string_to_metric_families

from setpoint.controller.local.sandbox.credentials import write_kubeconfig
from setpoint.controller.local.sandbox.local_aws import REGION
from setpoint.controller.local.sandbox.processes import Scope, answers
from tests import ROOT
from tests.harness.proxy import Proxy
from tests.harness.waiting import TIMEOUT

CLUSTER_NAME = "test"


class Controller:
    """One controller. Keyword arguments are its flags: `interval=5`, `namespace=["a", "b"]`.

    None leaves a flag out, and removes a variable from `env`. Both can be changed between
    starts, through `flags` and `env`. The proxies, the port and the log last across restarts.
    """

    command = (sys.executable, "-m", "setpoint", "run")

    def __init__(self, control_plane, local_aws, *, env=None, token=None, **flags):
        self._scope = Scope()
        self.aws_proxy = Proxy.for_aws(local_aws.endpoint)
        self.kube_proxy = Proxy.for_kube(control_plane)
        self.port = self._scope.port()
        self.folder = self._scope.folder
        self.kubeconfig = write_kubeconfig(
            self.folder / "kubeconfig", self.kube_proxy.url, token or control_plane.token
        )
        self.flags = {
            "cluster_name": CLUSTER_NAME,
            "region": REGION,
            "interval": 2,
            "settle_seconds": 1,
            "leader_elect": False,
            "listen": f"127.0.0.1:{self.port}",
            "log_format": "json",
            "kubeconfig": self.kubeconfig,
            **flags,
        }
        self.env = {
            **{k: v for k, v in local_aws.environment.items() if not k.startswith("SETPOINT_")},
            "AWS_ENDPOINT_URL": self.aws_proxy.url,
            "PYTHONPATH": str(ROOT / "src"),
            "PYTHONUNBUFFERED": "1",
            **(env or {}),
        }
        self.process = None
        self._log_start = 0

    @property
    def running(self):
        return self.process is not None and self.process.running

    def start(self, *, wait=True, **flags):
        assert not self.running, "The controller is already running"
        self.flags |= flags
        env = {name: value for name, value in self.env.items() if value is not None}
        self.process = self._scope.spawn("controller", [*self.command, *_argv(self.flags)], env)
        if wait:
            self.wait_ready()
        return self

    def wait_ready(self):
        self.process.wait_until(lambda: self.answers("/readyz"), timeout=2 * TIMEOUT)

    def stop(self):
        """Send SIGTERM and return the exit status."""
        return self.process.stop(TIMEOUT)

    def kill(self):
        self.process.kill()

    def wait_exit(self, timeout=TIMEOUT):
        return self.process.popen.wait(timeout)

    def freeze(self):
        self.process.popen.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.popen.send_signal(signal.SIGCONT)

    def restart(self, **flags):
        """Kill the process if it still runs, and start another."""
        self.kill()
        return self.start(**flags)

    def answers(self, path):
        return answers(self.port, path)

    def output(self):
        """Everything that it has printed, as text."""
        if self.process is None:
            return ""
        with self.process.log.open("rb") as log:
            log.seek(self._log_start)
            return log.read().decode(errors="replace")

    def logs(self, **fields):
        """The log records with these fields. A line that is no JSON comes as {"text": line}."""
        records = map(_record, self.output().splitlines())
        return [r for r in records if all(r.get(name) == value for name, value in fields.items())]

    def metrics(self):
        """Every sample, each with `name`, `labels` and `value`."""
        url = f"http://127.0.0.1:{self.port}/metrics"
        text = urllib3.request("GET", url, timeout=TIMEOUT).data.decode()
        return [s for family in text_string_to_metric_families(text) for s in family.samples]

    def metric(self, metric, /, **labels):
        """The sum of the samples that have these labels."""
        samples = [s for s in self.metrics() if s.name == metric]
        return sum(s.value for s in samples if labels.items() <= s.labels.items())

    def forget(self):
        """Drop the log and the calls so far, so that the next test sees only its own."""
        self._log_start = self.process.log.stat().st_size if self.process else 0
        self.aws_proxy.forget_calls()
        self.kube_proxy.forget_calls()

    def heal(self):
        """End every fault."""
        try:
            self.aws_proxy.heal()
        finally:
            self.kube_proxy.heal()

    def close(self):
        with self.aws_proxy, self.kube_proxy:
            self._scope.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


def _argv(flags):
    for name, value in flags.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
        elif value is not None:
            for item in value if isinstance(value, list | tuple) else [value]:
                yield from (f"--{flag}", str(item))


def _record(line):
    try:
        record = json.loads(line)
    except ValueError:
        record = None
    return record if isinstance(record, dict) else {"text": line}
