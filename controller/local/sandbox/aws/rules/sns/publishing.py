"""Publishing to a topic, and what its queues then get. No other kind of endpoint gets anything."""

import hashlib
import time
import uuid
from contextlib import suppress
from functools import cache, partial
from typing import Any

import orjson

from setpoint.controller.local.sandbox.aws import backend, query_protocol
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply
from setpoint.controller.local.sandbox.aws.rules import delivery
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.metrics import count_delivery
from setpoint.controller.local.sandbox.aws.rules.sns import envelope, message_format
from setpoint.controller.local.sandbox.aws.rules.sns.message_format import Publication
from setpoint.controller.local.sandbox.aws.rules.sns.topics import invalid
from setpoint.controller.local.sandbox.aws.stores.messages import Recent
from setpoint.providers.policy import filter_policy

book = Book()
USUAL_MOST_BYTES = 262_144
FIRST_SEQUENCE_NUMBER = 10_000_000_000_000_000_000


def _most_bytes(topic: Any) -> int:
    return int(backend.kept(topic).get("MaximumMessageSize") or USUAL_MOST_BYTES)


def publish(topic: Any, message: Publication, endpoint: str | None = None) -> dict[str, str]:
    """Delivers the message, and returns its IDs. `endpoint` is where the envelope's URLs lead."""
    message_format.check(message, topic, _most_bytes(topic))
    ids, kept = {"MessageId": str(uuid.uuid4())}, backend.kept(topic)
    if topic.fifo_topic:
        digest = hashlib.sha256(message.text.encode()).hexdigest()
        message.deduplication_id = message.deduplication_id or digest
        scope = message.group if kept.get("FifoThroughputScope") == "MessageGroup" else None
        published = backend.kept(topic, "published")
        recent: Recent[dict[str, str]] = published.setdefault("recent", Recent())
        if first := recent.get((scope, message.deduplication_id), time.time()):
            return first
        published["count"] = published.get("count", 0) + 1
        ids["SequenceNumber"] = str(FIRST_SEQUENCE_NUMBER + published["count"])
        recent.put((scope, message.deduplication_id), ids, time.time())
    endpoint = endpoint or f"https://sns.{backend.split_arn(topic.arn)[0]}.amazonaws.com"
    wrapped = cache(partial(envelope.wrap, topic, message, ids, endpoint))
    for subscription in backend.subscriptions_of(topic):
        settings = subscription.attributes
        is_live = subscription.protocol == "sqs" and not settings["PendingConfirmation"]
        if not (is_live and _passes_filter(message, settings)):
            continue
        if settings["RawMessageDelivery"]:
            request = {"MessageBody": message.text_for_queues}
            _deliver(subscription, message, request | {"MessageAttributes": message.attributes})
        else:
            leave = f"{endpoint}/?Action=Unsubscribe&SubscriptionArn={subscription.arn}"
            body = orjson.dumps(wrapped() | {"UnsubscribeURL": leave}, option=orjson.OPT_INDENT_2)
            _deliver(subscription, message, {"MessageBody": body.decode()})
    return ids


def publish_for_service(topic: Any, text: str, subject: str | None) -> str:
    """Publishes what another service has for the topic. Returns the message's ID."""
    return publish(topic, Publication(text, subject))["MessageId"]


def _passes_filter(message: Publication, settings: dict[str, Any]) -> bool:
    if "FilterPolicy" not in settings:
        return True
    document: Any = None
    if settings.get("FilterPolicyScope") == "MessageBody":
        with suppress(ValueError):
            document = orjson.loads(message.text_for_queues)
    elif message.attributes:  # Without any, not even `exists: false` matches.
        document = {name: _as_json(one) for name, one in message.attributes.items()}
    return isinstance(document, dict) and filter_policy.matches(
        orjson.loads(settings["FilterPolicy"]), filter_policy.fields_of(document)
    )


def _as_json(attribute: dict[str, str]) -> Any:
    """An attribute's value as a filter sees it. It does not see a binary one or a broken array."""
    data_type, text = attribute["DataType"], attribute.get("StringValue", "")
    if data_type == "String.Array":
        with suppress(ValueError):
            return orjson.loads(text)
    elif text:
        return float(text) if data_type.startswith("Number") else text
    return []


def _deliver(subscription: Any, message: Publication, request: dict[str, Any]) -> None:
    """Sends to the subscription's queue, and what that refuses to its dead-letter queue."""
    topic = subscription.topic

    def send_to(queue_arn: str) -> bool:
        ids = {"MessageGroupId": message.group}
        if queue_arn.endswith(".fifo"):
            ids["MessageDeduplicationId"] = message.deduplication_id
        elif topic.fifo_topic:
            ids = {}
        return delivery.to_queue(queue_arn, request | ids, topic, message.trace)

    is_delivered = send_to(subscription.endpoint)
    count_delivery(topic, not is_delivered)
    if not is_delivered and (redrive := subscription.attributes.get("RedrivePolicy")):
        send_to(orjson.loads(redrive)["deadLetterTargetArn"])


@book.on("sns:Publish")
def a_message_is_checked_filtered_and_wrapped(call: Call) -> Reply | None:
    """A message and its subject are not empty, and with its attributes it fits the topic's size.

    A FIFO topic drops a message whose deduplication ID it has seen in the last five minutes, and
    hands its IDs on to FIFO queues. A pending subscription gets nothing. What a queue refuses, such
    as a raw message with 11 attributes, goes to the subscription's dead-letter queue.
    """
    endpoints = backend.sns(call.account, call.region).platform_endpoints
    if ":endpoint/" in call.resource and call.resource not in endpoints:
        raise invalid("TargetArn Reason: No endpoint found for the target arn specified")
    if "PhoneNumber" in call.params or ":endpoint/" in call.resource:
        return None
    if call.params.get("TopicArn") == "":
        raise invalid("TopicArn Reason: An ARN must have at least 6 elements, not 1")
    if not call.resource:
        raise invalid("TopicArn or TargetArn Reason: no value for required parameter")
    request = query_protocol.nested(call.params)
    message = message_format.parse(request, call.headers.get("x-amzn-trace-id"))
    return call.result(publish(backend.topic_of(call), message, call.endpoint))


@book.on("sns:PublishBatch")
def a_batch_is_checked_before_any_is_published(call: Call) -> Reply:
    """A batch has 1 to 10 valid messages, which together fit the topic's size."""
    topic, trace = backend.topic_of(call), call.headers.get("x-amzn-trace-id")
    entries = message_format.batch_entries(query_protocol.nested(call.params))
    messages = {
        entry["Id"]: message_format.parse(entry, trace, f"publishBatchRequestEntries.{n}.member.")
        for n, entry in enumerate(entries, 1)
    }
    if sum(message.size for message in messages.values()) > _most_bytes(topic):
        text = "The length of all the messages put together is more than the limit."
        raise Refusal("BatchRequestTooLong", text)
    for message in messages.values():
        message_format.check(message, topic, _most_bytes(topic))
    sent = [{"Id": name} | publish(topic, one, call.endpoint) for name, one in messages.items()]
    return call.result({"Successful": {"member": sent}, "Failed": {}})
