"""A call needs the rights that it needs on AWS: no fewer, and no more."""

import json
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from botocore.exceptions import ClientError

from setpoint.controller.local.sandbox.access_keys import role_keys
from tests.harness import web
from tests.local_aws.support import (
    ACCOUNT,
    OTHER_ACCOUNT,
    Clients,
    document,
    fixtures,
    refusal,
    tag_list,
    unique,
)

server, local = fixtures()
TOMORROW = datetime.now(UTC) + timedelta(days=1)
TRUST = {
    "Effect": "Allow",
    "Principal": {"Service": "ec2.amazonaws.com"},
    "Action": "sts:AssumeRole",
}


@pytest.fixture(scope="module")
def role(server):
    """Clients with a role's keys, and `allow`, which replaces its rights."""
    iam, name = server.client("iam"), unique()
    arn = iam.create_role(RoleName=name, AssumeRolePolicyDocument=document(TRUST))["Role"]["Arn"]
    clients = Clients(server.url, **{k.lower(): v for k, v in role_keys(arn).items()})

    def allow(*actions, **rest):
        statement = {"Effect": "Allow", "Action": actions or "ec2:None", "Resource": "*"} | rest
        iam.put_role_policy(RoleName=name, PolicyName="p", PolicyDocument=document(statement))

    clients.allow, clients.arn = allow, arn
    return clients


@pytest.fixture
def given(local):
    """A locked bucket with ACLs on and a tagged object, and a queue with a dead letter."""
    bucket = unique()
    local.s3.create_bucket(
        Bucket=bucket, ObjectLockEnabledForBucket=True, ObjectOwnership="ObjectWriter"
    )
    file = {"Bucket": bucket, "Key": "a"}
    put = local.s3.put_object(**file, Tagging="team=a", ObjectLockLegalHoldStatus="OFF")
    _, dead_letters = local.queue()
    redrive = json.dumps({"deadLetterTargetArn": dead_letters, "maxReceiveCount": 1})
    url, _ = local.queue(RedrivePolicy=redrive, VisibilityTimeout="0")
    local.sqs.send_message(QueueUrl=url, MessageBody="a")
    assert [local.received(url) for _ in range(2)] == [["a"], []]
    return SimpleNamespace(
        file=file,
        new=file | {"Key": "new"},
        version=file | {"VersionId": put["VersionId"]},
        etag=put["ETag"],
        dead_letters=dead_letters,
    )


CALLS = {
    "s3:GetObject s3:GetObjectTagging s3:PutObject s3:PutObjectTagging": lambda c, g: (
        c.s3.copy_object(**g.new, CopySource=g.file)
    ),
    "s3:GetObjectVersion s3:GetObjectVersionTagging "
    "s3:PutObject s3:PutObjectTagging": lambda c, g: c.s3.copy_object(
        **g.new, CopySource=g.version
    ),
    "s3:GetObject s3:PutObject": lambda c, g: c.s3.copy_object(
        **g.new, CopySource=g.file, TaggingDirective="REPLACE"
    ),
    "s3:PutObject s3:GetObject": lambda c, g: c.s3.put_object(**g.file, IfMatch=g.etag),
    "s3:PutObject": lambda c, g: c.s3.put_object(**g.new, IfNoneMatch="*", ACL="private"),
    "s3:PutObject s3:PutObjectAcl": lambda c, g: c.s3.put_object(
        **g.new, GrantRead=f"id={'a' * 64}"
    ),
    "s3:PutObject s3:PutObjectTagging": lambda c, g: c.s3.create_multipart_upload(
        **g.new, Tagging="a=1"
    ),
    "s3:PutObject s3:PutObjectRetention": lambda c, g: c.s3.put_object(
        **g.new, ObjectLockMode="GOVERNANCE", ObjectLockRetainUntilDate=TOMORROW
    ),
    "s3:PutObjectRetention s3:BypassGovernanceRetention": lambda c, g: c.s3.put_object_retention(
        **g.file, Retention={}, BypassGovernanceRetention=True
    ),
    "s3:GetObjectVersion s3:GetObjectVersionAttributes": lambda c, g: c.s3.get_object_attributes(
        **g.version, ObjectAttributes=["ETag"]
    ),
    "s3:DeleteObject s3:GetObject": lambda c, g: c.s3.delete_object(**g.file, IfMatch=g.etag),
    "s3:DeleteObjectVersionTagging": lambda c, g: c.s3.delete_object_tagging(**g.version),
    "s3:CreateBucket s3:TagResource s3:PutBucketOwnershipControls": lambda c, g: c.s3.create_bucket(
        Bucket=unique(),
        ObjectOwnership="ObjectWriter",
        CreateBucketConfiguration={"Tags": tag_list(a="1")},
    ),
    "sqs:CreateQueue sqs:TagQueue": lambda c, g: c.sqs.create_queue(
        QueueName=unique(), tags={"a": "1"}
    ),
    "sns:CreateTopic sns:TagResource": lambda c, g: c.sns.create_topic(
        Name=unique(), Tags=tag_list(a="1")
    ),
    "sqs:StartMessageMoveTask sqs:ReceiveMessage sqs:DeleteMessage sqs:GetQueueAttributes "
    "sqs:SendMessage": lambda c, g: c.sqs.start_message_move_task(SourceArn=g.dead_letters),
    "sqs:ListMessageMoveTasks sqs:GetQueueAttributes": lambda c, g: c.sqs.list_message_move_tasks(
        SourceArn=g.dead_letters
    ),
}


