"""Turns results into tables, and judges each figure against its target. Pure."""

import statistics
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.figures import early_and_late, medians

_CHARTS_REQUEST_MIB = 256  # The memory that the Helm chart requests.
_FLAT_MEMORY, _FLAT_COUNTS = 1.05, 1.25  # The most growth under churn that counts as no leak.


class Table(NamedTuple):
    title: str
    head: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        """Returns the table as Markdown, padded so that it also reads well in a terminal."""
        widths = [max(map(len, column)) for column in zip(self.head, *self.rows, strict=True)]
        lines = [self.head, ["-" * width for width in widths], *self.rows]
        cells = (" | ".join(map(str.ljust, line, widths)) for line in lines)
        return "\n".join([self.title, "", *(f"| {line} |" for line in cells)])


def _verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms"


def _at_most(ratio: float, most: float) -> str:
    return f"{_verdict(ratio <= most)}: {ratio:.2f} x"


class _Comparison:
    """Builds rows of each contender's medians. A ratio is Setpoint's to the second contender's."""

    def __init__(self, result: dict) -> None:
        self._result = result
        self._middle = {name: medians(runs) for name, runs in result["runs"].items()}
        self.ours, self._rival = self._middle["Setpoint"], list(self._middle)[1]

    def row(self, measure: str, form: str, target: str = "", verdict: str = "") -> list[str]:
        def cell(figures: dict) -> str:
            milliseconds = {f"{name}_ms": value * 1000 for name, value in figures.items()}
            try:
                return form.format_map(figures | milliseconds)
            except KeyError:  # It does not apply to this contender.
                return ""

        return [measure, *map(cell, self._middle.values()), target, verdict]

    def ratio(self, measure: str, name: str, most: float) -> list[str]:
        verdict = _at_most(self.ours[name] / self._middle[self._rival][name], most)
        return self.row(measure, f"{{{name}:.2f}} s", f"{most:g} x {self._rival}", verdict)

    def calls(self, label: str, *most: int) -> list[str]:
        names = f"{label}_queue", f"{label}_bucket"
        row = self.row(
            f"AWS calls to {label} a queue, a bucket", ", ".join(f"{{{one}:g}}" for one in names)
        )
        if most:
            met = all(self.ours[name] <= limit for name, limit in zip(names, most, strict=True))
            row[-2:] = ", ".join(map(str, most)), _verdict(met)
        return row

    def table(self, *rows: list[str]) -> Table:
        rounds = len(self._result["runs"]["Setpoint"])
        title = f"{self._result['objects']} objects, medians of {rounds} rounds:"
        return Table(title, ["Measure", *self._middle, "Target, at most", "Result"], list(rows))


def race(result: dict) -> Iterator[Table]:
    each = _Comparison(result)
    few_writes = _verdict(each.ours["kube_writes"] <= 3)
    yield each.table(
        each.ratio("Time until all are Ready", "seconds", 1.1),
        each.ratio("CPU", "cpu", 1.1),
        each.calls("create", 4, 5),
        each.calls("check", 2, 2),
        each.row("Writes on an object", "{kube_writes:g}", "3", few_writes),
        each.row("Events for an object", "{events:g}"),
        each.row("From an edit to the change in AWS", "{edit_ms:.0f} ms"),
        each.row("Memory", "{memory:.0f} MiB"),
    )


def plan(result: dict) -> Iterator[Table]:
    each = _Comparison(result)
    yield each.table(
        each.row("A plan with no change", "{seconds:.2f} s"),
        each.row("CPU", "{cpu:.2f} s"),
        each.calls("create"),
        each.calls("check"),
    )


def scale(result: dict) -> Iterator[Table]:
    rows = []
    for shape, (start, small, large) in result["runs"].items():
        for command in start:
            cells = (f"{run[command]:.2f} s" for run in (start, small, large))
            verdict = _at_most(large[command] / small[command], 12)
            rows.append([f"{command}, {shape}", *cells, "12 x", verdict])
    for shape, (*_, large) in result["runs"].items():
        if result["sizes"][-1] == 1000:
            seconds = large["validate"]
            rows.append(
                [f"validate, {shape}", "", "", f"{seconds:.2f} s", "3 s", _verdict(seconds <= 3)]
            )
    sizes = (f"{size:,}" for size in result["sizes"])
    head = ["Command", *sizes, "Target, at most", "Result"]
    yield Table("CPU, start included, by the size of the input:", head, rows)


def isolation(result: dict) -> Iterator[Table]:
    idle, troubled = (statistics.median(result[name]) for name in ("idle", "troubled"))
    slowest = (_ms(max(result[name])) for name in ("idle", "troubled"))
    yield Table(
        f"While {result['hung']} objects' account hangs, and {result['backlog']:,} others wait:",
        ["From an edit to the change in AWS", "Idle", "In trouble", "Target, at most", "Result"],
        [
            ["Median", _ms(idle), _ms(troubled), "3 x", _at_most(troubled / idle, 3)],
            ["Slowest", *slowest, "", ""],
        ],
    )


def _kib_per_object(small: dict, large: dict) -> float:
    return (large["memory"] - small["memory"]) * 1024 / (large["objects"] - small["objects"])


