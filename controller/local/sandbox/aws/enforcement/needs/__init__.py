"""The actions that AWS authorizes for a call, each with its resource and its condition keys."""

from collections.abc import Iterator

from setpoint.controller.local.sandbox.aws.call import Call
from setpoint.controller.local.sandbox.aws.enforcement.needs import (
    kms,
    messaging,
    other_services,
    s3,
)
from setpoint.controller.local.sandbox.aws.enforcement.needs.need import Need

_BY_SERVICE = {"s3": s3.of, "sqs": messaging.of, "sns": messaging.of, "kms": kms.of}


def of(call: Call) -> Iterator[Need]:
    """Yields all that the caller must be allowed for the call to succeed."""
    return _BY_SERVICE.get(call.service, other_services.of)(call)
