"""Receiving from a queue: visibility, receipts and dead letters."""

import time
from base64 import b64decode, b64encode
from contextlib import suppress
from typing import Any

from setpoint.controller.local.sandbox.aws import backend, long_polls
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply, json_reply
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.sqs import message_format, move_tasks
from setpoint.controller.local.sandbox.aws.rules.sqs.sending import Json, each_entry, enqueue
from setpoint.controller.local.sandbox.aws.stores.messages import Message, MessageStore, Visibility

book = Book()
LONGEST_TIMEOUT = 43_200
PURGE_SECONDS = 60
_EXPIRED = "The receipt handle has expired."


def _timeout(request: Json, default: int) -> int:
    reason = f"Must be between 0 and {LONGEST_TIMEOUT}, if provided."
    return message_format.number(
        request, "VisibilityTimeout", default, range(LONGEST_TIMEOUT + 1), reason
    )


def _receipt(queue: Any, message: Message) -> str:
    return b64encode(f"{message.receives} {message.id} {queue.queue_arn}".encode()).decode()


def _message_for_receipt(queue: Any, request: Json) -> Message | None:
    """Returns the receipt's message if it is still there. Refuses a bad or expired receipt."""
    receipt = message_format.required(request, "ReceiptHandle")
    with suppress(ValueError):
        receives, message_id, queue_arn = b64decode(receipt, validate=True).decode().split()
        if queue_arn == queue.queue_arn:
            message = backend.messages(queue).find(message_id)
            is_latest = message is not None and message.receives == int(receives)
            if message and queue.fifo_queue and not (is_latest and _is_in_flight(message)):
                raise message_format.invalid_value("ReceiptHandle", receipt, _EXPIRED)
            return message
    text = f'The input receipt handle "{receipt}" is not a valid receipt handle.'
    raise Refusal("ReceiptHandleIsInvalid", text, 404)


def _is_in_flight(message: Message) -> bool:
    return message.visibility is Visibility.IN_FLIGHT


def _is_wanted(name: str, patterns: list[str]) -> bool:
    return any(
        pattern in (name, "All", "*") or (pattern.endswith(".*") and name.startswith(pattern[:-2]))
        for pattern in patterns
    )


def _as_received(queue: Any, message: Message, request: Json) -> Json:
    received: Json = {
        "MessageId": message.id,
        "ReceiptHandle": _receipt(queue, message),
        "MD5OfBody": message_format.md5_of_text(message.body),
        "Body": message.body,
    }
    asked = {*request.get("AttributeNames", ()), *request.get("MessageSystemAttributeNames", ())}
    system = message.system | {
        "SentTimestamp": str(int(message.sent_at * 1000)),
        "ApproximateReceiveCount": str(message.earlier_receives + message.receives),
        "ApproximateFirstReceiveTimestamp": str(int(message.first_received_at * 1000)),
    }
    if system := {name: value for name, value in system.items() if asked & {name, "All"}}:
        received["Attributes"] = system
    patterns = request.get("MessageAttributeNames", [])
    if own := {name: one for name, one in message.attributes.items() if _is_wanted(name, patterns)}:
        received |= {
            "MessageAttributes": own,
            "MD5OfMessageAttributes": message_format.md5_of_attributes(own),
        }
    return received


def _deliverable(queue: Any, store: MessageStore, most: int) -> list[Message]:
    """The next messages, once those that were received too often have become dead letters."""
    redrive = queue.redrive_policy
    target = redrive and backend.find_queue(redrive["deadLetterTargetArn"])
    while True:
        found = store.deliverable(most)
        spent = [one for one in found if target and one.receives >= redrive["maxReceiveCount"]]
        if not spent:
            return found
        for message in spent:
            store.remove(message)
            message.system["DeadLetterQueueSourceArn"] = queue.queue_arn
            message.earlier_receives += message.receives
            message.receives = 0
            if store.fifo:
                message.system["MessageDeduplicationId"], message.sent_at = message.id, time.time()
            enqueue(target, message)


def _of_earlier_attempt(store: MessageStore, attempt: str | None, now: float) -> list[Message]:
    """What a FIFO receive with this attempt ID took, unless any of it has changed since."""
    taken = store.attempts.get(attempt, now) or []
    found = [message for message_id, *_ in taken if (message := store.find(message_id))]
    return found if _fingerprint(found) == taken and all(map(_is_in_flight, found)) else []


