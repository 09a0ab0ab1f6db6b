"""Calls that come too fast or too soon. All of these are off until a setting turns them on."""

import time

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.s3_operations import SETTING_OF

book = Book()
THROTTLES = {
    "s3": ("SlowDown", "Please reduce your request rate.", 503),
    "s3control": ("SlowDown", "Please reduce your request rate.", 503),
    "sqs": ("RequestThrottled", "Request is throttled.", 403),
}
ABORTED = (
    "OperationAborted",
    "A conflicting conditional operation is currently in progress against this resource.",
    409,
)


@book.on("s3:*", "s3control:*", "sqs:*", "sns:*", "kms:*", "iam:*", "eks:*")
def rate_limits(call: Call) -> None:
    """Each account and region gets so many calls a second; each service has its own error."""
    limits = call.state.settings["rateLimits"]
    if not limits or call.fresh:
        return
    allowances, now = call.state.memory("rateLimits"), time.monotonic()
    after = {}
    for name in {f"{call.service}:{call.operation}", f"{call.service}:*"} & limits.keys():
        key, rate = (name, call.account, call.region), limits[name]
        burst = max(rate, 1) if rate else 0
        left, then = allowances.get(key, (burst, now))
        left = min(burst, left + (now - then) * rate)
        if left < 1:
            raise Refusal(*THROTTLES.get(call.service, ("Throttling", "Rate exceeded", 400)))
        after[key] = (left - 1, now)
    allowances.update(after)


def _start_timer(call: Call, setting: str) -> Reply:
    reply = call.proceed()
    if reply.ok and (seconds := call.state.settings[setting]):
        call.state.memory(setting)[call.resource] = time.monotonic() + seconds
    return reply


def _timer_runs(call: Call, setting: str) -> bool:
    return bool(time.monotonic() < call.state.memory(setting).get(call.resource, 0))


@book.on(*(f"s3:{name}" for name in SETTING_OF if not name.startswith("Get")))
def one_change_to_a_bucket_at_a_time(call: Call) -> Reply | None:
    """A change to a bucket is OperationAborted while another is under way."""
    if call.fresh:
        return None
    if _timer_runs(call, "bucketBusySeconds"):
        raise Refusal(*ABORTED)
    return _start_timer(call, "bucketBusySeconds")


@book.on("s3:DeleteBucket", "sqs:DeleteQueue")
def deletion_starts_a_cooldown(call: Call) -> Reply:
    """The name of a deleted bucket or queue is not free at once."""
    return _start_timer(call, "cooldownSeconds")


@book.on("s3:CreateBucket", "sqs:CreateQueue")
def no_create_during_a_cooldown(call: Call) -> None:
    """Reusing a name too soon is OperationAborted in S3 and QueueDeletedRecently in SQS."""
    if not _timer_runs(call, "cooldownSeconds"):
        return
    if call.service == "s3":
        raise Refusal(*ABORTED)
    raise Refusal(
        "QueueDeletedRecently",
        f"You must wait after deleting a queue before you can create another named "
        f"{backend.split_arn(call.resource)[2]}.",
    )
