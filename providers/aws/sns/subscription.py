"""The Subscription provider."""

from collections.abc import Iterable, Iterator

from setpoint.crds.base import Json
from setpoint.crds.names import FIFO_SUFFIX
from setpoint.crds.status import Reconciling, Stalled
from setpoint.crds.subscription import SUBSCRIPTION
from setpoint.providers.aws.attributes import ATTRIBUTES, AttributedResource, Attributes
from setpoint.providers.aws.client.errors import Absent
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.listed import Listed
from setpoint.providers.aws.rights import PolicyScope, allow
from setpoint.providers.aws.sns.endpoints import (
    digest,
    has_password,
    in_normal_form,
    name_of,
)
from setpoint.providers.aws.sns.listing import (
    is_confirmed,
    subscriptions_of,
)
from setpoint.providers.aws.sns.subscription_settings import SETTINGS
from setpoint.providers.capabilities import Connects
from setpoint.providers.errors import NotYet, Permanent
from setpoint.providers.policy.exposure.facts import Delivers, Fact
from setpoint.providers.policy.exposure.resources import resources_in
from setpoint.providers.state import TAGS, Arn, Contents, Desired, Observed, Target

_WITHIN_AWS = ("sqs", "lambda", "firehose")
_PENDING = (
    "SNS has asked the endpoint to confirm the subscription. "
    "Whoever receives that request must accept it within 48 hours."
)


