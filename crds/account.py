"""The Account kind."""

from typing import Annotated, Literal

import orjson
from pydantic import Field

from setpoint.crds.account_rules import Defaults, Rules
from setpoint.crds.base import API_VERSION, Json, Model, Pattern, Region, RoleARN, Text
from setpoint.crds.kind import Kind
from setpoint.crds.names import NAMESPACE_PLACEHOLDER
from setpoint.crds.rules import Rule, filled, has, immutable, matches
from setpoint.crds.shared import MAX_TAGS, TAG_CHARACTERS, TAG_RULES, DelaySeconds
from setpoint.crds.workload_identity import WorkloadIdentity

_NamePrefix = Annotated[
    str,
    Field(max_length=50),
    Pattern(
        r"^([-a-z0-9]|\{namespace\})*$",
        "may hold only lower-case letters, digits, - and {namespace}, to suit every kind",
    ),
]
_NameGlob = Annotated[
    str,
    Field(max_length=256),
    Pattern(
        r"^([-_.*a-zA-Z0-9]|\{namespace\})+$", "must be a name, with * and {namespace} allowed"
    ),
]
_TagValue = Annotated[
    str,
    Field(max_length=256),
    Pattern(
        rf"^([{TAG_CHARACTERS}]|\{{namespace\}})*$",
        "a tag's value may hold only letters, digits, spaces, {namespace} and _ . : / = + - @",
    ),
]


class LabelRequirement(Model):
    key: Text
    """The label's key."""
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    """How the label relates to `values`."""
    values: Annotated[list[Text], Field(max_length=500)] | None = None
    """The values for `In` and `NotIn`."""

    rules = (
        Rule(
            matches("operator", "In$").iff(filled("values")),
            "In and NotIn need values; Exists and DoesNotExist take none",
        ),
    )


class LabelSelector(Model):
    matchLabels: dict[str, Text] | None = None
    """Labels that a namespace must have."""
    matchExpressions: Annotated[list[LabelRequirement], Field(max_length=50)] | None = None
    """Requirements that a namespace's labels must meet."""


class AccountSpec(Model):
    """How to reach an AWS account, and who may use it."""

    roleARN: RoleARN | None = None
    """The role to assume. Default: the controller's own credentials."""
    externalID: Annotated[str, Field(min_length=2, max_length=1224)] | None = None
    """The external ID that the role's trust policy asks for."""
    region: Region | None = None
    """The region of objects that name none. Default: the controller's. Immutable."""
    namespaceSelector: LabelSelector
    """The namespaces that may use this Account. `{}` means all."""
    namePrefix: _NamePrefix | None = None
    """What every name must start with. `{namespace}` stands for the object's. Immutable."""
    adoptableNames: Annotated[list[_NameGlob], Field(max_length=1000)] | None = None
    """The existing resources that may be adopted, observed or subscribed to, with or without the
    prefix, such as `legacy-{namespace}-*`. Default: none."""
    defaultDeletionPolicy: Literal["Delete", "Purge", "Retain"] | None = None
    """The `deletionPolicy` of objects that name none and adopted nothing. It does not apply to
    Subscriptions, which would go on delivering."""
    defaultDeletionDelaySeconds: DelaySeconds | None = None
    """The `deletionDelaySeconds` of objects that name none. Default: 604800, which is 7 days."""
    tags: Annotated[dict[str, _TagValue], Field(max_length=MAX_TAGS)] | None = None
    """Tags for every resource, with `{namespace}` allowed in a value. A spec cannot override
    them."""
    defaults: Defaults | None = None
    """By kind, the settings of objects that neither declare them nor list them as unmanaged."""
    rules_: Rules | None = Field(None, alias="rules")
    """What objects may declare, and what AWS may hold. A rule that is left out does not apply,
    except for `denyOtherNamespaces`."""
    workloadIdentity: WorkloadIdentity | None = None
    """How the roles of Accesses are capped, and bound to their pods. Without it, no Access may use
    this Account."""

    rules = (
        immutable("region"),
        immutable("namePrefix"),
        Rule(has("externalID").implies(has("roleARN")), "externalID needs roleARN", "externalID"),
        *TAG_RULES,
    )


DEFAULT_ACCOUNT = "default"
"""The Account that an object uses if it names none."""


def starter_account(name: str) -> str:
    """Returns the smallest Account that works, as one line for `kubectl apply`.

    It allows no adoption.
    """
    head = {"apiVersion": API_VERSION, "kind": ACCOUNT.name, "metadata": {"name": name}}
    return orjson.dumps(head | {"spec": {"namespaceSelector": {}}}).decode()


def account_id_in(account_spec: Json) -> str:
    """Returns the account ID of an Account's role, or nothing if it has no role."""
    return "".join(account_spec.get("roleARN", "").split(":")[4:5])


def tags_for(account_spec: Json, namespace: str) -> dict[str, str]:
    """Returns the tags that an Account puts on a namespace's resources."""
    tags = account_spec.get("tags", {})
    return {key: value.replace(NAMESPACE_PLACEHOLDER, namespace) for key, value in tags.items()}


ACCOUNT = Kind(
    "Account",
    "spaccount",
    "An AWS account, how to reach it, and who may use it.",
    AccountSpec,
    namespaced=False,
    spec_required=True,
)
