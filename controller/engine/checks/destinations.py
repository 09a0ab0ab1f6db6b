"""The destinations stage: keeps a resource from sending to one that is no namespace's.

SQS lets any queue of an account name any other for its dead letters. Another namespace's queue is
left to the rule `denyOtherNamespaces`. This stage guards the rest, such as another tool's.
"""

from setpoint.controller.engine.inputs.resolve import ResolvedSpec, may_ask_for, name_aimed_at
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.outcome import Unwatched
from setpoint.controller.engine.state.ownership import Ownership
from setpoint.crds.names import is_kept_for_another
from setpoint.crds.references import OpenDestination, ReferenceField, named_arns
from setpoint.crds.status import Reconciling
from setpoint.providers.errors import ProviderError
from setpoint.providers.state import Arn, Observed


def block_unowned_destinations(
    p: Pass, spec: ResolvedSpec, observed: Observed | None
) -> ResolvedSpec:
    """Returns the spec with each setting blocked that would start to send where it may not.

    A resource that sends there already carries on, so an adoption or a restore stalls nothing.
    """
    blocked: dict[str, ProviderError] = {}
    for field in spec.obj.kind.references:
        if not field.is_a(OpenDestination) or field.setting in spec.defaulted:
            continue
        for arn in named_arns(field, spec.written):
            if _is_in_effect(field, arn, p.draft.ownership, observed):
                continue
            if problem := _why_not_send(p, spec, field.kind, Arn.parse(arn).name):
                blocked[field.setting] = problem.at(field.setting, field.arn_field)
    return spec.with_blocked(blocked)


def _is_in_effect(
    field: ReferenceField, arn: str, ownership: Ownership, observed: Observed | None
) -> bool:
    shown = ownership.observed, observed.settings if observed else {}
    return any(arn in named_arns(field, settings) for settings in shown)


def _why_not_send(p: Pass, spec: ResolvedSpec, kind: str, name: str) -> ProviderError | None:
    """Returns None if the destination is some namespace's, or the Account gives it to this one."""
    account, there = spec.account, p.draft.ownership._replace(name=name)
    homes = {
        owner.key.namespace
        for owner in p.cache.owners_by_name(name)
        if owner.key.kind == kind and owner.ownership.same_resource(there)
    }
    if homes - {account.namespace} and (kind, name) in p.draft.unowned:
        # It had no object when this pass judged the spec, so the rules must see it again.
        return _wait_for(name)
    if (
        homes
        or account.may_adopt(name)
        or account.reserves(name)
        or is_kept_for_another(name, account.spec, account.namespace)
    ):
        return None
    if _is_about_to_be_made(p, spec, kind, name):
        return _wait_for(name)
    return account.not_adoptable(name, "sending to")


def _is_about_to_be_made(p: Pass, spec: ResolvedSpec, kind: str, name: str) -> bool:
    """Returns whether an object of the same namespace asks for this name, and has not stalled."""
    keys = may_ask_for(kind, name, spec.account.prefix, p.cache)
    return any(
        not (other.ownership.arn or other.reason("Stalled"))
        and name_aimed_at(other, p.cache, p.options) == name
        for other in p.cache.objects(key for key in keys if key.namespace == p.obj.key.namespace)
    )


def _wait_for(name: str) -> Unwatched:
    return Unwatched(f"Waiting for {name} to be created.", Reconciling.WAITING_FOR_REFERENCE)
