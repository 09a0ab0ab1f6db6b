"""What the services declare, and that the shared code follows the declarations."""

import asyncio
import functools
from dataclasses import replace
from types import SimpleNamespace

import botocore.session
import pytest
import yaml

from setpoint.crds.kind import AssignedId
from setpoint.crds.queue import QUEUE
from setpoint.providers.aws import services
from setpoint.providers.aws.access_policy import AccessPolicy
from setpoint.providers.aws.changes import event_sources
from setpoint.providers.aws.client.clients import Clients
from setpoint.providers.aws.client.errors import Absent, from_code
from setpoint.providers.aws.client.identity import Identity, Login
from setpoint.providers.aws.client.limits import Channel
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.least_policy import least_policy
from setpoint.providers.aws.registry import PROVIDERS, register
from setpoint.providers.aws.resource import AwsResource
from setpoint.providers.aws.rights import PolicyScope, allow
from setpoint.providers.aws.service import ArnForm, ErrorRule, Means, Quotas, Rights, Service
from setpoint.providers.aws.services import SERVICES, Undeclared
from setpoint.providers.aws.sqs.queue import Queue
from setpoint.providers.capabilities import HasMembers, Measurable, Purgeable
from setpoint.providers.contract import Caller
from setpoint.providers.state import Target
from tests import ROOT

KMS = Service(
    name="kms",
    reads={"DescribeKey", "ListKeys"},
    errors=(ErrorRule(Means.ABSENT, ["NotFoundException"]),),
    quotas=Quotas(),
    rights=Rights(
        lambda actions, scope: [allow("Keys", actions, KMS.arns_in(scope))],
        unscoped={"kms:CreateKey"},
    ),
    changed=lambda fields: [fields["keyId"]],
    arns=ArnForm(prefix="key/"),
)


class Key(Queue):
    """A kind of a service that the shared code has never heard of."""

    kind = replace(QUEUE, name="Key", identity=AssignedId(250))
    service, settings, by_default = "kms", (), False
    actions = ("kms:CreateKey", "kms:DescribeKey", "kms:PutKeyPolicy")


@pytest.fixture
def kms(monkeypatch):
    monkeypatch.setitem(SERVICES, "kms", KMS)
    monkeypatch.setitem(PROVIDERS, "Key", Key)


@functools.cache
def clients():
    return Clients("test", lambda *_: None)


def session(answers):
    """A session whose calls get these answers, and the list in which they are recorded."""
    calls = []

    async def call(channel, keys, operation, parameters, before, **_):
        calls.append((operation, dict(parameters), "write" if before else "read"))
        return answers.pop(0)

    async def log_in(_):
        return Login(None, "1", "aws", float("inf"), float("inf"))

    recording = SimpleNamespace(call=call, page_tokens=clients().page_tokens)
    return AwsSession("1", "aws", "r", Identity(log_in), recording, Caller(), PROVIDERS), calls


def test_every_service_folder_is_registered():
    folders = {path.parent.name for path in (ROOT / "providers/aws").glob("*/__init__.py")}
    assert folders - {"client", "inventory"} == set(SERVICES)


def test_declared_operations_exist_and_no_read_of_s3_can_write():
    models = botocore.session.Session()
    for name, service in SERVICES.items():
        limited = (operation for group in service.quotas.shared_by for operation in group)
        ruled = (operation for rule in service.errors for operation in rule.operations)
        named = {*service.reads, *service.paging, *service.quotes_secret_urls, *limited, *ruled}
        assert not named or named <= set(models.get_service_model(name).operation_names)
    s3 = models.get_service_model("s3")
    assert {s3.operation_model(read).http["method"] for read in SERVICES["s3"].reads} == {
        "GET",
        "HEAD",
    }


async def test_only_a_declared_read_passes_the_fence(kms):
    aws, calls = session([{}, {}, {}])
    for operation in ("DescribeKey", "GetKeyPolicy", "PutKeyPolicy"):
        await aws.call("kms", "r", operation)
    assert [treated_as for *_, treated_as in calls] == ["read", "write", "write"]


@pytest.mark.parametrize(
    ("service", "operation", "asks", "answers"),
    [
        ("kms", "ListKeys", "Marker", "NextMarker"),
        ("sns", "ListTopics", "NextToken", "NextToken"),
        ("s3", "ListBucketMetricsConfigurations", "ContinuationToken", "NextContinuationToken"),
    ],
)
async def test_a_list_goes_on_to_its_last_page(kms, service, operation, asks, answers):
    aws, calls = session([{"Items": [1], answers: "more"}, {"Items": [2]}])
    assert [item async for item in aws.pages(service, "r", operation, "Items")] == [1, 2]
    assert [parameters for _, parameters, _ in calls] == [{}, {asks: "more"}]


