"""The settings that decide who may reach a bucket."""

from collections.abc import Iterator, Mapping
from typing import Any

from setpoint.crds.base import Json, parse_document
from setpoint.providers.aws.access_policy import AccessPolicy
from setpoint.providers.aws.resource import AwsResource
from setpoint.providers.aws.s3.acl import ACLS_OFF, is_public
from setpoint.providers.aws.s3.setting import BucketSetting
from setpoint.providers.policy.comparison import admits_anyone
from setpoint.providers.policy.document import to_text
from setpoint.providers.policy.exposure.facts import Fact, GuardOff
from setpoint.providers.policy.preflight.policies import bucket_policy
from setpoint.providers.policy.preflight.refusal import Refusal
from setpoint.providers.state import Desired, Risk, Step

_BLOCKS = {
    "blockPublicACLs": "BlockPublicAcls",
    "ignorePublicACLs": "IgnorePublicAcls",
    "blockPublicPolicy": "BlockPublicPolicy",
    "restrictPublicBuckets": "RestrictPublicBuckets",
}


def _policy_goes_first(steps: Mapping[str, Step]) -> bool:
    """Says whether the policy must be written before the public access block.

    The old policy may be a public one that only the block, about to be loosened, holds back.
    """
    block, policy = steps.get("publicAccessBlock"), steps.get("policy")
    return bool(block and policy and block.risk and not admits_anyone(policy.new or {}))


def _acl_goes_first(steps: Mapping[str, Step]) -> bool:
    """Says whether the ACL must be written before the public access block.

    The old ACL may be a public one that only the block, about to be loosened, holds back.
    """
    block, acl = steps.get("publicAccessBlock"), steps.get("aclGrants")
    if not (block and block.risk and acl):
        return False
    # A new ACL that must itself wait for the block, or for ACLs to come on, cannot go first.
    return not acl.new or not (is_public(acl.new) or "objectOwnership" in steps)


class PublicAccessBlock(BucketSetting):
    """The four guards against public access.

    No document means that nothing is blocked, so a reset puts one and never deletes.
    """

    name = "publicAccessBlock"
    exposes = (GuardOff,)
    default = dict.fromkeys(_BLOCKS, True)
    actions = ("s3:GetBucketPublicAccessBlock", "s3:PutBucketPublicAccessBlock")
    get, put = "GetPublicAccessBlock", "PutPublicAccessBlock"
    parameter = answer = "PublicAccessBlockConfiguration"
    absent = ("NoSuchPublicAccessBlockConfiguration",)

    def encode(self, value: Any) -> Json:
        return {aws_name: value.get(name, True) for name, aws_name in _BLOCKS.items()}

    def decode(self, document: Json) -> Any:
        return {name: document.get(aws_name, False) for name, aws_name in _BLOCKS.items()}

    def risk(self, old: Any, new: Any) -> Risk | None:
        return Risk.OPENS_ACCESS if any(old[name] > new[name] for name in _BLOCKS) else None

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        return (
            *(["policy"] if _policy_goes_first(steps) else []),
            *(["aclGrants"] if _acl_goes_first(steps) else []),
        )

    def exposure(self, value: Any) -> Iterator[Fact]:
        return (GuardOff((name,)) for name, is_on in value.items() if not is_on)


class ObjectOwnership(BucketSetting):
    name = "objectOwnership"
    affects_clients = True
    exposes = ()
    default = ACLS_OFF
    actions = ("s3:GetBucketOwnershipControls", "s3:PutBucketOwnershipControls")
    get, put = "GetBucketOwnershipControls", "PutBucketOwnershipControls"
    parameter = answer = "OwnershipControls"
    absent = ("OwnershipControlsNotFoundError",)

    def encode(self, value: Any) -> Json:
        return {"Rules": [{"ObjectOwnership": value}]}

    def decode(self, document: Json) -> Any:
        rules = document.get("Rules")
        return rules[0]["ObjectOwnership"] if rules else "ObjectWriter"

    def risk(self, old: Any, new: Any) -> Risk | None:
        return Risk.OPENS_ACCESS if old == self.default != new else None

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        if new == ACLS_OFF:  # S3 refuses that while the ACL grants anything.
            return ("aclGrants",)
        # Turning ACLs on brings the old ones back to life, public ones too.
        return ("publicAccessBlock",) if steps[self.name].risk else ()


class Policy(AccessPolicy[AwsResource], BucketSetting):
    service = "s3"
    free_to_read = False
    actions = ("s3:DeleteBucketPolicy", "s3:GetBucketPolicy", "s3:PutBucketPolicy")
    get, put, delete = "GetBucketPolicy", "PutBucketPolicy", "DeleteBucketPolicy"
    parameter = answer = "Policy"
    absent = ("NoSuchBucketPolicy",)

    def encode(self, value: Any) -> str:
        return to_text(value)

    def decode(self, document: Any) -> Any:
        return parse_document(document)

    def reads(self, desired: Desired) -> tuple[str, ...]:
        """Returns the policy, and under grants also what would keep S3 from delivering here."""
        return (
            *super().reads(desired),
            *(("objectLock", "requesterPays") if desired.grants else ()),
        )

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        needs_block = steps[self.name].risk or admits_anyone(new)
        return ("publicAccessBlock",) if needs_block and not _policy_goes_first(steps) else ()

    def refusals(self, value: Any, spec: Json, name: str) -> Iterator[Refusal]:
        return bucket_policy(value, spec, name)


POLICY = Policy()
