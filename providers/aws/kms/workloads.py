"""Finds what a key's policy keeps from workloads, whatever their roles allow."""

from setpoint.crds.base import Json
from setpoint.providers.derived import ClosedActions
from setpoint.providers.policy.document import parse

_ACTIONS = ("kms:Decrypt", "kms:Encrypt", "kms:GenerateDataKey")


def closed_actions(policy: Json, account_id: str) -> ClosedActions:
    """Returns the actions of a workload that a key's policy does not leave to IAM.

    A role's policy counts for a key only if the key's policy allows the role's account. Conditions
    are taken to favour the workload, so that no working key is reported.
    """
    if not policy:  # The one that KMS gives a key, which leaves all to IAM.
        return {}
    whole_account = {"*", account_id}
    closed: dict[str, list[str]] = {}
    for action in _ACTIONS:
        about = [statement for statement in parse(policy) if statement.covers(action)]
        allowed = {name for s in about if s.allows for name in s.aws_principals}
        denied = {name for s in about if s.denies and not s.conditions for name in s.aws_principals}
        if denied & whole_account:
            closed[action] = []
        elif not allowed & whole_account:
            closed[action] = sorted(allowed)
    return closed
