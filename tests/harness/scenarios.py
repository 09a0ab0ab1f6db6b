"""What the sweep and the model-based test know of each kind. A kind joins both by an entry here.

In a spec, `@` stands for the id of one run, which every name in that run ends with.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace

from botocore.exceptions import ClientError

PURGE = {"deletionPolicy": "Purge"}
_LOGGER = "arn:aws:iam::123456789012:role/logger"
_ABSENT = (
    "NoSuchBucket",
    "AWS.SimpleQueueService.NonExistentQueue",
    "NotFound",
    "NotFoundException",
)


@dataclass(frozen=True)
class Scenario:
    kind: str
    create: dict
    """Declares every setting."""
    edit: dict
    drop: dict
    around: dict
    """The objects that it refers to: for each role, a kind and a spec."""
    read: Callable
    """All that AWS holds under a name, read with boto3 alone. It raises if there is nothing."""
    probe: tuple[str, str, Callable]
    """A setting, the call that reads it, and the bytes that its value has in the reply."""
    tamper: Callable
    remove: Callable
    """Deletes it behind the controller's back."""
    make: Callable | None = None
    """Makes a stranger's resource of that name."""
    fill: Callable | None = None
    holds: Callable | None = None


def for_run(value, run):
    return json.loads(json.dumps(value).replace("@", run))


def truth(aws, kind, name):
    """Returns all that AWS holds of a resource, or None if it is absent."""
    try:
        return SCENARIOS[kind].read(aws, name)
    except ClientError as error:
        if error.response["Error"]["Code"] not in _ABSENT:
            raise
        return None


def _ref(role):
    return {"name": f"{role}-@"}


def _policy(action, account):
    principal = {"AWS": account}
    statement = {"Effect": "Allow", "Principal": principal, "Action": action, "Resource": "$(arn)"}
    return {"Version": "2012-10-17", "Statement": [statement]}


def _read_bucket(aws, name):
    documents = {}
    for what in (
        "bucket_tagging", "bucket_versioning", "bucket_encryption", "public_access_block",
        "bucket_ownership_controls", "bucket_lifecycle_configuration", "bucket_cors",
        "bucket_policy", "bucket_notification_configuration", "bucket_logging", "bucket_website",
        "object_lock_configuration", "bucket_replication", "bucket_accelerate_configuration",
        "bucket_request_payment", "bucket_abac", "bucket_acl", "bucket_default_storage_class",
    ):  # fmt: skip
        try:
            documents[what] = getattr(aws.s3, f"get_{what}")(Bucket=name)
            del documents[what]["ResponseMetadata"]
        except ClientError as error:
            if error.response["Error"]["Code"] in _ABSENT:
                raise
    for what in ("analytics", "intelligent_tiering", "inventory", "metrics"):
        documents[what] = getattr(aws.s3, f"list_bucket_{what}_configurations")(Bucket=name)
        del documents[what]["ResponseMetadata"]
    if documents["bucket_accelerate_configuration"] == {"Status": "Suspended"}:
        documents["bucket_accelerate_configuration"] = {}  # The same as never having been on.
    tags = documents.pop("bucket_tagging", {}).get("TagSet", ())
    return documents | {"tags": {tag["Key"]: tag["Value"] for tag in tags}}


def _read_queue(aws, name):
    attributes = aws.queue_attributes(name)
    moving = [key for key in attributes if "Timestamp" in key or "Approximate" in key]
    tags = aws.sqs.list_queue_tags(QueueUrl=aws.queue_url(name)).get("Tags", {})
    return {key: value for key, value in attributes.items() if key not in moving} | {"tags": tags}


def topic_arn(name):
    return f"arn:aws:sns:us-east-1:123456789012:{name}"


def _read_topic(aws, name):
    attributes = aws.sns.get_topic_attributes(TopicArn=topic_arn(name))["Attributes"]
    tags = aws.sns.list_tags_for_resource(ResourceArn=topic_arn(name))["Tags"]
    kept = {key: value for key, value in attributes.items() if value and "Subscriptions" not in key}
    if "SQSSuccessFeedbackRoleArn" not in kept:  # SNS cannot clear the rate, which is then idle.
        kept.pop("SQSSuccessFeedbackSampleRate", None)
    if not name.endswith(".fifo"):
        answer = aws.sns.get_data_protection_policy(ResourceArn=topic_arn(name))
        kept["DataProtectionPolicy"] = answer.get("DataProtectionPolicy")
    return kept | {"tags": {tag["Key"]: tag["Value"] for tag in tags}}


