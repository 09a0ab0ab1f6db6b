"""A simulation whose cloud is the local AWS, so that a fault can strike between two KMS calls."""

import json
import uuid
from contextlib import asynccontextmanager
from functools import partial

from setpoint.controller.local.sandbox.local_aws import ACCOUNT_ID
from setpoint.controller.telemetry import logs
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.cloud import AWS
from setpoint.providers.aws.services import declared
from tests.engine.simulation import Call, InMemory, Simulation

PURGE = {"deletionPolicy": "Purge"}
ROOT = {"Effect": "Allow", "Principal": {"AWS": ACCOUNT_ID}, "Action": "kms:*", "Resource": "*"}


def policy(*statements):
    return {"Version": "2012-10-17", "Statement": list(statements)}


def encrypted(key, **more):
    return PURGE | {"encryption": {"keyRef": {"name": key}}} | more


class Bench(Simulation):
    """Each call to AWS is in `calls`, with its operation, and `read` or `write` as its name."""

    def __init__(self, cloud, aws):
        super().__init__(InMemory)
        self.cloud, self.aws, self.kms = cloud, aws, aws.client("kms")
        self.suffix, self._others = uuid.uuid4().hex[:8], set()

    @classmethod
    @asynccontextmanager
    async def running_on(cls, aws, monkeypatch):
        """Yields one whose controller runs, and whose calls all go to this local AWS."""
        logs.configure("text", "error")
        monkeypatch.setenv("AWS_ENDPOINT_URL", aws.endpoint)
        cloud = AWS("test", None)
        bench = cls(cloud, aws)
        monkeypatch.setattr(AwsSession, "_attempt", bench.intercepting(AwsSession._attempt))
        await bench.begin()
        yield bench
        await bench.kill()
        cloud.close()

    async def begin(self):
        await self.add_namespace(f"shop-{self.suffix}")
        self.forget_keys()
        await self.start()

    def intercepting(self, attempt):
        def intercepted(session, service, region, operation, *rest, **more):
            call = Call(
                "aws", operation, "read" if operation in declared(service).reads else "write"
            )
            send = partial(attempt, session, service, region, operation, *rest, **more)
            return self._intercept(call, send) if self.manager else send()

        return intercepted

    def named(self, *roles):
        names = [f"{role}-{self.suffix}" for role in roles]
        return names if len(names) > 1 else names[0]

    def written(self, since=0):
        return [call.operation for call in self.calls[since:] if call.name == "write"]

    async def settle(self, seconds=300):
        """Like `run`, but it starts the controller again if a fault has killed it."""
        await self.run(seconds)
        if not self.running:
            await self.start()
            await self.run(seconds)

    async def ready(self, kind, name, spec=None, **fields):
        await self.apply(kind, name, spec, **fields)
        await self.settle()
        assert await self.state(kind, name) == "Converged", await self.message(kind, name)
        return (await self.get(kind, name)).ownership

    async def remove(self, kind, name):
        await self.delete(kind, name)
        await self.settle()
        return await self.state(kind, name)

    # What KMS holds, read with boto3 alone.

    def _all_keys(self):
        pages = self.kms.get_paginator("list_keys").paginate(Limit=1000)
        return [key["KeyArn"] for page in pages for key in page["Keys"]]

    def forget_keys(self):
        self._others = set(self._all_keys())

    def keys(self):
        """The state of each key that was made since `forget_keys`, by its ARN, oldest first."""
        ours = (arn for arn in self._all_keys() if arn not in self._others)
        return {arn: self.describe(arn)["KeyState"] for arn in ours}

    def describe(self, key_id):
        return self.kms.describe_key(KeyId=key_id)["KeyMetadata"]

    def tags(self, arn):
        return {t["TagKey"]: t["TagValue"] for t in self.kms.list_resource_tags(KeyId=arn)["Tags"]}

    def key_policy(self, arn):
        return json.loads(self.kms.get_key_policy(KeyId=arn)["Policy"])

    def strangers_key(self, alias=None, **how):
        arn = self.kms.create_key(**how)["KeyMetadata"]["Arn"]
        if alias:
            self.kms.create_alias(AliasName=f"alias/{alias}", TargetKeyId=arn)
        return arn

    def drain(self, queue):
        """The bodies of a queue's messages, without S3's test events."""
        url, sqs = self.aws.queue_url(queue), self.aws.sqs
        messages = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages", [])
        for message in messages:
            sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
        return [one["Body"] for one in messages if "s3:TestEvent" not in one["Body"]]
