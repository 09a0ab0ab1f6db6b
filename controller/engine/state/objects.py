"""One of Setpoint's objects, as read from the cluster or a file. Its spec need not be valid."""

from functools import cache, cached_property
from itertools import starmap
from typing import Any, Final, cast

from pydantic import TypeAdapter, ValidationError

from setpoint.controller.engine.state.ownership import Ownership
from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.kube.times import moment_of
from setpoint.crds.account import ACCOUNT, DEFAULT_ACCOUNT
from setpoint.crds.base import API_VERSION, FINALIZER, PAUSED, RECONCILE_AT, UNDELETE, Json
from setpoint.crds.kind import Kind
from setpoint.crds.kinds import KINDS
from setpoint.crds.measures import Watch
from setpoint.crds.outside_access import resource_name
from setpoint.crds.pending_deletion import PENDING_DELETION
from setpoint.crds.references import (
    DeliveryKey,
    EncryptionKey,
    Reference,
    ReferenceField,
    Source,
    find_references,
    named_arns,
)
from setpoint.crds.status import Condition, Status


@cache
def _status_checker() -> TypeAdapter[Status]:
    return TypeAdapter(Status)  # It is slow to build, and seldom needed.


def _mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _text(holder: Any, key: str) -> str | None:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, str) else None


def name_in(field: ReferenceField, text: str) -> str:
    """Returns the resource's name in an ARN, a bucket's name, or a key's alias or ID."""
    if ":" in text:
        return resource_name(text)
    is_key_id = field.is_a(EncryptionKey) and not text.startswith("alias/")
    return f"key/{text}" if is_key_id else text.removeprefix("alias/")


def condition(status: Status, condition_type: str) -> Condition | None:
    for found in status.get("conditions", ()):
        if found["type"] == condition_type:
            return found
    return None


