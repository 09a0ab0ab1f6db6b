"""Bucket settings read back as on AWS. The layer keeps the documents, since moto drops parts."""

import uuid
from functools import lru_cache
from typing import Any
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

from setpoint.controller.local.sandbox.aws import backend, policy
from setpoint.controller.local.sandbox.aws.call import XML, Call, Refusal, Reply, to_xml, xml_reply
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.s3_operations import SETTING_OF

book = Book()
# What a Get gives when there is no document: an error code, or an empty document.
ABSENT = {
    "accelerate": "<AccelerateConfiguration/>",
    "cors": "NoSuchCORSConfiguration",
    "encryption": "ServerSideEncryptionConfigurationNotFoundError",
    "lifecycle": "NoSuchLifecycleConfiguration",
    "logging": "<BucketLoggingStatus/>",
    "notification": "<NotificationConfiguration/>",
    "object-lock": "ObjectLockConfigurationNotFoundError",
    "ownershipControls": "OwnershipControlsNotFoundError",
    "policy": "NoSuchBucketPolicy",
    "publicAccessBlock": "NoSuchPublicAccessBlockConfiguration",
    "replication": "ReplicationConfigurationNotFoundError",
    "website": "NoSuchWebsiteConfiguration",
}
_NOT_FOUND = {
    "cors": "The CORS configuration does not exist",
    "lifecycle": "The lifecycle configuration does not exist",
    "object-lock": "Object Lock configuration does not exist for this bucket",
    "ownershipControls": "The bucket ownership controls were not found",
    "policy": "The bucket policy does not exist",
    "publicAccessBlock": "The public access block configuration was not found",
    "website": "The specified bucket does not have a website configuration",
}
BLOCKS = ("BlockPublicAcls", "IgnorePublicAcls", "BlockPublicPolicy", "RestrictPublicBuckets")
MINIMUM_SIZE = "x-amz-transition-default-minimum-object-size"
DEFAULT_ENCRYPTION = {
    "ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "AES256"},
    "BucketKeyEnabled": False,
    "BlockedEncryptionTypes": {"EncryptionType": "SSE-C"},
}


_INITIAL_ENCRYPTION = xml_reply("ServerSideEncryptionConfiguration", {"Rule": DEFAULT_ENCRYPTION})
_parsed = lru_cache(maxsize=256)(fromstring)


def document(bucket: Any, setting: str) -> Element:
    """One of the bucket's XML settings, to be read only. An empty element if there is none."""
    reply = backend.kept(bucket).get(setting)
    return _parsed(reply.body) if reply else Element("absent")


def is_blocked(bucket: Any, block: str) -> bool:
    """Whether one of the four `BLOCKS` of public access is on."""
    return document(bucket, "publicAccessBlock").findtext(block) == "true"


def _reset_encryption(bucket: Any) -> None:
    backend.kept(bucket)["encryption"] = _INITIAL_ENCRYPTION


def has_own_encryption(bucket: Any) -> bool:
    """Whether someone has set the bucket's default encryption."""
    return backend.kept(bucket).get("encryption") not in (None, _INITIAL_ENCRYPTION)


def start_with_defaults(bucket: Any, call: Call) -> None:
    kept = backend.kept(bucket)
    _reset_encryption(bucket)
    ownership = call.headers.get("x-amz-object-ownership", "BucketOwnerEnforced")
    kept["ownershipControls"] = xml_reply(
        "OwnershipControls", {"Rule": {"ObjectOwnership": ownership}}
    )
    kept["publicAccessBlock"] = xml_reply(
        "PublicAccessBlockConfiguration", dict.fromkeys(BLOCKS, True)
    )
    if bucket.object_lock_enabled:
        kept["object-lock"] = xml_reply("ObjectLockConfiguration", {"ObjectLockEnabled": "Enabled"})


def fill_in(parent: Element, name: str, text: str) -> None:
    if parent.find(name) is None:
        SubElement(parent, name).text = text


def _operations(verb: str) -> list[str]:
    return [
        f"s3:{name}"
        for name, setting in SETTING_OF.items()
        if setting in ABSENT and name.startswith(verb)
    ]


