"""An Account's defaults fill in what objects leave out, and never harm what exists."""

from dataclasses import replace

import pytest

from setpoint.controller.kube.errors import KubeError
from setpoint.providers.aws.s3.access import PublicAccessBlock
from setpoint.providers.errors import Transient
from tests.engine.cloud import ACCOUNT_ID, REGION
from tests.engine.simulation import DAY
from tests.harness import accounts

EXPIRY = [{"id": "old", "expiration": {"days": 30}}]


async def offer(sim, **defaults):
    await sim.apply("Account", "default", namespaceSelector={}, defaults=defaults)
    await sim.run()


async def held(sim, kind, name, setting):
    return (await sim.cloud.read(kind, name)).settings[setting]


async def test_a_default_is_kept_up_changed_and_handed_back(sim):
    await offer(sim, queue={"delaySeconds": 5})
    specs = {"plain": {}, "own": {"delaySeconds": 7}, "free": {"unmanaged": ["delaySeconds"]}}
    for name, spec in specs.items():
        await sim.apply("Queue", name, spec)
    await sim.run()
    assert [await held(sim, "Queue", name, "delaySeconds") for name in specs] == [5, 7, 0]
    assert [(await sim.get("Queue", name)).spec for name in specs] == list(specs.values())

    await sim.cloud.tamper("Queue", "plain", delaySeconds=9)
    await sim.check("Queue", "plain")
    assert await held(sim, "Queue", "plain", "delaySeconds") == 5
    await sim.apply("Queue", "own")
    await offer(sim, queue={"delaySeconds": 6})
    assert [await held(sim, "Queue", name, "delaySeconds") for name in specs] == [6, 6, 0]

    since = len(sim.calls)
    await offer(sim)
    assert sim.writes(since=since) == []
    assert "observed" not in (await sim.get("Queue", "plain")).status


async def test_a_default_that_loses_data_is_only_for_new_resources(sim):
    await sim.apply("Bucket", "old")
    await sim.run()
    await offer(sim, bucket={"lifecycleRules": EXPIRY, "versioning": True})
    await sim.apply("Bucket", "new")
    await sim.run()
    old, new = await sim.get("Bucket", "old"), await sim.get("Bucket", "new")
    assert (old.ready, old.reason("Degraded")) == (True, "DefaultNotApplied")
    assert (old.status["observed"]["lifecycleRules"], old.status["observed"]["versioning"]) == (
        [],
        True,
    )
    assert (new.ready, new.reason("Degraded")) == (True, None)
    assert len(await held(sim, "Bucket", "new", "lifecycleRules")) == 1

    since = len(sim.calls)
    await offer(sim, bucket={"lifecycleRules": [{"id": "old", "expiration": {"days": 1}}]})
    assert sim.writes(since=since) == []
    await sim.apply("Bucket", "old", lifecycleRules=EXPIRY)
    await sim.run()
    assert (await sim.get("Bucket", "old")).reason("Degraded") is None


async def test_a_crash_after_the_create_does_not_make_the_resource_an_old_one(sim):
    await offer(sim, bucket={"lifecycleRules": EXPIRY})
    sim.fail("create", "kill", name="files")
    await sim.apply("Bucket", "files")
    await sim.run()
    assert await held(sim, "Bucket", "files", "lifecycleRules") == []
    await sim.start()
    await sim.run()
    assert len(await held(sim, "Bucket", "files", "lifecycleRules")) == 1
    assert "initialDefaults" not in (await sim.get("Bucket", "files")).status


async def test_a_dropped_expiry_ends_though_the_default_is_withheld(memory_sim):
    sim = memory_sim
    await sim.apply("Bucket", "files", lifecycleRules=[{"id": "a", "expiration": {"days": 1}}])
    await offer(sim, bucket={"lifecycleRules": EXPIRY})
    await sim.apply("Bucket", "files")
    await sim.run()
    assert await held(sim, "Bucket", "files", "lifecycleRules") == []
    bucket = await sim.get("Bucket", "files")
    assert (bucket.ready, bucket.reason("Degraded")) == (True, "DefaultNotApplied")
    assert not bucket.ownership.managed


