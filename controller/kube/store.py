"""The cache of objects, with an index."""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

import orjson

from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.base import Json


class Stored(NamedTuple):
    """One version of an object. It is kept as JSON, a fifth of its size as dicts."""

    key: ObjectKey
    version: int
    text: bytes

    def parse(self) -> Json:
        """Returns a copy that the caller may change."""
        parsed: Json = orjson.loads(self.text)
        return parsed


Indexer = Callable[[Stored], Iterable[Hashable]]
Listener = Callable[[ObjectKey, Stored | None, Stored | None], None]


def to_bytes(obj: Json) -> bytes:
    """Returns JSON to keep. orjson's own bytes hold on to the whole buffer that it allocated."""
    return bytes(memoryview(orjson.dumps(obj)))


def _version(obj: Json) -> int:
    return int(obj["metadata"].get("resourceVersion") or 0)


class Store:
    """Holds the latest version of each object, and tells its listeners of each change."""

    def __init__(self, indexer: Indexer = lambda _: ()) -> None:
        self._indexer = indexer
        self._objects: dict[ObjectKey, Stored] = {}
        self._index: dict[Hashable, ObjectKey | set[ObjectKey]] = {}
        """Most entries have one key, which is kept without the 200 bytes of a set."""
        self.listeners: list[Listener] = []

    def __contains__(self, key: ObjectKey) -> bool:
        return key in self._objects

    def stored(self, key: ObjectKey) -> Stored | None:
        return self._objects.get(key)

    def get(self, key: ObjectKey) -> Json | None:
        """Returns a copy that the caller may change."""
        found = self.stored(key)
        return found.parse() if found else None

    def keys(self) -> list[ObjectKey]:
        return list(self._objects)

    def find(self, entry: Hashable) -> list[ObjectKey]:
        """Returns the keys of the objects that have this index entry, in order."""
        if (found := self._index.get(entry)) is None:
            return []
        return sorted(found) if isinstance(found, set) else [found]

    def replace(self, key: ObjectKey, obj: Json) -> None:
        """Stores an object from a list, even if its version went back, as after a restore."""
        obj["metadata"].pop("managedFields", None)
        self._change(key, Stored(key, _version(obj), to_bytes(obj)))

    def advance(self, key: ObjectKey, obj: Json) -> None:
        """Stores an object if it is newer. A watch event may lag behind our own write's answer."""
        old = self._objects.get(key)
        if old is None or _version(obj) > old.version:
            self.replace(key, obj)

    def refresh(self, key: ObjectKey, obj: Json) -> None:
        """Stores a newer object only if it is there, so that no answer revives a deleted one."""
        if key in self._objects:
            self.advance(key, obj)

    def remove(self, key: ObjectKey, uid: str | None = None) -> None:
        old = self.get(key)
        if old and uid in (None, old["metadata"].get("uid")):
            self._change(key, None)

    def _change(self, key: ObjectKey, new: Stored | None) -> None:
        old = self._objects.get(key)
        before = set(self._indexer(old)) if old else set()
        after = set(self._indexer(new)) if new else set()
        for entry in before - after:
            if isinstance(found := self._index[entry], set) and len(found) > 1:
                found.remove(key)
            else:
                del self._index[entry]
        for entry in after - before:
            if isinstance(found := self._index.setdefault(entry, key), set):
                found.add(key)
            elif found != key:
                self._index[entry] = {found, key}
        if new is None:
            del self._objects[key]
        else:
            self._objects[key] = new
        for listener in self.listeners:
            listener(key, old, new)
