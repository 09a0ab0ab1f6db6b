"""The policy follows the targets, and reaches nothing but this namespace's own resources."""

import pytest

from setpoint.providers.aws.customer_keys import CustomerEncrypted
from setpoint.providers.aws.iam.settings import OWN_POLICIES
from setpoint.providers.aws.permits import permits_in, policy_of
from setpoint.providers.aws.s3.verbs import VERBS
from setpoint.providers.aws.verbs import Use
from setpoint.providers.policy.document import literal
from setpoint.providers.state import Target
from tests.engine.simulation import DAY
from tests.providers.access.platform import ACCOUNT_ID, allow

KEYS = f"arn:aws:kms:us-east-1:{ACCOUNT_ID}:"
SEND = {"sqs:SendMessage", "sqs:GetQueueAttributes", "sqs:GetQueueUrl"}


def under(key):
    return {"type": "KMS", "kmsKeyID": key}


def new_key(platform):
    return platform.aws.client("kms").create_key()["KeyMetadata"]["Arn"]


async def test_targets_come_and_go_and_the_others_keep_their_rights(platform):
    work = await platform.ready("Queue", "work")
    entries = [allow("Topic", "news", "publish"), allow("Queue", "work", "send")]
    reason, message = await platform.outcome(allow=entries, output={"configMap": "env"})
    assert (reason, message.startswith("spec.allow[0].topicRef: ")) == ("WaitingForReference", True)
    held = (await platform.get("Access", "worker")).ownership
    assert platform.granted(held.name) == {work.arn: SEND}
    assert (
        await platform.config_map("env") is None
    )  # A pod reads it only once, so it must be whole.

    news = await platform.ready("Topic", "news")
    assert await platform.state("Access", "worker") == "Converged"
    assert platform.granted(held.name) == {
        work.arn: SEND,
        news.arn: {"sns:Publish", "sns:GetTopicAttributes"},
    }
    variables = await platform.config_map("env")
    assert (variables["ROLE_ARN"], variables["WORK_QUEUE_URL"]) == (held.arn, work.url)
    assert variables["NEWS_TOPIC_ARN"] == news.arn

    await platform.delete("Topic", "news")
    await platform.run(0)
    assert await platform.state("Topic", "news") == "Gone"
    assert platform.granted(held.name) == {work.arn: SEND}
    assert "NEWS_TOPIC_ARN" not in await platform.config_map("env")

    await platform.outcome(seconds=0)
    assert platform.role(held.name)["inline"] == {}


async def test_only_what_the_namespace_owns_in_the_roles_account_is_allowed(platform):
    work, lost = [await platform.ready("Queue", name) for name in ("work", "lost")]
    platform.aws.sqs.create_queue(QueueName=(unowned := f"unowned-{platform.suffix}"))
    await platform.apply("Queue", "watched", name=unowned, mode="Observe")
    role = "arn:aws:iam::444455556666:role/setpoint"
    await platform.apply("Account", "far", namespaceSelector={}, roleARN=role)
    await platform.ready("Queue", "far", {"accountRef": {"name": "far"}, "name": unowned})
    for name, why in (("watched", "only observed"), ("far", "in account 444455556666")):
        entries = [allow("Queue", one, "send") for one in ("work", name)]
        reason, message = await platform.outcome(allow=entries)
        assert (reason, why in message) == ("NotAllowed", True)
        held = (await platform.get("Access", "worker")).ownership
        assert platform.granted(held.name).keys() == {work.arn}

    await platform.ready("Access", "worker", allow=[allow("Queue", "lost", "send")])
    platform.aws.sqs.tag_queue(QueueUrl=lost.url, Tags={"setpoint.dev/token": "another"})
    await platform.check("Queue", "lost")
    assert (await platform.state("Access", "worker"), platform.granted(held.name)) == (
        "OwnedByOther",
        {},
    )


async def test_a_policy_that_the_account_does_not_admit_is_detached(platform):
    shared, admin = platform.new_policy("shared-a"), platform.new_policy("admin")
    reason, message = await platform.outcome(policyARNs=[shared, admin])
    name = (await platform.get("Access", "worker")).ownership.name
    assert (reason, admin in message, platform.role(name)["attached"]) == (
        "NotAllowed",
        True,
        [shared],
    )
    await platform.offer(attachablePolicies=[])
    await platform.run(0)
    assert platform.role(name)["attached"] == []


async def test_the_targets_key_is_followed_and_so_is_that_of_its_dead_letters(platform):
    first, second = new_key(platform), new_key(platform)
    dead = await platform.ready("Queue", "dead", encryption=under(first))
    held = await platform.ready("Access", "worker", allow=[allow("Queue", "dead", "consume")])

    def keys():
        return {arn: can for arn, can in platform.granted(held.name).items() if ":kms:" in arn}

    assert keys() == {first: {"kms:Decrypt"}}
    dead_letter = {"queueRef": {"name": "dead"}, "maxReceiveCount": 3}
    await platform.ready("Queue", "work", deadLetter=dead_letter, encryption=under(second))
    assert keys().keys() == {first, second}
    await platform.ready("Queue", "dead")
    await platform.ready("Queue", "work", encryption=under(second))
    assert keys().keys() == {first, second}  # The messages that it holds are still under them.
    await platform.run(28 * DAY)
    assert keys() == {}
    assert "earlier-keys" not in str(platform.aws.sqs.list_queue_tags(QueueUrl=dead.url))


