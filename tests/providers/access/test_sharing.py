"""A right on another namespace's resource exists only while both sides say so."""

import pytest

from setpoint.controller.engine.lifecycle.rights import LONGEST_WITHOUT_OWNER_SECONDS
from setpoint.crds.base import PAUSED
from tests.engine.simulation import DAY
from tests.engine.test_plan_edges import planned
from tests.providers.access.platform import allow


@pytest.fixture
async def hub(platform):
    """The name of a second namespace."""
    return await platform.add_namespace(f"hub-{platform.suffix}")


async def offer(platform, hub, *verbs, kind="Queue", name="audit", prefix=None, **spec):
    """Applies an object in the hub. It is shared with the test's namespace, if there are verbs."""
    share = {"namespaces": ["shop-*"], "to": list(verbs)} | ({"prefix": prefix} if prefix else {})
    with platform.within(hub):
        return await platform.ready(kind, name, spec, sharedWith=[share] if verbs else [])


async def shared_queue(platform, hub, **spec):
    """Returns the hub's queue, the team's own, and a role that sends to both."""
    audit, own = await offer(platform, hub, "send", **spec), await platform.ready("Queue", "own")
    entries = [allow("Queue", "audit", "send", namespace=hub), allow("Queue", "own", "send")]
    return audit, own, await platform.ready("Access", "worker", allow=entries)


async def accessed_by(platform, hub):
    return (await platform.get("Queue", "audit", hub)).status.get("accessedBy", [])


async def test_only_the_users_role_is_written_and_it_covers_the_owners_key(platform, hub):
    with platform.within(hub):
        await platform.ready("Key", "data")
    audit = await offer(platform, hub, "send", encryption={"keyRef": {"name": "data"}})
    platform.sent.clear()
    entries = [allow("Queue", "audit", "send", namespace=hub)]
    role = await platform.ready("Access", "worker", allow=entries, output={"configMap": "env"})
    assert {service for service, *_ in platform.sent} <= {"iam", "eks", "sts"}
    assert (platform.pod(role).sends(audit), platform.pod(role).receives(audit)) == (True, False)
    assert (await platform.config_map("env"))["AUDIT_QUEUE_URL"] == audit.url
    user = {"access": f"{platform.namespace}/worker", "to": ["send"]}
    assert await accessed_by(platform, hub) == [user]


async def test_the_refusal_is_the_same_whether_or_not_the_target_exists(platform, hub):
    own = await platform.ready("Queue", "own")
    entries = [
        allow("Queue", "audit", "send", "consume", namespace=hub),
        allow("Queue", "own", "send"),
    ]
    spec = {"allow": entries, "output": {"configMap": "env"}}
    without = await platform.outcome(**spec)
    await offer(platform, hub, "send")
    assert await platform.outcome(**spec) == without
    assert without[0] == "NotAllowed"
    assert f"{{namespaces: [{platform.namespace}], to: [send, consume]}}" in without[1]
    role = (await platform.get("Access", "worker")).ownership
    assert platform.granted(role.name).keys() == {own.arn}


@pytest.mark.parametrize(
    ("prefix", "allowed"), [("exports/", True), ("exports/eu/", True), ("exp", False), ("", False)]
)
async def test_an_entry_must_stay_within_the_shared_prefix(platform, hub, prefix, allowed):
    lake = await offer(platform, hub, "write", kind="Bucket", name="lake", prefix="exports/")
    await platform.outcome(allow=[allow("Bucket", "lake", "write", namespace=hub, prefix=prefix)])
    role = (await platform.get("Access", "worker")).ownership
    assert platform.pod(role).writes(lake, "exports/eu/a") == allowed
    assert not platform.pod(role).writes(lake, "private")


async def pause(platform):
    await platform.annotate("Access", "worker", PAUSED, "true")


async def break_the_spec(platform):
    await platform.patch("Access", "worker", {"spec": {"allow": "all"}})


async def name_a_missing_account(platform):
    await platform.patch("Access", "worker", {"spec": {"accountRef": {"name": "none"}}})


async def misspell_the_target(platform):
    first, second = (await platform.get("Access", "worker")).spec["allow"]
    first["queueRef"] = {"name": "nothing"}
    await platform.apply("Access", "worker", allow=[first, second])


async def delete_it_while_paused(platform):
    await pause(platform)
    await platform.delete("Access", "worker")


async def come_back_without_status(platform):
    spec = (await platform.get("Access", "worker")).spec
    await platform.lose("Access", "worker")
    await platform.apply("Access", "worker", spec)


async def force_its_deletion(platform):
    await pause(platform)
    await platform.delete("Access", "worker")
    await platform.patch("Access", "worker", {"metadata": {"finalizers": None}})


