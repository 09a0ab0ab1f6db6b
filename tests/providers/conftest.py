"""Every request that a provider makes here is held to botocore's model, to the printed IAM policy
and to the rule that a bucket's owner is named."""

import asyncio
import functools

import botocore.session
import pytest
from botocore.validate import validate_parameters

from setpoint.providers.aws.client import clients, limits
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.cloud import AWS
from setpoint.providers.aws.service import Quotas
from tests.harness.iam import denied, rights_for_roles
from tests.harness.proxy import Proxy
from tests.providers.examples import make_neighbours
from tests.providers.identity_examples import make_identity_neighbours
from tests.providers.lab import Lab


@functools.cache
def _model(service):
    return botocore.session.Session().get_service_model(service)


def _check_enums(value, shape):
    """botocore's own validation leaves them out."""
    if shape.type_name == "structure":
        for name, member in value.items():
            _check_enums(member, shape.members[name])
    elif shape.type_name in ("list", "map"):
        for item in value:
            _check_enums(item, shape.member if shape.type_name == "list" else shape.key)
    elif allowed := shape.metadata.get("enum"):
        assert value in allowed, f"{value} is no {shape.name}"


@pytest.fixture(scope="session")
def workbench(session_aws):
    """One loop and one set of clients for all tests, since loading the models is slow."""
    make_neighbours(session_aws)
    make_identity_neighbours(session_aws)
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        cloud = AWS("lab", None)
        with Proxy.for_aws(session_aws.endpoint) as proxy:
            yield runner.run, cloud, proxy
        cloud.close()


@pytest.fixture
def lab(workbench, aws, monkeypatch):
    run, cloud, proxy = workbench
    attempt, used_for_roles = AwsSession._attempt, set()

    def checked(self, service, region, operation, parameters, *more, **named):
        shape = _model(service).operation_model(operation).input_shape
        validate_parameters(parameters, shape)
        _check_enums(parameters, shape)
        if service in ("iam", "eks"):
            used_for_roles.add(f"{service}:{operation}")
        return attempt(self, service, region, operation, parameters, *more, **named)

    monkeypatch.setattr(AwsSession, "_attempt", checked)
    # SNS's ten tag calls a second would set the pace.
    monkeypatch.setattr(clients, "Limiter", lambda _: limits.Limiter(Quotas()))
    monkeypatch.setattr(
        limits.Limiter, "throttled", lambda _: None
    )  # And so would an earlier test.
    monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)
    proxy.forget_calls()
    yield Lab(run, cloud, aws, proxy)
    proxy.heal()
    assert denied(proxy.calls()) == []
    assert used_for_roles - rights_for_roles() == set(), "List each in its setting's `actions`."
    for call in proxy.calls(service="s3"):
        if call.operation not in ("CreateBucket", "ListBuckets"):
            assert "x-amz-expected-bucket-owner" in call.headers, call
