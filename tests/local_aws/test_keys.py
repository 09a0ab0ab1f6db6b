"""KMS in the local AWS, and what a key's state and policy do to the data under it."""

import pytest

from setpoint.controller.local.sandbox.local_aws import control
from tests.local_aws.support import (
    ACCOUNT,
    OTHER_ACCOUNT,
    document,
    fixtures,
    grant,
    outcome,
    refusal,
    unique,
)

server, local = fixtures()
ROOT = {"Effect": "Allow", "Principal": {"AWS": ACCOUNT}, "Action": "kms:*", "Resource": "*"}
FROZEN, MALFORMED = "KMSInvalidStateException", "MalformedPolicyDocumentException"


@pytest.fixture
def kms(local):
    return local.client("kms")


def new_key(kms, **how):
    return kms.create_key(**how)["KeyMetadata"]["Arn"]


def state(kms, key):
    return kms.describe_key(KeyId=key)["KeyMetadata"]["KeyState"]


def test_a_pending_key_is_frozen_and_comes_back_disabled(local, kms):
    key, alias = {"KeyId": new_key(kms)}, f"alias/{unique()}"
    kms.create_alias(AliasName=alias, TargetKeyId=key["KeyId"])
    kms.enable_key_rotation(**key, RotationPeriodInDays=100)
    assert refusal(kms.cancel_key_deletion, **key) == FROZEN
    assert refusal(kms.schedule_key_deletion, **key, PendingWindowInDays=3) == "ValidationException"
    kms.schedule_key_deletion(**key)
    assert state(kms, alias) == "PendingDeletion"
    assert not kms.get_key_rotation_status(**key)["KeyRotationEnabled"]
    assert {
        refusal(kms.schedule_key_deletion, **key),
        refusal(kms.enable_key, **key),
        refusal(kms.tag_resource, **key, Tags=[{"TagKey": "a", "TagValue": "1"}]),
        refusal(kms.update_key_description, **key, Description="x"),
        refusal(kms.create_alias, AliasName=f"{alias}2", TargetKeyId=key["KeyId"]),
        refusal(kms.encrypt, **key, Plaintext=b"x"),
    } == {FROZEN}
    kms.put_key_policy(**key, Policy=document(ROOT))

    kms.cancel_key_deletion(**key)
    assert state(kms, alias) == "Disabled"
    assert kms.get_key_rotation_status(**key)["RotationPeriodInDays"] == 100
    local.control("config", keyDaySeconds=0)
    kms.schedule_key_deletion(**key)
    assert refusal(kms.describe_key, KeyId=alias) == "NotFoundException"


def test_a_policy_must_leave_its_sender_in_charge(local, kms):
    key, theirs = new_key(kms), document(ROOT | {"Principal": {"AWS": OTHER_ACCOUNT}})
    nobodys = document({name: value for name, value in ROOT.items() if name != "Principal"})
    for text in (theirs, nobodys, "{", document(ROOT, ROOT | {"Effect": "Deny"})):
        assert refusal(kms.put_key_policy, KeyId=key, Policy=text) == MALFORMED
        assert refusal(kms.create_key, Policy=text) == MALFORMED
    denies_others = ROOT | {"Effect": "Deny", "Principal": {"AWS": OTHER_ACCOUNT}}
    kms.put_key_policy(KeyId=key, Policy=document(ROOT, denies_others))
    assert state(kms, key) == "Enabled"
    kms.put_key_policy(KeyId=key, Policy=theirs, BypassPolicyLockoutSafetyCheck=True)
    assert refusal(kms.describe_key, KeyId=key) == "AccessDeniedException"

    role = ROOT | {"Principal": {"AWS": f"arn:aws:iam::{OTHER_ACCOUNT}:role/test"}}
    assert new_key(local.other_account().client("kms"), Policy=document(role))


def test_limits_on_tags_aliases_and_rotation(kms):
    tags = [{"TagKey": str(number), "TagValue": ""} for number in range(51)]
    key = new_key(kms, Tags=tags[:50])
    assert refusal(kms.tag_resource, KeyId=key, Tags=tags[50:]) == "LimitExceededException"
    assert refusal(kms.create_alias, AliasName="alias/aws/x", TargetKeyId=key)
    assert refusal(kms.enable_key_rotation, KeyId=key, RotationPeriodInDays=2561)


