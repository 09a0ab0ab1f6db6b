"""Conditional requests: If-Match and its relatives, on reads, copies and writes."""

import time
from email.utils import parsedate_to_datetime

from setpoint.controller.local.sandbox.aws.call import Call, Refusal
from setpoint.controller.local.sandbox.aws.rules.s3 import wire
from setpoint.controller.local.sandbox.aws.stores.objects import Version

UNCHANGED = ("If-None-Match", "If-Modified-Since")
"""The conditions that a download answers with 304 when they fail."""


def failed(condition: str) -> Refusal:
    message = "At least one of the pre-conditions you specified did not hold"
    return Refusal("PreconditionFailed", message, 412, Condition=condition)


def has_etag(version: Version, listed: str) -> bool:
    etags = {one.strip().removeprefix("W/").strip('"') for one in listed.split(",")}
    return bool(etags & {"*", version.etag.strip('"')})


def _moment(text: str | None) -> float | None:
    try:
        return parsedate_to_datetime(text or "").timestamp()
    except ValueError:
        return None


def first_unmet(call: Call, version: Version, prefix: str = "") -> str | None:
    """Returns the condition that stops a read, if any. One on the ETag overrides one on time."""
    match, none_match, unmodified, modified = (
        call.headers.get(f"{prefix}if-{name}")
        for name in ("match", "none-match", "unmodified-since", "modified-since")
    )
    if match:
        if not has_etag(version, match):
            return "If-Match"
    elif (since := _moment(unmodified)) and version.modified > since:
        return "If-Unmodified-Since"
    if none_match:
        return "If-None-Match" if has_etag(version, none_match) else None
    since = _moment(modified)
    return "If-Modified-Since" if since and version.modified <= since <= time.time() else None


def check_write(call: Call, current: Version | None) -> str | None:
    """Raises unless the write may replace `current`. Returns the name of its condition, if any."""
    match, none_match = call.headers.get("if-match"), call.headers.get("if-none-match")
    if match and none_match:
        more = "Multiple conditional request headers present in the request"
        raise wire.unsupported_header("If-Match,If-None-Match", additionalMessage=more)
    if not (match or none_match):
        return None
    name = "If-Match" if match else "If-None-Match"
    if match == "*" or none_match not in (None, "*"):
        more = f"We don't accept the provided value of {name} header for this API"
        raise wire.unsupported_header(name, additionalMessage=more)
    if match and not current:
        raise wire.no_such_key(call.params["Key"])
    if current and not (match and has_etag(current, match)):
        raise failed(name)
    return name
