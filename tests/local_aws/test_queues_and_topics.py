"""Queues and topics in the local AWS."""

import json

import pytest

from tests.local_aws.support import (
    OTHER_ACCOUNT,
    document,
    fixtures,
    grant,
    outcome,
    refusal,
    tag_list,
    unique,
)

server, local = fixtures()
SEND = grant("sns", "arn:aws:sqs:us-east-1:123456789012:any")


def change(local, url, **attributes):
    return outcome(local.sqs.set_queue_attributes, QueueUrl=url, Attributes=attributes)


def redrive(arn, count="3"):
    return json.dumps({"deadLetterTargetArn": arn, "maxReceiveCount": count})


def test_creating_a_queue_again_never_changes_it(local):
    sqs, name = local.sqs, unique()
    first = {"QueueName": name, "tags": {"owner": "a"}, "Attributes": {"Policy": document(SEND)}}
    url = sqs.create_queue(**first)["QueueUrl"]
    assert sqs.create_queue(**first)["QueueUrl"] == sqs.create_queue(QueueName=name)["QueueUrl"]
    assert sqs.get_queue_url(QueueName=name)["QueueUrl"] == url
    with pytest.raises(sqs.exceptions.QueueNameExists):
        sqs.create_queue(QueueName=name, tags={"owner": "b"})
    slower = {"DelaySeconds": "1"}
    assert refusal(sqs.create_queue, QueueName=name, Attributes=slower) == "QueueAlreadyExists"
    assert sqs.list_queue_tags(QueueUrl=url)["Tags"] == {"owner": "a"}
    sqs.untag_queue(QueueUrl=url, TagKeys=["owner"])
    assert "Tags" not in sqs.list_queue_tags(QueueUrl=url)
    assert refusal(sqs.create_queue, **first) == "QueueAlreadyExists"


@pytest.mark.parametrize(
    ("attributes", "code"),
    [
        ({"Colour": "red"}, "InvalidAttributeName"),
        ({"FifoQueue": "false"}, "InvalidAttributeName"),
        ({"DeduplicationScope": "queue"}, "InvalidAttributeName"),
        ({"KmsMasterKeyId": "k", "SqsManagedSseEnabled": "true"}, "InvalidAttributeName"),
        ({"DelaySeconds": "901"}, "InvalidAttributeValue"),
        ({"MessageRetentionPeriod": "59"}, "InvalidAttributeValue"),
        ({"VisibilityTimeout": "soon"}, "InvalidAttributeValue"),
        ({"Policy": "nonsense"}, "InvalidAttributeValue"),
        ({"Policy": document()}, "InvalidAttributeValue"),
        ({"Policy": document(SEND | {"Sid": "x" * 8192})}, "OverLimit"),
        ({"Policy": document(*[SEND] * 21)}, "OverLimit"),
        ({"RedrivePolicy": redrive(SEND["Resource"])}, "InvalidParameterValue"),
        ({"RedriveAllowPolicy": '{"redrivePermission": "some"}'}, "InvalidParameterValue"),
    ],
)
def test_bad_queue_attributes_are_refused(local, attributes, code):
    assert refusal(local.sqs.create_queue, QueueName=unique(), Attributes=attributes) == code
    url, _ = local.queue()
    before = local.attributes(url)
    assert change(local, url, ReceiveMessageWaitTimeSeconds="5", **attributes) == code
    assert local.attributes(url) == before


def test_fifo_queues_need_the_name_the_attribute_and_a_fitting_scope(local):
    assert refusal(local.sqs.create_queue, QueueName="a.fifo") == "InvalidParameterValue"
    url, _ = local.queue(".fifo", FifoQueue="true")
    assert change(local, url, FifoThroughputLimit="perMessageGroupId") == "InvalidAttributeValue"
    change(local, url, DeduplicationScope="messageGroup")
    change(local, url, FifoThroughputLimit="perMessageGroupId")
    assert local.attributes(url)["FifoThroughputLimit"] == "perMessageGroupId"


def test_each_kind_of_encryption_turns_the_other_off(local):
    url, _ = local.queue(KmsMasterKeyId="key")
    assert local.attributes(url)["SqsManagedSseEnabled"] == "false"
    change(local, url, SqsManagedSseEnabled="true")
    assert not {"KmsMasterKeyId", "KmsDataKeyReusePeriodSeconds"} & local.attributes(url).keys()


