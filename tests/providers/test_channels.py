"""Whatever hangs, it takes no thread, connection or login that others need."""

import asyncio
import threading
from types import SimpleNamespace

import pytest
from botocore.credentials import ReadOnlyCredentials

from setpoint.providers.aws.client import clients as module
from setpoint.providers.aws.client.clients import CALLS_A_CHANNEL, Clients
from setpoint.providers.aws.client.limits import Channel
from setpoint.providers.contract import Caller
from setpoint.providers.state import AssumedRole

KEYS = ReadOnlyCredentials("dummy", "dummy", None)


class Endpoints(Clients):
    """Clients whose calls hang on their threads if they are told to."""

    def __init__(self):
        super().__init__("test", lambda *_: None)
        self.hanging, self.made, self.closed, self.release = [], [], [], threading.Event()

    def create(self, service, region, keys):
        def list_queues(hang=False):
            if hang:
                self.hanging.append(region)
                self.release.wait()
            return {"region": region}

        self.made.append(keys)
        return SimpleNamespace(list_queues=list_queues, close=lambda: self.closed.append(keys))

    def start(self, account="1", region="r", keys=KEYS, **parameters):
        channel = Channel(account, region, "sqs")
        return asyncio.create_task(self.call(channel, keys, "ListQueues", parameters))


@pytest.fixture
def endpoints():
    endpoints = Endpoints()
    yield endpoints
    endpoints.release.set()
    endpoints.close()


async def until(holds):
    async with asyncio.timeout(20):
        while not holds():  # noqa: ASYNC110 - other threads make it true
            await asyncio.sleep(0.005)


async def test_channels_that_hang_leave_threads_for_all_others(endpoints):
    channels = [(account, region) for account in "12" for region in "abc"]
    stuck = [
        endpoints.start(*channel, hang=True)
        for channel in channels
        for _ in range(CALLS_A_CHANNEL + 5)
    ]
    await until(lambda: len(endpoints.hanging) == len(channels) * CALLS_A_CHANNEL)
    async with asyncio.timeout(20):
        assert await endpoints.start("3", "a") == {"region": "a"}
        assert await endpoints.start("1", "d") == {"region": "d"}
        assert await endpoints.run(lambda: "a login") == "a login"
    assert len(endpoints.hanging) == len(channels) * CALLS_A_CHANNEL
    endpoints.release.set()
    await asyncio.gather(*stuck)


async def test_callers_who_give_up_do_not_let_a_channel_take_more_threads(endpoints):
    first = [endpoints.start(hang=True) for _ in range(CALLS_A_CHANNEL)]
    await until(lambda: len(endpoints.hanging) == CALLS_A_CHANNEL)
    for task in first:
        task.cancel()
    await asyncio.wait(first)
    late = endpoints.start()
    for _ in range(20):  # Time enough for the late one, were there a place for it.
        await endpoints.start(account="2")
    assert not late.done()
    endpoints.release.set()
    assert await late == {"region": "r"}


async def test_a_client_is_made_once_for_its_keys_and_dropped_after_them(endpoints, monkeypatch):
    second, third = (KEYS._replace(access_key=key) for key in "ab")
    await asyncio.gather(*(endpoints.start(keys=keys) for keys in [KEYS, second] * 10))
    assert (len(endpoints.made), endpoints.closed) == (2, [])
    monkeypatch.setattr(module, "_IDLE_CLIENT_SECONDS", 0)
    await endpoints.start(keys=third)
    assert set(endpoints.closed) == {KEYS, second}


def test_one_accounts_hanging_logins_do_not_delay_anothers(lab):
    roles = [
        AssumedRole(f"arn:aws:iam::777788889999:role/r{n}") for n in range(CALLS_A_CHANNEL + 1)
    ]

    async def log_in():
        hangs = lab.proxy.on("AssumeRole", where=lambda c: "777788889999" in c.params["RoleArn"])
        with hangs.hold():
            stuck = asyncio.gather(*(lab.cloud.connect(role, Caller()) for role in roles))
            await until(lambda: len(hangs.hits) == CALLS_A_CHANNEL)
            async with asyncio.timeout(10):
                other = await lab.cloud.connect(
                    AssumedRole("arn:aws:iam::444455556666:role/b"), Caller()
                )
        await stuck
        return other

    assert lab.run(log_in()).account_id == "444455556666"
