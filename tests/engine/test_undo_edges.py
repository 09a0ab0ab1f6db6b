"""Delayed deletions and renames where something else is going on as well."""

import pytest

from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.tokens import OWNER_TAG
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import CONFIG_MAP, ObjectKey
from setpoint.crds.base import FINALIZER, PAUSED
from tests.engine.simulation import DAY
from tests.engine.test_undo import DELAYED, deleted_queue


@pytest.mark.parametrize(
    ("edit", "field"),
    [
        ({"dueAt": "2030-13-45T00:00:00Z"}, "spec.dueAt"),
        ({"object": {"kind": "Table"}}, "spec.object.kind"),
        ({"object": {"kind": "Account"}}, "spec.object.kind"),
        ({"object": {"kind": "Subscription"}}, "spec.object.kind"),
        ({"object": {"kind": "PendingDeletion"}}, "spec.object.kind"),
        ({"object": {"status": {"name": ["orders"]}}}, "spec.object.status"),
        ({"object": {"status": {"managed": 5}}}, "spec.object.status"),
        ({"object": {"status": {"replaces": ["x"]}}}, "spec.object.status"),
    ],
    ids=str,
)
async def test_a_malformed_pending_deletion_stalls_and_stops_nothing(memory_sim, edit, field):
    sim = memory_sim
    name = (await deleted_queue(sim)).key.name
    await sim.patch("PendingDeletion", name, {"spec": edit})
    await sim.start()
    await sim.apply("Queue", "other")
    await sim.run(2 * DAY)
    assert await sim.state("PendingDeletion", name) == "InvalidSpec"
    assert field in await sim.message("PendingDeletion", name)
    assert sim.writes() == [("create", "other")]


async def test_a_subscriber_in_another_namespace_holds_a_delayed_purge(memory_sim):
    sim, theirs = memory_sim, await memory_sim.add_namespace("theirs")
    await sim.apply("Topic", "news", DELAYED, allowedNamespaces=[theirs])
    await sim.apply("Queue", "inbox", namespace=theirs)
    topic = {"name": "news", "namespace": sim.namespace}
    await sim.apply(
        "Subscription", "feed", topicRef=topic, queueRef={"name": "inbox"}, namespace=theirs
    )
    await sim.run()
    await sim.delete("Topic", "news")
    await sim.run(2 * DAY)
    assert await sim.cloud.read("Topic", "news")
    await sim.delete("Subscription", "feed", theirs)
    await sim.run(2 * DAY)
    assert (await sim.cloud.read("Topic", "news"), await sim.pending()) == (None, [])


async def test_a_paused_pending_deletion_still_passes_its_resource_on(memory_sim):
    sim = memory_sim
    await sim.apply("Queue", "old", DELAYED, name="chosen")
    await sim.run()
    await sim.delete("Queue", "old")
    await sim.run()
    await sim.annotate("PendingDeletion", (await sim.pending())[0].key.name, PAUSED, "true")
    await sim.apply("Queue", "new", renamedFrom="old")
    await sim.run()
    assert sim.writes() == [("create", "chosen"), ("apply tags", "chosen")]


async def test_a_deletion_that_a_pause_holds_up_is_not_reported_as_done(memory_sim):
    sim = memory_sim
    await sim.apply("Queue", "orders")
    await sim.run()
    await sim.annotate("Queue", "orders", PAUSED, "true")
    await sim.delete("Queue", "orders")
    await sim.run()
    status = (await sim.get("Queue", "orders")).status
    assert (status["steps"], status["progress"]) == (
        [{"name": "delete", "state": "Pending"}],
        "0/1",
    )
    assert (await sim.message("Queue", "orders")).endswith("Its deletion then goes on.")


async def test_a_pending_deletion_goes_on_when_its_account_is_resumed(memory_sim):
    sim = memory_sim
    await sim.apply("Account", "default", namespaceSelector={})
    await deleted_queue(sim)
    await sim.annotate("Account", "default", PAUSED, "true")
    await sim.run(2 * DAY)
    await sim.annotate("Account", "default", PAUSED, "false")
    await sim.run(2 * DAY)
    assert await sim.pending() == []


async def test_an_object_that_comes_back_does_not_wait_for_a_new_one_of_its_old_name(memory_sim):
    sim = memory_sim
    await sim.apply("Queue", "new", DELAYED, renamedFrom="old")
    await sim.run()
    await sim.apply("Queue", "old", name="unrelated")
    await sim.delete("Queue", "new")
    await sim.run()
    await sim.apply("Queue", "new", DELAYED, renamedFrom="old")
    await sim.run()
    assert (await sim.state("Queue", "new"), await sim.pending()) == ("Converged", [])
    assert (await sim.get("Queue", "new")).ownership.name == "old"


async def test_an_object_that_drops_its_region_means_the_default_one(memory_sim):
    await deleted_queue(memory_sim, region="eu-west-1")
    await memory_sim.apply("Queue", "orders")
    await memory_sim.run()
    assert (await memory_sim.get("Queue", "orders")).ownership.region == "us-east-1"


@pytest.mark.parametrize("terms", [{}, DELAYED], ids=str)
async def test_a_resource_is_not_handed_back_to_an_object_that_is_only_slow_to_go(
    memory_sim, terms
):
    sim = memory_sim
    await sim.apply("Queue", "old", terms)
    await sim.run()
    await sim.patch("Queue", "old", {"metadata": {"finalizers": [FINALIZER, "example.com/hold"]}})
    await sim.apply("Queue", "new", terms, renamedFrom="old")
    await sim.delete("Queue", "old")
    await sim.run()
    await sim.delete("Queue", "new")
    await sim.run(2 * DAY)
    assert await sim.cloud.read("Queue", "old") is None


