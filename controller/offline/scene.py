"""A cluster in memory, and the changes that applying the files makes to it."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress

import orjson

from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.status.outputs import LABEL
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import CONFIG_MAP, NAMESPACE, ObjectKey
from setpoint.controller.kube.memory import MemoryCluster
from setpoint.controller.offline.manifests.reader import Manifest, Reading
from setpoint.controller.offline.manifests.relations import by_key
from setpoint.crds.access import ACCESS
from setpoint.crds.base import NAME_LABEL, Json
from setpoint.crds.kinds import KINDS
from setpoint.crds.status import Reconciling, Stalled
from setpoint.providers.errors import NotYet, Permanent, ProviderError

Files = Mapping[ObjectKey, Manifest]
ANNOTATED = {kind.derivation.annotates for kind in KINDS.values() if kind.derivation}
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class Scene(MemoryCluster):
    """A cluster of which only a part is known.

    A ServiceAccount is taken to exist, unless an Access is to make it. As in a real cluster, the
    engine's watch does not show the ConfigMaps of others.
    """

    def __init__(self, now: Callable[[], float] = time.time) -> None:
        self._unwatched: dict[ObjectKey, Json] = {}
        self._to_be_made: dict[ObjectKey, str | None] = {}
        """For each Access, the ServiceAccount that it creates."""
        super().__init__(now)

    def load(self, key: ObjectKey, obj: Json) -> Json:
        labels = obj.get("metadata", {}).get("labels", {})
        if key.kind == CONFIG_MAP and labels.get(LABEL[0]) != LABEL[1]:
            return self._unwatched.setdefault(key, obj)
        self._note_service_account(key, obj)
        return super().load(key, obj)

    async def replace(self, key: ObjectKey, body: Json) -> Json:
        self._note_service_account(key, body)
        return await super().replace(key, body)

    def _note_service_account(self, key: ObjectKey, obj: Json) -> None:
        if key.kind == ACCESS.name:
            spec = obj.get("spec") or {}
            made = spec.get("createServiceAccount") and spec.get("serviceAccount", key.name)
            self._to_be_made[key] = made or None

    async def get(self, key: ObjectKey) -> Json | None:
        return self._unwatched.get(key) or await super().get(key)

    async def get_metadata(self, key: ObjectKey) -> Json | None:
        is_unknown = key.kind in ANNOTATED and not await super().get_metadata(key)
        if is_unknown and not self._is_made_by_setpoint(key):
            self.load(key, {})
        return await super().get_metadata(key)

    def _is_made_by_setpoint(self, key: ObjectKey) -> bool:
        made = self._to_be_made.items()
        return any(name == key.name and access.namespace == key.namespace for access, name in made)


def files_of(reading: Reading, namespace: str) -> Files:
    """Returns Setpoint's objects, and the Namespaces, ConfigMaps and ServiceAccounts."""
    found = by_key(reading.manifests, namespace)[0]
    for other in reading.others:
        if (other.api_version, other.kind) == ("v1", NAMESPACE) and other.name:
            found[ObjectKey(NAMESPACE, "", other.name)] = other
        elif other.api_version == "v1" and other.kind in (CONFIG_MAP, *ANNOTATED) and other.name:
            found[ObjectKey(other.kind, other.namespace or namespace, other.name)] = other
    return found


def strings(manifest: Manifest | None, part: str) -> Json:
    """Returns a manifest's labels or annotations."""
    found = manifest and manifest.body["metadata"].get(part)
    return dict(found) if isinstance(found, dict) else {}


def _last_applied(metadata: Json, part: str) -> Collection[str]:
    """Returns the labels or annotations that came with the last manifest, and so go with the next.

    kubectl keeps that manifest in an annotation. Server-side apply lists each manager's fields,
    and the manager that applied the spec is the manifest's.
    """
    with suppress(LookupError, TypeError, ValueError):
        return set(orjson.loads(metadata["annotations"][_LAST_APPLIED])["metadata"][part])
    applied, others = set[str](), set[str]()
    for entry in metadata.get("managedFields") or ():
        fields = entry.get("fieldsV1", {})
        owned = applied if entry.get("operation") == "Apply" and "f:spec" in fields else others
        owned.update(key[2:] for key in fields.get("f:metadata", {}).get(f"f:{part}", ()))
    return applied - others


async def add_namespaces(cluster: MemoryCluster, files: Files) -> set[str]:
    """Makes those that the files use and nobody has declared, and returns their names."""
    used = {ObjectKey(NAMESPACE, "", key.namespace) for key in files if key.namespace}
    unknown = [key for key in used - files.keys() if not await cluster.get_metadata(key)]
    for key in unknown:
        cluster.load(key, {"metadata": {"labels": {NAME_LABEL: key.name}}})
    return {key.name for key in unknown}


async def apply(
    cluster: MemoryCluster, files: Files, base: Files, removed: Iterable[ObjectKey] = ()
) -> dict[ObjectKey, ProviderError]:
    """Applies the files, and deletes Setpoint's removed objects. Returns what is refused."""
    rejected: dict[ObjectKey, ProviderError] = {}
    for key, manifest in files.items():
        old = await cluster.get(key)
        metadata = dict(old["metadata"]) if old else {}
        for part in ("labels", "annotations"):  # What other tools set stays, such as a pause.
            dropped = strings(base[key], part) if key in base else _last_applied(metadata, part)
            kept = {k: v for k, v in (metadata.get(part) or {}).items() if k not in dropped}
            metadata[part] = kept | strings(manifest, part)
        if key.kind == NAMESPACE:
            metadata["labels"][NAME_LABEL] = key.name
        body = {"metadata": metadata, "spec": manifest.spec}
        if old and key.kind in KINDS and Object(key, old).terminating:
            message = "It is being deleted. Apply it again once it is gone."
            rejected[key] = NotYet(message, Reconciling.DELETING)
            continue
        try:
            await (cluster.replace if old else cluster.create)(key, body)
        except KubeError as error:
            rejected[key] = Permanent(Stalled.INVALID_SPEC, f"Kubernetes will refuse it: {error}.")
    for key in sorted(removed):
        if key.kind in (*KINDS, *ANNOTATED) and await cluster.get_metadata(key):
            await cluster.delete(key)
    return rejected
