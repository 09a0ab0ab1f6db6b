"""Objects' outputs as environment variables."""

from collections.abc import Callable, Iterable, Mapping

from setpoint.controller.engine.state.objects import Object, target_of
from setpoint.controller.engine.status.outputs import output_values
from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.access import stem_of
from setpoint.crds.base import Json


def outputs(
    objects: Iterable[Object], is_stand_in: Callable[[ObjectKey, Json], bool] = lambda *_: False
) -> tuple[dict[str, str], dict[str, list[ObjectKey]]]:
    """Returns the variables, and those left out because several objects claim them.

    A stand-in gets only those with its namespace, so that it takes none from a declared object. The
    target of an Access also gets those of the entry's `as`.
    """
    claims: dict[str, dict[ObjectKey, str]] = {}
    objects = list(objects)
    stems: dict[ObjectKey, set[str]] = {}
    for reference in (reference for obj in objects for reference in obj.references):
        if stem := reference.holder.get("as"):
            stems.setdefault(target_of(reference), set()).add(stem)
    for obj in objects:
        key = obj.key
        prefixes = [stem_of(key.namespace, key.name), *stems.get(key, ())]
        if not is_stand_in(key, obj.raw):
            prefixes.append(stem_of(key.name))
        for field, value in output_values(key.kind, obj.ownership).items():
            if not obj.kind.is_connection or field.endswith("_ARN"):
                for prefix in prefixes:
                    claims.setdefault(f"{prefix}_{field}", {})[key] = value
    clashes = {name: list(owners) for name, owners in claims.items() if len(owners) > 1}
    values = {n: value for n, one in claims.items() if n not in clashes for value in one.values()}
    return values, clashes


def explain(clashes: Mapping[str, list[ObjectKey]]) -> Iterable[str]:
    """Yields a sentence for each set of objects that clash, not one for each of their fields."""
    for keys in dict.fromkeys(map(tuple, clashes.values())):
        kind = keys[0].kind.upper()
        longer = [f"{stem_of(key.namespace, key.name)}_{kind}_" for key in keys]
        usable = [f"{prefix}*" for prefix in longer if f"{prefix}ARN" not in clashes]
        cure = f"Use {' and '.join(usable)}." if len(usable) == len(keys) else "Rename one."
        yield f"{' and '.join(map(str, keys))} would share variables, which are left unset. {cure}"
