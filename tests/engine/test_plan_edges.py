"""`plan` over the simulation's cluster and cloud."""

import json

import pytest

from setpoint.controller.cli.plan.entries import entries_for
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.offline.manifests.reader import read
from setpoint.controller.offline.scene import files_of
from setpoint.crds.base import API_VERSION


async def planned(sim, cloud, folder, old, new):
    """Plans from one list of (kind, name, spec) to another, with the cluster as it is."""

    def files(objects):
        manifests = (
            {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}
            for kind, name, spec in objects
        )
        (path := folder / "all.yaml").write_text("\n---\n".join(map(json.dumps, manifests)))
        return files_of(read([path]), sim.namespace)

    live = {key: sim.store.get(key) for key in sim.store.keys()}  # noqa: SIM118
    found = await entries_for(files(new), files(old), live, sim.options, cloud)
    return {entry.key.name: entry for entry in found[0]}


@pytest.fixture
def plan(memory_sim, tmp_path):
    return lambda old, new: planned(memory_sim, memory_sim.cloud.overlay, tmp_path, old, new)


@pytest.mark.parametrize(
    ("old", "new", "lost_name"),
    [
        ({}, {}, None),
        ({"name": "chosen"}, {"name": "chosen"}, None),
        ({"name": "chosen"}, {}, "chosen"),
        ({"renamedFrom": "first"}, {}, "first"),
    ],
    ids=str,
)
async def test_a_rename_after_which_only_status_has_the_name_gets_a_warning(
    memory_sim, plan, old, new, lost_name
):
    await memory_sim.apply("Queue", "old", old)
    await memory_sim.run()
    entries = await plan([("Queue", "old", old)], [("Queue", "new", new | {"renamedFrom": "old"})])
    notes = entries["new"].notes
    assert [f"Set name: {lost_name} " in note for note in notes] == [True] * bool(lost_name)


async def test_swapping_many_subscriptions_reads_each_object_a_few_times(
    memory_sim, plan, monkeypatch
):
    sim, reads, get = memory_sim, [], Cache.get
    await sim.apply("Topic", "news")
    monkeypatch.setattr(Cache, "get", lambda cache, key: reads.append(key) or get(cache, key))

    def hooks(prefix, count):
        hook = {"topicRef": {"name": "news"}, "protocol": "https"}
        names = (f"{prefix}{count}-{n}" for n in range(count))
        return [("Subscription", n, hook | {"endpoint": f"https://{n}.example"}) for n in names]

    async def cost(count):
        for one in hooks("old", count):
            await sim.apply(*one)
        await sim.run()
        reads.clear()
        await plan(hooks("old", count), hooks("new", count))
        return len(reads)

    assert 5 * await cost(10) > await cost(40)
