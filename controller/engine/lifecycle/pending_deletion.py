"""A PendingDeletion: what is kept of a deleted object until its resource is due to go. All pure.

When it is due, the object that it keeps goes through the same removal as any terminating one.
"""

import math
from hashlib import sha256

from setpoint.controller.engine.inputs.account_policy import AccountPolicy
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.options import Options
from setpoint.controller.engine.state.outcome import Outcome
from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.kube.times import moment_of, stamp
from setpoint.crds.base import API_VERSION, Json
from setpoint.crds.names import shorten
from setpoint.crds.pending_deletion import PENDING_DELETION
from setpoint.crds.shared import DEFAULT_DELAY_SECONDS
from setpoint.crds.status import Ready, Stalled
from setpoint.providers.errors import Permanent

_ROUNDING_SECONDS = 2
_CLOCK_SKEW_SECONDS = 300
_AFTER_A_RESTORE_SECONDS = 86400
_KEPT_FIELDS = ("accountRef", "allowedNamespaces", "name", "region", "renamedFrom", "sharedWith")


def delay_of(obj: Object, account: AccountPolicy) -> int:
    """Returns for how many seconds the resource outlives the object."""
    if not obj.kind.can_delay_deletion:
        return 0
    default = account.spec.get("defaultDeletionDelaySeconds", DEFAULT_DELAY_SECONDS)
    delay = obj.spec.get("deletionDelaySeconds", default)
    if not isinstance(delay, int):  # A guess could destroy data.
        raise Permanent(Stalled.INVALID_SPEC, "spec.deletionDelaySeconds must be a whole number.")
    return delay


def key_for(obj: Object, options: Options) -> ObjectKey:
    """Returns the same key for one object and one resource, so that a retry stores no second."""
    ownership, key = obj.ownership, obj.key
    identity = "/".join(
        (options.cluster_name, *key, ownership.account_id, ownership.region, ownership.name)
    )
    readable = shorten(f"{key.kind.lower()}.{key.namespace}.{key.name}", 240)
    return ObjectKey(
        PENDING_DELETION.name, "", f"{readable}-{sha256(identity.encode()).hexdigest()[:8]}"
    )


def manifest(obj: Object, policy: str, delay: int | None, now: float, options: Options) -> Json:
    """Returns the PendingDeletion for an object. With no `delay`, it never falls due.

    The delay counts from now, since no revert can land while the old object is still there.
    """
    kept = (*_KEPT_FIELDS, *obj.kind.deletion_options)
    ownership = obj.ownership._replace(observed={}, omitted=frozenset(), recreated_at_generation=0)
    deleted = {
        **obj.key._asdict(),
        "uid": obj.uid,
        "labels": obj.labels,
        "spec": {field: obj.spec[field] for field in kept if field in obj.spec},
        "status": ownership.to_status(),
    }
    spec: Json = {"clusterName": options.cluster_name, "deletionPolicy": policy, "object": deleted}
    if delay is not None:
        spec |= {"dueAt": stamp(math.ceil(now + delay)), "delaySeconds": delay}
    metadata = {"name": key_for(obj, options).name}
    return {
        "apiVersion": API_VERSION,
        "kind": PENDING_DELETION.name,
        "metadata": metadata,
        "spec": spec,
    }


def check_sound(pending: Object) -> None:
    """Raises if an edit has broken the PendingDeletion."""
    if pending.flaw:
        cure = "Correct it, or delete this PendingDeletion to retain the resource."
        raise Permanent(Stalled.INVALID_SPEC, f"{pending.flaw}. {cure}")


def later_due_time(pending: Object, now: float, least_delay: float) -> str | None:
    """Returns a new `dueAt` if the delay must start again. Nothing may be holding it back now.

    What held a deletion back may be gone for only a moment, as under `kubectl replace --force`.
    And after a restore, Git may be about to apply the object.
    """
    if "dueAt" not in pending.spec:
        return None
    due, delay = moment_of(pending.spec["dueAt"]), pending.spec.get("delaySeconds")
    created = moment_of(pending.metadata["creationTimestamp"])
    late = created + (delay or 0) - due
    if pending.seen and pending.status.get("heldBack"):
        earliest = now + max(DEFAULT_DELAY_SECONDS if delay is None else delay, least_delay)
    elif pending.generation > 1:  # A person has chosen the time, or it was renewed already.
        return None
    elif late > _CLOCK_SKEW_SECONDS:
        earliest = created + max(delay or 0, _AFTER_A_RESTORE_SECONDS)
    else:
        earliest = due + late
    return stamp(math.ceil(earliest)) if earliest > due + _ROUNDING_SECONDS else None


def not_due(pending: Object, now: float) -> Outcome | None:
    """Returns what to report until the time has come, and None from then on."""
    subject, due = pending.subject, pending.spec.get("dueAt")
    left = moment_of(due) - now if due else None
    if left is not None and left <= 0:
        return None
    fate = f"is deleted at {due}" if due else "is kept"
    message = f"{subject.ownership.name} {fate}. Apply {subject.key} again to get it back."
    return Outcome(ready=Ready.SCHEDULED, message=message, look_again_in=left)
