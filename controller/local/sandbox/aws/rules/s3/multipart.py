"""Multipart uploads."""

import hashlib
import re
import time
from base64 import b64decode
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import (
    Call,
    Refusal,
    Reply,
    malformed_xml,
    timestamp,
)
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.s3 import (
    checksums,
    object_encryption,
    preconditions,
    uploads,
    wire,
)
from setpoint.controller.local.sandbox.aws.stores.objects import Checksum, Part, Upload

book = Book()
LEAST_PART_BYTES, MOST_PARTS, PAGE = 5 * 1024 * 1024, 10_000, 1000
COMPOSITE, FULL_OBJECT = "COMPOSITE", "FULL_OBJECT"
_RANGE = "x-amz-copy-source-range"


def _upload_of(call: Call) -> tuple[Any, Upload]:
    bucket, upload_id = backend.bucket_of(call), call.params["uploadId"]
    upload = backend.objects(bucket).uploads.get(upload_id)
    if upload and upload.draft.key == call.params["Key"]:
        return bucket, upload
    raise Refusal(
        "NoSuchUpload",
        "The specified upload does not exist. The upload ID may be invalid, or the upload may have "
        "been aborted or completed.",
        404,
        UploadId=upload_id,
    )


def part_number(call: Call) -> int:
    text = call.params.get("partNumber", "")
    if not re.fullmatch(r"[0-9]{1,5}", text) or not 1 <= int(text) <= MOST_PARTS:
        message = f"Part number must be an integer between 1 and {MOST_PARTS}, inclusive"
        raise wire.invalid_argument(message, "partNumber", text)
    return int(text)


def described(bucket: Any, upload: Upload) -> dict[str, Any]:
    """Returns the elements that ListMultipartUploads and ListParts both give for an upload."""
    owner = {"ID": wire.owner_id(bucket.account_id)}
    return {
        "UploadId": upload.id,
        "Initiator": owner | {"DisplayName": bucket.account_id},
        "Owner": owner,
        "StorageClass": upload.draft.storage_class,
        "ChecksumAlgorithm": upload.checksum and upload.checksum.algorithm,
        "ChecksumType": upload.checksum and upload.checksum.type,
    }


def _checksum_to_use(call: Call) -> Checksum | None:
    name, kind = (call.headers.get(f"x-amz-checksum-{what}") for what in ("algorithm", "type"))
    if not name:
        if kind:
            raise wire.invalid_request(
                "The x-amz-checksum-type header can only be used with the "
                "x-amz-checksum-algorithm header."
            )
        return None
    name = checksums.algorithm(name)
    kinds = [COMPOSITE] * (name != "CRC64NVME") + [FULL_OBJECT] * name.startswith("CRC")
    if kind and kind not in kinds:
        raise wire.invalid_request(
            f"The {kind} checksum type cannot be used with the {name.lower()} checksum algorithm."
        )
    return Checksum(name, "", kind or kinds[0])


@book.on("s3:CreateMultipartUpload")
def an_upload_starts_with_the_objects_settings(call: Call) -> Reply:
    """An upload's start fixes its metadata, tags, encryption and checksum type, with no event."""
    bucket = backend.bucket_of(call)
    store, draft = backend.objects(bucket), uploads.draft(call, bucket)
    current = store.find(draft.key)
    upload = Upload(
        store.new_id(), draft, _checksum_to_use(call), current.order if current else None
    )
    store.uploads[upload.id], headers = upload, dict(draft.encryption)
    if upload.checksum:
        headers["x-amz-checksum-algorithm"] = upload.checksum.algorithm
        headers["x-amz-checksum-type"] = upload.checksum.type
    result = {"Bucket": bucket.name, "Key": draft.key, "UploadId": upload.id}
    return wire.reply("InitiateMultipartUploadResult", result, headers)


def _add_part(call: Call, upload: Upload, data: bytes) -> Part:
    number, encryption = part_number(call), upload.draft.encryption
    brought = object_encryption.customer_key(call).get(object_encryption.CUSTOMER_MD5)
    if brought != (expected := encryption.get(object_encryption.CUSTOMER_MD5)):
        raise wire.invalid_request(
            "The provided encryption parameters did not match the ones used originally."
            if brought and expected
            else "The multipart upload initiate requested encryption. Subsequent part requests "
            "must include the appropriate encryption parameters."
        )
    checksum = checksums.compute(upload.checksum.algorithm, data) if upload.checksum else None
    part = Part(number, len(data), object_encryption.etag(data, encryption), checksum, time.time())
    upload.parts[number] = part, data
    return part


