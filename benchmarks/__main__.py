"""Runs the benchmarks and prints their tables: `python -m benchmarks [PART]...`."""

import json
import os
import platform
from functools import partial
from importlib.metadata import version
from pathlib import Path

import click

from benchmarks import churn, fleet, isolation, plan, race, report, scale, sharing
from benchmarks.lab import Failed
from setpoint.controller.local.sandbox.errors import SandboxError
from setpoint.controller.local.sandbox.local_aws import DUMMY_IDENTITY

_FILE = click.Path(dir_okay=False, path_type=Path)
say = partial(click.echo, err=True)


def _machine() -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("botocore", "kopf", "moto"))
    system = f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}"
    return f"{system}, Python {platform.python_version()}, {libraries}"


def _forget_the_users_aws() -> None:
    for name in [name for name in os.environ if name.startswith(("AWS_", "KUBERNETES_SERVICE_"))]:
        del os.environ[name]
    os.environ.update(DUMMY_IDENTITY)


def _recorded(path: Path | None) -> dict:
    try:
        return json.loads(path.read_text()) if path and path.exists() else {}
    except ValueError:
        raise click.BadParameter(f"{path} holds no results.", param_hint="--record") from None


@click.command(context_settings={"show_default": True})
@click.argument("parts", nargs=-1, type=click.Choice([*report.PARTS, "report"]))
@click.option("--objects", type=click.IntRange(2, 2000), default=200, help="In race and plan.")
@click.option("--rounds", type=click.IntRange(1, 25), default=5, help="Of race and plan.")
@click.option("--scale-size", type=click.IntRange(100, 5000), default=1000)
@click.option("--fleet-size", type=click.IntRange(1000, 20_000), default=10_000)
@click.option("--platform-size", type=click.FloatRange(0.5, 1), default=1.0, help="In sharing.")
@click.option("--minutes", type=click.FloatRange(1, 240), default=30, help="Of churn.")
@click.option("--record", type=_FILE, help="Keep every figure in this JSON file, part by part.")
def main(parts, objects, rounds, scale_size, fleet_size, platform_size, minutes, record):
    """Measure Setpoint on loopback servers. With no part named, run the race.

    \b
    race       one workload on Setpoint, its last release, kopf and bare boto3 (4 minutes)
    plan       `setpoint plan` and `terraform plan` with nothing to change (7 minutes)
    scale      the CPU of import, validate and plan for ten times the input (6 minutes)
    isolation  an edit while one account hangs and one namespace has a backlog (2 minutes)
    fleet      1,000 and 10,000 objects: memory, restart, edits and repairs (12 minutes)
    sharing    a platform whose teams share queues, at a tenth and whole (12 minutes)
    churn      memory, tasks and connections over time (30 minutes)
    report     measure nothing, and show what --record holds
    """
    _forget_the_users_aws()
    results = _recorded(record)
    measures = {
        "race": partial(race.measure, objects - objects % 2, rounds),
        "plan": partial(plan.measure, objects - objects % 2, rounds),
        "scale": partial(scale.measure, scale_size),
        "isolation": isolation.measure,
        "fleet": partial(fleet.measure, fleet_size),
        "sharing": partial(sharing.measure, platform_size),
        "churn": partial(churn.measure, minutes),
    }
    for part in filter(measures.__contains__, parts or ["race"]):
        say(f"{part}: {_machine()}; load average {os.getloadavg()[0]:.1f}")
        try:
            results[part] = measures[part](say) | {"machine": _machine()}
        except (Failed, SandboxError) as error:
            raise click.ClickException(str(error)) from None
        if record:
            record.write_text(json.dumps(results, separators=(",", ":")) + "\n")
    if not results:
        raise click.UsageError("There is nothing to report. Name a file of results with --record.")
    click.echo(report.markdown(results))


if __name__ == "__main__":
    main(prog_name="python -m benchmarks")
