"""Each plan is applied, and the real controller must make exactly the changes that it showed."""

import random

import pytest

from setpoint.crds.base import PAUSED
from setpoint.providers.aws.grants import without_grants
from setpoint.providers.aws.registry import PROVIDERS
from setpoint.providers.aws.sns.topic_settings import default_policy
from setpoint.providers.policy.comparison import same_policy
from tests.harness.waiting import eventually
from tests.providers.cli.support import holdings, manifest, plan

DENY_HTTP = {
    "Version": "2012-10-17",
    "Statement": [
        {
            "Effect": "Deny",
            "Principal": "*",
            "Action": "sqs:*",
            "Resource": "$(arn)",
            "Condition": {"Bool": {"aws:SecureTransport": False}},
        }
    ],
}
# A first filter writes the default scope, since SNS hides the old one. No read shows that change.
HIDDEN_SCOPE = "filterPolicyScope", None, "MessageAttributes"
DEFAULTS = {kind: {s.name: s.default for s in p.settings} for kind, p in PROVIDERS.items()}


def units(seen):
    """A resource in a plan's terms."""
    found = dict(seen.settings) | {f"tags.{key}": value for key, value in seen.tags.items()}
    if "policy" in found:
        own = without_grants(found["policy"])
        is_default = ":sns:" in seen.arn and same_policy(own, default_policy(seen.arn))
        found["policy"] = {} if is_default else own
    if "filterPolicyScope" in found:
        found["filterPolicyScope"] = found["filterPolicyScope"] or "MessageAttributes"
    for notification in found.get("notifications", ()):
        notification.pop("id", None)
    return found | {f"grants.{sender}": sender for sender in seen.grants}


def planned(entry):
    found = {}
    for change in entry["changes"]:
        if (change["field"], change["old"], change["new"]) == HIDDEN_SCOPE:
            continue
        sender = f".{change['old'] or change['new']}" if change["field"] == "grants" else ""
        found[change["field"] + sender] = change["new"]
    return found


def same(unit, one, other):
    return same_policy(one, other) if unit == "policy" else one == other


class Repository:
    """Plans each commit with the cluster and without, then applies it and compares."""

    def __init__(self, world, setpoint):
        self.world, self.setpoint, self.objects = world, setpoint, {}
        self.prefix = world.name("p") + "-"

    def ref(self, name):
        return {"name": self.prefix + name}

    def commit(self, may_be_idle=False, **edits):
        """An edit is a kind and a spec, or None to remove the object. Returns the actions."""
        world, old = self.world, self.objects
        new = old | {
            self.prefix + name: edit and world.manifest(edit[0], self.prefix + name, edit[1])
            for name, edit in edits.items()
        }
        self.objects = new = {name: one for name, one in new.items() if one}
        cluster = ("--kubeconfig", world.control_plane.kubeconfig)
        status, entries = plan(self.setpoint, new.values(), base=old.values())
        assert plan(self.setpoint, new.values(), *cluster, base=old.values()) == (status, entries)
        assert status == 2 or (may_be_idle and status == 0), entries

        before, since = holdings(world.aws, self.prefix), world.mark()
        arns = {name: world.status(one["kind"], name)["arn"] for name, one in old.items()}
        for name in old.keys() - new.keys():
            world.delete(old[name]["kind"], name)
        for name, one in new.items():
            world.apply(one["kind"], name, one["spec"])
        for name in old.keys() - new.keys():
            world.gone(old[name]["kind"], name)
        now = {name: world.ready(one["kind"], name)["status"]["arn"] for name, one in new.items()}
        eventually(lambda: self._compare(entries, before, arns, now), "the planned changes")

        touched = {now.get(n) or arns[n] for n, e in entries.items() if e["action"] != "none"}
        for call in world.aws_writes(since=since):
            assert any(call.target in arn.split(":") for arn in touched), call
        assert plan(self.setpoint, new.values(), *cluster)[0] == 0
        return {
            name.removeprefix(self.prefix): entry["action"]
            for name, entry in entries.items()
            if entry["action"] != "none"
        }

    def _compare(self, entries, before, old_arns, new_arns):
        after = holdings(self.world.aws, self.prefix)

        def doing(*actions):
            return {name for name, entry in entries.items() if entry["action"] in actions}

        made, deleted = doing("create", "replace"), doing("delete", "replace")
        assert after.keys() - before.keys() == {new_arns[name] for name in made}
        assert before.keys() - after.keys() == {old_arns[name] for name in deleted}
        for name, arn in new_arns.items():
            entry, now = entries[name], units(after[arn])
            was = DEFAULTS[entry["kind"]] if name in made else units(before[arn])
            changed = {u for u in was.keys() | now.keys() if not same(u, was.get(u), now.get(u))}
            claimed = {u for u in changed if u.startswith("tags.setpoint.dev/")}
            is_claimed = name in doing("create", "adopt") and entry["kind"] != "Subscription"
            assert bool(claimed) == is_claimed, name
            assert changed - claimed == planned(entry).keys(), name
            for unit, value in planned(entry).items():
                assert same(unit, value, now.get(unit)), (name, unit)
        return True


