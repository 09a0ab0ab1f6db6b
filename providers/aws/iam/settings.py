"""A role's settings. Each covers all of its part of the role, so anything foreign is drift."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from setpoint.crds.base import Json
from setpoint.crds.status import Stalled
from setpoint.providers.aws.client.errors import Absent
from setpoint.providers.aws.eks.associations import Place
from setpoint.providers.aws.iam import layout, overflow
from setpoint.providers.aws.iam.documents import size_of, to_text
from setpoint.providers.aws.iam.layout import LONGEST_POLICY
from setpoint.providers.aws.iam.permissions import POLICY_NAME
from setpoint.providers.aws.iam.service import OVERFLOW_ACTIONS
from setpoint.providers.aws.permits import permits_in, policy_of
from setpoint.providers.aws.s3.verbs import DELETE_VERSION
from setpoint.providers.errors import Permanent
from setpoint.providers.policy.comparison import same_policy, widens
from setpoint.providers.policy.document import parse
from setpoint.providers.policy.preflight.refusal import Refusal
from setpoint.providers.setting import Verbatim
from setpoint.providers.state import Desired, Risk, Step

if TYPE_CHECKING:
    from setpoint.providers.aws.iam.role import Role

BOUNDARY, TRUST = "permissionsBoundary", "trustPolicy"


class RoleSetting(Verbatim["Role"]):
    """A part of a role. A subclass has `fetch` and `write`, with values in AWS's own shape."""

    exposes = ()  # The Account's workloadIdentity decides these, and no rule does.

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        """Returns the boundary, unless this step only narrows a role that has one.

        Nothing may widen before the boundary is right, and IAM refuses every write while there is
        none. A narrowing must not wait for a change of boundary, which may be refused.
        """
        own, boundary = steps.get(self.name), steps.get(BOUNDARY)
        narrows = own is not None and own.risk is None
        return () if narrows and boundary and boundary.old else (BOUNDARY,)


class Path(RoleSetting):
    name, default, in_create = "rolePath", "/", True

    async def fetch(self, resource: "Role") -> Any:
        return (await resource.get_role())["Path"]

    def goal(self, desired: Desired, observed: Mapping[str, Any]) -> Any:
        wanted, found = desired.settings[self.name], observed[self.name]
        if desired.target.known_arn and wanted != found:
            raise Permanent(
                Stalled.TARGET_CHANGED,
                f"The role is under {found}, and IAM cannot move it to the Account's {wanted}. "
                "Delete this object, and apply it again.",
            )
        return wanted

    async def write(self, resource: "Role", value: Any, written: Mapping[str, Any]) -> None:
        raise Permanent(Stalled.TARGET_CHANGED, f"IAM cannot move the role to {value}.")


class Boundary(RoleSetting):
    name, default, in_create = BOUNDARY, "", True
    actions = ("iam:PutRolePermissionsBoundary",)

    async def fetch(self, resource: "Role") -> Any:
        boundary = (await resource.get_role()).get("PermissionsBoundary", {})
        return boundary.get("PermissionsBoundaryArn", "")

    async def write(self, resource: "Role", value: Any, written: Mapping[str, Any]) -> None:
        await resource.change_role("PutRolePermissionsBoundary", PermissionsBoundary=value)

    def risk(self, old: Any, new: Any) -> Risk | None:
        return Risk.OPENS_ACCESS if old else None  # The new one may allow more.

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        return ()


class Trust(RoleSetting):
    name, in_create = TRUST, True
    default: Json = {}
    actions = ("iam:UpdateAssumeRolePolicy",)

    async def fetch(self, resource: "Role") -> Any:
        return (await resource.get_role())["AssumeRolePolicyDocument"]

    async def write(self, resource: "Role", value: Any, written: Mapping[str, Any]) -> None:
        await resource.change_role("UpdateAssumeRolePolicy", PolicyDocument=to_text(value))

    def same(self, goal: Any, observed: Any) -> bool:
        return same_policy(goal, observed)

    def risk(self, old: Any, new: Any) -> Risk | None:
        return Risk.OPENS_ACCESS if widens(old, new) else None


