"""What pods and subscribers meet after a namespace has left its Account."""

import pytest
from botocore.exceptions import ClientError

from tests.system.dev.driver import core, manifest, save

IDENTITY = {
    "permissionsBoundaryARN": "arn:aws:iam::123456789012:policy/workloads",
    "podIdentity": {"clusterName": "prod"},
}
SELECTOR = {"matchLabels": {"aws": "yes"}}
READ_FILES = {"bucketRef": {"name": "files", "namespace": "shop"}, "to": ["read"]}
OBJECTS = [
    manifest("Account", "default", namespaceSelector=SELECTOR, workloadIdentity=IDENTITY),
    manifest("Bucket", "files", "shop", sharedWith=[{"namespaces": ["billing"], "to": ["read"]}]),
    manifest("Topic", "events", "shop", allowedNamespaces=["billing"]),
    manifest("Queue", "inbox", "billing"),
    manifest(
        "Subscription",
        "orders",
        "billing",
        topicRef={"name": "events", "namespace": "shop"},
        queueRef={"name": "inbox"},
        rawMessageDelivery=True,
    ),
    manifest("Access", "invoicer", "billing", allow=[READ_FILES]),
]


def admit(file, *admitted, others=OBJECTS):
    def namespace(name):
        labels = {"aws": "yes" if name in admitted else "no"}
        return core("Namespace", name, metadata={"name": name, "labels": labels})

    return save(file, *map(namespace, ("shop", "billing")), *others)


def until_refused(run, title):
    run.until(lambda: f"{title}: NotAllowed" in str(run.route("health")))


def denial(run, access="invoicer"):
    with pytest.raises(ClientError) as denied:
        run.client("s3", f"access.billing.{access}", "test").list_objects_v2(Bucket="files")
    return str(denied.value)


def test_a_denial_gives_the_status_of_an_access_that_is_not_ready(dev, tmp_path):
    file = admit(tmp_path / "a.yaml", "shop", "billing")
    run = dev(file, "--no-cluster").healthy()
    admit(
        file, "shop", others=[*OBJECTS, manifest("Access", "late", "billing", allow=[READ_FILES])]
    )
    for access in ("invoicer", "late"):  # The second never had a role.
        until_refused(run, f"Access/billing/{access}")
        text = denial(run, access)
        assert f"Access/billing/{access} is not Ready (NotAllowed): Account default does" in text
        assert "policyARNs" not in text


def test_other_teams_lose_shared_rights_and_keep_receiving(dev, tmp_path):
    file = admit(tmp_path / "a.yaml", "shop", "billing")
    run = dev(file, "--no-cluster").healthy()
    variables = run.route("env")[1]
    admit(file, "billing")
    for title in ("Topic/shop/events", "Subscription/billing/orders", "Access/billing/invoicer"):
        until_refused(run, title)
    text = denial(run)
    assert "is not Ready (NotAllowed): spec.allow[0].bucketRef: the Account of Bucket/shop" in text
    assert "sharedWith" not in text
    run.client("sns").publish(TopicArn=variables["EVENTS_TOPIC_ARN"], Message="still")
    got = run.client("sqs").receive_message(QueueUrl=variables["INBOX_QUEUE_URL"])
    assert [message["Body"] for message in got["Messages"]] == ["still"]

    admit(file, "shop", "billing")
    pod = run.healthy().client("s3", "access.billing.invoicer", "test")
    assert pod.list_objects_v2(Bucket="files")["KeyCount"] == 0
    with pytest.raises(ClientError, match=r"to: \[write\]} to spec.allow"):
        pod.put_object(Bucket="files", Key="a")
