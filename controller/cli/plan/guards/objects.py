"""Finds the edits of an object or a Namespace that weaken what protects a resource."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

from setpoint.controller.cli.plan.result import Change
from setpoint.controller.engine.inputs.account_policy import AccountPolicy, admits
from setpoint.controller.engine.inputs.references import permits
from setpoint.controller.engine.lifecycle.deletion_policy import policy_of
from setpoint.controller.engine.lifecycle.pending_deletion import delay_of
from setpoint.controller.engine.state.objects import Object
from setpoint.crds.access import stem_of
from setpoint.crds.base import Json
from setpoint.crds.sharing import is_shared
from setpoint.crds.status import Status
from setpoint.providers.errors import Permanent
from setpoint.providers.state import TAGS, Risk

_POLICIES = ("Retain", "Delete", "Purge")
_DEFAULT_WINDOW_DAYS = 30


def is_bolder(old: str, new: str) -> bool:
    """Returns whether a deletion policy destroys more than another."""
    return _POLICIES.index(new) > _POLICIES.index(old)


def admits_more(old: Iterable[Any] | None, new: Iterable[Any] | None) -> bool:
    """Returns whether a list has an item that the old one, with its wildcards, did not cover."""
    before = list(old or ())
    patterns = [pattern for pattern in before if isinstance(pattern, str) and "*" in pattern]
    return any(
        item not in before and not any(fnmatchcase(str(item), pattern) for pattern in patterns)
        for item in new or ()
    )


def change(field: str, old: Any, new: Any, risk: Risk | None) -> Change:
    return Change(field, "reset" if new is None else "set", old, new, risk)


def of_sharing(old: Json, new: Json) -> Iterator[Change]:
    """Yields the changes to who may use the resource.

    Admitting another namespace lets it take the data, or send its own.
    """
    if admits_more(old.get("allowedNamespaces"), new.get("allowedNamespaces")):
        yield _opening("allowedNamespaces", old, new)
    if _beyond(new, old):
        yield _opening("sharedWith", old, new)
    elif _beyond(old, new):
        yield change("sharedWith", old.get("sharedWith"), new.get("sharedWith"), None)


def lost_rights(old: Json, new: Json, owner: str, status: Status) -> Iterator[str]:
    """Yields a sentence for each Access that loses a right, or else for each namespace."""
    withdrawn, listed = _beyond(old, new), status.get("accessedBy", ())
    for accessor in listed:
        if (namespace := accessor["access"].partition("/")[0]) == owner:
            continue
        lost = {
            verb: prefix
            for pattern, prefix, verb in withdrawn
            if verb in accessor["to"] and fnmatchcase(namespace, pattern)
            if not is_shared(new, namespace, [verb], prefix)
        }
        # Status does not say under which prefix it has the right, so a narrower one may suit it.
        still_shared = {
            verb for pattern, _, verb in _shares(new) if fnmatchcase(namespace, pattern)
        }
        if lost:
            loses = "may lose" if lost.keys() <= still_shared else "loses"
            yield f"Access {accessor['access']} {loses} {', '.join(sorted(lost))}."
    if not listed or status.get("accessedByCount", 0) > len(listed):
        for pattern in dict.fromkeys(pattern for pattern, _, _ in withdrawn):
            verbs = sorted({verb for other, _, verb in withdrawn if other == pattern})
            yield f"Any Access in {pattern} that has {', '.join(verbs)} under that entry loses it."


def lost_subscribers(before: Object, after: Object) -> Iterator[str]:
    """Names the teams behind the subscriptions that go, which their ARNs do not."""
    for namespace in sorted({one["namespace"] for one in before.ownership.subscribers.values()}):
        if not permits(after, namespace):
            yield f"Namespace {namespace} stops receiving."


def lost_variables(before: Object, after: Object) -> Iterator[str]:
    """Warns of variables that pods lack at their next start, though AWS may not change at all."""
    if not (name := before.output_name):
        return
    if after.output_name != name:
        yield f"Warning: ConfigMap {name} is deleted, so no pod that names it can start."
    elif lost := sorted(_stems(before) - _stems(after)):
        variables = ", ".join(f"{stem}_*" for stem in lost)
        yield f"Warning: ConfigMap {name} loses {variables}. An entry's `as` keeps such names."


def _stems(obj: Object) -> set[str]:
    references = obj.references if obj.kind.derivation else ()
    return {str(ref.holder.get("as") or stem_of(ref.name)) for ref in references}


def _beyond(spec: Json, other: Json) -> list[tuple[str, str, str]]:
    """Returns what one spec shares and another does not."""
    return [
        (namespace, prefix, verb)
        for namespace, prefix, verb in _shares(spec)
        if not is_shared(other, namespace, [verb], prefix)
    ]


def _shares(spec: Json) -> Iterator[tuple[str, str, str]]:
    for share in spec.get("sharedWith", ()):
        for namespace in share["namespaces"]:
            yield from ((namespace, share.get("prefix", ""), verb) for verb in share["to"])


def _opening(field: str, old: Json, new: Json) -> Change:
    return change(field, old.get(field), new.get(field), Risk.OPENS_ACCESS)


def of_deletion(
    before: Object, after: Object, old_account: Json, new_account: Json
) -> Iterator[Change]:
    """Compares what deleting the object would do, with the Accounts' defaults filled in."""
    sides = [
        (obj, AccountPolicy(obj.key.namespace, obj.account_key.name, account))
        for obj, account in ((before, old_account), (after, new_account))
    ]
    with suppress(Permanent):  # The old spec is not valid, so it allowed no deletion.
        old, new = (str(policy_of(*side)) for side in sides)
        if is_bolder(old, new):
            yield change("deletionPolicy", old, new, Risk.LOSES_DATA)
        longer, shorter = (delay_of(*side) for side in sides)
        if shorter < longer:
            yield change("deletionDelaySeconds", longer, shorter, Risk.LOSES_DATA)


