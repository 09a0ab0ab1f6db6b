"""The Account kind. Nothing here polls: a change to an Account or a namespace must wake objects."""

import pytest

from tests.harness.waiting import eventually
from tests.system.e2e.support import (
    NAMED_KINDS,
    NO_POLLING,
    PAUSED,
    account,
    declare,
    delete,
    first_value,
    handle,
    leftovers,
    one_of_each,
    ready,
    reconcile,
    resource,
    role,
)

PROD, TEST = "111122223333", "444455556666"


def using(holder, **spec):
    return {"accountRef": holder.ref, **NO_POLLING, **spec}


def label(world, namespace, **labels):
    world.kube.patch("Namespace", namespace, {"metadata": {"labels": labels}})


def test_two_accounts_place_resources_in_two_aws_accounts_and_regions(world):
    things = []
    for account_id, region in ((PROD, "eu-west-1"), (TEST, "us-east-2")):
        holder = account(world, account_id, roleARN=role(world, account_id), region=region).ready()
        assert holder.status["accountID"] == account_id
        spec = using(holder, deletionPolicy="Purge")
        _, queue, topic = named = [
            declare(world, k, f"in-{account_id}", **spec) for k in NAMED_KINDS
        ]
        ends = {"topicRef": topic.ref, "queueRef": queue.ref, "rawMessageDelivery": True}
        subscription = declare(world, "Subscription", account_id, **ends, **spec)
        for thing in ready(*named, subscription):
            thing.account, thing.region = account_id, region
            assert (thing.status["accountID"], thing.status["region"]) == (account_id, region)
        assert all(thing.exists() for thing in named)
        assert not any(resource(world, k, f"in-{account_id}").exists() for k in NAMED_KINDS)
        topic.put("hello")
        assert queue.drain() == ["hello"]
        things += [*named, subscription]
    delete(*things)
    assert not any(thing.exists() for thing in things if thing.kind in NAMED_KINDS)
    for call in world.aws_calls(service="s3", where=lambda c: c.operation != "CreateBucket"):
        assert call.headers["x-amz-expected-bucket-owner"] in call.target


def test_a_queue_subscribes_to_a_topic_of_another_account(world):
    holder = account(world, roleARN=role(world, PROD))
    statement = {"Effect": "Allow", "Principal": {"AWS": PROD}, "Action": "sns:Subscribe"}
    topic = declare(world, "Topic", policy={"Statement": [statement | {"Resource": "$(arn)"}]})
    queue = declare(world, "Queue", **using(holder))
    queue.account = PROD
    ends = {"topicRef": topic.ref, "queueRef": queue.ref, "rawMessageDelivery": True}
    subscription = declare(world, "Subscription", **ends, **using(holder)).ready()
    assert queue.senders() == {topic.arn}
    delete(subscription)
    assert topic.subscriptions() == []


@pytest.mark.parametrize("count", [30, pytest.param(2000, marks=pytest.mark.soak)])
def test_many_objects_that_use_one_role_cause_one_assume_role(world, count):
    way_in = {"roleARN": role(world, PROD), "externalID": "open-sesame"}
    holders = [account(world, hint, **way_in) for hint in ("first", "second")]
    queues = [declare(world, "Queue", f"q{n}", **using(holders[n % 2])) for n in range(count)]
    reconcile(*ready(*queues)[:3])
    (call,) = world.aws_calls("AssumeRole")
    assert call.params["RoleArn"] == way_in["roleARN"]
    assert call.params["ExternalId"] == "open-sesame"
    assert call.params["RoleSessionName"] == "setpoint-test"


def test_a_role_that_cannot_be_assumed_stalls_the_account_and_its_users_only(world):
    refusal = ("AccessDenied", 403, "Not authorized with external ID open-sesame")
    with world.aws_proxy.on("AssumeRole").reject(*refusal):
        holder = account(world, roleARN=role(world, PROD), externalID="open-sesame")
        queue = declare(world, "Queue", **using(holder))
        assert "trust policy" in holder.stalled("AccessDenied")
        queue.stalled("AccessDenied")
        declare(world, "Queue", "unaffected").ready()
    assert "open-sesame" not in str([holder.status, queue.status, world.controller.output()])
    ready(holder.edit(externalID="corrected"), queue)


