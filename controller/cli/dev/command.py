"""`setpoint dev`."""

import re
from importlib.util import find_spec
from typing import Any

import click

from setpoint.controller.cli.common import options
from setpoint.controller.cli.common.charts import chart_options
from setpoint.controller.local.dev.request import Request

_EXTRA = ("moto", "flask", "flask_cors", "cryptography")
_PROGRAM = "setpoint.dev/program"


class _TakesProgram(click.Command):
    """Keeps what follows `--` apart from the paths. click itself drops the `--`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        if split == len(args) - 1:
            raise click.UsageError("Name a command after --, or leave the -- out.", ctx)
        ctx.meta[_PROGRAM] = args[split + 1 :]
        return super().parse_args(ctx, args[:split])

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- COMMAND...]"]


def _address(_ctx: click.Context, _option: click.Parameter, text: str | None) -> tuple[str, int]:
    if text is None:
        return "127.0.0.1", 0
    parts = re.fullmatch(r"(?:\[([\w:]+)\]|([\w.-]+)):(\d{1,5})", text, re.ASCII)
    if not parts or int(parts[3]) > 65535:
        raise click.BadParameter(f"{text!r} is not HOST:PORT, such as 127.0.0.1:4566.")
    return parts[1] or parts[2], int(parts[3])


@click.command("dev", cls=_TakesProgram)
@click.argument("paths", metavar="[PATH...]", nargs=-1, type=options.MANIFESTS)
@click.option(
    "--once", is_flag=True, help="Apply once. Exit 0 when all are Ready, and 1 when one stalls."
)
@click.option(
    "--no-cluster",
    is_flag=True,
    help="Keep the objects in memory: no API server, no kubectl and no download.  "
    "[default: where the servers cannot be had]",
)
@options.access("Run COMMAND with this Access's rights and variables, and no more.")
@click.option(
    "--listen",
    metavar="HOST:PORT",
    callback=_address,
    help="The local AWS's address.  [default: a free port on 127.0.0.1]",
)
@click.option(
    "--seed",
    metavar="COMMAND",
    help="A line of shell to run once all objects are Ready, with full rights. "
    "A restore returns to what it leaves.",
)
@options.manifest_namespace()
@chart_options
@options.setting(
    "--cluster-name",
    type=options.CLUSTER_NAME,
    default="dev",
    show_default=True,
    help="The cluster's name in the ownership tags.",
)
@options.setting(
    "--region",
    type=options.REGION,
    default="us-east-1",
    show_default=True,
    help="The default region in the local AWS.",
)
@click.pass_context
def command(ctx: click.Context, /, **given: Any) -> None:
    """Run manifests on a local cluster and a local AWS.

    A PATH is a file, a folder (read recursively), a Helm chart, or - for standard input. Files
    are applied again when they are saved.

    A COMMAND runs once all objects are Ready, with kubectl and the AWS SDKs pointed at the
    sandbox, and with variables such as UPLOADS_QUEUE_URL for the Queue named uploads. Its exit
    status becomes this one's.
    """
    request = Request(command=ctx.meta[_PROGRAM], **given)
    if request.once and not (request.paths or request.command):
        raise click.UsageError("--once needs a PATH to apply, or a command to run.")
    if request.access and not request.command:
        raise click.UsageError(
            "--as needs a command to run. Name it after --, or use `setpoint env --as`."
        )
    if missing := [name for name in _EXTRA if not find_spec(name)]:
        raise click.ClickException(
            f"`setpoint dev` needs the `dev` extra ({', '.join(missing)} not found). "
            "Install Setpoint again with it: in a checkout, `pip install '.[dev]'`."
        )

    from setpoint.controller.local.dev.start import run
    from setpoint.controller.local.sandbox.errors import SandboxError

    try:
        ctx.exit(run(request))
    except SandboxError as error:
        raise click.ClickException(str(error)) from None
