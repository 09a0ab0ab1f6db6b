"""Supplies the stand-ins for the files before they are applied, and for objects that come later."""

import asyncio
from collections.abc import Callable, Mapping

from setpoint.controller.kube.cluster import Cluster
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import NAMESPACE, ObjectKey
from setpoint.controller.kube.store import Store, Stored
from setpoint.controller.local.dev.backend import Place
from setpoint.controller.local.dev.stand_ins.objects import LABEL, StandInObjects
from setpoint.controller.local.dev.stand_ins.resources import StandInResources
from setpoint.controller.local.dev.stand_ins.workloads import Workloads
from setpoint.controller.offline.stand_ins.declared import valid_objects
from setpoint.controller.offline.stand_ins.objects import StandIn, missing_objects, open_account
from setpoint.crds.access import ACCESS
from setpoint.crds.account import ACCOUNT, DEFAULT_ACCOUNT
from setpoint.crds.base import API_VERSION, Json
from setpoint.crds.kinds import KINDS

_DEFAULT_ACCOUNT = ObjectKey(ACCOUNT.name, "", DEFAULT_ACCOUNT)
_POLL_SECONDS = 0.5


class Supplier:
    """Works out which stand-ins are missing from the files and from `store`, and makes them.

    With `expects_arrivals`, kubectl or Helm may bring more at any time. The default Account and
    what an Access needs are then there in advance, so that such an object is never Stalled first.
    """

    def __init__(
        self,
        cluster: Cluster,
        store: Store,
        place: Place,
        note: Callable[[str], None],
        *,
        expects_arrivals: bool,
    ) -> None:
        self._store, self._note, self._expects_arrivals = store, note, expects_arrivals
        self.objects = StandInObjects(cluster)
        self.resources = StandInResources(place, note)
        self._workloads = Workloads(place, note)
        self._files: Mapping[ObjectKey, Json] = {}
        self._supplied_for: object = None
        self._gone: dict[ObjectKey, Json] = {}
        """The user's deleted objects. What names them dangles, as in production."""
        store.listeners.append(self._note_deletion)
        self.lock = asyncio.Lock()
        """Hold it from `supply` until the files are applied."""

    async def supply(self, files: Mapping[ObjectKey, Json]) -> None:
        """Makes the stand-ins for `files`, the manifests of Setpoint's kinds and of Namespaces."""
        self._files = files
        for key in files:
            await self.objects.withdraw(key)
        self._supplied_for = self._arrival_versions()
        bodies = self._outside_the_files() | dict(files)
        stand_ins = missing_objects(bodies, gone=self._gone)
        if self._expects_arrivals and _DEFAULT_ACCOUNT not in {
            *bodies,
            *(s.key for s in stand_ins),
        }:
            body = {"apiVersion": API_VERSION, "kind": ACCOUNT.name, "spec": open_account()}
            body["metadata"] = {"name": DEFAULT_ACCOUNT}
            stand_ins.append(StandIn(_DEFAULT_ACCOUNT, body))
        bodies |= {stand_in.key: stand_in.body for stand_in in stand_ins}
        await self._supply_workloads(bodies)
        await self.resources.supply(self._gone | bodies)
        for stand_in in stand_ins:
            try:
                if await self.objects.put(stand_in) and stand_in.note:
                    self._note(stand_in.note)
            except KubeError as error:
                if error.status == 0:
                    raise
                self._note(f"Nothing can stand in for {stand_in.key}: {error}")

    async def follow(self) -> None:
        """Supplies again once the objects outside the files have changed and come to rest.

        The pause lets a release's own objects arrive before any gets a stand-in in its way.
        """
        before = self._arrival_versions()
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            async with self.lock:
                now = self._arrival_versions()
                if now == before != self._supplied_for:
                    await self.supply(self._files)
                await self.resources.make_waiting()
            before = now

    def _note_deletion(self, key: ObjectKey, old: Stored | None, new: Stored | None) -> None:
        if old and not new and key.kind in KINDS and KINDS[key.kind].identity:
            body = old.parse()
            if LABEL not in body["metadata"].get("labels", ()):
                self._gone[key] = body

    def _outside_the_files(self) -> dict[ObjectKey, Json]:
        """The cluster's objects that are neither in the files nor stand-ins."""
        named = {ObjectKey(NAMESPACE, "", key.namespace) for key in self._files}
        return {
            key: obj
            for key in self._store.keys()  # noqa: SIM118
            if key not in self._files and key not in named
            if (obj := self._store.get(key)) and not self.objects.is_ours(key, obj)
        }

    def _arrival_versions(self) -> object:
        return {
            key: (obj["metadata"]["uid"], obj["metadata"].get("generation"))
            for key, obj in self._outside_the_files().items()
            if key.kind in KINDS
        }

    async def _supply_workloads(self, bodies: Mapping[ObjectKey, Json]) -> None:
        kinds = ACCOUNT.name, ACCESS.name
        valid = valid_objects({key: body for key, body in bodies.items() if key.kind in kinds})
        accounts, accesses = ([v.spec for v in valid.values() if v.key.kind == k] for k in kinds)
        if accesses or self._expects_arrivals:  # Loading IAM and EKS takes the local AWS a while.
            await asyncio.to_thread(self._workloads.supply, accounts, accesses)
