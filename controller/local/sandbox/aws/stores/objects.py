"""The objects of one bucket, with their versions, and its unfinished multipart uploads."""

import bisect
import re
import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

NULL = "null"
"""The ID of the one version that a key has from when versioning was off or suspended."""
_ID = re.compile(r"[0-9a-f]{32}")


class Checksum(NamedTuple):
    algorithm: str
    value: str
    type: str = "FULL_OBJECT"


class Grant(NamedTuple):
    grantee: str
    """A canonical user ID, or a group's URI."""
    permission: str


class Retention(NamedTuple):
    mode: str
    until: float


class Part(NamedTuple):
    number: int
    size: int
    etag: str
    checksum: Checksum | None
    modified: float


@dataclass(slots=True)
class Version:
    key: str
    data: bytes = b""
    etag: str = ""
    is_delete_marker: bool = False
    headers: dict[str, str] = field(default_factory=dict)
    """The user's metadata and headers such as Content-Type, as a download returns them."""
    encryption: dict[str, str] = field(default_factory=dict)
    """The headers that say how it is encrypted."""
    storage_class: str = "STANDARD"
    checksum: Checksum | None = None
    parts: tuple[Part, ...] = ()
    tags: dict[str, str] = field(default_factory=dict)
    grants: tuple[Grant, ...] | None = None
    """None while it is private."""
    retention: Retention | None = None
    legal_hold: str | None = None
    restored_until: float | None = None
    id: str = NULL
    order: int = 0
    """When it was stored, in nanoseconds. No two changes to a bucket have the same."""

    @property
    def modified(self) -> int:
        return self.order // 10**9


@dataclass
class Upload:
    id: str
    draft: Version
    """The object that it will become, without its data."""
    checksum: Checksum | None
    """The algorithm and the type that it was started with. The value is empty."""
    replaces: int | None
    """The `order` of the key's current version when it was started."""
    parts: dict[int, tuple[Part, bytes]] = field(default_factory=dict)


def is_version_id(text: str) -> bool:
    return text == NULL or _ID.fullmatch(text) is not None


def order_of(generated_id: str) -> int:
    """Returns the time at the start of an ID, which marks a place even once its version is gone."""
    return int(generated_id[:16], 16)


class ObjectStore:
    def __init__(self) -> None:
        self.uploads: dict[str, Upload] = {}
        self._versions: dict[str, dict[str, Version]] = {}  # by key and ID, oldest first
        self._sorted_keys: list[str] | None = None
        self._order = 0

    def __len__(self) -> int:
        return len(self._versions)

    def next_order(self) -> int:
        self._order = max(self._order + 1, time.time_ns())
        return self._order

    def new_id(self) -> str:
        return f"{self.next_order():016x}{secrets.token_hex(8)}"

    def versions(self, key: str) -> Iterator[Version]:
        """Yields the key's versions and delete markers, newest first."""
        return reversed(self._versions.get(key, {}).values())

    def find(self, key: str, version_id: str | None = None) -> Version | None:
        """Returns the version with that ID, or else the newest. It may be a delete marker."""
        if version_id is None:
            return next(self.versions(key), None)
        return self._versions.get(key, {}).get(version_id)

    def current(self, key: str) -> Version | None:
        """Returns the newest version, or None if that is a delete marker."""
        newest = self.find(key)
        return None if newest and newest.is_delete_marker else newest

    def keys(self, prefix: str = "", start: str = "") -> Iterator[str]:
        """The keys with the prefix, in order, from `start` on."""
        if (keys := self._sorted_keys) is None:
            keys = self._sorted_keys = sorted(self._versions)
        for index in range(bisect.bisect_left(keys, max(prefix, start)), len(keys)):
            if not keys[index].startswith(prefix):
                return
            yield keys[index]

    def add(self, version: Version, versioned: bool) -> None:
        """Stores a key's newest version. Without versioning, it replaces the null version."""
        version.id = self.new_id() if versioned else NULL
        version.order = order_of(version.id) if versioned else self.next_order()
        if version.key not in self._versions:
            self._versions[version.key], self._sorted_keys = {}, None
        self._versions[version.key].pop(version.id, None)
        self._versions[version.key][version.id] = version

    def remove(self, version: Version) -> None:
        del self._versions[version.key][version.id]
        if not self._versions[version.key]:
            del self._versions[version.key]
            self._sorted_keys = None
