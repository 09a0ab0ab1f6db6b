"""helm, kustomize, kubectl and promtool, and a release of the chart with its controller."""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from setpoint.controller.local.sandbox import binaries
from tests import ROOT

CHART = ROOT / "deploy" / "chart"
RESTRICTED = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}


def _program(tool):
    if tool in binaries.PACKAGES:
        return binaries.pinned(tool)
    return shutil.which(tool, path=Path(sys.executable).parent) or binaries.find(tool)


def run(tool, *arguments, kube=None, stdin=None, check=True):
    env = dict(os.environ)
    if kube:
        cache = kube.control_plane.scope.folder / "kubectl-cache"
        env |= {"KUBECONFIG": str(kube.control_plane.kubeconfig), "KUBECACHEDIR": str(cache)}
    command = [_program(tool), *map(str, arguments)]
    done = subprocess.run(command, input=stdin, env=env, text=True, capture_output=True)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def documented(start):
    """The words of the one command in docs/platform/upgrade.md that starts like this."""
    page = (ROOT / "docs/platform/upgrade.md").read_text().replace("\\\n", "")
    (line,) = (line for line in page.splitlines() if line.lstrip().startswith(start))
    return shlex.split(line)


def documents(text):
    return [found for found in yaml.load_all(text, yaml.CSafeLoader) if found]


def helm(verb, namespace, values, *flags, **options):
    stdin = json.dumps({"clusterName": "test"} | values)
    return run(
        "helm", verb, "setpoint", CHART, "-n", namespace, "-f", "-", *flags, stdin=stdin, **options
    )


def render(namespace="setpoint-system", **values):
    return documents(helm("template", namespace, {"crds": {"install": False}} | values).stdout)


def only(objects, kind):
    (found,) = (one for one in objects if one["kind"] == kind)
    return found


@contextlib.contextmanager
def applied(kube, objects):
    try:
        yield [kube.apply(one) for one in objects]
    finally:
        for one in objects:
            kube.delete(one["kind"], one["metadata"]["name"], one["metadata"].get("namespace"))


def start_as_the_pod(world, home, env=None):
    """Starts a controller with the pod's settings and service account. No kubelet runs here."""
    (deployment,) = world.kube.list("Deployment", home)
    pod = deployment["spec"]["template"]["spec"]
    (source,) = pod["containers"][0]["envFrom"]
    settings = world.kube.get("ConfigMap", source["configMapRef"]["name"], home)["data"]
    unset = ("cluster_name", "region", "interval", "settle_seconds", "leader_elect", "namespace")
    return world.add_controller(
        token=world.kube.service_account_token(pod["serviceAccountName"], home),
        env=settings | (env or {}),
        leader_namespace=home,
        **dict.fromkeys(unset),
    )
