"""`setpoint doctor --end-to-end`: uses the installation as a team would, and times each stage."""

import signal
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace

from setpoint.controller.cli.common import cluster, interrupts
from setpoint.controller.cli.common.health import Level, health_of
from setpoint.controller.cli.common.own_credentials import AGENT, session_for, without_cure
from setpoint.controller.cli.common.terminal import some
from setpoint.controller.cli.doctor.findings import Finding, failure, ok, warning
from setpoint.controller.cli.doctor.trial_objects import (
    KEY_WINDOW_DAYS,
    KINDS,
    TrialObjects,
)
from setpoint.controller.cli.doctor.trial_team import Failed, Interrupted, NotSetUp, Team
from setpoint.controller.engine.inputs.account_policy import role_of
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.kube.api_cluster import ApiCluster
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import SERVICE_ACCOUNT, ObjectKey
from setpoint.crds.account import ACCOUNT, DEFAULT_ACCOUNT
from setpoint.crds.status import Stalled
from setpoint.providers.aws import probe
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.cloud import AWS, SetupError
from setpoint.providers.aws.probe import Hops, Probe
from setpoint.providers.contract import Caller
from setpoint.providers.errors import NotYet, Permanent, ProviderError
from setpoint.providers.state import Arn

_UPLOAD_AGAIN_SECONDS = 10


