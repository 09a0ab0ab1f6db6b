"""The controller, `plan` and `validate` give one verdict, in the same words."""

import json
from pathlib import Path

import pytest
import yaml

from setpoint.controller.cli.plan import render
from setpoint.controller.cli.plan.entries import entries_for
from setpoint.controller.cli.plan.result import Plan
from setpoint.controller.cli.validate.checks import check_all
from setpoint.controller.offline.manifests.reader import read
from setpoint.controller.offline.scene import files_of
from setpoint.crds.base import API_VERSION
from setpoint.crds.generate import ROOT
from setpoint.crds.kinds import KINDS
from setpoint.providers.state import Risk
from tests.engine.conftest import _seeded_and_quiet, memory_sim  # noqa: F401
from tests.engine.rules.cases import ACCOUNT, CASES, OUTSIDE_KEY, arn, lock, notifying, subscription
from tests.engine.rules.policies import OUTSIDER, OWN, allow, policy
from tests.engine.rules.support import judge
from tests.harness.accounts import is_supplied


@pytest.fixture
def sim(memory_sim):  # noqa: F811
    return memory_sim


@pytest.fixture
def files(tmp_path):
    def write(*objects):
        documents = [
            {
                "apiVersion": API_VERSION,
                "kind": kind,
                "metadata": _metadata(kind, name),
                "spec": spec,
            }
            for kind, name, spec in objects
        ]
        (file := tmp_path / "all.yaml").write_text(
            yaml.safe_dump_all(json.loads(json.dumps(documents)))
        )
        return read([file])

    return write


def _metadata(kind, name):
    namespace, _, name = name.rpartition("/")
    return {"name": name} | ({"namespace": namespace or "shop"} if KINDS[kind].namespaced else {})


async def plan(sim, reading):
    """Against the simulation's cluster and cloud."""
    store = sim.manager._cache.store
    live = {key: store.get(key) for key in store.keys()}  # noqa: SIM118
    files = files_of(reading, "shop")
    live = {key: raw for key, raw in live.items() if not (key in files and is_supplied(raw))}
    found = await entries_for(files, {}, live, sim.options, sim.cloud.overlay)
    entries = [entry for entry in found[0] if entry.key.namespace]
    return Plan("test", "a cluster", False, entries, found[1])


@pytest.mark.parametrize(
    ("kind", "spec", "expected", "enforcement"),
    [*((*case, "Deny") for case in CASES), *((*case, "Warn") for case in CASES if case[2])],
)
async def test_a_new_object(sim, files, kind, spec, expected, enforcement):
    account = ACCOUNT | {"rules": ACCOUNT["rules"] | {"enforcement": enforcement}}
    reading = files(("Account", "default", account), (kind, "thing", spec))
    offline = [
        one for one in await check_all(reading, "shop", None) if one.message.startswith("Rule ")
    ]
    (planned,) = (await plan(sim, reading)).entries
    await sim.apply("Account", "default", account)
    await sim.apply(kind, "thing", spec)
    await sim.run()
    obj = await sim.get(kind, "thing")
    broken = obj.status.get("brokenRules", [])

    assert {one["rule"]: one["field"] for one in broken} == expected
    assert planned.broken_rules == broken
    assert {one.message.split()[1]: one.field[1] for one in offline} == expected
    for one in (one for one in broken if one["foundIn"] == "Spec"):
        assert any(problem.message.startswith(one["message"]) for problem in offline)
    assert "secret" not in json.dumps(obj.status)
    if expected and enforcement == "Deny":
        assert (obj.reason("Stalled"), sim.writes()) == ("NotAllowed", [])
        assert list(map(str, planned.problems)) == [await sim.message(kind, "thing")]
    else:
        assert obj.ready
        assert obj.reason("Degraded") == ("RuleBroken" if expected else None)
        assert not planned.problems
        assert all(problem.is_warning for problem in offline)


@pytest.mark.parametrize(
    ("kind", "encryption", "passes"),
    [
        ("Bucket", {}, False),
        ("Bucket", {"algorithm": "aws:kms"}, False),
        ("Bucket", {"algorithm": "aws:kms", "kmsKeyID": arn("kms", OWN, "alias/aws/s3")}, False),
        ("Bucket", {"algorithm": "aws:kms", "kmsKeyID": "alias/shop"}, True),
        ("Queue", {"type": "SQS"}, False),
        ("Queue", {"type": "KMS", "kmsKeyID": "alias/aws/sqs"}, False),
        ("Queue", {"type": "KMS", "kmsKeyID": arn("kms", OWN, "key/1")}, True),
        ("Topic", {"kmsKeyID": "alias/aws/sns"}, False),
        ("Topic", {"kmsKeyID": "alias/shop"}, True),
    ],
)
def test_a_customer_key(kind, encryption, passes):
    found = judge(kind, encryption="CustomerKey").breaches_in_spec({"encryption": encryption}, {})
    assert (found == []) == passes


