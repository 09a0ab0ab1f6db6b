"""The access keys with which a client has the rights of one Access, or of one role."""

import re
from base64 import b32decode, b32encode

from setpoint.controller.local.sandbox.local_aws import DUMMY_IDENTITY

_ACCESS_PREFIX, _ACCESS_SECRET = "access.", "test"
_ROLE_KEY = re.compile(r"SANDBOXROLE([A-Z2-7]+)")


def access_credentials(namespace: str, name: str) -> dict[str, str]:
    """The keys of an Access. They are fixed, so that a compose file can name them in advance."""
    key = f"{_ACCESS_PREFIX}{namespace}.{name}"
    return {"AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": _ACCESS_SECRET}


def access_in(access_key: str) -> str | None:
    """Returns `access/NAMESPACE/NAME` for a key that has the form of an Access's."""
    return access_key.replace(".", "/", 2) if access_key.startswith(_ACCESS_PREFIX) else None


def role_keys(role_arn: str) -> dict[str, str]:
    """Keys with a role's rights and no more. They spell out its ARN, so nobody stores them."""
    spelled = b32encode(role_arn.encode()).decode().rstrip("=")
    return {"AWS_ACCESS_KEY_ID": f"SANDBOXROLE{spelled}", "AWS_SECRET_ACCESS_KEY": "sandbox"}


def role_in(access_key: str) -> str | None:
    """Returns the ARN that a key from `role_keys` spells out, which is empty if it is damaged."""
    if not (found := _ROLE_KEY.search(access_key)):
        return None
    try:
        return b32decode(found[1] + "=" * (-len(found[1]) % 8)).decode()
    except ValueError:
        return ""


def secret_of(access_key: str) -> str | None:
    """The secret that belongs to a key that the sandbox hands out. None for any other key."""
    if access_in(access_key):
        return _ACCESS_SECRET
    is_ours = access_key == DUMMY_IDENTITY["AWS_ACCESS_KEY_ID"] or role_in(access_key) is not None
    return DUMMY_IDENTITY["AWS_SECRET_ACCESS_KEY"] if is_ours else None
