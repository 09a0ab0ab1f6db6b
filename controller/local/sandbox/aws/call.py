"""One AWS call, its reply, and a refusal in each service's own wire format."""

import re
import secrets
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import orjson

from setpoint.controller.local.sandbox.aws.settings import State

FRESH_HEADER = "x-sandbox-fresh"
XML = {"Content-Type": "application/xml"}
JSON = {"Content-Type": "application/x-amz-json-1.0"}
_NUMBER_ELEMENTS = {
    "Days", "DaysAfterInitiation", "MaxAgeSeconds", "Minutes", "NewerNoncurrentVersions",
    "NoncurrentDays", "ObjectSizeGreaterThan", "ObjectSizeLessThan", "PartNumber", "Priority",
    "Years",
}  # fmt: skip
_NUMBER = re.compile(r"\s*[-+]?[0-9]{1,19}\s*")
# SQS errors that still carry their older name in `Error.Code`.
SQS_QUERY_CODES = {
    "QueueDoesNotExist": "AWS.SimpleQueueService.NonExistentQueue",
    "QueueNameExists": "QueueAlreadyExists",
} | {
    code: f"AWS.SimpleQueueService.{code}"
    for code in (
        "BatchEntryIdsNotDistinct", "BatchRequestTooLong", "EmptyBatchRequest",
        "InvalidBatchEntryId", "PurgeQueueInProgress", "QueueDeletedRecently",
        "TooManyEntriesInBatchRequest",
    )
}  # fmt: skip
# SQS errors whose type in JSON is not their code.
SQS_SHAPES = {
    "InvalidParameterValue": "InvalidParameterValueException",
    "MissingParameter": "MissingRequiredParameterException",
}
# The services whose errors are those of the query protocol, even if the request is no form.
_WITH_QUERY_ERRORS = ("sns", "s3control", "route53", "cloudfront")
NAMESPACES = {
    "sqs": "http://queue.amazonaws.com/doc/2012-11-05/",
    "sns": "http://sns.amazonaws.com/doc/2010-03-31/",
}


class Reply(NamedTuple):
    status: int = 200
    body: bytes = b""
    headers: Mapping[str, str] = {}

    @property
    def ok(self) -> bool:
        return self.status < 300


class Form(NamedTuple):
    """A browser's upload."""

    fields: dict[str, str]
    """Those before the file, with names in lower case."""
    file: bytes | None
    filename: str


class Refusal(Exception):
    """An error that AWS would answer with. `details` are further elements of an error in XML."""

    def __init__(self, code: str, message: str, status: int = 400, **details: Any) -> None:
        super().__init__(message)
        self.code, self.message, self.status = code, message, status
        self.details, self.headers = details, dict[str, str]()

    def reply(self, protocol: str) -> Reply:
        """Returns the error in the wire format that `Call.protocol` names."""
        if protocol == "sqs":
            code = SQS_QUERY_CODES.get(self.code, self.code)
            shape = SQS_SHAPES.get(self.code, self.code)
            body = {"__type": f"com.amazonaws.sqs#{shape}", "message": self.message}
            headers = JSON | {"x-amzn-query-error": f"{code};Sender"}
            return Reply(self.status, orjson.dumps(body), headers)
        if protocol == "json":
            body = {"__type": self.code, "message": self.message}
            return Reply(self.status, orjson.dumps(body), JSON | {"x-amzn-errortype": self.code})
        error = {"Code": self.code, "Message": self.message} | self.details
        if protocol == "s3":
            text = to_xml({"Error": error})
        else:
            fault = {"Type": "Sender" if self.status < 500 else "Receiver"}
            text = to_xml({"ErrorResponse": {"Error": fault | error}})
        return Reply(self.status, text.encode(errors="replace"), XML | self.headers)


def malformed_xml() -> Refusal:
    return Refusal(
        "MalformedXML",
        "The XML you provided was not well-formed or did not validate against our published schema",
    )


def to_xml(value: Any) -> str:
    """Returns XML in which a dict's keys are elements.

    A list repeats its element, and None leaves it out. A key may hold attributes after the name.
    """
    if not isinstance(value, dict):
        return (
            str(value).lower() if isinstance(value, bool) else escape(str(value), {"\r": "&#13;"})
        )
    return "".join(
        f"<{name}>{to_xml(item)}</{name.partition(' ')[0]}>"
        for name, items in value.items()
        for item in (items if isinstance(items, list) else [items])
        if item is not None
    )


