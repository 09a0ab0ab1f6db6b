"""What S3, SQS and SNS refuse in an access policy."""

import re
from collections.abc import Iterator
from typing import Any

from setpoint.crds.base import Json, parse_document
from setpoint.providers.policy.document import (
    ANYONE,
    CURRENT_VERSION,
    ELEMENTS,
    OLDER_VERSION,
    Statement,
    parse,
    statements,
    substitute,
    to_text,
)
from setpoint.providers.policy.preflight.refusal import Refusal

QUEUE_BYTES, TOPIC_BYTES, BUCKET_BYTES = 8 * 1024, 30 * 1024, 20 * 1024
QUEUE_STATEMENTS, TOPIC_STATEMENTS = 20, 100
_BUCKET_ARN = re.compile(r"arn:[a-z-]+:s3:::([^/]*)")


def grammar(policy: Json) -> Iterator[Refusal]:
    """Yields what every service refuses in a policy."""
    parsed = parse(policy)
    if parsed and policy.get("Version", OLDER_VERSION) not in (CURRENT_VERSION, OLDER_VERSION):
        yield Refusal(("Version",), f'must be "{CURRENT_VERSION}", in quotes', ask_aws=True)
    for statement in parsed:
        path = statement.path
        if not (statement.allows or statement.denies):
            yield Refusal((*path, "Effect"), "must be Allow or Deny")
        if not any(statement.actions or statement.not_actions or ()):
            yield Refusal(path, "a statement needs Action or NotAction: add one")
        is_mapping = isinstance(statement.source.get("Condition", {}), dict)
        if not (is_mapping and all(test.key for test in statement.conditions)):
            message = "must map each operator to its keys, like {Bool: {aws:SecureTransport: true}}"
            yield Refusal((*path, "Condition"), message)
        for element in statement.source:
            if element not in ELEMENTS:
                message = f"a statement has no such element: use one of {', '.join(ELEMENTS)}"
                yield Refusal((*path, element), message, ask_aws=True)


def _quotas(
    policy: Json, service: str, name: str, most_bytes: int, most_statements: int | None = None
) -> Iterator[Refusal]:
    """Yields a refusal if a policy is too large, or has too many statements.

    The size is the least that it can come to: with the shortest region, and with no grants.
    """
    region, account_id = "us-east-1", "0" * 12
    place = "::" if service == "S3" else f"{region}:{account_id}:"
    arn = f"arn:aws:{service.lower()}:{place}{name}"
    names = {"arn": arn, "name": name, "region": region, "accountID": account_id}
    text = to_text(substitute(policy, names))
    if (size := len(text.encode())) > most_bytes:
        message = (
            f"has at least {size:,} bytes as JSON, and {service} takes {most_bytes:,}: shorten it"
        )
        yield Refusal((), message, ask_aws=True)
    if most_statements and (number := len(statements(policy))) > most_statements:
        message = f"has {number} statements, and {service} takes {most_statements}: merge some"
        yield Refusal((), message, ask_aws=True)


def queue_policy(value: Any, name: str) -> Iterator[Refusal]:
    policy = parse_document(value)
    yield from grammar(policy)
    yield from _quotas(policy, "SQS", name, QUEUE_BYTES, QUEUE_STATEMENTS)


def topic_policy(value: Any, name: str) -> Iterator[Refusal]:
    policy, sids = parse_document(value), set()
    yield from grammar(policy)
    yield from _quotas(policy, "SNS", name, TOPIC_BYTES, TOPIC_STATEMENTS)
    for statement in parse(policy):
        path = statement.path
        # To SNS, two statements without a Sid have the same one.
        if statement.sid in sids:
            message = "SNS needs a different Sid on each statement: give this one its own"
            yield Refusal((*path, "Sid"), message)
        sids.add(statement.sid)
        if len(statement.resources or ()) > 1:
            yield Refusal((*path, "Resource"), "SNS takes one resource: write $(arn)")
        actions = map(str.lower, statement.actions or ())
        if any(
            action == "sns:*" or (":" in action and not action.startswith("sns:"))
            for action in actions
        ):
            message = "SNS takes only its own actions, and not sns:*: list them, like sns:Publish"
            yield Refusal((*path, "Action"), message)


def bucket_policy(value: Any, spec: Json, name: str) -> Iterator[Refusal]:
    policy = parse_document(value)
    yield from grammar(policy)
    yield from _quotas(policy, "S3", name, BUCKET_BYTES)
    blocks = spec.get("publicAccessBlock")
    is_blocked = blocks is not None and blocks.get("blockPublicPolicy", True)
    for statement in parse(policy):
        path = statement.path
        if not statement.has_principal:
            yield Refusal(path, "a statement needs Principal or NotPrincipal: add one")
        resources = statement.resources or statement.not_resources
        if not resources or any(_is_elsewhere(resource, name) for resource in resources):
            message = "S3 takes only this bucket and its keys: write $(arn) or $(arn)/*"
            yield Refusal((*path, "Resource"), message)
        if is_blocked and _is_public(statement):
            message = (
                "this is public, which publicAccessBlock forbids: name a principal, "
                "or set publicAccessBlock.blockPublicPolicy to false"
            )
            yield Refusal((*path, "Principal"), message, ask_aws=True)


def _is_elsewhere(resource: str, name: str) -> bool:
    """Says whether a statement's resource is sure to be outside this bucket.

    A bucket's name with a wildcard or a placeholder in it may still mean this one.
    """
    if found := _BUCKET_ARN.match(resource):
        return bool(name) and found[1] != name and not re.search(r"[*?$]", found[1])
    return not resource.startswith(("arn:", "$("))


def _is_public(statement: Statement) -> bool:
    """Says whether a statement is sure to admit everyone. With a condition, only S3 can tell."""
    return statement.allows and ANYONE in (statement.principals or ()) and not statement.conditions
