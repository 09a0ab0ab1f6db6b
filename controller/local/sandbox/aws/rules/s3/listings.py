"""Listing a bucket's objects, versions and multipart uploads."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote_plus

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import Call, Reply, timestamp
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.s3 import multipart, wire
from setpoint.controller.local.sandbox.aws.stores.objects import NULL, Version, order_of

book = Book()
PAGE = 1000


class _Page:
    """One page of items in the order of their keys, with those under a common prefix rolled up."""

    def __init__(self, call: Call, size_name: str) -> None:
        self.bucket = backend.bucket_of(call)
        self.store = backend.objects(self.bucket)
        self.prefix, self._delimiter = call.params.get("prefix", ""), call.params.get("delimiter")
        self.asked_size = wire.whole_number(call.params.get(size_name), size_name, PAGE)
        self._encoding = call.params.get("encoding-type")
        if self._encoding not in (None, "url"):
            message = "Invalid Encoding Method specified in Request"
            raise wire.invalid_argument(message, "encoding-type", self._encoding)
        self.items: list[Any] = []
        self.prefixes: list[str] = []
        self.is_truncated = False
        self.last_key = ""
        self.last_item: Any = None
        """None if the page ends with a common prefix."""

    def fill(self, keyed_items: Iterable[tuple[str, Any]], marker: str) -> None:
        size = min(self.asked_size, PAGE)
        for key, item in keyed_items:
            rest = key[len(self.prefix) :]
            folder, found, _ = rest.partition(self._delimiter) if self._delimiter else ("", "", "")
            common = self.prefix + folder + found if found else None
            if common and (common == self.last_key or marker.startswith(common)):
                continue
            if len(self.items) + len(self.prefixes) == size:
                self.is_truncated = size > 0
                return
            self.last_key, self.last_item = common or key, None if common else item
            if common:
                self.prefixes.append(common)
            else:
                self.items.append(item)

    def encoded(self, key: str | None) -> str | None:
        return quote_plus(key, safe="/") if key and self._encoding else key

    def elements(self) -> dict[str, Any]:
        return {
            "Prefix": self.encoded(self.prefix),
            "Delimiter": self.encoded(self._delimiter or None),
            "EncodingType": self._encoding,
            "IsTruncated": self.is_truncated,
            "CommonPrefixes": [{"Prefix": self.encoded(prefix)} for prefix in self.prefixes],
        }

    def entry(self, version: Version, with_owner: bool = True) -> dict[str, Any]:
        entry: dict[str, Any] = {
            "Key": self.encoded(version.key),
            "LastModified": timestamp(version.modified),
            "Owner": {"ID": wire.owner_id(self.bucket.account_id)} if with_owner else None,
        }
        if version.is_delete_marker:
            return entry
        return entry | {
            "ETag": version.etag,
            "ChecksumAlgorithm": version.checksum and version.checksum.algorithm,
            "ChecksumType": version.checksum and version.checksum.type,
            "Size": len(version.data),
            "StorageClass": version.storage_class,
        }


def _objects_after(call: Call, marker: str) -> _Page:
    page = _Page(call, "max-keys")
    keys = (key for key in page.store.keys(page.prefix, marker) if key != marker)
    page.fill(((key, one) for key in keys if (one := page.store.current(key))), marker)
    return page


def _listing(page: _Page, root: str, content: dict[str, Any]) -> Reply:
    content = {"Name": page.bucket.name, "MaxKeys": page.asked_size} | content | page.elements()
    # S3 puts the entries last, and a client that streams the reply may rely on that.
    content = dict(sorted(content.items(), key=lambda item: isinstance(item[1], list)))
    return wire.reply(root, content, {"x-amz-bucket-region": page.bucket.region_name})


@book.on("s3:ListObjects")
def a_next_marker_needs_a_delimiter(call: Call) -> Reply:
    """A page holds up to 1,000 keys and common prefixes. Keys behind a delete marker are hidden."""
    page = _objects_after(call, marker := call.params.get("marker", ""))
    has_next = page.is_truncated and call.params.get("delimiter")
    content = {
        "Marker": page.encoded(marker),
        "NextMarker": page.encoded(page.last_key) if has_next else None,
        "Contents": [page.entry(version) for version in page.items],
    }
    return _listing(page, "ListBucketResult", content)


@book.on("s3:ListObjectsV2")
def a_token_overrides_start_after(call: Call) -> Reply:
    """`KeyCount` includes the common prefixes, and owners are given only on request."""
    token, start = call.params.get("continuation-token"), call.params.get("start-after", "")
    try:
        marker = start if token is None else urlsafe_b64decode(token).decode()
    except ValueError:
        marker = ""
    if token is not None and not marker:
        message = "The continuation token provided is incorrect"
        raise wire.invalid_argument(message, "continuation-token")
    page, with_owner = _objects_after(call, marker), call.params.get("fetch-owner") == "true"
    next_token = urlsafe_b64encode(page.last_key.encode()).decode()
    content = {
        "KeyCount": len(page.items) + len(page.prefixes),
        "StartAfter": None if token else page.encoded(start or None),
        "ContinuationToken": token,
        "NextContinuationToken": next_token if page.is_truncated else None,
        "Contents": [page.entry(version, with_owner) for version in page.items],
    }
    return _listing(page, "ListBucketResult", content)


def _versions_after(page: _Page, key_marker: str, id_marker: str) -> Iterator[tuple[str, Version]]:
    before: float = 0  # Of the marked key, only versions older than this are listed.
    if id_marker == NULL:
        marked = page.store.find(key_marker, NULL)
        before = marked.order if marked else float("inf")
    elif id_marker:
        before = order_of(id_marker)
    for key in page.store.keys(page.prefix, key_marker):
        for version in page.store.versions(key):
            if key != key_marker or version.order < before:
                yield key, version


@book.on("s3:ListObjectVersions")
def versions_are_listed_newest_first(call: Call) -> Reply:
    """A page's marker still works after the version that it names has been deleted."""
    page = _Page(call, "max-keys")
    key_marker, id_marker = (call.params.get(f"{n}-marker", "") for n in ("key", "version-id"))
    if id_marker and not key_marker:
        message = "A version-id marker cannot be specified without a key marker."
        raise wire.invalid_argument(message, "version-id-marker", id_marker)
    wire.check_version_id(page.bucket, id_marker or None)
    page.fill(_versions_after(page, key_marker, id_marker), key_marker)
    content: dict[str, Any] = {"KeyMarker": page.encoded(key_marker), "VersionIdMarker": id_marker}
    if page.is_truncated:
        content["NextKeyMarker"] = page.encoded(page.last_key)
        content["NextVersionIdMarker"] = page.last_item and page.last_item.id
    for version in page.items:
        place = {"VersionId": version.id, "IsLatest": version is page.store.find(version.key)}
        element = "DeleteMarker" if version.is_delete_marker else "Version"
        content.setdefault(element, []).append(page.entry(version) | place)
    return _listing(page, "ListVersionsResult", content)