class Subscription(AttributedResource, Connects):
    """One subscription to a topic.

    Its name is `<topic ARN>/<protocol>/<hash>`, since an endpoint can hold a secret.

    An endpoint with a password adds a second hash, so that a new password is a new name.
    """

    kind = SUBSCRIPTION
    service = "sns"
    settings = SETTINGS
    actions = (
        "sns:GetSubscriptionAttributes",
        "sns:ListSubscriptions",
        "sns:ListSubscriptionsByTopic",
        "sns:ListTagsForResource",  # Its topic's tags say whose it is.
        "sns:SetSubscriptionAttributes",
        "sns:Subscribe",
        "sns:Unsubscribe",
    )
    by_default = True

    @classmethod
    async def list_all(cls, session: AwsSession, region: str, prefix: str) -> list[Listed]:
        return [
            Listed(
                SUBSCRIPTION.name,
                Arn.parse(e["TopicArn"]).name,
                region,
                {"topicARN": e["TopicArn"], "protocol": e["Protocol"], "endpoint": e["Endpoint"]},
                e["SubscriptionArn"] if is_confirmed(e) else None,
            )
            async for e in session.pages("sns", region, "ListSubscriptions", "Subscriptions")
            if e["SubscriptionArn"] != "Deleted"
        ]

    @classmethod
    def more_statements(cls, actions: set[str], scope: PolicyScope) -> Iterable[Json]:
        return [allow("OutsideTopics", actions, scope.outside_topics)]

    @classmethod
    def locate(cls, spec: Json) -> tuple[str, str]:
        topic, protocol, endpoint = spec["topicARN"], spec.get("protocol", "sqs"), spec["endpoint"]
        if protocol == "sqs" and endpoint.endswith(FIFO_SUFFIX) and not topic.endswith(FIFO_SUFFIX):
            raise Permanent(
                Stalled.INVALID_SPEC,
                "A FIFO queue can subscribe only to a FIFO topic. Name a standard queue.",
            )
        if protocol != "sqs" and topic.endswith(FIFO_SUFFIX):
            raise Permanent(
                Stalled.INVALID_SPEC,
                f"A FIFO topic delivers only to queues, not over {protocol}. "
                "Subscribe a queue, or name a standard topic.",
            )
        name = name_of(topic, protocol, endpoint)
        if has_password(endpoint):
            name += f"/{digest(endpoint)}"
        return name, Arn.parse(topic).region

    @classmethod
    def exposure_of_ends(cls, spec: Json) -> Iterator[Fact]:
        """Yields the topic, the protocol and the endpoint as facts.

        An endpoint that is no ARN may hold a secret, so no fact has it.
        """
        protocol = spec.get("protocol", "sqs")
        yield Delivers(("protocol",), protocol, leaves_aws=protocol not in _WITHIN_AWS)
        yield from resources_in((), spec, "topicARN")
        if protocol in (*_WITHIN_AWS, "application"):
            yield from resources_in((), spec, "endpoint")

    @classmethod
    def arn_of(cls, target: Target) -> str:
        return target.known_arn or ""  # SNS makes it up.

    @classmethod
    def describe(cls, name: str, spec: Json) -> str:
        # The rest of the name is a hash of the endpoint, from which a weak password can be guessed.
        topic, protocol = name.split("/")[:2]
        endpoint = str(spec.get("endpoint", ""))
        return f"{topic} to {endpoint if endpoint.startswith('arn:') else protocol}"

    @classmethod
    def sender(cls, name: str, arn: str | None) -> str | None:
        return name.partition("/")[0] or None

    def probably_exists(self) -> bool:
        return False  # Its attributes can outlive it, so the list always comes first.

    async def find(self) -> Observed | None:
        topic, protocol, endpoint = self.target.name.split("/")[:3]
        known, region = self.target.known_arn, self.target.region
        listed = await subscriptions_of(self.session, topic, enough=known)
        if known in listed.confirmed:
            if await self._is_live(known):
                return Observed(known, region)
            listed = await subscriptions_of(self.session, topic)
        candidates = [
            entry
            for entry in listed.to(endpoint)
            if entry["Protocol"] == protocol
            and entry["SubscriptionArn"] not in self.target.other_arns
        ]
        for entry in filter(is_confirmed, candidates):
            if await self._is_live(entry["SubscriptionArn"]):
                return Observed(entry["SubscriptionArn"], region)
        if all(map(is_confirmed, candidates)):
            return None
        return Observed("", region, waiting=NotYet(_PENDING, Reconciling.PENDING_CONFIRMATION))

    async def _is_live(self, arn: str) -> bool:
        """Says whether a listed subscription's topic still exists.

        For another account's topic, only our account's own list can be read, and that keeps such
        orphans for hours. Asking for an orphan's attributes answers that it does not exist.
        """
        if Arn.parse(arn).account_id == self.session.account_id:
            return True
        try:
            await self._attributes_of(arn)
        except Absent:
            return False
        except Permanent:  # We may not read them, so the list must do.
            pass
        return True

    async def _attributes_of(self, arn: str) -> Json:
        return await self.call_once(arn, "GetSubscriptionAttributes", SubscriptionArn=arn)

    async def _arn(self) -> str:
        if TAGS not in self._reads and self.target.known_arn:
            return self.target.known_arn  # Just made, and perhaps not listed yet.
        found = await self._find()
        if found is None or found.waiting:
            raise NotYet("SNS does not list the subscription as confirmed.")
        return found.arn

    async def read_attributes(self) -> Attributes:
        return dict((await self._attributes_of(await self._arn()))["Attributes"])

    async def set_attributes(self, attributes: Attributes) -> None:
        arn = await self._arn()
        self.forget(arn)
        for name, value in attributes.items():
            await self.change(
                ATTRIBUTES,
                "SetSubscriptionAttributes",
                SubscriptionArn=arn,
                AttributeName=name,
                # SNS refuses an empty RedrivePolicy: it is cleared by sending no value.
                **({} if name == "RedrivePolicy" and not value else {"AttributeValue": value}),
            )

    async def create(self, desired: Desired, create_settings: Json) -> Observed:
        spec, attributes = desired.spec, self.encode_all(create_settings)
        if "FilterPolicy" not in attributes:
            attributes.pop("FilterPolicyScope", None)
        if not create_settings.get("rawMessageDelivery"):  # Some protocols refuse even `false`.
            attributes.pop("RawMessageDelivery", None)
        endpoint = in_normal_form(spec["endpoint"])
        answer = await self.change(
            None,
            "Subscribe",
            TopicArn=spec["topicARN"],
            Protocol=spec.get("protocol", "sqs"),
            Endpoint=endpoint,
            ReturnSubscriptionArn=True,
            secret=endpoint,
            **({"Attributes": attributes} if attributes else {}),
        )
        return self.created(answer["SubscriptionArn"])

    async def contents(self) -> Contents:
        return Contents()

    async def delete(self) -> None:
        await self.change(None, "Unsubscribe", SubscriptionArn=await self._arn())
