"""S3's declaration."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from setpoint.crds.base import Json
from setpoint.crds.status import Stalled
from setpoint.providers.aws.rights import PolicyScope, allow
from setpoint.providers.aws.service import (
    ArnForm,
    Delivery,
    ErrorRule,
    Means,
    Quotas,
    Rights,
    Service,
    over_quota,
)
from setpoint.providers.policy.preflight.policies import BUCKET_BYTES

# Each read, with the IAM action that allows it.
_READS = {
    "GetBucketAbac": "GetBucketAbac",
    "GetBucketAccelerateConfiguration": "GetAccelerateConfiguration",
    "GetBucketAcl": "GetBucketAcl",
    "GetBucketAnalyticsConfiguration": "GetAnalyticsConfiguration",
    "GetBucketCors": "GetBucketCORS",
    "GetBucketDefaultStorageClass": "GetBucketDefaultStorageClass",
    "GetBucketEncryption": "GetEncryptionConfiguration",
    "GetBucketIntelligentTieringConfiguration": "GetIntelligentTieringConfiguration",
    "GetBucketInventoryConfiguration": "GetInventoryConfiguration",
    "GetBucketLifecycleConfiguration": "GetLifecycleConfiguration",
    "GetBucketLogging": "GetBucketLogging",
    "GetBucketMetadataConfiguration": "GetBucketMetadataTableConfiguration",
    "GetBucketMetricsConfiguration": "GetMetricsConfiguration",
    "GetBucketNotificationConfiguration": "GetBucketNotification",
    "GetBucketOwnershipControls": "GetBucketOwnershipControls",
    "GetBucketPolicy": "GetBucketPolicy",
    "GetBucketReplication": "GetReplicationConfiguration",
    "GetBucketRequestPayment": "GetBucketRequestPayment",
    "GetBucketTagging": "GetBucketTagging",
    "GetBucketVersioning": "GetBucketVersioning",
    "GetBucketWebsite": "GetBucketWebsite",
    "GetObjectLockConfiguration": "GetBucketObjectLockConfiguration",
    "GetPublicAccessBlock": "GetBucketPublicAccessBlock",
    "HeadBucket": "ListBucket",
    "ListBucketAnalyticsConfigurations": "GetAnalyticsConfiguration",
    "ListBucketIntelligentTieringConfigurations": "GetIntelligentTieringConfiguration",
    "ListBucketInventoryConfigurations": "GetInventoryConfiguration",
    "ListBucketMetricsConfigurations": "GetMetricsConfiguration",
    "ListBuckets": "ListAllMyBuckets",
    "ListMultipartUploads": "ListBucketMultipartUploads",
    "ListObjectVersions": "ListBucketVersions",
}
_ON_OBJECTS = {"s3:AbortMultipartUpload", "s3:DeleteObject", "s3:DeleteObjectVersion"}

_ERRORS = (
    ErrorRule(Means.ABSENT, ["NoSuchBucket"]),
    ErrorRule(Means.WAIT, ["BucketAlreadyOwnedByYou", "OperationAborted"]),
    # These have the code of a bad request, though what they name may be only moments old.
    ErrorRule(
        Means.WAIT,
        message="Unable to validate",
        cure="If this lasts, see that the destination exists, and that its policy and its key's "
        "admit S3. Setpoint does that only for a queueRef, a topicRef and a keyRef.",
    ),
    ErrorRule(
        Means.WAIT,
        message="target bucket for logging does not exist"
        "|Destination bucket must (exist|have versioning)",
    ),
    ErrorRule(Stalled.INVALID_SPEC, message="Invalid principal in policy", may_settle=True),
    ErrorRule(Stalled.NAME_TAKEN, ["BucketAlreadyExists"]),
    ErrorRule(Stalled.NOT_EMPTY, ["BucketNotEmpty"]),
    over_quota("TooManyBuckets"),
    ErrorRule(
        Stalled.INVALID_SPEC,
        ["InvalidBucketAclWithObjectOwnership"],
        cure="Declare aclGrants: [] to empty the bucket's ACL, or keep ACLs on.",
    ),
    ErrorRule(
        Stalled.ACCESS_DENIED,
        message="BlockPublicAcls",
        cure="Set publicAccessBlock.blockPublicACLs to false, and see the account's own block.",
    ),
    ErrorRule(
        Stalled.UNSUPPORTED,
        ["UnsupportedArgument"],
        operations=["CreateBucket"],
        cure="Create the bucket in another way, and set adopt to true.",
    ),
    ErrorRule(Stalled.UNSUPPORTED, ["UnsupportedArgument"]),
    ErrorRule(
        Stalled.INVALID_SPEC,
        # AWS's documents spell the first code in both ways.
        [
            "CrossLocationLoggingProhibited",
            "CrossLocationLoggingProhibitted",
            "InvalidTargetBucketForLogging",
        ],
        cure="Log to a bucket in the same account and region.",
    ),
    ErrorRule(
        Stalled.ACCESS_DENIED,
        message="BlockPublicPolicy",
        cure="Set publicAccessBlock.blockPublicPolicy to false, and see the account's own block.",
    ),
)


def _statements(actions: set[str], scope: PolicyScope) -> Iterator[Json]:
    # A bucket's ARN names no place, so conditions do. One being created has no account yet.
    place: Json = {}
    if scope.regions:
        place["StringEquals"] = {"aws:RequestedRegion": sorted(set(scope.regions))}
    if scope.accounts:
        place["StringEqualsIfExists"] = {"s3:ResourceAccount": sorted(set(scope.accounts))}
    buckets = S3.arns_in(scope)
    yield allow("Buckets", actions - _ON_OBJECTS, buckets, place)
    yield allow("PurgeBuckets", actions & _ON_OBJECTS, {f"{arn}/*" for arn in buckets}, place)


def _changed(fields: Json) -> Iterator[str]:
    if fields.get("bucketName"):
        yield fields["bucketName"]
    yield from S3.names_in(fields, "resourceArn")  # S3 Control's tag calls have this instead.


def _one_host_for_all_buckets(configured: Callable[[str], Any]) -> Json:
    """Puts the bucket in the path, so that all buckets share connections.

    With a host for each, nearly every check would open new ones, and each costs a handshake and a
    reading of the CA bundle. The user's own choice stands, and so does what needs such hosts.
    """
    s3 = configured("s3") or {}
    chosen = s3.get("addressing_style") or s3.get("use_accelerate_endpoint")
    if chosen or configured("use_fips_endpoint"):
        return {}
    return {"s3": {"addressing_style": "path"}}


def _create_in_own_region(region: str, builtins: Json, model: Any, **_: Any) -> None:
    """Sends CreateBucket to the client's own region.

    botocore remembers for ever where S3 once redirected a name, even after that bucket goes.
    """
    if model.name == "CreateBucket":
        builtins["AWS::Region"] = region


def _prepare_client(client: Any) -> None:
    handler = partial(_create_in_own_region, client.meta.region_name)
    client.meta.events.register_last("before-endpoint-resolution.s3", handler)


REPORTS = Delivery(
    "s3",
    "s3",
    "SetpointS3Reports",
    "s3:PutObject",
    lambda *_: "s3.amazonaws.com",
    under_prefix=True,
    fields=("inventory", "analytics"),
)
S3: Service = Service(
    name="s3",
    reads=_READS.keys(),
    errors=_ERRORS,
    quotas=Quotas(policy_bytes=BUCKET_BYTES),  # AWS documents no rate for these calls.
    rights=Rights(
        _statements,
        unscoped={"s3:ListAllMyBuckets"},
        inventory={"s3:GetBucketMetadataTableConfiguration"},
        renamed=_READS,
    ),
    changed=_changed,
    arns=ArnForm(has_region=False, has_account=False),
    paging={
        operation: ("ContinuationToken", "NextContinuationToken")
        for operation in _READS
        if operation.endswith("Configurations")
    },
    deliveries=(
        Delivery("s3", "sqs", "SetpointS3Events", "sqs:SendMessage", lambda *_: "s3.amazonaws.com"),
        Delivery("s3", "sns", "SetpointS3Events", "sns:Publish", lambda *_: "s3.amazonaws.com"),
        Delivery(
            "s3",
            "s3",
            "SetpointS3AccessLogs",
            "s3:PutObject",
            lambda *_: "logging.s3.amazonaws.com",
            under_prefix=True,
        ),
        REPORTS,
    ),
    client_options=_one_host_for_all_buckets,
    prepare_client=_prepare_client,
)
