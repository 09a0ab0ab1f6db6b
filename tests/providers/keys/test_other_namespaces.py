"""What another namespace has retained stays that namespace's, although no object stands for it."""

import pytest

from setpoint.crds.status import Stalled
from setpoint.providers.errors import Permanent, Transient
from tests.conftest import running_aws

RETAIN = {"deletionPolicy": "Retain"}
ROLE = "arn:aws:iam::123456789012:role/copy"
OUTSIDE_BUCKET = "arn:aws:s3:::outside"


@pytest.fixture
def aws():
    """Each test has an account of its own, since they all retain the same names."""
    with running_aws(plain=False) as aws:
        yield aws


@pytest.fixture
async def shop(bench):
    """Another namespace than the bench's own, under an Account with no prefix."""
    await account(bench)
    return await bench.add_namespace("other")


async def account(bench, **fields):
    await bench.apply("Account", "default", namespaceSelector={}, **fields)


async def retained(bench, kind, name, namespace):
    arn = (await ready_in(bench, namespace, kind, name)).arn
    await bench.delete(kind, name, namespace)
    await bench.settle()
    assert await bench.state(kind, name, namespace) == "Gone"
    return arn


async def ready_in(bench, namespace, kind, name):
    await bench.apply(kind, name, RETAIN, namespace=namespace)
    await bench.settle()
    return (await bench.get(kind, name, namespace)).ownership


def under(key):
    return RETAIN | {"encryption": {"type": "KMS", "kmsKeyID": key}}


def key_calls(bench, since):
    return [call for call in bench.calls[since:] if call.operation == "DescribeKey"]


async def assert_refused(bench, kind, name, spec, field):
    since = len(bench.calls)
    await bench.apply(kind, name, spec)
    await bench.run(60)
    message = await bench.message(kind, name)
    assert await bench.state(kind, name) == "NotAllowed", message
    assert all(word in message for word in (field, "denyOtherNamespaces", "adoptableNames"))
    assert bench.written(since) == []


async def test_no_spelling_of_a_retained_key_gets_a_new_queue(bench, shop):
    arn = await retained(bench, "Key", "old", shop)
    place, key_id = arn.split(":key/")
    for index, key in enumerate((arn, key_id, "alias/old", f"{place}:alias/old")):
        await assert_refused(bench, "Queue", f"q{index}", under(key), "spec.encryption.kmsKeyID")


async def test_an_alias_that_looks_like_its_id_does_not_stand_for_a_retained_key(bench, shop):
    arn = await retained(bench, "Key", "old", shop)
    await bench.ready("Key", "own", {"name": arn.rpartition(":")[2]})
    await assert_refused(bench, "Queue", "work", under(arn), "kmsKeyID")


async def test_no_field_may_name_a_retained_key(bench, shop):
    key = {"kmsKeyID": await retained(bench, "Key", "old", shop)}
    encryption, there = {"algorithm": "aws:kms"} | key, {"bucketARN": OUTSIDE_BUCKET}
    copies = {"roleARN": ROLE, "rules": [{"id": "all", "destination": there | key}]}
    report = {"id": "all", "frequency": "Daily", "destination": there | {"encryption": encryption}}
    cases = (
        ("Topic", {"encryption": key}),
        ("Bucket", {"encryption": encryption}),
        ("Bucket", {"versioning": True, "replication": copies}),
        ("Bucket", {"inventory": [report]}),
    )
    for index, (kind, spec) in enumerate(cases):
        await assert_refused(bench, kind, f"new-{index}", spec, "kmsKeyID")


async def test_a_retained_bucket_queue_or_topic_may_not_be_named(bench, shop):
    await retained(bench, "Bucket", "logs", shop)
    await assert_refused(bench, "Bucket", "files", {"logging": {"bucket": "logs"}}, "logging")
    for kind, field in (("Queue", "queueARN"), ("Topic", "topicARN")):
        arn = await retained(bench, kind, "old", shop)
        spec = {"notifications": [{"id": "new", "events": ["s3:ObjectCreated:*"], field: arn}]}
        await assert_refused(bench, "Bucket", f"to-{kind.lower()}", spec, field)


