"""Finds the customer key that a bucket, queue or topic is encrypted under."""

import re
from typing import Any

from setpoint.providers.derived import Encrypts
from setpoint.providers.state import Arn, Target

_KEY = re.compile(
    r"(?:arn:[a-z-]+:kms:(?P<region>[a-z0-9-]+):(?P<account>\d{12}):)?"
    r"(?:(?:key/)?(?P<id>[^*?$:/]+)|(?P<alias>alias/(?!aws/)[-\w/]+))",
    re.ASCII,
)


class CustomerEncrypted(Encrypts):
    """Finds the customer key in the `encryption` setting, which each kind spells alike."""

    @classmethod
    def key_in(cls, encryption: Any, target: Target) -> str | None:
        return cls.key_named((encryption or {}).get("kmsKeyID", ""), target)

    @classmethod
    def key_named(cls, name: str, target: Target) -> str | None:
        """Returns the ARN of the customer key or alias that an ID, an alias or an ARN names.

        For one of AWS's own keys it is None, since those admit the account's principals anyway.
        """
        if not (named := _KEY.fullmatch(name)):
            return None
        place = named["region"] or target.region, named["account"] or target.account_id
        return str(Arn(target.partition, "kms", *place, named["alias"] or f"key/{named['id']}"))
