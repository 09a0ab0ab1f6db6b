"""`plan` shows every removal, and every edit that weakens a guard."""

import json

import pytest

from setpoint.controller.cli.plan.entries import entries_for
from setpoint.controller.cli.plan.render import as_json, as_lines
from setpoint.controller.cli.plan.result import Plan
from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.offline.manifests.reader import read
from setpoint.controller.offline.scene import files_of
from setpoint.crds.base import PAUSED
from setpoint.providers.state import Risk
from tests.engine.rules.policies import OUTSIDER
from tests.providers.cli.support import arn, manifest, write

OPENS, LOSES = Risk.OPENS_ACCESS, Risk.LOSES_DATA
NO_DELAY_NAMED = {"defaultDeletionDelaySeconds": None}
SHOP = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}


def account(name="default", **spec):
    return manifest("Account", name, **{"namespaceSelector": {}} | NO_DELAY_NAMED | spec)


@pytest.fixture(params=["base", "cluster"])
def plan(request, memory_sim, tmp_path):
    """Applies the first list of manifests, and plans the second against the base or the cluster."""
    sim = memory_sim

    def files(manifests):
        return files_of(read([write(tmp_path / "all.yaml", manifests)]), "shop")

    async def run(old, new, elsewhere=(), prepare=None):
        for one in (one for one in (*elsewhere, *old) if one["kind"] != "Namespace"):
            unsaid = NO_DELAY_NAMED if one["kind"] == "Account" else {}
            await sim.apply(one["kind"], one["metadata"]["name"], unsaid | one["spec"])
            await sim.run()
        if prepare:
            await prepare()
        stored = {key: sim.store.get(key) for key in sim.store.keys()}  # noqa: SIM118
        live = stored if run.has_cluster else None
        found = await entries_for(files(new), files(old), live, sim.options, sim.cloud.overlay)
        made = Plan("test", None, True, *found)
        assert as_json(made)
        return made

    run.has_cluster = request.param == "cluster"
    return run


def marked(made):
    return {(e.key.name, c.field): c.risk for e in made.entries for c in e.changes}


RULES = {
    "denyPublicAccess": True,
    "trustedAccounts": [],
    "regions": ["us-east-1"],
    "encryption": "CustomerKey",
    "requiredTags": ["team"],
    "maxObjectLockDays": 30,
    "subscriptionProtocols": ["sqs"],
}
IDENTITY = {
    "permissionsBoundaryARN": "arn:aws:iam::123456789012:policy/a",
    "podIdentity": {"clusterName": "prod"},
}
GRANTABLE = [{"actions": ["dynamodb:*"], "resources": ["*"]}]
DENY = {"Statement": [{"Effect": "Deny", "Principal": "*", "Action": "sqs:*", "Resource": "*"}]}
# From the stricter to the weaker. The other way round, a plan shows no change.
ACCOUNT_EDITS = {
    "defaultDeletionPolicy": (
        {"defaultDeletionPolicy": "Retain"},
        {"defaultDeletionPolicy": "Purge"},
        LOSES,
    ),
    "defaultDeletionDelaySeconds": ({}, {"defaultDeletionDelaySeconds": 60}, LOSES),
    "adoptableNames": ({"adoptableNames": ["old-*"]}, {"adoptableNames": ["*"]}, OPENS),
    "namespaceSelector": ({"namespaceSelector": {"matchLabels": {"a": "b"}}}, {}, OPENS),
    "rules.enforcement": ({"rules": RULES}, {"rules": RULES | {"enforcement": "Warn"}}, OPENS),
    "rules.exemptNamespaces": ({}, {"rules": {"exemptNamespaces": ["a"]}}, OPENS),
    "rules.denyOtherNamespaces": ({}, {"rules": {"denyOtherNamespaces": False}}, OPENS),
    "rules.trustedAccounts": (
        {"rules": RULES},
        {"rules": RULES | {"trustedAccounts": [OUTSIDER]}},
        OPENS,
    ),
    "rules.encryption": ({"rules": RULES}, {"rules": RULES | {"encryption": "Required"}}, OPENS),
    "workloadIdentity.grantable": (
        {"workloadIdentity": IDENTITY},
        {"workloadIdentity": IDENTITY | {"grantable": GRANTABLE}},
        OPENS,
    ),
    "defaults.bucket.versioning": ({"defaults": {"bucket": {"versioning": True}}}, {}, LOSES),
    "defaults.queue.policy": ({"defaults": {"queue": {"policy": DENY}}}, {}, OPENS),
    "defaults.topic.archiveRetentionDays": (
        {"defaults": {"topic": {"archiveRetentionDays": 7}}},
        {},
        LOSES,
    ),
    "defaults.topic.encryption": (
        {"defaults": {"topic": {"encryption": {"kmsKeyID": "alias/a"}}}},
        {},
        OPENS,
    ),
}


