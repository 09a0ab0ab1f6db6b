"""An Access's entries for what Setpoint does not manage, judged by the Account's `grantable`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from setpoint.crds.base import Json
from setpoint.crds.names import is_kept_for_another
from setpoint.crds.outside_access import ARN_FIELDS, named_resources, resource_name
from setpoint.crds.status import Stalled
from setpoint.providers.aws.iam.permissions import permits_held
from setpoint.providers.aws.kms import verbs as kms
from setpoint.providers.aws.permits import Permit
from setpoint.providers.aws.s3 import verbs as s3
from setpoint.providers.aws.sns import verbs as sns
from setpoint.providers.aws.sqs import verbs as sqs
from setpoint.providers.aws.verbs import Use, Verb
from setpoint.providers.derived import Sources, Withdrawal
from setpoint.providers.errors import Permanent, ProviderError
from setpoint.providers.policy.containment import contains_action, contains_resource
from setpoint.providers.policy.document import literal, substitute
from setpoint.providers.state import Arn, Target

NEVER_GRANTED = ("iam", "sts")
"""With their actions a pod could widen a role, or take on one that has no boundary."""

_VERBS: Mapping[str, Mapping[str, Verb]] = {
    "s3": s3.VERBS,
    "sqs": sqs.VERBS,
    "sns": sns.VERBS,
    "kms": kms.VERBS,
}
# IAM checks these against `*` alone, and they reach no resource's data.
_ON_NO_RESOURCE = (
    "kms:generaterandom",
    "kms:listaliases",
    "kms:listkeys",
    "s3:listallmybuckets",
    "sns:listtopics",
    "sqs:listqueues",
)
_IF_ANOTHER_TEAMS = (
    "If it is another team's, name it with a reference that has a namespace, and ask that team "
    "for an entry in sharedWith."
)
_WILDCARD = re.compile(r"[*?]")
_AFTER_NAMESPACE = re.compile(r"\{namespace\}([^*?]*)[*?]")


class Outside(NamedTuple):
    """What an Access gets from its entries that name an ARN or `actions`."""

    permits: set[Permit]
    """What the admitted entries allow."""
    problem: ProviderError | None
    """Why the first refused entry is refused, or else why one must wait."""
    unvouched: frozenset[str]
    """The resources of admitted entries that the Account does not offer by name."""


def outside_permits(sources: Sources, target: Target) -> Outside:
    """Judges each entry that names an ARN or `actions`. It is admitted whole or not at all."""
    place = {"region": target.region, "accountID": target.account_id}
    offers = substitute(sources.account_spec["workloadIdentity"].get("grantable", []), place)
    grantable = [_for_namespace(offer, sources.namespace) for offer in offers]
    permits: set[Permit] = set()
    unvouched: set[str] = set()
    waits: list[ProviderError] = []
    refusals, spelled = [], set(named_resources(sources.spec))
    for index, entry in enumerate(sources.spec.get("allow", ())):
        if not (asked := set(_asked_for(entry, place))):
            continue
        unconsented = (_why_no_consent(permit, spelled, sources) for permit in sorted(asked))
        why = _why_not_grantable(asked, grantable, sources) or next(filter(None, unconsented), None)
        arns = sorted({_unvouched(permit, grantable, sources, target) for permit in asked} - {""})
        others = (a for a in arns if _is_reserved(a, sources) or a in sources.tagged_for_others)
        if why := why or next(map(_needs_consent, others), None):
            refusals.append(Permanent(Stalled.NOT_ALLOWED, f"spec.allow[{index}]: {why}"))
        elif error := next(filter(None, map(sources.unread.get, arns)), None):
            waits.append(error.about(f"spec.allow[{index}]"))
            had = {
                permit for settings in sources.recent_settings for permit in permits_held(settings)
            }
            permits |= {permit for permit in asked if any(one.covers(permit) for one in had)}
        else:
            permits |= asked
            unvouched.update(arns)
    return Outside(permits, next(iter([*refusals, *waits]), None), frozenset(unvouched))


def is_grantable(permit: Permit, withdrawal: Withdrawal, target: Target) -> bool:
    """Returns whether a role may keep a right: the Account admits it, and it is no other team's."""
    place = {"region": target.region, "accountID": target.account_id}
    offers = withdrawal.account_spec.get("workloadIdentity", {}).get("grantable", [])
    grantable = [_for_namespace(offer, withdrawal.namespace) for offer in substitute(offers, place)]
    if not any(_admits(offer, [permit.action], [permit.resource]) for offer in grantable):
        return False
    name = resource_name(permit.resource)
    is_owned = name and _is_among(permit, withdrawal.others_resources_named(name))
    unvouched = _unvouched(permit, grantable, withdrawal, target)
    return not (is_owned or (unvouched and _is_reserved(unvouched, withdrawal)))


def _asked_for(entry: Json, place: dict[str, str]) -> Iterator[Permit]:
    for resource in substitute(entry.get("resources", []), place):
        yield from (Permit(action, resource) for action in entry["actions"])
    for arn in (entry[field] for field in ARN_FIELDS if field in entry):
        use = Use(arn, prefix=literal(entry.get("prefix", "")))
        for verb in entry["to"]:
            yield from _VERBS[Arn.parse(arn).service][verb].permits(use)