@book.on("s3:ListMultipartUploads")
def uploads_are_listed_by_key_and_age(call: Call) -> Reply:
    """An upload ID as a marker counts only beside a key marker."""
    page, key_marker = _Page(call, "max-uploads"), call.params.get("key-marker", "")
    id_marker = call.params.get("upload-id-marker", "") if key_marker else ""
    if (marked := page.store.uploads.get(id_marker)) and marked.draft.key != key_marker:
        raise wire.invalid_argument("Invalid uploadId marker", "upload-id-marker", id_marker)
    places = sorted((one.draft.key, one.id) for one in page.store.uploads.values())
    later = (place for place in places if place > (key_marker, id_marker or "~"))
    wanted = ((key, page.store.uploads[name]) for key, name in later if key.startswith(page.prefix))
    page.fill(wanted, key_marker)
    last = page.items[-1] if page.items else None
    content = page.elements() | {
        "Bucket": page.bucket.name,
        "Prefix": page.encoded(page.prefix or None),
        "KeyMarker": page.encoded(key_marker),
        "UploadIdMarker": id_marker,
        "NextKeyMarker": page.encoded(page.last_key if page.is_truncated or last else ""),
        "NextUploadIdMarker": page.last_item.id if page.last_item else "",
        "MaxUploads": page.asked_size,
        "Upload": [
            {"Key": page.encoded(one.draft.key), "Initiated": timestamp(order_of(one.id) // 10**9)}
            | multipart.described(page.bucket, one)
            for one in page.items
        ],
    }
    return wire.reply("ListMultipartUploadsResult", content)
