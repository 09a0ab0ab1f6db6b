"""Deleting objects and their versions."""

from typing import Any

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply, malformed_xml
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.s3 import events, object_lock, preconditions, wire
from setpoint.controller.local.sandbox.aws.stores.objects import NULL, Version, is_version_id

book = Book()
MOST_ENTRIES = 1000


def _bucket_of(call: Call) -> Any:
    bucket = backend.bucket_of(call)
    if object_lock.BYPASS in call.headers and not bucket.object_lock_enabled:
        message = f"{object_lock.BYPASS} is only applicable to Object Lock enabled buckets."
        raise wire.invalid_argument(message, object_lock.BYPASS)
    return bucket


def _delete(
    call: Call, bucket: Any, key: str, version_id: str | None, etag: str | None
) -> Version | None:
    """Returns the delete marker that it added, or the version that it removed, if any."""
    store = backend.objects(bucket)
    if etag:
        if not (current := store.find(key, version_id)):
            raise wire.no_such_key(key)
        if current.is_delete_marker or not preconditions.has_etag(current, etag):
            raise preconditions.failed("If-Match")
    if version_id is None and bucket.versioning_status:
        store.add(marker := Version(key, is_delete_marker=True), bucket.is_versioned)
        events.announce(bucket, "ObjectRemoved:DeleteMarkerCreated", marker, call)
        return marker
    if version := store.find(key, version_id or NULL):
        object_lock.check_deletable(call, version)
        store.remove(version)
    if version or (version_id is None and call.operation == "DeleteObjects"):
        events.announce(bucket, "ObjectRemoved:Delete", version or Version(key), call)
    return version


@book.on("s3:DeleteObject")
def a_versioned_key_gets_a_delete_marker(call: Call) -> Reply:
    """In a versioned bucket, deleting a key adds a delete marker, even if the key is missing.

    Only a version ID removes data, unless that is locked.
    """
    bucket, version_id = _bucket_of(call), call.params.get("versionId")
    for name in ("x-amz-if-match-size", "x-amz-if-match-last-modified-time"):
        if name in call.headers:
            raise wire.unsupported_header(name)
    wire.check_version_id(bucket, version_id)
    version = _delete(call, bucket, call.params["Key"], version_id, call.headers.get("if-match"))
    headers = wire.version_header(bucket, version or Version("", id=version_id or NULL))
    if version and version.is_delete_marker:
        headers["x-amz-delete-marker"] = "true"
    return Reply(204, headers=headers)


@book.on("s3:DeleteObjects")
def each_entry_is_deleted_or_listed_as_an_error(call: Call) -> Reply:
    """DeleteObjects takes 1,000 keys, and answers 200 even if some are locked or have changed."""
    bucket, entries = _bucket_of(call), call.xml.findall("Object")
    if not 1 <= len(entries) <= MOST_ENTRIES:
        raise malformed_xml()
    deleted, errors = [], []
    for entry in entries:
        key, version_id = entry.findtext("Key", ""), entry.findtext("VersionId")
        named: dict[str, Any] = {"Key": key, "VersionId": version_id}
        try:
            if version_id and not is_version_id(version_id):
                raise wire.no_such_version(key, version_id)
            version = _delete(call, bucket, key, version_id, entry.findtext("ETag"))
        except Refusal as error:
            errors.append(named | {"Code": error.code, "Message": error.message})
            continue
        if version and version.is_delete_marker:
            named |= {"DeleteMarker": True, "DeleteMarkerVersionId": version.id}
        deleted.append(named)
    quiet = call.xml.findtext("Quiet") == "true"
    return wire.reply("DeleteResult", {"Deleted": [] if quiet else deleted, "Error": errors})


@book.on("s3:DeleteBucket")
def only_an_empty_bucket_is_deleted(call: Call) -> None:
    """Old versions and delete markers count as contents. Unfinished uploads do not."""
    bucket = backend.bucket_of(call)
    if len(backend.objects(bucket)):
        message = "The bucket you tried to delete is not empty"
        if bucket.versioning_status:
            message += ". You must delete all versions in the bucket."
        raise Refusal("BucketNotEmpty", message, 409, BucketName=bucket.name)
