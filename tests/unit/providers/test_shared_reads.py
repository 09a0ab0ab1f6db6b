"""A command that only reads makes each read once, however many objects need it."""

import asyncio
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest

from setpoint.providers.aws.client.identity import Identity, Login
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.inventory.reader import Reader
from setpoint.providers.aws.registry import PROVIDERS
from setpoint.providers.errors import Throttled, Transient
from setpoint.providers.parallel import in_parallel
from setpoint.providers.state import Route, Target

ACCOUNT, REGION = "123456789012", "us-east-1"


class Sns:
    """Stands in for the clients. It counts calls, and looks at the entries that it has listed."""

    def __init__(self, topic, count):
        self.calls, self.looks, sns = Counter(), 0, self

        class Entry(dict):
            def __getitem__(self, key):
                sns.looks += 1
                return super().__getitem__(key)

        self.entries = [
            Entry(
                SubscriptionArn=f"{topic}:{n}",
                TopicArn=topic,
                Protocol="sqs",
                Endpoint=f"arn:aws:sqs:{REGION}:{ACCOUNT}:q{n}",
                Owner=ACCOUNT,
            )
            for n in range(count)
        ]

    async def page_tokens(self, *_):
        return "NextToken", "NextToken"

    async def call(self, channel, keys, operation, parameters, **_):
        self.calls[operation] += 1
        await asyncio.sleep(0)
        end = parameters.get("NextToken", 0) + 100
        more = end if end < len(self.entries) else None
        return {"Subscriptions": self.entries[end - 100 : end], "NextToken": more, "Attributes": {}}

    def reader(self):
        async def log_in(_):
            return Login(None, ACCOUNT, "aws", float("inf"), float("inf"))

        identity = Identity(log_in)

        async def connect(_, caller):
            return AwsSession(ACCOUNT, "aws", REGION, identity, self, caller, PROVIDERS)

        return Reader(SimpleNamespace(region=REGION, connect=connect))


def target_of(entry):
    spec = {"topicARN": entry["TopicArn"], "endpoint": entry["Endpoint"]}
    return Target(*PROVIDERS["Subscription"].locate(spec), ACCOUNT, "aws")


async def read_all(owner, count):
    topic = f"arn:aws:sns:{REGION}:{owner}:news"
    sns = Sns(topic, count)
    reader = sns.reader()

    async def read(entry):
        session, arn = await reader.connect(), entry["SubscriptionArn"]
        for target in (target_of(entry), replace(target_of(entry), known_arn=arn)):
            assert (await session.open("Subscription", target).observe(())).arn == arn
        routes = await session.open_arn(topic).routes_to(entry["Endpoint"])
        assert routes == {Route(arn, "endpoint")}
        assert len((await session.open_arn(topic).contents()).members) == count

    await in_parallel(read, sns.entries)
    return sns


@pytest.mark.parametrize(
    ("owner", "listing"),
    [(ACCOUNT, "ListSubscriptionsByTopic"), ("111122223333", "ListSubscriptions")],
)
async def test_work_grows_in_step_with_a_topics_subscriptions(owner, listing):
    few, many = await read_all(owner, 100), await read_all(owner, 500)
    assert (few.calls[listing], many.calls[listing]) == (1, 5)
    assert many.calls.total() == 5 * few.calls.total()
    assert many.looks == 5 * few.looks


async def test_a_fresh_session_asks_each_time_and_only_as_far_as_it_must():
    sns = Sns(f"arn:aws:sns:{REGION}:{ACCOUNT}:news", 500)
    session, entry = await sns.reader().connect(fresh=True), sns.entries[150]
    target = replace(target_of(entry), known_arn=entry["SubscriptionArn"])
    for _ in range(2):
        assert await session.open("Subscription", target).observe(())
    assert sns.calls == {"ListSubscriptionsByTopic": 4}


async def test_a_read_that_says_nothing_is_not_kept():
    session, answers = await Sns("", 0).reader().connect(), [Throttled("Slow."), 1, 2]

    async def read():
        if isinstance(answer := answers.pop(0), Exception):
            raise answer
        return answer

    with pytest.raises(Transient):
        await session.shared("key", read)
    assert [await session.shared("key", read) for _ in range(2)] == [1, 1]
