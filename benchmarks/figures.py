"""The arithmetic behind the report. Pure."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

Run = Mapping[str, float]


def percentile(values: Iterable[float], percent: float) -> float:
    """Returns the percentile by nearest rank, so it is always one of the values."""
    ordered = sorted(values)
    return ordered[max(0, math.ceil(len(ordered) * percent / 100) - 1)]


def medians(runs: Sequence[Run]) -> dict[str, float]:
    return {name: statistics.median(run[name] for run in runs) for name in runs[0]}


def busiest_second(times: Sequence[float]) -> int:
    """Returns the largest number of these times that fall within one second."""
    ordered, first, most = sorted(times), 0, 0
    for last, moment in enumerate(ordered):
        while moment - ordered[first] >= 1:
            first += 1
        most = max(most, last - first + 1)
    return most


def per_object(services: Iterable[str], objects_of_a_kind: int, label: str) -> dict[str, float]:
    """Returns the calls for each queue and each bucket, given the service of every call made."""
    counts = Counter(services)
    return {
        f"{label}_queue": counts["sqs"] / objects_of_a_kind,
        # A bucket's tags can also be read and written through S3 Control.
        f"{label}_bucket": (counts["s3"] + counts["s3control"]) / objects_of_a_kind,
    }


def early_and_late(samples: Sequence[Run]) -> tuple[dict[str, float], dict[str, float]]:
    """Returns the medians of a run's second fifth and of its last. The first fifth is warm-up."""
    fifth = max(1, len(samples) // 5)
    return medians(samples[fifth : 2 * fifth]), medians(samples[-fifth:])


def rotated(contenders: Sequence[str], turn: int) -> list[str]:
    """Returns the contenders in this round's order, so that each takes a turn at going first."""
    start = turn % len(contenders)
    return [*contenders[start:], *contenders[:start]]
