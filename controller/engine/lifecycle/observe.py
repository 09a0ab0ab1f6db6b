"""The observe stage: takes one look at a resource in AWS, and changes nothing."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import field

from structlog.contextvars import bind_contextvars

from setpoint.controller.engine.inputs.resolve import ResolvedSpec
from setpoint.controller.engine.lifecycle import key_history
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state import marks
from setpoint.controller.engine.state.lag import Lag
from setpoint.controller.engine.state.ownership import Ownership, Phase
from setpoint.controller.engine.state.recent import Happening
from setpoint.controller.kube.times import moment_of
from setpoint.crds.frozen import frozen
from setpoint.crds.status import Stalled
from setpoint.providers import planning
from setpoint.providers.capabilities import MayDropTags
from setpoint.providers.contract import Provider, Resource, Session
from setpoint.providers.errors import Permanent
from setpoint.providers.state import TOKEN_TAG, Arn, CreationInfo, Desired, Observed

# How far a resource's creation date may lie from our request: clocks differ, and calls take time.
_CREATION_WINDOW_SECONDS = (-2, 25)


@frozen
class Snapshot:
    """What one look at AWS showed."""

    observed: Observed | None
    """None if AWS shows no such resource in this account."""
    name_taken: Permanent | None = None
    """Set if another account has the name."""
    parent_tags: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For a connection, the tags of the resources that it connects, by ARN."""
    creation: CreationInfo | None = None
    """Read only where an untagged resource may be what our create made."""
    competing_adoption: float = 0
    """For how much longer reads may hide that another object here has adopted it."""


def desired_state(
    p: Pass, spec: ResolvedSpec, resource: Resource, observed: Observed | None = None
) -> Desired:
    """Returns what the resource should look like, with the resets that reads may not show yet."""
    resetting = [path for path, write in p.history.resource.writes.items() if write.reset]
    desired = spec.desired(resource.target, p.draft.ownership, resetting)
    return marks.with_our_mark(desired, observed.tags if observed else {}, p.options, p.began.wall)


async def observe_declared(
    p: Pass, spec: ResolvedSpec, session: Session, resource: Resource
) -> Snapshot:
    """Reads the settings that the object manages, and the tags that prove whose it is."""
    settings = planning.settings_to_read(spec.provider, desired_state(p, spec, resource))
    settings |= key_history.settings_to_read(p, spec)
    parents = [*spec.links.parents, *spec.links.external_arns]
    return await observe(p, session, resource, settings, parents)


async def observe(
    p: Pass,
    session: Session,
    resource: Resource,
    settings: Collection[str] = (),
    parents: Iterable[str] = (),
) -> Snapshot:
    """Reads the resource's tags and these settings, and the tags of these parents."""
    bind_contextvars(phase="observe")
    try:
        observed = await resource.observe(settings)
    except Permanent as error:
        if error.reason is not Stalled.NAME_TAKEN:
            raise
        return Snapshot(None, name_taken=error)
    # Another account's tags cannot be read, so they prove nothing either way.
    readable = [arn for arn in parents if Arn.parse(arn).account_id == session.account_id]
    found = {arn: await session.open_arn(arn).observe(()) for arn in readable}
    doubtful = _may_be_untagged_create(resource.provider, p.draft.ownership, observed)
    just_made = p.lag().remaining(Happening.CREATED)
    untagged = doubtful and observed and not observed.tags and not just_made
    dated = MayDropTags.of(resource) if untagged else None
    return Snapshot(
        observed,
        parent_tags={arn: parent.tags for arn, parent in found.items() if parent},
        creation=await dated.creation_info() if dated else None,
    )


def _may_be_untagged_create(
    provider: type[Provider], ownership: Ownership, observed: Observed | None
) -> bool:
    asked = bool(MayDropTags.of_kind(provider) and ownership.create_requested_at)
    return asked and observed is not None and TOKEN_TAG not in observed.tags


def is_untagged_create(
    provider: type[Provider], ownership: Ownership, seen: Snapshot, lag: Lag
) -> bool:
    """Returns whether our create made this resource, at an endpoint that drops a create's tags."""
    if not _may_be_untagged_create(provider, ownership, seen.observed):
        return False
    if ownership.phase is Phase.CREATING and lag.remaining(Happening.CREATED):
        return True
    if not (seen.creation and seen.creation.empty):
        return False
    earliest, latest = _CREATION_WINDOW_SECONDS
    age = seen.creation.created_at.timestamp() - moment_of(ownership.create_requested_at)
    return earliest <= age <= latest
