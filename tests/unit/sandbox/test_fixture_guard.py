"""Which requests the fixture lets a boto3 client send to an endpoint other than the sandbox."""

import boto3
import pytest
from botocore.httpsession import URLLib3Session

from setpoint.controller.local.testing.boto import Boto, OutsideSandbox


class Sent(Exception):
    pass


@pytest.mark.parametrize(
    ("host", "key", "outcome"),
    [
        ("127.0.0.1", "sandbox", Sent),
        ("localhost", "access.shop.web", Sent),
        ("127.0.0.1", "real", OutsideSandbox),
        ("db.example", "access.shop.web", OutsideSandbox),
    ],
)
def test_only_the_fixtures_keys_reach_another_emulator(monkeypatch, host, key, outcome):
    def send(*_):
        raise Sent

    monkeypatch.setattr(URLLib3Session, "send", send)
    session = boto3.Session(key, "test", region_name="us-east-1")
    client = session.client("dynamodb", endpoint_url=f"http://{host}:8000")
    with Boto().only_to("http://127.0.0.1:4566"), pytest.raises(outcome):
        client.list_tables()
