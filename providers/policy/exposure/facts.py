"""What a setting's value can mean for the safety of data. Rules and `plan` know only these."""

from enum import IntEnum

from setpoint.crds.frozen import frozen
from setpoint.crds.references import Path


@frozen
class Fact:
    """One thing that a value means. Each subclass is a sort of fact."""

    path: Path
    """Where it stands, below `spec`."""


@frozen
class Public(Fact):
    """Anyone may get in, or nothing shows that they may not."""

    cure: str


@frozen
class GuardOff(Fact):
    """A guard against public access is off. That alone admits nobody."""


@frozen
class AdmitsAccount(Fact):
    """The value admits principals of one account."""

    account_id: str
    """Empty for the resource's own."""


@frozen
class AdmitsUnknown(Fact):
    """The value admits someone who is not the public, and whose account cannot be told."""

    whom: str
    cure: str


@frozen
class Names(Fact):
    """The value names another resource, which gets its data, sends it data, or is its key."""

    kind: str
    """Empty for a resource of no kind of Setpoint's, such as a function."""
    name: str
    """Its name, or where AWS made up its ID, the end of its ARN."""
    account_id: str | None = ""
    """Empty for the resource's own, and None if the value does not tell."""
    region: str = ""

    @property
    def is_global(self) -> bool:
        """Its name means the same resource in every account and region."""
        return self.kind == "Bucket"

    @property
    def may_be_shared(self) -> bool:
        """An object that stands for it can admit other namespaces."""
        return self.kind == "Topic"


@frozen
class Delivers(Fact):
    """A subscription delivers over this protocol."""

    protocol: str
    leaves_aws: bool
    """The endpoint is in no AWS account."""


class Strength(IntEnum):
    """Whose key encrypts the data, from the weakest to the strongest."""

    NONE = 0
    AWS_KEY = 1
    CUSTOMER_KEY = 2


@frozen
class EncryptsWith(Fact):
    """New data is encrypted this strongly."""

    level: Strength


@frozen
class Locks(Fact):
    """New versions of a bucket's objects cannot be deleted for this many days."""

    days: int
    for_everyone: bool
    """No permission lets anyone delete a version early."""
