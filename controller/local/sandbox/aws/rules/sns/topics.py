"""SNS topics and their attributes."""

import json
import re
from typing import Any

from setpoint.controller.local.sandbox.aws import backend, policy
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply
from setpoint.controller.local.sandbox.aws.rules import tags
from setpoint.controller.local.sandbox.aws.rules.book import Book

book = Book()
WRITES = ("sns:CreateTopic", "sns:SetTopicAttributes")
DATA_PROTECTION = "DataProtectionPolicy"
ANY = "(?s).*"
# Each attribute, and the values that it takes.
STANDARD = {
    "DisplayName": ".{0,100}",
    "KmsMasterKeyId": ANY,
    "Policy": ANY,
    "DeliveryPolicy": ANY,
    "SignatureVersion": "1|2",
    "TracingConfig": "PassThrough|Active",
    "MaximumMessageSize": r"\d+",
} | {
    protocol + name: r"100|\d\d?" if name.endswith("Rate") else r"(arn:.*:role/.+)?"
    for protocol in ("HTTP", "SQS", "Lambda", "Firehose", "Application")
    for name in ("SuccessFeedbackRoleArn", "SuccessFeedbackSampleRate", "FailureFeedbackRoleArn")
}
FIFO = STANDARD | {
    "ContentBasedDeduplication": "(?i)true|false",
    "FifoThroughputScope": "Topic|MessageGroup",
    "ArchivePolicy": ANY,
}
DELIVERY_SECTIONS = ("healthyRetryPolicy", "sicklyRetryPolicy", "throttlePolicy", "requestPolicy")
OPTIONAL_RETRY_KEYS = (
    "numMaxDelayRetries", "numNoDelayRetries", "numMinDelayRetries", "backoffFunction",
)  # fmt: skip
USUAL_DELIVERY = {
    "defaultHealthyRetryPolicy": {"minDelayTarget": 20, "maxDelayTarget": 20, "numRetries": 3}
    | dict.fromkeys(OPTIONAL_RETRY_KEYS, 0)
    | {"backoffFunction": "linear"},
    "disableSubscriptionOverrides": False,
    "defaultRequestPolicy": {"headerContentType": "text/plain; charset=UTF-8"},
}
POLICY_ACTION = re.compile(
    r"sns:(Publish|Subscribe|Receive|DeleteTopic|(Add|Remove)Permission|[GS]etTopicAttributes"
    r"|ListSubscriptionsByTopic|(Get|Put)DataProtectionPolicy|ListTagsForResource"
    r"|(Tag|Untag)Resource)",
    re.IGNORECASE,
)


def invalid(reason: str) -> Refusal:
    return Refusal("InvalidParameter", f"Invalid parameter: {reason}")


def sent_attributes(call: Call) -> dict[str, str]:
    if "AttributeName" in call.params:
        return {call.params["AttributeName"]: call.params.get("AttributeValue", "")}
    return call.pairs("Attributes.entry.", "key", "value")


def json_object(name: str, text: str) -> dict[str, Any]:
    try:
        parsed = json.loads(text)
    except ValueError:
        parsed = None
    if not isinstance(parsed, dict):
        raise invalid(f"{name}: failed to parse JSON.")
    return parsed


def filled_delivery_policy(text: str, for_topic: bool) -> str:
    """Adds the keys that a delivery policy left out, as null or false, as SNS does."""
    sent = json_object("DeliveryPolicy", text)
    if for_topic:
        if not isinstance(sent.get("http", {}), dict):
            raise invalid("DeliveryPolicy: http must be an object")
        section = {"disableSubscriptionOverrides": False} | sent.get("http", {})
        filled, retries = sent | {"http": section}, "defaultHealthyRetryPolicy"
    else:
        filled = section = dict.fromkeys(DELIVERY_SECTIONS) | {"guaranteed": False} | sent
        retries = "healthyRetryPolicy"
    if isinstance(section.get(retries), dict):
        section[retries] = dict.fromkeys(OPTIONAL_RETRY_KEYS) | section[retries]
    return json.dumps(filled)


