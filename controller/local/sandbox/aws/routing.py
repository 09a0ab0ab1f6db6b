"""Work out the service, operation, caller and resource of an HTTP request."""

import re
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import parse_qsl, unquote

import orjson

from setpoint.controller.local.sandbox.aws import backend, browser_forms, query_protocol
from setpoint.controller.local.sandbox.aws.call import Call
from setpoint.controller.local.sandbox.aws.settings import State

CREDENTIAL = re.compile(r"([^/\s=]*)/\d+/([^/]*)/([^/]+)/")
CERTIFICATE_PATH = "/SimpleNotificationService-sandbox.pem"  # No bucket can have that name.
QUEUE_PATH = re.compile(r"/\d{12}/[^/]+")
# A name under `localhost`, which browsers resolve, with or without `.s3` and a region after it.
LOCAL_BUCKET_HOST = re.compile(
    r"(?!s3\.(?:[a-z-]+-\d\.)?localhost)(.+?)(\.s3([.-][a-z-]+-\d)?)?\.localhost(\..+)?"
)
CONTROL_TAGS = "/v20180820/tags/"
CONTROL_OPERATIONS = {
    "GET": "ListTagsForResource",
    "POST": "TagResource",
    "DELETE": "UntagResource",
}
ASSOCIATIONS = re.compile(r"/clusters/([^/]+)/pod-identity-associations(?:/([^/]+))?")
# By the method, and by whether the path names one association.
ASSOCIATION_OPERATIONS = {
    ("POST", False): "CreatePodIdentityAssociation",
    ("GET", False): "ListPodIdentityAssociations",
    ("GET", True): "DescribePodIdentityAssociation",
    ("POST", True): "UpdatePodIdentityAssociation",
    ("DELETE", True): "DeletePodIdentityAssociation",
}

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
SETTING_OF = {name: part for (_, part), name in (SETTING_OPERATIONS | ENTRY_OPERATIONS).items()}
SETTING_OPERATIONS |= {("GET", part): f"ListBucket{noun}s" for part, noun in CONFIGURATIONS.items()}
BUCKET_OPERATIONS = SETTING_OPERATIONS | {
    ("PUT", ""): "CreateBucket",
    ("HEAD", ""): "HeadBucket",
    ("DELETE", ""): "DeleteBucket",
    ("GET", ""): "ListObjects",
    ("POST", ""): "PostObject",
    ("OPTIONS", ""): "Preflight",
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
ARGUMENT = re.compile(
    r"x-.*|prefix|delimiter|(.*-)?marker|max-.*|encoding-type|continuation-token|fetch-owner"
    r"|start-after|versionId|response-.*|AWSAccessKeyId|Signature|Expires",
    re.IGNORECASE,
)


def _bucket_in(host: str) -> str | None:
    """The bucket that the host name starts with: any under `localhost`, else one that exists."""
    name = host.partition(":")[0]
    if "." not in name or name.rpartition(".")[2].isdecimal():
        return None
    if local := LOCAL_BUCKET_HOST.fullmatch(name):
        return local[1]
    while name := name.rpartition(".")[0]:
        if backend.find_bucket(name):
            return name
    return None


def _route_s3(call: Call, path: str) -> None:
    bucket, _, key = path[1:].partition("/")
    if in_host := _bucket_in(call.headers.get("host", "")):
        bucket, key, call.bucket_in_host = in_host, path[1:], True
    call.resource = unquote(bucket)
    call.params.pop("Key", None)
    parts = [name for name in call.params if not ARGUMENT.fullmatch(name)]
    if key:
        call.params["Key"] = unquote(key)
        part = next((name for name in parts if name in OBJECT_PARTS), "")
        call.operation = OBJECT_OPERATIONS.get((call.method, part), "UnknownSubresource")
        if "x-amz-copy-source" in call.headers or "x-amz-copy-source" in call.params:
            call.operation = COPIES.get(call.operation, call.operation)
    elif not bucket:
        call.operation = "ListBuckets"
    elif "id" in parts:
        entry = (call.method, "&".join(name for name in parts if name != "id"))
        call.operation = ENTRY_OPERATIONS.get(entry, "UnknownSubresource")
    else:
        call.operation = BUCKET_OPERATIONS.get((call.method, "&".join(parts)), "UnknownSubresource")
    if call.method == "OPTIONS":
        # S3 does not authenticate it, though its URL may be a presigned one.
        call.operation, call.access_key = "Preflight", None
    elif call.operation == "PostObject":
        call.form = browser_forms.parse(call.headers.get("content-type", ""), call.body)
        if call.form and call.access_key is None:
            _identify(
                call,
                call.form.fields.get("x-amz-credential"),
                call.form.fields.get("awsaccesskeyid"),
            )


def _route_sqs(call: Call, path: str) -> None:
    if target := call.headers.get("x-amz-target"):
        with suppress(ValueError, TypeError):
            call.params = dict(orjson.loads(call.body))
        call.operation = target.rpartition(".")[2]
    else:
        call.params.update(parse_qsl(call.body.decode(errors="replace"), keep_blank_values=True))
        call.params, call.is_sqs_query = query_protocol.sqs_request(call.params), True
        call.operation = str(call.params.pop("Action", ""))
    if QUEUE_PATH.fullmatch(path) and "QueueName" not in call.params:
        call.params.setdefault("QueueUrl", call.endpoint + path)
    *rest, name = str(call.params.get("QueueUrl", "")).rstrip("/").split("/")
    owner = rest[-1] if rest else call.params.get("QueueOwnerAWSAccountId", call.account)
    if name := name or call.params.get("QueueName", ""):
        call.resource = backend.arn("sqs", call.region, owner, name)


def _route_sns(call: Call) -> None:
    call.params.update(parse_qsl(call.body.decode(errors="replace"), keep_blank_values=True))
    call.operation = call.params.get("Action", "")
    if call.operation == "CreateTopic":
        call.resource = backend.arn("sns", call.region, call.account, call.params.get("Name", ""))
    for name in ("TargetArn", "TopicArn", "ResourceArn", "SubscriptionArn"):
        call.resource = call.params.get(name, call.resource)


def _route_iam(call: Call) -> None:
    call.params.update(parse_qsl(call.body.decode(errors="replace"), keep_blank_values=True))
    call.operation = call.params.get("Action", "")
    call.resource = call.params.get("RoleName", "")


def _route_eks(call: Call, path: str) -> None:
    """Only Pod Identity has rules. EKS's other calls go to moto."""
    if not (found := ASSOCIATIONS.fullmatch(path)):
        return
    cluster, association = found.groups()
    with suppress(ValueError, TypeError):
        call.params.update(orjson.loads(call.body))
    call.params |= {"clusterName": cluster} | (
        {"associationId": association} if association else {}
    )
    call.operation = ASSOCIATION_OPERATIONS.get((call.method, bool(association)), "")
    call.resource = backend.arn("eks", call.region, call.account, f"cluster/{cluster}")


def _route_json(call: Call) -> None:
    with suppress(ValueError, TypeError):
        call.params = dict(orjson.loads(call.body))
        call.operation = call.headers.get("x-amz-target", "").rpartition(".")[2]


def _route_kms(call: Call) -> None:
    _route_json(call)
    call.resource = str(call.params.get("KeyId") or call.params.get("TargetKeyId", ""))


def _identify(call: Call, credential: str | None, older_key: str | None) -> None:
    """Takes the caller from a credential of signature version 4, or from the key of version 2."""
    if found := CREDENTIAL.search(credential or ""):
        call.access_key, call.region, call.service = found.groups()
        call.signature_version = 4
    elif older_key:
        call.access_key, call.signature_version = older_key, 2
    call.account = call.headers.get("x-moto-account-id") or backend.account_of(
        call.access_key or ""
    )


def _service_without_credential(call: Call, path: str) -> str:
    """Signature version 4 names the service. Without it, the request's shape must."""
    is_query = "Action" in call.params or (call.is_form and b"Action=" in call.body)
    if call.headers.get("x-amz-target", "").startswith("AmazonSQS."):
        return "sqs"
    if QUEUE_PATH.fullmatch(path) and is_query:
        return "sqs"
    if path == CERTIFICATE_PATH or (path, call.params.get("Action")) == ("/", "Unsubscribe"):
        return "sns"
    is_for_root = (path, call.method) == ("/", "POST") and not _bucket_in(
        call.headers.get("host", "")
    )
    return "unsigned" if is_for_root or path.startswith("/moto-api") else "s3"


def route(state: State, method: str, target: str, headers: Mapping[str, str], body: bytes) -> Call:
    path, _, query = target.partition("?")
    params = dict(parse_qsl(query, keep_blank_values=True))
    call = Call(state, "", "", "", "us-east-1", "", params, method, target, headers, body)
    call.access_key = call.signature_version = None
    signed = headers.get("authorization", "")
    older_key = signed[4:].partition(":")[0] if signed.startswith("AWS ") else None
    _identify(
        call, signed or params.get("X-Amz-Credential"), older_key or params.get("AWSAccessKeyId")
    )
    service = call.service = call.service or _service_without_credential(call, path)
    if path == CERTIFICATE_PATH:
        call.operation = "GetSigningCertificate"
    elif service == "sns" and call.access_key is None:  # The link in an envelope needs no keys.
        call.region, call.account, _ = backend.split_arn(params.get("SubscriptionArn", ""))
        _route_sns(call)
    elif service == "s3" and path.startswith("/v20180820/"):
        call.service = "s3control"
        if path.startswith(CONTROL_TAGS):
            call.operation = CONTROL_OPERATIONS.get(method, "")
            call.resource = unquote(path).rpartition(":")[2]
    elif service == "s3":
        _route_s3(call, path)
    elif service == "sqs":
        _route_sqs(call, path)
    elif service == "sns":
        _route_sns(call)
    elif service == "kms":
        _route_kms(call)
    elif service == "monitoring":
        _route_json(call)
    elif service == "iam":
        _route_iam(call)
    elif service == "eks":
        _route_eks(call, path)
    return call
