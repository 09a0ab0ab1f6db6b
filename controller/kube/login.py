"""Logs kubernetes-asyncio's client in, and keeps its credentials current.

Importing the library takes about half a second, so only `KubeApi.connect` imports this module.
"""

import asyncio
import os
import ssl
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime

from kubernetes_asyncio.client import ApiClient, Configuration
from kubernetes_asyncio.config import load_kube_config_from_dict

from setpoint.controller.kube.errors import NoCluster, Unusable
from setpoint.controller.kube.kubectl.credentials import Credentials, as_trust_anchors, choose
from setpoint.controller.kube.kubectl.kubeconfig import ChosenContext, find
from setpoint.controller.kube.kubectl.plugins import ExecCredential
from setpoint.controller.kube.kubectl.route import proxy_url, server_url
from setpoint.crds.base import Json


class Login:
    """Hands out a client that is logged in. Files are read again, and a plugin is asked again."""

    def __init__(
        self, kubeconfig: str | None, target: ChosenContext, user_agent: str, reload_seconds: float
    ) -> None:
        self._kubeconfig, self._target, self._user_agent = kubeconfig, target, user_agent
        self._reload_seconds = reload_seconds
        self._clients: list[ApiClient] = []
        """The last is the current one. The one before it may still carry a watch."""
        self._credentials: Credentials | None = None
        self._was_refused = False
        self._renewal: asyncio.Task[Unusable | None] | None = None

    async def start(self) -> None:
        """Logs in, with no time limit, because a person may have to answer. Raises Unusable."""
        await self._log_in(None)
        self._read_at = time.monotonic()

    def note_refusal(self, client: ApiClient) -> None:
        """Has the next renewal fetch new credentials, unless it has done so since."""
        self._was_refused |= client is self._clients[-1]

    async def client(self, timeout: float) -> ApiClient:
        """Returns the current client, after a renewal if one is due. Raises Unusable."""
        if self._expired or time.monotonic() - self._read_at >= self._reload_seconds:
            # All requests share one renewal, which outlives any that gives up on it.
            if not self._renewal or self._renewal.done():
                self._renewal = asyncio.create_task(self._renew())
            try:
                failure = await asyncio.wait_for(asyncio.shield(self._renewal), timeout)
            except TimeoutError:
                raise Unusable("the kubeconfig's plugin has not answered yet") from None
            if failure and self._expired:
                raise failure
        return self._clients[-1]

    async def close(self) -> None:
        if self._renewal:
            self._renewal.cancel()
            await asyncio.wait([self._renewal])
        for client in self._clients:
            await client.close()

    @property
    def _issued(self) -> ExecCredential | None:
        return self._credentials.issued if self._credentials else None

    @property
    def _expired(self) -> bool:
        expires = self._issued and self._issued.expires
        return bool(expires and expires <= datetime.now(UTC))

    async def _renew(self) -> Unusable | None:
        """Logs in again, and returns the failure, if any.

        The old client then stays, since a certificate and its key may be half rotated.
        """
        if self._was_refused:
            with suppress(NoCluster):
                target = find(self._kubeconfig, self._target.context)
                # Another cluster's credentials must never be sent to this one.
                if target.cluster.server == self._target.cluster.server:
                    self._target = target
        try:
            await self._log_in(None if self._was_refused or self._expired else self._issued)
            self._was_refused = False
        except Unusable as error:
            return error
        finally:
            self._read_at = time.monotonic()
        return None

    async def _log_in(self, issued: ExecCredential | None) -> None:
        """Makes a new client only for new credentials, since it needs new connections."""
        credentials = await choose(self._target, issued)
        if credentials == self._credentials:
            return
        client = await _new_client(self._target, credentials)
        client.user_agent = self._user_agent
        if "auth-provider" in credentials.user:
            # The library has asked the provider. Its token serves until the server refuses it.
            token = client.configuration.api_key["BearerToken"].removeprefix("Bearer ")
            issued = ExecCredential(token=token)
            credentials = replace(credentials, user={"token": token}, issued=issued)
        self._credentials = credentials
        self._clients.append(client)
        if len(self._clients) > 2:
            await self._clients.pop(0).close()


async def _new_client(target: ChosenContext, credentials: Credentials) -> ApiClient:
    """Has the library load a kubeconfig of one context, with kubectl's choices already made."""
    server, pem = server_url(target.cluster.server), credentials.certificates
    cluster: Json = {
        "server": server,
        "insecure-skip-tls-verify": target.cluster.insecure_skip_tls_verify,
    }
    user = dict(credentials.user)
    if proxy := proxy_url(server, target.cluster.proxy_url):
        cluster["proxy-url"] = proxy
    if target.cluster.tls_server_name and server.startswith("https:"):
        cluster["tls-server-name"] = target.cluster.tls_server_name
    try:
        with ExitStack() as files:
            if anchors := as_trust_anchors(pem.authority):
                cluster["certificate-authority"] = files.enter_context(_as_file(anchors))
            if pem.certificate:
                if b"ENCRYPTED" in pem.key:  # OpenSSL would ask for the password, and block.
                    raise Unusable("its client-key is encrypted")
                pair = files.enter_context(_as_file(pem.certificate + b"\n" + pem.key))
                user |= {"client-certificate": pair, "client-key": pair}
            client = ApiClient(await _load(cluster, user))
    except ssl.SSLError:
        raise Unusable(
            "its client-certificate and client-key are no PEM pair, or its authority is damaged"
        ) from None
    except OSError as error:
        raise Unusable(f"its certificates cannot be loaded: {error}") from None
    # The library's own headers are a dict, which cannot name several groups.
    client.rest_client.pool_manager.headers.extend(credentials.impersonation)
    if target.cluster.disable_compression:
        client.set_default_header("Accept-Encoding", "identity")
    return client


async def _load(cluster: Json, user: Json) -> Configuration:
    configuration = Configuration()
    configuration.trust_env = False
    # The workers bound the connections, and no watch may keep the Lease waiting for one.
    configuration.connection_pool_maxsize = 0
    # Older EKS clusters have certificates without key identifiers, which kubectl accepts.
    configuration.disable_strict_ssl_verification = True
    kubeconfig = {
        "clusters": [{"name": "only", "cluster": cluster}],
        "users": [{"name": "only", "user": user}],
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
    }
    try:
        await load_kube_config_from_dict(kubeconfig, "only", configuration)
    except Exception as error:  # It raises whatever an OIDC token or its issuer's answer leads to.
        raise Unusable(f"it gave no token ({type(error).__name__}); log in again") from None
    return configuration


@contextmanager
def _as_file(content: bytes) -> Iterator[str]:
    """Yields a path to the content. On Linux it is in memory: the pod may write to no disk."""
    if sys.platform == "linux":
        with os.fdopen(os.memfd_create("pem"), "wb", buffering=0) as memory:
            memory.write(content)
            yield f"/proc/self/fd/{memory.fileno()}"
    else:
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(content)
            yield file.name
