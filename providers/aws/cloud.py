"""The way into AWS. It keeps one identity for the controller and one for each role."""

import os
import re
from collections import defaultdict
from collections.abc import Container, Hashable
from functools import partial

from setpoint.crds.names import shorten
from setpoint.providers.aws.client.clients import CallObserver, Clients
from setpoint.providers.aws.client.failures import FAILURES
from setpoint.providers.aws.client.identity import Identity
from setpoint.providers.aws.client.joint_reads import JointRead
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.cloudwatch.reader import MetricReader
from setpoint.providers.aws.registry import PROVIDERS
from setpoint.providers.aws.sts.logins import Chain, assume
from setpoint.providers.contract import Caller
from setpoint.providers.state import AssumedRole


class SetupError(Exception):
    """AWS's local configuration cannot be used. The message has the cure."""


def agent_name(cluster_name: str) -> str:
    """Returns this controller's name in CloudTrail: its role session's, and its user agent."""
    return shorten("setpoint-" + re.sub(r"[^\w+=,.@-]", "-", cluster_name, flags=re.ASCII), 64)


class AWS:
    """The `Cloud` of the contract: it logs in, and hands out sessions."""

    def __init__(
        self, cluster_name: str, region: str | None, on_call: CallObserver = lambda *_: None
    ) -> None:
        self._name = agent_name(cluster_name)
        try:
            self._clients = Clients(self._name, on_call)
            configured = self._clients.configured_region
        except FAILURES as error:
            raise SetupError(f"{error}. Correct AWS_PROFILE or the AWS config file.") from None
        # botocore knows only the first of these variables, and other SDKs only the second.
        from_environment = os.environ.get("AWS_DEFAULT_REGION") or os.environ.get("AWS_REGION")
        self.region = region or from_environment or configured
        if not self.region:
            raise SetupError("No AWS region is set. Pass --region, or set AWS_REGION.")
        own = Identity(Chain(self._clients, self.region).log_in)
        self._identities: dict[AssumedRole | None, Identity] = {None: own}
        self._metrics: defaultdict[AssumedRole | None, MetricReader] = defaultdict(MetricReader)
        self._reads: defaultdict[AssumedRole | None, dict[Hashable, JointRead]] = defaultdict(dict)

    async def connect(self, role: AssumedRole | None, caller: Caller) -> AwsSession:
        if role and role not in self._identities:
            own = partial(self.connect, None, Caller())
            self._identities[role] = Identity(partial(assume, own, role, self._name))
        identity = self._identities[role]
        login = await identity.login()
        place = login.account_id, login.partition, self.region
        return AwsSession(
            *place,
            identity,
            self._clients,
            caller,
            PROVIDERS,
            metrics=self._metrics[role],
            joint_reads=self._reads[role],
        )

    async def warm_up(self, kinds: Container[str] = PROVIDERS) -> None:
        """Loads these kinds' API models, so that the first passes do not queue up behind that."""
        usual = {p.service for name, p in PROVIDERS.items() if p.by_default and name in kinds}
        for service in sorted(usual):
            await self._clients.load(service, self.region)

    def close(self) -> None:
        self._clients.close()
