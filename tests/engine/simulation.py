"""The real engine in this process, on a fake clock and a fake cloud, over either cluster.

async def test_a_queue_is_created(sim):
    await sim.apply("Queue", "orders", delaySeconds=5)
    await sim.run()
    assert await sim.state("Queue", "orders") == "Converged"
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace

from setpoint.controller.engine.scheduling.manager import Manager
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.context import Abandoned, Context
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.options import Options
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import NAMESPACE, ObjectKey
from setpoint.controller.kube.memory import MemoryCluster
from setpoint.controller.kube.times import moment_of
from setpoint.crds.base import API_VERSION
from setpoint.crds.kinds import KINDS
from setpoint.providers.aws.registry import PROVIDERS
from setpoint.providers.errors import Transient
from tests.engine.clock import FakeClock
from tests.engine.cloud import REGION, FakeCloud
from tests.harness import accounts

SETTLE = 60
DAY = 86400
NEVER = 10**9
_DEFAULT_ACCOUNT = ObjectKey("Account", "", "default")
_KUBE_WRITES = ("create", "replace", "replace_status", "patch", "delete")


@dataclass(frozen=True)
class Call:
    system: str  # aws or kube
    operation: str
    name: str


@dataclass
class Fault:
    """`action` is reject, lose the reply, kill, an error to raise, or a coroutine function."""

    picks: object
    action: object
    skip: int = 0
    times: float = 1
    hits: int = 0


class InMemory:
    """A cluster whose watches never lag."""

    def __init__(self, clock):
        self.cluster = MemoryCluster(lambda: clock.now().wall)

    async def watch(self, store):
        self.cluster.watch(store)

    async def unwatch(self, store):
        self.cluster.unwatch(store)

    async def caught_up(self, store, key):
        pass

    async def add_namespace(self, name, labels):
        await self.cluster.create(ObjectKey(NAMESPACE, "", name), {"metadata": {"labels": labels}})
        return name


class _Intercepted:
    """The controller's side of the cluster."""

    def __init__(self, cluster, intercept):
        self._cluster, self._intercept = cluster, intercept

    def __getattr__(self, operation):
        method = getattr(self._cluster, operation)
        if operation not in _KUBE_WRITES:
            return method

        def write(key, *arguments):
            call = Call("kube", operation, f"{key.kind}/{key.name}")
            return self._intercept(call, lambda: method(key, *arguments))

        return write


