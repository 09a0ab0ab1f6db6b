"""`setpoint orphans`: list what carries this cluster's owner tag and has no object."""

import json
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from setpoint.controller.cli.common import options
from setpoint.controller.cli.common.aws_reader import with_aws
from setpoint.controller.cli.common.reporting import Findings, show_progress
from setpoint.controller.cli.common.terminal import columns, say, when_due
from setpoint.controller.offline.manifests.problems import count
from setpoint.crds.kinds import KINDS

if TYPE_CHECKING:
    from setpoint.controller.cli.orphans.orphans import Orphan

_COLUMNS = ("kind", "name", "region", "accountID", "owner")
_HEADER = ("KIND", "NAME", "REGION", "ACCOUNT", "OWNER")


@click.command("orphans")
@options.cluster_name(required=True)
@options.region()
@click.option(
    "--also-region",
    type=options.REGION,
    multiple=True,
    help="Search a region that no object uses any more. Repeatable.",
)
@click.option(
    "--namespace",
    "-n",
    type=options.NAMESPACE,
    multiple=True,
    help="Only what this namespace owned. Repeatable.  [default: all]",
)
@options.kubeconfig()
@options.output()
def command(cluster_name: str, namespace: tuple[str, ...], output: str, **flags: Any) -> None:
    """List this cluster's resources that have no object.

    It only reads. Exits 0 with or without orphans, and 1 if something could not be searched.

    An orphan has this cluster's owner tag, and its object is gone or now stands for another
    resource. Retain leaves orphans, and so does a finalizer that is removed by hand. Subscriptions
    have no tags, and are not listed. A resource whose deletion is pending is listed apart, with its
    due time.

    It searches the credentials' account and every Account's, in each region that an object or an
    Account uses. It reads each resource's tags, then the cluster, then each suspect again. SNS
    allows ten tag reads a second, so thousands of topics take minutes.
    """
    from setpoint.controller.cli.common.view import list_everything, read_cluster
    from setpoint.controller.cli.orphans.orphans import Search

    listing = partial(list_everything, namespaces=namespace)
    objects = partial(read_cluster, flags["kubeconfig"], flags["context"], listing)
    findings, regions = Findings(), flags["also_region"]
    found = with_aws(
        flags["region"],
        lambda reader: Search(
            reader, cluster_name, objects, namespace, regions, findings.fail, findings.warn
        ).run(show_progress),
    )
    orphans = [orphan for orphan in found if not orphan.pending]
    pending = [(orphan, orphan.pending) for orphan in found if orphan.pending]
    if output == "json":
        due = [
            _entry(orphan) | {"pendingDeletion": keeper.key.name, "dueAt": keeper.spec.get("dueAt")}
            for orphan, keeper in pending
        ]
        document = {"version": 1, "orphans": list(map(_entry, orphans)), "pendingDeletions": due}
        click.echo(json.dumps(document, indent=2))
    else:
        if orphans:
            _print_table([_HEADER, *map(_row, orphans)])
        if orphans and pending:
            say("")
        if pending:
            rows = [
                (*_row(orphan), when_due(keeper.spec.get("dueAt"))) for orphan, keeper in pending
            ]
            _print_table([(*_HEADER, "DELETION DUE"), *rows])
    findings.print()
    advice = ""
    if any(KINDS[orphan.kind].adoptable for orphan in orphans):
        advice += " `setpoint import KIND NAME --take-over` prints a manifest for one."
    if not all(KINDS[orphan.kind].adoptable for orphan in orphans):
        advice += " A role is taken back by applying its Access again."
    more = f", and {count(len(pending), 'pending deletion')}" if pending else ""
    say(f"Found {count(len(orphans), 'orphan')}{more}.{advice}", err=True)
    raise click.exceptions.Exit(findings.exit_status)


def _row(orphan: "Orphan") -> tuple[str, ...]:
    return orphan.kind, orphan.name, orphan.region, orphan.account_id, orphan.owner


def _entry(orphan: "Orphan") -> dict[str, str | None]:
    return dict(zip((*_COLUMNS, "arn"), (*_row(orphan), orphan.arn), strict=True))


def _print_table(rows: list[tuple[str, ...]]) -> None:
    for line in columns(rows):
        say(line)
