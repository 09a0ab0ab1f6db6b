"""Creating, finding and listing buckets."""

import re

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import XML, Call, Refusal, Reply
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.s3 import bucket_settings, wire
from setpoint.controller.local.sandbox.aws.rules.s3.bucket_checks import OWNERSHIPS

book = Book()
OWNERSHIP = "x-amz-object-ownership"
NAME = re.compile(r"[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]")
RESERVED_NAME = re.compile(
    r".*\.\..*|\d+\.\d+\.\d+\.\d+|(xn--|sthree-|amzn-s3-demo-).*"
    r"|.*(-s3alias|--ol-s3|\.mrap|--x-s3|--table-s3)"
)


@book.on("s3:UnknownSubresource")
def unknown_subresources_are_refused(call: Call) -> None:
    """A call about a setting never creates or deletes the bucket, as it can in moto."""
    message = f"The sandbox does not implement {call.method} ?{'&'.join(call.params)}"
    raise Refusal("NotImplemented", message, 501)


@book.on("s3:CreateBucket")
def bucket_names(call: Call) -> None:
    """A name is 3 to 63 lower-case letters, digits, dots and hyphens, and no reserved form.

    With `oldBucketNames`, any name passes, which stands for a bucket that was made before 2018.
    """
    if call.state.settings["oldBucketNames"]:
        return
    if not NAME.fullmatch(call.resource) or RESERVED_NAME.fullmatch(call.resource):
        raise Refusal(
            "InvalidBucketName", "The specified bucket is not valid.", BucketName=call.resource
        )


def _is_region(call: Call, name: str) -> bool:
    return backend.sqs(call.account, name) is not None


@book.on("s3:CreateBucket")
def a_create_names_the_endpoints_region(call: Call) -> None:
    """Only us-east-1 makes buckets for other regions, and it cannot be named itself."""
    if (named := call.xml.findtext("LocationConstraint") if call.body else None) == "EU":
        named = "eu-west-1" if call.region in ("us-east-1", "eu-west-1") else named
        call.body = call.body.replace(b">EU<", b">eu-west-1<")
    if call.region == "us-east-1":
        if named and (named == call.region or not _is_region(call, named)):
            message = "The specified location-constraint is not valid"
            raise Refusal("InvalidLocationConstraint", message, LocationConstraint=named)
    elif named != call.region:
        raise Refusal(
            "IllegalLocationConstraintException",
            f"The {named or 'unspecified'} location constraint is incompatible for the region "
            "specific endpoint this request was sent to.",
        )


@book.on("s3:CreateBucket")
def new_buckets_are_locked_down(call: Call) -> Reply:
    """A new bucket has AES256 with SSE-C blocked, all four public access blocks, and no ACLs."""
    if (ownership := call.headers.get(OWNERSHIP)) not in (None, *OWNERSHIPS):
        raise wire.invalid_argument(f"Invalid {OWNERSHIP} header: {ownership}", OWNERSHIP)
    existed = backend.find_bucket(call.resource)
    if not (reply := call.proceed()).ok:
        return reply
    bucket = backend.bucket_of(call)
    if not existed:
        bucket_settings.start_with_defaults(bucket, call)
    location = f"/{bucket.name}"
    if bucket.region_name != "us-east-1":
        location = f"http://{bucket.name}.s3.amazonaws.com/"
    return Reply(headers={"Location": location, "x-amz-bucket-arn": bucket.arn})


@book.on("s3:HeadBucket")
def head_bucket_names_the_region(call: Call) -> Reply:
    """HeadBucket gives the bucket's region and ARN."""
    bucket = backend.bucket_of(call)
    return Reply(
        headers=XML | {"x-amz-bucket-region": bucket.region_name, "x-amz-bucket-arn": bucket.arn}
    )


@book.on("s3:GetBucketLocation")
def no_location_means_us_east_1(call: Call) -> Reply:
    """GetBucketLocation is empty for us-east-1."""
    region = backend.bucket_of(call).region_name.removeprefix("us-east-1")
    return wire.reply("LocationConstraint", region)


@book.on("s3:ListBuckets")
def bucket_lists_come_in_pages(call: Call) -> Reply:
    """ListBuckets pages by name, and gives each bucket's region if it has any parameter."""
    params = call.params
    size = wire.whole_number(params.get("max-buckets"), "max-buckets", 10_000)
    if (region := params.get("bucket-region")) and not _is_region(call, region):
        message = f"Argument value {region} is not a valid AWS Region"
        raise wire.invalid_argument(message, "bucket-region")
    found = [
        {
            "Name": name,
            "CreationDate": bucket.creation_date_ISO8601,
            "BucketRegion": bucket.region_name if params else None,
            "BucketArn": bucket.arn,
        }
        for name, bucket in sorted(backend.s3(call.account, call.region).buckets.items())
        if name.startswith(params.get("prefix", ""))
        and name.encode().hex() > params.get("continuation-token", "")
        and params.get("bucket-region") in (None, bucket.region_name)
    ]
    content = {
        "Owner": {"ID": wire.owner_id(call.account)},
        "Buckets": {"Bucket": found[:size]},
        "Prefix": params.get("prefix"),
        "ContinuationToken": found[size - 1]["Name"].encode().hex() if len(found) > size else None,
    }
    return wire.reply("ListAllMyBucketsResult", content)
