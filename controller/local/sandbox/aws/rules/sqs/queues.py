"""SQS queues and their attributes."""

import json
from collections.abc import Mapping
from typing import Any

import orjson

from setpoint.controller.local.sandbox.aws import backend, policy
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply, json_reply
from setpoint.controller.local.sandbox.aws.rules import tags
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.stores.messages import Visibility

book = Book()
WRITES = ("sqs:CreateQueue", "sqs:SetQueueAttributes")
RANGES = {
    "DelaySeconds": (0, 900),
    "MaximumMessageSize": (1024, 1_048_576),
    "MessageRetentionPeriod": (60, 1_209_600),
    "ReceiveMessageWaitTimeSeconds": (0, 20),
    "VisibilityTimeout": (0, 43_200),
    "KmsDataKeyReusePeriodSeconds": (60, 86_400),
}
FIFO_CHOICES = {
    "FifoQueue": ("true",),
    "ContentBasedDeduplication": ("true", "false"),
    "DeduplicationScope": ("queue", "messageGroup"),
    "FifoThroughputLimit": ("perQueue", "perMessageGroupId"),
}
CHOICES = FIFO_CHOICES | {"SqsManagedSseEnabled": ("true", "false")}
DOCUMENTS = ("Policy", "RedrivePolicy", "RedriveAllowPolicy")
WRITABLE = {*RANGES, *CHOICES, *DOCUMENTS, "KmsMasterKeyId"}
COUNTS = {
    "ApproximateNumberOfMessages": Visibility.VISIBLE,
    "ApproximateNumberOfMessagesNotVisible": Visibility.IN_FLIGHT,
    "ApproximateNumberOfMessagesDelayed": Visibility.DELAYED,
}
LIST_CAP = 1000


def _sent(call: Call) -> dict[str, str]:
    attributes: dict[str, str] = call.params.setdefault("Attributes", {})
    return attributes


def as_attributes(counts: Mapping[Visibility, int]) -> dict[str, str]:
    return {name: str(counts[visibility]) for name, visibility in COUNTS.items()}


def _attributes(queue: Any) -> dict[str, str]:
    found = queue.attributes | backend.kept(queue) | as_attributes(backend.messages(queue).counts)
    for name in ("CreatedTimestamp", "LastModifiedTimestamp"):
        found[name] = int(found[name])
    return {name: str(value) for name, value in found.items() if value not in (None, "")}


def _mapping(text: str | None) -> dict[str, Any]:
    try:
        parsed = json.loads(text or "{}")
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _invalid(name: str, reason: str = "", code: str = "InvalidAttributeValue") -> Refusal:
    return Refusal(code, f"Invalid value for the parameter {name}. {reason}".strip())


def _url(call: Call, queue: Any) -> str:
    return f"{call.endpoint}/{queue.account_id}/{queue.name}"


@book.on(*WRITES)
def attributes_have_names_and_ranges(call: Call) -> None:
    """Unknown names are refused, as are FIFO ones on a standard queue, even FifoQueue=false."""
    fifo, sent = call.resource.endswith(".fifo"), _sent(call)
    if call.operation == "SetQueueAttributes":
        backend.queue_of(call)
    elif fifo != (sent.get("FifoQueue", "").lower() == "true"):
        message = "The name of a FIFO queue, and of no other, must end with the .fifo suffix."
        raise Refusal("InvalidParameterValue", message)
    for name, value in sent.items():
        if name in ("DeduplicationScope", "FifoThroughputLimit") and not fifo:
            message = f"You can specify the {name} only when FifoQueue is set to true."
            raise Refusal("InvalidAttributeName", message)
        if name not in WRITABLE or (name in FIFO_CHOICES and not fifo):
            raise Refusal("InvalidAttributeName", f"Unknown Attribute {name}.")
        if value.lower() in ("true", "false") and name in CHOICES:
            sent[name] = value = value.lower()
        if name in CHOICES and value not in CHOICES[name]:
            is_type = name == "FifoQueue"
            raise _invalid(
                name, "Reason: Modifying queue type is not supported." if is_type else ""
            )
        if name in RANGES and not (
            value.isdecimal() and RANGES[name][0] <= int(value) <= RANGES[name][1]
        ):
            raise _invalid(name)


