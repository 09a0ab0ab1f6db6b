"""Puts the recorded writes into the terms of a plan."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from setpoint.controller.cli.plan.result import Change
from setpoint.controller.engine.state.marks import is_change_of_marks
from setpoint.controller.engine.state.tokens import OWNERSHIP_TAGS
from setpoint.controller.offline.overlay import Applied, Created, Write
from setpoint.crds.base import Json
from setpoint.providers import planning
from setpoint.providers.aws.grants import granted_sources, without_grants
from setpoint.providers.contract import Provider
from setpoint.providers.policy.comparison import meaning
from setpoint.providers.policy.document import parse, statements
from setpoint.providers.setting import Setting
from setpoint.providers.state import TAG_PATH, TAGS, Desired, Risk, Step, Target

GRANTS = "grants"
_OWNERSHIP = [TAG_PATH + key for key in OWNERSHIP_TAGS]


def changes_of(provider: type[Provider], writes: list[Write]) -> Iterator[Change]:
    """Yields each field's net change, from before the first write to after the last."""
    settings = {setting.name: setting for setting in provider.settings}
    applied = [write for write in writes if isinstance(write, Applied)]
    net: dict[str, Step] = {}
    for step, target in ((write.step, write.target) for write in applied):
        first = net.get(step.name, step)
        if step.name == TAGS:
            net[TAGS] = Step(TAGS, step.old | first.old, first.new | step.new)
        else:
            risk = settings[step.name].risk_at(target, first.old, step.new)
            net[step.name] = replace(step, old=first.old, risk=risk)
    later = planning.in_order(provider, (net[name] for name in (TAGS, *settings) if name in net))
    created = (write for write in writes if isinstance(write, Created))
    first_steps = [s for write in created for s in _in_create(provider, write) if s.name not in net]
    for step in (*first_steps, *later):
        if provider.kind.grants and step.name == provider.kind.grants.name:
            yield from _policy_changes(settings[step.name], applied[-1].target, step)
            continue
        for path, (old, new) in step.changes().items():
            same = old == new if step.name == TAGS else settings[path].same(new, old)
            same = same or is_change_of_marks(path, old, new)
            if not same and (path not in _OWNERSHIP or old is not None):
                yield _change(step, path, old, new, step.risk)


def _in_create(provider: type[Provider], write: Created) -> list[Step]:
    """Returns what the create call itself sets. It has no risk, since there is no data yet."""
    bare = replace(planning.when_new(provider, write.desired, {}), tags={})
    steps = planning.plan(provider, write.desired, bare)
    return [replace(s, risk=None) for s in steps if s.name == TAGS or s.name in write.settings]


def _change(step: Step, path: str, old: Any, new: Any, risk: Risk | None) -> Change:
    reset = new is None if step.name == TAGS else step.reset
    return Change(path, "reset" if reset else "set", old, new, risk)


def _policy_changes(setting: Setting[Any], target: Target, step: Step) -> Iterator[Change]:
    """Splits a policy's write into the change of its own statements, and that of its grants."""
    desired = Desired(target, {}, {})
    before, after = granted_sources(step.old), granted_sources(step.new)
    old, new = (setting.wanted(without_grants(p), desired) for p in (step.old, step.new))
    if before == after and _grant_statements(step.old) != _grant_statements(step.new):
        old, new = step.old, step.new
    if not setting.same(new, old):
        risk = setting.risk_at(target, old, new)
        yield _change(step, step.name, _spelled_like(new, old), new, risk)
    for sender in sorted(after - before):
        yield Change(GRANTS, "grant", None, sender, Risk.OPENS_ACCESS)
    for sender in sorted(before - after):
        yield Change(GRANTS, "withdraw", sender, None)


def _grant_statements(policy: Json) -> set[Any]:
    def meanings(document: Json) -> set[Any]:
        return set(map(meaning, parse(document)))

    return meanings(policy) - meanings(without_grants(policy))


def _spelled_like(new: Json, old: Json) -> Json:
    """Returns the old policy in the new one's spelling and order, which AWS does not keep."""
    if not statements(old):
        return old
    rest = {meaning(statement): statement.source for statement in parse(old)}
    kept = [s.source for s in parse(new) if rest.pop(meaning(s), None)]
    return old | {"Statement": [*kept, *rest.values()]}
