"""Turns AWS's error codes into errors that the engine understands.

This file has the codes that all services share. A service's own are in its declaration.
"""

import re

from setpoint.crds.status import Stalled
from setpoint.providers.aws.service import ErrorRule, Means
from setpoint.providers.aws.services import declared
from setpoint.providers.errors import NotYet, Permanent, ProviderError, Throttled, Transient

UNREACHABLE = "Unreachable"
NO_CREDENTIALS = "NoCredentials"

# The code decides before the HTTP status, since a throttle can be a 400 or a 403.
_THROTTLED = {
    "BandwidthLimitExceeded", "KMSThrottling", "KmsThrottled", "RequestLimitExceeded",
    "RequestThrottled", "RequestThrottledException", "SlowDown", "Throttled", "ThrottledException",
    "Throttling", "ThrottlingException", "TooManyRequestsException",
}  # fmt: skip
_TRANSIENT = {
    "InternalError", "PriorRequestNotComplete", "RequestTimeout", "RequestTimeoutException",
    "RequestTimeTooSkewed", "RequestExpired", "ServiceUnavailable",
}  # fmt: skip
UNKNOWN_KEYS = {
    "InvalidAccessKeyId", "InvalidClientTokenId", "InvalidToken", "UnrecognizedClientException",
}  # fmt: skip
BAD_CREDENTIALS = UNKNOWN_KEYS | {
    "ExpiredToken", "ExpiredTokenException", "InvalidSecurity", "SignatureDoesNotMatch",
    "TokenRefreshRequired", NO_CREDENTIALS,
}  # fmt: skip
_DENIED = {"AccessDenied", "AccessDeniedException"}
_UNSUPPORTED = {"MethodNotAllowed", "NotImplemented", "UnsupportedOperation"}
_CURES = {
    Stalled.ACCESS_DENIED: "Allow the call for the controller's role (`setpoint iam-policy`).",
    Stalled.INVALID_SPEC: "Correct the spec.",
    Stalled.NAME_TAKEN: "Another AWS account has this name: declare an object with another.",
    Stalled.NOT_EMPTY: "Stop whatever still writes to it, or set deletionPolicy to Retain.",
    Stalled.UNSUPPORTED: "It is not offered here: remove it from the spec.",
}
_VOLATILE = re.compile(
    r"Encoded authorization failure message: \S+|\(Service: [^)]*\)|Request ?ID:? [-\w]+"
    r"|\d{4}-?\d\d-?\d\dT\d\d:?\d\d:?\d\d[.\d]*Z?",
    re.IGNORECASE,
)
_SESSION = re.compile(r"(:assumed-role/[^/\s]+)/[\w+=,.@-]+")  # SDKs put the time in its name.


class Absent(NotYet):
    """The service says that the resource does not exist. Just after a create, it may yet appear."""


def stable_message(message: str) -> str:
    """Returns AWS's message as one short line, without what differs between tries."""
    return " ".join(_SESSION.sub(r"\1", _VOLATILE.sub("", message)).split())[:600]


def from_code(
    operation: str, code: str, message: str, status: int = 400, service: str | None = None
) -> ProviderError:
    """Returns the error for one of AWS's answers. With no service, only shared codes are known."""
    failure: ProviderError
    if code in BAD_CREDENTIALS:
        # AWS's message can quote the signed request, with the session token in it.
        failure = Transient(f"{operation}: {code}: the AWS credentials are missing or not valid.")
    else:
        own = declared(service).errors if service else ()
        matching = (rule for rule in own if rule.matches(operation, code, message))
        shared = _shared_meaning(code, status)
        rule = ErrorRule(shared) if shared is Means.THROTTLE else next(matching, ErrorRule(shared))
        failure = _by_rule(rule, operation, code, message)
    failure.code = code
    return failure


def _shared_meaning(code: str, status: int) -> Means | Stalled:
    if code in _THROTTLED or status == 429:
        return Means.THROTTLE
    if code in _TRANSIENT or status == 408 or (status >= 500 and status != 501):
        return Means.RETRY
    if code in _UNSUPPORTED or status == 501:
        return Stalled.UNSUPPORTED
    return Stalled.ACCESS_DENIED if code in _DENIED or status == 403 else Stalled.INVALID_SPEC


def _by_rule(rule: ErrorRule, operation: str, code: str, message: str) -> ProviderError:
    text = f"{operation}: {code}: {stable_message(message)}".rstrip(":. ") + "."
    match rule.means:
        case Means.THROTTLE:
            return Throttled(f"{operation}: AWS is throttling this account ({code}).")
        case Means.RETRY:
            return Transient(f"{operation}: AWS failed ({code}).")
        case Means.ABSENT:
            return Absent(text)
        case Means.WAIT:
            return NotYet(f"{text} {rule.cure}".rstrip())
        case reason:
            refusal = Permanent(reason, f"{text} {rule.cure or _CURES[reason]}")
            refusal.code = code
            return NotYet(text, otherwise=refusal) if rule.may_settle else refusal