@pytest.mark.parametrize("needed", CALLS)
def test_a_call_needs_each_of_these_actions_and_no_other(role, given, needed):
    actions = needed.split()
    for missing in actions:
        role.allow(*(action for action in actions if action != missing))
        with pytest.raises(ClientError, match=f"not authorized to perform: {missing} "):
            CALLS[needed](role, given)
    role.allow(*actions)
    CALLS[needed](role, given)


def test_a_download_shows_tags_and_locks_only_to_those_who_may_read_them(role, given):
    shown = {"TagCount", "ObjectLockLegalHoldStatus"}
    role.allow("s3:GetObject")
    assert not shown & role.s3.get_object(**given.file).keys()
    role.allow("s3:GetObject", "s3:GetObjectTagging", "s3:GetObjectLegalHold")
    assert shown <= role.s3.get_object(**given.file).keys()


def test_a_condition_sees_an_objects_tags(local, role, given):
    local.s3.put_object(**given.new, Tagging="team=b")
    role.allow("s3:GetObject", Condition={"StringEquals": {"s3:ExistingObjectTag/team": "a"}})
    role.s3.get_object(**given.file)
    assert refusal(role.s3.get_object, **given.new) == "AccessDenied"
    role.allow("s3:Put*", Condition={"StringEquals": {"s3:RequestObjectTag/team": "a"}})
    role.s3.put_object(**given.new, Tagging="team=a")
    assert refusal(role.s3.put_object, **given.new, Tagging="team=b") == "AccessDenied"


def test_another_account_gets_what_the_buckets_policy_gives_it(local, given):
    other, bucket = local.other_account(), given.file["Bucket"]
    copy = {"Bucket": other.bucket(), "Key": "a", "TaggingDirective": "REPLACE"}
    assert refusal(other.s3.copy_object, **copy, CopySource=given.file) == "AccessDenied"
    read = {"Effect": "Allow", "Principal": {"AWS": OTHER_ACCOUNT}, "Action": "s3:GetObject"}
    policy = document(read | {"Resource": f"arn:aws:s3:::{bucket}/*"})
    local.s3.put_bucket_policy(Bucket=bucket, Policy=policy)
    other.s3.copy_object(**copy, CopySource=given.file)
    assert other.s3.head_object(**given.file)["ETag"] == given.etag
    assert refusal(other.s3.put_object, **given.file) == "AccessDenied"


