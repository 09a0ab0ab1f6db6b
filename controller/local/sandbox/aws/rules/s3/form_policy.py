"""The policy that a server signs for a browser's form, and whether an upload keeps to it."""

import json
import time
from base64 import b64decode
from datetime import datetime
from typing import Any

from setpoint.controller.local.sandbox.aws.call import Call, Form, Refusal
from setpoint.controller.local.sandbox.aws.rules.s3 import signatures, wire

_VERSION_2 = ("AWSAccessKeyId", "Signature")
_VERSION_4 = ("X-Amz-Algorithm", "X-Amz-Credential", "X-Amz-Date", "X-Amz-Signature")
_NEED_NO_CONDITION = {"policy", "awsaccesskeyid", "signature", "x-amz-signature"}


def require_field(form: Form, name: str) -> None:
    if name.lower() not in form.fields:
        raise wire.invalid_argument(
            f"Bucket POST must contain a field named '{name}'.  If it is specified, please check "
            "the order of the fields.",
            name,
            "",
        )


def _invalid(reason: str) -> Refusal:
    return Refusal("InvalidPolicyDocument", f"Invalid Policy: {reason}")


def _broken(reason: str) -> Refusal:
    return wire.denied(f"Invalid according to Policy: {reason}")


def check(call: Call, form: Form) -> None:
    """Refuses a form with a wrong signature, or one that breaks its policy, signed or not."""
    fields = form.fields
    for names in (_VERSION_4, _VERSION_2):
        if any(name.lower() in fields for name in names):
            for name in (*names, "policy"):
                require_field(form, name)
            signature, credential = fields[names[-1].lower()], fields.get("x-amz-credential")
            signatures.compare(call, signature, fields["policy"], credential)
            break
    if "policy" not in fields:
        return
    try:
        policy = json.loads(b64decode(fields["policy"]))
        expiry = datetime.fromisoformat(policy["expiration"]).timestamp()
        conditions = [_as_list(condition) for condition in policy["conditions"]]
    except (ValueError, KeyError, TypeError):
        raise _invalid("It must be JSON in base64, with an expiration and conditions.") from None
    if expiry < time.time():
        raise _broken("Policy expired.")
    values = fields | {"bucket": call.resource, "key": call.params["Key"]}
    for condition in conditions:
        if not _holds(condition, values, len(form.file or b"")):
            raise _broken(f"Policy Condition failed: {json.dumps(condition)}")
    covered = _NEED_NO_CONDITION | {
        str(name).lower().removeprefix("$") for _, name, _ in conditions
    }
    if extra := [one for one in fields if one not in covered and not one.startswith("x-ignore-")]:
        raise _broken(f"Extra input fields: {extra[0]}")


def _as_list(condition: Any) -> list[Any]:
    if isinstance(condition, dict):
        if len(condition) != 1:
            raise _invalid(
                "Invalid Simple-Condition: Simple-Conditions must have exactly one property "
                "specified."
            )
        [(name, value)] = condition.items()
        return ["eq", f"${name}", value]
    test, first, second = condition
    return [test, first, second]


def _holds(condition: list[Any], values: dict[str, str], size: int) -> bool:
    test, first, second = map(str, condition)
    if test.lower() == "content-length-range":
        if not (first.isdecimal() and second.isdecimal()):
            return False
        if size > int(second):
            message = "Your proposed upload exceeds the maximum allowed size"
            raise Refusal("EntityTooLarge", message, ProposedSize=size, MaxSizeAllowed=second)
        if size < int(first):
            message = "Your proposed upload is smaller than the minimum allowed size"
            raise Refusal("EntityTooSmall", message, ProposedSize=size, MinSizeAllowed=first)
        return True
    if not first.startswith("$"):
        return False
    name = first[1:].lower()
    value = values.get(name, "")
    if test.lower() != "starts-with":
        return test.lower() == "eq" and value == second
    items = value.split(",") if name == "content-type" else [value]
    return all(item.lstrip().startswith(second) for item in items)
