"""A key's settings. The first three have no field in the spec, since each has one right value."""

from collections.abc import Iterator, Mapping
from typing import Any

import orjson

from setpoint.crds.base import Json, parse_document
from setpoint.crds.status import Stalled
from setpoint.providers.aws.access_policy import AccessPolicy
from setpoint.providers.aws.kms.drafts import PENDING_DELETION, name_of_draft
from setpoint.providers.aws.kms.handle import ALIASED, METADATA, KeyHandle
from setpoint.providers.aws.kms.service import ALIAS, ALIAS_TAKEN, NOT_FOR_THIS_KEY
from setpoint.providers.errors import NotYet, Permanent
from setpoint.providers.policy.comparison import same_policy
from setpoint.providers.policy.document import CURRENT_VERSION, substitute, to_text
from setpoint.providers.policy.preflight.key_policy import key_policy
from setpoint.providers.policy.preflight.refusal import Refusal
from setpoint.providers.setting import LEAVE, Verbatim
from setpoint.providers.state import Desired, Risk, Step, Target

_SHORTEST_WINDOW_DAYS = 7
_ENABLED = "Enabled"


class KeySetting(Verbatim[KeyHandle]):
    exposes = ()

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        return (State.name,)


class Implied(KeySetting):
    """A setting that has one right value for every key, and so no field in the spec."""

    def reads(self, desired: Desired) -> tuple[str, ...]:
        return (self.name,)

    def goal(self, desired: Desired, observed: Mapping[str, Any]) -> Any:
        return self.default


class State(Implied):
    name = "state"
    default = _ENABLED
    actions = ("kms:CancelKeyDeletion", "kms:EnableKey")

    async def fetch(self, resource: KeyHandle) -> Any:
        return (await resource.metadata())["KeyState"]

    def goal(self, desired: Desired, observed: Mapping[str, Any]) -> Any:
        if (state := observed[self.name]) in (_ENABLED, "Disabled", *PENDING_DELETION):
            return _ENABLED
        raise NotYet(f"KMS has the key in the state {state}, which Setpoint cannot end.")

    async def write(self, resource: KeyHandle, value: Any, written: Mapping[str, Any]) -> None:
        await resource.cancel_deletion()
        await resource.change(None, "EnableKey", KeyId=await resource.key_arn())

    def risk(self, old: Any, new: Any) -> Risk | None:
        return Risk.OPENS_ACCESS

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        return ()


class Alias(Implied):
    name = "alias"
    default = None
    actions = ("kms:CreateAlias",)

    async def fetch(self, resource: KeyHandle) -> Any:
        aliased = await resource.aliased()
        is_ours = aliased and aliased["Arn"] == await resource.key_arn()
        return ALIAS + resource.target.name if is_ours else None

    def goal(self, desired: Desired, observed: Mapping[str, Any]) -> Any:
        return ALIAS + desired.target.name

    async def write(self, resource: KeyHandle, value: Any, written: Mapping[str, Any]) -> None:
        arn = await resource.key_arn()
        try:
            await resource.change(ALIASED, "CreateAlias", AliasName=value, TargetKeyId=arn)
        except NotYet as error:
            if error.code != ALIAS_TAKEN or (winner := await resource.aliased()) is None:
                raise
            if winner["Arn"] == arn:
                return
            if resource.is_draft(await resource.metadata()):
                await resource.schedule_deletion(arn, _SHORTEST_WINDOW_DAYS)
                raise NotYet(f"Another key got {value} first, so this one is given up.") from None
            raise Permanent(
                Stalled.ALREADY_EXISTS,
                f"{value} now stands for {winner['Arn']}, which is not this object's key. "
                f"Delete the alias, or point it at {arn} again.",
            ) from None


class Duplicates(Implied):
    """The spare drafts that a repeated create has left. There should be none."""

    name = "duplicates"
    default: Any = []

    async def fetch(self, resource: KeyHandle) -> Any:
        return await resource.duplicates()

    async def write(self, resource: KeyHandle, value: Any, written: Mapping[str, Any]) -> None:
        for arn in await resource.duplicates():
            await resource.schedule_deletion(arn, _SHORTEST_WINDOW_DAYS)

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        return (Alias.name,)  # Only the alias settles which of the drafts is the key.


