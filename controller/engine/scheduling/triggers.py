"""Which objects a change in the cache concerns, and whether they need a pass. All pure."""

from collections.abc import Iterator
from contextlib import suppress

from setpoint.controller.engine.checks.rules import is_ruling_current
from setpoint.controller.engine.inputs import data_keys, succession
from setpoint.controller.engine.inputs.account_policy import Paused
from setpoint.controller.engine.inputs.resolve import resolve
from setpoint.controller.engine.inputs.uses import WATCHES
from setpoint.controller.engine.state.cache import Cache, accounts_of, owner_of, resource_names
from setpoint.controller.engine.state.objects import Object, target_of
from setpoint.controller.engine.state.options import Options
from setpoint.controller.engine.state.ownership import Ownership
from setpoint.controller.engine.status import outputs
from setpoint.controller.kube.keys import CONFIG_MAP, NAMESPACE, ObjectKey
from setpoint.crds.account import ACCOUNT
from setpoint.crds.kinds import KINDS
from setpoint.crds.references import Receiver
from setpoint.crds.status import Degraded, Reconciling, Stalled
from setpoint.providers.errors import ProviderError
from setpoint.providers.state import Arn

_WAITING = (Reconciling.IN_USE, Stalled.PROGRESS_DEADLINE_EXCEEDED)
_SEEN_BY_REFERRERS = (Stalled.OWNED_BY_OTHER, Stalled.NOT_ALLOWED)


def woken(
    key: ObjectKey, before: Object | None, after: Object | None, cache: Cache
) -> dict[ObjectKey, bool]:
    """Returns the other objects to wake, each with whether to force a pass.

    A pass that is not forced is left out if `is_current` finds it needless.
    """
    if key.kind == CONFIG_MAP:
        owners = (owner_of(side.raw) for side in (before, after) if side)
        successors = () if after else cache.waiting_to_write(key)
        return dict.fromkeys(filter(None, owners), False) | dict.fromkeys(successors, True)
    if key.kind == NAMESPACE:
        if not after or (before and before.labels == after.labels):
            return {}
        inside = *cache.in_namespace(key.name), *cache.pending_in(key.name)
        return dict.fromkeys((*inside, *cache.subscribed_through(key)), False)
    if key.kind not in KINDS:
        return {}
    shows = _visible_to_others(before) != _visible_to_others(after)
    found: dict[ObjectKey, bool] = {}
    if shows:
        found |= dict.fromkeys(_neighbours(key, before, after, cache), False)
        found |= dict.fromkeys(_naming_by_default(before, after, cache), False)
    found |= dict.fromkeys(_competitors(key, before, after, cache), True)
    found |= dict.fromkeys(_waiting_for_released(before, after, cache), True)
    if shows or (before and before.seen) != (after and after.seen):
        found |= dict.fromkeys(_in_succession(key, before, after, cache), True)
    return found


def affects_every_resource(before: Object | None, after: Object | None) -> bool:
    """Whether an Account has changed what it asks of every one of its resources."""
    if not (before and after) or after.key.kind != ACCOUNT.name:
        return False
    return any(before.spec.get(f) != after.spec.get(f) for f in ("defaults", "rules", "tags"))


def _visible_to_others(obj: Object | None) -> object:
    """Returns all that other objects take from this one, so that two versions can be compared."""
    if obj is None:
        return None
    ownership, stalled, field = obj.ownership, obj.reason("Stalled"), obj.kind.grants
    return (
        obj.request,
        stalled in _SEEN_BY_REFERRERS and stalled,
        (ownership.claimed, ownership.subscribers),
        (ownership.name, ownership.arn, ownership.grants, ownership.account),
        [ownership.observed.get(name) for name in field.depends_on] if field else None,
        (obj.has_been_ready, ownership.keys, ownership.next_key, ownership.earlier_keys)
        if obj.kind.usage.verbs
        else None,
        (ownership.closed_actions, ownership.targets),
    )


def _neighbours(
    key: ObjectKey, before: Object | None, after: Object | None, cache: Cache
) -> Iterator[ObjectKey]:
    """Yields the objects whose inputs may have changed."""
    yield from (*cache.referrers(key), *cache.linked_to(key))
    if key.kind == ACCOUNT.name:
        yield from cache.subscribed_through(key)
    if (granting := KINDS[key.kind].grants) and granting.relayed:
        for relaying in cache.senders(key):
            yield from cache.referrers(relaying)
    for obj in filter(None, (before, after)):
        yield from _linked_by_rights(obj.subject, cache)
        for target in dict.fromkeys(map(target_of, obj.references)):
            yield from (target, *cache.linked_to(target))
            if target.kind == key.kind:
                # It passes its data on, and with that, what a reader must be allowed to use.
                yield from cache.derived_from(target)
        for receiver in cache.objects(
            {target_of(r) for r in obj.references if r.field.is_a(Receiver)}
        ):
            yield from map(target_of, receiver.relays)
        yield from cache.readers(obj.ownership.arn)
        for name in resource_names(obj.subject):
            yield from cache.naming(name)

        for _, arn in obj.read_arns:
            yield from cache.store.find(arn)
        if any(cache.watchers(watch, obj.ownership.arn) for watch in WATCHES[key.kind]):
            yield key  # Only with its ARN can it tell what those use it for.
        for arn in (named for _, named in obj.watched if isinstance(named, str)):
            yield from cache.store.find(arn)
        if key.namespace:
            yield from accounts_of(obj) - (accounts_of(after) if after else set())
        if key.namespace and not after:
            for field, arn in obj.read_arns:
                with suppress(TypeError):  # The spec may hold no ARN at all.
                    yield from cache.aiming_at(field.kind, Arn.parse(arn).name)


