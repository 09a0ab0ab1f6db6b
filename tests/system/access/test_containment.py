"""Nothing that the containment check passes allows more than `grantable` does.

Patterns are generated, and an evaluator that is not Setpoint's judges calls that match them.
"""

import random
import re

import pytest

from setpoint.providers.aws.iam.outside import outside_permits
from setpoint.providers.aws.permits import policy_of
from setpoint.providers.derived import Sources
from setpoint.providers.state import Target
from tests.harness import simulator
from tests.providers.access.platform import ACCOUNT_ID

TARGET = Target("role", "us-east-1", ACCOUNT_ID, "aws")
# Each has the real actions that patterns are made from, and the parts of an ARN.
SERVICES = [
    (
        ["dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:DeleteItem", "dynamodb:DeleteTable"],
        f"arn:aws:dynamodb:us-east-1:{ACCOUNT_ID}:table/",
        "ab-",
    ),
    (
        ["logs:PutLogEvents", "logs:GetLogEvents", "logs:DeleteLogStream"],
        f"arn:aws:logs:us-east-1:{ACCOUNT_ID}:log-group:g:log-stream:",
        "ab",
    ),
    (["s3:GetObject", "s3:GetObjectAcl", "s3:PutObject"], "arn:aws:s3:::lake/", "ab/:"),
]


def blurred(rng, text, start):
    """Puts wildcards in the place of some of the text's characters, from `start` on."""
    for _ in range(rng.randint(0, 2)):
        at = rng.randrange(start, len(text) + 1)
        wildcard, length = rng.choice([("?", 1), ("*", rng.randint(0, 3)), ("*", 99)])
        text = text[:at] + wildcard + text[at + length :]
    return text


def instance(rng, pattern, letters):
    def filling(wildcard):
        return "".join(rng.choices(letters, k=1 if wildcard[0] == "?" else rng.randint(0, 3)))

    return re.sub(r"[*?]", filling, pattern)


def passed_cases(rng, count):
    """Yields an offer, the policy of an entry that it admits, and calls that may match it."""
    while count:
        actions, start, letters = rng.choice(SERVICES)
        action, arn = rng.choice(actions), start + "".join(rng.choices(letters, k=4))
        offer, entry = (
            {
                "actions": [blurred(rng, action, action.index(":") + 1)],
                "resources": [blurred(rng, arn, len(start))],
            }
            for _ in range(2)
        )
        if rng.random() < 0.3:
            for side in rng.sample([offer, entry], rng.randint(1, 2)):
                side["resources"][0] = side["resources"][0].replace("us-east-1", "us-*")
        account = {"workloadIdentity": {"grantable": [offer]}}
        sources = Sources("shop", "worker", {"allow": [entry]}, "default", account, ())
        permits = outside_permits(sources, TARGET).permits
        if permits and entry != offer:
            count -= 1
            pattern = entry["resources"][0].replace("us-*", rng.choice(["us-east-1", "us-west-2"]))
            arns = {instance(rng, pattern, letters) for _ in range(4)} - {start}
            calls = [(name, arn) for name in actions for arn in sorted(arns) if arn[-1] not in ":/"]
            statement = {"Action": offer["actions"], "Resource": offer["resources"]}
            offered = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow"} | statement]}
            yield offered, policy_of(permits), calls


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.soak) for n in (1, 2, 3))])
def test_what_passes_allows_no_call_that_grantable_does_not(seed):
    cases = list(passed_cases(random.Random(seed), 250))
    requests = [
        simulator.Request(action, arn, policies=[policy])
        for offered, granted, calls in cases
        for action, arn in calls
        for policy in (granted, offered)
    ]
    allowed = [decision == simulator.ALLOWED for decision in simulator.decide(requests)]
    pairs = list(zip(requests[::2], requests[1::2], allowed[::2], allowed[1::2], strict=True))
    wider = [
        (asked, asked.policies, offer.policies)
        for asked, offer, is_granted, is_offered in pairs
        if is_granted and not is_offered
    ]
    assert wider == []
    assert sum(allowed[::2]) > 250, "Too few of the calls were allowed to show anything."
