"""The Topic kind."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal, get_args

from pydantic import Field

from setpoint.crds.base import (
    MAX_INT32,
    Json,
    KeyID,
    LocalRef,
    Model,
    RoleARN,
    parse_document,
)
from setpoint.crds.documents import Document, Policy
from setpoint.crds.key import ONE_KEY, key_reference
from setpoint.crds.kind import ChosenName, GrantField, Kind, MemberField, Usage
from setpoint.crds.measures import Measure
from setpoint.crds.messaging import DEFAULT_NAME_HAS_NO_DOTS, MESSAGING_NAME, fifo_rules
from setpoint.crds.references import DeliveryKey
from setpoint.crds.rules import Check, Rule, has
from setpoint.crds.shared import DelayableSpec
from setpoint.crds.sharing import MOST_SHARES, NamespaceGlob, TopicShare, TopicVerb
from setpoint.crds.status import Degraded

LONGEST_NAME = 256


class TopicEncryption(Model):
    keyRef: LocalRef | None = None
    """The Key to encrypt with. It gets a grant for each object that sends here."""
    kmsKeyID: KeyID | None = None
    """The KMS key's ID, ARN or alias. S3 cannot publish under `alias/aws/sns`."""

    rules = (ONE_KEY,)


class DeliveryStatus(Model):
    successRoleARN: RoleARN | None = None
    """The role that SNS logs successful deliveries with."""
    successSamplePercent: Annotated[int, Field(ge=0, le=100)] | None = None
    """The share of successful deliveries that is logged. Default: 100."""
    failureRoleARN: RoleARN | None = None
    """The role that SNS logs failed deliveries with."""

    rules = (
        Rule(
            has("successSamplePercent").implies(has("successRoleARN")),
            "successSamplePercent needs successRoleARN",
            "successSamplePercent",
        ),
    )


class DeliveryStatusLogging(Model):
    sqs: DeliveryStatus | None = None
    """Deliveries to queues."""
    lambda_: DeliveryStatus | None = Field(None, alias="lambda")
    """Deliveries to functions."""
    http: DeliveryStatus | None = None
    """Deliveries over HTTP and HTTPS."""
    firehose: DeliveryStatus | None = None
    """Deliveries to Firehose streams."""
    application: DeliveryStatus | None = None
    """Deliveries to mobile apps."""


def _has_no_protection_if_fifo(spec: Json) -> bool:
    with suppress(ValueError):  # A text that is no JSON is reported as that.
        return not (spec.get("fifo") and parse_document(spec.get("dataProtectionPolicy", "")))
    return True


class TopicExpectation(Model):
    maxFailedDeliveries: Annotated[int, Field(ge=0, le=MAX_INT32)] | None = None
    """The most deliveries that may fail between two checks, over all subscriptions. Needs
    `setpoint iam-policy --cloudwatch`."""


FAILED_DELIVERIES = Measure(
    "failed_deliveries",
    "Deliveries that failed between the last two checks.",
    "maxFailedDeliveries",
    Degraded.DELIVERY_FAILING,
    "more than {limit} deliveries failed since the last check. Check each subscription's endpoint "
    "and its policy; deliveryStatusLogging logs the errors.",
)


class TopicSpec(DelayableSpec):
    """The topic's settings. Setpoint manages those that are declared."""

    name: Annotated[str, Field(max_length=LONGEST_NAME), MESSAGING_NAME] | None = None
    """The name in AWS. Default: the Account's prefix and `metadata.name`. A FIFO topic gets
    `.fifo` appended. Immutable."""
    fifo: bool | None = None
    """Keep messages in order and deliver each once. Immutable."""
    contentBasedDeduplication: bool | None = None
    """Deduplicate by a hash of the body. FIFO only."""
    displayName: Annotated[str, Field(max_length=100)] | None = None
    """The sender's name in emails and text messages."""
    encryption: TopicEncryption | None = None
    """Encryption at rest. `{}` means none."""
    deliveryPolicy: Document | None = None
    """How deliveries over HTTP are retried: a mapping or a JSON string. `""` means none."""
    policy: Policy | None = None
    """The access policy: a mapping or a JSON string, in which `$(arn)`, `$(name)`, `$(region)`
    and `$(accountID)` stand for the topic's own. `""` means AWS's default policy."""
    maximumMessageBytes: Annotated[int, Field(ge=1024, le=1048576)] | None = None
    """The largest message. Above a new topic's 262144, it may have only 100 subscriptions, and
    only to queues, functions and Firehose streams."""
    signatureVersion: Annotated[int, Field(ge=1, le=2)] | None = None
    """How messages are signed: 1 is SHA1, and 2 is SHA256."""
    tracingConfig: Literal["PassThrough", "Active"] | None = None
    """`Active` sends segments to X-Ray, whose own resource policy must admit SNS."""
    deliveryStatusLogging: DeliveryStatusLogging | None = None
    """Which deliveries are logged to CloudWatch. `{}` means none."""
    dataProtectionPolicy: Document | None = None
    """Which sensitive data is audited, masked or refused: a mapping or a JSON string. `""` means
    none. Standard topics only, and AWS no longer offers it to new customers."""
    fifoThroughputScope: Literal["Topic", "MessageGroup"] | None = None
    """`MessageGroup` deduplicates within each group, for higher throughput. It cannot be undone;
    dropping the field leaves it as it is. FIFO only."""
    archiveRetentionDays: Annotated[int, Field(ge=1, le=365)] | None = None
    """Keep messages for this long, for subscriptions to replay. Dropping the field leaves the
    archive as it is, and only `deletionPolicy: Purge` erases it. FIFO only."""
    allowedNamespaces: Annotated[list[NamespaceGlob], Field(max_length=500)] | None = None
    """The other namespaces whose Subscriptions may name this topic, such as `team-*`. When one is
    taken out, its subscriptions are removed."""
    otherSubscriptions: Literal["Ignore", "Report", "Remove"] | None = None
    """What to do about subscriptions in AWS that no permitted Subscription stands for. `Report`
    lists them in status. `Remove` also unsubscribes them, after the progress deadline if they have
    no object. Default: `Ignore`."""
    expect: TopicExpectation | None = None
    """Limits above which the object is `Degraded/DeliveryFailing`. They change nothing in AWS."""
    sharedWith: Annotated[list[TopicShare], MOST_SHARES] | None = None
    """The other namespaces whose Accesses may use the topic, and for what. Taking an entry away
    takes the rights away."""

    rules = (
        *DelayableSpec.rules,
        *fifo_rules(
            LONGEST_NAME, "contentBasedDeduplication", "fifoThroughputScope", "archiveRetentionDays"
        ),
        Rule(
            Check(None, _has_no_protection_if_fifo),  # CEL cannot see into a free-form field.
            "a FIFO topic cannot have a data protection policy: remove it",
            "dataProtectionPolicy",
        ),
    )


TOPIC = Kind(
    "Topic",
    "sptopic",
    "An SNS topic.",
    TopicSpec,
    ChosenName(LONGEST_NAME),
    references=(
        replace(key_reference("encryption", DeliveryKey), archive_setting="archiveRetentionDays"),
    ),
    grants=GrantField("policy", depends_on=("encryption",)),
    members=MemberField("otherSubscriptions", Degraded.OTHER_SUBSCRIPTIONS),
    not_settings=("fifo", "allowedNamespaces", "otherSubscriptions"),
    object_rules=(DEFAULT_NAME_HAS_NO_DOTS,),
    usage=Usage(get_args(TopicVerb), longest_storage_seconds=0),
    measures=(FAILED_DELIVERIES,),
)