@pytest.mark.parametrize("is_pod", [True, False], ids=["a pod", "an assumed role"])
def test_a_policy_admits_another_accounts_role_by_its_arn(local, role, is_pod):
    role.allow("s3:*", "sqs:*", "sns:*")
    other = local.other_account()
    caller, owner = (role, other) if is_pod else (other, local)
    named = role.arn if is_pod else f"arn:aws:iam::{OTHER_ACCOUNT}:role/test"
    bucket, (url, queue), topic = owner.bucket(), owner.queue(), owner.topic()

    def admit(principal):
        def policy(action, resource):
            allow = {"Effect": "Allow", "Principal": {"AWS": principal}}
            return document(allow | {"Action": action, "Resource": resource})

        objects = f"arn:aws:s3:::{bucket}/*"
        owner.s3.put_bucket_policy(Bucket=bucket, Policy=policy("s3:PutObject", objects))
        attributes = {"Policy": policy("sqs:SendMessage", queue)}
        owner.sqs.set_queue_attributes(QueueUrl=url, Attributes=attributes)
        owner.sns.set_topic_attributes(
            TopicArn=topic, AttributeName="Policy", AttributeValue=policy("sns:Publish", topic)
        )

    calls = [
        (caller.s3.put_object, {"Bucket": bucket, "Key": "a"}),
        (caller.sqs.send_message, {"QueueUrl": url, "MessageBody": "a"}),
        (caller.sns.publish, {"TopicArn": topic, "Message": "a"}),
    ]
    admit(f"{named}-2")
    codes = [refusal(call, **arguments) for call, arguments in calls]
    assert codes == ["AccessDenied", "AccessDenied", "AuthorizationError"]
    admit(named)
    for call, arguments in calls:
        call(**arguments)
    assert owner.received(url) == ["a"]


def test_another_account_that_may_publish_may_publish_a_batch(local):
    other, topic = local.other_account(), local.topic()
    batch = {"TopicArn": topic, "PublishBatchRequestEntries": [{"Id": "a", "Message": "a"}]}
    assert refusal(other.sns.publish_batch, **batch) == "AuthorizationError"
    allow = {"Effect": "Allow", "Principal": {"AWS": OTHER_ACCOUNT}, "Action": "sns:Publish"}
    policy = document(allow | {"Resource": topic})
    local.sns.set_topic_attributes(TopicArn=topic, AttributeName="Policy", AttributeValue=policy)
    assert len(other.sns.publish_batch(**batch)["Successful"]) == 1


def test_a_key_policy_that_names_only_a_role_lets_that_role_describe_the_key(local, role):
    role.allow("kms:*")
    allow = {"Effect": "Allow", "Resource": "*"}
    policy = document(
        allow | {"Principal": {"AWS": ACCOUNT}, "Action": "kms:PutKeyPolicy"},
        allow | {"Principal": {"AWS": role.arn}, "Action": "kms:DescribeKey"},
    )
    key = local.client("kms").create_key(Policy=policy)["KeyMetadata"]["Arn"]
    assert role.client("kms").describe_key(KeyId=key)["KeyMetadata"]["Arn"] == key
    assert refusal(local.client("kms").describe_key, KeyId=key) == "AccessDeniedException"


def test_a_condition_sees_both_encryption_contexts_of_a_re_encryption(local, role):
    kms, ours, theirs = local.client("kms"), {"team": "a"}, {"team": "b"}
    key = kms.create_key()["KeyMetadata"]["Arn"]
    role.allow("kms:ReEncrypt*", Condition={"StringEquals": {"kms:EncryptionContext:team": "a"}})

    def re_encrypt(source, destination):
        blob = kms.encrypt(KeyId=key, Plaintext=b"a", EncryptionContext=source)["CiphertextBlob"]
        role.client("kms").re_encrypt(
            CiphertextBlob=blob,
            SourceEncryptionContext=source,
            DestinationKeyId=key,
            DestinationEncryptionContext=destination,
        )

    re_encrypt(ours, ours)
    with pytest.raises(ClientError, match="perform: kms:ReEncryptFrom "):
        re_encrypt(theirs, ours)
    with pytest.raises(ClientError, match="perform: kms:ReEncryptTo "):
        re_encrypt(ours, theirs)


def test_the_preflight_for_a_url_that_a_role_presigned_needs_no_right(local, role):
    role.allow("s3:PutObject")
    file, origin = {"Bucket": local.bucket(), "Key": "a"}, {"Origin": "https://shop.example"}
    rule = {"AllowedOrigins": ["*"], "AllowedMethods": ["PUT"]}
    local.s3.put_bucket_cors(Bucket=file["Bucket"], CORSConfiguration={"CORSRules": [rule]})
    url = role.s3.generate_presigned_url("put_object", file)
    asking = origin | {"Access-Control-Request-Method": "PUT"}
    assert web.request("OPTIONS", url, headers=asking).status == 200
    assert web.request("PUT", url, headers=origin, body=b"data").status == 200


