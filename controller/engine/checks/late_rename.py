"""The late-rename stage: reports a `renamedFrom` that came after the object got its own resource.

An object never swaps its resource, since both may hold data by then. It goes on managing its own,
and is not Ready, because its spec asks for the other.
"""

from setpoint.controller.engine.inputs import succession
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.outcome import Outcome
from setpoint.crds.status import Stalled
from setpoint.providers.errors import Permanent


def report_late_rename(p: Pass, outcome: Outcome) -> None:
    if not p.obj.renamed_from:
        return
    for other in succession.linked(p.obj, p.cache, excluding=p.obj.key):
        if succession.asks_too_late(p.obj, deleted := other.subject, p.cache):
            own, theirs = p.obj.ownership.name, deleted.ownership.name
            # With no delay, the old resource would be deleted as soon as this object has gone.
            delay = f"set deletionDelaySeconds: 86400 on {deleted.key}, then "
            first = "" if other.is_pending_deletion else delay
            message = (
                f"spec.renamedFrom: this object has {own} already, so it cannot take {theirs}, "
                f"whose deletion waits. To get {theirs}, {first}"
                "delete this object with deletionPolicy: Retain and apply it again. "
                f"To keep {own}, undo the edit of renamedFrom."
            )
            outcome.add_problem(Permanent(Stalled.TARGET_CHANGED, message))
            return
