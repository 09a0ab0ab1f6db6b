"""Compares an object with what it was, for the guards that the change weakens."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from setpoint.controller.cli.plan.guards import objects
from setpoint.controller.cli.plan.guards.accounts import of_account
from setpoint.controller.cli.plan.result import Action, Change, Entry
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.options import Options
from setpoint.controller.kube.keys import NAMESPACE, ObjectKey
from setpoint.crds.account import ACCOUNT
from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.crds.kinds import KINDS
from setpoint.crds.sharing import SHARED_WITH
from setpoint.crds.validation import SpecError, parse_spec
from setpoint.providers.state import Risk


@frozen
class GuardComparison:
    before: Mapping[ObjectKey, Json]
    """The objects as they are today, which need not be valid."""
    cache: Cache
    """The objects after the change. The edited ones are valid."""
    options: Options
    has_cluster: bool

    def add_weakened(self, entry: Entry) -> None:
        """Adds a risky change for each guard that an edit weakens."""
        key = entry.key
        if (after := self.cache.get(key)) is None:
            return
        old_key = key
        if key not in self.before:
            old_key = after.renamed_from or self._renamed_to.get(key, key)
        earlier = Object(old_key, self.before[old_key]) if old_key in self.before else None
        if key.kind == ACCOUNT.name and not _valid_spec(earlier):
            entry.action, entry.risk = Action.CREATE, Risk.OPENS_ACCESS
            entry.notes.append("The namespaces that it selects may use it from then on.")
        else:
            _add_changes(entry, list(self._weakened(earlier, after)))
        if earlier and key.namespace and key.kind in KINDS:
            self._add_losses(entry, earlier, after)

    @cached_property
    def _renamed_to(self) -> dict[ObjectKey, ObjectKey]:
        """By its old key, each object that was renamed. A revert brings the old key back."""
        found = (Object(key, raw) for key, raw in self.before.items())
        return {obj.renamed_from: obj.key for obj in found if obj.renamed_from}

    def _weakened(self, earlier: Object | None, after: Object) -> Iterator[Change]:
        if after.key.kind == NAMESPACE:
            known = self.cache.objects(key for key in self.before if key.kind == ACCOUNT.name)
            if earlier:
                yield from objects.of_labels(
                    earlier.labels, after.labels, filter(_valid_spec, known)
                )
            return
        old, new = _valid_spec(earlier), _valid_spec(after) or {}
        if after.key.kind == ACCOUNT.name:
            yield from of_account(old or {}, new, self.options.providers)
            return
        yield from objects.of_sharing(old or {}, new)
        if earlier:
            # A change of the Account's own defaults is shown once, on the Account.
            old_account, new_account = (
                _valid_spec(self.cache.get(side.account_key)) or {} for side in (earlier, after)
            )
            yield from objects.of_deletion(earlier, after, old_account, new_account)
        if old is not None:
            yield from objects.of_management(old, new)

    def _add_losses(self, entry: Entry, earlier: Object, after: Object) -> None:
        """Says who loses a right, a variable or a subscription."""
        old, new = (_valid_spec(side) or {} for side in (earlier, after))
        if any(change.field == SHARED_WITH for change in entry.changes):
            entry.notes += objects.lost_rights(old, new, after.key.namespace, earlier.status)
        entry.notes += objects.lost_variables(earlier, after)
        withdraws = any(change.action == "withdraw" for change in entry.changes)
        if withdraws and (lost := list(objects.lost_subscribers(earlier, after))):
            entry.notes += lost
        elif not self.has_cluster:
            _add_unseen_revocation(entry, old, new)


def _add_changes(entry: Entry, changes: list[Change]) -> None:
    entry.changes += changes
    if changes and entry.action is Action.NONE:
        entry.action = Action.CHANGE


def _add_unseen_revocation(entry: Entry, old: Json, new: Json) -> None:
    """Marks a narrower `allowedNamespaces`, since only a cluster knows who subscribes under it."""
    field = "allowedNamespaces"
    if objects.admits_more(new.get(field), old.get(field)):
        _add_changes(entry, [objects.change(field, old[field], new.get(field), Risk.LOSES_DATA)])
        entry.notes.append(
            "A namespace that is no longer admitted loses its subscriptions. "
            "Use --cluster to see whether it has any."
        )


def _valid_spec(obj: Object | None) -> Json | None:
    with suppress(SpecError):
        return None if obj is None else parse_spec(obj.kind, obj.raw.get("spec"))
    return None
