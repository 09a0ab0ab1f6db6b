"""Finds the settings of a resource that no spec can express."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from setpoint.crds.base import Json
from setpoint.crds.bucket.spec import BUCKET
from setpoint.crds.frozen import frozen
from setpoint.providers.aws.attributes import AttributedResource
from setpoint.providers.aws.resource import AwsResource
from setpoint.providers.aws.sns.delivery_status import FEEDBACK_ATTRIBUTES
from setpoint.providers.contract import Resource
from setpoint.providers.errors import ProviderError

# Attributes that a field stands for, or that describe the resource and set nothing.
_KNOWN = {
    "ApproximateNumberOfMessages", "ApproximateNumberOfMessagesDelayed",
    "ApproximateNumberOfMessagesNotVisible", "BeginningArchiveTime", "ConfirmationWasAuthenticated",
    "CreatedTimestamp", "EffectiveDeliveryPolicy", "Endpoint", "FifoQueue", "FifoTopic",
    "KmsDataKeyReusePeriodSeconds", "KmsMasterKeyId", "LastModifiedTimestamp", "Owner",
    "PendingConfirmation", "Protocol", "QueueArn", "ReplayStatus", "SqsManagedSseEnabled",
    "SubscriptionArn", "SubscriptionPrincipal", "SubscriptionsConfirmed", "SubscriptionsDeleted",
    "SubscriptionsPending", "TopicArn",
}  # fmt: skip
_NOT_CONFIGURED = ("NotFound", "NotFoundError")


@frozen
class _Probe:
    what: str
    operation: str
    finds: Callable[[Json], Any]


def _replicates(holds: Callable[[Json], bool]) -> Callable[[Json], Any]:
    return lambda a: any(map(holds, a.get("ReplicationConfiguration", {}).get("Rules", ())))


def _uses_source_key(rule: Json) -> bool:
    cipher = rule["Destination"].get("EncryptionConfiguration", {})
    return bool(cipher.get("UseSourceMultiRegionKey", {}).get("Status") == "Enabled")


def _has_event_hold(answer: Json) -> bool:
    rule = answer.get("ObjectLockConfiguration", {}).get("Rule", {})
    return "DefaultEventHold" in rule.get("DefaultRetention", {})


_BUCKET_PROBES = (
    _Probe("MFA delete", "GetBucketVersioning", lambda a: a.get("MFADelete") == "Enabled"),
    _Probe(
        "replication of existing objects",
        "GetBucketReplication",
        _replicates(lambda r: r.get("ExistingObjectReplication", {}).get("Status") == "Enabled"),
    ),
    _Probe(
        "exclusions in a replication filter",
        "GetBucketReplication",
        _replicates(lambda r: "Not" in r.get("Filter", {}).get("And", r.get("Filter", {}))),
    ),
    _Probe(
        "metadata tables",
        "GetBucketMetadataConfiguration",
        lambda answer: answer.get("GetBucketMetadataConfigurationResult"),
    ),
    _Probe(
        "replicas under the source's multi-Region key",
        "GetBucketReplication",
        _replicates(_uses_source_key),
    ),
    _Probe("a default event hold", "GetObjectLockConfiguration", _has_event_hold),
)


@dataclass
class Extras:
    found: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    """The settings that it may have too, since their reads failed."""


async def extras_of(resource: Resource) -> Extras:
    """Returns the resource's settings that have no field. It reuses what `observe` has read."""
    assert isinstance(resource, AwsResource)
    extras = Extras()
    if resource.kind is BUCKET:
        await asyncio.gather(*(_probe(resource, probe, extras) for probe in _BUCKET_PROBES))
    elif isinstance(resource, AttributedResource):
        extras.found += _unknown_attributes(resource, await resource.attributes())
    return Extras(sorted(extras.found), sorted(extras.unreadable))


def _unknown_attributes(resource: AttributedResource, attributes: dict[str, str]) -> list[str]:
    known = _KNOWN | FEEDBACK_ATTRIBUTES | {getattr(s, "attribute", "") for s in resource.settings}
    return [
        name for name, text in attributes.items() if name not in known and text not in ("", "{}")
    ]


async def _probe(resource: AwsResource, probe: _Probe, extras: Extras) -> None:
    try:
        if probe.finds(await resource.call_once(probe.operation, probe.operation)):
            extras.found.append(probe.what)
    except ProviderError as error:
        if not error.code.endswith(_NOT_CONFIGURED):
            extras.unreadable.append(probe.what)
