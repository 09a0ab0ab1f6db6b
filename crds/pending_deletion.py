"""The PendingDeletion kind."""

from typing import Annotated, Any, Literal

from setpoint.crds.base import Model, Pattern, Text
from setpoint.crds.kind import Kind
from setpoint.crds.shared import DelaySeconds
from setpoint.crds.status import ANY_MAPPING

_Time = Annotated[
    Text,
    Pattern(
        r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z$",
        "must be a time in UTC, such as 2030-01-31T12:00:00Z",
    ),
]


class DeletedObject(Model):
    kind: Text
    """The deleted object's kind."""
    namespace: Text
    """The deleted object's namespace."""
    name: Text
    """The deleted object's name."""
    uid: Text
    """The deleted object's UID."""
    labels: dict[str, Text] | None = None
    """The deleted object's labels, which choose the shard. They are not in `metadata`, where a
    GitOps tool would prune this object for them."""
    spec: Annotated[dict[str, Any], ANY_MAPPING]
    """The fields of its spec that say which resource it meant, and how to reach that."""
    status: Annotated[dict[str, Any], ANY_MAPPING]
    """The fields of its status that record its resource, and what it managed there."""


class PendingDeletionSpec(Model):
    """A deletion that can still be called off. Only the controller makes one. Deleting it retains
    the resource."""

    clusterName: Text
    """The `--cluster-name` of the controller that serves it."""
    dueAt: _Time | None = None
    """When the resource is deleted. `setpoint undelete` leaves it out, which means never."""
    delaySeconds: DelaySeconds | None = None
    """The delay, which starts again after a restore, and after the deletion was held back."""
    deletionPolicy: Literal["Delete", "Purge", "Retain"]
    """What happens to the resource at `dueAt`."""
    object: DeletedObject
    """The object that was deleted."""


PENDING_DELETION = Kind(
    "PendingDeletion",
    "sppending",
    "A deletion that can still be called off.",
    PendingDeletionSpec,
    namespaced=False,
    spec_required=True,
    made_by_controller=True,
)
