"""A standard topic's data protection policy, which has calls of its own."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from setpoint.crds.base import Json, parse_document
from setpoint.crds.names import FIFO_SUFFIX
from setpoint.crds.rules import lookup
from setpoint.providers.aws.resource import AwsResource
from setpoint.providers.aws.sns.documents import meaning
from setpoint.providers.errors import ProviderError
from setpoint.providers.policy.document import parse, statements, to_text
from setpoint.providers.policy.exposure.facts import Fact, Names
from setpoint.providers.setting import Setting
from setpoint.providers.state import Risk

_GET = "GetDataProtectionPolicy"


def _interventions(policy: Json) -> set[Hashable]:
    """Returns the statements that block or mask messages, and do not only audit them."""
    return {
        meaning(statement | {"Sid": ""})
        for statement in statements(policy)
        if not (isinstance(operation := statement.get("Operation"), dict) and "Audit" in operation)
    }


class DataProtectionPolicy(Setting[AwsResource]):
    name = "dataProtectionPolicy"
    exposes = (Names,)
    default: Any = {}
    actions = ("sns:GetDataProtectionPolicy", "sns:PutDataProtectionPolicy")

    def encode(self, value: Any) -> str:
        policy = parse_document(value)
        return to_text(policy) if policy else ""

    def decode(self, document: str) -> Any:
        return parse_document(document)

    async def fetch(self, resource: AwsResource) -> str:
        if resource.target.name.endswith(FIFO_SUFFIX):
            return ""
        try:
            answer = await resource.call_once(_GET, _GET, ResourceArn=resource.arn)
        except ProviderError as error:
            if error.code != "InvalidAction":  # This is how a region without the feature answers.
                raise
            return ""
        return str(answer.get("DataProtectionPolicy") or "")

    async def write(self, resource: AwsResource, value: Any, written: Mapping[str, Any]) -> None:
        if not resource.target.name.endswith(FIFO_SUFFIX):  # A FIFO topic has none to reset.
            await resource.change(
                _GET,
                "PutDataProtectionPolicy",
                ResourceArn=resource.arn,
                DataProtectionPolicy=self.encode(value),
            )

    def same(self, goal: Any, observed: Any) -> bool:
        return meaning(goal) == meaning(observed)

    def risk(self, old: Any, new: Any) -> Risk | None:
        before, after = _interventions(old), _interventions(new)
        if before - after:
            return Risk.OPENS_ACCESS
        return Risk.LOSES_DATA if after - before else None

    def exposure(self, value: Any) -> Iterator[Fact]:
        """Yields the buckets that the policy's audits write to.

        An audit can write to any account's bucket. Its logs and streams are the topic's own.
        """
        for statement in parse(parse_document(value)):
            for destination in ("FindingsDestination", "NoFindingsDestination"):
                if bucket := lookup(statement.source, f"Operation.Audit.{destination}.S3.Bucket"):
                    yield Names(statement.path, "Bucket", str(bucket).rpartition(":")[2], None)
