"""The least IAM policy, put together from what the providers and their services declare."""

from collections.abc import Collection, Iterator

import botocore.session
from botocore.exceptions import UnknownRegionError

from setpoint.crds.base import Json
from setpoint.providers.aws.cloudwatch import service as cloudwatch
from setpoint.providers.aws.registry import PROVIDERS
from setpoint.providers.aws.resource import AwsResource
from setpoint.providers.aws.rights import PolicyScope, allow
from setpoint.providers.aws.services import SERVICES
from setpoint.providers.aws.sqs import change_queue
from setpoint.providers.aws.sts import logins
from setpoint.providers.policy.document import CURRENT_VERSION


def partition_of(region: str) -> str | None:
    try:
        return botocore.session.Session().get_partition_for_region(region)
    except UnknownRegionError:
        return None


def kinds_that_pass_roles(kinds: Collection[str]) -> list[str]:
    return [p.kind.name for p in _providers(kinds) if any(s.passes_role for s in p.settings)]


def least_policy(scope: PolicyScope) -> Json:
    statements = [entry for entry in _statements(scope) if entry["Action"] and entry["Resource"]]
    return {"Version": CURRENT_VERSION, "Statement": statements}


def _providers(kinds: Collection[str]) -> list[type[AwsResource]]:
    return [p for name, p in PROVIDERS.items() if (name in kinds if kinds else p.by_default)]


def _actions(provider: type[AwsResource], scope: PolicyScope) -> set[str]:
    if not scope.read_only:
        return provider.all_actions()
    return provider.all_actions() & {
        a for service in SERVICES.values() for a in service.read_actions
    }


def _statements(scope: PolicyScope) -> Iterator[Json]:
    providers = _providers(scope.kinds)
    rights = {name: service.rights for name, service in SERVICES.items() if service.rights}
    actions = {action for provider in providers for action in _actions(provider, scope)}
    if scope.read_only:
        actions |= {action for p in providers for action in rights[p.service].inventory}
    unscoped = {action for own in rights.values() for action in own.unscoped}

    for name, own in rights.items():
        if scoped := {action for action in actions - unscoped if action.startswith(f"{name}:")}:
            yield from own.statements(scoped, scope)
    yield allow("Lists", actions & unscoped, ["*"])
    for provider in PROVIDERS.values():
        yield from provider.more_statements(_actions(provider, scope) - unscoped, scope)
    yield allow("AssumeRoles", logins.ACTIONS, scope.assumed_roles)
    takers = {f"{PROVIDERS[k].service}.amazonaws.com" for k in kinds_that_pass_roles(scope.kinds)}
    passed_to = {"StringEquals": {"iam:PassedToService": sorted(takers)}}
    yield allow("PassRoles", ["iam:PassRole"], scope.passed_roles, passed_to)
    # AWS checks GetMetricData against no resource.
    yield allow("Metrics", cloudwatch.ACTIONS, ["*"] if scope.cloudwatch else [])
    yield allow("ChangeQueue", change_queue.ACTIONS, scope.change_queues)
