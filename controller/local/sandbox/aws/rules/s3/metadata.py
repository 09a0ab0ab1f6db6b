"""The headers that S3 stores with an object: the user's metadata, Content-Type and the like."""

import re
from base64 import b64encode
from email.errors import HeaderParseError
from email.header import decode_header, make_header

from setpoint.controller.local.sandbox.aws.call import Call, Refusal

CONTENT_HEADERS = (
    "cache-control", "content-disposition", "content-encoding", "content-language", "content-type",
    "expires",
)  # fmt: skip
METADATA, REDIRECT = "x-amz-meta-", "x-amz-website-redirect-location"
UNTYPED = {"content-type": "binary/octet-stream"}
MOST_BYTES = 2048


def as_header_value(text: str) -> str:
    """Replaces what a header cannot carry, control characters and bad UTF-8, with spaces."""
    return re.sub("[\x00-\x08\n-\x1f\x7f\ud800-\udfff]", " ", text)


def _decoded(text: str) -> str:
    """Decodes a value in the encoding of RFC 2047, as S3 does when it stores one."""
    try:
        return str(make_header(decode_header(text))) if text.startswith("=?") else text
    except (HeaderParseError, LookupError, UnicodeError):
        return text


def _encoded(text: str) -> str:
    """Encodes a value by RFC 2047 unless it is printable ASCII, as S3 does when it returns one."""
    if text != as_header_value(text):
        return f"=?UTF-8?B?{b64encode(text.encode(errors='replace')).decode()}?="
    if text.isascii():
        return text
    quoted = re.sub(r"[^ -~]|[=?_]", lambda found: "=" + found[0].encode().hex("=").upper(), text)
    return f"=?UTF-8?Q?{quoted.replace(' ', '_')}?="


def to_store(call: Call) -> dict[str, str]:
    """The request's headers that belong to the object, as a download will return them."""
    sent = {name: as_header_value(value) for name, value in call.headers.items()}
    metadata = {name: _decoded(value) for name, value in sent.items() if name.startswith(METADATA)}
    size = sum(len(f"{name}{value}".encode()) - len(METADATA) for name, value in metadata.items())
    if size > MOST_BYTES:
        message = "Your metadata headers exceed the maximum allowed metadata size"
        raise Refusal("MetadataTooLarge", message, Size=size, MaxSizeAllowed=MOST_BYTES)
    if not all(re.fullmatch(r"[!#-'*+.^-z|~0-9-]+", name) for name in metadata):
        raise Refusal("InvalidArgument", "The name of a metadata field must be a header's name.")
    if not sent.get(REDIRECT, "/").startswith(("/", "http://", "https://")):
        raise Refusal(
            "InvalidRedirectLocation",
            "The website redirect location must have a prefix of 'http://' or 'https://' or '/'.",
        )
    content = {name: sent[name] for name in (*CONTENT_HEADERS, REDIRECT) if sent.get(name)}
    return UNTYPED | content | {name: _encoded(value) for name, value in metadata.items()}
