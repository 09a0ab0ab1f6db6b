"""Reaching the cluster from a command, and finding the object that a person means."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import TypeVar

import click

from setpoint.controller.engine.state.objects import Object
from setpoint.controller.kube.api import KubeApi
from setpoint.controller.kube.errors import KubeError, NoCluster
from setpoint.controller.kube.keys import ObjectKey, collection_path
from setpoint.controller.offline.manifests.problems import printable
from setpoint.crds.kinds import KINDS, find_kind

T = TypeVar("T")

# Flux removes the fields of any manager whose name starts with kubectl.
FIELD_MANAGER = "setpoint-cli"


def with_cluster(
    kubeconfig: str | None, context: str | None, work: Callable[[KubeApi], Awaitable[T]]
) -> T:
    """Connects, and runs the work. A failure ends the command with one line and its cure."""

    async def connected() -> T:
        async with KubeApi.connect(kubeconfig, FIELD_MANAGER, context) as api:
            try:
                return await work(api)
            except KubeError as error:
                raise click.ClickException(printable(_explain(error, api))) from None

    try:
        return asyncio.run(connected())
    except NoCluster as error:
        raise click.ClickException(str(error)) from None


def _explain(error: KubeError, api: KubeApi) -> str:
    if error.status == 403:
        return f"{error}. Pass your own --namespace, or ask for the view or edit role there."
    if error.status in (400, 409, 422):
        return f"The cluster refuses the request: {error}"
    return error.with_cure(api.server)


def parse_target(target: str, namespace: str) -> ObjectKey:
    word, _, name = target.partition("/")
    kind = find_kind(word)
    if not kind or not re.fullmatch(r"[a-z0-9][-.a-z0-9]{0,252}", name):
        raise click.BadParameter(
            f"{target!r} names no object. Write one like queue/orders, with --namespace if need "
            f"be; the kinds are {', '.join(KINDS).lower()}.",
            param_hint="KIND/NAME",
        )
    return ObjectKey(kind.name, namespace if kind.namespaced else "", name)


async def fetch(api: KubeApi, key: ObjectKey) -> Object | None:
    raw = await api.get(key.path)
    return None if raw is None else Object(key, raw)


async def is_served(api: KubeApi, kind: str, namespace: str = "") -> bool:
    """Whether the kind's CRD is installed. This needs no right to read CRDs."""
    return await api.get(collection_path(kind, namespace), query={"limit": "1"}) is not None


async def require_crd(api: KubeApi, key: ObjectKey) -> None:
    """Raises if the kind's CRD is not installed.

    A missing object and a missing CRD both get a 404, so this tells them apart.
    """
    if not await is_served(api, key.kind, key.namespace):
        raise KubeError(404, "")


async def require(api: KubeApi, key: ObjectKey) -> Object:
    if found := await fetch(api, key):
        return found
    await require_crd(api, key)
    raise click.ClickException(f"{key} does not exist. `kubectl get setpoint -A` lists what does.")


async def list_objects(api: KubeApi, kind: str, namespace: str = "") -> list[Object]:
    items = await api.items(collection_path(kind, namespace))
    return [Object(ObjectKey.of(kind, item), item) for item in items]


async def list_namespaced(api: KubeApi, namespace: str) -> list[Object]:
    """Lists the objects of every namespaced kind. An empty namespace means all."""
    kinds = [kind.name for kind in KINDS.values() if kind.namespaced]
    return [obj for kind in kinds for obj in await list_objects(api, kind, namespace)]


async def unless_forbidden(request: Awaitable[T]) -> T | None:
    try:
        return await request
    except KubeError as error:
        if error.status != 403:
            raise
        return None
