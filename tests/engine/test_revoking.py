"""A namespace that a Topic or its Account revokes stops receiving, whatever it does."""

from dataclasses import replace

import pytest

from setpoint.controller.kube.keys import NAMESPACE, ObjectKey
from setpoint.crds.base import PAUSED
from setpoint.crds.status import Stalled
from setpoint.providers.errors import Permanent
from tests.engine import cloud
from tests.engine.simulation import DAY, SETTLE
from tests.engine.test_other_subscriptions import TOPIC_ARN, feed, subscribed
from tests.engine.test_plan_edges import planned

WAYS = {"topicRef": {}, "topicARN": {"topicARN": TOPIC_ARN}}


def admitting(label):
    return {"namespaceSelector": {"matchLabels": {label: "yes"}}, "adoptableNames": ["*"]}


async def share(sim, way="topicRef", **topic):
    """Returns the namespace that subscribes to the Topic, beside the owner's own."""
    theirs = await sim.add_namespace("theirs", guest="yes")
    await sim.apply("Account", "guests", admitting("guest"))
    await sim.apply("Topic", "news", topic, allowedNamespaces=[theirs])
    await sim.apply("Subscription", "own", feed(sim, "own"))
    await sim.run()
    spec = feed(sim, **WAYS[way]) | {"accountRef": {"name": "guests"}}
    await sim.apply("Subscription", "feed", spec, namespace=theirs)
    await sim.run(0)
    assert await subscribed(sim) == 2
    return theirs


async def revoke(sim):
    await sim.patch("Topic", "news", {"spec": {"allowedNamespaces": None}})
    await sim.run(0)


async def label(sim, theirs, value):
    patch = {"metadata": {"labels": {"guest": value}}}
    await sim.cluster.patch(key := ObjectKey(NAMESPACE, "", theirs), patch)
    await sim.backend.caught_up(sim.store, key)
    await sim.run(0)


async def narrow_the_account(sim, theirs):
    await sim.apply("Account", "guests", admitting("other"))
    await sim.run(0)


REVOCATIONS = {
    "allowedNamespaces": lambda sim, theirs: revoke(sim),
    "the namespace's label": lambda sim, theirs: label(sim, theirs, None),
    "the Account's selector": narrow_the_account,
}


async def drop_finalizer_and_delete(sim, theirs):
    await sim.annotate("Subscription", "feed", PAUSED, "true", theirs)
    await sim.run(0)
    await sim.delete("Subscription", "feed", theirs)
    await sim.patch("Subscription", "feed", {"metadata": {"finalizers": None}}, theirs)


def edit(**spec):
    return lambda sim, theirs: sim.patch("Subscription", "feed", {"spec": spec}, theirs)


