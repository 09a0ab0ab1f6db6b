"""Changes a bucket's tags. S3 Control can merge some, while S3 can only replace them all."""

from collections.abc import Mapping
from typing import Any

from setpoint.providers.aws.client.errors import UNREACHABLE
from setpoint.providers.aws.resource import AwsResource, tag_list
from setpoint.providers.errors import Permanent, ProviderError, Transient
from setpoint.providers.state import (
    TAG_PATH,
    TAGS,
)


async def retag(
    bucket: AwsResource, put: dict[str, str], remove: list[str], written: Mapping[str, Any]
) -> None:
    """Merges tags through S3 Control, which works under ABAC, or else replaces them all."""
    try:
        if remove:
            await _call_s3_control(bucket, "UntagResource", TagKeys=remove)
        if put:
            await _call_s3_control(bucket, "TagResource", Tags=tag_list(put))
    except ProviderError as error:
        if not _replacing_tags_may_work(error):
            raise
        try:
            await _replace_tags(bucket, dict.fromkeys(remove) | put, written)
        except Permanent as second:
            # Under ABAC there is no other way, so the first error is the one to cure.
            raise (error if "ABAC" in str(second) else second) from None
    finally:
        bucket.forget(TAGS)


async def _call_s3_control(bucket: AwsResource, operation: str, **parameters: Any) -> None:
    parameters |= {"AccountId": bucket.target.account_id, "ResourceArn": bucket.arn}
    await bucket.session.call("s3control", bucket.target.region, operation, **parameters)


def _replacing_tags_may_work(error: ProviderError) -> bool:
    """Says whether to replace all tags, after S3 Control has failed to merge some.

    Replacing all tags can lose one that a read missed, so it is no cure for a passing fault.
    """
    if isinstance(error, Transient):
        return error.code == UNREACHABLE
    return error.code not in ("", "InvalidTag", "OperationAborted")


async def _replace_tags(
    bucket: AwsResource, changes: Mapping[str, str | None], written: Mapping[str, Any]
) -> None:
    found = await bucket.read_once(TAGS, bucket.find)
    assert found  # A bucket that is absent raises.
    # What we just wrote is surer than a read, which may lag.
    recent = {
        path.removeprefix(TAG_PATH): value
        for path, value in written.items()
        if path.startswith(TAG_PATH)
    }
    tags = {k: v for k, v in {**found.tags, **recent, **changes}.items() if v is not None}
    await bucket.call("PutBucketTagging", Tagging={"TagSet": tag_list(tags)})
