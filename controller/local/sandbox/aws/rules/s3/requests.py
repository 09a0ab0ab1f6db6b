"""Brings the three ways to send S3 a request into one shape, before rights and rules see it.

They are signed headers, a presigned URL and a browser's form. Afterwards every option is a header,
and the body is the object's data.
"""

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import Call, Refusal
from setpoint.controller.local.sandbox.aws.rules.s3 import (
    checksums,
    form_policy,
    preconditions,
    signatures,
    wire,
)
from setpoint.controller.local.sandbox.aws.rules.s3.metadata import CONTENT_HEADERS, as_header_value


def prepare(call: Call) -> None:
    """Rewrites the call in place. Raises Refusal for a bad signature, form policy or encoding."""
    if call.operation == "PostObject":
        _unpack_form(call)
    elif call.operation != "Preflight":
        signatures.check_presigned_url(call)
        if "authorization" not in call.headers:
            call.headers = _options_in_query(call) | dict(call.headers)
        checksums.unchunk(call)


def _options_in_query(call: Call) -> dict[str, str]:
    """Returns the headers that a presigned URL carries as parameters.

    Like S3, it drops a checksum, which Node's SDK computes before it knows the data.
    """
    options = {name.lower(): value for name, value in call.params.items()}
    return {
        name: as_header_value(value)
        for name, value in options.items()
        if name.startswith(("x-amz-", "if-match", "if-none-match"))
        and not name.startswith("x-amz-checksum-")
    }


def _unpack_form(call: Call) -> None:
    backend.bucket_of(call)
    if "multipart/form-data" not in call.headers.get("content-type", ""):
        raise preconditions.failed("Bucket POST must be of the enclosure-type multipart/form-data")
    if not (form := call.form):
        message = "The body of your POST request is not well-formed multipart/form-data."
        raise Refusal("MalformedPOSTRequest", message)
    form_policy.require_field(form, "key")
    if form.file is None:
        raise wire.invalid_argument("POST requires exactly one file upload per request.", "file", 0)
    call.params["Key"] = form.fields["key"].replace("${filename}", form.filename)
    if not call.params["Key"]:
        raise wire.invalid_argument("User key must have a length greater than 0.", "key", "")
    form_policy.check(call, form)
    options = {
        "x-amz-acl" if name == "acl" else name: as_header_value(
            value.replace("${filename}", form.filename)
        )
        for name, value in form.fields.items()
        if name in (*CONTENT_HEADERS, "acl", "content-md5") or name.startswith("x-amz-")
    }
    of_the_form = ("content-", "x-amz-", "if-", *CONTENT_HEADERS)  # They are not the file's.
    kept = {name: value for name, value in call.headers.items() if not name.startswith(of_the_form)}
    call.headers, call.body = kept | options, form.file
