"""Work out the service, operation, caller and resource of an HTTP request."""

import re
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import parse_qsl, unquote

import orjson

from setpoint.controller.local.sandbox.aws import (
    backend,
    browser_forms,
    query_protocol,
    s3_operations,
)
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


def _bucket_in(host: str) -> str | None:
    """Returns the bucket that starts the host name. It must exist, except under `localhost`."""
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
    if key:
        is_copy = "x-amz-copy-source" in call.headers or "x-amz-copy-source" in call.params
        call.operation = s3_operations.on_object(call.method, call.params, is_copy=is_copy)
        call.params["Key"] = unquote(key)
    elif bucket:
        call.operation = s3_operations.on_bucket(call.method, call.params)
    else:
        call.operation = "ListBuckets"
    if call.method == "OPTIONS":
        # S3 does not authenticate it, though its URL may be a presigned one.
        call.operation, call.access_key = "Preflight", None
    elif call.operation == "PostObject":
        call.form = browser_forms.parse(call.headers.get("content-type", ""), call.body)
        if call.form and call.access_key is None:
            fields = call.form.fields
            _identify(call, fields.get("x-amz-credential"), fields.get("awsaccesskeyid"))


def _read_form(call: Call) -> None:
    call.params.update(parse_qsl(call.body.decode(errors="replace"), keep_blank_values=True))
    call.operation = call.params.get("Action", "")


def _read_json(call: Call) -> None:
    with suppress(ValueError, TypeError):
        call.params = dict(orjson.loads(call.body))
        call.operation = call.headers.get("x-amz-target", "").rpartition(".")[2]


def _route_sqs(call: Call, path: str) -> None:
    if target := call.headers.get("x-amz-target"):
        with suppress(ValueError, TypeError):
            call.params = dict(orjson.loads(call.body))
        call.operation = target.rpartition(".")[2]
    else:
        _read_form(call)
        call.params, call.is_sqs_query = query_protocol.sqs_request(call.params), True
        call.params.pop("Action", None)
    if QUEUE_PATH.fullmatch(path) and "QueueName" not in call.params:
        call.params.setdefault("QueueUrl", call.endpoint + path)
    *rest, name = str(call.params.get("QueueUrl", "")).rstrip("/").split("/")
    owner = rest[-1] if rest else call.params.get("QueueOwnerAWSAccountId", call.account)
    if name := name or call.params.get("QueueName", ""):
        call.resource = backend.arn("sqs", call.region, owner, name)


def _route_sns(call: Call) -> None:
    _read_form(call)
    if call.operation == "CreateTopic":
        call.resource = backend.arn("sns", call.region, call.account, call.params.get("Name", ""))
    for name in ("TargetArn", "TopicArn", "ResourceArn", "SubscriptionArn"):
        call.resource = call.params.get(name, call.resource)


def _route_iam(call: Call) -> None:
    _read_form(call)
    call.resource = call.params.get("RoleName", "")


def _route_eks(call: Call, path: str) -> None:
    """Routes Pod Identity's calls. EKS's others have no rules, and go to moto."""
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


def _route_kms(call: Call) -> None:
    _read_json(call)
    call.resource = str(call.params.get("KeyId") or call.params.get("TargetKeyId", ""))


def _identify(call: Call, credential: str | None, version_2_key: str | None) -> None:
    """Takes the caller from a credential of signature version 4, or from the key of version 2."""
    if found := CREDENTIAL.search(credential or ""):
        call.access_key, call.region, call.service = found.groups()
        call.signature_version = 4
    elif version_2_key:
        call.access_key, call.signature_version = version_2_key, 2
    call.account = call.headers.get("x-moto-account-id") or backend.account_of(
        call.access_key or ""
    )


def _service_without_credential(call: Call, path: str) -> str:
    """Guesses the service from the request, where no signature names it."""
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
    version_2_key = signed[4:].partition(":")[0] if signed.startswith("AWS ") else None
    _identify(
        call,
        signed or params.get("X-Amz-Credential"),
        version_2_key or params.get("AWSAccessKeyId"),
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
        _read_json(call)
    elif service == "iam":
        _route_iam(call)
    elif service == "eks":
        _route_eks(call, path)
    return call
