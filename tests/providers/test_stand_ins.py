"""With their stand-ins supplied in the local AWS, manifests that mention others become Ready."""

import asyncio

import pytest

from setpoint.controller.engine.state.options import Options
from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.offline.rehearsal import Rehearsal
from setpoint.controller.offline.scene import Scene
from setpoint.controller.offline.stand_ins.objects import missing_objects
from setpoint.controller.offline.stand_ins.resources import missing_resources, outside_keys
from setpoint.controller.offline.stand_ins.supply import supply
from setpoint.providers.aws.cloud import AWS
from setpoint.providers.aws.registry import PROVIDERS
from tests.providers.cli.support import REGION, arn, manifest, unique

EVENTS = {"events": ["s3:ObjectCreated:*"]}
HUB = {"name": "events", "namespace": "hub"}
OWN = {"name": "own"}


def keyed(*manifests):
    return {
        ObjectKey(
            one["kind"], "" if one["kind"] == "Account" else "shop", one["metadata"]["name"]
        ): one
        for one in manifests
    }


def fenced(name):
    selector = {"matchLabels": {"tier": "prod"}}
    return manifest("Account", "default", namespaceSelector=selector, namePrefix=f"{name}-")


CASES = {
    "another team's topic": lambda name: [
        fenced(name),
        manifest("Queue", "own", fifo=True),
        manifest("Subscription", "s", topicRef=HUB, queueRef=OWN),
    ],
    "another account's topic": lambda name: [
        manifest("Queue", "own", name=name),
        manifest(
            "Subscription", "s", topicARN=f"arn:aws:sns:{REGION}:444455556666:{name}", queueRef=OWN
        ),
    ],
    "receivers that are named by ARN": lambda name: [
        manifest(
            "Bucket",
            name,
            logging={"bucket": f"{name}-logs"},
            notifications=[
                EVENTS | {"prefix": "a/", "queueARN": arn("sqs", name)},
                EVENTS | {"prefix": "b/", "topicARN": arn("sns", name)},
            ],
        )
    ],
    "what is observed or adopted": lambda name: [
        manifest("Queue", name, mode="Observe", fifo=True, delaySeconds=5),
        manifest("Bucket", name, mode="Observe", versioning=True, tags={"team": "data"}),
        manifest("Topic", name, adopt=True),
        manifest("Key", name, adoptFrom="old/shop/key"),
        manifest(
            "Subscription",
            "s",
            mode="Observe",
            topicRef={"name": name},
            protocol="sqs",
            endpoint=arn("sqs", f"{name}-2"),
        ),
    ],
}


@pytest.mark.parametrize("case", CASES)
def test_every_object_becomes_ready(aws, monkeypatch, case):
    monkeypatch.setenv("AWS_ENDPOINT_URL", aws.endpoint)
    declared = keyed(*CASES[case](unique("outside")))
    bodies = {one.key: one.body for one in missing_objects(declared)} | declared

    async def run(cloud):
        for resource in missing_resources(bodies, REGION):
            assert await supply(resource, cloud, PROVIDERS)
            assert not await supply(resource, cloud, PROVIDERS)
        rehearsal = Rehearsal(Scene(), bodies, cloud, Options("tests", REGION, PROVIDERS))
        await rehearsal.run(bodies)
        return rehearsal

    cloud = AWS("tests", REGION)
    try:
        rehearsal = asyncio.run(run(cloud))
    finally:
        cloud.close()
    for obj in rehearsal.cache.objects(key for key in declared if key.kind != "Account"):
        assert obj.ready, obj.status
        assert not rehearsal.traces[obj.key].result.outcome.differing


def test_a_reference_within_a_namespace_gets_a_stand_in_only_on_request():
    declared = keyed(manifest("Queue", "q", deadLetter={"queueRef": OWN}))
    for own_namespace in (False, True):
        keys = [one.key for one in missing_objects(declared, own_namespace=own_namespace)]
        assert (ObjectKey("Queue", "shop", "own") in keys) is own_namespace


def test_an_object_that_was_deleted_or_renamed_gets_no_stand_in():
    user = manifest("Queue", "q", deadLetter={"queueRef": OWN})
    key, renamed = ObjectKey("Queue", "shop", "own"), manifest("Queue", "new", renamedFrom="own")
    for declared, gone in ((keyed(user), [key]), (keyed(user, renamed), [])):
        stand_ins = missing_objects(declared, own_namespace=True, gone=gone)
        assert key not in [one.key for one in stand_ins]


def test_what_an_object_creates_gets_no_stand_in():
    declared = keyed(
        manifest("Queue", "own"),
        manifest("Key", "own"),
        manifest("Queue", "watcher", name="own", mode="Observe"),
        manifest("Queue", "q", deadLetter={"queueARN": arn("sqs", "own")}),
        *(
            manifest("Topic", f"t{n}", encryption={"kmsKeyID": f"alias/{name}"})
            for n, name in enumerate(("own", "aws/sns", "theirs"))
        ),
    )
    assert missing_resources(declared, REGION) == []
    assert outside_keys(declared) == ["alias/theirs"]
