"""The policy statements that admit the senders which references ask for."""

import re
from collections.abc import Container, Iterable

from setpoint.crds.base import Json
from setpoint.providers.aws.service import Delivery
from setpoint.providers.aws.services import SERVICES, declared
from setpoint.providers.policy.document import Statement, literal, parse, statements
from setpoint.providers.state import Arn, Desired, Grant


def _arn_pattern(service: str) -> str:
    form = declared(service).arns
    region, account_id = (
        "[a-z0-9-]+" if form.has_region else "",
        r"\d{12}" if form.has_account else "",
    )
    return rf"arn:[a-z-]+:{service}:{region}:{account_id}:{re.escape(form.prefix)}[\w.-]+"


_DELIVERIES = [delivery for service in SERVICES.values() for delivery in service.deliveries]
_SIDS = tuple(delivery.sid for delivery in _DELIVERIES)
_SENDER = re.compile("|".join(sorted({_arn_pattern(delivery.sender) for delivery in _DELIVERIES})))


def _ours(policy: Json, sids: Container[str] = _SIDS) -> list[Statement]:
    return [statement for statement in parse(policy) if statement.sid in sids]


def _senders(found: Iterable[Statement]) -> frozenset[str]:
    """Returns the ARNs that these statements admit.

    A pattern that someone put into our statement is drift, and no sender.
    """
    return frozenset(
        source
        for statement in found
        if statement.allows
        for source in statement.tested_values("ArnEquals", "aws:SourceArn")
        if _SENDER.fullmatch(source)
    )


def granted_sources(policy: Json) -> frozenset[str]:
    """Returns the ARNs of the senders that Setpoint's own statements admit."""
    return _senders(_ours(policy))


def without_grants(policy: Json) -> Json:
    """Returns the policy without Setpoint's own statements."""
    every = statements(policy)
    others = [statement for statement in every if statement.get("Sid") not in _SIDS]
    if len(others) == len(every):
        return policy
    return policy | {"Statement": others} if others else {}


def grant_statements(arn: str, desired: Desired, observed: Json) -> list[Json]:
    """Returns the statements that admit a resource's senders.

    A sender that no object asks for any longer stays in them until it is withdrawn.
    """
    asked = {grant.source_arn for grant in desired.grants}
    known = granted_sources(observed) | desired.recorded_grants
    lingering = known - desired.withdrawn_grants - asked
    if not (asked or lingering):
        return []
    service = Arn.parse(arn).service
    deliveries = [delivery for delivery in _DELIVERIES if delivery.receiver == service]
    # No object says any longer how these send, so each stays in the statements that it is in.
    unasked = {
        delivery: lingering & _admitted(observed, delivery) if lingering else frozenset()
        for delivery in deliveries
    }
    for source in lingering.difference(*unasked.values()):
        if delivery := _delivery_for(deliveries, source):
            unasked[delivery] |= {source}
    result = []
    for delivery in deliveries:
        grants = [
            grant
            for grant in desired.grants
            if _delivery_for(deliveries, grant.source_arn, grant.field) is delivery
        ]
        if sources := unasked[delivery] | {grant.source_arn for grant in grants}:
            result.append(_statement(delivery, grants, sources, arn, desired, observed))
    return result


def _admitted(policy: Json, delivery: Delivery) -> frozenset[str]:
    sources = _senders(_ours(policy, [delivery.sid]))
    return frozenset(source for source in sources if Arn.parse(source).service == delivery.sender)


def _delivery_for(deliveries: list[Delivery], source: str, field: str = "") -> Delivery | None:
    """Returns the delivery that is declared for this field, or else the sender's usual one."""
    possible = [delivery for delivery in deliveries if delivery.sender == Arn.parse(source).service]
    usual = next((delivery for delivery in possible if not delivery.fields), None)
    return next((delivery for delivery in possible if field in delivery.fields), usual)


def _statement(
    delivery: Delivery,
    grants: list[Grant],
    sources: frozenset[str],
    arn: str,
    desired: Desired,
    observed: Json,
) -> Json:
    """Returns the one statement that admits all the senders of a delivery."""
    accounts = {grant.account_id for grant in grants}
    resources = {delivery.resource or arn}
    if delivery.under_prefix:
        resources = {f"{arn}/{literal(grant.prefix)}*" for grant in grants}
    if sources - {grant.source_arn for grant in grants}:
        # No object says any longer where these are or what they write, so the statement must.
        before = _ours(observed, [delivery.sid])
        tested = (old.tested_values("StringEquals", "aws:SourceAccount") for old in before)
        accounts |= set[str]().union(*tested) or {desired.target.account_id}
        if delivery.under_prefix:
            resources |= {place for old in before for place in old.resources or ()} or {f"{arn}/*"}
    condition = {"ArnEquals": {"aws:SourceArn": sorted(sources)}}
    if not declared(delivery.sender).arns.has_account:  # Such a name can pass to another account.
        condition["StringEquals"] = {"aws:SourceAccount": sorted(accounts)}
    principals = {delivery.principal(Arn.parse(source), Arn.parse(arn)) for source in sources}
    return {
        "Sid": delivery.sid,
        "Effect": "Allow",
        "Principal": {"Service": _one_or_list(principals)},
        "Action": delivery.action if isinstance(delivery.action, str) else list(delivery.action),
        "Resource": _one_or_list(resources),
        "Condition": condition,
    }


def _one_or_list(values: set[str]) -> str | list[str]:
    """Returns a single value bare, and several as a list.

    AWS stores a list of one as a string, and moto knows a grant for logs in no other form.
    """
    return min(values) if len(values) == 1 else sorted(values)
