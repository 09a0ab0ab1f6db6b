"""A bucket's lists of named configurations: tiering, inventory, metrics and analytics."""

from typing import Annotated, Literal

from pydantic import Field

from setpoint.crds.base import AccountID, BucketARN, KeyID, LocalRef, Model, Pattern, Text
from setpoint.crds.bucket.lifecycle import ObjectFilter
from setpoint.crds.rules import Check, Rule, equals, has, one_of

_Name = Annotated[
    str,
    Field(max_length=64),
    Pattern(r"^[-._a-zA-Z0-9]+$", "may hold only letters, digits, dots, hyphens and underscores"),
]
_AccessPointARN = Annotated[
    str,
    Field(max_length=400),
    Pattern(
        r"^arn:[a-z-]+:s3:[a-z0-9-]+:[0-9]{12}:accesspoint/.+$",
        "must be an ARN like arn:aws:s3:REGION:ACCOUNT:accesspoint/NAME",
    ),
]
_OptionalField = Literal[
    "BucketKeyStatus", "ChecksumAlgorithm", "ETag", "EncryptionStatus",
    "IntelligentTieringAccessTier", "IntelligentTieringReferenceDate", "IsMultipartUploaded",
    "LastModifiedDate", "LifecycleExpirationDate", "ObjectAccessControlList",
    "ObjectLockEventHoldDuration", "ObjectLockEventHoldStatus", "ObjectLockLegalHoldStatus",
    "ObjectLockMode", "ObjectLockRetainUntilDate", "ObjectOwner", "ReplicationStatus", "Size",
    "StorageClass",
]  # fmt: skip


class Tiering(Model):
    accessTier: Literal["ARCHIVE_ACCESS", "DEEP_ARCHIVE_ACCESS"]
    """Where objects move to. They must then be restored before they can be read."""
    days: Annotated[int, Field(ge=90, le=730)]
    """After how many days without a read an object moves."""

    rules = (
        Rule(
            equals("accessTier", "DEEP_ARCHIVE_ACCESS").implies(
                Check("self.days >= 180", lambda v: v["days"] >= 180)
            ),
            "DEEP_ARCHIVE_ACCESS needs at least 180 days",
            "days",
        ),
    )


class IntelligentTiering(Model):
    id: _Name
    """The configuration's name, unique in the list."""
    status: Literal["Enabled", "Disabled"] | None = None
    """Whether objects are archived. Default: `Enabled`."""
    filter: ObjectFilter | None = None
    """Which objects are archived. Default: all."""
    tierings: Annotated[list[Tiering], Field(min_length=1, max_length=2)]
    """The archive tiers to use."""

    rules = (
        Rule(
            Check(
                "size(self.tierings) != 2 "
                "|| self.tierings[0].accessTier != self.tierings[1].accessTier",
                lambda v: (
                    len(v["tierings"]) != 2
                    or v["tierings"][0]["accessTier"] != v["tierings"][1]["accessTier"]
                ),
            ),
            "name each access tier once",
            "tierings",
        ),
    )


class MetricsFilter(ObjectFilter):
    accessPointARN: _AccessPointARN | None = None
    """Only requests through this access point."""


class Metrics(Model):
    id: _Name
    """The configuration's name, unique in the list. CloudWatch shows it as `FilterId`."""
    filter: MetricsFilter | None = None
    """Which requests are counted. Default: all."""


class ReportDestination(Model):
    bucketRef: LocalRef | None = None
    """The Bucket that takes the reports. Its policy gets the statement that lets S3 write them."""
    bucketARN: BucketARN | None = None
    """A bucket whose policy already lets S3 write the reports."""
    accountID: AccountID | None = None
    """The account that must own the destination bucket. Default: S3 does not check."""
    prefix: Text | None = None
    """What the reports' keys start with."""

    rules = (Rule(one_of("bucketRef", "bucketARN"), "set exactly one of bucketRef and bucketARN"),)


class InventoryEncryption(Model):
    algorithm: Literal["AES256", "aws:kms"]
    """How the reports are encrypted."""
    kmsKeyID: KeyID | None = None
    """The ARN of a KMS key whose policy admits S3."""

    rules = (
        Rule(
            has("kmsKeyID").iff(equals("algorithm", "aws:kms")),
            "algorithm aws:kms and kmsKeyID go together: set both or neither",
        ),
    )


class InventoryDestination(ReportDestination):
    format: Literal["CSV", "ORC", "Parquet"] | None = None
    """The reports' format. Default: `CSV`."""
    encryption: InventoryEncryption | None = None
    """How the reports are encrypted. Default: as the bucket that takes them says."""


class InventoryFilter(Model):
    prefix: Text | None = None
    """Only keys that start with this."""


class Inventory(Model):
    id: _Name
    """The configuration's name, unique in the list."""
    enabled: bool | None = None
    """Whether reports are made. Default: true."""
    frequency: Literal["Daily", "Weekly"]
    """How often a report is made."""
    filter: InventoryFilter | None = None
    """Which objects are listed. Default: all."""
    includedObjectVersions: Literal["Current", "All"] | None = None
    """Which versions of each object are listed. Default: `Current`."""
    optionalFields: Annotated[list[_OptionalField], Field(max_length=30)] | None = None
    """The columns beyond bucket and key."""
    destination: InventoryDestination
    """Where the reports go: a bucket in the same region."""


class Analytics(Model):
    id: _Name
    """The configuration's name, unique in the list."""
    filter: ObjectFilter | None = None
    """Which objects are analysed. Default: all."""
    dataExport: ReportDestination | None = None
    """Where a daily CSV report goes: a bucket in the same region. Default: nowhere."""
