"""Decides for the converge stage which settings to write, and what the result is. All pure."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from setpoint.controller.engine.inputs.resolve import CREATE, ResolvedSpec
from setpoint.controller.engine.lifecycle import grants
from setpoint.controller.engine.lifecycle.defaults import Defaults
from setpoint.controller.engine.lifecycle.recording import with_observed
from setpoint.controller.engine.state import marks
from setpoint.controller.engine.state.lag import Lag
from setpoint.controller.engine.state.outcome import Blocked, Outcome, step_status
from setpoint.controller.engine.state.ownership import Ownership
from setpoint.controller.engine.state.recent import Happening
from setpoint.crds.frozen import frozen
from setpoint.crds.status import Degraded, Stalled
from setpoint.providers import planning
from setpoint.providers.errors import INCONCLUSIVE, Lagging, NotYet, Permanent, ProviderError
from setpoint.providers.state import (
    EARLIER_KEYS_TAG,
    TAG_PATH,
    TAGS,
    TOKEN_TAG,
    UNKNOWN,
    Desired,
    Observed,
    Step,
)

Tried = Mapping[str, ProviderError | None]
"""The steps that this pass has attempted, each with its error. None is attempted twice."""


def visible_changes(step: Step) -> dict[str, tuple[Any, Any]]:
    """Returns the changes of a step, without those that only keep Setpoint's own records."""
    changes = (
        change for change in step.changes().items() if change[0] != TAG_PATH + EARLIER_KEYS_TAG
    )
    return {path: pair for path, pair in changes if not marks.is_change_of_marks(path, *pair)}


def only_awaits_marks(step: Step) -> bool:
    """Returns whether all that AWS does not show yet is a change of Setpoint's own records."""
    return step.name == TAGS and step.awaited and not visible_changes(step)


def next_step(steps: list[Step], tried: Tried) -> tuple[Step, Blocked | None] | None:
    """Returns the next step to attempt, and the failed step that blocks it, if one does."""
    failed = {step.name for step in steps if step.error or tried.get(step.name)}
    for step in steps:
        if not (step.error or step.awaited or step.name in tried):
            return step, next((Blocked(name) for name in step.after if name in failed), None)
    return None


