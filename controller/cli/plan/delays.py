"""What a plan says of deletions that are delayed, called off, or handed to a successor."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from setpoint.controller.cli.plan.result import Action, Entry
from setpoint.controller.engine.inputs import data_keys, references, succession
from setpoint.controller.engine.inputs.account_policy import account_policy
from setpoint.controller.engine.lifecycle import pending_deletion as pending
from setpoint.controller.engine.lifecycle.deletion import what_holds_back
from setpoint.controller.engine.lifecycle.deletion_policy import (
    DeletionPolicy,
    own_policy,
    policy_of,
)
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.options import Options
from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.offline.rehearsal import Trace
from setpoint.controller.offline.scene import Files
from setpoint.crds.base import Json
from setpoint.providers.errors import ProviderError
from setpoint.providers.state import Risk


def earlier_deletions(
    before: Mapping[ObjectKey, Json], files: Files, cache: Cache, options: Options
) -> Iterator[str]:
    """Yields a note for each deletion that is pending already in the files' namespaces."""
    namespaces = {key.namespace for key in files}
    for obj in (Object(key, raw) for key, raw in before.items()):
        subject, due = obj.subject, obj.spec.get("dueAt")
        if due and subject.key.namespace in namespaces and options.serves(obj):
            what = f"The deletion of {subject.ownership.name} ({subject.key})"
            match succession.successor(subject, cache, options):
                case None:
                    yield f"{what} is still due at {due}."
                case ObjectKey():
                    yield f"{what} is called off. It was due at {due}."
                case wait:
                    yield f"{what}, due at {due}, waits. {wait}"


def _would_be_retained(obj: Object, cache: Cache) -> bool:
    policy = own_policy(obj)
    with suppress(ProviderError):
        policy = policy_of(obj, account_policy(obj, cache))
    return policy is DeletionPolicy.RETAIN


def note_succession(entry: Entry, trace: Trace, cache: Cache, options: Options) -> None:
    """Adds to an entry what a rename or a delay does to the deletion of its resource."""
    obj = trace.last_seen
    is_heir = "Adopted" in trace.events and obj.renamed_from
    if is_heir and succession.name_in_spec(obj, cache) != obj.ownership.name:
        entry.notes.append(
            "Warning: the manifest no longer gives the resource's name, so a restore or a plan "
            f"without the cluster would make another. Set name: {obj.ownership.name} now."
        )
    if "HandedOver" in trace.events and not _would_be_retained(obj, cache):
        entry.notes.append(
            "Warning: with no deletionDelaySeconds, the resource is deleted if this object goes "
            "before its successor is applied."
        )
    if "DeletionPending" not in trace.events:
        return
    if isinstance(heir := succession.successor(obj, cache, options), ObjectKey):
        entry.notes.append(f"Nothing is deleted: the resource that it had passes to {heir}.")
        return
    entry.action = Action.DELETE
    stored = cache.get(pending.key_for(obj, options))
    if stored is None:  # The delay is so short that it ended while the plan was made.
        entry.risk = Risk.LOSES_DATA
        return
    purges = stored.spec["deletionPolicy"] == DeletionPolicy.PURGE
    entry.risk = Risk.LOSES_DATA if purges else None
    if hold := what_holds_back(stored, cache, options) or _data_outlasting(stored, cache):
        entry.notes.append(f"Its deletion has no date yet, and a revert gets it back. {hold}")
        return
    entry.due_at = stored.spec.get("dueAt")
    terms = "with all that it holds" if purges else "or as soon afterwards as it is empty"
    if obj.kind.usage.is_key:
        terms = "or as soon afterwards as nothing in AWS is encrypted with it"
    entry.notes.append(
        f"If applied now, it is deleted at {entry.due_at}, {terms}. "
        "Until then a revert gets it back."
    )


def _data_outlasting(stored: Object, cache: Cache) -> ProviderError | None:
    """Returns a wait if resources will still be encrypted with a key when that is due."""
    key, due = stored.subject, stored.spec.get("dueAt", "")
    later = (
        other.subject.key
        for other in cache.objects(cache.pending_in(key.key.namespace))
        if other.subject.ownership.keys.intersection(data_keys.key_arns(key))
        if "dueAt" not in other.spec or other.spec["dueAt"] > due
    )
    users = [*data_keys.recorded_users(key, cache), *later]
    return references.in_use(users) if users else None
