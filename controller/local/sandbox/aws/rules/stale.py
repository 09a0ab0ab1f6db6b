"""Eventual consistency, for `staleSeconds` after each write."""

import random
import time
from collections import Counter
from dataclasses import dataclass, field, replace

import orjson

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import FRESH_HEADER, Call, Reply, json_reply
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.sqs import queues
from setpoint.controller.local.sandbox.aws.s3_operations import SETTING_OF, SETTING_OPERATIONS

book = Book()
BUCKET_TAGS = ["s3:GetBucketTagging", "s3control:ListTagsForResource"]
GETS = {
    setting: [f"s3:{name}"]
    for (method, setting), name in SETTING_OPERATIONS.items()
    if method == "GET"
} | {"tagging": BUCKET_TAGS}
BUCKET = ["s3:HeadBucket", *(read for reads in GETS.values() for read in reads)]
QUEUE = ["sqs:GetQueueUrl", "sqs:GetQueueAttributes", "sqs:ListQueueTags"]
TOPIC = ["sns:GetTopicAttributes", "sns:ListTagsForResource"]
SUBSCRIPTION = ["sns:GetSubscriptionAttributes"]
# Each write, and the reads that may not show it yet.
LAGGING_READS = {
    **{
        f"s3:{name}": GETS[setting]
        for name, setting in SETTING_OF.items()
        if setting in GETS and not name.startswith("Get")
    },
    **dict.fromkeys(["s3:CreateBucket", "s3:DeleteBucket"], BUCKET),
    **dict.fromkeys(["s3control:TagResource", "s3control:UntagResource"], BUCKET_TAGS),
    **dict.fromkeys(["sqs:CreateQueue", "sqs:DeleteQueue"], QUEUE),
    **dict.fromkeys(["sns:CreateTopic", "sns:DeleteTopic"], TOPIC),
    **dict.fromkeys(["sns:TagResource", "sns:UntagResource"], TOPIC[1:]),
    **dict.fromkeys(["sns:SetSubscriptionAttributes", "sns:Unsubscribe"], SUBSCRIPTION),
    "sqs:TagQueue": ["sqs:ListQueueTags"],
    "sqs:UntagQueue": ["sqs:ListQueueTags"],
    "sqs:SetQueueAttributes": ["sqs:GetQueueAttributes"],
    "sns:SetTopicAttributes": ["sns:GetTopicAttributes"],
}


@dataclass
class History:
    """The answers that one read of one resource used to give, each with its expiry."""

    dice: random.Random
    """Its own, so that calls about other resources do not change its sequence."""
    answers: list[tuple[float, Reply]] = field(default_factory=list)

    def add(self, answer: Reply, seconds: float) -> None:
        self.answers.append((time.monotonic() + seconds, answer))

    def stale_answer(self) -> Reply | None:
        """Returns one that has not expired, half of the time."""
        self.answers = [answer for answer in self.answers if answer[0] > time.monotonic()]
        is_stale = self.answers and self.dice.random() < 0.5
        return self.dice.choice(self.answers)[1] if is_stale else None


def remember(call: Call, action: str, resource: str, answer: Reply, seed: str) -> None:
    """Keeps what a read answered before the write `call`, for `staleSeconds`."""
    settings, memory = call.state.settings, call.state.memory("staleSeconds")
    new = History(random.Random(f"{settings['seed']} {seed}"))
    memory.setdefault((call.account, action, resource), new).add(answer, settings["staleSeconds"])


def true_answer(read: Call) -> Reply:
    """Answers a read that a rule makes itself, with no staleness and no throttling."""
    from setpoint.controller.local.sandbox.aws.rules import answer  # The package imports this file.

    return answer(replace(read, headers={**read.headers, FRESH_HEADER: "1"}))


def _read_now(call: Call, action: str, resource: str) -> Reply:
    service, operation = action.split(":")
    params, headers = {"AttributeNames": ["All"]}, {"host": call.headers.get("host", "")}
    place = call.account, call.region, resource
    return true_answer(Call(call.state, service, operation, *place, params, headers=headers))


@book.on(*LAGGING_READS)
def writes_take_time_to_spread(call: Call) -> Reply | None:
    """Until a write has spread, some servers still hold what was there before it.

    That is "not found" after a create, and the resource, or a topic's subscriptions, after a
    delete.
    """
    if not call.state.settings["staleSeconds"]:
        return None
    reads = [(read, call.resource) for read in LAGGING_READS[f"{call.service}:{call.operation}"]]
    if call.operation == "DeleteTopic" and (topic := backend.find_topic(call.resource)):
        reads += [(SUBSCRIPTION[0], item.arn) for item in backend.subscriptions_of(topic)]
    before = {read: _read_now(call, *read) for read in reads}
    reply = call.proceed()
    if reply.ok:
        for read, old in before.items():
            remember(call, *read, old, seed=str(read))
    return reply


@book.on("sqs:GetQueueAttributes")
def message_counts_lag(call: Call) -> Reply | None:
    """A queue's counts miss the messages that have only just arrived."""
    seconds, queue = call.state.settings["staleSeconds"], backend.find_queue(call.resource)
    if not seconds or call.fresh:
        return None
    reply = call.proceed()
    if not reply.ok:
        return reply
    attributes = orjson.loads(reply.body).get("Attributes", {})
    if queue:
        seen = (one for one in backend.messages(queue) if one.sent_at <= time.time() - seconds)
        attributes |= queues.as_attributes(Counter(message.visibility for message in seen))
    asked = call.params.get("AttributeNames", [])
    attributes = {name: text for name, text in attributes.items() if {name, "All"} & set(asked)}
    return json_reply({"Attributes": attributes} if attributes else {})


@book.on(*BUCKET, *QUEUE, *TOPIC, *SUBSCRIPTION)
def reads_alternate_between_old_and_new(call: Call) -> Reply | None:
    """Each read may reach a server that has the change, or one that does not."""
    memory = call.state.memory("staleSeconds")
    key = (call.account, f"{call.service}:{call.operation}", call.resource)
    if call.fresh or key not in memory:
        return None
    history: History = memory[key]
    answer = history.stale_answer()
    if not history.answers:
        del memory[key]
    return answer
