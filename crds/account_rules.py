"""The parts of an Account that shape what teams declare: its defaults and its rules."""

from copy import copy
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import Field, create_model

from setpoint.crds.base import AccountID, Json, Model, Pattern, Region
from setpoint.crds.bucket.spec import BUCKET
from setpoint.crds.key import KEY
from setpoint.crds.kind import Kind
from setpoint.crds.queue import QUEUE
from setpoint.crds.references import find_references
from setpoint.crds.rules import Check, Rule
from setpoint.crds.shared import MAX_TAGS, TAG_CHARACTERS
from setpoint.crds.sharing import NamespaceGlob
from setpoint.crds.subscription import SUBSCRIPTION, Protocol
from setpoint.crds.topic import TOPIC

_TagKey = Annotated[
    str, Field(max_length=128), Pattern(f"^[{TAG_CHARACTERS}]+$", "must be a tag's key")
]


class Rules(Model):
    enforcement: Literal["Deny", "Warn"] | None = None
    """`Deny` refuses a spec that breaks a rule, and `Warn` only reports it. Default: `Deny`."""
    denyPublicAccess: bool | None = None
    """No policy or ACL may admit the public, and a bucket's `publicAccessBlock` stays on."""
    trustedAccounts: Annotated[list[AccountID], Field(max_length=1000)] | None = None
    """The accounts, beside its own, that a resource may admit, send to, or take a key from. `[]`
    trusts no other."""
    denyOtherNamespaces: bool | None = None
    """No ARN or name field may point at another namespace's resource, unless a Topic admits it.
    Default: a spec that does is refused, whatever `enforcement` and `exemptNamespaces` say. `true`
    makes it a rule like the others, and `false` lifts it."""
    subscriptionProtocols: Annotated[list[Protocol], Field(max_length=20)] | None = None
    """The protocols that Subscriptions may use."""
    regions: Annotated[list[Region], Field(max_length=100)] | None = None
    """The regions that resources may be in, and send to."""
    encryption: Literal["Required", "CustomerKey"] | None = None
    """Buckets, queues and topics must be encrypted: with any key, or one that is not AWS's."""
    requiredTags: Annotated[list[_TagKey], Field(max_length=MAX_TAGS)] | None = None
    """The tags that every resource must have a value for."""
    maxObjectLockDays: Annotated[int, Field(ge=0, le=36500)] | None = None
    """The longest default retention of a bucket. A year counts as 365 days."""
    exemptNamespaces: Annotated[list[NamespaceGlob], Field(max_length=500)] | None = None
    """The namespaces that no listed rule applies to, such as `website-*`."""


class _KindDefaults(Model):
    copied_from: ClassVar[type[Model]]
    """The spec's model, from which the descriptions of the fields are taken."""


def _defaults_of(kind: Kind, **more: Any) -> type[Model]:
    """Builds the model of an Account's defaults for one kind, from that kind's settings.

    It has none of the rules between settings, since those are checked for each object.
    """

    def has_no_reference(value: Json) -> bool:
        return not any(find_references(kind.references, value, ""))

    own = kind.spec.model_fields
    fields: Json = {name: (own[name].annotation, copy(own[name])) for name in kind.settings}
    model: type[_KindDefaults] = create_model(
        f"{kind.name}Defaults", __base__=_KindDefaults, **(fields | more)
    )
    model.copied_from = kind.spec
    message = "a default cannot refer to an object: give the ARN or the name in AWS"
    model.rules = (Rule(Check(None, has_no_reference), message),)
    return model


if TYPE_CHECKING:
    _Bucket = Model
    _Queue = Model
    _Topic = Model
    _Subscription = Model
    _Key = Model
else:
    _Bucket, _Queue, _Subscription, _Key = map(_defaults_of, (BUCKET, QUEUE, SUBSCRIPTION, KEY))
    # A default deletes nothing, so it cannot be `Remove`.
    _report = Field(None, description="List the subscriptions that no object stands for.")
    _Topic = _defaults_of(TOPIC, otherSubscriptions=(Literal["Report"] | None, _report))


class Defaults(Model):
    bucket: _Bucket | None = None
    """Any of a Bucket's settings."""
    queue: _Queue | None = None
    """Any of a Queue's settings."""
    topic: _Topic | None = None
    """Any of a Topic's settings, and `otherSubscriptions: Report`."""
    subscription: _Subscription | None = None
    """Any of a Subscription's settings."""
    key: _Key | None = None
    """Any of a Key's settings."""