async def test_a_key_is_held_while_it_is_named_and_another_namespaces_is_not_reached(platform):
    key = await platform.ready("Key", "shop", deletionPolicy="Purge")
    await platform.ready("Topic", "news", encryption={"keyRef": {"name": "shop"}})
    entries = [allow("Topic", "news", "publish"), allow("Key", "shop", "decrypt")]
    held = await platform.ready("Access", "worker", allow=entries)
    assert platform.granted(held.name)[key.arn] == {"kms:Decrypt", "kms:GenerateDataKey"}
    assert await platform.remove("Topic", "news") == "Gone"
    assert await platform.remove("Key", "shop") == "InUse"

    await platform.offer(account={"rules": {"denyOtherNamespaces": False}})
    platform.namespace = await platform.add_namespace(f"other-{platform.suffix}")
    await platform.patch("Account", "default", {"spec": {"rules": {"denyOtherNamespaces": False}}})
    for named in (key.arn, key.arn.rpartition("/")[2], f"alias/{key.name}"):
        topic = await platform.ready("Topic", "news", encryption={"kmsKeyID": named})
        reason, message = await platform.outcome(allow=entries[:1])
        assert (reason, "of another namespace" in message) == ("NotAllowed", True)
        name = (await platform.get("Access", "worker")).ownership.name
        assert platform.granted(name).keys() == {topic.arn}


async def test_a_policy_that_outgrows_the_limit_says_so_and_still_shrinks(platform):
    bucket, _ = await platform.ready("Bucket", "data"), await platform.ready("Queue", "work")
    kept = allow("Bucket", "data", "delete", prefix="kept/")
    held = await platform.ready("Access", "worker", allow=[allow("Queue", "work", "send"), kept])
    many = [allow("Bucket", "data", "read", prefix=f"{number:0200}/") for number in range(90)]
    reason, message = await platform.outcome(allow=[*many, kept])
    assert (reason, "40,000" in message) == ("InvalidSpec", True)
    assert platform.granted(held.name) == {f"{bucket.arn}/kept/*": {"s3:DeleteObject"}}
    since = len(platform.calls)
    await platform.settle()
    assert platform.written(since) == []


async def test_a_prefix_is_text(platform):
    bucket = await platform.ready("Bucket", "data")
    entry = allow("Bucket", "data", "delete", prefix='*?${aws:userid}"語 %2F/')
    held = await platform.ready("Access", "worker", allow=[entry])
    escaped = '${*}${?}${$}{aws:userid}"語 %2F/'
    assert platform.granted(held.name).keys() == {f"{bucket.arn}/{escaped}*"}


@pytest.mark.parametrize(
    ("named", "keys"),
    [
        ("1234abcd-12ab", (f"{KEYS}key/1234abcd-12ab",)),
        ("alias/team/shop", (f"{KEYS}alias/team/shop",)),
        (far := "arn:aws:kms:eu-west-1:444455556666:key/mrk-12ab", (far,)),
        ("alias/aws/sqs", ()),
        (f"{KEYS}alias/aws/s3", ()),
        ("*", ()),
        (f"{KEYS}key/*", ()),
        ("alias/${aws:userid}", ()),
        ("arn:aws:kms:*:*:key/12ab", ()),
    ],
)
def test_only_one_plain_customer_key_is_covered(named, keys):
    place = Target("work", "us-east-1", ACCOUNT_ID, "aws")
    assert CustomerEncrypted.key_in({"kmsKeyID": named}, place) == next(iter(keys), None)


@pytest.mark.parametrize(
    ("old", "new", "wider"),
    [
        (("read", "a/"), ("read", "a/"), False),
        (("read", "a/"), ("read", "a/b/"), False),
        (("read", ""), ("read", "a/"), False),
        (("read", "a/b/"), ("read", "a/"), True),
        (("read", "a/"), ("read", ""), True),
        (("read", "a*"), ("read", "ab"), True),
        (("read", ""), ("write", "a/"), True),
    ],
)
def test_only_wider_access_is_marked(old, new, wider):
    def inline(verb, prefix):
        permits = set(VERBS[verb].permits(Use("arn:aws:s3:::data", ACCOUNT_ID, literal(prefix))))
        assert permits_in(policy_of(permits)) == permits
        return {"setpoint": policy_of(permits)}

    assert (OWN_POLICIES.risk(inline(*old), inline(*new)) is not None) == wider
    assert OWN_POLICIES.risk(inline(*old), {}) is None
