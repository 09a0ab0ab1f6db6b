"""Finds the edits of an Account that let teams do more, or that protect their data less.

A field that is not listed here counts as opening access whenever it changes, so that a new one
cannot slip through a plan.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from setpoint.controller.cli.plan.guards.objects import admits_more, change, is_bolder
from setpoint.controller.cli.plan.result import Change
from setpoint.controller.cli.plan.risks import weakening
from setpoint.controller.kube.selectors import Selector
from setpoint.crds.base import Json, parse_document
from setpoint.crds.shared import DEFAULT_DELAY_SECONDS
from setpoint.providers.contract import Provider
from setpoint.providers.state import Risk, Target

_ANY_RESOURCE = Target("$(name)", "$(region)", "$(accountID)", "aws")
_Weakens = Callable[[Any, Any], bool]
"""Takes the old and the new value, which differ. None stands for a field that is left out."""


def _never(old: Any, new: Any) -> bool:
    return False


def _widens_allow_list(old: Any, new: Any) -> bool:
    return old is not None and (new is None or admits_more(old, new))


def _selects_more(old: Json, new: Json) -> bool:
    return not {*Selector.from_spec(old).requirements} <= {*Selector.from_spec(new).requirements}


def _shortens_delay(old: int | None, new: int | None) -> bool:
    longer, shorter = (
        DEFAULT_DELAY_SECONDS if seconds is None else seconds for seconds in (old, new)
    )
    return shorter < longer


_OPENS_ACCESS: dict[str, _Weakens] = {
    "tags": _never,  # Each resource shows its own.
    "namespaceSelector": _selects_more,
    "adoptableNames": admits_more,
    "rules.enforcement": lambda old, new: new == "Warn",
    "rules.denyPublicAccess": lambda old, new: bool(old),
    "rules.denyOtherNamespaces": lambda old, new: old is True or new is False,
    "rules.trustedAccounts": _widens_allow_list,
    "rules.subscriptionProtocols": _widens_allow_list,
    "rules.regions": _widens_allow_list,
    "rules.encryption": lambda old, new: old is not None and new != "CustomerKey",
    "rules.requiredTags": lambda old, new: admits_more(new, old),
    "rules.maxObjectLockDays": lambda old, new: old is not None and (new is None or new > old),
    "rules.exemptNamespaces": admits_more,
    "workloadIdentity.attachablePolicies": admits_more,
    "workloadIdentity.grantable": admits_more,
    "workloadIdentity.podIdentity": lambda old, new: new is not None,
    "workloadIdentity.irsa": lambda old, new: new is not None,
    "workloadIdentity.permissionsBoundaryARN": lambda old, new: new is not None,
}
_LOSES_DATA: dict[str, _Weakens] = {
    "defaultDeletionPolicy": lambda old, new: is_bolder(old or "Delete", new or "Delete"),
    "defaultDeletionDelaySeconds": _shortens_delay,
}


def of_account(old: Json, new: Json, providers: Mapping[str, type[Provider]]) -> Iterator[Change]:
    """Yields the risky changes between two valid specs of an Account."""
    before, after = dict(_fields(old)), dict(_fields(new))
    for field in dict.fromkeys((*before, *after)):
        values = before.get(field), after.get(field)
        if values[0] != values[1] and (risk := _risk(field, *values, new, providers)):
            yield change(field, *values, risk)


def _fields(spec: Json) -> Iterator[tuple[str, Any]]:
    for name, value in spec.items():
        if name == "defaults":
            for kind, settings in value.items():
                yield from ((f"{name}.{kind}.{key}", item) for key, item in settings.items())
        elif name in ("rules", "workloadIdentity"):
            yield from ((f"{name}.{key}", item) for key, item in value.items())
        else:
            yield name, value


def _risk(
    field: str, old: Any, new: Any, spec: Json, providers: Mapping[str, type[Provider]]
) -> Risk | None:
    if field.startswith("defaults."):
        _, kind, setting = field.split(".")
        return _risk_of_default(providers[kind.title()], setting, old, new)
    if field in _LOSES_DATA:
        return Risk.LOSES_DATA if _LOSES_DATA[field](old, new) else None
    rules = spec.get("rules", {})
    is_lenient = rules.get("enforcement") == "Warn" or rules.get("exemptNamespaces")
    if field == "rules.denyOtherNamespaces" and old is None and is_lenient:
        return Risk.OPENS_ACCESS  # Once it is listed, those two apply to it.
    weakens = _OPENS_ACCESS.get(field)
    return Risk.OPENS_ACCESS if weakens is None or weakens(old, new) else None


def _risk_of_default(provider: type[Provider], name: str, old: Any, new: Any) -> Risk | None:
    """Returns the risk of a changed default, by what a new resource gets."""
    setting = next((candidate for candidate in provider.settings if candidate.name == name), None)
    if setting is None:
        return Risk.OPENS_ACCESS if old else None

    def normal(value: Any) -> Any:
        if value is None:
            return setting.default
        is_document = isinstance(setting.default, dict) and isinstance(value, str)
        return setting.decode(setting.encode(parse_document(value) if is_document else value))

    values = normal(old), normal(new)
    return setting.risk_at(_ANY_RESOURCE, *values) or weakening(provider, name, *values)