@dataclass
class Trial:
    team: Team
    region: str | None
    """Where the caller logs in. The objects get their Account's or the controller's."""
    report: Callable[[str, Finding], None]
    _interrupted: bool = False
    _session: AwsSession | None = None
    """Set once the resources exist."""
    _stack: ExitStack = field(default_factory=ExitStack)
    _cloud: AWS = field(init=False)
    _probe: Probe = field(init=False)

    @property
    def objects(self) -> TrialObjects:
        return self.team.objects

    async def run(self) -> bool:
        """Runs the stages, and cleans up. Returns whether a signal ended it early."""
        stages = {
            "Prepare": self._prepare,
            "Create": self._create,
            "Deliver": self._deliver,
            "Repair": self._repair,
            "Key": self._use_a_key,
            "Access": self._use_an_access,
        }
        signals = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
        with self._stack, interrupts.noticing(*signals) as self.team.stop:
            try:
                for name, stage in stages.items():
                    if not await self._stage(name, stage):
                        break
            finally:
                if self.team.declared:
                    await self._stage("Delete", self._delete)
        return self._interrupted

    async def _stage(self, name: str, work: Callable[[], Awaitable[str]]) -> bool:
        began = time.monotonic()
        try:
            said = await work()
        except Interrupted:
            self._interrupted = True
            finding = warning("Interrupted.", "What was declared is being deleted.")
        except NotSetUp as skipped:
            self.report(name, ok(f"Not tried: {skipped}"))
            return True
        except Failed as failed:
            finding = failed.finding
        except SetupError as error:
            finding = failure("Your AWS configuration does not fit.", str(error))
        except ProviderError as error:
            actions = [
                *probe.ACTIONS,
                *([] if self.objects.topic_takes_events else [probe.PUBLISH]),
            ]
            rights = f"Your own credentials need {', '.join(actions)} on {self.objects.name}."
            other = "Check your own AWS credentials, the network and AWS_ENDPOINT_URL."
            cure = rights if error.reason is Stalled.ACCESS_DENIED else other
            finding = failure(without_cure(error), cure)
        except KubeError as error:
            rights = f"Ask for the edit role in {self.objects.namespace}, or pass --namespace."
            other = "See the checks above. The next run deletes what this one leaves."
            finding = failure(f"{error}.", rights if error.status == 403 else other)
        else:
            self.report(name, ok(f"{time.monotonic() - began:.1f} s. {said}"))
            return True
        self.report(name, finding)
        return False

    async def _prepare(self) -> str:
        cleared = await self.team.clear_abandoned()
        key = ObjectKey(ACCOUNT.name, "", self.objects.account or DEFAULT_ACCOUNT)
        account = await cluster.unless_forbidden(self._account(key))
        self.team.objects = replace(self.objects, account_spec=account.spec if account else {})
        role = role_of(self.objects.account_spec)
        region = self.region or self.objects.account_spec.get("region")
        self._cloud = self._stack.enter_context(closing(AWS(AGENT, region)))
        ours = (await self._cloud.connect(None, Caller())).account_id
        if role and (theirs := Arn.parse(role.arn).account_id) != ours:
            raise Failed(
                f"Your AWS credentials reach account {ours}, but {key} reaches {theirs}.",
                "Set AWS_PROFILE to one for that account: the upload is made with your own.",
            )
        return f"Your own credentials reach account {ours}.{cleared}"

    async def _account(self, key: ObjectKey) -> Object:
        if (found := await cluster.fetch(self.team.api, key)) is None:
            raise Failed(f"{key} does not exist.", "Create it, or correct --account.")
        return found

    async def _create(self) -> str:
        for kind in KINDS:
            await self.team.declare(kind)
        await self.team.wait_until_ready()
        bucket, queue = (
            self.team.last_seen[self.objects.key(kind)] for kind in ("Bucket", "Queue")
        )
        ownership, self._session = bucket.ownership, await session_for(self._cloud, bucket)
        topic = self.team.last_seen[self.objects.key("Topic")]
        relay_to = "" if self.objects.topic_takes_events else topic.ownership.arn
        self._probe = Probe(
            self._session, ownership.region, ownership.name, queue.ownership.url, relay_to
        )
        place = f"{ownership.name} in {ownership.region}"
        return f"A bucket, a topic, a subscription and a queue, as {place}."

    async def _upload_and_receive(self) -> Hops | None:
        uploaded_at = float("-inf")

        async def arrived() -> Hops | None:
            nonlocal uploaded_at
            # S3 drops the events of uploads that come before a new notification takes effect.
            if time.monotonic() - uploaded_at > _UPLOAD_AGAIN_SECONDS:
                await self._probe.upload()
                uploaded_at = time.monotonic()
            return await self._probe.arrival()

        return await self.team.until(arrived)

    async def _deliver(self) -> str:
        if not (hops := await self._upload_and_receive()):
            raise Failed(
                f"No upload reached the queue in {self.team.timeout:g} s, "
                "though every object is Ready.",
                "Look for a Deny in a resource control or key policy, or pass a longer --timeout.",
            )
        if self._probe.relay_to:
            return (
                f"An upload's event reached the queue, and then took {hops.to_queue:.2f} s through "
                "the topic. It was published from here, since S3 cannot use the topic's key."
            )
        return (
            f"An upload took {hops.to_topic:.2f} s from the bucket to the topic, "
            f"and {hops.to_queue:.2f} s on to the queue."
        )

    async def _repair(self) -> str:
        key, setting = self.objects.key("Bucket"), probe.TAMPERED_FIELD

        async def repaired() -> bool:
            # A read that lags would show the old value too, so the controller must have noticed.
            drifts = (obj.status.get("lastDrift") for obj in await self.team.read([key]))
            noticed = any(drift and setting in drift["fields"] for drift in drifts)
            return noticed and not await self._probe.is_tampered()

        await self._probe.tamper()
        if not await self.team.until(repaired):
            if health_of(bucket := self.team.last_seen[key]).level is not Level.READY:
                raise await self.team.blame([bucket])
            raise Failed(
                f"The bucket's {setting} were changed, "
                f"and not put back in {self.team.timeout:g} s.",
                "See whether the controller is alive, and its drift checks keep up: "
                "setpoint_oldest_check_age_seconds.",
            )
        return f"The bucket's {setting} were changed behind the controller's back, and put back."

    async def _use_a_key(self) -> str:
        """Encrypts the topic, which takes no right to the key of whoever runs this."""
        why = "the controller may not use KMS. `setpoint iam-policy --kind key` prints the rights."
        await self.team.declare_optional("Key", Stalled.ACCESS_DENIED, why)
        for kind, patch in self.objects.edits_for_key().items():
            await ApiCluster(self.team.api).patch(self.objects.key(kind), patch)
            await self.team.wait_until_ready()
        self._probe = replace(self._probe, relay_to="", object_key="probe-under-a-key")
        if not await self._upload_and_receive():
            raise Failed(
                f"No upload reached the queue in {self.team.timeout:g} s once the topic had a Key.",
                "The key admits S3 by aws:SourceArn. If CloudTrail shows that S3's GenerateDataKey "
                "is denied, allow s3.amazonaws.com in each such Key's policy, without that test.",
            )
        return "An upload's event went through the topic under a new Key, by its grant alone."

    async def _use_an_access(self) -> str:
        why = "the Account has no workloadIdentity."
        if self.objects.account_spec and not self.objects.workload_identity:
            raise NotSetUp(why)
        role = (await self.team.declare_optional("Access", Stalled.NOT_ALLOWED, why)).ownership.arn
        if "irsa" not in self.objects.workload_identity:
            return f"{role} was made and bound. Only a pod could log in with it, and none was run."
        path = f"{self.objects.key(SERVICE_ACCOUNT).path}/token"
        request = {"spec": {"audiences": [probe.WEB_IDENTITY_AUDIENCE], "expirationSeconds": 3600}}
        token = (await self.team.api.request("POST", path, request))["status"]["token"]
        refusals = []

        async def uploaded() -> bool:
            try:
                await (await self._probe.as_role(role, token)).upload()
            except (Permanent, NotYet) as refusal:  # IAM takes a while to know a new role.
                refusals.append(refusal)
                return False
            return True

        if not await self.team.until(uploaded):
            raise Failed(
                f"The ServiceAccount could not upload as {role}: {refusals[-1].code}.",
                "Check that the Account's oidcProviderARN is this cluster's, with the audience "
                f"{probe.WEB_IDENTITY_AUDIENCE}, and that its boundary allows s3:PutObject.",
            )
        return f"The ServiceAccount's token logged in as {role}, which could upload."

    async def _delete(self) -> str:
        await self.team.ask_to_delete(self.team.declared)
        if self._interrupted:
            self.team.stop.clear()  # Only a second signal ends the wait.
        await self.team.wait_until_gone(self.team.declared)
        if (session := self._session) is None:
            return "The objects are gone."
        ownerships = (
            obj.ownership
            for obj in self.team.last_seen.values()
            if obj.kind.tagged and obj.key.kind in KINDS
        )
        left = [ownership.arn for ownership in ownerships]

        async def absent() -> bool:
            left[:] = [arn for arn in left if await session.open_arn(arn).observe(())]
            return not left

        try:
            if not await self.team.until(absent):
                raise Failed(f"The objects are gone, but AWS has {some(left)}.", "Delete that.")
        except Permanent:
            return "The objects are gone. You may not read tags, so AWS was not asked."
        if self.objects.key("Key") in self.team.declared:
            return (
                "The objects are gone, and AWS has none of their resources but the key, "
                f"which KMS deletes in {KEY_WINDOW_DAYS} days."
            )
        return "The objects are gone, and AWS has none of their resources."
