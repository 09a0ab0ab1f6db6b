"""The measure stage: takes a resource's measures, and compares them with its `expect`.

Values go to metrics. Status says only that a limit is crossed, so a changing value writes nothing.
"""

from collections.abc import Iterator

from structlog.contextvars import bind_contextvars

from setpoint.controller.engine.inputs.resolve import ResolvedSpec
from setpoint.controller.engine.inputs.uses import WATCHES
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.history import Readings
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.outcome import Outcome
from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.telemetry.metrics import Sample
from setpoint.crds.base import Json
from setpoint.crds.kind import Kind
from setpoint.crds.kinds import KINDS
from setpoint.crds.measures import EXPECT, Watch
from setpoint.crds.status import Degraded
from setpoint.providers.capabilities import Measurable
from setpoint.providers.contract import Resource
from setpoint.providers.errors import ProviderError
from setpoint.providers.state import Measured, Window

_UNWATCHED: frozenset[Watch] = frozenset()  # Shared, since even an empty one takes 200 bytes.


async def measure(p: Pass, spec: ResolvedSpec, resource: Resource, outcome: Outcome) -> None:
    """Adds the values and any crossed limit to the outcome. A failure leaves `Ready` as it is."""
    kind, readings = spec.obj.kind, p.history.readings
    names = _wanted(kind, spec.spec, readings.watches)
    measurable = Measurable.of(resource)
    if not (measurable and names) or outcome.inconclusive or not p.draft.ownership.arn:
        return
    bind_contextvars(phase="measure")
    window = _window(readings, p.lag().now.wall, p.interval)
    try:
        measured = await measurable.measure(names, window)
    except ProviderError as error:
        measured = Measured(dict.fromkeys(names, error))
    found = measured.values.items()
    outcome.measured = {name: v for name, v in found if not isinstance(v, ProviderError)}
    if len(outcome.measured) == len(found):
        readings.taken_at, readings.cursor = window.end, measured.cursor
    outcome.degraded |= _judge(kind, spec.spec, measured)


def _window(readings: Readings, now: float, interval: float) -> Window:
    """Returns the time to cover. It is at least an interval, so an extra pass clears nothing."""
    return Window(min(now - interval, readings.taken_at or now), now, interval, readings.cursor)


def watches_on(obj: Object, cache: Cache) -> frozenset[Watch]:
    """Returns the uses that other objects make of this one, and that call for a measure."""
    names = obj.key, obj.ownership.arn
    found = [w for w in WATCHES[obj.key.kind] if any(cache.watchers(w, n) for n in names)]
    return frozenset(found) if found else _UNWATCHED


def _wanted(kind: Kind, spec: Json, watches: frozenset[Watch] | None) -> list[str]:
    """Returns the measures to take: those with a limit, and those that other objects watch.

    A measure that can be watched needs no extra call, so it is also taken for any `expect`.
    """
    watched = {w.measure for w in (WATCHES[kind.name] if EXPECT in spec else watches or ())}
    return [m.name for m in kind.measures if m in watched or m.limit in spec.get(EXPECT, {})]


def _judge(kind: Kind, spec: Json, measured: Measured) -> dict[Degraded, str]:
    """Returns a message for each reason why the measures miss the spec's `expect`."""
    found: dict[Degraded, list[str]] = {}
    for measure in kind.measures:
        limit, value = spec.get(EXPECT, {}).get(measure.limit), measured.values.get(measure.name)
        if limit is None or value is None:
            continue
        place = f"{EXPECT}.{measure.limit}"
        if isinstance(value, ProviderError):
            found.setdefault(Degraded.UNMEASURED, []).append(f"{place} is not known. {value}")
        elif value > limit:
            said = measure.exceeded.format(limit=limit)
            found.setdefault(measure.reason, []).append(f"{place}: {said}")
    return {reason: " ".join(messages) for reason, messages in found.items()}


def reasons(kind: Kind) -> set[Degraded]:
    """Returns the `Degraded` reasons that this stage can give an object of the kind."""
    return {Degraded.UNMEASURED, *(measure.reason for measure in kind.measures)}


def samples(key: ObjectKey, readings: Readings) -> Iterator[Sample]:
    for measure in KINDS[key.kind].measures if readings.values else ():
        if (value := readings.values.get(measure.name)) is not None:
            labels = {"namespace": key.namespace, "name": key.name} | {
                watch.label: str(watch in (readings.watches or ())).lower()
                for watch in WATCHES[key.kind]
                if watch.measure is measure
            }
            metric = f"setpoint_{key.kind.lower()}_{measure.name}"
            yield Sample(metric, measure.description, labels, value)
