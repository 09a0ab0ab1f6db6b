"""What SQS takes as a message or a batch, and the digests by which clients check a message."""

import binascii
import hashlib
import re
from base64 import b64decode
from decimal import Decimal
from typing import Any

from setpoint.controller.local.sandbox.aws.call import Refusal

Attributes = dict[str, dict[str, str]]
MOST_ATTRIBUTES = MOST_ENTRIES = 10
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
FIFO_ID = re.compile(r"[!-~]{1,128}")
DATA_TYPE = re.compile(r"(String|Number|Binary)(\..+)?")
_NAME = re.compile(r"(?!aws\.|amazon\.)[\w-]+(\.[\w-]+)*", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,9})?")
_ENTRY_ID = re.compile(r"[A-Za-z0-9_-]{1,80}")


def invalid(message: str) -> Refusal:
    return Refusal("InvalidParameterValue", message)


def invalid_value(name: str, value: object, reason: str) -> Refusal:
    return invalid(f"Value {value} for parameter {name} is invalid. Reason: {reason}")


def required(request: dict[str, Any], name: str) -> str:
    if not (value := request.get(name)) or not isinstance(value, str):
        raise Refusal("MissingParameter", f"The request must contain the parameter {name}.")
    return value


def number(request: dict[str, Any], name: str, default: int, bounds: range, reason: str) -> int:
    value = request.get(name, default)
    if type(value) is not int or value not in bounds:
        raise invalid_value(name, value, reason)
    return value


def is_number(text: str) -> bool:
    """Whether SQS takes the text as a Number: 38 digits at most, from 10^-128 to 10^126 in size."""
    if not _NUMBER.fullmatch(text):
        return False
    value = Decimal(text)
    digits = "".join(map(str, value.as_tuple().digits)).strip("0")
    return not digits or (len(digits) <= 38 and -128 <= value.adjusted() <= 126)


def _bytes_of(attribute: dict[str, str]) -> bytes:
    if "BinaryValue" not in attribute:
        return attribute.get("StringValue", "").encode()
    try:
        return b64decode(attribute["BinaryValue"])
    except binascii.Error:
        raise invalid("A binary attribute's value must be encoded in base64.") from None


def size_of(body: str, attributes: Attributes) -> int:
    """Returns a message's size in bytes. Each attribute counts with its name, type and value."""
    return len(body.encode()) + sum(
        len(name.encode()) + len(one.get("DataType", "").encode()) + len(_bytes_of(one))
        for name, one in attributes.items()
    )


def checked_attributes(sent: Attributes) -> Attributes:
    """The attributes, each with its type and the one value that belongs to that type."""
    if len(sent) > MOST_ATTRIBUTES:
        raise invalid(
            f"Number of message attributes [{len(sent)}] exceeds the allowed maximum [10]."
        )
    return {name: _checked_attribute(name, attribute) for name, attribute in sent.items()}


def _checked_attribute(name: str, attribute: dict[str, str]) -> dict[str, str]:
    about, data_type = f"Message (user) attribute '{name}'", attribute.get("DataType", "")
    if len(name.encode()) > 256 or not _NAME.fullmatch(name):
        raise invalid(
            f"{about} has an invalid name. It takes up to 256 letters, digits, hyphens, "
            "underscores and single inner periods, and must not start with 'AWS.' or 'Amazon.'."
        )
    if len(data_type.encode()) > 256 or not (parts := DATA_TYPE.fullmatch(data_type)):
        raise invalid(f"{about} has an invalid type. Its prefix must be Binary, Number or String.")
    field = "BinaryValue" if parts[1] == "Binary" else "StringValue"
    if not (value := attribute.get(field)):
        raise invalid(f"{about} must contain a non-empty value of type '{parts[1]}'.")
    if NOT_XML.search(value + data_type):
        raise invalid(f"{about} contains an invalid binary character.")
    if parts[1] == "Number" and not is_number(value):
        raise invalid(f"Can't cast the value of message (user) attribute '{name}' to a number.")
    return {"DataType": data_type, field: value}


def check_body(body: str) -> None:
    if found := NOT_XML.search(body):
        raise Refusal(
            "InvalidMessageContents",
            f"Invalid binary character '#x{ord(found[0]):X}' was found in the message body, the "
            "set of allowed characters is #x9 | #xA | #xD | #x20 to #xD7FF | #xE000 to #xFFFD | "
            "#x10000 to #x10FFFF",
        )


def md5_of_text(text: str) -> str:
    return hashlib.md5(text.encode()).hexdigest()


def md5_of_attributes(attributes: Attributes) -> str:
    def with_length(data: bytes) -> bytes:
        return len(data).to_bytes(4) + data

    digest = hashlib.md5()
    for name, attribute in sorted(attributes.items()):
        digest.update(with_length(name.encode()) + with_length(attribute["DataType"].encode()))
        digest.update(b"\2" if "BinaryValue" in attribute else b"\1")
        digest.update(with_length(_bytes_of(attribute)))
    return digest.hexdigest()


def batch_entries(request: dict[str, Any], operation: str) -> list[dict[str, Any]]:
    """The 1 to 10 entries of a batch, whose IDs are valid and differ."""
    entries: list[dict[str, Any]] = request.get("Entries") or []
    ids = [str(entry.get("Id", "")) for entry in entries]
    if not entries:
        message = f"There should be at least one {operation}RequestEntry in the request."
        raise Refusal("EmptyBatchRequest", message)
    if len(entries) > MOST_ENTRIES:
        message = f"Maximum number of entries per request are 10. You have sent {len(entries)}."
        raise Refusal("TooManyEntriesInBatchRequest", message)
    if not all(map(_ENTRY_ID.fullmatch, ids)):
        raise Refusal(
            "InvalidBatchEntryId",
            "A batch entry id can only contain alphanumeric characters, hyphens and underscores. "
            "It can be at most 80 letters long.",
        )
    if repeated := [one for one in ids if ids.count(one) > 1]:
        raise Refusal("BatchEntryIdsNotDistinct", f"Id {repeated[0]} repeated.")
    return entries
