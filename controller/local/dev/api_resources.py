"""Objects of any kind on an API server: which kinds there are, and how to delete one."""

from urllib.parse import quote

from setpoint.controller.kube.api import KubeApi
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.local.dev.backend import ApiResource


async def discover(api: KubeApi, api_version: str) -> dict[str, ApiResource]:
    """The kinds that can be applied in this version of a group."""
    root = "/api/v1" if api_version == "v1" else f"/apis/{quote(api_version)}"
    group = api_version.rpartition("/")[0]
    return {
        found["kind"]: ApiResource(found["kind"], group, found["name"], found["namespaced"], root)
        for found in (await api.get(root) or {}).get("resources", ())
        if "/" not in found["name"] and {"patch", "list", "delete"} <= set(found["verbs"])
    }


async def delete(api: KubeApi, path: str, uid: str) -> None:
    """Deletes the object with this UID. Another that has taken its name is left alone."""
    options = {"preconditions": {"uid": uid}, "propagationPolicy": "Background"}
    try:
        await api.request("DELETE", path, options)
    except KubeError as error:
        if error.status not in (404, 409):
            raise
