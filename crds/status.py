"""What the controller reports. The same types give the schema and check the engine."""

from enum import StrEnum
from typing import Annotated, Any, Literal, NotRequired, Required

from pydantic import WithJsonSchema
from typing_extensions import TypedDict

# Atomic, or the API server would record a manager for each of its keys.
ANY_MAPPING = WithJsonSchema(
    {
        "type": "object",
        "x-kubernetes-preserve-unknown-fields": True,
        "x-kubernetes-map-type": "atomic",
    }
)


class Ready(StrEnum):
    CONVERGED = "Converged"
    OBSERVED = "Observed"
    SCHEDULED = "Scheduled"


class Reconciling(StrEnum):
    CREATING = "Creating"
    UPDATING = "Updating"
    DELETING = "Deleting"
    WAITING_FOR_REFERENCE = "WaitingForReference"
    WAITING_FOR_PROVIDER = "WaitingForProvider"
    PENDING_CONFIRMATION = "PendingConfirmation"
    IN_USE = "InUse"
    RETRYING = "Retrying"
    THROTTLED = "Throttled"


class Stalled(StrEnum):
    INVALID_SPEC = "InvalidSpec"
    ACCESS_DENIED = "AccessDenied"
    NOT_ALLOWED = "NotAllowed"
    NOT_FOUND = "NotFound"
    NAME_TAKEN = "NameTaken"
    ALREADY_EXISTS = "AlreadyExists"
    OWNED_BY_OTHER = "OwnedByOther"
    TARGET_CHANGED = "TargetChanged"
    NOT_EMPTY = "NotEmpty"
    UNSUPPORTED = "Unsupported"
    PROGRESS_DEADLINE_EXCEEDED = "ProgressDeadlineExceeded"


class Degraded(StrEnum):
    """The reasons of the Degraded condition, in order of precedence."""

    PAUSED = "Paused"
    CHECK_FAILED = "CheckFailed"
    CONTESTED = "Contested"
    RECREATED = "Recreated"
    PODS_PREDATE_BINDING = "PodsPredateBinding"
    BACKLOG = "Backlog"
    DELIVERY_FAILING = "DeliveryFailing"
    RULE_BROKEN = "RuleBroken"
    DRIFTED = "Drifted"
    OTHER_SUBSCRIPTIONS = "OtherSubscriptions"
    DEFAULT_NOT_APPLIED = "DefaultNotApplied"
    UNMEASURED = "Unmeasured"


StepState = Literal["Done", "Pending", "Failed", "Blocked"]


class Condition(TypedDict):
    type: str
    """`Ready`, `Reconciling`, `Stalled` or `Degraded`."""
    status: Literal["True", "False", "Unknown"]
    """Whether the condition holds."""
    reason: str
    """Why, in one fixed word."""
    message: str
    """What is wrong, where, and what to do next."""
    observedGeneration: int
    """The generation that the condition speaks of."""
    lastTransitionTime: str
    """When `status` last changed."""


class StepStatus(TypedDict, total=False):
    name: Required[str]
    """A spec field, `create` or `delete`."""
    state: Required[StepState]
    """How far the step got."""
    message: str
    """Why the step is not done."""


class DriftChange(TypedDict):
    field: str
    """The setting or tag."""
    old: str
    """What it had been, and is put back to, as shortened JSON."""
    new: str
    """What it was changed to, as shortened JSON."""


class Drift(TypedDict):
    time: str
    """When the change was found."""
    fields: list[str]
    """The settings that had changed."""
    changes: NotRequired[list[DriftChange]]
    """The old and new values of the first ten of `fields`."""
    by: NotRequired[str]
    """The caller's ARN, if change events name exactly one. Nothing is decided by it."""


class BrokenRule(TypedDict):
    rule: str
    """The rule's name in the Account's `rules`."""
    field: str
    """The top-level field, or `tags.KEY`, that breaks it."""
    foundIn: Literal["Spec", "AWS"]
    """Whether the spec asks for it, or only AWS holds it."""
    effect: Literal["Refused", "Reported"]
    """Whether Setpoint refuses to write it."""
    message: str
    """What is wrong, and what to do."""


class OtherSubscription(TypedDict, total=False):
    arn: str
    """Its ARN, unless it still waits for confirmation."""
    protocol: str
    """How it delivers."""
    endpoint: str
    """Where it delivers, if that is an ARN. Any other endpoint may hold a secret."""
    refusedObject: str
    """The object that made it, from a namespace that the Topic no longer admits."""


class Replaced(TypedDict, total=False):
    name: Required[str]
    """What `status.name` was."""
    region: Required[str]
    """What `status.region` was."""
    arn: str
    """What `status.arn` was."""
    createRequestedAt: str
    """What `status.createRequestedAt` was."""
    anchors: dict[str, str]
    """What `status.anchors` was."""
    managed: list[str]
    """What `status.managed` was."""


class Subscriber(TypedDict):
    namespace: str
    account: str
    """The Account that the subscription was made through."""


