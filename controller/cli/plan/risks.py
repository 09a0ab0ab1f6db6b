"""Marks the changes by which data can leave, or is protected less. It needs no Account."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from setpoint.controller.cli.plan.result import Change, Entry
from setpoint.controller.engine.checks.rules import CachedNeighbours
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.offline.overlay import Created, Write
from setpoint.crds.key import KEY
from setpoint.crds.references import spell
from setpoint.providers.capabilities import Connects
from setpoint.providers.contract import Provider
from setpoint.providers.policy.exposure import changes
from setpoint.providers.policy.exposure.facts import Fact, Names
from setpoint.providers.policy.judgement import Judge
from setpoint.providers.state import Risk

# Whatever these rules would forbid takes data out of the account or the namespace.
_STRICTEST = {"trustedAccounts": [], "denyOtherNamespaces": True}
_MOST_NOTES = 10


def weakening(provider: type[Provider], setting: str, old: Any, new: Any) -> Risk | None:
    """Returns the risk of weaker encryption, a weaker lock, or a receiver that gets no more."""
    if changes.weakens_encryption(provider, setting, old, new):
        return Risk.OPENS_ACCESS
    if changes.weakens_lock(provider, setting, old, new):
        return Risk.LOSES_DATA
    lost, gained = (
        [fact for fact in changes.added(provider, setting, *values) if _is_receiver(fact)]
        for values in ((new, old), (old, new))
    )
    sends = any(field.setting == setting for field in provider.kind.references)
    return Risk.LOSES_DATA if sends and len(lost) > len(gained) else None


def _is_receiver(fact: Fact) -> bool:
    return isinstance(fact, Names) and fact.kind != KEY.name


def mark(
    entry: Entry, provider: type[Provider], obj: Object, writes: list[Write], cache: Cache
) -> None:
    """Adds to the marks that the settings gave their own changes, and notes why."""
    kind, ownership = obj.kind, obj.ownership
    notes: list[str] = []
    place = obj.key.namespace, ownership.account_id, ownership.region
    judge = Judge("", {}, _STRICTEST, provider, *place, CachedNeighbours(cache))

    def opens(facts: Iterable[Fact]) -> bool:
        found = judge.breaches_in_facts(facts)
        notes.extend(
            f"{spell(breach.path).removeprefix('spec.')} {breach.what}." for breach in found
        )
        return bool(found)

    def marked(change: Change) -> Change:
        values = provider, change.field, change.old, change.new
        risk = Risk.OPENS_ACCESS if opens(changes.added(*values)) else weakening(*values)
        return replace(change, risk=change.risk or risk)

    connection = Connects.of_kind(provider)
    for write in (write for write in writes if isinstance(write, Created)):
        if connection and opens(connection.exposure_of_ends(write.desired.spec)):
            entry.risk = entry.risk or Risk.OPENS_ACCESS
    entry.changes = [
        marked(change) if change.field in kind.settings else change for change in entry.changes
    ]
    entry.notes += list(dict.fromkeys(notes))[:_MOST_NOTES]