class OwnPolicies(RoleSetting):
    """The role's inline policies, by name.

    Setpoint's counts as one document, although a long one goes on in overflow policies.
    """

    name = "allow"
    default: Json = {}
    actions = (
        "iam:DeleteRolePolicy",
        "iam:GetRolePolicy",
        "iam:ListRolePolicies",
        "iam:PutRolePolicy",
        *OVERFLOW_ACTIONS,
    )

    async def fetch(self, resource: "Role") -> Any:
        inline, stored = await self._read(resource)
        found = {name: policy for name, policy in inline.items() if name != POLICY_NAME}
        documents = _documents(inline, stored)
        if whole := layout.joined(documents):
            found[POLICY_NAME] = whole
        # One that a write has left unattached must show as a difference, so that it is seen to.
        return found | {policy.arn: {} for policy in stored.values() if not policy.is_attached}

    async def _read(self, resource: "Role") -> tuple[Json, dict[int, overflow.Stored]]:
        async def read_inline() -> Json:
            found = {}
            for name in await resource.list_on_role("ListRolePolicies", "PolicyNames"):
                with suppress(Absent):  # The list may lag behind a deletion.
                    answer = await resource.call_on_role("GetRolePolicy", PolicyName=name)
                    found[name] = answer["PolicyDocument"]
            return found

        async def read() -> tuple[Json, dict[int, overflow.Stored]]:
            return await read_inline(), await resource.overflow.read()

        return await resource.read_once(self.name, read)

    def goal(self, desired: Desired, observed: Mapping[str, Any]) -> Any:
        """Returns Setpoint's policy alone.

        One that is too long is cut to what the role already has, so that it still shrinks.
        """
        policy = desired.settings[self.name].get(POLICY_NAME, {})
        if size_of(policy) > LONGEST_POLICY:
            granted = observed[self.name].get(POLICY_NAME, {})
            policy = policy_of(permits_in(policy) & permits_in(granted))
        return {POLICY_NAME: policy} if policy and size_of(policy) <= LONGEST_POLICY else {}

    async def write(self, resource: "Role", value: Any, written: Mapping[str, Any]) -> None:
        """Writes Setpoint's policy, and deletes the other inline ones.

        New overflow policies go last, so that a refusal of one holds up no revocation.
        """
        inline, stored = await self._read(resource)
        present = _documents(inline, stored)
        documents, fits = layout.spread(value.get(POLICY_NAME, {}), present)
        # The others go first, since all share one limit. Ours may be too new to be listed.
        names = {POLICY_NAME, *await resource.list_on_role("ListRolePolicies", "PolicyNames")}
        for name in sorted(names - ({POLICY_NAME} if layout.INLINE in documents else set())):
            with suppress(Absent):
                await resource.change_policies(self.name, "DeleteRolePolicy", PolicyName=name)
        added = documents.keys() - {layout.INLINE, *present}
        for number, document in documents.items():
            # After a recent write the read may be stale, so then every document is written.
            is_there = self.name not in written and same_policy(document, present.get(number, {}))
            if is_there or number in added:
                continue
            if number == layout.INLINE:
                policy = {"PolicyName": POLICY_NAME, "PolicyDocument": to_text(document)}
                await resource.change_policies(self.name, "PutRolePolicy", **policy)
            else:
                await resource.overflow.put(number, document, stored.get(number))
        for number in sorted(stored.keys() - documents.keys()):
            await resource.overflow.delete(stored[number])
        for number in sorted(added):
            await resource.overflow.put(number, documents[number], stored.get(number))
        if not fits:
            raise Permanent(
                Stalled.INVALID_SPEC,
                "Its statements do not fit into the role's policies. Merge or shorten prefixes, "
                "or split the targets between ServiceAccounts.",
            )

    def same(self, goal: Any, observed: Any) -> bool:
        return goal.keys() == observed.keys() and all(
            same_policy(goal[name], observed[name]) for name in goal
        )

    def risk(self, old: Any, new: Any) -> Risk | None:
        had = {permit for policy in old.values() for permit in permits_in(policy)}
        gained = permits_in(new.get(POLICY_NAME, {})) - had
        denied = any(s.denies for policy in old.values() for s in parse(policy))
        if any(permit.action == DELETE_VERSION for permit in gained):
            return Risk.LOSES_DATA
        wider = denied or not all(
            any(earlier.covers(permit) for earlier in had) for permit in gained
        )
        return Risk.OPENS_ACCESS if wider else None


