"""Calls to one account."""

from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Mapping
from dataclasses import field
from typing import TYPE_CHECKING, Any, TypeVar

from tenacity import retry, retry_if_exception, stop_after_attempt, stop_after_delay, wait_random

from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.crds.kind import AssignedId
from setpoint.crds.status import Stalled
from setpoint.providers.aws.client.errors import BAD_CREDENTIALS, UNKNOWN_KEYS
from setpoint.providers.aws.client.joint_reads import JointRead
from setpoint.providers.aws.client.limits import Channel
from setpoint.providers.aws.cloudwatch.reader import MetricReader
from setpoint.providers.aws.regions import is_always_on
from setpoint.providers.aws.services import declared
from setpoint.providers.contract import Caller, Resource
from setpoint.providers.errors import Permanent, ProviderError, Throttled, Transient
from setpoint.providers.state import Arn, Target

if TYPE_CHECKING:  # They load botocore, which `validate` needs no part of.
    from setpoint.providers.aws.client.clients import Clients
    from setpoint.providers.aws.client.identity import Identity, Login

T = TypeVar("T")


def _worth_a_quick_retry(error: BaseException) -> bool:
    return isinstance(error, Transient) and not isinstance(error, Throttled)


@frozen
class AwsSession:
    """The `Session` of the contract, and the one way by which providers call AWS."""

    account_id: str
    partition: str
    default_region: str
    identity: "Identity"
    clients: "Clients"
    caller: Caller
    providers: Mapping[str, Any]
    channel_account: str = field(default="", kw_only=True)
    """The account whose channels carry the calls, if they are made for another's sake."""
    metrics: MetricReader = field(default_factory=MetricReader, kw_only=True)
    joint_reads: dict[Hashable, JointRead] = field(default_factory=dict, kw_only=True)
    """The reads behind `jointly`, by key. All sessions with the same credentials share them."""

    def open(self, kind: str, target: Target) -> Resource:
        resource: Resource = self.providers[kind](self, target)
        return resource

    def open_arn(self, arn: str) -> Resource:
        parts = Arn.parse(arn)
        provider = next(
            p for p in self.providers.values() if p.service == parts.service and p.kind.tagged
        )
        # Some ARNs name no region or no account.
        place = parts.region or self.default_region, parts.account_id or self.account_id
        name = declared(parts.service).name_in(parts)
        assigned = arn if isinstance(provider.kind.identity, AssignedId) else None
        return self.open(provider.kind.name, Target(name, *place, parts.partition, assigned))

    @property
    def shares_reads(self) -> bool:
        return False

    async def shared(self, key: Hashable, read: Callable[[], Awaitable[T]]) -> T:
        """Returns the result of `read`. A command's session runs it only once for each key."""
        return await read()

    async def jointly(self, key: Hashable, read: Callable[[], Awaitable[T]]) -> T:
        """Returns the result of one fresh `read`, made for all the passes that ask together."""
        # An edit does not wait for a drift check's read, which gives way to other calls.
        joint = self.joint_reads.setdefault((key, self.caller.background), JointRead())
        return await joint.get(read)

    async def call(
        self, service: str, region: str, operation: str, /, *, secret: str = "", **parameters: Any
    ) -> Json:
        """Calls AWS, and repeats a read that fails for a passing reason.

        A write is tried once, since its next try must follow a new look at ownership.
        """
        if operation in declared(service).reads:
            try:
                return await self._attempt(service, region, operation, parameters, secret)
            except Transient as error:
                if not _worth_a_quick_retry(error):
                    raise
            return await self._read_again(service, region, operation, parameters, secret)
        return await self._attempt(service, region, operation, parameters, secret, is_write=True)

    @retry(
        retry=retry_if_exception(_worth_a_quick_retry),
        stop=stop_after_attempt(2) | stop_after_delay(2),
        wait=wait_random(0.05, 0.25),
        reraise=True,
    )
    async def _read_again(
        self, service: str, region: str, operation: str, parameters: Json, secret: str
    ) -> Json:
        return await self._attempt(service, region, operation, parameters, secret)

    async def _attempt(
        self,
        service: str,
        region: str,
        operation: str,
        parameters: Json,
        secret: str,
        is_write: bool = False,
    ) -> Json:
        login = await self.identity.login()
        if login.account_id != self.account_id:
            raise Permanent(
                Stalled.TARGET_CHANGED,
                f"The credentials now reach account {login.account_id}, not {self.account_id}. "
                "Restore them.",
            )
        try:
            return await self.clients.call(
                Channel(self.channel_account or self.account_id, region, service),
                login.keys,
                operation,
                parameters,
                background=self.caller.background,
                before=self.caller.before_write if is_write else None,
                secret=secret,
            )
        except ProviderError as error:
            if error.code in UNKNOWN_KEYS:
                await self._raise_if_region_is_disabled(
                    service, region, login, f"{operation}: {error.code}"
                )
            if error.code in BAD_CREDENTIALS:
                self.identity.refused(login)
            raise

    async def _raise_if_region_is_disabled(
        self, service: str, region: str, login: "Login", prefix: str
    ) -> None:
        """Raises if keys were refused only because the account has not enabled a region.

        Such a region does not know the keys. New ones would not help, and the rest of the account
        should keep those that it has.
        """
        declaration, account = declared(service), f"account {self.account_id}"
        if not declaration.regional:
            return
        if region != self.default_region and not is_always_on(region, self.partition):
            problem = (
                f"the region {region} refuses credentials that work in {self.default_region}. "
                f"Enable {region} in {account}, or declare an object with another region."
            )
        elif not declaration.arns.has_region:  # The service redirects to wherever the name is.
            problem = (
                "the credentials work, but the name leads to a region that refuses them. "
                f"Declare an object with another name, or enable that region in {account}."
            )
        else:
            return
        if login.is_accepted and await login.is_accepted():
            raise Permanent(Stalled.UNSUPPORTED, f"{prefix}: {problem}")

    async def pages(
        self, service: str, region: str, operation: str, items: str, /, **parameters: Any
    ) -> AsyncIterator[Any]:
        """Yields the entries under `items` in every page of a list. Each page is one call."""
        asks, answers = await self.clients.page_tokens(service, operation)
        while True:
            page = await self.call(service, region, operation, **parameters)
            for item in page.get(items, ()):
                yield item
            if not page.get(answers):
                return
            parameters[asks] = page[answers]
