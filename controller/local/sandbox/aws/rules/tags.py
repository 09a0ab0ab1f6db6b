"""Tags: what is valid, tags in a create, and the two ways to tag a bucket."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qs, urlsplit
from xml.etree.ElementTree import Element

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import (
    Call,
    Refusal,
    Reply,
    malformed_xml,
    xml_reply,
)
from setpoint.controller.local.sandbox.aws.rules.book import Book

book = Book()
MAX_TAGS = 50
CHARACTERS = re.compile(r"[\w .:/=+\-@]*")
INVALID = {"sqs": "InvalidParameterValue", "sns": "InvalidParameter"}
Tags = dict[str, str]


def set_abac(bucket: Any, enabled: bool) -> None:
    backend.kept(bucket)["abac"] = enabled


def sent(call: Call) -> Tags:
    """Returns the tags in a call about a bucket, a queue or a topic."""
    if call.service == "sqs":
        return call.params.get("tags") or call.params.get("Tags") or {}
    if call.service == "sns":
        pairs = call.pairs("Tags.member.", "Key", "Value")
        if f"Tags.member.{len(pairs) + 1}.Key" in call.params:
            raise Refusal("InvalidParameter", "Invalid parameter: Duplicated keys are not allowed.")
        return pairs
    listed = in_elements(call.xml.iter("Tag")) if call.body else []
    if len(tags := dict(listed)) == len(listed):
        return tags
    if call.operation == "CreateBucket":
        raise Refusal("InternalError", "We encountered an internal error. Please try again.", 500)
    keys = [key for key, _ in listed]
    raise repeated(next(key for key in keys if keys.count(key) > 1))


def in_elements(elements: Iterable[Element]) -> list[tuple[str, str]]:
    """Returns the key and the value of each of S3's `Tag` elements."""
    pairs = []
    for tag in elements:
        key, value = tag.findtext("Key"), tag.findtext("Value")
        if key is None or value is None:
            raise malformed_xml()
        pairs.append((key, value))
    return pairs


def repeated(key: str) -> Refusal:
    return Refusal("InvalidTag", "Cannot provide multiple Tags with the same key", TagKey=key)


def check_text(key: str, value: str, code: str = "InvalidTag") -> None:
    """Refuses a tag whose key or value has a wrong length or character."""
    if not 1 <= len(key) <= 128 or not CHARACTERS.fullmatch(key):
        raise Refusal(code, "The TagKey you have provided is invalid", TagKey=key)
    if len(value) > 256 or not CHARACTERS.fullmatch(value):
        raise Refusal(code, "The TagValue you have provided is invalid", TagKey=key, TagValue=value)


def _system(tags: Tags) -> Tags:
    return {key: value for key, value in tags.items() if key.startswith("aws:")}


def _check(call: Call, tags: Tags, existing: Tags) -> None:
    code = INVALID.get(call.service, "InvalidTag")
    for key, value in tags.items():
        check_text(key, value, code)
    for key in _system(tags):
        raise Refusal(code, "System tags cannot be added/updated by requester", TagKey=key)
    merged = existing | tags
    if len(merged) - len(_system(merged)) > MAX_TAGS:
        code = "TagLimitExceeded" if call.service == "sns" else code
        raise Refusal(code, f"Tag count cannot be greater than {MAX_TAGS}")


@book.on("s3:CreateBucket", "sqs:CreateQueue", "sns:CreateTopic")
def an_organisation_may_require_tags(call: Call) -> None:
    """With `requireCreateTags`, a service control policy denies a create that has no tags."""
    if call.state.settings["requireCreateTags"] and not sent(call):
        code = "AuthorizationError" if call.service == "sns" else "AccessDenied"
        message = f"{call.operation} is refused by an explicit deny in a service control policy"
        raise Refusal(code, message, 403)


@book.on("s3:CreateBucket", "sqs:CreateQueue", "sqs:TagQueue", "sns:CreateTopic", "sns:TagResource")
def tags_have_limits(call: Call) -> None:
    """At most 50 tags, of 128 and 256 plain characters, and none under `aws:`."""
    _check(call, sent(call), backend.queue_of(call).tags if call.operation == "TagQueue" else {})


