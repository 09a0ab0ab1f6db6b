"""What S3's rules share: common refusals, the shape of replies, and the version a call names."""

import hashlib
from email.utils import formatdate
from typing import Any
from urllib.parse import quote

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import XML, Call, Refusal, Reply, to_xml
from setpoint.controller.local.sandbox.aws.stores.objects import Version, is_version_id

_PROLOG = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NAMESPACE = 'xmlns="http://s3.amazonaws.com/doc/2006-03-01/"'


def reply(root: str, content: Any, headers: dict[str, str] | None = None) -> Reply:
    body = _PROLOG + to_xml({f"{root} {_NAMESPACE}": content})
    return Reply(200, body.encode(), XML | (headers or {}))


def invalid_argument(message: str, name: str, value: object = None) -> Refusal:
    return Refusal("InvalidArgument", message, ArgumentName=name, ArgumentValue=value)


def invalid_request(message: str) -> Refusal:
    return Refusal("InvalidRequest", message)


def denied(message: str = "Access Denied", **details: object) -> Refusal:
    return Refusal("AccessDenied", message, 403, **details)


def unsupported_header(name: str, **details: object) -> Refusal:
    message = "A header you provided implies functionality that is not implemented"
    return Refusal("NotImplemented", message, 501, Header=name, **details)


def no_such_key(key: str) -> Refusal:
    return Refusal("NoSuchKey", "The specified key does not exist.", 404, Key=key)


def no_such_version(key: str, version_id: str) -> Refusal:
    message = "The specified version does not exist."
    return Refusal("NoSuchVersion", message, 404, Key=key, VersionId=version_id)


def whole_number(text: str | None, name: str, default: int) -> int:
    if not text:
        return default
    if not (text.isascii() and text.isdecimal() and len(text) <= 10):
        raise invalid_argument(
            f"Provided {name} not an integer or within integer range", name, text
        )
    return int(text)


def http_date(seconds: float) -> str:
    return formatdate(seconds, usegmt=True)


def owner_id(account: str) -> str:
    """The account's canonical user ID. A bucket's owner owns its objects too."""
    return hashlib.sha256(account.encode()).hexdigest()


def location(call: Call, key: str) -> str:
    path = "" if call.bucket_in_host else f"/{call.resource}"
    return f"{call.endpoint}{path}/{quote(key, safe='')}"


def check_version_id(bucket: Any, version_id: str | None) -> None:
    is_possible = version_id in (None, "null") or bucket.versioning_status
    if version_id is not None and not (is_possible and is_version_id(version_id)):
        raise invalid_argument("Invalid version id specified", "versionId", version_id)


def version_header(bucket: Any, version: Version) -> dict[str, str]:
    return {"x-amz-version-id": version.id} if bucket.versioning_status else {}


def find_version(bucket: Any, key: str, version_id: str | None) -> Version:
    """Returns the version with that ID or else the newest, which may be a delete marker."""
    check_version_id(bucket, version_id)
    if version := backend.objects(bucket).find(key, version_id):
        return version
    raise no_such_version(key, version_id) if version_id else no_such_key(key)


def version_of(call: Call) -> tuple[Any, Version]:
    """Returns the bucket and the version that the call names. A delete marker is refused."""
    bucket, version_id = backend.bucket_of(call), call.params.get("versionId")
    version = find_version(bucket, call.params["Key"], version_id)
    if not version.is_delete_marker:
        return bucket, version
    refusal = no_such_key(version.key)
    if version_id or call.method not in ("GET", "HEAD") or "tagging" in call.params:
        message = "The specified method is not allowed against this resource."
        refusal = Refusal(
            "MethodNotAllowed", message, 405, Method=call.method, ResourceType="DeleteMarker"
        )
        refusal.headers["Allow"] = "DELETE"
    refusal.headers |= {"x-amz-delete-marker": "true"} | version_header(bucket, version)
    raise refusal
