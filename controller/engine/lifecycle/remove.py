"""The remove stage: deletes one resource, once it is proven to be ours, unused and empty.

`decide` is pure, and `remove` carries its decision out. Both go by status, since the spec of a
deleted object may be invalid.
"""

from dataclasses import replace

from structlog.contextvars import bind_contextvars

from setpoint.controller.engine.inputs import data_keys, references
from setpoint.controller.engine.lifecycle.observe import Snapshot, observe
from setpoint.controller.engine.lifecycle.proof import proof_for
from setpoint.controller.engine.lifecycle.proof.verdict import Leave
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state import marks
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.lag import Lag
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.options import Options
from setpoint.controller.engine.state.ownership import Ownership
from setpoint.controller.engine.state.recent import Happening
from setpoint.crds.frozen import frozen
from setpoint.crds.status import Reconciling, Stalled
from setpoint.providers.capabilities import HasAttachments, HasUsers, Purgeable
from setpoint.providers.contract import Resource, Session
from setpoint.providers.errors import NotYet, Permanent, ProviderError
from setpoint.providers.state import TAGS, Contents, Purged, Step

_SHARED = "stays, since another cluster of this name manages it too"
_IF_GONE = "If that cluster is gone, set adoptFromCluster to this cluster's own name."
_STILL_SHOWN = "AWS took the deletion, and still shows the resource."


@frozen
class Remove:
    """The resource is ours, and nobody else wants it."""

    arn: str


@frozen
class Withdraw:
    """Another cluster of this name manages the resource too, so it stays."""

    unmark: Step | None
    """The write that takes our mark off, so that the last cluster can delete the resource."""


def decide(
    obj: Object, ownership: Ownership, seen: Snapshot, lag: Lag, cache: Cache, options: Options
) -> Leave | Withdraw | Remove | ProviderError:
    """Says whether to delete the resource of `ownership`. An error means: not yet."""
    observed, proof = seen.observed, proof_for(obj.kind)
    deleted_at = lag.history.recent.time(Happening.DELETED, ownership.name)
    # The read may predate a write that brought the resource back.
    if observed and observed.deleted and deleted_at is None and (left := lag.behind_writes()):
        return NotYet("Waiting to be sure that the resource is deleted.", seconds=left)
    # Reads can hide a new resource, but not one that we have already deleted.
    unsure = lag.absence_unsure(ownership) if deleted_at is None else None
    if observed is None or observed.deleted:
        return unsure or Leave(
            "is no longer this object's" if seen.name_taken else "is gone already"
        )
    if not_ours := proof.why_not_ours(obj, ownership, seen, lag, options):
        return unsure or not_ours
    if observed.waiting:
        return Leave("is pending, and AWS drops it by itself")
    if held_up := observed.busy or proof.wanted_by_others(obj, ownership, seen, cache, options):
        return held_up
    lapse = marks.LAPSE_SECONDS if obj.kind.can_delay_deletion else marks.SHORT_LAPSE_SECONDS
    marked = proof.tags_with_marks(seen)
    if any(marks.other_clusters(tags, options, lag.now.wall, lapse) for tags in marked):
        new = marks.without_our_mark(observed.tags, options, lag.now.wall)
        old = {key: observed.tags.get(key) for key in new}
        return Withdraw(Step(TAGS, old, new) if new and observed.tags else None)
    if lag.since(deleted_at):
        return NotYet(_STILL_SHOWN)
    return proof.claim_unsure(ownership, lag) or Remove(observed.arn or ownership.name)


async def remove_replaced(p: Pass, obj: Object, session: Session) -> None:
    """Removes the resources that the object stood for before an edit changed its identity."""
    if replaced := p.draft.ownership.replaces:
        for ownership in replaced:
            # AWS may take two spellings for one resource, and answer a create with the old one.
            if not ownership.arn or ownership.arn != p.draft.ownership.arn:
                await remove(p, obj, session, ownership, purge=False)
        p.draft.ownership = p.draft.ownership._replace(replaces=())


