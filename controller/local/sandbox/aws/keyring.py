"""moto's KMS keys: find one by any of its names, and say whether a service can use it."""

from enum import Enum, auto
from typing import Any

from setpoint.controller.local.sandbox.aws import backend, policy

PENDING = "PendingDeletion"

outside_keys: set[str] = set()
"""The names of keys that were made elsewhere. If none here has the name, it admits all."""


class Fault(Enum):
    """Why a key cannot be used."""

    MISSING = auto()
    DISABLED = auto()
    PENDING = auto()


def find_key(name: str, account: str, region: str) -> Any:
    """Finds a key by its ID, an alias, or the ARN of either. It never looks in another region."""
    if name.startswith("arn:"):
        there, account, name = backend.split_arn(name)
        if there != region:
            return None
    if not name or not (home := backend.kms(account, region)):
        return None
    if name.startswith("alias/"):
        return next((key for key in home.keys.values() if name in key.aliases), None)
    return home.keys.get(name.removeprefix("key/"))


def tags_of(key: Any) -> dict[str, str]:
    home = key and backend.kms(key.account_id, key.region)
    return dict(home.tagger.get_tag_dict_for_resource(key.id)) if key else {}


def is_aws_managed(name: str) -> bool:
    return "alias/aws/" in name


def fault(name: str | None, account: str, region: str) -> Fault | None:
    """Returns why the named key cannot be used, or None if it can or no key is named."""
    if not name or is_aws_managed(name):
        return None
    if (key := find_key(name, account, region)) is None:
        return None if name in outside_keys else Fault.MISSING
    return {"Disabled": Fault.DISABLED, PENDING: Fault.PENDING}.get(key.key_state)


def admits_sender(name: str | None, receiver: str, source: str, source_account: str) -> bool:
    """Whether the service of `source` can encrypt for a queue or topic that has this key.

    The policy of a key that AWS manages admits no other service.
    """
    region, account, _ = backend.split_arn(receiver)
    if name and (is_aws_managed(name) or fault(name, account, region)):
        return False
    key = find_key(name or "", account, region)
    return key is None or all(
        policy.admits_service(key.policy, action, key.arn, source, source_account)
        for action in ("kms:GenerateDataKey", "kms:Decrypt")
    )
