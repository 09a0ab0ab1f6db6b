"""What a call to SQS or SNS needs."""

from collections.abc import Iterator

from setpoint.controller.local.sandbox.aws import backend, keyring, policy
from setpoint.controller.local.sandbox.aws.call import Call
from setpoint.controller.local.sandbox.aws.enforcement.needs import kms
from setpoint.controller.local.sandbox.aws.enforcement.needs.need import (
    Need,
    action_of,
)
from setpoint.controller.local.sandbox.aws.enforcement.verdicts import JudgedResource
from setpoint.controller.local.sandbox.aws.rules import tags
from setpoint.controller.local.sandbox.aws.rules.sqs import move_tasks

_ON_KEY = {
    "sqs:SendMessage": kms.TO_WRITE,
    "sns:Publish": kms.TO_WRITE,
    "sqs:ReceiveMessage": kms.TO_READ,
}
_TO_EMPTY = ("sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes")
# What a call about a move task needs on the dead-letter queue, beside its own action.
_FOR_MOVE_TASKS = {
    "sqs:StartMessageMoveTask": _TO_EMPTY,
    "sqs:CancelMessageMoveTask": _TO_EMPTY,
    "sqs:ListMessageMoveTasks": ("sqs:GetQueueAttributes",),
}
_TO_TAG = {"sqs:CreateQueue": "sqs:TagQueue", "sns:CreateTopic": "sns:TagResource"}


def of(call: Call) -> Iterator[Need]:
    action = action_of(call).removesuffix("Batch")
    if action in _FOR_MOVE_TASKS:
        yield from _of_move_task(call, action)
        return
    arn = ":".join(call.resource.split(":")[:6]) or "*"  # A subscription is judged by its topic.
    yield from _on_queue_or_topic(call, action, arn)
    if action in _TO_TAG and tags.sent(call):
        yield from _on_queue_or_topic(call, _TO_TAG[action], arn)


def _of_move_task(call: Call, action: str) -> Iterator[Need]:
    tasks = move_tasks.tasks_by_source(call).items()
    running = (arn for arn, (task, *_) in tasks if task.handle == call.params.get("TaskHandle"))
    source = str(call.params.get("SourceArn") or next(running, "*"))
    is_start = action == "sqs:StartMessageMoveTask"
    for each in (action, *_FOR_MOVE_TASKS[action]):
        asked = _on_queue_or_topic(call, each, source)
        yield from (need for need in asked if is_start or not need.through)
    if is_start and (queue := backend.find_queue(source)):
        origins = {one.system.get("DeadLetterQueueSourceArn") for one in backend.messages(queue)}
        named = call.params.get("DestinationArn")
        for destination in [named] if named else sorted(filter(None, origins)):
            yield from _on_queue_or_topic(call, "sqs:SendMessage", destination)


def _on_queue_or_topic(call: Call, action: str, arn: str) -> Iterator[Need]:
    region, account, _ = backend.split_arn(arn)
    if not (found := backend.find_queue(arn) or backend.find_topic(arn)):
        yield Need(action, JudgedResource(arn, account or call.account))
        return
    own_tags = found.tags if ":sqs:" in arn else backend.topic_tags(found)
    yield (
        need := Need(
            action, JudgedResource(arn, account, policy.parse(found.policy or "")), own_tags
        )
    )
    # An empty queue decrypts nothing.
    if action != "sqs:ReceiveMessage" or backend.messages(found).can_deliver:
        key = keyring.find_key(found.kms_master_key_id or "", account, region)
        label = "aws:sqs:arn" if call.service == "sqs" else "aws:sns:topicArn"
        yield from kms.used_for(need, call, key, _ON_KEY.get(action, ()), {label: arn})
