"""SNS subscriptions: confirmation, attributes and filters."""

import time
from typing import Any

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.sns.topics import (
    attributes_reply,
    filled_delivery_policy,
    has_archive,
    invalid,
    json_object,
    sent_attributes,
)
from setpoint.controller.local.sandbox.aws.settings import State
from setpoint.providers.policy import filter_policy

book = Book()
# Each protocol, and what its endpoints contain.
ENDPOINTS = {
    "http": "http://",
    "https": "https://",
    "email": "@",
    "email-json": "@",
    "sqs": ":sqs:",
    "lambda": ":lambda:",
    "firehose": ":firehose:",
    "application": ":sns:",
    "sms": "",
}
NEED_CONFIRMING = ("http", "https", "email", "email-json")
TAKE_RAW_MESSAGES = ("sqs", "http", "https", "firehose")
DOCUMENTS = ("FilterPolicy", "DeliveryPolicy", "RedrivePolicy", "ReplayPolicy")
WRITABLE = (*DOCUMENTS, "RawMessageDelivery", "FilterPolicyScope", "SubscriptionRoleArn")
PAGE = 100
# When each pending subscription was asked for, by its ARN, oldest first.
_pending_since: dict[str, float] = {}


def _is_pending(subscription: Any) -> bool:
    return bool(subscription and subscription.attributes["PendingConfirmation"])


def confirm(subscription: Any) -> None:
    subscription.attributes["PendingConfirmation"] = False


def drop_expired(state: State) -> None:
    oldest_alive = time.monotonic() - state.settings["pendingSeconds"]
    while (oldest := next(iter(_pending_since), None)) and _pending_since[oldest] <= oldest_alive:
        del _pending_since[oldest]
        if _is_pending(subscription := backend.find_subscription(oldest)):
            subscription.topic.sns_backend.unsubscribe(oldest)


def _subscription_of(call: Call) -> Any:
    if subscription := backend.find_subscription(call.resource):
        return subscription
    raise Refusal("NotFound", "Subscription does not exist", 404)


def _attributes_after(call: Call, topic: Any, current: dict[str, Any]) -> dict[str, Any]:
    """Returns the subscription's attributes as the call would leave them, or refuses it."""
    after = dict(current)
    within = "Attributes Reason: " if call.operation == "Subscribe" else ""
    left_out = "AttributeName" in call.params and "AttributeValue" not in call.params
    for name, value in sent_attributes(call).items():
        if name not in WRITABLE:
            raise invalid(f"{within}Unknown attribute {name}" if within else "AttributeName")
        if name == "RedrivePolicy" and not left_out:
            target = json_object(name, value).get("deadLetterTargetArn")
            if ":sqs:" not in str(target):
                raise invalid("RedrivePolicy: deadLetterTargetArn is an invalid arn")
            if current["Endpoint"].endswith(".fifo") and not str(target).endswith(".fifo"):
                reason = "must use a FIFO queue as DLQ for a FIFO Subscription to a FIFO Topic."
                raise invalid(f"{within}RedrivePolicy: {reason}")
        if name == "ReplayPolicy" and value and json_object(name, value) and not has_archive(topic):
            raise invalid("ReplayPolicy: the topic has no ArchivePolicy")
        if name == "RawMessageDelivery":
            if value.lower() not in ("true", "false"):
                reason = f"Invalid value [{value}]. Must be true or false."
                raise invalid(f"{within}RawMessageDelivery: {reason}")
            after[name] = value.lower() == "true"
        elif value and (name not in DOCUMENTS or json_object(name, value)):
            filled = name == "DeliveryPolicy" and filled_delivery_policy(value, for_topic=False)
            after[name] = filled or value
        else:
            after.pop(name, None)
    if after["RawMessageDelivery"] and after["Protocol"] not in TAKE_RAW_MESSAGES:
        raise invalid(f"Delivery protocol [{after['Protocol']}] does not support raw messages.")
    if _scope(after) not in ("MessageAttributes", "MessageBody"):
        raise invalid(
            f"FilterPolicyScope: Invalid value [{_scope(after)}]. Please use either MessageBody or "
            "MessageAttributes"
        )
    if problems := filter_policy.problems(_filter(after)):
        raise invalid(f"{within}FilterPolicy: {problems[0].reason}")
    if _scope(after) == "MessageAttributes" and filter_policy.is_nested(_filter(after)):
        reason = "Filter policy scope MessageAttributes does not support nested filter policy"
        raise invalid(within + reason)
    return after