@frozen
class Convergence:
    """Decides which settings to write, and what the writes and the read-back amount to."""

    spec: ResolvedSpec
    desired: Desired
    was_converged: bool
    """The last pass had the same spec, the same inputs and the same resource."""
    defaults: Defaults
    inherited: bool = False
    """This pass's reads may predate a write of the last process."""

    def is_grant_step(self, name: str) -> bool:
        field = self.spec.obj.kind.grants
        return field is not None and field.name == name

    def plan(self, observed: Observed, lag: Lag) -> list[Step]:
        return self._steps(observed, lag, self._withheld(observed, lag))

    def _withheld(self, observed: Observed, lag: Lag) -> list[str]:
        """Returns the defaults that are not applied, since they could harm what exists."""
        steps = (
            self._steps(observed, lag, ()) if self.defaults.later | self.defaults.foreign else []
        )
        return [step.name for step in steps if self.defaults.withholds(step)]

    def _steps(self, observed: Observed, lag: Lag, withheld: Collection[str]) -> list[Step]:
        """Plans the steps. A dropped setting takes the Account's default, if not withheld."""
        settings = self.defaults.settings(self.desired, observed, withheld)
        reset = self.desired.reset.difference(settings)
        pending = {path: write.value for path, write in lag.history.resource.writes.items()}
        if self.inherited:
            # The last process may have set what is now dropped, too lately for reads to show it.
            pending = dict.fromkeys(reset, UNKNOWN) | pending
        desired = replace(self.desired, settings=settings, reset=reset, pending_writes=pending)
        return planning.plan(self.spec.provider, desired, observed)

    def with_managed(self, ownership: Ownership, still_to_reset: Collection[str]) -> Ownership:
        """Updates `status.managed`. A blocked setting stays in it, but is not added to it."""
        kept = ownership.managed & {*still_to_reset, *self.spec.links.blocked}
        return ownership._replace(managed=self.spec.field_paths | kept)

    def drift(self, step: Step, ownership: Ownership, lag: Lag) -> dict[str, tuple[Any, Any]]:
        """Returns the changes in a step that undo what someone did outside Setpoint."""
        granting = self.is_grant_step(step.name) and ownership.changing_grants
        if granting or not self._was_done(step.name):
            return {}
        ours = lag.history.resource.writes.keys() | self.desired.reset
        return {path: values for path, values in visible_changes(step).items() if path not in ours}

    def explain(self, step: Step, error: ProviderError, lag: Lag) -> ProviderError:
        """Returns the error of a failed write. It is a wait if AWS may not see an earlier step."""
        written = lag.history.resource.writes.keys()
        if isinstance(error, Permanent) and written & self._prerequisites(step):
            return NotYet(f"{error} What it depends on was only just changed.")
        return error

    def may_match_by_chance(self, ownership: Ownership, observed: Observed, lag: Lag) -> bool:
        """Returns whether a read may predate a write of the last process, and match by chance.

        The sign is a declared value that differs from status, and that we did not write.
        """
        if self.was_converged or not (ownership.arn and self.inherited):
            return False
        tags = ownership.observed.get(TAGS, {})
        before = ownership.observed | {TAG_PATH + key: value for key, value in tags.items()}
        now = observed.settings | {TAG_PATH + key: value for key, value in observed.tags.items()}
        declared = self.spec.field_paths | self.spec.defaulted
        unwritten = declared - lag.history.resource.writes.keys()
        return any(before.get(path) != now.get(path) for path in unwritten)

    def conclude(
        self, ownership: Ownership, observed: Observed, steps: list[Step], tried: Tried, lag: Lag
    ) -> tuple[Ownership, Outcome]:
        """Returns the new ownership and the outcome. `steps` is what differed at the last read."""
        withheld = self._withheld(observed, lag)
        outcome = self._outcome(
            steps, tried, lag, [n for n in withheld if n in self.spec.defaulted]
        )
        if contested := lag.history.resource.contested():
            callers = " and ".join(lag.history.resource.blame.callers_of(contested))
            found = f"Change events name {callers}. Stop it" if callers else ""
            outcome.degraded[Degraded.CONTESTED] = (
                f"Something keeps changing {', '.join(contested)} back, so repairs are slowed. "
                f"{found or 'Find it in CloudTrail and stop it'}, "
                "or list the setting under unmanaged."
            )
        if withheld:
            outcome.degraded[Degraded.DEFAULT_NOT_APPLIED] = (
                f"Account {self.spec.account.name} has a default for {', '.join(withheld)} "
                "that could lose data or cut clients off on this existing resource, so it is not "
                "applied. Declare it in the spec, or list the field under unmanaged."
            )
        if outcome.inconclusive:
            return ownership, outcome
        differing = {path for step in steps for path in step.changes() or [step.name]}
        ownership = self._read(
            self.with_managed(ownership, self.desired.reset & differing), observed
        )
        others = marks.other_clusters(observed.tags, self.spec.options, lag.now.wall)
        ownership = ownership._replace(other_clusters=frozenset(others))
        ownership = self.defaults.record(ownership, {*differing, *withheld})
        if not any(self.is_grant_step(step.name) for step in steps):
            ownership = grants.after_matching_read(ownership, lag)
        left = lag.remaining(Happening.INHERITED)
        if lag.history.in_doubt and left and not outcome.problems:
            message = "AWS matches, but its reads may not yet show the last controller's writes."
            outcome.problems.append(NotYet(message, seconds=left))
        return ownership, outcome

    def without_detached(
        self, ownership: Ownership, steps: list[Step], lag: Lag
    ) -> tuple[Ownership, float]:
        """Forgets the attachments that are no longer wanted, once no read can be hiding one.

        Until then, it also returns how soon to look again.
        """
        wanted = self.spec.derived.attachments
        if steps or ownership.attachments == wanted:
            return ownership, 0
        left = lag.behind_writes()
        return (ownership if left else ownership._replace(attachments=wanted)), left

    def _was_done(self, name: str) -> bool:
        """Returns whether the last pass finished this step, for the same spec and resource."""
        states = {step["name"]: step["state"] for step in self.spec.obj.status.get("steps", ())}
        return self.was_converged and states.get(CREATE) == states.get(name, "Done") == "Done"

    def _prerequisites(self, step: Step) -> set[str]:
        """Returns the settings that the step would come after, had they still to be written."""
        settings = {setting.name: setting for setting in self.spec.provider.settings}
        everything = {name: Step(name) for name in settings} | {step.name: step}
        return set(settings[step.name].after(step.new, everything) if step.name != TAGS else ())

    def _outcome(self, steps: list[Step], tried: Tried, lag: Lag, withheld: list[str]) -> Outcome:
        problems = {s.name: s.error or tried.get(s.name) or _not_shown_yet(s, lag) for s in steps}
        if self.spec.obj.kind.denied_while_new and (left := lag.remaining(Happening.CREATED)):
            problems |= {
                name: NotYet(
                    f"AWS may not know the new resource yet. {error}", seconds=min(left, 5)
                )
                for name, error in problems.items()
                if error.reason is Stalled.ACCESS_DENIED
            }
        for name, shortfall in self.spec.derived.shortfalls.items():
            problems.setdefault(name, shortfall)
        if self.spec.ungranted:
            problems["grant"] = self.spec.ungranted
        names = dict.fromkeys([*(n for n in self.spec.step_names if n not in withheld), *problems])
        inconclusive = bool(problems) and all(
            isinstance(problem, INCONCLUSIVE) and name not in tried and self._was_done(name)
            for name, problem in problems.items()
        )
        return Outcome(
            [p.about(name) for name, p in problems.items() if not isinstance(p, Blocked)],
            steps=[step_status(name, problems.get(name)) for name in names],
            inconclusive=inconclusive,
        )

    def _read(self, ownership: Ownership, observed: Observed) -> Ownership:
        """Returns the ownership with the ARN, the grants and the settings that a read showed."""
        spec, field = self.spec, self.spec.obj.kind.grants
        if observed.tags.get(TOKEN_TAG) == self.desired.tags.get(TOKEN_TAG):
            ownership = ownership._replace(arn=observed.arn, url=observed.url or "")
        if field and field.name not in observed.errors:
            ownership = ownership._replace(grants=observed.grants)
        granting = (field.name, *field.depends_on) if field and spec.grants else ()
        return with_observed(ownership, spec.obj, observed, (*spec.declared, *granting), spec.tags)


def _not_shown_yet(step: Step, lag: Lag) -> Lagging:
    left = lag.since(lag.history.resource.last_write(step.changes()))
    soon = min(left, 0.25 * 2 ** min(lag.history.failures, 5))
    return Lagging("AWS took the change, and does not show it yet.", seconds=soon)
