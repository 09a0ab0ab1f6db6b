"""Compares the cluster's CRDs with the ones that this release ships."""

from collections.abc import Iterator

from setpoint.controller.cli.common.cluster import is_served
from setpoint.controller.cli.common.terminal import some
from setpoint.controller.cli.doctor.findings import (
    ASK_AN_ADMINISTRATOR,
    Finding,
    failure,
    ok,
    warning,
)
from setpoint.controller.cli.doctor.releases import SAME_RELEASE
from setpoint.controller.kube.api import KubeApi
from setpoint.controller.kube.errors import APPLY_CRDS, KubeError
from setpoint.controller.kube.keys import CRD, ObjectKey
from setpoint.crds.base import VERSION, Json
from setpoint.crds.kind import Kind
from setpoint.crds.kinds import KINDS
from setpoint.crds.release import RELEASE
from setpoint.crds.schema import definition, release_of

_INSTALL = f"Upgrade the chart, or run {APPLY_CRDS}."


def _fields(schema: Json, prefix: str = "") -> Iterator[str]:
    for name, field in schema.get("items", schema).get("properties", {}).items():
        yield prefix + name
        yield from _fields(field, f"{prefix}{name}.")


def _schema(crd: Json) -> Json | None:
    served = (v for v in crd["spec"]["versions"] if v["name"] == VERSION and v["served"])
    return next((version["schema"]["openAPIV3Schema"] for version in served), None)


def compare(kind: Kind, crd: Json | None) -> Finding | None:
    name = kind.crd_name
    if crd is None:
        return failure(f"{name} is not installed.", _INSTALL)
    if "deletionTimestamp" in crd["metadata"]:
        return failure(
            f"{name} is being deleted, and its objects with it. Their AWS resources are retained.",
            "Keep the controller running until it is gone. To carry on, then install it again.",
        )
    theirs, ours = _schema(crd), _schema(definition(kind))
    if theirs is None or ours is None:
        return failure(f"{name} does not serve {VERSION}.", SAME_RELEASE)
    if (release := release_of(crd)) != RELEASE:
        return failure(
            f"{name} is from release {release}, so a controller of {RELEASE} writes nothing.",
            f"{SAME_RELEASE} {_INSTALL}",
        )
    conditions = crd.get("status", {}).get("conditions") or ()
    if not any(c["type"] == "Established" and c["status"] == "True" for c in conditions):
        return failure(f"{name} is not established.", f"See `kubectl describe crd {name}`.")
    if lacking := sorted(set(_fields(ours)) - set(_fields(theirs))):
        text = f"{name} is older than this release: it lacks {some(lacking)}, and would drop that."
        return failure(text, _INSTALL)
    if theirs != ours:
        return warning(f"{name} is from another release than this command.", SAME_RELEASE)
    return None


async def check(api: KubeApi, namespace: str) -> list[Finding]:
    try:
        found = [
            compare(kind, await api.get(ObjectKey(CRD, "", kind.crd_name).path))
            for kind in KINDS.values()
        ]
    except KubeError as error:
        if error.status != 403:
            raise
        if not await is_served(api, "Queue", namespace):
            return [failure("They are not installed.", _INSTALL)]
        text = "They are served, but you may not read them to compare their version."
        return [warning(text, ASK_AN_ADMINISTRATOR)]
    return list(filter(None, found)) or [ok(f"All {len(KINDS)} are installed, from {RELEASE}.")]
