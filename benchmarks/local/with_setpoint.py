"""A pytest plugin that gives the suite its resources through Setpoint's fixture."""

from types import SimpleNamespace

import pytest


@pytest.fixture
def aws(setpoint):
    work = setpoint.queue("uploads").url
    bucket = setpoint.bucket("uploads").name
    return SimpleNamespace(bucket=bucket, work=work)
