"""Which controllers are alive, and what they watch, as their Leases tell."""

import asyncio
import time
from collections.abc import Callable

from setpoint.controller.cli.common.cluster import unless_forbidden
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.kube import lease
from setpoint.controller.kube.api import KubeApi
from setpoint.controller.kube.keys import LEASE, ObjectKey, collection_path
from setpoint.controller.kube.times import moment_of
from setpoint.controller.runtime.installation import RELEASE_ANNOTATION, WatchScope
from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.crds.release import UNMARKED

USUAL_NAMESPACE = "setpoint-system"
OURS = {"labelSelector": ",".join(map("=".join, lease.LABELS.items()))}
HIDDEN = (
    "You may not list the controller's Lease, so it is not known whether one is alive. "
    "Pass --leader-namespace, or ask for your group in the chart's rbac.leaseReaders."
)
_LONGER_THAN_A_RENEWAL_SECONDS = 3


@frozen
class Leader:
    key: ObjectKey
    holder: str
    scope: WatchScope
    renewed_at: float
    live: bool
    release: str

    def watches(self, namespace: str) -> bool:
        return not self.scope.namespaces or namespace in self.scope.namespaces

    def serves(self, obj: Object) -> bool:
        """Returns whether this controller is sure to work on the object.

        An Account is in no namespace, so only a cluster-wide controller is sure to serve it.
        """
        obj = obj.subject
        return self.watches(obj.key.namespace) and self.scope.selector.matches(obj.labels)

    @property
    def work(self) -> str:
        where = ", ".join(self.scope.namespaces) or "every namespace"
        return f"{where} with {selector}" if (selector := str(self.scope.selector)) else where


@frozen
class Leaders:
    every: list[Leader]
    visible: bool
    """False if the caller's rights may hide the ones that matter."""

    @property
    def live(self) -> list[Leader]:
        return [leader for leader in self.every if leader.live]

    def serving(self, obj: Object) -> list[Leader]:
        return [leader for leader in self.live if leader.serves(obj)]

    def may_serve(self, obj: Object) -> bool:
        """Whether any live controller works on the object.

        One that watches only some namespaces still counts for an Account that has a status.
        """
        if obj.subject.key.namespace or not obj.seen:
            return bool(self.serving(obj))
        return any(leader.scope.selector.matches(obj.labels) for leader in self.live)


async def search(
    api: KubeApi, path_in: Callable[[str], str], namespace: str | None
) -> list[Json] | None:
    """Lists the objects with Setpoint's label wherever the caller may. None means nowhere."""
    everywhere = await unless_forbidden(api.items(path_in(""), OURS))
    if everywhere is not None:
        return everywhere
    places = [namespace] if namespace else sorted({USUAL_NAMESPACE, api.default_namespace})
    lists = [await unless_forbidden(api.items(path_in(place), OURS)) for place in places]
    found = [item for items in lists for item in items or ()]
    # An empty list of one's own namespace says nothing about the others.
    return found if found or None not in lists else None


def _leader(record: Json, earlier: Json | None) -> Leader:
    spec = record.get("spec", {})
    holder = spec.get("holderIdentity") or ""
    renewed_at = moment_of(spec.get("renewTime") or record["metadata"]["creationTimestamp"])
    fresh = abs(time.time() - renewed_at) < spec.get("leaseDurationSeconds", lease.DURATION_SECONDS)
    live = bool(holder) and (fresh or earlier not in (None, spec))
    release = record["metadata"].get("annotations", {}).get(RELEASE_ANNOTATION, UNMARKED)
    return Leader(
        ObjectKey.of(LEASE, record),
        holder,
        WatchScope.annotated_on(record),
        renewed_at,
        live,
        release,
    )


async def find_leaders(api: KubeApi, namespace: str | None) -> Leaders:
    async def read(earlier: dict[ObjectKey, Json]) -> tuple[Leaders, dict[ObjectKey, Json]]:
        records = await search(api, lambda place: collection_path(LEASE, place), namespace)
        specs = {ObjectKey.of(LEASE, record): record.get("spec", {}) for record in records or ()}
        every = [_leader(r, earlier.get(ObjectKey.of(LEASE, r))) for r in records or ()]
        return Leaders(every, visible=records is not None), specs

    leaders, specs = await read({})
    if not leaders.live and any(leader.holder for leader in leaders.every):
        # This machine's clock may be wrong. A Lease that changes is alive whatever it says.
        await asyncio.sleep(_LONGER_THAN_A_RENEWAL_SECONDS)
        leaders, _ = await read(specs)
    return leaders
