"""Reaching an object's resource with the caller's AWS credentials, and not the controller's."""

from setpoint.controller.engine.state.objects import Object
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.cloud import AWS, SetupError
from setpoint.providers.contract import Caller
from setpoint.providers.errors import ProviderError

AGENT = "cli"
"""It is not the cluster's name, so that no controller takes these calls for its own."""


async def session_for(cloud: AWS, obj: Object) -> AwsSession:
    """Logs in as the caller. Raises SetupError if the object's resource is in another account."""
    session, ownership = await cloud.connect(None, Caller()), obj.ownership
    if session.account_id != ownership.account_id:
        raise SetupError(
            f"Your AWS credentials reach account {session.account_id}, but {obj.key} is in "
            f"{ownership.account_id}. Set AWS_PROFILE to one for that account."
        )
    return session


def without_cure(error: ProviderError) -> str:
    """Returns AWS's part of an error. The usual cure is about the controller's role or a spec."""
    text = str(error)
    for cure in (" Allow the call for the controller", " Correct the spec.", " It is not offered"):
        text = text.partition(cure)[0]
    return text
