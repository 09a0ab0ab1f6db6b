"""The field types for rights to what Setpoint does not manage: actions, ARNs and `grantable`."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from setpoint.crds.base import Json, Model, Pattern, as_list

ARN_FIELDS = {"bucketARN": "Bucket", "queueARN": "Queue", "topicARN": "Topic", "keyARN": "Key"}
"""The fields of an Access's entry that name a target by its ARN, each with the target's kind."""

_PLACE = r"([-a-z0-9*?]*|\$\(region\)):([a-z0-9*?]*|\$\(accountID\))"
_PLAIN = r"[!-#%-z|~]"  # Printable ASCII but for space, $, { and }, which IAM's variables need.
_PLACEHOLDER = r"\$\((region|accountID)\)"
_FORM = "must be * or an ARN like arn:aws:SERVICE:REGION:ACCOUNT:NAME, with * and ? as wildcards"

Action = Annotated[
    str,
    Field(max_length=128),
    Pattern(
        "^[-a-z0-9]+:[-a-zA-Z0-9*?]+$",
        "must be like dynamodb:GetItem, with * and ? allowed only after the colon",
    ),
]
KeyARN = Annotated[
    str,
    Field(max_length=400),
    Pattern(
        "^arn:[a-z-]+:kms:[a-z0-9-]+:[0-9]{12}:key/[-a-z0-9]+$",
        "must be an ARN like arn:aws:kms:REGION:ACCOUNT:key/ID: IAM takes no alias",
    ),
]
# The API server's budget for rules has no room for a pattern over so many long strings.
Resource = Annotated[
    str,
    Field(max_length=1024),
    Pattern(
        rf"^(\*|arn:[a-z-]+:[-a-z0-9]+:{_PLACE}:({_PLAIN}|{_PLACEHOLDER})+)$",
        f"{_FORM}, and no variable but $(region) and $(accountID)",
        in_schema=False,
    ),
]
_GrantableResource = Annotated[
    str,
    Field(max_length=400),
    Pattern(
        rf"^(\*|arn:[a-z-]+:[-a-z0-9]+:{_PLACE}:({_PLAIN}|{_PLACEHOLDER}|\{{namespace\}})+)$",
        f"{_FORM}, and no variable but {{namespace}}, $(region) and $(accountID)",
    ),
]


class Grantable(Model):
    actions: Annotated[list[Action], Field(min_length=1, max_length=50)]
    """IAM actions, such as `dynamodb:*` or `s3:Get*`. Those of IAM and STS are never granted."""
    resources: Annotated[list[_GrantableResource], Field(min_length=1, max_length=20)]
    """ARNs, with `*`, `?`, `{namespace}`, `$(region)` and `$(accountID)`."""


def entries_in(spec: Json) -> Iterator[tuple[int, Json]]:
    """Yields each entry of an Access's `allow`, with its index. The spec need not be valid."""
    numbered = enumerate(as_list(spec.get("allow")))
    return ((index, entry) for index, entry in numbered if isinstance(entry, dict))


def named_resources(spec: Json) -> Iterator[str]:
    """Yields the name in each ARN of an Access's entries. The spec need not be valid."""
    for _, entry in entries_in(spec):
        for arn in (*map(entry.get, ARN_FIELDS), *as_list(entry.get("resources"))):
            if isinstance(arn, str) and (name := resource_name(arn)):
                yield name


def resource_name(arn: str) -> str:
    """Returns the bucket, queue or topic that an ARN is about, or a key's `key/ID` or alias.

    It is empty for any other service, since Setpoint manages none of their resources.
    """
    match arn.split(":", 6):
        case [_, _, "s3", _, _, path, *_]:
            return path.partition("/")[0]
        case [_, _, "sqs" | "sns" | "kms", _, _, name, *_]:
            return name.removeprefix("alias/")
    return ""
