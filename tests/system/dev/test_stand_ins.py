"""What the manifests only mention is supplied, for the files and for objects that come later."""

import json
import os
import shlex
from contextlib import closing

import pytest
import yaml
from botocore.exceptions import ClientError

from setpoint.controller.local.sandbox import binaries
from setpoint.controller.offline.stand_ins.objects import open_account
from tests.harness.waiting import eventually
from tests.system.dev.driver import Dev, manifest, python, save

REAL = "111122223333"
BOUNDARY, SHARED = (f"arn:aws:iam::{REAL}:policy/{name}" for name in ("boundary", "shared"))
INBOX, HUB = {"name": "inbox"}, {"name": "events", "namespace": "hub"}
PARTNER = "arn:aws:sns:us-east-1:444455556666:partner"
PRODUCTION = [
    manifest(
        "Account",
        "default",
        roleARN=f"arn:aws:iam::{REAL}:role/setpoint",
        namespaceSelector={"matchLabels": {"tier": "prod"}},
        namePrefix="{namespace}--",
        adoptableNames=["*"],
        defaultDeletionDelaySeconds=86400,
        workloadIdentity={
            "permissionsBoundaryARN": BOUNDARY,
            "attachablePolicies": [SHARED],
            "podIdentity": {"clusterName": "prod"},
        },
    ),
    manifest("Queue", "inbox", "shop"),
    manifest(
        "Subscription", "events", "shop", topicRef=HUB, queueRef=INBOX, rawMessageDelivery=True
    ),
    manifest(
        "Subscription", "partner", "shop", topicARN=PARTNER, queueRef=INBOX, rawMessageDelivery=True
    ),
    manifest("Bucket", "lake", "shop", name="company-lake", mode="Observe"),
    manifest(
        "Queue",
        "old",
        "shop",
        name="legacy",
        adopt=True,
        encryption={"type": "KMS", "kmsKeyID": "alias/theirs"},
    ),
    manifest(
        "Access",
        "worker",
        "shop",
        allow=[
            {"queueRef": INBOX, "to": ["consume"]},
            {"queueRef": HUB | {"name": "audit"}, "to": ["send"]},
        ],
        policyARNs=[SHARED],
    ),
]


@pytest.fixture(scope="module")
def production(tmp_path_factory):
    """Manifests for a real account, as they are deployed."""
    folder = tmp_path_factory.mktemp("stand-ins")
    (folder / "aws").mkdir()
    save(folder / "aws" / "shop.yaml", *PRODUCTION)
    with closing(Dev(folder, "aws", "--no-cluster")) as run:
        run.files = folder / "aws"
        yield run.healthy()


def test_each_stand_in_has_one_note_and_no_row(production):
    for note in (
        "no Topic/hub/events",
        "no Namespace shop, so it is taken to have tier=prod",
        "expects the topic partner",
        "expects the bucket company-lake",
        "expects the queue legacy",
        "The key alias/theirs is made elsewhere",
        f"{SHARED} is made elsewhere",
        f"Here, {BOUNDARY} is what",
    ):
        assert production.err.count(note) == 1, production.err
    assert "Account/stand-ins" not in production.out


def test_a_test_finds_a_stand_in_and_publishes_to_it(production):
    worker = production.client("sqs", "access.shop.worker", "test")
    inbox = worker.get_queue_url(QueueName="shop--inbox")["QueueUrl"]
    for name in ("events", "partner"):
        _, topic = production.route(f"resource?kind=Topic&name={name}")
        production.client("sns").publish(TopicArn=topic["arn"], Message=name)
        [message] = worker.receive_message(QueueUrl=inbox)["Messages"]
        assert message["Body"] == name
    assert production.route("env")[1]["HUB__EVENTS_TOPIC_ARN"].endswith(f":{REAL}:hub--events")


def test_a_pod_sends_to_the_stand_in_of_a_shared_queue(production):
    audit = {"QueueUrl": production.route("env?as=access/worker")[1]["AUDIT_QUEUE_URL"]}
    worker = production.client("sqs", "access.shop.worker", "test")
    worker.send_message(**audit, MessageBody="entry")
    with pytest.raises(ClientError, match=r"\{namespaces: \[shop\], to: \[consume\]\}"):
        worker.receive_message(**audit)
    assert production.client("sqs").receive_message(**audit)["Messages"][0]["Body"] == "entry"


