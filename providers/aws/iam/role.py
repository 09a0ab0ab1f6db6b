"""The Access provider."""

from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

from setpoint.crds.access import ACCESS
from setpoint.crds.base import Json
from setpoint.crds.names import DERIVED_NAME_GLOB
from setpoint.providers.aws.client.errors import Absent
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.eks.associations import Associations, Place
from setpoint.providers.aws.iam import permissions
from setpoint.providers.aws.iam.derivation import derive_settings
from setpoint.providers.aws.iam.documents import to_text
from setpoint.providers.aws.iam.narrowing import narrowed
from setpoint.providers.aws.iam.overflow import OverflowPolicies, is_attachment
from setpoint.providers.aws.iam.settings import (
    ATTACHED_POLICIES,
    BOUNDARY,
    OWN_POLICIES,
    SETTINGS,
    TRUST,
)
from setpoint.providers.aws.listed import Listed
from setpoint.providers.aws.resource import AwsResource, tag_list, tag_map
from setpoint.providers.capabilities import HasAttachments
from setpoint.providers.derived import Derived, Derives, Sources, Withdrawal
from setpoint.providers.state import TAGS, Contents, Desired, Observed, Target

_GET_ROLE = "GetRole"


class Role(AwsResource, Derives, HasAttachments):
    kind = ACCESS
    service = "iam"
    settings = SETTINGS
    actions = ("iam:CreateRole", "iam:DeleteRole", "iam:GetRole", "iam:TagRole", "iam:UntagRole")

    @classmethod
    def derive(cls, sources: Sources, target: Target) -> Derived:
        return derive_settings(sources, target)

    @classmethod
    def targets_in(cls, settings: Mapping[str, Any]) -> frozenset[str]:
        return frozenset(
            filter(None, map(permissions.target_of, permissions.permits_held(settings)))
        )

    @classmethod
    def narrowed(cls, settings: Mapping[str, Any], withdrawal: Withdrawal, target: Target) -> Json:
        return narrowed(settings, withdrawal, target)

    @classmethod
    async def list_all(cls, session: AwsSession, region: str, prefix: str) -> list[Listed]:
        """Lists the roles whose names Setpoint could have made, since reading each takes a call."""
        roles = session.pages("iam", region, "ListRoles", "Roles", MaxItems=1000)
        return [
            Listed(ACCESS.name, role["RoleName"], region, arn=role["Arn"])
            async for role in roles
            if fnmatchcase(role["RoleName"], DERIVED_NAME_GLOB.replace("?", "[0-9a-f]"))
        ]

    @property
    def associations(self) -> Associations:
        return Associations(self.session, self.target.name)

    @property
    def places(self) -> list[Place]:
        """The ServiceAccounts for which the role has an association, or may have one."""
        recorded = sorted(self.target.attachments)
        return [Place.parse(text) for text in recorded if not is_attachment(text)]

    @property
    def overflow(self) -> OverflowPolicies:
        return OverflowPolicies(self)

    async def attached_policies(self) -> list[str]:
        """Returns the ARNs of its managed policies."""

        async def read() -> list[str]:
            listed = await self.list_on_role("ListAttachedRolePolicies", "AttachedPolicies")
            return sorted(policy["PolicyArn"] for policy in listed)

        return list(await self.read_once(ATTACHED_POLICIES.name, read))

    async def call_on_role(self, operation: str, /, **parameters: Any) -> Json:
        return await self.call(operation, RoleName=self.target.name, **parameters)

    async def list_on_role(self, operation: str, items: str) -> list[Any]:
        region, name = self.target.region, self.target.name
        pages = self.session.pages(self.service, region, operation, items, RoleName=name)
        return [item async for item in pages]

    async def change_role(self, operation: str, /, **parameters: Any) -> None:
        """Writes something that `get_role` shows, and forgets that read."""
        try:
            await self.change(TAGS, operation, RoleName=self.target.name, **parameters)
        finally:
            self.forget(_GET_ROLE)

    async def change_policies(self, setting: str, operation: str, /, **parameters: Any) -> None:
        """Changes which policies the role has, and forgets the read of that setting."""
        await self.change(setting, operation, RoleName=self.target.name, **parameters)

    async def get_role(self) -> Json:
        return dict((await self.read_once(_GET_ROLE, lambda: self.call_on_role("GetRole")))["Role"])

    async def find(self) -> Observed:
        role = await self.get_role()
        return Observed(role["Arn"], self.target.region, tags=tag_map(role.get("Tags", [])))

    async def create(self, desired: Desired, create_settings: Json) -> Observed:
        answer = await self.change(
            None,
            "CreateRole",
            RoleName=self.target.name,
            Path=create_settings["rolePath"],
            PermissionsBoundary=create_settings[BOUNDARY],
            AssumeRolePolicyDocument=to_text(create_settings[TRUST]),
            Tags=tag_list(desired.tags),
        )
        return self.created(answer["Role"]["Arn"])

    async def retag(
        self, put: dict[str, str], remove: list[str], written: Mapping[str, Any]
    ) -> None:
        # IAM ignores a key's case, so another spelling of a key may be in the way of ours.
        folded = {key.lower() for key in put}
        present = (await self.find()).tags.keys() - put.keys() if put else ()
        remove = sorted({*remove, *(key for key in present if key.lower() in folded)})
        if remove:
            await self.change_role("UntagRole", TagKeys=remove)
        if put:
            await self.change_role("TagRole", Tags=tag_list(put))

    async def contents(self) -> Contents:
        return Contents()

    async def remove_attachments(self) -> frozenset[str]:
        """Deletes the overflow policies and the Pod Identity associations.

        Returns the ServiceAccounts for which a read showed an association.
        """
        if any(map(is_attachment, self.target.attachments)):
            for stored in (await self.overflow.read()).values():
                await self.overflow.delete(stored)
        return frozenset(
            [str(place) for place in self.places if await self.associations.unbind(place)]
        )

    async def delete(self) -> None:
        """Removes the role's policies, as IAM demands, and then deletes it."""
        await OWN_POLICIES.write(self, {}, {})
        await ATTACHED_POLICIES.write(self, [], {})
        with suppress(Absent):
            await self.change(None, "DeleteRole", RoleName=self.target.name)
