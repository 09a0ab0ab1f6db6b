"""A bucket's named configurations, and who pays for its requests.

moto would run most of these calls as CreateBucket or DeleteBucket, so none of them reaches it.
"""

import re
from xml.etree.ElementTree import Element, SubElement, tostring

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import (
    XML,
    Call,
    Refusal,
    Reply,
    malformed_xml,
    xml_reply,
)
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.s3_operations import CONFIGURATIONS

book = Book()
PAGE, MOST = 100, 1000
FEWEST_DAYS = {"ARCHIVE_ACCESS": 90, "DEEP_ARCHIVE_ACCESS": 180}


def _operations(pattern: str) -> list[str]:
    return [f"s3:{pattern.format(noun)}" for noun in CONFIGURATIONS.values()]


def _entries(call: Call) -> dict[str, Element]:
    noun = call.operation.partition("Bucket")[2].removesuffix("s")
    entries: dict[str, Element] = backend.kept(backend.bucket_of(call)).setdefault(noun, {})
    return entries


def _named(call: Call) -> Element:
    if (entry := _entries(call).get(call.params["id"])) is None:
        raise Refusal("NoSuchConfiguration", "The specified configuration does not exist.", 404)
    return entry


@book.on(*_operations("PutBucket{}"))
def a_configuration_is_well_formed(call: Call) -> None:
    """A configuration has the request's ID, and a filter of one condition or several under And.

    A report goes to a bucket's ARN.
    """
    if call.xml.findtext("Id") != call.params["id"]:
        if call.operation != "PutBucketInventoryConfiguration":
            raise malformed_xml()
        raise Refusal("IdMismatch", "Document ID does not match the specified configuration ID.")
    if not re.fullmatch(r"[\w.-]{1,64}", call.params["id"], re.ASCII):
        raise Refusal("InvalidArgument", "The configuration ID is not valid.")
    if any(len(found) != 1 for found in call.xml.findall("Filter")) or any(
        len(found) < 2 for found in call.xml.findall("Filter/And")
    ):
        raise malformed_xml()
    for destination in call.xml.iter("S3BucketDestination"):
        if not re.fullmatch(r"arn:[a-z-]+:s3:::[^/]+", destination.findtext("Bucket", "")):
            raise Refusal("InvalidS3DestinationBucket", "Invalid bucket ARN.")
        if destination.findtext("Format") not in ("CSV", "ORC", "Parquet"):
            raise malformed_xml()


@book.on("s3:PutBucketIntelligentTieringConfiguration")
def archive_tiers_start_late(call: Call) -> None:
    """An object is archived after 90 to 730 days, and deeply after 180 to 730."""
    for tiering in call.xml.findall("Tiering"):
        fewest = FEWEST_DAYS.get(tiering.findtext("AccessTier", ""))
        if not fewest or not fewest <= int(tiering.findtext("Days") or 0) <= 730:
            raise Refusal("InvalidArgument", "The days are out of range for this access tier.")


@book.on(*_operations("PutBucket{}"))
def a_put_replaces_one_configuration(call: Call) -> Reply:
    """A bucket holds up to 1,000 configurations of each sort."""
    entries = _entries(call)
    if call.params["id"] not in entries and len(entries) >= MOST:
        raise Refusal("TooManyConfigurations", "The bucket has reached the limit of 1,000.")
    entries[call.params["id"]] = call.xml
    return Reply(204)


@book.on(*_operations("GetBucket{}"), *_operations("DeleteBucket{}"))
def a_missing_configuration_is_an_error(call: Call) -> Reply:
    """Get and Delete both answer NoSuchConfiguration."""
    entry = _named(call)
    if call.operation.startswith("Get"):
        return Reply(200, tostring(entry), XML)
    del _entries(call)[call.params["id"]]
    return Reply(204)


@book.on(*_operations("ListBucket{}s"))
def configurations_come_in_pages(call: Call) -> Reply:
    """A page lists 100 configurations by ID, with its own token and the next page's."""
    entries, token = _entries(call), call.params.get("continuation-token", "")
    names = sorted(name for name in entries if name > token)
    page = Element("ListConfigurationsResult")
    SubElement(page, "IsTruncated").text = str(len(names) > PAGE).lower()
    if token:
        SubElement(page, "ContinuationToken").text = token
    if len(names) > PAGE:
        SubElement(page, "NextContinuationToken").text = names[PAGE - 1]
    page.extend(entries[name] for name in names[:PAGE])
    return Reply(200, tostring(page), XML)


@book.on("s3:GetBucketRequestPayment", "s3:PutBucketRequestPayment")
def the_owner_pays_by_default(call: Call) -> Reply:
    """The payer is BucketOwner until it is set to Requester."""
    kept = backend.kept(backend.bucket_of(call))
    if call.operation == "GetBucketRequestPayment":
        return xml_reply("RequestPaymentConfiguration", {"Payer": kept.get("payer", "BucketOwner")})
    if call.xml.findtext("Payer") not in ("BucketOwner", "Requester"):
        raise malformed_xml()
    kept["payer"] = call.xml.findtext("Payer")
    return Reply()


@book.on("s3:GetBucketDefaultStorageClass", "s3:PutBucketDefaultStorageClass")
def a_bucket_has_a_default_storage_class(call: Call) -> Reply:
    """An upload that names no class gets the bucket's: STANDARD, or else INTELLIGENT_TIERING."""
    kept = backend.kept(backend.bucket_of(call))
    if call.operation == "GetBucketDefaultStorageClass":
        chosen = {"DefaultStorageClass": kept.get("storageClass", "STANDARD")}
        return xml_reply("DefaultStorageClassConfiguration", chosen)
    if call.xml.findtext("DefaultStorageClass") not in ("STANDARD", "INTELLIGENT_TIERING"):
        raise malformed_xml()
    kept["storageClass"] = call.xml.findtext("DefaultStorageClass")
    return Reply()
