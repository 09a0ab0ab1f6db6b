"""What a release left behind, at rest or in mid-write, is taken on by today's controller.

`record.py` made each recording with the release itself.
"""

import json
import time
from collections import Counter

import pytest

from setpoint.controller.kube.times import moment_of, stamp
from setpoint.controller.local.sandbox.local_aws import LocalAWS
from tests.harness import web
from tests.harness.accounts import DELAY
from tests.harness.aws import AWS
from tests.harness.waiting import eventually
from tests.system.upgrade.released import follow_the_changelog
from tests.system.upgrade.replay import NEW_IDS, RECORDINGS, come_to_rest, tally

# Beside each resource's mark, the changelog announces these: 14 days, and the verbs' new actions.
ANNOUNCED = Counter({"SetQueueAttributes up-dead MessageRetentionPeriod": 1, "PutRolePolicy": 1})


class Replay:
    """Makes a recording's resources and objects again.

    AWS and the API server make up new IDs, which replace the recorded ones from then on.
    """

    def __init__(self, world, recording):
        self._world, self._ids = world, {}
        self._age = time.time() - recording.get("recordedAt", 0)
        namespace = recording["namespace"]
        world.kube.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})
        world.namespaces.append(namespace)
        for request in recording["requests"]:
            self._send(self._renamed(request))
        # A PendingDeletion names the UID of its object, so it comes last.
        for found in sorted(recording["objects"], key=lambda o: o.get("kind") == "PendingDeletion"):
            self._store({"apiVersion": "v1", "kind": "ConfigMap"} | self._renamed(found))

    def _renamed(self, value):
        text = json.dumps(value)
        for old, new in self._ids.items():
            text = text.replace(old, new)
        return json.loads(text)

    def _send(self, request):
        method, path = request["route"]
        url, body = self._world.aws_proxy.url + path, request["body"].encode()
        reply = web.request(method, url, body=body, headers=request["headers"])
        assert reply.status < 300, reply.data
        for new_id in NEW_IDS.values():
            if recorded := new_id.search(request.get("reply", "")):
                self._ids[recorded[0]] = new_id.search(reply.data.decode())[0]

    def _store(self, recorded):
        kube, old = self._world.kube, recorded["metadata"]
        if recorded["kind"] == "PendingDeletion":  # It has as long to go as it had.
            recorded["spec"]["dueAt"] = stamp(moment_of(recorded["spec"]["dueAt"]) + self._age)
        kept = ("name", "namespace", "labels", "annotations", "finalizers", "ownerReferences")
        made = kube.create(recorded | {"metadata": {key: old[key] for key in kept if key in old}})
        self._ids[old["uid"]] = made["metadata"]["uid"]
        if "status" not in recorded:
            return
        where = recorded["kind"], old["name"], old.get("namespace")
        # Only edits raise the generation, which status refers to.
        leaving = "deletionTimestamp" in old
        for edits_left in reversed(range(old["generation"] - 1 - leaving)):
            kube.patch(
                *where[:2], {"spec": {"progressDeadlineSeconds": 600 + edits_left}}, where[2]
            )
        kube.replace(kube.get(*where) | {"status": recorded["status"]}, subresource="status")
        if leaving:
            kube.delete(*where)


@pytest.fixture(autouse=True)
def session_aws():
    """Each test has an AWS of its own, since the recordings' names are fixed."""
    with LocalAWS() as local:
        yield AWS(local)


def upgraded(new_world, release):
    """Replays a recording, for today's controller to start on."""
    recording = json.loads((RECORDINGS / f"{release}.json").read_text())
    world = new_world(
        own_cluster=True, start=False, namespace=[recording["namespace"]], interval=3600
    )
    world.remove_account()
    Replay(world, recording)
    world.controller.forget()  # The replay went through its proxy, which learnt the keys' names.
    world.namespace = recording["namespace"]
    return world, recording


def pending(world):
    found = [deletion["spec"] for deletion in world.kube.list("PendingDeletion")]
    return sorted((spec["object"]["name"], spec["dueAt"]) for spec in found)


def is_a_mark(call):
    return "Tag" in call.operation and "clusters" in call.body.decode()


def identities(objects):
    """What ties each object to its resource. One Subscription is on its way to another queue."""
    return {
        (found["kind"], found["metadata"]["name"], field): found["status"][field]
        for found in objects
        for field in ("arn", "name", "token", "region")
        if field in found.get("status", {}) and found["kind"] != "Subscription"
    }


def end_the_default_delay(world):
    """The recorded deletions were asked for when there was none, and the release finished them."""
    for account in world.kube.list("Account"):
        if DELAY not in account["spec"]:
            world.patch("Account", account["metadata"]["name"], {"spec": {DELAY: 0}})


@pytest.mark.parametrize("release", sorted(path.stem for path in RECORDINGS.iterdir()))
def test_it_ends_as_the_release_would_and_writes_nothing_more(new_world, release):
    world, recording = upgraded(new_world, release)
    resources, waiting = (
        identities(world.objects()),
        [p for p in pending(world) if p[0] != "up-due"],
    )
    world.controller.start()
    world.condition("Queue", "up-queue0", "Ready", status="False")  # It has no Account yet.
    world.controller.stop()
    assert world.aws_calls(target="up-queue0") == []

    follow_the_changelog(world.kube)
    end_the_default_delay(world)
    world.controller.start()
    # The key of a bucket whose deletion is pending now lets its object go, and waits too.
    ending = {name: reason for name, reason in recording["ending"].items() if reason != "InUse"}
    assert come_to_rest(world, world.namespace) == ending
    writes = tally(call for call in world.aws_writes() if not is_a_mark(call))
    assert writes - Counter(recording["writes"]) - ANNOUNCED == {}
    marks = Counter((c.target, c.params.get("RoleName")) for c in world.aws_writes(where=is_a_mark))
    assert max(marks.values()) == 1
    assert world.aws_writes("DeleteBucket", target="up-purging")
    kept = identities(world.objects())
    assert all(kept[key] == value for key, value in resources.items() if key in kept)
    due = dict(pending(world))
    assert due.keys() - {"up-due", "up-waiting-key"} == dict(waiting).keys()
    assert all(due[name] >= due_at for name, due_at in waiting)


def test_a_deletion_that_51d6bfc_delayed_can_be_called_off_or_carried_out(new_world):
    world, _ = upgraded(new_world, "51d6bfc")
    sqs, url = world.aws.client("sqs"), world.aws.queue_url("up-pending-queue")
    sqs.send_message(QueueUrl=url, MessageBody="kept")
    follow_the_changelog(world.kube)
    world.controller.start()
    come_to_rest(world, world.namespace)
    # Under the changelog's Account, a purge that was cut short now waits out the default delay.
    assert "up-purging" in dict(pending(world)) and not world.aws_writes("DeleteBucket")

    world.apply("Queue", "up-pending-queue")
    world.ready("Queue", "up-pending-queue")
    assert sqs.receive_message(QueueUrl=url)["Messages"][0]["Body"] == "kept"
    eventually(lambda: "up-pending-queue" not in dict(pending(world)))

    names = (found["metadata"]["name"] for found in world.kube.list("PendingDeletion"))
    topics = next(name for name in names if "up-pending-topic" in name)
    world.kube.patch("PendingDeletion", topics, {"spec": {"dueAt": stamp(time.time() + 2)}})
    eventually(lambda: world.aws_writes("DeleteTopic", target="up-pending-topic"))
