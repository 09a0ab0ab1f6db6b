"""Decides which of an Account's defaults an existing resource may take. All pure.

A default that can cut a resource's clients off, such as a key or a policy, goes only to resources
that are created under that very value. `status.appliedDefaults` remembers which those are. Any
other default goes to every resource, unless the change could lose data.
"""

from collections.abc import Collection

from setpoint.controller.engine.inputs.resolve import ResolvedSpec
from setpoint.controller.engine.state.ownership import Ownership
from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.providers.policy.exposure.changes import weakens_lock
from setpoint.providers.state import Desired, Observed, Risk, Step


def only_for_new(spec: ResolvedSpec) -> Json:
    """Returns the defaults that can cut clients off, with that of a policy which is declared."""
    taken = {
        setting.name: spec.spec[setting.name]
        for setting in spec.provider.settings
        if setting.name in spec.defaulted and (setting.exposes or setting.affects_clients)
    }
    return taken | spec.overridden


@frozen
class Defaults:
    """The defaults of one pass over one resource."""

    spec: ResolvedSpec
    later: frozenset[str]
    """Those that are applied only if the change loses no data."""
    foreign: frozenset[str]
    """Those that change nothing, since the resource was not created under them."""

    @classmethod
    def of(cls, spec: ResolvedSpec, ownership: Ownership, dropped: Collection[str]) -> "Defaults":
        """Sorts the spec's defaults by whether the resource has had them.

        To drop a field from the spec is to ask for its default.
        """
        foreign = frozenset(
            name
            for name, value in only_for_new(spec).items()
            if ownership.applied_defaults.get(name) != value
            if name not in (*ownership.initial_defaults, *dropped)
        )
        return cls(spec, spec.defaulted - ownership.initial_defaults, foreign)

    def withholds(self, step: Step) -> bool:
        """Returns whether a step of the plan with every default must not be written."""
        if step.error or step.awaited:
            return False
        return step.name in self.foreign or (
            step.name in self.later
            and (
                step.risk is Risk.LOSES_DATA
                or weakens_lock(self.spec.provider, step.name, step.old, step.new)
            )
        )

    def settings(self, desired: Desired, observed: Observed, withheld: Collection[str]) -> Json:
        """Returns the settings to plan with. A withheld Deny that AWS has already stays."""
        left_out = self.spec.defaulted.intersection(withheld)
        settings = {name: value for name, value in desired.settings.items() if name not in left_out}
        for setting in self.spec.provider.settings:
            if (name := setting.name) in self.spec.overridden and name in settings:
                present = observed.settings.get(name, {}) if name in withheld else None
                default = self.spec.overridden[name]
                settings[name] = setting.beside_default(settings[name], default, desired, present)
        return settings

    def record(self, ownership: Ownership, unmatched: Collection[str]) -> Ownership:
        """Updates status after a read. `unmatched` has the settings that AWS does not show.

        A resource that Setpoint made and that matches a default counts as created under it, so a
        restore without status loses nothing.
        """
        applied = {}
        for name, value in only_for_new(self.spec).items():
            if name not in unmatched and not (ownership.adopted and name in self.foreign):
                applied[name] = value
            elif name in ownership.applied_defaults:
                applied[name] = ownership.applied_defaults[name]
        initial = ownership.initial_defaults.intersection(unmatched)
        return ownership._replace(applied_defaults=applied, initial_defaults=initial)
