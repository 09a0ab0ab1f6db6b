"""What an application publishes to a topic, and what the topic's queues get."""

import hashlib
import json
from base64 import b64decode

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding

from tests.harness import web
from tests.local_aws.support import fixtures, grant, refusal, unique

server, local = fixtures()
FIFO_QUEUE = {"suffix": ".fifo", "FifoQueue": "true"}
BINARY = {"DataType": "Binary", "BinaryValue": b"\0\xff"}


def text(value, data_type="String"):
    return {"DataType": data_type, "StringValue": value}


def subscribed(local, topic, queue=None, **attributes):
    """The URL of a new queue that gets the topic's messages."""
    url, arn = local.queue(**queue or {})
    local.allow(url, grant("sns", arn))
    local.subscribe(topic, "sqs", arn, **attributes)
    return url


def fifo_topic(local, **attributes):
    attributes |= {"FifoTopic": "true"}
    return local.sns.create_topic(Name=f"{unique()}.fifo", Attributes=attributes)["TopicArn"]


def receive(local, url):
    names = {"MessageSystemAttributeNames": ["All"], "MessageAttributeNames": ["All"]}
    return local.sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10, **names)["Messages"]


@pytest.fixture(scope="module")
def topic(server):
    return server.topic()


@pytest.mark.parametrize(
    ("params", "code"),
    [
        ({"Message": ""}, "InvalidParameter"),
        ({"Subject": ""}, "InvalidParameter"),
        ({"Subject": "two\nlines"}, "InvalidParameter"),
        ({"Subject": "a" * 101}, "InvalidParameter"),
        ({"Message": "a" * 262_140, "MessageAttributes": {"a": text("b")}}, "InvalidParameter"),
        ({"MessageStructure": "json"}, "InvalidParameter"),
        ({"MessageStructure": "json", "Message": '{"sqs": "a"}'}, "InvalidParameter"),
        ({"MessageDeduplicationId": "a"}, "InvalidParameter"),
        ({"MessageAttributes": {"a": text("")}}, "ParameterValueInvalid"),
        ({"MessageAttributes": {"a": text("b", "Text")}}, "ParameterValueInvalid"),
        ({"MessageAttributes": {"a": text("b", "Binary")}}, "ParameterValueInvalid"),
        ({"MessageAttributes": {"a": text("b", "Number")}}, "ParameterValueInvalid"),
        ({"MessageAttributes": {"a^": text("b")}}, "ParameterValueInvalid"),
        ({"MessageAttributes": {"a.": text("b")}}, "ParameterValueInvalid"),
    ],
)
def test_a_bad_message_is_refused(local, topic, params, code):
    assert refusal(local.sns.publish, TopicArn=topic, **{"Message": "a"} | params) == code


@pytest.mark.parametrize(
    ("ids", "last", "code"),
    [
        ("abcdefghijk", "a", "TooManyEntriesInBatchRequest"),
        ("aa", "a", "BatchEntryIdsNotDistinct"),
        ("a.", "a", "InvalidBatchEntryId"),
        ("ab", "a" * 262_144, "BatchRequestTooLong"),
        ("ab", "", "InvalidParameter"),
    ],
    ids=lambda value: value[:30],
)
def test_nothing_of_a_bad_batch_is_published(local, ids, last, code):
    url = subscribed(local, topic := local.topic())
    entries = [{"Id": one, "Message": "a"} for one in ids]
    entries[-1]["Message"] = last
    found = refusal(local.sns.publish_batch, TopicArn=topic, PublishBatchRequestEntries=entries)
    assert (found, local.received(url)) == (code, [])


def test_a_message_for_an_unknown_device_is_refused(local, topic):
    device = f"{topic.rpartition(':')[0]}:endpoint/GCM/shop/unknown"
    assert refusal(local.sns.publish, TargetArn=device, Message="a") == "InvalidParameter"


def test_a_topic_may_take_larger_messages(local):
    larger = {"MaximumMessageSize": "300000"}
    topic = local.sns.create_topic(Name=unique(), Attributes=larger)["TopicArn"]
    url = subscribed(local, topic, RawMessageDelivery="true")
    local.sns.publish(TopicArn=topic, Message="a" * 300_000)
    assert local.received(url) == ["a" * 300_000]


@pytest.mark.parametrize(("version", "digest"), [("1", hashes.SHA1()), ("2", hashes.SHA256())])
def test_an_envelope_has_every_field_and_a_signature_that_verifies(local, version, digest):
    topic = local.sns.create_topic(Name=unique(), Attributes={"SignatureVersion": version})
    url = subscribed(local, topic := topic["TopicArn"])
    sent = {"Message": "é", "Subject": "s", "MessageAttributes": {"raw": BINARY}}
    message_id = local.sns.publish(TopicArn=topic, **sent)["MessageId"]
    [found] = map(json.loads, local.received(url))
    known = {"Type": "Notification", "MessageId": message_id, "TopicArn": topic, "Message": "é"}
    known |= {"Subject": "s", "Timestamp": found["Timestamp"]}
    assert known.items() <= found.items()
    assert found["MessageAttributes"] == {"raw": {"Type": "Binary", "Value": "AP8="}}
    certificate = x509.load_pem_x509_certificate(web.request("GET", found["SigningCertURL"]).data)
    signed = "".join(f"{name}\n{value}\n" for name, value in sorted(known.items())).encode()
    certificate.public_key().verify(
        b64decode(found["Signature"]), signed, padding.PKCS1v15(), digest
    )
    assert web.request("GET", found["UnsubscribeURL"]).status == 200
    assert local.sns.list_subscriptions_by_topic(TopicArn=topic)["Subscriptions"] == []


