"""moto's IAM and STS. They take long to load, so nothing here loads them before it must."""

import json
import sys
from functools import cache
from typing import Any

from moto.core.models import DEFAULT_ACCOUNT_ID
from moto.utilities.utils import get_partition

from setpoint.controller.local.sandbox.aws.call import Call


def is_iam_loaded() -> bool:
    """Whether moto's IAM is imported. Until it is, there is no role and no issued key."""
    return "moto.iam.models" in sys.modules


def iam(account: str, partition: str) -> Any:
    from moto.iam.models import iam_backends

    return iam_backends[account][partition]


def _issued_key(access_key: str) -> tuple[str, Any]:
    if is_iam_loaded() and access_key.startswith(("ASIA", "AKIA")):
        from moto.iam.models import iam_backends

        for account, _, home in iam_backends.iter_backends():
            if key := vars(home)["access_keys"].get(access_key):
                return account, key
    return DEFAULT_ACCOUNT_ID, None


def account_of(access_key: str) -> str:
    """The account for which IAM or STS issued the key. Any other key has the default account."""
    return _issued_key(access_key)[0]


def issued_secret(access_key: str) -> str | None:
    key = _issued_key(access_key)[1]
    return str(key.secret_access_key) if key else None


def role_of(call: Call) -> str | None:
    """Returns the ARN of the role that signed the call: a pod's, or one assumed through STS."""
    if call.role_arn or not is_iam_loaded():
        return call.role_arn
    from moto.sts.models import sts_backends

    sts = sts_backends[call.account][get_partition(call.region)]
    role = sts.get_assumed_role_from_access_key(call.access_key or "")
    return str(role.role_arn) if role else None


def caller_of(call: Call) -> str:
    """Returns the ARN of the role that signed the call, or else of its account."""
    return role_of(call) or f"arn:{get_partition(call.region)}:iam::{call.account}:root"


@cache
def _published_by_aws() -> dict[str, Any]:
    from moto.iam.aws_managed_policies import aws_managed_policies_data

    return dict(json.loads(aws_managed_policies_data))


def aws_managed_policy(name: str, partition: str) -> Any:
    from moto.iam.models import AWSManagedPolicy

    data = _published_by_aws().get(name)
    return data and AWSManagedPolicy.from_data(name, "aws", partition, data)
