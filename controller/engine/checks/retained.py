"""The retained stage: keeps a spec from starting to use what another namespace has retained.

The rule `denyOtherNamespaces` knows a resource's namespace by its object or by its name's prefix.
A retained resource has no object, and a key's ID has no prefix, so this stage reads the tags.
It also waits for another namespace's object that is only about to take the name.
"""

import asyncio
from collections.abc import Container
from dataclasses import replace
from functools import reduce
from operator import getitem
from typing import TypeGuard

from setpoint.controller.engine.checks.rules import Ruling, record
from setpoint.controller.engine.inputs.resolve import ResolvedSpec, may_ask_for, name_aimed_at
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.outcome import Unwatched
from setpoint.controller.engine.state.tokens import namespace_in
from setpoint.crds.base import Json
from setpoint.crds.status import Reconciling
from setpoint.providers.capabilities import Connects
from setpoint.providers.contract import Session
from setpoint.providers.derived import Encrypts
from setpoint.providers.errors import Permanent, ProviderError
from setpoint.providers.policy import exposure
from setpoint.providers.policy.exposure.facts import Fact, Names
from setpoint.providers.policy.judgement import OTHER_NAMESPACES, Breach
from setpoint.providers.state import Arn, Observed, Target


async def refuse_retained(
    p: Pass, spec: ResolvedSpec, ruling: Ruling, session: Session, observed: Observed | None
) -> tuple[ResolvedSpec, Ruling]:
    """Returns the spec and the ruling, with each new use of another's resource refused.

    A setting that has the resource already carries on, so a restore or an adoption stalls nothing,
    and a drift check reads nothing.
    """
    if not ruling.judge.enforces(OTHER_NAMESPACES):
        return spec, ruling
    if not (new := _newly_named(p, spec, ruling, session.partition, observed)):
        return spec, ruling
    unplaced = {arn for fact, arn in new.items() if not _is_given_out(spec, fact, arn)}
    others, unread = await read_owners(session, unplaced, p.obj.key.namespace)
    breaches, waits = [], {}
    for fact, arn in new.items():
        setting = str(fact.path[0])
        if wait := _wait_for_claimant(p, spec, fact) or unread.get(arn):
            # A new resource waits as a whole, or it would be made without its key.
            if observed is None:
                raise wait.about(setting)
            waits[setting] = wait
        elif arn in others and observed and setting in observed.errors:
            waits[setting] = observed.errors[setting]  # It may have the resource already.
        elif arn in others:
            breaches.append(_breach(fact, arn))
    ruling = replace(ruling, declared=[*ruling.declared, *breaches])
    record(p, ruling)
    return ruling.enforce(spec.with_blocked(waits)), ruling


async def read_owners(
    session: Session, arns: set[str], namespace: str
) -> tuple[frozenset[str], dict[str, ProviderError]]:
    """Returns the ARNs that are tagged for another namespace, and the reads to be tried again.

    What the controller may not read is taken for no team's, since it can read all that it has made.
    """
    others, unread = set(), {}

    async def read(arn: str) -> None:
        try:
            found = await session.open_arn(arn).observe(())
        except Permanent:
            return
        except ProviderError as error:
            unread[arn] = error
            return
        if found and namespace_in(found.tags) not in ("", namespace):
            others.add(arn)

    await asyncio.gather(*map(read, sorted(arns)))
    return frozenset(others), unread


