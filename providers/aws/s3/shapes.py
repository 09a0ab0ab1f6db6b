"""Tables that translate between the spec's shape and S3's, in both directions."""

from collections.abc import Callable, Mapping
from typing import Any

from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.providers.aws.resource import tag_list, tag_map


@frozen
class Field:
    """One field: its name in S3, and how to convert its value in each direction."""

    aws_name: str
    encode: Callable[[Any], Any] = lambda value: value
    decode: Callable[[Any], Any] = lambda value: value


Shape = Mapping[str, str | Field]


def _fields(shape: Shape) -> list[tuple[str, Field]]:
    return [(name, Field(f) if isinstance(f, str) else f) for name, f in shape.items()]


def _present(pairs: Json) -> Json:
    return {key: value for key, value in pairs.items() if value not in (None, [], {})}


def encode(shape: Shape, value: Json) -> Json:
    return _present({f.aws_name: f.encode(value[n]) for n, f in _fields(shape) if n in value})


def decode(shape: Shape, document: Json) -> Json:
    return _present(
        {n: f.decode(document[f.aws_name]) for n, f in _fields(shape) if f.aws_name in document}
    )


def nested(aws_name: str, shape: Shape) -> Field:
    return Field(aws_name, lambda v: encode(shape, v), lambda d: decode(shape, d))


def listed(aws_name: str, shape: Shape) -> Field:
    return Field(
        aws_name,
        lambda values: [encode(shape, value) for value in values],
        lambda documents: [decode(shape, document) for document in documents],
    )


def wrapped(aws_name: str, key: str) -> Field:
    """Declares a plain value that S3 wraps in a structure with this one key."""
    return Field(aws_name, lambda value: {key: value}, lambda document: document.get(key))


def unordered(aws_name: str) -> Field:
    return Field(aws_name, decode=lambda values: sorted(set(values)))


def unless(default: Any, aws_name: str) -> Field:
    """Declares a field that the normal form leaves out while it has its default."""
    return Field(aws_name, decode=lambda value: None if value == default else value)


RULE_STATUS = unless("Enabled", "Status")
PREFIX = Field("Prefix", lambda prefix: prefix or None, lambda prefix: prefix or None)
_FILTER: Shape = {
    "prefix": PREFIX,
    "tags": Field("Tags", tag_list, tag_map),
    "objectSizeGreaterThanBytes": "ObjectSizeGreaterThan",
    "objectSizeLessThanBytes": "ObjectSizeLessThan",
    "accessPointARN": "AccessPointArn",
}


def encode_filter(rule: Json) -> Json:
    """Returns a rule's filter in S3's shape.

    S3 wants a filter always, a single condition bare, and more than one under `And`.
    """
    conditions = encode(_FILTER, rule.get("filter", {}))
    tags = conditions.get("Tags", [])
    if len(conditions) > 1 or len(tags) > 1:
        return {"Filter": {"And": conditions}}
    return {"Filter": {"Tag": tags[0]} if tags else conditions or {"Prefix": ""}}


def conditions_of(rule: Json) -> Json:
    """Returns a rule's conditions as they would stand under `And`."""
    given: Json = rule.get("Filter") or {"Prefix": rule.get("Prefix")}  # Older rules have none.
    return {"Tags": [given["Tag"]]} if "Tag" in given else dict(given.get("And", given))


def decode_filter(rule: Json) -> Json:
    return _present({"filter": decode(_FILTER, conditions_of(rule))})
