"""Lets a plan show the edit of a paused object.

The edit takes effect at `setpoint resume`, which goes through no plan, so this is the only chance
to mark it. A paused object that the change leaves alone stays paused, with whatever drift it has.
"""

from collections.abc import Iterable, Iterator, Mapping

from setpoint.controller.engine.state.objects import Object
from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.offline.rehearsal import Rehearsal
from setpoint.crds.base import PAUSED, Json
from setpoint.crds.kinds import KINDS


async def resume_edited(
    rehearsal: Rehearsal, applied: Iterable[ObjectKey], before: Mapping[ObjectKey, Json]
) -> set[ObjectKey]:
    """Ends the pause of each new or edited object, and of its Account. Returns those resumed."""
    resumed = set()
    for obj in list(rehearsal.cache.objects(key for key in applied if key.kind in KINDS)):
        if obj.key not in before or obj.generation != Object(obj.key, before[obj.key]).generation:
            resumed |= {one.key for one in rehearsal.cache.objects(_pausers(obj)) if one.paused}
    for key in resumed:
        await rehearsal.cluster.patch(key, {"metadata": {"annotations": {PAUSED: None}}})
    return resumed


def notes_on(obj: Object, resumed: set[ObjectKey]) -> Iterator[str]:
    for key in filter(resumed.__contains__, _pausers(obj)):
        yield f"{key} is paused. What is shown happens after `setpoint resume {key.as_arguments}`."


def _pausers(obj: Object) -> list[ObjectKey]:
    """Returns the objects whose pause would stop this one."""
    return [obj.key, obj.account_key] if obj.key.namespace else [obj.key]
