"""Resolves an object's references, and finds the objects that refer to it. All from the cache."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from setpoint.controller.engine.inputs.account_policy import account_policy
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.objects import Object, target_of
from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.base import Json
from setpoint.crds.references import (
    EncryptionKey,
    Parent,
    Path,
    Permission,
    Receiver,
    Reference,
    Source,
    find_references,
    spell,
)
from setpoint.crds.status import Reconciling, Stalled
from setpoint.providers.errors import NotYet, Permanent, ProviderError
from setpoint.providers.state import ReferenceTarget


@dataclass
class Links:
    """What an object's references resolved to."""

    arns: dict[str, str] = field(default_factory=dict)
    """What each reference resolved to, by its place in the spec."""
    blocked: dict[str, ProviderError] = field(default_factory=dict)
    """The top-level fields that cannot be acted on, and why."""
    parents: dict[str, ObjectKey] = field(default_factory=dict)
    """The objects that are part of this one's identity, by ARN."""
    external_arns: list[str] = field(default_factory=list)
    """The resources whose data it would get, and that no object here owns."""
    receivers: list[tuple[Reference, Object]] = field(default_factory=list)
    """The targets that it sends to, and whose policies must admit it."""
    encryption_keys: list[tuple[Reference, Object]] = field(default_factory=list)
    targets: dict[Path, ReferenceTarget] = field(default_factory=dict)
    """Each reference's target, by its place in the spec."""
    sources: list[tuple[Reference, Object]] = field(default_factory=list)
    """The targets whose data it gets."""


class NotPermitted(Permanent):
    """A refusal that keeps the object's claim, so that deleting the object still cleans up."""

    def __init__(self, message: str) -> None:
        super().__init__(Stalled.NOT_ALLOWED, message)


def not_admitted(target: ObjectKey, namespace: str) -> NotPermitted:
    cure = "Ask its owner to add it to allowedNamespaces."
    return NotPermitted(f"{target} does not admit namespace {namespace}. {cure}")


def waiting(message: str) -> NotYet:
    return NotYet(message, Reconciling.WAITING_FOR_REFERENCE)


def permits(target: Object, namespace: str) -> bool:
    """Returns whether objects of a namespace may refer to the target."""
    patterns = target.spec.get("allowedNamespaces") or ()
    return namespace == target.key.namespace or any(fnmatchcase(namespace, p) for p in patterns)


def is_refused(target: Object, cache: Cache) -> bool:
    """Returns whether the target's Account refuses it.

    Its status cannot tell, since a paused or invalid object keeps the last one.
    """
    ownership = target.ownership
    try:
        account = account_policy(target, cache)
    except ProviderError as error:
        return isinstance(error, Permanent) or not ownership.claimed
    return not (ownership.claimed or account.may_adopt(ownership.name))


def resolve(obj: Object, spec: Json, cache: Cache) -> Links:
    """Puts ARNs in the place of the references in `spec`.

    Raises if a reference that identifies the resource does not resolve.
    """
    links, namespace = Links(), obj.key.namespace
    found = find_references(obj.kind.references, spec, namespace)
    blocking = [reference for reference in found if not reference.field.is_a(Permission)]
    seen: dict[ObjectKey, tuple[Object | None, bool]] = {}

    def look_up(key: ObjectKey) -> tuple[Object | None, bool]:
        if key not in seen:  # A thousand references may name one large target.
            target = cache.get(key)
            seen[key] = target, bool(target and target.ownership.arn and is_refused(target, cache))
        return seen[key]

    def find(reference: Reference) -> Object:
        key, place = target_of(reference), spell(reference.path)
        target, refused = look_up(key)
        if target is None:
            raise waiting(f"{place}: {key} does not exist. Create it, or correct the name.")
        if not permits(target, namespace):
            raise not_admitted(key, namespace)
        stalled = target.reason("Stalled")
        if refused or (target.observes and stalled == Stalled.NOT_ALLOWED):
            raise NotPermitted(f"{place}: the Account of {key} refuses it. See its status.")
        if reference.field.is_a(Parent) and stalled == Stalled.OWNED_BY_OTHER:
            message = f"{place}: the resource of {key} belongs to another object. See its status."
            raise Permanent(Stalled.OWNED_BY_OTHER, message)
        if not target.ownership.arn:
            raise waiting(f"{place}: {key} has no resource yet. See its status.")
        return target

    for _, arn in obj.read_arns:
        owner = next(iter(cache.owners(arn)), None)
        if owner is None:
            links.external_arns.append(arn)
        elif not permits(owner, namespace):
            raise not_admitted(owner.key, namespace)
        elif look_up(owner.key)[1]:
            raise NotPermitted(f"The Account of {owner.key} refuses it. See its status.")
    for reference in blocking:
        try:
            target = find(reference)
        except ProviderError as error:
            if reference.field.is_a(Parent):
                raise
            links.blocked.setdefault(str(reference.path[0]), error)
            continue
        arn = target.ownership.arn
        del reference.holder[str(reference.path[-1])]
        reference.holder[reference.field.arn_field] = links.arns[spell(reference.path)] = arn
        if reference.field.is_a(Parent):
            links.parents[arn] = target.key
        if reference.field.is_a(Receiver):
            links.receivers.append((reference, target))
        if reference.field.is_a(EncryptionKey):
            links.encryption_keys.append((reference, target))
        links.targets[reference.path] = _described(reference, target)
        if reference.field.is_a(Source):
            links.sources.append((reference, target))
    return links


def _described(reference: Reference, target: Object) -> ReferenceTarget:
    """Returns what a provider's checks may know of a reference's target."""
    ownership, kept = target.ownership, {} if target.observes else target.spec
    return ReferenceTarget(
        reference.path,
        str(target.key),
        ownership.region,
        ownership.account_id,
        declared={name: value for name, value in kept.items() if not target.is_unmanaged(name)},
        is_new=ownership.claimed and not (ownership.adopted or "unmanaged" in kept),
    )


def permitted_referrers(obj: Object, cache: Cache) -> list[Object]:
    """Returns the objects that may and do refer to this one, deleted ones included."""
    keys = (key for key in cache.held_by(obj.key) if key != obj.key)
    return list(cache.objects(key for key in keys if permits(obj, key.namespace)))


def readers_of(obj: Object, arn: str, cache: Cache) -> list[Object]:
    """Returns the objects that ask for the data of this one's resource, whether or not they may."""
    referrers = (
        referrer
        for referrer in cache.objects(cache.referrers(obj.key))
        if any(ref.field.is_a(Source) and target_of(ref) == obj.key for ref in referrer.references)
    )
    return [*referrers, *cache.objects(cache.readers(arn))]


def users_of(obj: Object, cache: Cache) -> list[ObjectKey]:
    """Returns the live objects that keep this one's resource from being deleted."""
    return [
        referrer.key for referrer in permitted_referrers(obj, cache) if not referrer.terminating
    ]


def in_use(users: Sequence[ObjectKey | str]) -> NotYet:
    """Returns the wait of a deletion that these users hold up."""
    more = f" and {len(users) - 3} more" if len(users) > 3 else ""
    names = ", ".join(map(str, users[:3]))
    return NotYet(
        f"Still used by {names}{more}. It is deleted once nothing refers to it.", Reconciling.IN_USE
    )
