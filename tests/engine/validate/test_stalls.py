"""`setpoint validate` does not pass what the controller would stall."""

import json
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from setpoint.controller.cli.validate.command import command
from setpoint.crds.base import PAUSED
from setpoint.crds.generate import ROOT
from tests.engine.validate.refused import REFUSED, ROLE, padded, policy, statement
from tests.providers.cli.support import arn, manifest, write

REF = {"name": "to"}
EVENTS = {"events": ["s3:ObjectCreated:*"]}


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def validate(*manifests):
    result = CliRunner().invoke(
        command, [write("a.yaml", manifests), "-o", "json"], None, None, False
    )
    problems = json.loads(result.stdout)["problems"]
    assert result.exit_code == any(problem["severity"] == "error" for problem in problems)
    return problems


def account(name="default", **spec):
    return manifest("Account", name, **{"namespaceSelector": {}} | spec)


def inside(namespace, one):
    return one | {"metadata": one["metadata"] | {"namespace": namespace}}


def core(kind, name):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}}


def notifying(**destination):
    return manifest("Bucket", "from", notifications=[EVENTS | destination])


def replicating(name="from", rules=1):
    rules = [{"id": str(n), "destination": {"bucketRef": {"name": "copy"}}} for n in range(rules)]
    return manifest("Bucket", name, versioning=True, replication={"roleARN": ROLE, "rules": rules})


def subscription(name="s", **spec):
    return manifest("Subscription", name, **{"topicRef": REF, "queueRef": REF} | spec)


@pytest.mark.parametrize("name", REFUSED)
def test_a_setting_that_aws_refuses_is_an_error_unless_it_is_never_written(name):
    kind, spec, field = REFUSED[name]
    ends = {"topicARN": arn("sns", "t"), "protocol": "sqs", "endpoint": arn("sqs", "q")}
    spec = spec | (ends if kind == "Subscription" else {"name": "own"})
    [problem] = validate(manifest(kind, "own", **spec))
    assert (problem["severity"], problem["field"]) == ("error", f"spec.{field}")
    setting = field.partition(".")[0].partition("[")[0]
    assert validate(manifest(kind, "own", **spec, mode="Observe")) == []
    assert validate(manifest(kind, "own", **spec, unmanaged=[setting])) == []


TOPIC, QUEUE = manifest("Topic", "to"), manifest("Queue", "to")
FIFO_QUEUE = manifest("Queue", "to", fifo=True)
OUTPUT = {"output": {"configMap": "shared"}}
FENCE = account(namePrefix="{namespace}--", adoptableNames=["old-{namespace}-*"])
ERRORS = {
    "does not allow the name mine. Use one that starts with default--": [
        FENCE,
        manifest("Queue", "q", name="mine"),
    ],
    "does not allow the name old-shop-a": [
        FENCE,
        manifest("Queue", "q", name="old-shop-a", adopt=True),
    ],
    "with the Account's, there are more than 48": [
        account(tags={"team": "a"}),
        manifest("Queue", "q", tags={f"k{n}": "v" for n in range(48)}),
    ],
    "change output.configMap. Queue/default/q is at a.yaml:1": [
        manifest("Queue", "q", **OUTPUT),
        manifest("Topic", "t", mode="Observe", **OUTPUT),
    ],
    "ConfigMap/default/shared is at a.yaml:1": [
        core("ConfigMap", "shared"),
        manifest("Queue", "q", **OUTPUT),
    ],
    "stands for the same resource": [
        TOPIC,
        QUEUE,
        subscription("a"),
        subscription("b", protocol="sqs"),
    ],
    "Topic/default/to does not admit namespace shop": [
        TOPIC,
        inside("shop", QUEUE),
        inside("shop", subscription(topicRef=REF | {"namespace": "default"})),
    ],
    "only to a FIFO topic": [TOPIC, FIFO_QUEUE, subscription()],
    "A FIFO queue can subscribe only": [
        TOPIC,
        manifest("Subscription", "s", topicRef=REF, protocol="sqs", endpoint=arn("sqs", "q.fifo")),
    ],
    "A FIFO topic delivers only to queues": [
        manifest("Topic", "to", fifo=True),
        manifest("Subscription", "s", topicRef=REF, protocol="email", endpoint="a@example.com"),
    ],
    "S3 cannot notify to.fifo": [FIFO_QUEUE, notifying(queueRef=REF)],
    "is only observed": [manifest("Queue", "to", mode="Observe"), notifying(queueRef=REF)],
    "cannot receive: it is encrypted with alias/aws/sns": [
        manifest("Topic", "to", encryption={"kmsKeyID": "alias/aws/sns"}),
        notifying(topicRef=REF),
    ],
    "must be a standard queue": [FIFO_QUEUE, manifest("Queue", "q", deadLetter={"queueRef": REF})],
    "must be a FIFO queue": [
        manifest("Topic", "to", fifo=True),
        FIFO_QUEUE,
        manifest("Queue", "dead"),
        subscription(deadLetter={"queueRef": {"name": "dead"}}),
    ],
    "cannot be the queue itself": [manifest("Queue", "to", deadLetter={"queueRef": REF})],
    "notify to, which is in eu-west-1": [
        account(region="us-east-1"),
        manifest("Queue", "to", region="eu-west-1"),
        notifying(queueRef=REF),
    ],
    "notify q, which is in us-east-1": [
        account(region="eu-west-1"),
        notifying(queueARN=arn("sqs", "q")),
    ],
    "must be in account 111122223333": [
        account(roleARN=ROLE),
        account("far", roleARN="arn:aws:iam::444455556666:role/r"),
        manifest("Queue", "to", accountRef={"name": "far"}),
        manifest("Queue", "q", deadLetter={"queueRef": REF}),
    ],
    "without versioning": [manifest("Bucket", "copy", versioning=False), replicating()],
    "send here (1) bring the policy to 8,359 bytes": [
        manifest("Queue", "to", **padded("sqs", 7900)),
        notifying(queueRef=REF),
    ],
    "send here (1) bring the policy to 21 statements": [
        TOPIC,
        manifest("Queue", "to", **policy("sqs", times=20)),
        subscription(),
    ],
    "send here (30)": [
        QUEUE,
        *(
            manifest("Subscription", f"s{n}", queueRef=REF, topicARN=arn("sns", f"{n:0250}"))
            for n in range(30)
        ),
    ],
    "and region us-east-1": [
        account(region="us-east-1"),
        TOPIC,
        QUEUE,
        manifest("Queue", "dead", region="us-west-2"),
        subscription(deadLetter={"queueRef": {"name": "dead"}}),
    ],
    "Bucket/default/logs is in eu-west-1": [
        account(region="us-east-1"),
        manifest("Bucket", "logs", region="eu-west-1"),
        manifest("Bucket", "from", logging={"bucketRef": {"name": "logs"}}),
    ],
    "cannot be accelerated": [account(), manifest("Bucket", "a.b", accelerate=True)],
}
WARNINGS = {
    "does not allow the name old-default-a": [FENCE, manifest("Queue", "q", name="old-default-a")],
    "does not allow adopting or observing default--q": [
        FENCE,
        manifest("Queue", "q", mode="Observe"),
    ],
    "does not allow namespace shop": [
        account(namespaceSelector={"matchLabels": {"env": "prod"}}),
        core("Namespace", "shop"),
        inside("shop", QUEUE),
    ],
    "takes no queue's dead letters": [
        manifest("Queue", "to", redriveAllow={"permission": "denyAll"}),
        manifest("Queue", "q", deadLetter={"queueRef": REF}),
    ],
    "takes no copies without versioning": [manifest("Bucket", "copy"), replicating()],
}


