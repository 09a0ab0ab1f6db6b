"""The signature and the lifetime of a presigned URL.

A signature is compared only if its key's secret is known: the sandbox, IAM or STS issued the key,
or an earlier request showed that its secret is the same as its ID, as with `test` and `test`.
Signatures in headers are never refused.
"""

import hashlib
import hmac
import re
import time
from base64 import b64encode
from datetime import UTC, datetime
from urllib.parse import parse_qsl, quote, unquote

from setpoint.controller.local.sandbox.access_keys import secret_of
from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, timestamp
from setpoint.controller.local.sandbox.aws.rules.s3 import wire

LONGEST_SECONDS = 7 * 24 * 3600
_CLOCK_SKEW_SECONDS = 15 * 60
_VERSION_2 = ("Signature", "Expires", "AWSAccessKeyId")
_VERSION_4 = tuple(
    f"X-Amz-{name}"
    for name in ("Algorithm", "Credential", "Signature", "Date", "SignedHeaders", "Expires")
)
# The parameters that version 2 signs, beside those that start with `response-`.
_SUBRESOURCES = {
    "accelerate", "acl", "analytics", "cors", "delete", "inventory", "lifecycle", "location",
    "logging", "metrics", "notification", "object-lock", "partNumber", "policy", "replication",
    "requestPayment", "restore", "select", "select-type", "tagging", "uploadId", "uploads",
    "versionId", "versioning", "versions", "website",
}  # fmt: skip
_AUTHORIZATION = re.compile(r"\S+ Credential=(\S+), ?SignedHeaders=(\S+), ?Signature=(\w+)")
_secret_is_id: dict[str, bool] = {}


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _sign(secret: str, text: str, credential: str | None) -> str:
    if credential is None:
        return b64encode(hmac.digest(_bytes(secret), _bytes(text), "sha1")).decode()
    digest = _bytes(f"AWS4{secret}")
    for step in (*credential.split("/")[1:], text):
        digest = hmac.digest(digest, _bytes(step), "sha256")
    return digest.hex()


def _note_secret(call: Call) -> None:
    """Remembers whether the request was signed with its key's ID as the secret."""
    if not (key := call.access_key) or secret_of(key):
        return
    if found := _AUTHORIZATION.fullmatch(call.headers["authorization"]):
        credential, signed, signature = found.groups()
        request, date = _canonical_request(call, signed), call.headers.get("x-amz-date", "")
        text = _text_to_sign(request, credential, date)
        _secret_is_id[key] = _sign(key, text, credential) == signature


def compare(
    call: Call, given: str, text: str, credential: str | None = None, **details: str
) -> None:
    """Raises unless `given` signs the text: by version 4 with a credential, else by version 2."""
    key = call.access_key or ""
    secret = key if _secret_is_id.get(key) else secret_of(key) or backend.issued_secret(key)
    if secret and given != _sign(secret, text, credential):
        shown = {"StringToSign": text} | details
        raise Refusal(
            "SignatureDoesNotMatch",
            "The request signature we calculated does not match the signature you provided. Check "
            "your key and signing method.",
            403,
            AWSAccessKeyId=key,
            SignatureProvided=given,
            **shown,
            **{f"{name}Bytes": _bytes(value).hex(" ") for name, value in shown.items()},
        )


def _check_lifetime(expires: float, **details: object) -> None:
    if time.time() > expires:
        times = {"Expires": timestamp(expires, "seconds"), "ServerTime": timestamp(None, "seconds")}
        raise wire.denied("Request has expired", **details, **times)


def check_presigned_url(call: Call) -> None:
    if "authorization" in call.headers:
        if "X-Amz-Algorithm" in call.params or "Signature" in call.params:
            message = "Only one auth mechanism allowed; only the X-Amz-Algorithm query parameter,"
            message += " Signature query string parameter or the Authorization header should be"
            raise wire.invalid_argument(f"{message} specified", "Authorization")
        _note_secret(call)
    elif any(name in call.params for name in _VERSION_4):
        _check_version_4(call)
    elif any(name in call.params for name in _VERSION_2):
        _check_version_2(call)


