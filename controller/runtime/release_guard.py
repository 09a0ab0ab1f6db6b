"""Keeps a controller from writing while the installed CRDs are another release's.

Under older CRDs the API server drops the status fields that it relies on. Under newer ones, objects
have fields and defaults that it does not know, such as a delay before a deletion.

A CRD that is missing is no other release's. So a controller carries on while its CRDs are deleted,
which lets it release the objects and retain their resources.
"""

import asyncio

import structlog

from setpoint.controller.kube.api import KubeApi
from setpoint.controller.kube.api_cluster import ApiCluster
from setpoint.controller.kube.errors import APPLY_CRDS, KubeError
from setpoint.controller.kube.informer import Collection, Informer
from setpoint.controller.kube.keys import CRD, ObjectKey
from setpoint.controller.kube.store import Store, Stored
from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.crds.kinds import KINDS
from setpoint.crds.release import RELEASE
from setpoint.crds.schema import release_of

log = structlog.get_logger()


class ReleaseChanged(Exception):
    """The CRDs became another release's while the controller ran."""


class ReleaseGuard:
    """Follows the CRDs. Its `informers` must be listed, and then kept running."""

    def __init__(self, api: KubeApi, watch_seconds: int) -> None:
        store = Store()
        store.listeners.append(self._note)
        self.informers = [
            Informer(api, store, Collection(CRD, name=kind.crd_name), watch_seconds)
            for kind in KINDS.values()
        ]
        self._others: dict[str, str] = {}
        """The release of each CRD that is not of this one."""
        self._revisions: dict[str, tuple[str, int]] = {}
        self._changed = asyncio.Event()

    @property
    def problem(self) -> str | None:
        """Says why nothing may be written, with the cure. None if all is well."""
        if not self._others:
            return None
        kinds = ", ".join(sorted(name.partition(".")[0] for name in self._others))
        releases = " and ".join(sorted(set(self._others.values())))
        return (
            f"This controller is release {RELEASE}, and the CRDs of {kinds} are from {releases}, "
            "so it writes nothing. Finish the upgrade or the rollback: run the CRDs' release, or "
            f"{APPLY_CRDS}."
        )

    async def wait_for_own_release(self) -> None:
        while problem := self.problem:
            log.error("waiting for this release's CRDs", phase="start", message=problem)
            while self.problem == problem:
                await self._next_change()

    async def raise_on_other_release(self) -> None:
        while not self.problem:
            await self._next_change()
        raise ReleaseChanged(self.problem)

    def has_seen(self, metadata: Json) -> bool:
        """Whether the watch has brought this revision of a CRD."""
        return self._revisions.get(metadata["name"]) == _revision(metadata)

    async def _next_change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    def _note(self, key: ObjectKey, _: Stored | None, new: Stored | None) -> None:
        self._others.pop(key.name, None)
        if new:
            crd = new.parse()
            self._revisions[key.name] = _revision(crd["metadata"])
            if (release := release_of(crd)) != RELEASE:
                self._others[key.name] = release
        self._changed.set()


@frozen
class GuardedCluster(ApiCluster):
    """Fails the engine's uncached look at a CRD if the guard's watch lags behind it.

    That look comes before every delete in AWS, so none happens under another release's CRDs.
    """

    guard: ReleaseGuard

    async def get_metadata(self, key: ObjectKey) -> Json | None:
        found = await super().get_metadata(key)
        is_staying = key.kind == CRD and found and "deletionTimestamp" not in found
        if found and is_staying and not self.guard.has_seen(found):
            raise KubeError(409, f"{key} has changed, and may be another release's")
        return found


def _revision(metadata: Json) -> tuple[str, int]:
    return metadata["uid"], metadata["generation"]