@pytest.fixture
def repository(world, setpoint):
    return Repository(world, setpoint)


def test_a_bucket_and_its_queue_from_creation_to_removal(repository):
    ref, created = repository.ref, ["s3:ObjectCreated:*"]
    assert repository.commit(
        logs=("Bucket", {}),
        dead=("Queue", {"messageRetentionSeconds": 1209600}),
        events=(
            "Queue",
            {"delaySeconds": 5, "deadLetter": {"queueRef": ref("dead")}, "policy": DENY_HTTP},
        ),
        uploads=(
            "Bucket",
            {
                "versioning": True,
                "tags": {"team": "a", "tier": "1"},
                "logging": {"bucketRef": ref("logs"), "prefix": "u/"},
                "notifications": [{"events": created, "queueRef": ref("events")}],
            },
        ),
    ) == dict.fromkeys(("logs", "dead", "events", "uploads"), "create")

    # Dropped fields are reset, and both grants go although their holders' specs do not ask for it.
    rule = {"id": "tidy", "expiration": {"days": 30}}
    assert repository.commit(
        dead=None,
        events=("Queue", {"visibilityTimeoutSeconds": 90, "policy": DENY_HTTP}),
        uploads=("Bucket", {"tags": {"team": "b"}, "lifecycleRules": [rule]}),
    ) == {"logs": "change", "dead": "delete", "events": "change", "uploads": "change"}


def test_a_subscription_that_is_adopted_into_moved_and_removed(repository, aws):
    ref = repository.ref
    aws.sqs.create_queue(QueueName=ref("old")["name"], Attributes={"DelaySeconds": "9"})
    subscribed = {"topicRef": ref("orders"), "filterPolicy": {"type": ["paid"]}}
    assert repository.commit(
        orders=("Topic", {"displayName": "Orders"}),
        old=("Queue", {"adopt": True, "receiveWaitSeconds": 20}),
        new=("Queue", {}),
        feed=("Subscription", subscribed | {"queueRef": ref("old")}),
    ) == {"orders": "create", "old": "adopt", "new": "create", "feed": "create"}

    moved = subscribed | {"queueRef": ref("new"), "rawMessageDelivery": True}
    assert repository.commit(feed=("Subscription", moved)) == {
        "feed": "replace",
        "old": "change",
        "new": "change",
    }
    assert repository.commit(feed=None, orders=None, old=None) == {
        "feed": "delete",
        "orders": "delete",
        "old": "retain",
        "new": "change",
    }


