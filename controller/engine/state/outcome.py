"""What a pass found, and the conditions and delays that follow from it. All pure."""

import random
from dataclasses import dataclass, field

from setpoint.controller.engine.state.objects import Object, condition
from setpoint.crds.status import (
    Condition,
    Degraded,
    Ready,
    Reconciling,
    Stalled,
    Status,
    StepState,
    StepStatus,
)
from setpoint.providers.errors import INCONCLUSIVE, NotYet, Permanent, ProviderError, Transient

_LONGEST_MESSAGE = 4000
_FIRST_RETRY_SECONDS = 0.25
_FIRST_SLOW_RETRY_SECONDS = 15
_LONGEST_RETRY_SECONDS = 120
_WOKEN_BY_EVENTS = (Reconciling.WAITING_FOR_REFERENCE, Reconciling.IN_USE)
_READY_MESSAGES = {
    Ready.CONVERGED: "AWS was read back, and matches the spec.",
    Ready.OBSERVED: "The resource exists. It is observed, and never written.",
}


class Blocked(NotYet):
    """A step is not tried, because one that must go before it has failed."""

    def __init__(self, blocker: str) -> None:
        super().__init__(f"It waits for {blocker}, which must go first.")


class Unwatched(NotYet):
    """A wait for an object whose changes wake nobody, so it is retried like a wait for AWS."""


@dataclass
class Outcome:
    problems: list[ProviderError] = field(default_factory=list)
    """With none, the object is Ready."""
    ready: Ready = Ready.CONVERGED
    message: str = ""
    """For Ready, where its reason has no fixed one."""
    steps: list[StepStatus] | None = None
    """None if the pass did not get as far as a plan."""
    degraded: dict[Degraded, str] = field(default_factory=dict)
    inconclusive: bool = False
    """Nothing was found wrong, but not everything could be confirmed."""
    look_again_in: float | None = None
    differing: list[str] = field(default_factory=list)
    """In `Observe` mode, the field paths where AWS differs from the spec."""
    unchecked: list[ProviderError] = field(default_factory=list)
    """In `Observe` mode, why some declared settings could not be compared."""
    strays_to_remove: list[str] = field(default_factory=list)
    """The ARNs of the members that a later pass will remove, unless an object claims them."""
    measured: dict[str, float] = field(default_factory=dict)
    """The values of the measures that the pass took, by name."""

    @property
    def paused(self) -> bool:
        return Degraded.PAUSED in self.degraded

    def look_again_within(self, *waits: float) -> None:
        """Brings the next check forward to the shortest of these waits. One of 0 is none."""
        if due := [wait for wait in waits if wait]:
            self.look_again_in = min(*due, self.look_again_in or due[0])

    def add_problem(self, problem: ProviderError) -> None:
        """Adds something that was found wrong, so the last status can no longer stand."""
        self.problems.append(problem)
        self.inconclusive = False

    def note_failed_check(self, error: ProviderError) -> None:
        """Reports a read that failed, and leaves `Ready` as it is."""
        self.degraded[Degraded.CHECK_FAILED] = f"The last check failed. {error}"

    @classmethod
    def failed(cls, problem: ProviderError) -> "Outcome":
        return cls([problem], inconclusive=isinstance(problem, INCONCLUSIVE))

    @classmethod
    def while_paused(cls, obj: Object, message: str) -> "Outcome":
        """Returns the outcome of a pass that a pause has stopped."""
        doing = Reconciling.UPDATING if obj.ownership.arn else Reconciling.CREATING
        if obj.subject.terminating:
            doing, message = Reconciling.DELETING, f"{message} Its deletion then goes on."
        waiting = NotYet(message, doing)
        return cls([waiting], degraded={Degraded.PAUSED: message}, inconclusive=True)

    @property
    def problem(self) -> ProviderError | None:
        """The one to report: what needs a person, then what failed, then what waits."""
        return min(
            self.problems,
            key=lambda p: (not isinstance(p, Permanent), not isinstance(p, Transient)),
            default=None,
        )


def _bounded(message: object) -> str:
    text = str(message)
    return text if len(text) <= _LONGEST_MESSAGE else f"{text[: _LONGEST_MESSAGE - 3]}..."


def step_status(name: str, problem: ProviderError | None = None) -> StepStatus:
    if problem is None:
        return {"name": name, "state": "Done"}
    state: StepState = "Failed"
    if isinstance(problem, NotYet):
        blocked = isinstance(problem, Blocked) or problem.reason in _WOKEN_BY_EVENTS
        state = "Blocked" if blocked else "Pending"
    return {"name": name, "state": state, "message": _bounded(problem)}


def steps_done(steps: list[StepStatus]) -> int:
    return sum(step["state"] == "Done" for step in steps)


def past_deadline(problem: ProviderError, deadline: float) -> Permanent:
    return Permanent(
        Stalled.PROGRESS_DEADLINE_EXCEEDED,
        f"No progress for {deadline:g} s ({problem.reason}); still trying. {problem}",
    )


def conditions(
    before: Status,
    generation: int,
    problem: ProviderError | None,
    ready: Ready,
    degraded: dict[Degraded, str],
    now: str,
    ready_message: str = "",
) -> list[Condition]:
    """Returns the conditions for a pass's result. One that stays as it was keeps its time."""

    def make(condition_type: str, holds: bool, reason: str, message: str) -> Condition:
        old = condition(before, condition_type)
        unchanged = old is not None and (old["status"] == "True") == holds
        return {
            "type": condition_type,
            "status": "True" if holds else "False",
            "reason": str(reason),
            "message": message,
            "observedGeneration": generation,
            "lastTransitionTime": old["lastTransitionTime"] if old and unchanged else now,
        }

    if problem is None:
        found = [make("Ready", True, ready, ready_message or _READY_MESSAGES[ready])]
    else:
        cause = "Stalled" if isinstance(problem, Permanent) else "Reconciling"
        said = problem.reason, _bounded(problem)
        found = [make("Ready", False, *said), make(cause, True, *said)]
    if first := next((reason for reason in Degraded if reason in degraded), None):
        found.append(make("Degraded", True, first, _bounded(degraded[first])))
    return found


def retry_delay(problem: ProviderError, failures: int, interval: float) -> float:
    """Returns the seconds until a retry: exponential, with jitter and a cap.

    What needs a person is retried too, slowly.
    """
    if problem.reason in _WOKEN_BY_EVENTS and not isinstance(problem, Unwatched):
        return jittered(interval)
    slow = isinstance(problem, Permanent)
    first, cap = (
        (_FIRST_SLOW_RETRY_SECONDS, interval)
        if slow
        else (_FIRST_RETRY_SECONDS, min(interval, _LONGEST_RETRY_SECONDS))
    )
    backoff: float = min(cap, first * 2 ** min(failures, 30)) * random.uniform(0.7, 1)
    known = problem.seconds if isinstance(problem, NotYet) else None
    return backoff if known is None else known


def jittered(interval: float) -> float:
    return interval * random.uniform(0.9, 1)
