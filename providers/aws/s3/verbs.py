"""What an Access may be allowed on a bucket."""

from collections.abc import Callable, Iterator

from setpoint.providers.aws.permits import Permit
from setpoint.providers.aws.verbs import Use, Verb

DELETE_VERSION = "s3:DeleteObjectVersion"
_LISTS = ("s3:ListBucket", "s3:ListBucketVersions")
_LOCATION = ("s3:GetBucketLocation",)


def _permits(
    *on_objects: str, lists: tuple[str, ...] = (), on_bucket: tuple[str, ...] = ()
) -> Callable[[Use], Iterator[Permit]]:
    """Returns the `permits` of a verb on a bucket.

    The entry's prefix limits `on_objects` and `lists`, but not `on_bucket`.
    """

    def permits(use: Use) -> Iterator[Permit]:
        # A bucket's ARN names no account, and anyone can take the name of a deleted bucket.
        owner = ("StringEqualsIfExists", "s3:ResourceAccount", use.account_id)
        owned = frozenset({owner} if use.account_id else ())
        under = {("StringLike", "s3:prefix", f"{use.prefix}*")} if use.prefix else set()
        yield from (Permit(action, f"{use.arn}/{use.prefix}*", owned) for action in on_objects)
        yield from (Permit(action, use.arn, owned | under) for action in lists)
        yield from (Permit(action, use.arn, owned) for action in on_bucket)

    return permits


VERBS = {
    "read": Verb(
        _permits(
            "s3:GetObject",
            "s3:GetObjectVersion",
            "s3:GetObjectTagging",
            "s3:GetObjectVersionTagging",
            "s3:GetObjectAttributes",
            "s3:GetObjectVersionAttributes",
            lists=_LISTS,
            on_bucket=_LOCATION,
        ),
        on_key=("kms:Decrypt",),
        on_earlier_key=("kms:Decrypt",),
    ),
    # S3 decrypts the parts of a multipart upload to join them.
    "write": Verb(
        _permits(
            "s3:PutObject",
            "s3:AbortMultipartUpload",
            "s3:ListMultipartUploadParts",
            "s3:PutObjectTagging",
            "s3:DeleteObjectTagging",
            on_bucket=_LOCATION,
        ),
        on_key=("kms:GenerateDataKey", "kms:Decrypt"),
        on_earlier_key=("kms:Decrypt",),
    ),
    # What a pod deletes with this alone from a versioned bucket can be restored.
    "delete": Verb(_permits("s3:DeleteObject")),
    "list": Verb(_permits(on_bucket=(*_LISTS, "s3:ListBucketMultipartUploads"))),
    "deleteVersions": Verb(_permits(DELETE_VERSION)),
}
