"""IAM roles: their names, their quotas, and the policies that they point at."""

import re
import time
from typing import Any

from setpoint.controller.local.sandbox.aws import backend, policy
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply
from setpoint.controller.local.sandbox.aws.rules.book import Book

book = Book()
TRUST_CHARACTERS, INLINE_CHARACTERS, MANAGED_CHARACTERS = 2048, 10240, 6144
MOST_ATTACHED, MOST_ROLES = 10, 1000
_DOCUMENTS = ("PolicyDocument", "AssumeRolePolicyDocument")


def _roles(call: Call) -> list[Any]:
    return list(backend.iam(call.account, backend.get_partition(call.region)).roles.values())


def find_role(account: str, name: str, partition: str = "aws") -> Any:
    roles = backend.iam(account, partition).roles.values()
    return next((role for role in roles if role.name.lower() == name.lower()), None)


def _role_of(call: Call) -> Any:
    name = call.params.get("RoleName", "")
    if role := find_role(call.account, name, backend.get_partition(call.region)):
        return role
    raise Refusal("NoSuchEntity", f"The role with name {name} cannot be found.", 404)


def find_policy(arn: str) -> Any:
    """A managed policy of any account, or one of AWS's own."""
    if not (parts := re.fullmatch(r"arn:([a-z-]+):iam::(\d{12}|aws):policy/(?:.*/)?(.+)", arn)):
        return None
    partition, owner, name = parts.groups()
    if owner != "aws":
        return backend.iam(owner, partition).managed_policies.get(arn)
    found = backend.aws_managed_policy(name, partition)
    return found if found and found.arn == arn else None


def _policy_of(arn: str, called: str) -> Any:
    if found := find_policy(arn):
        return found
    raise Refusal("NoSuchEntity", f"{called} {arn} does not exist or is not attachable.", 404)


def _size(text: str) -> int:
    return len(re.sub(r"\s", "", text))


def _over_quota(quota: str, limit: int) -> Refusal:
    return Refusal("LimitExceeded", f"Cannot exceed quota for {quota}: {limit}", 409)


def _invalid(what: str) -> Refusal:
    return Refusal("ValidationError", f"The specified value for {what} is invalid.")


@book.on("iam:CreateRole", "iam:UpdateAssumeRolePolicy", "iam:PutRolePolicy", "iam:CreatePolicy")
def documents_are_latin(call: Call) -> None:
    """A document's text holds nothing beyond U+00FF. Other characters need JSON's escapes."""
    if any(re.search(r"[^\t\n\r -\xff]", call.params.get(name, "")) for name in _DOCUMENTS):
        raise _invalid("policyDocument")


@book.on("iam:CreateRole", "iam:UpdateAssumeRolePolicy")
def a_trust_policy_names_principals(call: Call) -> None:
    """Each statement has a principal and no resource, in at most 2,048 characters in all."""
    text = call.params.get("PolicyDocument") or call.params.get("AssumeRolePolicyDocument", "")
    statements = policy.statements_in(text)
    if not statements or any("Principal" not in one or "Resource" in one for one in statements):
        raise Refusal("MalformedPolicyDocument", "Syntax errors in policy.")
    if _size(text) > TRUST_CHARACTERS:
        raise _over_quota("ACLSizePerRole", TRUST_CHARACTERS)


@book.on("iam:CreateRole", "iam:PutRolePermissionsBoundary")
def a_boundary_must_exist(call: Call) -> None:
    """A boundary that is no managed policy is NoSuchEntity."""
    if arn := call.params.get("PermissionsBoundary"):
        _policy_of(arn, "Scope ARN:")


@book.on("iam:CreateRole")
def names_are_unique_whatever_their_case_or_path(call: Call) -> Reply:
    """A name has at most 64 characters, and an account at most 1,000 roles."""
    name, roles = call.params.get("RoleName", ""), _roles(call)
    if not re.fullmatch(r"[\w+=,.@-]{1,64}", name, re.ASCII):
        raise _invalid("roleName")
    if not re.fullmatch(r"/([!-~]{1,510}/)?", call.params.get("Path", "/")):
        raise _invalid("path")
    if any(role.name.lower() == name.lower() for role in roles):
        raise Refusal("EntityAlreadyExists", f"Role with name {name} already exists.", 409)
    if len(roles) >= MOST_ROLES:
        raise _over_quota("RolesPerAccount", MOST_ROLES)
    reply = call.proceed()
    if reply.ok:
        backend.kept(_role_of(call))["created_at"] = time.monotonic()
    return reply


@book.on("iam:PutRolePolicy")
def inline_policies_share_one_limit(call: Call) -> None:
    """A role's inline policies have at most 10,240 characters together, white space aside."""
    role = _role_of(call)
    texts = role.policies | {call.params.get("PolicyName"): call.params.get("PolicyDocument", "")}
    if sum(map(_size, texts.values())) > INLINE_CHARACTERS:
        message = f"Maximum policy size of {INLINE_CHARACTERS} bytes exceeded for role {role.name}"
        raise Refusal("LimitExceeded", message, 409)


@book.on("iam:CreatePolicy", "iam:CreatePolicyVersion")
def a_managed_policy_is_small(call: Call) -> None:
    """A managed policy has at most 6,144 characters, white space aside."""
    if _size(call.params.get("PolicyDocument", "")) > MANAGED_CHARACTERS:
        raise _over_quota("PolicySize", MANAGED_CHARACTERS)


@book.on("iam:AttachRolePolicy")
def ten_policies_can_be_attached(call: Call) -> Reply:
    """A role takes 10 managed policies, AWS's own included. Attaching one twice is harmless."""
    role, found = _role_of(call), _policy_of(call.params.get("PolicyArn", ""), "Policy")
    if found.arn not in role.managed_policies:
        if len(role.managed_policies) >= MOST_ATTACHED:
            raise _over_quota("PoliciesPerRole", MOST_ATTACHED)
        found.attach_to(role)
    return call.result({})


@book.on("iam:DetachRolePolicy")
def only_an_attached_policy_can_be_detached(call: Call) -> Reply:
    """Detaching a policy that is not attached is NoSuchEntity."""
    role, arn = _role_of(call), call.params.get("PolicyArn", "")
    if arn not in role.managed_policies:
        raise Refusal("NoSuchEntity", f"Policy {arn} was not found.", 404)
    role.managed_policies[arn].detach_from(role)
    return call.result({})