def test_the_account_named_default_applies_and_a_missing_one_is_awaited(world):
    missing = world.name("missing")
    waiting = declare(world, "Queue", "waiting", accountRef={"name": missing}, **NO_POLLING)
    assert missing in waiting.waiting("WaitingForReference")
    assert world.aws_calls() == []
    account(world, name="default", roleARN=role(world, PROD)).ready()
    account(world, "missing", roleARN=role(world, TEST))
    assert declare(world, "Queue").ready().status["accountID"] == PROD
    assert waiting.ready().status["accountID"] == TEST


def test_a_namespace_that_is_not_admitted_causes_no_call_until_its_labels_match(world):
    prod = [{"key": "env", "operator": "In", "values": ["prod"]}]
    holder = account(world, namespaceSelector={"matchLabels": {"a": "b"}, "matchExpressions": prod})
    label(world, world.namespace, a="b", env="test")
    by_arn = {"topicARN": handle(world, "Topic").arn, "queueRef": handle(world, "Queue").ref}
    things = [declare(world, kind, **using(holder)) for kind in NAMED_KINDS]
    things.append(declare(world, "Subscription", **using(holder, **by_arn)))
    observer = declare(world, "Queue", "observer", **using(holder, mode="Observe"))
    for thing in (*things, observer):
        assert world.namespace in thing.stalled("NotAllowed")
    delete(observer)
    assert world.aws_calls() == []

    label(world, world.namespace, env="prod")
    ready(*things)
    holder.edit(namespaceSelector={"matchLabels": {"env": "other"}})
    for thing in things:
        thing.stalled("NotAllowed")
    since, subscription = world.mark(), things.pop()
    for thing in things:
        thing.delete().until(lambda status: "delete" in str(status["steps"]))
    things[0].edit(deletionPolicy="Retain").gone()
    assert world.aws_calls(since=since) == []
    delete(subscription)  # That only takes access away, so it does not wait.
    holder.edit(namespaceSelector={})
    delete(*things)
    assert leftovers(world) == [things[0].aws_name]


def test_the_prefix_is_in_default_names_and_required_of_others(world):
    holder, prefix = account(world, namePrefix="acme-{namespace}-"), f"acme-{world.namespace}-"
    for kind in NAMED_KINDS:
        default = declare(world, kind, **using(holder))
        explicit = declare(world, kind, "explicit", **using(holder, name=f"{prefix}mine"))
        outside = declare(world, kind, "outside", **using(holder, name=world.name("outside")))
        assert default.ready().status["name"] == prefix + default.name
        assert explicit.ready().exists()
        assert prefix in outside.stalled("NotAllowed")
        assert outside.calls() == []


def test_only_adoptable_names_are_adopted_or_observed_and_none_is_created(world):
    holder = account(world, namePrefix="{namespace}-")
    legacy, prefixed = f"legacy-{world.namespace}-a", f"{world.namespace}-b"
    things = []
    for kind in NAMED_KINDS:
        for n, (name, how) in enumerate(
            [(legacy, {"adopt": True}), (prefixed, {"mode": "Observe"})]
        ):
            thing = handle(world, kind, f"wish-{n}")
            thing.aws_name = name
            things.append(thing.create().apply(**using(holder, name=name, **how)))
    absent = declare(
        world, "Queue", **using(holder, name=f"legacy-{world.namespace}-new", adopt=True)
    )
    for thing in (*things, absent):
        thing.stalled("NotAllowed")
    assert world.aws_writes() == []
    holder.edit(adoptableNames=["legacy-{namespace}-*", prefixed])
    ready(*things)
    absent.reconcile().stalled("NotFound")
    assert not absent.exists()


def test_the_accounts_tags_are_on_every_resource_and_a_spec_cannot_override_them(world):
    holder = account(world, tags={"cost-center": "42", "tier": "gold"})
    spec = using(holder, tags={"cost-center": "0", "team": "shop"}, unmanaged=["tags.tier"])
    things = ready(*[declare(world, kind, **spec) for kind in NAMED_KINDS])
    for tags in ({"cost-center": "42", "tier": "gold"}, {"cost-center": "43", "tier": "tin"}):
        holder.edit(tags=tags)
        expected = [tags | {"team": "shop"}] * 3
        eventually(lambda expected=expected: [thing.own_tags() for thing in things] == expected)
    ready(*[thing.edit(unmanaged=None) for thing in things])
    holder.edit(tags=None)
    expected = [{"cost-center": "0", "team": "shop"}] * 3
    eventually(lambda: [thing.own_tags() for thing in things] == expected)


