"""The copy of an object that `undelete` keeps in a ConfigMap while the object itself is gone."""

import json
from dataclasses import asdict

import click

from setpoint.controller.cli.common.cluster import FIELD_MANAGER
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.kube.api import KubeApi
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import CONFIG_MAP, ObjectKey, collection_path
from setpoint.crds.base import API_VERSION, UNDELETE, Json
from setpoint.crds.frozen import frozen
from setpoint.crds.names import shorten

_FILE = "backup.json"


@frozen
class Backup:
    spec: Json
    labels: Json
    annotations: Json
    managed_fields: list[Json]
    create_requested_at: str
    """When its resource was made, if Setpoint made it. A later time shows a new resource."""

    @classmethod
    def of(cls, obj: Object) -> "Backup":
        annotations = obj.metadata.get("annotations", {})
        return cls(
            obj.spec,
            obj.labels,
            {name: value for name, value in annotations.items() if name != UNDELETE},
            [
                entry
                for entry in obj.metadata.get("managedFields", ())
                # Ours changes with the request itself, which must not make the copy out of date.
                if "subresource" not in entry and entry["manager"] != FIELD_MANAGER
            ],
            obj.ownership.create_requested_at,
        )

    def manifest(self, key: ObjectKey) -> Json:
        """Returns the manifest that makes the object again.

        It names no owner, since the deletion of one would only delete it again.
        """
        metadata = {"name": key.name, "labels": self.labels, "annotations": self.annotations}
        envelope = {"apiVersion": API_VERSION, "kind": key.kind, "metadata": metadata}
        return envelope | {"spec": self.spec}


def place_of(key: ObjectKey) -> ObjectKey:
    name = shorten(f"setpoint-undelete.{key.kind.lower()}.{key.name}", 253)
    return ObjectKey(CONFIG_MAP, key.namespace, name)


async def load(api: KubeApi, key: ObjectKey) -> Backup | None:
    if (found := await api.get(place_of(key).path)) is None:
        return None
    try:
        return Backup(**json.loads(found["data"][_FILE]))
    except (KeyError, TypeError, ValueError):
        raise click.ClickException(
            f"{place_of(key)} holds no copy of {key}. Delete it, and run this again."
        ) from None


async def store(api: KubeApi, key: ObjectKey, backup: Backup) -> None:
    place = place_of(key)
    metadata = {"name": place.name, "labels": {UNDELETE: "backup"}}
    body = {"metadata": metadata, "data": {_FILE: json.dumps(asdict(backup), indent=2)}}
    try:
        await api.request("POST", collection_path(CONFIG_MAP, key.namespace), body)
    except KubeError as error:
        if error.status != 409:
            raise
        await api.request("PUT", place.path, body)


async def discard(api: KubeApi, key: ObjectKey) -> None:
    try:
        await api.request("DELETE", place_of(key).path)
    except KubeError as error:
        if error.status != 404:
            raise