async def force_its_deletion_and_come_back_paused(platform):
    await force_its_deletion(platform)
    await platform.apply("Access", "worker")
    await pause(platform)


async def force_its_deletion_and_pause_that_until_overdue(platform):
    await force_its_deletion(platform)
    await platform.run(0)
    (pending,) = await platform.pending()
    await platform.annotate("PendingDeletion", pending.key.name, PAUSED, "true")
    await platform.run(LONGEST_WITHOUT_OWNER_SECONDS + 1)


async def do_nothing(platform):
    pass


EVASIONS = [
    do_nothing,
    pause,
    break_the_spec,
    name_a_missing_account,
    misspell_the_target,
    delete_it_while_paused,
    come_back_without_status,
]
FORCED = [
    force_its_deletion,
    force_its_deletion_and_come_back_paused,
    force_its_deletion_and_pause_that_until_overdue,
]


@pytest.mark.parametrize("evade", EVASIONS + FORCED)
async def test_nothing_that_the_user_does_keeps_a_right_whose_consent_is_gone(platform, hub, evade):
    audit, own, role = await shared_queue(platform, hub)
    await evade(platform)
    await platform.settle()
    assert (platform.pod(role).sends(audit), len(await accessed_by(platform, hub))) == (True, 1)
    await platform.patch("Queue", "audit", {"spec": {"sharedWith": None}}, hub)
    await platform.run(0)
    assert (platform.pod(role).sends(audit), platform.pod(role).sends(own)) == (False, True)
    await platform.settle()
    assert await accessed_by(platform, hub) == []


@pytest.mark.parametrize("evade", EVASIONS)
async def test_nothing_that_a_team_does_keeps_rights_once_its_account_shuts_it_out(
    platform, hub, evade
):
    audit, own, role = await shared_queue(platform, hub)
    await evade(platform)
    await platform.settle()
    await platform.offer(account={"namespaceSelector": {"matchLabels": {"admitted": "yes"}}})
    await platform.run(0)
    if await platform.get("Access", "worker"):
        assert await platform.state("Access", "worker") == "NotAllowed"
        assert not (platform.pod(role).sends(audit) or platform.pod(role).sends(own))
        assert await platform.remove("Access", "worker") == "Gone"
    assert (platform.role(role.name), platform.associations()) == (None, [])


async def test_a_team_that_is_admitted_again_has_its_rights_back_with_no_restart(platform):
    work, shared = await platform.ready("Queue", "work"), platform.new_policy("shared-a")
    spec = {"allow": [allow("Queue", "work", "send")], "policyARNs": [shared]}
    role = await platform.ready("Access", "worker", spec)
    before = platform.role(role.name), platform.associations()
    await platform.offer(account={"namespaceSelector": {"matchLabels": {"admitted": "yes"}}})
    await platform.settle()
    assert (platform.role(role.name)["attached"], platform.pod(role).sends(work)) == ([], False)
    await platform.offer()
    await platform.settle()
    assert (platform.role(role.name), platform.associations()) == before
    assert "Drifted" not in platform.reasons("worker")


async def test_plan_says_once_that_an_account_no_longer_admits_an_access(platform, tmp_path):
    await platform.ready("Access", "worker")
    old = (await platform.get("Account", "default")).spec
    new = old | {"namespaceSelector": {"matchLabels": {"admitted": "yes"}}}
    files = ([("Account", "default", spec), ("Access", "worker", {})] for spec in (old, new))
    (problem,) = (await planned(platform, platform.cloud, tmp_path, *files))["worker"].problems
    assert "so the role has no rights" in str(problem)


async def test_a_paused_access_loses_a_policy_that_the_account_withdraws(platform):
    role = await platform.ready("Access", "worker", policyARNs=[platform.new_policy("shared-a")])
    await pause(platform)
    platform.calls.clear()
    await platform.settle()
    assert platform.calls == [call for call in platform.calls if call.system == "kube"]
    await platform.offer(attachablePolicies=[])
    await platform.run(0)
    assert platform.role(role.name)["attached"] == []


async def test_the_owner_sees_a_user_until_aws_shows_that_the_right_is_gone(platform, hub):
    await shared_queue(platform, hub)
    platform.fail("PutRolePolicy", "reject", times=999)
    await offer(platform, hub)
    assert len(await accessed_by(platform, hub)) == 1
    platform.faults.clear()
    await platform.settle()
    assert await accessed_by(platform, hub) == []


@pytest.mark.parametrize("kind", ["Queue", "Key"])
@pytest.mark.parametrize("deletion", ["Purge", "Retain"])
async def test_the_owners_deletion_is_not_held_up_and_ends_the_right(platform, hub, kind, deletion):
    verb = "send" if kind == "Queue" else "decrypt"
    await offer(platform, hub, verb, kind=kind, deletionPolicy=deletion)
    role = await platform.ready(
        "Access", "worker", allow=[allow(kind, "audit", verb, namespace=hub)]
    )
    with platform.within(hub):
        assert await platform.remove(kind, "audit") == "Gone"
    assert platform.granted(role.name) == {}


