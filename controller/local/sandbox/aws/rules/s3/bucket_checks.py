"""Bucket settings that AWS refuses. A refusal changes nothing."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from setpoint.controller.local.sandbox.aws import backend, policy
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, malformed_xml
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.s3 import wire
from setpoint.controller.local.sandbox.aws.rules.s3.bucket_settings import (
    MINIMUM_SIZE,
    document,
    is_blocked,
)

book = Book()
LIFECYCLE_ACTIONS = {
    "Expiration",
    "Transition",
    "NoncurrentVersionExpiration",
    "NoncurrentVersionTransition",
    "AbortIncompleteMultipartUpload",
}
OWNERSHIPS = ("BucketOwnerEnforced", "BucketOwnerPreferred", "ObjectWriter")
MAX_POLICY_BYTES = 20 * 1024


def _has(element: Element, path: str) -> bool:
    return element.find(path) is not None


def _repeats(elements: Sequence[Element]) -> bool:
    return len({element.text for element in elements}) < len(elements)


def _rules(call: Call, name: str, most: int) -> list[Element]:
    rules = call.xml.findall(name)
    if not 1 <= len(rules) <= most:
        raise malformed_xml()
    return rules


def _check_filter(rule: Element) -> None:
    """Refuses a rule that lacks a Status, or one Prefix or Filter with a single predicate."""
    if _has(rule, "Filter") == _has(rule, "Prefix") or len(rule.findall("Filter/*")) > 1:
        raise malformed_xml()
    if rule.findtext("Status") not in ("Enabled", "Disabled"):
        raise malformed_xml()


@book.on("s3:Put*Bucket*", "s3:PutPublicAccessBlock", "s3:PutObjectLockConfiguration")
def the_bucket_is_looked_up_first(call: Call) -> None:
    """A missing bucket is NoSuchBucket, whatever else is wrong with the call."""
    backend.bucket_of(call)


@book.on("s3:PutBucketEncryption")
def only_kms_takes_a_key(call: Call) -> None:
    """An encryption setting has one rule, and a key with AES256 is InvalidArgument."""
    (rule,) = _rules(call, "Rule", 1)
    algorithm = rule.findtext(".//SSEAlgorithm", "AES256")
    if algorithm not in ("AES256", "aws:kms", "aws:kms:dsse"):
        raise malformed_xml()
    if algorithm == "AES256" and _has(rule, ".//KMSMasterKeyID"):
        message = "a KMSMasterKeyID is not applicable if the default sse algorithm is not aws:kms"
        raise wire.invalid_argument(
            f"{message} or aws:kms:dsse", "ApplyServerSideEncryptionByDefault"
        )


@book.on("s3:PutBucketOwnershipControls")
def ownership_is_one_of_three(call: Call) -> None:
    """Ownership controls have one rule, with a known value."""
    if _rules(call, "Rule", 1)[0].findtext("ObjectOwnership") not in OWNERSHIPS:
        raise malformed_xml()


@book.on("s3:PutBucketLifecycleConfiguration")
def lifecycle_rules_are_well_formed(call: Call) -> None:
    """A lifecycle has 1 to 1,000 rules, each with its own ID, a filter and an action."""
    for rule in _rules(call, "Rule", 1000):
        _check_filter(rule)
        if len(rule.findall("Expiration/*")) > 1:
            raise malformed_xml()
        if not LIFECYCLE_ACTIONS & {child.tag for child in rule}:
            raise Refusal("InvalidRequest", "At least one action needs to be specified in a rule")
        if len(rule.findtext("ID", "")) > 255:
            raise Refusal("InvalidArgument", "ID length should not exceed allowed limit of 255")
    if _repeats(call.xml.findall("Rule/ID")):
        raise Refusal("InvalidArgument", "Rule ID must be unique. Found same ID for several rules")


@book.on("s3:PutBucketLifecycleConfiguration")
def lifecycle_actions_make_sense(call: Call) -> None:
    """Dates are at midnight UTC, objects expire after they move, and uploads have no tags."""
    if any("T00:00:00" not in (date.text or "") for date in call.xml.iter("Date")):
        raise Refusal("InvalidArgument", "'Date' must be at midnight GMT")
    for rule in call.xml.findall("Rule"):
        moves = [int(days.text or 0) for days in rule.findall("Transition/Days")]
        if (expiry := rule.findtext("Expiration/Days")) and int(expiry) <= max([0, *moves]):
            message = "'Days' for Expiration must be positive, and greater than for a Transition"
            raise Refusal("InvalidArgument", message)
        for action in ("AbortIncompleteMultipartUpload", "ExpiredObjectDeleteMarker"):
            if _has(rule, f".//{action}") and _has(rule, "Filter//Tag"):
                raise Refusal("InvalidRequest", f"{action} cannot be specified with Tags.")


@book.on("s3:PutBucketLifecycleConfiguration")
def the_minimum_size_is_one_of_two(call: Call) -> None:
    """An unknown TransitionDefaultMinimumObjectSize is InvalidRequest."""
    size = call.headers.get(MINIMUM_SIZE)
    if size not in (None, "all_storage_classes_128K", "varies_by_storage_class"):
        raise Refusal("InvalidRequest", f"Invalid TransitionDefaultMinimumObjectSize found: {size}")


@book.on("s3:PutBucketCors")
def cors_needs_rules(call: Call) -> None:
    """CORS has 1 to 100 rules, each with an origin and a method that S3 knows."""
    for rule in _rules(call, "CORSRule", 100):
        if not _has(rule, "AllowedOrigin") or not _has(rule, "AllowedMethod"):
            raise malformed_xml()
    for method in call.xml.iter("AllowedMethod"):
        if method.text not in ("GET", "PUT", "POST", "DELETE", "HEAD"):
            message = (
                f"Found unsupported HTTP method in CORS config. Unsupported method is {method.text}"
            )
            raise Refusal("InvalidRequest", message)


@book.on("s3:PutBucketWebsite")
def a_website_serves_or_redirects(call: Call) -> None:
    """A website has an index document, or RedirectAllRequestsTo and nothing else."""
    if _has(call.xml, "RedirectAllRequestsTo"):
        if len(call.xml) > 1:
            message = "RedirectAllRequestsTo cannot be provided in conjunction with other rules."
            raise Refusal("InvalidArgument", message)
    elif "/" in (call.xml.findtext("IndexDocument/Suffix") or "/"):
        raise Refusal("InvalidArgument", "The IndexDocument Suffix is missing or not well formed")
    if _has(call.xml, "RoutingRules"):
        _rules(call, "RoutingRules/RoutingRule", 50)


@book.on("s3:PutBucketPolicy")
def a_bucket_policy_is_about_its_bucket(call: Call) -> None:
    """A policy is JSON of at most 20 KB, whose statements name a principal and only this bucket."""
    parsed, arn = policy.parse(call.body), backend.bucket_of(call).arn
    if parsed is None:
        message = "Policies must be valid JSON and the first byte must be '{'"
        is_object = call.body.startswith(b"{")
        raise Refusal(
            "MalformedPolicy", "Missing required field Statement" if is_object else message
        )
    if len(policy.dump(parsed)) > MAX_POLICY_BYTES:
        raise Refusal("MalformedPolicy", "Normalized policy document exceeds the maximum size")
    for statement in policy.statements(parsed):
        if not statement.keys() & {"Principal", "NotPrincipal"}:
            raise Refusal("MalformedPolicy", "Missing required field Principal")
        resources = policy.listed(statement.get("Resource") or statement.get("NotResource"))
        if {str(resource).partition("/")[0] for resource in resources} != {arn}:
            raise Refusal("MalformedPolicy", "Policy has invalid resource")


@book.on("s3:PutBucketPolicy")
def the_block_refuses_public_policies(call: Call) -> None:
    """A public policy is AccessDenied while BlockPublicPolicy is on."""
    is_public = policy.is_public(policy.parse(call.body) or {})
    if is_public and is_blocked(backend.bucket_of(call), "BlockPublicPolicy"):
        message = (
            "Public policies are blocked by the BlockPublicPolicy block public access setting."
        )
        raise Refusal("AccessDenied", message, 403)


@book.on("s3:PutBucketLogging")
def logs_stay_in_the_account_and_region(call: Call) -> None:
    """A log target exists, has the same owner and region, and takes grants only if it has ACLs.

    Its policy is not checked: without a grant there, the logs just never arrive.
    """
    if not _has(call.xml, "LoggingEnabled"):
        return
    source = backend.bucket_of(call)
    target = backend.find_bucket(call.xml.findtext(".//TargetBucket", ""))
    if not target:
        message = "The target bucket for logging does not exist"
        raise Refusal("InvalidTargetBucketForLogging", message)
    if target.account_id != source.account_id:
        message = "The owner for the bucket to be logged and the target bucket must be the same."
        raise Refusal("InvalidTargetBucketForLogging", message)
    if target.region_name != source.region_name:
        raise Refusal(
            "CrossLocationLoggingProhibitted", "Cross S3 location logging not allowed.", 403
        )
    ownership = document(target, "ownershipControls").findtext(".//ObjectOwnership")
    if ownership == "BucketOwnerEnforced" and _has(call.xml, ".//Grant"):
        raise Refusal(
            "InvalidArgument", "Target grants not allowed for bucket owner enforced buckets"
        )


@book.on("s3:PutObjectLockConfiguration")
def object_lock_needs_versioning(call: Call) -> None:
    """Versioning must be on, the lock cannot be off, and a retention is in days or in years."""
    if call.xml.findtext("ObjectLockEnabled") != "Enabled":
        raise malformed_xml()
    if not backend.bucket_of(call).is_versioned:
        message = "Versioning must be 'Enabled' on the bucket to apply a Object Lock configuration"
        raise Refusal("InvalidBucketState", message, 409)
    if _has(call.xml, "Rule") and (
        call.xml.findtext(".//Mode") not in ("GOVERNANCE", "COMPLIANCE")
        or len(call.xml.findall("*/*/Days") + call.xml.findall("*/*/Years")) != 1
    ):
        raise malformed_xml()


@book.on("s3:PutBucketVersioning")
def lock_and_replication_hold_versioning_on(call: Call) -> None:
    """Versioning cannot be suspended under object lock or replication."""
    status, kept = call.xml.findtext("Status"), backend.kept(backend.bucket_of(call))
    if status is None:
        message = "The Versioning element must be specified"
        raise Refusal("IllegalVersioningConfigurationException", message)
    if status not in ("Enabled", "Suspended"):
        raise malformed_xml()
    for setting, name in (("object-lock", "An Object Lock"), ("replication", "A replication")):
        if status == "Suspended" and setting in kept:
            message = f"{name} configuration is present on this bucket, so the versioning state"
            raise Refusal("InvalidBucketState", f"{message} cannot be changed.", 409)


@book.on("s3:PutBucketReplication")
def replication_needs_versioning_at_both_ends(call: Call) -> None:
    """The source and each destination exist, differ, and are versioned."""
    source = backend.bucket_of(call)
    if not source.is_versioned:
        message = "Versioning must be 'Enabled' on the bucket to apply a replication configuration"
        raise Refusal("InvalidRequest", message)
    for arn in call.xml.findall("Rule/Destination/Bucket"):
        target = backend.find_bucket(backend.split_arn(arn.text or "")[2])
        if not target or target is source:
            raise Refusal("InvalidRequest", "Destination bucket must exist, and not be the source.")
        if not target.is_versioned:
            raise Refusal("InvalidRequest", "Destination bucket must have versioning enabled.")


@book.on("s3:PutBucketReplication")
def replication_rules_are_complete(call: Call) -> None:
    """A replication rule with a Filter needs its own Priority and a DeleteMarkerReplication.

    A replica's key and SseKmsEncryptedObjects go together.
    """
    for rule in _rules(call, "Rule", 1000):
        _check_filter(rule)
        for name in ("Priority", "DeleteMarkerReplication"):
            if _has(rule, "Filter") and not _has(rule, name):
                raise Refusal("InvalidRequest", f"{name} must be specified in a rule with a Filter")
        if (
            _has(rule, "Filter//Tag")
            and rule.findtext("DeleteMarkerReplication/Status") == "Enabled"
        ):
            message = "Delete marker replication is not supported if any Tag filter is specified."
            raise Refusal("InvalidRequest", message)
        wants_kms = rule.findtext(".//SseKmsEncryptedObjects/Status") == "Enabled"
        if wants_kms != _has(rule, ".//ReplicaKmsKeyID"):
            message = "ReplicaKmsKeyID and SseKmsEncryptedObjects must be specified together."
            raise Refusal("InvalidRequest", message)
    if _repeats(call.xml.findall("Rule/ID")) or _repeats(call.xml.findall("Rule/Priority")):
        raise Refusal("InvalidRequest", "Each rule needs its own ID and its own Priority.")


@book.on("s3:PutBucketAccelerateConfiguration")
def no_acceleration_with_dots(call: Call) -> None:
    """A bucket with a dot in its name cannot be accelerated."""
    if call.xml.findtext("Status") not in ("Enabled", "Suspended"):
        raise malformed_xml()
    if "." in call.resource:
        message = (
            "S3 Transfer Acceleration is not supported for buckets with periods in their names"
        )
        raise Refusal("InvalidRequest", message)
