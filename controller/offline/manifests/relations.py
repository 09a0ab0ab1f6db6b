"""Problems between manifests: repeated objects and dangling references."""

from collections.abc import Iterator, Sequence

from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.offline.manifests.problems import FieldPath, Problem, brief, closest
from setpoint.controller.offline.manifests.reader import Manifest
from setpoint.crds.account import ACCOUNT
from setpoint.crds.kinds import KINDS
from setpoint.crds.references import find_references

# Looking for a near name among all objects, for every dangling reference, would be quadratic.
_MAX_COMPARISONS = 20_000


def key_of(manifest: Manifest, namespace: str) -> ObjectKey:
    home = (manifest.namespace or namespace) if KINDS[manifest.kind].namespaced else ""
    return ObjectKey(manifest.kind, home, manifest.name)


def by_key(
    manifests: Sequence[Manifest], namespace: str
) -> tuple[dict[ObjectKey, Manifest], list[Problem]]:
    """Returns each object's first manifest, and a problem for every further one."""
    objects: dict[ObjectKey, Manifest] = {}
    found = []
    for manifest in manifests:
        if not manifest.name:
            continue
        first = objects.setdefault(key_of(manifest, namespace), manifest)
        if first is not manifest:
            message = f"This object is already at {first.place}. Rename or remove one of the two."
            if are_overlays(first, manifest):
                message = (
                    f"{first.kustomization} and {manifest.kustomization} render this object "
                    "differently, and a cluster holds only one. Name one of the two as the PATH."
                )
            found.append(manifest.problem(("metadata", "name"), message))
    return objects, found


def are_overlays(first: Manifest, other: Manifest) -> bool:
    """Whether two kustomizations made these two out of the same manifest."""
    return first.place == other.place and first.kustomization != other.kustomization


def _references(key: ObjectKey, manifest: Manifest) -> Iterator[tuple[FieldPath, ObjectKey]]:
    spec = manifest.spec
    for reference in find_references(KINDS[key.kind].references, spec, key.namespace):
        yield reference.path, ObjectKey(reference.field.kind, reference.namespace, reference.name)
    account = spec.get("accountRef")
    if isinstance(account, dict) and isinstance(account.get("name"), str):
        yield ("accountRef",), ObjectKey(ACCOUNT.name, "", account["name"])


def dangling_references(manifests: Sequence[Manifest], default_namespace: str) -> Iterator[Problem]:
    objects = by_key(manifests, default_namespace)[0]
    neighbours: dict[tuple[str, str], list[str]] = {}
    homes: dict[tuple[str, str], str] = {}
    for kind, namespace, name in objects:
        neighbours.setdefault((kind, namespace), []).append(name)
        homes[kind, name] = namespace
    renamed = {
        key._replace(name=old): key.name
        for key, manifest in objects.items()
        if isinstance(old := manifest.spec.get("renamedFrom"), str)
    }
    comparisons = 0
    for manifest in (candidate for candidate in manifests if candidate.name):
        key = key_of(manifest, default_namespace)
        for path, (kind, namespace, name) in _references(key, manifest):
            if (kind, namespace, name) in objects:
                continue
            names = neighbours.get((kind, namespace), [])
            comparisons += len(names)
            if new_name := renamed.get(ObjectKey(kind, namespace, name)):
                cure = f"It is renamed to {brief(new_name)}: refer to that."
            elif home := homes.get((kind, name)):
                cure = f"The one in namespace {brief(home)} is another object."
            elif comparisons <= _MAX_COMPARISONS and (
                guess := closest(
                    name, (other for other in names if ObjectKey(kind, namespace, other) != key)
                )
            ):
                cure = f"Did you mean {brief(guess)}?"
            else:
                cure = "Add its file, unless it is in the cluster already."
            place = f" in namespace {brief(namespace)}" if namespace else ""
            message = f"These files have no {kind} {brief(name)}{place}. {cure}"
            yield manifest.problem(("spec", *path), message, is_warning=True)
