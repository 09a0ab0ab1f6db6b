"""KMS: a key's states, its policy, its rotation and its tags."""

import time
from datetime import UTC, datetime, timedelta
from typing import Any

import orjson

from setpoint.controller.local.sandbox.aws import backend, keyring, policy
from setpoint.controller.local.sandbox.aws.backend import kept
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply, json_reply
from setpoint.controller.local.sandbox.aws.keyring import PENDING
from setpoint.controller.local.sandbox.aws.rules.accounts import admits
from setpoint.controller.local.sandbox.aws.rules.book import Book

book = Book()
MOST_TAGS, LONGEST_POLICY = 50, 32 * 1024
READS = ("DescribeKey", "GetKeyPolicy", "GetKeyRotationStatus", "ListResourceTags")
ROTATION = ("EnableKeyRotation", "DisableKeyRotation")
NOT_WHILE_PENDING = (
    "CreateAlias", "UpdateAlias", "DisableKey", "EnableKey", "ScheduleKeyDeletion", "TagResource",
    "UntagResource", "UpdateKeyDescription", *ROTATION,
)  # fmt: skip
MANAGEMENT = (*READS, *NOT_WHILE_PENDING, "CancelKeyDeletion", "PutKeyPolicy")
USES = ("Encrypt", "Decrypt", "GenerateDataKey", "GenerateDataKeyWithoutPlaintext")


def actions(*operations: str) -> list[str]:
    return [f"kms:{operation}" for operation in operations]


def _named(call: Call) -> Any:
    return keyring.find_key(call.resource, call.account, call.region)


def _within(call: Call, parameter: str, least: int, most: int, default: int) -> int:
    value: int = call.params.get(parameter, default)
    if not least <= value <= most:
        raise Refusal("ValidationException", f"{parameter} must be between {least} and {most}.")
    return value


@book.on("kms:*")
def a_key_goes_when_its_window_ends(call: Call) -> None:
    """A key and its aliases last until its pending window ends."""
    if home := backend.kms(call.account, call.region):
        now = datetime.now(UTC).replace(tzinfo=None)
        for key in [key for key in home.keys.values() if key.key_state == PENDING]:
            if key.deletion_date <= now:
                home.delete_key(key.id)


@book.on(*actions(*MANAGEMENT))
def the_key_policy_decides_who_manages_a_key(call: Call) -> None:
    """A key's policy must admit the caller or the caller's account, whatever IAM allows."""
    key, action = _named(call), f"kms:{call.operation}"
    if key and not admits(call, key.policy, key.arn):
        raise Refusal(
            "AccessDeniedException",
            f"User: {backend.caller_of(call)} is not authorized to perform: {action} on resource: "
            f"{key.arn} because no resource-based policy allows the {action} action",
        )


@book.on(*actions(*NOT_WHILE_PENDING, *USES))
def a_pending_key_is_frozen(call: Call) -> None:
    """A key that is pending deletion can only be read, given a policy, or brought back."""
    if (key := _named(call)) and key.key_state == PENDING:
        raise Refusal("KMSInvalidStateException", f"{key.arn} is pending deletion.")


@book.on("kms:CancelKeyDeletion")
def only_a_pending_deletion_can_be_cancelled(call: Call) -> None:
    """Only a pending deletion can be cancelled, which leaves the key disabled."""
    if (key := _named(call)) and key.key_state != PENDING:
        raise Refusal("KMSInvalidStateException", f"{key.arn} is not pending deletion.")


@book.on("kms:ScheduleKeyDeletion")
def the_window_is_7_to_30_days(call: Call) -> Reply:
    """A key's pending window is 7 to 30 days. `keyDaySeconds` makes the days shorter."""
    days, reply = _within(call, "PendingWindowInDays", 7, 30, 30), call.proceed()
    if reply.ok:
        key, day = _named(call), timedelta(seconds=call.state.settings["keyDaySeconds"])
        key.deletion_date += days * (day - timedelta(days=1))
    return reply


