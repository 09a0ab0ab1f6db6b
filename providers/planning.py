"""The plan: a pure function from desired and observed state to steps, for every kind."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from setpoint.crds.base import Json
from setpoint.providers.contract import Provider
from setpoint.providers.errors import ProviderError
from setpoint.providers.policy import preflight
from setpoint.providers.policy.preflight.refusal import Refusal, error_for
from setpoint.providers.setting import LEAVE, Setting
from setpoint.providers.state import TAG_PATH, TAGS, UNKNOWN, Desired, Observed, Risk, Step


def all_settings(provider: type[Provider]) -> list[str]:
    """Returns the name of every setting, including those that have no field in the spec."""
    return [setting.name for setting in provider.settings]


def settings_to_read(provider: type[Provider], desired: Desired) -> set[str]:
    return {name for setting in provider.settings for name in setting.reads(desired)}


def settings_for_create(provider: type[Provider], desired: Desired) -> Json:
    """Returns the settings to send with the create. One that cannot work fails later, as a step."""
    create_settings = {}
    for setting in provider.settings:
        if setting.in_create and setting.name in desired.settings:
            with suppress(ProviderError):
                create_settings[setting.name] = setting.wanted(
                    desired.settings[setting.name], desired
                )
    return create_settings


def refusals(provider: type[Provider], desired: Desired, goals: Json) -> tuple[Refusal, ...]:
    """Returns what AWS would refuse in a write of these settings, as far as is known offline."""
    found: list[Refusal] = []
    for setting in (setting for setting in provider.settings if setting.name in goals):
        if setting.name in desired.settings:
            found += preflight.refusals(provider, setting.name, desired.spec, desired.target.name)
        found += setting.refusals_between(goals[setting.name], desired)
    return tuple(found)


def when_new(provider: type[Provider], desired: Desired, create_settings: Json) -> Observed:
    """Returns what a resource should look like just after its create."""
    defaults = {setting.name: setting.default for setting in provider.settings}
    target = desired.target
    return Observed(
        provider.arn_of(target), target.region, defaults | create_settings, desired.tags
    )


def plan(provider: type[Provider], desired: Desired, observed: Observed) -> list[Step]:
    """Returns the steps that make AWS match, in the order in which to apply them."""
    found = [_tags_step(desired, observed)]
    for setting in provider.settings:
        if setting.name in desired.blocked:
            found.append(Step(setting.name, error=desired.blocked[setting.name]))
        elif setting.reads(desired):
            found.append(_step(provider, setting, desired, observed))
    return in_order(provider, filter(None, found))


def in_order(provider: type[Provider], found: Iterable[Step]) -> list[Step]:
    """Orders steps: each after those that it depends on, and what opens access last."""
    if not (steps := {step.name: step for step in found}):
        return []
    for setting in provider.settings:
        if (step := steps.get(setting.name)) and not step.error:
            after = tuple(name for name in setting.after(step.new, steps) if name in steps)
            steps[step.name] = replace(step, after=after) if after != step.after else step

    by_risk = sorted(steps.values(), key=lambda step: step.risk is Risk.OPENS_ACCESS)
    return list({step.name: step for step in _with_prerequisites(by_risk, steps)}.values())


def _with_prerequisites(wanted: Iterable[Step], steps: Mapping[str, Step]) -> Iterator[Step]:
    """Yields each step after those that it depends on. A step may come more than once."""
    for step in wanted:
        yield from _with_prerequisites((steps[name] for name in step.after), steps)
        yield step


def _step(
    provider: type[Provider], setting: Setting[Any], desired: Desired, observed: Observed
) -> Step | None:
    """Returns the step for one setting, or None if AWS needs no change of it."""
    name = setting.name
    if name in observed.errors:
        return Step(name, error=observed.errors[name])
    try:
        new = setting.goal(desired, observed.settings)
    except ProviderError as error:
        return Step(name, error=error)
    old = observed.settings[name]
    if new is LEAVE:
        return None
    last_written = desired.pending_writes.get(name, UNKNOWN)
    awaited = last_written is not UNKNOWN and setting.same(new, last_written)
    # A read that matches proves nothing while a write of another value may still be on its way.
    if setting.same(new, old) and (awaited or name not in desired.pending_writes):
        return None
    found = refusals(provider, desired, {name: new})
    if any(refusal.holds_back for refusal in found):
        return Step(name, error=error_for(found))
    risk, reset = setting.risk_at(desired.target, old, new), name in desired.reset
    return Step(name, old, new, risk=risk, awaited=awaited, reset=reset, refusals=found)


def _tags_step(desired: Desired, observed: Observed) -> Step | None:
    dropped = (path.removeprefix(TAG_PATH) for path in desired.reset if path.startswith(TAG_PATH))
    goals: dict[str, str | None] = {**dict.fromkeys(sorted(dropped)), **desired.tags}
    new = {
        key: goal
        for key, goal in goals.items()
        if observed.tags.get(key) != goal
        or desired.pending_writes.get(TAG_PATH + key, goal) != goal
    }
    awaited = all(
        desired.pending_writes.get(TAG_PATH + key, UNKNOWN) == goal for key, goal in new.items()
    )
    old = {key: observed.tags.get(key) for key in new}
    return Step(TAGS, old, new, awaited=awaited) if new else None
