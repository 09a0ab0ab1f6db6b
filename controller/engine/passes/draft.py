"""The status that a pass builds up, before it is stored."""

from dataclasses import dataclass, field
from typing import cast

from setpoint.controller.engine.inputs.resolve import CREATE
from setpoint.controller.engine.state.clock import Now
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.outcome import Outcome, conditions, steps_done
from setpoint.controller.engine.state.ownership import Ownership, without_empty
from setpoint.controller.kube.times import stamp
from setpoint.crds.base import Json
from setpoint.crds.status import BrokenRule, Drift, Status, StepStatus
from setpoint.providers.errors import NotYet, Permanent, ProviderError

DELETE = "delete"
"""The name of a deleted object's step."""


@dataclass
class Draft:
    """The parts of status that change in the course of a pass."""

    obj: Object
    """As it was when the pass began."""
    ownership: Ownership
    step_names: list[str]
    inputs_hash: str
    last_drift: Drift | None
    purged_objects: int
    broken_rules: list[BrokenRule] = field(default_factory=list)
    refusal: Permanent | None = None
    """All that the Account's rules refuse in the spec, as one error."""
    strays: list[Json] = field(default_factory=list)
    held_back: bool = False
    """For a PendingDeletion: something keeps it from going on, or would if it were due."""
    left: list[str] = field(default_factory=list)
    """For each resource that was to be removed and stays, why. Only `plan` shows it."""
    unowned: set[tuple[str, str]] = field(default_factory=set)
    """The kind and name of each resource that the spec names, and that has no object."""

    @classmethod
    def of(cls, obj: Object) -> "Draft":
        step_names = [DELETE if obj.terminating else CREATE] if obj.kind.identity else []
        ownership, status = obj.subject.ownership, obj.status
        recreated = ownership.recreated_at_generation
        if recreated and (obj.has_new_reconcile_request or recreated != obj.generation):
            ownership = ownership._replace(recreated_at_generation=0)
        counted = status.get("purgedObjects", 0)
        draft = cls(obj, ownership, step_names, obj.inputs_hash, status.get("lastDrift"), counted)
        draft.held_back = obj.seen and status.get("heldBack", False)
        draft.broken_rules = status.get("brokenRules", [])
        draft.strays = cast(Json, status).get(obj.kind.members.name, []) if obj.kind.members else []
        return draft

    @property
    def inputs_unchanged(self) -> bool:
        """Whether the spec, and what it takes from other objects, are as in the last pass."""
        return self.obj.seen and self.inputs_hash == self.obj.inputs_hash

    def unplanned_steps(self) -> list[StepStatus]:
        """Returns the steps of a pass that has no plan yet. At most the create is done."""
        exists = bool(self.ownership.arn)
        if self.inputs_unchanged and exists and not self.obj.terminating:
            return self.obj.status.get("steps", [])
        return [
            {"name": name, "state": "Done" if name == CREATE and exists else "Pending"}
            for name in self.step_names
        ]

    def status(self, base: Status, steps: list[StepStatus]) -> Status:
        """Returns the whole status, with the conditions of `base`."""
        status = self.ownership.to_status()
        status.update(
            {
                "observedGeneration": base.get("observedGeneration", 0),
                "conditions": base.get("conditions", []),
                "lastHandledReconcileAt": self.obj.status.get("lastHandledReconcileAt", ""),
                "inputsHash": self.inputs_hash,
                "purgedObjects": self.purged_objects,
                "heldBack": self.held_back,
                "brokenRules": self.broken_rules,
                "accessedBy": self.obj.status.get("accessedBy", []),
                "accessedByCount": self.obj.status.get("accessedByCount", 0),
                "steps": steps,
                "progress": f"{steps_done(steps)}/{len(steps)}" if steps else "",
            }
        )
        if self.last_drift:
            status["lastDrift"] = self.last_drift
        if members := self.obj.kind.members:
            cast(Json, status)[members.name] = self.strays
        return without_empty(status)

    def to_write_ahead(self, stored: Object, doing: NotYet, now: Now) -> Status | None:
        """Returns the status to store before an AWS write, or None if a crash loses nothing."""
        if (self.ownership.unread(), self.inputs_hash) == (
            stored.ownership.unread(),
            stored.inputs_hash,
        ):
            return None
        if stored.seen and not stored.ready and self.inputs_unchanged:
            # A retry keeps its reason, so that Stalled does not flap.
            return self.status(stored.status, stored.status.get("steps", []))
        base = self.conditions(stored, doing, Outcome(), now)
        return self.status(base, self.unplanned_steps())

    def conditions(
        self, stored: Object, problem: ProviderError | None, outcome: Outcome, now: Now
    ) -> Status:
        found = conditions(
            stored.status,
            self.obj.generation,
            problem,
            outcome.ready,
            outcome.degraded,
            stamp(now.wall),
            outcome.message,
        )
        return {"observedGeneration": self.obj.generation, "conditions": found}
