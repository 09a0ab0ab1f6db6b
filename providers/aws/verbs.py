"""How a kind says which permits each of its verbs gives an Access."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from setpoint.providers.aws.permits import Permit


class Use(NamedTuple):
    """What a verb is asked for."""

    arn: str
    account_id: str = ""
    """The resource's owner, if that is known."""
    prefix: str = ""
    """Already escaped with `literal`."""
    senders: tuple[str, ...] = ()
    """The ARNs of the resources of its own kind that pass their data on to it."""


@dataclass(frozen=True)
class Verb:
    permits: Callable[[Use], Iterable[Permit]]
    on_key: tuple[str, ...] = ()
    """What the service asks of the resource's customer key, in the caller's name."""
    on_earlier_key: tuple[str, ...] = ()
    """The same for stored data under another key: an earlier one, or a dead letter's own."""


def on_itself(*actions: str) -> Callable[[Use], Iterable[Permit]]:
    return lambda use: (Permit(action, use.arn) for action in actions)
