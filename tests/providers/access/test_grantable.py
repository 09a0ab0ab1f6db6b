"""An Access reaches what Setpoint does not manage, as far as the Account's `grantable` says."""

import json

import pytest

from setpoint.controller.cli.doctor.workloads import check_boundary
from setpoint.crds.base import PAUSED
from tests.harness.iam import printed_policy
from tests.providers.access.platform import ACCOUNT_ID, allow
from tests.providers.cli.support import manifest, write

LAKE = "arn:aws:s3:::company-lake"
TABLES = f"arn:aws:dynamodb:us-east-1:{ACCOUNT_ID}:table"
QUEUES = f"arn:aws:sqs:us-east-1:{ACCOUNT_ID}"
GRANTABLE = [
    {"actions": ["s3:Get*", "s3:List*"], "resources": [LAKE, f"{LAKE}/*"]},
    {"actions": ["dynamodb:*"], "resources": ["arn:aws:dynamodb:*:*:table/{namespace}--*"]},
    {"actions": ["sqs:*", "iam:*", "sts:*", "s3:Put*"], "resources": ["*"]},
]


def actions(names, *resources):
    return {"actions": names.split(), "resources": list(resources)}


async def granted(platform):
    return platform.granted((await platform.get("Access", "worker")).ownership.name)


async def test_entries_inside_grantable_are_granted_until_it_is_taken_away(platform):
    await platform.offer(grantable=GRANTABLE)
    table = f"arn:aws:dynamodb:$(region):$(accountID):table/{platform.namespace}--orders"
    entries = [
        {"bucketARN": LAKE, "prefix": "shop/", "to": ["read"]},
        actions("dynamodb:GetItem dynamodb:Put*", table),
    ]
    await platform.ready("Access", "worker", allow=entries)
    rights, orders = await granted(platform), f"{TABLES}/{platform.namespace}--orders"
    assert rights.keys() == {LAKE, f"{LAKE}/shop/*", orders}
    assert rights[orders] == {"dynamodb:GetItem", "dynamodb:Put*"}

    await platform.offer(grantable=GRANTABLE[1:])
    await platform.run(0)
    assert (await granted(platform)).keys() == {orders}
    assert await platform.state("Access", "worker") == "NotAllowed"


async def test_a_refused_entry_names_its_cure_and_costs_no_other_right(platform):
    await platform.offer(grantable=GRANTABLE)
    work = await platform.ready("Queue", "work")
    own = f"{TABLES}/{platform.namespace}--orders"
    refused = [
        ({"bucketARN": LAKE, "to": ["delete"]}, "{actions: [s3:DeleteObject], resources: ["),
        (actions("dynamodb:GetItem", f"{TABLES}/other--orders"), "workloadIdentity.grantable"),
        (actions("dynamodb:GetItem", f"{TABLES}/*"), "workloadIdentity.grantable"),
        (actions("dynamodb:GetItem s3:GetObject", own, f"{LAKE}/a"), "workloadIdentity.grantable"),
        (actions("iam:PutRolePolicy", "*"), "above their boundary"),
        (actions("sts:AssumeRole", "*"), "above their boundary"),
        (actions("sqs:ReceiveMessage", "*"), "another team's resource"),
        (actions("sqs:ReceiveMessage", f"{QUEUES}:pay-*"), "another team's resource"),
        (actions("sqs:ReceiveMessage", "arn:aws:sqs:*:*:orders"), "another team's resource"),
        (actions("s3:PutObject", "arn:aws:s3:::pay*/a"), "another team's resource"),
        (actions("s3:PutObject", "arn:aws:s3:::pay-$(region)/a"), "Spell out the name"),
    ]
    for entry, cure in refused:
        reason, message = await platform.outcome(allow=[allow("Queue", "work", "send"), entry])
        assert (reason, message[:14]) == ("NotAllowed", "spec.allow[1]:") and cure in message, entry
        assert (await granted(platform)).keys() == {work.arn}


async def test_a_namespace_gets_no_pattern_that_lies_inside_anothers(platform):
    await platform.offer(grantable=GRANTABLE)
    platform.namespace = f"pay--{platform.suffix}"
    await platform.add_namespace(platform.namespace)
    entry = actions("dynamodb:GetItem", f"{TABLES}/{platform.namespace}--orders")
    assert (await platform.outcome(allow=[entry]))[0] == "NotAllowed"