class AttachedPolicies(RoleSetting):
    name = "policyARNs"
    default: list[str] = []
    actions = ("iam:AttachRolePolicy", "iam:DetachRolePolicy", "iam:ListAttachedRolePolicies")

    async def fetch(self, resource: "Role") -> Any:
        return [
            arn for arn in await resource.attached_policies() if not resource.overflow.is_ours(arn)
        ]

    async def write(self, resource: "Role", value: Any, written: Mapping[str, Any]) -> None:
        # The list may lag, so it does not decide alone. Attaching twice does no harm.
        for arn in sorted({*await self.fetch(resource), *written.get(self.name, ())} - {*value}):
            with suppress(Absent):
                await resource.change_policies(self.name, "DetachRolePolicy", PolicyArn=arn)
        for arn in value:
            await resource.change_policies(self.name, "AttachRolePolicy", PolicyArn=arn)

    def risk(self, old: Any, new: Any) -> Risk | None:
        return Risk.OPENS_ACCESS if set(new) - set(old) else None


class PodIdentity(RoleSetting):
    """The role's Pod Identity associations, as one entry for each place that has one.

    One of ours shows how it was altered, if it was. Someone else's shows its role, as `takenBy`.
    """

    name = "associations"
    default: list[Json] = []
    actions = (
        "eks:CreatePodIdentityAssociation",
        "eks:DeletePodIdentityAssociation",
        "eks:DescribePodIdentityAssociation",
        "eks:ListPodIdentityAssociations",
        "eks:TagResource",
        "iam:PassRole",
    )

    def claims(self, value: Any) -> Mapping[str, Refusal]:
        def refusal(place: Place) -> Refusal:
            message = (
                f"ServiceAccount {place.service_account} can have only one role: "
                "merge this Access with the other one for it"
            )
            return Refusal(("serviceAccount",), message)

        return {entry["place"]: refusal(Place.parse(entry["place"])) for entry in value}

    async def fetch(self, resource: "Role") -> Any:
        associations = resource.associations

        async def entry(place: Place) -> Json | None:
            if not (found := await associations.find(place)):
                return None
            if not associations.is_ours(found):
                return {"place": str(place), "takenBy": found["roleArn"]}
            role = await resource.get_role()
            return {"place": str(place)} | associations.alterations(found, role)

        async def read() -> list[Json]:
            return list(filter(None, await asyncio.gather(*map(entry, resource.places))))

        return await resource.read_once(self.name, read)

    def goal(self, desired: Desired, observed: Mapping[str, Any]) -> Any:
        wanted, found = desired.settings[self.name], observed[self.name]
        for entry in found:
            if "takenBy" in entry and {"place": entry["place"]} in wanted:
                if _ours(found):  # It gives its old place up first, or two could never swap.
                    return []
                raise Place.parse(entry["place"]).taken(entry["takenBy"])
        return wanted

    async def write(self, resource: "Role", value: Any, written: Mapping[str, Any]) -> None:
        wanted, role = [Place.parse(entry["place"]) for entry in value], await resource.get_role()
        resource.forget(self.name)
        for place in resource.places:
            if place not in wanted:
                await resource.associations.unbind(place)
        for place in wanted:
            await resource.associations.bind(place, role)

    def same(self, goal: Any, observed: Any) -> bool:
        return bool(goal == _ours(observed))

    def risk(self, old: Any, new: Any) -> Risk | None:
        return Risk.OPENS_ACCESS if any(entry not in old for entry in new) else None

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        """Returns the boundary and the trust, so that pods get the role only once it is right."""
        return (BOUNDARY, TRUST) if new else ()


def _documents(inline: Json, stored: Mapping[int, overflow.Stored]) -> dict[int, Json]:
    """Returns the documents of Setpoint's policy that are in force, by their numbers."""
    documents = {number: policy.document for number, policy in stored.items() if policy.is_attached}
    return ({layout.INLINE: inline[POLICY_NAME]} if POLICY_NAME in inline else {}) | documents


def _ours(entries: list[Json]) -> list[Json]:
    return [entry for entry in entries if "takenBy" not in entry]


OWN_POLICIES, ATTACHED_POLICIES = OwnPolicies(), AttachedPolicies()
SETTINGS = (Path(), Boundary(), Trust(), OWN_POLICIES, ATTACHED_POLICIES, PodIdentity())
