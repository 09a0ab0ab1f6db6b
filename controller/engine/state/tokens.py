"""The ownership tags. Resources carry them for years, so their form must never change."""

import re
from collections.abc import Mapping
from hashlib import sha256

from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.names import shorten
from setpoint.providers.state import EARLIER_KEYS_TAG, TOKEN_TAG

OWNER_TAG = "setpoint.dev/owner"
PREVIOUS_TOKEN_TAG = "setpoint.dev/previous-token"
"""After a rename, the old object's token. It lets a revert take the resource back."""
CLUSTERS_TAG = "setpoint.dev/clusters"
"""The clusters that manage the resource. `marks.py` has its form."""
OWNERSHIP_TAGS = (OWNER_TAG, TOKEN_TAG, PREVIOUS_TOKEN_TAG, CLUSTERS_TAG, EARLIER_KEYS_TAG)
LONGEST_TAG_VALUE = 256
_CUT = re.compile(r"-[0-9a-f]{8}$")  # How `shorten` ends a text.


def token_for(cluster: str, key: ObjectKey) -> str:
    """Returns the ownership token. It holds no UID, so a restored object finds its resource."""
    return sha256("/".join((cluster, *key)).encode()).hexdigest()[:32]


def ownership_tags(cluster: str, key: ObjectKey) -> dict[str, str]:
    owner = shorten(f"{cluster}/{key.namespace}/{key.name}", LONGEST_TAG_VALUE)
    return {OWNER_TAG: owner, TOKEN_TAG: token_for(cluster, key)}


def split_owner(value: str) -> tuple[str, str]:
    """Returns the owner in an owner tag, and the marks that follow it where no tag was free."""
    owner, _, marks = value.partition(" ")
    return owner, marks


def owner_in(tags: Mapping[str, str]) -> str:
    """Returns the owner as CLUSTER/NAMESPACE/NAME, which may be cut short."""
    return split_owner(tags.get(OWNER_TAG, ""))[0]


def namespace_in(tags: Mapping[str, str]) -> str:
    """Returns the owner's namespace, in whichever cluster. It is empty if there is no owner."""
    return owner_in(tags).partition("/")[2].partition("/")[0]


def may_be_cut_short(owner: str) -> bool:
    """Returns whether an owner ends as a shortened one does. Its length depends on the marks."""
    return bool(_CUT.search(owner))


def is_same_owner(one: str, other: str) -> bool:
    """Returns whether two owners are equal, or differ only in where they were cut."""
    short, long = sorted((one, other), key=len)
    is_cut = len(short) < len(long) and may_be_cut_short(short)
    return long.startswith(_CUT.sub("", short)) if is_cut else one == other


def local_owner(cluster: str, kind: str, tags: Mapping[str, str]) -> ObjectKey | None:
    """Returns the owner's key, if it is of this cluster. A very long name is cut short."""
    parts = owner_in(tags).split("/")
    return ObjectKey(kind, parts[1], parts[2]) if len(parts) == 3 and parts[0] == cluster else None
