"""Storing an object in one request: by PUT, by a browser's form, or as a copy."""

from typing import Any
from urllib.parse import unquote, unquote_plus, urlencode, urlsplit

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply, timestamp, xml_reply
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.s3 import (
    acls,
    checksums,
    events,
    expiration,
    metadata,
    object_encryption,
    object_lock,
    object_tags,
    preconditions,
    wire,
)
from setpoint.controller.local.sandbox.aws.rules.s3.bucket_settings import has_own_encryption
from setpoint.controller.local.sandbox.aws.rules.s3.metadata import REDIRECT
from setpoint.controller.local.sandbox.aws.stores.objects import NULL, Version

book = Book()
ARCHIVES = ("GLACIER", "DEEP_ARCHIVE")
STORAGE_CLASSES = (
    *ARCHIVES, "STANDARD", "REDUCED_REDUNDANCY", "STANDARD_IA", "ONEZONE_IA",
    "INTELLIGENT_TIERING", "GLACIER_IR",
)  # fmt: skip
MOST_KEY_BYTES = 1024


def draft(call: Call, bucket: Any) -> Version:
    """The object that the request's headers describe, without its data."""
    default_class = backend.kept(bucket).get("storageClass", "STANDARD")
    key, storage_class = call.params["Key"], call.headers.get("x-amz-storage-class", default_class)
    if (size := len(key.encode())) > MOST_KEY_BYTES:
        message = "Your key is too long"
        raise Refusal("KeyTooLongError", message, Size=size, MaxSizeAllowed=MOST_KEY_BYTES)
    if storage_class not in STORAGE_CLASSES:
        message = "The storage class you specified is not valid"
        raise Refusal("InvalidStorageClass", message, StorageClassRequested=storage_class)
    retention, legal_hold = object_lock.for_upload(call, bucket)
    return Version(
        key,
        headers=metadata.to_store(call),
        encryption=object_encryption.for_upload(call, bucket),
        storage_class=storage_class,
        tags=object_tags.sent(call),
        grants=acls.for_upload(call, bucket),
        retention=retention,
        legal_hold=legal_hold,
    )


def store(bucket: Any, version: Version, event: str, call: Call | None) -> dict[str, str]:
    """Stores and announces a new object. Returns the headers that each kind of upload answers."""
    version.etag = version.etag or object_encryption.etag(version.data, version.encryption)
    version.checksum = version.checksum or checksums.compute(checksums.DEFAULT, version.data)
    backend.objects(bucket).add(version, bucket.is_versioned)
    events.announce(bucket, f"ObjectCreated:{event}", version, call)
    named = {} if version.id == NULL else wire.version_header(bucket, version)
    return named | version.encryption | expiration.as_headers(bucket, version)


def put_for_service(bucket: Any, key: str, data: bytes) -> Version:
    """Stores what another service writes, such as an export or a query's results."""
    encryption = {object_encryption.METHOD: "AES256"}
    headers = dict(metadata.UNTYPED)
    store(
        bucket, version := Version(key, data, headers=headers, encryption=encryption), "Put", None
    )
    return version


def _upload(call: Call, event: str) -> tuple[Version, dict[str, str]]:
    bucket = backend.bucket_of(call)
    version = draft(call, bucket)
    version.data, version.checksum = call.body, checksums.verified(call)
    has_digest = version.checksum or "content-md5" in call.headers
    if (version.retention or version.legal_hold) and not (has_digest or call.form):
        raise wire.invalid_request(
            "Content-MD5 OR x-amz-checksum- HTTP header is required for Put Object requests with "
            "Object Lock parameters"
        )
    preconditions.check_write(call, backend.objects(bucket).current(version.key))
    headers = store(bucket, version, event, call)
    return version, headers | {"ETag": version.etag} | checksums.as_headers(version.checksum)


@book.on("s3:PutObject")
def an_upload_is_checked_before_it_is_stored(call: Call) -> Reply:
    """An upload's digests must fit, and its If-Match or If-None-Match hold.

    Without a checksum it gets a CRC64NVME. While versioning is off or suspended, it replaces the
    version named "null" and no other.
    """
    return Reply(headers=_upload(call, "Put")[1])


@book.on("s3:PostObject")
def a_form_chooses_its_answer(call: Call) -> Reply:
    """A form gets 204, its `success_action_status`, or its `success_action_redirect`."""
    fields, (version, headers) = call.form.fields if call.form else {}, _upload(call, "Post")
    headers["Location"] = wire.location(call, version.key)
    target = urlsplit(fields.get("success_action_redirect") or fields.get("redirect", ""))
    if target.scheme and target.netloc:
        result = urlencode({"bucket": call.resource, "key": version.key, "etag": version.etag})
        query = "&".join(filter(None, (target.query, result)))
        location = metadata.as_header_value(target._replace(query=query).geturl())
        return Reply(303, headers=headers | {"Location": location})
    if (status := fields.get("success_action_status")) != "201":
        return Reply(200 if status == "200" else 204, headers=headers)
    place = {"Location": headers["Location"], "Bucket": call.resource, "Key": version.key}
    created = xml_reply("PostResponse", place | {"ETag": version.etag})
    return Reply(201, created.body, {**created.headers, **headers})


