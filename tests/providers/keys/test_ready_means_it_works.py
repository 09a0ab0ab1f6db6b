"""Settings that AWS accepts, and that then do nothing, are reported or made to work."""

import pytest

from setpoint.controller.local.sandbox.local_aws import ACCOUNT_ID
from setpoint.providers.aws.sns.endpoints import digest
from tests.providers.keys.bench import encrypted
from tests.providers.keys.test_key_ref import admitted, ref

REPLAY = {"replayPolicy": {"startingPoint": "2030-01-01T00:00:00Z"}}


def replicating(**destination):
    rule = {"id": "all", "destination": destination}
    replication = {"roleARN": f"arn:aws:iam::{ACCOUNT_ID}:role/copy", "rules": [rule]}
    return {"versioning": True, "replication": replication}


async def outcome(bench, kind, name):
    await bench.run(1)
    return await bench.state(kind, name), await bench.message(kind, name)


@pytest.mark.parametrize("encryption", ["declared", "set outside"])
async def test_a_bucket_under_kms_needs_a_key_for_its_copies(bench, encryption):
    key, files, copy = bench.named("key", "files", "copy")
    arn = (await bench.ready("Key", key)).arn
    await bench.ready("Bucket", copy, versioning=True)
    keyless = replicating(bucketRef=ref(copy))
    await bench.ready("Bucket", files, keyless)
    if encryption == "declared":
        await bench.apply("Bucket", files, keyless | encrypted(key))
    else:
        cipher = {"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": arn}
        rules = {"Rules": [{"ApplyServerSideEncryptionByDefault": cipher}]}
        bench.aws.s3.put_bucket_encryption(Bucket=files, ServerSideEncryptionConfiguration=rules)
        await bench.check("Bucket", files)
    reason, message = await outcome(bench, "Bucket", files)
    assert reason == "InvalidSpec"
    assert message.startswith("spec.replication.rules[0].destination: the bucket is encrypted")
    await bench.ready("Bucket", files, replicating(bucketRef=ref(copy), keyRef=ref(key)))


@pytest.mark.parametrize("payer", ["declared", "set outside"])
async def test_a_bucket_whose_requesters_pay_takes_no_logs(bench, payer):
    logs, files = bench.named("logs", "files")
    await bench.ready("Bucket", logs, {"requesterPays": True} if payer == "declared" else {})
    paying = {"RequestPaymentConfiguration": {"Payer": "Requester"}}
    bench.aws.s3.put_bucket_request_payment(Bucket=logs, **paying)
    await bench.apply("Bucket", files, logging={"bucketRef": ref(logs)})
    reason, message = await outcome(bench, "Bucket", files)
    assert (reason, "requesterPays" in message) == ("Unsupported", True)
    await bench.ready("Bucket", logs, requesterPays=False)
    assert await bench.state("Bucket", files) == "Converged"


async def test_a_log_prefix_with_wildcards_is_delivered_to(bench):
    logs, files = bench.named("logs", "files")
    await bench.ready("Bucket", logs)
    await bench.ready("Bucket", files, logging={"bucketRef": ref(logs), "prefix": "a*?$/"})


@pytest.mark.parametrize("ending", ["-an", "-111122223333-us-east-1-an"])
async def test_a_name_with_the_reserved_suffix_is_not_sent_to_s3(bench, ending):
    await bench.apply("Bucket", name := bench.named("files") + ending)
    reason, message = await outcome(bench, "Bucket", name)
    assert (reason, "keeps the suffix -an" in message) == ("InvalidSpec", True)
    assert bench.written() == []


async def archive_with_a_replay(bench):
    key, news, work = bench.named("key", "news", "work")
    await bench.apply("Subscription", work, REPLAY, topicRef=ref(news), queueRef=ref(work))
    await bench.apply("Queue", work, fifo=True)
    await bench.apply("Topic", news, encrypted(key), fifo=True, archiveRetentionDays=1)
    return key, news, work


async def test_a_replay_waits_until_the_topics_key_admits_sns(bench):
    key, news, work = await archive_with_a_replay(bench)
    refusal = bench.fail("PutKeyPolicy", "reject", times=999)
    await bench.apply("Key", key)
    await bench.run(100)
    assert await bench.state("Subscription", work) == "WaitingForReference"
    assert "SetSubscriptionAttributes" not in bench.written()
    refusal.times = 0
    await bench.run(400)
    assert await bench.state("Subscription", work) == "Converged"
    assert admitted(bench, (await bench.get("Key", key)).ownership.arn) == {f"{news}.fifo"}


async def test_the_key_admits_sns_for_as_long_as_aws_keeps_the_archive(bench):
    key, news, work = await archive_with_a_replay(bench)
    arn = (await bench.ready("Key", key)).arn
    await bench.remove("Subscription", work)
    topic = await bench.ready("Topic", news, encrypted(key), fifo=True)
    assert admitted(bench, arn) == {f"{news}.fifo"}
    off = {"AttributeName": "ArchivePolicy", "AttributeValue": "{}"}
    bench.aws.sns.set_topic_attributes(TopicArn=topic.arn, **off)
    await bench.check("Key", key)
    assert admitted(bench, arn) == set()


async def test_a_failed_replay_is_reported_until_another_starts(bench):
    key, news, work = await archive_with_a_replay(bench)
    await bench.ready("Key", key)

    async def as_failed(proceed):
        answer = await proceed()
        is_first = "2030-01-01" in answer["Attributes"]["ReplayPolicy"]
        answer["Attributes"]["ReplayStatus"] = "Failed" if is_first else "In progress"
        return answer

    bench.fail("GetSubscriptionAttributes", as_failed, times=999)
    await bench.check("Subscription", work)
    reason, message = await outcome(bench, "Subscription", work)
    assert (reason, "could not complete the replay" in message) == ("InvalidSpec", True)
    again = {"replayPolicy": {"startingPoint": "2030-01-02T00:00:00Z"}}
    await bench.ready("Subscription", work, again, topicRef=ref(news), queueRef=ref(work))


async def test_a_number_without_its_plus_does_not_take_anothers_subscription(bench):
    topic = await bench.ready("Topic", news := bench.named("news"))
    sns = bench.aws.sns
    theirs = sns.subscribe(TopicArn=topic.arn, Protocol="sms", Endpoint="+15555550123")
    await bench.apply(
        "Subscription", "s", topicRef=ref(news), protocol="sms", endpoint="15555550123"
    )
    assert (await outcome(bench, "Subscription", "s"))[0] == "AlreadyExists"
    assert await bench.remove("Subscription", "s") == "Gone"
    (left,) = sns.list_subscriptions_by_topic(TopicArn=topic.arn)["Subscriptions"]
    assert left["SubscriptionArn"] == theirs["SubscriptionArn"]


async def test_a_subscription_stored_under_another_spelling_of_its_number_is_kept(bench):
    await bench.ready("Topic", news := bench.named("news"))
    spec = {"topicRef": ref(news), "protocol": "sms", "endpoint": "15555550123"}
    before = await bench.ready("Subscription", "s", spec)
    await bench.kill()
    stored = await bench.cluster.get(key := bench.key("Subscription", "s"))
    stored["status"]["name"] = before.name[:-16] + digest(spec["endpoint"])
    await bench.cluster.replace_status(key, stored)
    await bench.start()
    await bench.check("Subscription", "s")
    after = await bench.ready("Subscription", "s", spec)
    assert (after.name, after.arn, after.replaces) == (before.name, before.arn, ())
    assert "Unsubscribe" not in bench.written()
