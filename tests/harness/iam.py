"""What IAM would demand of a recorded call, and whether `setpoint iam-policy` allows that.

The tables follow AWS's Service Authorization Reference. They take nothing from the providers'
declarations, which they are there to check.
"""

import functools
import json
import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from click.testing import CliRunner

from setpoint.controller.cli.iam_policy.command import command
from setpoint.controller.local.sandbox.local_aws import ACCOUNT_ID

# Each S3 operation whose action has another name.
_S3_ACTIONS = {
    "DeleteBucketCors": "PutBucketCORS",
    "DeleteBucketEncryption": "PutEncryptionConfiguration",
    "DeleteBucketLifecycle": "PutLifecycleConfiguration",
    "DeleteBucketOwnershipControls": "PutBucketOwnershipControls",
    "DeleteBucketReplication": "PutReplicationConfiguration",
    "DeleteBucketTagging": "PutBucketTagging",
    "DeleteObjects": "DeleteObject",
    "DeletePublicAccessBlock": "PutBucketPublicAccessBlock",
    "GetBucketMetadataConfiguration": "GetBucketMetadataTableConfiguration",
    "HeadBucket": "ListBucket",
    "HeadObject": "GetObject",
    "ListBucketAnalyticsConfigurations": "GetAnalyticsConfiguration",
    "ListBucketIntelligentTieringConfigurations": "GetIntelligentTieringConfiguration",
    "ListBucketInventoryConfigurations": "GetInventoryConfiguration",
    "ListBucketMetricsConfigurations": "GetMetricsConfiguration",
    "ListBuckets": "ListAllMyBuckets",
    "ListMultipartUploads": "ListBucketMultipartUploads",
    "ListObjects": "ListBucket",
    "ListObjectsV2": "ListBucket",
    "ListObjectVersions": "ListBucketVersions",
} | {
    verb + operation: verb + action
    for verb in ("Get", "Put")
    for operation, action in {
        "BucketAccelerateConfiguration": "AccelerateConfiguration",
        "BucketCors": "BucketCORS",
        "BucketEncryption": "EncryptionConfiguration",
        "BucketLifecycleConfiguration": "LifecycleConfiguration",
        "BucketNotificationConfiguration": "BucketNotification",
        "BucketReplication": "ReplicationConfiguration",
        "ObjectLockConfiguration": "BucketObjectLockConfiguration",
        "PublicAccessBlock": "BucketPublicAccessBlock",
    }.items()
}
_S3_ACTIONS |= {
    f"{verb}Bucket{noun}Configuration": f"{action}{noun}Configuration"
    for verb, action in {"Get": "Get", "Put": "Put", "Delete": "Put"}.items()
    for noun in ("Analytics", "IntelligentTiering", "Inventory", "Metrics")
}
_ROLE = r"arn:[a-z-]+:iam::\d{12}:role/[\w+=,.@/-]+"


@dataclass(frozen=True)
class Demand:
    action: str
    resource: str
    context: dict = field(default_factory=dict, compare=False)

    def __str__(self):
        return f"{self.action} on {self.resource}"


def demands(call):
    """All that must be allowed for the call to succeed."""
    if call.operation == "GetCallerIdentity":
        return []
    if call.operation == "AssumeRole":
        # The second is for a caller whose session has tags that pass on, as Pod Identity's has.
        return [
            Demand(f"sts:{name}", call.params["RoleArn"]) for name in ("AssumeRole", "TagSession")
        ]
    by_service = {"s3": _of_s3, "s3control": _of_s3, "sqs": _of_sqs, "sns": _of_sns, "kms": _of_kms}
    if call.service == "monitoring":
        return [Demand(f"cloudwatch:{call.operation}", "*")]
    if call.service not in by_service:
        return [Demand(f"{call.service}:{call.operation}", "*")]
    return list(by_service[call.service](call))


def _partition(call):
    by_prefix = {"cn-": "aws-cn", "us-gov-": "aws-us-gov"}
    return next((name for start, name in by_prefix.items() if call.region.startswith(start)), "aws")


def _passed(text, service):
    context = {"iam:PassedToService": f"{service}.amazonaws.com"}
    return [Demand("iam:PassRole", role, context) for role in re.findall(_ROLE, text)]


def _of_s3(call):
    bucket, key, body = call.target, call.params.get("Key"), call.body.decode(errors="replace")
    actions = [_S3_ACTIONS.get(call.operation, call.operation)]
    if call.operation == "CreateBucket" and "<Tag>" in body:
        actions.append("TagResource")
    elif call.operation == "DeleteObjects":
        key = "any"
        actions += ["DeleteObjectVersion"] if "<VersionId>" in body else []
    elif call.operation == "DeleteObject" and "versionId" in call.params:
        actions = ["DeleteObjectVersion"]
    elif call.operation == "PutBucketReplication":
        yield from _passed(body, "s3")
    if "x-amz-bypass-governance-retention" in call.headers:
        actions.append("BypassGovernanceRetention")
    resource = f"arn:{_partition(call)}:s3:::{bucket}" + (f"/{key}" if key else "")
    context = {"aws:RequestedRegion": call.region}
    if owner := call.headers.get(
        "x-amz-expected-bucket-owner", call.headers.get("x-amz-account-id")
    ):
        context["s3:ResourceAccount"] = owner
    for action in actions:
        yield Demand(f"s3:{action}", resource if bucket else "*", context)


