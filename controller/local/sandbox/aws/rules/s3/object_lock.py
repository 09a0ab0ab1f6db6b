"""The retention and the legal hold of an object's version."""

import time
from datetime import UTC, datetime
from typing import Any

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import (
    Call,
    Refusal,
    Reply,
    malformed_xml,
    timestamp,
)
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.s3 import wire
from setpoint.controller.local.sandbox.aws.rules.s3.bucket_settings import document
from setpoint.controller.local.sandbox.aws.stores.objects import Retention, Version

book = Book()
MODE, UNTIL, HOLD = (f"x-amz-object-lock-{n}" for n in ("mode", "retain-until-date", "legal-hold"))
BYPASS = "x-amz-bypass-governance-retention"
MODES = ("GOVERNANCE", "COMPLIANCE")
_DAY = 24 * 3600


def _protected() -> Refusal:
    return wire.denied("Access Denied because object protected by object lock.")


def _require_lock(bucket: Any) -> None:
    if not bucket.object_lock_enabled:
        raise wire.invalid_request("Bucket is missing Object Lock Configuration")


def _future(text: str, name: str) -> float:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        message = "The retain until date must be provided in ISO 8601 format"
        raise wire.invalid_argument(message, name, text) from None
    if (until := moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()) <= time.time():
        raise wire.invalid_argument("The retain until date must be in the future!", name, text)
    return until


def bypasses(call: Call) -> bool:
    return call.headers.get(BYPASS, "").lower() == "true"


def _is_in_force(call: Call, retention: Retention | None) -> bool:
    if not retention or retention.until <= time.time():
        return False
    return retention.mode == "COMPLIANCE" or not bypasses(call)


def check_deletable(call: Call, version: Version) -> None:
    if version.legal_hold == "ON" or _is_in_force(call, version.retention):
        raise _protected()


def default_retention(bucket: Any) -> Retention | None:
    if (default := document(bucket, "object-lock").find("Rule/DefaultRetention")) is None:
        return None
    days = int(default.findtext("Days") or 0) + 365 * int(default.findtext("Years") or 0)
    return Retention(default.findtext("Mode", ""), time.time() + days * _DAY)


def for_upload(call: Call, bucket: Any) -> tuple[Retention | None, str | None]:
    """The retention that the request asks for, or else the bucket's, and its legal hold."""
    mode, until, hold = (call.headers.get(name) for name in (MODE, UNTIL, HOLD))
    if bool(mode) != bool(until):
        message = f"{UNTIL} and {MODE} must both be supplied"
        raise wire.invalid_argument(message, UNTIL if mode else MODE)
    if mode and mode not in MODES:
        raise wire.invalid_argument("Unknown wormMode directive.", MODE, mode)
    if hold not in (None, "ON", "OFF"):
        raise wire.invalid_argument("Legal Hold must be either of 'ON' or 'OFF'", HOLD, hold)
    if mode or hold:
        _require_lock(bucket)
    if mode and until:
        return Retention(mode, _future(until, UNTIL)), hold
    return default_retention(bucket), hold


def as_headers(version: Version) -> dict[str, str]:
    headers = {HOLD: version.legal_hold} if version.legal_hold else {}
    if version.retention:
        headers |= {MODE: version.retention.mode, UNTIL: timestamp(version.retention.until)}
    return headers


def _lockable_version(call: Call) -> Version:
    _require_lock(backend.bucket_of(call))
    return wire.version_of(call)[1]


@book.on("s3:GetObjectRetention", "s3:GetObjectLegalHold")
def a_lock_that_was_never_set_is_not_found(call: Call) -> Reply:
    """An unset retention or legal hold is NoSuchObjectLockConfiguration.

    In a bucket without object lock, it is InvalidRequest.
    """
    version = _lockable_version(call)
    if call.operation == "GetObjectLegalHold" and version.legal_hold:
        return wire.reply("LegalHold", {"Status": version.legal_hold})
    if call.operation == "GetObjectRetention" and version.retention:
        mode, until = version.retention
        return wire.reply("Retention", {"Mode": mode, "RetainUntilDate": timestamp(until)})
    message = "The specified object does not have a ObjectLock configuration"
    raise Refusal("NoSuchObjectLockConfiguration", message, 404)


@book.on("s3:PutObjectRetention")
def a_retention_can_only_grow(call: Call) -> Reply:
    """Shortening a retention or changing its mode needs the bypass, which COMPLIANCE refuses."""
    version, new = _lockable_version(call), None
    mode, until = call.xml.findtext("Mode"), call.xml.findtext("RetainUntilDate")
    if mode or until:
        if not until or mode not in MODES:
            raise malformed_xml()
        new = Retention(mode, _future(until, "RetainUntilDate"))
    old = version.retention
    if _is_in_force(call, old) and not (
        old and new and new.mode == old.mode and new.until >= old.until
    ):
        raise _protected()
    version.retention = new
    return Reply()


@book.on("s3:PutObjectLegalHold")
def a_legal_hold_is_on_or_off(call: Call) -> Reply:
    """While a legal hold is on, no bypass deletes the version."""
    if (status := call.xml.findtext("Status")) not in ("ON", "OFF"):
        raise malformed_xml()
    _lockable_version(call).legal_hold = status
    return Reply()
