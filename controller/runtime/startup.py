"""What must be there before the controller can work, and the cure for each thing that is not."""

import asyncio
from collections.abc import Awaitable, Callable
from hashlib import sha256
from typing import TypeVar

import structlog

from setpoint.controller.engine.state.options import Options
from setpoint.controller.engine.status import outputs
from setpoint.controller.kube.api import KubeApi
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.informer import Collection, Informer
from setpoint.controller.kube.keys import CONFIG_MAP, NAMESPACE, ObjectKey
from setpoint.controller.kube.lease import Lease
from setpoint.controller.runtime.installation import ID_NAMESPACE
from setpoint.crds.account import ACCOUNT
from setpoint.crds.base import GROUP
from setpoint.crds.kinds import KINDS
from setpoint.providers.aws.client.errors import BAD_CREDENTIALS
from setpoint.providers.aws.cloud import AWS
from setpoint.providers.contract import Caller
from setpoint.providers.errors import Permanent, ProviderError

log = structlog.get_logger()
T = TypeVar("T")

_BUSY_PAUSE_SECONDS = 1


class StartupError(Exception):
    """The controller cannot start. The message has the cure."""


def collections(options: Options) -> list[Collection]:
    """Returns all that a controller with these options watches."""
    kinds = [kind.name for kind in KINDS.values() if kind.namespaced]
    found = [Collection(kind.name) for kind in KINDS.values() if not kind.namespaced]
    for namespace in options.namespaces or ("",):
        found += (Collection(kind, namespace) for kind in kinds)
        found.append(Collection(NAMESPACE, name=namespace))
        found.append(Collection(CONFIG_MAP, namespace, labels="=".join(outputs.LABEL)))
    return found


async def _patiently(api: KubeApi, request: Callable[[], Awaitable[T]]) -> T:
    """Repeats a request while the API server is busy, and raises StartupError if it fails.

    A restart would only add to the server's load.
    """
    while True:
        try:
            return await request()
        except KubeError as error:
            if error.status != 429:
                raise StartupError(error.with_cure(api.server)) from None
            log.warning("the API server is busy", phase="start", error=str(error))
        await asyncio.sleep(_BUSY_PAUSE_SECONDS)


async def fill_cache(informers: list[Informer], api: KubeApi) -> None:
    """Lists every collection once. Raises StartupError if one cannot be listed."""
    for result in await asyncio.gather(
        *(_patiently(api, one.list) for one in informers), return_exceptions=True
    ):
        if isinstance(result, BaseException):
            raise result


async def cluster_id(api: KubeApi) -> str:
    """Returns what tells this cluster from another of its name: the UID of `kube-system`.

    A cluster that is rebuilt, or restored from a backup of its objects, gets a new one.
    """
    path = ObjectKey(NAMESPACE, "", ID_NAMESPACE).path
    found = await _patiently(api, lambda: api.request("GET", path))
    return sha256(found["metadata"]["uid"].encode()).hexdigest()[:8]


async def check_credentials(cloud: AWS) -> ProviderError | None:
    """Raises StartupError if there are no working credentials. An outage is only returned."""
    try:
        await cloud.connect(None, Caller())
    except Permanent as error:
        raise StartupError(str(error)) from None
    except ProviderError as error:
        if error.code not in BAD_CREDENTIALS:
            return error
        raise StartupError(
            f"No working AWS credentials ({error.code}). Set AWS_PROFILE or AWS_ACCESS_KEY_ID, "
            "or give the pod a role with IRSA or Pod Identity."
        ) from None
    return None


async def elect(lease: Lease) -> None:
    """Waits until this process holds the Lease. Raises StartupError if it may not."""
    try:
        await lease.acquire()
    except KubeError as error:
        raise StartupError(
            f"{lease.key} cannot be written: {error}. "
            "Pass a --leader-namespace that exists, and in which the controller may write Leases."
        ) from None


async def may_write_accounts(api: KubeApi, options: Options) -> bool:
    """Asks whether it may write Accounts' status. One confined to namespaces often may not."""
    if not options.namespaces:
        return True
    action = {"group": GROUP, "resource": ACCOUNT.plural, "subresource": "status", "verb": "update"}
    path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
    body = {"spec": {"resourceAttributes": action}}
    review = await _patiently(api, lambda: api.request("POST", path, body))
    return bool(review["status"]["allowed"])
