"""Access control lists (ACLs): how their grants are spelled, and the bucket's own."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from setpoint.crds.base import Json
from setpoint.crds.references import Path
from setpoint.crds.status import Stalled
from setpoint.providers.aws.resource import AwsResource
from setpoint.providers.aws.s3.setting import BucketSetting
from setpoint.providers.errors import Permanent
from setpoint.providers.policy.exposure.facts import AdmitsUnknown, Fact, Public
from setpoint.providers.state import Risk, Step

ACLS_OFF = "BucketOwnerEnforced"
_GROUPS = {
    "AllUsers": "http://acs.amazonaws.com/groups/global/AllUsers",
    "AuthenticatedUsers": "http://acs.amazonaws.com/groups/global/AuthenticatedUsers",
    "LogDelivery": "http://acs.amazonaws.com/groups/s3/LogDelivery",
}


def encode_grants(grants: Iterable[Json]) -> list[Json]:
    def grantee(grant: Json) -> Json:
        if "group" in grant:
            return {"Type": "Group", "URI": _GROUPS[grant["group"]]}
        return {"Type": "CanonicalUser", "ID": grant["canonicalUserID"]}

    return [{"Grantee": grantee(grant), "Permission": grant["permission"]} for grant in grants]


def decode_grants(documents: Iterable[Json]) -> list[Json]:
    """Returns the grants in the spec's shape: sorted, and each once."""

    def grantee(document: Json) -> tuple[str, str]:
        if "URI" in document:
            return "group", document["URI"].rpartition("/")[2]
        return "canonicalUserID", document.get("ID", "")

    found = {(*grantee(grant["Grantee"]), grant["Permission"]) for grant in documents}
    return [{field: who, "permission": permission} for field, who, permission in sorted(found)]


def is_public(grants: Iterable[Json]) -> bool:
    return any(grant.get("group") in ("AllUsers", "AuthenticatedUsers") for grant in grants)


def widens(old: list[Json], new: list[Json]) -> bool:
    return any(
        grant not in old and grant | {"permission": "FULL_CONTROL"} not in old for grant in new
    )


def admitted(grants: list[Json], path: Path = ()) -> Iterator[Fact]:
    """Yields whom the grants admit from outside the account."""
    for index, grant in enumerate(grants):
        if "canonicalUserID" in grant:
            whom = f"the canonical user {grant['canonicalUserID']}, whose account cannot be told"
            yield AdmitsUnknown((*path, index), whom, "Admit the account in the policy instead")
        elif grant.get("group") != "LogDelivery":  # S3 logs only within one account.
            yield Public((*path, index), "Remove the grant")


class ACLGrants(BucketSetting):
    """A bucket's ACL. The owner's full control is implied: it is always sent, and never shown."""

    name = "aclGrants"
    exposes = (Public, AdmitsUnknown)
    default: Any = []
    actions = ("s3:GetBucketAcl", "s3:PutBucketAcl")
    get, put, parameter = "GetBucketAcl", "PutBucketAcl", "AccessControlPolicy"

    def encode(self, value: Any) -> Json:
        return {"Grants": encode_grants(value)}

    def decode(self, document: Json) -> Any:
        owner = document.get("Owner", {}).get("ID", "")
        grants = decode_grants(document.get("Grants", ()))
        return [grant for grant in grants if grant.get("canonicalUserID") != owner]

    def risk(self, old: Any, new: Any) -> Risk | None:
        return Risk.OPENS_ACCESS if widens(old, new) else None

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        ownership = steps.get("objectOwnership")
        acls_come_on = new and ownership and ownership.new != ACLS_OFF
        return (
            *(["objectOwnership"] if acls_come_on else []),
            *(["publicAccessBlock"] if is_public(new) else []),
        )

    async def put_parameters(
        self, resource: AwsResource, value: Any, written: Mapping[str, Any]
    ) -> Json:
        owner = (await self.fetch(resource))["Owner"]["ID"]
        if any(grant.get("canonicalUserID") == owner for grant in value):
            message = "The bucket's owner always has full control. Remove the grant that names it."
            raise Permanent(Stalled.INVALID_SPEC, message)
        own = {"canonicalUserID": owner, "permission": "FULL_CONTROL"}
        return {self.parameter: {"Owner": {"ID": owner}} | self.encode([own, *value])}

    async def write(self, resource: AwsResource, value: Any, written: Mapping[str, Any]) -> None:
        try:
            await super().write(resource, value, written)
        except Permanent as error:
            # While ACLs are off, S3 refuses even an empty one, which is then true already.
            if value or error.code != "AccessControlListNotSupported":
                raise

    def exposure(self, value: Any) -> Iterator[Fact]:
        return admitted(value)