def _naming_by_default(
    before: Object | None, after: Object | None, cache: Cache
) -> Iterator[ObjectKey]:
    """Yields the objects of each Account whose defaults name this one's resource.

    They can be very many, so it does so only if the resource's owner or its consent has changed.
    """

    def owner(obj: Object | None) -> object:
        if obj is None or not obj.subject.ownership.claimed:
            return None
        return obj.subject.ownership.arn, obj.spec.get("allowedNamespaces")

    if owner(before) == owner(after):
        return
    sides = (side.subject for side in (before, after) if side)
    for name in {name for obj in sides for name in resource_names(obj)}:
        for account in (key for key in cache.naming(name) if key.kind == ACCOUNT.name):
            yield from cache.referrers(account)


def _linked_by_rights(obj: Object, cache: Cache) -> Iterator[ObjectKey]:
    """Yields the objects whose status, and not their spec, ties them to this one."""
    ownership = obj.ownership
    yield from cache.users(ownership.arn)
    for holding in ownership.targets:
        yield from cache.store.find(holding.get("arn"))
    for name in data_keys.key_arns(obj) if ownership.closed_actions else ():
        for encrypted in cache.objects(cache.under(name)):
            yield from cache.users(encrypted.ownership.arn)


def _waiting_for_released(
    before: Object | None, after: Object | None, cache: Cache
) -> Iterator[ObjectKey]:
    """Yields the objects that wait for a key or a ServiceAccount which this one has let go of."""
    if before is None:
        return
    old, new = before.subject.ownership, after.subject.ownership if after else Ownership()
    for arn in (old.earlier_keys.keys() - new.earlier_keys.keys()) | (old.keys - new.keys):
        parts = Arn.parse(arn)
        for kind in (kind.name for kind in KINDS.values() if kind.usage.is_key):
            name = parts.name.removeprefix("alias/")
            yield from (*cache.aiming_at(kind, name), *cache.pending_deletions(kind, name))
        yield from cache.pending_for(arn)
    bound = old.binding.get("serviceAccount") not in (None, new.binding.get("serviceAccount"))
    if bound or old.attachments - new.attachments or old.annotated.keys() - new.annotated.keys():
        peers = (
            key for key in cache.in_namespace(before.key.namespace) if key.kind == before.key.kind
        )
        waiting = (obj for obj in cache.objects(peers) if obj.key != before.key)
        yield from (obj.key for obj in waiting if obj.reason("Stalled") == Stalled.ALREADY_EXISTS)


def _competitors(
    key: ObjectKey, before: Object | None, after: Object | None, cache: Cache
) -> Iterator[ObjectKey]:
    """Yields the objects that aim at the same resource, and may now be able to take it."""

    def hold(obj: Object | None) -> object:
        return obj and (obj.ownership.name, obj.ownership.arn, obj.terminating)

    tagged = KINDS[key.kind].tagged
    if hold(before) == hold(after) or (tagged and after):
        return
    for name in {obj.ownership.name for obj in (before, after) if obj}:
        for other in cache.objects(cache.aiming_at(key.kind, name)):
            if other.key != key and not (tagged and other.ready):
                yield other.key


def _in_succession(
    key: ObjectKey, before: Object | None, after: Object | None, cache: Cache
) -> Iterator[ObjectKey]:
    """Yields the objects and PendingDeletions that this one may precede or succeed."""
    if before and before.is_pending_deletion and not after:  # Its key may be free to go now.
        waiting = cache.objects(cache.pending_in(before.subject.key.namespace))
        yield from (pending.key for pending in waiting if pending.reason("Ready") in _WAITING)
    for obj in (side.subject for side in (before, after) if side):
        yield from (other.key for other in succession.linked(obj, cache, excluding=key))
        if key.namespace:
            yield from cache.pending_deletions(key.kind, obj.ownership.name)


def is_current(obj: Object, cache: Cache, options: Options, attempted: bool) -> bool:
    """Whether a pass now would only repeat the last one, unless AWS itself has changed.

    An object that is not Ready is current only if this process has `attempted` it.
    """
    if (
        not (obj.seen and obj.has_finalizer and (obj.ready or attempted))
        or obj.terminating
        or obj.paused
        or obj.reason("Degraded") == Degraded.PAUSED
        or obj.has_new_reconcile_request
    ):
        return False
    if obj.kind.identity is None:
        return obj.subject is obj  # A PendingDeletion's pass sets its timer.
    ownership = obj.ownership
    if ownership.other_clusters and not attempted:  # Its mark may be due for renewal.
        return False
    if ownership.arn and obj.ready and not outputs.in_place(obj, cache):
        return False
    if not data_keys.is_recorded(obj, cache, options):
        return False
    with suppress(ProviderError, Paused):
        spec = resolve(obj, cache, options)
        claims = spec.subscribers
        is_recorded = options.rehearsing or claims.admitted == ownership.subscribers
        if claims.revoked or claims.refused or not (is_recorded and is_ruling_current(spec, cache)):
            return False
        lingering = (
            ownership.grants - {grant.source_arn for grant in spec.grants}
            | ownership.changing_grants
        )
        if ownership.attachments and ownership.arn:
            derived = spec.with_derived_settings(
                ownership.target(Arn.parse(ownership.arn).partition)
            ).derived
            lingering |= ownership.attachments - derived.attachments
        same_inputs = (spec.name, spec.inputs_hash) == (ownership.name, obj.inputs_hash)
        return same_inputs and (attempted or not lingering)
    return False