@book.on("s3:DeleteBucketEncryption")
def encryption_cannot_be_turned_off(call: Call) -> Reply:
    """Deleting the encryption setting returns to that of a new bucket."""
    _reset_encryption(backend.bucket_of(call))
    return Reply(204)


@book.on("s3:PutBucketEncryption")
def encryption_reads_back_whole(call: Call) -> None:
    """The rule always comes back with BucketKeyEnabled and BlockedEncryptionTypes."""
    for rule in call.xml.findall("Rule"):
        fill_in(rule, "BucketKeyEnabled", "false")
        unsent = {
            "ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "AES256"},
            "BlockedEncryptionTypes": {"EncryptionType": "NONE"},
        }
        rule.extend(
            [fromstring(to_xml({name: unsent[name]})) for name in unsent if rule.find(name) is None]
        )


@book.on("s3:PutPublicAccessBlock")
def unsent_blocks_are_off(call: Call) -> None:
    """All four blocks come back, and those that were not sent are false."""
    for name in BLOCKS:
        fill_in(call.xml, name, "false")


@book.on("s3:PutBucketLifecycleConfiguration", "s3:PutBucketReplication")
def rules_get_an_id(call: Call) -> None:
    """A lifecycle or replication rule without an ID is given one."""
    for rule in call.xml.findall("Rule"):
        fill_in(rule, "ID", uuid.uuid4().hex)


@book.on("s3:PutObjectLockConfiguration")
def object_lock_can_be_added_later(call: Call) -> None:
    """Object lock can be turned on for a versioned bucket that already holds objects."""
    backend.bucket_of(call).object_lock_enabled = True


@book.on("s3:PutBucketPolicy")
def bucket_policies_are_respelled(call: Call) -> Reply:
    """A policy comes back with the same meaning in other words.

    moto never sees it, because it would apply a Deny without looking at the condition.
    """
    text = policy.dump(policy.parse(call.body))
    backend.kept(backend.bucket_of(call))["policy"] = Reply(body=text.encode())
    return Reply(204)


@book.on("s3:GetBucketPolicyStatus")
def policy_status_follows_the_policy(call: Call) -> Reply:
    """GetBucketPolicyStatus says whether the policy is public."""
    stored = backend.kept(backend.bucket_of(call)).get("policy")
    if not stored:
        raise Refusal(ABSENT["policy"], "The bucket policy does not exist", 404)
    public = policy.is_public(policy.parse(stored.body) or {})
    return xml_reply("PolicyStatus", {"IsPublic": public})


@book.on("s3:GetBucketVersioning")
def versioning_starts_without_a_status(call: Call) -> Reply:
    """A bucket that was never versioned has no status, rather than Suspended."""
    status = backend.bucket_of(call).versioning_status
    return xml_reply("VersioningConfiguration", {"Status": status})


@book.on(*_operations("Put"))
def a_put_replaces_the_document(call: Call) -> Reply:
    """Every field that is sent is kept, and nothing of the earlier document is.

    That includes the minimum size for lifecycle transitions, which travels in a header.
    """
    bucket, setting = backend.bucket_of(call), SETTING_OF[call.operation]
    headers = {}
    if setting == "lifecycle":
        headers[MINIMUM_SIZE] = call.headers.get(MINIMUM_SIZE, "all_storage_classes_128K")
    backend.kept(bucket)[setting] = Reply(200, tostring(call.xml), XML | headers)
    return Reply(headers=headers)


@book.on(*_operations("Delete"))
def a_delete_leaves_no_document(call: Call) -> Reply:
    """A deleted public access block or ownership setting is off, not back at its default."""
    bucket, setting = backend.bucket_of(call), SETTING_OF[call.operation]
    backend.kept(bucket).pop(setting, None)
    return Reply(204)


@book.on(*_operations("Get"))
def each_setting_is_absent_in_its_own_way(call: Call) -> Reply:
    """A missing setting is a 404 with a code of its own, or an empty document."""
    setting = SETTING_OF[call.operation]
    stored: Reply | None = backend.kept(backend.bucket_of(call)).get(setting)
    if stored:
        return stored
    if ABSENT[setting].startswith("<"):
        return Reply(200, ABSENT[setting].encode(), XML)
    message = _NOT_FOUND.get(setting, f"The {setting} configuration was not found")
    raise Refusal(ABSENT[setting], message, 404, BucketName=call.resource)