def test_raw_delivery_passes_attributes_and_the_text_for_queues(local):
    url = subscribed(local, topic := local.topic(), RawMessageDelivery="true")
    attributes, texts = {"raw": BINARY, "n": text("1.5", "Number")}, {"default": "d", "sqs": "q"}
    local.sns.publish(
        TopicArn=topic,
        Message=json.dumps(texts),
        MessageStructure="json",
        MessageAttributes=attributes,
    )
    [message] = receive(local, url)
    assert (message["Body"], message["MessageAttributes"]) == ("q", attributes)


def test_a_raw_message_with_eleven_attributes_reaches_no_queue(local):
    topic = local.topic()
    raw, wrapped = subscribed(local, topic, RawMessageDelivery="true"), subscribed(local, topic)
    attributes = {f"a{n}": text("b") for n in range(11)}
    local.sns.publish(TopicArn=topic, Message="a", MessageAttributes=attributes)
    assert (len(local.received(raw)), len(local.received(wrapped))) == (0, 1)


def test_a_fifo_topic_supplies_the_id_and_drops_a_duplicate(local):
    topic = fifo_topic(local, ContentBasedDeduplication="true")
    fifo, standard = subscribed(local, topic, FIFO_QUEUE), subscribed(local, topic)
    first, again = (
        local.sns.publish(TopicArn=topic, Message="a", MessageGroupId="g") for _ in "12"
    )
    [message], [other] = receive(local, fifo), receive(local, standard)
    assert message["Attributes"]["MessageDeduplicationId"] == hashlib.sha256(b"a").hexdigest()
    assert message["Attributes"]["MessageGroupId"] == "g"
    envelope = json.loads(other["Body"])
    assert envelope["SequenceNumber"] == first["SequenceNumber"] == again["SequenceNumber"]
    assert "Signature" not in envelope


def test_a_fifo_topic_needs_both_ids_and_may_deduplicate_by_group(local):
    topic = fifo_topic(local, FifoThroughputScope="MessageGroup")
    url = subscribed(local, topic, RawMessageDelivery="true")
    for only in ("MessageGroupId", "MessageDeduplicationId"):
        found = refusal(local.sns.publish, TopicArn=topic, Message="a", **{only: "a"})
        assert found == "InvalidParameter"
    for group in "ghg":
        ids = {"MessageGroupId": group, "MessageDeduplicationId": "same"}
        local.sns.publish(TopicArn=topic, Message=group, **ids)
    assert local.received(url) == ["g", "h"]


@pytest.mark.parametrize(
    ("test", "passing", "failing"),
    [
        ({"cidr": "10.0.0.0/24"}, text("10.0.0.7"), text("10.0.1.7")),
        ({"numeric": [">", 5]}, text("6", "Number"), text("6")),
        ("b", text('["a", "b"]', "String.Array"), text('["a", "b"]')),
        ({"exists": False}, BINARY, text("a")),
    ],
)
def test_a_filter_sees_an_attribute_by_its_type(local, test, passing, failing):
    topic, policy = local.topic(), json.dumps({"k": [test]})
    url = subscribed(local, topic, RawMessageDelivery="true", FilterPolicy=policy)
    for name, attributes in {"passes": {"k": passing}, "fails": {"k": failing}, "bare": {}}.items():
        local.sns.publish(TopicArn=topic, Message=name, MessageAttributes=attributes)
    assert local.received(url) == ["passes"]


def test_a_filter_on_the_body_passes_only_json_objects_that_match(local):
    topic, policy = local.topic(), json.dumps({"$or": [{"a": ["1"]}, {"b": {"c": [2]}}]})
    settings = {"FilterPolicy": policy, "FilterPolicyScope": "MessageBody"}
    url = subscribed(local, topic, RawMessageDelivery="true", **settings)
    passing, failing = ['{"a": "1"}', '{"b": [{"c": 2}]}'], ['{"a": 1}', "plain", '["1"]']
    entries = [{"Id": str(n), "Message": one} for n, one in enumerate(failing + passing)]
    local.sns.publish_batch(TopicArn=topic, PublishBatchRequestEntries=entries)
    assert local.received(url) == passing


@pytest.mark.parametrize("policy", [{"k": []}, {"k": [{"suffix": "a", "prefix": "b"}]}])
def test_a_filter_with_a_problem_is_refused(local, topic, policy):
    place = {"topic": topic, "protocol": "sqs", "endpoint": local.queue()[1]}
    assert refusal(local.subscribe, **place, FilterPolicy=json.dumps(policy)) == "InvalidParameter"
