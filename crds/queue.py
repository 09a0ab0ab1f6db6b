"""The Queue kind."""

from typing import Annotated, ClassVar, Literal, get_args

from pydantic import Field

from setpoint.crds.base import MAX_INT32, KeyID, LocalRef, Model, QueueARN
from setpoint.crds.documents import Policy
from setpoint.crds.key import ONE_KEY, key_reference
from setpoint.crds.kind import ChosenName, GrantField, Kind, Usage
from setpoint.crds.measures import Measure, Watch
from setpoint.crds.messaging import DEFAULT_NAME_HAS_NO_DOTS, MESSAGING_NAME, fifo_rules, is_fifo
from setpoint.crds.references import DeliveryKey, OpenDestination, ReferenceField
from setpoint.crds.rules import Rule, equals, filled, has, matches, one_of
from setpoint.crds.shared import DelayableSpec
from setpoint.crds.sharing import MOST_SHARES, QueueShare, QueueVerb, RetiredKeys
from setpoint.crds.status import Degraded

LONGEST_NAME = 80
# 14 days, and in a FIFO dead-letter queue as long again.
_LONGEST_STORAGE_SECONDS = 28 * 86400


class QueueEncryption(Model):
    type: Literal["SQS", "KMS", "None"] | None = None
    """Who holds the key. Default: `KMS` with `keyRef`, else `SQS`."""
    keyRef: LocalRef | None = None
    """The Key to encrypt with. It gets a grant for each object that sends here."""
    kmsKeyID: KeyID | None = None
    """The KMS key's ID, ARN or alias. S3 and SNS cannot send under `alias/aws/sqs`."""
    dataKeyReuseSeconds: Annotated[int, Field(ge=60, le=86400)] | None = None
    """How long SQS reuses a data key. Default: 300."""

    rules = (
        ONE_KEY,
        Rule(
            equals("type", "KMS").implies(has("kmsKeyID") | has("keyRef")),
            "type KMS needs kmsKeyID or keyRef",
        ),
        Rule(
            (has("keyRef") & has("type")).implies(equals("type", "KMS")),
            "keyRef means type KMS: remove type",
        ),
        Rule(
            (has("kmsKeyID") | has("dataKeyReuseSeconds")).implies(
                equals("type", "KMS") | has("keyRef")
            ),
            "kmsKeyID and dataKeyReuseSeconds need type: KMS",
        ),
    )


class DeadLetter(Model):
    queueRef: LocalRef | None = None
    """The Queue that takes the failed messages."""
    queueARN: QueueARN | None = None
    """The queue that takes the failed messages, if it is not an object here."""

    rules: ClassVar[tuple[Rule, ...]] = (
        Rule(one_of("queueRef", "queueARN", or_none=True), "set queueRef or queueARN, not both"),
    )


class QueueDeadLetter(DeadLetter):
    maxReceiveCount: Annotated[int, Field(ge=1, le=1000)] | None = None
    """How often a message is received before it is moved. Default: 10."""

    rules = (
        *DeadLetter.rules,
        Rule(
            has("maxReceiveCount").implies(has("queueRef") | has("queueARN")),
            "set queueRef or queueARN, or write {} for no dead-letter queue",
        ),
    )


class RedriveAllow(Model):
    permission: Literal["allowAll", "denyAll", "byQueue"] | None = None
    """Which queues may use this one for their dead letters. Default: `allowAll`."""
    sourceQueueARNs: Annotated[list[QueueARN], Field(max_length=10)] | None = None
    """The queues that `byQueue` admits. With none, it admits no queue."""

    rules = (
        Rule(
            filled("sourceQueueARNs").implies(equals("permission", "byQueue")),
            "sourceQueueARNs needs permission: byQueue",
        ),
    )


class QueueExpectation(Model):
    maxMessages: Annotated[int, Field(ge=0, le=MAX_INT32)] | None = None
    """The most messages that may wait to be received."""
    maxAgeSeconds: Annotated[int, Field(ge=0, le=1209600)] | None = None
    """The greatest age of the oldest message. Needs `setpoint iam-policy --cloudwatch`."""


MESSAGES = Measure(
    "messages",
    "Messages that wait to be received.",
    "maxMessages",
    Degraded.BACKLOG,
    "more than {limit} messages are waiting. Check the consumers, or for dead letters, cure the "
    "cause and run `setpoint redrive`.",
)
OLDEST_AGE = Measure(
    "oldest_message_age_seconds",
    "The age of the oldest message.",
    "maxAgeSeconds",
    Degraded.BACKLOG,
    "the oldest message is more than {limit} s old. Check the consumers.",
)
DEAD_LETTERS = Watch(MESSAGES, "dead_letter", (("messageRetentionSeconds", 1209600),))


