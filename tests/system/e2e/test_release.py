"""A controller writes nothing while the installed CRDs are another release's, and says so."""

import urllib3
from click.testing import CliRunner

from setpoint.controller.cli.main import cli
from setpoint.crds.release import RELEASE
from tests.harness import web
from tests.harness.waiting import eventually

CRD, QUEUES = "CustomResourceDefinition", "queues.aws.setpoint.dev"


def install_as(world, release):
    """Makes the Queue's CRD that release's. None stands for 0.1.0, which named no release."""
    versions = world.kube.get(CRD, QUEUES)["spec"]["versions"]
    versions[0]["schema"]["openAPIV3Schema"]["title"] = release and f"Setpoint {release}"
    world.kube.patch(CRD, QUEUES, {"spec": {"versions": versions}})


def readiness(controller):
    try:
        reply = web.request("GET", f"http://127.0.0.1:{controller.port}/readyz", retries=False)
    except urllib3.exceptions.HTTPError:
        return ""
    return f"{reply.status} {reply.data.decode()}"


def waits(controller, times):
    return len(controller.logs(event="waiting for this release's CRDs")) == times


def kube_writes(controller):
    return [call for call in controller.kube_proxy.calls() if call.is_write]


def holder(world):
    return [lease["spec"]["holderIdentity"] for lease in world.kube.list("Lease", world.namespace)]


def test_it_waits_for_its_crds_and_steps_aside_when_they_change(new_world):
    world = new_world(own_cluster=True, start=False, leader_elect=True)
    controller, name = world.controller, world.name()
    install_as(world, None)
    world.apply("Topic", name)
    controller.start(wait=False, leader_namespace=world.namespace)
    eventually(lambda: waits(controller, 1))
    assert readiness(controller).startswith(f"503 This controller is release {RELEASE}")
    assert "queues are from 0.1.0" in readiness(controller)
    assert controller.answers("/healthz")
    assert (kube_writes(controller), world.aws_writes(), holder(world)) == ([], [], [])
    doctor = ["doctor", "--kubeconfig", str(world.control_plane.kubeconfig)]
    said = CliRunner().invoke(cli, doctor, env=world.aws.local.variables)
    assert said.exit_code == 1 and f"{QUEUES} is from release 0.1.0" in said.stdout

    install_as(world, RELEASE)
    world.ready("Topic", name)

    # An upgrade begins. The Lease is handed over at once, for the next release's controller.
    install_as(world, "9.0.0")
    eventually(lambda: waits(controller, 2))
    assert "queues are from 9.0.0" in readiness(controller)
    assert holder(world) == [""]
    controller.kube_proxy.forget_calls()
    since = world.mark()
    world.apply("Topic", name, {"displayName": "Changed"})
    install_as(world, "9.0.1")
    eventually(lambda: waits(controller, 3))
    assert (kube_writes(controller), world.aws_writes(since=since)) == ([], [])

    # It is rolled back, and the same process carries on.
    install_as(world, RELEASE)
    world.ready("Topic", name)
    assert world.aws_writes("SetTopicAttributes", since=since)


def test_nothing_is_deleted_while_the_watch_has_missed_a_change_of_the_crds(new_world):
    world = new_world(own_cluster=True, start=False)
    name = world.name()
    watches = world.kube_proxy.on("watch", resource="customresourcedefinitions").black_hole()
    world.controller.start()
    world.apply("Queue", name)
    world.ready("Queue", name)
    install_as(world, "9.0.0")
    world.delete("Queue", name)
    eventually(lambda: "may be another release's" in world.controller.output())
    assert watches.hits and not world.aws_writes("DeleteQueue")
