"""The Pod Identity associations of one role."""

from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.crds.status import Stalled
from setpoint.providers.aws.client.errors import Absent
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.eks.service import PLACE_TAKEN, ROLE_TAG
from setpoint.providers.errors import NotYet, Permanent
from setpoint.providers.state import Arn

# With any of these, the pods do not get the role as it is.
_ALTERATIONS = ("targetRoleArn", "policy", "disableSessionTags")
_MOST_REPLAYS = 20


class Place(NamedTuple):
    """A ServiceAccount of one cluster. It can have one association, which cannot be moved."""

    cluster_arn: str
    namespace: str
    service_account: str

    @classmethod
    def parse(cls, text: str) -> "Place":
        return cls(*text.rsplit("/", 2))

    def __str__(self) -> str:
        return "/".join(self)

    def taken(self, role_arn: str) -> Permanent:
        """Returns the error for a place that has someone else's association."""
        return Permanent(
            Stalled.ALREADY_EXISTS,
            f"ServiceAccount {self.service_account} already has a Pod Identity association, with "
            f"{role_arn}. Remove that one, or set another spec.serviceAccount.",
        )


@frozen
class Associations:
    """Reads and changes the associations that Setpoint makes for one role."""

    session: AwsSession
    role_name: str

    async def find(self, place: Place) -> Json | None:
        """Returns the association in this place, whoever made it."""
        where = {"namespace": place.namespace, "serviceAccount": place.service_account}
        with suppress(Absent):  # The cluster is gone, or the association has just been deleted.
            listed = await self._call(place, "ListPodIdentityAssociations", **where)
            for summary in listed.get("associations", ()):
                return await self._describe(place, summary)
        return None

    def is_ours(self, association: Json) -> bool:
        return bool(association.get("tags", {}).get(ROLE_TAG) == self.role_name)

    @staticmethod
    def alterations(association: Json, role: Json) -> Json:
        """Returns how an association of ours differs from a plain one with this role."""
        found = {key: association[key] for key in _ALTERATIONS if association.get(key)}
        # A configuration that is turned off stays on the association, and does nothing.
        if (config := association.get("workloadIdentityConfig", {})).get("enabled"):
            found["workloadIdentityConfig"] = config
        if association["roleArn"] != role["Arn"]:
            found["roleArn"] = association["roleArn"]
        elif association["createdAt"] < role["CreateDate"]:
            # It was made for an earlier role of this name, and may be gone though EKS lists it.
            found["predatesRole"] = True
        return found

    async def bind(self, place: Place, role: Json) -> None:
        """Leaves the place with a plain association of ours. Someone else's is never touched.

        One that looks right may have just been deleted, so only a create can prove that it exists.
        """
        found = await self.find(place)
        if found and not self.is_ours(found):
            raise place.taken(found["roleArn"])
        if found and self.alterations(found, role):
            await self._delete(place, found)
            found = None
        try:
            await self._create(place, role)
        except NotYet as error:
            if not (found and error.code == PLACE_TAKEN):
                raise

    async def unbind(self, place: Place) -> bool:
        """Deletes the place's association if it is ours, and says whether it had one at all."""
        if (found := await self.find(place)) and self.is_ours(found):
            await self._delete(place, found)
        return found is not None

    async def _create(self, place: Place, role: Json) -> None:
        """Creates the association.

        A repeated create has the same token, so after a lost reply it succeeds.

        EKS may also answer that token with an association that has since been deleted. The next
        token then follows from the answer. If it only looks deleted because reads lag, the second
        create is refused, since the place is taken.
        """
        token = f"{role['RoleId']} {place}"
        for _ in range(_MOST_REPLAYS):
            answer = await self._call(
                place,
                "CreatePodIdentityAssociation",
                namespace=place.namespace,
                serviceAccount=place.service_account,
                roleArn=role["Arn"],
                tags={ROLE_TAG: self.role_name},
                clientRequestToken=sha256(token.encode()).hexdigest(),
            )
            with suppress(Absent):
                await self._describe(place, answer["association"])
                return
            token += f" {answer['association']['associationId']}"
        raise NotYet("Something keeps deleting the Pod Identity association.")

    async def _describe(self, place: Place, association: Json) -> Json:
        by_id = {"associationId": association["associationId"]}
        answer = await self._call(place, "DescribePodIdentityAssociation", **by_id)
        return dict(answer["association"])

    async def _delete(self, place: Place, association: Json) -> None:
        with suppress(Absent):
            by_id = {"associationId": association["associationId"]}
            await self._call(place, "DeletePodIdentityAssociation", **by_id)

    async def _call(self, place: Place, operation: str, **parameters: object) -> Json:
        cluster = Arn.parse(place.cluster_arn)
        asked: Json = {"clusterName": cluster.name.removeprefix("cluster/"), **parameters}
        return await self.session.call("eks", cluster.region, operation, **asked)
