"""What keeps teams apart holds at every later moment, and by every route."""

import asyncio

import pytest

from setpoint.crds.base import PAUSED
from tests.engine.cloud import ACCOUNT_ID, REGION
from tests.engine.simulation import DAY, SETTLE

FENCED = {"namespaceSelector": {}, "namePrefix": "{namespace}--"}


@pytest.mark.parametrize("observer", ["running", "paused", "invalid", "now managing"])
async def test_a_refused_object_offers_nothing_to_its_referrers(sim, observer):
    await sim.cloud.make("Topic", "legacy")
    await sim.apply("Account", "default", FENCED, adoptableNames=["legacy"])
    await sim.apply("Topic", "seen", name="legacy", mode="Observe")
    await sim.apply("Queue", "inbox")
    await sim.run()
    assert await sim.state("Topic", "seen") == "Observed"
    if observer != "running":
        edits = {"invalid": {"unmanaged": ["nonsense"]}, "now managing": {"mode": "Manage"}}
        await sim.annotate("Topic", "seen", PAUSED, str(observer != "invalid"))
        await sim.patch("Topic", "seen", {"spec": edits.get(observer, {})})
    await sim.apply("Account", "default", FENCED)
    await sim.apply("Subscription", "feed", topicRef={"name": "seen"}, queueRef={"name": "inbox"})
    await sim.run()
    assert await sim.state("Subscription", "feed") == "NotAllowed"
    assert [write for write in sim.writes() if "inbox" not in write[1]] == []
    assert not (await sim.get("Queue", "inbox")).ownership.grants


async def test_what_was_adopted_stays_managed_and_usable(sim):
    await sim.cloud.make("Topic", "legacy")
    await sim.apply("Account", "default", FENCED, adoptableNames=["legacy"])
    await sim.apply("Topic", "ours", name="legacy", adopt=True)
    await sim.run()
    await sim.apply("Account", "default", FENCED)
    await sim.apply("Queue", "inbox")
    await sim.apply("Subscription", "feed", topicRef={"name": "ours"}, queueRef={"name": "inbox"})
    await sim.run()
    assert (
        await sim.state("Topic", "ours") == await sim.state("Subscription", "feed") == "Converged"
    )


@pytest.mark.parametrize("way", ["topicRef", "topicARN"])
async def test_a_topic_whose_namespace_is_no_longer_admitted_takes_no_subscriber(sim, way):
    other = await sim.add_namespace("other")
    await sim.apply("Account", "a", namespaceSelector={})
    await sim.apply("Topic", "news", accountRef={"name": "a"}, allowedNamespaces=["*"])
    await sim.run()
    await sim.apply("Account", "a", namespaceSelector={"matchLabels": {"no": "one"}})
    arn = (await sim.get("Topic", "news")).ownership.arn
    topic = {way: arn if way == "topicARN" else {"name": "news", "namespace": sim.namespace}}
    await sim.apply(
        "Subscription", "s", topic, protocol="email", endpoint="a@b.example", namespace=other
    )
    await sim.run()
    assert await sim.state("Subscription", "s", other) == "NotAllowed"


@pytest.mark.parametrize("route", ["second", "first", "dead letters"])
async def test_another_team_cannot_keep_a_grant_alive(sim, route):
    theirs = await sim.add_namespace("theirs")
    await sim.apply("Topic", "news", allowedNamespaces=["*"])
    await sim.apply("Queue", "inbox", policy="")
    await sim.run()
    topic = {"topicRef": {"name": "news", "namespace": sim.namespace}}
    inbox = (await sim.get("Queue", "inbox")).ownership.arn
    borrowing = {"protocol": "sqs", "endpoint": inbox}
    if route == "dead letters":
        borrowing = {"protocol": "sqs", "endpoint": f"{inbox}2", "deadLetter": {"queueARN": inbox}}
    applies = [
        sim.apply("Subscription", "own", topic, queueRef={"name": "inbox"}),
        sim.apply("Subscription", "borrowed", topic | borrowing, namespace=theirs),
    ]
    for apply in reversed(applies) if route == "first" else applies:
        await apply
        await sim.run()
    assert (await sim.cloud.read("Queue", "inbox")).grants

    since = len(sim.calls)
    await sim.delete("Subscription", "own")
    await sim.run(SETTLE - 1)
    assert "create" not in dict(sim.writes(since=since))
    await sim.run()
    assert (await sim.cloud.read("Queue", "inbox")).settings["policy"] == {}


