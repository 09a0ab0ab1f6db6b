"""Regions, partitions and other accounts."""

import json
from dataclasses import replace

import pytest
from botocore.exceptions import EndpointConnectionError

from setpoint.crds.status import Stalled
from setpoint.providers.aws.client import identity
from setpoint.providers.aws.client.clients import Clients
from setpoint.providers.aws.client.failures import classify
from setpoint.providers.aws.cloud import AWS
from setpoint.providers.aws.inventory.listing import listed
from setpoint.providers.contract import Caller
from setpoint.providers.errors import NotYet, Permanent, Throttled, Transient
from setpoint.providers.state import AssumedRole, Grant
from tests.providers.case import DEAD, policy
from tests.providers.examples import TO_QUEUE
from tests.providers.lab import Lab

OTHER = "111122223333"


@pytest.mark.parametrize(
    ("region", "partition"), [("cn-north-1", "aws-cn"), ("us-gov-west-1", "aws-us-gov")]
)
def test_arns_take_the_partition_from_aws(lab, region, partition):
    cloud = AWS("lab", region)
    there = Lab(lab.run, cloud, lab.aws, lab.proxy)
    bucket, queue, topic = (there.made(kind) for kind in ("Bucket", "Queue", "Topic"))
    assert bucket.arn == f"arn:{partition}:s3:::{bucket.name}"
    assert queue.arn == lab.aws.queue_attributes(queue.name, region=region)["QueueArn"]
    assert topic.arn == f"arn:{partition}:sns:{region}:123456789012:{topic.name}"

    own = policy(Effect="Deny", Principal={"AWS": OTHER}, Action="sqs:*", Resource="$(arn)")
    for receiver, spec in ((queue, {"policy": own}), (topic, {})):
        receiver.converge(spec, grants=(Grant(bucket.arn, "123456789012"),))
        assert receiver.observe(["policy"]).grants == {bucket.arn}
    events = [{"events": ["s3:ObjectCreated:*"], "queueARN": queue.arn}]
    bucket.converge({"notifications": events, "tags": {"a": "1"}})
    assert not [call for call in lab.proxy.calls() if b"arn:aws:" in call.body]
    cloud.close()


def test_a_bucket_says_which_region_it_is_in(lab):
    bucket = lab.new("Bucket")
    here = bucket.target
    bucket.target = replace(here, region="eu-west-1")
    bucket.converge({})
    bucket.target = here
    assert bucket.observe([]).region == "eu-west-1"


def test_a_name_that_s3_once_redirected_is_created_in_its_own_region(lab):
    bucket = lab.new("Bucket")
    elsewhere = {"x-amz-bucket-region": "us-west-2"}
    lab.proxy.on("GetBucketTagging", times=1).answer(status=301, headers=elsewhere)
    assert bucket.observe([]) is None
    bucket.converge({})
    first, redirected = (
        call.headers["authorization"] for call in lab.proxy.calls(service="s3")[:2]
    )
    assert "/us-east-1/" in first and "/us-west-2/" in redirected
    assert "/us-east-1/" in lab.proxy.calls("CreateBucket")[0].headers["authorization"]


def test_an_account_regional_name_is_created_in_that_namespace(lab):
    for ending, namespace in (("-123456789012-us-east-1-an", "account-regional"), ("-and", None)):
        bucket = lab.new("Bucket")
        bucket.target = replace(bucket.target, name=bucket.name + ending)
        bucket.converge({})
        create = lab.proxy.calls("CreateBucket")[-1]
        assert create.headers.get("x-amz-bucket-namespace") == namespace


def test_another_accounts_bucket_is_told_from_a_missing_right(lab):
    theirs, ours = lab.new("Bucket"), lab.made("Bucket")
    lab.aws.client("s3", account=OTHER).create_bucket(Bucket=theirs.name)

    def reason(action):
        with pytest.raises(Permanent) as caught:
            action()
        return caught.value.reason

    assert reason(lambda: theirs.observe([])) is Stalled.NAME_TAKEN
    assert reason(lambda: theirs.do("create", theirs.desired({}), {})) is Stalled.NAME_TAKEN
    lab.proxy.on("GetBucketTagging").reject("AccessDenied", 403)
    assert reason(lambda: ours.observe([])) is Stalled.ACCESS_DENIED
    lab.proxy.on("ListBuckets").reject("AccessDenied", 403)
    assert reason(lambda: theirs.observe([])) is Stalled.ACCESS_DENIED


