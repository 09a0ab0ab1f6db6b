"""The Access kind."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from pydantic import Field

from setpoint.crds.base import (
    MAX_INT32,
    BucketARN,
    Json,
    Model,
    ObjectName,
    Pattern,
    QueueARN,
    TopicARN,
    as_list,
)
from setpoint.crds.bucket.spec import BUCKET
from setpoint.crds.key import KEY
from setpoint.crds.kind import Derivation, DerivedName, Kind
from setpoint.crds.outside_access import (
    ARN_FIELDS,
    Action,
    KeyARN,
    Resource,
    entries_in,
    named_resources,
)
from setpoint.crds.queue import QUEUE
from setpoint.crds.references import KeyPermission, Permission, ReferenceField
from setpoint.crds.rules import Check, Fault, Rule, between_entries, has, one_of
from setpoint.crds.shared import TAG_RULES, AccountRef, Tags
from setpoint.crds.sharing import BucketVerb, KeyVerb, Prefix, QueueVerb, TopicVerb
from setpoint.crds.topic import TOPIC
from setpoint.crds.workload_identity import PolicyARN

LONGEST_NAME = 64
_MOST_PAIRS = 10_000
_TARGETS = {"bucketRef": BUCKET, "queueRef": QUEUE, "topicRef": TOPIC, "keyRef": KEY}
_FIELDS = _TARGETS | {field: _TARGETS[f"{kind.lower()}Ref"] for field, kind in ARN_FIELDS.items()}
_Verb = Literal[BucketVerb, QueueVerb, TopicVerb, KeyVerb]
_Stem = Annotated[
    str,
    Field(max_length=100),
    Pattern("^[A-Z][A-Z0-9_]*$", "must be capitals, digits and _, starting with a letter"),
]


def stem_of(*names: str) -> str:
    """Returns an object's name as the start of its variables: `my-jobs` gives `MY_JOBS`."""
    stem = re.sub(r"[^A-Z0-9]", "_", "__".join(names).upper())
    return f"_{stem}" if stem[:1].isdigit() else stem


def _uses_only(verbs: Sequence[str]) -> Check:
    return has("to").implies(
        Check(
            f"self.to.all(v, v in {json.dumps(verbs)})",
            lambda v: not isinstance(v["to"], list) or all(verb in verbs for verb in v["to"]),
        )
    )


def _verbs_rule(field: str, kind: Kind) -> Rule:
    verbs = kind.usage.verbs
    message = f"with {field}, use only: {', '.join(verbs)}"
    return Rule(has(field).implies(_uses_only(verbs)), message, "to")


def _shared_stems(spec: Json) -> Iterator[Fault]:
    """Yields each entry whose `as` is also the stem of another target's variables."""
    first_entries: dict[str, dict[object, int]] = defaultdict(dict)  # By stem, then by target.
    chosen = []
    for index, entry in entries_in(spec):
        for field in (field for field in _TARGETS if isinstance(entry.get(field), dict)):
            stem = str(entry.get("as") or stem_of(str(entry[field].get("name"))))
            target = field, json.dumps(entry[field], sort_keys=True, default=str)
            first_entries[stem].setdefault(target, index)
            if "as" in entry:
                chosen.append((index, stem, target))
    for index, stem, target in chosen:
        rivals = (at for other, at in first_entries[stem].items() if other != target)
        if (rival := next(rivals, None)) is not None:
            message = f"spec.allow[{rival}] has another target with the stem {stem}"
            yield ("allow", index, "as"), f"{message}: give one of the two another `as`"


def _has_few_pairs(spec: Json) -> bool:
    pairs = (
        len(as_list(entry.get("actions"))) * len(as_list(entry.get("resources")))
        for _, entry in entries_in(spec)
    )
    return sum(pairs) <= _MOST_PAIRS


_LISTS = has("to") & Check("'list' in self.to", lambda v: "list" in as_list(v["to"]))
_AS_WITH_A_REFERENCE = Check(None, lambda v: "as" not in v or not v.keys().isdisjoint(_TARGETS))


class TargetRef(Model):
    name: ObjectName
    """The target's `metadata.name`."""
    namespace: ObjectName | None = None
    """The target's namespace, if it is not this one. Its `sharedWith` must allow this entry."""


