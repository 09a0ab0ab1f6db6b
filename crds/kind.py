"""How a kind declares itself. The rest of Setpoint knows a kind only through this."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import ClassVar

from setpoint.crds.base import GROUP, Json, Model
from setpoint.crds.frozen import frozen
from setpoint.crds.measures import EXPECT, Measure
from setpoint.crds.references import ReferenceField
from setpoint.crds.rules import Rule
from setpoint.crds.shared import DelayableSpec
from setpoint.crds.sharing import RETIRED_KEYS, SHARED_WITH
from setpoint.crds.status import Degraded


@frozen
class ChosenName:
    """The user names the resource. AWS refuses a second of that name, so a create can be repeated.

    A tag on the resource proves whose it is.
    """

    longest: int
    regional: bool = True
    """If not, one name means the same resource in every region."""
    create_is_repeatable: ClassVar[bool] = True


@frozen
class AssignedId:
    """AWS makes up the ID, and the user's name is only an alias that the provider adds afterwards.

    A repeated create would make a second resource. So after one whose reply was lost, the engine
    waits until reads are sure to show it. A tag on the resource proves whose it is.
    """

    longest: int
    regional: bool = True
    create_is_repeatable: ClassVar[bool] = False


@frozen
class Connection:
    """The resource has neither a name nor tags, and is known by the resources that it connects.

    Its parents' tags prove whose it is. Pointing the object elsewhere replaces the resource.
    Its name in status is its source's ARN, then two parts that tell it from the source's other
    members, all joined by slashes.
    """

    regional: ClassVar[bool] = True
    create_is_repeatable: ClassVar[bool] = True


@frozen
class DerivedName:
    """The name follows from the cluster, the namespace and the object, so nobody else wants it.

    A tag on the resource proves whose it is. It is never adopted, and it goes with its object.
    """

    longest: int
    regional: ClassVar[bool] = False
    create_is_repeatable: ClassVar[bool] = True


Identity = ChosenName | AssignedId | DerivedName | Connection


@frozen
class Derivation:
    """The provider works the settings out from the spec, the Account and the references."""

    settings: tuple[str, ...]
    """Each is always managed, whether or not the spec has a field of that name."""
    account_field: str
    """The Account's field that makes the kind available."""
    rights: str
    """The setting that holds the rights on the references' targets."""
    revocable: tuple[str, ...]
    """The settings that hold all that an owner or the Account can withdraw."""
    annotates: str = ""
    """The kind of Kubernetes object that may have to carry the resource's ARN."""
    named_resources: Callable[[Json], Iterable[str]] = lambda spec: ()
    """Gives the names of the resources that a spec names by ARN. Their owners are inputs too."""


@frozen
class Usage:
    """How a workload can be allowed to use a kind's resources. Its provider has the actions."""

    verbs: tuple[str, ...] = ()
    longest_storage_seconds: int | None = None
    """How long data can stay in the resource, and so need an earlier key. None means for ever."""
    keeps_senders_key: bool = False
    """Data that another of its kind passes on to it stays under that one's key."""
    verbs_on_senders: tuple[str, ...] = ()
    """The verbs that also give rights on those senders."""
    is_key: bool = False
    """Other resources' data is encrypted under it."""


@frozen
class GrantField:
    """Where a kind's resources admit the senders that refer to them."""

    name: str
    """The setting that holds the grants."""
    depends_on: tuple[str, ...] = ()
    """The settings that can make a grant useless. Status shows them while there are grants."""
    relayed: bool = False
    """The senders do not send to the resource itself, but to the resources that need it."""


@frozen
class MemberField:
    """Where an object says what to do about the resources that belong to its own, as subscriptions
    do on a topic, and that no permitted object stands for."""

    name: str
    """In the spec it is `Ignore`, `Report` or `Remove`. In status it lists them."""
    reason: Degraded


@frozen
class Kind:
    name: str
    short_name: str
    description: str
    spec: type[Model]
    identity: Identity | None = None
    """None for a kind that stands for no resource in AWS."""
    namespaced: bool = True
    spec_required: bool = False
    references: tuple[ReferenceField, ...] = ()
    grants: GrantField | None = None
    members: MemberField | None = None
    not_settings: tuple[str, ...] = ()
    """The kind's own fields that say which resource it is, or that never reach AWS."""
    deletion_options: tuple[str, ...] = ()
    """The fields of `not_settings` that are parameters of the call that deletes the resource."""
    only_purge_deletes: bool = False
    """Nobody can tell what data depends on such a resource, so `Delete` retains it."""
    tag_keys_ignore_case: bool = False
    denied_while_new: bool = False
    """A server that does not know a new resource yet denies calls about it."""
    object_rules: tuple[Rule, ...] = ()
    measures: tuple[Measure, ...] = ()
    made_by_controller: bool = False
    """Users never declare one."""
    usage: Usage = Usage()
    derivation: Derivation | None = None
    outputs: tuple[tuple[str, str], ...] = ()
    """Its ConfigMap's keys, each with a format of its value. Default: KIND_ARN and its like."""

    @property
    def plural(self) -> str:
        return self.name.lower() + ("es" if self.name.endswith("s") else "s")

    @property
    def crd_name(self) -> str:
        return f"{self.plural}.{GROUP}"

    @cached_property
    def tagged(self) -> bool:
        """Says whether its resources carry tags, and so the tags that prove ownership."""
        return isinstance(self.identity, ChosenName | AssignedId | DerivedName)

    @cached_property
    def adoptable(self) -> bool:
        """Says whether users name its resources, and so can adopt or retain them."""
        return isinstance(self.identity, ChosenName | AssignedId)

    @cached_property
    def is_connection(self) -> bool:
        return isinstance(self.identity, Connection)

    @property
    def can_delay_deletion(self) -> bool:
        return issubclass(self.spec, DelayableSpec)

    @cached_property
    def derived_settings(self) -> tuple[str, ...]:
        return self.derivation.settings if self.derivation else ()

    @cached_property
    def settings(self) -> tuple[str, ...]:
        """The derived settings, and every field of the spec that is not known to be something else.

        A new field is thus a setting by default, and cannot be accepted and then ignored.
        """
        others = {
            "name",
            EXPECT,
            SHARED_WITH,
            RETIRED_KEYS,
            *DelayableSpec.model_fields,
            *self.not_settings,
            *self.derived_settings,
        }
        plain = (field for field in self.spec.model_fields if field not in others)
        return (*self.derived_settings, *plain)