async def test_a_failed_read_lets_no_harmful_default_through(memory_sim):
    sim = memory_sim
    await sim.apply("Bucket", "files")
    await sim.run()

    async def fail_one_setting(proceed):
        return replace(await proceed(), errors={"lifecycleRules": Transient("Slow.")})

    sim.fail("observe", fail_one_setting)
    await offer(sim, bucket={"lifecycleRules": EXPIRY, "versioning": True})
    assert await held(sim, "Bucket", "files", "lifecycleRules") == []


async def test_a_lagging_read_does_not_turn_a_new_resource_into_an_old_one(memory_sim):
    sim, states = memory_sim, []

    async def remember(proceed):
        states.append(sim.cloud.copy_of_state())
        await proceed()

    await offer(sim, bucket={"lifecycleRules": EXPIRY})
    sim.fail("apply lifecycleRules", remember)
    await sim.apply("Bucket", "files")
    await sim.run(1)
    sim.cloud.serve_stale(*states)
    await sim.check("Bucket", "files")
    assert (await sim.get("Bucket", "files")).reason("Degraded") is None


async def test_a_default_shortens_no_lock(memory_sim):
    sim, long = memory_sim, {"mode": "GOVERNANCE", "retentionDays": 90}
    await sim.apply("Bucket", "files", versioning=True)
    await sim.run()
    await sim.cloud.tamper("Bucket", "files", objectLock=long)
    await offer(sim, bucket={"objectLock": long | {"retentionDays": 1}})
    assert await held(sim, "Bucket", "files", "objectLock") == long


async def test_an_object_takes_only_the_defaults_that_suit_it(memory_sim):
    sim = memory_sim
    fifo = {"fifoThroughputLimit": "perMessageGroupId", "deduplicationScope": "messageGroup"}
    await offer(sim, queue=fifo | {"delaySeconds": 5})
    await sim.apply("Queue", "plain")
    await sim.apply("Queue", "ordered", fifo=True)
    await sim.run()
    assert (await sim.get("Queue", "plain")).status["observed"] == {"delaySeconds": 5}
    assert (await sim.get("Queue", "ordered")).status["observed"] == fifo | {"delaySeconds": 5}


@pytest.mark.parametrize("wrong", [{"policy": "{"}, {"deadLetter": {"queueRef": {"name": "a"}}}])
async def test_a_wrong_default_holds_up_no_deletion_and_no_other_kind(sim, wrong):
    await sim.apply("Queue", "work")
    await sim.run()
    await offer(sim, queue=wrong)
    await sim.apply("Topic", "news")
    await sim.run()
    assert await sim.state("Account", "default") == "InvalidSpec"
    assert "spec.defaults.queue" in await sim.message("Queue", "work")
    assert await sim.state("Topic", "news") == "Converged"
    await sim.delete("Queue", "work")
    await sim.run()
    assert (await sim.state("Queue", "work"), await sim.cloud.read("Queue", "work")) == (
        "Gone",
        None,
    )


@pytest.mark.parametrize(
    "wrong", [{"queue": {"delaySeconds": 901}}, {"topic": {"otherSubscriptions": "Remove"}}]
)
async def test_the_api_server_checks_a_default(real_sim, wrong):
    with pytest.raises(KubeError, match=r"spec\.defaults"):
        await offer(real_sim, **wrong)


async def test_a_tag_can_name_the_namespace(sim):
    await sim.apply("Account", "default", namespaceSelector={}, tags={"team": "a/{namespace}"})
    await sim.apply("Queue", "work", tags={"team": "other"})
    await sim.run()
    assert (await sim.cloud.read("Queue", "work")).tags["team"] == f"a/{sim.namespace}"


def statement(sid, effect="Deny", resource="$(arn)/*", **condition):
    body = {"Sid": sid, "Effect": effect, "Principal": {"AWS": ACCOUNT_ID}, "Action": "s3:*"}
    return body | {"Resource": resource, "Condition": {"Bool": condition or {sid: "true"}}}


