"""A setting: one top-level field of a spec, and all that a provider knows about it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, Final, Generic, TypeVar, final

from setpoint.crds.base import Json
from setpoint.providers.policy.exposure.facts import Fact
from setpoint.providers.policy.preflight.refusal import Refusal
from setpoint.providers.state import Desired, Risk, Step, Target

R = TypeVar("R")

LEAVE: Final = object()
"""The goal of a setting that is to stay as AWS has it."""


class Setting(ABC, Generic[R]):
    """Reads, compares and writes one top-level field of a spec.

    Values are in the spec's shape and in normal form: `decode`'s, with defaults filled in.
    """

    name: str
    default: Any
    """What a new resource gets from AWS."""
    actions: tuple[str, ...] = ()
    """The IAM actions that it needs beyond its provider's."""
    passes_role = False
    """It hands the service a role, which takes `iam:PassRole`."""
    in_create = False
    """The create call carries it."""
    affects_clients = False
    """A change can break the resource's clients, although it `exposes` nothing. An Account's
    default for either sort of setting goes only to resources that are created under it."""
    exposes: tuple[type[Fact], ...]
    """The sorts of fact that `exposure` yields. An Account's rule has the setting read from AWS
    only if it is about one of them. There is no default, so that none escapes the rules unseen:
    write `()` if it admits nobody, sends data nowhere, and neither encrypts nor locks."""

    @abstractmethod
    def encode(self, value: Any) -> Any:
        """Converts a value from the spec's shape to AWS's."""

    @abstractmethod
    def decode(self, document: Any) -> Any:
        """Converts a value from AWS's shape to the spec's."""

    @abstractmethod
    async def fetch(self, resource: R) -> Any:
        """Reads the setting from AWS, in the shape that `decode` takes."""

    @abstractmethod
    async def write(self, resource: R, value: Any, written: Mapping[str, Any]) -> None:
        """Writes a value. `written` has our recent writes, for a call that also replaces others."""

    @final
    async def read(self, resource: R) -> Any:
        """Reads the setting from AWS, and returns it in the spec's shape."""
        return self.decode(await self.fetch(resource))

    def wanted(self, value: Any, desired: Desired) -> Any:
        """Returns a declared value in normal form. Raises Permanent if it cannot work."""
        return self.decode(self.encode(value))

    def refusals(self, value: Any, spec: Json, name: str) -> Iterable[Refusal]:
        """Yields what AWS will refuse in a declared value, without asking it.

        Paths start below the setting. `name` is the resource's, and is empty if it is unknown.
        """
        return ()

    def refusals_between(self, goal: Any, desired: Desired) -> Iterable[Refusal]:
        """Yields what AWS will refuse because of other objects: targets, or senders' grants.

        Paths start below `spec`.
        """
        return ()

    def claims(self, value: Any) -> Mapping[str, Refusal]:
        """Returns what the value uses that only one resource can have, such as a ServiceAccount.

        Each comes with the refusal for a second resource that claims it. `validate` and `plan` use
        that in the place of AWS's answer.
        """
        return {}

    def exposure(self, value: Any) -> Iterable[Fact]:
        """Yields whom a value admits, where it sends data, and how it protects that data.

        The value is a valid spec's or AWS's. Paths start below the setting.
        """
        return ()

    def beside_default(
        self, value: Any, default: Any, desired: Desired, only_in: Any = None
    ) -> Any:
        """Returns a declared value, plus what it cannot override of the Account's default.

        For example, a declared policy keeps the default policy's Deny statements. `only_in` is
        AWS's present value. If it is given, only the parts that AWS has already are added.
        """
        return value

    def reset_to(self, observed: Mapping[str, Any]) -> Any:
        """Returns the value to write once the setting is dropped from the spec."""
        return self.default

    def reads(self, desired: Desired) -> tuple[str, ...]:
        """Returns the settings that must be observed for `goal`."""
        return (self.name,) if self.name in desired.settings or self.name in desired.reset else ()

    def goal(self, desired: Desired, observed: Mapping[str, Any]) -> Any:
        """Returns the value that AWS should have, or `LEAVE`. Raises if none can work."""
        if self.name in desired.settings:
            return self.wanted(desired.settings[self.name], desired)
        return self.reset_to(observed) if self.name in desired.reset else LEAVE

    def same(self, goal: Any, observed: Any) -> bool:
        """Says whether AWS's value means the same as the goal."""
        return bool(goal == observed)

    def in_effect(self, value: Any, target: Target) -> Any:
        """Returns what AWS enforces under a value, if it puts a default in the place of none."""
        return value

    def risk(self, old: Any, new: Any) -> Risk | None:
        """Returns what a change between two values in effect endangers. `plan` marks it."""
        return None

    @final
    def risk_at(self, target: Target, old: Any, new: Any) -> Risk | None:
        """Returns what a change of one resource's value endangers, if anything."""
        return self.risk(self.in_effect(old, target), self.in_effect(new, target))

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        """Returns the settings whose steps, if the plan has them, must succeed first."""
        return ()


class Verbatim(Setting[R]):
    """A setting whose values have one shape in the spec and in AWS."""

    def encode(self, value: Any) -> Any:
        return value

    def decode(self, document: Any) -> Any:
        return document
