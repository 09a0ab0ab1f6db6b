"""Runs the controller's passes until nothing changes, and keeps what each object's passes did."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from graphlib import TopologicalSorter

from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.reconcile import reconcile
from setpoint.controller.engine.scheduling import triggers
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.context import Context
from setpoint.controller.engine.state.history import PassHistory
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.options import Options
from setpoint.controller.engine.status.report import Result
from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.kube.memory import MemoryCluster
from setpoint.controller.offline.overlay import Applied, Created, Overlay, Write
from setpoint.crds.base import Json
from setpoint.crds.kinds import KINDS
from setpoint.crds.references import Receiver
from setpoint.providers.contract import Cloud
from setpoint.providers.errors import ProviderError
from setpoint.providers.parallel import in_parallel

# Each retry follows some progress, so this only ends a fight between two objects.
_MOST_RETRIES = 20


def _order_of_kinds() -> tuple[str, ...]:
    """Returns the order that takes the fewest passes: targets go before their referrers.

    But a sender that can be made without its receiver goes first. It needs a second pass either
    way, and the receiver is then made with the grant.
    """
    order: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(KINDS, ()))
    for name, kind in KINDS.items():
        for reference in (reference for reference in kind.references if reference.kind != name):
            if reference.role is Receiver and not kind.is_connection:
                order.add(reference.kind, name)
            else:
                order.add(name, reference.kind)
    return tuple(order.static_order())


_ORDER = _order_of_kinds()


def _refers_to_own_kind(obj: Object) -> bool:
    return any(reference.field.kind == obj.key.kind for reference in obj.references)


@dataclass
class Trace:
    """What became of one object."""

    history: PassHistory
    last_seen: Object
    result: Result = field(default_factory=Result)
    """Of its last pass."""
    writes: list[Write] = field(default_factory=list)
    events: set[str] = field(default_factory=set)
    """Their reasons."""
    left: list[str] = field(default_factory=list)

    @property
    def doubts(self) -> list[ProviderError]:
        """Returns why AWS may refuse some of the writes that the overlay took."""
        found = [
            doubt for write in self.writes if isinstance(write, Created) for doubt in write.doubts
        ]
        found += (doubt for w in self.writes if isinstance(w, Applied) for doubt in w.step.refusals)
        return [refusal.as_error() for refusal in dict.fromkeys(found)]

    @property
    def unfinished(self) -> bool:
        outcome = self.result.outcome
        return bool(outcome and (outcome.problems or outcome.look_again_in is not None))


class Rehearsal:
    def __init__(
        self,
        cluster: MemoryCluster,
        objects: Mapping[ObjectKey, Json],
        cloud: Cloud,
        options: Options,
    ) -> None:
        for key, raw in objects.items():
            cluster.load(key, raw)
        self.cluster, self._overlay = cluster, Overlay(cloud)
        self.cache = Cache(most_parsed=4096)  # A command can spare more memory than a pod.
        # The overlay shows each write at once, so there is no lag to wait out.
        options = replace(options, settle=0, rehearsing=True)
        self._context = Context(options, self.cache, cluster, self._overlay, lambda *_: None)
        self.traces: dict[ObjectKey, Trace] = {}
        self._due: dict[ObjectKey, bool] = {}
        """True forces a pass. Otherwise a Ready object gets none that would repeat the last."""
        self._changes: dict[ObjectKey, tuple[Object | None, Object | None]] = {}
        self._progressed = False
        cluster.watch(self.cache.store)
        self.cache.listeners.append(self._changed)

    async def run(self, keys: Iterable[ObjectKey]) -> None:
        """Gives these objects a pass, and then all those that anything wakes."""
        self._wake()
        self._due |= dict.fromkeys(keys, True)
        for _ in range(_MOST_RETRIES):
            self._progressed = False
            while self._due:
                for batch in self._batches(self._due):
                    await in_parallel(self._pass, batch)
            if not self._progressed:
                return
            self._due = {key: True for key, trace in self.traces.items() if trace.unfinished}

    def _batches(self, due: dict[ObjectKey, bool]) -> list[list[ObjectKey]]:
        """Orders the objects that are due, and drops those that need no pass.

        Connections that leave go early, so that a purge is not said to remove them. Before them go
        the edited ones, or each that leaves would have to resolve all of those. The rest go by
        kind, and within one, targets first.
        """
        found = self.cache.objects([key for key in due if key.kind in KINDS])
        # A live Account's pass would only assume its role.
        objects = {obj.key: obj for obj in found if obj.subject.kind.identity or obj.terminating}
        for key in due.keys() - objects.keys():
            del due[key]
        leaving = {
            key for key, obj in objects.items() if obj.terminating and obj.kind.is_connection
        }
        kinds = {key.kind for key in leaving}
        edited = {key for kind in kinds for key in self.cache.unseen(kind)}.intersection(objects)
        rest = [key for key in objects if key not in edited and key not in leaving]
        # A derived kind follows from its targets, so it waits until they have come to rest.
        rest = [key for key in rest if not KINDS[key.kind].derivation] or rest
        rest.sort(key=lambda key: _refers_to_own_kind(objects[key]))
        by_kind = ([key for key in rest if key.kind == kind] for kind in _ORDER)
        return [sorted(edited), sorted(leaving), *by_kind]

    def _changed(self, key: ObjectKey, old: Object | None, new: Object | None) -> None:
        """Notes a change. Like a watch that lags, it merges those of one pass."""
        self._progressed = True
        self._changes[key] = self._changes.get(key, (old, new))[0], new

    def _wake(self) -> None:
        changes, self._changes = self._changes, {}
        for key, (before, after) in changes.items():
            if after and not before:
                self._due.setdefault(key, False)
            for other, forced in triggers.woken(key, before, after, self.cache).items():
                self._due[other] = forced or self._due.get(other, False)

    async def _pass(self, key: ObjectKey) -> None:
        forced = self._due.pop(key)
        obj, options = self.cache.get(key), self._context.options
        if obj is None:
            return
        if obj.ready and not forced and triggers.is_current(obj, self.cache, options, True):
            return
        history = PassHistory.of(obj, self._context.clock.now().monotonic)
        trace = self.traces.setdefault(key, Trace(history, obj))
        context = replace(
            self._context,
            cloud=self._overlay.recording_in(trace.writes),
            emit_event=lambda _, reason, *__: trace.events.add(reason),
        )
        this_pass, written = Pass(context, obj, trace.history, background=True), len(trace.writes)
        trace.result = await reconcile(this_pass)
        trace.last_seen = self.cache.get(key) or this_pass.writer.stored
        trace.left += trace.result.left
        self._progressed |= len(trace.writes) > written
        self._wake()
