"""What an object asks for, once its Account and its references are resolved. All pure."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import field, replace
from functools import cached_property
from hashlib import sha256
from typing import Any

import orjson

from setpoint.controller.engine.inputs import derivation, references, senders, succession
from setpoint.controller.engine.inputs.account_policy import (
    AccountPolicy,
    Paused,
    account_policy,
    check_not_paused,
)
from setpoint.controller.engine.inputs.derivation import Gathered
from setpoint.controller.engine.inputs.references import Links
from setpoint.controller.engine.inputs.subscribers import (
    Subscribers,
    subscribers_of,
    why_unrecorded,
)
from setpoint.controller.engine.inputs.uses import defaults_from_uses
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.options import Options
from setpoint.controller.engine.state.ownership import Ownership
from setpoint.controller.engine.state.tokens import ownership_tags, token_for
from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.account import tags_for
from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.crds.kind import DerivedName
from setpoint.crds.names import FIFO_SUFFIX, aws_name, derived_name
from setpoint.crds.shared import MAX_TAGS
from setpoint.crds.status import Stalled
from setpoint.crds.validation import SpecError, parse_spec
from setpoint.providers.capabilities import Connects
from setpoint.providers.contract import Provider
from setpoint.providers.derived import Derived
from setpoint.providers.errors import Permanent, ProviderError
from setpoint.providers.state import TAG_PATH, TAGS, Arn, Desired, Grant, Target

CREATE = "create"
IGNORE = "Ignore"


def fingerprint(*inputs: Any) -> str:
    return sha256(orjson.dumps(inputs, str, orjson.OPT_SORT_KEYS)).hexdigest()[:12]


@frozen
class ResolvedSpec:
    """An object's spec, with all that it takes from its Account and from other objects."""

    obj: Object
    options: Options
    account: AccountPolicy
    spec: Json
    """Valid, without what is unmanaged, and with ARNs for the references that resolve."""
    name: str
    region: str
    links: Links
    tags: dict[str, str]
    """The spec's and the Account's, without the ownership tags."""
    grants: tuple[Grant, ...]
    """What its referrers ask it to admit."""
    ungranted: ProviderError | None
    """Why a parent does not admit it. Until that one does, it can be neither made nor Ready."""
    predecessor: Object | None
    """The deleted object whose resource it takes."""
    defaulted: frozenset[str] = frozenset()
    """The fields of `spec` that come from the Account's defaults, or from `implied`."""
    implied: Json = field(default_factory=dict)
    """The defaults that follow from what other objects use the resource for."""
    overridden: Json = field(default_factory=dict)
    """The Account's defaults of which a part stays beside the declared value."""
    subscribers: Subscribers = field(default_factory=Subscribers)
    unrecorded: ProviderError | None = None
    """Why a connection cannot be made yet: its source's owner could not take it back."""
    written: Json = field(default_factory=dict)
    """`spec` with its references as they were written. The Account's rules judge this."""
    readers: tuple[tuple[str, str], ...] = ()
    """The objects that may stand for its members, with their ARNs, while it looks for strays."""
    gathered: Gathered | None = None
    derived: Derived = field(default_factory=Derived)
    """Empty until `with_derived_settings`."""

    def with_derived_settings(self, target: Target) -> "ResolvedSpec":
        if self.gathered is None:
            return self
        derived = self.gathered.derive(self.provider, target)
        return replace(self, spec=self.spec | derived.settings, derived=derived)

    def with_blocked(self, blocked: Mapping[str, ProviderError]) -> "ResolvedSpec":
        """Returns it with these settings blocked too. One that is blocked keeps its reason."""
        if not blocked:
            return self
        return replace(self, links=replace(self.links, blocked={**blocked, **self.links.blocked}))

    @property
    def provider(self) -> type[Provider]:
        return self.options.providers[self.obj.key.kind]

    @cached_property
    def token(self) -> str:
        return token_for(self.options.cluster_name, self.obj.key)

    @cached_property
    def all_tags(self) -> dict[str, str]:
        """`tags`, and the ownership tags."""
        proof = ownership_tags(self.options.cluster_name, self.obj.key)
        return self.tags | proof if self.obj.kind.tagged else {}

    @cached_property
    def parent_tokens(self) -> dict[str, str]:
        cluster = self.options.cluster_name
        return {arn: token_for(cluster, key) for arn, key in self.links.parents.items()}

    @cached_property
    def declared(self) -> list[str]:
        kind = self.obj.kind
        return [
            name for name in kind.settings if name in self.spec or name in kind.derived_settings
        ]

    @cached_property
    def field_paths(self) -> frozenset[str]:
        """The settings and tags to reset if they are dropped. Defaults and blocked ones are not."""
        paths = frozenset([*self.declared, *(TAG_PATH + key for key in self.tags)])
        return paths.difference(self.links.blocked, self.defaulted)

    @property
    def member_policy(self) -> str:
        return _member_policy(self.obj, self.spec)

    @property
    def step_names(self) -> list[str]:
        grants = self.obj.kind.grants
        granting = [grants.name] if grants and self.grants and grants.name not in self.spec else []
        return [CREATE, *([TAGS] if self.tags else []), *self.declared, *granting]

    @cached_property
    def inputs_hash(self) -> str:
        """A hash of all that comes from other objects."""
        links = self.links
        given, held_up = self.account.spec | self.implied, self.ungranted or self.unrecorded
        inputs = (given, links.arns, links.blocked, self.grants, held_up)
        if self.readers or self.gathered:
            return fingerprint(*inputs, self.readers or (self.gathered and self.gathered.inputs))
        return fingerprint(*inputs)

    def desired(
        self, target: Target, ownership: Ownership, resetting: Iterable[str] = ()
    ) -> Desired:
        """Returns what the resource should look like.

        `resetting` has the field paths whose reset was written so lately that reads may miss it.
        """
        blocked, obj = self.links.blocked, self.obj
        settings = {name: self.spec[name] for name in self.declared if name not in blocked}
        targets = tuple(self.links.targets.values())
        if obj.observes:
            return Desired(target, self.spec, settings, self.tags, blocked, targets=targets)
        own = self.spec.keys() - self.defaulted
        dropped = ownership.managed.union(resetting).difference(self.field_paths, own, blocked)
        desired = Desired(
            target,
            self.spec,
            settings,
            self.all_tags,
            blocked,
            targets=targets,
            reset=frozenset(path for path in dropped if not obj.is_unmanaged(path)),
            grants=self.grants,
            recorded_grants=ownership.grants - ownership.changing_grants,
            changing_grants=ownership.changing_grants,
        )
        for setting in self.provider.settings if self.overridden else ():
            if (name := setting.name) in settings and name in self.overridden:
                default = ownership.applied_defaults.get(name, {})
                settings[name] = setting.beside_default(settings[name], default, desired)
        return desired