def generated_commit(chance, ref, present):
    """Edits that leave every reference resolvable and every resource deletable."""

    def some(**choices):
        return {
            name: chance.choice(values) for name, values in choices.items() if chance.random() < 0.5
        }

    wanted = {name for name in ("one", "two", "news", "files", "feed") if chance.random() < 0.75}
    queues = sorted(wanted & {"one", "two"})
    tags = [{"a": "1"}, {"a": "2", "b": "1"}]
    specs = {
        name: ("Queue", some(tags=tags, delaySeconds=[1, 2], policy=["", DENY_HTTP]))
        for name in queues
    }
    specs["news"] = ("Topic", some(tags=tags, displayName=["A", "B"]))
    specs["files"] = ("Bucket", some(tags=tags, versioning=[True, False], eventBridge=[True]))
    if len(queues) == 2:
        specs["one"][1].update(some(deadLetter=[{"queueRef": ref("two")}]))
    if queues:
        queue = {"queueRef": ref(chance.choice(queues))}
        specs["files"][1].update(some(notifications=[[queue | {"events": ["s3:ObjectCreated:*"]}]]))
    if queues and "news" in wanted:
        settings = some(rawMessageDelivery=[True], filterPolicy=[{"a": ["1"]}, {"a": ["2"]}])
        ends = {"topicRef": ref("news"), "queueRef": ref(chance.choice(queues))}
        specs["feed"] = ("Subscription", ends | settings)
    purged = {"deletionPolicy": "Purge"}
    edits = {name: (kind, spec | purged) for name, (kind, spec) in specs.items() if name in wanted}
    return dict.fromkeys(present) | edits


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.soak) for n in range(1, 25))]
)
def test_a_generated_history(repository, seed):
    chance, present, actions = random.Random(seed), (), set()
    for _ in range(4):
        edits = generated_commit(chance, repository.ref, present)
        actions.update(repository.commit(may_be_idle=True, **edits).values())
        present = [name for name, edit in edits.items() if edit]
    assert "create" in actions
    assert len(actions) > 1


def plan_removal(world, setpoint, found):
    """The plan for taking one of the cluster's objects out of Git."""
    kind, metadata = found["kind"], found["metadata"]
    base = [world.manifest(kind, metadata["name"], found["spec"])]
    status, entries = plan(setpoint, [], "--kubeconfig", world.control_plane.kubeconfig, base=base)
    return status, entries.get(metadata["name"], {"action": "none"})["action"]


@pytest.mark.parametrize(
    "trouble", ["points at a queue that cannot receive", "has a refused duplicate"]
)
def test_a_subscription_that_will_be_unsubscribed_is_not_called_harmless(world, setpoint, trouble):
    news, inbox, sealed, feed = map(world.name, ("news", "inbox", "sealed", "feed"))
    world.apply("Topic", news, {"allowedNamespaces": ["*"]})
    world.apply("Queue", inbox)
    spec = {"topicRef": {"name": news, "namespace": world.namespace}, "queueRef": {"name": inbox}}
    world.apply("Subscription", feed, spec)
    arn = world.ready("Subscription", feed)["status"]["arn"]
    if "duplicate" in trouble:
        other, account = world.add_namespace("other"), world.name("fenced")
        world.apply("Account", account, {"namespaceSelector": {}})
        ends = {"protocol": "sqs", "endpoint": world.status("Queue", inbox)["arn"]}
        copy = ends | {"topicRef": spec["topicRef"], "accountRef": {"name": account}}
        world.apply("Subscription", "copy", copy, namespace=other)
        world.condition("Subscription", "copy", "Stalled", "NotAllowed", namespace=other)
    else:
        world.apply("Queue", sealed, {"encryption": {"type": "KMS", "kmsKeyID": "alias/aws/sqs"}})
        world.apply("Subscription", feed, spec | {"queueRef": {"name": sealed}})
        world.condition("Subscription", feed, "Stalled", "Unsupported")

    assert plan_removal(world, setpoint, world.get("Subscription", feed)) == (2, "delete")
    world.delete("Subscription", feed)
    world.gone("Subscription", feed)
    assert [call.params["SubscriptionArn"] for call in world.aws_writes("Unsubscribe")] == [arn]


def test_an_account_is_not_held_by_an_object_that_it_does_not_admit(world, setpoint):
    account, queue = world.name("closed"), world.name("outsider")
    world.apply("Account", account, {"namespaceSelector": {"matchLabels": {"no": "one"}}})
    world.apply("Queue", queue, {"accountRef": {"name": account}})
    world.condition("Queue", queue, "Stalled", "NotAllowed")
    assert plan_removal(world, setpoint, world.ready("Account", account)) == (0, "none")
    world.delete("Account", account)
    world.gone("Account", account)