def source_named(call: Call) -> tuple[str, str, str | None]:
    """The bucket, the key and the version ID in a copy's header."""
    path, _, version_id = call.headers.get("x-amz-copy-source", "").partition("?versionId=")
    name, _, key = unquote_plus(path).removeprefix("/").partition("/")
    return name, key, unquote(version_id) or None


def source_of(call: Call) -> Version:
    """The version that a copy reads, if its conditions hold."""
    name, key, version_id = source_named(call)
    if not key:
        header = "x-amz-copy-source"
        raise wire.invalid_argument("Invalid copy source object key", header, header)
    bucket = backend.bucket_named(name)
    if call.headers.get("x-amz-source-expected-bucket-owner") not in (None, bucket.account_id):
        raise wire.denied()
    source = wire.find_version(bucket, key, version_id)
    if source.is_delete_marker and version_id:
        raise wire.invalid_request(
            "The source of a copy request may not specifically refer to a delete marker by "
            "version id."
        )
    if source.is_delete_marker:
        raise wire.no_such_key(key)
    object_encryption.check_readable(call, source, "x-amz-copy-source-server-side-encryption")
    check_not_archived(source, "Operation is not valid for the source object's storage class")
    if unmet := preconditions.first_unmet(call, source, "x-amz-copy-source-"):
        raise preconditions.failed(f"x-amz-copy-source-{unmet}")
    return source


def source_header(source: Version) -> dict[str, str]:
    return {} if source.id == NULL else {"x-amz-copy-source-version-id": source.id}


def check_not_archived(version: Version, message: str) -> None:
    if version.storage_class in ARCHIVES and not version.restored_until:
        raise Refusal("InvalidObjectState", message, 403, StorageClass=version.storage_class)


def replaces(call: Call, what: str) -> bool:
    """Whether a copy takes its `metadata` or its `tagging` from the request."""
    header = f"x-amz-{what}-directive"
    if (directive := call.headers.get(header, "COPY")) not in ("COPY", "REPLACE"):
        raise wire.invalid_argument(f"Unknown {what} directive.", header, directive)
    return directive == "REPLACE"


def _changes_something(call: Call, source: Version, copy: Version) -> bool:
    named = (
        "x-amz-storage-class",
        REDIRECT,
        object_encryption.METHOD,
        object_encryption.CUSTOMER_MD5,
    )
    return (
        replaces(call, "metadata")
        or any(name in call.headers for name in named)
        or copy.encryption != source.encryption
        or has_own_encryption(backend.bucket_of(call))
        or source.restored_until is not None
    )


@book.on("s3:CopyObject")
def a_copy_takes_metadata_and_tags_along(call: Call) -> Reply:
    """A copy keeps its source's metadata and tags, unless a directive replaces them.

    Its storage class, ACL and encryption are new. Copying an object onto itself must change
    something.
    """
    bucket = backend.bucket_of(call)
    source, copy = source_of(call), draft(call, bucket)
    current = backend.objects(bucket).current(copy.key)
    if source is current and not (source_named(call)[2] or _changes_something(call, source, copy)):
        raise wire.invalid_request(
            "This copy request is illegal because it is trying to copy an object to itself without "
            "changing the object's metadata, storage class, website redirect location or "
            "encryption attributes."
        )
    preconditions.check_write(call, current)
    if not replaces(call, "metadata"):
        redirect = {name: value for name, value in copy.headers.items() if name == REDIRECT}
        copy.headers = {k: v for k, v in source.headers.items() if k != REDIRECT} | redirect
    if not replaces(call, "tagging"):
        copy.tags = dict(source.tags)
    usual = source.checksum.algorithm if source.checksum else checksums.DEFAULT
    algorithm = checksums.algorithm(call.headers.get("x-amz-checksum-algorithm", usual))
    copy.data, copy.checksum = source.data, checksums.compute(algorithm, source.data)
    headers = (
        store(bucket, copy, "Copy", call)
        | wire.version_header(bucket, copy)
        | source_header(source)
    )
    result = {"LastModified": timestamp(copy.modified), "ETag": copy.etag}
    return wire.reply("CopyObjectResult", result | checksums.as_elements(copy.checksum), headers)