@pytest.mark.parametrize("confirmed", [False, True])
async def test_a_stale_read_does_not_purge_what_a_successor_has_just_retained(
    memory_sim, confirmed
):
    sim = memory_sim
    await sim.apply("Queue", "old", deletionPolicy="Purge")
    await sim.run()
    before = sim.cloud.copy_of_state()
    sim.fail("patch", KubeError(500, "down"), name="Queue/old", times=1000)
    sim.fail("apply tags", "lose the reply", times=not confirmed)
    await sim.apply("Queue", "new", renamedFrom="old", deletionPolicy="Retain")
    await sim.delete("Queue", "old")
    await sim.run(0)
    sim.cloud.serve_stale(before, reads=1000)
    sim.faults.clear()
    await sim.delete("Queue", "new")
    await sim.run(30)
    sim.cloud.stale_reads = 0
    await sim.run()
    assert await sim.state("Queue", "old") == "Gone"
    assert (await sim.cloud.read("Queue", "old")).tags[OWNER_TAG].endswith("new")


async def test_another_teams_paused_adopter_does_not_hold_a_deletion(memory_sim):
    sim, theirs = memory_sim, await memory_sim.add_namespace("theirs")
    await sim.apply("Queue", "orders")
    await sim.run()
    await sim.apply("Queue", "orders", adoptFrom=f"test/{sim.namespace}/orders", namespace=theirs)
    await sim.run()
    await sim.annotate("Queue", "orders", PAUSED, "true", theirs)
    await sim.run()
    await sim.delete("Queue", "orders")
    await sim.run()
    assert await sim.state("Queue", "orders") == "Gone"


async def test_a_rename_and_its_revert_keep_the_config_map(memory_sim):
    sim, output = memory_sim, {"output": {"configMap": "out"}}
    await sim.apply("Queue", "old", output)
    await sim.run()
    for old, new, spec in (("old", "new", {"renamedFrom": "old"}), ("new", "old", {})):
        await sim.apply("Queue", new, output | spec)
        await sim.delete("Queue", old)
        await sim.run()
        assert "AlreadyExists" not in sim.reasons(new)
        found = await sim.cluster.get(ObjectKey(CONFIG_MAP, sim.namespace, "out"))
        (owner,) = found["metadata"]["ownerReferences"]
        assert owner["uid"] == (await sim.get("Queue", new)).uid


async def test_a_chain_of_renames_is_reverted_step_by_step_and_applied_again(memory_sim):
    sim = memory_sim
    specs = {"a": {}, "b": {"renamedFrom": "a"}, "c": {"renamedFrom": "b"}}
    await sim.apply("Queue", "a", DELAYED)
    await sim.run()
    for old, new in zip("abcbab", "bcbabc", strict=True):
        await sim.delete("Queue", old)
        await sim.apply("Queue", new, DELAYED | specs[new])
        await sim.run(2 * DAY)
        assert (await sim.state("Queue", new), await sim.pending()) == ("Converged", [])
    assert set(sim.writes()) == {("create", "a"), ("apply tags", "a")}


async def test_a_revert_of_two_renames_at_once_loses_nothing(memory_sim):
    sim = memory_sim
    await sim.apply("Queue", "a", DELAYED)
    await sim.run()
    await sim.cloud.fill("Queue", "a")
    for old, new, spec in (
        ("a", "b", {"renamedFrom": "a"}),
        ("b", "c", {"renamedFrom": "b"}),
        ("c", "a", {}),
    ):
        await sim.delete("Queue", old)
        await sim.apply("Queue", new, DELAYED | spec)
        await sim.run(2 * DAY)
    assert await sim.cloud.holds("Queue", "a")
    await sim.apply("Queue", "a", DELAYED, renamedFrom="c")
    await sim.run()
    assert (await sim.state("Queue", "a"), await sim.pending()) == ("Converged", [])
    assert await sim.cloud.holds("Queue", "a")


async def test_of_two_successors_one_gets_the_resource(memory_sim):
    sim = memory_sim
    await deleted_queue(sim)
    for name in "ab":
        await sim.apply("Queue", name, renamedFrom="orders")
    await sim.run(2 * DAY)
    assert sorted([await sim.state("Queue", n) for n in "ab"]) == ["Converged", "OwnedByOther"]
    assert sim.writes() == [("apply tags", "orders")]


async def test_deleting_many_subscriptions_reads_each_object_a_few_times(memory_sim, monkeypatch):
    sim, reads, get = memory_sim, [], Cache.get
    await sim.apply("Topic", "news")
    monkeypatch.setattr(Cache, "get", lambda cache, key: reads.append(key) or get(cache, key))

    async def cost(count):
        hook = {"topicRef": {"name": "news"}, "protocol": "https"}
        for n in range(count):
            await sim.apply("Subscription", f"s{n}", hook, endpoint=f"https://{count}.example/{n}")
        await sim.run()
        reads.clear()
        for n in range(count):
            await sim.delete("Subscription", f"s{n}")
        await sim.run()
        return len(reads)

    assert await cost(40) < 5 * await cost(10)


async def test_an_object_that_comes_back_only_to_observe_serves_its_referrers(memory_sim):
    sim = memory_sim
    await sim.apply("Account", "default", namespaceSelector={})  # With no adoptableNames.
    await sim.apply("Topic", "news", deletionPolicy="Retain")
    await sim.run()
    await sim.delete("Topic", "news")
    await sim.run()
    await sim.apply("Topic", "news", mode="Observe")
    hook = {"protocol": "https", "endpoint": "https://a.example"}
    await sim.apply("Subscription", "hook", hook, topicRef={"name": "news"})
    await sim.run()
    assert await sim.state("Subscription", "hook") == "Converged"
