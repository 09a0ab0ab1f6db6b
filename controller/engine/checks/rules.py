"""The rules stage: judges the spec by the Account's rules, and later what AWS holds.

`Ruling` is pure. `judge_spec` and `audit` put its findings into the draft.
"""

from collections.abc import Collection, Iterable
from dataclasses import field, replace

from setpoint.controller.engine.inputs.resolve import ResolvedSpec
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.objects import Object, target_of
from setpoint.controller.engine.state.outcome import Outcome
from setpoint.controller.engine.state.ownership import Ownership
from setpoint.crds.frozen import frozen
from setpoint.crds.references import Reference
from setpoint.crds.status import BrokenRule, Stalled
from setpoint.providers.contract import Resource
from setpoint.providers.errors import INCONCLUSIVE, Permanent, ProviderError, Transient
from setpoint.providers.policy.exposure.facts import AdmitsAccount, Names
from setpoint.providers.policy.judgement import Breach, Judge, Neighbour, rules_for
from setpoint.providers.state import TAG_PATH, Arn, Grant, Observed

_MOST_IN_STATUS = 50
_MOST_IN_A_MESSAGE = 5
_LONGEST_ENTRY = 1000


class Forbidden(Permanent):
    """A spec breaks one of the Account's rules."""

    def __init__(self, message: str) -> None:
        super().__init__(Stalled.NOT_ALLOWED, message)


@frozen
class CachedNeighbours:
    """Finds in the cache the objects whose resources a spec points at."""

    cache: Cache
    unowned: set[tuple[str, str]] = field(default_factory=set)
    """The kind and name of each resource that was asked for, and that no object stands for."""
    _found: dict[object, list[Neighbour]] = field(default_factory=dict)
    """Each answer is kept, since a thousand fields may name one large object."""

    def referred_to(self, reference: Reference) -> Neighbour | None:
        if (key := target_of(reference)) not in self._found:
            # Only an object that has seen its resource knows where that is.
            target = self.cache.get(key)
            self._found[key] = [_neighbour(target)] if target and target.ownership.arn else []
        return next(iter(self._found[key]), None)

    def objects_for(self, resource: Names) -> Iterable[Neighbour]:
        if (key := (resource.kind, resource.name)) not in self._found:
            keys = *self.cache.aiming_at(*key), *self.cache.pending_deletions(*key)
            objects = (obj.subject for obj in self.cache.objects(keys))
            placed = (obj for obj in objects if obj.ownership.arn or obj.ownership.claimed)
            self._found[key] = list(map(_neighbour, placed))
            if not self._found[key]:
                self.unowned.add(key)
        return self._found[key]


def _neighbour(obj: Object) -> Neighbour:
    ownership, admitted = obj.ownership, obj.spec.get("allowedNamespaces") or ()
    place = ownership.account_id, ownership.region
    return Neighbour(obj.key.namespace, *place, ownership.claimed, admitted)


