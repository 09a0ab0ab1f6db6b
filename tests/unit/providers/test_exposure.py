"""The policy analysis passes what teams need, and nothing that admits an outsider."""

import json

import pytest

from setpoint.providers.aws.registry import PROVIDERS
from setpoint.providers.aws.sns.topic_settings import default_policy
from setpoint.providers.state import Desired, Grant, Target
from tests.engine.rules.policies import (
    INSIDE,
    OUTSIDE,
    OUTSIDER,
    OWN,
    PUBLIC,
    STATEMENTS,
    TRUSTED,
    UNKNOWN,
    allow,
    policy,
    topic,
)
from tests.engine.rules.support import judge

JUDGE = judge("Queue", denyPublicAccess=True, trustedAccounts=[TRUSTED])
BROKEN = {
    INSIDE: set(),
    OUTSIDE: {"trustedAccounts"},
    UNKNOWN: {"trustedAccounts"},
    PUBLIC: {"trustedAccounts", "denyPublicAccess"},
}


def broken(document):
    return {breach.rule for breach in JUDGE.breaches_in_settings({"policy": document})}


@pytest.mark.parametrize("name", STATEMENTS)
def test_a_statement_is_judged_alike_in_every_spelling(name):
    statement, admits = STATEMENTS[name]
    harmless = allow({"AWS": OWN})
    for document in (
        policy(statement),
        policy(harmless, statement),
        {"Statement": statement},
        json.dumps(policy(statement)),
    ):
        assert broken(document) == BROKEN[admits]


def test_a_deny_excuses_no_allow():
    deny = allow("*", StringNotEquals={"aws:PrincipalAccount": OWN}) | {"Effect": "Deny"}
    (breach, _) = JUDGE.breaches_in_settings({"policy": policy(deny, allow("*"))})
    assert breach.path == ("policy", "Statement", 1)


def test_the_policy_that_sns_gives_a_topic_passes():
    assert broken(default_policy(topic(OWN))) == set()


@pytest.mark.parametrize(
    ("kind", "sender", "field"),
    [
        ("Queue", topic(OWN), "queueRef"),
        ("Queue", "arn:aws:s3:::uploads", "notifications"),
        ("Key", topic(OWN), "queueRef"),
        ("Key", "arn:aws:s3:::uploads", "notifications"),
        ("Topic", "arn:aws:s3:::uploads", "notifications"),
        ("Bucket", "arn:aws:s3:::uploads", "logging"),
        ("Bucket", "arn:aws:s3:::uploads", "inventory"),
    ],
)
def test_our_own_grants_pass_unless_they_are_for_an_outsider(kind, sender, field):
    setting = next(one for one in PROVIDERS[kind].settings if one.name == "policy")
    for account, expected in (OWN, set()), (OUTSIDER, {"trustedAccounts"}):
        grant = Grant(sender.replace(OWN, account), account, "", field)
        desired = Desired(Target("a", "us-east-1", OWN, "aws"), {}, {}, grants=(grant,))
        written = setting.goal(desired, {"policy": {}})
        assert grant.source_arn in json.dumps(written)
        assert broken(written) == expected