@book.on("s3:UploadPart")
def a_part_brings_the_uploads_kind_of_checksum(call: Call) -> Reply:
    """Parts are numbered from 1 to 10,000, and a number that is sent again replaces its part."""
    (_, upload), given = _upload_of(call), checksums.verified(call)
    actual, expected = given.algorithm if given else "null", upload.checksum
    if expected and expected.algorithm != actual and (given or expected.type == COMPOSITE):
        raise wire.invalid_request(
            f"Checksum Type mismatch occurred, expected checksum Type: {expected.algorithm.lower()}"
            f", actual checksum Type: {actual.lower()}"
        )
    part = _add_part(call, upload, call.body)
    headers = checksums.as_headers(given or part.checksum, with_type=False)
    return Reply(headers={"ETag": part.etag} | upload.draft.encryption | headers)


def _copied_range(call: Call, data: bytes) -> bytes:
    if (text := call.headers.get(_RANGE)) is None:
        return data
    found = re.fullmatch(r"bytes=([0-9]{1,18})-([0-9]{1,18})", text)
    if not found or (first := int(found[1])) > (last := int(found[2])):
        raise wire.invalid_argument(
            f"The {_RANGE} value must be of the form bytes=first-last where first and last are the "
            "zero-based offsets of the first and last bytes to copy",
            _RANGE,
            text,
        )
    if first > len(data):
        raise wire.invalid_request("The specified copy range is invalid for the source object size")
    if last >= len(data):
        message = f"Range specified is not valid for source object of size: {len(data)}"
        raise wire.invalid_argument(message, _RANGE, text)
    return data[first : last + 1]


@book.on("s3:UploadPartCopy")
def a_copied_range_lies_within_its_source(call: Call) -> Reply:
    """A copied range names both ends, and unlike a download's is not cut to fit."""
    (_, upload), source = _upload_of(call), uploads.source_of(call)
    part = _add_part(call, upload, _copied_range(call, source.data))
    result = {"LastModified": timestamp(int(part.modified)), "ETag": part.etag}
    result |= checksums.as_elements(part.checksum, with_type=False)
    headers = uploads.source_header(source)
    return wire.reply("CopyPartResult", result, headers | upload.draft.encryption)


def _listed_part(upload: Upload, number: int, entry: Element) -> Part:
    etag, (part, _) = entry.findtext("ETag", "").strip('"'), upload.parts.get(number, (None, b""))
    given = {one.tag: one.text for one in entry if one.tag.startswith("Checksum")}
    actual = checksums.as_elements(part.checksum, with_type=False) if part else {}
    if part and upload.checksum and given and given.keys() != actual.keys():
        name = next(iter(given)).removeprefix("Checksum").lower()
        message = f"The {name} you specified for part {number} did not match what we received."
        raise Refusal("BadDigest", message)
    if not part or part.etag.strip('"') != etag or given not in ({}, actual):
        raise Refusal(
            "InvalidPart",
            "One or more of the specified parts could not be found.  The part may not have been "
            "uploaded, or the specified entity tag may not match the part's entity tag.",
            ETag=etag,
            PartNumber=number,
            UploadId=upload.id,
        )
    if upload.checksum and upload.checksum.type == COMPOSITE and not given:
        raise wire.invalid_request(
            f"The upload was created using a {upload.checksum.algorithm.lower()} checksum. The "
            "complete request must include the checksum for each part. It was missing for part "
            f"{number} in the request."
        )
    return part


def _listed_parts(call: Call, upload: Upload) -> list[Part]:
    if not call.body or not (entries := call.xml.findall("Part")):
        raise wire.invalid_request("You must specify at least one part")
    try:
        numbers = [int(entry.findtext("PartNumber", "")) for entry in entries]
    except ValueError:
        raise malformed_xml() from None
    if numbers != sorted(set(numbers)):
        message = (
            "The list of parts was not in ascending order. Parts must be ordered by part number."
        )
        raise Refusal("InvalidPartOrder", message, UploadId=upload.id)
    parts = [_listed_part(upload, *listed) for listed in zip(numbers, entries, strict=True)]
    for part in parts[:-1]:
        if part.size < LEAST_PART_BYTES:
            raise Refusal(
                "EntityTooSmall",
                "Your proposed upload is smaller than the minimum allowed size",
                ETag=part.etag.strip('"'),
                MinSizeAllowed=LEAST_PART_BYTES,
                PartNumber=part.number,
                ProposedSize=part.size,
            )
    return parts


