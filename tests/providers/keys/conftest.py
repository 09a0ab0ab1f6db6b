"""The real engine and the real providers, on a fake clock, against the local AWS."""

import pytest

from setpoint.providers.aws.client import clients, limits
from setpoint.providers.aws.service import Quotas
from tests.conftest import running_aws
from tests.providers.keys.bench import Bench


@pytest.fixture(scope="module")
def own_aws():
    """A key's purge reads every resource in the account, so other tests' would slow it down."""
    with running_aws(plain=False) as aws:
        yield aws


@pytest.fixture
def aws(own_aws):
    yield own_aws
    own_aws.reset()


@pytest.fixture
async def bench(aws, monkeypatch):
    monkeypatch.setattr(clients, "Limiter", lambda _: limits.Limiter(Quotas()))
    async with Bench.running_on(aws, monkeypatch) as bench:
        yield bench