@book.on(*WRITES)
def high_throughput_needs_group_scope(call: Call) -> None:
    """A limit per message group needs deduplication per message group."""
    queue = backend.find_queue(call.resource)
    after = (_attributes(queue) if queue else {}) | _sent(call)
    per_group = after.get("FifoThroughputLimit") == "perMessageGroupId"
    if per_group and after.get("DeduplicationScope") != "messageGroup":
        raise _invalid("FifoThroughputLimit", "DeduplicationScope must be messageGroup.")


@book.on(*WRITES)
def one_kind_of_encryption(call: Call) -> None:
    """A key and SQS-managed encryption are refused together, and each turns the other off."""
    sent = _sent(call)
    key, managed = sent.get("KmsMasterKeyId"), sent.get("SqsManagedSseEnabled") == "true"
    if key and managed:
        message = "You can use one type of server-side encryption (SSE) at one time."
        raise Refusal("InvalidAttributeName", message)
    if key:
        sent["SqsManagedSseEnabled"] = "false"
    elif managed:
        sent["KmsMasterKeyId"] = ""


@book.on(*WRITES)
def queue_policies_are_small(call: Call) -> None:
    """A policy has 1 to 20 statements in 8,192 bytes, and reads back respelled. "" removes it."""
    if text := _sent(call).get("Policy"):
        parsed = policy.parse(text)
        if parsed is None:
            raise _invalid("Policy")
        if len(text.encode()) > 8192:
            raise Refusal("OverLimit", "Submitted policy is over max allowed size.", 403)
        if len(policy.statements(parsed)) > 20:
            raise Refusal("OverLimit", "The policy has more than 20 statements.", 403)
        _sent(call)["Policy"] = json.dumps(parsed)


@book.on(*WRITES)
def a_dead_letter_queue_must_admit_its_source(call: Call) -> None:
    """A dead-letter queue has its source's account, region and type, and allows that source."""
    if not (text := _sent(call).get("RedrivePolicy")):
        return
    redrive = _mapping(text)
    count, arn = str(redrive.get("maxReceiveCount")), str(redrive.get("deadLetterTargetArn"))
    target = backend.find_queue(arn)
    allow = _mapping(backend.kept(target).get("RedriveAllowPolicy")) if target else {}
    if not count.isdecimal() or not 1 <= int(count) <= 1000:
        reason = "maxReceiveCount must be from 1 to 1000."
    elif not target or (target.account_id, target.region) != (call.account, call.region):
        reason = "Dead letter target does not exist."
    elif target.fifo_queue != call.resource.endswith(".fifo"):
        reason = "Dead-letter queue must be same type of queue as the source."
    elif allow.get("redrivePermission", "allowAll") != "allowAll" and (
        call.resource not in allow.get("sourceQueueArns", [])
    ):
        reason = "The RedriveAllowPolicy of the dead-letter queue does not allow this queue."
    else:
        redrive = {"deadLetterTargetArn": arn, "maxReceiveCount": int(count)}
        _sent(call)["RedrivePolicy"] = json.dumps(redrive)
        return
    raise _invalid("RedrivePolicy", f"Reason: {reason}", "InvalidParameterValue")


@book.on(*WRITES)
def only_by_queue_lists_sources(call: Call) -> None:
    """A RedriveAllowPolicy names up to 10 sources, and only with the permission byQueue."""
    if text := _sent(call).get("RedriveAllowPolicy"):
        allow = _mapping(text)
        most = {"allowAll": 0, "denyAll": 0, "byQueue": 10}.get(str(allow.get("redrivePermission")))
        if most is None or len(policy.listed(allow.get("sourceQueueArns"))) > most:
            raise _invalid("RedriveAllowPolicy", code="InvalidParameterValue")


