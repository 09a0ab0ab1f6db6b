"""What a call to S3 needs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from setpoint.controller.local.sandbox.aws import backend, keyring, policy
from setpoint.controller.local.sandbox.aws.call import Call, Reply
from setpoint.controller.local.sandbox.aws.enforcement.needs import kms, s3_actions
from setpoint.controller.local.sandbox.aws.enforcement.needs.need import (
    Need,
)
from setpoint.controller.local.sandbox.aws.enforcement.verdicts import JudgedResource
from setpoint.controller.local.sandbox.aws.rules.s3 import downloads, object_encryption, object_lock
from setpoint.controller.local.sandbox.aws.rules.s3.bucket_settings import document
from setpoint.controller.local.sandbox.aws.rules.s3.uploads import source_named

# The headers that a download has only if its caller may also do this.
_TO_SEE = {
    downloads.TAG_COUNT: "GetObjectTagging",
    object_lock.MODE: "GetObjectRetention",
    object_lock.UNTIL: "GetObjectRetention",
    object_lock.HOLD: "GetObjectLegalHold",
}


def of(call: Call) -> Iterator[Need]:
    """Yields the call's needs. It has none on a missing bucket, of which S3 tells anyone."""
    bucket, key = backend.find_bucket(call.resource), call.params.get("Key")
    if call.operation == "ListBuckets":
        yield Need("s3:ListAllMyBuckets", JudgedResource("*", call.account))
    elif call.operation == "CreateBucket":
        for action in ("CreateBucket", *s3_actions.to_create_bucket(call)):
            yield _in_bucket(call, action, call.resource)
    elif bucket and key:
        yield from _of_object(call, bucket, key)
    elif bucket:
        yield _in_bucket(call, s3_actions.on_bucket(call), call.resource)


def _request_context(call: Call) -> dict[str, Any]:
    """The condition keys that describe an S3 request, whichever of its needs is judged."""
    named = (name for name in call.headers if name.startswith(("x-amz-", "if-match", "if-none-")))
    context: dict[str, Any] = {f"s3:{name}": call.headers[name] for name in named}
    for argument in ("prefix", "delimiter", "max-keys", "versionId"):
        if argument in call.params:
            context[f"s3:{argument.lower()}"] = call.params[argument]
    if call.signature_version:
        way = "REST-HEADER" if "authorization" in call.headers else "REST-QUERY-STRING"
        context["s3:authtype"] = "POST" if call.form else way
        context["s3:signatureversion"] = (
            "AWS4-HMAC-SHA256" if call.signature_version == 4 else "AWS"
        )
    if "Key" in call.params and (new := s3_actions.new_tags(call)):
        context |= {f"s3:requestobjecttag/{key.lower()}": value for key, value in new.items()}
        context["s3:requestobjecttagkeys"] = list(new)
    return context | {"s3:tlsversion": "1.3"}


def _in_bucket(
    call: Call, action: str, name: str, key: str | None = None, version_id: str | None = None
) -> Need:
    bucket = backend.find_bucket(name)
    owner = bucket.account_id if bucket else call.account
    arn = f"arn:{bucket.partition if bucket else backend.get_partition(call.region)}:s3:::{name}"
    stored = bucket and backend.kept(bucket).get("policy")
    context = _request_context(call) | {"s3:resourceaccount": owner}
    version = bucket and key and backend.objects(bucket).find(key, version_id)
    if version and action not in ("PutObject", "DeleteObject", "DeleteObjectVersion"):
        context |= {f"s3:existingobjecttag/{k.lower()}": v for k, v in version.tags.items()}
    target = JudgedResource(
        f"{arn}/{key}" if key else arn, owner, stored and policy.parse(stored.body)
    )
    own_tags, path = backend.bucket_tags(bucket) if bucket else {}, key or call.params.get("prefix")
    return Need(f"s3:{action}", target, own_tags, context, path, bucket=bucket)


def to_delete(call: Call, key: str, version: str | None, etag: str | None) -> Iterator[Need]:
    for action in s3_actions.to_delete(call, version, etag):
        yield _in_bucket(call, action, call.resource, key, version)


def to_see_headers(call: Call, reply: Reply) -> Iterator[tuple[str, Need]]:
    """Yields each header of the reply that takes a further right, with that right."""
    version = call.params.get("versionId")
    for header in _TO_SEE.keys() & reply.headers.keys():
        action = s3_actions.for_version(_TO_SEE[header], version)
        yield header, _in_bucket(call, action, call.resource, call.params["Key"], version)


def _of_object(call: Call, bucket: Any, key: str) -> Iterator[Need]:
    version = call.params.get("versionId")
    is_read = call.method in ("GET", "HEAD") or call.operation == "SelectObjectContent"
    for action in s3_actions.on_object(call, bucket):
        if action == "PutObject":
            yield from _to_write(call, bucket, key)
        elif action in ("GetObject", "GetObjectVersion") and is_read:
            yield from _to_read(call, bucket, key, version)
        else:
            yield _in_bucket(call, action, bucket.name, key, version)
    name, key, version = source_named(call)
    if source := backend.find_bucket(name):
        yield from _to_read(call, source, key, version)
        if s3_actions.copied_tags(call):
            action = s3_actions.for_version("GetObjectTagging", version)
            yield _in_bucket(call, action, name, key, version)


def _to_write(call: Call, bucket: Any, key: str) -> Iterator[Need]:
    yield (need := _in_bucket(call, "PutObject", bucket.name, key))
    name = object_encryption.kms_key_name(call, bucket)
    if upload := backend.objects(bucket).uploads.get(call.params.get("uploadId", "")):
        name = upload.draft.encryption.get(object_encryption.KMS_KEY)
    yield from _on_object_key(call, need, name, kms.TO_WRITE if upload else kms.TO_WRITE[:1])


def _to_read(call: Call, bucket: Any, key: str, version: str | None) -> Iterator[Need]:
    action = s3_actions.for_version("GetObject", version)
    stored = backend.objects(bucket).find(key, version)
    if not stored or stored.is_delete_marker:
        # A caller that may list learns that an object is missing, even if it may not read it.
        listing = _in_bucket(call, "ListBucket", bucket.name)
        context = {**listing.context, "s3:prefix": key}
        yield replace(listing, context=context, path=key, intended=f"s3:{action}")
        return
    yield (need := _in_bucket(call, action, bucket.name, key, version))
    if call.method != "HEAD" or "x-amz-checksum-mode" in call.headers:
        name = stored.encryption.get(object_encryption.KMS_KEY)
        yield from _on_object_key(call, need, name, kms.TO_READ)


def _on_object_key(
    call: Call, need: Need, name: str | None, actions: tuple[str, ...]
) -> Iterator[Need]:
    bucket = need.bucket
    key = keyring.find_key(name or "", bucket.account_id, bucket.region_name)
    has_bucket_key = document(bucket, "encryption").findtext(".//BucketKeyEnabled") == "true"
    about = bucket.arn if has_bucket_key else need.target.arn
    return kms.used_for(need, call, key, actions, {"aws:s3:arn": str(about)})
