"""200 small tests. They get `aws` from `with_setpoint` or from `with_mock_aws`."""

import json

import boto3
import pytest

pytestmark = pytest.mark.parametrize("turn", range(50))


def receive(sqs, url):
    answer = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10)
    return [one for one in answer.get("Messages", []) if "s3:TestEvent" not in one["Body"]]


def test_an_upload_is_queued(aws, turn):
    boto3.client("s3").put_object(Bucket=aws.bucket, Key=f"incoming/{turn}", Body=b"data")
    [message] = receive(boto3.client("sqs"), aws.work)
    assert json.loads(message["Body"])["Records"][0]["s3"]["object"]["size"] == 4


def test_an_object_reads_back(aws, turn):
    s3 = boto3.client("s3")
    s3.put_object(Bucket=aws.bucket, Key="a", Body=b"%d" % turn)
    assert s3.get_object(Bucket=aws.bucket, Key="a")["Body"].read() == b"%d" % turn


def test_a_message_is_received(aws, turn):
    sqs = boto3.client("sqs")
    sqs.send_message(QueueUrl=aws.work, MessageBody=str(turn))
    assert [one["Body"] for one in receive(sqs, aws.work)] == [str(turn)]


def test_it_starts_empty(aws, turn):
    assert boto3.client("s3").list_objects_v2(Bucket=aws.bucket)["KeyCount"] == 0
    in_flight = "ApproximateNumberOfMessagesNotVisible"  # The other tests delete no message.
    answer = boto3.client("sqs").get_queue_attributes(QueueUrl=aws.work, AttributeNames=[in_flight])
    assert answer["Attributes"][in_flight] == "0"
