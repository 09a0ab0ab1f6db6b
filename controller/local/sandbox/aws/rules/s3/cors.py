"""Cross-origin requests: the preflight, and the headers that let a page read a reply."""

import re
from collections.abc import Iterable
from typing import Any
from xml.etree.ElementTree import Element

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.s3.bucket_settings import document

book = Book()
_VARY = "Origin, Access-Control-Request-Headers, Access-Control-Request-Method"


def _texts(rule: Element, name: str) -> list[str]:
    return [element.text or "" for element in rule.findall(name)]


def _fits(text: str, patterns: Iterable[str]) -> bool:
    return any(re.fullmatch(re.escape(one).replace(r"\*", ".*", 1), text) for one in patterns)


def _method(call: Call) -> str:
    return call.headers.get("access-control-request-method", call.method)


def _granted(call: Call, bucket: Any) -> dict[str, str]:
    """The headers of the first rule that admits the origin, the method and the named headers."""
    origin = call.headers["origin"]
    asked = re.findall(r"[^,\s]+", call.headers.get("access-control-request-headers", "").lower())
    for rule in document(bucket, "cors").findall("CORSRule"):
        origins, methods = _texts(rule, "AllowedOrigin"), _texts(rule, "AllowedMethod")
        allowed = [name.lower() for name in _texts(rule, "AllowedHeader")]
        if not (_fits(origin, origins) and _method(call) in methods):
            continue
        if all(_fits(name, allowed) for name in asked):
            headers = {
                "Access-Control-Allow-Origin": "*" if "*" in origins else origin,
                "Access-Control-Allow-Credentials": "" if "*" in origins else "true",
                "Access-Control-Allow-Methods": ", ".join(methods),
                "Access-Control-Allow-Headers": ", ".join(asked),
                "Access-Control-Expose-Headers": ", ".join(_texts(rule, "ExposeHeader")),
                "Access-Control-Max-Age": rule.findtext("MaxAgeSeconds", ""),
                "Vary": _VARY,
            }
            return {name: value for name, value in headers.items() if value}
    return {}


def headers_for(call: Call) -> dict[str, str]:
    """Returns the CORS headers for any reply to the call, so that a page may read an error too."""
    bucket = "origin" in call.headers and backend.find_bucket(call.resource)
    return _granted(call, bucket) if bucket else {}


@book.on("s3:Preflight")
def a_preflight_needs_a_matching_rule(call: Call) -> Reply:
    """A preflight needs a CORS rule that admits it, and no rights, even for a presigned URL.

    The same rule adds its headers to the next reply, error or not.
    """
    if "origin" not in call.headers:
        raise Refusal("BadRequest", "Insufficient information. Origin request header needed.")
    bucket, about = backend.find_bucket(call.resource), "BUCKET"
    if not bucket:
        reason = "Bucket not found"
    elif not len(document(bucket, "cors")):
        reason = "CORS is not enabled for this bucket."
    elif _granted(call, bucket):
        return Reply()
    else:
        about = "OBJECT" if "Key" in call.params else about
        reason = (
            "This CORS request is not allowed. This is usually because the evalution of Origin, "
            "request method / Access-Control-Request-Method or Access-Control-Request-Headers are "
            "not whitelisted by the resource's CORS spec."
        )
    message = f"CORSResponse: {reason}"
    raise Refusal("AccessForbidden", message, 403, Method=_method(call), ResourceType=about)
