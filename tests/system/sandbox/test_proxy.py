"""The fault proxy, between real clients and the real servers."""

import json
import time

import pytest
import urllib3
from botocore.exceptions import ClientError, ConnectionClosedError

from tests.harness import web
from tests.harness.kube import Kube, KubeError
from tests.harness.proxy import Proxy
from tests.harness.waiting import eventually


@pytest.fixture
def idle(new_world):
    return new_world(start=False)


def through(world, service):
    return world.aws.client(service, endpoint=world.aws_proxy.url)


def queues(world):
    urls = world.aws.sqs.list_queues().get("QueueUrls", [])
    return sorted(url.rpartition("/")[2] for url in urls if world.suffix in url)


def test_calls_are_recorded_under_their_api_names(idle):
    s3, sqs, sns, name = *(through(idle, s) for s in ("s3", "sqs", "sns")), idle.name()
    rule = {"ID": "a", "Status": "Enabled", "Filter": {}, "Expiration": {"Days": 1}}
    s3.create_bucket(Bucket=name)
    s3.head_bucket(Bucket=name)
    s3.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})
    s3.put_bucket_lifecycle_configuration(Bucket=name, LifecycleConfiguration={"Rules": [rule]})
    s3.put_object(Bucket=name, Key="a b/c", Body=b"x")
    assert s3.head_object(Bucket=name, Key="a b/c")["ContentLength"] == 1
    s3.list_objects_v2(Bucket=name)
    s3.list_object_versions(Bucket=name)
    sqs.list_queue_tags(QueueUrl=sqs.create_queue(QueueName=name)["QueueUrl"])
    sns.get_topic_attributes(TopicArn=sns.create_topic(Name=name)["TopicArn"])

    assert [(call.operation, call.is_write) for call in idle.aws_calls(target=name)] == [
        ("CreateBucket", True),
        ("HeadBucket", False),
        ("PutBucketVersioning", True),
        ("PutBucketLifecycleConfiguration", True),
        ("PutObject", True),
        ("HeadObject", False),
        ("ListObjectsV2", False),
        ("ListObjectVersions", False),
        ("CreateQueue", True),
        ("ListQueueTags", False),
        ("CreateTopic", True),
        ("GetTopicAttributes", False),
    ]
    assert {(call.access_key, call.status) for call in idle.aws_calls()} == {("tests", 200)}


@pytest.mark.parametrize(
    ("service", "method"), [("s3", "list_buckets"), ("sqs", "list_queues"), ("sns", "list_topics")]
)
def test_a_rejection_speaks_the_services_protocol(idle, service, method):
    idle.aws_proxy.on(service=service, times=1).reject("SlowDown", 503, "a < b")
    call = getattr(through(idle, service), method)
    with pytest.raises(ClientError) as caught:
        call()
    assert caught.value.response["Error"]["Code"] == "SlowDown"
    assert caught.value.response["Error"]["Message"] == "a < b"
    call()
    assert [call.status for call in idle.aws_calls()] == [503, 200]


def test_a_lost_reply_went_through_and_a_refused_call_did_not(idle):
    sqs = through(idle, "sqs")
    idle.aws_proxy.on("CreateQueue", nth=2).lose_reply()
    idle.aws_proxy.on("CreateQueue", nth=3).refuse()
    sqs.create_queue(QueueName=idle.name("a"))
    for hint in "bc":
        with pytest.raises(ConnectionClosedError):
            sqs.create_queue(QueueName=idle.name(hint))
    sqs.create_queue(QueueName=idle.name("d"))
    assert queues(idle) == [idle.name(hint) for hint in "abd"]


def test_callbacks_run_on_either_side_of_the_call(idle):
    seen = []
    idle.aws_proxy.on().before(lambda: seen.append(queues(idle)))
    idle.aws_proxy.on().after(lambda: seen.append(queues(idle)))
    through(idle, "sqs").create_queue(QueueName=idle.name())
    assert seen == [[], [idle.name()]]


def test_an_error_in_a_callback_is_not_swallowed(idle):
    idle.aws_proxy.on().before(lambda: 1 / 0)
    with pytest.raises(ConnectionClosedError):
        through(idle, "sqs").list_queues()
    with pytest.raises(ZeroDivisionError):
        idle.aws_proxy.heal()


def test_a_black_hole_lasts_until_its_rule_is_removed(local_aws):
    with Proxy.for_aws(local_aws.endpoint) as proxy:
        url = f"{proxy.url}/_sandbox/ready"
        with proxy.on().black_hole(), pytest.raises(urllib3.exceptions.ReadTimeoutError):
            web.request("GET", url, timeout=0.1, retries=False)
        assert web.request("GET", url, retries=False).status == 200


def test_kubernetes_calls_are_recorded_and_rejected(idle):
    kube, name = Kube(idle.control_plane, server=idle.kube_proxy.url), idle.name()
    queue = kube.apply(idle.manifest("Queue", name))
    idle.kube_proxy.on("PUT status", times=1).reject("Conflict", 409)
    with pytest.raises(KubeError, match="409 Conflict"):
        kube.replace(queue, subresource="status")
    kube.replace(queue, subresource="status")
    assert [(c.operation, c.resource, c.target, c.status) for c in idle.kube_writes()] == [
        ("PATCH", "queues", name, 201),
        ("PUT status", "queues", name, 409),
        ("PUT status", "queues", name, 200),
    ]


@pytest.fixture
def watch(idle):
    """An open watch on queues, and a function that reads its next event."""
    stream = urllib3.PoolManager().request(
        "GET",
        f"{idle.kube_proxy.url}{idle.kube.path('Queue', None, idle.namespace)}"
        "?watch=true&resourceVersion=0",
        headers={"Authorization": f"Bearer {idle.control_plane.token}"},
        preload_content=False,
        retries=False,
        timeout=10,
    )
    eventually(lambda: idle.kube_proxy.watches("queues"))
    chunks = stream.read_chunked()
    yield lambda: json.loads(next(chunks))
    stream.close()


def test_a_watch_streams_and_can_lag_and_be_cut(idle, watch):
    idle.kube_proxy.lag_watches(0.2)
    began = time.monotonic()
    idle.apply("Queue", "late")
    assert watch()["object"]["metadata"]["name"] == "late"
    assert time.monotonic() - began >= 0.2
    idle.kube_proxy.cut_watches()
    with pytest.raises(urllib3.exceptions.ProtocolError):
        watch()


def test_a_silent_watch_misses_events_until_it_expires(idle, watch):
    idle.kube_proxy.silence_watches()
    idle.apply("Queue", "unseen")
    idle.apply("Queue", "unseen", {"delaySeconds": 1})
    idle.kube_proxy.expire_watches()
    assert watch()["object"]["code"] == 410
