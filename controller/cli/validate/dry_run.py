"""Applies manifests to an empty cluster and an empty cloud, both in memory."""

import re
from collections.abc import Iterator
from contextlib import suppress

from setpoint.controller.cli.validate.findings import Finding, Reporter
from setpoint.controller.engine.state.options import Options
from setpoint.controller.kube.keys import NAMESPACE, ObjectKey
from setpoint.controller.offline import scene
from setpoint.controller.offline.empty_cloud import EmptyCloud
from setpoint.controller.offline.manifests.checks import is_accepted
from setpoint.controller.offline.overlay import Overlay
from setpoint.controller.offline.rehearsal import Rehearsal
from setpoint.controller.offline.scene import Files
from setpoint.controller.offline.stand_ins.declared import account_key
from setpoint.controller.offline.stand_ins.objects import missing_objects
from setpoint.controller.offline.stand_ins.resources import missing_resources
from setpoint.controller.offline.stand_ins.supply import supply
from setpoint.crds.base import FINALIZER, NAME_LABEL, Json
from setpoint.crds.bucket.spec import BUCKET
from setpoint.crds.kinds import KINDS
from setpoint.providers.aws.registry import PROVIDERS
from setpoint.providers.errors import ProviderError

_CLUSTER_NAME = "this-cluster"


async def dry_run(files: Files, region: str, account_id: str) -> list[Finding]:
    """Returns what keeps each object from being Ready, given the controller's own place."""
    declared = dict(_accepted(files))
    stand_ins = {
        stand_in.key: stand_in.body for stand_in in missing_objects(declared, own_namespace=True)
    }
    for key, body in declared.items():
        if key.kind == BUCKET.name and account_key(body["spec"]) in stand_ins:
            body["spec"] = _name_in_policy(key, body["spec"]) | body["spec"]
    bodies = declared | stand_ins

    cloud = Overlay(EmptyCloud(PROVIDERS, account_id, region))
    for resource in missing_resources(bodies, region, account_id):
        with suppress(ProviderError):  # The object that needs it gets the same error.
            await supply(resource, cloud, PROVIDERS)
    rehearsal = Rehearsal(scene.Scene(), bodies, cloud, Options(_CLUSTER_NAME, region, PROVIDERS))
    await rehearsal.run(key for key in bodies if key.kind in KINDS)
    return Reporter(rehearsal, files, stand_ins.keys()).findings()


def _accepted(files: Files) -> Iterator[tuple[ObjectKey, Json]]:
    """Yields the objects as they would be stored, but never paused.

    One that is not valid has been reported. It is left out, so that a stand-in takes its place.
    """
    for key, manifest in files.items():
        labels = scene.strings(manifest, "labels")
        if key.kind == NAMESPACE:
            labels[NAME_LABEL] = key.name
        if key.kind not in KINDS or is_accepted(manifest):
            metadata = {"labels": labels, "finalizers": [FINALIZER]}  # It saves a write.
            yield key, {"metadata": metadata, "spec": manifest.spec}


def _name_in_policy(key: ObjectKey, spec: Json) -> Json:
    """Returns the prefixed name that a bucket's policy gives it, as a spec field, if any.

    A bucket's policy may spell out the prefix of an Account that is not among the files.
    """
    if not (policy := spec.get("policy")):
        return {}
    found = re.search(rf":s3:::([-a-z0-9]+{re.escape(key.name)})\b", str(policy))
    return {"name": found[1]} if found else {}