def test_full_rights_reach_the_resources_of_a_real_account(production):
    s3 = production.client("s3")
    s3.put_object(Bucket="company-lake", Key="a")
    assert [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]] == ["company-lake"]


def test_a_real_policy_can_be_stored_under_a_real_account_id(production):
    production.client("ssm").put_parameter(Name="colour", Value="red", Type="String")
    worker = production.client("ssm", "access.shop.worker", "test")
    with pytest.raises(ClientError, match="AccessDenied"):
        worker.get_parameter(Name="colour")
    allow = {"Effect": "Allow", "Action": "ssm:GetParameter", "Resource": "*"}
    for arn in (BOUNDARY, SHARED):
        document = json.dumps({"Version": "2012-10-17", "Statement": [allow]})
        production.client("iam").create_policy_version(
            PolicyArn=arn, PolicyDocument=document, SetAsDefault=True
        )
    assert worker.get_parameter(Name="colour")["Parameter"]["Value"] == "red"
    production.route("restore", "POST")


def test_a_deletion_waits_for_no_delay_in_the_files(production):
    queues = (
        manifest("Queue", "a", "shop"),
        manifest("Queue", "b", "shop", deletionDelaySeconds=600),
    )
    file, sqs = save(production.files / "brief.yaml", *queues), production.client("sqs")

    def present():
        return {"shop--a", "shop--b"} & {u.split("/")[-1] for u in sqs.list_queues()["QueueUrls"]}

    production.until(lambda: len(present()) == 2)
    file.unlink()
    production.until(lambda: not present())


TABLE = """
import boto3
boto3.client("secretsmanager").create_secret(Name="shop--token", SecretString="seeded")
for name in ("shop--orders", "other"):
    boto3.client("dynamodb").create_table(
        TableName=name,
        KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
    )
"""


def test_a_pod_uses_what_is_grantable_and_what_the_seed_made(dev, tmp_path):
    here = "$(region):$(accountID)"
    allow = [
        {
            "actions": ["dynamodb:PutItem"],
            "resources": [f"arn:aws:dynamodb:{here}:table/shop--orders"],
        },
        {"bucketARN": "arn:aws:s3:::company-lake", "to": ["write"]},
    ]
    file = save(tmp_path / "a.yaml", manifest("Access", "web", "shop", allow=allow))
    run = dev(file, "--no-cluster", "--seed", shlex.join(python(TABLE)[1:])).healthy()
    dynamodb, s3, secrets = (
        run.client(name, "access.shop.web", "test") for name in ("dynamodb", "s3", "secretsmanager")
    )
    s3.put_object(Bucket="company-lake", Key="a")
    dynamodb.put_item(TableName="shop--orders", Item={"id": {"S": "1"}})
    with pytest.raises(ClientError, match="no identity-based policy allows"):
        dynamodb.put_item(TableName="other", Item={"id": {"S": "1"}})

    # Now the files bring an Account, whose `grantable` differs from the stand-in's.
    tokens = {"actions": ["secretsmanager:GetSecretValue"]}
    offer = tokens | {"resources": [f"arn:aws:secretsmanager:{here}:secret:{{namespace}}--*"]}
    entry = tokens | {"resources": [f"arn:aws:secretsmanager:{here}:secret:shop--token-*"]}
    account = open_account()
    account["workloadIdentity"]["grantable"] = [offer]
    save(
        file,
        manifest("Account", "default", **account),
        manifest("Access", "web", "shop", allow=[entry]),
    )
    secret = eventually(
        lambda: secrets.get_secret_value(SecretId="shop--token"), retry_on=[ClientError]
    )
    assert secret["SecretString"] == "seeded"
    with pytest.raises(ClientError, match="no identity-based policy allows"):
        secrets.get_secret_value(SecretId="shop--other")


