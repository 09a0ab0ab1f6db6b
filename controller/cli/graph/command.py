"""`setpoint graph`: draw where data flows, and who may do what."""

from typing import TYPE_CHECKING, Any

import click

from setpoint.controller.cli.common import options
from setpoint.controller.cli.common.charts import chart_options
from setpoint.controller.cli.common.reporting import report
from setpoint.controller.offline.manifests.problems import count

if TYPE_CHECKING:
    from setpoint.controller.cli.graph.diagram import Diagram
    from setpoint.controller.kube.api import KubeApi
    from setpoint.controller.kube.keys import ObjectKey
    from setpoint.crds.base import Json

_MOST_OBJECTS = 200
_MOST_EDGES, _MOST_CHARACTERS = 500, 50_000  # Mermaid draws no more, unless a site allows it.


@click.command("graph")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=options.MANIFESTS)
@click.option("--cluster", is_flag=True, help="Draw the cluster's objects in the place of files.")
@click.option(
    "--namespace",
    "-n",
    type=options.NAMESPACE,
    help="Keep this namespace and its neighbours. It is also that of manifests that name none.",
)
@click.option("--focus", metavar="KIND/NAME", help="Keep one object and its neighbours.")
@chart_options
@options.kubeconfig()
def command(
    paths: tuple[str, ...], cluster: bool, namespace: str | None, focus: str | None, **flags: Any
) -> None:
    """Draw where data flows, and who may do what.

    It prints a Mermaid diagram of what the objects declare, and makes no AWS call. A PATH is read
    as by `validate`. Above 200 objects it asks for --focus or --namespace.
    """
    if bool(paths) == cluster:
        raise click.UsageError("Give either a PATH or --cluster.")
    from setpoint.controller.cli.graph.diagram import diagram_of
    from setpoint.controller.cli.graph.mermaid import as_mermaid

    bodies = _from_cluster(namespace, flags) if cluster else _from_files(paths, namespace, flags)
    diagram = _narrowed(diagram_of(bodies), namespace, focus)
    if not (objects := len(diagram.objects)):
        where = f" in namespace {namespace}" if namespace else ""
        raise click.ClickException(f"There is no object to draw{where}.")
    text = "\n".join(as_mermaid(diagram))
    if objects > _MOST_OBJECTS or len(diagram.edges) > _MOST_EDGES or len(text) > _MOST_CHARACTERS:
        narrower = "--focus KIND/NAME" + ("" if namespace else " or --namespace")
        cure = "Focus on one of its neighbours" if focus else f"Pass {narrower}"
        size = f"{count(objects, 'object')} with {count(len(diagram.edges), 'edge')}"
        raise click.ClickException(f"{size} are too many for one picture. {cure}.")
    click.echo(text.encode())


def _from_files(
    paths: tuple[str, ...], namespace: str | None, flags: dict[str, Any]
) -> "dict[ObjectKey, Json]":
    from setpoint.controller.offline.manifests.charts import Release
    from setpoint.controller.offline.manifests.checks import check_each
    from setpoint.controller.offline.manifests.reader import read
    from setpoint.controller.offline.manifests.relations import by_key

    namespace = namespace or "default"
    reading = read(paths, release=Release(flags["values"], flags["release"], namespace))
    report(problems := check_each(reading, namespace))
    if errors := sum(not problem.is_warning for problem in problems):
        raise click.ClickException(f"No picture: the manifests have {count(errors, 'error')}.")
    return {
        key: {"spec": manifest.spec}
        for key, manifest in by_key(reading.manifests, namespace)[0].items()
    }


def _from_cluster(namespace: str | None, flags: dict[str, Any]) -> "dict[ObjectKey, Json]":
    """Returns the objects of every namespace if it may, since others may refer to this one's."""
    from setpoint.controller.cli.common import cluster
    from setpoint.controller.cli.common.terminal import warn
    from setpoint.crds.account import ACCOUNT

    async def read(api: "KubeApi") -> "dict[ObjectKey, Json]":
        everything = cluster.list_namespaced(api, "")
        objects = await (cluster.unless_forbidden(everything) if namespace else everything)
        if objects is None:
            objects = await cluster.list_namespaced(api, namespace or "")
            warn("You may not read other namespaces, so their uses of this one are not shown.")
        accounts = await cluster.unless_forbidden(cluster.list_objects(api, ACCOUNT.name))
        return {obj.key: obj.raw for obj in (*objects, *(accounts or ()))}

    return cluster.with_cluster(flags["kubeconfig"], flags["context"], read)


def _narrowed(diagram: "Diagram", namespace: str | None, focus: str | None) -> "Diagram":
    from setpoint.controller.cli.common.cluster import parse_target

    if not focus:
        return diagram.around(lambda key: namespace in (None, key.namespace))
    wanted = parse_target(focus, "")
    found = sorted(
        key
        for key in diagram.objects
        if key._replace(namespace="") == wanted and namespace in (None, key.namespace)
    )
    if not found:
        where = f" in namespace {namespace}" if namespace else ""
        raise click.ClickException(f"There is no {wanted} to draw{where}. Check --focus.")
    if len(found) > 1:
        homes = f"{found[0].namespace} and {found[1].namespace}"
        raise click.ClickException(f"There is a {wanted} in both {homes}. Pass --namespace.")
    return diagram.around(lambda key: key == found[0])
