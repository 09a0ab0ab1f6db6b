"""Runs the benchmarks of local testing: `python -m benchmarks.local [PART]...`."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from statistics import median
from timeit import timeit

import click

from benchmarks.figures import medians, rotated
from benchmarks.local import messages
from setpoint.controller.local.sandbox.local_aws import (
    DUMMY_IDENTITY,
    REGION,
    control,
    proxy_exemption,
    without_aws,
)
from setpoint.controller.local.sandbox.processes import LOOPBACK, Scope, answers

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
QUICKSTART = ROOT / "examples" / "quickstart"
TIMES = "\N{MULTIPLICATION SIGN}"


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _environment() -> dict[str, str]:
    environment = without_aws(os.environ) | DUMMY_IDENTITY | proxy_exemption()
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    return environment


def _cell(run: dict[str, float]) -> str:
    if "cpu" not in run:
        return f"{run['seconds'] * 1000:.2f} ms"
    return f"{run['seconds']:.2f} s ({run['cpu']:.2f} s of CPU)"


def _run(command: list, done: str) -> dict[str, float]:
    """Returns the seconds until the command prints `done`, and the CPU of all its processes."""
    lines, seconds, cpu, started = [], None, _cpu_of_children(), time.monotonic()
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=ROOT, env=_environment(), **streams) as process:
        for line in process.stdout:
            lines.append(line)
            if done in line:
                seconds = time.monotonic() - started
    if process.returncode or seconds is None:
        raise click.ClickException(f"{command[:4]} failed:\n{''.join(lines[-30:])}")
    return {"seconds": seconds, "cpu": _cpu_of_children() - cpu}


@contextmanager
def _healthy_sandbox(port: int) -> Iterator[str]:
    """Runs `setpoint dev` until the block ends, and gives its endpoint once it is healthy."""
    program = Path(sys.executable).with_name("setpoint")
    command = [program, "dev", QUICKSTART, "--no-cluster", f"--listen={LOOPBACK}:{port}"]
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=ROOT, env=_environment(), **streams) as process:
        try:
            while not answers(port, "/_sandbox/health"):
                if process.poll() is not None:
                    raise click.ClickException(f"setpoint dev failed:\n{process.stderr.read()}")
                time.sleep(0.02)  # as often as the baseline looks for its server
            yield f"http://{LOOPBACK}:{port}"
        finally:
            process.terminate()


def _start(contender: str) -> dict[str, float]:
    with Scope() as scope:
        if contender == "baseline":
            command = [sys.executable, "-P", HERE / "by_hand.py", str(scope.port())]
            return _run(command, "3 of 3 Ready.")
        cpu, started = _cpu_of_children(), time.monotonic()
        with _healthy_sandbox(scope.port()):
            seconds = time.monotonic() - started
        return {"seconds": seconds, "cpu": _cpu_of_children() - cpu}


def _restore(contender: str) -> dict[str, float]:
    """Sends a message and restores the sandbox 300 times, and returns one of the median times.

    That is the restore's for Setpoint, and the SendMessage's for the baseline.
    """
    import boto3

    times = {"setpoint": [], "baseline": []}
    with Scope() as scope, _healthy_sandbox(scope.port()) as endpoint:
        keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
        config = boto3.session.Config(proxies={})
        sqs = boto3.client("sqs", REGION, endpoint_url=endpoint, config=config, **keys)
        url = sqs.get_queue_url(QueueName="uploads")["QueueUrl"]
        for _ in range(300):
            times["baseline"].append(
                timeit(lambda: sqs.send_message(QueueUrl=url, MessageBody="a"), number=1)
            )
            times["setpoint"].append(timeit(lambda: control(endpoint, "restore"), number=1))
    return {"seconds": median(times[contender])}


def _suite(contender: str) -> dict[str, float]:
    plugin = "with_setpoint" if contender == "setpoint" else "with_mock_aws"
    command = [sys.executable, "-m", "pytest", "-q", "-c", HERE / "pytest.ini", HERE / "suite.py"]
    return _run([*command, "-p", f"benchmarks.local.{plugin}"], "200 passed")


# The measure, its row's title, the most that the ratio may be, and the rounds.
PARTS = {
    "start": (_start, "From the command to healthy, with `--no-cluster`", 1.3, 9),
    "restore": (_restore, "A restore, against one SendMessage", 3, 3),
    "suite": (_suite, "A suite of 200 small tests, start included", 0.15, 1),
    "growth": (messages.growth, "CPU for two backlogs of 10,000 messages, against 1,000", 12, 3),
    "messages": (messages.round_trips, "CPU for 1,000 sends, receives and deletes", 0.25, 3),
    "polls": (messages.idle_polls, "CPU of 8 idle long polls of 20 seconds", 1, 1),
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--rounds", type=click.IntRange(1, 25), help="[default: 1 to 9, by the part]")
def main(parts, rounds):
    """Measure local testing against moto with hand-written set-up. Each part takes about a minute.

    \b
    start     `setpoint dev --no-cluster` until it is healthy, against moto_server and boto3
    restore   POST /_sandbox/restore, against one SendMessage with boto3
    suite     200 tests with the fixture, against mock_aws and a fixture for each test
    growth    the server's CPU for two backlogs of 10,000 messages, against two of 1,000
    messages  the server's CPU for 1,000 sends, receives and deletes, against moto_server
    polls     the server's CPU for 8 long polls that find nothing, against moto_server
    """
    libraries = ", ".join(f"{name} {version(name)}" for name in ("botocore", "moto"))
    load = os.getloadavg()[0]
    click.echo(f"{os.cpu_count()} cores, {libraries}; load average {load:.1f}", err=True)
    contenders = ["setpoint", "baseline"]
    for contender in contenders:  # The first run compiles bytecode, so it does not count.
        _start(contender)
    click.echo(
        "| Measure | Setpoint | Baseline | Target, at most | Result |\n|---|---|---|---|---|"
    )
    for measure, title, target, usual_rounds in (PARTS[part] for part in parts or PARTS):
        runs = {contender: [] for contender in contenders}
        for turn in range(rounds or usual_rounds):
            for contender in rotated(contenders, turn):
                runs[contender].append(measure(contender))
        ours, theirs = (medians(runs[contender]) for contender in contenders)
        ratio = ours["seconds"] / theirs["seconds"]
        cells = map(_cell, (ours, theirs))
        result = f"{'met:' if ratio <= target else '**missed:**'} {ratio:.2f} {TIMES}"
        click.echo(f"| {title} | {' | '.join(cells)} | {target} {TIMES} | {result} |")


if __name__ == "__main__":
    main(prog_name="python -m benchmarks.local")
