"""A client that starts beside the sandbox gets its answers, and leaves no trace in a restore."""

import asyncio
import os
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from botocore.exceptions import ClientError

from setpoint.controller.local.sandbox.aws.service import gate
from setpoint.controller.local.sandbox.aws.service.declaration import Declaration
from setpoint.controller.local.sandbox.local_aws import control
from tests.system.dev.driver import manifest, save

JOBS = {"queueRef": {"name": "jobs"}}
UPLOADS = [JOBS | {"events": ["s3:ObjectCreated:*"]}]
OBJECTS = [
    manifest("Key", "data"),
    manifest("Queue", "jobs", encryption={"keyRef": {"name": "data"}}),
    manifest("Bucket", "files", notifications=UPLOADS),
    manifest("Access", "worker", allow=[JOBS | {"to": ["consume"]}]),
]
STUCK = manifest("Queue", "stuck", deadLetter={"queueRef": {"name": "missing"}})
POD = "access.default.worker", "test"
# It has keys of its own, as a script that was written for another emulator does.
SEED = """
import boto3, os
sqs = boto3.client("sqs", aws_access_key_id="test", aws_secret_access_key="test")
sqs.send_message(QueueUrl=os.environ["JOBS_QUEUE_URL"], MessageBody="seeded")
"""
SEED_LINE = shlex.join([sys.executable, "-c", SEED])


def jobs(run):
    return {"QueueUrl": f"{run.endpoint}/123456789012/jobs"}


def bodies(run, *keys):
    got = run.client("sqs", *keys).receive_message(**jobs(run), MaxNumberOfMessages=10)
    return [message["Body"] for message in got.get("Messages", ())]


def queues(run):
    return {url.rpartition("/")[2] for url in run.client("sqs").list_queues()["QueueUrls"]}


def restore(run):
    assert run.route("restore", "POST") == (200, {})


def until_only_stuck_waits(run):
    def waiting():
        return [line.partition(": Waiting")[0] for line in run.route("health")[1]["waitingFor"]]

    run.until(lambda: run.route("health")[1]["stuck"] and waiting() == ["Queue/default/stuck"])


def test_calls_during_the_start_wait_for_the_seed_and_a_restore_undoes_them(dev, tmp_path):
    run = dev(save(tmp_path / "a.yaml", *OBJECTS), "--no-cluster", "--seed", SEED_LINE)
    sqs = run.client("sqs")
    with ThreadPoolExecutor() as pool:
        made = pool.submit(sqs.create_queue, QueueName="early")
        assert bodies(run, *POD) == ["seeded"]
        made.result()
    assert queues(run.healthy()) == {"jobs", "early"}
    restore(run)
    assert (queues(run), bodies(run)) == ({"jobs"}, ["seeded"])


@pytest.mark.parametrize("seed", [[], ["--seed", SEED_LINE]], ids=["no seed", "seed"])
def test_a_stuck_sandbox_answers_and_a_restore_undoes_those_calls(dev, tmp_path, seed):
    file = save(tmp_path / "a.yaml", *OBJECTS, STUCK)
    run = dev(file, "--no-cluster", *seed)
    until_only_stuck_waits(run)
    sqs = run.client("sqs")
    sqs.create_queue(QueueName="early")
    sqs.send_message(**jobs(run), MessageBody="early")
    assert bodies(run, *POD) == ["early"]
    sqs.send_message(**jobs(run), MessageBody="left")

    save(file, *OBJECTS, manifest("Queue", "stuck"))
    assert bodies(run.healthy()) == (["seeded"] if seed else ["left"])
    for _ in range(2):
        restore(run)
        assert (queues(run), bodies(run, *POD)) == ({"jobs", "stuck"}, ["seeded"] if seed else [])
        run.client("s3").put_object(Bucket="files", Key="new")
        assert ["ObjectCreated:Put" in body for body in bodies(run, *POD)] == [True]


def test_a_confirmation_that_the_start_waited_for_outlasts_a_restore(dev, tmp_path):
    mail = {"protocol": "email", "endpoint": "ops@example.com", "topicRef": {"name": "news"}}
    objects = manifest("Topic", "news"), manifest("Subscription", "mail", **mail)
    run = dev(save(tmp_path / "a.yaml", *objects), "--no-cluster", "--seed", "true")
    run.until(lambda: "PendingConfirmation" in str(run.route("health")))
    sns = run.client("sns")
    topic = sns.list_topics()["Topics"][0]["TopicArn"]
    again = {"TopicArn": topic, "Protocol": "email", "Endpoint": mail["endpoint"]}
    arn = sns.subscribe(**again, ReturnSubscriptionArn=True)["SubscriptionArn"]
    control(run.endpoint, "confirm", subscriptionArn=arn)
    restore(run.healthy())
    attributes = sns.get_subscription_attributes(SubscriptionArn=arn)["Attributes"]
    assert attributes["PendingConfirmation"] == "false"


def test_a_pod_cannot_take_what_the_seed_is_making(dev, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    seed = f"{SEED_LINE} && {shlex.join(['cat', str(pipe)])}"
    run = dev(save(tmp_path / "a.yaml", *OBJECTS), "--no-cluster", "--seed", seed)
    run.until(lambda: run.route("health")[1]["waitingFor"] == ["The seed is running."])
    with pipe.open("w"), pytest.raises(ClientError, match="The sandbox is not Ready yet"):
        bodies(run, *POD)
    restore(run.healthy())
    assert bodies(run, *POD) == ["seeded"]


def test_a_notification_that_is_saved_later_leaves_no_test_event(dev, tmp_path):
    file = save(tmp_path / "a.yaml", manifest("Queue", "jobs"))
    run = dev(file, "--no-cluster").healthy()
    save(file, manifest("Queue", "jobs"), manifest("Bucket", "files", notifications=UPLOADS))
    run.until(lambda: run.route("health")[1].get("resources") == 2)
    assert bodies(run) == []
    restore(run)
    assert bodies(run) == []


def test_a_start_that_goes_on_and_on_holds_no_call_for_good(monkeypatch):
    monkeypatch.setattr(gate, "_LONGEST_START_SECONDS", 0.01)

    async def is_let_through(phase):
        held = gate.Gate()
        held.follow(Declaration(phase))
        done, _ = await asyncio.wait([asyncio.create_task(held.wait())], timeout=0.5)
        return bool(done)

    assert [asyncio.run(is_let_through(phase)) for phase in ("starting", "seeding")] == [
        True,
        False,
    ]