def attributes_reply(call: Call, attributes: dict[str, Any]) -> Reply:
    entries = [{"key": name, "value": value} for name, value in attributes.items()]
    return call.result({"Attributes": {"entry": entries}})


def _sent_as_stored(call: Call) -> dict[str, str]:
    sent = sent_attributes(call)
    if "Policy" in sent:
        sent["Policy"] = policy.dump(policy.parse(sent["Policy"]))
    if sent.get("DeliveryPolicy"):
        sent["DeliveryPolicy"] = filled_delivery_policy(sent["DeliveryPolicy"], for_topic=True)
    for name in sent.keys() & {"FifoTopic", "ContentBasedDeduplication"}:
        sent[name] = sent[name].lower()
    if sent.get("FifoTopic") == "false":
        del sent["FifoTopic"]
    return sent


def _attributes(topic: Any) -> dict[str, str]:
    fifo = {"ContentBasedDeduplication": "false"} if topic.fifo_topic else {}
    stored = {name: value for name, value in backend.kept(topic).items() if value}
    stored.pop(DATA_PROTECTION, None)
    return {"DisplayName": ""} | fifo | stored | {"Policy": topic.policy}


def has_archive(topic: Any) -> bool:
    return bool(json.loads(backend.kept(topic).get("ArchivePolicy") or "{}"))


def _store(topic: Any, attributes: dict[str, str]) -> None:
    kept = backend.kept(topic)
    kept.update(attributes)
    topic.policy = attributes.get("Policy", topic.policy)
    topic.kms_master_key_id = kept.get("KmsMasterKeyId", "")
    topic.content_based_deduplication = kept.get("ContentBasedDeduplication") == "true"


@book.on(*WRITES)
def attributes_have_names_and_values(call: Call) -> None:
    """Unknown names are refused, as are FIFO ones on a standard topic, and FifoTopic later on."""
    sent, fifo = sent_attributes(call), call.resource.endswith(".fifo")
    if call.operation == "SetTopicAttributes":
        backend.topic_of(call)
    elif fifo != (sent.pop("FifoTopic", "").lower() == "true") or not re.fullmatch(
        r"(?=.{1,256}$)[A-Za-z0-9_-]+(\.fifo)?", call.params.get("Name", "")
    ):
        raise invalid("Topic Name")
    for name, value in sent.items():
        pattern = (FIFO if fifo else STANDARD).get(name)
        if pattern is None:
            is_create = call.operation == "CreateTopic"
            raise invalid(
                f"Attributes Reason: Unknown attribute {name}" if is_create else "AttributeName"
            )
        if not re.fullmatch(pattern, value):
            raise invalid(name)
        if name in ("DeliveryPolicy", "ArchivePolicy") and value:
            json_object(name, value)


@book.on(*WRITES)
def a_topic_always_has_a_policy(call: Call) -> None:
    """A topic's policy has 1 to 100 statements, with their own Sids and known actions."""
    if (text := sent_attributes(call).get("Policy")) is None:
        return
    statements = policy.statements_in(text)
    if not 1 <= len(statements) <= 100 or len(text.encode()) > 30 * 1024:
        raise invalid("Policy Error: a policy has 1 to 100 statements, in at most 30 KB")
    sids = [str(statement.get("Sid", "")) for statement in statements]
    if len(set(sids)) < len(sids):
        raise invalid("Every policy statement must have a unique ID")
    for statement in statements:
        if len(policy.listed(statement.get("Resource"))) > 1:
            raise invalid("Policy statement must apply to a single resource!")
        if not all(POLICY_ACTION.fullmatch(str(a)) for a in policy.listed(statement.get("Action"))):
            raise invalid("Policy statement action out of service scope!")