@frozen
class Ruling:
    """The rules that one spec breaks."""

    judge: Judge
    declared: list[Breach]
    """The breaches in what the spec asks for, which includes the reset of a dropped field."""
    omitted: list[Breach]
    """The breaches that a new resource would have, because the spec leaves something out."""
    refused_senders: frozenset[str] = frozenset()

    def refusal(self, breaches: Iterable[Breach]) -> Forbidden | None:
        """Returns one error for all of these breaches that are enforced, or None if none is."""
        causes = tuple(map(self._forbidden, filter(self.judge.refuses, breaches)))
        if not causes:
            return None
        refusal = Forbidden(summary(list(map(str, causes))))
        refusal.causes = causes
        return refusal

    def _forbidden(self, breach: Breach) -> Forbidden:
        error = Forbidden(self.judge.message_for(breach)).at(*breach.path)
        error.is_certain = breach.is_sure
        return error

    def for_create(self) -> "Ruling":
        """Adds what the spec leaves out. Under `Warn`, that is reported once AWS shows it."""
        declared = dict.fromkeys([*self.declared, *filter(self.judge.refuses, self.omitted)])
        return replace(self, declared=list(declared))

    def enforce(self, spec: ResolvedSpec) -> ResolvedSpec:
        """Returns the spec without the settings, tags and new grants that are refused."""
        if not any(map(self.judge.refuses, self.declared)):
            return spec
        refused = {
            name: refusal
            for name in {breach.field for breach in self.declared}
            if name in spec.obj.kind.settings or name.startswith(TAG_PATH)
            if (refusal := self.refusal(breach for breach in self.declared if breach.field == name))
        }
        return replace(
            spec,
            links=replace(spec.links, blocked=spec.links.blocked | refused),
            tags={k: v for k, v in spec.tags.items() if TAG_PATH + k not in refused},
            grants=tuple(
                grant for grant in spec.grants if grant.source_arn not in self.refused_senders
            ),
        )

    def report(self, earlier: Iterable[BrokenRule] = ()) -> list[BrokenRule]:
        """Returns `status.brokenRules`. What AWS broke `earlier` stays until the next audit."""
        standing = (e for e in earlier if e["foundIn"] == "AWS" and e["rule"] in self.judge.rules)
        return _first_of_each(
            [*(self._entry(breach, False) for breach in self.declared), *standing]
        )

    def audit(
        self,
        spec: ResolvedSpec,
        observed: Observed,
        unsure: Collection[str],
        last: list[BrokenRule],
    ) -> list[BrokenRule]:
        """Adds what AWS holds. For the field paths that are `unsure`, the `last` report stands."""
        judge, errors = self.judge, observed.errors
        unsure = {*unsure, *(name for name in errors if isinstance(errors[name], INCONCLUSIVE))}
        found = [
            *judge.breaches_in_settings(observed.settings),
            *judge.breaches_in_tags(observed.tags),
        ]
        if spec.obj.observes:
            found += judge.breaches_in_identity(spec.spec)
        found += (
            Breach(rule, (name,), "cannot be read", str(errors[name]).removesuffix("."))
            for name, rule in judge.settings.items()
            if name in errors
        )
        sure = (
            breach for breach in found if breach.rule in judge.rules and breach.field not in unsure
        )
        fresh = [self._entry(breach, True) for breach in sure]
        return _first_of_each([*self.report(e for e in last if e["field"] in unsure), *fresh])

    def _entry(self, breach: Breach, in_aws: bool) -> BrokenRule:
        return {
            "rule": breach.rule,
            "field": breach.field,
            "foundIn": "AWS" if in_aws else "Spec",
            "effect": "Refused" if self.judge.refuses(breach) and not in_aws else "Reported",
            "message": self.judge.message_for(breach, in_aws)[:_LONGEST_ENTRY],
        }


def judge_spec(p: Pass, spec: ResolvedSpec, account_id: str) -> tuple[ResolvedSpec, Ruling]:
    """Returns the spec without what the rules refuse, and the ruling for the later stages."""
    draft, ownership = p.draft, p.draft.ownership
    ruling = rule_on(spec, ownership, account_id, CachedNeighbours(p.cache, draft.unowned))
    record(p, ruling)
    # A refused connection must not get its name into status, which asks its receiver for a grant.
    is_new = not (ownership.claimed and ownership.name == spec.name)
    if draft.refusal and spec.obj.kind.is_connection and is_new:
        draft.ownership = ownership if ownership.has_resources else Ownership()
        raise draft.refusal
    return ruling.enforce(spec), ruling


def is_ruling_current(spec: ResolvedSpec, cache: Cache) -> bool:
    """Returns whether status still says what the spec breaks.

    That depends on whose the resources are that it names by ARN, which can change while it waits.
    """
    obj = spec.obj
    if not (obj.named_resources or spec.defaulted.difference(spec.implied)):
        return True
    ruling = rule_on(spec, obj.ownership, obj.ownership.account_id, CachedNeighbours(cache))
    recorded = obj.status.get("brokenRules", ())
    return ruling.report() == [entry for entry in recorded if entry["foundIn"] == "Spec"]