@pytest.mark.parametrize("form", ["queueARN", "actions"])
async def test_an_arn_is_no_way_around_an_owners_consent(platform, form):
    await platform.offer(grantable=GRANTABLE)
    shop, pay = platform.namespace, f"pay-{platform.suffix}"
    arn = f"{QUEUES}:{pay}-orders"
    entry = {"queueARN": arn, "to": ["consume"]} if form == "queueARN" else actions("sqs:*", arn)
    role = await platform.ready("Access", "worker", allow=[entry])
    assert platform.granted(role.name).keys() == {arn}

    await platform.add_namespace(pay)
    platform.namespace = pay
    await platform.apply("Queue", "orders", deletionDelaySeconds=3600)
    await platform.run(1)
    assert platform.granted(role.name) == {}
    await platform.delete("Queue", "orders")  # It is the owner's while its deletion is pending.
    await platform.run(1)
    assert platform.granted(role.name) == {}
    platform.namespace = shop
    assert "sharedWith" in await platform.message("Access", "worker")


@pytest.mark.parametrize("edit", [{}, {"allow": []}])
async def test_a_pause_keeps_no_right_on_what_another_team_then_owns(platform, edit):
    await platform.offer(grantable=GRANTABLE)
    pay = f"pay-{platform.suffix}"
    arns = [f"{QUEUES}:{pay}-orders", f"{QUEUES}:nobodys"]
    entries = [{"queueARN": arn, "to": ["consume"]} for arn in arns]
    role = await platform.ready("Access", "worker", allow=entries)
    await platform.patch("Access", "worker", {"metadata": {"annotations": {PAUSED: "true"}}})
    await platform.patch("Access", "worker", {"spec": edit})
    await platform.run(1)
    await platform.add_namespace(pay)
    with platform.within(pay):
        await platform.apply("Queue", "orders")
    await platform.run(5)
    assert platform.granted(role.name).keys() == {arns[1]}


async def test_only_a_pattern_that_spells_out_another_teams_prefix_offers_its_names(platform):
    account = {"namePrefix": "{namespace}-", "adoptableNames": []}
    await platform.offer(account=account, grantable=GRANTABLE)
    retained, elsewhere = f"{QUEUES}:pay-orders", "arn:aws:sqs:us-east-1:444455556666:pay-orders"
    free = {elsewhere, f"{QUEUES}:nobodys", f"{QUEUES}:{platform.namespace}-own"}
    entries = [{"queueARN": arn, "to": ["consume"]} for arn in (retained, *sorted(free))]
    reason, message = await platform.outcome(allow=entries)
    assert reason == "NotAllowed" and "allow[0]: pay-orders has another namespace's" in message
    assert (await granted(platform)).keys() == free

    offered = [*GRANTABLE, actions("sqs:*", f"{QUEUES}:pay-*")]
    await platform.offer(account=account, grantable=offered)
    await platform.run(5)
    assert (await granted(platform)).keys() == {retained, *free}

    await platform.patch("Access", "worker", {"metadata": {"annotations": {PAUSED: "true"}}})
    await platform.offer(account=account, grantable=GRANTABLE)
    await platform.run(5)
    assert (await granted(platform)).keys() == free


WIDE = [actions("kms:* s3:* sns:* sqs:*", "*")]


async def retained_by_another_team(platform, kind):
    """Returns an entry for it. Its name has no prefix, so only its tags tell."""
    verb = {"Key": "decrypt", "Bucket": "read", "Queue": "consume", "Topic": "publish"}[kind]
    pay = await platform.add_namespace(f"pay-{platform.suffix}")
    await platform.offer(grantable=WIDE)
    await platform.apply("Account", "flat", namespaceSelector={})
    name, spec = f"old{platform.suffix}", {"accountRef": {"name": "flat"}}
    with platform.within(pay):
        arn = (await platform.ready(kind, name, spec, deletionPolicy="Retain")).arn
        assert await platform.remove(kind, name) == "Gone"
    return arn, {f"{kind.lower()}ARN": arn, "to": [verb]}


@pytest.mark.parametrize("kind", ["Key", "Bucket", "Queue", "Topic"])
async def test_what_another_team_has_retained_is_granted_only_if_it_is_spelled_out(platform, kind):
    arn, entry = await retained_by_another_team(platform, kind)
    reason, message = await platform.outcome(allow=[entry])
    assert (reason, await granted(platform)) == ("NotAllowed", {})
    assert "another namespace's prefix or tags" in message

    offered = [*WIDE, WIDE[0] | {"resources": [arn, f"{arn}/*"]}]
    await platform.offer(grantable=offered)
    await platform.run(5)
    assert arn in await granted(platform)


