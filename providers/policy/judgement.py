"""Judges a spec, or what AWS holds, by an Account's rules. Every command uses this. All pure."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Protocol

from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.crds.kind import Kind
from setpoint.crds.names import is_kept_for_another
from setpoint.crds.references import Path, Reference, find_references, spell
from setpoint.providers.capabilities import Connects
from setpoint.providers.contract import Provider
from setpoint.providers.policy import exposure
from setpoint.providers.policy.exposure.facts import (
    AdmitsAccount,
    AdmitsUnknown,
    Delivers,
    EncryptsWith,
    Fact,
    GuardOff,
    Locks,
    Names,
    Public,
    Strength,
)

OTHER_NAMESPACES = "denyOtherNamespaces"
"""The one rule that is on by default."""
_LEAST_ENCRYPTION = {"Required": Strength.AWS_KEY, "CustomerKey": Strength.CUSTOMER_KEY}
# The facts for whose sake a rule has settings read from AWS.
_FACTS_BY_RULE: dict[str, tuple[type[Fact], ...]] = {
    "denyPublicAccess": (Public, GuardOff),
    "trustedAccounts": (Public, AdmitsAccount, AdmitsUnknown, Names),
    OTHER_NAMESPACES: (Names,),
    "encryption": (EncryptsWith,),
    "maxObjectLockDays": (Locks,),
}


@frozen
class Breach:
    """One way in which a field breaks one of an Account's rules."""

    rule: str
    path: Path
    what: str
    """What is wrong, as the rest of a sentence whose subject is the field."""
    cure: str
    is_sure: bool = True
    """False if it rests on something unknown, which a command without a cluster cannot look up."""

    @property
    def field(self) -> str:
        """The setting, the `tags.KEY` or the other top-level field that it is in."""
        return ".".join(map(str, self.path[: 2 if self.path[0] == "tags" else 1]))


@frozen
class Neighbour:
    """An object whose resource a spec points at."""

    namespace: str
    account_id: str | None
    """Empty if it is sure to be the same account, and None if it is unknown."""
    region: str
    owns: bool
    """False if the object only observes the resource."""
    allowed_namespaces: Iterable[str] = ()


class Neighbours(Protocol):
    """The other objects, in the cluster or in the files."""

    def referred_to(self, reference: Reference) -> Neighbour | None: ...

    def objects_for(self, resource: Names) -> Iterable[Neighbour]:
        """Returns the objects whose resource has this kind and name, in any account and region."""


def rules_for(account_spec: Json, namespace: str) -> Json:
    """Returns the rules that an Account lists and that bind a namespace."""
    rules = dict(account_spec.get("rules", {}))
    rules.pop("enforcement", None)
    if any(fnmatchcase(namespace, pattern) for pattern in rules.pop("exemptNamespaces", ())):
        return {}
    return {name: value for name, value in rules.items() if value is not False}


