"""A small synchronous Kubernetes client. Objects are plain dicts."""

import json
from functools import partial
from urllib.parse import urlencode

import urllib3
import yaml

from tests import ROOT
from tests.harness.waiting import TIMEOUT, eventually

API_VERSION = "aws.setpoint.dev/v1"
CRD_FOLDER = ROOT / "crds" / "manifests"
_DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"


class KubeError(Exception):
    def __init__(self, status, body):
        self.status = status
        self.reason = body.get("reason", "")
        self.message = body.get("message", "")
        self.causes = body.get("details", {}).get("causes", [])
        super().__init__(f"{status} {self.reason}: {self.message}")


class Kube:
    """Talks straight to the API server, as its administrator unless given another token."""

    def __init__(self, control_plane, token=None, server=None):
        self.control_plane = control_plane
        self._server = server or control_plane.server
        self._token = token or control_plane.token
        self._pool = urllib3.PoolManager(
            maxsize=16, ca_certs=str(control_plane.certificate), retries=False, timeout=TIMEOUT
        )
        self._kinds = {}
        self.setpoint_kinds = []

    def request(self, method, path, body=None, *, headers=None, **query):
        query = {name: value for name, value in query.items() if value is not None}
        if not isinstance(body, bytes | None):
            body = json.dumps(body, ensure_ascii=False).encode()
        reply = self._pool.request(
            method,
            f"{self._server}{path}?{urlencode(query)}",
            body=body,
            headers={
                "Authorization": f"Bearer {self._token}",
                "Content-Type": "application/json",
                **(headers or {}),
            },
        )
        is_json = "json" in reply.headers.get("Content-Type", "")
        document = reply.json() if is_json else {"message": reply.data.decode()}
        if reply.status >= 400:
            raise KubeError(reply.status, document)
        return document

    def path(self, kind, name=None, namespace=None, subresource=None):
        if kind not in self._kinds:
            eventually(lambda: kind in self._discover(), f"the API server to serve {kind}")
        root, plural, namespaced = self._kinds[kind]
        scope = f"namespaces/{namespace}" if namespaced and namespace else None
        return "/".join(filter(None, [root, scope, plural, name, subresource]))

    def _discover(self):
        for root in ("/api", "/apis"):
            for group in self.request("GET", root, headers={"Accept": _DISCOVERY})["items"]:
                version = group["versions"][0]
                parts = [root, group["metadata"].get("name"), version["version"]]
                for resource in version.get("resources", []):
                    self._kinds.setdefault(
                        resource["responseKind"]["kind"],
                        (
                            "/".join(filter(None, parts)),
                            resource["resource"],
                            resource["scope"] == "Namespaced",
                        ),
                    )
        return self._kinds

    def _write(self, method, path, body, content_type="application/json", dry_run=False, **query):
        return self.request(
            method,
            path,
            body,
            headers={"Content-Type": content_type},
            dryRun="All" if dry_run else None,
            **{"fieldManager": "tests", "fieldValidation": "Strict", **query},
        )

    def _path_of(self, manifest, named=True, subresource=None):
        metadata = manifest["metadata"]
        name = metadata["name"] if named else None
        return self.path(manifest["kind"], name, metadata.get("namespace", "default"), subresource)

    def apply(self, manifest, *, manager="tests", dry_run=False):
        """Server-side apply."""
        path, content_type = self._path_of(manifest), "application/apply-patch+yaml"
        return self._write(
            "PATCH", path, manifest, content_type, dry_run, fieldManager=manager, force="true"
        )

    def create(self, manifest, *, dry_run=False):
        return self._write("POST", self._path_of(manifest, named=False), manifest, dry_run=dry_run)

    def replace(self, manifest, *, subresource=None, dry_run=False):
        path = self._path_of(manifest, subresource=subresource)
        return self._write("PUT", path, manifest, dry_run=dry_run)

    def patch(self, kind, name, patch, namespace=None, *, subresource=None):
        """Merge patch: None removes a key."""
        path = self.path(kind, name, namespace, subresource)
        return self._write("PATCH", path, patch, "application/merge-patch+json")

    def get(self, kind, name, namespace=None):
        """The object, or None."""
        return _unless_missing(lambda: self.request("GET", self.path(kind, name, namespace)))

    def list(self, kind, namespace=None, *, labels=None, fields=None):
        path = self.path(kind, None, namespace)
        return self.request("GET", path, labelSelector=labels, fieldSelector=fields)["items"]

    def delete(self, kind, name, namespace=None):
        """Ask for deletion, without waiting. An object that is already gone is no error."""
        return _unless_missing(lambda: self.request("DELETE", self.path(kind, name, namespace)))

    def remove(self, kind, name, namespace=None):
        """Delete the object now, without its finalizers."""

        def release():
            patch = {"metadata": {"finalizers": None}}
            _unless_missing(lambda: self.patch(kind, name, patch, namespace))

        release()  # first, so that a controller sees no deletion to act on
        if (self.delete(kind, name, namespace) or {}).get("kind") == kind:
            release()  # a controller put its finalizer back in between

    def events(self, kind, name, namespace=None):
        """The object's events, oldest first."""
        fields = f"involvedObject.kind={kind},involvedObject.name={name}"
        events = self.list("Event", namespace, fields=fields)
        return sorted(events, key=lambda event: int(event["metadata"]["resourceVersion"]))

    def wait_for(self, kind, name, predicate, namespace=None, *, what=None, timeout=TIMEOUT):
        """Wait until the object exists and `predicate(object)` holds, and return it."""
        __tracebackhide__ = True

        def check():
            found = self.get(kind, name, namespace)
            if found is None:
                raise AssertionError("it does not exist")
            if not predicate(found):
                raise AssertionError(summary(found))
            return found

        what = f"{kind}/{name} to {what or 'match'}"
        return eventually(check, what, timeout=timeout, retry_on=(KeyError,))

    def service_account_token(self, name, namespace):
        path = self.path("ServiceAccount", name, namespace, "token")
        return self.request("POST", path, {"spec": {}})["status"]["token"]

    def install_crds(self):
        crds = [
            document
            for file in sorted(CRD_FOLDER.glob("*.yaml"))
            for document in yaml.load_all(file.read_bytes(), yaml.CSafeLoader)
            if document and document["kind"] == "CustomResourceDefinition"
        ]
        assert crds, f"No CRDs in {CRD_FOLDER}"
        for crd in crds:
            self.apply(crd)
        self.setpoint_kinds = [crd["spec"]["names"]["kind"] for crd in crds]
        for kind in self.setpoint_kinds:
            # If this list hangs, the server ends it after 5 s, and it is sent again.
            first_list = partial(self.request, "GET", self.path(kind), timeout="5s")
            eventually(first_list, f"the first list of {kind}", retry_on=(KubeError,))


def summary(found):
    metadata = found["metadata"]
    keys = ("generation", "deletionTimestamp", "finalizers", "annotations")
    shown = {key: metadata[key] for key in keys if key in metadata}
    shown |= {key: found[key] for key in ("spec", "status", "data") if key in found}
    title = f"{found['kind']}/{metadata['name']}"
    return yaml.dump({title: shown}, Dumper=yaml.CSafeDumper, sort_keys=False, width=160)


def _unless_missing(request):
    try:
        return request()
    except KubeError as error:
        if error.status != 404:
            raise
        return None