async def test_a_key_that_was_shared_is_not_kept_by_its_arn_once_it_is_retained(platform):
    await platform.offer(grantable=WIDE)
    pay = await platform.add_namespace(f"pay-{platform.suffix}")
    share = {"namespaces": [platform.namespace], "to": ["decrypt"]}
    with platform.within(pay):
        arn = (await platform.ready("Key", "secret", sharedWith=[share])).arn
    entries = [allow("Key", "secret", "decrypt", namespace=pay), {"keyARN": arn, "to": ["decrypt"]}]
    await platform.outcome(allow=entries)
    assert arn in await granted(platform)
    with platform.within(pay):
        assert await platform.remove("Key", "secret") == "Gone"
    assert await granted(platform) == {}


async def test_a_key_whose_tags_cannot_be_read_gains_no_right_and_loses_none(platform):
    theirs, entry = await retained_by_another_team(platform, "Key")
    nobodys = platform.kms.create_key()["KeyMetadata"]["Arn"]
    entries = [{"keyARN": nobodys, "to": ["decrypt"]}]
    await platform.ready("Access", "worker", allow=entries)
    platform.calls.clear()
    await platform.start(interval=60)
    await platform.run(120)
    operations = {call.operation for call in platform.calls}
    assert "GetRole" in operations and "DescribeKey" not in operations

    platform.fail("DescribeKey", "reject", times=999)
    assert (await platform.outcome(allow=[*entries, entry]))[0] == "Retrying"
    assert (await granted(platform)).keys() == {nobodys}
    platform.faults.clear()
    await platform.run(120)
    assert await platform.state("Access", "worker") == "NotAllowed"
    assert theirs not in await granted(platform)


async def test_an_arn_that_is_no_bucket_queue_topic_or_key_is_granted_as_it_is(platform):
    await platform.offer(grantable=WIDE)
    place = f"us-east-1:{ACCOUNT_ID}"
    entries = [
        actions("s3:GetObject", f"arn:aws:s3:{place}:accesspoint/lake/object/*"),
        actions("kms:UpdateAlias", f"arn:aws:kms:{place}:alias/nobodys"),
        actions("sns:Unsubscribe", f"arn:aws:sns:{place}:nobodys:1234"),
    ]
    await platform.ready("Access", "worker", allow=entries)
    assert len(await granted(platform)) == len(entries)


async def test_an_own_resource_can_have_an_action_that_no_verb_has(platform):
    await platform.offer(grantable=GRANTABLE)
    objects = f"{(await platform.ready('Bucket', 'data')).arn}/*"
    await platform.ready("Access", "worker", allow=[actions("s3:PutObjectLegalHold", objects)])
    assert await granted(platform) == {objects: {"s3:PutObjectLegalHold"}}


def test_the_printed_boundary_covers_an_accounts_grantable_but_never_iam(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    identity = {
        "permissionsBoundaryARN": f"arn:aws:iam::{ACCOUNT_ID}:policy/workloads",
        "podIdentity": {"clusterName": "prod"},
        "grantable": GRANTABLE,
    }
    account = manifest("Account", "default", namespaceSelector={}, workloadIdentity=identity)
    file = tmp_path / write("account.yaml", [account])
    printed = printed_policy("--workload-boundary", f"--account={file}")
    tables = {"Action": ["dynamodb:*"], "Resource": ["arn:aws:dynamodb:*:*:table/*--*"]}
    assert {"Effect": "Allow"} | tables in printed["Statement"]
    assert '"iam:' not in json.dumps(printed) and '"sts:' not in json.dumps(printed)


async def test_doctor_names_the_actions_that_a_boundary_lacks(platform):
    async def finding(document):
        version = {"PolicyDocument": json.dumps(document), "SetAsDefault": True}
        platform.iam.create_policy_version(PolicyArn=platform.boundary, **version)
        (found,) = await check_boundary(await platform.get("Account", "default"), platform.cloud)
        return f"{found.verdict} {found.text}"

    await platform.kill()
    printed = printed_policy("--workload-boundary")
    assert (await finding(printed)).startswith("ok")
    older = json.loads(json.dumps(printed).replace("sqs:PurgeQueue", "sqs:GetQueueUrl"))
    older["Statement"].append({"Effect": "Deny", "Action": "s3:DeleteObjectV*", "Resource": "*"})
    assert "lacks s3:DeleteObjectVersion, sqs:PurgeQueue, so" in await finding(older)
    await platform.offer(grantable=GRANTABLE[1:2])
    assert "lacks dynamodb:*, so" in await finding(printed)
