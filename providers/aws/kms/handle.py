"""The calls that a key's settings share with its provider."""

import re
import time
from abc import ABC
from contextlib import suppress

from setpoint.crds.base import Json
from setpoint.providers.aws.client.errors import Absent
from setpoint.providers.aws.kms.drafts import PENDING_DELETION, KeySearch, name_of_draft
from setpoint.providers.aws.kms.service import ALIAS, WRONG_STATE
from setpoint.providers.aws.resource import AwsResource
from setpoint.providers.errors import NotYet
from setpoint.providers.state import TOKEN_TAG

METADATA, ALIASED, DRAFTS = "metadata", "aliased", "drafts"

# For this long after a key was made, each check also looks for a second draft of it.
_SEARCH_SECONDS = 3600


class KeyHandle(AwsResource, ABC):
    """Finds the key that a target means: by its ARN, by its alias, or among the drafts."""

    _arn = ""
    """Once a key is found or made, the rest of the pass means that key, wherever the alias goes."""

    async def key_arn(self) -> str:
        return self._arn or str((await self.metadata())["Arn"])

    async def metadata(self) -> Json:
        """Returns what DescribeKey shows of the key. Raises Absent if there is no such key."""
        return await self.read_once(METADATA, self._locate)

    async def aliased(self) -> Json | None:
        """Returns the key that has the alias, which may not be ours."""
        return await self.read_once(ALIASED, lambda: self._describe(ALIAS + self.target.name))

    def is_draft(self, key: Json) -> bool:
        marked = name_of_draft(key.get("Description", "")) is not None
        return marked and key["Arn"] != self.target.known_arn

    async def tags_of(self, arn: str) -> dict[str, str]:
        listed = self.session.pages(
            "kms", self.target.region, "ListResourceTags", "Tags", KeyId=arn
        )
        return {tag["TagKey"]: tag["TagValue"] async for tag in listed}

    async def duplicates(self) -> list[str]:
        """Returns the other drafts that the owner of this key made for its alias."""
        key = await self.metadata()
        is_new = time.time() - key["CreationDate"].timestamp() < _SEARCH_SECONDS
        if not (is_new or self.is_draft(key) or self.target.unconfirmed_token):
            return []
        others = [draft for draft in await self._drafts() if draft["Arn"] != key["Arn"]]
        token = (await self.tags_of(key["Arn"])).get(TOKEN_TAG) if others else None
        return sorted(draft["Arn"] for draft in await self._with_token(token, others))

    async def schedule_deletion(self, arn: str, days: int) -> None:
        try:
            await self.change(None, "ScheduleKeyDeletion", KeyId=arn, PendingWindowInDays=days)
        except NotYet as error:
            if not (
                error.code == WRONG_STATE and re.search("pending (replica )?deletion", str(error))
            ):
                raise

    async def cancel_deletion(self) -> None:
        """Cancels the key's deletion, if one is scheduled.

        KMS refuses most writes to a key that is to be deleted. This leaves it disabled.
        """
        if (await self.metadata())["KeyState"] in PENDING_DELETION:
            try:
                await self.change(None, "CancelKeyDeletion", KeyId=await self.key_arn())
            except NotYet as error:
                if error.code != WRONG_STATE:  # The read lagged behind an earlier cancellation.
                    raise

    async def _locate(self) -> Json:
        known = self._arn or self.target.known_arn
        key = await self._describe(known) if known else None
        if key is None and not self._arn:
            key = await self._search()
        # A draft that has been given up is of no more use to anyone.
        if key is None or (self.is_draft(key) and await self._is_given_up(key)):
            raise Absent(f"KMS shows no key for {ALIAS}{self.target.name}.")
        self._arn = key["Arn"]
        return key

    async def _search(self) -> Json | None:
        """Returns the key that has the alias, or else a draft that is about to get it.

        Our own draft comes before a stranger's key that took the alias first. It must be found once
        more, to be given up.
        """
        aliased, token = await self.aliased(), self.target.unconfirmed_token
        if aliased and (not token or await self._with_token(token, [aliased])):
            return aliased
        drafts = await self._drafts()
        return next(filter(None, (*await self._with_token(token, drafts), aliased, *drafts)), None)

    async def _is_given_up(self, draft: Json) -> bool:
        if draft["KeyState"] not in PENDING_DELETION:
            return False
        return bool((await self.aliased() or {}).get("Arn") != draft["Arn"])

    async def _drafts(self) -> list[Json]:
        search, name = KeySearch(self.session, self.target.region), self.target.name
        # A draft that goes unseen after our create would lead to one more key at every try.
        must_be_sure = self.target.unconfirmed_token is not None
        return await self.read_once(DRAFTS, lambda: search.drafts(name, must_be_sure))

    async def _with_token(self, token: str | None, keys: list[Json]) -> list[Json]:
        if not token:
            return []
        return [key for key in keys if (await self.tags_of(key["Arn"])).get(TOKEN_TAG) == token]

    async def _describe(self, key_id: str) -> Json | None:
        with suppress(Absent):
            return dict((await self.call("DescribeKey", KeyId=key_id))["KeyMetadata"])
        return None
