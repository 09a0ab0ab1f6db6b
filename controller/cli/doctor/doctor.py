"""`setpoint doctor`: each check gives findings, and each bad finding a cure."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Iterator
from dataclasses import dataclass, field

from setpoint.controller.cli.common import cluster
from setpoint.controller.cli.common.cluster import unless_forbidden
from setpoint.controller.cli.common.health import Level, health_of
from setpoint.controller.cli.common.leaders import HIDDEN, Leaders, find_leaders, search
from setpoint.controller.cli.common.reasons import REASONS
from setpoint.controller.cli.common.terminal import age, some
from setpoint.controller.cli.doctor import definitions, permissions, releases, workloads
from setpoint.controller.cli.doctor.findings import (
    ASK_AN_ADMINISTRATOR,
    Finding,
    failure,
    ok,
    warning,
)
from setpoint.controller.cli.doctor.permissions import ServiceAccount
from setpoint.controller.engine.inputs.account_policy import role_of
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.kube.api import KubeApi
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import NAMESPACE, ObjectKey
from setpoint.controller.kube.selectors import Selector
from setpoint.controller.runtime.installation import WatchScope, namespaces_annotated_on
from setpoint.crds.account import ACCOUNT, DEFAULT_ACCOUNT, starter_account
from setpoint.crds.base import Json
from setpoint.providers.aws.client.errors import BAD_CREDENTIALS
from setpoint.providers.aws.cloud import AWS, SetupError
from setpoint.providers.contract import Caller
from setpoint.providers.errors import Permanent, ProviderError

_IN_THE_POD = "run this in its pod: `kubectl -n NAMESPACE exec deploy/setpoint -- setpoint doctor`"


def _deployments_in(namespace: str) -> str:
    return "/apis/apps/v1" + (f"/namespaces/{namespace}" if namespace else "") + "/deployments"


@dataclass
class Doctor:
    api: KubeApi
    namespace: str
    leader_namespace: str | None
    cluster_name: str | None
    region: str | None
    _leaders: Leaders = field(init=False)
    _deployments: list[Json] = field(init=False)
    _cloud: AWS | None = None

    async def examine(self) -> AsyncIterator[tuple[str, Finding]]:
        """Each finding with its check's name. Raises KubeError if the cluster does not answer."""
        version = await self.api.request("GET", "/version")
        yield "Cluster", ok(f"{self.api.server} runs Kubernetes {version['gitVersion']}.")
        self._leaders = await find_leaders(self.api, self.leader_namespace)
        self._deployments = await search(self.api, _deployments_in, self.leader_namespace) or []
        checks = {
            "CRDs": lambda: definitions.check(self.api, self.namespace),
            "Release": lambda: releases.check(self._leaders, self._deployments),
            "Leader": self._leadership,
            "Namespace": self._coverage,
            "RBAC": self._rights,
            "Credentials": self._credentials,
            "Accounts": self._accounts,
            "Workloads": self._workloads,
            "Other clusters": self._other_clusters,
        }
        try:
            for name, check in checks.items():
                for finding in await self._attempt(check()):
                    yield name, finding
        finally:
            if self._cloud:
                self._cloud.close()

    @staticmethod
    async def _attempt(check: Awaitable[list[Finding]]) -> list[Finding]:
        try:
            return await check
        except KubeError as error:
            if error.status == 403:
                return [warning(f"Not checked: {error}.", ASK_AN_ADMINISTRATOR)]
            if error.status == 404:
                return [warning("Not checked, since a CRD is missing.", "Install the CRDs first.")]
            raise

    def _own_lack(self, text: str, cure: str) -> Finding:
        """Reports something that the caller lacks. It only warns if a controller may have it."""
        if self._deployments or self._leaders.live or not self._leaders.visible:
            return warning(text, f"{cure} To check the controller's own, {_IN_THE_POD}.".strip())
        return failure(text, cure)

    async def _leadership(self) -> list[Finding]:
        if not self._leaders.visible:
            return [warning("Not checked.", HIDDEN)]
        if not self._leaders.live:
            return [self._no_leader()]
        found = []
        for leader in self._leaders.live:
            name = leader.scope.cluster_name
            found.append(ok(f"{leader.holder} leads for the cluster {name}, in {leader.work}."))
            if leader.watches(self.namespace) and self.cluster_name not in (None, name):
                text = f"Your --cluster-name is {self.cluster_name}, but the controller's {name}."
                found.append(warning(text, f"Use {name}, or `plan` and `orphans` misjudge owners."))
        return found

    def _no_leader(self) -> Finding:
        text = "No controller holds a Lease."
        if last := max(self._leaders.every, key=lambda lease: lease.renewed_at, default=None):
            text += f" {last.key} was last renewed {age(last.renewed_at)} ago."
        if not self._deployments:
            return failure(
                text,
                "Install the chart, or start `setpoint run`. "
                "(One run with --no-leader-elect cannot be seen.)",
            )
        key = ObjectKey.of("Deployment", self._deployments[0])
        return failure(
            text,
            f"See why its pods do not run: `kubectl -n {key.namespace} logs deploy/{key.name}`, "
            f"`kubectl -n {key.namespace} describe pods`.",
        )

    async def _coverage(self) -> list[Finding]:
        namespace, live = self.namespace, self._leaders.live
        if await self._namespace_is_missing():
            return [failure(f"{namespace} does not exist.", "Create it, or pass --namespace.")]
        if not live:
            return [warning("Not checked, since no leader is in sight.", "See the check above.")]
        if not any(leader.watches(namespace) for leader in live):
            cure = "Add it to the chart's `namespaces`, or pass the --namespace that you mean."
            return [failure(f"No live controller watches {namespace}.", cure)]
        objects = await cluster.list_namespaced(self.api, namespace)
        return list(self._misassigned(objects)) or [ok(f"{namespace} is watched.")]

    async def _namespace_is_missing(self) -> bool:
        async def look() -> bool:
            return await self.api.get(ObjectKey(NAMESPACE, "", self.namespace).path) is None

        return bool(await unless_forbidden(look()))

    def _misassigned(self, objects: list[Object]) -> Iterator[Finding]:
        counts = {obj.key: len(self._leaders.serving(obj)) for obj in objects}
        if unserved := [key for key, count in counts.items() if count == 0]:
            yield failure(
                f"No live controller's --selector matches {some(unserved)}.",
                "Label them for a shard, or start the shard that is missing.",
            )
        if shared := [key for key, count in counts.items() if count > 1]:
            yield failure(
                f"More than one live controller works on {some(shared)}.",
                "Stop one, or give them namespaces and selectors that do not overlap.",
            )

    async def _rights(self) -> list[Finding]:
        found = []
        for deployment in self._deployments:
            who = ServiceAccount.of(deployment)
            try:
                scope = WatchScope.annotated_on(deployment)
            except ValueError as error:
                text = f"{ObjectKey.of('Deployment', deployment)} cannot start: {error}."
                found.append(failure(text, "Correct the chart's `selector`."))
                continue
            cure = "Upgrade the chart with rbac.create=true, or grant the rules of its roles."
            if lacking := await self._lacking(scope, who.namespace, who):
                found.append(failure(f"The {who} may not {lacking}.", cure))
            else:
                found.append(ok(f"The {who} has every right that it needs."))
        return found or [await self._own_rights()]

    async def _own_rights(self) -> Finding:
        leader = next(
            (lease for lease in self._leaders.live if lease.watches(self.namespace)), None
        )
        home = self.leader_namespace or self.api.default_namespace
        scope = leader.scope if leader else WatchScope("", (), Selector())
        if lacking := await self._lacking(scope, leader.key.namespace if leader else home, None):
            return self._own_lack(
                f"No Deployment of Setpoint is in sight, and you yourself may not {lacking}.",
                "`setpoint run` needs the rules of the chart's roles.",
            )
        return ok("You have every right that `setpoint run` needs.")

    async def _lacking(self, scope: WatchScope, home: str, who: ServiceAccount | None) -> str:
        rights = list(permissions.needed(scope.namespaces, home, scope.lease_name))
        return some(await permissions.missing(self.api, rights, who), 5)

    async def _credentials(self) -> list[Finding]:
        try:
            self._cloud = AWS(self.cluster_name or "doctor", self.region)
            session = await self._cloud.connect(None, Caller())
        except SetupError as error:
            return [self._own_lack("AWS is not set up here.", str(error))]
        except ProviderError as error:
            if isinstance(error, Permanent) and error.code not in BAD_CREDENTIALS:
                return [self._own_lack(str(error), "")]  # Its message gives the cure.
            cure = (
                "Set AWS_PROFILE or AWS_ACCESS_KEY_ID, or give the pod a role with IRSA or Pod "
                "Identity."
                if error.code in BAD_CREDENTIALS
                else "Check the network, the proxy and AWS_ENDPOINT_URL."
            )
            return [self._own_lack(str(error), cure)]
        return [ok(f"Those here reach account {session.account_id}, in {self._cloud.region}.")]

    async def _accounts(self) -> list[Finding]:
        accounts = await cluster.list_objects(self.api, ACCOUNT.name)
        found = await asyncio.gather(*map(self._account, accounts))
        cure = f"Apply one, such as {starter_account(DEFAULT_ACCOUNT)}"
        return found or [failure("There is none, so no object can reach AWS.", cure)]

    async def _workloads(self) -> list[Finding]:
        """Checks the Accounts that offer Accesses, and the rights that the controller needs."""
        listed = await unless_forbidden(cluster.list_objects(self.api, ACCOUNT.name))
        accounts = workloads.offering(listed or [])
        found = [finding for account in accounts for finding in workloads.check(account)]
        if self._cloud:
            for account in accounts:
                found += await workloads.check_boundary(account, self._cloud)
        uses_irsa = bool(workloads.offering(accounts, "workloadIdentity.irsa"))
        for deployment in self._deployments if accounts else ():
            who, namespaces = ServiceAccount.of(deployment), namespaces_annotated_on(deployment)
            rights = workloads.annotation_rights(namespaces)
            if uses_irsa and (lacking := await permissions.missing(self.api, rights, who)):
                text = f"An Account uses IRSA, but the {who} may not {some(lacking)}."
                found.append(failure(text, "Set the chart's rbac.annotateServiceAccounts."))
            if lacking := await permissions.missing(
                self.api, workloads.pod_rights(namespaces), who
            ):
                text = f"The {who} may not {some(lacking)}, so pods may start without their role."
                found.append(
                    warning(text, "Set the chart's rbac.createServiceAccounts and listPods.")
                )
        return found

    async def _other_clusters(self) -> list[Finding]:
        """Warns of resources that a deletion would leave to another cluster of this name."""
        objects = await unless_forbidden(cluster.list_namespaced(self.api, self.namespace)) or []
        if not (shared := [obj.key for obj in objects if obj.ownership.other_clusters]):
            return []
        text = f"Another cluster of this name manages {some(shared)} too, so none is deleted."
        return [warning(text, "If that cluster is gone, set adoptFromCluster to this one's name.")]

    async def _account(self, account: Object) -> Finding:
        """Checks an Account by its status, or else by a try from here.

        Its status comes first, since the role trusts the controller and may not trust the caller.
        """
        name, health = account.key.name, health_of(account)
        if account.paused:
            return warning(f"{name} is paused.", f"Run `setpoint resume account/{name}`.")
        if account.seen and (self._leaders.may_serve(account) or not self._leaders.visible):
            if account.ready:
                return ok(f"{name} reaches account {account.ownership.account_id}.")
            make = failure if health.level is Level.STALLED else warning
            advice = REASONS.get(health.reason)
            return make(f"{name} is {health}", advice.cure if advice else "")
        unreported = f"No controller reports on {name}"
        if not self._cloud:
            return warning(f"{unreported}, and AWS is not set up here.", "See the check above.")
        try:
            session = await self._cloud.connect(role_of(account.spec), Caller())
        except ProviderError as error:
            cure = "Check roleARN, externalID and the role's trust policy."
            return self._own_lack(f"{unreported}, and from here: {error}", cure)
        return ok(f"{unreported}; from here it reaches account {session.account_id}.")
