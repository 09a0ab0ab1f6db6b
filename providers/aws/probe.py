"""What `doctor --end-to-end` does in AWS. It makes plain calls, so as not to trust a provider."""

import math
from dataclasses import field, replace
from datetime import datetime
from typing import Any, Self

import orjson

from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.providers.aws.client.identity import Identity, Login, keys_in
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.errors import ProviderError

ACTIONS = ("s3:GetBucketCORS", "s3:PutBucketCORS", "s3:PutObject", "sqs:ReceiveMessage")
PUBLISH = "sns:Publish"
TAMPERED_FIELD = "corsRules"
WEB_IDENTITY_AUDIENCE = "sts.amazonaws.com"
# The name is reserved, so no browser ever sends this origin.
_CORS = {"CORSRules": [{"AllowedMethods": ["HEAD"], "AllowedOrigins": ["https://doctor.invalid"]}]}


@frozen
class Hops:
    """How long an event took on each leg, in seconds, by AWS's own timestamps."""

    to_topic: float
    to_queue: float


@frozen
class Probe:
    """Uploads to a bucket, waits for the event in a queue, and changes the bucket by hand."""

    session: AwsSession
    region: str
    bucket: str
    queue_url: str
    relay_to: str = ""
    """A topic that S3 cannot publish to. The event then comes straight to the queue, and the probe
    publishes it there itself, so that the subscription is still proven."""
    object_key: str = "probe"
    """What it uploads. Only that object's events count as an arrival."""
    _relayed: set[str] = field(default_factory=set)

    async def as_role(self, role_arn: str, token: str) -> Self:
        """Returns a probe that has logged in as a pod does under IRSA."""
        answer = await self.session.call(
            "sts",
            self.region,
            "AssumeRoleWithWebIdentity",
            RoleArn=role_arn,
            RoleSessionName="setpoint-doctor",
            WebIdentityToken=token,
            secret=token,
        )
        keys, session = keys_in(answer), self.session

        async def log_in(_: Login | None) -> Login:
            return Login(keys, session.account_id, session.partition, math.inf, math.inf)

        return replace(self, session=replace(session, identity=Identity(log_in)))

    async def upload(self) -> None:
        await self._s3("PutObject", Key=self.object_key, Body=b"")

    async def arrival(self) -> Hops | None:
        """Waits a second for the upload's event, and returns its timings if it has come."""
        answer = await self.session.call(
            "sqs",
            self.region,
            "ReceiveMessage",
            QueueUrl=self.queue_url,
            MaxNumberOfMessages=10,
            WaitTimeSeconds=1,
            MessageSystemAttributeNames=["SentTimestamp"],
        )
        messages = answer.get("Messages", ())
        for body in {message["Body"] for message in messages} - self._relayed:
            if self.relay_to and self._event(body):
                await self.session.call(
                    "sns", self.region, "Publish", TopicArn=self.relay_to, Message=body
                )
                self._relayed.add(body)
        return next(filter(None, map(self._hops, messages)), None)

    def _event(self, text: str) -> Json:
        """Returns the upload's event, if that is what the text holds."""
        try:
            event: Json = orjson.loads(text)["Records"][0]
            place = event["s3"]["bucket"]["name"], event["s3"]["object"]["key"]
        except (ValueError, LookupError, TypeError):
            return {}
        return event if place == (self.bucket, self.object_key) else {}

    def _hops(self, message: Json) -> Hops | None:
        try:
            envelope = orjson.loads(message["Body"])
            event = self._event(envelope["Message"])
            uploaded, published = (
                datetime.fromisoformat(text).timestamp()
                for text in (event["eventTime"], envelope["Timestamp"])
            )
            queued = int(message["Attributes"]["SentTimestamp"]) / 1000
        except (ValueError, LookupError, TypeError):
            return None
        return Hops(max(0, published - uploaded), max(0, queued - published))

    async def tamper(self) -> None:
        """Changes the bucket's CORS rules behind the controller's back, for it to put right."""
        await self._s3("PutBucketCors", CORSConfiguration=_CORS)

    async def is_tampered(self) -> bool:
        try:
            return bool((await self._s3("GetBucketCors")).get("CORSRules"))
        except ProviderError as error:
            if error.code != "NoSuchCORSConfiguration":
                raise
            return False

    async def _s3(self, operation: str, **parameters: Any) -> Json:
        place = {"Bucket": self.bucket, "ExpectedBucketOwner": self.session.account_id}
        return await self.session.call("s3", self.region, operation, **place, **parameters)