def test_reads_and_the_list_lag(local, kms):
    local.control("config", staleSeconds=600, keyListSeconds=600)
    key, fresh = new_key(kms), local.client("kms", fresh=True)
    kms.disable_key(KeyId=key)
    answers = [outcome(kms.describe_key, KeyId=key) for _ in range(60)]
    states = {one if isinstance(one, str) else one["KeyMetadata"]["KeyState"] for one in answers}
    assert states == {"NotFoundException", "Enabled", "Disabled"}
    assert [key in str(client.list_keys()) for client in (kms, fresh)] == [False, True]


def test_a_delivery_needs_a_key_that_exists_is_enabled_and_admits_the_sender(local, kms):
    alias, topic = f"alias/{unique()}", local.topic()
    url, arn = local.queue(KmsMasterKeyId=alias)
    local.allow(url, grant("sns", arn))
    local.subscribe(topic, "sqs", arn)

    def arrives():
        local.sns.publish(TopicArn=topic, Message="x")
        count = local.attributes(url)["ApproximateNumberOfMessages"]
        local.sqs.purge_queue(QueueUrl=url) if count == "1" else None
        return count == "1"

    def admit(source, actions=("kms:GenerateDataKey", "kms:Decrypt")):
        sender = ROOT | {"Principal": {"Service": "sns.amazonaws.com"}, "Action": list(actions)}
        condition = {"Condition": {"ArnEquals": {"aws:SourceArn": source}}}
        kms.put_key_policy(KeyId=key, Policy=document(ROOT, sender | condition))

    assert not arrives()
    key = new_key(kms)
    kms.create_alias(AliasName=alias, TargetKeyId=key)
    assert not arrives()
    admit(f"{topic}2")
    assert not arrives()
    admit(topic, ["kms:GenerateDataKey"])
    assert not arrives()
    admit(topic)
    assert arrives()
    kms.disable_key(KeyId=key)
    assert not arrives()


def test_a_disabled_key_stops_sends_and_uploads_and_reads(local, kms):
    key, bucket, topic = new_key(kms), local.bucket(), local.topic()
    url, _ = local.queue(KmsMasterKeyId=key)
    local.sns.set_topic_attributes(
        TopicArn=topic, AttributeName="KmsMasterKeyId", AttributeValue=key
    )
    cipher = {"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": key}
    rules = {"Rules": [{"ApplyServerSideEncryptionByDefault": cipher}]}
    local.s3.put_bucket_encryption(Bucket=bucket, ServerSideEncryptionConfiguration=rules)
    local.s3.put_object(Bucket=bucket, Key="a")
    local.sqs.send_message(QueueUrl=url, MessageBody="x")
    kms.disable_key(KeyId=key)
    assert refusal(local.s3.put_object, Bucket=bucket, Key="b") == "KMS.DisabledException"
    assert refusal(local.s3.get_object, Bucket=bucket, Key="a") == "KMS.DisabledException"
    assert refusal(local.sqs.send_message, QueueUrl=url, MessageBody="x") == "KmsDisabled"
    assert refusal(local.sqs.receive_message, QueueUrl=url) == "KmsDisabled"
    assert refusal(local.sns.publish, TopicArn=topic, Message="x") == "KMSDisabled"

    elsewhere = {"ServerSideEncryption": "aws:kms", "SSEKMSKeyId": "alias/elsewhere"}
    local.s3.put_object(Bucket=bucket, Key="c", Body=b"1", **elsewhere)
    assert local.s3.get_object(Bucket=bucket, Key="c")["Body"].read() == b"1"


def test_a_key_that_is_made_elsewhere_works_once_it_is_named(local):
    outside = f"alias/{unique()}"
    url, _ = local.queue(KmsMasterKeyId=outside)
    assert refusal(local.sqs.send_message, QueueUrl=url, MessageBody="x") == "KmsNotFound"
    assert control(local.url, "outside-keys", names=[outside]) == {"added": [outside]}
    assert control(local.url, "outside-keys", names=[outside]) == {"added": []}
    local.sqs.send_message(QueueUrl=url, MessageBody="x")
    assert local.received(url) == ["x"]


def test_a_part_cannot_be_uploaded_once_the_uploads_key_is_disabled(local, kms):
    key, file = new_key(kms), {"Bucket": local.bucket(), "Key": "a"}
    local.s3.put_object(**file, Body=b"data")
    upload = local.s3.create_multipart_upload(
        **file, ServerSideEncryption="aws:kms", SSEKMSKeyId=key
    )
    part = file | {"UploadId": upload["UploadId"], "PartNumber": 1}
    local.s3.upload_part(**part, Body=b"data")
    kms.disable_key(KeyId=key)
    assert refusal(local.s3.upload_part, **part, Body=b"data") == "KMS.DisabledException"
    assert refusal(local.s3.upload_part_copy, **part, CopySource=file) == "KMS.DisabledException"
