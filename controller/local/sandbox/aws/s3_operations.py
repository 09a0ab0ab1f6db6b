"""Names the S3 operation that a request's method and query parameters select."""

import re
from collections.abc import Iterable

UNKNOWN = "UnknownSubresource"
# A bucket's sub-resource, the noun in its operations' names, and the methods that it takes.
SETTINGS = {
    "abac": ("BucketAbac", "GET PUT"),
    "accelerate": ("BucketAccelerateConfiguration", "GET PUT"),
    "acl": ("BucketAcl", "GET PUT"),
    "cors": ("BucketCors", "GET PUT DELETE"),
    "default-storage-class": ("BucketDefaultStorageClass", "GET PUT"),
    "encryption": ("BucketEncryption", "GET PUT DELETE"),
    "lifecycle": ("BucketLifecycleConfiguration", "GET PUT DELETE"),
    "location": ("BucketLocation", "GET"),
    "logging": ("BucketLogging", "GET PUT"),
    "notification": ("BucketNotificationConfiguration", "GET PUT"),
    "object-lock": ("ObjectLockConfiguration", "GET PUT"),
    "ownershipControls": ("BucketOwnershipControls", "GET PUT DELETE"),
    "policy": ("BucketPolicy", "GET PUT DELETE"),
    "policyStatus": ("BucketPolicyStatus", "GET"),
    "publicAccessBlock": ("PublicAccessBlock", "GET PUT DELETE"),
    "replication": ("BucketReplication", "GET PUT DELETE"),
    "requestPayment": ("BucketRequestPayment", "GET PUT"),
    "tagging": ("BucketTagging", "GET PUT DELETE"),
    "versioning": ("BucketVersioning", "GET PUT"),
    "website": ("BucketWebsite", "GET PUT DELETE"),
}
# The sub-resources that hold entries with IDs. A request without an ID lists them.
CONFIGURATIONS = {
    "analytics": "AnalyticsConfiguration",
    "intelligent-tiering": "IntelligentTieringConfiguration",
    "inventory": "InventoryConfiguration",
    "metrics": "MetricsConfiguration",
}
ENTRY_OPERATIONS = {
    (method, setting): f"{method.title()}Bucket{noun}"
    for setting, noun in CONFIGURATIONS.items()
    for method in ("GET", "PUT", "DELETE")
}
SETTING_OPERATIONS = {
    (method, setting): method.title() + noun
    for setting, (noun, methods) in SETTINGS.items()
    for method in methods.split()
} | {("DELETE", "lifecycle"): "DeleteBucketLifecycle"}
# The sub-resource that each operation reads or writes.
SETTING_OF = {name: part for (_, part), name in (SETTING_OPERATIONS | ENTRY_OPERATIONS).items()}
SETTING_OPERATIONS |= {("GET", part): f"ListBucket{noun}s" for part, noun in CONFIGURATIONS.items()}
BUCKET_OPERATIONS = SETTING_OPERATIONS | {
    ("PUT", ""): "CreateBucket",
    ("HEAD", ""): "HeadBucket",
    ("DELETE", ""): "DeleteBucket",
    ("GET", ""): "ListObjects",
    ("POST", ""): "PostObject",
    ("GET", "list-type"): "ListObjectsV2",
    ("GET", "versions"): "ListObjectVersions",
    ("GET", "uploads"): "ListMultipartUploads",
    ("POST", "delete"): "DeleteObjects",
}
# By the method, and by the parameter that selects the operation.
OBJECT_OPERATIONS = {
    (method, part): f"{method.title()}Object{noun}"
    for part, noun, methods in (
        ("", "", "GET HEAD PUT DELETE"),
        ("acl", "Acl", "GET PUT"),
        ("attributes", "Attributes", "GET"),
        ("legal-hold", "LegalHold", "GET PUT"),
        ("retention", "Retention", "GET PUT"),
        ("tagging", "Tagging", "GET PUT DELETE"),
    )
    for method in methods.split()
} | {
    ("POST", "restore"): "RestoreObject",
    ("POST", "select"): "SelectObjectContent",
    ("POST", "uploads"): "CreateMultipartUpload",
    ("PUT", "uploadId"): "UploadPart",
    ("POST", "uploadId"): "CompleteMultipartUpload",
    ("DELETE", "uploadId"): "AbortMultipartUpload",
    ("GET", "uploadId"): "ListParts",
}
# S3 ignores a parameter that it does not know, such as a page's `?v=2`, but not these.
OBJECT_PARTS = {part for _, part in OBJECT_OPERATIONS} | {
    "annotation", "encryption", "renameObject", "torrent",
}  # fmt: skip
COPIES = {"PutObject": "CopyObject", "UploadPart": "UploadPartCopy"}
# The parameters that never select an operation.
ARGUMENT = re.compile(
    r"x-.*|prefix|delimiter|(.*-)?marker|max-.*|encoding-type|continuation-token|fetch-owner"
    r"|start-after|versionId|response-.*|AWSAccessKeyId|Signature|Expires",
    re.IGNORECASE,
)


def on_object(method: str, parameters: Iterable[str], *, is_copy: bool) -> str:
    part = next((name for name in parameters if name in OBJECT_PARTS), "")
    operation = OBJECT_OPERATIONS.get((method, part), UNKNOWN)
    return COPIES.get(operation, operation) if is_copy else operation


def on_bucket(method: str, parameters: Iterable[str]) -> str:
    parts = [name for name in parameters if not ARGUMENT.fullmatch(name)]
    operations = ENTRY_OPERATIONS if "id" in parts else BUCKET_OPERATIONS
    return operations.get((method, "&".join(name for name in parts if name != "id")), UNKNOWN)
