"""SNS's declaration."""

from collections.abc import Iterator

from setpoint.crds.base import Json
from setpoint.crds.status import Stalled
from setpoint.providers.aws.regions import is_always_on
from setpoint.providers.aws.rights import allow
from setpoint.providers.aws.service import (
    Delivery,
    ErrorRule,
    Means,
    Quotas,
    Rights,
    Service,
    over_quota,
)
from setpoint.providers.policy.preflight.policies import TOPIC_BYTES, TOPIC_STATEMENTS
from setpoint.providers.state import Arn

_ERRORS = (
    # moto lacks this call, and answers with a server error that would be retried for ever.
    ErrorRule(Stalled.UNSUPPORTED, ("500",), operations=("GetDataProtectionPolicy",)),
    ErrorRule(Stalled.UNSUPPORTED, message="action has not been implemented"),
    ErrorRule(Means.ABSENT, ["NotFound", "ResourceNotFound"]),
    # These have the code of a bad request, though what they name may be only moments old.
    ErrorRule(Means.WAIT, message="already exists with different"),
    ErrorRule(Stalled.INVALID_SPEC, message="PrincipalNotFound", may_settle=True),
    ErrorRule(Means.RETRY, ["ConcurrentAccess", "StaleTag"]),
    ErrorRule(Stalled.ACCESS_DENIED, ["AuthorizationError", "KMSAccessDenied"]),
    over_quota("FilterPolicyLimitExceeded", "SubscriptionLimitExceeded", "TopicLimitExceeded"),
    ErrorRule(
        Stalled.NOT_EMPTY,
        message="ArchivePolicy",
        operations=["DeleteTopic"],
        cure="Set the topic's ArchivePolicy to {} with `aws sns set-topic-attributes`, as Purge "
        "does. That deletes the archived messages: to keep them, set deletionPolicy to Retain.",
    ),
    # A role, or the archive that a replay needs, may have been made only a moment ago.
    ErrorRule(
        Stalled.INVALID_SPEC,
        message="is not a valid role to allow SNS",
        cure="Name a role that trusts sns.amazonaws.com.",
        may_settle=True,
    ),
    ErrorRule(
        Stalled.INVALID_SPEC,
        message="ArchivePolicy",
        operations=["SetSubscriptionAttributes"],
        cure="Give the topic archiveRetentionDays, or remove replayPolicy.",
        may_settle=True,
    ),
)


def sending_principal(topic: Arn, queue: Arn) -> str:
    """Returns the service principal under which a topic sends to a receiver.

    Between two regions of which one is opt-in, SNS sends under that region's name.
    """
    if topic.partition == "aws" and topic.region != queue.region:
        for region in (queue.region, topic.region):
            if not is_always_on(region, topic.partition):
                return f"sns.{region}.amazonaws.com"
    return "sns.amazonaws.com"


def _changed(fields: Json) -> Iterator[str]:
    if fields.get("name"):
        yield fields["name"]
    yield from SNS.names_in(fields, "topicArn", "resourceArn")
    # A subscription has no name, and is known by its ARN. A pending one has words there instead.
    if str(fields.get("subscriptionArn")).startswith("arn:"):
        yield fields["subscriptionArn"]


SNS: Service = Service(
    name="sns",
    reads={
        "GetDataProtectionPolicy",
        "GetSubscriptionAttributes",
        "GetTopicAttributes",
        "ListSubscriptions",
        "ListSubscriptionsByTopic",
        "ListTagsForResource",
        "ListTopics",
    },
    errors=_ERRORS,
    quotas=Quotas(
        {
            ("ListTagsForResource", "TagResource", "UntagResource"): 10,
            ("ListTopics", "ListSubscriptions", "ListSubscriptionsByTopic"): 30,
            ("Subscribe", "Unsubscribe"): 100,
            ("CreateTopic", "DeleteTopic", "GetTopicAttributes", "SetTopicAttributes"): 30,
            ("GetSubscriptionAttributes", "SetSubscriptionAttributes"): 30,
        },
        ceiling=200,
        policy_bytes=TOPIC_BYTES,
        policy_statements=TOPIC_STATEMENTS,
    ),
    rights=Rights(
        lambda actions, scope: [allow("Topics", actions, SNS.arns_in(scope))],
        unscoped={"sns:ListSubscriptions", "sns:ListTopics"},
        inventory={
            "sns:GetDataProtectionPolicy",
            "sns:GetSubscriptionAttributes",
            "sns:ListSubscriptions",
            "sns:ListTopics",
        },
    ),
    changed=_changed,
    deliveries=(
        Delivery("sns", "sqs", "SetpointSNSMessages", "sqs:SendMessage", sending_principal),
    ),
    quotes_secret_urls={
        "GetSubscriptionAttributes",
        "ListSubscriptions",
        "ListSubscriptionsByTopic",
        "SetSubscriptionAttributes",
        "Subscribe",
        "Unsubscribe",
    },
)
