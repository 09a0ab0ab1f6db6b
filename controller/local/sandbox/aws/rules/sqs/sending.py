"""Sending to a queue. Topics, buckets and moto's other services send through here too."""

import hashlib
import time
from collections.abc import Callable
from typing import Any

from setpoint.controller.local.sandbox.aws import backend, long_polls
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply, json_reply
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.sqs import message_format
from setpoint.controller.local.sandbox.aws.stores.messages import Message

book = Book()
Json = dict[str, Any]
MAX_BATCH_BYTES = 1_048_576
FIRST_SEQUENCE_NUMBER = 18_800_000_000_000_000_000  # SQS's have 20 digits, too many for 64 bits.
_NOT_FOR_THIS_TYPE = "The request include parameter that is not valid for this queue type."


def enqueue(queue: Any, message: Message, delay: int = 0) -> None:
    store = backend.messages(queue)
    if store.fifo:
        message.system["SequenceNumber"] = str(FIRST_SEQUENCE_NUMBER + store.sequence)
    store.add(message, time.time() + delay if delay else None)
    long_polls.wake(queue.queue_arn)


def send(queue: Any, request: Json, sender: str, trace: str | None = None) -> Json:
    """Takes the parameters of a SendMessage, and returns its answer or raises its refusal."""
    body, now = message_format.required(request, "MessageBody"), time.time()
    message_format.check_body(body)
    attributes = message_format.checked_attributes(request.get("MessageAttributes") or {})
    if message_format.size_of(body, attributes) > queue.maximum_message_size:
        raise message_format.invalid(
            "One or more parameters are invalid. "
            f"Reason: Message must be shorter than {queue.maximum_message_size} bytes."
        )
    delay, system = _delay(queue, request), {"SenderId": sender} | _fifo_ids(queue, request)
    digests = {"MD5OfMessageBody": message_format.md5_of_text(body)}
    if attributes:
        digests["MD5OfMessageAttributes"] = message_format.md5_of_attributes(attributes)
    if sent := message_format.checked_attributes(request.get("MessageSystemAttributes") or {}):
        if sent.keys() != {"AWSTraceHeader"}:
            raise message_format.invalid("The only message system attribute is AWSTraceHeader.")
        digests["MD5OfMessageSystemAttributes"] = message_format.md5_of_attributes(sent)
        trace = sent["AWSTraceHeader"].get("StringValue")
    message = Message(body, now, attributes, system | ({"AWSTraceHeader": trace} if trace else {}))
    if not queue.fifo_queue:
        enqueue(queue, message, delay)
        return digests | {"MessageId": message.id}
    scope = system["MessageGroupId"] if queue.deduplication_scope == "messageGroup" else ""
    key, recent = (scope, system["MessageDeduplicationId"]), backend.messages(queue).sent
    if not (first := recent.get(key, now)):
        enqueue(queue, message, delay)
        first = {"MessageId": message.id, "SequenceNumber": message.system["SequenceNumber"]}
        recent.put(key, first, now)
    return digests | first


def send_for_service(queue: Any, body: str, group: str | None) -> str:
    """Sends what another service has for the queue, such as an event. Returns the message's ID."""
    return str(
        send(queue, {"MessageBody": body, "MessageGroupId": group}, queue.account_id)["MessageId"]
    )


def _delay(queue: Any, request: Json) -> int:
    reason = "DelaySeconds must be >= 0 and <= 900."
    delay = message_format.number(request, "DelaySeconds", queue.delay_seconds, range(901), reason)
    if queue.fifo_queue and request.get("DelaySeconds"):
        raise message_format.invalid_value("DelaySeconds", delay, _NOT_FOR_THIS_TYPE)
    return int(queue.delay_seconds) if queue.fifo_queue else delay


def _fifo_ids(queue: Any, request: Json) -> dict[str, str]:
    """The group's ID, which a standard queue takes too, and the deduplication ID."""
    ids = {name: request.get(name) for name in ("MessageGroupId", "MessageDeduplicationId")}
    found = {name: str(value) for name, value in ids.items() if value is not None}
    for name, value in found.items():
        if not message_format.FIFO_ID.fullmatch(value):
            reason = "can only include alphanumeric and punctuation characters. 1 to 128 in length."
            raise message_format.invalid_value(name, value, f"{name} {reason}")
    given = found.get("MessageDeduplicationId")
    if not queue.fifo_queue:
        if given:
            raise message_format.invalid_value("MessageDeduplicationId", given, _NOT_FOR_THIS_TYPE)
        return found
    message_format.required(found, "MessageGroupId")
    if given:
        return found
    if not queue.content_based_deduplication:
        raise message_format.invalid(
            "The queue should either have ContentBasedDeduplication enabled or "
            "MessageDeduplicationId provided explicitly"
        )
    digest = hashlib.sha256(request.get("MessageBody", "").encode()).hexdigest()
    return found | {"MessageDeduplicationId": digest}


def each_entry(entries: list[Json], act: Callable[[Json], Json]) -> Reply:
    """A batch's answer, in which each entry succeeds or fails by itself. No list is empty."""
    successful, failed = [], []
    for entry in entries:
        try:
            successful.append({"Id": entry["Id"]} | act(entry))
        except Refusal as refusal:
            message = refusal.message.replace("are invalid.", "cannot be validated.")
            failed.append(
                {"Id": entry["Id"], "SenderFault": True, "Code": refusal.code, "Message": message}
            )
    lists = {"Successful": successful, "Failed": failed}
    return json_reply({name: results for name, results in lists.items() if results})


@book.on("sqs:SendMessage")
def a_message_is_checked_and_deduplicated(call: Call) -> Reply:
    """A body is not empty, and with its attributes it fits the queue's size.

    A FIFO queue drops a message whose deduplication ID it has seen in the last five minutes,
    even if the first one has been deleted, and answers with the first one's ID.
    """
    trace = call.headers.get("x-amzn-trace-id")
    return json_reply(send(backend.queue_of(call), call.params, call.account, trace))


@book.on("sqs:SendMessageBatch")
def a_bad_entry_fails_alone(call: Call) -> Reply:
    """The whole batch is refused only for its IDs, its total size, or a missing FIFO ID."""
    queue, entries = (
        backend.queue_of(call),
        message_format.batch_entries(call.params, call.operation),
    )
    size = sum(
        message_format.size_of(entry.get("MessageBody", ""), entry.get("MessageAttributes") or {})
        for entry in entries
    )
    if size > MAX_BATCH_BYTES:
        raise Refusal(
            "BatchRequestTooLong",
            f"Batch requests cannot be longer than {MAX_BATCH_BYTES} bytes. "
            f"You have sent {size} bytes.",
        )
    try:
        for entry in entries if queue.fifo_queue else ():
            _fifo_ids(queue, entry)
    except Refusal as refusal:
        raise message_format.invalid(refusal.message) from None
    trace = call.headers.get("x-amzn-trace-id")
    return each_entry(entries, lambda entry: send(queue, entry, call.account, trace))