async def test_validate_points_at_the_line(files):
    statements = policy(allow({"AWS": OWN}), allow({"AWS": OUTSIDER}))
    reading = files(("Account", "default", ACCOUNT), ("Queue", "work", {"policy": statements}))
    (problem,) = await check_all(reading, "shop", None)
    assert not problem.is_warning
    assert problem.message == (
        "Rule trustedAccounts of Account default is broken: spec.policy.Statement[1] admits "
        f"account {OUTSIDER}. Remove it, or ask the Account's owner to trust that account."
    )
    lines = Path(problem.file).read_text().splitlines()  # noqa: ASYNC240
    assert lines[problem.line - 1].strip() == "- Action: sqs:*"
    assert OUTSIDER in lines[problem.line + 2]


async def test_validate_only_warns_of_what_the_files_cannot_show(files):
    account = {key: value for key, value in ACCOUNT.items() if key != "roleARN"}
    account["adoptableNames"] = ["*"]
    reading = files(
        ("Account", "default", account),
        ("Queue", "maybe-our-account", {"policy": policy(allow({"AWS": OWN}))}),
        ("Topic", "maybe-encrypted", {"adopt": True}),
        ("Topic", "only-observed", {"mode": "Observe", "encryption": {}}),
    )
    found = [
        one for one in await check_all(reading, "shop", None) if one.message.startswith("Rule ")
    ]
    assert {one.name: one.is_warning for one in found} == {
        "maybe-our-account": True,
        "maybe-encrypted": True,
    }


@pytest.mark.parametrize(("admitted", "expected"), [([], ["a", "b"]), (["sh*"], ["b"])])
async def test_another_namespaces_resource_is_known_by_its_object(sim, files, admitted, expected):
    account = {key: value for key, value in ACCOUNT.items() if key != "namePrefix"}
    account["rules"] = {"denyOtherNamespaces": True}
    theirs = [
        ("Topic", "billing/news", {"allowedNamespaces": admitted}),
        ("Queue", "billing/in", {}),
    ]
    ours = [
        ("Bucket", "aaa", notifying(topicARN=arn("sns", OWN, "news"))),
        ("Queue", "bbb", {"deadLetter": {"queueARN": arn("sqs", OWN, "in")}}),
        ("Bucket", "ccc", notifying(queueARN=arn("sqs", OUTSIDER, "in"))),
    ]
    for in_order in (theirs + ours, ours + theirs):
        reading = files(("Account", "default", account), *in_order)
        assert [problem.name[0] for problem in await check_all(reading, "shop", None)] == expected

    await sim.add_namespace("billing")
    await sim.apply("Account", "default", account)
    for kind, name, spec in (*theirs, *ours):
        await sim.apply(kind, name.rpartition("/")[2], spec, namespace=name.rpartition("/")[0])
        await sim.run()
    assert [n[0] for kind, n, _ in ours if await sim.state(kind, n) == "NotAllowed"] == expected


async def test_a_plan_of_an_account_lists_what_would_change_or_break(sim, files):
    await sim.apply("Account", "default", namespaceSelector={})
    await sim.apply("Bucket", "plain")
    await sim.apply("Bucket", "versioned", versioning=True)
    await sim.apply("Queue", "open", encryption={"type": "None"}, messageRetentionSeconds=60)
    await sim.apply("Queue", "long")
    await sim.apply("Topic", "bare")
    await sim.run()
    defaults = {"bucket": {"versioning": True}, "queue": {"messageRetentionSeconds": 60}}
    account = {"namespaceSelector": {}, "defaults": defaults, "rules": {"encryption": "Required"}}
    found = await plan(sim, files(("Account", "default", account)))
    assert {entry.key.name: entry.action for entry in found.entries} == {
        "plain": "change",
        "open": "refuse",
        "long": "none",
        "bare": "none",
    }
    text = "\n".join(render.as_lines(found))
    assert "RuleBroken: Rule encryption of Account default is broken: in AWS, encryption" in text
    assert "a default for messageRetentionSeconds that could lose data" in text
    assert "2 objects would break a rule." in text


OPENS, LOSES = [Risk.OPENS_ACCESS], [Risk.LOSES_DATA]
KMS = {"algorithm": "aws:kms", "kmsKeyID": "alias/shop"}
OUR_TOPIC = arn("sns", "123456789012", "news")