def _subscription_arns(aws, name):
    """Of the topic in the same run, whether that is standard or FIFO."""
    topic = topic_arn("source-" + name.partition("-")[2])
    try:
        listed = aws.sns.list_subscriptions_by_topic(TopicArn=topic)["Subscriptions"]
    except aws.sns.exceptions.NotFoundException:
        listed = aws.sns.list_subscriptions_by_topic(TopicArn=f"{topic}.fifo")["Subscriptions"]
    return [entry["SubscriptionArn"] for entry in listed]


def _read_subscription(aws, name):
    found = [
        aws.sns.get_subscription_attributes(SubscriptionArn=arn)["Attributes"]
        for arn in _subscription_arns(aws, name)
    ]
    return [{k: v for k, v in one.items() if k != "SubscriptionArn"} for one in found] or None


def _key_of(aws, name):
    return aws.client("kms").describe_key(KeyId=f"alias/{name}")["KeyMetadata"]


def _read_key(aws, name):
    kms, found = aws.client("kms"), _key_of(aws, name)
    if found["KeyState"] == "PendingDeletion":
        return None
    key = {"KeyId": found["Arn"]}
    return {field: found[field] for field in ("KeyState", "Description")} | {
        "rotation": kms.get_key_rotation_status(**key).get("RotationPeriodInDays"),
        "policy": kms.get_key_policy(**key)["Policy"],
        "tags": {tag["TagKey"]: tag["TagValue"] for tag in kms.list_resource_tags(**key)["Tags"]},
    }


def _make_key(aws, name):
    made = aws.client("kms").create_key()["KeyMetadata"]
    aws.client("kms").create_alias(AliasName=f"alias/{name}", TargetKeyId=made["Arn"])


def _key(number):
    statement = _policy("kms:*", "$(accountID)")["Statement"][0] | {"Sid": f"Number{number}"}
    return {
        "tags": {"a": str(number), f"only-{number}": "x"},
        "output": {"configMap": "output-@"},
        "description": f"Number {number}",
        "rotationDays": 100 * number,
        "policy": {"Version": "2012-10-17", "Statement": [statement]},
    }


def _make_bucket(aws, name):
    # An empty, untagged bucket made in the second of our create is beyond telling apart.
    tags = [{"Key": "made-by", "Value": "stranger"}]
    aws.s3.create_bucket(Bucket=name, CreateBucketConfiguration={"Tags": tags})


def _bucket(days, origin, blocked, queue):
    """What outlives its field, such as object lock, is the same in a create and an edit."""
    reports = {"bucketRef": _ref("logs"), "prefix": f"reports{days}/"}
    return {
        "tags": {"a": str(days), f"only-{days}": "x"},
        "output": {"configMap": "output-@"},
        "versioning": True,
        "objectLock": {"enabled": True},
        "encryption": {
            "algorithm": "aws:kms",
            "kmsKeyID": f"alias/k{days}",
            "blockedEncryptionTypes": [],
        },
        "publicAccessBlock": {blocked: False},
        "objectOwnership": "ObjectWriter" if days == 1 else "BucketOwnerPreferred",
        "lifecycleRules": [{"id": "tidy", "expiration": {"days": days}}],
        "corsRules": [{"allowedOrigins": [origin], "allowedMethods": ["GET"]}],
        "policy": _policy("s3:ListBucket", str(days) * 12),
        "notifications": [{"id": "new", "events": ["s3:ObjectCreated:*"], "queueRef": _ref(queue)}],
        "eventBridge": days == 1,
        "logging": {
            "bucketRef": _ref("logs"),
            "prefix": f"{days}/",
            "objectKeyFormat": "PartitionedByEventTime"
            if days == 1
            else "PartitionedByDeliveryTime",
        },
        "website": {"indexDocument": f"{days}.html"},
        "replication": {
            "roleARN": "arn:aws:iam::123456789012:role/copy",
            "rules": [
                {
                    "id": f"r{days}",
                    "destination": {
                        "bucketRef": _ref("logs"),
                        "kmsKeyID": f"arn:aws:kms:us-east-1:123456789012:alias/k{days}",
                    },
                }
            ],
        },
        "accelerate": days == 1,
        "transitionDefaultMinimumObjectSize": (
            "varies_by_storage_class" if days == 1 else "all_storage_classes_128K"
        ),
        "defaultStorageClass": "INTELLIGENT_TIERING" if days == 1 else "STANDARD",
        "requesterPays": days == 1,
        "abac": days == 1,
        "aclGrants": [{"group": "LogDelivery", "permission": "READ" if days == 1 else "WRITE"}],
        "intelligentTiering": [
            {"id": "cold", "tierings": [{"accessTier": "ARCHIVE_ACCESS", "days": 90 + days}]}
        ],
        "inventory": [{"id": "all", "frequency": "Daily", "destination": reports}],
        "analytics": [{"id": "all", "dataExport": reports}],
        # An edit removes one entry, changes one and adds one.
        "metrics": [{"id": "both", "filter": {"prefix": f"{days}/"}}, {"id": f"only-{days}"}],
    }


