"""What an application does with a queue."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import urllib3

from setpoint.controller.local.sandbox.aws.call import parse_xml
from tests.harness import web
from tests.local_aws.support import eventually, fixtures, refusal

server, local = fixtures()
FIFO = {"suffix": ".fifo", "FifoQueue": "true"}
INVALID = "InvalidParameterValue"
BATCH = "AWS.SimpleQueueService."


def text(value, data_type="String"):
    return {"DataType": data_type, "StringValue": value}


def receive(local, url, **params):
    asked = {"MaxNumberOfMessages": 10, "MessageSystemAttributeNames": ["All"]} | params
    return local.sqs.receive_message(QueueUrl=url, **asked).get("Messages", [])


def send(local, url, body, group="g", once=None):
    ids = {"MessageGroupId": group, "MessageDeduplicationId": once or body}
    return local.sqs.send_message(QueueUrl=url, MessageBody=body, **ids)


def by_receipt(url, message):
    return {"QueueUrl": url, "ReceiptHandle": message["ReceiptHandle"]}


@pytest.fixture(scope="module")
def small(server):
    return server.queue(MaximumMessageSize="1024")[0]


@pytest.mark.parametrize(
    ("params", "code"),
    [
        ({"MessageBody": ""}, "MissingParameter"),
        ({"MessageBody": "\0"}, "InvalidMessageContents"),
        ({"MessageBody": "é" * 513}, INVALID),
        ({"MessageBody": "a" * 1020, "MessageAttributes": {"a": text("b")}}, INVALID),
        ({"MessageAttributes": {"a": text("")}}, INVALID),
        ({"MessageAttributes": {"a": text("\0")}}, INVALID),
        ({"MessageAttributes": {"a": text("b", "Text")}}, INVALID),
        ({"MessageAttributes": {"a": text("b", "Binary")}}, INVALID),
        ({"MessageAttributes": {"a": text("NaN", "Number")}}, INVALID),
        ({"MessageAttributes": {"a": text("1e127", "Number")}}, INVALID),
        ({"MessageAttributes": {"AWS.a": text("b")}}, INVALID),
        ({"MessageAttributes": {"a..b": text("b")}}, INVALID),
        ({"MessageAttributes": {f"a{n}": text("b") for n in range(11)}}, INVALID),
        ({"MessageSystemAttributes": {"SenderId": text("b")}}, INVALID),
        ({"DelaySeconds": 901}, INVALID),
        ({"MessageGroupId": "a b"}, INVALID),
        ({"MessageDeduplicationId": "a"}, INVALID),
    ],
)
def test_a_bad_message_is_refused_and_not_stored(local, small, params, code):
    assert refusal(local.sqs.send_message, QueueUrl=small, **{"MessageBody": "a"} | params) == code
    assert local.received(small) == []


@pytest.mark.parametrize(
    "params", [{"MaxNumberOfMessages": 11}, {"WaitTimeSeconds": 21}, {"VisibilityTimeout": 43_201}]
)
def test_a_receive_has_limits(local, small, params):
    assert refusal(local.sqs.receive_message, QueueUrl=small, **params) == INVALID


@pytest.mark.parametrize(
    ("ids", "code"),
    [
        ([], "EmptyBatchRequest"),
        ("abcdefghijk", "TooManyEntriesInBatchRequest"),
        ("aa", "BatchEntryIdsNotDistinct"),
        (["a.b"], "InvalidBatchEntryId"),
    ],
)
def test_every_kind_of_batch_has_one_to_ten_entries_with_their_own_ids(local, small, ids, code):
    for call, rest in [
        (local.sqs.send_message_batch, {"MessageBody": "a"}),
        (local.sqs.delete_message_batch, {"ReceiptHandle": "a"}),
        (local.sqs.change_message_visibility_batch, {"ReceiptHandle": "a"}),
    ]:
        entries = [{"Id": one} | rest for one in ids]
        assert refusal(call, QueueUrl=small, Entries=entries) == BATCH + code


def test_an_oversized_entry_fails_alone_and_an_oversized_batch_as_a_whole(local):
    url, _ = local.queue(MaximumMessageSize="1024")
    entries = [{"Id": "big", "MessageBody": "a" * 1025}, {"Id": "fine", "MessageBody": "a"}]
    answer = local.sqs.send_message_batch(QueueUrl=url, Entries=entries)
    assert [(one["Id"], one["Code"]) for one in answer["Failed"]] == [("big", INVALID)]
    entries[0]["MessageBody"] = "a" * 2**20
    code = refusal(local.sqs.send_message_batch, QueueUrl=url, Entries=entries)
    assert (code, local.received(url)) == (f"{BATCH}BatchRequestTooLong", ["a"])


def test_a_receive_gets_the_attributes_that_it_names_and_their_digest(local):
    url, _ = local.queue(VisibilityTimeout="0")
    sent = {"my.text": text("b"), "raw": {"DataType": "Binary", "BinaryValue": b"\0\xff"}}
    digest = local.sqs.send_message(QueueUrl=url, MessageBody="a\r\n", MessageAttributes=sent)
    assert "MessageAttributes" not in receive(local, url)[0]
    [some] = receive(local, url, MessageAttributeNames=["my.*"])
    assert some["MessageAttributes"] == {"my.text": text("b")}
    signed = b"\0\0\0\7my.text\0\0\0\6String\1\0\0\0\1b"
    assert some["MD5OfMessageAttributes"] == hashlib.md5(signed).hexdigest()
    [whole] = receive(local, url, MessageAttributeNames=["All"])
    assert (whole["Body"], whole["MessageAttributes"]) == ("a\r\n", sent)
    assert whole["MD5OfMessageAttributes"] == digest["MD5OfMessageAttributes"]
    assert whole["Attributes"]["ApproximateReceiveCount"] == "3"


def test_messages_are_counted_by_their_state(local):
    url, _ = local.queue()
    for delay in (0, 0, 0, 900):
        local.sqs.send_message(QueueUrl=url, MessageBody="a", DelaySeconds=delay)
    receive(local, url, MaxNumberOfMessages=1)
    found = local.attributes(url)
    counts = [found[f"ApproximateNumberOfMessages{s}"] for s in ("", "NotVisible", "Delayed")]
    assert counts == ["2", "1", "1"]


def test_any_receipt_serves_in_a_standard_queue_and_none_in_another(local, small):
    url, _ = local.queue(VisibilityTimeout="0")
    local.sqs.send_message(QueueUrl=url, MessageBody="a")
    [old], [new] = receive(local, url), receive(local, url)
    change = local.sqs.change_message_visibility
    change(**by_receipt(url, old), VisibilityTimeout=0)
    assert refusal(change, **by_receipt(url, new), VisibilityTimeout=43_200) == INVALID
    assert refusal(local.sqs.delete_message, **by_receipt(small, old)) == "ReceiptHandleIsInvalid"
    for message in (old, new):
        local.sqs.delete_message(**by_receipt(url, message))
        assert local.received(url) == []
    assert refusal(change, **by_receipt(url, new), VisibilityTimeout=0) == INVALID


def test_a_fifo_group_returns_in_order_and_its_receipts_expire(local):
    url, _ = local.queue(**FIFO)
    numbers = [int(send(local, url, body)["SequenceNumber"]) for body in "012"]
    assert numbers == sorted(set(numbers))
    expired = receive(local, url, VisibilityTimeout=0)
    assert refusal(local.sqs.delete_message, **by_receipt(url, expired[0])) == INVALID
    assert local.received(url) == ["0", "1", "2"]
    assert refusal(local.sqs.delete_message, **by_receipt(url, expired[0])) == INVALID


def test_a_fifo_message_needs_its_ids_and_no_delay(local):
    url, _ = local.queue(**FIFO)
    ids = {"MessageGroupId": "g", "MessageDeduplicationId": "a"}
    for params, code in [
        ({"MessageDeduplicationId": "a"}, "MissingParameter"),
        ({"MessageGroupId": "g"}, INVALID),
        (ids | {"DelaySeconds": 1}, INVALID),
    ]:
        assert refusal(local.sqs.send_message, QueueUrl=url, MessageBody="a", **params) == code


@pytest.mark.parametrize(("scope", "delivered"), [("queue", []), ("messageGroup", ["other"])])
def test_a_duplicate_is_dropped_after_the_first_was_deleted(local, scope, delivered):
    url, _ = local.queue(**FIFO, DeduplicationScope=scope)
    first = send(local, url, "first", once="id")
    local.sqs.delete_message(**by_receipt(url, receive(local, url)[0]))
    assert send(local, url, "again", once="id")["MessageId"] == first["MessageId"]
    send(local, url, "other", group="h", once="id")
    assert local.received(url) == delivered


def test_a_repeated_receive_attempt_gets_the_same_receipts(local):
    url, _ = local.queue(**FIFO)
    send(local, url, "a")
    first = receive(local, url, ReceiveRequestAttemptId="1")
    assert receive(local, url, ReceiveRequestAttemptId="2") == []
    assert receive(local, url, ReceiveRequestAttemptId="1") == first != []


@pytest.mark.parametrize("kind", [{}, FIFO], ids=["standard", "fifo"])
def test_a_dead_letter_keeps_its_id_and_names_its_source(local, kind):
    dead_url, dead_arn = local.queue(**kind)
    redrive = json.dumps({"deadLetterTargetArn": dead_arn, "maxReceiveCount": 2})
    url, arn = local.queue(**kind, RedrivePolicy=redrive, VisibilityTimeout="0")
    ids = {"MessageGroupId": "g", "MessageDeduplicationId": "a"} if kind else {}
    sent = local.sqs.send_message(QueueUrl=url, MessageBody="a", **ids)
    assert [local.received(url) for _ in range(3)] == [["a"], ["a"], []]
    [letter] = receive(local, dead_url, VisibilityTimeout=0)
    assert letter["MessageId"] == sent["MessageId"]
    assert letter["Attributes"]["DeadLetterQueueSourceArn"] == arn
    assert letter["Attributes"]["ApproximateReceiveCount"] == "3"
    local.sqs.start_message_move_task(SourceArn=dead_arn)
    assert (local.received(url), local.received(dead_url)) == (["a"], [])


def test_a_purge_takes_everything_once_a_minute(local):
    url, _ = local.queue(**FIFO)
    send(local, url, "a")
    receive(local, url)
    local.sqs.purge_queue(QueueUrl=url)
    send(local, url, "b", once="a")
    assert refusal(local.sqs.purge_queue, QueueUrl=url) == f"{BATCH}PurgeQueueInProgress"
    assert local.received(url) == ["b"]


def test_a_long_poll_gets_a_message_whose_delay_ends(local):
    url, _ = local.queue()
    local.sqs.send_message(QueueUrl=url, MessageBody="late", DelaySeconds=1)
    assert [one["Body"] for one in receive(local, url, WaitTimeSeconds=15)] == ["late"]


def test_long_polls_take_a_group_in_turn_as_its_messages_are_deleted(local):
    url, _ = local.queue(**FIFO)
    done = []

    def work():
        [message] = receive(local, url, WaitTimeSeconds=15, MaxNumberOfMessages=1)
        done.append(message["Body"])
        local.sqs.delete_message(**by_receipt(url, message))

    with ThreadPoolExecutor() as pool:
        workers = [pool.submit(work) for _ in range(3)]
        for body in "012":
            send(local, url, body)
        eventually(lambda: all(worker.done() for worker in workers))
    assert done == ["0", "1", "2"]


def test_the_older_protocol_reaches_the_same_messages(local):
    url, _ = local.queue()
    signed = {
        "Authorization": "AWS4-HMAC-SHA256 Credential=old/20260101/us-east-1/sqs/aws4_request"
    }

    def ask(**form):
        with urllib3.PoolManager() as http:
            reply = http.request("POST", url, fields=form, headers=signed, encode_multipart=False)
        return parse_xml(reply.data)

    entry = {"Id": "1", "MessageBody": "<a>", "MessageAttribute.1.Name": "n"}
    entry |= {f"MessageAttribute.1.Value.{name}": value for name, value in text("v").items()}
    entries = {f"SendMessageBatchRequestEntry.1.{name}": value for name, value in entry.items()}
    sent = ask(Action="SendMessageBatch", **entries)
    assert sent.findtext(".//SendMessageBatchResultEntry/Id") == "1"
    got = ask(Action="ReceiveMessage", VisibilityTimeout="0", **{"MessageAttributeName.1": "All"})
    assert got.findtext(".//Message/MessageAttribute/Value/StringValue") == "v"
    assert local.received(url) == [got.findtext(".//Message/Body")] == ["<a>"]
    assert ask(Action="SendMessage").findtext("Error/Code") == "MissingParameter"


def test_an_unsigned_send_needs_the_queues_policy(local):
    url, arn = local.queue()
    link = f"{url}?Action=SendMessage&MessageBody=a"
    assert web.request("GET", link).status == 403
    local.allow(url, {"Effect": "Allow", "Principal": "*", "Action": "sqs:*", "Resource": arn})
    assert (web.request("GET", link).status, local.received(url)) == (200, ["a"])


def test_an_event_bridge_rule_reaches_a_queue(local):
    (url, arn), events = local.queue(), local.client("events")
    events.put_rule(Name="orders", EventPattern=json.dumps({"source": ["shop"]}))
    events.put_targets(Rule="orders", Targets=[{"Id": "queue", "Arn": arn}])
    events.put_events(Entries=[{"Source": "shop", "DetailType": "order", "Detail": '{"n": 1}'}])
    [event] = map(json.loads, local.received(url))
    assert (event["source"], event["detail"]) == ("shop", {"n": 1})