def test_stand_ins_make_way_for_objects_that_a_save_declares(dev, tmp_path):
    own = [manifest("Queue", "inbox"), manifest("Subscription", "s", topicRef=HUB, queueRef=INBOX)]
    file = save(tmp_path / "a.yaml", *own)
    run = dev(file, "--no-cluster").healthy()
    account = manifest("Account", "default", namespaceSelector={}, region="us-east-1")
    topic = manifest("Topic", "events", "hub", allowedNamespaces=["default"], displayName="Ours")
    save(file, *own, account, topic)
    run.says("Topic/hub/events: Ready")
    arn = run.healthy().route("resource?kind=Topic&name=events")[1]["arn"]
    assert (
        run.client("sns").get_topic_attributes(TopicArn=arn)["Attributes"]["DisplayName"] == "Ours"
    )
    assert "refuses" not in run.err


def test_nothing_stands_in_for_an_object_that_a_save_deletes(dev, tmp_path):
    user = manifest("Access", "worker", allow=[{"topicRef": HUB, "to": ["publish"]}])
    shared = [{"namespaces": ["default"], "to": ["publish"]}]
    file = save(tmp_path / "a.yaml", user, manifest("Topic", "events", "hub", sharedWith=shared))
    run = dev(file, "--no-cluster").healthy()
    save(file, user)
    run.says("Access/default/worker: NotAllowed")
    # This save brings a stand-in of its own, so any for the topic has been made by then too.
    later = {"topicRef": HUB | {"name": "later"}, "to": ["publish"]}
    save(file, user, manifest("Access", "other", allow=[later]))
    run.says("Access/default/other: Ready")
    assert "no Topic/hub/later" in run.err
    assert "no Topic/hub/events" not in run.err


def test_a_revert_brings_back_a_queue_that_another_names_by_arn(dev, tmp_path):
    target = {"queueARN": "arn:aws:sqs:us-east-1:123456789012:failed"}
    user, failed = manifest("Queue", "work", deadLetter=target), manifest("Queue", "failed")
    file = save(tmp_path / "a.yaml", user, failed)
    run = dev(file, "--no-cluster").healthy()
    save(file, user)
    run.says("Queue/default/failed: Deleted")
    save(file, user, manifest("Queue", "other"))
    run.says("Queue/default/other: Ready")
    save(file, user, failed)
    run.says("Queue/default/failed: Ready", 2)
    assert "expects the queue" not in run.err


@pytest.fixture
def chart(tmp_path):
    (templates := tmp_path / "chart" / "templates").mkdir(parents=True)
    (templates.parent / "Chart.yaml").write_text("apiVersion: v2\nname: shop\nversion: 1.0.0\n")
    (templates.parent / "values.yaml").write_text("queue: usual\n")
    objects = [
        manifest("Queue", "inbox", name="{{ .Release.Namespace }}-{{ .Values.queue }}"),
        manifest("Subscription", "events", topicRef=HUB, queueRef=INBOX),
        manifest("Access", "worker", allow=[{"queueRef": INBOX, "to": ["consume"]}]),
    ]
    (templates / "aws.yaml").write_text(yaml.safe_dump_all(objects))
    return templates.parent


@pytest.fixture
def with_helm(tmp_path):
    folders = [str(binaries.find(name).parent) for name in ("helm", "kubectl")]
    homes = {f"HELM_{part}_HOME": str(tmp_path / "helm") for part in ("CACHE", "CONFIG", "DATA")}
    return homes | {"PATH": os.pathsep.join([*folders, os.environ["PATH"]])}


def test_a_chart_is_rendered_with_its_values_and_namespace(dev, tmp_path, chart, with_helm):
    (values := tmp_path / "values.yaml").write_text("queue: special\n")
    command = python("import os; print(os.environ['INBOX_QUEUE_NAME'])")
    run = dev(chart, "--values", values, "-n", "shop", "--no-cluster", *command, env=with_helm)
    assert (run.wait(), run.out) == (0, "shop-special\n")


def test_what_helm_installs_later_gets_its_account_and_stand_ins(dev, chart, with_helm):
    script = """helm install shop "$0" -n shop --create-namespace --wait --timeout 120s >&2
    kubectl wait -n shop --for condition=Ready --timeout 120s spaccess/worker spsub/events"""
    run = dev("--", "sh", "-ec", script, chart, env=with_helm)
    assert (run.wait(), run.out.count("condition met")) == (0, 2)
    assert "no Topic/hub/events" in run.err
