"""A deletion that is delayed, and what calls it off."""

import pytest

from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import CONFIG_MAP, CRD, NAMESPACE, ObjectKey
from setpoint.controller.kube.selectors import Selector
from setpoint.crds.base import PAUSED, UNDELETE
from setpoint.providers.state import TOKEN_TAG
from tests.engine.simulation import DAY, SETTLE

DELAYED = {"deletionPolicy": "Purge", "deletionDelaySeconds": DAY}


async def deleted_queue(sim, name="orders", **spec):
    """A queue that holds a message, and whose object has gone."""
    await sim.apply("Queue", name, DELAYED | spec)
    await sim.run()
    await sim.cloud.fill("Queue", (await sim.get("Queue", name)).ownership.name)
    sim.calls.clear()
    await sim.delete("Queue", name)
    await sim.run(0)
    assert (await sim.state("Queue", name), sim.writes()) == ("Gone", [])
    (pending,) = await sim.pending()
    return pending


@pytest.mark.parametrize("restart", [False, True])
async def test_the_object_goes_at_once_and_the_resource_when_it_is_due(sim, restart):
    pending = await deleted_queue(sim)
    assert (pending.reason("Ready"), pending.labels) == ("Scheduled", {})
    assert pending.spec["dueAt"] in pending.status["conditions"][0]["message"]
    if restart:
        await sim.start()
    await sim.run(sim.seconds_until(pending) - 1)
    assert sim.writes() == []
    assert [due for _, due in sim.manager.fleet().due.values()] == [sim.due_time(pending)]
    await sim.run(SETTLE)
    assert (await sim.cloud.read("Queue", "orders"), await sim.pending()) == (None, [])


async def test_the_delay_does_not_run_while_the_controller_is_down(sim):
    await sim.apply("Queue", "orders", DELAYED)
    await sim.run()
    await sim.kill()
    await sim.delete("Queue", "orders")
    await sim.run(2 * DAY)
    await sim.start()
    await sim.run(DAY - 1)
    assert await sim.cloud.read("Queue", "orders")


async def test_one_that_is_restored_after_its_time_waits_another_day(memory_sim):
    sim = memory_sim
    backup = await deleted_queue(sim)
    await sim.delete("PendingDeletion", backup.key.name)
    await sim.run(3 * DAY)
    await sim.cluster.create(backup.key, backup.raw)
    await sim.run(DAY - SETTLE)
    assert await sim.cloud.holds("Queue", "orders")
    await sim.run()
    assert await sim.cloud.read("Queue", "orders") is None


async def test_the_accounts_default_applies_and_retain_needs_none(sim):
    await sim.apply("Account", "default", namespaceSelector={}, defaultDeletionDelaySeconds=DAY)
    specs = {"a": {}, "b": {"deletionDelaySeconds": 0}, "c": {"deletionPolicy": "Retain"}}
    for name, spec in specs.items():
        await sim.apply("Topic", name, spec)
    await sim.run()
    for name in specs:
        await sim.delete("Topic", name)
    await sim.run()
    assert [pending.subject.key.name for pending in await sim.pending()] == ["a"]
    assert [name for name in specs if await sim.cloud.read("Topic", name)] == ["a", "c"]


async def test_a_revert_gets_the_resource_back_and_remembers_what_was_managed(sim):
    await deleted_queue(sim, delaySeconds=5, receiveWaitSeconds=5)
    await sim.start(region="eu-west-1")  # The default has changed since.
    await sim.apply("Queue", "orders", DELAYED, delaySeconds=5)
    await sim.run(2 * DAY)
    assert (await sim.state("Queue", "orders"), await sim.pending()) == ("Converged", [])
    assert sim.writes() == [("apply receiveWaitSeconds", "orders")]
    assert await sim.cloud.holds("Queue", "orders")


@pytest.mark.parametrize(
    "again",
    [
        {"unmanaged": ["typo"]},
        {"name": "typo"},
        {"accountRef": {"name": "typo"}},
        {"mode": "Observe"},
    ],
    ids=str,
)
async def test_nothing_is_deleted_while_the_object_exists_again(sim, again):
    await deleted_queue(sim)
    await sim.apply("Queue", "orders", again)
    await sim.run(2 * DAY)
    assert await sim.cloud.holds("Queue", "orders")


@pytest.mark.parametrize("spec", [{"name": "orders"}, {"name": "new", "renamedFrom": "orders"}])
async def test_an_object_that_the_watch_has_not_shown_yet_stops_the_deletion(memory_sim, spec):
    sim = memory_sim
    await deleted_queue(sim)
    await sim.backend.unwatch(store := sim.store)
    await sim.apply("Queue", spec.pop("name"), spec)
    await sim.run(2 * DAY)
    assert await sim.cloud.holds("Queue", "orders")
    await sim.backend.watch(store)


async def test_adopt_from_calls_it_off(sim):
    await deleted_queue(sim)
    await sim.apply("Queue", "other", name="orders", adoptFrom=f"test/{sim.namespace}/orders")
    await sim.run()
    assert (await sim.state("Queue", "other"), await sim.pending()) == ("Converged", [])
    assert sim.writes() == [("apply tags", "orders")]


async def test_deleting_the_pending_deletion_retains_the_resource(sim):
    await sim.delete("PendingDeletion", (await deleted_queue(sim)).key.name)
    await sim.run(2 * DAY)
    assert sim.writes() == []


