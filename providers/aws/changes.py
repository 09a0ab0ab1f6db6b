"""CloudTrail's events about changes to resources, as EventBridge delivers them."""

import re
from datetime import datetime

import orjson

from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.providers.aws.services import SERVICES

# It goes into status and events, so nothing else that a sender made up may pass for it.
_CALLER = re.compile(r"arn:aws[a-z-]{0,20}:(iam|sts)::\d{12}:[\w+=,.@/-]{1,600}", re.ASCII)


@frozen
class Change:
    """A report that a resource was changed. It is only a hint, since a sender can make one up."""

    service: str
    names: frozenset[str]
    """The resource's name, and for a subscription its ARN."""
    account_id: str
    region: str
    agent: str
    caller: str = ""
    """The ARN of whoever made the call, if the event has one and the call succeeded."""
    made_at: float | None = None


def event_sources() -> list[str]:
    """Returns the `source` of the EventBridge rule's pattern."""
    return sorted(f"aws.{name}" for name, service in SERVICES.items() if service.changed)


def parse_change(body: str) -> Change | None:
    """Returns the change that a message reports, or None. Another service's has no names."""
    try:
        event = orjson.loads(body)
        source, detail = event["source"].removeprefix("aws."), event["detail"]
        rest = str(event["account"]), str(event["region"]), str(detail.get("userAgent"))
        if not (changed := source in SERVICES and SERVICES[source].changed):
            return Change(source, frozenset(), *rest)
        # CloudTrail's event names differ from the API's, so only the resource is looked at.
        fields = (detail.get("responseElements") or {}) | (detail.get("requestParameters") or {})
        names = frozenset(map(str, changed(fields | {"resources": detail.get("resources")})))
        return Change(source, names, *rest, _caller(detail), _time(detail)) if names else None
    except (ValueError, KeyError, TypeError, AttributeError):
        return None


def _caller(detail: Json) -> str:
    identity = detail.get("userIdentity")
    arn = str(identity.get("arn")) if isinstance(identity, dict) else ""
    changed_nothing = detail.get("errorCode") or detail.get("readOnly") is True
    return arn if _CALLER.fullmatch(arn) and not changed_nothing else ""


def _time(detail: Json) -> float | None:
    try:
        return datetime.fromisoformat(str(detail.get("eventTime"))).timestamp()
    except (ValueError, OverflowError):
        return None