def queue_arn(name):
    return f"arn:aws:sqs:{REGION}:{ACCOUNT_ID}:{name}"


@pytest.mark.parametrize("owner", ["live", "deleted with a delay"])
@pytest.mark.parametrize(
    ("rules", "refused"),
    [
        (None, True),
        ({"enforcement": "Warn", "exemptNamespaces": ["*"]}, True),
        ({"denyOtherNamespaces": True, "enforcement": "Warn"}, False),
        ({"denyOtherNamespaces": False}, False),
    ],
)
async def test_dead_letters_do_not_go_to_another_teams_queue(memory_sim, owner, rules, refused):
    sim, theirs = memory_sim, await memory_sim.add_namespace("theirs")
    await sim.apply("Account", "default", {"rules": rules} if rules else {}, namespaceSelector={})
    await sim.apply("Queue", "orders", namespace=theirs, deletionDelaySeconds=DAY)
    await sim.apply("Queue", "pump")
    await sim.run()
    if owner != "live":
        await sim.delete("Queue", "orders", theirs)
        await sim.run()
    await sim.apply("Queue", "pump", deadLetter={"queueARN": queue_arn("orders")})
    await sim.run()
    assert await sim.state("Queue", "pump") == ("NotAllowed" if refused else "Converged")
    assert bool((await sim.cloud.read("Queue", "pump")).settings["deadLetter"]) != refused


@pytest.mark.parametrize("is_new", [True, False])
@pytest.mark.parametrize(
    ("account", "name", "allowed"),
    [
        ({}, "payments", False),
        ({"namePrefix": "acme-"}, "acme-payments", False),
        ({"namePrefix": "{namespace}--"}, "payments", False),
        ({"namePrefix": "{namespace}--"}, "shop--payments", True),
        ({"adoptableNames": ["pay*"]}, "payments", True),
    ],
)
async def test_the_account_decides_who_sends_dead_letters_to_a_queue_that_no_object_owns(
    memory_sim, account, name, allowed, is_new
):
    sim = memory_sim
    await sim.cloud.make("Queue", name)
    await sim.apply("Account", "default", account, namespaceSelector={})
    for spec in [{}, {"deadLetter": {"queueARN": queue_arn(name)}}][is_new:]:
        await sim.apply("Queue", "pump", spec)
        await sim.run()
    pump = await sim.get("Queue", "pump")
    assert pump.reason("Ready") == ("Converged" if allowed else "NotAllowed")
    found = await sim.cloud.read("Queue", pump.ownership.name)
    assert bool(found.settings["deadLetter"]) == allowed


@pytest.mark.parametrize(("name", "spec"), [("dead", {}), ("other", {"name": "acme-dead"})])
async def test_dead_letters_wait_for_a_queue_that_their_namespace_declares_with_them(
    memory_sim, name, spec
):
    sim = memory_sim
    await sim.apply("Account", "default", namespaceSelector={}, namePrefix="acme-")
    await sim.apply("Queue", "pump", deadLetter={"queueARN": queue_arn("acme-dead")})
    await sim.apply("Queue", name, spec)
    await sim.run(5)
    assert await sim.state("Queue", "pump") == "Converged"
    assert "NotAllowed" not in sim.reasons("pump")


