"""Reads metrics for many objects with one call.

Checks are spread over the interval, so few ask at the same moment. A call therefore also reads
the metrics whose checks are about to be due. AWS bills each metric, so it reads no others.
"""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from setpoint.crds.base import Json
from setpoint.providers.errors import ProviderError, Transient
from setpoint.providers.state import Window

PERIOD_SECONDS = 60
MOST_METRICS = 500
_TIMEOUT_SECONDS = 5  # The pass has yet to report Ready, which CloudWatch must not hold up.
_KEPT_SECONDS = 14 * 86400  # CloudWatch keeps single minutes for a day longer.
_ANSWERED = ("Complete", "PartialData")

Points = dict[float, float]
"""Each minute's value, by the time at which the minute begins."""
Pages = Callable[..., AsyncIterator[Any]]


class Metric(NamedTuple):
    namespace: str
    name: str
    dimension: str
    resource: str
    statistic: str

    def query(self, number: int) -> Json:
        metric = {
            "Namespace": self.namespace,
            "MetricName": self.name,
            "Dimensions": [{"Name": self.dimension, "Value": self.resource}],
        }
        statistic = {"Metric": metric, "Period": PERIOD_SECONDS, "Stat": self.statistic}
        return {"Id": f"m{number}", "MetricStat": statistic}


class _Answer(NamedTuple):
    start: float
    end: float
    points: Points | ProviderError


@dataclass
class _Region:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    waiting: dict[Metric, Window] = field(default_factory=dict)
    asked: dict[Metric, Window] = field(default_factory=dict)
    """The last request for each metric that has not been read ahead since."""
    answers: dict[Metric, _Answer] = field(default_factory=dict)
    """The answers that were read ahead. Each is used once."""


def _ahead(window: Window) -> float:
    """Returns how long before its check a metric may be read."""
    return min(PERIOD_SECONDS, window.interval / 2)


class MetricReader:
    """Reads CloudWatch metrics in batches.

    Each set of credentials has its own reader, since one may be denied what another is allowed.
    """

    def __init__(self) -> None:
        self._regions: defaultdict[str, _Region] = defaultdict(_Region)

    async def read(
        self, pages: Pages, region: str, metric: Metric, window: Window, routine: bool
    ) -> Points:
        """Returns a metric's data points.

        Only a `routine` check is given what was read before it asked.
        """
        state, oldest = self._regions[region], window.end - (_ahead(window) if routine else 0)
        state.waiting[metric] = window
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS), state.turn:
                answer = state.answers.pop(metric, None)
                if answer is None or answer.end < oldest or answer.start > window.start:
                    batch = self._batch(state, metric, window)
                    state.answers |= await self._fetch(pages, region, batch)
                    answer = state.answers.pop(metric)
        except TimeoutError:
            raise Transient("GetMetricData: CloudWatch does not answer.") from None
        finally:
            state.waiting.pop(metric, None)
        state.asked[metric] = window
        if isinstance(answer.points, ProviderError):
            raise answer.points.with_traceback(None)
        return {at: v for at, v in answer.points.items() if at + PERIOD_SECONDS > window.start}

    def _batch(self, state: _Region, metric: Metric, window: Window) -> dict[Metric, Window]:
        """Returns the metrics for one call: this one, those that wait, and those soon due."""
        now = window.end
        state.answers = {m: a for m, a in state.answers.items() if now - a.end < PERIOD_SECONDS}
        due = {m: w for m, w in state.asked.items() if w.end + w.interval - _ahead(w) <= now}
        # Those that wait go first, and their own window wins over one that is only due.
        others = ((m, w) for m, w in (state.waiting | due | state.waiting).items() if m != metric)
        batch = dict([(metric, window), *others][:MOST_METRICS])
        for wanted in batch:  # So a deleted object's metric is read once more, and then forgotten.
            state.asked.pop(wanted, None)
        return batch

    async def _fetch(
        self, pages: Pages, region: str, batch: dict[Metric, Window]
    ) -> dict[Metric, _Answer]:
        start, end = min(w.start for w in batch.values()), max(w.end for w in batch.values())
        queries = {metric: metric.query(number) for number, metric in enumerate(batch)}
        points: dict[str, Points] = {query["Id"]: {} for query in queries.values()}
        errors: dict[str, ProviderError] = {}
        results = pages(
            "cloudwatch",
            region,
            "GetMetricData",
            "MetricDataResults",
            MetricDataQueries=list(queries.values()),
            StartTime=_minute(max(start, end - _KEPT_SECONDS)),
            EndTime=_minute(end + PERIOD_SECONDS),
        )
        try:
            async for result in results:
                times = (at.timestamp() for at in result.get("Timestamps", ()))
                points[result["Id"]].update(zip(times, result.get("Values", ()), strict=True))
                if (code := result.get("StatusCode", "Complete")) not in _ANSWERED:
                    errors[result["Id"]] = Transient(f"GetMetricData: CloudWatch says {code}.")
        except ProviderError as error:
            errors = dict.fromkeys(points, error)
        return {
            metric: _Answer(start, end, errors.get(query["Id"], points[query["Id"]]))
            for metric, query in queries.items()
        }


def _minute(wall: float) -> datetime:
    return datetime.fromtimestamp(wall - wall % PERIOD_SECONDS, UTC)
