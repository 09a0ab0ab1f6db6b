"""Empties a bucket, one page at a time. It never bypasses object lock."""

import re
from urllib.parse import unquote_plus

from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.crds.status import Stalled
from setpoint.providers.aws.client.errors import from_code, stable_message
from setpoint.providers.aws.resource import AwsResource
from setpoint.providers.errors import Permanent, ProviderError
from setpoint.providers.state import Purged

_VERSIONS_A_BATCH = 1000
_UPLOADS_A_BATCH = 50  # Each is a call of its own.
_ALREADY_GONE = ("NoSuchKey", "NoSuchUpload", "NoSuchVersion")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@frozen
class _PastRefusals:
    """Where to go on listing, so that versions which cannot go do not hide those that can."""

    markers: Json
    refusal: str


def entries(page: Json) -> list[Json]:
    return [*page.get("Versions", ()), *page.get("DeleteMarkers", ())]


async def purge_batch(bucket: AwsResource, cursor: _PastRefusals | None) -> Purged:
    """Deletes one page of versions, or once there are none, aborts one page of uploads."""
    markers = cursor.markers if cursor else {}
    page = await bucket.call("ListObjectVersions", MaxKeys=_VERSIONS_A_BATCH, **markers)
    versions = [{"Key": entry["Key"], "VersionId": entry["VersionId"]} for entry in entries(page)]
    if not versions:
        if cursor:
            raise Permanent(
                Stalled.NOT_EMPTY,
                f"The purge cannot remove some versions ({cursor.refusal}) Wait for their lock to "
                "end, allow s3:DeleteObjectVersion, or set deletionPolicy to Retain.",
            )
        return await _abort_uploads(bucket)
    failures = await _delete(bucket, versions)
    removed = len(versions) - len(failures)
    refused = [pair for pair in failures if isinstance(pair[1], Permanent)]
    if refused:
        order = {
            (version["Key"], version["VersionId"]): place for place, version in enumerate(versions)
        }
        last, _ = max(refused, key=lambda p: (p[0]["Key"], order.get(_key_and_version(p[0]), 0)))
        markers = {"KeyMarker": last["Key"], "VersionIdMarker": _key_and_version(last)[1]}
        cursor = _PastRefusals(
            markers, stable_message(f"{last.get('Code')}: {last.get('Message')}")
        )
    elif not removed:
        raise failures[0][1]
    return Purged(removed, more=True, cursor=cursor)


def _key_and_version(version: Json) -> tuple[str, str]:
    return version["Key"], version.get("VersionId") or "null"


async def _delete(bucket: AwsResource, versions: list[Json]) -> list[tuple[Json, ProviderError]]:
    failures = []
    if plain := [version for version in versions if not _NOT_XML.search(version["Key"])]:
        answer = await bucket.call("DeleteObjects", Delete={"Objects": plain, "Quiet": True})
        for entry in answer.get("Errors", ()):  # The call itself answers 200 whatever happened.
            failures.append(
                (entry, from_code("DeleteObjects", entry.get("Code", ""), "", service="s3"))
            )
    for version in versions:
        if _NOT_XML.search(version["Key"]):  # The batch call's XML cannot spell this key.
            try:
                await bucket.call("DeleteObject", **version)
            except Permanent as error:
                failures.append((version | {"Code": error.code, "Message": "refused"}, error))
    return [(version, error) for version, error in failures if error.code not in _ALREADY_GONE]


async def _abort_uploads(bucket: AwsResource) -> Purged:
    # botocore has keys encoded when it lists versions, but not here, where XML may not spell them.
    page = await bucket.call(
        "ListMultipartUploads", MaxUploads=_UPLOADS_A_BATCH, EncodingType="url"
    )
    uploads = page.get("Uploads", [])[:_UPLOADS_A_BATCH]
    for upload in uploads:
        key = unquote_plus(upload["Key"]) if page.get("EncodingType") else upload["Key"]
        try:
            await bucket.call("AbortMultipartUpload", Key=key, UploadId=upload["UploadId"])
        except ProviderError as error:
            if error.code not in _ALREADY_GONE:
                raise
    return Purged(len(uploads), more=bool(uploads))