def parse_xml(text: bytes) -> ElementTree.Element:
    """Parses a document and strips its namespaces. Raises S3's MalformedXML."""
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError:
        raise malformed_xml() from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        if element.tag in _NUMBER_ELEMENTS and not _NUMBER.fullmatch(element.text or ""):
            raise malformed_xml()
    return root


def timestamp(seconds: float | None = None, precision: str = "milliseconds") -> str:
    """Formats a Unix time, or else the present, as in 2026-01-02T03:04:05.000Z."""
    moment = datetime.fromtimestamp(time.time() if seconds is None else seconds, UTC)
    return moment.isoformat(timespec=precision).replace("+00:00", "Z")


def xml_reply(root: str, content: dict[str, Any]) -> Reply:
    return Reply(200, to_xml({root: content}).encode(), XML)


def json_reply(content: dict[str, Any]) -> Reply:
    return Reply(200, orjson.dumps(content), JSON)


@dataclass
class Call:
    """One request to AWS: who makes it, about what, and which rules have yet to see it."""

    state: State
    service: str
    operation: str
    account: str
    region: str
    # A bucket's or role's name, a key as the call names it, or else an ARN.
    resource: str = ""
    # The query string, with the form or the JSON body where the service has one.
    params: dict[str, Any] = field(default_factory=dict)
    method: str = "POST"
    target: str = "/"
    headers: Mapping[str, str] = field(default_factory=dict)  # with names in lower case
    body: bytes = b""
    rules: Iterator[Callable[["Call"], Reply | None]] = field(default_factory=lambda: iter(()))
    role_arn: str | None = None  # The role of the Access whose rights it has, if any.
    denials: list[str] = field(default_factory=list)  # The messages, for the sandbox's log of them.
    why_unready: str = ""  # If that Access is not Ready, a sentence that says so.
    by_controller: bool = False  # The controller of `setpoint dev` makes it.
    access_key: str | None = ""  # None if nobody signed it.
    signature_version: int | None = 4
    bucket_in_host: bool = False
    form: Form | None = None
    is_sqs_query: bool = False  # It came in SQS's older protocol, and `params` is its translation.

    @cached_property
    def id(self) -> str:
        return secrets.token_hex(8).upper() if self.service == "s3" else str(uuid.uuid4())

    @property
    def endpoint(self) -> str:
        """The local AWS's address as the caller knows it."""
        return f"http://{self.headers.get('host')}"

    @property
    def is_form(self) -> bool:
        return "x-www-form-urlencoded" in self.headers.get("content-type", "")

    @property
    def protocol(self) -> str:
        """The wire format of its errors: `query`, `json`, or the own one of `s3` or `sqs`."""
        if self.service in ("s3", "sqs"):
            return self.service
        is_query = self.service in _WITH_QUERY_ERRORS or self.is_form or "Action" in self.params
        return "query" if is_query and "x-amz-target" not in self.headers else "json"

    @property
    def fresh(self) -> bool:
        """Whether it asks to be spared stale reads, throttling and busy buckets."""
        return self.headers.get(FRESH_HEADER) == "1"

    @cached_property
    def xml(self) -> ElementTree.Element:
        return parse_xml(self.body)

    def pairs(self, prefix: str, key: str, value: str) -> dict[str, str]:
        """Returns the map that SNS's form spells as `prefix.1.key=...&prefix.1.value=...`."""
        return {
            text: self.params.get(name.removesuffix(key) + value, "")
            for name, text in self.params.items()
            if name.startswith(prefix) and name.endswith(key)
        }

    def result(self, content: dict[str, Any]) -> Reply:
        """A reply in the query protocol, which SNS speaks."""
        result = {f"{self.operation}Result": content, "ResponseMetadata": {"RequestId": self.id}}
        namespace = f' xmlns="{NAMESPACES[self.service]}"' if self.service in NAMESPACES else ""
        return xml_reply(f"{self.operation}Response{namespace}", result)

    def proceed(self) -> Reply:
        """Run the remaining rules until one answers. The last one asks moto."""
        try:
            return next(reply for rule in self.rules if (reply := rule(self)) is not None)
        except Refusal as refusal:
            return refusal.reply(self.protocol)
