"""Compares an object with what it was, for the guards that the change weakens."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from setpoint.controller.cli.plan.guards import objects
from setpoint.controller.cli.plan.guards.accounts import of_account
from setpoint.controller.cli.plan.result import Action, Change, Entry
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.options import Options
from setpoint.controller.kube.keys import NAMESPACE, ObjectKey
from setpoint.crds.account import ACCOUNT
from setpoint.crds.base import Json
from setpoint.crds.kinds import KINDS
from setpoint.crds.validation import SpecError, parse_spec
from setpoint.providers.state import Risk


def add_weakened_guards(
    entry: Entry,
    before: Mapping[ObjectKey, Json],
    cache: Cache,
    options: Options,
    has_cluster: bool,
) -> None:
    """Adds a risky change for each guard that an edit weakens.

    `before` has the objects as they are today, which need not be valid. The edited one is.
    """
    if (after := cache.get(entry.key)) is None:
        return
    old_key = _former_key(entry, after, before)
    if after.key.kind == ACCOUNT.name and not _valid_spec(after.key, before.get(after.key)):
        entry.action, entry.risk = Action.CREATE, Risk.OPENS_ACCESS
        entry.notes.append("The namespaces that it selects may use it from then on.")
    elif weakened := list(_weakened_guards(after, old_key, before, cache, options)):
        entry.changes += weakened
        entry.action = Action.CHANGE if entry.action is Action.NONE else entry.action
        if after.key.kind in KINDS and (raw := before.get(after.key)):
            old, new = (_valid_spec(after.key, body) or {} for body in (raw, after.raw))
            status = Object(after.key, raw).status
            entry.notes += objects.lost_rights(old, new, after.key.namespace, status)
    if after.key.kind in KINDS and (raw := before.get(after.key)):
        entry.notes += objects.lost_variables(Object(after.key, raw), after)
    if after.key.kind in KINDS and (raw := before.get(old_key)):
        withdraws = any(change.action == "withdraw" for change in entry.changes)
        if withdraws and (lost := list(objects.lost_subscribers(Object(old_key, raw), after))):
            entry.notes += lost
        elif not has_cluster:
            _add_unseen_revocation(entry, _valid_spec(old_key, raw) or {}, after.spec)


def _add_unseen_revocation(entry: Entry, old: Json, new: Json) -> None:
    """Marks a narrower `allowedNamespaces`, since only a cluster knows who subscribes under it."""
    field = "allowedNamespaces"
    if objects.admits_more(new.get(field), old.get(field)):
        entry.changes.append(objects.change(field, old[field], new.get(field), Risk.LOSES_DATA))
        entry.action = Action.CHANGE if entry.action is Action.NONE else entry.action
        entry.notes.append(
            "A namespace that is no longer admitted loses its subscriptions. "
            "Use --cluster to see whether it has any."
        )


def _weakened_guards(
    after: Object,
    old_key: ObjectKey,
    before: Mapping[ObjectKey, Json],
    cache: Cache,
    options: Options,
) -> Iterator[Change]:
    key = after.key
    if key.kind == NAMESPACE:
        known = (key for key in before if key.kind == ACCOUNT.name)
        accounts = (
            account for account in cache.objects(known) if _valid_spec(account.key, account.raw)
        )
        if key in before:
            yield from objects.of_labels(Object(key, before[key]).labels, after.labels, accounts)
        return
    old, new = _valid_spec(key, before.get(old_key)), _valid_spec(key, after.raw) or {}
    if key.kind == ACCOUNT.name:
        yield from of_account(old or {}, new, options.providers)
        return
    yield from objects.of_sharing(old or {}, new)
    if old_key in before:
        earlier = Object(old_key, before[old_key])
        # A change of the Account's own defaults is shown once, on the Account.
        old_account, new_account = (
            _valid_spec(side.account_key, cache.store.get(side.account_key)) or {}
            for side in (earlier, after)
        )
        yield from objects.of_deletion(earlier, after, old_account, new_account)
    if old is not None:
        yield from objects.of_management(old, new)


def _former_key(entry: Entry, obj: Object, before: Mapping[ObjectKey, Json]) -> ObjectKey:
    """Returns the object's key before the change, which may rename it or revert a rename."""
    if obj.key in before:
        return obj.key
    candidates = before if entry.action is Action.ADOPT else ()
    reverted = (key for key in candidates if Object(key, before[key]).renamed_from == obj.key)
    return obj.renamed_from or next(reverted, obj.key)


def _valid_spec(key: ObjectKey, raw: Json | None) -> Json | None:
    with suppress(SpecError):
        return None if raw is None else parse_spec(KINDS[key.kind], raw.get("spec"))
    return None
