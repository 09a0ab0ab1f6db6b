"""One look at as much of the cluster as the caller may read."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

import click

from setpoint.controller.cli.common.cluster import unless_forbidden
from setpoint.controller.engine.state.objects import Object, target_of
from setpoint.controller.kube.api import KubeApi
from setpoint.controller.kube.errors import KubeError, NoCluster
from setpoint.controller.kube.keys import NAMESPACE, ObjectKey, collection_path
from setpoint.controller.offline.manifests.problems import printable
from setpoint.crds.account import ACCOUNT
from setpoint.crds.base import Json
from setpoint.crds.kinds import KINDS
from setpoint.crds.pending_deletion import PENDING_DELETION

T = TypeVar("T")
_NAMESPACED = [kind.name for kind in KINDS.values() if kind.namespaced]


@dataclass
class View:
    objects: dict[ObjectKey, Json] = field(default_factory=dict)
    """Setpoint's objects, and the Namespaces."""
    only: list[str] | None = None
    """The namespaces that were read, if the caller may not list all."""
    hidden: set[ObjectKey] = field(default_factory=set)
    """The Namespaces and the targets of references that the caller may not read."""
    has_pending_deletions: bool = True
    """False if the caller may not list them."""


async def read_cluster(
    kubeconfig: str | None,
    context: str | None,
    read: Callable[[KubeApi], Awaitable[T]],
    or_else: str = "",
) -> T:
    """Connects, and runs `read`. A failure ends the command, with its cure and then `or_else`."""
    try:
        async with KubeApi.connect(kubeconfig, context=context) as api:
            try:
                return await read(api)
            except KubeError as error:
                denied = f"Kubernetes denies access: {error}. Allow that list."
                why = denied if error.status == 403 else error.with_cure(api.server)
    except NoCluster as error:
        why = str(error)
    raise click.ClickException(printable(f"{why} {or_else}".rstrip()))


async def list_everything(api: KubeApi, namespaces: Collection[str]) -> dict[ObjectKey, Json]:
    """Returns Setpoint's objects in no namespace and in these. Without any, it reads them all."""
    outside = await _list(api, (name for name in KINDS if name not in _NAMESPACED), [""])
    return outside | await _list(api, _NAMESPACED, namespaces or [""])


async def read_view(
    api: KubeApi, namespaces: Collection[str], targets: Iterable[ObjectKey]
) -> View:
    """Reads every namespace if it may, and otherwise these and the targets of their references.

    `targets` are further ones to try. Raises KubeError if these namespaces or the Accounts cannot
    be listed.
    """
    view = View(await _list(api, [ACCOUNT.name], [""]))
    pending = await unless_forbidden(_list(api, [PENDING_DELETION.name], [""]))
    view.objects, view.has_pending_deletions = view.objects | (pending or {}), pending is not None
    if (everything := await unless_forbidden(_list(api, _NAMESPACED, [""]))) is not None:
        view.objects |= everything
    else:
        view.only = sorted(namespaces)
        view.objects |= (own := await _list(api, _NAMESPACED, view.only))
        references = (reference for key in own for reference in Object(key, own[key]).references)
        wanted = {*targets, *map(target_of, references)}
        await _get(api, view, [key for key in wanted if key.namespace not in namespaces])
    if (listed := await unless_forbidden(_list(api, [NAMESPACE], [""]))) is not None:
        view.objects |= listed
    else:
        used = {*namespaces, *(key.namespace for key in (*view.objects, *view.hidden))} - {""}
        await _get(api, view, [ObjectKey(NAMESPACE, "", name) for name in used])
    return view


async def _list(
    api: KubeApi, kinds: Iterable[str], namespaces: Collection[str]
) -> dict[ObjectKey, Json]:
    lists = [(kind, namespace) for kind in kinds for namespace in namespaces]
    reads = (api.items(collection_path(*collection)) for collection in lists)
    found: dict[ObjectKey, Json] = {}
    answers = await asyncio.gather(*reads, return_exceptions=True)
    for (kind, _), answer in zip(lists, answers, strict=True):
        if isinstance(answer, BaseException):
            raise answer
        found |= {ObjectKey.of(kind, item): item for item in answer}
    return found


async def _get(api: KubeApi, view: View, keys: list[ObjectKey]) -> None:
    for key in sorted(keys):
        try:
            if found := await api.get(key.path):
                view.objects[key] = found
        except KubeError as error:
            if error.status != 403:
                raise
            view.hidden.add(key)