def test_each_refusal_is_the_controllers(world, setpoint, aws):
    name = world.name
    aws.sqs.create_queue(QueueName=name("unowned"))
    aws.sqs.create_queue(QueueName=name("theirs"), tags={"setpoint.dev/owner": "other/a/b"})
    aws.client("s3", account="111122223333").create_bucket(Bucket=name("taken"))
    specs = {
        name("unowned"): ("Queue", {}),
        name("theirs"): ("Queue", {"adopt": True}),
        name("taken"): ("Bucket", {}),
        name("absent"): ("Topic", {"mode": "Observe"}),
        name("dangling"): ("Queue", {"deadLetter": {"queueRef": {"name": "nowhere"}}}),
        name("homeless"): ("Queue", {"accountRef": {"name": "nobody"}}),
    }
    status, entries = plan(setpoint, [world.manifest(k, n, s) for n, (k, s) in specs.items()])
    assert status == 1
    for object_name, (kind, spec) in specs.items():
        world.apply(kind, object_name, spec)
    for object_name, (kind, _) in specs.items():
        [problem] = entries[object_name]["problems"]
        world.condition(kind, object_name, "Ready", problem["reason"], status="False")


def test_the_cluster_supplies_status_accounts_and_neighbours(world, setpoint, aws):
    queue, bucket, account = world.name("inbox"), world.name("drop"), world.name("team")
    role = "arn:aws:iam::111122223333:role/setpoint"
    terms = {"roleARN": role, "namespaceSelector": {}, "namePrefix": "t-", "tags": {"cost": "42"}}
    world.apply("Account", account, terms)
    there = {"accountRef": {"name": account}}
    world.apply("Queue", queue, there | {"delaySeconds": 7})
    world.ready("Queue", queue)
    cluster = ("--kubeconfig", world.control_plane.kubeconfig)

    status, entries = plan(setpoint, [world.manifest("Queue", queue, there)], *cluster)
    assert (status, entries[queue]["resource"]) == (2, f"t-{queue}")
    assert entries[queue]["accountID"] == "111122223333"
    assert entries[queue]["changes"] == [
        {"field": "delaySeconds", "action": "reset", "old": 7, "new": 0, "risk": None}
    ]

    notification = {"events": ["s3:ObjectCreated:*"], "queueRef": {"name": queue}}
    sender = world.manifest("Bucket", bucket, there | {"notifications": [notification]})
    _, entries = plan(setpoint, [sender], *cluster)
    assert planned(entries[bucket])["tags.cost"] == "42"
    assert entries[queue]["source"] is None
    assert [c["new"] for c in entries[queue]["changes"]] == [f"arn:aws:s3:::t-{bucket}"]

    world.annotate("Queue", queue, "setpoint.dev/paused", "true")
    status, entries = plan(setpoint, [world.manifest("Queue", queue, there)], *cluster)
    assert (status, planned(entries[queue])) == (2, {"delaySeconds": 0})
    assert "paused" in entries[queue]["notes"][0]


def test_under_another_cluster_name_an_object_is_not_its_own_rival(world, setpoint):
    name = world.name("queue")
    world.apply("Queue", name)
    world.ready("Queue", name)
    flags = ("--kubeconfig", world.control_plane.kubeconfig, "-n", world.namespace)
    flags += ("--cluster-name", "other")

    _, entries = plan(setpoint, [manifest("Queue", name)], *flags)
    assert "Check --cluster-name" in entries[name]["problems"][0]["message"]
    taking = manifest("Queue", name, adoptFrom=f"test/{world.namespace}/{name}")
    assert plan(setpoint, [taking], *flags)[1][name]["action"] == "adopt"


@pytest.mark.parametrize(("paused_by", "stays"), [("git", False), ("hand", True)])
def test_a_pause_goes_with_the_manifest_that_server_side_apply_took_it_from(
    world, setpoint, paused_by, stays
):
    name = world.name("queue")
    old, new = (world.manifest("Queue", name, {"delaySeconds": seconds}) for seconds in (1, 2))
    world.kube.apply(old)
    world.ready("Queue", name)
    pause = {"annotations": {PAUSED: "true"}}
    if paused_by == "git":
        world.kube.apply(old | {"metadata": old["metadata"] | pause})
    else:
        world.kube.patch("Queue", name, {"metadata": pause}, old["metadata"]["namespace"])
    _, entries = plan(setpoint, [new], "--kubeconfig", world.control_plane.kubeconfig)
    assert entries[name]["action"] == "change"
    assert any("is paused" in note for note in entries[name]["notes"]) == stays