@book.on("kms:CreateKey", "kms:PutKeyPolicy")
def a_policy_must_not_lock_its_sender_out(call: Call) -> Reply | None:
    """A key policy is well formed, names principals, and lets its sender put the next one."""
    if (text := call.params.get("Policy")) is None:
        return None
    key, parsed = _named(call), policy.parse(text)
    if len(text.encode()) > LONGEST_POLICY:
        raise Refusal("LimitExceededException", "The key policy is too long.")
    statements = policy.statements_in(text)
    if not parsed or not all(one.keys() & {"Principal", "NotPrincipal"} for one in statements):
        raise Refusal("MalformedPolicyDocumentException", "The policy is not valid.")
    next_put = "kms:PutKeyPolicy", key.arn if key else "*", backend.caller_of(call)
    if not (
        call.params.get("BypassPolicyLockoutSafetyCheck") or policy.admits_caller(text, *next_put)
    ):
        message = "The new key policy will not allow you to update the key policy in the future."
        raise Refusal("MalformedPolicyDocumentException", message)
    call.body = orjson.dumps(
        {"PolicyName": "default"} | call.params | {"Policy": policy.dump(parsed)}
    )
    return None


@book.on("kms:GetKeyPolicy")
def the_policys_name_may_be_left_out(call: Call) -> Reply | None:
    """A key has only one policy, named `default`."""
    key = _named(call)
    return json_reply({"Policy": key.policy, "PolicyName": "default"}) if key else None


@book.on("kms:CreateKey", "kms:TagResource")
def a_key_has_at_most_50_tags(call: Call) -> None:
    """A key has at most 50 tags, and none that starts with `aws:`."""
    names = {tag["TagKey"] for tag in call.params.get("Tags", ())}
    if any(name.lower().startswith("aws:") for name in names):
        raise Refusal("TagException", "Tag keys that start with aws: are reserved.")
    if len(names | keyring.tags_of(_named(call)).keys()) > MOST_TAGS:
        raise Refusal("LimitExceededException", f"A key may have {MOST_TAGS} tags.")


@book.on("kms:CreateAlias", "kms:UpdateAlias")
def aliases_under_aws_are_reserved(call: Call) -> None:
    """Aliases under `alias/aws/` belong to the keys that AWS manages."""
    if call.params.get("AliasName", "").startswith("alias/aws/"):
        raise Refusal("InvalidAliasNameException", "Aliases under alias/aws/ are reserved.")


@book.on("kms:EnableKeyRotation")
def the_rotation_period_is_kept(call: Call) -> Reply:
    """A rotation period is 90 to 2,560 days, and 365 if it is left out."""
    days, reply = _within(call, "RotationPeriodInDays", 90, 2560, 365), call.proceed()
    if reply.ok:
        kept(_named(call))["rotationDays"] = days
    return reply


@book.on("kms:GetKeyRotationStatus")
def a_pending_key_does_not_rotate(call: Call) -> Reply | None:
    """A pending key's rotation reads as off, and comes back if the deletion is cancelled."""
    if not (key := _named(call)):
        return None
    rotates = key.key_rotation_status and key.key_state != PENDING
    period = {"RotationPeriodInDays": kept(key).get("rotationDays", 365)} if rotates else {}
    return json_reply({"KeyId": key.arn, "KeyRotationEnabled": rotates} | period)


@book.on("kms:DescribeKey")
def a_deny_for_others_hides_no_key(call: Call) -> Reply | None:
    """A Deny stops DescribeKey only for those whom it names. moto would refuse everyone."""
    if not (key := _named(call)):
        return None
    metadata = {
        name: value.replace(tzinfo=UTC).timestamp() if isinstance(value, datetime) else value
        for name, value in key.to_dict()["KeyMetadata"].items()
        if value is not None
    }
    return json_reply({"KeyMetadata": {"KeyUsage": "ENCRYPT_DECRYPT"} | metadata})


@book.on("kms:ListKeys")
def a_new_key_is_listed_late(call: Call) -> Reply | None:
    """ListKeys lacks a new key for `keyListSeconds`."""
    seconds, reply = call.state.settings["keyListSeconds"], call.proceed()
    if not seconds or call.fresh or not reply.ok:
        return reply
    page, keys = orjson.loads(reply.body), backend.kms(call.account, call.region).keys

    def age(entry: dict[str, str]) -> float:
        return time.time() - float(
            keys[entry["KeyId"]].creation_date.replace(tzinfo=UTC).timestamp()
        )

    return json_reply(page | {"Keys": [entry for entry in page["Keys"] if age(entry) >= seconds]})
