"""What a plan says."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.frozen import frozen
from setpoint.crds.status import BrokenRule
from setpoint.providers.errors import ProviderError
from setpoint.providers.state import Risk


class Action(StrEnum):
    CREATE = "create"
    ADOPT = "adopt"
    CHANGE = "change"
    REPLACE = "replace"
    DELETE = "delete"
    RETAIN = "retain"
    REFUSE = "refuse"
    NONE = "none"


@frozen
class Change:
    field: str
    action: Literal["set", "reset", "grant", "withdraw"]
    old: Any
    new: Any
    risk: Risk | None = None


@dataclass
class Entry:
    """One object's part of the plan."""

    key: ObjectKey
    source: str | None = None
    """File and line, unless it is only in the cluster."""
    action: Action = Action.NONE
    resource: str | None = None
    """Its name in AWS, or what a subscription connects. Never an endpoint that may be secret."""
    region: str | None = None
    account_id: str | None = None
    risk: Risk | None = None
    """Of the action itself."""
    due_at: str | None = None
    """When a deletion that is delayed takes place."""
    changes: list[Change] = field(default_factory=list)
    problems: list[ProviderError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    """What its status would warn of, beside the rules."""
    broken_rules: list[BrokenRule] = field(default_factory=list)
    """Those that are refused are among the problems too."""

    @property
    def risks(self) -> list[Risk]:
        found = {self.risk, *(change.risk for change in self.changes)}
        return [risk for risk in Risk if risk in found]

    @property
    def changes_aws(self) -> bool:
        """Whether it changes AWS, or a guard of what is there."""
        return self.action not in (Action.NONE, Action.RETAIN, Action.REFUSE)

    @property
    def worth_showing(self) -> bool:
        return self.action is not Action.NONE or bool(
            self.notes or self.cautions or self.broken_rules
        )


@dataclass
class Plan:
    cluster_name: str
    cluster: str | None
    """The API server's address, if one was read."""
    has_base: bool
    entries: list[Entry]
    notes: list[str]

    @property
    def actions(self) -> Counter[Action]:
        return Counter(entry.action for entry in self.entries)

    @property
    def exit_status(self) -> int:
        if any(entry.problems for entry in self.entries):
            return 1
        return 2 if any(entry.changes_aws for entry in self.entries) else 0
