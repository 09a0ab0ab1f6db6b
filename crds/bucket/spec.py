"""The Bucket kind's spec, with its smaller settings."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from setpoint.crds.base import KeyID, LocalRef, Model, Pattern, Text
from setpoint.crds.bucket.acl import ACLGrants
from setpoint.crds.bucket.configurations import Analytics, IntelligentTiering, Inventory, Metrics
from setpoint.crds.bucket.lifecycle import LifecycleRule
from setpoint.crds.bucket.notifications import NO_OVERLAP, Notification
from setpoint.crds.bucket.replication import Replication
from setpoint.crds.bucket.website import CORSRule, Website
from setpoint.crds.documents import Policy
from setpoint.crds.key import ONE_KEY, key_reference
from setpoint.crds.kind import ChosenName, GrantField, Kind, Usage
from setpoint.crds.references import Destination, Receiver, ReferenceField
from setpoint.crds.rules import Rule, equals, filled, has, is_match, matches, one_of
from setpoint.crds.shared import DelayableSpec
from setpoint.crds.sharing import MOST_SHARES, BucketShare, BucketVerb, RetiredKeys

LONGEST_NAME = 63

# Until March 2018, us-east-1 took longer names, with capitals and underscores.
_BucketName = Annotated[
    str,
    Field(max_length=255),
    Pattern(
        r"^[a-zA-Z0-9][-._a-zA-Z0-9]{2,}$",
        "must be 3 to 63 lower-case letters, digits, dots and hyphens "
        "(a bucket from before 2018 may also have capitals and underscores)",
    ),
]
_NEW_NAME = r"^[a-z0-9][-.a-z0-9]{1,61}[a-z0-9]$"
_RETIRED_NAME = r"\.\.|^[0-9]+(\.[0-9]+){3}$|^(xn--|sthree-|amzn-s3-demo-)"
_NOT_A_PLAIN_BUCKET = r"(-s3alias|--ol-s3|\.mrap|--x-s3|--table-s3)$"
_EXISTS_ALREADY = equals("adopt", True) | has("adoptFrom") | equals("mode", "Observe")
_OR_ADOPT = "choose another name, or set adopt: true if the bucket exists"


def can_be_created(name: str) -> bool:
    """Says whether S3 still makes buckets with such a name."""
    return is_match(_NEW_NAME, name) and not is_match(_RETIRED_NAME, name)


class BucketEncryption(Model):
    algorithm: Literal["AES256", "aws:kms", "aws:kms:dsse"] | None = None
    """How new objects are encrypted. Default: `aws:kms` with `keyRef`, else `AES256`."""
    keyRef: LocalRef | None = None
    """The Key to encrypt with."""
    kmsKeyID: KeyID | None = None
    """The KMS key's ID, ARN or alias. Default: the key that AWS manages."""
    bucketKey: bool | None = None
    """Use a bucket key, which saves KMS calls."""
    blockedEncryptionTypes: Annotated[list[Literal["SSE-C"]], Field(max_length=1)] | None = None
    """The kinds of encryption that uploads may not use. `[]` blocks none. Left out, it stays as
    it is; a new bucket blocks `SSE-C`."""

    rules = (
        ONE_KEY,
        Rule(
            has("keyRef").implies(~equals("algorithm", "AES256")),
            "keyRef needs algorithm aws:kms or aws:kms:dsse, or none",
            "keyRef",
        ),
        Rule(
            has("kmsKeyID").implies(matches("algorithm", "^aws:kms")),
            "kmsKeyID needs algorithm aws:kms or aws:kms:dsse",
            "kmsKeyID",
        ),
    )


class PublicAccessBlock(Model):
    blockPublicACLs: bool | None = None
    """Refuse new public ACLs. Default: true."""
    ignorePublicACLs: bool | None = None
    """Ignore the public ACLs that exist. Default: true."""
    blockPublicPolicy: bool | None = None
    """Refuse a public policy. Default: true."""
    restrictPublicBuckets: bool | None = None
    """Under a public policy, admit only this account and AWS services. Default: true."""


