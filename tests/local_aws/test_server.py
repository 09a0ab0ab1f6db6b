"""The local AWS as a server, and the behaviour that its settings turn on."""

import http.client
import select
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from botocore.exceptions import ClientError

from tests.harness import web
from tests.local_aws.support import (
    ACCOUNT,
    ROOT,
    eventually,
    fixtures,
    outcome,
    refusal,
    running,
    tag_list,
    unique,
)

server, local = fixtures()
NO_QUEUE = "AWS.SimpleQueueService.NonExistentQueue"
SIGNED = "AWS4-HMAC-SHA256 Credential=testing/20260101/us-east-1/{}/aws4_request"


def seen(read, times=16):
    return [read() for _ in range(times)]


def publish_to_a_listener(local, confirm):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        topic = local.topic()
        arn = local.subscribe(topic, "http", f"http://127.0.0.1:{listener.getsockname()[1]}/")
        if confirm:
            local.control("confirm", subscriptionArn=arn)
        local.sns.publish(TopicArn=topic, Message="hi")
        return select.select([listener], [], [], 0)[0]


def test_web_endpoints_are_never_contacted(local):
    assert publish_to_a_listener(local, confirm=True) == []


def test_plain_is_moto_without_the_rules_and_still_offline():
    with running("--plain") as plain:
        name = unique()
        plain.s3.create_bucket(Bucket=name, CreateBucketConfiguration={"Tags": tag_list(a="1")})
        assert refusal(plain.s3.get_bucket_tagging, Bucket=name) == "NoSuchTagSet"
        assert publish_to_a_listener(plain, confirm=False) == []


def test_the_guard_refuses_any_connection():
    script = (
        "import socket\n"
        "from setpoint.controller.local.sandbox.aws.backend.tuning import forbid_connections\n"
        "listener = socket.create_server(('127.0.0.1', 0)); forbid_connections()\n"
        "socket.socket().connect(listener.getsockname())"
    )
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT
    )
    assert "opens no connections" in result.stderr


def test_any_host_will_do(local):
    (url, arn), bucket = local.queue(), local.bucket()
    elsewhere = f"https://sqs.example{urlsplit(url).path}"
    local.sqs.send_message(QueueUrl=elsewhere, MessageBody="hi")
    assert (local.attributes(elsewhere)["QueueArn"], local.received(url)) == (arn, ["hi"])
    local.s3.put_object(Bucket=bucket, Key="a/b c", Body=b"data")
    headers = {"Host": "aws.proxy.example", "Authorization": SIGNED.format("s3")}
    assert web.request("GET", f"{local.url}/{bucket}/a/b%20c", headers=headers).data == b"data"


def test_a_long_poll_holds_up_no_other_call(local):
    url, _ = local.queue()
    headers = {
        "Authorization": SIGNED.format("sqs"),
        "Content-Type": "application/x-amz-json-1.0",
        "X-Amz-Target": "AmazonSQS.ReceiveMessage",
    }
    poll = http.client.HTTPConnection(urlsplit(local.url).netloc, timeout=30)
    poll.request("POST", "/", f'{{"QueueUrl": "{url}", "WaitTimeSeconds": 20}}', headers)
    assert local.received(url) == []
    local.sqs.send_message(QueueUrl=url, MessageBody="awaited")
    assert b"awaited" in poll.getresponse().read()
    poll.close()


def test_other_services_reach_moto(local):
    name = unique()
    local.sqs.create_queue(QueueName=name, tags={name: "1"})
    found = local.client("resourcegroupstaggingapi").get_resources(TagFilters=[{"Key": name}])
    arns = [item["ResourceARN"] for item in found["ResourceTagMappingList"]]
    assert arns == [f"arn:aws:sqs:us-east-1:{ACCOUNT}:{name}"]


def test_a_service_whose_dependencies_are_missing_names_the_extra(local):
    with pytest.raises(ClientError, match=r"module joserfc .* 'moto\[cognitoidp\]'"):
        local.client("cognito-idp").list_user_pools(MaxResults=1)


@pytest.mark.parametrize(
    ("route", "body", "status", "hint"),
    [
        ("config", {"seed": 5, "stale": 1}, 400, "staleSeconds"),
        ("config", {"seed": 5, "staleSeconds": -1}, 400, "0 or more"),
        ("config", {"rateLimits": {"sqs": 1}}, 400, "sqs:*"),
        ("config", {"dropCreateTags": "yes"}, 400, "true or false"),
        ("fill", {"bucket": "absent", "count": 1}, 404, "absent"),
        ("confirm", {}, 400, "subscriptionArn"),
        ("nothing", {}, 404, "/_sandbox/config"),
    ],
)
def test_a_bad_control_request_is_explained_and_changes_nothing(local, route, body, status, hint):
    before = local.control("config")
    assert hint in local.control(route, expect=status, **body)["error"]
    assert local.control("config") == before


def test_settings_merge_until_they_are_reset(local):
    defaults = local.control("config")
    local.control("config", seed=3)
    assert local.control("config", staleSeconds=1) == defaults | {"seed": 3, "staleSeconds": 1}
    assert local.control("reset") == defaults


