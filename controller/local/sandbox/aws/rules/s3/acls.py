"""The ACLs of buckets and objects, which must agree with object ownership and the public block."""

import re
from types import SimpleNamespace
from typing import Any
from xml.etree.ElementTree import Element

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.s3 import events, wire
from setpoint.controller.local.sandbox.aws.rules.s3.bucket_settings import document, is_blocked
from setpoint.controller.local.sandbox.aws.stores.objects import Grant

book = Book()
Grants = tuple[Grant, ...]
ACLS_OFF = "BucketOwnerEnforced"
CANNED = "x-amz-acl"
EVERYONE, ANY_ACCOUNT, LOG_DELIVERY = GROUPS = tuple(
    f"http://acs.amazonaws.com/groups/{name}"
    for name in ("global/AllUsers", "global/AuthenticatedUsers", "s3/LogDelivery")
)
PERMISSIONS = ("READ", "WRITE", "READ_ACP", "WRITE_ACP", "FULL_CONTROL")
GRANT_HEADERS = {f"x-amz-grant-{name.lower().replace('_', '-')}": name for name in PERMISSIONS}
# What each canned ACL grants beside the owner's full control.
_CANNED: dict[str, Grants] = {
    "private": (),
    "bucket-owner-read": (),
    "bucket-owner-full-control": (),
    "aws-exec-read": (),
    "public-read": (Grant(EVERYONE, "READ"),),
    "public-read-write": (Grant(EVERYONE, "READ"), Grant(EVERYONE, "WRITE")),
    "authenticated-read": (Grant(ANY_ACCOUNT, "READ"),),
    "log-delivery-write": (Grant(LOG_DELIVERY, "READ_ACP"), Grant(LOG_DELIVERY, "WRITE")),
}
_SCHEMA = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'


def are_off(bucket: Any) -> bool:
    return document(bucket, "ownershipControls").findtext(".//ObjectOwnership") == ACLS_OFF


def _private(bucket: Any) -> Grants:
    return (Grant(wire.owner_id(bucket.account_id), "FULL_CONTROL"),)


def _is_public(grants: Grants) -> bool:
    return any(grant.grantee in (EVERYONE, ANY_ACCOUNT) for grant in grants)


def allow(bucket: Any, grants: Grants | None, groups: tuple[str, ...], permission: str) -> bool:
    """Whether the grants are in force, and give one of the public groups that permission."""
    return not (are_off(bucket) or is_blocked(bucket, "IgnorePublicAcls")) and any(
        grant.grantee in groups and grant.permission in (permission, "FULL_CONTROL")
        for grant in grants or ()
    )


def of_bucket(bucket: Any) -> Grants | None:
    return backend.kept(bucket).get("grants")


def _grantee(is_group: bool, text: str, name: str) -> str:
    if is_group and text not in GROUPS:
        raise wire.invalid_argument("Invalid group uri", name, text)
    if not is_group and not re.fullmatch("[0-9a-f]{64,}", text):
        raise wire.invalid_argument("Invalid id", name, text)
    return text


def _in_headers(call: Call, bucket: Any) -> Grants | None:
    grants = []
    for header in (name for name in GRANT_HEADERS if name in call.headers):
        for item in call.headers[header].split(","):
            kind, _, text = item.strip().partition("=")
            if kind not in ("id", "uri"):
                raise wire.invalid_argument("Argument format not recognized", header, item)
            grantee = _grantee(kind == "uri", text.strip('"'), kind)
            grants.append(Grant(grantee, GRANT_HEADERS[header]))
    if not (canned := call.headers.get(CANNED)):
        return tuple(grants) or None
    if grants:
        raise wire.invalid_request("Specifying both Canned ACLs and Header Grants is not allowed")
    if canned not in _CANNED:
        raise wire.invalid_argument("", CANNED, canned)
    return _private(bucket) + _CANNED[canned]


def _in_document(policy: Element) -> Grants:
    message = "The XML you provided was not well-formed or did not validate against our published"
    malformed, grants = Refusal("MalformedACLError", f"{message} schema"), []
    if policy.find("Owner/ID") is None or policy.find("AccessControlList") is None:
        raise malformed
    for grant in policy.iter("Grant"):
        uri, user = grant.findtext("Grantee/URI"), grant.findtext("Grantee/ID")
        kinds = {value for one in grant.iter("Grantee") for value in one.attrib.values()}
        permission = grant.findtext("Permission", "")
        if permission not in PERMISSIONS or ("Group" if uri else "CanonicalUser") not in kinds:
            raise malformed
        name = "Group/URI" if uri else "CanonicalUser/ID"
        grants.append(Grant(_grantee(bool(uri), uri or user or "", name), permission))
    _grantee(False, policy.findtext("Owner/ID", ""), "CanonicalUser/ID")
    return tuple(grants)