def _whole_checksum(call: Call, upload: Upload, parts: list[Part], data: bytes) -> Checksum | None:
    if not upload.checksum:
        return None
    name, _, kind = upload.checksum
    whole, given = checksums.compute(name, data), checksums.claimed(call.headers)
    if kind == COMPOSITE:
        digests = b"".join(b64decode(part.checksum.value) for part in parts if part.checksum)
        whole = Checksum(name, f"{checksums.compute(name, digests).value}-{len(parts)}", kind)
    is_typed = kind == COMPOSITE or "x-amz-checksum-type" in call.headers
    if given and not (is_typed and given.value in (whole.value, whole.value.partition("-")[0])):
        raise checksums.mismatch(name.lower())
    return whole


@book.on("s3:CompleteMultipartUpload")
def the_listed_parts_become_one_object(call: Call) -> Reply:
    """The parts are listed in order, and all but the last have 5 MiB.

    Completing sends the upload's only event. With a condition, it fails if the key has been written
    since the upload started.
    """
    bucket, upload = _upload_of(call)
    store, key = backend.objects(bucket), upload.draft.key
    condition, newest = preconditions.check_write(call, store.current(key)), store.find(key)
    if condition and upload.replaces != (newest.order if newest else None):
        message = "The conditional request cannot succeed due to a conflicting operation against"
        raise Refusal(
            "ConditionalRequestConflict",
            f"{message} this resource.",
            409,
            Condition=condition,
            Key=key,
        )
    kind = upload.checksum.type if upload.checksum else "null"
    if call.headers.get("x-amz-checksum-type", kind) != kind:
        raise wire.invalid_request(
            f"The upload was created using the {kind} checksum mode. The complete request must use "
            "the same checksum mode."
        )
    parts = _listed_parts(call, upload)
    data = b"".join(upload.parts[part.number][1] for part in parts)
    if (size := call.headers.get("x-amz-mp-object-size", str(len(data)))) != str(len(data)):
        raise wire.invalid_request(
            f"The provided 'x-amz-mp-object-size' header value {size} does not match what was "
            f"computed: {len(data)}"
        )
    digest = hashlib.md5(b"".join(bytes.fromhex(part.etag.strip('"')) for part in parts))
    version = replace(upload.draft, data=data, etag=f'"{digest.hexdigest()}-{len(parts)}"')
    version.parts, version.checksum = tuple(parts), _whole_checksum(call, upload, parts, data)
    del store.uploads[upload.id]
    headers = uploads.store(bucket, version, "CompleteMultipartUpload", call)
    place = {"Location": wire.location(call, key), "Bucket": bucket.name, "Key": key}
    result = place | {"ETag": version.etag} | checksums.as_elements(version.checksum)
    return wire.reply("CompleteMultipartUploadResult", result, headers)


@book.on("s3:AbortMultipartUpload")
def an_aborted_upload_is_gone(call: Call) -> Reply:
    """Every call about an aborted or completed upload is NoSuchUpload."""
    bucket, upload = _upload_of(call)
    del backend.objects(bucket).uploads[upload.id]
    return Reply(204)


def page_of_parts(parts: list[Part], marker: str | None, most: str | None) -> dict[str, Any]:
    """The elements of one page, as ListParts and GetObjectAttributes both give them."""
    after = wire.whole_number(marker, "part-number-marker", 0)
    size = min(wire.whole_number(most, "max-parts", PAGE) or PAGE, PAGE)
    later = [part for part in parts if part.number > after]
    return {
        "PartNumberMarker": after,
        "NextPartNumberMarker": later[:size][-1].number if later else 0,
        "MaxParts": size,
        "IsTruncated": len(later) > size,
        "Part": [
            {"PartNumber": part.number, "Size": part.size}
            | {"ETag": part.etag, "LastModified": timestamp(int(part.modified))}
            | checksums.as_elements(part.checksum, with_type=False)
            for part in later[:size]
        ],
    }


@book.on("s3:ListParts")
def parts_are_listed_by_number(call: Call) -> Reply:
    """A page lists up to 1,000 parts, by number."""
    bucket, upload = _upload_of(call)
    parts = [part for _, (part, _) in sorted(upload.parts.items())]
    page = page_of_parts(parts, call.params.get("part-number-marker"), call.params.get("max-parts"))
    place = {"Bucket": bucket.name, "Key": upload.draft.key}
    return wire.reply("ListPartsResult", place | described(bucket, upload) | page)
