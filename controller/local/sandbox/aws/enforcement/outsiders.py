"""Judges unsigned requests to a bucket or a queue, and another account's requests to a bucket."""

from setpoint.controller.local.sandbox.aws import backend, policy
from setpoint.controller.local.sandbox.aws.call import Call
from setpoint.controller.local.sandbox.aws.enforcement.needs.need import Need, context_of
from setpoint.controller.local.sandbox.aws.rules.s3 import acls
from setpoint.controller.local.sandbox.aws.rules.s3.bucket_settings import is_blocked

# The permission in the bucket's ACL, or in the object's, that allows an action.
_BY_BUCKET_ACL = {
    "s3:ListBucket": "READ",
    "s3:ListBucketVersions": "READ",
    "s3:ListBucketMultipartUploads": "READ",
    "s3:PutObject": "WRITE",
    "s3:GetBucketAcl": "READ_ACP",
    "s3:PutBucketAcl": "WRITE_ACP",
}
_BY_OBJECT_ACL = {
    "s3:GetObject": "READ",
    "s3:GetObjectVersion": "READ",
    "s3:GetObjectAcl": "READ_ACP",
    "s3:PutObjectAcl": "WRITE_ACP",
}


def is_outsider(call: Call, need: Need) -> bool:
    """Whether the need is for the bucket's or queue's policy to decide. A key's never is."""
    if need.through or call.service not in ("s3", "sqs"):
        return False
    return call.access_key is None or need.target.account != call.account


def admitted(call: Call, need: Need) -> bool:
    caller = None if call.access_key is None else backend.caller_of(call)
    document, context = need.target.policy or {}, context_of(call, need)
    effects = policy.effects_for(document, caller, need.action, need.target.arn or "", context)
    if "Deny" in effects:
        return False
    if not need.bucket:
        return bool(effects)
    is_restricted = is_blocked(need.bucket, "RestrictPublicBuckets") and policy.is_public(document)
    return (bool(effects) and not is_restricted) or _by_acl(call, need)


def _by_acl(call: Call, need: Need) -> bool:
    groups = (acls.EVERYONE,) if call.access_key is None else (acls.EVERYONE, acls.ANY_ACCOUNT)
    is_uploads_acl = need.action == "s3:PutObjectAcl" and call.operation != "PutObjectAcl"
    if permission := "WRITE" if is_uploads_acl else _BY_BUCKET_ACL.get(need.action):
        return acls.allow(need.bucket, acls.of_bucket(need.bucket), groups, permission)
    version = backend.objects(need.bucket).find(need.path or "", call.params.get("versionId"))
    if version and (permission := _BY_OBJECT_ACL.get(need.action)):
        return acls.allow(need.bucket, version.grants, groups, permission)
    return False