def fleet(result: dict) -> Iterator[Table]:
    both = result["runs"].values()
    small, large = result["runs"]["Setpoint"].values()
    ours, kopf = (_kib_per_object(**sizes) for sizes in both)
    most = max(large[name] for name in ("memory", "restart_memory", "busy_memory"))

    def row(measure: str, name: str, form: str) -> list[str]:
        cells = (", ".join(form.format(run[name]) for run in sizes.values()) for sizes in both)
        return [measure, *cells, "", ""]

    yield Table(
        f"With {small['objects']:,} and {large['objects']:,} objects:",
        ["Measure", *result["runs"], "Target, at most", "Result"],
        [
            row("Time until all are Ready", "seconds", "{:.0f} s"),
            row("CPU", "cpu", "{:.0f} s"),
            row("Memory once they are Ready", "memory", "{:.0f} MiB"),
            [
                "Memory for each further object",
                *(f"{kib:.1f} KiB" for kib in (ours, kopf)),
                "",
                "",
            ],
            [
                "Memory at its highest, of three readings",
                f"{most:.0f} MiB",
                "",
                f"{_CHARTS_REQUEST_MIB} MiB",
                _verdict(most <= _CHARTS_REQUEST_MIB),
            ],
        ],
    )
    forms = {
        "From a restart to /readyz": "{restart_seconds:.1f} s",
        "Restart: writes to AWS, to Kubernetes": "{restart_aws_writes}, {restart_kube_writes}",
        "Restart: reads a second, mean and most": "{restart_reads_a_second:.0f}, "
        "{restart_busiest_second}",
        "Edit while checking: median, 99th percentile": "{busy_edit:.2f} s, {busy_edit_p99:.2f} s",
        "Change event to repair: median, slowest": "{repair:.2f} s, {repair_max:.2f} s",
        "Checks a second at full load, CPU for each": "{checks_a_second:.0f}, {check_cpu:.4f} s",
    }
    rows = [[measure, form.format_map(large)] for measure, form in forms.items()]
    yield Table(f"With {large['objects']:,} objects:", ["Measure", "Setpoint"], rows)


def sharing(result: dict) -> Iterator[Table]:
    small, large = result["runs"]["small"], result["runs"]["large"]

    def row(measure: str, form: str, target: str = "", verdict: str = "") -> list[str]:
        return [measure, form.format_map(small), form.format_map(large), target, verdict]

    def growth(measure: str, name: str) -> list[str]:
        return row(measure, f"{{{name}:.1f}} s", "12 x", _at_most(large[name] / small[name], 12))

    memory = max(large["memory"], large["check_memory"])
    is_narrow = all(
        (run["roles_written"], run["other_roles_read"]) == (1, 0) for run in (small, large)
    )
    yield Table(
        "A platform whose teams share resources:",
        ["Measure", f"{small['objects']:,} objects", f"{large['objects']:,}", "Target", "Result"],
        [
            row(
                "Until all is Ready, and the quotas' floor",
                "{seconds:.0f} s, {floor:.0f} s",
                "1.3 x the floor",
                _at_most(large["seconds"] / large["floor"], 1.3),
            ),
            row("Use of all cores meanwhile, servers included", "{machine_busy:.0f}%"),
            growth("CPU until then", "cpu"),
            row("Calls until then", "{calls:,}"),
            growth("CPU of one round of checks", "check_cpu"),
            row("Its calls, and writes among them", "{check_calls:,.0f}, {check_writes}"),
            row(
                "Memory once Ready, and after checks",
                "{memory:.0f} MiB, {check_memory:.0f} MiB",
                f"{_CHARTS_REQUEST_MIB} MiB",
                _verdict(memory <= _CHARTS_REQUEST_MIB),
            ),
            row(
                "Revoking one user: roles written, others read",
                "{roles_written}, {other_roles_read} of {users}",
                "1, 0",
                _verdict(is_narrow),
            ),
        ],
    )


def churn(result: dict) -> Iterator[Table]:
    early, late = early_and_late(result["samples"])
    rows = []
    for name, measure, allowed in (
        ("memory", "Memory, MiB", _FLAT_MEMORY),
        ("tasks", "asyncio tasks", _FLAT_COUNTS),
        ("connections", "TCP connections", _FLAT_COUNTS),
        ("threads", "Threads", _FLAT_COUNTS),
    ):
        most = max(sample[name] for sample in result["samples"])
        figures = (f"{value:.0f}" for value in (early[name], late[name], most))
        verdict = _verdict(late[name] <= allowed * early[name])
        rows.append([measure, *figures, f"{allowed:g} x", verdict])
    title = (
        f"{result['minutes']:g} minutes of churn on {result['objects']} objects "
        f"({result['replaced']:,} replaced, {result['repairs']:,.0f} repairs, "
        f"{result['passes']:,.0f} passes):"
    )
    head = [
        "Median of",
        "Second fifth",
        "Last fifth",
        "Highest sample",
        "Growth, at most",
        "Result",
    ]
    yield Table(title, head, rows)


PARTS = {part.__name__: part for part in (race, plan, scale, isolation, fleet, sharing, churn)}


def markdown(results: dict) -> str:
    tables = (table for name in PARTS if name in results for table in PARTS[name](results[name]))
    return "\n\n".join(table.markdown() for table in tables)