@book.on("sqs:CreateQueue")
def a_create_never_changes_a_queue(call: Call) -> Reply | None:
    """An existing name with other tags or attributes is QueueAlreadyExists; else it is the URL."""
    if not (queue := backend.find_queue(call.resource)):
        return None
    current = _attributes(queue)
    differing = [name for name, value in _sent(call).items() if current.get(name, "") != value]
    if tags.sent(call) not in ({}, queue.tags):
        differing.append("tags")
    if differing:
        message = "A queue already exists with the same name and a different value for attribute"
        raise Refusal("QueueNameExists", f"{message} {differing[0]}")
    return json_reply({"QueueUrl": _url(call, queue)})


@book.on(*WRITES)
def a_write_changes_only_what_it_names(call: Call) -> Reply:
    """The policy outlives a write of other attributes, and RedriveAllowPolicy is kept."""
    sent = _sent(call)
    if queue := backend.find_queue(call.resource):
        sent.setdefault("Policy", queue.policy or "")
    call.body = orjson.dumps(call.params)
    reply = call.proceed()
    if reply.ok and "RedriveAllowPolicy" in sent:
        backend.kept(backend.queue_of(call))["RedriveAllowPolicy"] = sent["RedriveAllowPolicy"]
    return reply


@book.on("sqs:GetQueueAttributes")
def unset_attributes_are_absent(call: Call) -> Reply:
    """Attributes without a value are left out, and timestamps are whole seconds."""
    found, asked = _attributes(backend.queue_of(call)), call.params.get("AttributeNames", [])
    for name in set(asked) - WRITABLE - found.keys() - {"All"}:
        raise Refusal("InvalidAttributeName", f"Unknown Attribute {name}.")
    found = {name: value for name, value in found.items() if name in asked or "All" in asked}
    return json_reply({"Attributes": found} if found else {})


@book.on("sqs:ListQueueTags")
def no_tags_means_no_key(call: Call) -> Reply:
    """The answer for an untagged queue has no `Tags` at all."""
    found = backend.queue_of(call).tags
    return json_reply({"Tags": found} if found else {})


@book.on("sqs:GetQueueUrl")
def a_url_names_account_and_queue(call: Call) -> Reply:
    """A queue's URL ends in its account and its name."""
    return json_reply({"QueueUrl": _url(call, backend.queue_of(call))})


def _page(call: Call, queues: list[Any], field: str) -> dict[str, Any]:
    """Returns the URLs of one page of the queues, by name, and the token for the next."""
    size, after = call.params.get("MaxResults", LIST_CAP), call.params.get("NextToken", "")
    if not 1 <= size <= LIST_CAP:
        raise _invalid("MaxResults", "It must be from 1 to 1000.", "InvalidParameterValue")
    rest = sorted((queue for queue in queues if queue.name > after), key=lambda queue: queue.name)
    page: dict[str, Any] = {field: [_url(call, queue) for queue in rest[:size]]}
    if len(rest) > size and "MaxResults" in call.params:
        page["NextToken"] = rest[size - 1].name
    return page


@book.on("sqs:ListQueues")
def lists_stop_silently_at_1000(call: Call) -> Reply:
    """Without MaxResults there are at most 1,000 queues and no NextToken."""
    queues = backend.sqs(call.account, call.region).queues
    prefix = call.params.get("QueueNamePrefix", "")
    page = _page(call, [queues[name] for name in queues if name.startswith(prefix)], "QueueUrls")
    return json_reply(page if page["QueueUrls"] else {})


@book.on("sqs:ListDeadLetterSourceQueues")
def sources_name_their_dead_letter_queue_by_its_arn(call: Call) -> Reply:
    """A dead-letter queue that is deleted and created again has the same sources."""
    return json_reply(_page(call, backend.sources_of(backend.queue_of(call)), "queueUrls"))
