"""Proves ownership by the token in a resource's tags."""

from collections.abc import Iterable, Mapping

from setpoint.controller.engine.inputs.resolve import ResolvedSpec
from setpoint.controller.engine.lifecycle.observe import Snapshot, is_untagged_create
from setpoint.controller.engine.lifecycle.proof.verdict import Leave, Verdict, already_exists
from setpoint.controller.engine.state import marks
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.lag import Lag
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.options import Options
from setpoint.controller.engine.state.ownership import Ownership, Phase
from setpoint.controller.engine.state.recent import Happening
from setpoint.controller.engine.state.tokens import (
    CLUSTERS_TAG,
    OWNER_TAG,
    OWNERSHIP_TAGS,
    PREVIOUS_TOKEN_TAG,
    local_owner,
    owner_in,
    ownership_tags,
    token_for,
)
from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.shared import MAX_TAGS
from setpoint.crds.status import Stalled
from setpoint.providers.errors import NotYet, Permanent
from setpoint.providers.state import TAGS, TOKEN_TAG, Observed, Step


class ByTag:
    """The `Proof` for every kind whose resources have tags."""

    def describe(self, spec: ResolvedSpec) -> str:
        return spec.name

    def denies_claim(self, observed: Observed, token: str) -> bool:
        return observed.tags.get(TOKEN_TAG) != token

    def judge(
        self, spec: ResolvedSpec, ownership: Ownership, seen: Snapshot, cache: Cache
    ) -> Verdict:
        if seen.observed is None:
            if spec.obj.kind.adoptable and not spec.obj.terminating:
                _check_may_create(spec, ownership)
            return Verdict.CREATE
        verdict = _judge_tags(spec, seen.observed.tags, cache)
        _check_region(spec, seen.observed)
        return verdict

    def check_observable(
        self, spec: ResolvedSpec, observed: Observed, seen: Snapshot, cache: Cache
    ) -> None:
        key, account = spec.obj.key, spec.account
        owner = local_owner(spec.options.cluster_name, key.kind, observed.tags)
        if self.denies_claim(observed, spec.token):
            if not account.may_adopt(spec.name):
                raise account.not_adoptable(spec.name)
            if owner and owner.namespace != key.namespace:
                raise account.refusal(f"observing {spec.name}", "Another namespace owns it.")
        _check_region(spec, observed)

    def claim_step(self, spec: ResolvedSpec, observed: Observed, renamed: bool) -> Step | None:
        old = observed.tags
        new: dict[str, str | None] = dict(ownership_tags(spec.options.cluster_name, spec.obj.key))
        if renamed and len({*old, *spec.tags} - set(OWNERSHIP_TAGS)) < MAX_TAGS:
            new[PREVIOUS_TOKEN_TAG] = old[TOKEN_TAG]
        elif PREVIOUS_TOKEN_TAG in old:
            new[PREVIOUS_TOKEN_TAG] = None
        keys = [key for key in {**old, **spec.tags, **new} if new.get(key, key)]
        # A rename changes nothing about who uses the resource. An adoption starts afresh.
        text = marks.text_in(old) if renamed else spec.options.cluster_id
        new |= {CLUSTERS_TAG: None} if CLUSTERS_TAG in old else {}
        new |= marks.place(text, str(new[OWNER_TAG]), keys)
        return Step(TAGS, {key: old.get(key) for key in new}, new)

    def claim_unsure(self, ownership: Ownership, lag: Lag) -> NotYet | None:
        # Tags have no compare-and-swap, so only time can show whose write came last.
        left = lag.remaining(Happening.TAGGED, Happening.INHERITED)
        message = "Adopted; waiting to see that the ownership tag holds."
        return NotYet(message, seconds=left) if ownership.phase is Phase.ADOPTING and left else None

    def why_not_ours(
        self, obj: Object, ownership: Ownership, seen: Snapshot, lag: Lag, options: Options
    ) -> Leave | None:
        assert seen.observed
        denied = self.denies_claim(seen.observed, ownership.token)
        if denied and not is_untagged_create(options.providers[obj.key.kind], ownership, seen, lag):
            return Leave("has another owner")
        return None

    def tags_with_marks(self, seen: Snapshot) -> Iterable[Mapping[str, str]]:
        return [seen.observed.tags] if seen.observed else []

    def wanted_by_others(
        self, obj: Object, ownership: Ownership, seen: Snapshot, cache: Cache, options: Options
    ) -> NotYet | None:
        left = seen.competing_adoption
        return (
            NotYet("Another object has just claimed the resource.", seconds=left) if left else None
        )


