"""Proves ownership of a connection, such as a subscription, by the resources that it connects.

A connection has no tags, so the proof is the tags of its parents, and the ARN in status.
"""

from collections.abc import Iterable, Mapping

from setpoint.controller.engine.inputs.references import NotPermitted, not_admitted, permits
from setpoint.controller.engine.inputs.resolve import ResolvedSpec, name_aimed_at
from setpoint.controller.engine.lifecycle.observe import Snapshot
from setpoint.controller.engine.lifecycle.proof.verdict import (
    Leave,
    Outranked,
    Verdict,
    already_exists,
)
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.lag import Lag
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.options import Options
from setpoint.controller.engine.state.ownership import Ownership
from setpoint.controller.engine.state.tokens import PREVIOUS_TOKEN_TAG, local_owner, owner_in
from setpoint.crds.references import Endpoint
from setpoint.crds.status import Degraded, Stalled
from setpoint.providers.errors import NotYet, Permanent
from setpoint.providers.state import TOKEN_TAG, Arn, Observed, Step


class ByParents:
    """The `Proof` for every kind whose resources connect two others."""

    def describe(self, spec: ResolvedSpec) -> str:
        return f"This {spec.obj.key.kind.lower()}"  # Its name holds a hash of what may be a secret.

    def denies_claim(self, observed: Observed, token: str) -> bool:
        return False

    def judge(
        self, spec: ResolvedSpec, ownership: Ownership, seen: Snapshot, cache: Cache
    ) -> Verdict:
        if lost := _lost_parent(seen, spec.parent_tokens):
            raise lost
        _check_consent(spec, seen, cache)
        obj, observed = spec.obj, seen.observed
        others = _duplicates(obj, ownership.name, ownership.account_id, cache)
        holders = [other for other in others if other.ownership.claimed]
        recorded = ownership.claimed and (
            not ownership.arn or (observed and ownership.arn == observed.arn)
        )
        if not recorded and any(holder.key.namespace != obj.key.namespace for holder in holders):
            _check_may_take_connection(spec)  # To inherit it from another team is to take it.
        senior = min(
            (holder for holder in holders if not holder.terminating), key=_seniority, default=None
        )
        if senior and _seniority(senior) < _seniority(obj):
            raise Outranked(senior)
        if observed is None:
            _check_may_read(spec, ownership, seen)
            _check_no_borrowed_grant(spec, cache)
            return Verdict.CREATE
        if recorded or holders or _ends_at_ours(spec, seen):
            return Verdict.OURS
        if not spec.spec.get("adopt"):
            raise already_exists(self.describe(spec), "delete this object")
        _check_may_take_connection(spec)
        return Verdict.ADOPT

    def check_observable(
        self, spec: ResolvedSpec, observed: Observed, seen: Snapshot, cache: Cache
    ) -> None:
        _check_consent(spec, seen, cache)
        if not spec.obj.ownership.claimed:
            _check_may_take_connection(spec)

    def claim_step(self, spec: ResolvedSpec, observed: Observed, renamed: bool) -> Step | None:
        return None

    def claim_unsure(self, ownership: Ownership, lag: Lag) -> NotYet | None:
        return None

    def why_not_ours(
        self, obj: Object, ownership: Ownership, seen: Snapshot, lag: Lag, options: Options
    ) -> Leave | None:
        assert seen.observed
        if _lost_parent(seen, ownership.parents):
            return Leave("is no longer this object's")
        same = seen.observed.waiting or ownership.arn in ("", seen.observed.arn)
        return None if same else Leave("was made again by someone else")

    def tags_with_marks(self, seen: Snapshot) -> Iterable[Mapping[str, str]]:
        return seen.parent_tags.values()

    def wanted_by_others(
        self, obj: Object, ownership: Ownership, seen: Snapshot, cache: Cache, options: Options
    ) -> Leave | NotYet | None:
        # Another object may keep the connection. It must have recorded that before this one goes.
        name = ownership.name
        edited = cache.objects(key for key in cache.unseen(obj.key.kind) if key != obj.key)
        duplicates = _duplicates(obj, name, obj.ownership.account_id, cache)
        arriving = (other for other in edited if name_aimed_at(other, cache, options) == name)
        successors = list(filter(_may_inherit, (*duplicates, *arriving)))
        for successor in successors:
            if successor.ownership.claimed and successor.ownership.name == name:
                return Leave(f"passes to {successor.key}")
        return (
            NotYet(f"Waiting for {successors[0].key} to take the resource over.")
            if successors
            else None
        )


