"""The base model, and the field types that several kinds use."""

from datetime import datetime
from typing import Annotated, Any, ClassVar

import orjson
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, WithJsonSchema
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, PydanticCustomError

from setpoint.crds.rules import Rule, is_match

GROUP = "aws.setpoint.dev"
VERSION = "v1"
API_VERSION = f"{GROUP}/{VERSION}"
NAME_LABEL = "kubernetes.io/metadata.name"  # The API server gives it to every Namespace.
FINALIZER = "setpoint.dev/cleanup"
PAUSED = "setpoint.dev/paused"
RECONCILE_AT = "setpoint.dev/reconcile-at"
UNDELETE = "setpoint.dev/undelete"

BEYOND_SCHEMA = "beyond_schema"
"""The type of the errors that the API server cannot see."""

MAX_INT32 = 2**31 - 1
MAX_EXACT_FLOAT = 2**53 - 1  # The API server keeps bounds as floats.

Json = dict[str, Any]


class Model(BaseModel):
    """The base of every spec and of each mapping in one.

    Fields are spelled as in a manifest, and their docstrings are `kubectl explain`'s text.

    None means "not declared". No field has a default in the schema, because the API server would
    write it into the user's spec.
    """

    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)
    rules: ClassVar[tuple[Rule, ...]] = ()

    @classmethod
    def __get_pydantic_json_schema__(cls, core: CoreSchema, handler: Any) -> JsonSchemaValue:
        schema: JsonSchemaValue = handler(core)
        if visible := [rule for rule in cls.rules if rule.check.cel]:
            handler.resolve_ref_schema(schema)["x-kubernetes-validations"] = cel_rules(visible)
        return schema


def cel_rules(rules: list[Rule]) -> list[Json]:
    """Returns rules in the shape of a schema's `x-kubernetes-validations`."""
    return [
        {"rule": rule.check.cel, "message": rule.message}
        | ({"fieldPath": f".{rule.field}"} if rule.field else {})
        for rule in rules
    ]


class Pattern:
    """A regular expression for a field, with the message for a value that does not match.

    The schema's own `pattern` would show users the expression.
    """

    def __init__(self, pattern: str, message: str, in_schema: bool = True) -> None:
        self.pattern, self.message, self.in_schema = pattern, message, in_schema

    def _check(self, value: str) -> str:
        if not is_match(self.pattern, value):
            error = "pattern" if self.in_schema else BEYOND_SCHEMA
            raise PydanticCustomError(error, "{message}", {"message": self.message})
        return value

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> CoreSchema:
        return AfterValidator(self._check).__get_pydantic_core_schema__(source, handler)

    def __get_pydantic_json_schema__(self, core: CoreSchema, handler: Any) -> JsonSchemaValue:
        schema: JsonSchemaValue = handler(core)
        rule = {"rule": f"self.matches(r'{self.pattern}')", "message": self.message}
        if self.in_schema:
            schema.setdefault("x-kubernetes-validations", []).append(rule)
        return schema


def in_calendar(noun: str) -> AfterValidator:
    """Returns a validator that refuses a day or time which does not exist, such as 30 February."""

    def check(text: str) -> str:
        try:
            datetime.fromisoformat(text)
        except ValueError:
            message = "must be a {noun} that the calendar has"
            raise PydanticCustomError(BEYOND_SCHEMA, message, {"noun": noun}) from None
        return text

    return AfterValidator(check)


def parse_document(value: object) -> Json:
    """Returns a mapping or a JSON string as a mapping. Raises ValueError for anything else."""
    if isinstance(value, str):
        value = orjson.loads(value) if value.strip() else {}
    if not isinstance(value, dict):
        raise ValueError("it is not a mapping")
    return value


# Nullable, because server-side apply turns a mapping that is changed to {} into null.
FREE_FORM = WithJsonSchema({"x-kubernetes-preserve-unknown-fields": True, "nullable": True})

Text = Annotated[str, Field(max_length=1024)]
Identifier = Annotated[str, Field(min_length=1, max_length=255)]
KeyID = Annotated[str, Field(min_length=1, max_length=2048)]
AccountID = Annotated[
    str, Field(max_length=12), Pattern("^[0-9]{12}$", "must be twelve digits, in quotes")
]
Region = Annotated[
    str,
    Field(max_length=32),
    Pattern(r"^[a-z]{2,4}(-[a-z]+)+-[0-9]+$", "must be an AWS region, such as eu-west-1"),
]
ObjectName = Annotated[
    str,
    Field(max_length=253),
    Pattern(r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$", "must be an object's metadata.name"),
]


def _arn(rest: str, example: str) -> Pattern:
    return Pattern(f"^arn:[a-z-]+:{rest}$", f"must be an ARN like arn:aws:{example}")


_PLACE = "[a-z0-9-]+:[0-9]{12}"
_Arn = Annotated[str, Field(max_length=400)]
QueueARN = Annotated[_Arn, _arn(f"sqs:{_PLACE}:[-_.a-zA-Z0-9]+", "sqs:REGION:ACCOUNT:NAME")]
TopicARN = Annotated[_Arn, _arn(f"sns:{_PLACE}:[-_.a-zA-Z0-9]+", "sns:REGION:ACCOUNT:NAME")]
LambdaARN = Annotated[
    _Arn, _arn(f"lambda:{_PLACE}:function:.+", "lambda:REGION:ACCOUNT:function:NAME")
]
BucketARN = Annotated[_Arn, _arn("s3:::[-_.a-zA-Z0-9]+", "s3:::NAME")]
RoleARN = Annotated[
    str, Field(max_length=2048), _arn("iam::[0-9]{12}:role/.+", "iam::ACCOUNT:role/NAME")
]


class LocalRef(Model):
    name: ObjectName
    """The `metadata.name` of an object in the same namespace."""


def as_list(value: Any) -> list[Any]:
    """Returns a value as a list, since a policy may give one value in the place of a list."""
    return value if isinstance(value, list) else [] if value is None else [value]