def _queue(seconds, dead):
    return {
        "tags": {"a": str(seconds), f"only-{seconds}": "x"},
        "output": {"configMap": f"output{seconds}-@"},
        "visibilityTimeoutSeconds": 100 + seconds,
        "messageRetentionSeconds": 1000 * seconds,
        "delaySeconds": seconds,
        "receiveWaitSeconds": seconds,
        "maximumMessageBytes": 2048 * seconds,
        "encryption": {"type": "KMS", "kmsKeyID": f"alias/k{seconds}"},
        "deadLetter": {"queueRef": _ref(dead), "maxReceiveCount": seconds},
        "redriveAllow": {"permission": "denyAll" if seconds == 1 else "allowAll"},
        "policy": _policy("sqs:SendMessage", str(seconds) * 12),
    }


def _retries(count):
    retries = {"minDelayTarget": 20, "maxDelayTarget": 20, "numRetries": count}
    return {"http": {"defaultHealthyRetryPolicy": retries}}


def _topic(number):
    return {
        "tags": {"a": str(number), f"only-{number}": "x"},
        "displayName": f"Number {number}",
        "encryption": {"kmsKeyID": f"alias/k{number}"},
        "deliveryPolicy": _retries(number),
        "policy": _policy("sns:Publish", str(number) * 12),
        "maximumMessageBytes": 2048 * number,
        "signatureVersion": 3 - number,
        "tracingConfig": "Active" if number == 1 else "PassThrough",
        "deliveryStatusLogging": {
            "sqs": {"successRoleARN": _LOGGER, "successSamplePercent": number},
            "http" if number == 1 else "lambda": {"failureRoleARN": _LOGGER},
        },
    }


def _protection(operation):
    statement = {"DataDirection": "Inbound", "Principal": ["*"], "Operation": {operation: {}}}
    policy = {"Name": "guard", "Version": "2021-06-01", "Statement": [statement]}
    return {"dataProtectionPolicy": policy}


def _subscription(queue, raw, filter_policy, scope):
    return {
        "topicRef": _ref("source"),
        "queueRef": _ref(queue),
        "rawMessageDelivery": raw,
        "filterPolicy": filter_policy,
        "filterPolicyScope": scope,
        "deadLetter": {"queueRef": _ref("dead")},
        "deliveryPolicy": {"throttlePolicy": {"maxReceivesPerSecond": 5 + raw}},
        "replayPolicy": {},
    }


_FIFO = {"name": "it-@", "fifo": True}
_FIFO_SETTINGS = {
    "contentBasedDeduplication": True,
    "deduplicationScope": "messageGroup",
    "fifoThroughputLimit": "perMessageGroupId",
}
_FIFO_TOPIC = _FIFO | {
    "fifoThroughputScope": "MessageGroup",
    "archiveRetentionDays": 7,
    "dataProtectionPolicy": "",
}