class Simulation:
    def __init__(self, backend=InMemory, clock=None, providers=PROVIDERS):
        self.clock = clock or FakeClock()
        self.backend = backend(self.clock)
        self.cluster = self.backend.cluster
        self.cloud = FakeCloud(providers, self._intercept_aws)
        # With no drift check in sight, only the controller's own recovery can finish a run.
        self.options = Options(
            "test", REGION, providers, interval=NEVER, settle=SETTLE, cluster_id="0000b10e"
        )
        self.calls, self.events, self.faults = [], [], []
        self.namespace = self._context = self.manager = None
        self.leads = True

    async def add_namespace(self, hint, **labels):
        if self.namespace is None:
            await self._supply_account()
        name = await self.backend.add_namespace(hint, labels)
        self.namespace = self.namespace or name
        await self._caught_up(ObjectKey(NAMESPACE, "", name))
        return name

    async def _supply_account(self):
        if not await self.cluster.get(_DEFAULT_ACCOUNT):
            made = await self.cluster.create(_DEFAULT_ACCOUNT, accounts.STORED)
            await self.cluster.replace_status(_DEFAULT_ACCOUNT, made | {"status": accounts.STATUS})

    async def remove_account(self):
        """Takes the supplied Account away."""
        if accounts.is_supplied(await self.cluster.get(_DEFAULT_ACCOUNT)):
            await self.cluster.delete(_DEFAULT_ACCOUNT)
            with suppress(KubeError):  # The controller has let it go already.
                await self.cluster.patch(_DEFAULT_ACCOUNT, {"metadata": {"finalizers": None}})
            await self._caught_up(_DEFAULT_ACCOUNT)

    async def fork(self):
        """An independent copy, with its controller stopped. In memory only."""
        other = Simulation(clock=FakeClock(self.clock.seconds, self.clock.epoch))
        store = self.store
        for key in store.keys():  # noqa: SIM118
            other.cluster.load(key, store.get(key))
        other.cloud.overlay, other.cloud.contents = (
            self.cloud.copy_of_state(),
            dict(self.cloud.contents),
        )
        other.namespace, other.options = self.namespace, self.options
        return other

    async def wipe(self):
        """Starts afresh, with no object, no resource and no fault."""
        await self.kill()
        for kind in KINDS.values():
            for raw in await self.cluster.items(kind.name, self.namespace * kind.namespaced):
                key = ObjectKey.of(kind.name, raw)
                await self.cluster.delete(key)
                if raw["metadata"].get("finalizers"):
                    await self.cluster.patch(key, {"metadata": {"finalizers": None}})
        self.cloud = FakeCloud(self.options.providers, self._intercept_aws)
        self.calls, self.events, self.faults = [], [], []
        await self._supply_account()
        await self.start()

    # The controller.

    @property
    def store(self):
        return self._context.cache.store

    @property
    def running(self):
        return self.manager is not None and not self._context.stopping

    async def start(self, **options):
        await self.kill()
        self.options, cache = replace(self.options, **options), Cache()
        cluster = _Intercepted(self.cluster, self._intercept)
        context = Context(self.options, cache, cluster, self.cloud, self._emit, clock=self.clock)
        context.leading = lambda: self.leads and not context.stopping
        await self.backend.watch(cache.store)
        self._context, self.manager = context, Manager(context)
        self.manager.start()

    async def kill(self):
        if self.manager:
            await self.manager.stop(0)
            await asyncio.gather(*self.manager.passes, return_exceptions=True)
            await self.backend.unwatch(self.store)
            self.clock.cancel_all()
            self.manager = None

    async def run(self, seconds=5 * SETTLE):
        """Lets time pass. It stands still during passes, unless they hang, and after a kill."""
        until = self.clock.seconds + seconds
        while self.running:
            if passes := [one for one in self.manager.passes if not one.done()]:
                if not self.clock.fire_next(self.clock.seconds):
                    await self._a_pass_ends(passes)
            elif not self.clock.fire_next(until):
                break
        if self.running or self.manager is None:
            self.clock.seconds = until
        for key in self.store.keys():  # noqa: SIM118
            assert self._context.cache.get(key).raw == self.store.get(key), f"{key} was changed."

    async def _a_pass_ends(self, passes):
        done, _ = await asyncio.wait(passes, timeout=30, return_when=asyncio.FIRST_COMPLETED)
        assert done, "A pass hangs."
        for task in done:
            task.result()

    def _emit(self, obj, reason, message, warning):
        self.events.append((obj["metadata"]["name"], reason, message))

    def reasons(self, name):
        """Of the object's events."""
        return [reason for about, reason, _ in self.events if about == name]

    # Calls and faults.

    def writes(self, system="aws", since=0):
        calls = (call for call in self.calls[since:] if call.system == system)
        return [(call.operation, call.name) for call in calls if call.operation != "observe"]

    def fail(self, operation, action, name=None, **when):
        def picks(call):
            return call.operation == operation and name in (None, call.name)

        self.faults.append(Fault(picks, action, **when))
        return self.faults[-1]

    def _intercept_aws(self, operation, target, proceed):
        return self._intercept(Call("aws", operation, target.name), proceed)

    async def _intercept(self, call, proceed):
        if not self.running:
            raise Abandoned
        self.calls.append(call)
        fault = next((one for one in self.faults if one.hits < one.times and one.picks(call)), None)
        if fault and fault.skip:
            fault.skip, fault = fault.skip - 1, None
        if fault is None:
            return await proceed()
        fault.hits += 1
        if isinstance(fault.action, Exception):
            raise fault.action
        if callable(fault.action):
            return await fault.action(proceed)
        if fault.action != "reject":
            await proceed()
        if fault.action == "kill":
            self._context.stopping = True
            raise Abandoned
        raise Transient("AWS failed.") if call.system == "aws" else KubeError(500, "It failed")

    # A user.

    def key(self, kind, name, namespace=None):
        return ObjectKey(kind, namespace or self.namespace if KINDS[kind].namespaced else "", name)

    async def get(self, kind, name, namespace=None):
        key = self.key(kind, name, namespace)
        return (raw := await self.cluster.get(key)) and Object(key, raw)

    async def apply(self, kind, name, spec=None, /, namespace=None, **fields):
        """Creates the object, or replaces its whole spec."""
        key = self.key(kind, name, namespace)
        spec = accounts.undelayed(kind, (spec or {}) | fields)
        if key == _DEFAULT_ACCOUNT and spec.keys() & {"namePrefix", "region"}:
            await self.remove_account()  # An edit could not set the immutable fields.
        old = await self.cluster.get(key)
        metadata = old["metadata"] if old else {"name": name}
        if accounts.is_supplied(old):
            del metadata["annotations"][accounts.SUPPLIED]
        body = {"apiVersion": API_VERSION, "kind": kind, "metadata": metadata}
        write = self.cluster.replace if old else self.cluster.create
        await write(key, body | {"spec": spec})
        await self._caught_up(key)

    async def patch(self, kind, name, patch, namespace=None):
        await self.cluster.patch(key := self.key(kind, name, namespace), patch)
        await self._caught_up(key)

    async def annotate(self, kind, name, annotation, value, namespace=None):
        await self.patch(kind, name, {"metadata": {"annotations": {annotation: value}}}, namespace)

    async def delete(self, kind, name, namespace=None):
        await self.cluster.delete(key := self.key(kind, name, namespace))
        await self._caught_up(key)

    async def check(self, kind, name, namespace=None):
        """Asks for one pass, and lets no time go by."""
        await self.annotate(
            kind, name, "setpoint.dev/reconcile-at", str(len(self.calls)), namespace
        )
        await self.run(0)

    async def state(self, kind, name, namespace=None):
        """Ready's reason at the current generation, or Gone."""
        obj = await self.get(kind, name, namespace)
        return "Gone" if obj is None else obj.reason("Ready") if obj.seen else "Unseen"

    async def message(self, kind, name, namespace=None):
        return (await self.get(kind, name, namespace)).status["conditions"][0]["message"]

    async def pending(self):
        kind = "PendingDeletion"
        return [Object(ObjectKey.of(kind, raw), raw) for raw in await self.cluster.items(kind, "")]

    def due_time(self, pending):
        return moment_of(pending.spec["dueAt"])

    def seconds_until(self, pending):
        return self.due_time(pending) - self.clock.now().wall

    async def _caught_up(self, key):
        if self.manager:
            await self.backend.caught_up(self.store, key)