class Object:
    """One version of an object. It never changes, so each thing about it is worked out once."""

    def __init__(self, key: ObjectKey, raw: Json) -> None:
        self.key: Final = key
        self.raw: Final = raw
        self.metadata: Final = _mapping(raw.get("metadata"))
        self.spec: Final = _mapping(raw.get("spec"))
        self.status: Final = cast(Status, _mapping(raw.get("status")))
        self.annotations: Final = _mapping(self.metadata.get("annotations"))
        self.generation: Final = int(self.metadata.get("generation", 0))
        self.seen: Final = self.status.get("observedGeneration") == self.generation
        """Whether its status speaks of this generation."""
        self.terminating: Final = "deletionTimestamp" in self.metadata
        self.paused: Final = str(self.annotations.get(PAUSED)).lower() == "true"
        self.observes: Final = self.spec.get("mode") == "Observe"
        self.is_pending_deletion: Final = key.kind == PENDING_DELETION.name

    def __repr__(self) -> str:
        return f"<{self.key}>"

    @cached_property
    def kind(self) -> Kind:
        return KINDS[self.key.kind]

    @cached_property
    def ownership(self) -> Ownership:
        return Ownership.parse(self.status) if self.status else Ownership()

    @property
    def subject(self) -> "Object":
        """For a sound PendingDeletion, the deleted object that it keeps. For any other, itself."""
        return self._deleted if self.is_pending_deletion and not self.flaw else self

    @cached_property
    def flaw(self) -> str:
        """What a person's edit has broken in a PendingDeletion, beyond what its schema checks."""
        kept = self.spec["object"]
        if not (kept["kind"] in KINDS and KINDS[kept["kind"]].tagged):
            return "spec.object.kind is no kind whose deletion this controller can delay"
        try:
            _status_checker().validate_python(kept["status"], strict=True)
            moment_of(self.spec.get("dueAt") or self.metadata["creationTimestamp"])
        except ValidationError as error:
            return f"spec.object.status.{error.errors()[0]['loc'][0]} has the wrong type"
        except ValueError:
            return "spec.dueAt is no time"
        return ""

    @cached_property
    def _deleted(self) -> "Object":
        kept = self.spec["object"]
        metadata = {"uid": kept["uid"], "labels": kept.get("labels"), "deletionTimestamp": ""}
        spec = kept["spec"] | {"deletionPolicy": self.spec["deletionPolicy"]}
        raw = {"metadata": metadata, "spec": spec, "status": kept["status"]}
        return Object(ObjectKey(kept["kind"], kept["namespace"], kept["name"]), raw)

    @property
    def renamed_from(self) -> ObjectKey | None:
        name = _text(self.spec, "renamedFrom")
        return self.key._replace(name=name) if name and name != self.key.name else None

    @property
    def undeleting(self) -> bool:
        """Whether `undelete` has marked it. The mark is its UID, so a copied one does nothing."""
        return self.annotations.get(UNDELETE) == self.uid

    @property
    def envelope(self) -> Json:
        """The object without its spec and its status."""
        return {"apiVersion": API_VERSION, "kind": self.key.kind, "metadata": self.metadata}

    @property
    def uid(self) -> str:
        return str(self.metadata["uid"])

    @property
    def version(self) -> str:
        return str(self.metadata["resourceVersion"])

    @property
    def request(self) -> object:
        """All that a user can change to ask for a pass. Our own writes change none of it."""
        marks = self.paused, self.reconcile_request, self.undeleting
        return self.uid, self.generation, self.terminating, marks

    @property
    def has_new_reconcile_request(self) -> bool:
        return self.reconcile_request not in (None, self.status.get("lastHandledReconcileAt"))

    @property
    def inputs_hash(self) -> str:
        return self.status.get("inputsHash", "")

    @property
    def deadline(self) -> float:
        return self.seconds("progressDeadlineSeconds", 600)

    @property
    def labels(self) -> Json:
        return _mapping(self.metadata.get("labels"))

    @property
    def has_finalizer(self) -> bool:
        return FINALIZER in self.metadata.get("finalizers", ())

    @property
    def reconcile_request(self) -> str | None:
        return self.annotations.get(RECONCILE_AT)

    @property
    def ready(self) -> bool:
        found = condition(self.status, "Ready")
        return self.seen and found is not None and found["status"] == "True"

    @property
    def has_been_ready(self) -> bool:
        """Whether it was ever Ready. The first releases did not record that, so now counts too."""
        return self.ownership.in_service or self.ready

    def with_ownership(self, ownership: Ownership) -> "Object":
        """Returns the object with nothing else in its status."""
        return Object(self.key, self.raw | {"status": ownership.to_status()})

    def reason(self, condition_type: str) -> str | None:
        found = condition(self.status, condition_type)
        return found["reason"] if found else None

    @property
    def named_account(self) -> str | None:
        return _text(self.spec.get("accountRef"), "name")

    @cached_property
    def account_key(self) -> ObjectKey:
        """The Account that it would use, which need not exist."""
        return ObjectKey(ACCOUNT.name, "", self.named_account or DEFAULT_ACCOUNT)

    @property
    def output_name(self) -> str | None:
        return _text(self.spec.get("output"), "configMap")

    def seconds(self, field: str, default: float) -> float:
        value = self.spec.get(field)
        return value if isinstance(value, int) and value > 0 else default

    def is_unmanaged(self, path: str) -> bool:
        listed = self.spec.get("unmanaged")
        return isinstance(listed, list) and (path in listed or path.partition(".")[0] in listed)

    @cached_property
    def arns(self) -> list[tuple[ReferenceField, str]]:
        """Each ARN, ID or name that its spec has in the place of a reference."""
        fields = self.kind.references
        return [(field, arn) for field in fields for arn in named_arns(field, self.spec) if arn]

    @property
    def read_arns(self) -> list[tuple[ReferenceField, str]]:
        """The resources that it names by ARN, and whose data it gets."""
        return [(field, arn) for field, arn in self.arns if field.is_a(Source)]

    @property
    def named_resources(self) -> set[str]:
        """The names of the resources that it gives by ARN, ID or name, and not by reference.

        An Account gives those in its defaults.
        """
        if self.kind is ACCOUNT:
            defaults = _mapping(self.spec.get("defaults"))
            keys = (ObjectKey(kind, "", "") for kind in KINDS if kind.lower() in defaults)
            takers = (Object(key, {"spec": defaults[key.kind.lower()]}) for key in keys)
            return {name for taker in takers for name in taker.named_resources}
        if derivation := self.kind.derivation:
            return set(derivation.named_resources(self.spec))
        return set(filter(None, starmap(name_in, self.arns)))

    @cached_property
    def watched(self) -> list[tuple[Watch, ObjectKey | str]]:
        """What it has measured of other resources, each with its object's key or its ARN."""
        by_arn = [(field.watch, arn) for field, arn in self.arns if field.watch]
        by_key = [(ref.field.watch, target_of(ref)) for ref in self.references if ref.field.watch]
        return [*by_arn, *by_key]

    @cached_property
    def references(self) -> list[Reference]:
        found = find_references(self.kind.references, self.spec, self.key.namespace)
        return [reference for reference in found if not self.is_unmanaged(str(reference.path[0]))]

    @cached_property
    def relays(self) -> list[Reference]:
        """Its references whose targets must admit its senders too."""
        return [reference for reference in self.references if reference.field.is_a(DeliveryKey)]


def target_of(reference: Reference) -> ObjectKey:
    return ObjectKey(reference.field.kind, reference.namespace, reference.name)
