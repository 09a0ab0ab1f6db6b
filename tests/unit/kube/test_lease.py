"""For how long a leader may write after it has renewed its Lease."""

from types import SimpleNamespace

import pytest

from setpoint.controller.kube import lease as module
from setpoint.controller.kube.keys import LEASE, ObjectKey


@pytest.fixture
def clocks(monkeypatch):
    now = {"monotonic": 100, "wall": 2_000_000_000}
    fake = SimpleNamespace(monotonic=lambda: now["monotonic"], time=lambda: now["wall"])
    monkeypatch.setattr(module, "time", fake)
    return now


async def acquired(while_the_reply_is_on_its_way=lambda: None):
    async def get(path, timeout):
        return None

    async def request(method, path, body, timeout):
        while_the_reply_is_on_its_way()
        return body

    api = SimpleNamespace(get=get, request=request)
    lease = module.Lease(api, ObjectKey(LEASE, "ops", "setpoint"), {})
    await lease.acquire()
    return lease


@pytest.mark.parametrize("clock", ["monotonic", "wall"])
async def test_a_leader_stops_writing_11_seconds_after_its_renewal_by_either_clock(clocks, clock):
    lease = await acquired()
    clocks[clock] += 10.5
    assert lease.held
    clocks[clock] += 0.5
    assert not lease.held


async def test_a_slow_reply_does_not_lengthen_the_lead(clocks):
    def pass_seconds(seconds):
        clocks.update({name: now + seconds for name, now in clocks.items()})

    lease = await acquired(lambda: pass_seconds(2))
    assert lease.held
    pass_seconds(9)
    assert not lease.held
