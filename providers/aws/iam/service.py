"""IAM's declaration, with the statements that keep the controller from raising anyone's rights."""

from collections.abc import Iterator

from setpoint.crds.base import Json
from setpoint.crds.names import DERIVED_NAME_GLOB
from setpoint.crds.status import Stalled
from setpoint.crds.workload_identity import DEFAULT_ROLE_PATH, OVERFLOW_POLICY_GLOB
from setpoint.providers.aws.eks.service import PRINCIPAL
from setpoint.providers.aws.rights import PolicyScope, allow
from setpoint.providers.aws.service import (
    ArnForm,
    ErrorRule,
    Means,
    Quotas,
    Rights,
    Service,
    over_quota,
)

OVERFLOW_ACTIONS = (
    "iam:CreatePolicy",
    "iam:CreatePolicyVersion",
    "iam:DeletePolicy",
    "iam:DeletePolicyVersion",
    "iam:GetPolicy",
    "iam:GetPolicyVersion",
    "iam:ListPolicyVersions",
)
_READS = {
    "GetPolicy",
    "GetPolicyVersion",
    "GetRole",
    "ListPolicyVersions",
    "GetRolePolicy",
    "ListAttachedRolePolicies",
    "ListRolePolicies",
    "ListRoles",
}
# AWS sends no `iam:PermissionsBoundary` with these, so only the path confines them.
_TAGGING, _PASSING = {"iam:TagRole", "iam:UntagRole"}, {"iam:PassRole"}
_NO_POLICY = "does not exist or is not attachable"
_ERRORS = (
    ErrorRule(
        Means.ABSENT,
        ["NoSuchEntity"],
        "",
        [action.removeprefix("iam:") for action in OVERFLOW_ACTIONS],
    ),
    ErrorRule(
        Stalled.INVALID_SPEC,
        ["NoSuchEntity"],
        _NO_POLICY,
        ["AttachRolePolicy"],
        cure="Create the policy, or correct spec.policyARNs.",
        may_settle=True,
    ),
    ErrorRule(
        Stalled.INVALID_SPEC,
        ["NoSuchEntity"],
        _NO_POLICY,
        cure="Create the policy, or correct the Account's permissionsBoundaryARN.",
        may_settle=True,
    ),
    ErrorRule(Means.ABSENT, ["NoSuchEntity"]),
    ErrorRule(Means.WAIT, ["ConcurrentModification", "DeleteConflict", "EntityAlreadyExists"]),
    over_quota("LimitExceeded"),
    ErrorRule(
        Stalled.ACCESS_DENIED,
        ["AccessDenied"],
        cure="Give the controller `setpoint iam-policy --kind access`, with the Account's boundary "
        "and path. It can change a role only while the role has that boundary.",
    ),
)


def _statements(actions: set[str], scope: PolicyScope) -> Iterator[Json]:
    roots = [f"arn:{scope.partition}:iam::{account}:role" for account in scope.accounts or ["*"]]
    roles = [f"{root}{path}*" for root in roots for path in scope.role_paths or [DEFAULT_ROLE_PATH]]
    on_policies = actions & set(OVERFLOW_ACTIONS)
    actions = actions - on_policies
    reads = actions & IAM.read_actions
    yield allow("ReadRoles", reads, roles)
    # IAM checks a call about a role that does not exist against an ARN without a path. A
    # server that does not know a new role yet does the same.
    missing = [f"{root}/{DERIVED_NAME_GLOB}" for root in roots]
    yield allow("FindRoles", reads, missing)

    # A controller whose own role is under the path could change itself, so it may change nothing.
    outsider = {"ArnNotLike": {"aws:PrincipalArn": sorted(roles)}}
    bounded = {"StringEquals": {"iam:PermissionsBoundary": sorted(scope.boundaries)}}
    passed = {"StringEquals": {"iam:PassedToService": [PRINCIPAL]}}
    changes = actions - reads - _TAGGING - _PASSING
    yield allow(
        "ChangeBoundedRoles", changes, roles if scope.boundaries else (), bounded | outsider
    )
    yield allow("TagRoles", actions & _TAGGING, roles, outsider)
    yield allow("PassRolesToPods", actions & _PASSING, roles, passed | outsider)

    # What such a policy says counts only on a role, whose boundary caps it.
    named = [role.replace(":role/", ":policy/", 1)[:-1] + OVERFLOW_POLICY_GLOB for role in roles]
    # `doctor` reads the boundaries too.
    yield allow("ReadPolicies", on_policies & IAM.read_actions, [*named, *scope.boundaries])
    yield allow("ChangeOverflowPolicies", on_policies - IAM.read_actions, named, outsider)


def _changed(fields: Json) -> Iterator[str]:
    if fields.get("roleName"):
        yield fields["roleName"]


IAM: Service = Service(
    name="iam",
    reads=_READS,
    errors=_ERRORS,
    quotas=Quotas(),  # AWS publishes none, so throttles find the rate.
    rights=Rights(_statements, unscoped={"iam:ListRoles"}, inventory={"iam:ListRoles"}),
    changed=_changed,
    arns=ArnForm(has_region=False, prefix="role/"),
    regional=False,
)
