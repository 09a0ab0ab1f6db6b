"""The Bucket provider."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from setpoint.crds.base import Json
from setpoint.crds.bucket.spec import BUCKET, can_be_created
from setpoint.crds.status import Stalled
from setpoint.providers.aws.client.errors import UNREACHABLE, Absent
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.customer_keys import CustomerEncrypted
from setpoint.providers.aws.listed import Listed
from setpoint.providers.aws.resource import AwsResource, tag_list, tag_map
from setpoint.providers.aws.s3 import access, configurations, lifecycle, switches, tagging, web
from setpoint.providers.aws.s3.access_logs import LOGGING
from setpoint.providers.aws.s3.acl import ACLGrants
from setpoint.providers.aws.s3.encryption import Encryption
from setpoint.providers.aws.s3.notifications import EVENT_BRIDGE, NOTIFICATIONS, destination
from setpoint.providers.aws.s3.object_lock import ObjectLock
from setpoint.providers.aws.s3.purge import entries, purge_batch
from setpoint.providers.aws.s3.replication import Replication
from setpoint.providers.aws.s3.service import REPORTS
from setpoint.providers.aws.s3.storage_class import DefaultStorageClass
from setpoint.providers.aws.s3.verbs import VERBS
from setpoint.providers.capabilities import MayDropTags, Purgeable, Sender
from setpoint.providers.errors import NotYet, Permanent, ProviderError, Transient
from setpoint.providers.policy.document import parse
from setpoint.providers.state import (
    Arn,
    Contents,
    CreationInfo,
    Desired,
    Observed,
    Purged,
    Route,
)

_REGIONAL_SUFFIX = "-an"
_REGIONAL_NAME = re.compile(r".+-[0-9]{12}-[a-z]{2,4}(-[a-z]+)+-[0-9]+-an")


def _reserved_suffix(name: str, ending: str = "-ACCOUNT-REGION-an") -> Permanent:
    return Permanent(
        Stalled.INVALID_SPEC,
        f"spec.name: there is no bucket {name} to adopt, and S3 keeps the suffix -an for an "
        f"account's regional names. Declare another name, or one that ends in {ending}.",
    )


class _CannotListBuckets(Permanent):
    def __init__(self) -> None:
        super().__init__(
            Stalled.UNSUPPORTED,
            "ListBuckets: S3 has no FIPS endpoint for this call. "
            "To list buckets, set AWS_USE_FIPS_ENDPOINT=false for this command.",
        )


async def _own_buckets(session: AwsSession, region: str, prefix: str) -> list[Json]:
    narrow = {"Prefix": prefix} if prefix else {}
    entries = session.pages("s3", region, "ListBuckets", "Buckets", MaxBuckets=1000, **narrow)
    try:
        return [entry async for entry in entries]
    except Transient as error:
        if error.code == UNREACHABLE and session.clients.uses_fips:
            raise _CannotListBuckets from None
        raise


class Bucket(AwsResource, CustomerEncrypted, MayDropTags, Purgeable, Sender):
    kind = BUCKET
    service = "s3"
    settings = (
        access.PublicAccessBlock(),
        access.ObjectOwnership(),
        Encryption(),
        switches.Versioning(),
        ObjectLock(),
        lifecycle.RULES,
        lifecycle.MINIMUM_SIZE,
        LOGGING,
        NOTIFICATIONS,
        EVENT_BRIDGE,
        Replication(),
        switches.Accelerate(),
        web.CorsRules(),
        web.Website(),
        DefaultStorageClass(),
        switches.RequesterPays(),
        switches.Abac(),
        configurations.INTELLIGENT_TIERING,
        configurations.INVENTORY,
        configurations.METRICS,
        configurations.ANALYTICS,
        ACLGrants(),
        access.POLICY,
    )
    actions = (
        "s3:AbortMultipartUpload",
        "s3:CreateBucket",
        "s3:DeleteBucket",
        "s3:DeleteObject",
        "s3:DeleteObjectVersion",
        "s3:GetBucketTagging",
        "s3:ListAllMyBuckets",
        "s3:ListBucket",
        "s3:ListBucketMultipartUploads",
        "s3:ListBucketVersions",
        "s3:PutBucketTagging",
        "s3:TagResource",
        "s3:UntagResource",
    )
    by_default = True
    verbs = VERBS

    @classmethod
    async def list_all(cls, session: AwsSession, region: str, prefix: str) -> list[Listed]:
        entries = await _own_buckets(session, region, prefix)
        return [Listed(BUCKET.name, e["Name"], e.get("BucketRegion", region)) for e in entries]

    @classmethod
    def cannot_create(cls, name: str) -> Permanent | None:
        if name.endswith(_REGIONAL_SUFFIX) and not _REGIONAL_NAME.fullmatch(name):
            return _reserved_suffix(name)
        if can_be_created(name):
            return None
        return Permanent(
            Stalled.INVALID_SPEC,
            f"spec.name: there is no bucket {name} to adopt, and S3 no longer makes buckets "
            "with such a name. Declare an object with another.",
        )

    async def call(self, operation: str, /, **parameters: Any) -> Json:
        if operation != "CreateBucket":
            parameters["ExpectedBucketOwner"] = self.target.account_id
        return await super().call(operation, Bucket=self.target.name, **parameters)

    async def find(self) -> Observed:
        try:
            tags = tag_map((await self.call("GetBucketTagging"))["TagSet"])
        except Permanent as error:
            if error.reason is Stalled.ACCESS_DENIED:
                raise await self._explain_denial(error) from None
            if error.code != "NoSuchTagSet":
                raise
            tags = {}
        return Observed(self.arn, await self._region(), tags=tags)

    async def _region(self) -> str:
        """Returns the region that the bucket is really in.

        botocore follows S3's redirects in silence, so a bucket that is new to us is asked.
        """
        if self.target.known_arn:
            return self.target.region
        try:
            answer = await self.call_once("region", "HeadBucket")
        except Permanent as error:
            if error.code != "404":
                raise
            raise NotYet("S3 shows the bucket to some reads and not yet to others.") from None
        return str(answer.get("BucketRegion") or self.target.region)

    async def _explain_denial(self, denial: Permanent) -> Permanent:
        """Returns NameTaken if a denial means that another account has the bucket.

        A 403 cannot tell another account's bucket from a missing right; our own list can.
        """
        name = self.target.name
        try:
            if await self._entry_in_own_list():
                return denial
        except ProviderError:  # The denial is certain, so the list's failure must not hide it.
            doubt = f"{denial} Or another AWS account has the name {name}."
            return Permanent(Stalled.ACCESS_DENIED, doubt)
        message = f"Another AWS account has the name {name}. Choose another."
        return Permanent(Stalled.NAME_TAKEN, message)

    async def _entry_in_own_list(self) -> Json | None:
        entries = await _own_buckets(self.session, self.target.region, self.target.name)
        return next((entry for entry in entries if entry["Name"] == self.target.name), None)

    async def creation_info(self) -> CreationInfo | None:
        try:
            entry = await self._entry_in_own_list()
        except _CannotListBuckets:  # Nothing can show that it is ours, so a person must adopt it.
            return None
        return CreationInfo(entry["CreationDate"], not await self.contents()) if entry else None

    async def create(self, desired: Desired, create_settings: Json) -> Observed:
        configuration: Json = {"Tags": tag_list(desired.tags)}
        if self.target.region != "us-east-1":  # There, S3 refuses the constraint.
            configuration["LocationConstraint"] = self.target.region
        parameters: Json = {"CreateBucketConfiguration": configuration}
        if self.target.name.endswith(_REGIONAL_SUFFIX):
            ending = f"-{self.target.account_id}-{self.target.region}{_REGIONAL_SUFFIX}"
            if not self.target.name.endswith(ending):
                raise _reserved_suffix(self.target.name, ending)
            parameters["BucketNamespace"] = "account-regional"
        try:
            await self.change(None, "CreateBucket", **parameters)
        except Permanent as error:
            # Some partitions take no tags here, so they follow as a step. In us-east-1 that would
            # be unsafe: there, a create without tags also succeeds on a bucket that exists.
            if error.code != "UnsupportedArgument" or self.target.region == "us-east-1":
                raise
            del configuration["Tags"]
            await self.change(None, "CreateBucket", **parameters)
        return self.created(self.arn)

    async def retag(
        self, put: dict[str, str], remove: list[str], written: Mapping[str, Any]
    ) -> None:
        await tagging.retag(self, put, remove, written)

    async def contents(self) -> Contents:
        page = await self.call("ListObjectVersions", MaxKeys=1)
        return Contents("objects, old versions or delete markers") if entries(page) else Contents()

    async def purge(self, cursor: Any) -> Purged:
        return replace(await purge_batch(self, cursor), may_refill=True)

    async def delete(self) -> None:
        await self.change(None, "DeleteBucket")

    async def routes_to(self, arn: str) -> frozenset[Route]:
        receiver = Arn.parse(arn)
        try:
            if receiver.service != "s3":
                sends = arn in map(destination, await NOTIFICATIONS.read(self))
                fields = [NOTIFICATIONS.name] if sends else []
            else:
                fields = await self._reports_to(receiver)
                if (await LOGGING.read(self)).get("bucket") == receiver.name:
                    fields.append(LOGGING.name)
        except Absent:
            return frozenset()
        return frozenset(Route(self.arn, field) for field in fields)

    async def receivers(self) -> set[str]:
        try:
            return set(map(destination, await NOTIFICATIONS.read(self)))
        except Absent:
            return set()

    async def _reports_to(self, receiver: Arn) -> list[str]:
        """Returns the settings that send reports to another bucket.

        It reads them only if that bucket has a grant for reports, since the lists need IAM actions
        that a controller which manages none may lack.
        """
        other = Bucket(self.session, replace(self.target, name=receiver.name))
        if all(
            statement.sid != REPORTS.sid for statement in parse(await access.POLICY.read(other))
        ):
            return []
        return [
            setting.name
            for setting in (configurations.INVENTORY, configurations.ANALYTICS)
            if str(receiver) in setting.destinations(await setting.read(self))
        ]
