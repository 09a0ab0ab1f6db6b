"""A key is not held up by something that has nothing to do with it."""

import pytest

from setpoint.providers.aws.client.errors import from_code
from tests.providers.keys.bench import PURGE, encrypted


def searches(bench, since):
    return [call.operation for call in bench.calls[since:]].count("ListQueues")


async def test_a_bucket_in_a_disabled_region_does_not_block_a_purge(bench):
    key, far = bench.named("key", "far")
    arn = (await bench.ready("Key", key, PURGE)).arn
    place = {"CreateBucketConfiguration": {"LocationConstraint": "ap-east-1"}}
    bench.aws.client("s3", region="ap-east-1").create_bucket(Bucket=far, **place)
    bench.aws.sandbox_config(disabledRegions=["ap-east-1"])
    assert await bench.remove("Key", key) == "Gone"
    assert bench.keys() == {arn: "PendingDeletion"}


async def test_a_read_that_fails_keeps_the_key_and_names_the_resource(bench):
    key, work = bench.named("key", "work")
    arn = (await bench.ready("Key", key, PURGE)).arn
    bench.aws.sqs.create_queue(QueueName=work)
    bench.fail("GetQueueAttributes", from_code("Get", "Throttling", ""), times=10**6)
    await bench.delete("Key", key)
    await bench.run(0)
    assert "Looking for the key's users, at arn:aws:sqs:" in await bench.message("Key", key)
    assert bench.keys() == {arn: "Enabled"}


async def test_a_key_that_goes_with_its_users_searches_the_account_once(bench):
    key, queues = bench.named("key"), bench.named(*(f"q{n}" for n in range(6)))
    for name in queues:
        await bench.apply("Queue", name, encrypted(key))
    await bench.ready("Key", key, PURGE)
    since = len(bench.calls)
    for nth, name in enumerate(queues):  # Each goes a little later than the last.
        bench.fail("DeleteQueue", "reject", times=nth)
        await bench.delete("Queue", name)
    assert await bench.remove("Key", key) == "Gone"
    assert searches(bench, since) == 1


async def test_a_key_that_waits_for_known_users_reads_only_those(bench):
    key, work = bench.named("key", "work")
    arn = (await bench.ready("Key", key, PURGE, progressDeadlineSeconds=3600)).arn
    queue = bench.aws.sqs.create_queue(QueueName=work, Attributes={"KmsMasterKeyId": arn})
    since = len(bench.calls)
    assert await bench.remove("Key", key) == "InUse"
    assert searches(bench, since) == 1
    bench.aws.sqs.delete_queue(QueueUrl=queue["QueueUrl"])
    await bench.check("Key", key)
    assert (await bench.state("Key", key), searches(bench, since)) == ("Gone", 2)


async def test_a_primary_key_that_waits_for_its_replicas_lets_its_object_go(bench):
    await bench.ready("Key", key := bench.named("key"), PURGE)

    async def as_a_primary_with_replicas(proceed):
        answer = await proceed()
        if answer["KeyMetadata"]["KeyState"] == "PendingDeletion":
            answer["KeyMetadata"]["KeyState"] = "PendingReplicaDeletion"
        return answer

    bench.fail("DescribeKey", as_a_primary_with_replicas, times=10**6)
    assert await bench.remove("Key", key) == "Gone"
    await bench.ready("Key", key, PURGE)
    assert list(bench.keys().values()) == ["Enabled"]


async def test_a_key_that_cannot_rotate_is_observed_without_a_failed_check(bench):
    bench.strangers_key(key := bench.named("key"))
    unsupported = from_code("Get", "UnsupportedOperationException", "AWS_CLOUDHSM", 400, "kms")
    bench.fail("GetKeyRotationStatus", unsupported, times=10**6)
    await bench.apply("Key", key, mode="Observe")
    await bench.run(1)
    obj = await bench.get("Key", key)
    assert (obj.reason("Ready"), obj.reason("Degraded")) == ("Observed", None)
    assert obj.ownership.observed["rotationDays"] == 0


@pytest.mark.parametrize("keys", [["old"], ["old", "new"]], ids=["current key", "earlier key"])
async def test_a_key_behind_a_pending_deletion_lets_its_object_go_and_follows_it(bench, keys):
    old, bucket = bench.named("old", "data")
    for key in keys:
        await bench.ready("Key", bench.named(key), PURGE)
        await bench.ready("Bucket", bucket, encrypted(bench.named(key), deletionDelaySeconds=3600))
    arn = (await bench.get("Key", old)).ownership.arn
    assert await bench.remove("Bucket", bucket) == await bench.remove("Key", old) == "Gone"
    assert (bench.keys()[arn], len(await bench.pending())) == ("Enabled", 2)
    await bench.run(3600)
    assert (bench.keys()[arn], await bench.pending()) == ("PendingDeletion", [])
