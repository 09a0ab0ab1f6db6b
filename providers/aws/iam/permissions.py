"""Works out what a role is allowed on the targets of its Access. All pure."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from setpoint.crds.status import Stalled
from setpoint.providers.aws.permits import Permit, permits_in, through_service
from setpoint.providers.aws.resource import AwsResource
from setpoint.providers.aws.verbs import Use, Verb
from setpoint.providers.derived import Referent, Sources
from setpoint.providers.errors import Permanent
from setpoint.providers.policy.document import literal

POLICY_NAME = "setpoint"


def permits_for(sources: Sources, account_id: str) -> set[Permit]:
    """Returns all that the resolved entries ask for, and what the others had."""
    permits = {permit for referent in sources.referents for permit in _asked(referent, account_id)}
    if sources.kept:
        had = {permit for settings in sources.recent_settings for permit in permits_held(settings)}
        permits.update(
            permit for referent in sources.kept for permit in _kept(referent, had, account_id)
        )
    return permits


def permits_held(settings: Mapping[str, Any]) -> set[Permit]:
    """Returns what Setpoint's own policy allows, in a role's settings."""
    return permits_in(settings.get("allow", {}).get(POLICY_NAME, {}))


def target_of(permit: Permit) -> str | None:
    """Returns the ARN of the resource that a permit is for, or None if it is for no single one.

    A key that only a service may use counts as none.
    """
    is_bucket = permit.action.startswith("s3:")
    arn = permit.resource.partition("/")[0] if is_bucket else permit.resource
    is_plain = arn.count(":") >= 5 and not set(arn) & set("*?$")
    return arn if is_plain and not _via_service(permit) else None


def without_lost(
    permits: set[Permit], lost: Iterable[Referent], kept: Iterable[Referent], account_id: str
) -> set[Permit]:
    """Returns the permits without those on lost resources, unless another entry keeps them."""
    arns = _reached(lost)
    spared = {permit for referent in kept for permit in _kept(referent, permits, account_id)}
    return {permit for permit in permits if target_of(permit) not in arns} | spared


def not_on_targets(permits: set[Permit], referents: Iterable[Referent]) -> set[Permit]:
    """Returns the permits that are neither on these resources nor on a key that a service uses."""
    arns = _reached(referents)
    return {
        permit for permit in permits if target_of(permit) not in arns and not _via_service(permit)
    }


def _reached(referents: Iterable[Referent]) -> set[str]:
    return {arn for referent in referents for arn in (referent.arn, *referent.senders)}


def closed_key_error(sources: Sources, role_arn: str) -> Permanent | None:
    """Returns the error for a key whose policy makes the role's rights on it useless."""
    for referent in sources.referents:
        for verb in _verbs(referent):
            needs = [(key, action) for key in referent.keys for action in verb.on_key]
            needs += ((referent.arn, p.action) for p in verb.permits(Use(referent.arn, "")))
            for key, action in needs:
                allowed = sources.closed_keys.get(key, {}).get(action)
                if allowed is not None and role_arn not in allowed:
                    return Permanent(
                        Stalled.NOT_ALLOWED,
                        f"spec.allow: the policy of {key} does not let IAM allow {action}, so the "
                        f"pods cannot use {referent.arn}. In the key's policy, allow that to the "
                        f"account, or to {role_arn}.",
                    )
    return None


def _verbs(referent: Referent) -> list[Verb]:
    provider = referent.provider
    assert issubclass(provider, AwsResource)
    return [provider.verbs[name] for name in referent.entry["to"]]


def _asked(referent: Referent, account_id: str) -> Iterator[Permit]:
    prefix = literal(referent.entry.get("prefix", ""))
    use = Use(referent.arn, account_id, prefix, referent.senders)
    # kms:ViaService ends like this in every partition.
    endpoint = f"{referent.provider.service}.{referent.region}.amazonaws.com"
    for verb in _verbs(referent):
        yield from verb.permits(use)
        for key in referent.keys:
            yield from through_service(verb.on_key, key, endpoint)
        for key in referent.earlier_keys:
            yield from through_service(verb.on_earlier_key, key, endpoint)


def _kept(referent: Referent, had: set[Permit], account_id: str) -> Iterator[Permit]:
    """Yields what an entry asks for and the role had.

    Which keys the resource is under is unknown, so it keeps all that its service may use. By
    itself, such a key opens nothing.
    """
    on_it = [permit for permit in had if target_of(permit) in (referent.arn, *referent.senders)]
    for asked in _asked(referent, account_id):
        if any(permit.covers(asked) for permit in on_it):
            yield asked
        else:
            yield from filter(asked.covers, on_it)
    on_keys = {act for verb in _verbs(referent) for act in (*verb.on_key, *verb.on_earlier_key)}
    service = f"{referent.provider.service}."
    yield from (p for p in had if p.action in on_keys and _via_service(p).startswith(service))


def _via_service(permit: Permit) -> str:
    return next((value for _, key, value in permit.condition if key == "kms:ViaService"), "")
