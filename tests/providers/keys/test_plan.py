"""What `plan` says of a Key that is removed."""

import pytest

from tests.engine.simulation import DAY
from tests.engine.test_plan_edges import planned
from tests.providers.keys.bench import PURGE, encrypted


@pytest.mark.parametrize(
    ("keys", "delay", "bucket_stays", "has_date"),
    [
        (["old"], DAY, False, True),
        (["old"], 9 * DAY, False, False),
        (["old"], DAY, True, False),
        (["old", "new"], DAY, True, False),
    ],
    ids=["its user goes first", "its user goes later", "in use", "under older data"],
)
async def test_a_keys_purge_has_a_date_only_if_nothing_is_known_to_hold_it(
    bench, tmp_path, keys, delay, bucket_stays, has_date
):
    old = ("Key", bench.named("old"), PURGE | {"deletionDelaySeconds": 7 * DAY})
    new = ("Key", bench.named("new"), {})
    for key in keys:
        spec = encrypted(bench.named(key), deletionDelaySeconds=delay)
        bucket = ("Bucket", bench.named("data"), spec)
        for one in (old, new, bucket):
            await bench.ready(*one)
    after = [new, bucket] if bucket_stays else [new]
    entry = (await planned(bench, bench.cloud, tmp_path, [old, new, bucket], after))[old[1]]
    assert bool(entry.due_at) == has_date
    assert (bucket[1] in entry.notes[-1]) != has_date
