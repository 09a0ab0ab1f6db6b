"""What the engine asks of every provider. `capabilities.py` has what only some kinds do."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar, Protocol

from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.crds.kind import Kind
from setpoint.providers.errors import Permanent
from setpoint.providers.setting import Setting
from setpoint.providers.state import AssumedRole, Contents, Desired, Observed, Step, Target


@frozen
class Caller:
    """Says how urgent a session's calls are, and what must hold before each write."""

    background: bool = False
    """The calls are for a drift check or a backlog, and leave part of each rate limit to edits."""
    before_write: Callable[[], None] = lambda: None
    """Runs on the calling thread just before each write, and may raise to prevent it."""


class Session(Protocol):
    """Credentials that were seen to reach one account. Opening a resource makes no call."""

    @property
    def account_id(self) -> str: ...

    @property
    def partition(self) -> str: ...

    def open(self, kind: str, target: Target) -> "Resource": ...

    def open_arn(self, arn: str) -> "Resource": ...


class Cloud(Protocol):
    """The engine's port to AWS."""

    async def connect(self, role: AssumedRole | None, caller: Caller) -> Session:
        """Logs in with the role, or with the controller's own credentials if there is none."""


class Resource(Protocol):
    """One resource, for the length of one pass. Every method may raise a ProviderError.

    A write is tried once. If it raises Transient, it may or may not have gone through.
    """

    @property
    def provider(self) -> "type[Provider]": ...

    @property
    def target(self) -> Target: ...

    async def observe(self, settings: Collection[str]) -> Observed | None:
        """Reads the tags and these settings, and changes nothing.

        None means that AWS says the resource is absent; a denied or unanswered call must raise.
        A setting that cannot be read goes into `Observed.errors`, so that the others go on.
        Reads are remembered until a write outdates them, so observing again is cheap.
        """

    async def create(self, desired: Desired, create_settings: Json) -> Observed:
        """Creates the resource with its tags and these settings, and returns where it is.

        The tags go in the same call, since after a crash they are how the resource is found.
        """

    async def apply(self, step: Step, written: Mapping[str, Any]) -> None:
        """Writes one setting, or the tags. Writing the same step twice must do no harm.

        `written` has the recent writes, for a call that also replaces other settings.
        """

    async def contents(self) -> Contents:
        """Returns what deleting the resource would destroy."""

    async def delete(self) -> None:
        """Deletes the resource. The engine has just checked its owner and its contents."""


class Provider:
    """What is known of a kind's resources without a call to AWS. Its methods are pure.

    A kind's class subclasses this, and its instances are that kind's `Resource`s.
    """

    kind: ClassVar[Kind]
    service: ClassVar[str]
    settings: ClassVar[tuple[Setting[Any], ...]]
    actions: ClassVar[tuple[str, ...]]
    """The IAM actions that it needs beyond its settings'."""

    @classmethod
    def setting_named(cls, name: str) -> Setting[Any]:
        return next(setting for setting in cls.settings if setting.name == name)

    @classmethod
    def arn_of(cls, target: Target) -> str:
        """Returns the resource's ARN, or `""` if AWS assigns it and it is not known."""
        raise NotImplementedError

    @classmethod
    def describe(cls, name: str, spec: Json) -> str:
        """Returns the name that people see in messages. It must reveal no secret."""
        return name

    @classmethod
    def cannot_create(cls, name: str) -> Permanent | None:
        """Returns why a resource of this name can be adopted but not made, if that is so."""
        return None

    @classmethod
    def sender(cls, name: str, arn: str | None) -> str | None:
        """Returns the ARN that the resource sends under, which its receivers must admit."""
        return arn

    @classmethod
    def granted(cls, settings: Mapping[str, Any]) -> frozenset[str]:
        """Returns the senders that Setpoint's own statements in these settings admit."""
        return frozenset()