@pytest.mark.parametrize("kind", ["Bucket", "Queue", "Topic"])
def test_a_create_never_takes_an_existing_resource(lab, kind):
    subject = lab.made(kind)
    with pytest.raises(NotYet):
        subject.do("create", replace(subject.desired({}), tags={"other": "token"}), {})
    assert subject.plan({}) == []


@pytest.mark.parametrize(
    ("kind", "base", "spec", "problem"),
    [
        ("Queue", {}, {"deadLetter": {"queueARN": DEAD.replace("us-", "sa-")}}, "region us-east-1"),
        ("Queue", {"fifo": True}, {"deadLetter": {"queueRef": {"name": "q"}}}, "a FIFO queue"),
        ("Queue", {}, {"deadLetter": {"queueRef": {"name": "q.fifo"}}}, "a standard queue"),
        ("Subscription", TO_QUEUE, {"deadLetter": {"queueARN": DEAD.replace("9", "0")}}, "account"),
        (
            "Bucket",
            {},
            {"notifications": [{"events": ["s3:A"], "queueARN": DEAD.replace("us-", "sa-")}]},
            "the bucket's region",
        ),
        (
            "Bucket",
            {},
            {"notifications": [{"events": ["s3:A"], "queueRef": {"name": "q.fifo"}}]},
            "is FIFO",
        ),
    ],
)
def test_a_target_that_cannot_work_is_an_invalid_spec(lab, kind, base, spec, problem):
    (step,) = lab.made(kind, **base).plan(spec)
    assert step.error.reason is Stalled.INVALID_SPEC
    assert problem in str(step.error)


@pytest.fixture
def across(lab):
    """Another account's subscription, and a function that creates its topic again."""
    lab.aws.sandbox_config(orphanSeconds=3600)
    endpoint = DEAD.replace("123456789012", OTHER)
    subscription = lab.new("Subscription", protocol="sqs", endpoint=endpoint)
    topic = subscription.base["topicARN"]
    open_to = policy(
        Effect="Allow", Principal={"AWS": OTHER}, Action="sns:Subscribe", Resource=topic
    )

    def share():
        lab.aws.sns.create_topic(Name=topic.rpartition(":")[2])
        lab.aws.sns.set_topic_attributes(
            TopicArn=topic, AttributeName="Policy", AttributeValue=json.dumps(open_to)
        )

    share()
    lab.session = lab.run(lab.cloud.connect(AssumedRole(f"arn:aws:iam::{OTHER}:role/x"), Caller()))
    subscription.target = replace(subscription.target, account_id=OTHER)
    subscription.converge({})
    return subscription, share


def test_a_role_leads_to_its_account_and_subscribes_across(lab, across):
    subscription, _ = across
    assert subscription.converge({"rawMessageDelivery": True}) == ["rawMessageDelivery"]
    assert lab.session.account_id == OTHER
    assert lab.proxy.calls("ListSubscriptions") and not lab.proxy.calls("ListSubscriptionsByTopic")

    lab.proxy.forget_calls()
    subscription.observe(["rawMessageDelivery"])
    assert len(lab.proxy.calls("GetSubscriptionAttributes")) == 1


def test_a_subscription_that_outlives_its_topic_is_absent(lab, across):
    subscription, share = across
    orphan = subscription.arn
    lab.aws.sns.delete_topic(TopicArn=subscription.base["topicARN"])
    listed = lab.aws.client("sns", account=OTHER).list_subscriptions()["Subscriptions"]
    assert orphan in [entry["SubscriptionArn"] for entry in listed]
    assert subscription.observe([]) is None

    share()
    assert subscription.observe([]) is None
    subscription.converge({})
    successor = subscription.arn
    for known in (None, orphan, successor):
        subscription.target = replace(subscription.target, known_arn=known)
        assert subscription.observe([]).arn == successor != orphan


def test_a_subscription_whose_attributes_may_not_be_read_still_works(lab, across):
    subscription, _ = across
    with lab.proxy.on("GetSubscriptionAttributes").reject("Throttling"), pytest.raises(Throttled):
        subscription.observe([])
    lab.proxy.on("GetSubscriptionAttributes").reject("AuthorizationError", 403)
    assert subscription.converge({}) == []
    subscription.do("delete")
    assert subscription.observe([]) is None