def of_management(old: Json, new: Json) -> Iterator[Change]:
    """Yields the changes by which Setpoint manages or protects less of the resource.

    What is no longer written is neither repaired, nor held to the Account's rules.
    """
    if new.get("mode") == "Observe" and old.get("mode") != "Observe":
        yield _opening("mode", old, new)
    released = set(new.get("unmanaged", ())) - set(old.get("unmanaged", ()))
    if any(path.partition(".")[0] != TAGS for path in released):
        yield _opening("unmanaged", old, new)
    if old.get("accountRef", {"name": "default"}) != new.get("accountRef", {"name": "default"}):
        yield _opening("accountRef", old, new)

    if admits_more(old.get("retiredKeys"), new.get("retiredKeys")):
        yield change("retiredKeys", old.get("retiredKeys"), new["retiredKeys"], Risk.LOSES_DATA)

    watching = ("Ignore", "Report", "Remove")
    was, becomes = (spec.get("otherSubscriptions", "Ignore") for spec in (old, new))
    if watching.index(becomes) < watching.index(was):
        yield _opening("otherSubscriptions", old, new)
    longer, shorter = (spec.get("pendingWindowDays", _DEFAULT_WINDOW_DAYS) for spec in (old, new))
    if shorter < longer:
        yield change("pendingWindowDays", longer, shorter, Risk.LOSES_DATA)


def of_labels(old: Json, new: Json, accounts: Iterable[Object]) -> Iterator[Change]:
    """Yields a change if a Namespace's new labels let it use another Account."""
    was, becomes = [], []
    for account in accounts:
        was += [account.key.name] if admits(account, old) else []
        becomes += [account.key.name] if admits(account, new) else []
    if set(becomes) - set(was):
        yield change("accounts", sorted(was), sorted(becomes), Risk.OPENS_ACCESS)
