"""Which Account an object uses, and what that Account lets it do. All pure."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial

from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.kube.selectors import Selector
from setpoint.crds.account import ACCOUNT, starter_account
from setpoint.crds.base import Json
from setpoint.crds.defaults import defaults_for
from setpoint.crds.frozen import frozen
from setpoint.crds.kind import Kind
from setpoint.crds.names import NAMESPACE_PLACEHOLDER, fits, longer_claimant
from setpoint.crds.status import Reconciling, Stalled
from setpoint.crds.validation import SpecError, parse_spec
from setpoint.providers.errors import NotYet, Permanent, ProviderError
from setpoint.providers.state import AssumedRole

_DEFAULTS = "defaults"


class Paused(Exception):
    """No AWS call may be made for the object. The message says how to resume."""


def role_of(account_spec: Json) -> AssumedRole | None:
    """Returns the role that an Account assumes, or None if it uses the controller's own."""
    arn = account_spec.get("roleARN")
    return AssumedRole(arn, account_spec.get("externalID")) if arn else None


@frozen
class AccountPolicy:
    """What one Account lets the objects of one namespace do."""

    namespace: str
    name: str
    spec: Json
    longer_namespaces: Callable[[], Iterable[str]] = tuple
    """Lists the admitted namespaces whose names contain this one's."""

    @property
    def role(self) -> AssumedRole | None:
        return role_of(self.spec)

    @property
    def prefix(self) -> str:
        return self._prefix_pattern.replace(NAMESPACE_PLACEHOLDER, self.namespace)

    @property
    def _prefix_pattern(self) -> str:
        return str(self.spec.get("namePrefix", ""))

    def _longer_claimant(self, name: str, pattern: str) -> str:
        others = self.longer_namespaces() if NAMESPACE_PLACEHOLDER in pattern else ()
        return longer_claimant(name, pattern, self.namespace, others)

    def may_name(self, name: str) -> bool:
        """Returns whether an object may look for this resource, which may be its own already."""
        adoptable = self.spec.get("adoptableNames", ())
        return name.startswith(self.prefix) or any(fits(name, p, self.namespace) for p in adoptable)

    def may_adopt(self, name: str) -> bool:
        """Returns whether the namespace may take over, observe or read from this resource."""
        return any(
            fits(name, pattern, self.namespace) and not self._longer_claimant(name, pattern)
            for pattern in self.spec.get("adoptableNames", ())
        )

    def why_not_create(self, name: str) -> Permanent | None:
        """Returns the refusal of a new resource with this name, if there is one."""
        if not name.startswith(self.prefix):
            return self.wrong_prefix(name)
        if other := self._longer_claimant(name, f"{self._prefix_pattern}*"):
            cure = f"It has the prefix of namespace {other}. Choose another name."
            return self.refusal(f"the name {name}", cure)
        return None

    def reserves(self, name: str) -> bool:
        """Returns whether only this namespace may create a resource with this name."""
        return NAMESPACE_PLACEHOLDER in self._prefix_pattern and not self.why_not_create(name)

    def defaults(self, kind: Kind, spec: Json) -> Json:
        """Returns the defaults that an object with this spec takes.

        They are validated only here, so that a wrong one holds up no deletion and no other kind.
        """
        name = kind.name.lower()
        if not (offered := self.spec.get(_DEFAULTS, {}).get(name)):
            return {}
        valid = _parse(self.name, {"namespaceSelector": {}, _DEFAULTS: {name: offered}})
        return defaults_for(kind, spec, valid)

    def refusal(self, what: str, cure: str) -> Permanent:
        return Permanent(Stalled.NOT_ALLOWED, f"Account {self.name} does not allow {what}. {cure}")

    def wrong_prefix(self, name: str) -> Permanent:
        cure = f"Use one that starts with {self.prefix}."
        return self.refusal(f"the name {name}", cure).at("name")

    def not_adoptable(self, name: str, use: str = "adopting or observing") -> Permanent:
        return self.refusal(f"{use} {name}", "Ask its owner to add the name to adoptableNames.")

    def not_readable(self, name: str) -> Permanent:
        return self.refusal(
            f"taking data from {name}",
            "If it is another team's, name it with a reference that has a namespace. "
            "Otherwise ask the Account's owner to add the name to adoptableNames.",
        )


