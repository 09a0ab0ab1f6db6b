"""A topic's subscriptions, listed once and then looked up."""

from collections import defaultdict
from functools import cached_property, partial

from setpoint.crds.base import Json
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.sns.endpoints import (
    as_listed,
    digest,
)
from setpoint.providers.state import Arn


def is_confirmed(entry: Json) -> bool:
    """Says whether a listed subscription is confirmed.

    In a list, one that is pending or deleted has a word in the place of its ARN.
    """
    return str(entry["SubscriptionArn"]).startswith("arn:")


class Subscriptions:
    """The entries that SNS lists for one topic."""

    def __init__(self, entries: list[Json]) -> None:
        self.entries = [entry for entry in entries if entry["SubscriptionArn"] != "Deleted"]

    @cached_property
    def confirmed(self) -> frozenset[str]:
        """The ARNs of those that are confirmed."""
        return frozenset(entry["SubscriptionArn"] for entry in filter(is_confirmed, self.entries))

    def to(self, endpoint_digest: str) -> list[Json]:
        """Returns the entries whose endpoint, as it is listed, has this digest."""
        return self._by_endpoint.get(endpoint_digest, [])

    @cached_property
    def _by_endpoint(self) -> dict[str, list[Json]]:
        index = defaultdict(list)
        for entry in self.entries:
            index[digest(as_listed(entry["Endpoint"]))].append(entry)
        return index


async def subscriptions_of(
    session: AwsSession, topic_arn: str, enough: str | None = None
) -> Subscriptions:
    """Lists a topic's subscriptions. For another account's topic, it lists only this account's.

    The listing may stop at the subscription whose ARN is `enough`, unless others will share it.
    """
    topic, enough = Arn.parse(topic_arn), None if session.shares_reads else enough
    scope = topic_arn if topic.account_id == session.account_id else None
    read = partial(_by_topic, session, topic.region, scope, enough)
    found = await session.shared(("subscriptions", topic.region, scope), read)
    return found.get(topic_arn) or Subscriptions([])


async def _by_topic(
    session: AwsSession, region: str, topic_arn: str | None, enough: str | None
) -> dict[str, Subscriptions]:
    """Lists subscriptions by topic. With no topic, it lists all the account's in the region."""
    if topic_arn:
        entries = session.pages(
            "sns", region, "ListSubscriptionsByTopic", "Subscriptions", TopicArn=topic_arn
        )
    else:
        entries = session.pages("sns", region, "ListSubscriptions", "Subscriptions")
    by_topic = defaultdict(list)
    async for entry in entries:
        by_topic[entry["TopicArn"]].append(entry)
        if entry["SubscriptionArn"] == enough:
            break
    return {arn: Subscriptions(found) for arn, found in by_topic.items()}
