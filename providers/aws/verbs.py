"""How a kind says which permits each of its verbs gives an Access."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from setpoint.crds.frozen import frozen
from setpoint.providers.aws.permits import Permit


class Use(NamedTuple):
    """The resource, and the part of it, on which an entry asks for a verb."""

    arn: str
    account_id: str = ""
    """The resource's owner, if that is known."""
    prefix: str = ""
    """The entry's prefix, already escaped with `literal`."""
    senders: tuple[str, ...] = ()
    """The ARNs of the resources of its own kind that pass their data on to it."""


@frozen
class Verb:
    """What one verb of an Access allows, on its target and on the target's keys."""

    permits: Callable[[Use], Iterable[Permit]]
    on_key: tuple[str, ...] = ()
    """The actions that the service calls on the resource's customer key, in the caller's name."""
    on_earlier_key: tuple[str, ...] = ()
    """The actions for stored data under another key: an earlier one, or a dead letter's own."""


def on_itself(*actions: str) -> Callable[[Use], Iterable[Permit]]:
    """Returns the `permits` of a verb that allows these actions on the target itself."""
    return lambda use: (Permit(action, use.arn) for action in actions)
