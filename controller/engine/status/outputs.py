"""Writes the ConfigMap that `output.configMap` names."""

from functools import cache as memoize

from setpoint.controller.engine.inputs.derivation import why_unresolved
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.cache import Cache, owner_of
from setpoint.controller.engine.state.context import Context
from setpoint.controller.engine.state.objects import Object, target_of
from setpoint.controller.engine.state.outcome import Outcome, step_status
from setpoint.controller.engine.state.ownership import Ownership
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import CONFIG_MAP, ObjectKey
from setpoint.crds.access import stem_of
from setpoint.crds.base import API_VERSION, Json
from setpoint.crds.kinds import KINDS
from setpoint.crds.status import Stalled
from setpoint.providers.errors import Permanent, ProviderError, Transient

OUTPUT = "output"
LABEL = ("app.kubernetes.io/managed-by", "setpoint")


def output_values(kind: str, ownership: Ownership) -> dict[str, str]:
    values = {
        "name": ownership.name,
        "arn": ownership.arn,
        "url": ownership.url,
        "region": ownership.region,
    }
    if declared := KINDS[kind].outputs:
        return {name: template.format(**values) for name, template in declared if ownership.arn}
    return {f"{kind}_{field}".upper(): value for field, value in values.items() if value}


def config_map_data(
    obj: Object, ownership: Ownership, cache: Cache, written: dict[str, str]
) -> dict[str, str]:
    """Returns the variables for the object's ConfigMap.

    `written` is the data so far. A target's variables stay while its entry keeps a right.
    """
    of_targets = _targets_values(obj, ownership, cache, written)
    return output_values(obj.key.kind, ownership) | of_targets


def _targets_values(
    obj: Object, ownership: Ownership, cache: Cache, written: dict[str, str]
) -> dict[str, str]:
    """The outputs of the targets that settings are derived from. A name that two share is unset."""
    claims: dict[str, set[str]] = {}
    look_up, kept = memoize(cache.get), {}
    for reference in obj.references if obj.kind.derivation else ():
        target = look_up(key := target_of(reference))
        if not target or why_unresolved(obj, reference, target, cache):
            if any(held["target"] == str(key) and "arn" in held for held in ownership.targets):
                kept = written
        elif (theirs := target.ownership).account_id == ownership.account_id:
            stem = reference.holder.get("as") or stem_of(key.name)
            for name, value in output_values(key.kind, theirs).items():
                claims.setdefault(f"{stem}_{name}", set()).add(value)
    fresh = {*claims, *dict(obj.kind.outputs)}
    kept = {name: value for name, value in kept.items() if name not in fresh}
    return kept | {name: min(values) for name, values in claims.items() if len(values) == 1}


def _written_values(obj: Object, cache: Cache) -> dict[str, str]:
    owned = filter(None, map(cache.store.get, cache.outputs(obj.key)))
    return {name: value for found in owned for name, value in (found.get("data") or {}).items()}


def _wanted(obj: Object, ownership: Ownership, cache: Cache) -> Json:
    owner = {"apiVersion": API_VERSION, "kind": obj.key.kind, "name": obj.key.name}
    return {
        "metadata": {
            "name": obj.output_name,
            "labels": dict([LABEL]),
            "ownerReferences": [owner | {"uid": obj.uid, "controller": True}],
        },
        "data": config_map_data(obj, ownership, cache, _written_values(obj, cache)),
    }


def _matches(found: Json | None, wanted: Json) -> bool:
    return (
        found is not None
        and found.get("data") == wanted["data"]
        and found["metadata"].get("ownerReferences") == wanted["metadata"]["ownerReferences"]
        and found["metadata"].get("labels", {}).get(LABEL[0]) == LABEL[1]
    )


def in_place(obj: Object, cache: Cache) -> bool:
    """Whether the cache shows exactly the ConfigMap that the object should have."""
    keys = cache.outputs(obj.key)
    if [key.name for key in keys] != list(filter(None, [obj.output_name])):
        return False
    return not keys or _matches(cache.store.get(keys[0]), _wanted(obj, obj.ownership, cache))


