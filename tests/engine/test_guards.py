"""Each guard behind docs/guarantees.md, at the one instant in a pass at which it matters."""

import asyncio

import pytest

from setpoint.controller.kube.keys import CRD, ObjectKey
from setpoint.crds.base import FINALIZER
from setpoint.crds.kinds import KINDS
from setpoint.providers.state import TOKEN_TAG
from tests.engine.simulation import SETTLE
from tests.engine.test_other_subscriptions import DEADLINE, leave_one_behind, subscribed
from tests.engine.test_revoking import revoke, share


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


async def test_of_two_passes_that_aim_at_one_resource_the_second_sees_the_firsts_create(sim):
    async def read_and_let_others_run(proceed):
        seen = await proceed()
        await asyncio.sleep(0)
        return seen

    sim.fail("observe", read_and_let_others_run, times=float("inf"))
    for name in ("a", "b"):
        await sim.apply("Queue", name, name="prize")
    await sim.run()
    assert sim.writes() == [("create", "prize")]
    assert {await sim.state("Queue", name) for name in ("a", "b")} == {"Converged", "OwnedByOther"}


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


def edit_the_topic_unseen(sim, **spec):
    async def edit():
        sim.cluster.unwatch(sim.store)
        await sim.patch("Topic", "news", {"spec": spec})

    return after_the_next_read(sim, edit)


async def test_consent_that_is_given_back_during_the_pass_saves_the_subscription(sim):
    theirs = await share(sim)
    await sim.annotate("Subscription", "feed", "setpoint.dev/paused", "true", theirs)
    await sim.run()
    race = edit_the_topic_unseen(sim, allowedNamespaces=[theirs])
    await revoke(sim)
    sim.cluster.watch(sim.store)
    assert (race.hits, await subscribed(sim)) == (1, 2)


async def test_a_switch_to_report_during_the_pass_saves_a_subscription_without_an_object(sim):
    await leave_one_behind(sim, otherSubscriptions="Remove")
    await sim.run(DEADLINE - 1)
    race = edit_the_topic_unseen(sim, otherSubscriptions="Report")
    await sim.run(2)
    sim.cluster.watch(sim.store)
    assert (race.hits, await subscribed(sim)) == (1, 1)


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


async def test_a_finalizer_that_is_added_just_before_ours_is_kept(sim):
    async def add_another_first(proceed):
        await sim.patch("Queue", "a", {"metadata": {"finalizers": ["example.com/backup"]}})
        return await proceed()

    sim.fail("patch", add_another_first, "Queue/a")
    await sim.apply("Queue", "a")
    await sim.run()
    assert (await sim.get("Queue", "a")).metadata["finalizers"] == ["example.com/backup", FINALIZER]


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


# What is published.


async def test_an_unexpected_error_is_reported_without_its_text(sim):
    sim.fail("observe", ValueError("x-amz-security-token:hunter2"), times=float("inf"))
    await sim.apply("Queue", "a")
    await sim.run(0)
    assert "ValueError" in await sim.message("Queue", "a")
    assert "hunter2" not in str([(await sim.get("Queue", "a")).status, sim.events])