class Holding(TypedDict):
    target: str
    """The entry's target, as `KIND/NAMESPACE/NAME`."""
    to: list[str]
    """The entry's verbs."""
    prefix: NotRequired[str]
    """The entry's prefix."""
    arn: NotRequired[str]
    """The resource that the role has these rights on. Without it, the entry has none."""
    senders: NotRequired[list[str]]
    """The queues that a `redrive` of this one may send to."""
    owner: NotRequired[str]
    """The namespace that owns the resource, if it is not the target's."""
    ownerMissingSince: NotRequired[str]
    """Since when no object of the other namespace has stood for the resource."""


class Accessor(TypedDict):
    access: str
    """The Access, as `NAMESPACE/NAME`."""
    to: list[str]
    """The verbs that it holds."""


class BindingStatus(TypedDict, total=False):
    serviceAccount: str
    """The ServiceAccount's name."""
    through: list[str]
    """The EKS cluster or identity provider of each way that works. New pods use the first."""
    since: str
    """When the first of `through` was put in place. A pod that is older does not use it."""
    created: bool
    """Setpoint has made the ServiceAccount, or is about to."""


class AccountStatus(TypedDict, total=False):
    """What Setpoint last saw."""

    observedGeneration: int
    """The generation that this status speaks of; -1 until the first pass."""
    conditions: list[Condition]
    """`Ready` is always present. `Reconciling`, `Stalled` and `Degraded` only while true."""
    accountID: str
    """The AWS account."""
    lastHandledReconcileAt: str
    """The last value of `setpoint.dev/reconcile-at` that was acted on."""


class Status(AccountStatus, total=False):
    """What Setpoint last saw, and what it must remember across a crash."""

    name: str
    """The name in AWS, pinned before the first write. For a subscription: its topic, its protocol
    and a hash of its endpoint."""
    region: str
    """The region, pinned with the name."""
    account: str
    """The Account in use."""
    arn: str
    """The ARN, once the resource was seen to be this object's."""
    url: str
    """A queue's URL."""
    token: str
    """The value of the `setpoint.dev/token` tag that proves ownership. Present while the object
    owns the resource, or is about to."""
    createRequestedAt: str
    """When Setpoint asked AWS to create the resource. It is written before that call."""
    adopted: bool
    """The resource existed before this object took it over."""
    recreatedAtGeneration: int
    """The generation at which the resource vanished and was made again."""
    anchors: dict[str, str]
    """A subscription's topic and queue, each with the token that it must still carry."""
    replaces: list[Replaced]
    """Earlier subscriptions of this object, to be removed once the new one works."""
    grants: list[str]
    """The ARNs of the senders that Setpoint's policy statements now admit."""
    changingGrants: list[str]
    """The senders whose grant is being added or withdrawn, so that a restart finishes that."""
    otherClusters: list[str]
    """The IDs of other clusters of this name that manage the resource. It is not deleted while
    there are any."""
    attachments: list[str]
    """Where an Access has, or may have, a Pod Identity association."""
    annotated: dict[str, str]
    """The annotations that an Access has set on ServiceAccounts, or is about to, with values."""
    binding: BindingStatus
    """How the pods of an Access get its role."""
    targets: list[Holding]
    """What an Access's role has rights on, or may have. An entry that stops resolving keeps it."""
    accessedBy: list[Accessor]
    """The Accesses that hold a right on the resource: the first 100, other namespaces' first."""
    accessedByCount: int
    """How many Accesses hold a right on the resource."""
    inService: bool
    """The resource has been Ready, so an Access may be given rights on it."""
    keys: list[str]
    """The customer key that new data goes under. Just after a change, the last one too."""
    nextKey: str
    """The key that it is about to change to, once the roles that use it have that key."""
    earlierKeys: dict[str, str]
    """The other keys that stored data may be under, each with when the last such data expires."""
    closedActions: dict[str, list[str]]
    """The actions that a key's policy does not leave to IAM, each with the principals it allows."""
    inputsHash: str
    """A hash of what the last pass took from other objects, so that a restart sees a change."""
    progress: str
    """Steps done, of all steps."""
    steps: list[StepStatus]
    """Each declared setting, and how far it got."""
    managed: list[str]
    """The settings and tags to reset if they are dropped from the spec."""
    initialDefaults: list[str]
    """The Account's defaults that the resource was created under, and does not have yet."""
    appliedDefaults: Annotated[dict[str, Any], ANY_MAPPING]
    """The Account's defaults for keys, policies and their like that the resource was created under.
    Only these are enforced on it."""
    subscribers: Annotated[dict[str, Subscriber], ANY_MAPPING]
    """The `namespace` and `account` of each subscription that another team has made to a topic, by
    its protocol and a hash of its endpoint. Each is removed once the Topic or that Account no
    longer admits the namespace."""
    brokenRules: list[BrokenRule]
    """The Account's rules that the spec or the resource breaks: the first 50."""
    otherSubscriptions: list[OtherSubscription]
    """A topic's subscriptions that no permitted object stands for: the first 100."""
    observed: Annotated[dict[str, Any], ANY_MAPPING]
    """What AWS last returned, in the spec's shape."""
    omitted: list[str]
    """The settings that are left out of `observed`, since the object would get too large."""
    lastDrift: Drift
    """The last outside change."""
    purgedObjects: int
    """How many versions, delete markers and uploads a purge has removed."""
    heldBack: bool
    """A PendingDeletion is kept from going on. Its delay starts again when that ends."""
