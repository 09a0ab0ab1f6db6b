"""The permissions boundary of the pods' roles: what to print, and what an installed one lacks."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from setpoint.crds.base import Json
from setpoint.crds.kind import AssignedId
from setpoint.providers.aws.iam.outside import NEVER_GRANTED
from setpoint.providers.aws.permits import Permit, policy_of
from setpoint.providers.aws.registry import PROVIDERS
from setpoint.providers.aws.rights import PolicyScope
from setpoint.providers.aws.services import SERVICES
from setpoint.providers.aws.verbs import Use
from setpoint.providers.policy.containment import contains_action
from setpoint.providers.policy.document import Statement, parse, substitute
from setpoint.providers.state import Arn


def boundary_policy(scope: PolicyScope, grantable: Iterable[Json] = ()) -> Json:
    """Allows all that an Access can ask for in the scope or in `grantable`, and nothing else."""
    return policy_of([*_permits_of_verbs(scope), *_permits_of_grantable(grantable, scope)])


def lacking_actions(boundary: Json, grantable: Iterable[Json]) -> list[str]:
    """Returns the actions that an Access can ask for, and the boundary allows on no resource."""
    statements = parse(boundary)
    allowing = [statement for statement in statements if statement.allows]
    denying = [s for s in statements if s.denies and s.resources == ("*",) and not s.conditions]
    wanted = (*_permits_of_verbs(PolicyScope()), *_permits_of_grantable(grantable, PolicyScope()))
    return sorted(
        action
        for action in {permit.action for permit in wanted}
        if not any(_is_about(statement, action) for statement in allowing)
        or any(_is_about(statement, action) for statement in denying)
    )


def _is_about(statement: Statement, action: str) -> bool:
    if statement.actions is None:
        return statement.covers(action)
    return any(contains_action(pattern, action) for pattern in statement.actions)


def _permits_of_verbs(scope: PolicyScope) -> Iterator[Permit]:
    for name, provider in PROVIDERS.items():
        if scope.kinds and name not in scope.kinds:
            continue
        for target in scope.targets():
            # IAM knows a resource with an assigned ID only by that ID, so no prefix can narrow it.
            any_id = isinstance(provider.kind.identity, AssignedId)
            service = SERVICES[provider.service]
            arn = str(service.arn(replace(target, name="*") if any_id else target))
            keys = str(Arn(scope.partition, "kms", target.region, target.account_id, "key/*"))
            for verb in provider.verbs.values():
                yield from (
                    Permit(*permit[:2]) for permit in verb.permits(Use(arn, senders=(arn,)))
                )
                yield from (Permit(action, keys) for action in (*verb.on_key, *verb.on_earlier_key))


def _permits_of_grantable(grantable: Iterable[Json], scope: PolicyScope) -> Iterator[Permit]:
    for offer in grantable:
        actions = [a for a in offer["actions"] if a.partition(":")[0] not in NEVER_GRANTED]
        for target in scope.targets():
            place = {"region": target.region, "accountID": target.account_id}
            for pattern in substitute(offer["resources"], place):
                yield from (Permit(a, pattern.replace("{namespace}", "*")) for a in actions)