@pytest.mark.parametrize("words", ERRORS | WARNINGS)
def test_what_stalls_between_objects_is_reported_once(words):
    [problem] = validate(*(ERRORS | WARNINGS)[words])
    assert words in problem["message"]
    assert problem["severity"] == ("error" if words in ERRORS else "warning")


FINE = {
    "an adoptable name": [FENCE, manifest("Queue", "q", name="old-default-a", adopt=True)],
    "an old name by default": [manifest("Bucket", "xn--old", adopt=True)],
    "one ConfigMap name in two namespaces": [
        manifest("Queue", "q", **OUTPUT),
        inside("shop", manifest("Queue", "r", **OUTPUT)),
    ],
    "one address over two protocols": [
        TOPIC,
        *(
            manifest("Subscription", p, topicRef=REF, protocol=p, endpoint="a@example.com")
            for p in ("email", "email-json")
        ),
    ],
    "a standard queue on a FIFO topic": [manifest("Topic", "to", fifo=True), QUEUE, subscription()],
    "one statement without a Sid": [
        manifest("Topic", "t", policy={"Statement": [statement("sns"), statement("sns", Sid="a")]})
    ],
    "a name that a prefix outside the files may explain": [
        manifest(
            "Bucket", "own", policy={"Statement": statement("s3", Resource="arn:aws:s3:::p-own")}
        )
    ],
    "a region that is not known": [
        manifest("Queue", "to", region="eu-west-1"),
        notifying(queueRef=REF),
    ],
    "a policy that leaves room for its grant": [
        manifest("Queue", "to", **padded("sqs", 7600)),
        notifying(queueRef=REF),
    ],
    "an ARN in what may be the controller's own account and region": [
        manifest("Queue", "q", deadLetter={"queueARN": "arn:aws:sqs:eu-west-1:111122223333:dead"})
    ],
    "a namespace whose labels are not among the files": [
        account(namespaceSelector={"matchLabels": {"env": "prod"}}),
        QUEUE,
    ],
    "empty documents": [manifest("Topic", "t", policy={}), manifest("Queue", "q", policy="")],
}


@pytest.mark.parametrize("name", FINE)
def test_what_works_passes(name):
    assert validate(*FINE[name]) == []


