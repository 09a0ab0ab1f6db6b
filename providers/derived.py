"""What passes between the engine and the providers of an Access and of its targets."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import field
from typing import Any, NamedTuple, Protocol

from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.providers.capabilities import Capability
from setpoint.providers.contract import Provider
from setpoint.providers.errors import ProviderError
from setpoint.providers.state import Target

ClosedActions = Mapping[str, list[str]]
"""The actions that a key's policy does not leave to IAM, each with the principals it allows."""


@frozen
class Referent:
    """A resource that one entry of the spec gives rights on."""

    provider: type[Provider]
    entry: Json
    """The entry, with its `to` and its `prefix`."""
    arn: str
    region: str = ""
    keys: tuple[str, ...] = ()
    """The customer keys that new data may go under."""
    earlier_keys: tuple[str, ...] = ()
    """The other keys that its stored data may be under."""
    senders: tuple[str, ...] = ()
    """The ARNs of the resources that pass their data on to it, if the entry's verbs reach them."""


@frozen
class Sources:
    """The inputs from which a role's settings are derived."""

    namespace: str
    name: str
    spec: Json
    account: str
    account_spec: Json
    referents: tuple[Referent, ...] = ()
    """The targets that resolve. They get all that their entries ask for."""
    kept: tuple[Referent, ...] = ()
    """The resources behind entries that do not resolve. They keep their rights, and gain none."""
    others_resources: tuple[tuple[str, str], ...] = ()
    """The name and ARN of each resource of another namespace whose name an ARN in the spec has."""
    tagged_for_others: frozenset[str] = frozenset()
    """Of `Derived.unvouched`, the resources whose tags give them to another namespace."""
    unread: Mapping[str, ProviderError] = field(default_factory=dict)
    """Of `Derived.unvouched`, those whose tags could not be read this time. They gain no right."""
    closed_keys: Mapping[str, ClosedActions] = field(default_factory=dict)
    """By ARN, the referents' keys whose policies leave IAM no say."""
    recent_settings: tuple[Mapping[str, Any], ...] = ()
    """The settings that the resource has, or lately had. `kept` keeps only what these give."""
    service_account_annotations: Mapping[str, str] = field(default_factory=dict)
    earlier_bindings: tuple[str, ...] = ()
    """Values of `Binding.through` that running pods may still depend on."""


class Annotation(NamedTuple):
    """The place of an annotation that holds the role's ARN, on an object in its namespace."""

    kind: str
    name: str
    key: str

    @classmethod
    def parse(cls, text: str) -> "Annotation":
        return cls(*text.split("/", 2))

    def __str__(self) -> str:
        return "/".join(self)


@frozen
class Binding:
    """How the pods of a ServiceAccount get the role."""

    service_account: str
    create: bool
    """Setpoint makes the ServiceAccount."""
    through: tuple[str, ...]
    """The cluster or identity provider of each way that works. New pods use the first."""
    trusted_by: str
    """The setting that lets the pods assume the role."""
    placed_by: str
    """The setting that hands the role to new pods. A write of it makes the binding anew."""
    variable: str
    """What EKS adds to the environment of a pod that uses the first way."""
    variable_is_arn: bool = False
    """The variable names the role, so a pod in which it names another does not have this one."""


@frozen
class Derived:
    """A role's settings, and what else the engine must do for them to work."""

    settings: Json = field(default_factory=dict)
    shortfalls: Mapping[str, ProviderError] = field(default_factory=dict)
    """Why a setting lacks part of what was asked for. The rest of it is written all the same."""
    attachments: frozenset[str] = frozenset()
    """Where the settings put something that points at the resource, and would outlive it.

    The engine stores each before it is written to, and hands it back in `Target.attachments`.
    """
    annotation: Annotation | None = None
    binding: Binding | None = None
    unvouched: frozenset[str] = frozenset()
    """The ARNs that the settings give rights on only because a wide pattern covers them."""


@frozen
class Withdrawal:
    """What owners and the Account have taken from a role whose spec cannot be acted on."""

    namespace: str
    account_spec: Json
    everything: bool
    """The Account no longer admits the namespace."""
    lost: tuple[Referent, ...]
    kept: tuple[Referent, ...]
    """The entries that keep their rights, which may be on the same resources as those in `lost`."""
    lists_all_targets: bool
    """`lost` and `kept` are complete, so any other right comes from the Account's `grantable`."""
    others_resources_named: Callable[[str], Iterable[str]]
    """Lists the ARNs of the resources of a name that other namespaces own."""


class Derives(Capability, Protocol):
    """The provider of a kind with a `Derivation`. Its methods are pure."""

    @classmethod
    @abstractmethod
    def derive(cls, sources: Sources, target: Target) -> Derived:
        """Returns a value for each of the kind's settings."""

    @classmethod
    @abstractmethod
    def targets_in(cls, settings: Mapping[str, Any]) -> frozenset[str]:
        """Returns the ARNs of the resources that these settings give rights on."""

    @classmethod
    @abstractmethod
    def narrowed(cls, settings: Mapping[str, Any], withdrawal: Withdrawal, target: Target) -> Json:
        """Returns new values for those of these settings that give something withdrawn."""


class Encrypts(Capability, Protocol):
    """The provider of resources whose users also need rights on a key. Its methods are pure."""

    @classmethod
    @abstractmethod
    def key_in(cls, encryption: Any, target: Target) -> str | None:
        """Returns the ARN of the customer key or alias in a value of the `encryption` setting."""

    @classmethod
    @abstractmethod
    def key_named(cls, name: str, target: Target) -> str | None:
        """Returns the ARN of the customer key or alias that an ID, an alias or an ARN names."""


class MayShutOutIam(Capability, Protocol):
    """The provider of resources whose own policy decides whether a role's policy counts."""

    @classmethod
    @abstractmethod
    def closed_actions(cls, policy: Json, account_id: str) -> ClosedActions:
        """Returns the actions of a workload that this policy does not leave to IAM."""