def test_a_queue_policy_is_respelled_and_outlives_other_writes(local):
    url, _ = local.queue(Policy=document(SEND | {"Principal": {"AWS": [OTHER_ACCOUNT]}}))
    change(local, url, DelaySeconds="5")
    (statement,) = json.loads(local.attributes(url)["Policy"])["Statement"]
    assert statement["Principal"] == {"AWS": f"arn:aws:iam::{OTHER_ACCOUNT}:root"}
    change(local, url, Policy="")
    assert "Policy" not in local.attributes(url)


def test_dead_letters_need_a_willing_queue_of_the_same_type(local):
    (url, arn), (_, fifo) = local.queue(), local.queue(".fifo", FifoQueue="true")
    dead_url, dead = local.queue(RedriveAllowPolicy='{"redrivePermission":"denyAll"}')
    assert change(local, url, RedrivePolicy=redrive(fifo)) == "InvalidParameterValue"
    assert change(local, url, RedrivePolicy=redrive(dead)) == "InvalidParameterValue"
    allow = json.dumps({"redrivePermission": "byQueue", "sourceQueueArns": [arn]})
    change(local, dead_url, RedriveAllowPolicy=allow)
    assert local.attributes(dead_url)["RedriveAllowPolicy"] == allow
    assert change(local, url, RedrivePolicy=redrive(dead, 1001)) == "InvalidParameterValue"
    change(local, url, RedrivePolicy=redrive(dead))
    assert local.attributes(url)["RedrivePolicy"] == redrive(dead, 3)


def test_list_queues_stops_silently_at_a_thousand(local):
    sqs = local.client("sqs", "eu-north-1")
    for number in range(1001):
        sqs.create_queue(QueueName=f"q{number}")
    capped = sqs.list_queues()
    assert (len(capped["QueueUrls"]), "NextToken" in capped) == (1000, False)
    pages = sqs.get_paginator("list_queues").paginate(PaginationConfig={"PageSize": 1000})
    assert [len(page["QueueUrls"]) for page in pages] == [1000, 1]


def test_queue_and_topic_tags_have_limits(local):
    (url, _), topic = local.queue(), local.topic()
    local.sqs.tag_queue(QueueUrl=url, Tags={f"k{n}": "" for n in range(50)})
    assert refusal(local.sqs.tag_queue, QueueUrl=url, Tags={"a": ""}) == "InvalidParameterValue"
    bad = tag_list(a="*")
    assert refusal(local.sns.tag_resource, ResourceArn=topic, Tags=bad) == "InvalidParameter"


def test_creating_a_topic_again_never_changes_it(local):
    sns, name = local.sns, unique()
    first = {"Name": name, "Tags": tag_list(a="1", b="2"), "Attributes": {"DisplayName": "A"}}
    arn = sns.create_topic(**first)["TopicArn"]
    assert sns.create_topic(**first)["TopicArn"] == arn
    assert sns.create_topic(Name=name, Tags=tag_list(a="1"))["TopicArn"] == arn
    for other in ({"Tags": tag_list(a="2")}, {"Attributes": {"DisplayName": "B"}}):
        with pytest.raises(sns.exceptions.InvalidParameterException, match="exists with different"):
            sns.create_topic(Name=name, **other)
    assert sns.list_tags_for_resource(ResourceArn=arn)["Tags"] == first["Tags"]
    sns.delete_topic(TopicArn=arn)
    assert refusal(sns.list_tags_for_resource, ResourceArn=arn) == "ResourceNotFound"
    assert refusal(sns.get_topic_attributes, TopicArn=arn) == "NotFound"


def set_topic(sns, arn, name, value):
    return outcome(sns.set_topic_attributes, TopicArn=arn, AttributeName=name, AttributeValue=value)


def test_topic_attributes_are_absent_until_set(local):
    sns, arn = local.sns, local.topic()
    values = {
        "TracingConfig": "Active",
        "SignatureVersion": "2",
        "MaximumMessageSize": "2048",
        "DeliveryPolicy": '{"http": {"disableSubscriptionOverrides": false}}',
        "KmsMasterKeyId": "alias/orders",
    }
    assert not values.keys() & sns.get_topic_attributes(TopicArn=arn)["Attributes"].keys()
    for name, value in values.items():
        set_topic(sns, arn, name, value)
    assert values.items() <= sns.get_topic_attributes(TopicArn=arn)["Attributes"].items()
    set_topic(sns, arn, "KmsMasterKeyId", "")
    assert "KmsMasterKeyId" not in sns.get_topic_attributes(TopicArn=arn)["Attributes"]


