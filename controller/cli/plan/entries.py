"""Makes a plan: applies the files in memory, runs the passes, and says what they did."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from setpoint.controller.cli.plan import baseline, delays, pauses, removals, risks
from setpoint.controller.cli.plan.changes import changes_of
from setpoint.controller.cli.plan.guards.compare import GuardComparison
from setpoint.controller.cli.plan.result import Action, Change, Entry
from setpoint.controller.engine.checks.rules import Forbidden
from setpoint.controller.engine.inputs.account_policy import Paused, admits
from setpoint.controller.engine.inputs.resolve import resolve
from setpoint.controller.engine.lifecycle.deletion_policy import why_retained
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.objects import Object, condition, target_of
from setpoint.controller.engine.state.options import Options
from setpoint.controller.kube.keys import NAMESPACE, ObjectKey
from setpoint.controller.offline import scene
from setpoint.controller.offline.overlay import Created, Deleted, RemovedMember
from setpoint.controller.offline.rehearsal import Rehearsal, Trace
from setpoint.controller.offline.scene import Files
from setpoint.crds.base import NAME_LABEL, Json
from setpoint.crds.kinds import KINDS
from setpoint.crds.status import Degraded, Reconciling, Stalled
from setpoint.providers.contract import Cloud
from setpoint.providers.errors import ProviderError
from setpoint.providers.state import Risk

_CAUTIONS = (Degraded.DEFAULT_NOT_APPLIED, Degraded.OTHER_SUBSCRIPTIONS)


async def entries_for(
    files: Files,
    base: Files | None,
    live: Mapping[ObjectKey, Json] | None,
    options: Options,
    cloud: Cloud,
) -> tuple[list[Entry], list[str]]:
    """Returns the plan's entries and notes. `live` has the cluster's objects, if one was read."""
    knows_before, base = base is not None or live is not None, base or {}
    before, doubts = await baseline.as_applied(base, cloud, options) if live is None else (live, {})
    removed = removals.removed_by(files, base, before)
    emptied = {key.name for key in removed if key.kind == NAMESPACE}
    staying = {key: manifest for key, manifest in files.items() if key.namespace not in emptied}
    rehearsal = Rehearsal(scene.Scene(), before, cloud, options)
    # A namespace outlives its last object, and that object's deletion still needs its labels.
    leaving = {k: base[k] for k in removed if k in base and k.namespace not in ("", *emptied)}
    unknown_namespaces = await scene.add_namespaces(rehearsal.cluster, leaving | staying)
    rejected = await scene.apply(rehearsal.cluster, staying, base, removed)
    resumed = await pauses.resume_edited(rehearsal, staying, before)
    named = [key for key in (*staying, *sorted(removed)) if key.kind in (*KINDS, NAMESPACE)]
    await rehearsal.run(key for key in named if key not in rejected)

    entries, cache = [], rehearsal.cache
    guards = GuardComparison(before, cache, options, has_cluster=live is not None)
    for key in sorted({*named, *rehearsal.traces}, key=lambda k: (k.namespace, k.kind, k.name)):
        manifest, earlier = files.get(key) or base.get(key), Object(key, before.get(key, {}))
        entry = Entry(key, manifest.place if manifest else None)
        if problem := rejected.get(key) or (key in removed and doubts.get(key)):
            entry.problems.append(problem)
        elif trace := rehearsal.traces.get(key):
            _fill(entry, trace, cache, options)
            delays.note_succession(entry, trace, cache, options)
            entry.notes += pauses.notes_on(trace.last_seen, resumed)
        if key in removed and key.kind == NAMESPACE:
            removals.describe_namespace(entry, files, live is not None)
        elif key in removed:
            removals.describe(entry, cache)
        elif key in staying and key not in rejected and (knows_before or entry.changes_aws):
            guards.add_weakened(entry)
        if entry.problems and entry.action is Action.NONE:
            entry.action = Action.REFUSE
        # An object outside the files counts only for trouble that it does not have today.
        is_named = bool(manifest) or key in removed
        broke = entry.problems and (is_named or earlier.ready)
        broke = broke or (not is_named and _has_news(entry, earlier))
        has_resource = key.kind in KINDS and KINDS[key.kind].identity
        if broke or entry.changes_aws or (is_named and has_resource):
            entries.append(entry)
    notes = [
        *_missing_from_files(entries, unknown_namespaces, cache, has_cluster=live is not None),
        *(
            f"{key} is in the base and not in the cluster, so its removal changes nothing."
            for key in sorted(base.keys() - files.keys() - before.keys())
            if key.kind in KINDS
        ),
        *(_admitted_by_other_labels(staying, base, cache) if live else ()),
        *delays.earlier_deletions(before, files, cache, options),
    ]
    return entries, notes


def _missing_from_files(
    entries: list[Entry], unknown_namespaces: set[str], cache: Cache, has_cluster: bool
) -> Iterator[str]:
    """Yields a note for each object whose absence from the files may be why others are refused."""
    failing = [entry for entry in entries if entry.problems and entry.key.namespace]
    accounts = {obj.account_key for obj in cache.objects(entry.key for entry in failing)}
    for key in () if has_cluster else sorted(accounts):
        if key not in cache.store:
            yield (
                f"The files have no Account {key.name}, so the names of its resources are unknown. "
                "Add its file as a PATH and to --base, or use --cluster."
            )
    referrers = () if has_cluster else cache.objects(entry.key for entry in failing)
    targets = {target_of(reference) for obj in referrers for reference in obj.references}
    planned = {entry.key for entry in entries}  # Those that the change removes are among them.
    if missing := sorted(str(key) for key in targets - planned if key not in cache.store):
        yield (
            f"The files lack {', '.join(missing)}. If that is in the cluster, add its file as a "
            "PATH and to --base, or use --cluster."
        )
    refused = {
        entry.key.namespace
        for entry in failing
        for problem in entry.problems
        if problem.reason is Stalled.NOT_ALLOWED and not isinstance(problem, Forbidden)
    }
    for name in sorted(refused & unknown_namespaces):
        if any(key in cache.store for key in accounts):
            yield f"Namespace {name} is taken to have no labels. If it has some, add its manifest."


def _admitted_by_other_labels(files: Files, base: Files, cache: Cache) -> Iterator[str]:
    """Yields a note for each Namespace that an Account admits only by labels outside its manifest.

    Without a base, a label that the change removes looks like one that another tool has set.
    """
    for key in (key for key in files if key.kind == NAMESPACE and key not in base):
        labels = cache.namespace_labels(key.name) or {}
        written = scene.strings(files[key], "labels") | {NAME_LABEL: key.name}
        users = cache.objects(cache.in_namespace(key.name))
        for account in cache.objects(sorted({obj.account_key for obj in users})):
            if admits(account, labels) and not admits(account, written):
                yield (
                    f"Account {account.key.name} admits namespace {key.name} only by labels that "
                    "its manifest lacks, which are taken to stay. If the change removes them, its "
                    "objects stall and its pods lose their rights. Pass --base to see that."
                )


def _has_news(entry: Entry, before: Object) -> bool:
    """Returns whether the object would newly break a rule, or get a new caution."""
    known = before.status.get("brokenRules", [])
    degraded = condition(before.status, "Degraded")
    said = {degraded["message"]} if degraded else set()
    return any(rule not in known for rule in entry.broken_rules) or bool(set(entry.cautions) - said)


def _fill(entry: Entry, trace: Trace, cache: Cache, options: Options) -> None:
    """Puts into an entry what the object's passes wrote and reported."""
    if trace.last_seen.kind.identity:
        _locate(entry, trace.last_seen, cache, options)
        provider = options.providers[entry.key.kind]
        entry.changes = list(changes_of(provider, trace.writes))
        entry.changes += _removed_members(trace)
        risks.mark(entry, provider, trace.last_seen, trace.writes, cache)
        entry.action = _action(trace, bool(entry.changes))
    if "Retained" in trace.events and (why := why_retained(trace.last_seen)):
        entry.notes.append(why)
    if "Recreated" in trace.events:
        entry.notes.append("It has vanished from AWS, and is made again, empty.")
    for deleted in (write for write in trace.writes if isinstance(write, Deleted)):
        if entry.action is Action.REPLACE:
            entry.notes.append(f"Once the new one works, {deleted.arn} is unsubscribed.")
        elif deleted.purged and not trace.last_seen.kind.is_connection:
            contents = deleted.contents.description if deleted.contents else "nothing, so far"
            entry.notes.append(f"Purge removes what it holds: {contents}.")
            entry.risk = Risk.LOSES_DATA
    doubts = (doubt for doubt in trace.doubts if not doubt.is_certain)
    entry.notes += (f"Warning: AWS may refuse {doubt}" for doubt in doubts)
    entry.notes += (f"Nothing is deleted: the resource that it had {why}." for why in trace.left)
    if outcome := trace.result.outcome:
        entry.broken_rules = trace.last_seen.status.get("brokenRules", [])
        entry.cautions = [
            outcome.degraded[reason] for reason in _CAUTIONS if reason in outcome.degraded
        ]
        for problem in (*outcome.problems, *outcome.unchecked):
            if outcome.paused or problem.reason is Reconciling.PENDING_CONFIRMATION:
                entry.notes.append(str(problem))
            else:
                entry.problems.append(problem)
        if outcome.differing:
            entry.notes.append(f"Only observed. AWS differs in {', '.join(outcome.differing)}.")