# Left to the default, its retention would depend on whether a run ever sent dead letters to it.
_FOR_DEAD_LETTERS = {"messageRetentionSeconds": 1209600}
SCENARIOS = {
    "Bucket": Scenario(
        "Bucket",
        create=_bucket(1, "https://one.example", "blockPublicACLs", "first"),
        edit=_bucket(2, "https://two.example", "ignorePublicACLs", "second"),
        drop={},
        around={
            "first": ("Queue", {}),
            "second": ("Queue", {}),
            "logs": ("Bucket", {"versioning": True}),
        },
        read=_read_bucket,
        probe=("website", "GetBucketWebsite", lambda site: site["indexDocument"]),
        tamper=lambda aws, name: aws.s3.delete_bucket_website(Bucket=name),
        remove=lambda aws, name: aws.s3.delete_bucket(Bucket=name),
        make=_make_bucket,
        fill=lambda aws, name: aws.fill(name, 3),
        holds=lambda aws, name: "Versions" in aws.s3.list_object_versions(Bucket=name),
    ),
    "Queue": Scenario(
        "Queue",
        create=_FIFO | _FIFO_SETTINGS | _queue(1, "first"),
        edit=_FIFO | _queue(2, "second") | {"deduplicationScope": "messageGroup"},
        drop=_FIFO,
        around=dict.fromkeys(("first", "second"), ("Queue", _FOR_DEAD_LETTERS | {"fifo": True})),
        read=_read_queue,
        probe=("visibilityTimeoutSeconds", "GetQueueAttributes", lambda seconds: f'"{seconds}"'),
        tamper=lambda aws, name: aws.sqs.set_queue_attributes(
            QueueUrl=aws.queue_url(name), Attributes={"VisibilityTimeout": "7"}
        ),
        remove=lambda aws, name: aws.sqs.delete_queue(QueueUrl=aws.queue_url(name)),
        make=lambda aws, name: aws.sqs.create_queue(
            QueueName=name, Attributes={"FifoQueue": "true"}
        ),
        fill=lambda aws, name: aws.sqs.send_message(
            QueueUrl=aws.queue_url(name),
            MessageBody="x",
            MessageGroupId="g",
            MessageDeduplicationId="d",
        ),
        holds=lambda aws, name: any(
            count != "0"
            for key, count in aws.queue_attributes(name).items()
            if "Approximate" in key
        ),
    ),
    "Topic": Scenario(
        "Topic",
        create=_FIFO_TOPIC | _topic(1) | {"contentBasedDeduplication": True},
        edit=_FIFO_TOPIC | _topic(2),
        drop=_FIFO,
        around={},
        read=_read_topic,
        probe=("displayName", "GetTopicAttributes", str),
        tamper=lambda aws, name: aws.sns.set_topic_attributes(
            TopicArn=topic_arn(name), AttributeName="DisplayName", AttributeValue="Tampered"
        ),
        remove=lambda aws, name: aws.sns.delete_topic(TopicArn=topic_arn(name)),
        make=lambda aws, name: aws.sns.create_topic(Name=name, Attributes={"FifoTopic": "true"}),
        fill=lambda aws, name: aws.sns.subscribe(
            TopicArn=topic_arn(name),
            Protocol="sqs",
            Endpoint="arn:aws:sqs:us-east-1:123456789012:reader.fifo",
        ),
        holds=lambda aws, name: bool(
            aws.sns.list_subscriptions_by_topic(TopicArn=topic_arn(name))["Subscriptions"]
        ),
    ),
    "Key": Scenario(
        "Key",
        create=_key(1),
        edit=_key(2),
        drop={},
        around={},
        read=_read_key,
        probe=("rotationDays", "GetKeyRotationStatus", lambda days: f":{days}"),
        tamper=lambda aws, name: aws.client("kms").disable_key(KeyId=_key_of(aws, name)["Arn"]),
        remove=lambda aws, name: aws.client("kms").schedule_key_deletion(
            KeyId=_key_of(aws, name)["Arn"]
        ),
        make=_make_key,
    ),
    "Subscription": Scenario(
        "Subscription",
        create=_subscription("first", True, {"type": ["paid"]}, "MessageAttributes"),
        edit=_subscription("second", False, {"order": {"type": ["sent"]}}, "MessageBody"),
        drop={"topicRef": _ref("source"), "queueRef": _ref("second")},
        around={
            "source": ("Topic", {}),
            "first": ("Queue", {}),
            "second": ("Queue", {}),
            "dead": ("Queue", _FOR_DEAD_LETTERS),
        },
        read=_read_subscription,
        probe=(
            "filterPolicy",
            "GetSubscriptionAttributes",
            lambda f: "paid" if "type" in f else "sent",
        ),
        tamper=lambda aws, name: [
            aws.sns.set_subscription_attributes(
                SubscriptionArn=arn, AttributeName="FilterPolicy", AttributeValue='{"a": ["b"]}'
            )
            for arn in _subscription_arns(aws, name)
        ],
        remove=lambda aws, name: [
            aws.sns.unsubscribe(SubscriptionArn=arn) for arn in _subscription_arns(aws, name)
        ],
    ),
}

_ENDS = SCENARIOS["Subscription"].drop
# The settings that a kind's own scenario rules out, by being FIFO or by not being so.
VARIANTS = {
    "standard Topic": replace(
        SCENARIOS["Topic"],
        create=_protection("Audit"),
        edit=_protection("Deny"),
        drop={},
        fill=None,
    ),
    "FIFO Subscription": replace(
        SCENARIOS["Subscription"],
        create=_ENDS | {"replayPolicy": {"startingPoint": "2030-01-01T00:00:00Z"}},
        edit=_ENDS | {"replayPolicy": {"startingPoint": "2030-01-02T00:00:00Z"}},
        around={
            "source": ("Topic", {"fifo": True, "archiveRetentionDays": 1}),
            "second": ("Queue", {}),
        },
    ),
}
