"""S3 Control's declaration. Its IAM actions and its change events are S3's."""

from typing import Any

from setpoint.providers.aws.service import ErrorRule, Means, Quotas, Service


def _drop_account_from_host(request: Any, **_: Any) -> None:
    """Takes the account ID off the host of a request to a custom endpoint.

    S3 Control puts the account ID before the host, which a custom endpoint does not have.
    """
    account_id = request.headers.get("x-amz-account-id")
    request.url = str(request.url).replace(f"//{account_id}.", "//", 1)


def _prepare_client(client: Any) -> None:
    if "amazonaws." not in client.meta.endpoint_url:
        client.meta.events.register("before-sign", _drop_account_from_host)


S3_CONTROL = Service(
    name="s3control",
    reads=(),
    errors=(
        ErrorRule(Means.ABSENT, ["NoSuchBucket", "NoSuchResource"]),
        ErrorRule(Means.WAIT, ["OperationAborted"]),
    ),
    quotas=Quotas(),
    rights=None,
    changed=None,
    prepare_client=_prepare_client,
)