def policy(*statements):
    return {"Version": "2012-10-17", "Statement": list(statements)}


TLS, VPC, READ = statement("TLSOnly"), statement("VPCOnly"), statement("Read", "Allow")


async def sids(sim, name="files"):
    return [one["Sid"] for one in (await held(sim, "Bucket", name, "policy"))["Statement"]]


async def degraded(sim, kind, name):
    obj = await sim.get(kind, name)
    assert obj.ready
    return obj.reason("Degraded")


@pytest.mark.parametrize("origin", ["adopted", "older"])
@pytest.mark.parametrize(
    ("kind", "setting", "own", "default"),
    [
        ("Topic", "encryption", {}, {"kmsKeyID": "alias/aws/sns"}),
        ("Queue", "encryption", {"type": "KMS", "kmsKeyID": "alias/ours"}, {"type": "SQS"}),
        ("Bucket", "policy", policy(statement("VPCOnly", resource="*")), policy(TLS)),
        ("Bucket", "publicAccessBlock", dict.fromkeys(PublicAccessBlock.default, False), {}),
        ("Bucket", "objectOwnership", "ObjectWriter", "BucketOwnerEnforced"),
    ],
)
async def test_a_default_cuts_no_client_off(memory_sim, origin, kind, setting, own, default):
    sim = memory_sim
    if origin == "adopted":
        await sim.cloud.make(kind, "old")
    else:
        await sim.apply(kind, "old")
        await sim.run()
    await sim.cloud.tamper(kind, "old", **{setting: own})
    defaults = {kind.lower(): {setting: default}}
    await sim.apply("Account", "default", accounts.SPEC, defaults=defaults)
    await sim.apply(kind, "old", {"adopt": True} if origin == "adopted" else {})
    await sim.apply(kind, "new")
    await sim.run()
    assert await held(sim, kind, "old", setting) == own != await held(sim, kind, "new", setting)
    assert await degraded(sim, kind, "old") == "DefaultNotApplied"
    assert await degraded(sim, kind, "new") is None


async def test_a_default_key_is_enforced_where_it_was_applied_and_is_never_swapped(sim):
    first, second = ({"kmsKeyID": f"alias/{name}"} for name in "ab")
    await offer(sim, topic={"encryption": first})
    await sim.apply("Topic", "news")
    await sim.run()
    await sim.cloud.tamper("Topic", "news", encryption={})
    await sim.check("Topic", "news")
    assert await held(sim, "Topic", "news", "encryption") == first
    await offer(sim, topic={"encryption": second})
    assert await held(sim, "Topic", "news", "encryption") == first
    assert await degraded(sim, "Topic", "news") == "DefaultNotApplied"


@pytest.mark.parametrize("declared", ["from the start", "later"])
async def test_a_defaults_denials_stay_beside_a_declared_policy(sim, declared):
    await offer(sim, bucket={"policy": policy(TLS, statement("Audit", "Allow"))})
    if declared == "later":
        await sim.apply("Bucket", "files")
        await sim.run()
    for own, expected in ((policy(READ), ["Read", "TLSOnly"]), ("", ["TLSOnly"])):
        await sim.apply("Bucket", "files", policy=own)
        await sim.run()
        assert (await sids(sim), await degraded(sim, "Bucket", "files")) == (expected, None)
    await sim.cloud.tamper("Bucket", "files", policy={})
    await sim.check("Bucket", "files")
    assert await sids(sim) == ["TLSOnly"]
    await sim.apply("Bucket", "files")
    await sim.run()
    assert await sids(sim) == ["TLSOnly", "Audit"]


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        (READ | {"Sid": "TLSOnly"}, ["TLSOnly", "TLSOnly2"]),
        (TLS | {"Sid": "Mine", "Resource": "arn:aws:s3:::files/*"}, ["Mine"]),
        (READ | {"Sid": ["odd"]}, [["odd"], "TLSOnly"]),
    ],
    ids=["the same Sid", "the same meaning", "a Sid that is no text"],
)
async def test_a_denial_is_there_exactly_once(memory_sim, own, expected):
    await offer(memory_sim, bucket={"policy": policy(TLS)})
    await memory_sim.apply("Bucket", "files", policy=policy(own))
    await memory_sim.run()
    assert await sids(memory_sim) == expected