@book.on(*WRITES)
def an_archive_lasts_up_to_a_year(call: Call) -> None:
    """An archive's retention is 1 to 365 days, and {} turns it off."""
    if archive := json.loads(sent_attributes(call).get("ArchivePolicy") or "{}"):
        days = str(archive.get("MessageRetentionPeriod"))
        if not days.isdecimal() or not 1 <= int(days) <= 365:
            raise invalid("ArchivePolicy: MessageRetentionPeriod must be from 1 to 365")


@book.on("sns:SetTopicAttributes")
def high_throughput_cannot_be_turned_off(call: Call) -> None:
    """FifoThroughputScope cannot go back from MessageGroup to Topic."""
    before = backend.kept(backend.topic_of(call)).get("FifoThroughputScope")
    if (before, sent_attributes(call).get("FifoThroughputScope")) == ("MessageGroup", "Topic"):
        raise invalid("FifoThroughputScope cannot be changed from MessageGroup to Topic")


@book.on("sns:CreateTopic")
def a_create_never_changes_a_topic(call: Call) -> Reply:
    """An existing name with other tags or attributes is InvalidParameter; else it is the ARN."""
    attributes, topic = _sent_as_stored(call), backend.find_topic(call.resource)
    if not topic:
        topic = backend.sns(call.account, call.region).create_topic(
            call.params["Name"], {"FifoTopic": "FifoTopic" in attributes}, tags.sent(call)
        )
        _store(topic, attributes)
    elif not tags.sent(call).items() <= backend.topic_tags(topic).items():
        raise invalid("Tags Reason: Topic already exists with different tags")
    elif any(_attributes(topic).get(name, "") != value for name, value in attributes.items()):
        raise invalid("Attributes Reason: Topic already exists with different attributes")
    return call.result({"TopicArn": topic.arn})


@book.on("sns:SetTopicAttributes")
def every_attribute_is_kept(call: Call) -> Reply:
    """What is set reads back, the policy in AWS's spelling."""
    _store(backend.topic_of(call), _sent_as_stored(call))
    return call.result({})


@book.on("sns:GetTopicAttributes")
def unset_attributes_are_absent(call: Call) -> Reply:
    """Only DisplayName comes back empty. The counts of subscriptions are real."""
    topic = backend.topic_of(call)
    pending = [item.attributes["PendingConfirmation"] for item in backend.subscriptions_of(topic)]
    own = json.loads(backend.kept(topic).get("DeliveryPolicy") or "{}")
    facts = {
        "TopicArn": topic.arn,
        "Owner": topic.account_id,
        "EffectiveDeliveryPolicy": json.dumps({"http": USUAL_DELIVERY | own.get("http", {})}),
        "SubscriptionsPending": pending.count(True),
        "SubscriptionsConfirmed": pending.count(False),
        "SubscriptionsDeleted": 0,
    }
    return attributes_reply(call, _attributes(topic) | facts)


@book.on("sns:GetDataProtectionPolicy", "sns:PutDataProtectionPolicy")
def data_protection_is_no_attribute(call: Call) -> Reply:
    """A data protection policy has calls of its own, for standard topics only. "" removes it."""
    topic = backend.topic_of(call)
    if topic.fifo_topic:
        raise invalid("A data protection policy is not supported for FIFO topics")
    kept = backend.kept(topic)
    if call.operation == "GetDataProtectionPolicy":
        return call.result({"DataProtectionPolicy": kept.get(DATA_PROTECTION) or None})
    text = call.params.get("DataProtectionPolicy", "")
    if text and not json_object(DATA_PROTECTION, text).keys() >= {"Name", "Version", "Statement"}:
        raise invalid("DataProtectionPolicy: Name, Version and Statement are required")
    kept[DATA_PROTECTION] = text
    return call.result({})


@book.on("sns:DeleteTopic")
def an_archive_blocks_deletion(call: Call) -> None:
    """A topic with an active ArchivePolicy cannot be deleted."""
    topic = backend.find_topic(call.resource)
    if topic and has_archive(topic):
        raise Refusal("InvalidState", "Cannot delete a topic with an ArchivePolicy")
