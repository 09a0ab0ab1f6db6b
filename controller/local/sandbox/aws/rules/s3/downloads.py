"""Reading an object: whole, by range or by part, and out of an archive."""

import re
import time
from typing import Any

from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.s3 import (
    checksums,
    events,
    expiration,
    metadata,
    multipart,
    object_encryption,
    object_lock,
    preconditions,
    uploads,
    wire,
)
from setpoint.controller.local.sandbox.aws.stores.objects import Checksum, Version

book = Book()
TAG_COUNT = "x-amz-tagging-count"
_RANGE = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})")


def _range(text: str, size: int) -> range | None:
    """The bytes that the header asks for. None if it is malformed, since S3 then ignores it."""
    if not (found := _RANGE.fullmatch(text)) or not (found[1] or found[2]):
        return None
    first, last = found.groups()
    if first and last and int(first) > int(last):
        return None
    if first:
        wanted = range(int(first), min(size, int(last or size) + 1))
    else:
        wanted = range(max(0, size - int(last)), size)
    if not wanted:
        message = "The requested range is not satisfiable"
        raise Refusal("InvalidRange", message, 416, RangeRequested=text, ActualObjectSize=size)
    return wanted


def _part(call: Call, version: Version) -> tuple[range, Checksum | None]:
    """The bytes and the checksum of one part. An object that was put whole has one part."""
    if "range" in call.headers:
        raise wire.invalid_request(
            "Cannot specify both Range header and partNumber query parameter"
        )
    number, count = multipart.part_number(call), len(version.parts) or 1
    if number > count:
        message = "The requested partnumber is not satisfiable"
        raise Refusal(
            "InvalidPartNumber", message, 416, PartNumberRequested=number, ActualPartCount=count
        )
    if not version.parts:
        return range(len(version.data)), version.checksum
    start, part = sum(one.size for one in version.parts[: number - 1]), version.parts[number - 1]
    checksum = None
    if part.checksum and _is_composite(version):
        checksum = part.checksum._replace(type=multipart.COMPOSITE)
    return range(start, start + part.size), checksum


def _is_composite(version: Version) -> bool:
    return version.checksum is not None and version.checksum.type == multipart.COMPOSITE


def _version_headers(bucket: Any, version: Version) -> dict[str, str]:
    return {"Last-Modified": wire.http_date(version.modified)} | wire.version_header(
        bucket, version
    )


def _overrides(call: Call) -> dict[str, str]:
    asked = {name: call.params.get(f"response-{name}") for name in metadata.CONTENT_HEADERS}
    found = {name: value for name, value in asked.items() if value}
    if found and call.access_key is None:
        raise wire.invalid_request(
            "Request specific response headers cannot be used for anonymous GET requests."
        )
    for name, value in found.items():
        if max(value) > "\xff":
            message = "Header value cannot be represented using ISO-8859-1."
            raise wire.invalid_argument(message, f"response-{name}", value)
    return {name: metadata.as_header_value(value) for name, value in found.items()}


def _object_headers(call: Call, bucket: Any, version: Version) -> dict[str, str]:
    stored = (version.headers | _overrides(call)).items()
    headers = {name if name.startswith("x-amz-") else name.title(): text for name, text in stored}
    headers |= version.encryption
    headers |= {"Accept-Ranges": "bytes"} | object_lock.as_headers(version)
    if "versionId" not in call.params:
        headers |= expiration.as_headers(bucket, version)
    if version.storage_class != "STANDARD":
        headers["x-amz-storage-class"] = version.storage_class
    if version.tags:
        headers[TAG_COUNT] = str(len(version.tags))
    if version.restored_until:
        expiry = wire.http_date(version.restored_until)
        headers["x-amz-restore"] = f'ongoing-request="false", expiry-date="{expiry}"'
    return headers


@book.on("s3:GetObject", "s3:HeadObject")
def a_download_is_conditional_and_may_be_partial(call: Call) -> Reply:
    """A range is cut to fit, and a malformed one is ignored. Only whole data has a checksum.

    Behind a delete marker a key is NoSuchKey, and the marker itself is MethodNotAllowed.
    """
    bucket, version = wire.version_of(call)
    if call.method == "GET":
        message = "The operation is not valid for the object's storage class"
        uploads.check_not_archived(version, message)
    object_encryption.check_readable(call, version)
    headers, size = {"ETag": version.etag} | _version_headers(bucket, version), len(version.data)
    if (unmet := preconditions.first_unmet(call, version)) in preconditions.UNCHANGED:
        return Reply(304, headers=headers)
    if unmet:
        raise preconditions.failed(unmet)
    headers |= _object_headers(call, bucket, version)
    if "partNumber" in call.params:
        wanted, checksum = _part(call, version)
        headers |= {"x-amz-mp-parts-count": str(len(version.parts))} if version.parts else {}
    else:
        wanted = _range(call.headers.get("range", ""), size) or range(0)
        checksum = version.checksum if len(wanted) in (0, size) else None
    if call.headers.get("x-amz-checksum-mode", "").upper() == "ENABLED":
        headers |= checksums.as_headers(checksum)
    if not wanted:
        return Reply(200, version.data, headers | {"Content-Length": str(size)})
    headers["Content-Range"] = f"bytes {wanted.start}-{wanted.stop - 1}/{size}"
    headers["Content-Length"] = str(len(wanted))
    return Reply(206, version.data[wanted.start : wanted.stop], headers)


@book.on("s3:GetObjectAttributes")
def only_the_attributes_asked_for_are_given(call: Call) -> Reply:
    """Parts are listed one by one only if the object's checksum is made of theirs."""
    bucket, version = wire.version_of(call)
    object_encryption.check_readable(call, version)
    parts: dict[str, Any] = {"PartsCount": len(version.parts)}
    if _is_composite(version):
        marker, most = (call.headers.get(f"x-amz-{n}") for n in ("part-number-marker", "max-parts"))
        parts |= multipart.page_of_parts(list(version.parts), marker, most)
    checksum = checksums.as_elements(version.checksum)
    attributes = {
        "ETag": version.etag.strip('"'),
        "Checksum": {name: value.partition("-")[0] for name, value in checksum.items()},
        "ObjectParts": parts if version.parts else None,
        "StorageClass": version.storage_class,
        "ObjectSize": len(version.data),
    }
    asked = re.findall(r"\w+", call.headers.get("x-amz-object-attributes", ""))
    content = {name: value for name, value in attributes.items() if name in asked}
    return wire.reply("GetObjectAttributesResponse", content, _version_headers(bucket, version))


@book.on("s3:RestoreObject")
def an_archived_object_is_read_after_a_restore(call: Call) -> Reply:
    """An object in GLACIER or DEEP_ARCHIVE needs a restore, which ends at once with both events."""
    bucket, version = wire.version_of(call)
    if version.storage_class not in uploads.ARCHIVES:
        message = "Restore is not allowed for the object's current storage class"
        raise Refusal("InvalidObjectState", message, 403, StorageClass=version.storage_class)
    days = wire.whole_number(call.xml.findtext("Days"), "Days", 1)
    status = 200 if version.restored_until else 202
    version.restored_until = expiration.midnight_after(time.time(), min(days, 30_000))
    events.announce(bucket, "ObjectRestore:Post", version, call)
    events.announce(bucket, "ObjectRestore:Completed", version, call)
    return Reply(status)
