"""Settings that SQS and SNS keep as attributes: strings in one map, which one call reads."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

from setpoint.crds.base import Json, parse_document
from setpoint.providers.aws.resource import AwsResource
from setpoint.providers.policy.document import to_text
from setpoint.providers.setting import Setting

ATTRIBUTES = "attributes"
Attributes = dict[str, str]


class AttributedResource(AwsResource):
    @abstractmethod
    async def read_attributes(self) -> Attributes: ...

    @abstractmethod
    async def set_attributes(self, attributes: Attributes) -> None: ...

    async def attributes(self) -> Attributes:
        return await self.read_once(ATTRIBUTES, self.read_attributes)

    def encode_all(self, values: Json) -> Attributes:
        """Returns the attributes for a create call, which must leave out the empty ones."""
        return {
            key: text
            for setting in self.settings
            if setting.name in values
            for key, text in setting.encode(values[setting.name]).items()
            if text != ""
        }


class AttributeSetting(Setting[AttributedResource]):
    """A setting that is kept in a resource's attributes.

    `encode` gives this setting's attributes, and `decode` takes all of the resource's.
    """

    async def fetch(self, resource: AttributedResource) -> Attributes:
        return await resource.attributes()

    async def write(
        self, resource: AttributedResource, value: Any, written: Mapping[str, Any]
    ) -> None:
        await resource.set_attributes(self.encode(value))


class Scalar(AttributeSetting):
    """A number, a switch or a word in one attribute. Its type is its default's."""

    exposes = ()
    in_create = True

    def __init__(self, name: str, attribute: str, default: int | bool | str) -> None:
        self.name, self.attribute, self.default = name, attribute, default

    def encode(self, value: Any) -> Attributes:
        return {self.attribute: str(value).lower() if isinstance(value, bool) else str(value)}

    def decode(self, document: Attributes) -> Any:
        text = document.get(self.attribute)
        if not text:
            return self.default
        return (
            text.lower() == "true" if isinstance(self.default, bool) else type(self.default)(text)
        )


class JsonAttribute(AttributeSetting):
    """A JSON object in one attribute. Absent, `""` and `{}` all mean none."""

    default: Any = {}
    attribute: str

    def encode(self, value: Any) -> Attributes:
        document = parse_document(value)
        return {self.attribute: to_text(document) if document else ""}

    def decode(self, document: Attributes) -> Any:
        return parse_document(document.get(self.attribute) or "")
