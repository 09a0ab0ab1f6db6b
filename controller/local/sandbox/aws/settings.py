"""The switches of `POST /_sandbox/config`, and what the rules remember between calls."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Setting(NamedTuple):
    default: Any
    effect: str


SETTINGS = {
    "seed": Setting(0, "With the resource's name, decides which reads are stale."),
    "staleSeconds": Setting(
        0.0,
        "For this long after a write, half of the reads give an earlier answer: an old value, "
        '"not found" after a create, or the resource after a delete. Queue counts miss all '
        "messages younger than this. Writes and lists see the truth.",
    ),
    "cooldownSeconds": Setting(
        0.0, "A deleted name is refused with `OperationAborted` or `QueueDeletedRecently`."
    ),
    "bucketBusySeconds": Setting(
        0.0, "After a change to a bucket's settings, the next one is `OperationAborted`."
    ),
    "pendingSeconds": Setting(48 * 3600.0, "An unconfirmed subscription is dropped."),
    "keyDaySeconds": Setting(24 * 3600.0, "How long a day of a key's pending window lasts."),
    "keyListSeconds": Setting(0.0, "ListKeys lacks a key for this long after its create."),
    "orphanSeconds": Setting(
        0.0, "ListSubscriptions still shows a deleted topic's subscriptions, as SNS does for hours."
    ),
    "rateLimits": Setting(
        {},
        'Calls a second for each account and region, such as `{"sns:ListTagsForResource": 10, '
        '"sqs:*": 50}`, with a burst of one second\'s worth. The errors are `SlowDown` (`s3`, '
        "`s3control`), `RequestThrottled` and `Throttling`. A new map replaces the old.",
    ),
    "disabledRegions": Setting(
        [],
        "Calls to these regions, and to buckets in them, are `InvalidToken` or "
        "`InvalidClientTokenId`.",
    ),
    "missingRoles": Setting(
        [],
        "ARNs of roles that are too new to be known, or deleted. A policy that names one as a "
        "principal is refused, and a stored one shows its unique ID instead.",
    ),
    "podIdentity": Setting(
        False,
        "AssumeRole is denied for a role that was created in IAM and whose trust policy lacks "
        "`sts:TagSession`.",
    ),
    "refuseCreateTags": Setting(
        False,
        "Tags in CreateBucket are `UnsupportedArgument`, and S3 Control's tag calls "
        "`MethodNotAllowed`, as in some partitions.",
    ),
    "requireCreateTags": Setting(
        False, "A create without tags is denied, as by a service control policy."
    ),
    "dropCreateTags": Setting(False, "CreateBucket ignores its tags, as some S3 endpoints do."),
    "oldBucketNames": Setting(
        False, "CreateBucket takes names such as `Old_Logs`, as us-east-1 did until 2018."
    ),
}
DEFAULTS = {name: setting.default for name, setting in SETTINGS.items()}


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float) and value >= 0


def _check(name: str, value: Any) -> None:
    if name not in DEFAULTS:
        raise ValueError(f"{name!r} is not a setting; use one of {', '.join(DEFAULTS)}")
    if name == "rateLimits":
        wanted = 'calls per second by operation, such as {"sns:Subscribe": 10, "sqs:*": 50}'
        valid = isinstance(value, dict) and all(
            re.fullmatch(r"[a-z0-9-]+:(\w+|\*)", key) and _is_amount(rate)
            for key, rate in value.items()
        )
    elif isinstance(DEFAULTS[name], list):
        wanted = "a list of strings"
        valid = isinstance(value, list) and all(isinstance(item, str) for item in value)
    elif name.endswith("Seconds"):
        wanted, valid = "a number, 0 or more", _is_amount(value)
    else:
        wanted = "a whole number" if name == "seed" else "true or false"
        valid = type(value) is type(DEFAULTS[name])
    if not valid:
        raise ValueError(f"{name} must be {wanted}")


@dataclass
class State:
    """The settings, what the rules remember between calls, and how many restores there were."""

    settings: dict[str, Any] = field(default_factory=DEFAULTS.copy)
    memories: dict[str, dict[Any, Any]] = field(default_factory=dict)
    restores: int = 0

    def memory(self, setting: str) -> dict[Any, Any]:
        """What the rules behind one setting remember. Changing the setting forgets it."""
        return self.memories.setdefault(setting, {})

    def configure(self, changes: dict[str, Any]) -> None:
        for name, value in changes.items():
            _check(name, value)
        for name, value in changes.items():
            if value != self.settings[name]:
                self.memories.pop(name, None)
        self.settings.update(changes)
