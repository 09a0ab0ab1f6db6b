"""Works out which senders a resource must admit, and what waits until it does. All pure.

A sender needs a grant in the policy of its receiver, and in that of the receiver's key.
"""

from dataclasses import replace

from setpoint.controller.engine.inputs.references import Links, waiting
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.objects import Object, target_of
from setpoint.controller.engine.state.options import Options
from setpoint.crds.base import Json
from setpoint.crds.references import DeliveryKey, Parent, Receiver, Reference, named_targets, spell
from setpoint.crds.status import Stalled
from setpoint.providers.errors import Permanent, ProviderError
from setpoint.providers.policy.preflight.receivers import cannot_receive
from setpoint.providers.state import Grant


def block_until_admitted(
    obj: Object, spec: Json, links: Links, region: str, sender: str | None, cache: Cache
) -> ProviderError | None:
    """Adds to `links.blocked` each setting that would send before it is admitted.

    Returns why a parent does not admit the object, since that holds up the resource itself.
    """
    ungranted = None
    for reference, target in links.receivers:
        if missing := _missing_grant(reference, target, sender, cache):
            if reference.field.is_a(Parent):
                ungranted = missing
            else:
                links.blocked.setdefault(str(reference.path[0]), missing)
    for reference, target in links.encryption_keys:
        if problem := _unusable_key(obj, reference, target, links, region):
            links.blocked.setdefault(reference.field.setting, problem)
    for reference, target in links.sources:
        is_replaying = spec.get(setting := reference.field.archive_setting)
        if is_replaying and (wait := _unreadable_archive(reference, target, cache)):
            links.blocked.setdefault(setting, wait)
    return ungranted


def _unusable_key(
    obj: Object, reference: Reference, target: Object, links: Links, region: str
) -> ProviderError | None:
    """Returns why a resource must not use a key: it is elsewhere, or shuts a sender out."""
    if (beside := reference.field.region_of) is not None:
        neighbour = links.targets.get((*reference.path[:-1], beside))
        wanted = (neighbour and neighbour.region) if beside else region
        if wanted not in (None, there := target.ownership.region):
            message = f"{spell(reference.path)}: {target.key} is in {there}. Name one in {wanted}."
            return Permanent(Stalled.INVALID_SPEC, message)
    senders = sorted(_not_yet_relayed(obj, reference, target))
    return next(filter(None, (_unadmitted(reference, target, s) for s in senders)), None)


def _not_yet_relayed(obj: Object, reference: Reference, target: Object) -> frozenset[str]:
    """Returns today's senders if the key is not in use yet. It must admit them before it is."""
    ownership = obj.ownership
    in_effect = (arn for _, arn in named_targets((reference.field,), ownership.observed))
    is_coming = reference.field.is_a(DeliveryKey) and target.ownership.arn not in in_effect
    return ownership.grants if is_coming else frozenset()


def _missing_grant(
    reference: Reference, target: Object, sender: str | None, cache: Cache
) -> ProviderError | None:
    """Returns why a receiver or its key does not admit the sender.

    It looks at their grants and not at their readiness, so that a cycle of references resolves.
    """
    if missing := _unadmitted(reference, target, sender):
        return missing
    for relay in target.relays:
        place, key = spell(reference.path), target_of(relay)
        if (further := cache.get(key)) is None:
            return waiting(f"{place}: {target.key} needs {key}, which does not exist.")
        if missing := _unadmitted(replace(reference, field=relay.field), further, sender):
            return missing
    return None


def _unreadable_archive(reference: Reference, source: Object, cache: Cache) -> ProviderError | None:
    """Returns a wait while the key of a source's archive does not admit the source yet."""
    for relay in source.relays:
        key = cache.get(target_of(relay))
        if key and not key.observes and _has_archive(source, relay):
            return _unadmitted(reference, key, source.ownership.arn)
    return None


def _has_archive(obj: Object, relay: Reference) -> bool:
    """Returns whether the object keeps an archive under the key that `relay` names."""
    is_declared = bool(obj.spec.get(relay.field.archive_setting))
    return is_declared and bool(obj.ownership.arn) and not obj.observes


def _unadmitted(reference: Reference, target: Object, sender: str | None) -> ProviderError | None:
    """Returns why the target's policy does not admit the sender, or None if it does."""
    place = spell(reference.path)
    if target.observes:
        why: str | None = (
            "it is only observed, so Setpoint cannot write its policy. "
            f"Admit the sender yourself, and name it with {reference.field.arn_field}"
        )
    else:
        settings = target.ownership.observed | target.spec
        why = cannot_receive(target.kind, settings, str(reference.path[0]))
    if why:
        return Permanent(Stalled.UNSUPPORTED, f"{place}: {target.key} cannot receive: {why}.")
    if sender not in target.ownership.grants:
        return waiting(f"{place}: the policy of {target.key} has no grant yet. See its status.")
    return None


def grants_asked_of(obj: Object, cache: Cache, options: Options) -> tuple[Grant, ...]:
    """Returns the grants that the objects which refer to this one need in its policy."""
    grants: set[Grant] = set()
    for referrer in cache.objects(cache.senders(obj.key)):
        for relay in (
            reference for reference in referrer.relays if target_of(reference) == obj.key
        ):
            grants.update(_relayed(referrer, relay, obj, cache, options))
        ownership = referrer.ownership
        sender = options.providers[referrer.key.kind].sender(ownership.name, ownership.arn)
        if not sender or referrer.terminating or referrer.observes:
            continue
        for reference in referrer.references:
            if reference.field.is_a(Receiver) and target_of(reference) == obj.key:
                scope = str(reference.holder.get("prefix", ""))
                grants.add(Grant(sender, ownership.account_id, scope, str(reference.path[0])))
    return tuple(sorted(grants))


def _relayed(
    referrer: Object, relay: Reference, target: Object, cache: Cache, options: Options
) -> list[Grant]:
    """Returns the grants that a receiver needs in its key: one for each of its senders."""
    if referrer.observes:
        return []
    asked = grants_asked_of(referrer, cache, options)
    others = _not_yet_relayed(referrer, relay, target) - {grant.source_arn for grant in asked}
    if _has_archive(referrer, relay) and not referrer.terminating:
        others |= {referrer.ownership.arn}
    return [*asked, *(Grant(sender, referrer.ownership.account_id) for sender in others)]