async def test_dead_letters_do_not_wait_for_a_queue_that_its_object_cannot_have(memory_sim):
    sim = memory_sim
    await sim.cloud.make("Queue", "payments")
    await sim.apply("Account", "default", namespaceSelector={})
    await sim.apply("Queue", "pump", deadLetter={"queueARN": queue_arn("payments")})
    await sim.apply("Queue", "payments")
    await sim.run()
    assert await sim.state("Queue", "pump") == "NotAllowed"
    assert not (await sim.cloud.read("Queue", "pump")).settings["deadLetter"]


async def test_dead_letters_do_not_go_to_a_queue_that_another_team_makes_during_the_pass(
    memory_sim,
):
    sim, theirs = memory_sim, await memory_sim.add_namespace("theirs")

    async def make_theirs(proceed):
        earlier = set(sim.manager.passes)
        await sim.apply("Queue", "orders", namespace=theirs)
        while not (started := sim.manager.passes - earlier):
            assert sim.clock.fire_next(sim.clock.seconds)
        await asyncio.wait(started)
        return await proceed()

    await sim.apply("Account", "default", namespaceSelector={})
    await sim.run()
    sim.fail("observe", make_theirs, "pump")
    await sim.apply("Queue", "pump", deadLetter={"queueARN": queue_arn("orders")})
    await sim.run()
    assert await sim.state("Queue", "orders", theirs) == "Converged"
    assert await sim.state("Queue", "pump") == "NotAllowed"
    assert not (await sim.cloud.read("Queue", "pump")).settings["deadLetter"]


@pytest.mark.parametrize(
    ("kind", "spec", "target"),
    [
        ("Queue", {"deadLetter": {"queueARN": queue_arn("late")}}, "Queue"),
        ("Bucket", {"logging": {"bucket": "late"}}, "Bucket"),
        ("Topic", {"encryption": {"kmsKeyID": "alias/late"}}, "Key"),
    ],
)
async def test_a_spec_is_judged_again_as_soon_as_what_it_names_changes_hands(
    memory_sim, kind, spec, target
):
    sim, theirs = memory_sim, await memory_sim.add_namespace("theirs")
    await sim.apply("Account", "default", namespaceSelector={}, adoptableNames=["late"])
    await sim.apply(kind, "early", spec, intervalSeconds=DAY)
    await sim.run()
    assert await sim.state(kind, "early") == "Converged"
    await sim.apply(target, "late", namespace=theirs)
    await sim.run()
    assert await sim.state(kind, "early") == "NotAllowed"


@pytest.mark.parametrize("account", [{}, {"adoptableNames": ["*"]}, {"namePrefix": "acme-"}])
@pytest.mark.parametrize("first", ["Queue", "Key"])
async def test_a_queue_is_never_made_under_a_key_that_another_team_declares_with_it(
    memory_sim, account, first
):
    sim, theirs = memory_sim, await memory_sim.add_namespace("theirs")
    await sim.apply("Account", "default", account, namespaceSelector={})
    await sim.run()
    encryption = {"type": "KMS", "kmsKeyID": f"alias/{account.get('namePrefix', '')}data"}
    objects = {"Queue": ("q", {"encryption": encryption}, None), "Key": ("data", {}, theirs)}
    for kind in sorted(objects, key=lambda kind: kind != first):
        name, spec, namespace = objects[kind]
        await sim.apply(kind, name, spec, namespace=namespace)
    await sim.run()
    assert await sim.state("Queue", "q") == "NotAllowed"
    assert [name for _, name in sim.writes() if name.endswith("q")] == []


async def test_two_teams_that_name_each_others_new_queue_do_not_wait_for_each_other(memory_sim):
    sim, theirs = memory_sim, await memory_sim.add_namespace("theirs")
    for name, other, namespace in (("a", "b", None), ("b", "a", theirs)):
        allow = {"permission": "byQueue", "sourceQueueARNs": [queue_arn(other)]}
        await sim.apply("Queue", name, redriveAllow=allow, namespace=namespace)
    await sim.run()
    states = {await sim.state("Queue", "a"), await sim.state("Queue", "b", theirs)}
    assert "NotAllowed" in states
    assert "WaitingForReference" not in states


