"""The Key provider. `drafts.py` says how a key is made, since that takes more than one write."""

from collections.abc import Mapping
from typing import Any

from setpoint.crds.base import Json
from setpoint.crds.key import KEY
from setpoint.crds.status import Stalled
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.kms import users
from setpoint.providers.aws.kms.drafts import (
    PENDING_DELETION,
    KeySearch,
    description_of_draft,
    name_of_draft,
)
from setpoint.providers.aws.kms.handle import DRAFTS, METADATA, KeyHandle
from setpoint.providers.aws.kms.service import ALIAS
from setpoint.providers.aws.kms.settings import SETTINGS
from setpoint.providers.aws.kms.verbs import VERBS
from setpoint.providers.aws.kms.workloads import closed_actions
from setpoint.providers.aws.listed import Listed
from setpoint.providers.capabilities import HasUsers
from setpoint.providers.derived import ClosedActions, MayShutOutIam
from setpoint.providers.errors import Permanent
from setpoint.providers.state import TAGS, Arn, Contents, Desired, Observed, Route, Target

_DEFAULT_WINDOW_DAYS = 30


class Key(KeyHandle, HasUsers, MayShutOutIam):
    kind = KEY
    service = "kms"
    settings = SETTINGS
    actions = (
        "kms:CreateKey",
        "kms:DescribeKey",
        "kms:ListAliases",
        "kms:ListKeys",
        "kms:ListResourceTags",
        "kms:ScheduleKeyDeletion",
        "kms:TagResource",
        "kms:UntagResource",
        *users.ACTIONS,
    )
    verbs = VERBS

    @classmethod
    def arn_of(cls, target: Target) -> str:
        return ""

    @classmethod
    def closed_actions(cls, policy: Json, account_id: str) -> ClosedActions:
        return closed_actions(policy, account_id)

    @classmethod
    async def list_all(cls, session: AwsSession, region: str, prefix: str) -> list[Listed]:
        """Lists each key once: under its first alias, the one that it is to get, or else its ID.

        A key that IAM hides is listed too, so that whoever goes on to read it can say so.
        """
        search = KeySearch(session, region)
        aliases = await search.aliases()
        wanted = [
            arn
            for arn, names in aliases.items()
            if not names or any(n.startswith(prefix) and not n.startswith("aws/") for n in names)
        ]
        keys, hidden = await search.describe(wanted)
        usable = (k for k in keys if _is_supported(k) and k["KeyState"] not in PENDING_DELETION)
        descriptions = {key["Arn"]: key["Description"] for key in usable}
        return [
            _listed(Arn.parse(arn), aliases[arn], descriptions.get(arn, ""), prefix)
            for arn in wanted
            if arn in descriptions or arn in hidden
        ]

    async def find(self) -> Observed:
        key = await self.metadata()
        if not _is_supported(key):
            raise Permanent(
                Stalled.UNSUPPORTED,
                f"{ALIAS}{self.target.name} is not a symmetric encryption key of this account, "
                "and a Key stands for no other. Use another name.",
            )
        return Observed(
            "" if self.is_draft(key) else key["Arn"],
            self.target.region,
            tags=await self.tags_of(key["Arn"]),
            deleted=key["KeyState"] in PENDING_DELETION,
        )

    async def create(self, desired: Desired, create_settings: Json) -> Observed:
        """Makes a draft of the key.

        It leaves the policy to a step, so that none can hide the draft from a search.
        """
        try:
            answer = await self.call(
                "CreateKey",
                Description=description_of_draft(self.target.name),
                Tags=_tag_list(desired.tags),
            )
        finally:
            self.forget(*(name for name in self._reads if name != DRAFTS))
        self._arn = answer["KeyMetadata"]["Arn"]
        return Observed(self._arn, self.target.region)

    async def retag(
        self, put: dict[str, str], remove: list[str], written: Mapping[str, Any]
    ) -> None:
        await self.cancel_deletion()
        arn = await self.key_arn()
        if remove:
            await self.change(TAGS, "UntagResource", KeyId=arn, TagKeys=remove)
        if put:
            await self.change(TAGS, "TagResource", KeyId=arn, Tags=_tag_list(put))

    def forget(self, *names: str) -> None:
        # What `find` returns is made from the metadata too.
        super().forget(*names, *([TAGS] if METADATA in names else []))

    async def contents(self) -> Contents:
        return Contents("its key material, and so all that is still encrypted under it")

    async def users(self, sender: str | None = None) -> frozenset[Route]:
        key = await self.metadata()
        return (
            frozenset()
            if self.is_draft(key)
            else await users.search(self.session, key["Arn"], sender)
        )

    async def remaining_users(self, earlier: frozenset[Route]) -> frozenset[Route]:
        return await users.recheck(self.session, await self.key_arn(), earlier)

    async def delete(self) -> None:
        """Schedules the deletion of the key and of its spare drafts.

        The key goes last, so that a crash leaves it for the next pass to find.
        """
        days = self.target.deletion_options.get("pendingWindowDays", _DEFAULT_WINDOW_DAYS)
        for arn in (*await self.duplicates(), await self.key_arn()):
            await self.schedule_deletion(arn, days)


def _listed(arn: Arn, aliases: list[str], description: str, prefix: str) -> Listed:
    key_id = arn.name.removeprefix("key/")
    names = aliases or [name_of_draft(description) or key_id]
    name = next((name for name in names if name.startswith(prefix)), names[0])
    short = [ALIAS + alias for alias in aliases]
    others = key_id, *short, *(str(arn._replace(name=alias)) for alias in short)
    return Listed(KEY.name, name, arn.region, arn=str(arn), other_names=others)


def _is_supported(key: Json) -> bool:
    return bool((key["KeyManager"], key["KeySpec"]) == ("CUSTOMER", "SYMMETRIC_DEFAULT"))


def _tag_list(tags: Mapping[str, str]) -> list[Json]:
    return [{"TagKey": key, "TagValue": value} for key, value in sorted(tags.items())]
