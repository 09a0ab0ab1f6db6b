"""What an object depends on, and which of those holds it up."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from setpoint.controller.cli.common.cluster import fetch
from setpoint.controller.cli.common.health import Level, health_of
from setpoint.controller.engine.state.objects import Object, target_of
from setpoint.controller.kube.api import KubeApi
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.account import ACCOUNT
from setpoint.crds.references import spell
from setpoint.crds.status import Degraded, Reconciling, Stalled


@dataclass
class Link:
    """An object, the field that refers to it, and the objects that it refers to."""

    place: str
    key: ObjectKey
    obj: Object | None = None
    forbidden: bool = False
    links: list["Link"] = field(default_factory=list)

    @property
    def state(self) -> str:
        if self.obj:
            return health_of(self.obj).state
        return "you may not read it" if self.forbidden else "does not exist"

    def walk(self, depth: int = 0) -> Iterator[tuple[int, "Link"]]:
        for link in self.links:
            yield depth, link
            yield from link.walk(depth + 1)


def _dependencies(obj: Object) -> Iterator[tuple[str, ObjectKey]]:
    for reference in obj.references:
        yield spell(reference.path), target_of(reference)
    if obj.kind.identity:
        yield "spec.accountRef" if obj.named_account else "by default", obj.account_key


async def follow(api: KubeApi, obj: Object) -> Link:
    """Reads what the object depends on, and what each unhealthy one of those depends on in turn.

    Each object is read once, so a cycle of references ends.
    """
    root = Link("", obj.key, obj)
    seen, waiting = {obj.key}, [(root, obj)]
    for parent, holder in waiting:
        for place, key in _dependencies(holder):
            if key in seen:
                continue
            link = await _read(api, place, key)
            seen.add(key)
            parent.links.append(link)
            if link.obj and health_of(link.obj).level < Level.READY:
                waiting.append((link, link.obj))
    return root


async def _read(api: KubeApi, place: str, key: ObjectKey) -> Link:
    try:
        return Link(place, key, await fetch(api, key))
    except KubeError as error:
        if error.status != 403:
            raise
        return Link(place, key, forbidden=True)


def _holds_up(obj: Object, link: Link) -> bool:
    """Returns whether what a link leads to is why the object is not healthy."""
    health = health_of(obj)
    if link.forbidden or (link.obj and health_of(link.obj).level is Level.READY):
        return False
    if link.key.kind == ACCOUNT.name and link.obj:
        if link.obj.paused:
            return health.reason == Degraded.PAUSED and not obj.paused
        # Otherwise it matters only if it shares the fault, or is itself not valid.
        theirs = health_of(link.obj)
        return theirs.level is not Level.UNSEEN and theirs.reason in (
            health.reason,
            Stalled.INVALID_SPEC,
        )
    waits = Reconciling.WAITING_FOR_REFERENCE
    if health.reason == Stalled.PROGRESS_DEADLINE_EXCEEDED:
        return f"({waits})" in health.message
    return health.reason == waits


def cause_of(link: Link) -> Link:
    """Follows what holds each object up to the end. A target that its message names goes first."""
    while obj := link.obj:
        message = health_of(obj).message
        suspects = [child for child in link.links if _holds_up(obj, child)]
        if not suspects:
            break
        link = min(suspects, key=lambda child: f"{child.place}:" not in message)
    return link
