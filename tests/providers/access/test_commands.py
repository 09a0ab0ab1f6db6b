"""What the command line says of an Access."""

import asyncio
import json

import pytest

from tests.providers.access.platform import ACCOUNT_ID, ANNOTATION, OIDC, STRANGER, allow
from tests.providers.cli.conftest import cli_proxy, setpoint  # noqa: F401
from tests.providers.cli.support import manifest, plan, write

BOUNDARY = f"arn:aws:iam::{ACCOUNT_ID}:policy/workloads"
IRSA = {"permissionsBoundaryARN": BOUNDARY, "irsa": {"oidcProviderARN": OIDC}}
ACCOUNT = manifest("Account", "default", namespaceSelector={}, workloadIdentity=IRSA)


@pytest.fixture
def run(setpoint):  # noqa: F811
    return setpoint


async def test_plan_marks_wider_access_and_only_that(platform, run):
    async def planned(*entries, drop=None):
        def files(entries):
            access = manifest("Access", "worker", allow=list(entries))
            return [manifest("Account", "default", **account), manifest("Bucket", "data"), access]

        flags = ("-n", platform.namespace, "--cluster-name", "test")
        new = [one for one in files(entries) if one["kind"] != drop]
        _, objects = await asyncio.to_thread(plan, run, new, *flags, base=files([reads]))
        return objects["worker"]["action"], objects["worker"]["risks"]

    reads = allow("Bucket", "data", "read", prefix="in/")
    account = (await platform.get("Account", "default")).spec
    await platform.ready("Bucket", "data")
    await platform.ready("Access", "worker", allow=[reads])
    await platform.kill()
    assert await planned(reads) == ("none", [])
    assert await planned(reads | {"prefix": "in/deep/"}) == ("change", [])
    assert await planned(reads | {"prefix": "i"}) == ("change", ["opens access"])
    assert await planned(reads | {"to": ["read", "deleteVersions"]}) == ("change", ["loses data"])
    assert await planned(reads, drop="Bucket") == ("change", [])
    assert (await planned(drop="Access"))[0] == "delete"


def test_plan_shows_a_new_roles_policy_and_a_service_account_that_is_taken(run):
    access = manifest("Access", "worker", allow=[allow("Queue", "never-made", "send")])
    queue = manifest("Queue", "never-made", encryption={"keyRef": {"name": "never-made"}})
    files = [ACCOUNT, manifest("Key", "never-made"), queue, access]
    entry = plan(run, files)[1]["worker"]
    assert (entry["action"], entry["risks"], entry["problems"]) == ("create", ["opens access"], [])
    (change,) = (one for one in entry["changes"] if one["field"] == "allow")
    assert f"{ACCOUNT_ID}:never-made" in json.dumps(change["new"])
    assert "kms:ViaService" in json.dumps(change["new"])

    metadata = {"name": "worker", "annotations": {ANNOTATION: STRANGER}}
    files.append({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata})
    assert plan(run, files)[1]["worker"]["problems"][0]["reason"] == "AlreadyExists"


@pytest.mark.parametrize(
    ("spec", "others", "said"),
    [
        ({"allow": [allow("Queue", "q", "read")]}, [], "with queueRef, use only: send, consume"),
        ({"allow": [allow("Queue", "q", "send", prefix="a")]}, [], "only a bucketRef or a"),
        ({"allow": [allow("Bucket", "b", "list", prefix="a")]}, [], "an entry of its own"),
        ({"allow": [{"queueRef": {"name": "q"}}]}, [], "spec.allow[0].to: is required"),
        ({"allow": [allow("Queue", "q", "send", **{"as": "a-b"})]}, [], "must be capitals"),
        ({"allow": [{"actions": ["dynamodb:GetItem"]}]}, [], "resources: is required"),
        ({"allow": [{"actions": ["*"], "resources": ["*"]}]}, [], "like dynamodb:GetItem"),
        (
            {"allow": [{"actions": ["s3:GetObject"], "resources": ["arn:aws:s3:::${aws:userid}"]}]},
            [],
            "no variable but",
        ),
        (
            {"allow": [allow("Queue", "a", "send", **{"as": "B"}), allow("Queue", "b", "send")]},
            [],
            "spec.allow[0].as: spec.allow[1] has another target with the stem B",
        ),
        ({"allow": [{"to": ["send"]}]}, [], "set exactly one of"),
        (
            {"allow": [{"queueRef": {"name": "q", "namespace": "x"}, "to": ["send"]}]},
            [manifest("Queue", "q") | {"metadata": {"name": "q", "namespace": "x"}}],
            "sharedWith: {namespaces: [default], to: [send]}",
        ),
        ({"deletionPolicy": "Retain"}, [], "spec.deletionPolicy"),
        ({"policyARNs": [BOUNDARY]}, [ACCOUNT], "attachablePolicies"),
        (
            {},
            [manifest("Account", "default", namespaceSelector={})],
            "Account with workloadIdentity",
        ),
        ({}, [manifest("Access", "again", serviceAccount="worker")], "only one role"),
        (
            {"allow": [allow("Queue", "q", "send")]},
            [manifest("Queue", "q", mode="Observe")],
            "only observed",
        ),
    ],
)
def test_validate_names_what_is_wrong(run, spec, others, said):
    result = run("validate", write("all.yaml", [manifest("Access", "worker", **spec), *others]))
    assert (result.exit_code, said in result.output) == (1, True), result.output


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--kind access", "needs --permissions-boundary"),
        (f"--permissions-boundary {BOUNDARY}", "need --kind access"),
        (f"--kind access --permissions-boundary {BOUNDARY[:-1]}*", "policy/NAME"),
        (f"--kind access --permissions-boundary {BOUNDARY} --role-path /", "a path of its own"),
        (
            f"--kind access --permissions-boundary {BOUNDARY} "
            f"--assume-role arn:aws:iam::{ACCOUNT_ID}:role/setpoint/own",
            "is under the path",
        ),
        ("--workload-boundary --read-only", "takes only"),
        ("--workload-boundary --kind subscription", "allows nothing on kind Subscription"),
    ],
)
def test_iam_policy_refuses_what_would_not_be_safe(run, flags, said):
    result = run("iam-policy", *flags.split())
    assert (result.exit_code, said in result.stderr, result.stdout) == (2, True, "")


def test_only_the_kind_brings_rights_to_iam_and_read_only_brings_no_write(run):
    def actions(*flags):
        statements = json.loads(run("iam-policy", *flags).stdout)["Statement"]
        return {action for one in statements for action in one["Action"]}

    assert not any(action.startswith(("iam:", "eks:")) for action in actions())
    reads = actions("--kind=access", "--read-only")
    assert {"iam:ListRoles", "iam:GetRole"} <= reads
    assert all(action.split(":")[1].startswith(("Get", "List", "Describe")) for action in reads)


def test_plan_has_no_problem_with_a_service_account_that_setpoint_makes(run):
    account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "worker"}}
    files = [ACCOUNT, manifest("Access", "worker", createServiceAccount=True)]
    assert plan(run, files)[1]["worker"]["problems"] == []
    assert plan(run, [*files, account])[1]["worker"]["problems"][0]["reason"] == "AlreadyExists"