class Logging(Model):
    bucketRef: LocalRef | None = None
    """The Bucket that takes the logs. Its policy gets the statement that lets S3 write them."""
    bucket: _BucketName | None = None
    """The name of a bucket whose policy already lets S3 write the logs."""
    prefix: Text | None = None
    """What the logs' keys start with."""
    objectKeyFormat: (
        Literal["SimplePrefix", "PartitionedByEventTime", "PartitionedByDeliveryTime"] | None
    ) = None
    """Whether the keys have folders by account, region, bucket and day. Default: `SimplePrefix`."""
    aclGrants: ACLGrants | None = None
    """Who else may reach the logs, if the bucket that takes them has ACLs on."""

    rules = (
        Rule(one_of("bucketRef", "bucket", or_none=True), "set bucketRef or bucket, not both"),
        Rule(
            (has("prefix") | has("objectKeyFormat") | has("aclGrants")).implies(
                has("bucketRef") | has("bucket")
            ),
            "set bucketRef or bucket, or write {} for no logging",
        ),
    )


class ObjectLock(Model):
    enabled: Literal[True] | None = None
    """Turn object lock on with no default retention. `mode` implies it."""
    mode: Literal["GOVERNANCE", "COMPLIANCE"] | None = None
    """The default retention's mode. Under `COMPLIANCE`, nobody can delete a version early."""
    retentionDays: Annotated[int, Field(ge=1, le=36500)] | None = None
    """How long a new version is locked, in days."""
    retentionYears: Annotated[int, Field(ge=1, le=100)] | None = None
    """How long a new version is locked, in years."""

    rules = (
        Rule(
            has("mode").implies(one_of("retentionDays", "retentionYears"))
            & (has("retentionDays") | has("retentionYears")).implies(has("mode")),
            "set mode together with exactly one of retentionDays and retentionYears",
        ),
    )


