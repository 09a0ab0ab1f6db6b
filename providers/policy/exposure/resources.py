"""Reads the names and ARNs by which a setting points at another resource."""

import re
from collections.abc import Iterator

from setpoint.crds.base import Json
from setpoint.crds.references import Path
from setpoint.providers.policy.exposure.facts import Names, Strength

_KINDS = {"sqs": "Queue", "sns": "Topic", "s3": "Bucket", "kms": "Key"}
_ARN = re.compile(r"arn:[^:]*:([^:]*):([^:]*):([^:]*):(.*)", re.DOTALL)
_ALIAS = "alias/"


def named(path: Path, arn: str, owner: str | None = None) -> Names:
    """Returns the fact that a setting names this ARN. `owner` is its account, if it has none."""
    if not (found := _ARN.fullmatch(arn)):
        return Names(path, "", "", None)
    service, region, account_id, name = found.groups()
    kind = _KINDS.get(service, "")
    return Names(path, kind, name.removeprefix(_ALIAS), account_id or owner, region)


def resources_in(path: Path, holder: Json, *fields: str) -> Iterator[Names]:
    """Yields a fact for the ARN in each of these fields of a mapping."""
    for field in (field for field in fields if holder.get(field)):
        yield named((*path, field), holder[field], holder.get("accountID"))


def customer_key_in(path: Path, holder: Json) -> Iterator[Names]:
    """Yields the customer key that a mapping names. Only an ARN can name another account's."""
    key, place = holder.get("kmsKeyID", ""), (*path, "kmsKeyID")
    if key.startswith("arn:"):
        yield named(place, key)
    elif key and key_strength(holder) is Strength.CUSTOMER_KEY:
        name = key.removeprefix(_ALIAS) if key.startswith(_ALIAS) else f"key/{key}"
        yield Names(place, _KINDS["kms"], name)


def key_strength(holder: Json) -> Strength:
    """Returns whose key a mapping names: a customer's, AWS's, or none."""
    if "alias/aws/" in holder.get("kmsKeyID", ""):
        return Strength.AWS_KEY
    has_key = holder.get("kmsKeyID") or holder.get("keyRef")
    return Strength.CUSTOMER_KEY if has_key else Strength.NONE
