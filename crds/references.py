"""Where a spec names other objects."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.crds.measures import Watch

Path = tuple[str | int, ...]


class ReferenceRole:
    """What a reference's target is to the object that refers to it.

    Unless a role says otherwise, the setting that holds the reference waits until it resolves,
    and the target's resource is not deleted while a live object refers to it.
    """


class Destination(ReferenceRole):
    """The referrer sends data there, and needs no grant to do so."""


class OpenDestination(Destination):
    """AWS asks no permission to send there, so the Account must allow one that no object owns.

    It is in the referrer's own account and region.
    """


class Receiver(ReferenceRole):
    """The referrer sends data there, so the target's policy must admit it.

    A `prefix` beside the reference narrows that grant.
    """


class Parent(ReferenceRole):
    """The target is part of the referrer's identity, so nothing can be made without it."""


class Source(Parent):
    """The referrer gets the target's data, so the target must consent, even when named by ARN."""


class Endpoint(Parent, Receiver):
    """The target is where a connection delivers."""


class EncryptionKey(ReferenceRole):
    """The referrer's data is useless without the target, even after the referrer's object goes."""


class DeliveryKey(EncryptionKey):
    """An encryption key that must also admit whoever sends to the referrer."""


class Permission(ReferenceRole):
    """The referrer gives a workload rights on the target.

    One that does not resolve is left out, and the rest of its setting is still written. It does
    not hold up the target's deletion.
    """


class KeyPermission(Permission):
    """A permission that does hold up the deletion, since the workload's data needs the key."""


@frozen
class ReferenceField:
    pattern: str
    """Its place in the spec; `*` stands for every item of a list."""
    kind: str
    arn_field: str
    """The field beside it that says the same with an ARN."""
    role: type[ReferenceRole]
    region_of: str | None = None
    """The reference beside it whose region the target must share. "" means the referrer."""
    archive_setting: str = ""
    """The referrer's setting under which AWS itself must decrypt archived data.

    On a `DeliveryKey`, the key must admit the referrer while that setting is declared. On a
    `Source`, that setting waits until the source's key does.
    """
    watch: Watch | None = None
    """What this use has measured of the target, even when it is named by ARN."""

    @cached_property
    def setting(self) -> str:
        """The top-level field that holds it."""
        return self.keys[0]

    @cached_property
    def keys(self) -> list[str]:
        return self.pattern.split(".")

    def holders(self, spec: object) -> Iterable[tuple[Path, Json]]:
        """Returns each mapping in a spec that has a place for it, with its path."""
        if not isinstance(spec, dict):
            return ()
        if self.setting == self.pattern:
            return (((), spec),)
        return descend(spec, self.keys[:-1], ()) if self.setting in spec else ()

    @cached_property
    def holds_up_deletion(self) -> bool:
        return self.is_a(KeyPermission) or not self.is_a(Permission)

    def is_a(self, *roles: type[ReferenceRole]) -> bool:
        """Says whether it has one of these roles."""
        return issubclass(self.role, roles)


@frozen
class Reference:
    field: ReferenceField
    path: Path
    holder: Json
    """The mapping in the spec that holds it."""
    namespace: str
    name: str


def find_references(
    fields: tuple[ReferenceField, ...], spec: Json, namespace: str
) -> Iterator[Reference]:
    """Yields every reference in a spec, which need not be valid."""
    for field in fields:
        for path, holder in field.holders(spec) if field.setting in spec else ():
            ref = holder.get(last := field.keys[-1])
            if isinstance(ref, dict) and isinstance(ref.get("name"), str):
                there = str(ref.get("namespace") or namespace)
                yield Reference(field, (*path, last), holder, there, ref["name"])


def named_targets(fields: tuple[ReferenceField, ...], spec: Json) -> Iterator[tuple[str, Any]]:
    """Yields the receivers and keys of a resolved spec: each top-level field, with the ARN."""
    for field in (field for field in fields if field.is_a(Receiver, EncryptionKey)):
        for path, holder in field.holders(spec):
            if field.arn_field in holder:
                yield str(path[0]) if path else field.arn_field, holder[field.arn_field]


def named_arns(field: ReferenceField, spec: object) -> Iterator[str]:
    """Yields the ARNs that a spec gives in the place of this reference. It need not be valid."""
    for _, holder in field.holders(spec):
        if isinstance(arn := holder.get(field.arn_field), str):
            yield arn


def descend(value: Any, keys: list[str], path: Path) -> Iterator[tuple[Path, Json]]:
    """Yields each mapping that these keys lead to, with its path. `*` means every item."""
    if keys and keys[0] == "*":
        for index, item in enumerate(value if isinstance(value, list) else ()):
            yield from descend(item, keys[1:], (*path, index))
    elif isinstance(value, dict):
        if not keys:
            yield path, value
        elif keys[0] in value:
            yield from descend(value[keys[0]], keys[1:], (*path, keys[0]))


def spell(path: Path) -> str:
    """Spells `("notifications", 0, "events")` as `spec.notifications[0].events`."""
    return "spec" + "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path)


def first_path_in(text: str) -> Path:
    """Returns the first path that `spell` has put into a text. It is empty if there is none."""
    spelled = re.search(r"\bspec((?:\.[\w-]+|\[\d+\])+)", text)
    parts = re.findall(r"\.([\w-]+)|\[(\d+)\]", spelled[1]) if spelled else []
    return tuple(key or int(index) for key, index in parts)