class BucketSpec(DelayableSpec):
    """The bucket's settings. Setpoint manages those that are declared."""

    name: _BucketName | None = None
    """The name in AWS, which all accounts share. Default: the Account's prefix and
    `metadata.name`. A name that S3 no longer gives out, such as `Old_Logs`, needs `adopt`,
    `adoptFrom` or `mode: Observe`. Immutable."""
    versioning: bool | None = None
    """Keep every version of an object. Once on, it can only be suspended."""
    encryption: BucketEncryption | None = None
    """Default encryption at rest."""
    publicAccessBlock: PublicAccessBlock | None = None
    """Guards against public access. A block that is left out stays on."""
    objectOwnership: (
        Literal["BucketOwnerEnforced", "BucketOwnerPreferred", "ObjectWriter"] | None
    ) = None
    """Who owns uploaded objects. `BucketOwnerEnforced` turns ACLs off."""
    lifecycleRules: Annotated[list[LifecycleRule], Field(max_length=1000)] | None = None
    """When objects move to colder storage or are deleted. `[]` means never."""
    corsRules: Annotated[list[CORSRule], Field(max_length=100)] | None = None
    """What browsers on other origins may do. The first rule that matches applies."""
    policy: Policy | None = None
    """The bucket policy: a mapping or a JSON string, in which `$(arn)`, `$(name)`, `$(region)`
    and `$(accountID)` stand for the bucket's own. `""` means none."""
    notifications: Annotated[list[Notification], Field(max_length=100)] | None = None
    """Where events go: standard queues, topics and functions in the bucket's region."""
    eventBridge: bool | None = None
    """Send every event to EventBridge."""
    logging: Logging | None = None
    """Where access logs go: a bucket in the same account and region. `{}` means nowhere."""
    website: Website | None = None
    """Serve the bucket as a website. `{}` means none."""
    objectLock: ObjectLock | None = None
    """Protect versions from deletion. It needs versioning and cannot be turned off; dropping the
    field leaves it as it is."""
    replication: Replication | None = None
    """Copy new objects to other buckets. It needs versioning. `{}` means none."""
    accelerate: bool | None = None
    """Offer the accelerated endpoint. The name must have no dots."""
    transitionDefaultMinimumObjectSize: (
        Literal["all_storage_classes_128K", "varies_by_storage_class"] | None
    ) = None
    """Which objects are too small for `lifecycleRules` to move. With the first, all under 128 KB.
    With the second, these may still go to `GLACIER` and `DEEP_ARCHIVE`."""
    defaultStorageClass: Literal["STANDARD", "INTELLIGENT_TIERING"] | None = None
    """The storage class of new objects whose upload names none."""
    requesterPays: bool | None = None
    """Charge requests and downloads to whoever makes them. It shuts anonymous users out."""
    abac: bool | None = None
    """Let policies decide by the bucket's tags. Tags then go through S3 Control alone."""
    aclGrants: ACLGrants | None = None
    """The bucket's ACL, without the owner's full control, which is implied. It needs an
    `objectOwnership` that has ACLs on."""
    intelligentTiering: Annotated[list[IntelligentTiering], Field(max_length=1000)] | None = None
    """When objects in the `INTELLIGENT_TIERING` storage class are archived."""
    inventory: Annotated[list[Inventory], Field(max_length=1000)] | None = None
    """Regular reports that list the objects."""
    metrics: Annotated[list[Metrics], Field(max_length=1000)] | None = None
    """Request metrics for CloudWatch."""
    analytics: Annotated[list[Analytics], Field(max_length=1000)] | None = None
    """Storage class analysis, which shows how often objects are read as they age."""
    sharedWith: Annotated[list[BucketShare], MOST_SHARES] | None = None
    """The other namespaces whose Accesses may use the bucket, and for what. Taking an entry away
    takes the rights away."""
    retiredKeys: RetiredKeys | None = None
    """Earlier keys that none of the objects are under any more, by ARN, ID or alias. Pods lose
    them, and they can be purged. `status.earlierKeys` lists the candidates."""

    rules = (
        *DelayableSpec.rules,
        Rule(
            has("name").implies(matches("name", _NEW_NAME) | _EXISTS_ALREADY),
            "a new bucket's name is 3 to 63 lower-case letters, digits, dots and hyphens, "
            f"with a letter or digit at each end: {_OR_ADOPT}",
            "name",
        ),
        Rule(
            matches("name", _RETIRED_NAME).implies(_EXISTS_ALREADY),
            "S3 refuses two dots in a row, an IP address, and its reserved prefixes "
            f"(such as xn--): {_OR_ADOPT}",
            "name",
        ),
        Rule(
            ~matches("name", _NOT_A_PLAIN_BUCKET),
            "S3 keeps suffixes such as -s3alias and --x-s3 for other kinds of bucket: "
            "choose another name",
            "name",
        ),
        Rule(
            (has("objectLock.mode") | has("objectLock.enabled")).implies(
                equals("versioning", True)
            ),
            "objectLock needs versioning: true",
            "objectLock",
        ),
        Rule(
            filled("replication.rules").implies(equals("versioning", True)),
            "replication needs versioning: true",
            "replication",
        ),
        Rule(
            equals("accelerate", True).implies(~matches("name", r"\.")),
            "a bucket with a dot in its name cannot be accelerated: remove accelerate",
            "accelerate",
        ),
        Rule(
            has("transitionDefaultMinimumObjectSize").implies(filled("lifecycleRules")),
            "S3 keeps this size with the lifecycle rules: declare lifecycleRules, or remove it",
            "transitionDefaultMinimumObjectSize",
        ),
        Rule(
            filled("aclGrants").implies(
                has("objectOwnership") & ~equals("objectOwnership", "BucketOwnerEnforced")
            ),
            "aclGrants needs objectOwnership: BucketOwnerPreferred or ObjectWriter",
            "aclGrants",
        ),
        NO_OVERLAP,
    )


BUCKET = Kind(
    "Bucket",
    "spbucket",
    "An S3 bucket with its settings.",
    BucketSpec,
    ChosenName(LONGEST_NAME, regional=False),
    references=(
        ReferenceField("notifications.*.queueRef", "Queue", "queueARN", Receiver),
        ReferenceField("notifications.*.topicRef", "Topic", "topicARN", Receiver),
        ReferenceField("logging.bucketRef", "Bucket", "bucket", Receiver),
        ReferenceField(
            "replication.rules.*.destination.bucketRef", "Bucket", "bucketARN", Destination
        ),
        key_reference("encryption"),
        key_reference("replication.rules.*.destination", region_of="bucketRef"),
        ReferenceField("inventory.*.destination.bucketRef", "Bucket", "bucketARN", Receiver),
        ReferenceField("analytics.*.dataExport.bucketRef", "Bucket", "bucketARN", Receiver),
    ),
    grants=GrantField("policy", depends_on=("encryption", "objectLock", "requesterPays")),
    usage=Usage(get_args(BucketVerb)),
)
