"""EKS's declaration. Setpoint uses only its Pod Identity associations."""

from collections.abc import Iterator

from setpoint.crds.base import Json
from setpoint.crds.status import Stalled
from setpoint.providers.aws.rights import PolicyScope, allow
from setpoint.providers.aws.service import ErrorRule, Means, Quotas, Rights, Service

PRINCIPAL = "pods.eks.amazonaws.com"
ROLE_TAG = "setpoint.dev/role"
"""Holds the role's name, and proves that Setpoint made the association. It must never change."""
PLACE_TAKEN = "ResourceInUseException"
_CREATE = ["CreatePodIdentityAssociation"]
_ERRORS = (
    ErrorRule(
        Stalled.INVALID_SPEC,
        ["ResourceNotFoundException"],
        operations=_CREATE,
        cure="Correct the Account's workloadIdentity.podIdentity.",
    ),
    ErrorRule(Means.ABSENT, ["ResourceNotFoundException"]),
    # The next read shows whose it is.
    ErrorRule(Means.WAIT, [PLACE_TAKEN]),
    # IAM can take minutes to show EKS a new role, or a new trust policy.
    ErrorRule(Means.WAIT, ["InvalidParameterException"], "does not exist|trust policy", _CREATE),
    ErrorRule(
        Stalled.UNSUPPORTED,
        ["ResourceLimitExceededException"],
        cure="Remove associations that the cluster no longer needs.",
    ),
)


def _statements(actions: set[str], scope: PolicyScope) -> Iterator[Json]:
    """Yields the statements of the controller's policy for EKS.

    They name no region, since the cluster need not be in that of the resources.
    """
    places = [f"arn:{scope.partition}:eks:*:{account}" for account in scope.accounts or ["*"]]
    arns = [
        f"{place}:{kind}/*" for place in places for kind in ("cluster", "podidentityassociation")
    ]
    tagging = actions & {"eks:CreatePodIdentityAssociation", "eks:TagResource"}
    deleting = actions & {"eks:DeletePodIdentityAssociation"}
    yield allow("ReadAssociations", actions - tagging - deleting, arns)
    only_ours = {"ForAllValues:StringEquals": {"aws:TagKeys": [ROLE_TAG]}}
    yield allow("CreateAssociations", tagging, arns, only_ours)
    tagged = {"Null": {f"aws:ResourceTag/{ROLE_TAG}": "false"}}
    yield allow("DeleteAssociations", deleting, arns, tagged)


def _changed(fields: Json) -> Iterator[str]:
    association = fields.get("association") or {}
    if role := (association.get("tags") or {}).get(ROLE_TAG):
        yield role
    if association.get("roleArn"):
        yield association["roleArn"].rpartition("/")[2]


EKS = Service(
    name="eks",
    reads={"DescribePodIdentityAssociation", "ListPodIdentityAssociations"},
    errors=_ERRORS,
    quotas=Quotas(),
    rights=Rights(_statements),
    changed=_changed,
)
