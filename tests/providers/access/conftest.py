"""The real engine and the real providers, on a fake clock, against the local AWS."""

import random

import pytest

from tests.providers.access.platform import Platform


@pytest.fixture
async def platform(aws, monkeypatch):
    """A namespace whose default Account offers Pod Identity."""
    random.seed(0)
    async with Platform.running_on(aws, monkeypatch) as platform:
        yield platform


@pytest.fixture(params=["podIdentity", "irsa"])
async def either(request, platform):
    """The same under each way of binding a role, with the ServiceAccounts `worker` and `other`."""
    await platform.offer(request.param)
    for name in ("worker", "other"):
        await platform.add_service_account(name)
    return platform
