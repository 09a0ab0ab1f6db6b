"""One account does not reach into another."""

import re

from setpoint.controller.local.sandbox.aws import backend, policy
from setpoint.controller.local.sandbox.aws.call import Call, Refusal
from setpoint.controller.local.sandbox.aws.rules.book import Book

book = Book()


def admits(call: Call, resource_policy: str | None, arn: str) -> bool:
    """Whether the policy of a queue, a topic or a key admits the call.

    A pod's call has passed it already, in `enforcement`, which knows more condition keys.
    """
    action = f"{call.service}:{call.operation.removesuffix('Batch')}"
    return bool(call.role_arn) or policy.admits_caller(
        resource_policy, action, arn, backend.caller_of(call)
    )


@book.on("s3:*", "s3control:*")
def buckets_belong_to_one_account(call: Call) -> None:
    """Only a bucket's policy or ACL lets another account in. A wrong ExpectedBucketOwner is 403.

    Creating a bucket with another account's name is BucketAlreadyExists.
    """
    if not (bucket := backend.find_bucket(call.resource)):
        return
    expected = call.headers.get("x-amz-expected-bucket-owner", bucket.account_id)
    if not re.fullmatch(r"[0-9]{12}", expected):
        message = "The value of the expected bucket owner parameter must be an AWS Account ID..."
        raise Refusal("InvalidBucketOwnerAWSAccountID", f"{message} [{expected}]")
    is_foreign = bucket.account_id != call.account
    if is_foreign and call.operation == "CreateBucket":
        raise Refusal("BucketAlreadyExists", "The requested bucket name is not available.", 409)
    if expected != bucket.account_id or (is_foreign and call.service == "s3control"):
        raise Refusal("AccessDenied", "Access Denied", 403)
    call.account = bucket.account_id  # The enforcement has admitted the caller.


@book.on("sqs:*")
def queues_belong_to_one_account(call: Call) -> None:
    """A queue URL names its account, and only the queue's policy lets another one in."""
    owner = backend.split_arn(call.resource)[1]
    if owner in ("", call.account):
        return
    if not admits(call, backend.queue_of(call).policy, call.resource):
        raise Refusal("AccessDenied", f"Access to the resource {call.resource} is denied.", 403)
    call.account = owner


@book.on("sns:*")
def topics_belong_to_one_account(call: Call) -> None:
    """Only a topic's policy lets another account in. A subscriber may manage its subscription."""
    region, owner, _ = backend.split_arn(call.resource)
    if call.resource and not region:
        name = next(name for name, value in call.params.items() if value == call.resource)
        reason = f"An ARN must have at least 6 elements, not {call.resource.count(':') + 1}"
        raise Refusal("InvalidParameter", f"Invalid parameter: {name} Reason: {reason}")
    if region not in ("", call.region):
        raise Refusal("InvalidParameter", "Invalid parameter: TopicArn")
    if owner in ("", call.account):
        return
    if "SubscriptionArn" in call.params:
        subscription = backend.find_subscription(call.resource)
        allowed = not subscription or subscription.owner == call.account
    else:
        topic = backend.find_topic(call.resource)
        allowed = topic and admits(call, topic.policy, topic.arn)
    if not allowed:
        message = f"Not authorized to perform: SNS:{call.operation} on resource: {call.resource}"
        raise Refusal("AuthorizationError", message, 403)
    if call.operation != "Subscribe":
        call.account = owner  # moto looks for everything in the caller's account.