async def test_a_default_is_judged_again_as_soon_as_what_it_names_changes_hands(memory_sim):
    sim, theirs = memory_sim, await memory_sim.add_namespace("theirs")
    defaults = {"topic": {"encryption": {"kmsKeyID": "alias/late"}}}
    await sim.apply("Account", "default", namespaceSelector={}, defaults=defaults)
    await sim.apply("Topic", "early", intervalSeconds=DAY)
    await sim.run()
    assert await sim.state("Topic", "early") == "Converged"
    await sim.apply("Key", "late", namespace=theirs)
    await sim.run()
    assert await sim.state("Topic", "early") == "NotAllowed"


async def test_a_spec_follows_the_consent_of_a_topic_that_it_names_by_arn(memory_sim):
    sim, theirs = memory_sim, await memory_sim.add_namespace("theirs")
    await sim.apply("Topic", "news", namespace=theirs, allowedNamespaces=[sim.namespace])
    await sim.run()
    topic = (await sim.get("Topic", "news", theirs)).ownership.arn
    events = {"events": ["s3:ObjectCreated:*"], "topicARN": topic}
    await sim.apply("Bucket", "uploads", notifications=[events], intervalSeconds=DAY)
    await sim.run()
    for allowed, state in (([], "NotAllowed"), ([sim.namespace], "Converged")):
        await sim.apply("Topic", "news", namespace=theirs, allowedNamespaces=allowed)
        await sim.run(1)
        assert await sim.state("Bucket", "uploads") == state


async def test_a_queue_that_sends_dead_letters_somewhere_already_carries_on(memory_sim):
    sim, dead_letter = memory_sim, {"queueARN": queue_arn("payments"), "maxReceiveCount": 3}
    await sim.cloud.make("Queue", "pump", deadLetter=dead_letter)
    await sim.apply("Account", "default", namespaceSelector={}, adoptableNames=["pump"])
    for count in (3, 5):
        changed = dead_letter | {"maxReceiveCount": count}
        await sim.apply("Queue", "pump", adopt=True, deadLetter=changed)
        await sim.run()
        assert await sim.state("Queue", "pump") == "Converged"


@pytest.mark.parametrize(("separator", "exists_first"), [("--", True), ("--", False), ("-", True)])
async def test_a_name_that_two_prefixes_fit_is_the_longer_namespaces(
    memory_sim, separator, exists_first
):
    sim, name = memory_sim, f"pay{separator}eu{separator}orders"
    short, long = await sim.add_namespace("pay"), f"pay{separator}eu"
    prefix = f"{{namespace}}{separator}"
    await sim.apply("Account", "default", FENCED, namePrefix=prefix, adoptableNames=[f"{prefix}*"])
    if exists_first:
        await sim.add_namespace(long)
    await sim.apply("Queue", f"eu{separator}orders", namespace=short)
    await sim.apply("Queue", "us-orders", namespace=short)
    await sim.run()
    assert f"namespace {long}" in await sim.message("Queue", f"eu{separator}orders", short)
    assert await sim.state("Queue", "us-orders", short) == "Converged"

    if not exists_first:
        await sim.add_namespace(long)
    await sim.apply("Queue", "orders", namespace=long, deletionPolicy="Retain")
    await sim.run()
    assert (await sim.get("Queue", "orders", long)).ownership.arn == queue_arn(name)
    await sim.delete("Queue", "orders", long)
    await sim.apply("Queue", "heir", namespace=short, name=name, adoptFrom=f"test/{long}/orders")
    await sim.apply("Queue", "pump", namespace=short, deadLetter={"queueARN": queue_arn(name)})
    await sim.run()
    assert await sim.state("Queue", "heir", short) == "NotAllowed"
    if separator == "--":
        assert await sim.state("Queue", "pump", short) == "NotAllowed"


