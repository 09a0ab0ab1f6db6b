"""Withdraws a grant once no object asks for it, and AWS shows that its sender has stopped."""

from collections.abc import Iterable
from contextlib import suppress

from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.lag import Lag
from setpoint.controller.engine.state.ownership import Ownership
from setpoint.controller.engine.state.recent import Happening
from setpoint.providers.capabilities import HasUsers, Sender
from setpoint.providers.contract import Resource, Session
from setpoint.providers.errors import ProviderError
from setpoint.providers.state import Desired, Observed, Route


def asked(desired: Desired) -> set[str]:
    """Returns the senders that some object asks the resource to admit."""
    return {grant.source_arn for grant in desired.grants}


def unasked(desired: Desired, observed: Observed) -> frozenset[str]:
    """Returns the senders that are or may be admitted, and that no object asks for any more."""
    return (observed.grants | desired.recorded_grants | desired.changing_grants) - asked(desired)


def keep_grant(routes: Iterable[Route], namespace: str, cache: Cache) -> bool:
    """Returns whether a sender still needs its grant. Another team's route does not count."""

    def is_foreign(route: Route) -> bool:
        namespaces = {owner.key.namespace for owner in cache.owners(route.arn)}
        return bool(namespaces) and namespace not in namespaces

    return not all(map(is_foreign, routes))


def before_write(ownership: Ownership, desired: Desired) -> Ownership:
    """Records whom a write will admit or drop, apart from `grants`, which senders trust."""
    added = asked(desired) - desired.recorded_grants
    return ownership._replace(
        changing_grants=desired.changing_grants | added | desired.withdrawn_grants
    )


def after_matching_read(ownership: Ownership, lag: Lag) -> Ownership:
    """Clears the changing grants, but for a sender that left too lately for reads to show it."""
    changing = ownership.changing_grants
    lately = frozenset(
        sender for sender in changing if lag.remaining(Happening.UNASKED, name=sender)
    )
    return ownership._replace(changing_grants=lately)


async def withdrawable(
    p: Pass, session: Session, resource: Resource, desired: Desired, observed: Observed
) -> tuple[frozenset[str], float | None]:
    """Returns the senders that AWS shows no longer send, and how soon to ask about the others.

    A sender is asked only after the settle time, so that neither a lagging read nor a referrer
    that is still being removed decides the answer.
    """
    recent, silent, waits = p.history.recent, set(), []
    recent.forget(Happening.UNASKED, asked(desired).__contains__)
    senders = unasked(desired, observed)
    since = {sender: recent.note_first(Happening.UNASKED, p.now(), sender) for sender in senders}
    for sender, left_at in since.items():
        if left := p.lag().since(left_at):
            waits.append(left)
            continue
        with suppress(ProviderError):  # An error keeps the grant.
            routes = await _routes_from(session, sender, resource, observed.arn)
            if not keep_grant(routes, p.obj.key.namespace, p.cache):
                silent.add(sender)
                continue
        waits.append(p.now() - left_at)  # Each wait doubles the last.
    return frozenset(silent), min(waits, default=None)


async def _routes_from(session: Session, sender: str, resource: Resource, arn: str) -> list[Route]:
    """Returns how the sender reaches the resource, or for a key, the resources that use it."""
    source, used = Sender.of(session.open_arn(sender)), HasUsers.of(resource)
    if source is None:
        return []
    receivers = {route.arn for route in await used.users(sender)} if used else {arn}
    return [route for receiver in sorted(receivers) for route in await source.routes_to(receiver)]