EVASIONS = {
    "nothing": edit(),
    "pause": lambda sim, theirs: sim.annotate("Subscription", "feed", PAUSED, "true", theirs),
    "break the spec": edit(filterPolicy="{"),
    "only observe": edit(mode="Observe"),
    "name another Account": edit(accountRef={"name": "nobody"}),
    "point elsewhere": edit(topicARN=None, topicRef={"name": "missing", "namespace": None}),
    "delete with Retain": lambda sim, theirs: sim.delete("Subscription", "feed", theirs),
    "drop the finalizer": drop_finalizer_and_delete,
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("evasion", EVASIONS)
@pytest.mark.parametrize("revocation", REVOCATIONS)
async def test_nothing_that_the_team_did_before_keeps_its_subscription(
    memory_sim, way, evasion, revocation
):
    sim = memory_sim
    theirs = await share(sim, way)
    await EVASIONS[evasion](sim, theirs)
    await sim.run(DAY)
    await sim.start()
    assert await subscribed(sim) == 2
    await REVOCATIONS[revocation](sim, theirs)
    assert await subscribed(sim) == 1
    await sim.run(DAY)
    assert await subscribed(sim) == 1
    assert "subscribers" not in (await sim.get("Topic", "news")).status
    assert await sim.state("Topic", "news") == await sim.state("Subscription", "own") == "Converged"


async def test_a_namespace_that_is_admitted_again_subscribes_again(sim):
    theirs = await share(sim)
    await revoke(sim)
    await sim.run()
    assert await sim.state("Subscription", "feed", theirs) == "NotAllowed"
    await sim.apply("Topic", "news", allowedNamespaces=[theirs])
    await sim.run()
    assert (await sim.state("Subscription", "feed", theirs), await subscribed(sim)) == (
        "Converged",
        2,
    )


async def test_a_namespace_that_is_admitted_again_needs_no_person(memory_sim):
    sim = memory_sim
    theirs = await share(sim)
    await revoke(sim)
    await sim.run()
    await sim.patch("Topic", "news", {"spec": {"allowedNamespaces": [theirs]}})
    await sim.run()
    found = await sim.get("Subscription", "feed", theirs)
    assert (found.ready, found.reason("Degraded"), await subscribed(sim)) == (True, None, 2)


async def test_a_namespace_that_its_account_admits_again_subscribes_again(sim):
    theirs = await share(sim)
    await label(sim, theirs, None)
    await sim.run()
    assert await sim.state("Subscription", "feed", theirs) == "NotAllowed"
    assert await subscribed(sim) == 1
    await label(sim, theirs, "yes")
    await sim.run()
    found = await sim.get("Subscription", "feed", theirs)
    assert (found.ready, found.reason("Degraded"), await subscribed(sim)) == (True, None, 2)


@pytest.mark.parametrize("policy", [None, "Delete", "Retain"])
@pytest.mark.parametrize("topic", ["another team's", "nobody's"])
async def test_a_namespace_that_its_account_revoked_can_delete_its_subscription(
    memory_sim, topic, policy
):
    sim = memory_sim
    theirs = await share(sim, "topicARN")
    await edit(deletionPolicy=policy)(sim, theirs)
    if topic == "nobody's":
        await sim.patch("Topic", "news", {"spec": {"deletionPolicy": "Retain"}})
        await sim.delete("Topic", "news")
        await sim.run()
    await label(sim, theirs, None)
    await sim.delete("Subscription", "feed", theirs)
    await sim.run()
    assert await sim.state("Subscription", "feed", theirs) == "Gone"
    assert await subscribed(sim) == 1 + ((topic, policy) == ("nobody's", "Retain"))


@pytest.mark.parametrize("doubt", ["the Account is paused", "the Account is missing", "it moved"])
async def test_only_the_account_that_a_subscription_uses_can_revoke_it(memory_sim, doubt):
    sim = memory_sim
    theirs = await share(sim)
    if doubt == "the Account is paused":
        await sim.annotate("Account", "guests", PAUSED, "true")
    elif doubt == "the Account is missing":
        await sim.kill()
        await sim.patch("Account", "guests", {"metadata": {"finalizers": None}})
        await sim.delete("Account", "guests")
        await sim.start()
    else:
        await edit(accountRef={"name": "default"})(sim, theirs)
    await sim.run()
    await label(sim, theirs, None)
    await sim.run(DAY)
    assert await subscribed(sim) == 2


async def test_plan_shows_the_subscription_that_an_edit_of_an_account_ends(memory_sim, tmp_path):
    await share(memory_sim)
    old, new = ([("Account", "guests", admitting(label))] for label in ("guest", "other"))
    entries = await planned(memory_sim, memory_sim.cloud.overlay, tmp_path, old, new)
    assert [(change.action, change.risk) for change in entries["news"].changes] == [
        ("withdraw", "loses data")
    ]


@pytest.mark.parametrize("revocation", REVOCATIONS)
async def test_a_paused_topic_writes_nothing_and_says_who_still_receives(memory_sim, revocation):
    sim = memory_sim
    theirs = await share(sim)
    await sim.annotate("Topic", "news", PAUSED, "true")
    await sim.run()
    assert await sim.state("Topic", "news") == "Converged"
    await REVOCATIONS[revocation](sim, theirs)
    await sim.run(DAY)
    assert (await sim.state("Topic", "news"), await subscribed(sim)) == ("Updating", 2)
    assert f"may still receive, though revoked: {theirs}." in await sim.message("Topic", "news")
    await sim.annotate("Topic", "news", PAUSED, "false")
    await sim.run(0)
    assert (await sim.state("Topic", "news"), await subscribed(sim)) == ("Converged", 1)


async def test_a_revocation_while_the_controller_is_down_is_carried_out(memory_sim):
    sim = memory_sim
    theirs = await share(sim)
    await sim.kill()
    await sim.patch("Topic", "news", {"spec": {"allowedNamespaces": None}})
    await drop_finalizer_and_delete(sim, theirs)
    await sim.start()
    await sim.run(0)
    assert await subscribed(sim) == 1


async def test_no_subscription_is_made_before_the_topic_has_recorded_it(memory_sim):
    sim, theirs = memory_sim, await memory_sim.add_namespace("theirs")
    await sim.apply("Topic", "news", allowedNamespaces=[theirs])
    await sim.run()
    await sim.annotate("Topic", "news", PAUSED, "true")
    await sim.apply("Subscription", "feed", feed(sim), namespace=theirs)
    await sim.run()
    assert await sim.state("Subscription", "feed", theirs) == "WaitingForReference"
    assert await subscribed(sim) == 0
    await sim.annotate("Topic", "news", PAUSED, "false")
    await sim.run(0)
    assert await subscribed(sim) == 1


async def test_a_team_cannot_have_a_strangers_subscription_removed(memory_sim):
    sim, theirs = memory_sim, await memory_sim.add_namespace("theirs")
    await sim.apply("Topic", "news", allowedNamespaces=[theirs])
    await sim.apply("Subscription", "left", feed(sim))
    await sim.run()
    await sim.delete("Subscription", "left")
    await sim.run()
    await sim.apply("Subscription", "feed", feed(sim), namespace=theirs)
    await sim.run()
    await revoke(sim)
    assert await subscribed(sim) == 1


async def test_adopting_a_topic_removes_no_subscription_that_was_there(memory_sim):
    sim, theirs = memory_sim, await memory_sim.add_namespace("theirs")
    await sim.cloud.make("Topic", "news")
    await sim.apply("Subscription", "feed", feed(sim, topicARN=TOPIC_ARN), namespace=theirs)
    await sim.run()
    await sim.apply("Topic", "news", adopt=True)
    await sim.run(DAY)
    assert (await sim.state("Topic", "news"), await subscribed(sim)) == ("Converged", 1)


async def test_an_observed_topic_takes_back_what_it_had_shared(memory_sim):
    await memory_sim.cloud.make("Topic", "news")
    await share(memory_sim, mode="Observe")
    await revoke(memory_sim)
    assert await subscribed(memory_sim) == 1


async def test_a_subscription_that_was_never_recorded_is_known_by_its_object(memory_sim):
    sim = memory_sim
    await share(sim)
    await sim.kill()
    topic = await sim.get("Topic", "news")
    del topic.status["subscribers"]
    await sim.cluster.replace_status(topic.key, topic.raw)
    await revoke(sim)
    await sim.start()
    await sim.run(0)
    assert await subscribed(sim) == 1


@pytest.mark.parametrize("listed", ["not yet", "as unconfirmed"])
async def test_a_subscription_that_shows_late_is_removed_then(memory_sim, monkeypatch, listed):
    sim = memory_sim
    await drop_finalizer_and_delete(sim, await share(sim))

    async def members(resource):
        found = await resource._inner.members()
        return [] if listed == "not yet" else [replace(one, arn="") for one in found]

    with monkeypatch.context() as patch:
        patch.setattr(cloud._Resource, "members", members, raising=False)
        await revoke(sim)
        await sim.run(SETTLE / 2 if listed == "not yet" else 10 * SETTLE)
    assert await subscribed(sim) == 2
    await sim.run(2 * SETTLE)
    assert await subscribed(sim) == 1


async def test_the_topic_is_not_ready_while_a_revocation_fails(memory_sim, monkeypatch):
    sim = memory_sim
    await share(sim)

    async def deny(resource, arn):
        raise Permanent(Stalled.ACCESS_DENIED, "Denied.")

    with monkeypatch.context() as patch:
        patch.setattr(cloud._Resource, "remove_member", deny, raising=False)
        await revoke(sim)
        assert await sim.message("Topic", "news") == "allowedNamespaces: Denied."
    await sim.run()
    assert (await sim.state("Topic", "news"), await subscribed(sim)) == ("Converged", 1)


async def test_a_deleted_subscription_stops_delivering_under_a_default_of_retain(sim):
    await sim.apply("Account", "default", namespaceSelector={}, defaultDeletionPolicy="Retain")
    await sim.apply("Topic", "news")
    await sim.apply("Queue", "inbox")
    await sim.apply("Subscription", "feed", topicRef={"name": "news"}, queueRef={"name": "inbox"})
    await sim.run()
    assert await subscribed(sim) == 1
    await sim.delete("Subscription", "feed")
    await sim.run()
    assert await subscribed(sim) == 0