def _newly_named(
    p: Pass, spec: ResolvedSpec, ruling: Ruling, partition: str, observed: Observed | None
) -> dict[Names, str]:
    """Returns what the spec starts to name and the rules know no owner of, each with its ARN."""
    own = spec.written.keys() - spec.defaulted - spec.links.blocked.keys()
    facts = _facts_in(spec, spec.written, own)
    if observed is None and (connection := Connects.of_kind(spec.provider)):
        # Whether it may take data from its source is a matter of consent, which `acquire` checks.
        sources = {(field.arn_field,) for field, _ in spec.obj.read_arns}
        facts += (
            one for one in connection.exposure_of_ends(spec.written) if one.path not in sources
        )
    if not (named := list(filter(_names_a_known_kind, facts))):
        return {}
    here = p.draft.ownership.target(partition)
    in_effect = {
        (fact.path[0], _arn_of(spec, fact, shown, here))
        for shown in (p.draft.ownership.observed, observed.settings if observed else {})
        for fact in filter(_names_a_known_kind, _facts_in(spec, shown, own))
    }
    return {
        fact: arn
        for fact in named
        if (arn := _arn_of(spec, fact, spec.written, here))
        if (fact.path[0], arn) not in in_effect and not _has_owner(p, ruling, fact, arn)
    }


def _facts_in(spec: ResolvedSpec, values: Json, fields: Container[str]) -> list[Fact]:
    """Returns the facts of those of these fields that can name a resource."""
    naming = (s.name for s in spec.provider.settings if Names in s.exposes and s.name in fields)
    return list(exposure.of_settings(spec.provider, {name: values.get(name) for name in naming}))


def _names_a_known_kind(fact: Fact) -> TypeGuard[Names]:
    return isinstance(fact, Names) and bool(fact.kind and fact.name)


def _arn_of(spec: ResolvedSpec, fact: Names, values: Json, here: Target) -> str | None:
    """Returns the ARN of the resource that is named, unless it is in another AWS account."""
    provider = spec.options.providers[fact.kind]
    if fact.account_id and fact.account_id != here.account_id:
        return None
    if provider.kind.usage.is_key:  # It is read as it is for a role's rights.
        spelling = str(reduce(getitem, fact.path, values))  # type: ignore[arg-type]
        return Encrypts.required_of(spec.provider).key_named(spelling, here)
    place = fact.region or here.region, here.account_id, here.partition
    return provider.arn_of(Target(fact.name, *place))


def _is_key_id(arn: str) -> bool:
    return Arn.parse(arn).name.startswith("key/")


def _has_owner(p: Pass, ruling: Ruling, fact: Names, arn: str) -> bool:
    """Returns whether the rules have seen its owner.

    They go by names, and an alias can be spelled like an ID.
    """
    return ruling.judge.has_owner(fact) and (not _is_key_id(arn) or bool(p.cache.owners(arn)))


def _is_given_out(spec: ResolvedSpec, fact: Names, arn: str) -> bool:
    """Returns whether the Account lets the namespace use this name, whoever had it before."""
    account = spec.account
    return not _is_key_id(arn) and (account.may_adopt(fact.name) or account.reserves(fact.name))


def _wait_for_claimant(p: Pass, spec: ResolvedSpec, fact: Names) -> Unwatched | None:
    """Returns a wait if another namespace's object takes the name, and the rules missed that.

    They do while it has had no pass, or if its claim came during this one.
    """
    if spec.account.reserves(fact.name):
        return None
    was_unowned = (fact.kind, fact.name) in p.draft.unowned
    keys = may_ask_for(fact.kind, fact.name, spec.account.prefix, p.cache)
    for other in p.cache.objects(key for key in keys if key.namespace != p.obj.key.namespace):
        is_coming = was_unowned if other.ownership.claimed else not (other.seen or other.observes)
        if is_coming and name_aimed_at(other, p.cache, p.options) == fact.name:
            message = f"Another namespace has just declared {fact.name}."
            return Unwatched(message, Reconciling.WAITING_FOR_REFERENCE)
    return None


def _breach(fact: Names, arn: str) -> Breach:
    listing = (
        "its alias to adoptableNames and name it by that"
        if _is_key_id(arn)
        else "it to adoptableNames"
    )
    return Breach(
        OTHER_NAMESPACES,
        fact.path,
        f"names {fact.name}, whose tags say that it is another namespace's",
        f"Name one of your own, or have the Account's owner add {listing}, "
        f"or set rules.{OTHER_NAMESPACES} to false",
    )