def resolve(obj: Object, cache: Cache, options: Options) -> ResolvedSpec:
    """Resolves an object. Raises Paused, or a ProviderError if nothing can be done for it."""
    check_not_paused(obj, cache.get(obj.account_key))
    account = account_policy(obj, cache)
    try:
        valid = parse_spec(obj.kind, obj.spec, obj.ownership.managed)
        implied = defaults_from_uses(obj, valid, cache)
        defaults = account.defaults(obj.kind, valid) | implied
        written = {k: v for k, v in valid.items() if not obj.is_unmanaged(k)} | defaults
        spec = orjson.loads(orjson.dumps(written))  # A deep copy, for the ARNs to go into.
        links = references.resolve(obj, spec, cache)
        before = succession.predecessor(obj, spec, account, cache, options)
        name, region = _place(obj, spec, account, before, options)
    except SpecError as error:
        raise Permanent(Stalled.INVALID_SPEC, str(error)) from None
    for source, arn in obj.read_arns:
        if arn in links.external_arns:
            _check_readable(source.arn_field, Arn.parse(arn), account)

    ungranted, grants = None, tuple[Grant, ...]()
    if not obj.observes:
        sender = options.providers[obj.key.kind].sender(name, obj.ownership.arn)
        ungranted = senders.block_until_admitted(obj, spec, links, region, sender, cache)
        grants = senders.grants_asked_of(obj, cache, options)
    return ResolvedSpec(
        obj=obj,
        options=options,
        account=account,
        spec=spec,
        name=name,
        region=region,
        links=links,
        tags=_tags(obj, spec, account),
        grants=grants,
        ungranted=ungranted,
        predecessor=before,
        defaulted=frozenset(defaults),
        implied=implied,
        overridden=_overridden(obj, valid, account),
        subscribers=subscribers_of(obj, cache, options),
        unrecorded=why_unrecorded(obj, name, cache, options),
        written=written,
        readers=_readers(obj, spec, cache),
        gathered=derivation.gather(obj, spec, account, cache, options),
    )