def _fingerprint(messages: list[Message]) -> list[tuple[str, int, float]]:
    return [(message.id, message.receives, message.visible_at) for message in messages]


@book.on("sqs:ReceiveMessage")
def a_received_message_is_hidden(call: Call) -> Reply:
    """A received message returns after its time-out, up to `maxReceiveCount` times.

    It then becomes a dead letter. In a FIFO queue it holds back the rest of its group meanwhile,
    and returns to its place in it. A receive that repeats a `ReceiveRequestAttemptId` gets the same
    messages and receipts.
    """
    queue, request, now = backend.queue_of(call), call.params, time.time()
    reason = "Must be between 1 and 10, if provided."
    most = message_format.number(request, "MaxNumberOfMessages", 1, range(1, 11), reason)
    reason, usual_wait = (
        "Must be >= 0 and <= 20, if provided.",
        queue.receive_message_wait_time_seconds,
    )
    wait = message_format.number(request, "WaitTimeSeconds", usual_wait, range(21), reason)
    timeout, store = _timeout(request, queue.visibility_timeout), backend.messages(queue)
    attempt = request.get("ReceiveRequestAttemptId") if store.fifo else None
    if found := _of_earlier_attempt(store, attempt, now):
        for message in found:
            store.hide_until(message, now + timeout)
    else:
        for message in (found := _deliverable(queue, store, most)):
            store.receive(message, now, timeout)
    if not found:
        if wait:
            retry_in = min(store.next_change - now, move_tasks.next_step_in(call))
            raise long_polls.NoMessagesYet(wait, retry_in)
        return json_reply({})
    if attempt:
        store.attempts.put(attempt, _fingerprint(found), now)
    return json_reply({"Messages": [_as_received(queue, message, request) for message in found]})


def _delete(queue: Any, request: Json) -> Json:
    if message := _message_for_receipt(queue, request):
        store = backend.messages(queue)
        store.remove(message)
        if store.can_deliver:
            long_polls.wake(queue.queue_arn)
    return {}


def _change_visibility(queue: Any, request: Json) -> Json:
    timeout, message, now = _timeout(request, -1), _message_for_receipt(queue, request), time.time()
    if not message:
        reason = "Message does not exist or is not available for visibility timeout change."
        raise message_format.invalid_value("ReceiptHandle", request["ReceiptHandle"], reason)
    if now + timeout > message.received_at + LONGEST_TIMEOUT:
        reason = "Total VisibilityTimeout for the message is beyond the limit [43200 seconds]"
        raise message_format.invalid_value("VisibilityTimeout", timeout, reason)
    backend.messages(queue).hide_until(message, now + timeout)
    long_polls.wake(queue.queue_arn)
    return {}


@book.on("sqs:DeleteMessage", "sqs:DeleteMessageBatch")
def a_fifo_receipt_expires(call: Call) -> Reply:
    """A standard queue deletes by any receipt of a message, and a FIFO queue only in its time-out.

    Deleting again succeeds. A receipt from another queue is ReceiptHandleIsInvalid.
    """
    queue = backend.queue_of(call)
    if call.operation == "DeleteMessage":
        return json_reply(_delete(queue, call.params))
    entries = message_format.batch_entries(call.params, call.operation)
    return each_entry(entries, lambda entry: _delete(queue, entry))


@book.on("sqs:ChangeMessageVisibility", "sqs:ChangeMessageVisibilityBatch")
def a_changed_time_out_holds_once(call: Call) -> Reply:
    """A changed time-out counts from now, and ends within 12 hours of the receive."""
    queue = backend.queue_of(call)
    if call.operation == "ChangeMessageVisibility":
        return json_reply(_change_visibility(queue, call.params))
    entries = message_format.batch_entries(call.params, call.operation)
    return each_entry(entries, lambda entry: _change_visibility(queue, entry))


@book.on("sqs:PurgeQueue")
def one_purge_a_minute(call: Call) -> Reply:
    """A purge takes hidden messages and deduplication IDs too."""
    queue, now = backend.queue_of(call), time.time()
    store = backend.messages(queue)
    if now < store.purged_at + PURGE_SECONDS:
        message = f"Only one PurgeQueue operation on {queue.name} is allowed every 60 seconds."
        raise Refusal("PurgeQueueInProgress", message, 403)
    store.clear()
    store.purged_at = now
    return json_reply({})
