"""Stands in for a cluster: the base's objects, with the status that they would have in one."""

from setpoint.controller.engine.checks.rules import Forbidden
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.options import Options
from setpoint.controller.engine.state.tokens import token_for
from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.offline import scene
from setpoint.controller.offline.overlay import Applied, Created, Write
from setpoint.controller.offline.rehearsal import Rehearsal
from setpoint.controller.offline.scene import Files
from setpoint.crds.base import FINALIZER, PAUSED, Json
from setpoint.crds.kinds import KINDS
from setpoint.crds.status import Stalled, Status
from setpoint.providers.contract import Cloud
from setpoint.providers.errors import ProviderError
from setpoint.providers.state import TAG_PATH, TOKEN_TAG

_OWNS_NOTHING = (
    Stalled.ALREADY_EXISTS,
    Stalled.OWNED_BY_OTHER,
    Stalled.NAME_TAKEN,
    Stalled.NOT_FOUND,
    Stalled.INVALID_SPEC,
)


async def as_applied(
    base: Files, cloud: Cloud, options: Options
) -> tuple[dict[ObjectKey, Json], dict[ObjectKey, ProviderError]]:
    """Returns the base's objects with their status, and why the resources of some are unknown."""
    cluster = scene.Scene(now=lambda: 0)  # They are older than every object that is added.
    await scene.add_namespaces(cluster, base)
    await scene.apply(cluster, base, {})
    keys = [key for key in base if key.kind in KINDS]
    for key in keys:  # What is paused today was applied before that.
        patch = {"annotations": {PAUSED: None}, "finalizers": [FINALIZER]}
        await cluster.patch(key, {"metadata": patch})
    rehearsal = Rehearsal(cluster, {}, cloud, options)
    await rehearsal.run(keys)

    # A connection carries no proof of its owner. One that the base declares is taken to be its own.
    refused = [
        obj
        for obj in rehearsal.cache.objects(keys)
        if obj.reason("Stalled") == Stalled.ALREADY_EXISTS
    ]
    for obj in (obj for obj in refused if obj.kind.is_connection):
        status = obj.status | {"token": token_for(options.cluster_name, obj.key)}
        await cluster.replace_status(obj.key, obj.envelope | {"status": status})
    await rehearsal.run(obj.key for obj in refused)

    objects, doubts = {}, {}
    for obj in rehearsal.cache.objects(base):
        metadata = obj.metadata | {"annotations": scene.strings(base[obj.key], "annotations")}
        trace = rehearsal.traces.get(obj.key)
        objects[obj.key] = obj.raw | {
            "metadata": metadata,
            "status": _status(obj, trace.writes) if trace else {},
        }
        problems = trace.result.outcome.problems if trace and trace.result.outcome else []
        # A rule refuses a resource only once it is known not to be the object's.
        problem = next((error for error in problems if not isinstance(error, Forbidden)), None)
        if problem and not obj.ownership.claimed and not _owns_nothing(obj, problem):
            doubts[obj.key] = problem
    return objects, doubts


def _owns_nothing(obj: Object, problem: ProviderError) -> bool:
    """Returns whether the resource is known by name, and AWS shows that it is not the object's."""
    # The same namespace and name under another cluster's tag points to a wrong flag.
    is_misaimed = "--cluster-name" in str(problem)
    return problem.reason in _OWNS_NOTHING and bool(obj.ownership.name) and not is_misaimed


def _status(obj: Object, writes: list[Write]) -> Status:
    """Returns the status that a base's object would have in a cluster today."""

    def acquires(write: Write) -> bool:
        tags = isinstance(write, Applied) and TAG_PATH + TOKEN_TAG in write.step.changes()
        return tags or isinstance(write, Created)

    if any(map(acquires, writes)):  # AWS shows that it has not happened yet.
        return {}
    # A setting whose reference leaves the files is blocked here, though it is not in the cluster.
    declared = {name for name in obj.kind.settings if obj.spec.get(name) is not None}
    ownership = obj.ownership
    return (
        obj.status | ownership._replace(managed=ownership.managed | declared).to_status()
        if ownership.claimed
        else obj.status
    )
