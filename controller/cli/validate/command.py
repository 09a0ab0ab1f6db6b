"""`setpoint validate`: check manifests offline."""

import json

import click

from setpoint.controller.cli.common import options
from setpoint.controller.cli.common.charts import chart_options
from setpoint.controller.cli.common.reporting import report
from setpoint.controller.offline.manifests.problems import Problem, count, dotted


@click.command("validate")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=options.MANIFESTS)
@options.manifest_namespace()
@chart_options
@click.option(
    "--region",
    envvar="SETPOINT_REGION",
    callback=lambda context, option, value: value and options.REGION(value, option, context),
    help="The controller's region.  [default: whichever suits the files]",
)
@options.output()
@click.option(
    "--changed",
    is_flag=True,
    help="The PATHs are changed files: check the kustomizations and charts that read them.",
)
def command(
    paths: tuple[str, ...],
    namespace: str,
    values: tuple[str, ...],
    release: str | None,
    region: str | None,
    output: str,
    changed: bool,
) -> None:
    """Check manifests without a cluster or AWS.

    A PATH is a file, a folder (read recursively), or - for standard input. A kustomization or a
    Helm chart is rendered. Exits 1 if there is an error, and 0 if there are only warnings.

    It reports each problem with file, line, field and cure. It checks the API server's rules, and
    then runs the controller's own passes over an empty cloud in memory, so it finds whatever would
    keep an object from becoming Ready there. What the files only mention is stood in for. What may
    still work is a warning, such as a reference to an object outside the files.
    """
    import asyncio

    from setpoint.controller.cli.validate.checks import check_all
    from setpoint.controller.offline.manifests.charts import Release
    from setpoint.controller.offline.manifests.files import affected_by
    from setpoint.controller.offline.manifests.reader import read
    from setpoint.controller.telemetry import logs

    logs.configure("text", "error")
    sources = affected_by(paths) if changed else paths
    reading = read(sources, release=Release(values, release, namespace))
    problems = asyncio.run(check_all(reading, namespace, region))
    warnings = sum(problem.is_warning for problem in problems)
    errors = len(problems) - warnings
    files, objects, skipped = len(reading.files), len(reading.manifests), len(reading.others)
    if output == "json":
        counts = {"files": files, "objects": objects, "skipped": skipped}
        counts |= {"errors": errors, "warnings": warnings}
        document = {"version": 1, "summary": counts, "problems": list(map(_as_json, problems))}
        click.echo(json.dumps(document, indent=2))
    else:
        report(problems)
        click.echo(
            f"Checked {count(objects, 'object')} in {count(files, 'file')}: "
            f"{count(errors, 'error')}, {count(warnings, 'warning')}."
            + (f" Skipped {count(skipped, 'object')} of other kinds." if skipped else "")
        )
    if errors:
        raise click.exceptions.Exit(1)


def _as_json(problem: Problem) -> dict[str, object]:
    return {
        "severity": "warning" if problem.is_warning else "error",
        "file": problem.file,
        "line": problem.line,
        "kind": problem.kind or None,
        "name": problem.name or None,
        "field": dotted(problem.field) or None,
        "message": problem.message,
    }