def _check_version_2(call: Call) -> None:
    if not all(name in call.params for name in _VERSION_2):
        raise wire.denied(
            "Query-string authentication requires the Signature, Expires and AWSAccessKeyId "
            "parameters"
        )
    if not (expires := call.params["Expires"]).isdecimal() or len(expires) > 11:
        raise wire.denied(f"Invalid date (should be seconds since epoch): {expires}")
    _check_lifetime(int(expires))
    given = {name.lower(): value for name, value in call.params.items()} | dict(call.headers)
    amazon = [
        f"{name}:{given[name].strip()}" for name in sorted(given) if name.startswith("x-amz-")
    ]
    query = "&".join(
        f"{name}={value}" if value else name
        for name, value in sorted(call.params.items())
        if name in _SUBRESOURCES or name.startswith("response-")
    )
    path = f"/{call.resource}" * call.bucket_in_host + call.target.partition("?")[0]
    content = (call.headers.get(name, "") for name in ("content-md5", "content-type"))
    lines = [call.method, *content, expires, *amazon, f"{path}?{query}" if query else path]
    compare(call, call.params["Signature"], "\n".join(lines))


def _malformed(message: str) -> Refusal:
    return Refusal("AuthorizationQueryParametersError", message)


def _check_version_4(call: Call) -> None:
    if not all(name in call.params for name in _VERSION_4):
        raise _malformed(
            f"Query-string authentication version 4 requires the {', '.join(_VERSION_4[:-1])}, "
            "and X-Amz-Expires parameters."
        )
    _, credential, signature, date, signed, seconds = map(call.params.__getitem__, _VERSION_4)
    if credential.count("/") != 4:
        raise _malformed(
            "Error parsing the X-Amz-Credential parameter; the Credential is mal-formed; expecting "
            '"<YOUR-AKID>/YYYYMMDD/REGION/SERVICE/aws4_request".'
        )
    try:
        start = datetime.strptime(date, "%Y%m%dT%H%M%SZ").replace(tzinfo=UTC).timestamp()
        lifetime = int(seconds)
    except ValueError:
        raise _malformed("X-Amz-Date must be in ISO 8601, and X-Amz-Expires a number") from None
    if not 0 <= lifetime <= LONGEST_SECONDS:
        raise _malformed(
            "X-Amz-Expires must be less than a week (in seconds); that is, the given X-Amz-Expires "
            f"must be less than {LONGEST_SECONDS} seconds"
        )
    if start > time.time() + _CLOCK_SKEW_SECONDS:
        raise wire.denied("Request is not valid yet")
    _check_lifetime(start + lifetime, **{"X-Amz-Expires": lifetime})
    names = [*signed.split(";"), "x-amz-content-sha256"]
    if extra := [name for name in call.headers if name.startswith("x-amz-") and name not in names]:
        message = "There were headers present in the request which were not signed"
        raise wire.denied(message, HeadersNotSigned=", ".join(extra))
    request = _canonical_request(call, signed)
    text = _text_to_sign(request, credential, date)
    compare(call, signature, text, credential, CanonicalRequest=request)


def _text_to_sign(request: str, credential: str, date: str) -> str:
    digest = hashlib.sha256(_bytes(request)).hexdigest()
    return "\n".join(["AWS4-HMAC-SHA256", date, credential.partition("/")[2], digest])


def _canonical_request(call: Call, signed: str) -> str:
    path, _, query = call.target.partition("?")
    pairs = sorted(
        (quote(name, safe=""), quote(value, safe=""))
        for name, value in parse_qsl(query, keep_blank_values=True)
        if name != "X-Amz-Signature"
    )
    headers = (f"{n}:{' '.join(call.headers.get(n, '').split())}\n" for n in signed.split(";"))
    payload = call.headers.get("x-amz-content-sha256") if "x-amz-content-sha256" in signed else None
    lines = [call.method, quote(unquote(path)), "&".join(map("=".join, pairs)), "".join(headers)]
    payload = payload or call.params.get("X-Amz-Content-Sha256", "UNSIGNED-PAYLOAD")
    return "\n".join([*lines, signed, payload])
