"""The part of an Account that says how its Accesses' roles are made."""

from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import Field

from setpoint.crds.base import Json, Model, Pattern, Region
from setpoint.crds.names import DERIVED_NAME_GLOB, fits
from setpoint.crds.outside_access import Grantable
from setpoint.crds.rules import Rule, has, immutable

DEFAULT_ROLE_PATH = "/setpoint/"
OVERFLOW_SUFFIX = "-overflow-"
OVERFLOW_POLICY_GLOB = f"{DERIVED_NAME_GLOB}{OVERFLOW_SUFFIX}?"
_POLICIES = "^arn:[a-z-]+:iam::([0-9]{12}|aws):policy/"
_POLICY_FORM = "an ARN like arn:aws:iam::ACCOUNT:policy/NAME"

PolicyARN = Annotated[
    str,
    Field(max_length=700),
    Pattern(_POLICIES + "[-_+=,.@/a-zA-Z0-9]+$", f"must be {_POLICY_FORM}"),
]
_PolicyGlob = Annotated[
    str,
    Field(max_length=700),
    Pattern(
        _POLICIES + r"([-_+=,.@/*a-zA-Z0-9]|\{namespace\})+$",
        f"must be {_POLICY_FORM}, with * and {{namespace}} allowed in NAME",
    ),
]
_RolePath = Annotated[
    str,
    Field(max_length=512),
    Pattern("^/([-_+=,.@a-zA-Z0-9]+/)*$", "must start and end with /, as /setpoint/ does"),
]
_ClusterName = Annotated[
    str,
    Field(max_length=100),
    Pattern("^[a-zA-Z0-9][-_a-zA-Z0-9]*$", "must be an EKS cluster's name, not its ARN"),
]
_ProviderARN = Annotated[
    str,
    Field(max_length=300),
    Pattern(
        "^arn:[a-z-]+:iam::[0-9]{12}:oidc-provider/[-_.~/a-zA-Z0-9]+$",
        "must be an ARN like arn:aws:iam::ACCOUNT:oidc-provider/ISSUER, without https://",
    ),
]


class PodIdentity(Model):
    clusterName: _ClusterName
    """The EKS cluster's name. It must be in the Account's AWS account."""
    region: Region | None = None
    """The cluster's region. Default: the Account's, else the controller's."""


class Irsa(Model):
    oidcProviderARN: _ProviderARN
    """The IAM identity provider that stands for the cluster's issuer."""


class WorkloadIdentity(Model):
    permissionsBoundaryARN: PolicyARN
    """The managed policy that caps every role."""
    rolePath: _RolePath | None = None
    """The IAM path of every role. Default: `/setpoint/`. Immutable."""
    attachablePolicies: Annotated[list[_PolicyGlob], Field(max_length=100)] | None = None
    """The managed policies that an Access may list in `policyARNs`, such as
    `arn:aws:iam::111122223333:policy/shared-*`. Default: none."""
    grantable: Annotated[list[Grantable], Field(max_length=50)] | None = None
    """What an Access may ask for by ARN, or with `actions`. Each such entry of an Access must lie
    wholly inside one item of this list. Default: nothing."""
    podIdentity: PodIdentity | None = None
    """Bind roles to ServiceAccounts with EKS Pod Identity."""
    irsa: Irsa | None = None
    """Bind roles with IAM roles for service accounts, by annotating each ServiceAccount. With
    `podIdentity` too, both work, and new pods use Pod Identity."""

    rules = (
        Rule(has("podIdentity") | has("irsa"), "set podIdentity, irsa or both"),
        immutable("rolePath", unset=f"'{DEFAULT_ROLE_PATH}'"),
    )


def is_overflow_policy(arn: str) -> bool:
    """Says whether a policy is named like those that the controller writes for a large role."""
    return fnmatchcase(arn.lower(), OVERFLOW_POLICY_GLOB)


def may_attach(identity: Json, namespace: str, policy_arn: str) -> bool:
    """Says whether an Account lets a namespace attach a policy.

    An overflow policy is never admitted, since it holds another role's rights.
    """
    if is_overflow_policy(policy_arn):
        return False
    patterns = identity.get("attachablePolicies", ())
    return any(fits(policy_arn, pattern, namespace) for pattern in patterns)
