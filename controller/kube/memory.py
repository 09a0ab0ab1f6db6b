"""A cluster in memory, with the parts of the API server's behaviour that the engine relies on.

Those are versions, generations, finalizers, the status subresource and immutable fields. It checks
no schema, and collects no garbage.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any
from uuid import uuid4

import orjson

from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import CRD, ObjectKey
from setpoint.controller.kube.store import Store, to_bytes
from setpoint.controller.kube.times import stamp
from setpoint.crds.base import Json
from setpoint.crds.kinds import KINDS

_SET_BY_SERVER = ("uid", "creationTimestamp", "deletionTimestamp", "generation", "resourceVersion")


class MemoryCluster:
    """A `Cluster` that starts with Setpoint's CRDs installed, and nothing else."""

    def __init__(self, now: Callable[[], float] = time.time) -> None:
        self._now, self._version = now, 0
        self._objects: dict[ObjectKey, bytes] = {}
        self._keys_by_kind: defaultdict[str, set[ObjectKey]] = defaultdict(set)
        self._watchers: list[Store] = []
        for kind in KINDS.values():
            self.load(ObjectKey(CRD, "", kind.crd_name), {})

    def load(self, key: ObjectKey, obj: Json) -> Json:
        """Stores an object as it is, status included, as restoring a backup of etcd would."""
        metadata = {"uid": str(uuid4()), "creationTimestamp": stamp(self._now()), "generation": 1}
        place = {"name": key.name} | ({"namespace": key.namespace} if key.namespace else {})
        return self._store(key, obj | {"metadata": metadata | obj.get("metadata", {}) | place})

    def watch(self, store: Store) -> None:
        """Fills the store, and from now on updates it with each write."""
        self._watchers.append(store)
        for key in self._objects:
            store.replace(key, self._read(key))

    def unwatch(self, store: Store) -> None:
        self._watchers.remove(store)

    async def get(self, key: ObjectKey) -> Json | None:
        return self._read(key) if key in self._objects else None

    async def get_metadata(self, key: ObjectKey) -> Json | None:
        return self._read(key)["metadata"] if key in self._objects else None

    async def items(self, kind: str, namespace: str) -> list[Json]:
        keys = (key for key in self._keys_by_kind[kind] if namespace in ("", key.namespace))
        return [self._read(key) for key in sorted(keys)]

    async def create(self, key: ObjectKey, body: Json) -> Json:
        if key in self._objects:
            raise KubeError(409, f"{key} already exists")
        status = {"status": {"observedGeneration": -1}} if key.kind in KINDS else {}
        return self.load(key, _as_submitted(key, body) | status)

    async def replace(self, key: ObjectKey, body: Json) -> Json:
        old, new = (
            self._read(key, body["metadata"].get("resourceVersion")),
            _as_submitted(key, body),
        )
        before, metadata = old["metadata"], new["metadata"]
        metadata |= {field: before[field] for field in _SET_BY_SERVER if field in before}
        if key.kind in KINDS:
            _check_immutable(key, old.get("spec") or {}, new["spec"])
            new["status"] = old.get("status", {})
            metadata["generation"] += new["spec"] != old.get("spec")
        if "deletionTimestamp" in before:
            if set(metadata.get("finalizers", ())) - set(before.get("finalizers", ())):
                raise KubeError(422, "no finalizer can be added to an object that is being deleted")
            if not metadata.get("finalizers"):
                self._remove(key)
                return old
        return old if new == old else self._store(key, new)

    async def replace_status(self, key: ObjectKey, body: Json) -> Json:
        old = self._read(key, body["metadata"].get("resourceVersion"))
        same = body["status"] == old.get("status")
        return old if same else self._store(key, old | {"status": body["status"]})

    async def patch(self, key: ObjectKey, merge_patch: Json) -> Json:
        return await MemoryCluster.replace(self, key, _merged(self._read(key), merge_patch))

    async def delete(self, key: ObjectKey, version: str | None = None) -> None:
        old = self._read(key, version)
        metadata = old["metadata"]
        if not metadata.get("finalizers"):
            self._remove(key)
        elif "deletionTimestamp" not in metadata:
            metadata["deletionTimestamp"] = stamp(self._now())
            metadata["generation"] += 1
            self._store(key, old)

    def _read(self, key: ObjectKey, version: str | None = None) -> Json:
        if key not in self._objects:
            raise KubeError(404, f"{key} not found")
        found: Json = orjson.loads(self._objects[key])
        if version not in (None, found["metadata"]["resourceVersion"]):
            raise KubeError(409, f"{key} has been modified")
        return found

    def _store(self, key: ObjectKey, obj: Json) -> Json:
        self._version += 1
        metadata = obj["metadata"] | {"resourceVersion": str(self._version)}
        self._objects[key] = to_bytes(obj | {"metadata": metadata})
        self._keys_by_kind[key.kind].add(key)
        stored = self._read(key)
        for store in self._watchers:
            store.advance(key, stored)
        return stored

    def _remove(self, key: ObjectKey) -> None:
        del self._objects[key]
        self._keys_by_kind[key.kind].remove(key)
        for store in self._watchers:
            store.remove(key)


def _as_submitted(key: ObjectKey, body: Json) -> Json:
    """Returns the body without what only the server may set, and with a spec if it has none."""
    given = body.get("metadata", {}).items()
    metadata = {field: value for field, value in given if value and field not in _SET_BY_SERVER}
    spec = {"spec": body.get("spec") or {}} if key.kind in KINDS else {}
    place = {"name": key.name} | ({"namespace": key.namespace} if key.namespace else {})
    return body | spec | {"metadata": metadata | place}


def _check_immutable(key: ObjectKey, old: Json, new: Json) -> None:
    for rule in KINDS[key.kind].spec.rules:
        compares_with_old = "oldSelf" in (rule.check.cel or "")
        if compares_with_old and (old.get(rule.field) or None) != (new.get(rule.field) or None):
            raise KubeError(422, rule.message)


def _merged(old: Any, patch: Any) -> Any:
    """A JSON merge patch, as in RFC 7386."""
    if not isinstance(patch, dict):
        return patch
    old = old if isinstance(old, dict) else {}
    merged = old | {key: _merged(old.get(key), value) for key, value in patch.items()}
    return {key: value for key, value in merged.items() if patch.get(key, True) is not None}
