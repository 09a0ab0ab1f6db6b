"""Which customer keys a resource's data is under, and whose data is under a key. All pure."""

from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.objects import Object, target_of
from setpoint.controller.engine.state.options import Options
from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.status import Reconciling
from setpoint.providers.derived import Encrypts
from setpoint.providers.errors import NotYet
from setpoint.providers.state import Arn

ENCRYPTION = "encryption"


class StillNeeded(NotYet):
    """The resources with these ARNs need the one that is to be deleted, as data needs its key."""

    def __init__(self, message: str, arns: list[str]) -> None:
        super().__init__(message, Reconciling.IN_USE)
        self.arns = arns


def in_effect(obj: Object, options: Options) -> set[str]:
    """Returns the keys that AWS was last seen to put the resource's new data under."""
    ownership, provider = obj.ownership, Encrypts.of_kind(options.providers[obj.key.kind])
    if ownership.in_service or not (provider and ownership.arn):
        return set(ownership.keys)
    # The first releases recorded a key only among the observed settings.
    target = ownership.target(Arn.parse(ownership.arn).partition)
    recorded = provider.key_in(ownership.observed.get(ENCRYPTION), target)
    return {*ownership.keys, *filter(None, [recorded])}


def current(obj: Object, options: Options) -> set[str]:
    """Returns the keys that a writer needs: those in effect, and the one that is about to be."""
    return {*in_effect(obj, options), *filter(None, [obj.ownership.next_key])}


def senders_of(obj: Object, cache: Cache) -> list[Object]:
    """Returns the objects of its own kind and namespace that pass their data on to this one."""
    peers = (key for key in cache.peer_referrers(obj.key) if key != obj.key)
    return [peer for peer in cache.objects(peers) if peer.ownership.claimed]


def passed_on(obj: Object, cache: Cache, options: Options) -> dict[str, str]:
    """Returns the keys of the resources that pass their data on to this one, still encrypted.

    Each has the time until which it is needed, which is empty while a sender uses it.
    """
    if not obj.kind.usage.keeps_senders_key:
        return {}
    keys: dict[str, str] = {}
    senders = senders_of(obj, cache)
    for sender in senders:
        for arn, until in sender.ownership.earlier_keys.items():
            if until:  # One without a time came from a third resource, which may be this one.
                keys[arn] = max(until, keys.get(arn, ""))
    return keys | {arn: "" for sender in senders for arn in current(sender, options)}


def is_recorded(obj: Object, cache: Cache, options: Options) -> bool:
    """Returns whether status has exactly the keys that the resource's senders use."""
    ownership = obj.ownership
    if not (obj.kind.usage.keeps_senders_key and ownership.in_service) or obj.observes:
        return True
    in_use = {arn for arn, until in passed_on(obj, cache, options).items() if not until}
    recorded = {arn for arn, until in ownership.earlier_keys.items() if not until}
    return in_use.difference(ownership.keys) == recorded.difference(ownership.keys)


def has_readers_or_writers(obj: Object, cache: Cache) -> bool:
    """Returns whether a role has rights on the resource, or on one that it passes its data to."""
    passes_on = obj.kind.usage.keeps_senders_key
    peers = (
        key for key in map(target_of, obj.references) if passes_on and key.kind == obj.key.kind
    )
    return any(cache.users(resource.ownership.arn) for resource in (obj, *cache.objects(peers)))


def key_arns(key: Object) -> tuple[str, ...]:
    """Returns the ARNs by which a resource can name this object's key: its own, and its alias's."""
    ownership = key.ownership
    if not (key.kind.usage.is_key and ownership.arn):
        return ()
    return ownership.arn, str(Arn.parse(ownership.arn)._replace(name=f"alias/{ownership.name}"))


def former_users(key: Object, cache: Cache) -> list[Object]:
    """Returns the objects and PendingDeletions that have left a key, with data under it."""
    return list(
        cache.objects(user for name in key_arns(key) for user in cache.formerly_under(name))
    )


def recorded_users(key: Object, cache: Cache) -> list[ObjectKey]:
    """Returns the objects whose status has data under a key, as its current or an earlier one."""
    names = key_arns(key)
    return sorted(
        {user for name in names for user in cache.under(name) + cache.formerly_under(name)}
    )


def still_needed_by(users: list[Object]) -> StillNeeded:
    """Returns the wait of a key that the data of these objects may still be under."""
    user = users[0]
    cure = (
        "It goes once that is deleted."
        if user.is_pending_deletion
        else "Once none is, add the key's ARN to that object's retiredKeys."
    )
    message = f"Data in {user.subject.key} may still be under this key. {cure}"
    return StillNeeded(message, [user.subject.ownership.arn for user in users])


def merged(own: dict[str, str], senders: dict[str, str]) -> dict[str, str]:
    """Returns both tables of keys, with the later time for a key that is in both."""
    return own | {arn: until and max(until, own.get(arn, "")) for arn, until in senders.items()}
