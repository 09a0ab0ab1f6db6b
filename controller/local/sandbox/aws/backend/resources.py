"""Finds the resources that moto holds, and what the local AWS keeps beside each of them.

`find_*` returns None for a resource that is missing, and `*_of` raises AWS's error for it.
"""

import sys
import time
from contextlib import suppress
from typing import Any

from moto.core.exceptions import ServiceException
from moto.kms.models import kms_backends
from moto.s3.models import s3_backends
from moto.s3.notifications import S3NotificationEvent
from moto.sns.models import sns_backends
from moto.sqs.models import sqs_backends
from moto.utilities.utils import get_partition

from setpoint.controller.local.sandbox.aws.call import Call, Refusal
from setpoint.controller.local.sandbox.aws.stores.messages import MessageStore
from setpoint.controller.local.sandbox.aws.stores.objects import ObjectStore

EVENT_NAMES = frozenset(S3NotificationEvent.events())
"""The events that a bucket's notifications may name."""


def arn(service: str, region: str, account: str, name: str) -> str:
    return f"arn:{get_partition(region)}:{service}:{region}:{account}:{name}"


def split_arn(text: str) -> tuple[str, str, str]:
    """Returns an ARN's region, account and name, which are all empty if the text is no ARN."""
    parts = text.split(":")
    return (parts[3], parts[4], parts[5]) if len(parts) > 5 and parts[0] == "arn" else ("", "", "")


def _regional(backends: Any, account: str, region: str) -> Any:
    try:
        return backends[account][region]
    except KeyError:
        return None


def sqs(account: str, region: str) -> Any:
    return _regional(sqs_backends, account, region)


def sns(account: str, region: str) -> Any:
    return _regional(sns_backends, account, region)


def sns_of_all_accounts(region: str) -> list[Any]:
    return [home for account in list(sns_backends) if (home := sns(account, region))]


def s3(account: str, region: str) -> Any:
    return s3_backends[account][get_partition(region)]


def kms(account: str, region: str) -> Any:
    return _regional(kms_backends, account, region)


def eks(account: str, region: str) -> Any:
    from moto.eks.models import eks_backends  # Few sandboxes need it.

    return eks_backends[account][region]


def find_bucket(name: str) -> Any:
    if name not in s3_backends.bucket_accounts:
        return None
    partition, account = s3_backends.bucket_accounts[name]
    return s3_backends[account][partition].buckets.get(name)


def find_queue(queue_arn: str) -> Any:
    region, account, name = split_arn(queue_arn)
    home = sqs(account, region) if ":sqs:" in queue_arn else None
    return home.queues.get(name) if home else None


def find_topic(topic_arn: str) -> Any:
    region, account, _ = split_arn(topic_arn)
    home = sns(account, region)
    return home.topics.get(topic_arn) if home else None


def find_subscription(subscription_arn: str) -> Any:
    region, account, _ = split_arn(subscription_arn)
    home = sns(account, region)
    return home.subscriptions.get(subscription_arn) if home else None


def bucket_named(name: str) -> Any:
    if bucket := find_bucket(name):
        return bucket
    raise Refusal("NoSuchBucket", "The specified bucket does not exist", 404, BucketName=name)


def bucket_of(call: Call) -> Any:
    if call.service == "s3control" and not find_bucket(call.resource):
        raise Refusal("NoSuchResource", "The specified resource doesn't exist.", 404)
    return bucket_named(call.resource)


def queue_of(call: Call) -> Any:
    if queue := find_queue(call.resource):
        return queue
    version = " for this wsdl version" if call.is_sqs_query else ""
    raise Refusal("QueueDoesNotExist", f"The specified queue does not exist{version}.")


def topic_of(call: Call) -> Any:
    if topic := find_topic(call.resource):
        return topic
    raise Refusal("NotFound", "Topic does not exist", 404)


def kept(resource: Any, section: str = "settings") -> dict[str, Any]:
    """Returns the dict of the local AWS's own data on one of moto's resources.

    It is an attribute of the resource, so it is deleted and snapshotted with it.
    """
    values: dict[str, Any] = vars(resource).setdefault(f"sandbox_{section}", {})
    return values


def messages(queue: Any) -> MessageStore:
    """The queue's messages as they are now."""
    if "store" not in (contents := kept(queue, "contents")):
        contents["store"] = MessageStore(queue.fifo_queue)
    store: MessageStore = contents["store"]
    store.advance(time.time(), queue.message_retention_period)
    return store


def objects(bucket: Any) -> ObjectStore:
    if "store" not in (contents := kept(bucket, "contents")):
        contents["store"] = ObjectStore()
    store: ObjectStore = contents["store"]
    return store


def bucket_tags(bucket: Any) -> dict[str, str]:
    tagger = s3(bucket.account_id, bucket.region_name).tagger
    return dict(tagger.get_tag_dict_for_resource(bucket.arn))


def set_bucket_tags(bucket: Any, tags: dict[str, str]) -> None:
    s3(bucket.account_id, bucket.region_name).put_bucket_tagging(bucket.name, tags)


def topic_tags(topic: Any) -> dict[str, str]:
    return dict(topic._tags)


def sources_of(dead_letter_queue: Any) -> list[Any]:
    """Returns the queues whose redrive policy names this one."""
    queues = sqs(dead_letter_queue.account_id, dead_letter_queue.region).queues.values()
    return [
        queue
        for queue in queues
        if (queue.redrive_policy or {}).get("deadLetterTargetArn") == dead_letter_queue.queue_arn
    ]


def subscriptions_of(topic: Any) -> list[Any]:
    return [one for one in topic.sns_backend.subscriptions.values() if one.topic is topic]


def subscribe(topic: Any, protocol: str, endpoint: str) -> Any:
    try:
        return topic.sns_backend.subscribe(topic.arn, endpoint, protocol)
    except ServiceException as error:
        raise Refusal("InvalidParameter", error.message) from None


def to_default_event_bus(event: dict[str, Any]) -> None:
    """Hands an event to the rules in its account and region. Its sender hears of no failure."""
    if events := sys.modules.get("moto.events.models"):  # Until it is loaded, there are no rules.
        bus = events.events_backends[event["account"]][event["region"]].event_buses["default"]
        for rule in bus.rules.values():
            with suppress(ServiceException, Refusal, NotImplementedError):
                rule.send_to_targets(event, transform_input=False)