class Description(KeySetting):
    """The key's description. Writing it also publishes a draft."""

    name = "description"
    default = ""
    actions = ("kms:UpdateKeyDescription",)

    async def fetch(self, resource: KeyHandle) -> Any:
        return (await resource.metadata()).get("Description", "")

    def wanted(self, value: Any, desired: Desired) -> Any:
        if name_of_draft(value):
            message = "Setpoint marks its unfinished keys with this text. Write another."
            raise Permanent(Stalled.INVALID_SPEC, message)
        return value

    def reads(self, desired: Desired) -> tuple[str, ...]:
        return (self.name,)

    def goal(self, desired: Desired, observed: Mapping[str, Any]) -> Any:
        goal = super().goal(desired, observed)
        return self.default if goal is LEAVE and name_of_draft(observed[self.name]) else goal

    async def write(self, resource: KeyHandle, value: Any, written: Mapping[str, Any]) -> None:
        arn = await resource.key_arn()
        await resource.change(METADATA, "UpdateKeyDescription", KeyId=arn, Description=value)

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        return State.name, Alias.name


class Rotation(KeySetting):
    name = "rotationDays"
    default = 0
    actions = ("kms:DisableKeyRotation", "kms:EnableKeyRotation", "kms:GetKeyRotationStatus")

    async def fetch(self, resource: KeyHandle) -> Any:
        arn = await resource.key_arn()
        try:
            answer = await resource.call_once(self.name, "GetKeyRotationStatus", KeyId=arn)
        except Permanent as error:
            if error.code != NOT_FOR_THIS_KEY:
                raise
            return 0  # A key in CloudHSM or in an external store does not rotate.
        return answer.get("RotationPeriodInDays", 365) if answer["KeyRotationEnabled"] else 0

    async def write(self, resource: KeyHandle, value: Any, written: Mapping[str, Any]) -> None:
        operation = "EnableKeyRotation" if value else "DisableKeyRotation"
        period = {"RotationPeriodInDays": value} if value else {}
        await resource.change(self.name, operation, KeyId=await resource.key_arn(), **period)

    def risk(self, old: Any, new: Any) -> Risk | None:
        return Risk.OPENS_ACCESS if old and not new else None


class KeyPolicy(AccessPolicy[KeyHandle], Verbatim[KeyHandle]):
    """A key's policy. A key always has one, so `{}` stands for the one that KMS gives it."""

    service = "kms"
    actions = ("kms:GetKeyPolicy", "kms:PutKeyPolicy")

    def implicit(self, target: Target) -> Json:
        statement = {
            "Sid": "Enable IAM User Permissions",
            "Effect": "Allow",
            "Principal": {"AWS": f"arn:{target.partition}:iam::{target.account_id}:root"},
            "Action": "kms:*",
            "Resource": "*",
        }
        return {"Version": CURRENT_VERSION, "Id": "key-default-1", "Statement": [statement]}

    def wanted(self, value: Any, desired: Desired) -> Any:
        # A key's policy is written before its ARN is known, and `*` there means the key.
        policy = super().wanted(substitute(parse_document(value), {"arn": "*"}), desired)
        return self._unless_default(policy, desired.target)

    def reads(self, desired: Desired) -> tuple[str, ...]:
        return (self.name,)

    async def fetch(self, resource: KeyHandle) -> Any:
        arn = await resource.key_arn()
        answer = await resource.call_once(
            self.name, "GetKeyPolicy", KeyId=arn, PolicyName="default"
        )
        return self._unless_default(orjson.loads(answer["Policy"]), resource.target)

    async def write(self, resource: KeyHandle, value: Any, written: Mapping[str, Any]) -> None:
        await resource.change(
            self.name,
            "PutKeyPolicy",
            KeyId=await resource.key_arn(),
            PolicyName="default",
            Policy=to_text(self.in_effect(value, resource.target)),
        )

    def _unless_default(self, policy: Json, target: Target) -> Json:
        return {} if same_policy(policy, self.implicit(target)) else policy

    def refusals(self, value: Any, spec: Json, name: str) -> Iterator[Refusal]:
        return key_policy(value)


SETTINGS = (State(), Alias(), Duplicates(), Description(), Rotation(), KeyPolicy())