def test_the_default_deletion_policy_yields_to_the_spec_and_to_adoption(world):
    keeps = account(world, "keeps", defaultDeletionPolicy="Retain")
    purges = account(world, "purges", defaultDeletionPolicy="Purge", adoptableNames=["*"])
    things = ready(
        declare(world, "Bucket", "kept", **using(keeps)),
        declare(world, "Bucket", "overridden", **using(keeps, deletionPolicy="Purge")),
        declare(world, "Bucket", "purged", **using(purges)),
        handle(world, "Bucket", "adopted").create().apply(**using(purges, adopt=True)),
    )
    for thing in things:
        thing.put()
    delete(*things)
    assert [thing.exists() for thing in things] == [True, False, False, True]


def test_a_paused_account_stops_every_call_for_its_objects(world):
    holder = account(world)
    *kept, doomed = things = one_of_each(world, **using(holder))
    holder.ready().annotate(PAUSED, "true")
    for thing in (holder, *things):
        assert holder.name in thing.has("Degraded", "Paused")
    since = world.mark()
    doomed.delete().waiting("Deleting")
    kept[1].edit(delaySeconds=7).waiting("Updating")
    assert world.aws_calls(since=since) == []
    holder.annotate(PAUSED, None)
    doomed.gone()
    assert kept[1].ready().setting() == 7
    for thing in (holder, *kept):
        thing.until(lambda status: len(status["conditions"]) == 1)


def test_an_account_waits_for_its_last_user_who_may_move_to_an_equal_account(world):
    old, new = (account(world, hint, roleARN=role(world, PROD)).ready() for hint in ("old", "new"))
    moves, goes = ready(*[declare(world, "Topic", h, **using(old)) for h in ("moves", "goes")])
    moves.account = goes.account = PROD
    assert goes.name in old.delete().waiting("InUse")
    moves.edit(accountRef=new.ref, **first_value("Topic")).ready()
    assert moves.writes() == ["CreateTopic", "SetTopicAttributes"]
    delete(goes)
    old.gone()
    delete(new, moves)
    assert not goes.exists() and not moves.exists()


def test_an_account_goes_as_soon_as_its_last_user_has_moved(new_world):
    world = new_world(interval=3600, namespace=None)
    old, new = (account(world, hint).ready() for hint in ("old", "new"))
    topic = declare(world, "Topic", **using(old)).ready()
    old.delete().waiting("InUse")
    topic.edit(accountRef=new.ref)
    old.gone()


def test_a_change_that_is_written_and_then_taken_back_during_a_crash_is_undone(new_world):
    world = new_world(interval=3600)
    holder = account(world, tags={"tier": "gold"})
    queue = declare(world, "Queue", **using(holder)).ready()
    with world.aws_proxy.on("TagQueue").hold_reply():
        holder.edit(tags={"tier": "lead"})
        eventually(lambda: queue.own_tags() == {"tier": "lead"})
        world.controller.kill()
    holder.edit(tags={"tier": "gold"})
    world.controller.start()
    eventually(lambda: queue.own_tags() == {"tier": "gold"})
    assert "lastDrift" not in queue.ready().status


def test_a_default_account_that_comes_later_renames_and_moves_nothing(world):
    things = one_of_each(world, deletionPolicy="Purge", **NO_POLLING)
    since = world.mark()
    account(world, name="default", namePrefix="acme-", region="eu-west-1").ready()
    for thing in reconcile(*things):
        assert thing.ready().status["account"] == "default"
    assert world.aws_writes(since=since) == []
    delete(*things)
    assert leftovers(world) == []


def test_more_tags_than_aws_allows_between_account_and_spec_are_invalid(world):
    holder = account(world, tags={f"a{n}": "" for n in range(30)})
    tags = {f"b{n}": "" for n in range(19)}
    for kind in NAMED_KINDS:
        assert "tags" in declare(world, kind, **using(holder, tags=tags)).stalled("InvalidSpec")