def _check_may_create(spec: ResolvedSpec, ownership: Ownership) -> None:
    """Raises if a resource that does not exist must not be made, or made again."""
    account, made_it = spec.account, ownership.create_requested_at and not ownership.adopted
    if ownership.claimed and (made_it or account.may_adopt(spec.name)):
        return
    if adopts := next((name for name in ("adopt", "adoptFrom") if spec.spec.get(name)), None):
        missing = f"{spec.name} does not exist in {spec.region}, so there is nothing to adopt."
        cure = f"Correct the name, or remove {adopts} to create a new one."
        raise Permanent(Stalled.NOT_FOUND, f"{missing} {cure}").at(adopts)
    if refusal := account.why_not_create(spec.name):
        raise refusal


def _check_region(spec: ResolvedSpec, observed: Observed) -> None:
    if observed.region != spec.region:
        raise Permanent(
            Stalled.INVALID_SPEC,
            f"{spec.name} is in {observed.region}, not {spec.region}. "
            f"Declare the object again with region: {observed.region}.",
        )


def _judge_tags(spec: ResolvedSpec, tags: Mapping[str, str], cache: Cache) -> Verdict:
    """Says by its tags how the object gets a resource that exists. Raises if it may not."""
    key, options = spec.obj.key, spec.options
    token, owner = tags.get(TOKEN_TAG), owner_in(tags)
    if token == spec.token:
        return Verdict.OURS
    if options.adopt_from_cluster and token == token_for(options.adopt_from_cluster, key):
        return Verdict.ADOPT
    if not spec.obj.kind.adoptable:
        cure = "Check --cluster-name, or delete it in AWS"
        whose = f"belongs to {owner}" if owner else "exists, and has no owner"
        reason = Stalled.OWNED_BY_OTHER if token or owner else Stalled.ALREADY_EXISTS
        raise Permanent(reason, f"{spec.name} {whose}. This kind adopts nothing. {cure}.")
    named = local_owner(options.cluster_name, key.kind, tags)
    if token and _was_renamed(spec, tags, named, cache):
        return Verdict.INHERIT
    if token or (owner and named != key):
        taken = f"{spec.name} belongs to {owner or 'another object'}"
        others = cache.objects(
            other for other in cache.aiming_at(key.kind, spec.name) if other != key
        )
        if (named and named != key and named in cache.store) or any(
            other.ownership.token == token for other in others
        ):
            cure = "Use another name, or delete that object with Retain and set adoptFrom"
            raise Permanent(Stalled.OWNED_BY_OTHER, f"{taken}, a live object here. {cure}.")
        if not owner or spec.spec.get("adoptFrom") != owner:
            cure = "Use another name, or set adoptFrom to that owner to take it over"
            if spec.obj.ownership.token == token or str(owner).endswith(
                f"/{key.namespace}/{key.name}"
            ):
                cure += ". Check --cluster-name; if it has changed, pass --adopt-from-cluster"
            raise Permanent(Stalled.OWNED_BY_OTHER, f"{taken}. {cure}.")
    elif not spec.spec.get("adopt"):
        raise already_exists(spec.name, "use another name")
    if not spec.account.may_adopt(spec.name):
        raise spec.account.not_adoptable(spec.name)
    return Verdict.ADOPT


def _was_renamed(
    spec: ResolvedSpec, tags: Mapping[str, str], owner: ObjectKey | None, cache: Cache
) -> bool:
    """Returns whether the tags name a deleted object that this one is renamed from, or back."""
    obj, cluster = spec.obj, spec.options.cluster_name
    reverted = owner if tags.get(PREVIOUS_TOKEN_TAG) == spec.token else None
    before = spec.predecessor.key if spec.predecessor else None
    for key in filter(None, (obj.renamed_from, before, reverted)):
        if key.namespace == obj.key.namespace and tags[TOKEN_TAG] == token_for(cluster, key):
            found = cache.get(key)
            return found is None or (found.terminating and not found.paused)
    return False
