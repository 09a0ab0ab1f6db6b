"""`setpoint doctor`: each fault is found and named with its cure."""

import copy
import re
import time
from types import SimpleNamespace

import pytest

from setpoint.controller.cli.common import leaders
from setpoint.controller.cli.doctor.definitions import compare
from setpoint.controller.local.sandbox.control_plane import ControlPlane
from setpoint.controller.local.sandbox.local_aws import REGION
from setpoint.crds.queue import QUEUE
from tests.harness.proxy import Proxy
from tests.harness.tools import applied, render, start_as_the_pod
from tests.harness.waiting import eventually
from tests.harness.world import World

ROLE = "arn:aws:iam::111122223333:role/setpoint"
NO_KEYS = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}


def bad(result):
    """The checks that are not ok, each with its text and cure."""
    found = re.findall(r"^(warn|FAIL) +(\w+) +(.*\n) +(\S.*)", result.stdout, re.MULTILINE)
    assert len(found) == len(re.findall("^(warn|FAIL) ", result.stdout, re.MULTILINE))
    return {f"{verdict} {check}": text + cure for verdict, check, text, cure in found}


@pytest.fixture
def bare_world(kube, aws):
    world = World(kube, aws)
    yield world
    world.close_controllers()
    world.remove_objects()


def test_an_installation_from_healthy_to_broken(bare_world, setpoint, team_token, monkeypatch):
    world, kube = bare_world, bare_world.kube
    home, here = world.add_namespace("home"), ("doctor", "-n", world.namespace)
    with applied(kube, render(home, region=REGION)):
        not_started = bad(setpoint(*here, status=1))
        assert f"kubectl -n {home} logs deploy/setpoint" in not_started["FAIL Leader"]

        controller = start_as_the_pod(world, home)
        world.apply("Account", "good", {"namespaceSelector": {}, "roleARN": ROLE})
        world.ready("Account", "good")
        healthy = setpoint(*here)
        assert bad(healthy) == {}
        assert "good reaches account 111122223333" in healthy.stdout
        assert f"service account {home}/setpoint has every right" in healthy.stdout

        token = kube.service_account_token("setpoint", home)
        assert bad(setpoint(*here, "--leader-namespace", home, token=token)) == {}
        as_team = bad(setpoint(*here, token=team_token(world.namespace)))
        assert "rbac.leaseReaders" in as_team["warn Leader"]
        assert "in its pod" in bad(setpoint(*here, env=NO_KEYS))["warn Credentials"]
        assert "Use test" in bad(setpoint(*here, "--cluster-name", "other"))["warn Leader"]
        assert "not exist" in bad(setpoint("doctor", "-n", "typo", status=1))["FAIL Namespace"]

        with monkeypatch.context() as patch:
            patch.setattr(leaders, "time", SimpleNamespace(time=lambda: time.time() + 3600))
            eventually(lambda: not setpoint("status").stderr, "a renewal to outweigh a wrong clock")

        with controller.aws_proxy.on("AssumeRole").reject("AccessDenied", 403):
            world.apply("Account", "denied", {"namespaceSelector": {}, "roleARN": f"{ROLE}2"})
            world.condition("Account", "denied", "Stalled")
            role = kube.get("ClusterRole", f"{home}:setpoint")
            role["rules"] = [rule for rule in role["rules"] if rule["resources"] != ["events"]]
            kube.replace(role)
            broken = eventually(lambda: len(b := bad(setpoint(*here, status=1))) == 2 and b)
        assert "denied is Stalled (AccessDenied)" in broken["FAIL Accounts"]
        assert "may not create events." in broken["FAIL RBAC"]

        controller.kill()
        (lease,) = kube.list("Lease", home)
        long_ago = {"spec": {"renewTime": "2020-01-01T00:00:00.000000Z"}}
        kube.patch("Lease", lease["metadata"]["name"], long_ago, home)
        assert re.search(r"last renewed \d+d ago", bad(setpoint(*here, status=1))["FAIL Leader"])


