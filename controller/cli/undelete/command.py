"""`setpoint undelete`."""

from typing import TYPE_CHECKING

import click

from setpoint.controller.cli.common import options

if TYPE_CHECKING:
    from setpoint.controller.kube.api import KubeApi


@click.command("undelete")
@click.argument("target", metavar="KIND/NAME")
@options.object_namespace()
@options.timeout("How long to wait for the controller before it exits 1.")
@options.kubeconfig()
def command(
    target: str, namespace: str | None, timeout: int, kubeconfig: str | None, context: str | None
) -> None:
    """Rescue an object that is being deleted.

    It ends with a live object of the same spec and the same resource, and changes nothing in AWS.
    If it is interrupted, run it again.

    It needs a running controller, and the edit role in the namespace. Meanwhile the ConfigMap
    `setpoint-undelete.KIND.NAME` holds a copy of the object, the resource is kept, and an Access
    keeps its rights to it. The new object has the same labels and annotations, and no
    ownerReferences.

    It stops a purge, but what was removed stays lost. It waits for other finalizers, and does
    nothing to an object that is not being deleted. It refuses a Subscription, an Access, an
    Account, an object that is gone, and one whose namespace is being deleted.
    """
    from setpoint.controller.cli.common import cluster
    from setpoint.controller.cli.undelete.undelete import undelete

    async def work(api: "KubeApi") -> None:
        key = cluster.parse_target(target, namespace or api.default_namespace)
        await undelete(api, key, timeout)

    cluster.with_cluster(kubeconfig, context, work)