class Allowance(Model):
    bucketRef: TargetRef | None = None
    """A Bucket. Its verbs are `read` (which also lists the prefix), `write`, `delete`, `list` (the
    whole bucket) and `deleteVersions` (which is permanent)."""
    queueRef: TargetRef | None = None
    """A Queue to `send` to, `consume`, `monitor` or `purge`, or a dead-letter queue to
    `redrive`."""
    topicRef: TargetRef | None = None
    """A Topic to `publish` to."""
    keyRef: TargetRef | None = None
    """A Key to `encrypt` or `decrypt` with directly."""
    bucketARN: BucketARN | None = None
    """A bucket that Setpoint does not manage. The Account's `grantable` must cover the entry."""
    queueARN: QueueARN | None = None
    """A queue that Setpoint does not manage. The Account's `grantable` must cover the entry."""
    topicARN: TopicARN | None = None
    """A topic that Setpoint does not manage. The Account's `grantable` must cover the entry."""
    keyARN: KeyARN | None = None
    """A key that Setpoint does not manage, such as that of another entry's bucket. The Account's
    `grantable` must cover the entry."""
    prefix: Prefix | None = None
    """Only the bucket's objects whose keys start with this. It is plain text, with no wildcards."""
    to: Annotated[list[_Verb], Field(min_length=1, max_length=10)] | None = None
    """What the pods may do with the target."""
    as_: _Stem | None = Field(None, alias="as")
    """The stem of a reference's variables: `WORK` gives `WORK_QUEUE_URL`. Default: from the
    target's name, which a release name or a `namePrefix` changes."""
    actions: Annotated[list[Action], Field(min_length=1, max_length=50)] | None = None
    """Any service's IAM actions, such as `dynamodb:GetItem`, in the place of a target. The
    Account's `grantable` must cover the entry."""
    resources: Annotated[list[Resource], Field(min_length=1, max_length=20)] | None = None
    """The ARNs for `actions`, with `*`, `?`, `$(region)` and `$(accountID)`."""

    rules = (
        Rule(one_of(*_FIELDS, "actions"), f"set exactly one of {', '.join(_FIELDS)}, actions"),
        Rule(has("actions") | has("to"), "is required: add it", "to"),
        Rule(~(has("actions") & has("to")), "actions take resources, and no verbs", "to"),
        Rule(has("actions").implies(has("resources")), "is required with actions", "resources"),
        Rule(has("resources").implies(has("actions")), "only actions take them", "resources"),
        Rule(
            has("prefix").implies(has("bucketRef") | has("bucketARN")),
            "only a bucketRef or a bucketARN takes a prefix",
            "prefix",
        ),
        Rule(
            ~(has("prefix") & _LISTS),
            "list is for the whole bucket: give it an entry of its own, with no prefix",
            "to",
        ),
        Rule(_AS_WITH_A_REFERENCE, "only a reference has variables: remove it", "as"),
        *(_verbs_rule(field, kind) for field, kind in _FIELDS.items()),
    )


class AccessOutput(Model):
    configMap: ObjectName | None = None
    """A ConfigMap to keep filled with `ROLE_ARN` and each target's outputs, such as
    `WORK_QUEUE_URL`, for one `envFrom`. Someone else's ConfigMap is never overwritten."""


class AccessSpec(Model):
    """What the pods of one ServiceAccount may do. Any other trust, boundary or policy on their
    role is drift."""

    serviceAccount: ObjectName | None = None
    """The ServiceAccount, in this namespace, whose pods get the role. Default: `metadata.name`."""
    createServiceAccount: bool | None = None
    """Make the ServiceAccount, last of all, and delete it with this object. Kubernetes admits no
    pod before that, so none starts without credentials."""
    allow: Annotated[list[Allowance], Field(max_length=500)] | None = None
    """The targets and their verbs. A target's customer key is covered with no further entry."""
    policyARNs: Annotated[list[PolicyARN], Field(max_length=20)] | None = None
    """Managed policies to attach, for other services. The Account's `attachablePolicies` must
    admit each."""
    accountRef: AccountRef | None = None
    """The Account to use, which must have `workloadIdentity`. Default: the one named `default`.
    May change only to an Account with the same account ID and `rolePath`."""
    tags: Tags | None = None
    """Tags to keep on the role. Other tools' tags are left alone."""
    output: AccessOutput | None = None
    """Where to publish the identifiers that the pods need."""
    intervalSeconds: Annotated[int, Field(ge=1, le=MAX_INT32)] | None = None
    """Time between drift checks. Default: the controller's `--interval`."""
    progressDeadlineSeconds: Annotated[int, Field(ge=1, le=MAX_INT32)] | None = None
    """Time without progress before the object reports `Stalled`. Default: 600."""

    rules = (
        *TAG_RULES,
        Rule(
            Check(None, _has_few_pairs),
            f"has more than {_MOST_PAIRS:,} pairs of an action and a resource: use wildcards",
            "allow",
        ),
        between_entries(_shared_stems),
    )


ACCESS = Kind(
    "Access",
    "spaccess",
    "The IAM role of one ServiceAccount.",
    AccessSpec,
    DerivedName(LONGEST_NAME),
    # Nobody can see what a pod has encrypted itself, so only a key is held while it is named.
    references=tuple(
        ReferenceField(
            f"allow.*.{field}", kind.name, "", KeyPermission if kind is KEY else Permission
        )
        for field, kind in _TARGETS.items()
    ),
    not_settings=("serviceAccount", "createServiceAccount"),
    derivation=Derivation(
        ("rolePath", "permissionsBoundary", "trustPolicy", "allow", "policyARNs", "associations"),
        account_field="workloadIdentity",
        rights="allow",
        revocable=("allow", "policyARNs"),
        annotates="ServiceAccount",
        named_resources=named_resources,
    ),
    tag_keys_ignore_case=True,
    denied_while_new=True,
    outputs=(("ROLE_ARN", "{arn}"),),
)
