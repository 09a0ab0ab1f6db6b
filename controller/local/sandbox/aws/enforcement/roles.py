"""Builds the session that a pod has in a role. The role's policies are read anew for each call."""

import json
import re
from dataclasses import dataclass
from typing import Any

from setpoint.controller.local.sandbox.aws import policy
from setpoint.controller.local.sandbox.aws.enforcement.verdicts import Principal
from setpoint.controller.local.sandbox.aws.rules.roles import find_policy, find_role

_SESSION_NAME = "sandbox"
_SESSION_TAG = "aws:RequestTag/"


@dataclass(frozen=True)
class PodRole:
    principal: Principal
    account: str
    user_id: str
    boundary_arn: str | None
    tags: dict[str, str]

    @property
    def session(self) -> str:
        return self.principal.session

    @property
    def context(self) -> dict[str, str]:
        return {f"aws:principaltag/{key.lower()}": value for key, value in self.tags.items()} | {
            "aws:principalarn": self.principal.role,
            "aws:principalaccount": self.account,
            "aws:principaltype": "AssumedRole",
            "aws:principalisawsservice": "false",
            "aws:userid": self.user_id,
        }


def find(arn: str) -> PodRole | None:
    if not (parts := re.fullmatch(r"arn:([a-z-]+):iam::(\d{12}):role/(?:.*/)?(.+)", arn)):
        return None
    partition, account, name = parts.groups()
    if not (role := find_role(account, name, partition)):
        return None
    inline = (policy.parse(text) or {} for text in role.policies.values())
    policies = [*inline, *map(_document, role.managed_policies.values())]
    boundary_arn = role.permissions_boundary_arn
    boundary = _document(find_policy(boundary_arn)) if boundary_arn else None
    session = f"arn:{partition}:sts::{account}:assumed-role/{role.name}/{_SESSION_NAME}"
    tags = {tag["Key"]: tag["Value"] for tag in role.tags} | _session_tags(role)
    principal = Principal(role.arn, session, policies, boundary)
    return PodRole(principal, account, f"{role.id}:{_SESSION_NAME}", boundary_arn, tags)


def _document(managed: Any) -> policy.Policy:
    text = managed and next(one.document for one in managed.versions if one.is_default)
    return policy.parse(text if isinstance(text, str) else json.dumps(text)) or {}


def _session_tags(role: Any) -> dict[str, str]:
    """Returns the tags that Pod Identity would give the session, read from the trust policy."""
    return {
        key.removeprefix(_SESSION_TAG): value
        for statement in policy.statements_in(role.assume_role_policy_document)
        for key, value in statement.get("Condition", {}).get("StringEquals", {}).items()
        if key.startswith(_SESSION_TAG) and isinstance(value, str)
    }
