"""Turns whatever botocore raises into an error that the engine understands."""

import re

from botocore import exceptions
from botocore.parsers import ResponseParserError

from setpoint.providers.aws.client.errors import NO_CREDENTIALS, UNREACHABLE, from_code
from setpoint.providers.aws.services import declared
from setpoint.providers.errors import ProviderError, Transient

FAILURES = (exceptions.BotoCoreError, exceptions.ClientError, ResponseParserError)
_URL = re.compile(r"https?://\S+")


def classify(service: str, operation: str, error: Exception, secret: str = "") -> ProviderError:
    """Returns the error to raise in the place of botocore's, without the secret."""
    if isinstance(error, exceptions.ClientError):
        details = error.response.get("Error", {})
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 400)
        message = details.get("Message") or ""
        if secret:
            message = message.replace(secret, "<hidden>")
        if operation in declared(service).quotes_secret_urls:
            message = _URL.sub("<hidden>", message)
        return from_code(operation, details.get("Code") or str(status), message, status, service)
    if isinstance(error, exceptions.NoCredentialsError | exceptions.CredentialRetrievalError):
        return from_code(operation, NO_CREDENTIALS, "")
    # botocore's own text holds addresses and, for a bad parameter, its value.
    failure: ProviderError = Transient(f"{operation} did not reach AWS ({type(error).__name__}).")
    if isinstance(error, exceptions.ConnectionError):
        failure.code = UNREACHABLE
    return failure