def _parse(name: str, spec: Json) -> Json:
    try:
        return parse_spec(ACCOUNT, spec)
    except SpecError as error:
        message = f"Account {name} is not valid: {error}"
        raise NotYet(message, Reconciling.WAITING_FOR_REFERENCE) from None


@lru_cache(maxsize=16)
def _valid_spec(account: Object) -> Json:
    """Returns an Account's spec, checked but for its defaults. Every pass asks for it."""
    spec = dict(account.spec)
    defaults = spec.pop(_DEFAULTS) if isinstance(spec.get(_DEFAULTS), dict) else None
    return _parse(account.key.name, spec) | ({_DEFAULTS: defaults} if defaults else {})


@lru_cache(maxsize=16)
def _selector(account: Object) -> Selector:
    return Selector.from_spec(account.spec["namespaceSelector"])


def admits(account: Object, labels: Json) -> bool:
    """Returns whether a namespace with these labels may use the Account."""
    return _selector(account).matches(labels)


def _longer_namespaces(namespace: str, account: Object, cache: Cache) -> Iterator[str]:
    """Yields the other namespaces that the Account admits, and whose names contain this one."""
    for other in cache.namespaces():
        is_longer = other != namespace and namespace in other
        if is_longer and admits(account, cache.namespace_labels(other) or {}):
            yield other


def users_of_account(account: Object, cache: Cache) -> list[ObjectKey]:
    """Returns the objects that keep an Account from being deleted.

    One that the Account does not admit counts only if it has a resource there. An Account that is
    not valid admits none.
    """
    try:
        is_valid = bool(_valid_spec(account))
    except NotYet:
        is_valid = False

    def uses(obj: Object) -> bool:
        if obj.ownership.claimed and obj.ownership.account == account.key.name:
            return True
        return is_valid and admits(account, cache.namespace_labels(obj.key.namespace) or {})

    return [obj.key for obj in cache.objects(cache.referrers(account.key)) if uses(obj)]


def paused_message(key: ObjectKey) -> str:
    return f"{key} is paused, so no AWS call is made. Run `setpoint resume {key.as_arguments}`."


def check_not_paused(*objects: Object | None) -> None:
    """Raises Paused for the first of these that is paused."""
    for obj in objects:
        if obj and obj.paused:
            raise Paused(paused_message(obj.key))


def _missing(obj: Object) -> ProviderError:
    """Returns the problem of an object whose Account does not exist.

    One that has a resource only waits, so that others do not take it for refused.
    """
    name = obj.account_key.name
    message = (
        f"Account {name} does not exist, so no AWS call is made. "
        f"Name another in spec.accountRef, or have this applied: {starter_account(name)}"
    )
    if obj.named_account or obj.ownership.claimed:
        return NotYet(message, Reconciling.WAITING_FOR_REFERENCE)
    return Permanent(Stalled.NOT_ALLOWED, message)


def account_policy(obj: Object, cache: Cache, gone: bool = False) -> AccountPolicy:
    """Returns the object's Account, or raises a ProviderError if the object may not reach AWS.

    An object that is `gone` was admitted when it was deleted, and its namespace may be gone too.
    """
    namespace, name = obj.key.namespace, obj.account_key.name
    account = cache.get(obj.account_key)
    if account is None:
        raise _missing(obj)
    spec = _valid_spec(account)
    policy = AccountPolicy(
        namespace, name, spec, partial(_longer_namespaces, namespace, account, cache)
    )
    labels = cache.namespace_labels(namespace)
    if labels is None and gone:
        return policy
    if labels is None:
        message = f"Namespace {namespace} has not been seen yet."
        raise NotYet(message, Reconciling.WAITING_FOR_REFERENCE)
    if not admits(account, labels):
        cure = "Label it to match namespaceSelector, or name another Account."
        raise policy.refusal(f"namespace {namespace}", cure)
    return policy
