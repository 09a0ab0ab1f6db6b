"""`renamedFrom`, and its revert."""

import pytest

from setpoint.controller.engine.state.tokens import OWNER_TAG, ownership_tags
from tests.engine.simulation import DAY

DELAYED = {"deletionDelaySeconds": DAY}
FENCED = {"namespaceSelector": {}, "namePrefix": "p-"}


async def swap(sim, old, new, spec, order):
    if order == "delete first":
        await sim.delete("Queue", old)
        await sim.run()
    await sim.apply("Queue", new, spec)
    if order == "apply first":
        await sim.run()
        assert await sim.state("Queue", new) in ("WaitingForReference", "OwnedByOther")
    if order != "delete first":
        await sim.delete("Queue", old)
    await sim.run(2 * DAY)
    assert (await sim.state("Queue", old), await sim.state("Queue", new)) == ("Gone", "Converged")
    assert await sim.pending() == []


@pytest.mark.parametrize(
    ("terms", "order"),
    [
        ({}, "apply first"),
        ({}, "at once"),
        (DELAYED, "apply first"),
        (DELAYED, "delete first"),
        ({"deletionPolicy": "Retain"}, "apply first"),
        ({"deletionPolicy": "Retain"}, "delete first"),
    ],
    ids=str,
)
async def test_a_rename_and_its_revert_keep_the_resource(sim, terms, order):
    await sim.apply("Account", "default", FENCED)  # With no adoptableNames.
    await sim.apply("Queue", "old", terms)
    await sim.run()
    for old, new, spec in (("old", "new", {"renamedFrom": "old"}), ("new", "old", {})):
        await swap(sim, old, new, terms | spec, order)
        assert (await sim.cloud.read("Queue", "p-old")).tags[OWNER_TAG].endswith(new)
    assert sim.writes() == [("create", "p-old"), *[("apply tags", "p-old")] * 2]


@pytest.mark.parametrize(
    ("terms", "order"), [({}, "apply first"), (DELAYED, "delete first")], ids=str
)
async def test_the_new_object_takes_the_old_ones_name_memory_and_policy(sim, terms, order):
    await sim.apply("Queue", "old", terms, name="chosen", delaySeconds=5)
    await sim.run()
    await swap(sim, "old", "new", {"renamedFrom": "old"}, order)
    assert (await sim.cloud.read("Queue", "chosen")).settings["delaySeconds"] == 0
    await sim.delete("Queue", "new")
    await sim.run()
    assert await sim.cloud.read("Queue", "chosen") is None


async def test_in_a_new_cluster_the_resource_gets_the_old_name(sim):
    await sim.apply("Queue", "new", renamedFrom="old")
    await sim.run()
    assert sim.writes() == [("create", "old")]


async def test_a_successor_that_cannot_take_over_keeps_the_resource_from_deletion(sim):
    await sim.apply("Queue", "old", deletionPolicy="Purge")
    await sim.run()
    await sim.apply("Queue", "new", renamedFrom="old", unmanaged=["typo"])
    await sim.delete("Queue", "old")
    await sim.run()
    assert "Waiting for Queue" in await sim.message("Queue", "old")
    assert sim.writes() == [("create", "old")]


async def test_a_successor_with_another_name_is_none(sim):
    await sim.apply("Queue", "old")
    await sim.run()
    await swap(sim, "old", "new", {"renamedFrom": "old", "name": "other"}, "at once")
    assert sorted(sim.writes()) == [("create", "old"), ("create", "other"), ("delete", "old")]


async def test_another_namespace_takes_nothing_by_the_same_names(sim):
    theirs = await sim.add_namespace("theirs")
    await sim.apply("Queue", "old", DELAYED)
    await sim.run()
    await sim.delete("Queue", "old")
    await sim.apply("Queue", "new", renamedFrom="old", namespace=theirs)
    await sim.apply("Queue", "old", namespace=theirs)
    await sim.run()
    await sim.delete("Queue", "old", theirs)
    await sim.run()
    assert await sim.state("Queue", "new", theirs) == "OwnedByOther"


@pytest.mark.parametrize("terms", [{}, DELAYED], ids=str)
@pytest.mark.parametrize("referrers", ["first", "last", "deleted"])
async def test_referrers_that_change_in_the_same_commit_lose_nothing(sim, terms, referrers):
    async def refer_to(suffix):
        topic, queue = ({"name": name + suffix} for name in ("news", "inbox"))
        await sim.apply("Subscription", "feed", topicRef=topic, queueRef=queue)
        await sim.apply(
            "Subscription", "hook", topicRef=topic, protocol="https", endpoint="https://a.example"
        )
        await sim.apply(
            "Bucket", "files", notifications=[{"events": ["s3:ObjectCreated:*"], "queueRef": queue}]
        )
        await sim.run()

    renamed = {"Topic": "news", "Queue": "inbox"}
    for kind, name in renamed.items():
        await sim.apply(kind, name, terms)
    await refer_to("")
    since = len(sim.calls)
    if referrers == "first":
        await refer_to("2")
    for kind, name in renamed.items():
        await sim.apply(kind, f"{name}2", terms, renamedFrom=name)
        await sim.delete(kind, name)
    await sim.run()
    if referrers == "deleted":
        await sim.delete("Subscription", "hook")
        await sim.run()
        assert [write for write, _ in sim.writes(since=since)].count("delete") == 1
        return
    await refer_to("2")
    assert sorted(sim.writes(since=since)) == [("apply tags", "inbox"), ("apply tags", "news")]
    for kind, name in (("Subscription", "feed"), ("Subscription", "hook"), ("Bucket", "files")):
        assert await sim.state(kind, name) == "Converged"


