"""The retained stage: keeps a spec from starting to use what another namespace has retained.

The rule `denyOtherNamespaces` knows a resource's namespace by its object or by its name's prefix.
A retained resource has no object, and a key's ID has no prefix, so this stage reads the tags.
"""

import asyncio
from dataclasses import replace
from functools import reduce
from operator import getitem

from setpoint.controller.engine.checks.rules import Ruling, record
from setpoint.controller.engine.inputs.resolve import ResolvedSpec
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.tokens import namespace_in
from setpoint.crds.base import Json
from setpoint.providers.contract import Session
from setpoint.providers.derived import Encrypts
from setpoint.providers.errors import Permanent, ProviderError
from setpoint.providers.policy import exposure
from setpoint.providers.policy.exposure.facts import Names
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
    others, unread = await read_owners(session, set(new.values()), p.obj.key.namespace)
    breaches, waits = [], {}
    for fact, arn in new.items():
        setting = str(fact.path[0])
        if arn in unread:
            # A new resource waits as a whole, or it would be made without its key.
            if observed is None:
                raise unread[arn].about(setting)
            waits[setting] = unread[arn]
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
    """Returns what the spec starts to name and only tags can place, each with its ARN."""
    new: dict[Names, str] = {}
    for setting in spec.provider.settings:
        name = setting.name
        if Names not in setting.exposes or name not in spec.written:
            continue
        if name in spec.defaulted or name in spec.links.blocked:
            continue
        here = p.draft.ownership.target(partition)
        unplaced = {
            fact: arn
            for fact, arn in _named(spec, name, spec.written, here).items()
            if not _is_placed(p, spec, ruling, fact, arn)
        }
        for shown in (p.draft.ownership.observed, observed.settings if observed else {}):
            in_effect = {*_named(spec, name, shown, here).values()} if unplaced else ()
            unplaced = {fact: arn for fact, arn in unplaced.items() if arn not in in_effect}
        new |= unplaced
    return new


def _named(spec: ResolvedSpec, setting: str, values: Json, here: Target) -> dict[Names, str]:
    """Returns the resources of this AWS account that a setting names, each with its ARN."""
    named = {}
    for fact in exposure.of_settings(spec.provider, {setting: values.get(setting)}):
        if not (isinstance(fact, Names) and fact.kind and fact.name):
            continue
        provider = spec.options.providers[fact.kind]
        if provider.kind.usage.is_key:  # It is read as it is for a role's rights.
            spelling = str(reduce(getitem, fact.path, values))  # type: ignore[arg-type]
            arn = Encrypts.required_of(spec.provider).key_named(spelling, here)
        else:
            place = fact.region or here.region, fact.account_id or here.account_id
            arn = provider.arn_of(Target(fact.name, *place, here.partition))
        if arn and (fact.account_id or here.account_id) == here.account_id:
            named[fact] = arn
    return named


def _is_key_id(arn: str) -> bool:
    return Arn.parse(arn).name.startswith("key/")


def _is_placed(p: Pass, spec: ResolvedSpec, ruling: Ruling, fact: Names, arn: str) -> bool:
    """Returns whether the rules have seen its owner, or the Account gives out its name."""
    has_owner, account = ruling.judge.has_owner(fact), spec.account
    if _is_key_id(arn):  # The rules go by names, and an alias can be spelled like an ID.
        return has_owner and bool(p.cache.owners(arn))
    return has_owner or account.may_adopt(fact.name) or account.reserves(fact.name)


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