def _for_namespace(offer: Json, namespace: str) -> Json:
    """Returns an item of `grantable` with `{namespace}` filled in.

    It leaves out a pattern that would lie inside another namespace's. Under `{namespace}--*`, the
    names of `pay--eu` are also those of `pay`, so `pay--eu` gets none.
    """
    resources = [
        pattern.replace("{namespace}", namespace)
        for pattern in offer["resources"]
        if all(
            f"{namespace}{separator}".find(separator) == len(namespace)
            for separator in _AFTER_NAMESPACE.findall(pattern)
        )
    ]
    return offer | {"resources": resources}


def _why_not_grantable(asked: set[Permit], grantable: list[Json], sources: Sources) -> str | None:
    actions = sorted({permit.action for permit in asked})
    resources = sorted({permit.resource for permit in asked})
    if barred := [action for action in actions if action.partition(":")[0] in NEVER_GRANTED]:
        return (
            f"{barred[0]} could lift the pods above their boundary, so no entry may have it. "
            "Ask the Account's owner for a managed policy, and name it in policyARNs."
        )
    if not any(_admits(offer, actions, resources) for offer in grantable):
        is_theirs = any(_is_reserved(resource, sources) for resource in resources)
        ask = f"{_IF_ANOTHER_TEAMS} Otherwise ask the Account's" if is_theirs else "Ask its"
        return (
            f"Account {sources.account} does not make it grantable. {ask} owner to add this to "
            f"workloadIdentity.grantable: {{actions: [{', '.join(actions)}], "
            f"resources: [{', '.join(map(_quoted, resources))}]}}."
        )
    return None


def _admits(offer: Json, actions: list[str], resources: list[str]) -> bool:
    """Says whether one item of `grantable` covers all these actions on all these resources."""
    return all(
        any(contains_action(pattern, action) for pattern in offer["actions"]) for action in actions
    ) and all(
        any(contains_resource(pattern, resource) for pattern in offer["resources"])
        for resource in resources
    )


def _why_no_consent(permit: Permit, spelled: set[str], sources: Sources) -> str | None:
    """Returns why a permit could reach another namespace's resource, if it could.

    Such a resource needs its owner's consent, which only a reference can have.
    """
    service = permit.action.partition(":")[0]
    if service not in _VERBS or permit.action.lower() in _ON_NO_RESOURCE:
        return None
    if permit.resource != "*" and Arn.parse(permit.resource).service != service:
        return None
    name = resource_name(permit.resource)
    # The engine has looked for the owners of only the names that the spec spells out.
    if name not in spelled or _WILDCARD.search(":".join((*permit.resource.split(":")[:5], name))):
        return (
            f"{permit.action} on {_quoted(permit.resource)} could reach another team's resource. "
            "Spell out the name of each bucket, queue, topic or key. A wildcard may follow a "
            "bucket's /."
        )
    if _is_among(permit, (arn for known, arn in sources.others_resources if known == name)):
        return (
            f"{name} is managed by another namespace. Name it with a reference that has a "
            "namespace, and ask its owner for an entry in sharedWith."
        )
    return None


def _is_among(permit: Permit, namesakes: Iterable[str]) -> bool:
    """Returns whether the permit is on one of these resources, which all have its name."""
    place = Arn.parse(permit.resource)._replace(name="")
    return any(Arn.parse(arn)._replace(name="") == place for arn in namesakes)


def _unvouched(
    permit: Permit, grantable: list[Json], user: Sources | Withdrawal, target: Target
) -> str:
    """Returns the permit's resource if that could be another team's, or else nothing.

    A pattern that spells out its name, or that team's prefix, is an offer on purpose.
    """
    name = resource_name(permit.resource)
    if not name or _WILDCARD.search(name):
        return ""
    arn = Arn.parse(permit.resource)
    if arn.account_id not in ("", target.account_id):
        return ""

    def spells_out(pattern: str) -> bool:
        stem = _WILDCARD.split(resource_name(pattern))[0]
        return stem == name or is_kept_for_another(stem, user.account_spec, user.namespace)

    for offer in grantable:
        on_purpose = offer | {"resources": list(filter(spells_out, offer["resources"]))}
        if _admits(on_purpose, [permit.action], [permit.resource]):
            return ""
    return str(arn if arn.service == "kms" else arn._replace(name=name))


def _is_reserved(arn: str, user: Sources | Withdrawal) -> bool:
    """Returns whether a resource has another namespace's prefix, as one that it retained does."""
    return is_kept_for_another(resource_name(arn), user.account_spec, user.namespace)


def _needs_consent(arn: str) -> str:
    return (
        f"{resource_name(arn)} has another namespace's prefix or tags. Name it with a reference "
        "that has a namespace, and ask its owner for an entry in sharedWith. If it is no team's, "
        "ask for its name to be spelled out in the Account's workloadIdentity.grantable."
    )


def _quoted(text: str) -> str:
    return f'"{text}"'
