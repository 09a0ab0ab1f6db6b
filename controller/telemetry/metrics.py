"""Every metric. Only what is measured has a series for each healthy object."""

from collections import Counter as Tally
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from setpoint.crds.frozen import frozen

disable_created_metrics()  # type: ignore[no-untyped-call]

_SECONDS = (0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)

# controller-runtime's names, so that existing dashboards work.
RECONCILES = Counter("controller_runtime_reconcile_total", "Passes.", ["controller", "result"])
RECONCILE_ERRORS = Counter(
    "controller_runtime_reconcile_errors_total", "Passes that failed.", ["controller"]
)
RECONCILE_SECONDS = Histogram(
    "controller_runtime_reconcile_time_seconds",
    "A pass's length.",
    ["controller"],
    buckets=_SECONDS,
)
ACTIVE_WORKERS = Gauge("controller_runtime_active_workers", "Passes under way.", ["controller"])
MAX_WORKERS = Gauge(
    "controller_runtime_max_concurrent_reconciles", "Workers, which kinds share.", ["controller"]
)
LEADER = Gauge("leader_election_master_status", "1 while this process does the work.", ["name"])
_QUEUE = ["name", "controller"]
QUEUE_DEPTH = Gauge("workqueue_depth", "Keys that wait for a worker.", _QUEUE)
QUEUE_ADDS = Counter("workqueue_adds_total", "Keys that were queued.", _QUEUE)
QUEUE_RETRIES = Counter("workqueue_retries_total", "Keys that were queued for a retry.", _QUEUE)
QUEUE_SECONDS = Histogram(
    "workqueue_queue_duration_seconds", "A key's wait for a worker.", _QUEUE, buckets=_SECONDS
)
WORK_SECONDS = Histogram(
    "workqueue_work_duration_seconds", "A key's time with a worker.", _QUEUE, buckets=_SECONDS
)
UNFINISHED_SECONDS = Gauge(
    "workqueue_unfinished_work_seconds", "The ages of the passes under way, added up.", _QUEUE
)
LONGEST_RUNNING_SECONDS = Gauge(
    "workqueue_longest_running_processor_seconds", "The age of the oldest pass under way.", _QUEUE
)

TASKS = Gauge("setpoint_asyncio_tasks", "Tasks on the event loop.")
DRIFT_REPAIRS = Counter("setpoint_drift_repairs_total", "Outside changes put back.", ["kind"])
AWS_REQUESTS = Counter(
    "setpoint_aws_requests_total", "Calls to AWS.", ["service", "operation", "code"]
)
AWS_SECONDS = Histogram(
    "setpoint_aws_request_seconds", "A call's length.", ["service", "operation"], buckets=_SECONDS
)
CHANGE_EVENTS = Counter(
    "setpoint_change_events_total", "Messages read from the change queue.", ["result"]
)


def record_aws_call(service: str, operation: str, code: str, seconds: float) -> None:
    AWS_REQUESTS.labels(service, operation, code).inc()
    AWS_SECONDS.labels(service, operation).observe(seconds)


def record_pass(kind: str, seconds: float, retry: bool, failed: bool) -> None:
    name = kind.lower()
    RECONCILES.labels(name, "error" if failed else "requeue" if retry else "success").inc()
    RECONCILE_ERRORS.labels(name).inc(failed)
    QUEUE_RETRIES.labels(name, name).inc(retry or failed)
    RECONCILE_SECONDS.labels(name).observe(seconds)
    WORK_SECONDS.labels(name, name).observe(seconds)


def expose_controller(kind: str, workers: int, ages: Callable[[], list[float]]) -> None:
    """Starts a kind's series. `ages` gives the age of each of its passes that are under way."""
    name = kind.lower()
    MAX_WORKERS.labels(name).set(workers)
    ACTIVE_WORKERS.labels(name).set_function(lambda: len(ages()))
    UNFINISHED_SECONDS.labels(name, name).set_function(lambda: sum(ages()))
    LONGEST_RUNNING_SECONDS.labels(name, name).set_function(lambda: max(ages(), default=0))
    # A series that starts at zero lets `increase` see its first step.
    DRIFT_REPAIRS.labels(kind)
    RECONCILE_ERRORS.labels(name)
    QUEUE_DEPTH.labels(name, name)


@frozen
class Sample:
    """One measurement of one object's resource."""

    metric: str
    description: str
    labels: Mapping[str, str]
    value: float


@frozen
class Fleet:
    """The state of all objects, as of one scrape."""

    counts: Tally[tuple[str, str, str]]
    """By kind, readiness and reason."""
    unhealthy: Mapping[tuple[str, str, str], tuple[str, float]]
    """By kind, namespace and name: the reason, and since when."""
    oldest_checks: Mapping[str, float]
    due: Mapping[Hashable, tuple[list[str], float]]
    """The labels and the time of each pending deletion."""
    broken_rules: Tally[tuple[str, str, str]]
    """By namespace, rule and effect."""
    samples: Iterable[Sample]


class FleetCollector(Collector):
    """Reports the objects' metrics. Only the leader has any, so that sums count each once."""

    def __init__(self, look: Callable[[], Fleet | None]) -> None:
        self._look = look

    def collect(self) -> Iterator[GaugeMetricFamily]:
        resources = GaugeMetricFamily(
            "setpoint_resources", "Objects, by Ready's state.", labels=["kind", "ready", "reason"]
        )
        unhealthy = GaugeMetricFamily(
            "setpoint_unhealthy_since_timestamp_seconds",
            "When an object stopped being Ready, or became Degraded.",
            labels=["kind", "namespace", "name", "reason"],
        )
        checks = GaugeMetricFamily(
            "setpoint_oldest_check_age_seconds",
            "The longest that an object has gone without a pass that reached AWS.",
            labels=["kind"],
        )
        due = GaugeMetricFamily(
            "setpoint_deletion_due_timestamp_seconds",
            "When the resource of a deleted object is due to be deleted.",
            labels=["kind", "namespace", "name", "policy", "pending_deletion"],
        )
        broken = GaugeMetricFamily(
            "setpoint_broken_rules",
            "Objects that break a rule of their Account.",
            labels=["namespace", "rule", "effect"],
        )
        measured: dict[str, GaugeMetricFamily] = {}
        if fleet := self._look():
            for one in fleet.samples:
                if one.metric not in measured:
                    measured[one.metric] = GaugeMetricFamily(one.metric, one.description)
                measured[one.metric].add_sample(one.metric, dict(one.labels), one.value)
            for values, moment in fleet.due.values():
                due.add_metric(values, moment)
            for labels, count in fleet.broken_rules.items():
                broken.add_metric(labels, count)
            for labels, count in fleet.counts.items():
                resources.add_metric(labels, count)
            for labels, (reason, since) in fleet.unhealthy.items():
                unhealthy.add_metric([*labels, reason], since)
            for kind, age in fleet.oldest_checks.items():
                checks.add_metric([kind], age)
        yield from (resources, unhealthy, checks, due, broken, *measured.values())