def in_region(subject, region):
    subject.target = replace(subject.target, region=region)
    return subject


@pytest.mark.parametrize("kind", ["Bucket", "Queue", "Topic"])
def test_a_disabled_region_stalls_its_object_and_leaves_the_login_alone(lab, kind, monkeypatch):
    monkeypatch.setattr(identity, "_RETRY_SECONDS", 0)
    role = AssumedRole(f"arn:aws:iam::{OTHER}:role/opt-in-{kind}")
    lab.session = lab.run(lab.cloud.connect(role, Caller()))
    subject = in_region(lab.new(kind), "af-south-1")
    subject.target = replace(subject.target, account_id=OTHER)
    lab.aws.sandbox_config(disabledRegions=["af-south-1"])
    for _ in range(3):
        with pytest.raises(Permanent, match=f"Enable af-south-1 in account {OTHER}") as stall:
            subject.observe([])
    assert stall.value.reason is Stalled.UNSUPPORTED
    assert len(lab.proxy.calls("AssumeRole")) == 1
    lab.aws.sandbox_config(disabledRegions=[])
    assert subject.observe([]) is None


def test_a_name_that_leads_to_a_disabled_region_stalls_too(lab):
    bucket = lab.new("Bucket")
    there = lab.aws.client("s3", region="af-south-1", account=OTHER)
    there.create_bucket(
        Bucket=bucket.name, CreateBucketConfiguration={"LocationConstraint": "af-south-1"}
    )
    lab.aws.sandbox_config(disabledRegions=["af-south-1"])
    with pytest.raises(Permanent, match="the name leads to a region that refuses them"):
        bucket.observe([])


def test_keys_that_fail_everywhere_are_replaced_from_an_opt_in_region_too(lab, monkeypatch):
    monkeypatch.setattr(identity, "_RETRY_SECONDS", 0)
    lab.session = lab.run(
        lab.cloud.connect(AssumedRole(f"arn:aws:iam::{OTHER}:role/revoked"), Caller())
    )
    revoked = lab.run(lab.session.identity.login()).keys.access_key
    lab.proxy.on(access_key=revoked).reject("InvalidClientTokenId", 403)
    queue = in_region(lab.new("Queue"), "af-south-1")
    queue.target = replace(queue.target, account_id=OTHER)
    assert queue.observe([]) is None
    assert len(lab.proxy.calls("AssumeRole")) == 2


def test_where_a_create_takes_no_tags_they_follow_it_but_never_in_us_east_1(lab):
    lab.aws.sandbox_config(refuseCreateTags=True)
    bucket = in_region(lab.new("Bucket"), "eu-west-1")
    bucket.do("create", bucket.desired({}), {})
    assert bucket.observe([]).tags == {}
    assert bucket.converge({}) == ["tags"]
    with pytest.raises(NotYet, match="BucketAlreadyOwnedByYou"):
        bucket.do("create", bucket.desired({}), {})

    lab.proxy.forget_calls()
    with pytest.raises(Permanent, match="UnsupportedArgument"):
        lab.made("Bucket")
    assert [b"<Tag>" in call.body for call in lab.proxy.calls("CreateBucket")] == [True]


def test_under_fips_the_missing_list_hides_no_denial(lab, monkeypatch):
    """botocore refuses FIPS with a loopback endpoint, so the missing host is stood in for."""
    bucket, call = lab.made("Bucket"), Clients.call

    def no_host_for_lists(self, channel, keys, operation, *given, **named):
        if operation == "ListBuckets":
            raise classify("s3", operation, EndpointConnectionError(endpoint_url=""))
        return call(self, channel, keys, operation, *given, **named)

    monkeypatch.setattr(Clients, "call", no_host_for_lists)
    with pytest.raises(Transient):
        bucket.do("creation_info")
    monkeypatch.setattr(Clients, "uses_fips", True)
    assert bucket.do("creation_info") is None
    with pytest.raises(Permanent, match="no FIPS endpoint"):
        lab.run(listed(lab.session, "Bucket", "us-east-1"))
    lab.proxy.on("GetBucketTagging").reject("AccessDenied", 403)
    with pytest.raises(Permanent, match=r"^GetBucketTagging: AccessDenied") as denial:
        bucket.observe([])
    assert denial.value.reason is Stalled.ACCESS_DENIED