@book.on("s3:CreateBucket")
def a_create_tags_the_bucket(call: Call) -> Reply:
    """The tags of a create are there when it returns, unless `dropCreateTags` is set.

    With tags, creating one's own bucket again is 409 in us-east-1 too.
    """
    tags = {} if call.state.settings["dropCreateTags"] else sent(call)
    existed = backend.find_bucket(call.resource)
    if existed and tags:
        message = "Your previous request to create the named bucket succeeded and you already own"
        raise Refusal("BucketAlreadyOwnedByYou", f"{message} it.", 409, BucketName=call.resource)
    reply = call.proceed()
    if reply.ok and not existed:
        backend.set_bucket_tags(
            backend.bucket_of(call), tags
        )  # moto would keep a deleted namesake's.
    return reply


@book.on("s3:GetBucketAbac", "s3:PutBucketAbac")
def abac_is_a_switch(call: Call) -> Reply:
    """Attribute-based access control is off until it is turned on."""
    bucket = backend.bucket_of(call)
    if call.operation == "PutBucketAbac":
        set_abac(bucket, call.xml.findtext("Status") == "Enabled")
        return Reply()
    enabled = backend.kept(bucket).get("abac")
    return xml_reply("AbacStatus", {"Status": "Enabled" if enabled else "Disabled"})


@book.on("s3:PutBucketTagging", "s3:DeleteBucketTagging")
def abac_ends_bucket_tagging(call: Call) -> None:
    """Under ABAC, only S3 Control changes a bucket's tags."""
    if backend.kept(backend.bucket_of(call)).get("abac"):
        raise Refusal(
            "BadRequest",
            "This S3 general purpose bucket has attribute-based access control (ABAC) enabled. "
            "To add or remove tags, use TagResource and UntagResource.",
        )


@book.on("s3:PutBucketTagging", "s3:DeleteBucketTagging")
def system_tags_stay(call: Call) -> Reply:
    """A Put replaces the whole set, and must send the `aws:` tags back as they are."""
    bucket, tags = backend.bucket_of(call), sent(call)
    system = _system(backend.bucket_tags(bucket))
    if call.operation == "PutBucketTagging" and system.keys() - tags.keys():
        raise Refusal("InvalidTag", "System tags cannot be removed by requester")
    _check(call, dict(tags.items() - system.items()), {})
    backend.set_bucket_tags(bucket, tags | system)
    return Reply(204)


@book.on("s3:GetBucketTagging", "s3control:ListTagsForResource")
def both_apis_read_the_same_tags(call: Call) -> Reply:
    """No tags is NoSuchTagSet in S3, and an empty list in S3 Control."""
    tags = backend.bucket_tags(backend.bucket_of(call))
    elements = {"Tag": [{"Key": key, "Value": value} for key, value in tags.items()]}
    if call.service == "s3control":
        return xml_reply("ListTagsForResourceResult", {"Tags": elements})
    if not tags:
        raise Refusal("NoSuchTagSet", "The TagSet does not exist", 404, BucketName=call.resource)
    return xml_reply("Tagging", {"TagSet": elements})


@book.on("s3control:TagResource", "s3control:UntagResource")
def s3_control_merges_tags(call: Call) -> Reply:
    """S3 Control changes only the keys that it is given, with or without ABAC."""
    bucket = backend.bucket_of(call)
    tags, removed = (
        backend.bucket_tags(bucket),
        parse_qs(urlsplit(call.target).query).get("tagKeys", []),
    )
    _check(call, sent(call), tags)
    if any(key.startswith("aws:") for key in removed):
        raise Refusal("InvalidTag", "System tags cannot be removed by requester")
    backend.set_bucket_tags(
        bucket, {key: value for key, value in (tags | sent(call)).items() if key not in removed}
    )
    return Reply(204)


@book.on("sns:ListTagsForResource")
def only_topics_have_tags(call: Call) -> Reply:
    """A missing topic is ResourceNotFound here, and NotFound in most other calls."""
    topic = backend.find_topic(call.resource)
    if not topic:
        raise Refusal("ResourceNotFound", "Resource does not exist", 404)
    members = [{"Key": key, "Value": value} for key, value in backend.topic_tags(topic).items()]
    return call.result({"Tags": {"member": members}})