@pytest.mark.parametrize(
    ("kind", "before", "after", "risks"),
    [
        ("Queue", None, {}, []),
        ("Queue", None, {"encryption": {"type": "None"}}, OPENS),
        ("Queue", {}, {"encryption": {"type": "None"}}, OPENS),
        ("Queue", {"encryption": {"type": "None"}}, {"encryption": {"type": "SQS"}}, []),
        ("Queue", {}, {"encryption": {"type": "KMS", "kmsKeyID": OUTSIDE_KEY}}, OPENS),
        ("Queue", {}, {"encryption": {"type": "KMS", "kmsKeyID": "alias/shop"}}, []),
        ("Topic", {"encryption": {"kmsKeyID": "alias/shop"}}, {}, OPENS),
        ("Bucket", {"encryption": KMS}, {"encryption": {}}, OPENS),
        ("Bucket", {}, notifying(queueARN=arn("sqs", OUTSIDER, "a")), OPENS),
        ("Bucket", {}, notifying(queueARN=arn("sqs", "123456789012", "a")), []),
        (
            "Bucket",
            notifying(queueARN=arn("sqs", OUTSIDER, "a")),
            notifying(queueARN=arn("sqs", OUTSIDER, "b")),
            OPENS,
        ),
        (
            "Bucket",
            notifying(queueARN=arn("sqs", OUTSIDER, "a")),
            notifying(queueARN=arn("sqs", OUTSIDER, "a"), prefix="a/"),
            [],
        ),
        ("Bucket", lock(retentionDays=30), lock(retentionDays=7), LOSES),
        ("Bucket", lock(retentionDays=30), lock(retentionDays=30, mode="GOVERNANCE"), LOSES),
        ("Subscription", None, subscription("sqs", arn("sqs", OUTSIDER, "a"), OUR_TOPIC), OPENS),
        ("Subscription", None, subscription("https", "https://secret.example", OUR_TOPIC), OPENS),
        ("Subscription", None, subscription("sqs", arn("sqs", "123456789012", "a"), OUR_TOPIC), []),
    ],
)
async def test_a_plan_marks_what_leaves_or_weakens_without_rules(
    sim, files, kind, before, after, risks
):
    if before is not None:
        await sim.apply(kind, "thing", before)
        await sim.run()
    (entry,) = (await plan(sim, files((kind, "thing", after)))).entries
    assert (entry.changes_aws, entry.risks) == (True, risks)
    assert "secret" not in " ".join(entry.notes)


async def test_a_plan_marks_a_namespace_that_is_newly_admitted(sim, files):
    await sim.apply("Topic", "news", allowedNamespaces=["a", "b"])
    await sim.run()
    for admitted, risks in (["a"], []), (["a", "*"], OPENS):
        (entry,) = (
            await plan(sim, files(("Topic", "news", {"allowedNamespaces": admitted})))
        ).entries
        assert (entry.risks, entry.worth_showing) == (risks, bool(risks))


async def test_validate_takes_an_account_as_the_cluster_lists_it(tmp_path):
    spec = {"namespaceSelector": {}, "rules": {"trustedAccounts": []}}
    metadata = {"name": "default", "uid": "1", "resourceVersion": "1", "generation": 1}
    account = {"kind": "Account", "metadata": metadata, "spec": spec, "status": {"accountID": OWN}}
    queues = [
        {
            "kind": "Queue",
            "metadata": {"name": f"q{to}"},
            "spec": {"policy": policy(allow({"AWS": to}))},
        }
        for to in (OWN, OUTSIDER)
    ]
    items = [{"apiVersion": API_VERSION} | one for one in (account, *queues)]
    (file := tmp_path / "a.json").write_text(
        json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
    )
    (problem,) = await check_all(read([file]), "shop", None)
    assert (problem.name, problem.is_warning) == (f"q{OUTSIDER}", False)


async def test_a_plan_shows_whom_a_topic_would_unsubscribe(sim, files):
    await sim.apply("Topic", "news")
    kept = subscription("sqs", arn("sqs", OUTSIDER, "a"), OUR_TOPIC) | {"deletionPolicy": "Retain"}
    await sim.apply("Subscription", "kept", kept)
    await sim.run()
    stray = (await sim.get("Subscription", "kept")).ownership.arn
    await sim.delete("Subscription", "kept")
    await sim.run()
    (entry,) = (await plan(sim, files(("Topic", "news", {"otherSubscriptions": "Remove"})))).entries
    assert [(one.action, one.old, one.risk) for one in entry.changes] == [
        ("withdraw", stray, *LOSES)
    ]


async def test_the_platform_example_keeps_its_own_rules(sim):
    reading = read([ROOT / "examples" / "platform"])
    assert await check_all(reading, "default", None) == []
    entries = (await plan(sim, reading)).entries
    assert {(e.action, len(e.problems), len(e.broken_rules)) for e in entries} == {("create", 0, 0)}
