"""The two ways to log in: the standard credential chain, and a role assumed from it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

import botocore.session
from botocore import exceptions
from botocore.config import Config
from botocore.credentials import ReadOnlyCredentials

from setpoint.crds.status import Stalled
from setpoint.providers.aws.client.clients import CALL_TIMEOUT_SECONDS, Clients
from setpoint.providers.aws.client.errors import BAD_CREDENTIALS, NO_CREDENTIALS, from_code
from setpoint.providers.aws.client.failures import FAILURES, classify
from setpoint.providers.aws.client.identity import Login, keys_in
from setpoint.providers.aws.client.limits import Channel
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.sts.service import STS
from setpoint.providers.errors import ProviderError, Transient
from setpoint.providers.state import Arn, AssumedRole

ACTIONS = ("sts:AssumeRole", "sts:TagSession")
"""What the controller needs on each role. EKS Pod Identity's session tags pass on to the role."""

# botocore renews the chain's temporary keys ten minutes or more before they expire.
_CHAIN_RECHECK_SECONDS = 60
_CHAIN_GOOD_SECONDS = 540
_ROLE_RENEWAL_SHARE = 0.8
_CHECK_GOOD_SECONDS = 5
_LOADING = "Loading credentials"
_CHAIN_CALLS = Config(
    retries={"total_max_attempts": 2, "mode": "standard"},
    connect_timeout=5,
    read_timeout=CALL_TIMEOUT_SECONDS,
)


class _KeyCheck:
    """Asks STS whether it accepts some keys. Calls that fail together share one answer."""

    def __init__(self, clients: Clients, channel: Channel, keys: ReadOnlyCredentials) -> None:
        self._clients, self._channel, self._keys = clients, channel, keys
        self._answer: asyncio.Future[bool] | None = None
        self._asked_at = 0.0

    async def __call__(self) -> bool:
        if not self._answer or time.time() - self._asked_at > _CHECK_GOOD_SECONDS:
            self._answer, self._asked_at = asyncio.ensure_future(self._ask()), time.time()
        return await asyncio.shield(self._answer)

    async def _ask(self) -> bool:
        try:
            await self._clients.call(self._channel, self._keys, "GetCallerIdentity", {})
        except ProviderError as error:
            if error.code not in BAD_CREDENTIALS:
                raise
            return False
        return True


class Chain:
    """The controller's own credentials, from wherever botocore finds them."""

    def __init__(self, clients: Clients, region: str) -> None:
        self._clients, self._region = clients, region
        self._session: botocore.session.Session | None = None

    async def log_in(self, previous: Login | None) -> Login:
        afresh = not previous or previous.expires_at == 0
        keys = await self._clients.run(self._read, afresh)
        channel = Channel("", self._region, STS.name)
        if previous and previous.keys == keys:
            account_id, partition = previous.account_id, previous.partition
        else:
            answer = await self._clients.call(channel, keys, "GetCallerIdentity", {})
            account_id, partition = answer["Account"], Arn.parse(answer["Arn"]).partition
        now = time.time()
        times = now + _CHAIN_RECHECK_SECONDS, now + _CHAIN_GOOD_SECONDS
        return Login(keys, account_id, partition, *times, _KeyCheck(self._clients, channel, keys))

    def _read(self, afresh: bool) -> ReadOnlyCredentials:
        try:
            if afresh or not self._session:  # A session reads a file of keys only once.
                self._session = botocore.session.Session()
                # The chain may call STS, which must be the one of our region and partition.
                self._session.set_config_variable("region", self._region)
                self._session.set_default_client_config(_CHAIN_CALLS)
            if credentials := self._session.get_credentials():
                return credentials.get_frozen_credentials()
        except (*FAILURES, RuntimeError, OSError, ValueError) as error:
            raise _why_not_loaded(error) from None
        raise from_code(_LOADING, NO_CREDENTIALS, "")


def _why_not_loaded(error: Exception) -> ProviderError:
    """Returns the error for credentials that did not load: a refusal, an outage or a bad source."""
    if isinstance(error, exceptions.ClientError):
        refusal = classify(STS.name, error.operation_name, error)
        if refusal.reason is not Stalled.INVALID_SPEC:  # No spec is at fault here.
            return refusal
    if isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError):
        return classify(STS.name, _LOADING, error)
    # Only the error's type is safe to show: its text can hold a credential process's output.
    failure = Transient(f"{_LOADING}: their source failed ({type(error).__name__}).")
    failure.code = NO_CREDENTIALS
    return failure


async def assume(
    connect: Callable[[], Awaitable[AwsSession]], role: AssumedRole, name: str, _: Login | None
) -> Login:
    """Logs in as the role. `connect` gives the controller's own session."""
    # In the channel of the role's account, a login that hangs delays no other account's.
    own = replace(await connect(), channel_account=Arn.parse(role.arn).account_id)
    parameters = {"RoleArn": role.arn, "RoleSessionName": name}
    if role.external_id:
        parameters["ExternalId"] = role.external_id
    answer = await own.call(
        STS.name, own.default_region, "AssumeRole", secret=role.external_id or "", **parameters
    )
    keys, user = keys_in(answer), Arn.parse(answer["AssumedRoleUser"]["Arn"])
    now, expiry = time.time(), answer["Credentials"]["Expiration"].timestamp()
    renew_at = now + (expiry - now) * _ROLE_RENEWAL_SHARE
    check = _KeyCheck(own.clients, Channel(user.account_id, own.default_region, STS.name), keys)
    return Login(keys, user.account_id, user.partition, renew_at, expiry, check)
