"""`setpoint plan`: show what applying manifests would change in AWS."""

import os
from typing import TYPE_CHECKING, Any

import click

from setpoint.controller.cli.common import options
from setpoint.controller.cli.common.aws_reader import with_aws
from setpoint.controller.cli.common.charts import VALUES_FILE, chart_options
from setpoint.controller.cli.common.reporting import report
from setpoint.controller.cli.common.terminal import say
from setpoint.controller.offline.manifests.problems import count

if TYPE_CHECKING:
    from setpoint.controller.cli.common.view import View
    from setpoint.controller.cli.plan.result import Plan
    from setpoint.controller.offline.scene import Files
    from setpoint.providers.aws.inventory.reader import Reader

_COLOURS = {"+": "green", "-": "red", "~": "yellow", "!": "red"}


class _UsageError(click.UsageError):
    exit_code = 1  # To a script, 2 means changes.


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            raise _UsageError(error.format_message(), ctx) from None


@click.command("plan", cls=_Command)
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=options.MANIFESTS)
@click.option(
    "--base",
    type=options.MANIFESTS,
    multiple=True,
    help="The manifests before the change. Repeatable.",
)
@options.manifest_namespace()
@chart_options
@click.option(
    "--base-values",
    type=VALUES_FILE,
    multiple=True,
    help="A values file for the charts in --base. Repeatable.",
)
@options.output("markdown")
@options.cluster_name(required=True)
@options.region()
@click.option(
    "--cluster/--no-cluster",
    default=None,
    help="Read the cluster's objects.  [default: with --kubeconfig or --context, or with "
    "KUBECONFIG set and no --base]",
)
@options.kubeconfig()
@options.setting(
    "--adopt-from-cluster", type=options.CLUSTER_NAME, help="As the controller's flag."
)
def command(paths: tuple[str, ...], base: tuple[str, ...], output: str, **flags: Any) -> None:
    """Show what applying manifests would change in AWS.

    It only reads. A PATH is a file, a folder (read recursively), or - for standard input. A
    kustomization or a Helm chart is rendered. Exits 0 for no change, 2 for changes, and 1 for any
    error or refusal. An edit that weakens a guard is a change, even if it writes nothing to AWS.

    It reads a cluster only when asked, and never takes ~/.kube/config or a pod's service account by
    itself. It then needs `list` on Accounts, and on Setpoint's kinds in the namespaces of the
    files. An empty folder as --base means that there were no manifests.
    """
    if "-" in paths and "-" in base:
        raise click.ClickException("Only one of PATH and --base can be standard input.")
    files, before = _read(paths, base, flags)
    plan = with_aws(flags["region"], lambda reader: _plan(reader, files, before, flags))

    from setpoint.controller.cli.plan import render

    if output == "text":
        for line in render.as_lines(plan):
            say(line, _COLOURS.get(line[:1]))
    else:
        text = render.as_json(plan) if output == "json" else render.as_markdown(plan)
        click.echo(text.encode())
    raise click.exceptions.Exit(plan.exit_status)


def _read(
    paths: tuple[str, ...], base: tuple[str, ...], flags: dict[str, Any]
) -> "tuple[Files, Files | None]":
    from setpoint.controller.offline.manifests.charts import Release
    from setpoint.controller.offline.manifests.checks import check_each
    from setpoint.controller.offline.manifests.reader import read
    from setpoint.controller.offline.scene import files_of

    # A change may remove the last manifest, or add the first.
    namespace, name = flags["namespace"], flags["release"]
    earlier = read(base, True, release=Release(flags["base_values"], name, namespace))
    if earlier.has_chart and flags["values"] and not flags["base_values"]:
        raise _UsageError(
            "The base has a chart, so give its values with --base-values, or else a change of "
            f"values would not show. If it had none, pass --base-values {os.devnull}."
        )
    reading = read(paths, bool(base), earlier, Release(flags["values"], name, namespace))
    # The base's specs go unchecked, or else no change could repair a broken one.
    problems = check_each(reading, namespace) + earlier.problems
    report(problems)
    if errors := sum(not problem.is_warning for problem in problems):
        raise click.ClickException(f"No plan: the manifests have {count(errors, 'error')}.")
    return files_of(reading, namespace), files_of(earlier, namespace) if base else None


def _wants_cluster(flags: dict[str, Any], has_base: bool) -> bool:
    """Returns whether to read a cluster. ~/.kube/config or a pod's login is not enough."""
    if flags["cluster"] is not None:
        return bool(flags["cluster"])
    sources = map(click.get_current_context().get_parameter_source, ("kubeconfig", "context"))
    if click.core.ParameterSource.COMMANDLINE in sources:
        return True
    from_environment = flags["kubeconfig"] or os.environ.get("KUBECONFIG")
    return not has_base and from_environment not in (None, "", os.devnull)


async def _plan(
    reader: "Reader", files: "Files", base: "Files | None", flags: dict[str, Any]
) -> "Plan":
    from setpoint.controller.cli.plan import hidden
    from setpoint.controller.cli.plan.entries import entries_for
    from setpoint.controller.cli.plan.result import Plan
    from setpoint.controller.engine.state.options import Options
    from setpoint.controller.telemetry import logs
    from setpoint.providers.aws.registry import PROVIDERS

    settings = Options(
        flags["cluster_name"],
        reader.region,
        PROVIDERS,
        adopt_from_cluster=flags["adopt_from_cluster"],
    )
    logs.configure("text", "error")
    server, live, notes = None, None, list[str]()
    if _wants_cluster(flags, base is not None):
        server, view = await _read_cluster({**(base or {}), **files}, flags)
        stand_ins, notes = await hidden.stand_ins(view, files, settings, reader)
        live = view.objects | stand_ins
    entries, more = await entries_for(files, base, live, settings, reader)
    return Plan(flags["cluster_name"], server, base is not None, entries, [*notes, *more])


async def _read_cluster(files: "Files", flags: dict[str, Any]) -> "tuple[str, View]":
    """Returns the API server's address, and what it shows for these files."""
    from setpoint.controller.cli.common.view import read_cluster, read_view
    from setpoint.controller.engine.state.objects import Object, target_of
    from setpoint.controller.kube.api import KubeApi
    from setpoint.controller.kube.keys import NAMESPACE
    from setpoint.crds.kinds import KINDS

    ours = [Object(key, {"spec": files[key].spec}) for key in files if key.kind in KINDS]
    namespaces = {obj.key.namespace for obj in ours} - {""}
    namespaces |= {key.name for key in files if key.kind == NAMESPACE}
    targets = [target_of(reference) for obj in ours for reference in obj.references]

    async def read(api: KubeApi) -> "tuple[str, View]":
        return api.server, await read_view(api, namespaces, targets)

    or_else = "--no-cluster plans without."
    return await read_cluster(flags["kubeconfig"], flags["context"], read, or_else)
