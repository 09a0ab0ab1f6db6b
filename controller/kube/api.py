"""Requests and watches through kubernetes-asyncio's client, as plain JSON and with timeouts.

Answers are taken raw, because building the library's models would cost more than all the rest of a
request. Its `Watch` class is not used: it does not check the HTTP status, and one object that is
very large or deeply nested would end the watch for every object.
"""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import aiohttp
import orjson

from setpoint.controller.kube.decoding import decode, lines
from setpoint.controller.kube.errors import KubeError, NoCluster, Silence, Unusable
from setpoint.controller.kube.kubectl.kubeconfig import ChosenContext, find
from setpoint.controller.kube.kubectl.route import server_url
from setpoint.crds.base import Json

if TYPE_CHECKING:
    from setpoint.controller.kube.login import Login

MERGE_PATCH = "application/merge-patch+json"
APPLY_PATCH = "application/apply-patch+yaml; charset=utf-8"
"""Its body is given as bytes, since YAML cannot read an emoji as the library would escape it."""
METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"

_REQUEST_SECONDS = 15
_PAGE_SIZE = "500"
_RELOAD_SECONDS = 5
_RETRIES = 10


class KubeApi:
    """A connection to one API server. Every failure of a request is a KubeError."""

    def __init__(self, target: ChosenContext, login: "Login") -> None:
        self._login = login
        self.server = server_url(target.cluster.server)
        self.default_namespace, self.own_namespace = target.namespace, target.own_namespace

    @classmethod
    @asynccontextmanager
    async def connect(
        cls, kubeconfig: str | None, manager: str = "setpoint", context: str | None = None
    ) -> AsyncIterator["KubeApi"]:
        """Logs in. `manager` is the field manager of its writes. Raises NoCluster."""
        target = find(kubeconfig, context)
        try:
            Path.home()
        except RuntimeError:  # A pod's user may have none, and the library's import needs one.
            os.environ["HOME"] = "/"
        from setpoint.controller.kube.login import Login

        login = Login(kubeconfig, target, manager, _RELOAD_SECONDS)
        try:
            api = cls(target, login)
            await login.start()
        except Unusable as error:
            what = f"The context {target.context!r}" if target.context else "The pod's account"
            raise NoCluster(f"{what} cannot be used: {str(error).rstrip('. ')}.") from None
        try:
            yield api
        finally:
            await login.close()

    async def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        query: dict[str, str] | None = None,
        content_type: str = "application/json",
        accept: str = "application/json",
        timeout: float = _REQUEST_SECONDS,
    ) -> Json:
        headers = {"Content-Type": content_type, "Accept": accept}
        async with self._send(method, path, query, headers, timeout, body) as response:
            return decode(await response.read())

    async def get(self, path: str, **options: Any) -> Json | None:
        """Returns the object at this path, or None if there is none."""
        try:
            return await self.request("GET", path, **options)
        except KubeError as error:
            if error.status != 404:
                raise
            return None

    async def pages(self, path: str, query: dict[str, str] | None = None) -> AsyncIterator[Json]:
        query = (query or {}) | {"limit": _PAGE_SIZE}
        while True:
            page = await self.request("GET", path, query=query, timeout=4 * _REQUEST_SECONDS)
            yield page
            if not (token := page["metadata"].get("continue")):
                return
            query["continue"] = token

    async def items(self, path: str, query: dict[str, str] | None = None) -> list[Json]:
        return [item async for page in self.pages(path, query) for item in page["items"]]

    async def watch(self, path: str, query: dict[str, str], seconds: int) -> AsyncIterator[Json]:
        """Yields events until the server ends the watch after `seconds`, or raises Silence."""
        query = query | {"watch": "1", "allowWatchBookmarks": "1", "timeoutSeconds": str(seconds)}
        sending = self._send("GET", path, query, {}, _REQUEST_SECONDS, silence=seconds + 3)
        async with sending as response:
            async for line in lines(response.content.iter_any()):
                event = decode(line)
                if event["type"] == "ERROR":
                    raise KubeError(event["object"].get("code", 0), event["object"].get("message"))
                yield event

    @asynccontextmanager
    async def _send(
        self,
        method: str,
        path: str,
        query: dict[str, str] | None,
        headers: dict[str, str],
        timeout: float,
        body: Any = None,
        silence: float | None = None,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Sends a request, and sends it again while the server says Retry-After.

        `timeout` covers all tries together, so a write is never sent later than its caller allows.
        With `silence`, the answer is a stream that may last as long as it does not fall silent.
        """
        deadline = time.monotonic() + timeout
        try:
            for retries_left in range(_RETRIES, -1, -1):
                client = await self._login.client(deadline - time.monotonic())
                left = max(deadline - time.monotonic(), 0.001)  # To aiohttp, 0 means no limit.
                async with await client.call_api(
                    path,
                    method,
                    query_params=query,
                    header_params=dict(headers),
                    body=body,
                    auth_settings=["BearerToken"],
                    _preload_content=False,
                    _request_timeout=aiohttp.ClientTimeout(sock_connect=left, sock_read=silence)
                    if silence
                    else aiohttp.ClientTimeout(total=left),
                ) as response:
                    if response.status < 300:
                        yield response
                        return
                    answer = await response.read()
                refusal = KubeError(response.status, _message(response.status, answer))
                if response.status == 401:
                    self._login.note_refusal(client)
                pause = _retry_after(method, response)
                if pause is None or not retries_left:
                    raise refusal
                # A pause that does not fit still uses up the time, so the caller cannot hurry back.
                await asyncio.sleep(min(pause, deadline - time.monotonic()))
                if time.monotonic() >= deadline:
                    raise refusal
        except TimeoutError:
            raise Silence(0, "the API server did not answer in time") from None
        except Unusable as error:
            raise KubeError(0, f"the credentials cannot be renewed: {error}") from None
        except aiohttp.ClientConnectorCertificateError as error:
            why = getattr(error.certificate_error, "verify_message", "").rstrip(".")
            raise KubeError(0, f"the API server's certificate is not trusted ({why})") from None
        except (aiohttp.ClientError, OSError, orjson.JSONDecodeError) as error:
            raise KubeError(
                0, f"the API server cannot be reached ({type(error).__name__})"
            ) from None


def _retry_after(method: str, response: aiohttp.ClientResponse) -> int | None:
    """Returns the seconds to wait before a repeat, or None if the request must not be repeated.

    After any other server error than 503, a write may have been made.
    """
    seconds = response.headers.get("Retry-After", "")
    is_safe = response.status in (429, 503) or (response.status >= 500 and method == "GET")
    return int(seconds) if is_safe and seconds.isdecimal() else None


def _message(status: int, body: bytes) -> str:
    try:
        return str(orjson.loads(body)["message"])
    except (ValueError, KeyError, TypeError):
        return f"the API server answered {status}"