def name_aimed_at(obj: Object, cache: Cache, options: Options) -> str:
    """Returns the AWS name that the object's spec asks for. It is empty if that is not known."""
    with suppress(ProviderError, Paused):
        return resolve(obj, cache, options).name
    return ""


def may_ask_for(kind: str, name: str, prefix: str, cache: Cache) -> list[ObjectKey]:
    """Returns the objects that aim at this AWS name, and new ones whose spec may ask for it.

    Of those that leave their name to a default, it finds the ones with this prefix or with none.
    """
    stem = name.removesuffix(FIFO_SUFFIX)
    new = (key for own in (stem, stem.removeprefix(prefix)) for key in cache.new_with_name(own))
    return [key for key in dict.fromkeys((*new, *cache.aiming_at(kind, name))) if key.kind == kind]


def _overridden(obj: Object, spec: Json, account: AccountPolicy) -> Json:
    """Returns the Account's default policy, by its field's name, if the spec declares its own."""
    if not obj.kind.grants or (name := obj.kind.grants.name) not in spec:
        return {}
    defaults = account.defaults(obj.kind, {k: v for k, v in spec.items() if k != name})
    return {name: defaults[name]} if name in defaults else {}


def _member_policy(obj: Object, spec: Json) -> str:
    return str(spec.get(obj.kind.members.name, IGNORE)) if obj.kind.members else IGNORE


def _readers(obj: Object, spec: Json, cache: Cache) -> tuple[tuple[str, str], ...]:
    if _member_policy(obj, spec) == IGNORE:
        return ()
    readers = references.readers_of(obj, obj.ownership.arn, cache)
    return tuple(sorted((str(reader.key), reader.ownership.arn) for reader in readers))


def _place(
    obj: Object, spec: Json, account: AccountPolicy, predecessor: Object | None, options: Options
) -> tuple[str, str]:
    """Returns the resource's name and region."""
    if connection := Connects.of_kind(options.providers[obj.key.kind]):
        return connection.locate(spec)
    for holder in filter(None, (obj, predecessor)):
        if holder.ownership.claimed:  # What is pinned wins over defaults that have changed since.
            return holder.ownership.name, holder.ownership.region
    own_name = (obj.renamed_from or obj.key).name
    if isinstance(identity := obj.kind.identity, DerivedName):
        token = token_for(options.cluster_name, obj.key)
        name = derived_name(identity.longest, obj.key.namespace, obj.key.name, token)
    elif not account.may_name(name := aws_name(obj.kind, own_name, spec, account.prefix)):
        raise account.wrong_prefix(name)
    return name, spec.get("region") or account.spec.get("region") or options.region


def _check_readable(field: str, arn: Arn, account: AccountPolicy) -> None:
    """Raises if an ARN names a resource outside the names that the Account gives the namespace."""
    elsewhere = account.role is not None and f":{arn.account_id}:" not in account.role.arn
    if not elsewhere and not account.may_name(arn.name):
        raise account.not_readable(arn.name).at(field)


def _tags(obj: Object, spec: Json, account: AccountPolicy) -> dict[str, str]:
    tags = {k: v for k, v in spec.get(TAGS, {}).items() if not obj.is_unmanaged(TAG_PATH + k)}
    if obj.kind.tagged and not obj.observes:
        given = tags_for(account.spec, obj.key.namespace)
        if obj.kind.tag_keys_ignore_case:
            tags, given = _one_spelling_each(tags, given)
        tags |= given
    if len(tags) > MAX_TAGS:
        message = f"spec.tags: with the Account's, there are more than {MAX_TAGS}. Remove some."
        raise Permanent(Stalled.INVALID_SPEC, message)
    return tags


def _one_spelling_each(
    own: dict[str, str], given: dict[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Leaves one tag for each key, whatever its case. The Account's wins, as it does elsewhere."""
    spellings: dict[str, str] = {}
    for key in own:
        if key.lower().startswith("setpoint.dev/"):
            message = f"spec.tags: IAM ignores case, so {key} is reserved. Choose another key."
            raise Permanent(Stalled.INVALID_SPEC, message)
        if (other := spellings.setdefault(key.lower(), key)) != key:
            message = f"spec.tags: IAM ignores case, so {other} and {key} are one tag. Remove one."
            raise Permanent(Stalled.INVALID_SPEC, message)
    usable = (key for key in sorted(given) if not key.lower().startswith("setpoint.dev/"))
    theirs = {key.lower(): key for key in usable}
    kept = {key: value for key, value in own.items() if key.lower() not in theirs}
    return kept, {key: given[key] for key in theirs.values()}
