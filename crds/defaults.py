"""Fills an Account's defaults into a spec. All pure."""

from collections.abc import Iterator
from copy import deepcopy

from setpoint.crds.base import Json
from setpoint.crds.kind import Kind


def defaults_for(kind: Kind, spec: Json, account_spec: Json) -> Json:
    """Returns the defaults that an object takes. Both specs are valid.

    It takes none that the kind's own rules forbid beside its fields, such as one for FIFO queues.
    """
    if spec.get("mode") == "Observe":
        return {}
    offered = account_spec.get("defaults", {}).get(kind.name.lower(), {})
    taken = {k: v for k, v in offered.items() if k not in (*spec, *spec.get("unmanaged", ()))}
    if not taken or _is_valid(kind, spec | taken):
        return deepcopy(taken)
    fitting: Json = {}
    while name := next(_fitting(kind, spec | fitting, taken), None):  # One may need another.
        fitting[name] = taken[name]
    return deepcopy(fitting)


def _fitting(kind: Kind, spec: Json, offered: Json) -> Iterator[str]:
    """Yields the offered defaults that could each be added to the spec without breaking a rule."""
    return (k for k, v in offered.items() if k not in spec and _is_valid(kind, spec | {k: v}))


def _is_valid(kind: Kind, spec: Json) -> bool:
    return all(rule.check.holds(spec) for rule in kind.spec.rules)