@pytest.mark.parametrize(
    ("service", "method"),
    [
        ("dynamodb", "list_tables"),
        ("lambda", "list_functions"),
        ("route53", "list_hosted_zones"),
        ("iam", "list_roles"),
        ("ec2", "describe_regions"),
    ],
)
def test_a_refusal_can_be_read_in_each_protocol(local, role, service, method):
    role.allow("s3:GetObject")
    with pytest.raises(ClientError, match=r"\(AccessDenied.* is not authorized to perform"):
        getattr(role.client(service), method)()
    misspelt = Clients(local.url, aws_access_key_id="access.a.b", aws_secret_access_key="test")
    with pytest.raises(ClientError, match=r"\(AccessDenied.* The keys of access/a/b allow nothing"):
        getattr(misspelt.client(service), method)()


ITEM = {"id": {"S": "1"}}
ORDERS, STOCK = {"TableName": "orders"}, {"TableName": "stock"}
ON_OTHER_SERVICES = [
    ("get_item", {"TableName": "arn:aws:dynamodb:us-east-1:123456789012:table/orders", "Key": ITEM},
     "dynamodb:GetItem table/orders"),
    ("scan", ORDERS | {"IndexName": "by-day"}, "dynamodb:Scan table/orders/index/by-day"),
    ("batch_get_item", {"RequestItems": {name: {"Keys": [ITEM]} for name in ("orders", "stock")}},
     "dynamodb:BatchGetItem table/orders, dynamodb:BatchGetItem table/stock"),
    ("transact_write_items",
     {"TransactItems": [{"Put": ORDERS | {"Item": ITEM}}, {"Delete": STOCK | {"Key": ITEM}}]},
     "dynamodb:PutItem table/orders, dynamodb:DeleteItem table/stock"),
    ("transact_get_items", {"TransactItems": [{"Get": ORDERS | {"Key": ITEM}}]},
     "dynamodb:GetItem table/orders"),
    ("execute_statement", {"Statement": 'select * from "orders"."by-day"'},
     "dynamodb:PartiQLSelect table/orders/index/by-day"),
    ("batch_execute_statement",
     {"Statements": [{"Statement": "INSERT INTO orders VALUE {'id': '1'}"},
                     {"Statement": "UPDATE \"stock\" SET n = 1 WHERE id = '1'"}]},
     "dynamodb:PartiQLInsert table/orders, dynamodb:PartiQLUpdate table/stock"),
    ("get_parameter", {"Name": "/shop/a:2"}, "ssm:GetParameter parameter/shop/a"),
    ("get_parameters", {"Names": ["/shop/a", "b"]},
     "ssm:GetParameters parameter/shop/a, ssm:GetParameters parameter/b"),
    ("get_parameters_by_path", {"Path": "/shop"}, "ssm:GetParametersByPath parameter/shop"),
    ("create_secret", {"Name": "db"}, "secretsmanager:CreateSecret secret:db-??????"),
]  # fmt: skip


@pytest.mark.parametrize(("method", "arguments", "needed"), ON_OTHER_SERVICES)
def test_another_service_needs_a_right_to_each_resource(role, method, arguments, needed):
    actions, names = zip(*(one.split() for one in needed.split(", ")), strict=True)
    service = actions[0].partition(":")[0]
    arns = [f"arn:aws:{service}:us-east-1:123456789012:{name}" for name in names]

    def answer(resources):
        role.allow(*actions, Resource=resources)
        try:
            return str(getattr(role.client(service), method)(**arguments))
        except (
            ClientError
        ) as error:  # Once it is allowed, it may find that the resource is missing.
            return str(error)

    assert "not authorized" not in answer(arns)
    for action, arn in zip(actions, arns, strict=True):
        others = [f"{one}-other" if one == arn else one for one in arns]
        assert f"not authorized to perform: {action} on resource: {arn} " in answer(others)


def test_a_caller_that_may_only_list_learns_that_an_object_is_missing(role, given):
    role.allow("s3:ListBucket")
    with pytest.raises(ClientError, match="NoSuchKey"):
        role.s3.get_object(**given.new)
    with pytest.raises(ClientError, match="s3:GetObject "):
        role.s3.get_object(**given.file)


def test_the_cure_for_a_missing_queue_or_topic_is_its_name(role):
    role.allow()
    with pytest.raises(ClientError, match=r"has no such queue\. Correct its name"):
        role.sqs.get_queue_url(QueueName="misspelt")
    with pytest.raises(ClientError, match=r"has no such topic\. Correct its name"):
        role.sns.publish(TopicArn="arn:aws:sns:us-east-1:123456789012:misspelt", Message="a")