def _removed_members(trace: Trace) -> list[Change]:
    """Returns a change for each stray that is removed, at once or after a wait."""
    field, outcome = trace.last_seen.kind.members, trace.result.outcome
    arns = [write.arn for write in trace.writes if isinstance(write, RemovedMember)]
    arns += outcome.strays_to_remove if outcome else []
    return [Change(field.name, "withdraw", arn, None, Risk.LOSES_DATA) for arn in arns if field]


def _action(trace: Trace, has_changes: bool) -> Action:
    did = set(map(type, trace.writes))
    if Deleted in did:
        return Action.DELETE if trace.last_seen.terminating else Action.REPLACE
    if "Retained" in trace.events:
        return Action.RETAIN
    if Created in did:
        return Action.CREATE
    if "Adopted" in trace.events:
        return Action.ADOPT
    return Action.CHANGE if has_changes else Action.NONE


def _locate(entry: Entry, obj: Object, cache: Cache, options: Options) -> None:
    ownership, spec = obj.ownership, obj.spec
    if obj.kind.is_connection and not obj.terminating:
        with suppress(ProviderError, Paused):
            spec = resolve(obj, cache, options).spec
    entry.resource = (
        options.providers[obj.key.kind].describe(ownership.name, spec) if ownership.name else None
    )
    entry.region, entry.account_id = ownership.region or None, ownership.account_id or None