def test_a_selector_that_keeps_the_pods_from_starting_is_named(bare_world, setpoint):
    home = bare_world.add_namespace("home")
    with applied(bare_world.kube, render(home, region=REGION, selector="shard: a")):
        found = bad(setpoint("doctor", "-n", bare_world.namespace, status=1))
    assert "'shard: a' is no label selector" in found["FAIL RBAC"]


def test_objects_that_no_controller_or_two_work_on(new_world, setpoint):
    world = new_world(start=False, leader_elect=True, selector="shard=a")
    world.controller.start(leader_namespace=world.namespace)
    eventually(lambda: world.kube.list("Lease", world.namespace))
    assert (
        "No live controller watches default" in bad(setpoint("doctor", status=1))["FAIL Namespace"]
    )

    world.apply("Topic", name := world.name(), labels={"shard": "b"})
    found = bad(setpoint("doctor", "-n", world.namespace, status=1))
    assert f"--selector matches Topic/{world.namespace}/{name}" in found["FAIL Namespace"]

    world.add_controller(leader_elect=True, leader_namespace=world.namespace)
    world.ready("Topic", name)
    assert bad(setpoint("doctor", "-n", world.namespace)) == {}
    world.patch("Topic", name, {"metadata": {"labels": {"shard": "a"}}})
    found = bad(setpoint("doctor", "-n", world.namespace, status=1))
    assert "More than one live controller" in found["FAIL Namespace"]


def test_without_a_controller_it_checks_the_callers_own_access(bare_world, setpoint, aws):
    bare_world.apply("Account", "prod", {"namespaceSelector": {}, "roleARN": ROLE})
    result = setpoint("doctor", status=1)
    assert set(bad(result)) == {"FAIL Leader", "warn Namespace"}
    assert "from here it reaches account 111122223333" in result.stdout
    assert "AWS_PROFILE" in bad(setpoint("doctor", env=NO_KEYS, status=1))["FAIL Credentials"]
    no_region = {"SETPOINT_REGION": None, "AWS_DEFAULT_REGION": None, "AWS_REGION": None}
    assert "--region" in bad(setpoint("doctor", env=no_region, status=1))["FAIL Credentials"]

    with Proxy.for_aws(aws.endpoint) as proxy:
        proxy.on("AssumeRole").reject("AccessDenied", 403)
        found = bad(setpoint("doctor", env={"AWS_ENDPOINT_URL": proxy.url}, status=1))
        assert "trust policy" in found["FAIL Accounts"]
        assert {call.service for call in proxy.calls()} == {"sts"}


def test_a_cluster_without_the_crds_and_then_without_an_api_server(setpoint):
    with ControlPlane() as empty:
        env = {"KUBECONFIG": str(empty.kubeconfig)}
        assert "setpoint crds |" in bad(setpoint("doctor", env=env, status=1))["FAIL CRDs"]
        for command in (["status"], ["pause", "queue/a"]):
            assert "CRDs are not installed" in setpoint(*command, env=env, status=1).stderr
        empty.stop_api_server()
        assert "Check that it is running" in setpoint("doctor", env=env, status=1).stderr


def test_crds_of_another_release_are_told_apart(kube):
    served = kube.get("CustomResourceDefinition", QUEUE.crd_name)
    assert compare(QUEUE, served) is None

    def finding(change):
        crd = copy.deepcopy(served)
        change(crd, crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"])
        found = compare(QUEUE, crd)
        return f"{found.verdict} {found.text}"

    older = finding(lambda _, fields: fields["status"]["properties"].pop("managed"))
    assert re.match("FAIL .* older .* status.managed", older)
    newer = finding(lambda _, fields: fields["spec"]["properties"].update(extra={}))
    assert re.match("warn .* another release", newer)
    leaving = finding(lambda crd, _: crd["metadata"].update(deletionTimestamp="now"))
    assert re.match("FAIL .* being deleted", leaving)