@pytest.mark.parametrize("field", ACCOUNT_EDITS)
async def test_a_weaker_account_is_a_marked_change(plan, field):
    strict, weak, risk = ACCOUNT_EDITS[field]
    made = await plan([account(**strict)], [account(**weak)])
    assert (marked(made), made.exit_status) == ({("default", field): risk}, 2)
    assert (await plan([account(**weak)], [account(**strict)])).exit_status == 0


async def test_dropping_the_rules_marks_each(plan):
    made = await plan([account(rules=RULES)], [account()])
    assert marked(made) == {("default", f"rules.{rule}"): OPENS for rule in RULES}
    assert "~     rules.denyPublicAccess (reset): true → (none)  [OPENS ACCESS]" in as_lines(made)


async def test_another_role_and_a_new_account_open_access(plan):
    role = f"arn:aws:iam::{OUTSIDER}:role/admin"
    made = await plan([account()], [account(roleARN=role), account("second")])
    found = [(one.key.name, one.action, one.risks) for one in made.entries]
    assert found == [("default", "change", [OPENS]), ("second", "create", [OPENS])]


OBJECT_EDITS = [
    ("Bucket", {"deletionPolicy": "Retain"}, {"deletionPolicy": "Purge"}, "deletionPolicy", LOSES),
    ("Bucket", {"deletionPolicy": "Retain"}, {}, "deletionPolicy", LOSES),
    ("Key", {}, {"deletionPolicy": "Purge"}, "deletionPolicy", LOSES),
    ("Key", {}, {"pendingWindowDays": 7}, "pendingWindowDays", LOSES),
    ("Queue", {}, {"deletionDelaySeconds": 0}, "deletionDelaySeconds", LOSES),
    ("Queue", {}, {"unmanaged": ["policy"]}, "unmanaged", OPENS),
    ("Queue", {}, {"mode": "Observe"}, "mode", OPENS),
    (
        "Topic",
        {"allowedNamespaces": ["a-b"]},
        {"allowedNamespaces": ["a-*"]},
        "allowedNamespaces",
        OPENS,
    ),
    ("Topic", {"otherSubscriptions": "Report"}, {}, "otherSubscriptions", OPENS),
]


@pytest.mark.parametrize(("kind", "strict", "weak", "field", "risk"), OBJECT_EDITS, ids=str)
async def test_a_weaker_object_is_a_marked_change(plan, kind, strict, weak, field, risk):
    old, new = ([account(), manifest(kind, "thing", **spec)] for spec in (strict, weak))
    made = await plan(old, new)
    assert (marked(made), made.exit_status) == ({("thing", field): risk}, 2)
    if field != "mode":  # To manage it again is to be able to delete it.
        may_unsubscribe = field == "allowedNamespaces" and not plan.has_cluster
        assert (await plan(new, old)).exit_status == (2 if may_unsubscribe else 0)


@pytest.mark.parametrize("name", ["news", "renamed"])
async def test_admitting_fewer_loses_data_unless_a_cluster_shows_no_subscriber(plan, name):
    old = manifest("Topic", "news", allowedNamespaces=["billing", "audit"])
    new = manifest("Topic", name, allowedNamespaces=["audit"], renamedFrom="news")
    risk = marked(await plan([account(), old], [account(), new])).get((name, "allowedNamespaces"))
    assert risk == (None if plan.has_cluster else LOSES)


async def test_the_revert_of_a_rename_opens_nothing(plan):
    old = manifest("Topic", "renamed", allowedNamespaces=["billing"], renamedFrom="news")
    new = manifest("Topic", "news", allowedNamespaces=["billing"])
    made = await plan([account(), old], [account(), new])
    assert (made.entries[0].action, made.entries[0].risks) == ("adopt", [])


@pytest.mark.parametrize(("kind", "warns"), [("Key", False), ("Queue", True)])
async def test_a_rename_warns_only_of_a_deletion_that_can_happen(plan, kind, warns):
    old, new = manifest(kind, "old"), manifest(kind, "new", renamedFrom="old")
    no_delay = account(defaultDeletionDelaySeconds=0)
    made = await plan([no_delay, old], [no_delay, new])
    assert ("before its successor" in as_json(made)) == warns