def _scope(attributes: dict[str, Any]) -> str:
    return str(attributes.get("FilterPolicyScope", "MessageAttributes"))


def _filter(attributes: dict[str, Any]) -> dict[str, Any]:
    return json_object("FilterPolicy", attributes.get("FilterPolicy", "{}"))


def _visible(attributes: dict[str, Any]) -> dict[str, Any]:
    shown = {name: value for name, value in attributes.items() if name != "FilterPolicyScope"}
    return shown | ({"FilterPolicyScope": _scope(attributes)} if "FilterPolicy" in shown else {})


@book.on("sns:*")
def unconfirmed_subscriptions_expire(call: Call) -> None:
    """A subscription that nobody confirms is dropped after 48 hours (`pendingSeconds`)."""
    drop_expired(call.state)


@book.on("sns:Subscribe")
def the_endpoint_fits_the_protocol(call: Call) -> None:
    """The endpoint has the protocol's form.

    A FIFO topic takes only queues, and a FIFO queue needs a FIFO topic.
    """
    topic, endpoint = backend.topic_of(call), call.params.get("Endpoint", "")
    mark = ENDPOINTS.get(call.params.get("Protocol", ""))
    if mark is None:
        raise invalid(
            f"Amazon SNS does not support this protocol string: {call.params.get('Protocol')}"
        )
    if topic.fifo_topic and mark != ":sqs:":
        raise invalid(f"Invalid protocol type: {call.params['Protocol']}")
    if not endpoint or mark not in endpoint:
        is_queue = mark == ":sqs:"
        raise invalid(
            "SQS endpoint ARN" if is_queue else "Endpoint must match the specified protocol"
        )
    if mark == ":sqs:" and endpoint.endswith(".fifo") and not topic.fifo_topic:
        raise invalid(
            "Invalid parameter: Endpoint Reason: FIFO SQS Queues can not be subscribed to standard "
            "SNS topics"
        )


def _subscribed(call: Call, subscription: Any) -> Reply:
    hidden = _is_pending(subscription) and call.params.get("ReturnSubscriptionArn") != "true"
    return call.result({"SubscriptionArn": "pending confirmation" if hidden else subscription.arn})


@book.on("sns:Subscribe")
def subscribing_again_changes_nothing(call: Call) -> Reply | None:
    """The same endpoint gives the same ARN, or InvalidParameter if the attributes differ."""
    topic, params = backend.topic_of(call), call.params
    place, everyone = (params["Protocol"], params["Endpoint"]), backend.subscriptions_of(topic)
    if not (
        known := next((one for one in everyone if (one.protocol, one.endpoint) == place), None)
    ):
        return None
    if _visible(_attributes_after(call, topic, known.attributes)) != _visible(known.attributes):
        raise invalid("Attributes Reason: Subscription already exists with different attributes")
    return _subscribed(call, known)


@book.on("sns:Subscribe")
def outside_endpoints_must_confirm(call: Call) -> Reply:
    """Web and email endpoints, and another account's queue, start out pending.

    The ARN is then "pending confirmation", unless ReturnSubscriptionArn is set.
    """
    topic = backend.topic_of(call)
    protocol, endpoint = call.params["Protocol"], call.params["Endpoint"]
    start = {"Protocol": protocol, "Endpoint": endpoint, "RawMessageDelivery": False}
    attributes, subscription = (
        _attributes_after(call, topic, start),
        backend.subscribe(topic, protocol, endpoint),
    )
    subscription.owner = attributes["Owner"] = call.account
    user = f"arn:{backend.get_partition(call.region)}:iam::{call.account}:user/sandbox"
    attributes["SubscriptionPrincipal"] = backend.role_of(call) or user
    foreign_queue = protocol == "sqs" and backend.split_arn(endpoint)[1] != call.account
    if protocol in NEED_CONFIRMING or foreign_queue:
        attributes |= {"PendingConfirmation": True, "ConfirmationWasAuthenticated": False}
        _pending_since[subscription.arn] = time.monotonic()
    subscription.attributes |= attributes
    return _subscribed(call, subscription)


