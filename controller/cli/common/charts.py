"""The options of the commands that render Helm charts."""

import click

from setpoint.controller.cli.common.options import F, Matching

VALUES_FILE = click.Path(exists=True, dir_okay=False)
_RELEASE = Matching("name", r"[a-z0-9]([-a-z0-9.]{0,51}[a-z0-9])?", "a Helm release's name")


def chart_options(command: F) -> F:
    """Adds the arguments `values` and `release`, which go into a `charts.Release`."""
    values = click.option(
        "--values",
        type=VALUES_FILE,
        multiple=True,
        help="A values file for the Helm charts among the PATHs. Repeatable.",
    )
    release = click.option(
        "--release", type=_RELEASE, help="The Helm release's name.  [default: the chart's name]"
    )
    return values(release(command))
