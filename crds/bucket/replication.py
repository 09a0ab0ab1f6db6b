"""A bucket's replication."""

from typing import Annotated, Literal

from pydantic import Field

from setpoint.crds.base import (
    MAX_INT32,
    AccountID,
    BucketARN,
    Identifier,
    KeyID,
    LocalRef,
    Model,
    RoleARN,
)
from setpoint.crds.bucket.lifecycle import ColderClass, ObjectFilter
from setpoint.crds.key import ONE_KEY
from setpoint.crds.rules import Rule, equals, filled, has, one_of


class ReplicationDestination(Model):
    bucketRef: LocalRef | None = None
    """The Bucket that takes the copies. It needs versioning."""
    bucketARN: BucketARN | None = None
    """The bucket that takes the copies, if it is not an object here."""
    storageClass: Literal["STANDARD", "REDUCED_REDUNDANCY", ColderClass] | None = None
    """The copies' storage class. Default: that of the original."""
    accountID: AccountID | None = None
    """The account that owns the destination."""
    ownerOverride: bool | None = None
    """Make the account in `accountID` the owner of the copies."""
    keyRef: LocalRef | None = None
    """The Key for copies of KMS-encrypted objects, which are replicated only with a key. It must
    be in the destination's region, and the role must be allowed to use it."""
    kmsKeyID: KeyID | None = None
    """The key for copies of KMS-encrypted objects, if it is not an object here."""
    metrics: bool | None = None
    """Publish replication metrics."""
    replicationTimeControl: bool | None = None
    """Replicate within 15 minutes. It turns `metrics` on."""

    rules = (
        ONE_KEY,
        Rule(one_of("bucketRef", "bucketARN"), "set exactly one of bucketRef and bucketARN"),
        Rule(
            equals("ownerOverride", True).implies(has("accountID")), "ownerOverride needs accountID"
        ),
    )


class ReplicationRule(Model):
    id: Identifier
    """The rule's name, unique in the bucket."""
    status: Literal["Enabled", "Disabled"] | None = None
    """Whether the rule acts. Default: `Enabled`."""
    priority: Annotated[int, Field(ge=0, le=MAX_INT32)] | None = None
    """Of two rules with one destination, the higher wins. Default: its place in the list."""
    filter: ObjectFilter | None = None
    """Which objects are copied. Default: all."""
    deleteMarkerReplication: bool | None = None
    """Copy delete markers too."""
    replicaModifications: bool | None = None
    """Copy metadata changes that are made to replicas."""
    destination: ReplicationDestination
    """Where the copies go."""


class Replication(Model):
    roleARN: RoleARN | None = None
    """The role that S3 copies with."""
    rules_: Annotated[list[ReplicationRule], Field(max_length=1000)] | None = Field(
        None, alias="rules"
    )
    """What is copied, and where."""

    rules = (
        Rule(
            has("roleARN").iff(filled("rules")),
            "set both roleARN and rules, or write {} for no replication",
        ),
    )