async def remove(p: Pass, obj: Object, session: Session, ownership: Ownership, purge: bool) -> None:
    """Returns once the resource is gone, or is not ours to delete. Until then, it raises."""
    options = {name: obj.spec[name] for name in obj.kind.deletion_options if obj.spec.get(name)}
    target = p.draft.ownership.target(session.partition, ownership)
    resource = session.open(obj.key.kind, replace(target, deletion_options=options, purging=purge))
    async with p.context.locks.lock(resource):
        seen = await observe(p, session, resource, parents=ownership.parents)
        competing = p.context.locks.competing_adoption(resource, ownership.token, p.now())
        seen = replace(seen, competing_adoption=competing)
        bind_contextvars(phase="delete")
        decision = decide(obj, ownership, seen, p.lag(), p.cache, p.options)
        attached = HasAttachments.of(resource) if ownership.attachments else None
        if attached and (isinstance(decision, Remove) or not seen.observed):
            await p.confirm()
            unseen = ownership.attachments - await attached.remove_attachments()
            p.draft.ownership = p.draft.ownership._replace(attachments=unseen)
        match decision:
            case ProviderError() as problem:
                raise problem
            case Leave(why):
                p.draft.left.append(why)
            case Withdraw(unmark):
                if unmark:
                    await resource.apply(unmark, p.history.resource.written())
                p.draft.left.append(_SHARED)
                p.announce("Retained", f"{ownership.name} {_SHARED}. {_IF_GONE}", warning=True)
            case Remove(arn):
                await _delete(p, obj, resource, purge)
                p.history.recent.note(Happening.DELETED, p.now(), ownership.name)
                p.announce("Deleted", f"Deleted {arn}.")
                left = (await observe(p, session, resource)).observed
                if left and not left.deleted:
                    raise NotYet(_STILL_SHOWN)


async def _delete(p: Pass, obj: Object, resource: Resource, purge: bool) -> None:
    if used := HasUsers.of(resource):
        await _check_unused(p, obj, used)
    purged = None
    if not purge:
        await _check_empty(p, obj, resource)
    elif purgeable := Purgeable.of(resource):
        purged = await _purge_batch(p, purgeable)
    await p.confirm()
    try:
        await resource.delete()
    except Permanent as error:
        if purged and purged.may_refill and error.reason is Stalled.NOT_EMPTY:
            raise NotYet("Something is still writing to it.", Reconciling.DELETING) from None
        raise


async def _check_unused(p: Pass, obj: Object, resource: HasUsers) -> None:
    """Raises while AWS shows a user of the resource.

    A search reads the whole account. So it waits for the deleted referrers to go, and is repeated
    only once every user that it found has gone.
    """
    if leaving := references.permitted_referrers(obj, p.cache):
        raise references.in_use(sorted(referrer.key for referrer in leaving))
    history = p.history.resource
    remaining = await resource.remaining_users(history.users) if history.users else None
    history.users = remaining or await resource.users()
    if history.users:
        arns = sorted({route.arn for route in history.users})
        raise data_keys.StillNeeded(str(references.in_use(arns)), arns)
    # A resource leaves its key in AWS before its status says that old data still needs that key.
    if leaving_it := data_keys.recorded_users(obj, p.cache):
        raise references.in_use(leaving_it)


async def _check_empty(p: Pass, obj: Object, resource: Resource) -> None:
    """Raises unless the resource is empty. Where counts lag, it must be seen empty twice."""
    if contents := await resource.contents():
        p.history.recent.forget(Happening.SEEN_EMPTY)
        raise _not_empty(obj, resource.target.name, contents, p.cache, p.options)
    since = p.history.recent.note_first(Happening.SEEN_EMPTY, p.now())
    if contents.may_lag and (left := p.lag().since(since)):
        message = "It looks empty. Its counts lag, so it is checked once more."
        raise NotYet(message, Reconciling.DELETING, left)


def _not_empty(
    obj: Object, name: str, contents: Contents, cache: Cache, options: Options
) -> ProviderError:
    # The referrers that are left are all terminating, and may be what it holds.
    if leaving := references.permitted_referrers(obj, cache):
        return NotYet(f"Waiting for {leaving[0].key} to go.", Reconciling.DELETING)
    cure = "Empty it, or set deletionPolicy to Purge or Retain."
    if obj.key in cache.store:
        target = obj.key.as_arguments
        # The sandbox calls a deletion off by itself when the manifest is back.
        undo = f"run `setpoint undelete {target}`" if options.has_api_server else "declare it again"
        cure += f" If it was deleted by mistake, {undo}."
    return Permanent(Stalled.NOT_EMPTY, f"{name} still holds {contents.description}. {cure}")


async def _purge_batch(p: Pass, resource: Purgeable) -> Purged:
    """Deletes one batch. If more is left the pass ends, so that its worker can serve others."""
    history = p.history.resource
    cursor, history.purge_cursor = history.purge_cursor, None
    await p.confirm()
    batch = await resource.purge(cursor)
    history.purge_cursor = batch.cursor
    p.draft.purged_objects += batch.removed
    if batch.more:
        raise NotYet("Purging; status.purgedObjects has the count.", Reconciling.DELETING, 0)
    return batch
