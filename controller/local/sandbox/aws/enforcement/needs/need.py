"""One action that a caller must be allowed, and what is known of its request."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any
from urllib.parse import parse_qsl

import orjson

from setpoint.controller.local.sandbox.aws.call import Call
from setpoint.controller.local.sandbox.aws.conditions import Context
from setpoint.controller.local.sandbox.aws.enforcement.verdicts import JudgedResource

_FROM_HEADERS = (("referer", "referer"), ("useragent", "user-agent"))


@dataclass(frozen=True)
class Need:
    """An action on a resource, as IAM is asked about it. A call may have several."""

    action: str
    target: JudgedResource
    tags: Mapping[str, str] = field(default_factory=dict)
    """The tags of the resource."""
    context: Context = field(default_factory=dict)
    path: str | None = None
    """In a bucket, the object's key or the prefix that is listed."""
    through: "Need | None" = None
    """For a key, the action for which another service uses it."""
    bucket: Any = None
    intended: str | None = None
    """The action that the caller is after, where S3 judges another. A cure must allow that one."""


def context_of(call: Call, need: Need) -> dict[str, Any]:
    """Returns the condition keys of the request and the resource, without the caller's."""
    return {
        "aws:securetransport": "true",  # A pod uses TLS, though the sandbox does not.
        "aws:requestedregion": call.region,
        "aws:resourceaccount": need.target.account,
        "aws:viaawsservice": "true" if need.through else "false",
        "aws:currenttime": datetime.now(UTC).isoformat(timespec="seconds"),
        "aws:epochtime": str(int(time.time())),
        **{f"aws:{key}": call.headers[name] for key, name in _FROM_HEADERS if name in call.headers},
        **{f"aws:resourcetag/{key.lower()}": value for key, value in need.tags.items()},
        **need.context,
    }


def parameters_of(call: Call) -> dict[str, Any]:
    """Returns the parameters in the call's JSON body, or else in its query and its form."""
    with suppress(ValueError, TypeError):
        return dict(orjson.loads(call.body))
    return call.params | dict(parse_qsl(call.body.decode(errors="replace")))


def action_of(call: Call) -> str:
    """Returns the call's IAM action, which is `service:*` for a REST API that has no route here."""
    named = call.operation or call.headers.get("x-amz-target", "").rpartition(".")[2]
    service = {"s3control": "s3", "monitoring": "cloudwatch"}.get(call.service, call.service)
    return f"{service}:{named or parameters_of(call).get('Action', '*')}"
