"""The `Pass` that every stage is handed. It keeps the draft status, and three rules:

- What a crash must not lose is stored before the AWS write that depends on it (`write_ahead`).
- Just before each AWS write, this process checks that it still leads (`_fence`).
- Just before anything is destroyed, all that decided it is read again, uncached (`confirm`).
"""

from setpoint.controller.engine.inputs import succession
from setpoint.controller.engine.passes.draft import Draft
from setpoint.controller.engine.passes.writer import StatusWriter
from setpoint.controller.engine.state.context import Abandoned, Context
from setpoint.controller.engine.state.history import PassHistory
from setpoint.controller.engine.state.lag import Lag
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.kinds import KINDS
from setpoint.crds.status import Reconciling
from setpoint.providers.contract import Caller, Session
from setpoint.providers.errors import NotYet
from setpoint.providers.state import AssumedRole


class Pass:
    """One turn of work on one object. `background` gives way to users' edits in AWS's quotas."""

    def __init__(self, context: Context, obj: Object, history: PassHistory, background: bool):
        self.context, self.cache, self.options = context, context.cache, context.options
        self.obj, self.history, self._background = obj, history, background
        self.draft, self.writer = Draft.of(obj), StatusWriter(context, obj)
        self.began = context.clock.now()
        self.announced = False
        """It has emitted an event."""
        self.ended = False
        """It has ended, so a call that is still waiting for a thread must not write."""
        self._account = context.cache.get(obj.subject.account_key)

    @property
    def interval(self) -> float:
        return self.obj.seconds("intervalSeconds", self.options.interval)

    def now(self) -> float:
        return self.context.clock.now().monotonic

    def lag(self) -> Lag:
        return Lag(self.history, self.context.clock.now(), self.options.settle)

    def announce(self, reason: str, message: str, warning: bool = False) -> None:
        self.announced = True
        self.context.emit_event(self.obj.envelope, reason, message, warning)

    async def connect(self, role: AssumedRole | None) -> Session:
        """Logs in to AWS. Every write of the session goes through the fence."""
        return await self.context.cloud.connect(role, Caller(self._background, self._fence))

    async def write_ahead(self, reason: Reconciling, message: str) -> None:
        """Stores the draft's ownership and inputs, if a crash would lose any of them."""
        if self.options.rehearsing:  # Nothing real is written, so a crash loses nothing.
            return
        doing, now = NotYet(message, reason), self.context.clock.now()
        if status := self.draft.to_write_ahead(self.writer.stored, doing, now):
            await self.writer.write(status)

    def _fence(self) -> None:
        """Raises Abandoned unless this process may still write for the object.

        It runs on the calling thread, as the last thing before each write to AWS.
        """
        current = self.cache.get(self.obj.key)
        moved = current is not None and not self.options.serves(current)
        if self.ended or moved or self.context.stopping or not self.context.leading():
            raise Abandoned

    async def confirm(self) -> None:
        """Raises a conflict if the object, its Account, its CRD or its successor has changed."""
        cluster, subject = self.context.cluster, self.obj.subject
        version, key = self.writer.stored.version, subject.account_key
        uninstalling = await self.is_uninstalling()
        account = await cluster.get(key)
        if subject is not self.obj:  # A successor comes on another watch, which may lag.
            for raw in await cluster.items(subject.key.kind, subject.key.namespace):
                other = Object(ObjectKey.of(subject.key.kind, raw), raw)
                aims_here = other.ownership.same_resource(subject.ownership)
                if aims_here or succession.are_linked(subject, other):
                    self.cache.store.advance(other.key, raw)
        if (
            uninstalling
            or (account and Object(key, account).request)
            != (self._account and self._account.request)
            or not await self.writer.reread()
            or self.writer.stored.version != version
            or succession.successor(subject, self.cache, self.options)
        ):
            raise KubeError(409, "the object, its Account or its successor changed during the pass")

    async def is_uninstalling(self) -> bool:
        """Returns whether the CRD of the object, or of the one that it keeps, is being deleted."""
        for name in {self.obj.key.kind, self.obj.subject.key.kind}:
            if await self.context.is_crd_going(KINDS[name]):
                return True
        return False
