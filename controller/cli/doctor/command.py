"""`setpoint doctor`."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from setpoint.controller.cli.common import options
from setpoint.controller.cli.common.interrupts import INTERRUPTED
from setpoint.controller.cli.common.terminal import say
from setpoint.controller.cli.doctor.findings import Finding, Verdict

if TYPE_CHECKING:
    from setpoint.controller.kube.api import KubeApi

_COLOURS = {Verdict.OK: "green", Verdict.WARN: "yellow", Verdict.FAIL: "red"}

_PREFIX = options.Matching(
    "prefix", r"[a-z0-9][-a-z0-9]{0,39}", "up to 40 lower-case letters, digits and -"
)
_PAIR = options.Matching("key=value", r"[^=]+=.*", "like team=shop")
_TIMEOUT_SECONDS = 300


@click.command("doctor")
@click.option(
    "--namespace",
    "-n",
    type=options.NAMESPACE,
    help="The namespace that should be watched.  [default: the kubeconfig's]",
)
@click.option(
    "--end-to-end",
    is_flag=True,
    help="Also declare a bucket, a topic and a queue, send an upload through them, have a "
    "setting repaired, and delete them. The next five options are for this.",
)
@click.option(
    "--account", type=options.ACCOUNT, help="The Account to use.  [default: the one named default]"
)
@click.option("--name-prefix", type=_PREFIX, help="For a controller that may use only such names.")
@click.option("--label", type=_PAIR, multiple=True, help="For a shard's --selector. Repeatable.")
@click.option("--tag", type=_PAIR, multiple=True, help="A tag for the resources. Repeatable.")
@click.option(
    "--timeout",
    type=click.IntRange(1, 86400),
    help=f"Seconds for each stage.  [default: {_TIMEOUT_SECONDS}]",
)
@options.leader_namespace()
@options.cluster_name(required=False)
@options.region()
@options.kubeconfig()
def command(
    namespace: str | None,
    leader_namespace: str | None,
    cluster_name: str | None,
    region: str | None,
    kubeconfig: str | None,
    context: str | None,
    end_to_end: bool,
    **trial: Any,
) -> None:
    """Check the installation, and give the cure for each fault.

    It checks the CRDs, the leader, what that watches, RBAC, AWS credentials and each Account,
    and without --end-to-end changes nothing. Exits 1 if a check fails, and 0 if there are only
    warnings.

    It tests the AWS credentials of wherever it runs.

    With --end-to-end it runs seven stages, and prints each one's time, or the one that failed with
    its cure. Prepare logs in to AWS, and deletes what a killed run left in the namespace: at once
    if that ran on this host, else after ten of its timeouts. Create declares a Bucket, a Topic, a
    Subscription and a Queue named `doctor-` and eight random characters. Deliver uploads an empty
    object and receives its event, timed by AWS's timestamps. Repair gives the bucket a CORS rule,
    and waits until the controller has reported and removed it. Key encrypts the topic with a new
    Key and delivers again, unless the controller may not use KMS. Access declares one, if the
    Account has workloadIdentity, and under IRSA uploads with its ServiceAccount's token. Delete
    purges the objects and asks AWS whether the resources are gone. It also runs after a failure, or
    Ctrl-C (exit 130). KMS keeps the key, unusable, for 7 more days.

    For that you need the edit role in the namespace, and your own credentials for the resources'
    account, with s3:PutObject, s3:PutBucketCORS, s3:GetBucketCORS and sqs:ReceiveMessage on those
    names. The controller needs the statement PurgeBuckets. The objects get the tags that the
    Account's rules require, if you may read it, and no deletion delay. Where its topics have the
    key that AWS manages, the bucket notifies the queue, and you also need sns:Publish to pass the
    event through the topic. An Account that requires customer keys must have them as defaults.
    """
    if not end_to_end and (given := [name for name, value in trial.items() if value]):
        raise click.UsageError(f"--{given[0].replace('_', '-')} needs --end-to-end.")

    from setpoint.controller.cli.common.cluster import with_cluster
    from setpoint.controller.cli.doctor.doctor import Doctor
    from setpoint.controller.cli.doctor.trial import Trial
    from setpoint.controller.cli.doctor.trial_objects import TrialObjects
    from setpoint.controller.cli.doctor.trial_team import Team

    counts: Counter[Verdict] = Counter()

    def report(check: str, finding: Finding) -> None:
        counts[finding.verdict] += 1
        say(f"{finding.verdict:<4}  {check:<11}  {finding.text}", _COLOURS[finding.verdict])
        if finding.cure:
            say(f"{'':<19}{finding.cure}")

    async def work(api: "KubeApi") -> bool:
        """Returns whether it was interrupted."""
        here = namespace or api.default_namespace
        doctor = Doctor(api, here, leader_namespace, cluster_name, region)
        async for check, finding in doctor.examine():
            report(check, finding)
        if not end_to_end:
            return False
        labels, tags = (dict(p.split("=", 1) for p in trial[name]) for name in ("label", "tag"))
        prefix = trial["name_prefix"] or ""
        objects = TrialObjects(here, trial["account"], prefix, labels, tags)
        team = Team(api, objects, trial["timeout"] or _TIMEOUT_SECONDS)
        return await Trial(team, region, report).run()

    interrupted = with_cluster(kubeconfig, context, work)
    say()
    say(f"Failures: {counts[Verdict.FAIL]}. Warnings: {counts[Verdict.WARN]}.")
    if interrupted or counts[Verdict.FAIL]:
        raise click.exceptions.Exit(INTERRUPTED if interrupted else 1)
