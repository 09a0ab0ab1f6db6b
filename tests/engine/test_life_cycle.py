"""An object from its creation to its deletion."""

import pytest

from setpoint.controller.engine.state.tokens import ownership_tags
from setpoint.controller.kube.errors import KubeError
from setpoint.crds.status import Stalled
from setpoint.providers.errors import NotYet, Permanent
from setpoint.providers.state import TOKEN_TAG
from tests.engine.simulation import SETTLE


async def test_create_edit_drop_and_delete(sim):
    for spec, delay in (({"delaySeconds": 5}, 5), ({"delaySeconds": 6}, 6), ({}, 0)):
        await sim.apply("Queue", "a", spec)
        await sim.run()
        assert await sim.state("Queue", "a") == "Converged"
        assert (await sim.cloud.read("Queue", "a")).settings["delaySeconds"] == delay
    await sim.delete("Queue", "a")
    await sim.run()
    assert (await sim.state("Queue", "a"), await sim.cloud.read("Queue", "a")) == ("Gone", None)
    assert [write for write, _ in sim.writes()] == ["create", *["apply delaySeconds"] * 2, "delete"]


async def test_a_create_takes_three_writes_and_a_restart_none(sim):
    await sim.apply("Queue", "a")
    await sim.run()
    assert [write for write, _ in sim.writes("kube")] == ["patch", *["replace_status"] * 2]
    since = len(sim.calls)
    await sim.start()
    await sim.run()
    assert sim.calls[since:] == []


async def test_an_adoption_waits_for_its_tags_to_hold_and_is_retained(sim):
    await sim.cloud.make("Queue", "a")
    await sim.apply("Queue", "a", delaySeconds=1)
    await sim.run()
    assert (await sim.state("Queue", "a"), sim.writes()) == ("AlreadyExists", [])
    await sim.apply("Queue", "a", delaySeconds=1, adopt=True)
    await sim.run(SETTLE - 1)
    assert sim.writes() == [("apply tags", "a")]
    await sim.run()
    assert await sim.state("Queue", "a") == "Converged"
    await sim.apply("Queue", "a")
    await sim.delete("Queue", "a")
    await sim.run()
    assert await sim.state("Queue", "a") == "Gone"
    assert await sim.cloud.read("Queue", "a")


async def test_what_can_only_be_adopted_is_not_created(sim):
    await sim.apply("Bucket", "old", name="Old_Logs", adopt=True)
    await sim.run()
    assert (await sim.state("Bucket", "old"), sim.writes()) == ("NotFound", [])


async def test_a_resource_that_is_taken_away_is_neither_changed_nor_deleted(sim):
    await sim.apply("Queue", "a", deletionPolicy="Purge")
    await sim.run()
    await sim.cloud.tamper("Queue", "a", tags={TOKEN_TAG: "another"})
    await sim.delete("Queue", "a")
    await sim.run()
    assert (await sim.state("Queue", "a"), sim.writes()) == ("Gone", [("create", "a")])


async def test_drift_is_repaired_and_a_vanished_resource_is_made_again(sim):
    await sim.apply("Queue", "a", delaySeconds=1)
    await sim.run()
    await sim.cloud.tamper("Queue", "a", delaySeconds=9)
    await sim.check("Queue", "a")
    await (await sim.cloud.outside("Queue", "a")).delete()
    await sim.check("Queue", "a")
    assert sim.reasons("a") == ["Created", "Drifted", "Recreated"]
    assert (await sim.cloud.read("Queue", "a")).settings["delaySeconds"] == 1


async def test_contents_and_referrers_hold_a_deletion_up(sim):
    await sim.apply("Queue", "dead")
    await sim.apply("Queue", "a", deadLetter={"queueRef": {"name": "dead"}})
    await sim.run()
    await sim.cloud.fill("Queue", "dead")
    await sim.delete("Queue", "dead")
    await sim.run()
    assert await sim.state("Queue", "dead") == "InUse"
    await sim.apply("Queue", "a")
    await sim.run(SETTLE)
    assert await sim.state("Queue", "dead") == "NotEmpty"
    assert await sim.cloud.holds("Queue", "dead")
    await sim.apply("Queue", "dead", deletionPolicy="Purge")
    await sim.run()
    assert await sim.state("Queue", "dead") == "Gone"


async def test_an_object_that_is_applied_again_is_checked_after_the_settle_time(sim):
    """Its earlier self may have written to the resource a moment before it was retained."""
    tags = ownership_tags("test", sim.key("Queue", "a"))
    await sim.cloud.make("Queue", "a", tags, delaySeconds=1)
    stale = sim.cloud.copy_of_state()
    await sim.cloud.tamper("Queue", "a", delaySeconds=2)
    sim.cloud.serve_stale(stale)
    await sim.apply("Queue", "a", delaySeconds=1)
    await sim.run(SETTLE)
    assert (await sim.cloud.read("Queue", "a")).settings["delaySeconds"] == 1


@pytest.mark.parametrize("operation", ["create", "apply tags"])
async def test_a_refusal_that_may_be_lag_is_a_wait_for_the_settle_time(sim, operation):
    lasting = Permanent(Stalled.INVALID_SPEC, "No such principal.")
    sim.fail(operation, NotYet("Perhaps too new.", otherwise=lasting), times=1000)
    for number in "12":
        await sim.apply("Queue", "a", tags={"a": number})
        await sim.run(SETTLE / 2)
    assert await sim.state("Queue", "a") == "WaitingForProvider"
    await sim.run()
    assert await sim.state("Queue", "a") == "InvalidSpec"


async def test_a_purge_that_is_refused_gives_the_services_reason(sim):
    await sim.apply("Topic", "a", deletionPolicy="Purge")
    await sim.apply("Bucket", "busy", deletionPolicy="Purge")
    await sim.run()
    sim.fail("delete", Permanent(Stalled.NOT_EMPTY, "It has an archive."), times=1000)
    await sim.delete("Topic", "a")
    await sim.delete("Bucket", "busy")
    await sim.run()
    assert await sim.message("Topic", "a") == "It has an archive."
    assert await sim.message("Bucket", "busy") == "Something is still writing to it."


@pytest.mark.parametrize("status", [400, 403, 422])
async def test_a_refusal_to_remove_the_finalizer_is_named_and_nothing_is_announced(sim, status):
    await sim.apply("Queue", "a", deletionPolicy="Retain")
    await sim.run()
    refusal = sim.fail("patch", KubeError(status, "policy 'frozen' denied it"), times=1000)
    await sim.delete("Queue", "a")
    await sim.run()
    assert await sim.state("Queue", "a") == "NotAllowed"
    assert "remove the finalizer: policy 'frozen' denied it" in await sim.message("Queue", "a")
    assert refusal.hits > 1
    assert "Retained" not in sim.reasons("a")
    sim.faults.clear()
    await sim.run(3600)
    assert (await sim.state("Queue", "a"), sim.reasons("a").count("Retained")) == ("Gone", 1)
