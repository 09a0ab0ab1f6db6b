"""Tells who makes a call: the controller, an Access's pod, or someone with full rights."""

import re

from setpoint.controller.local.sandbox.access_keys import access_in
from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply
from setpoint.controller.local.sandbox.aws.service.declaration import Declaration
from setpoint.controller.local.sandbox.local_aws import ACCOUNT_ID, CONTROLLER_KEY

AS_HEADER = "x-sandbox-as"
"""Names an Access whose rights the request has, whichever key signed it."""

_NAMING_AN_OWNER = (
    "PolicyArn", "TopicArn", "TargetArn", "SubscriptionArn", "ResourceArn", "KeyId", "QueueUrl",
)  # fmt: skip
_OWNER = re.compile(r"[:/](\d{12})[:/]")
_ASSUMED_KEY = re.compile(rb"<AccessKeyId>([^<]+)<")
_NOT_READY = "The sandbox is not Ready yet. Wait for GET /_sandbox/health to answer 200."


class Callers:
    def __init__(self) -> None:
        self.acting_as: str | None = None
        """While it names an Access, keys with full rights have only that Access's."""
        self._controller_keys = {CONTROLLER_KEY}

    def is_controller(self, call: Call) -> bool:
        return call.access_key in self._controller_keys

    def note_controller_reply(self, call: Call, reply: Reply) -> None:
        """Counts the keys of a role that the controller assumes as its own."""
        if call.service == "sts" and (assumed := _ASSUMED_KEY.search(reply.body)):
            self._controller_keys.add(assumed[1].decode())

    def role_of(self, call: Call, declaration: Declaration) -> tuple[str | None, str]:
        """Returns the ARN of the role that limits the call, and why its Access is not Ready.

        Raises Refusal for the keys of an Access that has no role, and of any during the seed.
        """
        if not call.access_key:
            return None, ""
        # A misspelt Access is refused below, since its key must not get full rights.
        own = access_in(call.access_key) or self.acting_as
        if not (access := call.headers.get(AS_HEADER) or own):
            return None, ""
        if declaration.phase == "seeding":  # What a pod did now would be in every restore.
            raise _no_rights(access, _NOT_READY)
        why_unready = declaration.why_unready(access)
        try:
            return str(declaration.access(access)["resource"]["arn"]), why_unready
        except (LookupError, ValueError) as error:
            why = _NOT_READY if declaration.phase == "starting" else str(error)
            raise _no_rights(access, why_unready or why) from None


def _no_rights(access: str, why: str) -> Refusal:
    return Refusal("AccessDenied", f"The keys of {access} allow nothing. {why}", 403)


def account_for(call: Call, role_arn: str | None, declaration: Declaration) -> str:
    """Returns the AWS account that a call acts in, when the manifests name real ones.

    A pod is in its role's. Keys with full rights are in whichever owns the resource that the call
    names, and otherwise in the one that holds most resources, where a seed's table belongs too.
    """
    if role_arn:
        return backend.split_arn(role_arn)[1]
    if call.account != ACCOUNT_ID or "x-moto-account-id" in call.headers:  # The caller chose it.
        return call.account
    if call.service in ("s3", "s3control") and (bucket := backend.find_bucket(call.resource)):
        return str(bucket.account_id)
    owners = (_OWNER.search(str(call.params.get(name, ""))) for name in _NAMING_AN_OWNER)
    return next((owner[1] for owner in owners if owner), declaration.account_id)