def _lost_parent(seen: Snapshot, expected: Mapping[str, str]) -> Permanent | None:
    """Returns a refusal if a parent has changed hands other than by a rename."""
    for arn, token in expected.items():
        tags = seen.parent_tags.get(arn, {})
        if token not in (tags.get(TOKEN_TAG, token), tags.get(PREVIOUS_TOKEN_TAG)):
            return Permanent(
                Stalled.OWNED_BY_OTHER,
                f"{Arn.parse(arn).name} belongs to {owner_in(tags) or 'another object'}, "
                "and so does what connects to it. Delete this object, or name it by ARN.",
            )
    return None


def _duplicates(obj: Object, name: str, account_id: str, cache: Cache) -> list[Object]:
    """Returns the other objects that manage the same connection, or want to."""
    others = cache.objects(key for key in cache.aiming_at(obj.key.kind, name) if key != obj.key)
    return [
        other for other in others if other.ownership.account_id == account_id and not other.observes
    ]


def _may_inherit(obj: Object) -> bool:
    """Returns whether an object can take a connection over from one that is being deleted."""
    held_up = (obj.seen and obj.reason("Stalled")) or obj.reason("Degraded") == Degraded.PAUSED
    return not (obj.terminating or obj.observes or (held_up and not obj.ownership.claimed))


def _seniority(obj: Object) -> tuple[object, ...]:
    # Creation times count in seconds. Within one second, whoever made the resource came first.
    return obj.metadata["creationTimestamp"], not obj.ownership.create_requested_at, obj.key


def _ends_at_ours(spec: ResolvedSpec, seen: Snapshot) -> bool:
    """Returns whether it delivers to a resource that this namespace is proven to own."""
    receivers = {f.kind for f in spec.obj.kind.references if f.is_a(Endpoint)}
    return any(
        spec.links.parents[arn].kind in receivers
        and seen.parent_tags.get(arn, {}).get(TOKEN_TAG) == token
        for arn, token in spec.parent_tokens.items()
    )


def _check_consent(spec: ResolvedSpec, seen: Snapshot, cache: Cache) -> None:
    """Raises if the tags of a resource that is named by ARN give an owner who does not consent."""
    namespace = spec.obj.key.namespace
    for field, arn in spec.obj.read_arns:
        owner = local_owner(spec.options.cluster_name, field.kind, seen.parent_tags.get(arn, {}))
        if owner and owner.namespace != namespace:
            found = cache.get(owner)
            if not found or not permits(found, namespace):
                raise not_admitted(owner, namespace)


def _check_may_read(spec: ResolvedSpec, ownership: Ownership, seen: Snapshot) -> None:
    """Raises if nobody has consented to a new connection that takes data from an ARN.

    With no owner in this cluster the Account decides. In another AWS account, that account does.
    """
    for field, arn in spec.obj.read_arns:
        source, tags = Arn.parse(arn), seen.parent_tags.get(arn, {})
        if (
            arn in spec.links.external_arns
            and source.account_id == ownership.account_id
            and not local_owner(spec.options.cluster_name, field.kind, tags)
            and not (spec.account.may_adopt(source.name) or spec.account.reserves(source.name))
        ):
            raise NotPermitted(str(spec.account.not_readable(source.name))).at(field.arn_field)


def _check_may_take_connection(spec: ResolvedSpec) -> None:
    """Raises unless an end of the connection is the namespace's own, or it may adopt one."""
    links = spec.links
    if any(key.namespace == spec.obj.key.namespace for key in links.parents.values()):
        return
    names = [Arn.parse(arn).name for arn in (*links.parents, *links.external_arns)]
    if not any(map(spec.account.may_adopt, names)):
        raise spec.account.not_adoptable(names[0] if names else spec.name)


def _check_no_borrowed_grant(spec: ResolvedSpec, cache: Cache) -> None:
    """Raises if the connection would deliver through a grant that another namespace asked for."""
    sender = spec.provider.sender(spec.name, None)
    for field in (field for field in spec.obj.kind.references if field.is_a(Endpoint)):
        for receiver in cache.owners(spec.spec.get(field.arn_field, "")):
            granted = receiver.ownership.grants | receiver.ownership.changing_grants
            if receiver.key.namespace != spec.obj.key.namespace and sender in granted:
                raise NotPermitted(
                    f"spec.{field.arn_field}: {receiver.key} admits {sender} only for its own "
                    "namespace. Ask its owner to declare this object there."
                )
