"""Label selectors, evaluated here because the cache holds every object."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen

_KEY, _VALUE = r"(?P<key>[\w./-]+)", r"[\w.-]*"
_FORMS = (
    re.compile(rf"(?P<operator>!?)\s*{_KEY}"),
    re.compile(rf"{_KEY}\s*(?P<operator>==?|!=)\s*(?P<values>{_VALUE})"),
    re.compile(rf"{_KEY}\s+(?P<operator>in|notin)\s*\((?P<values>[\w.,\s-]*)\)"),
)
_NEGATIONS = ("!", "!=", "notin", "NotIn", "DoesNotExist")


@dataclass(frozen=True, order=True)
class _Requirement:
    key: str
    negated: bool
    values: tuple[str, ...]
    """With none, any value will do."""

    def matches(self, labels: Mapping[str, str]) -> bool:
        found = self.key in labels and (not self.values or labels[self.key] in self.values)
        return found != self.negated


@frozen
class Selector:
    requirements: tuple[_Requirement, ...] = ()

    @classmethod
    def parse(cls, text: str) -> "Selector":
        """Reads a selector in kubectl's syntax. Raises ValueError."""
        requirements = []
        for term in re.split(r",(?![^(]*\))", text) if text.strip() else ():
            found = next(filter(None, (form.fullmatch(term.strip()) for form in _FORMS)), None)
            if not found:
                raise ValueError(f"{term!r} is no label selector: write one like shard=a")
            listed = found.groupdict().get("values")
            values = () if listed is None else sorted(v.strip() for v in listed.split(","))
            negated = found["operator"] in _NEGATIONS
            requirements.append(_Requirement(found["key"], negated, tuple(values)))
        return cls(tuple(sorted(requirements)))

    @classmethod
    def from_spec(cls, spec: Json) -> "Selector":
        exact = (_Requirement(k, False, (v,)) for k, v in spec.get("matchLabels", {}).items())
        listed = (
            _Requirement(e["key"], e["operator"] in _NEGATIONS, tuple(e.get("values", ())))
            for e in spec.get("matchExpressions", ())
        )
        return cls((*exact, *listed))

    def matches(self, labels: Mapping[str, str]) -> bool:
        return all(requirement.matches(labels) for requirement in self.requirements)

    def __str__(self) -> str:
        """Returns the selector in one fixed spelling. Leases are named after it, so keep it."""
        return ",".join(
            f"{r.key} {'notin' if r.negated else 'in'} ({','.join(r.values)})"
            if r.values
            else f"{'!' if r.negated else ''}{r.key}"
            for r in self.requirements
        )
