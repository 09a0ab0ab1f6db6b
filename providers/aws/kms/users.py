"""Finds the resources whose settings name a key. KMS keeps no such list, so each one is read."""

import asyncio
from collections.abc import Awaitable
from dataclasses import replace
from typing import Self, TypeVar, cast

from setpoint.crds.frozen import frozen
from setpoint.crds.key import KEY
from setpoint.crds.references import EncryptionKey, ReferenceField, named_targets
from setpoint.crds.status import Stalled
from setpoint.providers.aws.client.errors import Absent
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.resource import AwsResource
from setpoint.providers.capabilities import Sender
from setpoint.providers.errors import ProviderError
from setpoint.providers.state import EARLIER_KEYS_TAG, TAGS, Arn, Route

T = TypeVar("T")

ACTIONS = (
    "s3:GetBucketTagging",
    "s3:GetEncryptionConfiguration",
    "s3:GetReplicationConfiguration",
    "s3:ListAllMyBuckets",
    "sns:GetTopicAttributes",
    "sns:ListTopics",
    "sqs:GetQueueAttributes",
    "sqs:ListQueues",
)
# The read is denied, or the resource is in a region that the account has disabled.
_OUT_OF_REACH = (Stalled.ACCESS_DENIED, Stalled.NAME_TAKEN, Stalled.UNSUPPORTED)


@frozen
class _KeyNames:
    """All that a setting may call one key."""

    region: str
    everywhere: set[str]
    in_region: set[str]

    @classmethod
    async def read(cls, session: AwsSession, arn: str) -> Self:
        key = Arn.parse(arn)
        listed = session.pages("kms", key.region, "ListAliases", "Aliases", KeyId=arn)
        aliases = [alias async for alias in listed]
        arns = {arn, *(alias["AliasArn"] for alias in aliases)}
        short = {key.name.removeprefix("key/"), *(alias["AliasName"] for alias in aliases)}
        return cls(key.region, arns, arns | short)


async def search(session: AwsSession, arn: str, sender: str | None) -> frozenset[Route]:
    """Searches the key's account for its users, or only what one sender sends to there."""
    place = Arn.parse(arn)
    names = await _KeyNames.read(session, arn)
    resources = await (
        _receivers(session, sender, place) if sender else _all_that_can_use_a_key(session, place)
    )
    reads = []
    for resource in resources:
        is_near = resource.target.region == names.region
        meant = names.in_region if is_near else names.everywhere
        reads += [
            _current_use(resource, field, meant, must_be_sure=bool(sender))
            for field in _key_fields(type(resource))
            if is_near or field.region_of
        ]
        if is_near and not sender and resource.kind.usage.longest_storage_seconds is None:
            reads.append(_earlier_use(resource, meant))
    return frozenset(filter(None, await asyncio.gather(*reads)))


async def recheck(session: AwsSession, arn: str, earlier: frozenset[Route]) -> frozenset[Route]:
    """Reads again only the settings that were found to name the key."""
    names = await _KeyNames.read(session, arn)
    reads = []
    for route in earlier:
        resource = cast(AwsResource, session.open_arn(route.arn))
        reads += [
            _current_use(resource, field, names.in_region, must_be_sure=False)
            for field in _key_fields(type(resource))
            if field.setting == route.field
        ]
        if route.field == TAGS:
            reads.append(_earlier_use(resource, names.in_region))
    return frozenset(filter(None, await asyncio.gather(*reads)))


async def _current_use(
    resource: AwsResource, field: ReferenceField, names: set[str], must_be_sure: bool
) -> Route | None:
    """Returns the setting that holds this field, if AWS has one of the key's names there."""
    setting = resource.setting_named(field.setting)
    value = await _within_reach(resource, setting.read(resource), must_be_sure)
    is_used = any(name in names for _, name in named_targets((field,), {setting.name: value}))
    return Route(resource.arn, setting.name) if is_used else None


async def _earlier_use(resource: AwsResource, names: set[str]) -> Route | None:
    """Returns the tags, if they say that the resource still holds data from under the key."""
    # With its ARN known, a bucket is not asked for its region, which would take another right.
    resource.target = replace(resource.target, known_arn=resource.arn)
    found = await _within_reach(resource, resource.observe(()), must_be_sure=False)
    earlier_keys = found.tags.get(EARLIER_KEYS_TAG, "").split() if found else []
    return None if names.isdisjoint(earlier_keys) else Route(resource.arn, TAGS)


async def _within_reach(resource: AwsResource, read: Awaitable[T], must_be_sure: bool) -> T | None:
    """Returns what was read, or None if the resource is gone or out of the controller's reach."""
    try:
        return await read
    except Absent:
        return None
    except ProviderError as error:
        # What the controller cannot reach, it cannot have made. One such bucket in the account
        # would otherwise keep every key for ever.
        if error.reason in _OUT_OF_REACH and not must_be_sure:
            return None
        raise error.about(f"Looking for the key's users, at {resource.arn}") from None


def _key_fields(provider: type[AwsResource]) -> list[ReferenceField]:
    return [
        field
        for field in provider.kind.references
        if field.kind == KEY.name and field.is_a(EncryptionKey)
    ]


async def _all_that_can_use_a_key(session: AwsSession, place: Arn) -> list[AwsResource]:
    return [
        provider(session, listed.target(session))
        for provider in filter(_key_fields, session.providers.values())
        for listed in await provider.list_all(session, place.region, "")
    ]


async def _receivers(session: AwsSession, sender: str, place: Arn) -> list[AwsResource]:
    source = Sender.of(session.open_arn(sender))
    arns = map(Arn.parse, await source.receivers() if source else ())
    near = (arn for arn in arns if (arn.region, arn.account_id) == (place.region, place.account_id))
    return [cast(AwsResource, session.open_arn(str(arn))) for arn in near]
