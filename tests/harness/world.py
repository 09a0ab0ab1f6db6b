"""One test's view: a fresh namespace, AWS, and the controller that serves them.

def test_a_queue_is_created(world):
    name = world.name("orders")
    world.apply("Queue", name, {"delaySeconds": 5})
    world.ready("Queue", name)
    assert world.aws.queue_attributes(name)["DelaySeconds"] == "5"
"""

import contextlib
import secrets
import time

from tests.harness import accounts
from tests.harness.controller import Controller
from tests.harness.iam import denied
from tests.harness.kube import API_VERSION, KubeError, summary
from tests.harness.waiting import TIMEOUT, eventually

# Every pass reads these once, to learn who owns the resource.
_OWNERSHIP_READS = {
    "Bucket": "GetBucketTagging",
    "Queue": "ListQueueTags",
    "Topic": "ListTagsForResource",
    "Subscription": "GetSubscriptionAttributes",
}


def condition_of(found, type_):
    """The object's condition of this type, or None."""
    conditions = found.get("status", {}).get("conditions", [])
    return next((condition for condition in conditions if condition["type"] == type_), None)


class World:
    """Applies objects, waits for them, and shows the controllers' calls.

    Methods that name an object take `namespace=` for one made with `add_namespace`.
    """

    def __init__(self, kube, aws, *, shared_controller=None, labels=None):
        self.kube = kube
        self.aws = aws
        self.control_plane = kube.control_plane
        self.labels = labels or {}
        self.suffix = secrets.token_hex(4)
        self.namespaces = []
        self._has_account = False
        if kube.setpoint_kinds:  # Otherwise the test installs the CRDs, before its first `apply`.
            self.supply_account()
        self.namespace = self.add_namespace("test")
        self.controllers = [shared_controller] if shared_controller else []
        self._shared = shared_controller
        self._names = {self.suffix}
        self._began = self.mark()

    controller = property(lambda self: self.controllers[0])
    aws_proxy = property(lambda self: self.controller.aws_proxy)
    kube_proxy = property(lambda self: self.controller.kube_proxy)

    def name(self, hint="thing"):
        """A name that no other test has in AWS. The same hint gives the same name."""
        return f"{hint}-{self.suffix}"

    def supply_account(self):
        self._has_account = True
        if not self.kube.get("Account", "default"):
            self.kube.create(accounts.STORED)
            status = {"status": accounts.STATUS}
            self.kube.patch("Account", "default", status, subresource="status")

    def remove_account(self):
        """Takes the supplied Account away."""
        self._has_account = True
        if accounts.is_supplied(self.kube.get("Account", "default")):
            self.kube.remove("Account", "default")

    def add_namespace(self, hint, labels=None):
        name = self.name(hint)
        metadata = {"name": name, "labels": labels or {}}
        self.kube.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
        self.namespaces.append(name)
        return name

    def add_controller(self, *, start=True, **options):
        """Another controller for this world's namespaces. The options are Controller's."""
        options.setdefault("namespace", self.namespaces)
        controller = Controller(self.control_plane, self.aws.local, **options)
        self.controllers.append(controller)
        return controller.start() if start else controller

    def manifest(self, kind, name, spec=None, *, namespace=None, labels=None, annotations=None):
        metadata = {"name": name, "labels": self.labels | (labels or {})}
        if kind != "Account":
            metadata["namespace"] = namespace or self.namespace
        if annotations:
            metadata["annotations"] = annotations
        spec = accounts.undelayed(kind, spec or {})
        return {"apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "spec": spec}

    def apply(self, kind, name, spec=None, *, namespace=None, **metadata):
        """Create the object, or replace its whole spec. `labels` and `annotations` are added."""
        manifest = self.manifest(kind, name, spec, namespace=namespace, **metadata)
        self._names |= {name, manifest["spec"].get("name") or name}
        if (kind, name) == ("Account", "default"):
            self.remove_account()  # An edit could not set the immutable fields.
        elif not self._has_account:
            self.supply_account()
        while current := self.get(kind, name, namespace=namespace):
            current["spec"] = manifest["spec"]
            for key in ("labels", "annotations"):
                current["metadata"].setdefault(key, {}).update(manifest["metadata"].get(key, {}))
            try:
                return self.kube.replace(current)
            except KubeError as error:
                if error.status != 409:
                    raise
        return self.kube.apply(manifest)

    def patch(self, kind, name, patch, *, namespace=None, subresource=None):
        namespace = namespace or self.namespace
        return self.kube.patch(kind, name, patch, namespace, subresource=subresource)

    def annotate(self, kind, name, key, value, *, namespace=None):
        patch = {"metadata": {"annotations": {key: value}}}
        return self.patch(kind, name, patch, namespace=namespace)

    def get(self, kind, name, *, namespace=None):
        return self.kube.get(kind, name, namespace or self.namespace)

    def status(self, kind, name, *, namespace=None):
        return self.get(kind, name, namespace=namespace)["status"]

    def events(self, kind, name, reason=None, *, namespace=None):
        events = self.kube.events(kind, name, namespace or self.namespace)
        return [event for event in events if reason in (None, event["reason"])]

    def delete(self, kind, name, *, namespace=None):
        self.kube.delete(kind, name, namespace or self.namespace)

    def wait_for(self, kind, name, predicate, *, namespace=None, **options):
        __tracebackhide__ = True
        return self.kube.wait_for(kind, name, predicate, namespace or self.namespace, **options)

    def ready(self, kind, name, **options):
        """Wait for Ready=True at the current generation, and return the object."""
        __tracebackhide__ = True
        return self._with_condition(kind, name, "Ready", None, "True", **options)

    def condition(self, kind, name, type_, reason=None, *, status="True", **options):
        """Wait for this condition at the current generation, and return the condition."""
        __tracebackhide__ = True
        found = self._with_condition(kind, name, type_, reason, status, **options)
        return condition_of(found, type_)

    def _with_condition(self, kind, name, type_, reason, status, **options):
        __tracebackhide__ = True

        def holds(found):
            condition = condition_of(found, type_)
            return (
                condition
                and found["status"]["observedGeneration"] == found["metadata"]["generation"]
                and condition["status"] == status
                and reason in (None, condition["reason"])
            )

        what = f"have {type_}={status} {reason or ''}"
        return self.wait_for(kind, name, holds, what=what, **options)

    def gone(self, kind, name, *, namespace=None, timeout=TIMEOUT):
        __tracebackhide__ = True

        def check():
            if found := self.get(kind, name, namespace=namespace):
                raise AssertionError(summary(found))
            return True

        eventually(check, f"{kind}/{name} to be gone", timeout=timeout)

    def reconcile(self, kind, name, *, namespace=None):
        """Ask for a pass, wait until status says that it ran, and return the object."""
        __tracebackhide__ = True
        request = f"request-{secrets.token_hex(4)}"
        self.annotate(kind, name, "setpoint.dev/reconcile-at", request, namespace=namespace)
        return self.wait_for(
            kind,
            name,
            lambda found: found["status"].get("lastHandledReconcileAt") == request,
            namespace=namespace,
            what="handle reconcile-at",
        )

    def checks(self, kind, name, count=1, *, namespace=None, timeout=TIMEOUT):
        """Wait until `count` more passes have read the resource. The last may still be running."""
        __tracebackhide__ = True
        since = self.mark()
        status = self.status(kind, name, namespace=namespace)
        if kind == "Subscription":
            about = {"where": lambda call: call.params["SubscriptionArn"] == status["arn"]}
        else:
            about = {"target": status["name"]}

        def seen():
            reads = self._calls("aws_proxy", _OWNERSHIP_READS[kind], since, about)
            return sum(call.status is not None for call in reads) >= count

        eventually(seen, f"{count} checks of {kind}/{name}", timeout=timeout)

    def mark(self):
        """This instant, for `since=`."""
        return time.monotonic()

    def aws_calls(self, operation=None, *, since=None, **filters):
        """The controllers' calls about this world's resources. The filters are Proxy.calls'."""
        calls = self._calls("aws_proxy", operation, since, filters)
        if self._shared:
            return [call for call in calls if any(name in call.target for name in self._names)]
        return calls

    def aws_writes(self, operation=None, **filters):
        return self.aws_calls(operation, is_write=True, **filters)

    def kube_calls(self, operation=None, *, since=None, **filters):
        calls = self._calls("kube_proxy", operation, since, filters)
        if self._shared:
            return [c for c in calls if c.namespace in self.namespaces or c.target in self._names]
        return calls

    def kube_writes(self, operation=None, **filters):
        """Writes to objects, their status and events. A leader's Lease is left out."""
        writes = self.kube_calls(operation, is_write=True, **filters)
        return [call for call in writes if call.resource != "leases"]

    def _calls(self, proxy, operation, since, filters):
        calls = [
            call
            for controller in self.controllers
            for call in getattr(controller, proxy).calls(
                operation, since=since or self._began, **filters
            )
        ]
        return sorted(calls, key=lambda call: call.time)

    def objects(self):
        """This world's custom resources, and every declared Account: tests here take turns."""
        return [
            found
            for kind in self.kube.setpoint_kinds
            for found in self.kube.list(kind)
            if found["metadata"].get("namespace") in (None, *self.namespaces)
            if not accounts.is_supplied(found)
        ]

    def report(self):
        """What a failed test shows."""
        lines = []
        for controller in self.controllers:
            state = "running" if controller.running else "not running"
            lines += [f"Controller ({state}):", *controller.output().splitlines()[-40:]]
        lines += ["Last AWS calls:", *map(repr, self.aws_calls()[-20:])]
        try:
            lines += map(summary, self.objects()[:10])
        except Exception as error:
            lines.append(f"Cannot list the objects: {error}")
        return "\n".join(lines)

    def check_permissions(self):
        """`setpoint iam-policy` must allow every call that a test has led to."""
        for controller in self.controllers:
            if controller.process:  # Otherwise the calls are the test's own.
                assert denied(controller.aws_proxy.calls()) == []

    def remove_objects(self):
        for found in self.objects():
            metadata = found["metadata"]
            self.kube.remove(found["kind"], metadata["name"], metadata.get("namespace"))
        if self.kube.setpoint_kinds:
            self.remove_account()

    def close_controllers(self):
        with contextlib.ExitStack() as stack:
            for controller in self.controllers:
                stack.callback(controller.heal if controller is self._shared else controller.close)