def _is_due(obj: Object, ownership: Ownership, outcome: Outcome) -> bool:
    """Returns whether to write it: just before the first Ready, and always from then on."""
    steps = obj.status.get("steps", [])
    written = any(step["name"] == OUTPUT and step["state"] != "Pending" for step in steps)
    return bool(ownership.arn) and (written or not outcome.problems)


async def update_output(p: Pass, outcome: Outcome) -> None:
    """Writes the ConfigMap once it is due, and adds that step to the outcome."""
    step = step_status(OUTPUT)
    stopped_early = bool(outcome.problems) and outcome.steps is None
    if not _is_due(p.obj, p.draft.ownership, outcome):
        step["state"] = "Pending"
    elif problem := await sync(p.context, p.obj, p.draft.ownership, keep_targets=stopped_early):
        outcome.add_problem(problem.about(OUTPUT))
        step = step_status(OUTPUT, problem)
    if p.obj.output_name:
        others = p.draft.unplanned_steps() if outcome.steps is None else outcome.steps
        outcome.steps = [*(other for other in others if other["name"] != OUTPUT), step]


async def sync(
    context: Context, obj: Object, ownership: Ownership, keep_targets: bool = False
) -> ProviderError | None:
    """Writes the object's ConfigMap, and deletes any other that it owns.

    `keep_targets` is for a pass that never reached the role. Its rights are still those of the
    last spec that worked, so the targets' variables must be too.
    """
    cache, store = context.cache, context.cache.store
    context.check_leading()
    wanted = _wanted(obj, ownership, cache) if obj.output_name else None
    if wanted and keep_targets and obj.kind.derivation and cache.outputs(obj.key):
        wanted["data"] = output_values(obj.key.kind, ownership) | _written_values(obj, cache)
    try:
        for key in cache.outputs(obj.key):
            if key.name != obj.output_name and (found := store.get(key)):
                await context.cluster.delete(key, found["metadata"]["resourceVersion"])
                store.remove(key)
        return await _write(context, obj, wanted) if wanted else None
    except KubeError as error:
        return Transient(f"The ConfigMap cannot be written: {error}")


async def restore(context: Context, obj: Object, ownership: Ownership) -> None:
    """Writes the ConfigMap of a deleted object again, if it is missing.

    A foreground deletion removes it first, though the resource may then stay. A failure is not
    reported, since a namespace that is being deleted refuses the write.
    """
    key = ObjectKey(CONFIG_MAP, obj.key.namespace, obj.output_name or "")
    if obj.output_name and ownership.arn and key not in context.cache.store:
        await sync(context, obj, ownership)


async def _is_left_behind(context: Context, obj: Object, found: Json, wanted: Json) -> bool:
    """Says whether this object may take over a ConfigMap from its own former name.

    The ConfigMap's owner must be deleted, and its values must be the ones that this object would
    write. Between two Accesses the values may differ, since a renamed Access gets a new role.
    """
    if (key := owner_of(found)) is None:
        return False
    both_are_roles = obj.kind.derivation and key.kind == obj.key.kind
    if not (both_are_roles or found.get("data") == wanted["data"]):
        return False
    owner = await context.cluster.get(key)  # The cache lacks the objects of other shards.
    return owner is None or Object(key, owner).terminating


async def _write(context: Context, obj: Object, wanted: Json) -> Permanent | None:
    """Creates or replaces the ConfigMap. Returns a refusal if it is someone else's."""
    key = ObjectKey(CONFIG_MAP, obj.key.namespace, wanted["metadata"]["name"])
    cluster, cached = context.cluster, context.cache.store.get(key)
    if _matches(cached, wanted):
        return None
    found = await cluster.get(key)  # The cache holds only those with our label.
    if found is None:
        written = await cluster.create(key, wanted)
    elif (
        owner_of(found) == obj.key
        or (cached and not found["metadata"].get("ownerReferences"))
        or await _is_left_behind(context, obj, found, wanted)
    ):
        labels = found["metadata"].get("labels", {}) | dict([LABEL])
        metadata = found["metadata"] | wanted["metadata"] | {"labels": labels}
        written = await cluster.replace(key, wanted | {"metadata": metadata})
    else:
        cure = "Delete it, or change output.configMap."
        return Permanent(Stalled.ALREADY_EXISTS, f"{key} exists, and is not this object's. {cure}")
    context.cache.store.advance(key, written)
    return None
