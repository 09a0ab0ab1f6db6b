"""The Queue provider."""

from collections.abc import Collection, Mapping
from typing import Any

from setpoint.crds.base import Json
from setpoint.crds.queue import MESSAGES, OLDEST_AGE, QUEUE
from setpoint.providers.aws.attributes import ATTRIBUTES, AttributedResource, Attributes
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.cloudwatch import measures
from setpoint.providers.aws.cloudwatch.reader import Metric
from setpoint.providers.aws.customer_keys import CustomerEncrypted
from setpoint.providers.aws.listed import Listed
from setpoint.providers.aws.sqs.settings import SETTINGS
from setpoint.providers.aws.sqs.verbs import VERBS
from setpoint.providers.capabilities import Measurable
from setpoint.providers.errors import ProviderError
from setpoint.providers.state import TAGS, Contents, Desired, Measured, Observed, Window

_COUNTS = (
    "ApproximateNumberOfMessages",
    "ApproximateNumberOfMessagesNotVisible",
    "ApproximateNumberOfMessagesDelayed",
)


class Queue(AttributedResource, CustomerEncrypted, Measurable):
    kind = QUEUE
    service = "sqs"
    settings = SETTINGS
    actions = (
        "sqs:CreateQueue",
        "sqs:DeleteQueue",
        "sqs:GetQueueAttributes",
        "sqs:GetQueueUrl",
        "sqs:ListQueueTags",
        "sqs:SetQueueAttributes",
        "sqs:TagQueue",
        "sqs:UntagQueue",
    )
    by_default = True
    verbs = VERBS

    @classmethod
    async def list_all(cls, session: AwsSession, region: str, prefix: str) -> list[Listed]:
        # Without MaxResults, SQS stops at 1,000 and does not say so.
        narrow = {"QueueNamePrefix": prefix} if prefix else {}
        urls = session.pages("sqs", region, "ListQueues", "QueueUrls", MaxResults=1000, **narrow)
        return [Listed(QUEUE.name, url.rpartition("/")[2], region, url=url) async for url in urls]

    async def _url(self) -> str:
        if self.target.known_url:
            return self.target.known_url
        name, owner = self.target.name, self.target.account_id
        answer = await self.call_once(
            "url", "GetQueueUrl", QueueName=name, QueueOwnerAWSAccountId=owner
        )
        return str(answer["QueueUrl"])

    async def find(self) -> Observed:
        url = await self._url()
        tags = (await self.call("ListQueueTags", QueueUrl=url)).get("Tags", {})
        return Observed(self.arn, self.target.region, tags=tags, url=url)

    async def read_attributes(self) -> Attributes:
        url = await self._url()
        answer = await self.call("GetQueueAttributes", QueueUrl=url, AttributeNames=["All"])
        return dict(answer.get("Attributes", {}))

    async def set_attributes(self, attributes: Attributes) -> None:
        url = await self._url()
        await self.change(ATTRIBUTES, "SetQueueAttributes", QueueUrl=url, Attributes=attributes)

    async def create(self, desired: Desired, create_settings: Json) -> Observed:
        attributes = self.encode_all(create_settings)
        if desired.spec.get("fifo"):  # SQS refuses FifoQueue=false.
            attributes["FifoQueue"] = "true"
        answer = await self.change(
            None,
            "CreateQueue",
            QueueName=self.target.name,
            tags=dict(desired.tags),
            **({"Attributes": attributes} if attributes else {}),
        )
        return self.created(self.arn, answer["QueueUrl"])

    async def retag(
        self, put: dict[str, str], remove: list[str], written: Mapping[str, Any]
    ) -> None:
        url = await self._url()
        if remove:
            await self.change(TAGS, "UntagQueue", QueueUrl=url, TagKeys=remove)
        if put:
            await self.change(TAGS, "TagQueue", QueueUrl=url, Tags=put)

    async def contents(self) -> Contents:
        attributes = await self.attributes()
        if any(int(attributes[count]) for count in _COUNTS):
            return Contents("messages (S3's test event, which each new notification sends, is one)")
        return Contents(may_lag=True)

    async def measure(self, names: Collection[str], window: Window) -> Measured:
        counts = [int((await self.attributes())[count]) for count in _COUNTS]
        age = {OLDEST_AGE.name: await self._age(window, counts)} if OLDEST_AGE.name in names else {}
        return Measured({MESSAGES.name: counts[0], **age})

    async def _age(self, window: Window, counts: list[int]) -> float | ProviderError:
        """Returns the oldest message's age, which is 0 in an empty queue whatever CloudWatch says.

        CloudWatch is asked even then, so that a missing right shows before there is a backlog.
        """
        name, region = self.target.name, self.target.region
        age = Metric("AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", name, "Maximum")
        try:
            seconds = await measures.latest(self.session, region, age, window)
        except ProviderError as error:
            return 0 if isinstance(error, measures.NoData) and not any(counts) else error
        return seconds if any(counts) else 0

    async def delete(self) -> None:
        await self.change(None, "DeleteQueue", QueueUrl=await self._url())