@pytest.mark.parametrize("plural", ["pendingdeletions", "queues"])
async def test_deleting_a_crd_retains_the_resource(memory_sim, plural):
    await deleted_queue(memory_sim)
    await memory_sim.cluster.delete(ObjectKey(CRD, "", f"{plural}.aws.setpoint.dev"))
    await memory_sim.run(2 * DAY)
    assert memory_sim.writes() == []


async def test_the_namespace_can_go_first(memory_sim):
    sim = memory_sim
    await sim.apply("Account", "default", namespaceSelector={})
    await deleted_queue(sim)
    await sim.cluster.delete(ObjectKey(NAMESPACE, "", sim.namespace))
    await sim.run(2 * DAY)
    assert await sim.cloud.read("Queue", "orders") is None


async def test_the_usual_guards_show_on_the_pending_deletion(sim):
    name = (await deleted_queue(sim, deletionPolicy="Delete")).key.name
    await sim.apply("Queue", "user", deadLetter={"queueRef": {"name": "orders"}})
    await sim.run(sim.seconds_until((await sim.pending())[0]) + 1)
    assert await sim.state("PendingDeletion", name) == "InUse"
    await sim.apply("Queue", "user")
    await sim.run(DAY + 1)
    assert await sim.state("PendingDeletion", name) == "NotEmpty"
    await sim.cloud.tamper("Queue", "orders", tags={TOKEN_TAG: "another"})
    await sim.run()
    assert await sim.pending() == []
    assert await sim.cloud.holds("Queue", "orders")


@pytest.mark.parametrize(
    "other",
    [{"cluster_name": "other"}, {"namespaces": ("other",)}, {"selector": Selector.parse("a=b")}],
    ids=lambda other: next(iter(other)),
)
async def test_a_controller_serves_only_its_own(sim, other):
    await deleted_queue(sim)
    await sim.start(**other)
    await sim.run(2 * DAY)
    assert sim.writes() == []


@pytest.mark.parametrize("paused", ["PendingDeletion", "Account"])
async def test_a_pause_holds_it(sim, paused):
    await sim.apply("Account", "default", namespaceSelector={})
    name = (await deleted_queue(sim)).key.name
    await sim.annotate(paused, "default" if paused == "Account" else name, PAUSED, "true")
    await sim.run(2 * DAY)
    assert sim.writes() == []


async def test_a_sender_keeps_its_grant_until_it_is_due(sim):
    notification = {"events": ["s3:ObjectCreated:*"], "queueRef": {"name": "inbox"}}
    await sim.apply("Queue", "inbox")
    await sim.apply("Bucket", "files", DELAYED, notifications=[notification])
    await sim.run()
    await sim.delete("Bucket", "files")
    await sim.run(DAY / 2)
    assert (await sim.cloud.read("Queue", "inbox")).grants
    await sim.run(2 * DAY)
    assert not (await sim.cloud.read("Queue", "inbox")).grants


@pytest.mark.parametrize("status", [403, 404])
async def test_without_the_crd_or_the_right_the_object_waits_and_says_why(sim, status):
    await sim.apply("Queue", "orders", DELAYED)
    await sim.run()
    sim.fail("create", KubeError(status, "no"), times=1000)
    await sim.delete("Queue", "orders")
    await sim.run()
    assert "no PendingDeletion can be stored" in await sim.message("Queue", "orders")
    assert await sim.cloud.read("Queue", "orders")


async def test_a_switch_to_retain_drops_a_pending_deletion_that_was_stored(sim):
    await sim.apply("Queue", "orders", DELAYED)
    await sim.run()
    sim.fail("patch", KubeError(403, "frozen"), times=1000)
    await sim.delete("Queue", "orders")
    await sim.run(0)
    assert await sim.pending()
    await sim.apply("Queue", "orders", deletionPolicy="Retain")
    sim.faults.clear()
    await sim.run(2 * DAY)
    assert await sim.state("Queue", "orders") == "Gone"
    assert await sim.cloud.read("Queue", "orders")


async def test_an_object_that_is_being_undeleted_is_let_go_with_its_memory_kept(sim):
    await sim.apply("Queue", "orders", delaySeconds=5)
    await sim.run()
    await sim.cloud.fill("Queue", "orders")
    await sim.delete("Queue", "orders")
    await sim.annotate("Queue", "orders", UNDELETE, "another object's UID")
    await sim.run()
    assert "`setpoint undelete queue/orders -n" in await sim.message("Queue", "orders")
    await sim.annotate("Queue", "orders", UNDELETE, (await sim.get("Queue", "orders")).uid)
    await sim.run(2 * DAY)
    assert (await sim.state("Queue", "orders"), len(await sim.pending())) == ("Gone", 1)
    await sim.apply("Queue", "orders")
    await sim.run()
    assert await sim.pending() == []
    assert sim.writes() == [("create", "orders"), ("apply delaySeconds", "orders")]


@pytest.mark.parametrize("paused", ["false", "true"])
async def test_a_resource_that_stays_keeps_its_config_map(sim, paused):
    await sim.apply("Queue", "orders", output={"configMap": "out"})
    await sim.run()
    await sim.cloud.fill("Queue", "orders")
    await sim.annotate("Queue", "orders", PAUSED, paused)
    await sim.delete("Queue", "orders")
    await sim.run()
    key = ObjectKey(CONFIG_MAP, sim.namespace, "out")
    before = await sim.cluster.get(key)
    await sim.cluster.delete(key)  # As the garbage collector does in a foreground deletion.
    await sim.backend.caught_up(sim.store, key)
    await sim.run(0)
    assert (await sim.cluster.get(key))["data"] == before["data"]
