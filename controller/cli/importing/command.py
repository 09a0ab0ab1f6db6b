"""`setpoint import`: print manifests for resources that exist."""

from typing import TYPE_CHECKING, Any

import click

from setpoint.controller.cli.common import options
from setpoint.controller.cli.common.aws_reader import with_aws
from setpoint.controller.cli.common.reporting import Findings, show_progress
from setpoint.controller.cli.common.terminal import say
from setpoint.controller.offline.manifests.problems import count

if TYPE_CHECKING:
    from setpoint.crds.kind import Kind


def _importable() -> "list[Kind]":
    from setpoint.crds.kinds import KINDS

    return [kind for kind in KINDS.values() if kind.adoptable or kind.is_connection]


def _words() -> list[str]:
    return [*(kind.name.lower() for kind in _importable()), "all"]


def _kinds(text: str) -> "tuple[Kind, ...]":
    from setpoint.crds.kinds import find_kind

    every = _importable()
    asked = every if text == "all" else [find_kind(word) for word in text.split(",")]
    if not all(kind in every for kind in asked):
        message = f"{text!r} is not one of {', '.join(_words())}, or a list such as queue,topic."
        raise click.BadParameter(message, param_hint="KIND")
    return tuple(kind for kind in every if kind in asked)


def _tags(pairs: tuple[str, ...]) -> dict[str, str | None]:
    parts = [pair.partition("=") for pair in pairs]
    if not all(key for key, _, _ in parts) or len({key for key, _, _ in parts}) < len(parts):
        raise click.BadParameter("Write KEY=VALUE or KEY, each key once.", param_hint="--tag")
    return {key: value if equals else None for key, equals, value in parts}


@click.command("import")
@click.argument(
    "kind", shell_complete=lambda _, __, start: [w for w in _words() if w.startswith(start)]
)
@click.argument("names", metavar="[NAME...]", nargs=-1)
@click.option("--prefix", default="", help="Only names that start with this.")
@click.option(
    "--tag",
    metavar="KEY[=VALUE]",
    multiple=True,
    help="Only with this tag. Repeatable: all must match.",
)
@options.region()
@click.option("--namespace", "-n", type=options.NAMESPACE, help="Write it into each manifest.")
@click.option(
    "--account",
    type=options.ACCOUNT,
    help="Write it as accountRef. It does not change the credentials.",
)
@click.option("--observe", is_flag=True, help="Start the objects read-only, with mode: Observe.")
@click.option("--grants", is_flag=True, help="Use references also where that takes a write.")
@click.option("--take-over", is_flag=True, help="Include what another object owns, with adoptFrom.")
def command(kind: str, names: tuple[str, ...], region: str | None, **flags: Any) -> None:
    """Print manifests for existing AWS resources.

    It only reads. KIND is a kind such as bucket, a list such as queue,topic, or all.
    With no NAME, --prefix or --tag it takes every resource. Subscriptions are chosen by their
    topic's name and tags, or by their ARN. Exits 1 if something could not be imported.

    Each manifest has `adopt: true`, `deletionPolicy: Retain`, the name, the region, and each
    setting that differs from a new resource's. Without --grants, applying it writes only the
    ownership tags. A name that Kubernetes forbids stays in `spec.name`, and `metadata.name` gets a
    legal one, with a hash if two would clash. Buckets come from every region, unless --region is on
    the command line. Keys must be enabled, symmetric customer keys with an alias.

    The ARN of another imported resource becomes a reference, unless that would add a grant. With
    --grants it does so even then, and so does a key's ID or alias. Setpoint's tags and policy
    statements, and `aws:` tags, are left out.

    It warns of an unconfirmed subscription, a setting that has no field or cannot be read, and a
    resource that an object owns, and leaves them out. Asking for an owned one by name is an error,
    unless you pass --observe or --take-over. Check an HTTP(S) endpoint for secrets, and fill in its
    password, which SNS hides.
    """
    kinds, tags = _kinds(kind), _tags(flags["tag"])

    from setpoint.controller.cli.importing.drafts import Drafts, Style
    from setpoint.controller.cli.importing.survey import Found, Selection, Survey
    from setpoint.controller.offline.manifests.writer import to_yaml
    from setpoint.providers.aws.inventory.reader import Reader

    source = click.get_current_context().get_parameter_source("region")
    only_region = region if source is click.core.ParameterSource.COMMANDLINE else None
    selection = Selection(kinds, names, flags["prefix"], tags, only_region, kind == "all")
    findings = Findings()

    async def survey(reader: Reader) -> list[Found]:
        session = await reader.connect()
        say(f"Listing account {session.account_id} in {reader.region}.", err=True)
        return await Survey(session, selection, findings.warn, findings.fail).run(show_progress)

    style = Style(*(flags[k] for k in ("namespace", "account", "observe", "take_over", "grants")))
    drafts = Drafts(style, findings.warn, findings.fail, named=bool(names))
    manifests = drafts.manifests(with_aws(region, survey))
    # Each starts with a separator, so that the output of two runs can be joined.
    click.echo("".join(f"---\n{to_yaml(manifest)}" for manifest in manifests).encode(), nl=False)
    findings.print()
    say(f"Printed {count(len(manifests), 'manifest')}.", err=True)
    raise click.exceptions.Exit(findings.exit_status)