def test_reads_alternate_by_the_seed_and_then_settle(local):
    (url, _), fresh = local.queue(), local.client("sqs", fresh=True)

    def delay():
        return local.attributes(url)["DelaySeconds"]

    def after_a_write(seed, seconds=60):
        local.control("reset")
        local.sqs.set_queue_attributes(QueueUrl=url, Attributes={"DelaySeconds": "0"})
        local.control("config", seed=seed, staleSeconds=seconds)
        local.sqs.set_queue_attributes(QueueUrl=url, Attributes={"DelaySeconds": "5"})
        return seen(delay, 32)

    first = after_a_write(seed=1)
    assert set(first) == {"0", "5"}
    assert after_a_write(seed=1) == first != after_a_write(seed=2)
    truth = seen(lambda: fresh.get_queue_attributes(QueueUrl=url, AttributeNames=["DelaySeconds"]))
    assert {answer["Attributes"]["DelaySeconds"] for answer in truth} == {"5"}
    after_a_write(seed=1, seconds=0.1)
    eventually(lambda: set(seen(delay)) == {"5"})


def test_creates_and_deletes_take_time_to_show(local):
    bucket, (url, queue), topic = local.bucket(), local.queue(), local.topic()
    subscription = local.subscribe(topic, "sqs", queue)
    local.control("config", staleSeconds=60)
    local.s3.delete_bucket(Bucket=bucket)
    local.sqs.delete_queue(QueueUrl=url)
    local.sns.delete_topic(TopicArn=topic)
    new_url = local.sqs.create_queue(QueueName=unique())["QueueUrl"]
    for call, params, absent in [
        (local.s3.head_bucket, {"Bucket": bucket}, "404"),
        (local.s3.get_bucket_encryption, {"Bucket": local.bucket()}, "NoSuchBucket"),
        (local.sqs.list_queue_tags, {"QueueUrl": url}, NO_QUEUE),
        (local.sqs.list_queue_tags, {"QueueUrl": new_url}, NO_QUEUE),
        (local.sns.get_topic_attributes, {"TopicArn": local.topic()}, "NotFound"),
        (local.sns.get_subscription_attributes, {"SubscriptionArn": subscription}, "NotFound"),
    ]:
        answers = [outcome(call, **params) for _ in range(24)]
        assert {answer == absent for answer in answers} == {True, False}, call.__name__


def test_message_counts_lag(local):
    url, _ = local.queue()
    local.control("config", staleSeconds=60)
    local.sqs.send_message(QueueUrl=url, MessageBody="hi")
    assert local.attributes(url)["ApproximateNumberOfMessages"] == "0"
    local.control("config", staleSeconds=0.05)
    eventually(lambda: local.attributes(url)["ApproximateNumberOfMessages"] == "1")


def test_a_deleted_name_cools_down(local):
    bucket, (url, _) = local.bucket(), local.queue()
    name = url.rpartition("/")[2]
    local.control("config", cooldownSeconds=60)
    local.s3.delete_bucket(Bucket=bucket)
    local.sqs.delete_queue(QueueUrl=url)
    assert refusal(local.s3.create_bucket, Bucket=bucket) == "OperationAborted"
    with pytest.raises(local.sqs.exceptions.QueueDeletedRecently):
        local.sqs.create_queue(QueueName=name)
    local.control("config", cooldownSeconds=0.05)
    local.sqs.create_queue(QueueName=name)
    local.sqs.delete_queue(QueueUrl=url)
    eventually(lambda: outcome(local.sqs.create_queue, QueueName=name) == {"QueueUrl": url})


def test_a_busy_bucket_aborts_the_next_change(local):
    bucket = local.bucket()
    local.control("config", bucketBusySeconds=60)
    local.s3.delete_bucket_cors(Bucket=bucket)
    assert refusal(local.s3.delete_bucket_policy, Bucket=bucket) == "OperationAborted"
    assert refusal(local.s3.get_bucket_policy, Bucket=bucket) == "NoSuchBucketPolicy"


def test_each_service_throttles_in_its_own_words(local):
    rare = 0.001
    local.control("config", rateLimits={"s3:*": rare, "sqs:*": rare, "sns:ListTopics": rare})
    for call, code in [
        (local.s3.list_buckets, "SlowDown"),
        (local.sqs.list_queues, "RequestThrottled"),
        (local.sns.list_topics, "Throttling"),
    ]:
        call()
        assert refusal(call) == code
    local.topic()
    local.client("sqs", fresh=True).list_queues()
    local.client("sqs", "eu-west-1").list_queues()
    local.control("config", rateLimits={"sqs:*": 5})
    eventually(lambda: "RequestThrottled" in seen(lambda: outcome(local.sqs.list_queues)))
    eventually(lambda: outcome(local.sqs.list_queues) != "RequestThrottled")


def test_an_organisation_may_deny_untagged_creates(local):
    local.control("config", requireCreateTags=True)
    name, tags = unique(), tag_list(a="1")
    assert refusal(local.s3.create_bucket, Bucket=name) == "AccessDenied"
    assert refusal(local.sqs.create_queue, QueueName=name) == "AccessDenied"
    assert refusal(local.sns.create_topic, Name=name) == "AuthorizationError"
    local.s3.create_bucket(Bucket=name, CreateBucketConfiguration={"Tags": tags})
    local.sqs.create_queue(QueueName=name, tags={"a": "1"})
    local.sns.create_topic(Name=name, Tags=tags)