@frozen
class Judge:
    """The rules of one Account, for one object."""

    account: str
    account_spec: Json
    rules: Json
    """The rules that the Account lists. Only they are checked against what AWS holds."""
    provider: type[Provider]
    namespace: str
    account_id: str
    region: str
    """The resource's region. It and `account_id` are empty where they are unknown."""
    neighbours: Neighbours

    @property
    def kind(self) -> Kind:
        return self.provider.kind

    def _is_implied(self, rule: str) -> bool:
        """Says whether a rule holds only by default. Neither `Warn` nor an exemption softens it."""
        return rule == OTHER_NAMESPACES and rule not in self.account_spec.get("rules", {})

    def refuses(self, breach: Breach) -> bool:
        """Returns whether a spec with this breach is refused, and not only reported."""
        return not self._warns or self._is_implied(breach.rule)

    def enforces(self, rule: str) -> bool:
        """Returns whether a rule is in force, and refuses a spec that breaks it."""
        return self._is_implied(rule) or (rule in self.rules and not self._warns)

    @property
    def _warns(self) -> bool:
        return bool(self.account_spec.get("rules", {}).get("enforcement") == "Warn")

    def has_owner(self, fact: Names) -> bool:
        """Returns whether an object or a pending deletion owns the resource that is named."""
        others = self.neighbours.objects_for(fact)
        return any(other.owns and self._has_named_resource(other, fact) for other in others)

    @property
    def settings(self) -> dict[str, str]:
        """The settings that the rules are about, each with one such rule."""
        return {
            name: rule
            for rule in self.rules
            for name in exposure.settings_about(self.provider, *_FACTS_BY_RULE.get(rule, ()))
        }

    def message_for(self, breach: Breach, in_aws: bool = False) -> str:
        """Returns the whole message for a breach: the rule, the field, the fault and the cure."""
        where = f"in AWS, {spell(breach.path).removeprefix('spec.')}" if in_aws else None
        rule = f"Rule {breach.rule} of Account {self.account} is broken"
        return f"{rule}: {where or spell(breach.path)} {breach.what}. {breach.cure}."

    def breaches_in_spec(self, spec: Json, tags: Mapping[str, str]) -> list[Breach]:
        """Judges what is declared.

        `spec` has its defaults and references, and nothing unmanaged.
        """
        found = [*self.breaches_in_identity(spec), *self.breaches_in_settings(spec)]
        # Derived settings leave out by themselves a target that is refused. To hold all of one
        # back would also keep the rights that the spec has withdrawn.
        fields = () if self.kind.derivation else self.kind.references
        for reference in find_references(fields, spec, self.namespace):
            if neighbour := self.neighbours.referred_to(reference):
                found += self._judge_place(reference.path, neighbour.account_id, neighbour.region)
        return found + [breach for breach in self.breaches_in_tags(tags) if breach.path[1] in tags]

    def breaches_in_omissions(self, spec: Json, tags: Mapping[str, str]) -> list[Breach]:
        """Judges what is not declared, as AWS would fill it in for a new resource or a reset."""
        if not self.rules:  # The one rule that holds by default is about what a spec names.
            return []
        empty = dict.fromkeys(exposure.settings_about(self.provider, EncryptsWith), Json())
        found = self.breaches_in_settings({name: empty[name] for name in empty if name not in spec})
        return found + [
            breach for breach in self.breaches_in_tags(tags) if breach.path[1] not in tags
        ]

    def breaches_in_identity(self, spec: Json) -> list[Breach]:
        """Judges where the resource is, and what it connects."""
        connection = Connects.of_kind(self.provider)
        found = self.breaches_in_facts(connection.exposure_of_ends(spec)) if connection else []
        if "region" in self.kind.spec.model_fields:
            found += self._judge_region(("region",), self.region, "is")
        return found

    def breaches_in_settings(self, values: Json) -> list[Breach]:
        return self.breaches_in_facts(exposure.of_settings(self.provider, values))

    def breaches_in_tags(self, tags: Mapping[str, str]) -> list[Breach]:
        required = self.rules.get("requiredTags", ()) if self.kind.tagged else ()
        return [
            Breach("requiredTags", ("tags", key), "has no value", "Give it one")
            for key in required
            if not tags.get(key, "").strip()
        ]

    def breaches_in_facts(self, facts: Iterable[Fact]) -> list[Breach]:
        """Returns the breaches that these facts amount to, of the rules that are in force."""
        found = (breach for fact in facts for breach in self._judge(fact))
        binding = (
            breach for breach in found if breach.rule in self.rules or self._is_implied(breach.rule)
        )
        return list(dict.fromkeys(binding))

    def _judge(self, fact: Fact) -> Iterator[Breach]:
        """Yields the breaches that a fact amounts to, even of rules that are not in force."""
        rules = self.rules
        match fact:
            case Public(path, cure):
                yield Breach("denyPublicAccess", path, "may admit anyone", cure)
                yield Breach("trustedAccounts", path, "may admit anyone", cure)
            case GuardOff(path):
                yield Breach("denyPublicAccess", path, "is off", "Set it to true")
            case AdmitsUnknown(path, whom, cure):
                yield Breach("trustedAccounts", path, f"admits {whom}", cure)
            case AdmitsAccount(path, account_id):
                yield from self._judge_account(path, account_id, "admits")
            case Names():
                yield from self._judge_resource(fact)
            case Delivers(path, protocol, leaves_aws):
                if protocol not in (allowed := rules.get("subscriptionProtocols", ())):
                    yield Breach(
                        "subscriptionProtocols", path, f"is {protocol}", _use_one_of(allowed)
                    )
                    if leaves_aws:
                        what = f"is {protocol}, which delivers outside every AWS account"
                        cure = "Ask the Account's owner to list it in subscriptionProtocols"
                        yield Breach("trustedAccounts", path, what, cure)
            case EncryptsWith(path, level):
                least = _LEAST_ENCRYPTION.get(rules.get("encryption", ""), Strength.NONE)
                if level < least:
                    what = "uses a key that AWS manages" if level else "is off"
                    own = least is Strength.CUSTOMER_KEY
                    cure = "Name a key of your own" if own else "Turn it on"
                    yield Breach("encryption", path, what, cure)
            case Locks(path, days):
                if days > (most := rules.get("maxObjectLockDays", days)):
                    cure = f"Lock for at most {most:,}"
                    yield Breach("maxObjectLockDays", path, f"locks for {days:,} days", cure)

    def _judge_account(self, path: Path, account_id: str | None, verb: str) -> Iterator[Breach]:
        trusted = self.rules.get("trustedAccounts")
        if trusted is None or account_id in ("", self.account_id, *trusted):
            return
        if account_id is None:
            what, cure = "has a target whose account cannot be told", "Name an object, or accountID"
            yield Breach("trustedAccounts", path, what, cure, is_sure=False)
        else:
            cure = "Remove it, or ask the Account's owner to trust that account"
            what = f"{verb} account {account_id}"
            yield Breach("trustedAccounts", path, what, cure, is_sure=bool(self.account_id))

    def _judge_region(self, path: Path, region: str, verb: str) -> Iterator[Breach]:
        if region and region not in (allowed := self.rules.get("regions", [region])):
            yield Breach("regions", path, f"{verb} {region}", _use_one_of(allowed))

    def _judge_place(self, path: Path, account_id: str | None, region: str) -> Iterator[Breach]:
        yield from self._judge_account(path, account_id, "reaches into")
        yield from self._judge_region(path, region, "reaches into")

    def _judge_resource(self, fact: Names) -> Iterator[Breach]:
        known = [
            other
            for other in self.neighbours.objects_for(fact)
            if self._has_named_resource(other, fact)
        ]
        # A read has shown where a neighbour's resource is, which the spec could only claim.
        account_id = next((n.account_id for n in known if n.account_id), fact.account_id)
        if account_id is None and any(other.account_id == "" for other in known):
            account_id = ""
        region = fact.region or next((other.region for other in known), "")
        yield from self._judge_place(fact.path, account_id, region)

        def refuses(owner: Neighbour) -> bool:
            patterns = (owner.namespace, *owner.allowed_namespaces)
            return not any(fnmatchcase(self.namespace, pattern) for pattern in patterns)

        what, cure = f"names {fact.name}, which is another namespace's", "Name one of your own"
        breach = Breach(OTHER_NAMESPACES, fact.path, what, cure)
        if owners := [other for other in known if other.owns]:
            yield from [breach] if all(map(refuses, owners)) else ()
        elif (
            fact.kind
            and account_id in (None, "", self.account_id)
            and is_kept_for_another(fact.name, self.account_spec, self.namespace)
        ):
            yield replace(breach, is_sure=not fact.may_be_shared)

    def _has_named_resource(self, neighbour: Neighbour, fact: Names) -> bool:
        """Says whether the neighbour's resource is the one that is meant, and no namesake."""
        if fact.is_global:
            return True
        theirs, meant = (
            given or self.account_id for given in (neighbour.account_id, fact.account_id)
        )
        region = fact.region or self.region
        return (theirs == meant or not theirs) and (
            not (region and neighbour.region) or neighbour.region == region
        )


def _use_one_of(allowed: Iterable[str]) -> str:
    return f"Use {' or '.join(allowed)}" if allowed else "The Account allows none"