async def test_a_target_outside_the_files_gets_a_note_unless_the_cluster_was_read(plan):
    user = manifest("Queue", "work", deadLetter={"queueRef": {"name": "dead"}})
    made = await plan([account()], [account(), user])
    assert any("lack Queue/shop/dead" in note for note in made.notes) != plan.has_cluster
    made = await plan([account(), manifest("Queue", "dead")], [account(), user])
    assert not any("lack" in note for note in made.notes)


def only_for_one_role(kind):
    action, resource = {"Key": ("kms:*", "*"), "Topic": ("sns:Publish", "$(arn)")}[kind]
    role = {"AWS": "arn:aws:iam::123456789012:role/app"}
    statement = {"Effect": "Allow", "Principal": role, "Action": action, "Resource": resource}
    return {"policy": {"Statement": [statement]}}


@pytest.mark.parametrize("kind", ["Key", "Topic"])
async def test_going_back_to_the_policy_that_aws_gives_opens_access(plan, kind):
    old = manifest(kind, "thing", **only_for_one_role(kind))
    made = await plan([account(), old], [account(), manifest(kind, "thing")])
    assert marked(made) == {("thing", "policy"): OPENS}


@pytest.mark.parametrize("kind", ["Key", "Topic"])
async def test_dropping_a_default_policy_for_the_one_that_aws_gives_opens_access(plan, kind):
    made = await plan([account(defaults={kind.lower(): only_for_one_role(kind)})], [account()])
    assert marked(made) == {("default", f"defaults.{kind.lower()}.policy"): OPENS}


async def test_a_rename_does_not_hide_a_bolder_policy(plan):
    old = manifest("Queue", "old", deletionPolicy="Retain")
    new = manifest("Queue", "new", renamedFrom="old", deletionPolicy="Purge")
    made = await plan([account(), old], [account(), new])
    assert marked(made)["new", "deletionPolicy"] == LOSES


async def test_a_label_that_an_account_selects_opens_access(plan):
    prod = account("prod", namespaceSelector={"matchLabels": {"env": "prod"}})
    labelled = SHOP | {"metadata": {"name": "shop", "labels": {"env": "prod"}}}
    made = await plan([account(), prod, SHOP], [account(), prod, labelled])
    assert marked(made) == {("shop", "accounts"): OPENS}


@pytest.mark.parametrize("by_kubectl", [True, False])
async def test_a_label_that_leaves_a_namespaces_manifest_shows_without_a_base(
    memory_sim, tmp_path, by_kubectl
):
    sim, prod = memory_sim, account(namespaceSelector={"matchLabels": {"env": "prod"}})
    metadata = {"labels": {"env": "prod"}}
    applied = {
        "kubectl.kubernetes.io/last-applied-configuration": json.dumps({"metadata": metadata})
    }
    patch = {"metadata": metadata | {"annotations": applied if by_kubectl else {}}}
    await sim.cluster.patch(ObjectKey("Namespace", "", "shop"), patch)
    await sim.apply("Account", "default", prod["spec"])
    await sim.apply("Queue", "q")
    await sim.run()
    live = {key: sim.store.get(key) for key in sim.store.keys()}  # noqa: SIM118
    files = files_of(read([write(tmp_path / "a.yaml", [SHOP, manifest("Queue", "q")])]), "shop")
    entries, notes = await entries_for(files, None, live, sim.options, sim.cloud.overlay)
    refused = [entry.key.name for entry in entries if entry.problems]
    assert refused == (["q"] if by_kubectl else [])
    assert any("only by labels" in note for note in notes) != by_kubectl


async def test_a_receiver_that_gets_no_more_is_marked(plan):
    hook = {"protocol": "lambda", "endpoint": arn("lambda", "function:f")}
    events = [{"events": ["s3:ObjectCreated:*"], "topicARN": arn("sns", "news")}]
    kept = [account(), manifest("Topic", "news")]
    subscription = manifest("Subscription", "s", topicRef={"name": "news"}, **hook)
    old = [*kept, subscription, manifest("Bucket", "files", notifications=events)]
    made = await plan(old, [*kept, manifest("Bucket", "files")])
    found = {one.key.name: (one.action, one.risks) for one in made.entries if one.changes_aws}
    assert found == {"s": ("delete", [LOSES]), "files": ("change", [LOSES])}


FULL = manifest("Bucket", "data", deletionPolicy="Purge")


async def test_a_removal_whose_account_is_not_among_the_files_is_never_silent(plan):
    prefixed, stays = account(namePrefix="{namespace}--"), manifest("Queue", "stays")
    made = await plan([FULL, stays], [stays], elsewhere=[prefixed])
    [entry] = (one for one in made.entries if one.key.name == "data")
    if plan.has_cluster:
        assert (entry.action, entry.resource, entry.risks) == ("delete", "shop--data", [LOSES])
    else:
        assert (entry.action, made.exit_status) == ("refuse", 1)
        assert "The files have no Account default" in made.notes[0]