def test_bad_topic_attributes_are_refused(local):
    arn = local.topic()
    publish = grant("s3", arn) | {"Sid": "a"}
    for name, value in [
        ("Colour", "red"),
        ("FifoTopic", "true"),
        ("ContentBasedDeduplication", "false"),
        ("DeliveryPolicy", "nonsense"),
        ("Policy", ""),
        ("Policy", document()),
        ("Policy", document(publish, publish)),
        ("Policy", document(publish | {"Action": "sns:CreateTopic"})),
        ("Policy", document(publish | {"Resource": [arn, f"{arn}x"]})),
    ]:
        assert set_topic(local.sns, arn, name, value) == "InvalidParameter", (name, value)
    for name in ("a.b", "a.fifo", "a" * 257):
        assert refusal(local.sns.create_topic, Name=name) == "InvalidParameter"


def test_an_archive_blocks_the_deletion_of_a_topic(local):
    attributes = {"FifoTopic": "true", "ArchivePolicy": '{"MessageRetentionPeriod": 1}'}
    arn = local.sns.create_topic(Name=f"{unique()}.fifo", Attributes=attributes)["TopicArn"]
    assert local.sns.get_topic_attributes(TopicArn=arn)["Attributes"]["FifoTopic"] == "true"
    assert refusal(local.sns.delete_topic, TopicArn=arn) == "InvalidState"
    set_topic(local.sns, arn, "ArchivePolicy", "{}")
    local.sns.delete_topic(TopicArn=arn)


def test_only_a_policy_lets_another_account_in(local):
    other, topic, (url, arn) = local.other_account(), local.topic(), local.queue()
    assert refusal(other.sns.get_topic_attributes, TopicArn=topic) == "AuthorizationError"
    assert refusal(other.sns.delete_topic, TopicArn=topic) == "AuthorizationError"
    assert refusal(other.sqs.send_message, QueueUrl=url, MessageBody="hi") == "AccessDenied"
    local.allow(url, grant("sns", arn) | {"Principal": {"AWS": OTHER_ACCOUNT}})
    other.sqs.send_message(QueueUrl=url, MessageBody="hi")
    assert local.received(url) == ["hi"]


def test_a_dead_letter_queue_that_is_made_again_keeps_its_sources(local):
    url, arn = local.queue()
    redrive = json.dumps({"deadLetterTargetArn": arn, "maxReceiveCount": 1})
    sources = sorted(local.queue(RedrivePolicy=redrive)[0] for _ in range(2))
    local.sqs.delete_queue(QueueUrl=url)
    local.sqs.create_queue(QueueName=url.rpartition("/")[2])
    assert local.sqs.start_message_move_task(SourceArn=arn)["TaskHandle"]
    pages = local.sqs.get_paginator("list_dead_letter_source_queues").paginate(
        QueueUrl=url, PaginationConfig={"PageSize": 1}
    )
    assert [page["queueUrls"] for page in pages] == [[source] for source in sources]


def test_a_fifo_topic_takes_only_queues(local):
    name = f"{unique()}.fifo"
    topic = local.sns.create_topic(Name=name, Attributes={"FifoTopic": "true"})["TopicArn"]
    email = {"Protocol": "email", "Endpoint": "a@example.com"}
    assert refusal(local.sns.subscribe, TopicArn=topic, **email) == "InvalidParameter"
    assert local.subscribe(topic, "sqs", local.queue()[1]).startswith(topic)


def test_a_bad_parameter_is_no_internal_error_which_a_client_would_retry(local):
    topic = {"TopicArn": local.topic()}
    delivery = {"AttributeName": "DeliveryPolicy", "AttributeValue": '{"http": 1}'}
    assert {
        refusal(local.sns.subscribe, **topic, Protocol="sms"),
        refusal(local.sns.list_subscriptions, NextToken="x"),
        refusal(local.sns.set_topic_attributes, **topic, **delivery),
    } == {"InvalidParameter"}
