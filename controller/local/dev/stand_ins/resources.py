"""Makes in the local AWS what the manifests name by ARN, observe or adopt."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing

from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.local.dev.backend import Place
from setpoint.controller.local.sandbox.local_aws import control
from setpoint.controller.offline.stand_ins.resources import (
    OutsideResource,
    missing_resources,
    outside_keys,
)
from setpoint.controller.offline.stand_ins.supply import supply
from setpoint.crds.base import Json
from setpoint.providers.aws.cloud import AWS
from setpoint.providers.aws.registry import PROVIDERS
from setpoint.providers.aws.services import SERVICES
from setpoint.providers.errors import ProviderError
from setpoint.providers.state import Target


class StandInResources:
    """Makes each outside resource once, so that one which the user deletes stays away."""

    def __init__(self, place: Place, note: Callable[[str], None]) -> None:
        self._place, self._note = place, note
        self._made: dict[object, OutsideResource] = {}
        self.waiting: list[OutsideResource] = []
        """The subscriptions whose topics the controller has yet to create."""

    async def supply(self, bodies: Mapping[ObjectKey, Json]) -> None:
        if names := outside_keys(bodies):
            endpoint = self._place.aws_endpoint
            answer = await asyncio.to_thread(control, endpoint, "outside-keys", names=names)
            for name in answer["added"]:
                self._note(
                    f"The key {name} is made elsewhere. "
                    "Here it admits every sender; on AWS its policy must."
                )
        missing = missing_resources(bodies, self._place.region)
        self.waiting = [outside for outside in missing if _identity(outside) not in self._made]
        await self.make_waiting()

    async def make_waiting(self) -> None:
        if not self.waiting:
            return
        with closing(AWS(self._place.cluster_name, self._place.region)) as cloud:
            for outside in self.waiting:
                try:
                    if await supply(outside, cloud, PROVIDERS):
                        self._note(outside.note)
                except ProviderError as error:
                    if not outside.name:
                        continue
                    self._note(f"Nothing can stand in for what {outside.needed_by} names: {error}")
                self._made[_identity(outside)] = outside
        self.waiting = [outside for outside in self.waiting if _identity(outside) not in self._made]

    def described(self) -> Iterator[Json]:
        """Yields the buckets, queues and topics, as the sandbox's routes give a resource."""
        for outside in self._made.values():
            if outside.kind in ("Bucket", "Queue", "Topic"):
                target = Target(outside.name, outside.region, outside.account_id, "aws")
                arn = SERVICES[PROVIDERS[outside.kind].service].arn(target)
                url = f"{self._place.aws_endpoint}/{outside.account_id}/{outside.name}"
                in_aws = {"name": outside.name, "arn": str(arn), "region": outside.region}
                in_aws["url"] = url if outside.kind == "Queue" else ""
                yield {
                    "kind": outside.kind,
                    "namespace": "",
                    "name": outside.name,
                    "resource": in_aws,
                }


def _identity(outside: OutsideResource) -> object:
    return outside.kind, outside.account_id, outside.region, outside.name or outside.needed_by
