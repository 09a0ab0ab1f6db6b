"""Turns a metric's minutes into one value. A metric with no data is unknown, and never zero."""

from dataclasses import replace

from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.cloudwatch.reader import PERIOD_SECONDS, Metric, Points
from setpoint.providers.errors import NotYet
from setpoint.providers.state import Window

LAG_SECONDS = 300
"""How late a minute's data is still looked for."""


class NoData(NotYet):
    def __init__(self, metric: Metric) -> None:
        super().__init__(
            f"CloudWatch has no recent {metric.name}. AWS reports none for a new or idle resource."
        )


async def _read(session: AwsSession, region: str, metric: Metric, window: Window) -> Points:
    window, routine = replace(window, start=window.start - LAG_SECONDS), session.caller.background
    if not (points := await session.metrics.read(session.pages, region, metric, window, routine)):
        raise NoData(metric)
    return points


async def latest(session: AwsSession, region: str, metric: Metric, window: Window) -> float:
    """Returns the metric's newest value."""
    points = await _read(session, region, metric, replace(window, start=window.end - LAG_SECONDS))
    return points[max(points)]


async def total(
    session: AwsSession, region: str, metric: Metric, window: Window
) -> tuple[float, Points]:
    """Returns the metric's sum over the window, and the cursor for the next window.

    The sum includes what arrived too late to be counted in the last window.
    """
    points, counted = await _read(session, region, metric, window), window.cursor or {}
    return sum(
        value if at + PERIOD_SECONDS > window.start else max(0, value - counted.get(at, 0))
        for at, value in points.items()
    ), points