def record(p: Pass, ruling: Ruling) -> None:
    """Puts what the spec breaks into the draft."""
    p.draft.broken_rules = ruling.report(p.draft.broken_rules)
    p.draft.refusal = ruling.refusal(ruling.declared)


async def audit(
    p: Pass, ruling: Ruling, spec: ResolvedSpec, resource: Resource, outcome: Outcome
) -> None:
    """Judges what AWS holds. Most of the settings that the rules are about were just read."""
    if not ruling.judge.rules:
        return
    try:
        observed = await resource.observe(ruling.judge.settings)
    except ProviderError as error:
        outcome.note_failed_check(error)
        return
    if observed:
        for name, failure in observed.errors.items():
            if isinstance(failure, Transient):
                outcome.note_failed_check(failure.about(name))
        unsure = _lagging(outcome, p.history.resource.writes)
        p.draft.broken_rules = ruling.audit(spec, observed, unsure, p.draft.broken_rules)


def put_refusal_first(p: Pass, outcome: Outcome) -> Outcome:
    """Returns the outcome with one refusal, for all that the spec breaks, as its first problem."""
    if not p.draft.refusal:
        return outcome
    others = [problem for problem in outcome.problems if not isinstance(problem, Forbidden)]
    return replace(outcome, problems=[p.draft.refusal, *others], inconclusive=False)


def rule_on(
    spec: ResolvedSpec, ownership: Ownership, account_id: str, neighbours: CachedNeighbours
) -> Ruling:
    """Judges the spec by the rules that bind the object."""
    obj, account = spec.obj, spec.account
    rules = rules_for(account.spec, obj.key.namespace)
    place = obj.key.namespace, account_id, spec.region
    judge = Judge(account.name, account.spec, rules, spec.provider, *place, neighbours)
    if obj.observes:  # Its spec is never written, so only AWS can break a rule.
        return Ruling(judge, [], [])
    declared = judge.breaches_in_spec(spec.written, spec.tags)
    omitted = judge.breaches_in_omissions(spec.written, spec.tags)
    declared += (
        o for o in omitted if o.field in ownership.managed and not obj.is_unmanaged(o.field)
    )
    # A referrer may use an Account with other rules, and its grant would go into this resource.
    new_grants = {
        grant.source_arn: breaches
        for grant in spec.grants
        if grant.source_arn not in ownership.grants and (breaches := _of_grant(judge, grant))
    }
    refused = (arn for arn, found in new_grants.items() if any(map(judge.refuses, found)))
    declared += dict.fromkeys(breach for breaches in new_grants.values() for breach in breaches)
    return Ruling(judge, declared, omitted, frozenset(refused))


def _lagging(outcome: Outcome, written: Iterable[str]) -> list[str]:
    """Returns the field paths whose recent write AWS does not show yet."""
    pending = {step["name"] for step in outcome.steps or () if step["state"] == "Pending"}
    return [path for path in written if path.partition(".")[0] in pending]


def _of_grant(judge: Judge, grant: Grant) -> list[Breach]:
    """Returns the rules that the resource would break by admitting this sender."""
    account_id = Arn.parse(grant.source_arn).account_id or grant.account_id
    what = f"would admit {grant.source_arn}, of account {account_id}, for an object that names it"
    return [
        replace(breach, what=what)
        for breach in judge.breaches_in_facts([AdmitsAccount(("grants",), account_id)])
    ]


def _first_of_each(entries: Iterable[BrokenRule]) -> list[BrokenRule]:
    """Keeps one entry for each rule and field, in an order that does not change between passes."""
    first: dict[tuple[str, str], BrokenRule] = {}
    for entry in entries:
        first.setdefault((entry["rule"], entry["field"]), entry)
    return [first[key] for key in sorted(first)][:_MOST_IN_STATUS]


def summary(messages: list[str]) -> str:
    """Joins the first few messages, and counts the rest."""
    more = len(messages) - _MOST_IN_A_MESSAGE
    return " ".join(messages[:_MOST_IN_A_MESSAGE]) + (f" And {more} more." if more > 0 else "")