@book.on("sns:ConfirmSubscription")
def no_token_confirms_a_subscription(_: Call) -> None:
    """Every token is invalid, since none is sent. `POST /_sandbox/confirm` confirms instead."""
    raise Refusal("InvalidParameter", "Invalid token")


@book.on("sns:Unsubscribe")
def a_pending_subscription_cannot_be_removed(call: Call) -> None:
    """Unsubscribe is InvalidParameter until the endpoint has confirmed."""
    if not call.resource:
        raise invalid("SubscriptionArn Reason: no value for required parameter")
    if call.resource.count(":") != 6:
        raise invalid("SubscriptionId")
    if _is_pending(backend.find_subscription(call.resource)):
        raise invalid(
            "SubscriptionArn Reason: Cannot unsubscribe a subscription that is pending confirmation"
        )


@book.on("sns:SetSubscriptionAttributes")
def each_change_must_leave_a_valid_whole(call: Call) -> Reply:
    """A nested filter needs the scope MessageBody, before and for as long as it is there.

    "" and "{}" remove a filter. A RedrivePolicy is removed by leaving the value out, not by "".
    """
    subscription = _subscription_of(call)
    subscription.attributes = _attributes_after(call, subscription.topic, subscription.attributes)
    return call.result({})


@book.on("sns:GetSubscriptionAttributes")
def the_scope_shows_only_with_a_filter(call: Call) -> Reply:
    """FilterPolicyScope is hidden while there is no filter, and has a default while there is."""
    return attributes_reply(call, _visible(_subscription_of(call).attributes))


@book.on("sns:DeleteTopic")
def a_deleted_topic_leaves_orphans(call: Call) -> Reply | None:
    """For `orphanSeconds`, ListSubscriptions still shows a deleted topic's subscriptions.

    Their attributes are NotFound, and a new topic of that name does not inherit them.
    """
    topic, seconds = backend.find_topic(call.resource), call.state.settings["orphanSeconds"]
    if not topic or not seconds:
        return None
    orphans = backend.subscriptions_of(topic)
    reply = call.proceed()
    if reply.ok:
        dropped_at = time.monotonic() + seconds
        call.state.memory("orphanSeconds").update(dict.fromkeys(orphans, dropped_at))
    return reply


def _entry(subscription: Any) -> dict[str, str]:
    pending = _is_pending(subscription)
    return {
        "SubscriptionArn": "PendingConfirmation" if pending else subscription.arn,
        "TopicArn": subscription.topic.arn,
        "Protocol": subscription.protocol,
        "Endpoint": subscription.endpoint,
        "Owner": subscription.owner,
    }


@book.on("sns:ListSubscriptionsByTopic", "sns:ListSubscriptions")
def lists_hide_a_pending_arn(call: Call) -> Reply:
    """Lists come in pages of 100, and show "PendingConfirmation" in place of such an ARN.

    Without a topic, they hold the caller's subscriptions, those to other accounts' topics too.
    """
    topic = backend.topic_of(call) if call.resource else None
    homes = [topic.sns_backend] if topic else backend.sns_of_all_accounts(call.region)
    found = [
        item
        for home in homes
        for item in home.subscriptions.values()
        if (item.topic is topic if topic else item.owner == call.account)
    ]
    if not topic:
        found += [
            item
            for item, dropped_at in call.state.memory("orphanSeconds").items()
            if (item.owner, item.topic.sns_backend.region_name) == (call.account, call.region)
            and time.monotonic() < dropped_at
        ]
    if not (given := call.params.get("NextToken") or "0").isdecimal():
        raise invalid("NextToken")
    start = int(given)
    members = [_entry(item) for item in found[start : start + PAGE]]
    token = start + PAGE if len(found) > start + PAGE else None
    return call.result({"Subscriptions": {"member": members}, "NextToken": token})