async def test_a_subscription_may_not_deliver_to_a_retained_queue(bench, shop):
    end = {"protocol": "sqs", "endpoint": await retained(bench, "Queue", "old", shop)}
    await bench.ready("Topic", "news")
    await assert_refused(
        bench, "Subscription", "s", end | {"topicRef": {"name": "news"}}, "endpoint"
    )


async def test_a_refused_queue_stays_refused_once_the_keys_object_is_gone(bench, shop):
    arn = (await ready_in(bench, shop, "Key", "old")).arn
    await bench.ready("Queue", "work")
    await bench.apply("Queue", "work", under(arn), visibilityTimeoutSeconds=77)
    await bench.run(60)
    await bench.delete("Key", "old", shop)
    await bench.run(600)
    assert await bench.state("Queue", "work") == "NotAllowed"
    attributes = bench.aws.queue_attributes("work")
    assert (attributes.get("KmsMasterKeyId", ""), attributes["VisibilityTimeout"]) == ("", "77")
    ownership = (await bench.get("Queue", "work")).ownership
    assert not (ownership.keys or ownership.next_key)  # Roles get their keys from these.


@pytest.mark.parametrize(
    "cure", [{"rules": {"denyOtherNamespaces": False}}, {"adoptableNames": ["old"]}]
)
async def test_the_account_can_allow_it_and_a_queue_under_the_key_carries_on(bench, shop, cure):
    await retained(bench, "Key", "old", shop)
    await assert_refused(bench, "Queue", "work", under("alias/old"), "kmsKeyID")
    await account(bench, **cure)
    await bench.run(60)
    assert await bench.state("Queue", "work") == "Converged"

    since = len(bench.calls)
    await account(bench)
    await bench.ready("Queue", "work", under("alias/old"), visibilityTimeoutSeconds=77)
    await bench.remove("Queue", "work")
    assert (await bench.ready("Queue", "work", under("alias/old"))).keys  # Back with no status.
    assert key_calls(bench, since) == []


async def test_a_queue_that_is_under_the_key_can_be_adopted(bench, shop):
    arn = await retained(bench, "Key", "old", shop)
    bench.aws.sqs.create_queue(QueueName="work", Attributes={"KmsMasterKeyId": arn})
    await account(bench, adoptableNames=["work"])
    await bench.ready("Queue", "work", under(arn), adopt=True)


async def test_a_key_that_is_no_other_namespaces_works(bench, shop):
    own = await retained(bench, "Key", "own", bench.namespace)
    for index, key in enumerate((own, bench.strangers_key())):
        await bench.ready("Queue", f"q{index}", under(key))

    since, place = len(bench.calls), own.partition(":key/")[0]
    elsewhere = own.replace("123456789012", "210987654321")
    for index, key in enumerate(("alias/aws/sqs", f"{place}:alias/aws/sqs", elsewhere)):
        await bench.ready("Queue", f"unread{index}", under(key))
    await bench.check("Queue", "q1")
    assert key_calls(bench, since) == []

    denial = bench.fail("DescribeKey", Permanent(Stalled.ACCESS_DENIED, "Denied."), times=99)
    await bench.ready("Queue", "hidden", under(bench.strangers_key()))
    assert denial.hits


@pytest.mark.parametrize("exists", [False, True])
async def test_a_failed_read_of_the_key_is_tried_again(bench, shop, exists):
    keys = {"theirs": await retained(bench, "Key", "old", shop), "free": bench.strangers_key()}
    for name in keys if exists else ():
        await bench.ready("Queue", name)
    fault = bench.fail("ListResourceTags", Transient("AWS failed."), times=999)
    since = len(bench.calls)
    for name, key in keys.items():
        await bench.apply("Queue", name, under(key))
    await bench.run(10)
    assert [await bench.state("Queue", name) for name in keys] == ["Retrying"] * 2
    assert bench.written(since) == []
    fault.times = 0
    await bench.run(200)
    assert [await bench.state("Queue", name) for name in keys] == ["NotAllowed", "Converged"]
