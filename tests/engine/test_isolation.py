"""One object, namespace or account never stops the others."""

import asyncio

import orjson
import pytest

from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.store import Store


async def test_a_target_is_looked_up_as_often_however_many_references_name_it(
    memory_sim, monkeypatch
):
    sim, get, reads = memory_sim, Store.stored, []
    monkeypatch.setattr(Store, "stored", lambda self, key: reads.append(key.name) or get(self, key))
    await sim.apply("Bucket", "target", versioning=True)
    counts = []
    for size in (2, 200):
        await sim.run()
        reads.clear()
        destination = {"bucketRef": {"name": "target"}}
        rules = [{"id": str(number), "destination": destination} for number in range(size)]
        replication = {"roleARN": "arn:aws:iam::123456789012:role/copy", "rules": rules}
        await sim.apply("Bucket", f"source-{size}", versioning=True, replication=replication)
        await sim.run()
        assert await sim.state("Bucket", f"source-{size}") == "Converged"
        counts.append(reads.count("target"))
    assert counts[0] == counts[1] > 0


@pytest.mark.parametrize("elsewhere", [{"region": "eu-west-1"}, {"accountRef": {"name": "other"}}])
async def test_a_queue_that_hangs_does_not_hold_up_its_namesake(memory_sim, elsewhere):
    sim, ended = memory_sim, []
    role = "arn:aws:iam::111122223333:role/setpoint"
    await sim.apply("Account", "other", roleARN=role, namespaceSelector={})
    await sim.apply("Queue", "hangs", elsewhere, name="same")
    await sim.apply("Queue", "healthy", name="same")
    await sim.run()

    async def hang_until_the_other_is_done(proceed):
        await sim.apply("Queue", "healthy", name="same", delaySeconds=1)
        sim.clock.fire_next(sim.clock.seconds)
        others = sim.manager.passes - {asyncio.current_task()}
        ended.extend((await asyncio.wait(others, timeout=5))[0])
        return await proceed()

    sim.fail("observe", hang_until_the_other_is_done)
    await sim.check("Queue", "hangs")
    assert ended
    assert await sim.state("Queue", "healthy") == "Converged"


async def test_the_largest_spec_leaves_room_for_its_status(sim):
    key = "k" * 900
    rules = [
        {"id": str(number), "filter": {"prefix": key}, "expiration": {"days": 1}}
        for number in range(1000)
    ]
    await sim.apply("Bucket", "large", lifecycleRules=rules, versioning=True)
    await sim.run()
    bucket = await sim.get("Bucket", "large")
    assert len(orjson.dumps(bucket.spec)) > 950_000
    assert bucket.ready
    assert bucket.status["observed"] == {"versioning": True}
    assert bucket.status["omitted"] == ["lifecycleRules"]


async def test_a_status_that_is_refused_is_announced_once_and_retried_with_backoff(sim):
    refusal = sim.fail("replace_status", KubeError(500, "request is too large"), times=10**6)
    await sim.apply("Queue", "a")
    await sim.run(600)
    assert 5 < refusal.hits < 40
    assert sim.reasons("a") == ["StatusRefused"]
    assert sim.writes() == []