async def test_a_list_whose_paging_is_unknown_fails_before_its_first_page():
    aws, calls = session([])
    with pytest.raises(Undeclared, match="paging"):
        await anext(aws.pages("sqs", "r", "ListQueueTags", "Tags"))
    assert calls == []


def test_what_is_not_declared_fails_loudly(monkeypatch):
    monkeypatch.delitem(SERVICES, "kms")
    with pytest.raises(Undeclared, match=r"providers/aws/kms/service\.py"):
        asyncio.run(session([])[0].call("kms", "r", "ListKeys"))
    with pytest.raises(Undeclared, match="kms is not declared"):
        register(*PROVIDERS.values(), Key)
    with pytest.raises(Undeclared, match="Bucket has no provider"):
        register(Queue)
    with pytest.raises(Undeclared, match="list_all"):
        register(AwsResource)
    monkeypatch.setitem(services.SERVICES, "kms", replace(KMS, rights=None))
    with pytest.raises(Undeclared, match="declares no rights"):
        register(*PROVIDERS.values(), Key)


def test_a_setting_that_rules_could_not_judge_fails_loudly(monkeypatch):
    monkeypatch.delattr(AccessPolicy, "exposes")
    with pytest.raises(Undeclared, match="Bucket's setting policy lacks `exposes`"):
        register(*PROVIDERS.values())


def test_a_kind_that_declares_what_its_provider_cannot_do_fails_loudly():
    class WithMembers(Queue):
        kind = replace(QUEUE, members=PROVIDERS["Topic"].kind.members)

    with pytest.raises(Undeclared, match="needs it to be HasMembers"):
        register(*PROVIDERS.values(), WithMembers)


def test_a_capability_follows_the_kind_and_not_the_wrappers_methods():
    wrapper = SimpleNamespace(provider=Queue, purge=None, members=None)
    assert Measurable.of(wrapper) is wrapper
    assert (Purgeable.of(wrapper), HasMembers.of(wrapper)) == (None, None)


def test_a_new_kinds_rights_are_printed_only_when_asked_for(kms):
    def granted(**scope):
        statements = least_policy(PolicyScope(**scope))["Statement"]
        return {action: one["Resource"] for one in statements for action in one["Action"]}

    keys = ["arn:aws:kms:*:*:key/*"]
    assert not [action for action in granted() if action.startswith("kms:")]
    assert granted(kinds=("Key",), read_only=True) == {"kms:DescribeKey": keys}
    assert granted(kinds=("Key",)) == {
        "kms:CreateKey": ["*"],
        "kms:DescribeKey": keys,
        "kms:PutKeyPolicy": keys,
    }


def test_an_error_code_means_what_its_own_service_says(kms):
    assert isinstance(from_code("Call", "NotFoundException", "", 400, "kms"), Absent)
    assert not isinstance(from_code("Call", "NotFoundException", "", 400, "sqs"), Absent)


def test_an_arn_leads_back_to_its_resource(kms):
    for arn in ("arn:aws:s3:::x", "arn:aws:sqs:r:1:x", "arn:aws:kms:r:1:key/x"):
        resource = session([])[0].open_arn(arn)
        assert (resource.target.name, resource.arn) == ("x", arn)


def test_a_global_service_has_one_channel_and_no_region_in_its_arns(monkeypatch):
    form = ArnForm(has_region=False, prefix="role/")
    iam = replace(KMS, name="iam", regional=False, arns=form)
    monkeypatch.setitem(SERVICES, "iam", iam)
    assert str(iam.arn(Target("x", "r", "1", "aws"))) == "arn:aws:iam::1:role/x"
    here, there = (clients()._state_of(Channel("1", region, "iam")) for region in "ab")
    assert here is there


@pytest.mark.parametrize("name", ["queue.yaml", "forward.yaml"])
def test_the_change_event_rules_are_current(name):
    template = yaml.safe_load((ROOT / "deploy/change-events" / name).read_text())
    pattern = template["Resources"]["Rule"]["Properties"]["EventPattern"]
    assert pattern["source"] == event_sources(), "Run `make generate`."


def test_a_new_services_events_join_the_rule(kms):
    assert "aws.kms" in event_sources()