def _of_sqs(call):
    account = call.params.get("QueueOwnerAWSAccountId", ACCOUNT_ID)
    if url := call.params.get("QueueUrl"):
        account = url.split("/")[-2]
    arn = f"arn:{_partition(call)}:sqs:{call.region}:{account}:{call.target}"
    yield Demand(f"sqs:{call.operation.removesuffix('Batch')}", arn if call.target else "*")
    if call.operation == "CreateQueue" and call.params.get("tags"):
        yield Demand("sqs:TagQueue", arn)


def _of_sns(call):
    params, resource = call.params, "*"
    if call.operation == "CreateTopic":
        resource = f"arn:{_partition(call)}:sns:{call.region}:{ACCOUNT_ID}:{call.target}"
        if "Tags.member.1.Key" in params:
            yield Demand("sns:TagResource", resource)
    for name in params.keys() & {"TopicArn", "ResourceArn", "SubscriptionArn"}:
        resource = ":".join(params[name].split(":")[:6])  # A subscription counts as its topic.
    yield Demand(f"sns:{call.operation}", resource)
    for name, value in params.items():
        if value == "SubscriptionRoleArn" or value.endswith("FeedbackRoleArn"):
            beside = name.replace(".key", ".value").replace("Name", "Value")
            yield from _passed(params.get(beside, ""), "sns")


def _of_kms(call):
    start, action = (
        f"arn:{_partition(call)}:kms:{call.region}:{ACCOUNT_ID}",
        f"kms:{call.operation}",
    )
    if call.operation in ("CreateKey", "ListAliases", "ListKeys"):
        context = {"aws:RequestedRegion": call.region, "aws:PrincipalAccount": ACCOUNT_ID}
        yield Demand(action, "*", context)
        if call.params.get("Tags"):
            yield Demand("kms:TagResource", "*", context)
        return
    if "AliasName" in call.params:
        yield Demand(action, f"{start}:{call.params['AliasName']}")
    key = call.params.get("KeyId") or call.params["TargetKeyId"]
    # A call that names an alias is checked against the key behind it.
    yield Demand(action, key if ":key/" in key else f"{start}:key/any")


@functools.cache
def printed_policy(*options):
    result = CliRunner().invoke(command, options, env={"SETPOINT_REGION": None})
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def rights_for_roles():
    """The actions that the controller is given for Accesses, under whatever conditions."""
    boundary = f"--permissions-boundary=arn:aws:iam::{ACCOUNT_ID}:policy/workloads"
    statements = printed_policy("--kind=access", boundary)["Statement"]
    return {action for statement in statements for action in statement["Action"]}


def _holds(operator, actual, allowed):
    assert operator in ("StringEquals", "StringEqualsIfExists"), f"{operator} is not known here"
    return operator.endswith("IfExists") if actual is None else actual in allowed


def allows(policy, demand):
    return any(
        statement["Effect"] == "Allow"
        and demand.action in statement["Action"]
        and any(fnmatchcase(demand.resource, pattern) for pattern in statement["Resource"])
        and all(
            _holds(operator, demand.context.get(key), allowed)
            for operator, tests in statement.get("Condition", {}).items()
            for key, allowed in tests.items()
        )
        for statement in policy["Statement"]
    )


def naming_options(calls):
    """The options that name the roles, the change queue and the partition that the calls use."""
    flags = {"sts:AssumeRole": "--assume-role", "iam:PassRole": "--pass-role"}
    options = set()
    for call in calls:
        options |= {f"{flags[d.action]}={d.resource}" for d in demands(call) if d.action in flags}
        if call.operation == "ReceiveMessage":
            options.add(f"--change-queue={call.params['QueueUrl']}")
        if call.service == "monitoring":
            options.add("--cloudwatch")
        if _partition(call) != "aws":
            options.add(f"--partition={_partition(call)}")
    return sorted(options)


def denied(calls, *options):
    """What the printed policy would refuse. `options` are the command's, such as --read-only."""
    calls = [call for call in calls if call.service != "kube"]
    if any(call.operation in ("CreateRole", "GetRole") for call in calls):
        # An Access's rights rest on conditions, which tests/system/access checks.
        calls = [call for call in calls if call.service not in ("iam", "eks")]
    policy = printed_policy(*options, *naming_options(calls))
    if any(call.service == "kms" for call in calls):  # Its rights are printed only on request.
        for_keys = printed_policy("--kind=key", *options)
        policy = {"Statement": policy["Statement"] + for_keys["Statement"]}
    return sorted(
        {
            f"{call.operation} needs {demand}"
            for call in calls
            for demand in demands(call)
            if not allows(policy, demand)
        }
    )
