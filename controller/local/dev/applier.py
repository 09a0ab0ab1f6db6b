"""Makes the cluster hold what the files hold."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import orjson

from setpoint.controller.kube.cluster import Cluster
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import CRD, NAMESPACE, ObjectKey
from setpoint.controller.kube.store import Store
from setpoint.controller.local.dev.backend import (
    CONTAINERS,
    LABEL,
    Address,
    ApiResource,
    DevCluster,
)
from setpoint.controller.offline.manifests.problems import Problem
from setpoint.controller.offline.manifests.reader import Manifest, Reading
from setpoint.crds.account import ACCOUNT
from setpoint.crds.base import GROUP, UNDELETE, Json

_ORDER = {CRD: 0, NAMESPACE: 1, ACCOUNT.name: 2}  # what others need, before the others
_SET_BY_A_CLUSTER = ("uid", "resourceVersion", "managedFields", "creationTimestamp", "generation")
PATIENCE_SECONDS = 30


class Wanted(NamedTuple):
    """An object that the cluster should hold, and the manifest that asks for it."""

    body: Json
    manifest: Manifest
    """For a namespace that is only named, the first manifest that names it."""


@dataclass
class Result:
    applied: int = 0
    deleted: int = 0
    problems: list[Problem] = field(default_factory=list)


class Applier:
    def __init__(
        self,
        cluster: DevCluster,
        store: Store,
        namespace: str,
        note: Callable[[str], None],
    ) -> None:
        self._namespace = namespace
        self._cluster, self._store, self._note = cluster, store, note
        self._applied: dict[Address, tuple[Json, str]] = {}  # with its UID
        self._kinds: dict[str, dict[str, ApiResource]] = {}
        self._said: set[str] = set()
        self.places: dict[str, str] = {}
        """The file and line of each object that it has applied."""
        self.returning: set[ObjectKey] = set()
        """Objects that are back in the files while their deletion is still going on."""

    def would_delete(self, reading: Reading) -> bool:
        named = {self._key(one) for one in (*reading.manifests, *reading.others)}
        named |= {key._replace(namespace="") for key in named}  # for kinds without namespaces
        return any(key.kind not in CONTAINERS and key not in named for _, key in self._applied)

    def _key(self, manifest: Manifest) -> ObjectKey:
        namespace = manifest.namespace or self._namespace
        return ObjectKey(manifest.kind, namespace, manifest.name)

    async def apply(self, reading: Reading, *, live: bool) -> Result:
        """Applies what has changed, and deletes what has left the files.

        `live` says that the controller runs. Then nothing is written unless all would pass.
        """
        result = Result()
        wanted = await self._resolve(reading, result)
        if live:
            for address, one in self._changed(wanted):
                await self._write(address, one, result, dry_run=True)
        for rank, batch in groupby(self._changed(wanted), lambda item: _rank(item[0])):
            if result.problems:
                return result
            written = [address for address, one in batch if await self._write(address, one, result)]
            result.applied += len(written)
            for address in written:
                if rank == _ORDER[CRD]:
                    await until(self._cluster, address.key, is_established)
                elif rank == _ORDER[ACCOUNT.name] and live:
                    # An object that the controller saw first would be named without its prefix.
                    await until(self._cluster, address.key, _is_seen)
            if rank == _ORDER[CRD] and written:  # They bring kinds that were unknown until now.
                rest = await self.apply(reading, live=live)
                return Result(result.applied + rest.applied, rest.deleted, rest.problems)
        if not result.problems:
            await self._prune(wanted, result)
        return result

    def _changed(self, wanted: dict[Address, Wanted]) -> list[tuple[Address, Wanted]]:
        def is_in_place(address: Address, body: Json) -> bool:
            if address not in self._applied or self._applied[address][0] != body:
                return False
            return address.resource.group != GROUP or address.key in self._store

        changed = [item for item in wanted.items() if not is_in_place(item[0], item[1].body)]
        return sorted(changed, key=lambda item: _rank(item[0]))

    async def _resolve(self, reading: Reading, result: Result) -> dict[Address, Wanted]:
        self._kinds.clear()
        namespaces = (await self._served("v1"))[NAMESPACE]
        wanted: dict[Address, Wanted] = {}
        named: dict[Address, Wanted] = {}
        known = {key.name for _, key in self._applied if key.kind == CRD}
        coming = {one.name for one in reading.others if one.kind == CRD} - known
        coming_groups = {name.partition(".")[2] for name in coming}
        for manifest in (*reading.others, *reading.manifests):
            resource = (await self._served(manifest.api_version)).get(manifest.kind)
            if resource is None:
                if manifest.api_version.partition("/")[0] not in coming_groups:
                    why = f"the cluster has no {manifest.kind} in {manifest.api_version}"
                    self._skip(manifest, why)
                continue
            if not manifest.name:
                result.problems.append(manifest.problem(("metadata", "name"), "Give it a name."))
                continue
            home = self._key(manifest).namespace if resource.namespaced else ""
            address = Address(resource, ObjectKey(manifest.kind, home, manifest.name))
            wanted[address] = Wanted(manifest.body, manifest)
            if home and home != "default":
                body = {"apiVersion": "v1", "kind": NAMESPACE, "metadata": {"name": home}}
                place = Address(namespaces, ObjectKey(NAMESPACE, "", home))
                named.setdefault(place, Wanted(body, manifest))
        return named | wanted

    async def _served(self, api_version: str) -> dict[str, ApiResource]:
        if api_version not in self._kinds:
            self._kinds[api_version] = await self._cluster.served(api_version)
        return self._kinds[api_version]

    def _skip(self, manifest: Manifest, why: str) -> None:
        text = f"Skipped {manifest.kind}/{manifest.name} in {manifest.file}: {why}."
        if text not in self._said:
            self._said.add(text)
            self._note(text)

    async def _write(
        self, address: Address, wanted: Wanted, result: Result, *, dry_run: bool = False
    ) -> bool:
        try:
            body = _as_sent(address, wanted.body)
            written = await self._cluster.apply(address, body, dry_run)
        except (KubeError, orjson.JSONEncodeError) as error:
            status = error.status if isinstance(error, KubeError) else None
            if status == 0:
                raise
            if not (dry_run and status == 404):  # Its namespace is yet to be made.
                refusal = f"The cluster refuses it: {str(error).rstrip('.')}."
                result.problems.append(wanted.manifest.problem((), refusal))
            return False
        if not dry_run:
            self._applied[address] = wanted.body, written["metadata"]["uid"]
            if address.resource.group == GROUP:
                self.places[str(address.key)] = wanted.manifest.place
                if "deletionTimestamp" in written["metadata"]:
                    await self._bring_back(address.key, written["metadata"]["uid"])
                self._store.advance(address.key, written)
        return True

    async def _bring_back(self, key: ObjectKey, uid: str) -> None:
        """Calls a deletion off as `setpoint undelete` does, so that a revert keeps the data.

        Otherwise a resource that is not empty would hold its old object for ever.
        """
        self.returning.add(key)
        self._note(f"{key} is being deleted, and will then be made again.")
        try:
            await self._cluster.patch(key, {"metadata": {"annotations": {UNDELETE: uid}}})
        except KubeError as error:
            if error.status != 404:
                raise

    async def _prune(self, wanted: dict[Address, Wanted], result: Result) -> None:
        for address in [one for one in self._applied if one not in wanted]:
            if address.key.kind not in CONTAINERS:
                await self._cluster.prune(address, self._applied[address][1])
                result.deleted += 1
            del self._applied[address]
            self.returning.discard(address.key)


def _as_sent(address: Address, body: Json) -> Json:
    """Returns the manifest with the sandbox's label and no delay, less what a cluster sets.

    A deletion that waited for days would keep its name taken for the whole session.
    """
    metadata = {k: v for k, v in body["metadata"].items() if k not in _SET_BY_A_CLUSTER}
    metadata["labels"] = (metadata.get("labels") or {}) | {LABEL: "true"}
    body, spec = body | {"metadata": metadata}, body.get("spec") or {}
    if address.resource.group == GROUP and address.key.kind == ACCOUNT.name:
        body["spec"] = spec | {"defaultDeletionDelaySeconds": 0}
    elif address.resource.group == GROUP and "deletionDelaySeconds" in spec:
        body["spec"] = spec | {"deletionDelaySeconds": 0}
    return body


async def until(cluster: Cluster, key: ObjectKey, holds: Callable[[Json], bool]) -> None:
    """Waits for the object to meet a condition. If it never does, the next step reports that."""
    with suppress(TimeoutError):
        async with asyncio.timeout(PATIENCE_SECONDS):
            while (found := await cluster.get(key)) and not holds(found):  # noqa: ASYNC110
                await asyncio.sleep(0.05)


def _rank(address: Address) -> int:
    return _ORDER.get(address.key.kind, len(_ORDER))


def is_established(crd: Json) -> bool:
    conditions = crd.get("status", {}).get("conditions") or ()
    return any(one["type"] == "Established" and one["status"] == "True" for one in conditions)


def _is_seen(obj: Json) -> bool:
    return bool(obj.get("status", {}).get("observedGeneration") == obj["metadata"]["generation"])
