"""How IAM takes, measures and returns a policy document."""

import json

from setpoint.crds.base import Json
from setpoint.providers.aws.client.session import AwsSession


def to_text(policy: Json) -> str:
    """Returns a policy as JSON in ASCII, since IAM takes no character beyond Latin-1."""
    return json.dumps(policy, separators=(",", ":"))


def size_of(policy: Json) -> int:
    """Returns the policy's length as IAM counts it."""
    return len(text := to_text(policy)) - text.count(" ")  # JSON escapes all other white space.


async def read_managed_policy(session: AwsSession, region: str, arn: str) -> Json:
    """Returns the document of a managed policy's default version."""
    found = await session.call("iam", region, "GetPolicy", PolicyArn=arn)
    version = {"PolicyArn": arn, "VersionId": found["Policy"]["DefaultVersionId"]}
    answer = await session.call("iam", region, "GetPolicyVersion", **version)
    return dict(answer["PolicyVersion"]["Document"])
