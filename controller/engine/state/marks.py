"""Records on a resource which clusters manage it, so that none deletes what another still uses.

Two clusters with one name, such as blue and green, have the same ownership tokens. So each also
puts its own ID on the resource, as a *mark*. One cluster's mark is just its ID, and is never
written again. Where there are several, each has an hour, as in `1a2b3c4d@2030-01-31T12`, which its
cluster renews. A mark that nobody renews lapses, as that of a cluster which was rebuilt does.
"""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from setpoint.controller.engine.state.options import Options
from setpoint.controller.engine.state.tokens import (
    CLUSTERS_TAG,
    LONGEST_TAG_VALUE,
    OWNER_TAG,
    is_same_owner,
    owner_in,
    split_owner,
)
from setpoint.controller.kube.times import moment_of, stamp
from setpoint.crds.names import shorten
from setpoint.providers.state import TAG_PATH, Desired

RENEWAL_SECONDS = 3600
LAPSE_SECONDS = 30 * 86400
SHORT_LAPSE_SECONDS = 3 * 3600
"""For a resource that holds no data. To leave a subscription or a role would leave access open,
and a cluster that was only down makes it again."""
_SLOW_RENEWAL_SECONDS = 86400
_MARK = re.compile(r"([0-9a-f]{8})(?:@([0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}))?")
_MOST_MARKS = 6
_MOST_TAGS = 50

Marks = dict[str, str]
"""By cluster ID, the hour of its mark. That is empty for a mark that has been the only one."""


def text_in(tags: Mapping[str, str]) -> str:
    """Returns the marks as they are written. Where no tag was free, they follow the owner."""
    return tags.get(CLUSTERS_TAG) or split_owner(tags.get(OWNER_TAG, ""))[1]


def other_clusters(
    tags: Mapping[str, str], options: Options, now: float, lapse: float = LAPSE_SECONDS
) -> Marks:
    """Returns the marks of the other clusters that may still be running."""
    if options.adopt_from_cluster == options.cluster_name or not (text := text_in(tags)):
        return {}
    marks = _MARK.findall(text)
    live = {cluster: hour for cluster, hour in marks if not hour or hour >= _hour(now - lapse)}
    # `plan` does not know the ID of the cluster that it stands for, but one mark will be its own.
    live.pop(options.cluster_id or min(live, default=""), None)
    return live


def with_our_mark(
    desired: Desired, tags: Mapping[str, str], options: Options, now: float
) -> Desired:
    """Returns the desired state with the marks that a resource with these tags should have."""
    text = text_in(tags)
    if OWNER_TAG not in desired.tags or not (options.cluster_id or text):
        return desired
    if options.cluster_id:
        others = sorted(other_clusters(tags, options, now).items())[: _MOST_MARKS - 1]
        own = dict(_MARK.findall(text)).get(options.cluster_id, "")
        renewed = "" if _is_due(own, [hour for _, hour in others], now) else own
        text = _text(dict(others) | {options.cluster_id: renewed}, now)
    staying = {key for key in tags if TAG_PATH + key not in desired.reset}
    placed = place(text, desired.tags[OWNER_TAG], staying | desired.tags.keys())
    moved = CLUSTERS_TAG in tags and CLUSTERS_TAG not in placed
    reset = desired.reset | {TAG_PATH + CLUSTERS_TAG} if moved else desired.reset
    return replace(desired, tags={**desired.tags, **placed}, reset=reset)


def without_our_mark(tags: Mapping[str, str], options: Options, now: float) -> dict[str, str]:
    """Returns the tags to write so that only the other clusters' marks are left."""
    text = _text(other_clusters(tags, options, now), now)
    placed = place(text, owner_in(tags), tags) if options.cluster_id else {}
    return {key: value for key, value in placed.items() if tags.get(key) != value}


def place(text: str, owner: str, keys: Collection[str]) -> dict[str, str]:
    """Returns the tags that hold the owner and the marks, on a resource with these other tags."""
    taken = sum(key != CLUSTERS_TAG and not key.startswith("aws:") for key in keys)
    if not text:
        return {OWNER_TAG: owner}
    if taken < _MOST_TAGS:
        return {OWNER_TAG: owner, CLUSTERS_TAG: text}
    return {OWNER_TAG: f"{shorten(owner, LONGEST_TAG_VALUE - len(text) - 1)} {text}"}


def is_change_of_marks(path: str, old: Any, new: Any) -> bool:
    """Returns whether a change concerns only the marks, which are neither drift nor an edit."""
    if path == TAG_PATH + OWNER_TAG:
        return is_same_owner(split_owner(str(old))[0], split_owner(str(new))[0])
    return path == TAG_PATH + CLUSTERS_TAG


def _is_due(own: str, others: list[str], now: float) -> bool:
    """Returns whether to renew our mark: hourly while another cluster answers, and else daily."""
    if own < _hour(now - _SLOW_RENEWAL_SECONDS) or not all(others):
        return True
    with suppress(ValueError):  # Someone may have written an hour that does not exist.
        return max(others, default="") > _hour(moment_of(f"{own}:00:00Z") - SHORT_LAPSE_SECONDS)
    return True


def _text(marks: Marks, now: float) -> str:
    if len(marks) == 1:
        return next(iter(marks))
    return " ".join(f"{cluster}@{hour or _hour(now)}" for cluster, hour in sorted(marks.items()))


def _hour(moment: float) -> str:
    return stamp(moment)[:13]
