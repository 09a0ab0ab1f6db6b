"""The tutorial's commands, run as they are written."""

import re
import shlex

from setpoint.controller.local.sandbox import binaries
from setpoint.controller.local.sandbox.control_plane import ControlPlane
from setpoint.controller.local.sandbox.local_aws import ACCOUNT_ID, REGION, LocalAWS
from setpoint.controller.local.sandbox.stand_ins import StandIns
from tests import ROOT
from tests.harness.aws import AWS
from tests.harness.kube import Kube
from tests.harness.manual import commands_in
from tests.harness.tools import start_as_the_pod
from tests.harness.world import World
from tests.system.docs.reader import Clone

PAGE = (ROOT / "docs/tutorial.md").read_text()


def commands(*steps):
    sections = [part for part in PAGE.split("\n## ") if part.startswith(tuple(map(str, steps)))]
    blocks = re.findall(r"```sh\n(.*?)```", "".join(sections), re.DOTALL)
    return commands_in("".join(blocks))


def test_from_a_clone_to_a_tested_service(tmp_path):
    """Step 1 makes the environment that these tests already run in."""
    clone = Clone(tmp_path)
    for command in commands(2, 3, 4):
        clone.run(command)
    assert f"/{ACCOUNT_ID}/work\n" in clone.output_of("setpoint dev")
    assert "3 passed" in clone.output_of("pytest shop")
    assert "DID NOT RAISE" in clone.output_of("pytest wider")


def call_aws(aws, clone, command):
    """Makes the call that the AWS CLI would. The CLI is not among the tests' dependencies."""
    expanded = clone.run(f"printf '%s\\n' {command}").splitlines()
    _, service, operation, *flags = expanded
    client, method = aws.client(service), operation.replace("-", "_")
    model = client.meta.service_model.operation_model(client.meta.method_to_api_mapping[method])
    names = {name.lower(): name for name in model.input_shape.members}
    arguments = {}
    for flag, value in zip(flags[::2], flags[1::2], strict=True):
        file = value.partition("file://")[2]
        arguments[names[flag.replace("-", "")]] = (
            (clone.folder / file).read_text() if file else value
        )
    getattr(client, method)(**arguments)


def test_into_a_cluster(tmp_path):
    """No image is built and no kubelet runs, so a process with the pod's rights stands for it."""
    clone = Clone(tmp_path)
    export, *rest = commands(5, 6)
    values = {
        "ACCOUNT_ID": ACCOUNT_ID,
        "AWS_REGION": REGION,
        "CLUSTER": "prod",
        "REGISTRY": "a.test",
    }
    assert [word.partition("=")[0] for word in shlex.split(export)[1:]] == list(values)
    for tool in ("helm", "kubectl"):
        clone.add_to_path(binaries.pinned(tool))

    with ControlPlane() as control_plane, LocalAWS() as local:
        StandIns(local.endpoint).create_cluster(values["CLUSTER"], REGION, ACCOUNT_ID)
        aws = AWS(local)
        world = World(Kube(control_plane), aws)
        clone.env |= local.variables | values | {"KUBECONFIG": str(control_plane.kubeconfig)}
        clone.env["KUBECACHEDIR"] = str(tmp_path / "cache")
        try:
            for command in commands(2) + rest:
                if retried := re.fullmatch(r"until (aws .*); do sleep 5; done", command, re.DOTALL):
                    call_aws(aws, clone, retried[1])
                elif command.startswith("aws "):
                    call_aws(aws, clone, command)
                elif command.startswith("helm install"):
                    clone.run(f"{command} --set settleSeconds=1")
                elif command.startswith("kubectl rollout status"):
                    start_as_the_pod(world, "setpoint-system")
                elif not command.startswith("docker "):
                    clone.run(command)
        finally:
            world.close_controllers()

    assert "5 to create" in clone.output_of("setpoint plan")
    assert f"{ACCOUNT_ID}-shop--uploads" in clone.output_of("kubectl get configmap")
    assert re.search(r"^ok +Delete", clone.output_of("setpoint doctor --end-to-end"), re.MULTILINE)
