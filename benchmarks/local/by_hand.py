"""The baseline: the quickstart's resources, made with boto3.

Run as a script with a port, it starts `moto_server` there first.
"""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace


def make(s3, sqs):
    def arn_of(url):
        answer = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])
        return answer["Attributes"]["QueueArn"]

    retention = {"MessageRetentionPeriod": "1209600"}
    dead_letters = sqs.create_queue(QueueName="uploads-dlq", Attributes=retention)["QueueUrl"]
    redrive = {"deadLetterTargetArn": arn_of(dead_letters), "maxReceiveCount": 5}
    attributes = {"VisibilityTimeout": "120", "RedrivePolicy": json.dumps(redrive)}
    work = sqs.create_queue(QueueName="uploads", Attributes=attributes)["QueueUrl"]
    work_arn = arn_of(work)
    grant = {
        "Effect": "Allow",
        "Principal": {"Service": "s3.amazonaws.com"},
        "Action": "sqs:SendMessage",
        "Resource": work_arn,
        "Condition": {"ArnEquals": {"aws:SourceArn": "arn:aws:s3:::uploads"}},
    }
    policy = json.dumps({"Version": "2012-10-17", "Statement": [grant]})
    sqs.set_queue_attributes(QueueUrl=work, Attributes={"Policy": policy})
    s3.create_bucket(Bucket="uploads")
    s3.put_bucket_versioning(Bucket="uploads", VersioningConfiguration={"Status": "Enabled"})
    notification = {
        "QueueArn": work_arn,
        "Events": ["s3:ObjectCreated:*"],
        "Filter": {"Key": {"FilterRules": [{"Name": "prefix", "Value": "incoming/"}]}},
    }
    s3.put_bucket_notification_configuration(
        Bucket="uploads", NotificationConfiguration={"QueueConfigurations": [notification]}
    )
    return SimpleNamespace(bucket="uploads", work=work)


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def main(port):
    command = [Path(sys.executable).with_name("moto_server"), "-H", "127.0.0.1", "-p", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            import boto3  # It loads while the server starts, as Setpoint's engine does.

            endpoint = f"http://127.0.0.1:{port}"
            clients = [boto3.client(name, endpoint_url=endpoint) for name in ("s3", "sqs")]
            while not _listens(port) and server.poll() is None:
                time.sleep(0.02)
            make(*clients)
            print("3 of 3 Ready.", flush=True)
        finally:
            server.kill()


if __name__ == "__main__":
    main(int(sys.argv[1]))