async def test_a_resource_stays_with_its_object_when_a_longer_namespace_comes(memory_sim):
    sim = memory_sim
    await sim.apply("Account", "default", FENCED, namePrefix="{namespace}-")
    await sim.apply("Queue", "eu-orders", deletionPolicy="Retain")
    await sim.run()
    await sim.add_namespace("shop-eu")
    await sim.delete("Queue", "eu-orders")
    await sim.run()
    await sim.apply("Queue", "eu-orders")
    await sim.run()
    assert await sim.state("Queue", "eu-orders") == "Converged"


@pytest.mark.parametrize("account", [FENCED, {"namespaceSelector": {}}], ids=["prefix", "none"])
@pytest.mark.parametrize("still_listed", [True, False])
async def test_an_adopted_resource_is_made_again_only_while_it_is_adoptable(
    memory_sim, account, still_listed
):
    sim = memory_sim
    await sim.cloud.make("Queue", "legacy")
    await sim.apply("Account", "default", account, adoptableNames=["legacy"])
    await sim.apply("Queue", "ours", name="legacy", adopt=True)
    await sim.run()
    await sim.apply("Account", "default", account, adoptableNames=["legacy"] * still_listed)
    await (await sim.cloud.outside("Queue", "legacy")).delete()
    await sim.check("Queue", "ours")
    await sim.run()
    assert bool(await sim.cloud.read("Queue", "legacy")) == still_listed
    assert (await sim.get("Queue", "ours")).ready == still_listed


@pytest.mark.parametrize("wish", [{"adopt": True}, {"adoptFrom": "old/shop/orders"}])
@pytest.mark.parametrize("kind", ["Bucket", "Queue", "Topic", "Key"])
async def test_adopting_a_misspelt_name_creates_nothing(memory_sim, kind, wish):
    await memory_sim.apply(kind, "orders", wish, name="ordres")
    await memory_sim.run()
    assert (await memory_sim.state(kind, "orders"), memory_sim.writes()) == ("NotFound", [])


@pytest.mark.parametrize(
    ("account", "topic", "allowed"),
    [
        ({}, f"{ACCOUNT_ID}:payments", False),
        ({"namePrefix": "acme-"}, f"{ACCOUNT_ID}:acme-payments", False),
        ({"namePrefix": "{namespace}--"}, f"{ACCOUNT_ID}:shop--payments", True),
        ({"adoptableNames": ["pay*"]}, f"{ACCOUNT_ID}:payments", True),
        ({}, "444455556666:payments", True),
    ],
)
async def test_the_account_decides_who_subscribes_to_a_topic_that_no_object_owns(
    memory_sim, account, topic, allowed
):
    sim, arn = memory_sim, f"arn:aws:sns:{REGION}:{topic}"
    await sim.cloud.make("Topic", topic.partition(":")[2])
    await sim.apply("Account", "default", account, namespaceSelector={})
    await sim.apply("Subscription", "tap", topicARN=arn, protocol="sqs", endpoint=queue_arn("tap"))
    await sim.run()
    assert await sim.state("Subscription", "tap") == ("Converged" if allowed else "NotAllowed")
    assert bool(sim.writes()) == allowed


async def test_an_adopted_resource_is_retained_even_after_its_status_was_lost(memory_sim):
    sim = memory_sim
    await sim.cloud.make("Bucket", "legacy")
    account = FENCED | {"adoptableNames": ["legacy"], "defaultDeletionPolicy": "Purge"}
    await sim.apply("Account", "default", account)
    for spec in ({"adopt": True}, {}):
        await sim.apply("Bucket", "ours", spec, name="legacy")
        await sim.run()
        assert await sim.state("Bucket", "ours") == "Converged"
        await sim.delete("Bucket", "ours")
        await sim.run()
        assert await sim.cloud.read("Bucket", "legacy")
