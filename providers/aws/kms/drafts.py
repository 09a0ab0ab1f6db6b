"""Keys that Setpoint has made and not yet published.

CreateKey takes neither a name nor a token, so a key is made in three writes:

    1. CreateKey, with the ownership tags and a description that names the alias to come
    2. CreateAlias, which only one key can win
    3. UpdateKeyDescription, which takes that description away

Until the third, the key is a *draft*. A search finds it by its description, and its ARN is kept out
of status, so nothing can refer to it. That is why a spare draft is safe to delete.
"""

import asyncio
import re
from contextlib import suppress

from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.crds.status import Stalled
from setpoint.providers.aws.client.errors import Absent
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.kms.service import ALIAS
from setpoint.providers.errors import Permanent

PENDING_DELETION = ("PendingDeletion", "PendingReplicaDeletion")
"""The states of a key whose deletion KMS has accepted. A multi-Region primary key stays in the
second for as long as it has replicas."""

# Keys in AWS carry this text across an upgrade, so it must never change.
_DESCRIPTION = "Setpoint is still setting up alias/{}, and nothing uses this key yet"
_PATTERN = re.compile(_DESCRIPTION.format("(.+)"))


def description_of_draft(name: str) -> str:
    return _DESCRIPTION.format(name)


def name_of_draft(description: str) -> str | None:
    """Returns the alias that a key with this description is to get, if it is a draft."""
    found = _PATTERN.fullmatch(description)
    return found[1] if found else None


@frozen
class KeySearch:
    """Lists the keys of one account and region. It makes a call for each key with no alias."""

    session: AwsSession
    region: str

    async def aliases(self) -> dict[str, list[str]]:
        """Returns every key's ARN, with the names of its aliases."""
        names: dict[str, list[str]] = {}
        async for alias in self.session.pages(
            "kms", self.region, "ListAliases", "Aliases", Limit=100
        ):
            name = alias["AliasName"].removeprefix(ALIAS)
            names.setdefault(alias.get("TargetKeyId", ""), []).append(name)
        keys = self.session.pages("kms", self.region, "ListKeys", "Keys", Limit=1000)
        return {key["KeyArn"]: sorted(names.get(key["KeyId"], ())) async for key in keys}

    async def describe(self, arns: list[str]) -> tuple[list[Json], dict[str, Permanent]]:
        """Returns the keys' metadata, and by ARN, the denials of the keys that IAM hides.

        It leaves out the keys that have gone, and those that their own policy hides. The latter
        cannot be drafts, since a draft's policy admits the account.
        """
        hidden = {}

        async def read(arn: str) -> Json | None:
            try:
                with suppress(Absent):
                    answer = await self.session.call("kms", self.region, "DescribeKey", KeyId=arn)
                    return dict(answer["KeyMetadata"])
            except Permanent as error:
                if error.reason is not Stalled.ACCESS_DENIED:
                    raise
                if "resource-based policy" not in str(error):
                    hidden[arn] = error
            return None

        return list(filter(None, await asyncio.gather(*map(read, arns)))), hidden

    async def drafts(self, name: str, must_be_sure: bool) -> list[Json]:
        """Returns the drafts that are meant for this alias and have no alias yet, oldest first.

        A key that IAM hides may be one, which is an error if the answer `must_be_sure`.
        """

        async def without_alias() -> tuple[list[Json], dict[str, Permanent]]:
            aliases = await self.aliases()
            return await self.describe([arn for arn, names in aliases.items() if not names])

        # It lists the whole account, and each of a thousand new keys needs it.
        keys, hidden = await self.session.jointly(
            ("keys without an alias", self.region), without_alias
        )
        if hidden and must_be_sure:
            raise hidden[min(hidden)]
        found = (
            key
            for key in keys
            if name_of_draft(key.get("Description", "")) == name
            and key["KeyState"] not in PENDING_DELETION
        )
        return sorted(found, key=lambda key: (key["CreationDate"], key["Arn"]))
