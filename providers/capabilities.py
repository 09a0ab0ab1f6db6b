"""What only some kinds do. A provider lists these among its base classes.

The engine asks for one by name, and skips the work for a kind that lacks it:

    if purgeable := Purgeable.of(resource):
        await purgeable.purge(cursor)
"""

from abc import abstractmethod
from collections.abc import Collection, Iterable
from typing import Any, Protocol, Self, cast

from setpoint.crds.base import Json
from setpoint.providers.contract import Provider, Resource
from setpoint.providers.policy.exposure.facts import Fact
from setpoint.providers.state import CreationInfo, Measured, Member, Purged, Route, Window


class Capability(Protocol):
    """The base of the capabilities. It tells whether a kind has one."""

    @classmethod
    def of(cls, resource: Resource) -> Self | None:
        """Returns the resource if its kind has this capability.

        The kind's provider decides, so a wrapper such as `plan`'s overlay can serve every kind.
        """
        return cast(Self, resource) if cls.of_kind(resource.provider) else None

    @classmethod
    def of_kind(cls, provider: type[Provider]) -> type[Self] | None:
        """Returns the provider if it has this capability."""
        return cast(type[Self], provider) if cls in provider.__mro__ else None

    @classmethod
    def required_of(cls, provider: type[Provider]) -> type[Self]:
        """Returns a provider whose kind implies this capability. The registry has checked that."""
        capable = cls.of_kind(provider)
        assert capable, f"{provider.__name__} is not {cls.__name__}."
        return capable


class Purgeable(Capability, Protocol):
    """A resource that AWS deletes only once it has been emptied."""

    @abstractmethod
    async def purge(self, cursor: Any) -> Purged:
        """Removes one batch of whatever must go before `delete` can work."""


class Measurable(Capability, Protocol):
    """A resource whose kind declares `measures`."""

    @abstractmethod
    async def measure(self, names: Collection[str], window: Window) -> Measured:
        """Takes these of the kind's measures. It reuses what `observe` has read."""


class HasMembers(Capability, Protocol):
    """A resource that others belong to, as subscriptions do to a topic. Its kind has `members`."""

    @abstractmethod
    async def members(self) -> list[Member]: ...

    @abstractmethod
    async def remove_member(self, arn: str) -> None:
        """Removes one member. One that is gone already is no error."""


class Sender(Capability, Protocol):
    """A resource that sends data to others, whose policies must then admit it."""

    @abstractmethod
    async def routes_to(self, arn: str) -> frozenset[Route]:
        """Returns the settings in AWS that send to this ARN.

        The receiver keeps its grant while there are any.
        """

    @abstractmethod
    async def receivers(self) -> set[str]:
        """Returns the ARNs of the queues and topics that it sends to."""


class HasUsers(Capability, Protocol):
    """A resource that others cannot work without, such as a key. It stays while it has users."""

    @abstractmethod
    async def users(self, sender: str | None = None) -> frozenset[Route]:
        """Returns the settings of other resources that AWS shows need this one.

        Given a sender's ARN, it may leave out the resources that this sender does not send to.
        """

    @abstractmethod
    async def remaining_users(self, earlier: frozenset[Route]) -> frozenset[Route]:
        """Returns those of the `earlier` users that still need it, without a search for others."""


class HasAttachments(Capability, Protocol):
    """A resource that leaves something elsewhere in AWS, such as a role's association."""

    @abstractmethod
    async def remove_attachments(self) -> frozenset[str]:
        """Removes what is ours in each of `target.attachments`, even if the resource is gone.

        Returns the places where it saw something. In the others, a lagging read may hide ours.
        """


class MayDropTags(Capability, Protocol):
    """A resource whose create may succeed without its tags, at some endpoints."""

    @abstractmethod
    async def creation_info(self) -> CreationInfo | None:
        """Returns what tells an untagged resource of ours from a stranger's, if AWS shows it."""


class Connects(Capability, Protocol):
    """The provider of a kind whose identity is a `Connection`."""

    @classmethod
    @abstractmethod
    def locate(cls, spec: Json) -> tuple[str, str]:
        """Returns a name and a region, from a spec whose references are resolved."""

    @classmethod
    @abstractmethod
    def exposure_of_ends(cls, spec: Json) -> Iterable[Fact]:
        """Yields where the connection takes data from, and where it delivers it."""
