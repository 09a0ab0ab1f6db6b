"""The Topic provider."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from setpoint.crds.base import Json
from setpoint.crds.names import FIFO_SUFFIX
from setpoint.crds.topic import FAILED_DELIVERIES, TOPIC
from setpoint.providers.aws.attributes import ATTRIBUTES, AttributedResource, Attributes
from setpoint.providers.aws.client.errors import Absent
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.cloudwatch import measures
from setpoint.providers.aws.cloudwatch.reader import Metric
from setpoint.providers.aws.customer_keys import CustomerEncrypted
from setpoint.providers.aws.listed import Listed
from setpoint.providers.aws.resource import tag_list, tag_map
from setpoint.providers.aws.sns.archive import ARCHIVE
from setpoint.providers.aws.sns.endpoints import (
    digest,
    name_of,
)
from setpoint.providers.aws.sns.listing import (
    Subscriptions,
    is_confirmed,
    subscriptions_of,
)
from setpoint.providers.aws.sns.subscription_settings import SubscriptionDeadLetter
from setpoint.providers.aws.sns.topic_settings import SETTINGS
from setpoint.providers.aws.sns.verbs import VERBS
from setpoint.providers.capabilities import HasMembers, Measurable, Purgeable, Sender
from setpoint.providers.errors import ProviderError
from setpoint.providers.state import (
    TAGS,
    Arn,
    Contents,
    Desired,
    Measured,
    Member,
    Observed,
    Purged,
    Route,
    Window,
)


class Topic(AttributedResource, CustomerEncrypted, HasMembers, Measurable, Purgeable, Sender):
    kind = TOPIC
    service = "sns"
    settings = SETTINGS
    actions = (
        "sns:CreateTopic",
        "sns:DeleteTopic",
        "sns:GetTopicAttributes",
        "sns:ListSubscriptionsByTopic",
        "sns:ListTagsForResource",
        "sns:SetTopicAttributes",
        "sns:TagResource",
        "sns:Unsubscribe",  # For a namespace that is no longer admitted.
        "sns:UntagResource",
    )
    by_default = True
    verbs = VERBS

    @classmethod
    async def list_all(cls, session: AwsSession, region: str, prefix: str) -> list[Listed]:
        entries = session.pages("sns", region, "ListTopics", "Topics")
        return [Listed(TOPIC.name, Arn.parse(e["TopicArn"]).name, region) async for e in entries]

    async def find(self) -> Observed:
        answer = await self.call("ListTagsForResource", ResourceArn=self.arn)
        return Observed(self.arn, self.target.region, tags=tag_map(answer.get("Tags", [])))

    async def read_attributes(self) -> Attributes:
        return dict((await self.call("GetTopicAttributes", TopicArn=self.arn))["Attributes"])

    async def set_attributes(self, attributes: Attributes) -> None:
        for name, value in attributes.items():
            await self.change(
                ATTRIBUTES,
                "SetTopicAttributes",
                TopicArn=self.arn,
                AttributeName=name,
                AttributeValue=value,
            )

    async def create(self, desired: Desired, create_settings: Json) -> Observed:
        attributes = self.encode_all(create_settings)
        if desired.spec.get("fifo"):
            attributes["FifoTopic"] = "true"
        await self.change(
            None,
            "CreateTopic",
            Name=self.target.name,
            Tags=tag_list(desired.tags),
            **({"Attributes": attributes} if attributes else {}),
        )
        return self.created(self.arn)

    async def retag(
        self, put: dict[str, str], remove: list[str], written: Mapping[str, Any]
    ) -> None:
        if remove:
            await self.change(TAGS, "UntagResource", ResourceArn=self.arn, TagKeys=remove)
        if put:
            await self.change(TAGS, "TagResource", ResourceArn=self.arn, Tags=tag_list(put))

    async def _has_archive(self) -> bool:
        is_fifo = self.target.name.endswith(FIFO_SUFFIX)
        return is_fifo and await ARCHIVE.read(self) is not None

    async def purge(self, cursor: Any) -> Purged:
        if await self._has_archive():  # SNS deletes no topic that has one.
            await self.set_attributes(ARCHIVE.encode(None))
        return Purged()

    async def contents(self) -> Contents:
        if await self._has_archive():
            return Contents("an archive of messages")
        # A pending subscription cannot be removed, so it must not block.
        arns = (await subscriptions_of(self.session, self.arn)).confirmed
        return Contents("subscriptions", arns) if arns else Contents()

    async def measure(self, names: Collection[str], window: Window) -> Measured:
        name, region = self.target.name, self.target.region
        failures = Metric("AWS/SNS", "NumberOfNotificationsFailed", "TopicName", name, "Sum")
        count, cursor = await measures.total(self.session, region, failures, window)
        return Measured({FAILED_DELIVERIES.name: count}, cursor)

    async def delete(self) -> None:
        await self.change(None, "DeleteTopic", TopicArn=self.arn)

    async def members(self) -> list[Member]:
        found = []
        for entry in (await subscriptions_of(self.session, self.arn)).entries:
            protocol, endpoint = entry["Protocol"], entry["Endpoint"]
            arn = entry["SubscriptionArn"] if is_confirmed(entry) else ""
            shown = endpoint if endpoint.startswith("arn:") else ""
            summary = {"arn": arn, "protocol": protocol, "endpoint": shown}
            name = name_of(self.arn, protocol, endpoint)
            found.append(Member(arn, name, {key: text for key, text in summary.items() if text}))
        return found

    async def remove_member(self, arn: str) -> None:
        with suppress(Absent):
            await self.call("Unsubscribe", SubscriptionArn=arn)

    async def routes_to(self, arn: str) -> frozenset[Route]:
        """Returns the subscriptions that deliver to this ARN, or send it their dead letters.

        A topic with an archive sends to itself: SNS needs its key to replay from there.
        """
        try:
            if arn == self.arn:
                return frozenset([Route(arn, ARCHIVE.name)] if await self._has_archive() else [])
            listed = await subscriptions_of(self.session, self.arn)
        except Absent:
            return frozenset()
        routes = {Route(entry["SubscriptionArn"], "endpoint") for entry in listed.to(digest(arn))}
        # Dead letters stay in their subscriber's account, and only a subscriber may read them.
        owner = Arn.parse(arn).account_id
        read = partial(self._dead_letters, listed, owner)
        by_queue, error = await self.session.shared(("dead letters", self.arn, owner), read)
        routes |= {Route(subscription, "deadLetter") for subscription in by_queue.get(arn, ())}
        if error and not routes:  # One route is enough to keep a grant.
            raise error.with_traceback(None)
        return frozenset(routes)

    async def receivers(self) -> set[str]:
        try:
            listed = await subscriptions_of(self.session, self.arn)
            archive = {self.arn} if await self._has_archive() else set()
        except Absent:
            return set()
        by_queue, error = await self._dead_letters(listed, self.session.account_id)
        if error:
            raise error
        queues = (entry["Endpoint"] for entry in listed.entries if entry["Protocol"] == "sqs")
        return {*archive, *by_queue, *queues}

    async def _dead_letters(
        self, listed: Subscriptions, owner: str
    ) -> tuple[dict[str, list[str]], ProviderError | None]:
        """Returns the owner's subscriptions by dead-letter queue, and any error on the way."""
        by_queue: dict[str, list[str]] = {}
        ours = (entry for entry in listed.entries if entry["Owner"] == owner)
        for subscription in (entry["SubscriptionArn"] for entry in filter(is_confirmed, ours)):
            try:
                answer = await self.call("GetSubscriptionAttributes", SubscriptionArn=subscription)
            except ProviderError as error:
                return by_queue, error
            if queue := SubscriptionDeadLetter().decode(answer["Attributes"]).get("queueARN"):
                by_queue.setdefault(queue, []).append(subscription)
        return by_queue, None
