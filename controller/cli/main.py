"""`setpoint`."""

import gc
from importlib import import_module

import click

from setpoint.crds.release import RELEASE

_COMMANDS = (
    "run", "dev", "env", "crds", "validate", "plan", "graph", "import", "status", "pause",
    "resume", "reconcile", "undelete", "redrive", "doctor", "orphans", "iam-policy",
)  # fmt: skip
_FOLDERS = {"import": "importing", "iam-policy": "iam_policy"}
"""The folders of the commands whose names cannot be a module's."""


class _Commands(click.Group):
    """Loads a command's file only when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        folder = _FOLDERS.get(cmd_name, cmd_name)
        command: click.Command = import_module(f"setpoint.controller.cli.{folder}.command").command
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(RELEASE, message="setpoint %(version)s")
def cli() -> None:
    """Keep AWS buckets, queues, topics, keys and pod roles as Kubernetes objects declare them."""


def main() -> None:
    # Nearly all that a command builds lives until it ends, so it collects garbage seldom.
    gc.set_threshold(500_000)
    try:
        cli(prog_name="setpoint")
    finally:
        gc.freeze()  # Or Python would free each object before it exits, which can take a second.
