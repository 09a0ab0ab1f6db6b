"""A cloud in which nothing exists and every role can be assumed. It goes under an `Overlay`."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import cast

from setpoint.crds.frozen import frozen
from setpoint.providers.contract import Caller, Provider, Resource
from setpoint.providers.state import Arn, AssumedRole, Target


@frozen
class EmptyCloud:
    """A cloud with no resources. It is its own session, in the account of its role."""

    providers: Mapping[str, type[Provider]]
    account_id: str
    region: str
    partition: str = "aws"

    async def connect(self, role: AssumedRole | None, caller: Caller) -> "EmptyCloud":
        if role is None:
            return self
        arn = Arn.parse(role.arn)
        return replace(self, account_id=arn.account_id, partition=arn.partition)

    def open(self, kind: str, target: Target) -> Resource:
        # An overlay asks nothing more of a resource that is absent.
        return cast(Resource, _Absent(self.providers[kind], target))

    def open_arn(self, arn: str) -> Resource:
        partition, service, region, account_id, name = Arn.parse(arn)
        kind = next(k for k, p in self.providers.items() if p.service == service and p.kind.tagged)
        place = region or self.region, account_id or self.account_id
        return self.open(kind, Target(name, *place, partition))


@frozen
class _Absent:
    provider: type[Provider]
    target: Target

    async def observe(self, settings: Collection[str]) -> None:
        return None