def test_a_paused_object_is_checked_too():
    queue = manifest("Queue", "to", deadLetter={"queueRef": REF})
    queue["metadata"]["annotations"] = {PAUSED: "true"}
    assert [problem["field"] for problem in validate(queue)] == ["spec.deadLetter"]


def test_a_fault_is_not_reported_again_for_each_object_that_waits_for_it():
    found = validate(FENCE, TOPIC, manifest("Queue", "to", name="mine"), subscription())
    assert [(one["kind"], one["field"]) for one in found] == [("Queue", "spec.name")]


def test_an_invalid_target_does_not_hide_the_faults_of_its_referrer():
    bucket = manifest("Bucket", "a.b", accelerate=True, notifications=[EVENTS | {"queueRef": REF}])
    found = validate(manifest("Queue", "to", delaySeconds=901), bucket)
    assert [one["field"] for one in found] == ["spec.delaySeconds", "spec.accelerate"]


def test_every_refusal_in_one_setting_is_reported():
    found = validate(manifest("Queue", "q", **policy("sqs", Effect="allow", Conditions={})))
    assert [one["field"].rpartition(".")[2] for one in found] == ["Effect", "Conditions"]


def test_json_has_the_documented_shape():
    section = (
        (ROOT / "docs/reference/cli.md").read_text().partition("$ setpoint validate aws -o json")[2]
    )
    Path("aws").mkdir()
    Path("aws/orders.yaml").write_text(
        "apiVersion: aws.setpoint.dev/v1\nkind: Queue\nmetadata: {name: orders}\n"
        "spec: {delaySeconds: 901}"
    )
    result = CliRunner().invoke(command, ["aws", "-o", "json"])
    assert json.loads(result.stdout) == json.loads(section.partition("```")[0])
    assert (result.exit_code, result.stderr) == (1, "")


def many_rules_for_one_target(size):
    rules = [{"id": str(n), "expiration": {"days": 1}} for n in range(size)]
    target = manifest("Bucket", "copy", versioning=True, lifecycleRules=rules)
    return [target, replicating(rules=size)]


def many_users_of_one_account(size):
    fence = account(namePrefix="a-", adoptableNames=[f"old-{n}" for n in range(size)])
    return [
        fence,
        *(manifest("Queue", f"q{n}", deadLetter={"queueRef": REF}) for n in range(size)),
        QUEUE,
    ]


def too_many_notifications(size):
    entries = [EVENTS | {"prefix": f"{n}/", "queueRef": REF} for n in range(size + 100)]
    return [QUEUE, manifest("Bucket", "from", notifications=entries)]


def calls(manifests):
    counted = 0

    def count(*_):
        nonlocal counted
        counted += 1

    sys.setprofile(count)
    try:
        validate(*manifests)
    finally:
        sys.setprofile(None)
    return counted


@pytest.mark.parametrize(
    "make", [many_rules_for_one_target, many_users_of_one_account, too_many_notifications]
)
def test_the_work_grows_linearly(make):
    """Each further item costs the same. Quadratic work would make the second step the larger."""
    validate(*make(1))  # The models are built on first use.
    small, medium, large = (calls(make(size)) for size in (10, 50, 90))
    assert large - medium < 1.02 * (medium - small)


PREFIXED = account(
    namePrefix="acme-{namespace}--",
    workloadIdentity={
        "permissionsBoundaryARN": "arn:aws:iam::123456789012:policy/workloads",
        "podIdentity": {"clusterName": "prod"},
    },
)
THEIRS = "acme-shop--work"
BY_REFERENCE = "name it with a reference that has a namespace"


@pytest.mark.parametrize(
    ("user", "severity", "said"),
    [
        (notifying(queueARN=arn("sqs", THEIRS)), "warning", "is another namespace's"),
        (
            manifest(
                "Subscription", "a", topicARN=arn("sns", THEIRS), protocol="sms", endpoint="+123"
            ),
            "error",
            BY_REFERENCE,
        ),
        (
            manifest("Access", "a", allow=[{"queueARN": arn("sqs", THEIRS), "to": ["send"]}]),
            "error",
            BY_REFERENCE,
        ),
    ],
    ids=lambda value: value["kind"] if isinstance(value, dict) else "",
)
def test_an_arn_with_another_teams_prefix_is_reported_without_its_files(user, severity, said):
    [problem] = validate(PREFIXED, user)
    assert (problem["severity"], said in problem["message"]) == (severity, True)


def test_a_reference_to_an_old_name_is_told_the_new_one():
    user = manifest("Queue", "work", deadLetter={"queueRef": {"name": "old"}})
    problems = validate(user, manifest("Queue", "new", renamedFrom="old"))
    assert any("It is renamed to new" in problem["message"] for problem in problems)


def test_a_namespaces_label_that_kubernetes_refuses_is_a_warning():
    metadata = {"name": "shop", "labels": {"team": "Shop Team"}}
    [problem] = validate(core("Namespace", "shop") | {"metadata": metadata}, account())
    assert (problem["severity"], problem["field"]) == ("warning", "metadata.labels.team")
