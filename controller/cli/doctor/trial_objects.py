"""The objects that `doctor --end-to-end` declares, and how those of a killed run are known."""

import os
import secrets
import socket
import time
from collections.abc import Mapping
from dataclasses import field

from setpoint.controller.engine.state.objects import Object
from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.kube.times import moment_of, stamp
from setpoint.crds.base import API_VERSION, Json
from setpoint.crds.frozen import frozen
from setpoint.providers.aws.probe import TAMPERED_FIELD

RUN_LABEL = "setpoint.dev/doctor-run"
RUNNER = "setpoint.dev/doctor-runner"
EXPIRES = "setpoint.dev/doctor-expires"
KINDS = ("Queue", "Topic", "Subscription", "Bucket")
"""What every run declares. Each comes after those that it refers to."""
OPTIONAL_KINDS = ("Key", "Access")
"""What it also declares where the installation is set up for them."""
CHECK_SECONDS = 2
KEY_WINDOW_DAYS = 7  # The least that KMS takes.
_TAG_VALUE = "setpoint-doctor"
_UPLOADS = "s3:ObjectCreated:*"


@frozen
class TrialObjects:
    namespace: str
    account: str | None = None
    name_prefix: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    tags: Mapping[str, str] = field(default_factory=dict)
    run: str = field(default_factory=lambda: secrets.token_hex(4))
    account_spec: Json = field(default_factory=dict)
    """The objects keep to its rules and defaults. It is empty if the caller may not read it."""

    @property
    def name(self) -> str:
        return f"{self.name_prefix}doctor-{self.run}"

    @property
    def topic_takes_events(self) -> bool:
        """Whether S3 can publish to the topic. It cannot under the key that AWS manages."""
        return not _admits_no_sender(self._default("Topic") or self._encryption("Topic"))

    @property
    def workload_identity(self) -> Json:
        return dict(self.account_spec.get("workloadIdentity", {}))

    def edits_for_key(self) -> dict[str, Json]:
        """Returns the merge patches, by kind, that send the bucket's events through the Key."""
        ours = {"name": self.name}
        edits: dict[str, Json] = {"Topic": {"encryption": {"keyRef": ours, "kmsKeyID": None}}}
        if not self.topic_takes_events:
            edits["Bucket"] = {"notifications": [{"events": [_UPLOADS], "topicRef": ours}]}
        return {kind: {"spec": spec} for kind, spec in edits.items()}

    def _default(self, kind: str) -> Json:
        return dict(
            self.account_spec.get("defaults", {}).get(kind.lower(), {}).get("encryption", {})
        )

    def _encryption(self, kind: str) -> Json:
        """Returns what must be declared for the trial to work under the Account, if anything."""
        default, is_required = (
            self._default(kind),
            "encryption" in self.account_spec.get("rules", {}),
        )
        if kind == "Topic" and is_required and not default:
            return {"kmsKeyID": "alias/aws/sns"}
        if kind == "Queue" and _admits_no_sender(default):
            return {"type": "SQS"}
        return {}

    def key(self, kind: str) -> ObjectKey:
        return ObjectKey(kind, self.namespace, self.name)

    def manifest(self, kind: str, longest_run: float) -> Json:
        annotations = {
            RUNNER: f"{socket.gethostname()}/{os.getpid()}",
            EXPIRES: stamp(time.time() + longest_run),
        }
        labels = {**self.labels, RUN_LABEL: self.run}
        metadata = {"name": self.name, "labels": labels, "annotations": annotations}
        spec = self._spec(kind) | ({"accountRef": {"name": self.account}} if self.account else {})
        return {"apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "spec": spec}

    def _spec(self, kind: str) -> Json:
        """Returns a spec that leaves no resource behind, whatever the Account's defaults."""
        ours = {"name": self.name}
        if kind == "Subscription":
            ends = {"topicRef": ours, "queueRef": ours}
            return ends | {"rawMessageDelivery": False, "deletionPolicy": "Delete"}
        required = self.account_spec.get("rules", {}).get("requiredTags", ())
        tags = dict.fromkeys(required, _TAG_VALUE) | dict(self.tags)
        spec: Json = {
            k: v for k, v in (("tags", tags), ("encryption", self._encryption(kind))) if v
        }
        if kind == "Access":
            # Only a ServiceAccount that exists can be given a token to log in with.
            spec |= {"createServiceAccount": True} if "irsa" in self.workload_identity else {}
            return spec | {"allow": [{"bucketRef": ours, "to": ["write"]}]}
        spec |= {"deletionPolicy": "Purge", "deletionDelaySeconds": 0}
        if kind == "Key":
            spec["pendingWindowDays"] = KEY_WINDOW_DAYS
        if kind == "Bucket":
            receiver = "topicRef" if self.topic_takes_events else "queueRef"
            spec["notifications"] = [{"events": [_UPLOADS], receiver: ours}]
            # A default lock would keep the upload from the purge, and replication would copy it.
            spec |= {"objectLock": {}, "replication": {}}
            # A new bucket needs no write for this, so the repair does not wait out the settle time.
            spec |= {TAMPERED_FIELD: [], "intervalSeconds": CHECK_SECONDS}
        return spec


def _admits_no_sender(encryption: Json) -> bool:
    return "alias/aws/" in encryption.get("kmsKeyID", "")


def is_abandoned(obj: Object) -> bool:
    """Says whether a run declared this, and can no longer be going on."""
    notes = obj.metadata.get("annotations", {})
    if not obj.key.name.endswith(f"doctor-{obj.labels.get(RUN_LABEL)}"):
        return False
    try:
        host, _, process = notes[RUNNER].rpartition("/")
        if moment_of(notes[EXPIRES]) < time.time():
            return True
        if host == socket.gethostname():
            os.kill(int(process), 0)  # This sends nothing, and only asks if the process exists.
    except ProcessLookupError:
        return True
    except (KeyError, ValueError, OverflowError, PermissionError):
        pass
    return False
