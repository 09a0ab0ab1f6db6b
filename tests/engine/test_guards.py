"""Each guard behind docs/guarantees.md, at the one instant in a pass at which it matters."""

import pytest

from setpoint.controller.kube.keys import CRD, ObjectKey
from setpoint.crds.kinds import KINDS
from setpoint.providers.state import TOKEN_TAG
from tests.engine.simulation import SETTLE


@pytest.fixture
def sim(memory_sim):
    return memory_sim


def after_the_next_read(sim, happen):
    async def read_then_happen(proceed):
        seen = await proceed()
        await happen()
        return seen

    return sim.fail("observe", read_then_happen)


def before_each(sim, operation, look):
    """Return the list of what `look` sees just before each such write to AWS."""
    seen = []

    async def look_then_write(proceed):
        seen.append(await look())
        return await proceed()

    sim.fail(operation, look_then_write, times=float("inf"))
    return seen


# The token.


@pytest.mark.parametrize("adopt", [False, True])
async def test_a_resource_with_anothers_token_is_not_written_to(sim, adopt):
    await sim.cloud.make("Queue", "a", {TOKEN_TAG: "another"})
    await sim.apply("Queue", "a", delaySeconds=5, adopt=adopt)
    await sim.run()
    assert (await sim.state("Queue", "a"), sim.writes()) == ("OwnedByOther", [])


async def test_an_edit_is_not_written_once_the_token_is_anothers(sim):
    await sim.apply("Queue", "a")
    await sim.run()
    await sim.cloud.tamper("Queue", "a", tags={TOKEN_TAG: "another"})
    await sim.apply("Queue", "a", delaySeconds=5)
    await sim.run()
    assert (await sim.state("Queue", "a"), sim.writes()) == ("OwnedByOther", [("create", "a")])


# The look before a delete.


async def retain_it(sim):
    await sim.patch("Bucket", "files", {"spec": {"deletionPolicy": "Retain"}})


async def pause_the_account(sim):
    await sim.annotate("Account", "default", "setpoint.dev/paused", "true")


async def delete_the_crd(sim):
    await sim.cluster.delete(ObjectKey(CRD, "", KINDS["Bucket"].crd_name))


@pytest.mark.parametrize("change", [retain_it, pause_the_account, delete_the_crd])
@pytest.mark.parametrize("objects", [0, 2], ids=["a delete", "a purge"])
async def test_a_change_that_no_watch_has_shown_yet_stops_the_destruction(sim, change, objects):
    await sim.apply("Bucket", "files", deletionPolicy="Purge" if objects else "Delete")
    await sim.run()
    await sim.cloud.fill("Bucket", "files", objects)
    await sim.delete("Bucket", "files")

    async def change_unseen():
        sim.cluster.unwatch(sim.store)
        await change(sim)

    race, since = after_the_next_read(sim, change_unseen), len(sim.calls)
    await sim.run(0)
    sim.cluster.watch(sim.store)
    assert (race.hits, sim.writes(since=since)) == (1, [])


async def test_an_object_that_goes_with_its_crd_leaves_its_resource(sim):
    await sim.apply("Bucket", "files", deletionPolicy="Purge")
    await sim.run()
    await delete_the_crd(sim)
    await sim.delete("Bucket", "files")
    await sim.run()
    assert (await sim.state("Bucket", "files"), sim.writes()) == ("Gone", [("create", "files")])


async def test_a_message_that_the_first_count_missed_saves_the_queue(sim):
    await sim.apply("Queue", "a")
    await sim.run()
    await sim.delete("Queue", "a")
    await sim.run(SETTLE - 1)
    await sim.cloud.fill("Queue", "a")
    await sim.run()
    assert (await sim.state("Queue", "a"), await sim.cloud.holds("Queue", "a")) == ("NotEmpty", 1)


# Write-ahead.


@pytest.mark.parametrize("write", ["create", "apply tags"], ids=["a create", "an adoption"])
async def test_the_finalizer_and_the_target_are_stored_before_the_first_write(sim, write):
    if adopt := write != "create":
        await sim.cloud.make("Queue", "a")
    seen = before_each(sim, write, lambda: sim.get("Queue", "a"))
    await sim.apply("Queue", "a", adopt=adopt)
    await sim.run()
    token = (await sim.cloud.read("Queue", "a")).tags[TOKEN_TAG]
    first = seen[0]
    assert (first.has_finalizer, first.ownership.name, first.ownership.token) == (True, "a", token)


async def test_a_setting_is_stored_as_managed_before_it_is_written(sim):
    await sim.apply("Queue", "a")
    await sim.run()
    seen = before_each(sim, "apply delaySeconds", lambda: sim.get("Queue", "a"))
    await sim.apply("Queue", "a", delaySeconds=5)
    await sim.run()
    assert [one.status.get("managed") for one in seen] == [["delaySeconds"]]


# The read-back.


async def test_a_write_that_aws_takes_and_ignores_never_makes_it_ready(sim):
    async def ignore(proceed):
        pass

    await sim.apply("Queue", "a")
    await sim.run()
    sim.fail("apply delaySeconds", ignore, times=float("inf"))
    await sim.apply("Queue", "a", delaySeconds=5)
    for seconds in (0, 1, SETTLE, SETTLE):
        await sim.run(seconds)
        assert not (await sim.get("Queue", "a")).ready


# The fence.


@pytest.mark.parametrize("system", ["aws", "kube"])
async def test_a_leader_whose_lease_ends_during_a_pass_writes_nothing_more(sim, system):
    async def lose_the_lease():
        sim.leads = False

    await sim.apply("Queue", "a", delaySeconds=1)
    await sim.run()
    race, since = after_the_next_read(sim, lose_the_lease), len(sim.calls)
    if system == "aws":  # A repair needs no write of status, which would be refused first.
        await sim.cloud.tamper("Queue", "a", delaySeconds=9)
    else:
        await sim.apply("Queue", "a", delaySeconds=1, visibilityTimeoutSeconds=5)
    await sim.check("Queue", "a")
    assert (race.hits, sim.writes(system, since)) == (1, [])
