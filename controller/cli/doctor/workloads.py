"""What `doctor` checks of an Account's workload identity."""

from collections.abc import Iterator

from setpoint.controller.cli.doctor.findings import Finding, failure, ok, warning
from setpoint.controller.cli.doctor.permissions import Right
from setpoint.controller.engine.inputs.account_policy import role_of
from setpoint.controller.engine.state.objects import Object
from setpoint.crds.rules import lookup
from setpoint.crds.workload_identity import DEFAULT_ROLE_PATH
from setpoint.providers.aws.cloud import AWS
from setpoint.providers.aws.iam.boundary import lacking_actions
from setpoint.providers.aws.iam.documents import read_managed_policy
from setpoint.providers.contract import Caller
from setpoint.providers.errors import ProviderError
from setpoint.providers.state import Arn


def offering(accounts: list[Object], field: str = "workloadIdentity") -> list[Object]:
    return [account for account in accounts if lookup(account.spec, field)]


def annotation_rights(namespaces: tuple[str, ...]) -> list[Right]:
    places, verbs = namespaces or ("",), ("get", "patch")
    return [Right(verb, "", "serviceaccounts", place) for place in places for verb in verbs]


def pod_rights(namespaces: tuple[str, ...]) -> list[Right]:
    """Returns the rights to make an Access's ServiceAccount, and to find pods without a role."""
    rights = [(verb, "serviceaccounts") for verb in ("get", "create", "delete")]
    rights.append(("list", "pods"))
    return [Right(verb, "", what, place) for place in namespaces or ("",) for verb, what in rights]


def check(account: Object) -> list[Finding]:
    boundary = lookup(account.spec, "workloadIdentity.permissionsBoundaryARN")
    return list(_mistakes(account)) or [ok(f"{account.key.name} caps its roles with {boundary}.")]


async def check_boundary(account: Object, cloud: AWS) -> list[Finding]:
    """Names the actions that the Account's boundary denies whatever an Access asks for."""
    name, identity = account.key.name, account.spec["workloadIdentity"]
    arn = identity["permissionsBoundaryARN"]
    try:
        session = await cloud.connect(None, Caller())
        if Arn.parse(arn).account_id not in (session.account_id, "aws"):
            session = await cloud.connect(role_of(account.spec), Caller())
        boundary = await read_managed_policy(session, cloud.region, arn)
    except ProviderError as error:
        cure = "Run this with credentials that have iam:GetPolicy and iam:GetPolicyVersion on it."
        return [warning(f"The boundary of {name} is not checked: {error}", cure)]
    if not (lacking := lacking_actions(boundary, identity.get("grantable", ()))):
        return [ok(f"The boundary of {name} has every action that an Access can ask for.")]
    return [
        warning(
            f"The boundary of {name} lacks {', '.join(lacking)}, so pods are denied those.",
            "Unless that is meant, make `setpoint iam-policy --workload-boundary --account FILE` "
            f"the default version of {arn}.",
        )
    ]


def _mistakes(account: Object) -> Iterator[Finding]:
    name, spec, own = account.key.name, account.spec, account.ownership.account_id
    path = lookup(spec, "workloadIdentity.rolePath") or DEFAULT_ROLE_PATH
    if f":role{path}" in spec.get("roleARN", ""):
        yield failure(
            f"The role of {name} is under its own rolePath, {path}, so it could change itself.",
            "Move that role out of the path. Until then, the printed policy lets it change none.",
        )
    for field in ("permissionsBoundaryARN", "irsa.oidcProviderARN"):
        arn = lookup(spec, f"workloadIdentity.{field}")
        if own and arn and (owner := Arn.parse(arn).account_id) not in (own, "aws"):
            yield failure(
                f"The {field} of {name} is in account {owner}, but its roles are made in {own}.",
                "IAM takes none from another account: create one there, and name it.",
            )