def _check_allowed(bucket: Any, grants: Grants, needs_acls: bool) -> None:
    if needs_acls and are_off(bucket):
        raise Refusal("AccessControlListNotSupported", "The bucket does not allow ACLs")
    if _is_public(grants) and is_blocked(bucket, "BlockPublicAcls"):
        raise wire.denied(
            "Public ACLs are blocked by the BlockPublicAcls block public access setting."
        )


def for_upload(call: Call, bucket: Any) -> Grants | None:
    """Returns an upload's ACL. While ACLs are off, any that would change something is refused."""
    if grants := _in_headers(call, bucket):
        _check_allowed(bucket, grants, grants != _private(bucket))
    return grants


def _to_put(call: Call, bucket: Any) -> Grants:
    grants = _in_headers(call, bucket)
    if grants and call.body:
        raise Refusal("UnexpectedContent", "This request does not support content")
    if not (grants or call.body):
        message = "Your request was missing a required header"
        raise Refusal("MissingSecurityHeader", message, MissingHeaderName=CANNED)
    grants = grants or _in_document(call.xml)
    _check_allowed(bucket, grants, call.headers.get(CANNED) != "bucket-owner-full-control")
    return grants


@book.on("s3:PutBucketAcl", "s3:PutObjectAcl")
def an_acl_needs_acls_on(call: Call) -> Reply:
    """BucketOwnerEnforced refuses an ACL, and BlockPublicAcls a public one, in an upload too.

    A grantee is a canonical user ID, or one of three groups.
    """
    if call.operation == "PutBucketAcl":
        bucket = backend.bucket_of(call)
        backend.kept(bucket)["grants"] = _to_put(call, bucket)
        return Reply()
    bucket, version = wire.version_of(call)
    before, version.grants = version.grants or _private(bucket), _to_put(call, bucket)
    if version.grants != before:
        events.announce(bucket, "ObjectAcl:Put", version, call)
    return Reply(headers=wire.version_header(bucket, version))


@book.on("s3:GetBucketAcl", "s3:GetObjectAcl")
def without_acls_the_owner_has_full_control(call: Call) -> Reply:
    """An object's earlier grants are hidden while ACLs are off, and return with them."""
    bucket = backend.bucket_of(call)
    grants = wire.version_of(call)[1].grants if "Key" in call.params else of_bucket(bucket)
    elements = []
    for grantee, permission in _private(bucket) if grants is None or are_off(bucket) else grants:
        kind, field = ("Group", "URI") if grantee in GROUPS else ("CanonicalUser", "ID")
        named = {f'Grantee {_SCHEMA} xsi:type="{kind}"': {field: grantee}}
        elements.append({**named, "Permission": permission})
    content = {
        "Owner": {"ID": wire.owner_id(bucket.account_id)},
        "AccessControlList": {"Grant": elements},
    }
    return wire.reply("AccessControlPolicy", content)


def _still_on() -> Refusal:
    message = "Bucket cannot have ACLs set with ObjectOwnership's BucketOwnerEnforced setting"
    return Refusal("InvalidBucketAclWithObjectOwnership", message)


@book.on("s3:CreateBucket")
def a_new_bucket_takes_an_acl_only_with_acls_on(call: Call) -> Reply | None:
    """A create with an ACL must turn ACLs on. A public ACL is refused, as the block starts on."""
    if not (grants := _in_headers(call, owner := SimpleNamespace(account_id=call.account))):
        return None
    if grants != _private(owner) and call.headers.get("x-amz-object-ownership") in (None, ACLS_OFF):
        raise _still_on()
    if _is_public(grants):
        message = "Bucket cannot have public ACLs set with BlockPublicAccess enabled"
        raise Refusal("InvalidBucketAclWithBlockPublicAccessError", message)
    if (reply := call.proceed()).ok:
        backend.kept(backend.bucket_of(call))["grants"] = grants
    return reply


@book.on("s3:PutBucketOwnershipControls")
def acls_go_off_only_once_empty(call: Call) -> None:
    """BucketOwnerEnforced is refused while the bucket's ACL grants anything to others."""
    bucket = backend.bucket_of(call)
    others = [
        one for one in of_bucket(bucket) or () if one.grantee != wire.owner_id(bucket.account_id)
    ]
    if others and call.xml.findtext(".//ObjectOwnership") == ACLS_OFF:
        raise _still_on()
