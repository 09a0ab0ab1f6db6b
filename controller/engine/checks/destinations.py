"""The destinations stage: keeps a resource from sending to one that is no namespace's. All pure.

SQS lets any queue of an account name any other for its dead letters. Another namespace's queue is
left to the rule `denyOtherNamespaces`. This stage guards the rest, such as another tool's.
"""

from dataclasses import replace

from setpoint.controller.engine.inputs.resolve import ResolvedSpec
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.ownership import Ownership
from setpoint.crds.names import is_kept_for_another
from setpoint.crds.references import OpenDestination, ReferenceField, named_arns
from setpoint.providers.errors import ProviderError
from setpoint.providers.state import Arn, Observed


def block_unowned_destinations(
    spec: ResolvedSpec, ownership: Ownership, observed: Observed | None, cache: Cache
) -> ResolvedSpec:
    """Returns the spec with each setting blocked that would start to send where it may not.

    A resource that sends there already carries on, so an adoption or a restore stalls nothing.
    """
    blocked: dict[str, ProviderError] = {}
    for field in spec.obj.kind.references:
        if not field.is_a(OpenDestination) or field.setting in spec.defaulted:
            continue
        for arn in named_arns(field, spec.written):
            name = Arn.parse(arn).name
            if not (
                _is_in_effect(field, arn, ownership, observed)
                or _is_vouched_for(field, name, spec, ownership, cache)
            ):
                refusal = spec.account.not_adoptable(name, "sending to")
                blocked[field.setting] = refusal.at(field.setting, field.arn_field)
    if not blocked:
        return spec
    return replace(spec, links=replace(spec.links, blocked=blocked | spec.links.blocked))


def _is_in_effect(
    field: ReferenceField, arn: str, ownership: Ownership, observed: Observed | None
) -> bool:
    shown = ownership.observed, observed.settings if observed else {}
    return any(arn in named_arns(field, settings) for settings in shown)


def _is_vouched_for(
    field: ReferenceField, name: str, spec: ResolvedSpec, ownership: Ownership, cache: Cache
) -> bool:
    """Returns whether the destination is some namespace's, or the Account gives this one it."""
    account, there = spec.account, ownership._replace(name=name)
    owners = (owner for owner in cache.owners_by_name(name) if owner.key.kind == field.kind)
    return (
        any(owner.ownership.same_resource(there) for owner in owners)
        or account.may_adopt(name)
        or account.reserves(name)
        or is_kept_for_another(name, account.spec, account.namespace)
    )