@pytest.mark.parametrize("order", [1, -1])
async def test_a_rebuild_does_not_wait_for_a_new_object_that_reuses_the_old_name(sim, order):
    specs = [("legacy", {"renamedFrom": "jobs", "name": "jobs"}), ("jobs", {"name": "jobs-v2"})]
    await sim.cloud.make("Queue", "jobs", ownership_tags("test", sim.key("Queue", "legacy")))
    for name, spec in specs[::order]:
        await sim.apply("Queue", name, spec)
    await sim.run()
    assert [await sim.state("Queue", name) for name, _ in specs] == ["Converged", "Converged"]
    assert (await sim.get("Queue", "legacy")).ownership.name == "jobs"


MISTAKES = {"forgotten": {}, "misspelt": {"renamedFrom": "odl"}}


async def rename_too_late(sim, mistake, new="new"):
    await sim.apply("Queue", "old", DELAYED)
    await sim.run()
    await sim.delete("Queue", "old")
    await sim.apply("Queue", new, DELAYED | MISTAKES[mistake])
    await sim.run()
    await sim.apply("Queue", new, DELAYED, renamedFrom="old", delaySeconds=5)
    await sim.run(3 * DAY)


@pytest.mark.parametrize("mistake", MISTAKES)
async def test_a_renamed_from_that_comes_too_late_is_reported_and_keeps_both(sim, mistake):
    await rename_too_late(sim, mistake, "not-old")
    own = (await sim.get("Queue", "not-old")).ownership.name
    assert await sim.state("Queue", "not-old") == "TargetChanged"
    assert f"has {own} already, so it cannot take old" in await sim.message("Queue", "not-old")
    assert (await sim.cloud.read("Queue", own)).settings["delaySeconds"] == 5
    assert await sim.cloud.read("Queue", "old")


async def test_after_a_late_renamed_from_the_cure_gets_the_old_resource_back(sim):
    await rename_too_late(sim, "forgotten")
    await sim.apply("Queue", "new", renamedFrom="old", deletionPolicy="Retain")
    await sim.delete("Queue", "new")
    await sim.run()
    await sim.apply("Queue", "new", renamedFrom="old")
    await sim.run(3 * DAY)
    assert await sim.state("Queue", "new") == "Converged"
    assert (await sim.get("Queue", "new")).ownership.name == "old"
    assert "delete" not in dict(sim.writes())


async def test_with_no_delay_the_cure_keeps_the_old_resource_too(sim):
    await sim.apply("Queue", "old", deletionPolicy="Purge")
    await sim.apply("Queue", "new")
    await sim.run()
    await sim.apply("Queue", "new", renamedFrom="old", deletionPolicy="Retain")
    await sim.delete("Queue", "old")
    await sim.run()
    first = f"set deletionDelaySeconds: 86400 on {sim.key('Queue', 'old')}"
    assert first in await sim.message("Queue", "new")
    await sim.patch("Queue", "old", {"spec": {"deletionDelaySeconds": 86400}})
    await sim.delete("Queue", "new")
    await sim.run()
    await sim.apply("Queue", "new", renamedFrom="old")
    await sim.run(3 * DAY)
    assert (await sim.get("Queue", "new")).ownership.name == "old"
    assert "delete" not in dict(sim.writes())


async def test_an_heir_does_not_hold_up_a_later_object_with_the_old_name(sim):
    await sim.apply("Queue", "old", name="chosen")
    await sim.run()
    await swap(sim, "old", "new", {"renamedFrom": "old"}, "at once")
    await sim.apply("Queue", "old", DELAYED)
    await sim.run()
    await sim.delete("Queue", "old")
    await sim.run()
    assert await sim.state("Queue", "new") == "Converged"
    await sim.run(2 * DAY)
    assert sim.writes()[-1] == ("delete", "old")


async def test_dropping_a_late_renamed_from_lets_the_deletion_go_on(sim):
    await rename_too_late(sim, "forgotten")
    await sim.apply("Queue", "new")
    await sim.run(3 * DAY)
    assert await sim.state("Queue", "new") == "Converged"
    assert await sim.cloud.read("Queue", "old") is None


@pytest.mark.parametrize("own", [{}, {"name": "jobs"}], ids=str)
async def test_a_later_object_with_the_old_name_is_deleted_as_usual(sim, own):
    await sim.apply("Queue", "legacy", own, renamedFrom="jobs")
    await sim.run()
    await sim.apply("Queue", "jobs", DELAYED, name="jobs-v2")
    await sim.run()
    await sim.delete("Queue", "jobs")
    await sim.run(2 * DAY)
    assert await sim.state("Queue", "legacy") == "Converged"
    assert sim.writes()[-1] == ("delete", "jobs-v2")


@pytest.mark.parametrize("terms", [{}, DELAYED], ids=str)
async def test_a_revert_whose_deletion_comes_during_the_read_is_no_adoption(sim, terms):
    async def delete_meanwhile(proceed):
        await sim.delete("Queue", "new")
        return await proceed()

    await sim.apply("Queue", "old", terms)
    await sim.run()
    await swap(sim, "old", "new", terms | {"renamedFrom": "old"}, "at once")
    await sim.apply("Queue", "old", terms)
    fault = sim.fail("observe", delete_meanwhile)
    await sim.run()
    assert fault.hits
    assert await sim.state("Queue", "old") == "Converged"
    await sim.delete("Queue", "old")
    await sim.run(2 * DAY)
    assert await sim.cloud.read("Queue", "old") is None
