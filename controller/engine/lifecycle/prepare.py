"""The first stage: works out what the object asks for, and which resource it means."""

from structlog.contextvars import bind_contextvars

from setpoint.controller.engine.inputs.resolve import ResolvedSpec, fingerprint, resolve
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.ownership import Ownership
from setpoint.crds.kinds import KINDS
from setpoint.crds.status import Stalled
from setpoint.providers.contract import Resource, Session
from setpoint.providers.errors import NotYet, Permanent, ProviderError


async def resolve_spec(p: Pass) -> ResolvedSpec:
    """Resolves the Account, the references and the name, and records them in the draft."""
    bind_contextvars(phase="resolve")
    try:
        spec = resolve(p.obj, p.cache, p.options)
    except ProviderError as problem:
        p.draft.inputs_hash = fingerprint(problem)
        raise
    p.draft.step_names, p.draft.inputs_hash = spec.step_names, spec.inputs_hash
    if admitted := spec.subscribers.admitted:  # They wait for this, so it must not wait for AWS.
        subscribers = {**p.draft.ownership.subscribers, **admitted}
        p.draft.ownership = p.draft.ownership._replace(subscribers=subscribers)
    await _check_targets_installed(p, spec)
    return spec


async def _check_targets_installed(p: Pass, spec: ResolvedSpec) -> None:
    """Raises while a target's CRD is being removed.

    An uninstall removes objects and keeps their resources, so it must take no right away.
    """
    for name in spec.gathered.missing_kinds if spec.gathered else ():
        if await p.context.is_crd_going(kind := KINDS[name]):
            raise NotYet(f"The CRD {kind.crd_name} is being removed, so nothing is changed.")


def open_resource(p: Pass, spec: ResolvedSpec, session: Session) -> tuple[ResolvedSpec, Resource]:
    """Pins the resource in the draft, and fills in the settings that depend on where it is."""
    pinned = pin_target(spec, p.draft.ownership, session.account_id)
    if pinned.name != p.draft.ownership.name:
        p.history.forget_resource()
    spec = spec.with_derived_settings(pinned.target(session.partition))
    p.draft.ownership = pinned._replace(attachments=pinned.attachments | spec.derived.attachments)
    return spec, session.open(spec.obj.key.kind, p.draft.ownership.target(session.partition))


def pin_target(spec: ResolvedSpec, ownership: Ownership, account_id: str) -> Ownership:
    """Records which resource is meant, with what a predecessor knew of it."""
    check_account(ownership, account_id)
    place = spec.name, spec.region, account_id
    if (ownership.name, ownership.region, ownership.account_id) != place:
        ownership = ownership.moved(*place, spec.token)
    before = spec.predecessor.ownership if spec.predecessor else None
    if before and not ownership.claimed and ownership.same_resource(before):
        ownership = before.unread()._replace(token=spec.token, grants=before.grants)
        if spec.token != before.token:  # An untagged resource would not be this object's create.
            ownership = ownership._replace(create_requested_at="")
    return ownership._replace(account=spec.account.name)


def check_account(ownership: Ownership, account_id: str) -> None:
    """Raises if the credentials reach another AWS account than the one that has the resource."""
    if ownership.has_resources and ownership.account_id != account_id:
        raise Permanent(
            Stalled.TARGET_CHANGED,
            f"The resource is in account {ownership.account_id}, but the credentials now reach "
            f"{account_id}. Restore them or accountRef, or delete the object with Retain.",
        )
