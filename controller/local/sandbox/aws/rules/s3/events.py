"""The events that a bucket sends to queues, topics and EventBridge."""

import secrets
import uuid
from contextlib import suppress
from typing import Any
from urllib.parse import quote_plus

import orjson

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, timestamp
from setpoint.controller.local.sandbox.aws.rules import delivery
from setpoint.controller.local.sandbox.aws.rules.s3 import wire
from setpoint.controller.local.sandbox.aws.rules.sns import publishing
from setpoint.controller.local.sandbox.aws.rules.sns.message_format import Publication
from setpoint.controller.local.sandbox.aws.stores.objects import NULL, Version

Json = dict[str, Any]
_SOURCE_ADDRESS = "127.0.0.1"
_EMPTY_ETAG = "d41d8cd98f00b204e9800998ecf8427e"
_CREATED, _DELETED = "Object Created", "Object Deleted"
# Each event's `detail-type` in EventBridge, and its further details there.
_IN_EVENT_BRIDGE: dict[str, tuple[str, Json]] = {
    "ObjectCreated:Put": (_CREATED, {"reason": "PutObject"}),
    "ObjectCreated:Post": (_CREATED, {"reason": "POST Object"}),
    "ObjectCreated:Copy": (_CREATED, {"reason": "CopyObject"}),
    "ObjectCreated:CompleteMultipartUpload": (_CREATED, {"reason": "CompleteMultipartUpload"}),
    "ObjectRemoved:Delete": (
        _DELETED,
        {"reason": "DeleteObject", "deletion-type": "Permanently Deleted"},
    ),
    "ObjectRemoved:DeleteMarkerCreated": (
        _DELETED,
        {"reason": "DeleteObject", "deletion-type": "Delete Marker Created"},
    ),
    "ObjectRestore:Post": ("Object Restore Initiated", {}),
    "ObjectRestore:Completed": ("Object Restore Completed", {}),
    "ObjectTagging:Put": ("Object Tags Added", {}),
    "ObjectTagging:Delete": ("Object Tags Deleted", {}),
    "ObjectAcl:Put": ("Object ACL Updated", {}),
}


def _send(bucket: Any, destination: str, event: Json, call: Call | None = None) -> None:
    """Sends an event to a queue or a topic. As on AWS, a failed delivery is silent."""
    text, trace = (
        orjson.dumps(event).decode(),
        call.headers.get("x-amzn-trace-id") if call else None,
    )
    if ":sqs:" in destination:
        delivery.to_queue(destination, {"MessageBody": text}, bucket, trace)
    elif delivery.accepts(destination, bucket):
        with suppress(Refusal):
            message = Publication(text, "Amazon S3 Notification", trace=trace)
            publishing.publish(
                backend.find_topic(destination), message, call.endpoint if call else None
            )


def send_test_event(bucket: Any, destination: str) -> None:
    event = {"Service": "Amazon S3", "Event": "s3:TestEvent", "Time": timestamp()}
    ids = {"RequestId": secrets.token_hex(8).upper(), "HostId": secrets.token_urlsafe(48)}
    _send(bucket, destination, event | {"Bucket": bucket.name} | ids)


def announce(bucket: Any, name: str, version: Version, call: Call | None) -> None:
    """Sends an event such as `ObjectCreated:Put` to whoever the bucket's settings name for it."""
    kept = backend.kept(bucket)
    targets = [one for one in kept.get("targets", ()) if one.matches(f"s3:{name}", version.key)]
    if not (targets or kept.get("eventBridge")):
        return
    about, request_id = (
        _object_details(bucket, name, version),
        call.id if call else secrets.token_hex(8).upper(),
    )
    for target in targets:
        record = _record(bucket, name, version, request_id)
        record["s3"] = {
            "s3SchemaVersion": "1.0",
            "configurationId": target.id,
            "bucket": {
                "name": bucket.name,
                "ownerIdentity": {"principalId": _customer_id(bucket)},
                "arn": bucket.arn,
            },
            "object": about | {"key": quote_plus(version.key, safe="/")},
        }
        _send(bucket, target.arn, {"Records": [record]}, call)
    if kept.get("eventBridge"):
        _to_event_bridge(bucket, name, version, about, request_id)


def _customer_id(bucket: Any) -> str:
    return wire.owner_id(bucket.account_id)[:14].upper()


def _object_details(bucket: Any, name: str, version: Version) -> Json:
    """What the event says of the object, which differs with the kind of event."""
    kind, about = name.partition(":")[0], dict[str, Any](key=version.key)
    if kind in ("ObjectCreated", "ObjectRestore"):
        about["size"] = len(version.data)
    if name != "ObjectRemoved:Delete":
        about["eTag"] = version.etag.strip('"') or _EMPTY_ETAG
    if version.id != NULL:
        about["versionId"] = version.id
    if kind not in ("ObjectTagging", "ObjectAcl"):
        about["sequencer"] = f"{backend.objects(bucket).next_order():018X}"
    return about


def _record(bucket: Any, name: str, version: Version, request_id: str) -> Json:
    record: Json = {
        "eventVersion": "2.3" if name.startswith(("ObjectTagging", "ObjectAcl")) else "2.1",
        "eventSource": "aws:s3",
        "awsRegion": bucket.region_name,
        "eventTime": timestamp(),
        "eventName": name,
        "userIdentity": {"principalId": f"AWS:{bucket.account_id}"},
        "requestParameters": {"sourceIPAddress": _SOURCE_ADDRESS},
        "responseElements": {
            "x-amz-request-id": request_id,
            "x-amz-id-2": secrets.token_urlsafe(48),
        },
    }
    if name == "ObjectRestore:Completed":
        restored = {
            "lifecycleRestorationExpiryTime": timestamp(version.restored_until),
            "lifecycleRestoreStorageClass": version.storage_class,
        }
        record["glacierEventData"] = {"restoreEventData": restored}
        record["userIdentity"] = {"principalId": f"AmazonCustomer:{_customer_id(bucket)}"}
        record["requestParameters"] = {"sourceIPAddress": "s3.amazonaws.com"}
    return record


def _to_event_bridge(bucket: Any, name: str, version: Version, about: Json, request: str) -> None:
    detail_type, more = _IN_EVENT_BRIDGE[name]
    names = {"eTag": "etag", "versionId": "version-id"}
    detail: Json = {
        "version": "0",
        "bucket": {"name": bucket.name},
        "object": {names.get(field, field): value for field, value in about.items()},
        "request-id": request,
        "requester": bucket.account_id,
        "source-ip-address": _SOURCE_ADDRESS,
    }
    if name.startswith("ObjectRestore"):
        del detail["object"]["sequencer"]
        detail["source-storage-class"] = version.storage_class
    if name == "ObjectRestore:Completed":
        del detail["source-ip-address"]
        expiry = timestamp(version.restored_until, "seconds")
        detail |= {"restore-expiry-time": expiry, "requester": "s3.amazonaws.com"}
    event = {
        "version": "0",
        "id": str(uuid.uuid4()),
        "detail-type": detail_type,
        "source": "aws.s3",
        "account": bucket.account_id,
        "time": timestamp(precision="seconds"),
        "region": bucket.region_name,
        "resources": [bucket.arn],
        "detail": detail | more,
    }
    backend.to_default_event_bus(event)
