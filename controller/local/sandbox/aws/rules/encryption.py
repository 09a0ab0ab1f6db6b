"""Data under a key that is missing, disabled or pending deletion can be neither written nor read.

As on AWS, naming such a key in a setting is accepted. `delivery.py` has what services send.
"""

from typing import Any

from setpoint.controller.local.sandbox.aws import backend, keyring
from setpoint.controller.local.sandbox.aws.call import Call, Refusal
from setpoint.controller.local.sandbox.aws.keyring import Fault
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.s3 import object_encryption
from setpoint.controller.local.sandbox.aws.rules.s3.uploads import source_named

book = Book()
# The message, and then the code in S3, in SQS and in SNS.
REFUSALS = {
    Fault.MISSING: ("does not exist", "KMS.NotFoundException", "KmsNotFound", "KMSNotFound"),
    Fault.DISABLED: ("is disabled", "KMS.DisabledException", "KmsDisabled", "KMSDisabled"),
    Fault.PENDING: (
        "is pending deletion",
        "KMS.KMSInvalidStateException",
        "KmsInvalidState",
        "KMSInvalidState",
    ),
}


def _check(call: Call, name: str | None, account: str, region: str) -> None:
    if fault := keyring.fault(name, account, region):
        message, *codes = REFUSALS[fault]
        key = keyring.find_key(name or "", account, region)
        about = key.arn if key else f"Key '{name}'"
        raise Refusal(codes[("s3", "sqs", "sns").index(call.service)], f"{about} {message}.")


def _check_if_known(call: Call, name: str | None, bucket: Any) -> None:
    """Checks the key of an object, unless it is missing and so may have been made elsewhere."""
    if keyring.find_key(name or "", bucket.account_id, bucket.region_name):
        _check(call, name, bucket.account_id, bucket.region_name)


@book.on("sqs:SendMessage", "sqs:SendMessageBatch", "sns:Publish", "sns:PublishBatch")
def a_message_needs_the_key(call: Call) -> None:
    """Sending needs the receiver's key at once, though AWS may cache a data key for minutes."""
    if receiver := backend.find_queue(call.resource) or backend.find_topic(call.resource):
        region, account, _ = backend.split_arn(call.resource)
        _check(call, receiver.kms_master_key_id, account, region)


@book.on("sqs:ReceiveMessage")
def receiving_needs_the_key(call: Call) -> None:
    """Receiving needs the queue's key, unless there is no message to decrypt."""
    if (queue := backend.find_queue(call.resource)) and backend.messages(queue).can_deliver:
        a_message_needs_the_key(call)


@book.on("s3:PutObject", "s3:PostObject", "s3:CopyObject", "s3:CreateMultipartUpload")
def an_upload_needs_the_key(call: Call) -> None:
    """An upload needs the key in its request, or else the bucket's default.

    A program may name a key that was made elsewhere, so one that it names need not exist.
    """
    bucket = backend.bucket_of(call)
    name = object_encryption.kms_key_name(call, bucket)
    if object_encryption.KMS_KEY in call.headers:
        _check_if_known(call, name, bucket)
    else:
        _check(call, name, bucket.account_id, bucket.region_name)


@book.on("s3:UploadPart", "s3:UploadPartCopy")
def a_part_needs_the_key(call: Call) -> None:
    """Each part needs the key with which its multipart upload was started."""
    bucket = backend.bucket_of(call)
    if upload := backend.objects(bucket).uploads.get(call.params["uploadId"]):
        _check_if_known(call, upload.draft.encryption.get(object_encryption.KMS_KEY), bucket)


@book.on("s3:GetObject", "s3:CopyObject", "s3:UploadPartCopy")
def a_download_needs_the_key(call: Call) -> None:
    """A download or a copy needs the key under which the object was written, if it exists here."""
    is_copy = call.operation != "GetObject"
    own = call.resource, call.params["Key"], call.params.get("versionId")
    name, key, version_id = source_named(call) if is_copy else own
    bucket = backend.find_bucket(name)
    if version := bucket and backend.objects(bucket).find(key, version_id):
        _check_if_known(call, version.encryption.get(object_encryption.KMS_KEY), bucket)
