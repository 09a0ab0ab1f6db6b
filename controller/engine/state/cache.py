"""The cached objects, indexed by how they relate to each other."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import lru_cache

from setpoint.controller.engine.state.objects import Object, target_of
from setpoint.controller.kube.keys import CONFIG_MAP, NAMESPACE, ObjectKey
from setpoint.controller.kube.store import Store, Stored
from setpoint.crds.account import ACCOUNT
from setpoint.crds.base import API_VERSION, Json
from setpoint.crds.kind import AssignedId
from setpoint.crds.kinds import KINDS
from setpoint.crds.measures import Watch
from setpoint.crds.names import FIFO_SUFFIX
from setpoint.crds.outside_access import resource_name
from setpoint.crds.references import DeliveryKey, Receiver, Source
from setpoint.crds.status import Stalled
from setpoint.providers.state import Arn

_ARN = re.compile(r"arn:[^'\"\s]+")
_LARGEST_KEPT_PARSED = 16_384

Listener = Callable[[ObjectKey, Object | None, Object | None], None]


def owner_of(config_map: Json) -> ObjectKey | None:
    """Returns the key of the Setpoint object that owns a ConfigMap, if one does."""
    metadata = config_map["metadata"]
    for owner in metadata.get("ownerReferences", ()):
        if owner["apiVersion"] == API_VERSION and owner["kind"] in KINDS:
            return ObjectKey(owner["kind"], metadata["namespace"], owner["name"])
    return None


def accounts_of(obj: Object) -> set[ObjectKey]:
    """The Account that the object asks for, and the one that it last used."""
    used = obj.ownership.account
    return {obj.account_key, ObjectKey(ACCOUNT.name, "", used)} if used else {obj.account_key}


def resource_names(obj: Object) -> set[str]:
    """Returns the names by which an ARN can mean the object's resource. A key has two."""
    ownership = obj.ownership
    has_id = isinstance(obj.kind.identity, AssignedId) and ownership.arn
    return {ownership.name, Arn.parse(ownership.arn).name} if has_id else {ownership.name}


def _index_entries(obj: Object) -> Iterator[Hashable]:
    """Yields what the object is found by. Each method of `Cache` looks up one sort of entry."""
    key = obj.key
    if key.kind == CONFIG_MAP:
        yield "output", owner_of(obj.raw)
    if key.kind == NAMESPACE:
        yield ("namespaces",)
    if key.kind not in KINDS:
        return
    if (subject := obj.subject) is not obj:
        yield "linked", subject.key
        yield "linked", subject.account_key
        yield "pending", subject.key.kind, subject.ownership.name
        yield "pending", subject.ownership.arn
        yield "pending in", subject.key.namespace
        yield from (("kept", name) for name in resource_names(subject))
    for arn in subject.ownership.earlier_keys:
        yield "formerly under", arn
    for holding in obj.ownership.targets:
        if "arn" in holding:
            yield "uses", holding["arn"]
    if subject.renamed_from:
        yield "linked", subject.renamed_from
    for name in obj.named_resources:
        yield "names", name
    if not key.namespace:
        return
    yield "in", key.namespace
    if obj.output_name and obj.reason("Stalled") == Stalled.ALREADY_EXISTS:
        yield "waits to write", ObjectKey(CONFIG_MAP, key.namespace, obj.output_name)
    for account in accounts_of(obj):
        yield "refers", account
    for reference in obj.references:
        yield "refers", (target := target_of(reference))
        if target[:2] == key[:2]:
            yield "peer refers", target
        if obj.kind.derivation:
            yield "derives from", target
        if reference.field.holds_up_deletion:
            yield "holds", target
        if reference.field.is_a(Receiver, DeliveryKey):
            yield "sends", target
    for arn in obj.ownership.keys:
        yield "under", arn
    for watch, watched in obj.watched:
        yield "watches", watch.label, watched
    if (derivation := obj.kind.derivation) and not obj.ready:
        # Its role may still have a right that the spec has dropped.
        granted = _ARN.findall(str(obj.ownership.observed.get(derivation.rights, "")))
        yield from (("names", name) for name in set(map(resource_name, granted)) if name)
    for _, arn in obj.read_arns:
        yield "reads", arn
    yield from filter(None, (obj.ownership.name, obj.ownership.arn))
    if not obj.ownership.name:
        yield "new", str(obj.spec.get("name", key.name)).removesuffix(FIFO_SUFFIX)
    if isinstance(obj.kind.identity, AssignedId) and obj.ownership.arn:
        yield Arn.parse(obj.ownership.arn).name
    if obj.kind.is_connection and obj.ownership.claimed:
        homes = {ref.namespace for ref in obj.references if ref.field.is_a(Source)}
        if key.namespace not in homes:
            yield "guest", obj.ownership.name.partition("/")[0]
    for subscriber in obj.ownership.subscribers.values():
        yield "subscribed through", ObjectKey(NAMESPACE, "", subscriber["namespace"])
        yield "subscribed through", ObjectKey(ACCOUNT.name, "", subscriber["account"])
    for replaced in obj.ownership.replaces:
        yield "replaces", replaced.arn
    if obj.kind.is_connection and not (obj.seen or obj.terminating):
        yield "unseen", key.kind


