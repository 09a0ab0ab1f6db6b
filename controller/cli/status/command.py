"""`setpoint status`."""

import json
from typing import TYPE_CHECKING

import click

from setpoint.controller.cli.common import options

if TYPE_CHECKING:
    from setpoint.controller.kube.api import KubeApi


@click.command("status")
@click.argument("target", metavar="[KIND/NAME]", required=False)
@click.option(
    "--namespace",
    "-n",
    type=options.NAMESPACE,
    help="[default: the kubeconfig's for one object; for the list all, if you may see them]",
)
@click.option("--all-namespaces", "-A", is_flag=True, help="List all, or fail if you may not.")
@options.output()
@options.leader_namespace()
@options.kubeconfig()
def command(
    target: str | None,
    namespace: str | None,
    all_namespaces: bool,
    output: str,
    leader_namespace: str | None,
    kubeconfig: str | None,
    context: str | None,
) -> None:
    """Show what is not healthy, and why.

    Without an argument it lists, worst first, and then the pending deletions. For one object it
    shows the steps, the references down to the cause, recent events and what to do. It exits 0
    whatever it finds.
    """
    if all_namespaces and (target or namespace):
        raise click.UsageError("--all-namespaces goes with neither KIND/NAME nor --namespace.")

    from setpoint.controller.cli.common import cluster, pending_deletions
    from setpoint.controller.cli.common.leaders import find_leaders
    from setpoint.controller.cli.status import deletions, status, status_json

    async def work(api: "KubeApi") -> None:
        details = None
        if target is None:
            objects = await status.gather(api, namespace, all_namespaces)
            pending = await pending_deletions.gather(api, namespace)
        else:
            key = cluster.parse_target(target, namespace or api.default_namespace)
            pending = await pending_deletions.gather(api, key.namespace or None)
            pending = pending and [
                deletion for deletion in pending if key in (deletion.key, deletion.subject.key)
            ]
            obj = await deletions.stand_in(api, key, pending) or await cluster.require(api, key)
            details = await status.examine(api, obj)
            objects = details.objects
        if output == "text" and details:
            status.show_one(details)
        elif output == "text":
            status.show_all(objects, namespace)
        if output == "text":
            deletions.show(pending)
        leaders = await find_leaders(api, leader_namespace)
        if output == "json":
            document = (
                status_json.of_one(details, leaders)
                if details
                else status_json.of_all(objects, leaders)
            )
            document["pendingDeletions"] = deletions.as_json(pending)
            click.echo(json.dumps(document, indent=2))
        status.warn_of_absence(leaders, objects if details else [*objects, *(pending or ())])

    cluster.with_cluster(kubeconfig, context, work)