async def test_the_owners_rename_and_revert_keep_the_right(platform, hub):
    audit, _, role = await shared_queue(platform, hub, deletionDelaySeconds=DAY)
    platform.calls.clear()
    with platform.within(hub):
        await platform.remove("Queue", "audit")
    await offer(platform, hub, "send", name="log", renamedFrom="audit")
    assert "PutRolePolicy" not in platform.written()
    await offer(platform, hub, name="log", renamedFrom="audit")
    assert not platform.pod(role).sends(audit)


async def test_consent_outlasts_a_restore_of_the_owner_but_not_for_ever(platform, hub):
    audit, _, role = await shared_queue(platform, hub)
    with platform.within(hub):
        await platform.lose("Queue", "audit")
    await platform.run(LONGEST_WITHOUT_OWNER_SECONDS - 10)
    assert platform.pod(role).sends(audit)
    await platform.run(20)
    assert not platform.pod(role).sends(audit)


async def test_a_restore_without_status_keeps_the_rights_in_both_namespaces(platform, hub):
    audit, own, role = await shared_queue(platform, hub)
    spec = (await platform.get("Access", "worker")).spec
    await platform.kill()
    with platform.within(hub):
        await platform.lose("Queue", "audit")
    await platform.lose("Queue", "own")
    await platform.lose("Access", "worker")
    await platform.start()
    await platform.apply("Access", "worker", spec)
    await platform.settle()
    assert (platform.pod(role).sends(audit), platform.pod(role).sends(own)) == (True, True)


async def test_a_target_in_another_aws_account_says_what_to_write_by_hand(platform, hub):
    far = "arn:aws:iam::444455556666:role/setpoint"
    await platform.apply(
        "Account", "far", namespaceSelector={}, roleARN=far, namePrefix="{namespace}-"
    )
    await offer(platform, hub, "send", accountRef={"name": "far"})
    reason, message = await platform.outcome(allow=[allow("Queue", "audit", "send", namespace=hub)])
    assert (reason, "444455556666" in message, "by hand" in message) == ("NotAllowed", True, True)
    assert await accessed_by(platform, hub) == []


@pytest.mark.parametrize("evade", FORCED)
async def test_a_role_whose_access_was_forced_away_is_still_revoked(platform, hub, evade):
    _, own, role = await shared_queue(platform, hub)
    await evade(platform)
    await platform.settle()
    await platform.offer(account={"namespaceSelector": {"matchLabels": {"admitted": "yes"}}})
    await platform.run(0)
    assert not platform.pod(role).sends(own)


@pytest.mark.parametrize("comes_back", [True, False])
async def test_such_a_role_is_deleted_unless_its_access_comes_back(platform, hub, comes_back):
    audit, _, role = await shared_queue(platform, hub)
    spec = (await platform.get("Access", "worker")).spec
    await force_its_deletion(platform)
    await platform.settle()
    platform.calls.clear()
    if comes_back:
        await platform.ready("Access", "worker", spec)
    await platform.run(LONGEST_WITHOUT_OWNER_SECONDS)
    assert await platform.pending() == []
    if comes_back:
        assert (platform.written(), platform.pod(role).sends(audit)) == ([], True)
    else:
        assert (platform.role(role.name), platform.associations()) == (None, [])


async def test_a_paused_access_loses_what_the_account_no_longer_makes_grantable(platform):
    work, table = await platform.ready("Queue", "work"), "arn:aws:dynamodb:*:*:table/orders"
    entry = {"actions": ["dynamodb:GetItem"], "resources": [table]}
    await platform.offer(grantable=[entry])
    role = await platform.ready("Access", "worker", allow=[entry, allow("Queue", "work", "send")])
    await pause(platform)
    await platform.settle()
    assert platform.granted(role.name).keys() == {work.arn, table}
    await platform.offer()
    await platform.run(0)
    assert platform.granted(role.name).keys() == {work.arn}


async def test_a_revoked_redrive_takes_the_right_to_send_to_the_sources_along(platform, hub):
    await offer(platform, hub, "redrive")
    dead_letter = {"queueRef": {"name": "audit"}, "maxReceiveCount": 3}
    source = await offer(platform, hub, name="source", deadLetter=dead_letter)
    entries = [allow("Queue", "audit", "redrive", namespace=hub)]
    role = await platform.ready("Access", "worker", allow=entries)
    assert platform.pod(role).sends(source)
    await pause(platform)
    await offer(platform, hub)
    assert platform.granted(role.name) == {}
