"""Keeps track of which members of a resource, such as a topic's subscriptions, are other teams'.

The owner's status records each one before it is made. A team can edit, pause or delete its own
objects, but not that record, so the owner and the team's Account can always revoke it. All pure.
"""

from collections.abc import Mapping
from dataclasses import field

from setpoint.controller.engine.inputs.evidence import refusing_account
from setpoint.controller.engine.inputs.references import permits, waiting
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.objects import Object, target_of
from setpoint.controller.engine.state.options import Options
from setpoint.controller.engine.state.tokens import token_for
from setpoint.crds.frozen import frozen
from setpoint.crds.references import Source
from setpoint.crds.status import Subscriber
from setpoint.providers.errors import NotYet


@frozen
class Subscribers:
    """What the objects of other namespaces claim of one resource."""

    admitted: Mapping[str, Subscriber] = field(default_factory=dict)
    """The members that an admitted object claims, by their IDs."""
    refused: frozenset[str] = frozenset()
    """The ARNs of the members whose object's namespace is no longer admitted."""
    revoked: Mapping[str, Subscriber] = field(default_factory=dict)
    """The recorded members whose namespace is no longer admitted, by their IDs."""


def member_id(name: str) -> str:
    """Returns the part of a connection's name that tells it from the parent's other members."""
    return "/".join(name.split("/")[1:3])


def as_subscriber(guest: Object) -> Subscriber:
    return {"namespace": guest.key.namespace, "account": guest.ownership.account}


def is_admitted(owner: Object, subscriber: Subscriber, cache: Cache) -> bool:
    """Returns whether both the owner and the subscriber's own Account admit its namespace.

    A paused Account revokes nothing, here as elsewhere.
    """
    namespace = subscriber["namespace"]
    if namespace == owner.key.namespace:
        return True
    account = refusing_account(subscriber["account"], namespace, cache)
    return permits(owner, namespace) and (account is None or account.paused)


def subscribers_of(obj: Object, cache: Cache, options: Options) -> Subscribers:
    """Returns the claims that rest on this object's consent."""
    ownership = obj.ownership
    if not obj.kind.members:
        return Subscribers()
    token, admitted, refused = token_for(options.cluster_name, obj.key), {}, set()
    # What subscribed to a resource by ARN before it was adopted never had this object's consent.
    adopted = ownership.adopted or obj.spec.get("adopt") or obj.spec.get("adoptFrom")
    keys = (key for key in cache.guests_of(ownership.arn) if key.namespace != obj.key.namespace)
    for guest in cache.objects(keys):
        claim = guest.ownership
        by_reference = claim.parents.get(ownership.arn) == token
        if not (by_reference or ownership.claimed):
            continue
        if is_admitted(obj, subscriber := as_subscriber(guest), cache):
            admitted[member_id(claim.name)] = subscriber
        elif claim.arn and (by_reference or not adopted):
            refused.add(claim.arn)
    revoked = {
        member: subscriber
        for member, subscriber in ownership.subscribers.items()
        if member not in admitted and not is_admitted(obj, subscriber, cache)
    }
    return Subscribers(admitted, frozenset(refused), revoked)


def why_unrecorded(obj: Object, name: str, cache: Cache, options: Options) -> NotYet | None:
    """Returns a wait until the owner in another namespace has recorded this connection."""
    if obj.observes or not obj.kind.is_connection or options.rehearsing:
        return None
    keys = (target_of(reference) for reference in obj.references if reference.field.is_a(Source))
    referred = cache.objects(key for key in keys if key.namespace != obj.key.namespace)
    named = (owner for _, arn in obj.read_arns for owner in cache.owners(arn))
    for owner in (*referred, *named):
        is_recorded = member_id(name) in owner.ownership.subscribers
        if owner.key.namespace != obj.key.namespace and not is_recorded:
            return waiting(f"{owner.key} has not listed this subscriber yet. See its status.")
    return None
