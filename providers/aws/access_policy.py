"""The `policy` setting of every kind: the one writer of a resource's policy, grants included."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from itertools import count
from typing import Any

from setpoint.crds.base import Json, parse_document
from setpoint.crds.status import Stalled
from setpoint.providers.aws.grants import grant_statements, granted_sources, without_grants
from setpoint.providers.aws.policy_principals import blame_principals
from setpoint.providers.aws.services import declared
from setpoint.providers.errors import NotYet, Permanent, ProviderError
from setpoint.providers.policy.comparison import meaning, same_policy, widens
from setpoint.providers.policy.document import (
    CURRENT_VERSION,
    parse,
    statements,
    substitute,
    to_text,
)
from setpoint.providers.policy.exposure.facts import AdmitsAccount, AdmitsUnknown, Fact, Public
from setpoint.providers.policy.exposure.policies import admitted
from setpoint.providers.policy.preflight.refusal import Refusal
from setpoint.providers.setting import LEAVE, R, Setting
from setpoint.providers.state import Desired, Risk, Target

_MAKE_ROOM = (
    "Shorten the rest of the policy, or have fewer objects refer to this one. A sender that names "
    "it by ARN gets no grant, so one wildcard in spec.policy can admit many"
)


class AccessPolicy(Setting[R]):
    """A resource's policy: the declared statements, followed by the grants for its senders."""

    name = "policy"
    exposes = (Public, AdmitsAccount, AdmitsUnknown)
    default: Any = {}
    service: str
    free_to_read = True
    """It comes with the other settings, so a forgotten grant is noticed at no cost."""

    def arn_of(self, target: Target) -> str:
        return str(declared(self.service).arn(target))

    def implicit(self, target: Target) -> Json:
        """Returns the policy that AWS puts in the place of none."""
        return {}

    def wanted(self, value: Any, desired: Desired) -> Any:
        target = desired.target
        names = {
            "arn": self.arn_of(target),
            "name": target.name,
            "region": target.region,
            "accountID": target.account_id,
        }
        policy = substitute(parse_document(value), names)
        return policy if statements(policy) else {}

    def beside_default(
        self, value: Any, default: Any, desired: Desired, only_in: Any = None
    ) -> Any:
        """Returns the declared policy, with the default's Deny statements that it lacks."""

        def meanings(policy: Any) -> set[Hashable]:
            unnamed = [statement | {"Sid": ""} for statement in statements(parse_document(policy))]
            return set(map(meaning, parse(self.wanted({"Statement": unnamed}, desired))))

        def is_in(statement: Json, known: set[Hashable]) -> bool:
            return meanings({"Statement": [statement]}) <= known

        own, default = parse_document(value), parse_document(default)
        in_own, present = meanings(own), meanings(default if only_in is None else only_in)
        denials = [s.source for s in parse(default) if s.denies and is_in(s.source, present)]
        added = [denial for denial in denials if not is_in(denial, in_own)]
        # Under an older Version, AWS takes a variable for plain text, which disarms its Deny.
        needs_version = default.get("Version") == CURRENT_VERSION and _has_variables(denials)
        if not (added or needs_version):
            return value
        if not statements(own):
            own = self.implicit(desired.target) or default | {"Statement": []}
        version = {"Version": CURRENT_VERSION} if needs_version else {}
        return own | version | {"Statement": [*statements(own), *_with_free_sids(added, own)]}

    def reads(self, desired: Desired) -> tuple[str, ...]:
        if desired.grants:  # Its encryption can make a grant useless.
            return (self.name, "encryption")
        # A resource that is new to the object may hold grants from an earlier life.
        known = desired.recorded_grants | desired.changing_grants
        may_hold_grants = known or not desired.target.known_arn
        return (self.name,) if self.free_to_read or may_hold_grants else super().reads(desired)

    def goal(self, desired: Desired, observed: Mapping[str, Any]) -> Any:
        current, own = observed[self.name], super().goal(desired, observed)
        grants = grant_statements(self.arn_of(desired.target), desired, current)
        if own is LEAVE:
            if not grants and without_grants(current) == current:
                return LEAVE
            own = current
        own, implicit = without_grants(own), self.implicit(desired.target)
        if not grants:
            return {} if same_policy(own, implicit) else own
        own = own or implicit or {"Version": CURRENT_VERSION}
        if _has_variables(grants):
            own = _in_current_version(own)
        return own | {"Statement": [*statements(own), *grants]}

    def explain(self, error: ProviderError, policy: Json) -> ProviderError | None:
        """Returns an error that says which part of a refused policy is at fault, if it can."""
        if isinstance(error, NotYet) and error.otherwise:
            return blame_principals(error, error.otherwise, policy)
        if error.reason in (Stalled.INVALID_SPEC, Stalled.UNSUPPORTED):
            return self._too_many_grants(error, policy)
        return None

    def _too_many_grants(self, error: ProviderError, policy: Json) -> Permanent | None:
        """Returns the error to give if the grants take the policy over a limit."""
        if excess := self._excess(policy):
            return Permanent(Stalled(error.reason), f"The {excess} ({error.code}). {_MAKE_ROOM}.")
        return None

    def _excess(self, policy: Json) -> str | None:
        """Returns a clause about the limit that only the grants take the policy over, if any."""
        quotas = declared(self.service).quotas
        measures: tuple[tuple[str, int | None, Callable[[Json], int]], ...] = (
            ("bytes", quotas.policy_bytes, lambda p: len(to_text(p).encode())),
            ("statements", quotas.policy_statements, lambda p: len(statements(p))),
        )
        for unit, limit, measure in measures:
            if limit and measure(policy) > limit >= measure(without_grants(policy)):
                return (
                    f"grants for the resources that send here ({len(granted_sources(policy))}) "
                    f"bring the policy to {measure(policy):,} {unit}, and AWS takes {limit:,}"
                )
        return None

    def refusals_between(self, goal: Any, desired: Desired) -> Iterator[Refusal]:
        if desired.grants and (excess := self._excess(goal)):
            yield Refusal((self.name,), f"the {excess}. {_MAKE_ROOM}", ask_aws=True)

    def same(self, goal: Any, observed: Any) -> bool:
        return same_policy(goal, observed)

    def in_effect(self, value: Any, target: Target) -> Any:
        return value or self.implicit(target)

    def risk(self, old: Any, new: Any) -> Risk | None:
        return Risk.OPENS_ACCESS if widens(old, new) else None

    def exposure(self, value: Any) -> Iterator[Fact]:
        return admitted(value)


def _with_free_sids(added: list[Json], policy: Json) -> Iterator[Json]:
    """Yields the statements, each with a Sid that neither the policy nor another of them has.

    AWS wants each Sid once, and SNS counts a missing one too.
    """
    taken = {statement.sid for statement in parse(policy)}
    for statement in added:
        stem = str(statement.get("Sid") or "AccountDeny")
        sid, numbers = stem, count(2)
        while sid in taken:
            sid = f"{stem}{next(numbers)}"
        taken.add(sid)
        yield statement | {"Sid": sid}


def _has_variables(document: Any) -> bool:
    return "${" in to_text(document)


def _in_current_version(policy: Json) -> Json:
    """Raises the policy's version, for a grant with escapes, unless that changes its meaning."""
    if policy.get("Version") != CURRENT_VERSION and _has_variables(policy):
        raise Permanent(
            Stalled.INVALID_SPEC,
            f"A sender's prefix has *, ? or $, which only a policy of Version {CURRENT_VERSION} "
            "can escape, and that Version would turn this policy's ${...} into variables. "
            "Set the Version in spec.policy, or change the prefix.",
        )
    return policy | {"Version": CURRENT_VERSION}