async def test_a_removal_is_an_error_if_an_invalid_base_leaves_the_name_unknown(plan, memory_sim):
    broken = manifest("Bucket", "data", deletionPolicy="Purge", versioning="maybe")
    made = await plan([account(), broken], [account()], elsewhere=[account(), FULL])
    assert made.exit_status == (2 if plan.has_cluster else 1)


async def test_removing_the_last_object_of_a_namespace_deletes_its_resource(plan):
    [entry] = (await plan([account(), FULL], [account()])).entries
    assert (entry.action, entry.risks, entry.problems) == ("delete", [LOSES], [])


async def test_removing_a_namespace_removes_every_object_in_it(plan):
    unlisted = manifest("Queue", "unlisted")
    made = await plan([account(), SHOP, FULL], [account(), FULL], elsewhere=[account(), unlisted])
    found = {one.key.name: (one.action, one.risks) for one in made.entries}
    known = {"shop": ("delete", [LOSES]), "data": ("delete", [LOSES])}
    assert found == known | ({"unlisted": ("delete", [])} if plan.has_cluster else {})
    assert made.exit_status == 2


async def test_removing_a_paused_object_shows_what_resuming_will_do(plan, memory_sim):
    async def pause():
        patch = {"metadata": {"annotations": {PAUSED: "true"}}}
        await memory_sim.cluster.patch(memory_sim.key("Bucket", "data"), patch)

    paused = FULL | {"metadata": {"name": "data", "annotations": {PAUSED: "true"}}}
    [entry] = (await plan([account(), paused], [account()], prepare=pause)).entries
    assert (entry.action, entry.risks) == ("delete", [LOSES])


@pytest.mark.parametrize("pauser", [("Queue", "work"), ("Account", "default")])
async def test_an_edit_during_a_pause_shows_what_resuming_will_do(plan, memory_sim, pauser):
    async def pause():
        await memory_sim.annotate(*pauser, PAUSED, "true")

    def files(seconds):
        found = [account(), manifest("Queue", "work", messageRetentionSeconds=seconds)]
        for one in (one for one in found if one["kind"] == pauser[0]):
            one["metadata"]["annotations"] = {PAUSED: "true"}
        return found

    assert (await plan(files(600), files(600), prepare=pause)).exit_status == 0
    [entry] = (await plan(files(600), files(60))).entries
    assert (entry.action, entry.risks) == ("change", [LOSES])
    assert f"{memory_sim.key(*pauser)} is paused. What is shown happens after" in entry.notes[-1]


async def test_an_accounts_edit_shows_on_a_paused_object(plan, memory_sim):
    async def pause():
        await memory_sim.annotate("Queue", "work", PAUSED, "true")

    queue = manifest("Queue", "work")
    queue["metadata"]["annotations"] = {PAUSED: "true"}
    made = await plan([account(), queue], [account(tags={"cost": "42"}), queue], prepare=pause)
    assert ("work", "tags.cost") in marked(made)


async def test_a_removal_under_a_wrong_cluster_name_is_an_error(memory_sim, tmp_path):
    await memory_sim.apply("Bucket", "data", FULL["spec"])
    await memory_sim.run()
    await memory_sim.start(cluster_name="typo")
    old, new = (
        files_of(read([write(tmp_path / "all.yaml", manifests)]), "shop")
        for manifests in ([account(), FULL], [account()])
    )
    [entry], _ = await entries_for(new, old, None, memory_sim.options, memory_sim.cloud.overlay)
    assert "Check --cluster-name" in str(entry.problems[0])


@pytest.mark.parametrize(
    "spec", [{}, {"namespaceSelector": "all"}, {"namespaceSelector": {}, "defaults": "none"}]
)
async def test_a_change_may_remove_an_account_that_was_never_valid(memory_sim, tmp_path, spec):
    def files(*manifests):
        return files_of(read([write(tmp_path / "all.yaml", manifests)]), "shop")

    users = (
        manifest("Topic", "news"),
        manifest("Subscription", "mail", topicRef={"name": "news"}, queueRef={"name": "inbox"}),
    )
    old, new = files(account() | {"spec": spec}, *users), files(*users)
    entries, _ = await entries_for(new, old, None, memory_sim.options, memory_sim.cloud.overlay)
    problems = [str(problem) for entry in entries for problem in entry.problems]
    assert problems and all("Account default does not exist" in problem for problem in problems)
