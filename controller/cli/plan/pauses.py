"""Lets a plan show the edit of a paused object.

The edit takes effect at `setpoint resume`, which goes through no plan, so this is the only chance
to mark it. Any other pause stays, so that drift which is wanted for now shows in no plan.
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
    """Ends the pauses of each object that is new or edited, or whose Account is.

    Returns the objects and Accounts that were resumed.
    """
    cache, resumed = rehearsal.cache, set[ObjectKey]()
    objects = list(cache.objects(key for key in applied if key.kind in KINDS))
    edited = {
        obj.key
        for obj in objects
        if obj.key not in before or obj.generation != Object(obj.key, before[obj.key]).generation
    }
    for keys in filter(edited.intersection, map(_pausers, objects)):
        resumed.update(one.key for one in cache.objects(keys) if one.paused)
    for key in resumed:
        await rehearsal.cluster.patch(key, {"metadata": {"annotations": {PAUSED: None}}})
    return resumed


def notes_on(obj: Object, resumed: set[ObjectKey]) -> Iterator[str]:
    for key in filter(resumed.__contains__, _pausers(obj)):
        yield f"{key} is paused. What is shown happens after `setpoint resume {key.as_arguments}`."


def _pausers(obj: Object) -> list[ObjectKey]:
    """Returns the objects whose pause would stop this one."""
    return [obj.key, obj.account_key] if obj.key.namespace else [obj.key]
