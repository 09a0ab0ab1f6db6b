"""What a bucket's settings share: each is one document, with a Get, a Put and maybe a Delete."""

from collections.abc import Mapping
from typing import Any

from setpoint.crds.base import Json
from setpoint.crds.status import Stalled
from setpoint.providers.aws.resource import AwsResource
from setpoint.providers.errors import Permanent, ProviderError
from setpoint.providers.setting import Setting

NOT_OFFERED = ("MethodNotAllowed", "NotImplemented", "UnsupportedArgument")
"""The codes with which a region or an endpoint says that it lacks a feature."""


def not_served(name: str) -> Permanent:
    return Permanent(
        Stalled.UNSUPPORTED,
        f"This endpoint does not answer for {name} as S3 does, and might take a change of it for "
        "one of the bucket itself. Remove the field, or use `setpoint dev` in place of plain moto.",
    )


class BucketSetting(Setting[AwsResource]):
    """A setting that S3 keeps as one document.

    `encode` gives the document that Put takes, and `decode` takes the one that Get returns.
    """

    get: str
    put: str
    parameter: str
    """The name under which Put takes the document."""
    answer: str | None = None
    """The name under which Get returns it, if it is not the whole answer."""
    delete: str | None = None
    """The call for an empty value."""
    absent: tuple[str, ...] = ()
    """The codes with which Get says that there is no document."""
    key_proving_support: str | None = None
    """A key that S3 always has in the document. An endpoint whose answer lacks it does not know
    the setting, and may run the Put as CreateBucket, so the Put is not sent there."""

    async def fetch(self, resource: AwsResource) -> Any:
        try:
            answer = await resource.call_once(self.get, self.get)
        except ProviderError as error:
            if error.code not in self.absent:
                raise
            return {}
        if self.answer:
            return answer.get(self.answer, {})
        return {key: value for key, value in answer.items() if key != "ResponseMetadata"}

    async def write(self, resource: AwsResource, value: Any, written: Mapping[str, Any]) -> None:
        if self.key_proving_support and self.key_proving_support not in await self.fetch(resource):
            if value != self.default:
                raise not_served(self.name)
        elif self.delete and not value:
            await resource.change(self.get, self.delete)
        else:
            parameters = await self.put_parameters(resource, value, written)
            await resource.change(self.get, self.put, **parameters)

    async def put_parameters(
        self, resource: AwsResource, value: Any, written: Mapping[str, Any]
    ) -> Json:
        """Returns the parameters of the Put.

        Override it to send back the parts of the document that the spec has no field for.
        """
        return {self.parameter: self.encode(value)}


def same_in_any_order(goal: list[Json], observed: list[Json]) -> bool:
    def by_id(rules: list[Json]) -> list[Json]:
        return sorted(rules, key=lambda rule: str(rule.get("id")))

    return by_id(goal) == by_id(observed)