class QueueSpec(DelayableSpec):
    """The queue's settings. Setpoint manages those that are declared."""

    name: Annotated[str, Field(max_length=LONGEST_NAME), MESSAGING_NAME] | None = None
    """The name in AWS. Default: the Account's prefix and `metadata.name`. A FIFO queue gets
    `.fifo` appended. Immutable."""
    fifo: bool | None = None
    """Keep messages in order and deliver each once. Immutable."""
    contentBasedDeduplication: bool | None = None
    """Deduplicate by a hash of the body. FIFO only."""
    deduplicationScope: Literal["queue", "messageGroup"] | None = None
    """Where a duplicate is looked for. FIFO only."""
    fifoThroughputLimit: Literal["perQueue", "perMessageGroupId"] | None = None
    """What the throughput quota applies to. FIFO only."""
    visibilityTimeoutSeconds: Annotated[int, Field(ge=0, le=43200)] | None = None
    """How long a received message is hidden from other consumers."""
    messageRetentionSeconds: Annotated[int, Field(ge=60, le=1209600)] | None = None
    """How long a message is kept. Lowering it deletes older messages; dropping it never does.
    Default: 14 days for a dead-letter queue, whatever the Account's default."""
    delaySeconds: Annotated[int, Field(ge=0, le=900)] | None = None
    """How long a new message stays hidden."""
    receiveWaitSeconds: Annotated[int, Field(ge=0, le=20)] | None = None
    """How long a receive call waits for a message."""
    maximumMessageBytes: Annotated[int, Field(ge=1024, le=1048576)] | None = None
    """The largest message that the queue accepts."""
    encryption: QueueEncryption | None = None
    """Encryption at rest."""
    deadLetter: QueueDeadLetter | None = None
    """Where messages go that keep failing: a queue of the same type, account and region.
    `{}` means nowhere."""
    redriveAllow: RedriveAllow | None = None
    """Who may use this queue for dead letters."""
    policy: Policy | None = None
    """The access policy: a mapping or a JSON string, in which `$(arn)`, `$(name)`, `$(region)`
    and `$(accountID)` stand for the queue's own. `""` means none."""
    expect: QueueExpectation | None = None
    """Limits above which the object is `Degraded/Backlog`. They change nothing in AWS."""
    sharedWith: Annotated[list[QueueShare], MOST_SHARES] | None = None
    """The other namespaces whose Accesses may use the queue, and for what. Taking an entry away
    takes the rights away."""
    retiredKeys: RetiredKeys | None = None
    """Earlier keys that none of the messages are under any more, by ARN, ID or alias. Pods lose
    them, and they can be purged. `status.earlierKeys` lists the candidates."""

    rules = (
        *DelayableSpec.rules,
        *fifo_rules(
            LONGEST_NAME, "contentBasedDeduplication", "deduplicationScope", "fifoThroughputLimit"
        ),
        Rule(
            equals("fifoThroughputLimit", "perMessageGroupId").implies(
                equals("deduplicationScope", "messageGroup")
            ),
            "perMessageGroupId needs deduplicationScope: messageGroup",
            "fifoThroughputLimit",
        ),
        Rule(
            has("deadLetter.queueARN").implies(
                (is_fifo() & matches("deadLetter.queueARN", r"\.fifo$"))
                | (~is_fifo() & ~matches("deadLetter.queueARN", r"\.fifo$"))
            ),
            "a queue and its dead-letter queue must both be FIFO, or neither: name another queue",
            "deadLetter",
        ),
    )


QUEUE = Kind(
    "Queue",
    "spqueue",
    "An SQS queue.",
    QueueSpec,
    ChosenName(LONGEST_NAME),
    references=(
        ReferenceField(
            "deadLetter.queueRef", "Queue", "queueARN", OpenDestination, watch=DEAD_LETTERS
        ),
        key_reference("encryption", DeliveryKey),
    ),
    grants=GrantField("policy", depends_on=("encryption",)),
    not_settings=("fifo",),
    object_rules=(DEFAULT_NAME_HAS_NO_DOTS,),
    usage=Usage(
        get_args(QueueVerb),
        _LONGEST_STORAGE_SECONDS,
        keeps_senders_key=True,
        verbs_on_senders=("redrive",),
    ),
    measures=(MESSAGES, OLDEST_AGE),
)
