"""The field types that hold a JSON document, such as a policy, which the schema cannot check."""

from typing import Annotated

from pydantic import PlainValidator
from pydantic_core import PydanticCustomError

from setpoint.crds.base import BEYOND_SCHEMA, FREE_FORM, parse_document

_MOST_LEVELS = 64
_GRANT_SIDS = ("SetpointS3", "SetpointSNS")


def _is_within_depth(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    items = value.values() if isinstance(value, dict) else value
    return levels > 0 and all(_is_within_depth(item, levels - 1) for item in items)


def _check_document(value: object) -> object:
    try:
        document = parse_document(value)
    except ValueError as error:
        message = 'must be a mapping, a JSON object in a string, or "" for none ({why})'
        raise PydanticCustomError(BEYOND_SCHEMA, message, {"why": str(error)}) from None
    if not _is_within_depth(document, _MOST_LEVELS):
        message = "is nested deeper than the limit of {limit} levels: flatten it"
        raise PydanticCustomError(BEYOND_SCHEMA, message, {"limit": _MOST_LEVELS})
    return value


def _check_policy(value: object) -> object:
    policy = parse_document(_check_document(value))
    statements = policy.get("Statement")
    listed = statements if isinstance(statements, list) else [statements]
    if policy and not all(isinstance(statement, dict) for statement in listed):
        message = 'must have a Statement that is a list of mappings, or be "" for none'
        raise PydanticCustomError(BEYOND_SCHEMA, message)
    if taken := [s["Sid"] for s in listed if s and str(s.get("Sid")).startswith(_GRANT_SIDS)]:
        message = "the Sid {sid} is for the grants that Setpoint adds: rename or remove it"
        raise PydanticCustomError(BEYOND_SCHEMA, message, {"sid": repr(taken[0])})
    principals = (s.get(key) for s in listed if s for key in ("Principal", "NotPrincipal"))
    if any(
        isinstance(principal, dict) and "CanonicalUser" in principal for principal in principals
    ):
        message = (
            "S3 rewrites a CanonicalUser, so the policy would never read back as written: "
            "name the account or the origin access identity by its ARN, under AWS"
        )
        raise PydanticCustomError(BEYOND_SCHEMA, message)
    return value


Document = Annotated[object, PlainValidator(_check_document), FREE_FORM]
Policy = Annotated[object, PlainValidator(_check_policy), FREE_FORM]
