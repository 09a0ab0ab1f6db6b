"""The names that IAM has for S3's operations."""

import re
from collections.abc import Iterator
from typing import Any

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import Call
from setpoint.controller.local.sandbox.aws.rules import tags
from setpoint.controller.local.sandbox.aws.rules.s3 import acls, object_lock, object_tags
from setpoint.controller.local.sandbox.aws.rules.s3.uploads import replaces, source_named

_ON_BUCKET = {
    "HeadBucket": "ListBucket",
    "ListObjects": "ListBucket",
    "ListObjectsV2": "ListBucket",
    "ListObjectVersions": "ListBucketVersions",
    "ListMultipartUploads": "ListBucketMultipartUploads",
}
_SETTINGS = {
    "BucketCors": "BucketCORS",
    "BucketEncryption": "EncryptionConfiguration",
    "BucketLifecycle": "LifecycleConfiguration",
    "BucketNotificationConfiguration": "BucketNotification",
    "BucketReplication": "ReplicationConfiguration",
    "ObjectLockConfiguration": "BucketObjectLockConfiguration",
    "PublicAccessBlock": "BucketPublicAccessBlock",
}
_WITH_OWN_DELETE = ("Bucket", "BucketPolicy", "BucketWebsite")
_ON_OBJECT = {
    "HeadObject": "GetObject",
    "SelectObjectContent": "GetObject",
    "ListParts": "ListMultipartUploadParts",
    **dict.fromkeys(
        (
            "PostObject",
            "CopyObject",
            "CreateMultipartUpload",
            "UploadPart",
            "UploadPartCopy",
            "CompleteMultipartUpload",
        ),
        "PutObject",
    ),
}
_WITH_VERSIONS = re.compile(r"(GetObject|DeleteObject|PutObject(?=.))(|Acl|Tagging|Attributes)")


def on_bucket(call: Call) -> str:
    parts = re.fullmatch(r"(Get|Put|Delete|List)(\w+)", call.operation)
    if call.operation in _ON_BUCKET or not parts:
        return _ON_BUCKET.get(call.operation, call.operation)
    verb, noun = parts.groups()
    if verb == "List":
        verb, noun = "Get", noun.removesuffix("s")
    elif verb == "Delete" and noun not in _WITH_OWN_DELETE:
        verb = "Put"
    return verb + _SETTINGS.get(noun, re.sub(r"^Bucket(?=\w+Configuration$)", "", noun))


def to_create_bucket(call: Call) -> Iterator[str]:
    """Yields the further action for each setting that a CreateBucket carries."""
    if tags.sent(call):
        yield "TagResource"
    if call.headers.get("x-amz-bucket-object-lock-enabled", "").lower() == "true":
        yield from ("PutBucketObjectLockConfiguration", "PutBucketVersioning")
    if "x-amz-object-ownership" in call.headers:
        yield "PutBucketOwnershipControls"
    if _names_an_acl(call):
        yield "PutBucketAcl"


def for_version(action: str, version: str | None) -> str:
    """Returns the action to judge when a call names a version, such as GetObjectVersion."""
    parts = _WITH_VERSIONS.fullmatch(action)
    return f"{parts[1]}Version{parts[2]}" if parts and version else action


def to_delete(call: Call, version: str | None, etag: str | None) -> Iterator[str]:
    yield for_version("DeleteObject", version)
    if etag not in (None, "*"):
        yield "GetObject"
    if object_lock.bypasses(call):
        yield "BypassGovernanceRetention"


def on_object(call: Call, bucket: Any) -> Iterator[str]:
    """The operation's own action, and then those that its parameters ask for."""
    action, version = _ON_OBJECT.get(call.operation, call.operation), call.params.get("versionId")
    if action == "DeleteObject":
        yield from to_delete(call, version, call.headers.get("if-match"))
        return
    if action == "GetObjectAttributes":
        yield for_version("GetObject", version)
    yield for_version(action, version)
    if action == "PutObjectRetention" and object_lock.bypasses(call):
        yield "BypassGovernanceRetention"
    if action != "PutObject":
        return
    if _names_an_acl(call) and not acls.are_off(bucket):
        yield "PutObjectAcl"
    if new_tags(call):
        yield "PutObjectTagging"
    if object_lock.MODE in call.headers:
        yield "PutObjectRetention"
    if object_lock.HOLD in call.headers:
        yield "PutObjectLegalHold"
    if "if-match" in call.headers:
        yield "GetObject"


def _names_an_acl(call: Call) -> bool:
    grants = any(name in call.headers for name in acls.GRANT_HEADERS)
    return grants or call.headers.get(acls.CANNED, "private") != "private"


def copied_tags(call: Call) -> dict[str, str]:
    """The tags that a CopyObject takes along from its source."""
    name, key, version_id = source_named(call)
    if call.operation != "CopyObject" or replaces(call, "tagging"):
        return {}
    bucket = backend.find_bucket(name)
    source = bucket and backend.objects(bucket).find(key, version_id)
    return dict(source.tags) if source else {}


def new_tags(call: Call) -> dict[str, str]:
    """The tags that the call would give its object."""
    if call.operation == "CopyObject" and not replaces(call, "tagging"):
        return copied_tags(call)
    return object_tags.sent(call)
