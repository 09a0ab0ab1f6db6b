"""The managed policies that hold what a role's inline policy has no room for.

Each is named after its role, whose name has the ownership token in it, and lies under its path.
"""

from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.crds.status import Stalled
from setpoint.crds.workload_identity import OVERFLOW_SUFFIX
from setpoint.providers.aws.client.errors import Absent
from setpoint.providers.aws.iam.documents import read_managed_policy, to_text
from setpoint.providers.aws.iam.layout import OVERFLOW
from setpoint.providers.errors import Permanent
from setpoint.providers.state import Arn, Target

if TYPE_CHECKING:
    from setpoint.providers.aws.iam.role import Role

# The settings whose reads a write here outdates.
_OWN_POLICIES, _ATTACHED_POLICIES = "allow", "policyARNs"


def attachment(target: Target, path: str) -> str:
    """Returns the start of the ARNs of a role's overflow policies.

    Status records it before the first of them is made.
    """
    name = f"policy{path}{target.name}{OVERFLOW_SUFFIX}"
    return str(Arn(target.partition, "iam", "", target.account_id, name))


def is_attachment(text: str) -> bool:
    return text.startswith("arn:") and text.endswith(OVERFLOW_SUFFIX)


class Stored(NamedTuple):
    """One overflow policy, as IAM has it."""

    arn: str
    document: Json
    is_attached: bool


@frozen
class OverflowPolicies:
    role: "Role"

    def is_ours(self, arn: str) -> bool:
        return any(arn.endswith(f"/{self.role.target.name}{OVERFLOW_SUFFIX}{n}") for n in OVERFLOW)

    async def read(self) -> dict[int, Stored]:
        """Returns the policies by number: those attached, and any that a cut-off write has left."""
        attached = []
        with suppress(Absent):  # They outlive a role that someone has deleted.
            attached = await self.role.attached_policies()
        recorded = filter(is_attachment, self.role.target.attachments)
        arns = {f"{start}{number}" for start in recorded for number in OVERFLOW}
        found = {}
        for arn in sorted(arns.union(filter(self.is_ours, attached))):
            try:
                document = await read_managed_policy(
                    self.role.session, self.role.target.region, arn
                )
                found[int(arn[-1])] = Stored(arn, document, arn in attached)
            except Absent:
                continue
            except Permanent as error:
                # A controller without the rights has made none, and must still narrow the role.
                if arn in attached or error.reason is not Stalled.ACCESS_DENIED:
                    raise
        return found

    async def put(self, number: int, document: Json, stored: Stored | None) -> None:
        """Creates or replaces one policy, and attaches it."""
        text = to_text(document)
        if stored:
            arn = stored.arn
            await self._drop_old_versions(arn)  # IAM keeps five at most.
            version = {"PolicyArn": arn, "PolicyDocument": text, "SetAsDefault": True}
            await self.role.change(_OWN_POLICIES, "CreatePolicyVersion", **version)
        else:
            path = (await self.role.get_role())["Path"]
            arn = f"{attachment(self.role.target, path)}{number}"
            policy = {"PolicyName": arn.rpartition("/")[2], "Path": path, "PolicyDocument": text}
            await self.role.change(_OWN_POLICIES, "CreatePolicy", **policy)
        if not (stored and stored.is_attached):
            await self.role.change_policies(_ATTACHED_POLICIES, "AttachRolePolicy", PolicyArn=arn)

    async def delete(self, stored: Stored) -> None:
        if stored.is_attached:
            with suppress(Absent):
                await self.role.change_policies(
                    _ATTACHED_POLICIES, "DetachRolePolicy", PolicyArn=stored.arn
                )
        with suppress(Absent):
            await self._drop_old_versions(stored.arn)
            await self.role.change(_OWN_POLICIES, "DeletePolicy", PolicyArn=stored.arn)

    async def _drop_old_versions(self, arn: str) -> None:
        for version in (await self.role.call("ListPolicyVersions", PolicyArn=arn))["Versions"]:
            if not version["IsDefaultVersion"]:
                with suppress(Absent):
                    old = {"PolicyArn": arn, "VersionId": version["VersionId"]}
                    await self.role.change(_OWN_POLICIES, "DeletePolicyVersion", **old)
