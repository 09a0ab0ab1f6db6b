"""What a call to KMS needs, and what another service needs of a key in its caller's name."""

from base64 import b64decode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from setpoint.controller.local.sandbox.aws import keyring, policy
from setpoint.controller.local.sandbox.aws.call import Call
from setpoint.controller.local.sandbox.aws.enforcement.needs.need import (
    Need,
    action_of,
    parameters_of,
)
from setpoint.controller.local.sandbox.aws.enforcement.verdicts import JudgedResource

TO_WRITE, TO_READ = ("kms:GenerateDataKey", "kms:Decrypt"), ("kms:Decrypt",)
_KEY_ID_LENGTH = 36  # moto's ciphertexts start with the key's ID.


def _on_key(call: Call, action: str, key: Any, encryption_context: Mapping[str, str]) -> Need:
    context: dict[str, Any] = {
        "kms:calleraccount": call.account,
        "kms:resourcealiases": list(key.aliases),
        "kms:encryptioncontextkeys": list(encryption_context),
        **{f"kms:encryptioncontext:{k.lower()}": v for k, v in encryption_context.items()},
    }
    target = JudgedResource(key.arn, key.account_id, policy.parse(key.policy))
    return Need(action, target, keyring.tags_of(key), {k: v for k, v in context.items() if v})


def used_for(
    need: Need, call: Call, key: Any, actions: tuple[str, ...], encryption_context: dict[str, str]
) -> Iterator[Need]:
    """Yields what a service needs of a customer's key to carry out `need` for its caller."""
    if key is None or any(map(keyring.is_aws_managed, key.aliases)):
        return
    for action in actions:
        on_key = _on_key(call, action, key, encryption_context)
        via = {"kms:viaservice": f"{call.service}.{key.region}.amazonaws.com"}
        yield replace(on_key, context={**on_key.context, **via}, through=need)


def of(call: Call) -> Iterator[Need]:
    given, action = parameters_of(call), action_of(call)
    name = given.get("KeyId") or given.get("TargetKeyId") or ""
    with suppress(KeyError, ValueError):
        name = name or b64decode(given["CiphertextBlob"])[:_KEY_ID_LENGTH].decode()
    uses = [(action, name, "EncryptionContext")]
    if action == "kms:CreateKey" and given.get("Tags"):
        uses.append(("kms:TagResource", name, "EncryptionContext"))
    if action == "kms:ReEncrypt":
        uses = [
            (f"{action}From", name, "SourceEncryptionContext"),
            (f"{action}To", given.get("DestinationKeyId", ""), "DestinationEncryptionContext"),
        ]
    for action, name, context_field in uses:
        if key := keyring.find_key(name, call.account, call.region):
            yield _on_key(call, action, key, given.get(context_field) or {})
        else:
            yield Need(action, JudgedResource("*", call.account))