def _parse(stored: Stored) -> Object:
    return Object(stored.key, stored.parse())


class Cache:
    """Finds objects by key, and by how they relate. Readers share them, so none may change one.

    A pass asks for the same few objects many times, so the latest small ones are kept parsed.
    """

    def __init__(self, most_parsed: int = 256) -> None:
        self._parse_once = lru_cache(most_parsed)(_parse)
        self.store = Store(lambda stored: _index_entries(self._object(stored)))
        self.store.listeners.append(self._tell_listeners)
        self.listeners: list[Listener] = [self._note_deletion]
        """Each is called with the key, and the object before and after a change."""
        self.given_up: set[str] = set()
        """The ARNs that roles have rights on, and whose objects were seen to be deleted.

        That tells a deletion from a restore, in which an object is only missing for a while.
        """

    def _object(self, stored: Stored) -> Object:
        is_small = len(stored.text) <= _LARGEST_KEPT_PARSED
        return self._parse_once(stored) if is_small else _parse(stored)

    def _tell_listeners(self, key: ObjectKey, old: Stored | None, new: Stored | None) -> None:
        before, after = (self._object(stored) if stored else None for stored in (old, new))
        for listener in self.listeners:
            listener(key, before, after)

    def _note_deletion(self, key: ObjectKey, before: Object | None, after: Object | None) -> None:
        if key.kind not in KINDS:
            return
        if after and self.given_up and not after.subject.terminating:
            self.given_up.discard(after.subject.ownership.arn)
        elif before and not after and (obj := before.subject).terminating and obj.ownership.claimed:
            self.given_up = set(filter(self.users, {*self.given_up, obj.ownership.arn}))

    def get(self, key: ObjectKey) -> Object | None:
        """Returns the object. A large one is parsed anew, so a loop should ask for it only once."""
        stored = self.store.stored(key)
        return self._object(stored) if stored else None

    def objects(self, keys: Iterable[ObjectKey]) -> Iterator[Object]:
        return filter(None, map(self.get, keys))

    def namespaces(self) -> list[str]:
        return [key.name for key in self.store.find(("namespaces",))]

    def namespace_labels(self, namespace: str) -> Json | None:
        found = self.get(ObjectKey(NAMESPACE, "", namespace))
        return found.labels if found else None

    def in_namespace(self, namespace: str) -> list[ObjectKey]:
        return self.store.find(("in", namespace))

    def referrers(self, key: ObjectKey) -> list[ObjectKey]:
        """The objects that refer to this one. For an Account, those that use it or would."""
        return self.store.find(("refers", key))

    def peer_referrers(self, key: ObjectKey) -> list[ObjectKey]:
        """The referrers of its own kind and namespace, such as a dead-letter queue's sources."""
        return self.store.find(("peer refers", key))

    def derived_from(self, key: ObjectKey) -> list[ObjectKey]:
        """The referrers whose settings are derived from this object, as an Access's are."""
        return self.store.find(("derives from", key))

    def held_by(self, key: ObjectKey) -> list[ObjectKey]:
        """The referrers that keep this object's resource from being deleted."""
        return self.store.find(("holds", key))

    def users(self, arn: str) -> list[ObjectKey]:
        """The Accesses whose roles have rights on a resource, or may have."""
        return self.store.find(("uses", arn))

    def under(self, key_arn: str) -> list[ObjectKey]:
        """The objects whose new data goes under a key or an alias."""
        return self.store.find(("under", key_arn))

    def formerly_under(self, key_arn: str) -> list[ObjectKey]:
        """The objects and PendingDeletions whose stored data may be under a key or an alias."""
        return self.store.find(("formerly under", key_arn))

    def pending_for(self, arn: str) -> list[ObjectKey]:
        """The PendingDeletions of the resource with this ARN."""
        return self.store.find(("pending", arn))

    def senders(self, key: ObjectKey) -> list[ObjectKey]:
        """The referrers that need a grant from this object, for themselves or their senders."""
        return self.store.find(("sends", key))

    def readers(self, arn: str) -> list[ObjectKey]:
        """The objects that name a resource by its ARN, and get its data."""
        return self.store.find(("reads", arn))

    def guests_of(self, arn: str) -> list[ObjectKey]:
        """The connections that claim a member of this resource, and may be another namespace's."""
        return self.store.find(("guest", arn))

    def subscribed_through(self, key: ObjectKey) -> list[ObjectKey]:
        """The objects that have recorded a subscriber of this Namespace or Account."""
        return self.store.find(("subscribed through", key))

    def watchers(self, watch: Watch, target: ObjectKey | str) -> list[ObjectKey]:
        """The objects that put an object, or the resource with this ARN, to a watched use."""
        return self.store.find(("watches", watch.label, target))

    def aiming_at(self, kind: str, name: str) -> list[ObjectKey]:
        """The objects whose status has this AWS name, ID or ARN, in any account and region."""
        return [key for key in self.store.find(name) if key.kind == kind]

    def new_with_name(self, stem: str) -> list[ObjectKey]:
        """The objects with no name in status yet, whose `spec.name` or own name is this stem."""
        return self.store.find(("new", stem))

    def owners(self, arn: str) -> list[Object]:
        """The objects that claim the resource with this ARN."""
        return [obj for obj in self.objects(self.store.find(arn)) if obj.ownership.claimed]

    def owners_by_name(self, name: str) -> list[Object]:
        """The objects that own a resource of this name, and those whose deletion is pending."""
        found = self.objects([*self.store.find(name), *self.store.find(("kept", name))])
        subjects = (obj.subject for obj in found)
        return [obj for obj in subjects if obj.ownership.claimed and obj.ownership.arn]

    def naming(self, name: str) -> list[ObjectKey]:
        """The objects that give a resource of this name by ARN, and not by reference."""
        return self.store.find(("names", name))

    def linked_to(self, key: ObjectKey) -> list[ObjectKey]:
        """An object's or an Account's PendingDeletions, and whatever is renamed from the object."""
        return self.store.find(("linked", key))

    def pending_deletions(self, kind: str, name: str) -> list[ObjectKey]:
        """The PendingDeletions of a resource with this AWS name, in any account and region."""
        return self.store.find(("pending", kind, name))

    def pending_in(self, namespace: str) -> list[ObjectKey]:
        """The PendingDeletions of the objects that were in a namespace."""
        return self.store.find(("pending in", namespace))

    def holders(self, arn: str) -> list[ObjectKey]:
        """The objects that own a resource, or that have replaced it and will remove it."""
        return [*(obj.key for obj in self.owners(arn)), *self.store.find(("replaces", arn))]

    def unseen(self, kind: str) -> list[ObjectKey]:
        """The connections that were edited, so that status may not say what they now aim at."""
        return self.store.find(("unseen", kind))

    def outputs(self, key: ObjectKey) -> list[ObjectKey]:
        """The ConfigMaps that this object owns."""
        return self.store.find(("output", key))

    def waiting_to_write(self, config_map: ObjectKey) -> list[ObjectKey]:
        """The objects that may be stalled because this ConfigMap is another's."""
        return self.store.find(("waits to write", config_map))
