"""Two live clusters with one name, such as blue and green, never delete each other's resources."""

from dataclasses import replace

import pytest

from setpoint.controller.engine.inputs.evidence import is_tagged_for
from setpoint.controller.engine.state.marks import LAPSE_SECONDS
from setpoint.controller.engine.state.tokens import CLUSTERS_TAG, OWNER_TAG
from setpoint.crds.shared import MAX_TAGS
from tests.engine.simulation import DAY, Simulation

BLUE, GREEN = "0000b10e", "00006ee4"
PURGE = {"deletionPolicy": "Purge"}
FULL = {"tags": {f"t{n}": "x" for n in range(MAX_TAGS)}}


class Clusters:
    """Two controllers on one AWS account and one clock."""

    def __init__(self, blue):
        self.blue, self.green = blue, Simulation(clock=blue.clock)
        self.green.cloud = blue.cloud
        self.green.options = replace(blue.options, cluster_id=GREEN)

    async def run(self, seconds=3600):
        """Lets each cluster finish its passes, an hour at a time."""
        for step in [0, 0, *[3600] * (seconds // 3600), 0]:
            for sim in (self.blue, self.green):
                await sim.run(0)
            await self.blue.run(step)

    async def apply(self, *arguments, **fields):
        for sim in (self.blue, self.green):
            await sim.apply(*arguments, **fields)
            await self.run()


@pytest.fixture
async def both(memory_sim):
    clusters = Clusters(memory_sim)
    await clusters.green.add_namespace("shop")
    await clusters.green.start()
    yield clusters
    await clusters.green.kill()


async def tags(sim, kind="Queue", name="thing"):
    return (await sim.cloud.read(kind, name)).tags


@pytest.mark.parametrize("spec", [PURGE, PURGE | FULL], ids=["few tags", "no free tag"])
@pytest.mark.parametrize("first", ["blue", "green"])
@pytest.mark.parametrize("kind", ["Bucket", "Queue", "Topic"])
async def test_only_the_last_cluster_to_let_go_deletes(both, kind, first, spec):
    await both.apply(kind, "thing", spec)
    await both.blue.cloud.fill(kind, "thing")
    assert len(await tags(both.blue, kind)) <= 50
    leaving, staying = (both.blue, both.green) if first == "blue" else (both.green, both.blue)
    await leaving.delete(kind, "thing")
    await both.run()
    assert await leaving.state(kind, "thing") == "Gone"
    assert "Retained" in leaving.reasons("thing")
    assert await staying.cloud.holds(kind, "thing")
    await staying.delete(kind, "thing")
    await both.run()
    assert await staying.cloud.read(kind, "thing") is None


async def test_a_delayed_deletion_in_one_cluster_leaves_the_others_resource(both):
    await both.apply("Queue", "thing", PURGE, deletionDelaySeconds=DAY)
    await both.green.delete("Queue", "thing")
    await both.run(2 * DAY)
    assert await both.green.pending() == []
    assert (await tags(both.blue))[CLUSTERS_TAG] == BLUE


async def fan_out(both):
    await both.apply("Topic", "news")
    await both.apply("Queue", "inbox", PURGE)
    await both.apply("Subscription", "feed", topicRef={"name": "news"}, queueRef={"name": "inbox"})
    for kind, name in (("Topic", "news"), ("Queue", "inbox")):  # As its drift check would.
        await both.blue.check(kind, name)


async def test_hours_after_a_cluster_has_gone_a_subscription_is_deleted_and_data_is_not(both):
    await fan_out(both)
    await both.green.kill()
    await both.blue.run(5 * 3600)
    await both.blue.delete("Subscription", "feed")
    await both.blue.delete("Queue", "inbox")
    await both.blue.run()
    deleted = [name for operation, name in both.blue.writes() if operation == "delete"]
    assert [":news/" in name for name in deleted] == [True]


@pytest.mark.parametrize("later", [0, DAY])
async def test_a_subscription_stays_for_the_other_cluster(both, later):
    await fan_out(both)
    await both.run(later)
    await both.green.delete("Subscription", "feed")
    await both.run()
    assert await both.green.state("Subscription", "feed") == "Gone"
    assert "delete" not in [operation for operation, _ in both.blue.writes()]


async def test_a_topic_removes_no_subscription_that_only_the_other_cluster_declares(both):
    await both.apply("Topic", "news", otherSubscriptions="Remove")
    hook = {"topicRef": {"name": "news"}, "protocol": "https", "endpoint": "https://a.example"}
    await both.blue.apply("Subscription", "hook", hook)
    await both.run()
    await both.green.check("Topic", "news")
    await both.run(DAY)
    assert "Removed" not in both.green.reasons("news")
    assert (await both.green.get("Topic", "news")).status["otherSubscriptions"]


async def test_marks_are_neither_drift_nor_a_fight(both):
    await both.apply("Queue", "thing", PURGE)
    await both.blue.check("Queue", "thing")
    before = len(both.blue.writes())
    await both.run(2 * DAY)
    assert 2 * 40 <= len(both.blue.writes()) - before <= 2 * 49
    for sim, other in ((both.blue, GREEN), (both.green, BLUE)):
        obj = await sim.get("Queue", "thing")
        assert (obj.ready, obj.reason("Degraded")) == (True, None)
        assert obj.status["otherClusters"] == [other]
        assert not {"Drifted", "Updated"} & set(sim.reasons("thing"))


async def rebuilt(both):
    await both.blue.apply("Queue", "thing", PURGE)
    await both.run()
    await both.blue.kill()
    both.green.cloud.intercept = both.green._intercept_aws
    await both.green.apply("Queue", "thing", PURGE)
    await both.green.run()
    assert await both.green.state("Queue", "thing") == "Converged"
    return both.green


async def test_the_mark_of_a_cluster_that_is_gone_lapses_and_then_all_is_silent(both):
    green = await rebuilt(both)
    await green.run(LAPSE_SECONDS + DAY)
    assert len(green.writes()) < 40  # About one a day.
    assert (await tags(green))[CLUSTERS_TAG] == GREEN
    before = len(green.writes())
    await green.run(10 * DAY)
    await green.check("Queue", "thing")
    assert len(green.writes()) == before
    await green.delete("Queue", "thing")
    await green.run()
    assert await green.cloud.read("Queue", "thing") is None


async def test_adopting_from_the_own_name_clears_the_marks_at_the_start(both):
    green = await rebuilt(both)
    await green.start(adopt_from_cluster="test")
    await green.run()
    assert (await tags(green))[CLUSTERS_TAG] == GREEN
    assert "otherClusters" not in (await green.get("Queue", "thing")).status


async def test_adopting_from_another_name_clears_the_marks(both):
    await both.blue.apply("Queue", "thing")
    await both.run()
    await both.green.start(cluster_name="new", adopt_from_cluster="test")
    await both.green.apply("Queue", "thing")
    await both.run()
    assert (await tags(both.green))[CLUSTERS_TAG] == GREEN


async def test_the_mark_makes_room_for_the_last_tag_and_for_a_rename(sim):
    nearly = {"tags": dict(list(FULL["tags"].items())[1:])}
    seen = []
    for name, spec in (("thing", nearly), ("thing", FULL), ("thing", nearly), ("new", nearly)):
        await sim.apply("Queue", name, spec, renamedFrom="thing")
        if name == "new":
            await sim.delete("Queue", "thing")
        await sim.run()
        assert await sim.state("Queue", name) == "Converged"
        found = await tags(sim)
        seen.append((len(found), found[OWNER_TAG].endswith(f" {BLUE}")))
    assert seen == [(50, False), (50, True), (50, False), (50, True)]


@pytest.mark.parametrize("name", ["n" * 240, "n" * 253], ids=["fits alone", "never fits"])
async def test_an_owner_that_is_cut_short_for_the_marks_is_still_its_namespaces(both, name):
    async def is_shops():
        found = await tags(both.blue)
        return [is_tagged_for(one, "Queue", found) for one in ("shop", "sho")] == [True, False]

    for sim in (both.blue, both.green):
        await sim.apply("Queue", name, FULL, name="thing")
        await both.run()
        assert await is_shops()
    await both.green.delete("Queue", name)
    await both.run()
    assert await is_shops()
    await both.blue.check("Queue", name)
    assert await both.blue.state("Queue", name) == "Converged"
    assert "lastDrift" not in (await both.blue.get("Queue", name)).status
