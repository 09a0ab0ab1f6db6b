"""`setpoint pause`, and the command line that `resume` and `reconcile` share with it."""

from typing import TYPE_CHECKING

import click

from setpoint.controller.cli.common import options

if TYPE_CHECKING:
    from setpoint.controller.kube.api import KubeApi


def annotating_command(name: str, summary: str, until: str) -> click.Command:
    """Returns a command that runs the function of the same `name` in annotations.py."""

    @click.command(name, help=summary)
    @click.argument("target", metavar="KIND/NAME")
    @options.object_namespace()
    @click.option("--wait", is_flag=True, help=f"Return only once {until}.")
    @options.timeout("How long --wait waits before it exits 1.")
    @options.kubeconfig()
    def command(
        target: str,
        namespace: str | None,
        wait: bool,
        timeout: int,
        kubeconfig: str | None,
        context: str | None,
    ) -> None:
        from setpoint.controller.cli.common import cluster
        from setpoint.controller.cli.pause import annotations

        async def work(api: "KubeApi") -> None:
            key = cluster.parse_target(target, namespace or api.default_namespace)
            await getattr(annotations, name)(api, key, timeout if wait else None)

        cluster.with_cluster(kubeconfig, context, work)

    return command


command = annotating_command(
    "pause",
    "Stop all AWS calls for an object, or for an Account's.\n\nDeletion stops too.",
    until="the controller has stopped, and says so",
)
