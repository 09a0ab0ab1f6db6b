"""What the stages ask of a proof of ownership, and what it can answer."""

from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import Protocol

from setpoint.controller.engine.inputs.resolve import ResolvedSpec
from setpoint.controller.engine.lifecycle.observe import Snapshot
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.lag import Lag
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.options import Options
from setpoint.controller.engine.state.ownership import Ownership
from setpoint.crds.frozen import frozen
from setpoint.crds.status import Stalled
from setpoint.providers.errors import NotYet, Permanent
from setpoint.providers.state import Observed, Step


class Verdict(Enum):
    CREATE = auto()
    OURS = auto()
    ADOPT = auto()
    INHERIT = auto()
    """It was this object's under another name."""


class Outranked(Permanent):
    """An older object stands for the same connection. This one inherits it when that one goes."""

    def __init__(self, senior: Object) -> None:
        message = f"{senior.key} is older, and stands for the same resource. Delete one of the two."
        super().__init__(Stalled.OWNED_BY_OTHER, message)
        self.adopted = senior.ownership.adopted


@frozen
class Leave:
    """The object is done with the resource, and deletes nothing."""

    why: str
    """It completes the sentence "The resource ..."."""


class Proof(Protocol):
    """Every method is pure."""

    def describe(self, spec: ResolvedSpec) -> str:
        """Returns how a sentence about the resource starts."""

    def denies_claim(self, observed: Observed, token: str) -> bool:
        """Returns whether this read shows that the resource is not the token's."""

    def judge(
        self, spec: ResolvedSpec, ownership: Ownership, seen: Snapshot, cache: Cache
    ) -> Verdict:
        """Says how the object comes to have the resource. Raises Permanent if it may not."""

    def check_observable(
        self, spec: ResolvedSpec, observed: Observed, seen: Snapshot, cache: Cache
    ) -> None:
        """Raises Permanent if the object may not look at the resource."""

    def claim_step(self, spec: ResolvedSpec, observed: Observed, renamed: bool) -> Step | None:
        """Returns the write that makes an existing resource the object's, if it takes one."""

    def claim_unsure(self, ownership: Ownership, lag: Lag) -> NotYet | None:
        """Returns a wait while someone else may have claimed the resource at the same moment."""

    def why_not_ours(
        self, obj: Object, ownership: Ownership, seen: Snapshot, lag: Lag, options: Options
    ) -> Leave | None:
        """Says why a resource that exists is not the deleted object's to delete."""

    def tags_with_marks(self, seen: Snapshot) -> Iterable[Mapping[str, str]]:
        """Returns the tags whose marks say which clusters manage the resource."""

    def wanted_by_others(
        self, obj: Object, ownership: Ownership, seen: Snapshot, cache: Cache, options: Options
    ) -> Leave | NotYet | None:
        """Says whether another object has taken the resource, or may be about to."""


def already_exists(what: str, or_else: str) -> Permanent:
    cure = f"Set adopt: true to take it over, or {or_else}."
    return Permanent(Stalled.ALREADY_EXISTS, f"{what} already exists, and has no owner. {cure}")