PRIVATE = statement("Private", resource="$(arn)/private/${aws:userid}/*")


@pytest.mark.parametrize(
    "own",
    [{"Statement": [READ]}, {"Version": "2008-10-17", "Statement": [READ, PRIVATE]}],
    ids=["no Version", "an older Version, with the denial copied"],
)
async def test_a_declared_policys_version_cannot_disarm_a_denials_variable(memory_sim, own):
    await offer(memory_sim, bucket={"policy": policy(PRIVATE)})
    await memory_sim.apply("Bucket", "files", policy=own)
    await memory_sim.run()
    assert await sids(memory_sim) == ["Read", "Private"]
    assert (await held(memory_sim, "Bucket", "files", "policy"))["Version"] == "2012-10-17"
    assert await degraded(memory_sim, "Bucket", "files") is None


async def test_a_denial_outlasts_a_changed_default_and_a_lost_status(memory_sim):
    sim = memory_sim
    await offer(sim, bucket={"policy": policy(TLS)})
    await sim.apply("Bucket", "files", policy="", deletionPolicy="Retain")
    await sim.run()
    await sim.delete("Bucket", "files")
    await sim.run()
    await sim.apply("Bucket", "files", policy=policy(READ))
    await sim.run()
    assert await sids(sim) == ["Read", "TLSOnly"]
    await offer(sim, bucket={"policy": policy(VPC)})
    assert await sids(sim) == ["Read", "TLSOnly"]
    assert await degraded(sim, "Bucket", "files") == "DefaultNotApplied"


async def test_no_denial_is_added_to_the_declared_policy_of_an_older_resource(memory_sim):
    sim = memory_sim
    await sim.apply("Bucket", "files", policy=policy(READ))
    await sim.run()
    await offer(sim, bucket={"policy": policy(TLS)})
    assert await sids(sim) == ["Read"]
    assert await degraded(sim, "Bucket", "files") == "DefaultNotApplied"
    await sim.apply("Bucket", "files", policy=policy(READ, TLS))
    await sim.run()
    assert await degraded(sim, "Bucket", "files") is None


@pytest.mark.parametrize("kind", ["Queue", "Subscription"])
@pytest.mark.parametrize(
    "way", [{"queueRef": {"name": "dead"}}, {"queueARN": f"arn:aws:sqs:{REGION}:{ACCOUNT_ID}:dead"}]
)
@pytest.mark.parametrize(
    ("spec", "days"),
    [
        ({}, 14),
        ({"messageRetentionSeconds": DAY}, 1),
        ({"unmanaged": ["messageRetentionSeconds"]}, 4),
    ],
)
async def test_a_dead_letter_queue_keeps_messages_for_14_days(memory_sim, kind, way, spec, days):
    sim, ends = memory_sim, {"topicRef": {"name": "news"}, "queueRef": {"name": "inbox"}}
    await sim.apply("Topic", "news")
    await sim.apply("Queue", "inbox")
    await sim.apply(kind, "user", ends if kind == "Subscription" else {}, deadLetter=way)
    await sim.apply("Queue", "dead", spec)
    await sim.run()
    assert await held(sim, "Queue", "dead", "messageRetentionSeconds") == days * DAY
    assert await held(sim, "Queue", "inbox", "messageRetentionSeconds") == 4 * DAY
    await sim.delete(kind, "user")
    await sim.run()
    assert await held(sim, "Queue", "dead", "messageRetentionSeconds") == days * DAY


async def test_a_queue_that_becomes_a_dead_letter_queue_outgrows_the_accounts_default(sim):
    await offer(sim, queue={"messageRetentionSeconds": DAY})
    await sim.apply("Queue", "dead")
    await sim.run()
    await sim.apply("Queue", "work", deadLetter={"queueRef": {"name": "dead"}})
    await sim.run()
    assert await held(sim, "Queue", "dead", "messageRetentionSeconds") == 14 * DAY
