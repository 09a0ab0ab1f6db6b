"""The only writes to Setpoint's own objects: status, the finalizer, and PendingDeletions."""

from setpoint.controller.engine.state.context import Context
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.base import FINALIZER, Json
from setpoint.crds.status import Stalled, Status
from setpoint.providers.errors import Permanent

_REFUSALS = (400, 403, 422)  # What RBAC and admission policies answer with.


class StatusWriter:
    """Makes one pass's writes. Each is guarded by `resourceVersion`, and updates the cache."""

    def __init__(self, context: Context, obj: Object) -> None:
        self._context, self._key, self._uid = context, obj.key, obj.uid
        self.stored = obj
        """The object as the cluster last returned it."""

    async def write(self, status: Status) -> None:
        self._context.check_leading()
        # All of the metadata: the API server takes a label that is left out from its manager.
        body = self.stored.envelope | {"status": status}
        self._accept(await self._context.cluster.replace_status(self._key, body))

    async def publish(self, status: Status) -> None:
        """Writes the pass's final status, if it differs."""
        if status == (before := self.stored.status):
            return
        try:
            await self.write(status)
        except KubeError as error:
            # If only the spec or metadata changed, this status is still true of its generation.
            if error.status != 409 or not await self.reread() or self.stored.status != before:
                raise
            await self.write(status)

    async def set_finalizer(self, present: bool) -> None:
        if self.stored.has_finalizer == present:
            return
        self._context.check_leading()
        others = [name for name in self.stored.metadata.get("finalizers", ()) if name != FINALIZER]
        finalizers = [*others, FINALIZER] if present else others
        patch = {"metadata": {"resourceVersion": self.stored.version, "finalizers": finalizers}}
        try:
            self._accept(await self._context.cluster.patch(self._key, patch))
        except KubeError as error:
            if error.status not in _REFUSALS:
                raise
            raise Permanent(
                Stalled.NOT_ALLOWED,
                f"Kubernetes refuses to {'add' if present else 'remove'} the finalizer: {error}. "
                "Let the controller patch this object, in RBAC and in any admission policy.",
            ) from None
        if not finalizers:  # The object is gone, and the answer still shows it as it was.
            self._context.cache.store.remove(self._key, self._uid)

    async def store_pending_deletion(self, key: ObjectKey, body: Json) -> None:
        self._context.check_leading()
        cluster = self._context.cluster
        try:
            if (found := await cluster.get(key)) is None:
                found = await cluster.create(key, body)
            elif found["spec"] != body["spec"]:
                found = await cluster.replace(key, found | {"spec": body["spec"]})
        except KubeError as error:
            if error.status not in (404, *_REFUSALS):
                raise
            raise Permanent(
                Stalled.NOT_ALLOWED,
                f"Nothing is deleted, since no PendingDeletion can be stored: {error}. "
                "Install this release's CRDs and roles, or set deletionDelaySeconds: 0.",
            ) from None
        self._context.cache.store.advance(key, found)

    async def store_due_time(self, due: str) -> None:
        """Moves the `dueAt` of the pass's own PendingDeletion."""
        self._context.check_leading()
        body = self.stored.raw | {"spec": self.stored.spec | {"dueAt": due}}
        self._accept(await self._context.cluster.replace(self._key, body))

    async def delete_pending_deletion(self, key: ObjectKey) -> None:
        if found := self.stored if key == self._key else self._context.cache.get(key):
            self._context.check_leading()
            try:
                await self._context.cluster.delete(key, found.version)
            except KubeError as error:
                if error.status != 404:
                    raise
            self._context.cache.store.remove(key, found.uid)

    async def reread(self) -> bool:
        """Reads the object again. Returns False if it is gone, or another has its name."""
        raw = await self._context.cluster.get(self._key)
        if raw is None:
            self._context.cache.store.remove(self._key, self._uid)
            return False
        self._accept(raw)
        return self.stored.uid == self._uid

    def _accept(self, raw: Json) -> None:
        self.stored = Object(self._key, raw)
        self._context.cache.store.refresh(self._key, raw)
