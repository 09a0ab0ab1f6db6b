"""The acquire stage: finds the resource to be ours, creates it, or adopts it.

`decide` is pure, and `acquire` carries its decision out.
"""

from dataclasses import replace

from structlog.contextvars import bind_contextvars

from setpoint.controller.engine.checks import rules
from setpoint.controller.engine.inputs import succession
from setpoint.controller.engine.inputs.references import NotPermitted
from setpoint.controller.engine.inputs.resolve import CREATE, ResolvedSpec
from setpoint.controller.engine.lifecycle.defaults import only_for_new
from setpoint.controller.engine.lifecycle.observe import Snapshot, desired_state, is_untagged_create
from setpoint.controller.engine.lifecycle.proof import proof_for
from setpoint.controller.engine.lifecycle.proof.verdict import Outranked, Verdict
from setpoint.controller.engine.lifecycle.refusals import error_to_report
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.history import RecentWrite
from setpoint.controller.engine.state.lag import Lag
from setpoint.controller.engine.state.ownership import Ownership, Phase
from setpoint.controller.engine.state.recent import Happening
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.times import stamp
from setpoint.crds.frozen import frozen
from setpoint.crds.status import Reconciling
from setpoint.providers import planning
from setpoint.providers.capabilities import MayDropTags
from setpoint.providers.contract import Resource
from setpoint.providers.errors import Lagging, NotYet, Permanent, ProviderError
from setpoint.providers.state import TAG_PATH, Observed, Step


@frozen
class Create:
    if_refused: Ownership
    """What to go back to if it is certain that nothing was made."""


@frozen
class Adopt:
    tags: Step | None
    """The write of our ownership tags, for a kind that has tags."""


@frozen
class Decision:
    ownership: Ownership
    """It is stored before the action runs, so a crash in the action loses nothing."""
    action: Create | Adopt | None = None
    problem: ProviderError | None = None
    """Why the pass cannot go on to the settings."""


async def acquire(
    p: Pass, spec: ResolvedSpec, resource: Resource, seen: Snapshot, ruling: rules.Ruling
) -> Observed | None:
    """Returns the resource, which is then ours. Returns None if a deleted object has lost it."""
    if competing := p.context.locks.competing_adoption(resource, spec.token, p.now()):
        seen = replace(seen, competing_adoption=competing)
    before = p.draft.ownership
    decision = decide(spec, before, seen, p.lag(), p.cache)
    # Rules never stop a takeover from a deleted object, since the resource would then be deleted.
    if decision.action and not (spec.predecessor and seen.observed):
        _check_rules(p, ruling, decision.action)
    p.draft.ownership = ownership = decision.ownership
    if decision.action or not ownership.claimed or (before.arn and not ownership.arn):
        p.history.forget_resource()
    if decision.problem:
        raise decision.problem
    present = seen.observed
    match decision.action:
        case Create(if_refused):
            present = await _create(p, spec, resource, if_refused)
        case Adopt(tags):
            assert present
            present = await _adopt(p, spec, resource, tags, present)
        case None if not p.obj.ownership.claimed:
            # An earlier object of this name may have written to it a moment ago.
            p.history.recent.note(Happening.HINTED, p.now())
    if present and (problem := present.waiting or present.busy):
        raise problem
    return present


def decide(
    spec: ResolvedSpec, ownership: Ownership, seen: Snapshot, lag: Lag, cache: Cache
) -> Decision:
    """Says how the object comes to have its resource, or why it cannot yet."""
    observed, proof = seen.observed, proof_for(spec.obj.kind)
    if observed is None or proof.denies_claim(observed, spec.token):
        lagging = _lagging(ownership, lag)
        untagged_create = is_untagged_create(spec.provider, ownership, seen, lag)
        if untagged_create and not (lagging and ownership.phase is Phase.OWNED):
            return Decision(ownership)
        if lagging:
            return Decision(ownership, problem=lagging)
    if seen.name_taken:
        return Decision(ownership.released(), problem=seen.name_taken)
    try:
        verdict = proof.judge(spec, ownership, seen, cache)
    except NotPermitted as refusal:
        return Decision(ownership, problem=refusal)
    except Outranked as refusal:  # Its claim puts it next in line.
        next_in_line = _claimed(spec, ownership.released())._replace(adopted=refusal.adopted)
        return Decision(next_in_line, problem=refusal)
    except Permanent as refusal:
        return Decision(ownership.released(), problem=refusal)
    match verdict:
        case Verdict.CREATE:
            return _decide_create(spec, ownership, lag)
        case Verdict.ADOPT | Verdict.INHERIT if seen.competing_adoption:
            message = "Another object has just claimed the resource."
            return Decision(
                ownership.released(), problem=NotYet(message, seconds=seen.competing_adoption)
            )
        case Verdict.ADOPT:
            return Decision(
                _claimed(spec, ownership.released())._replace(adopted=True),
                _decide_adopt(spec, seen),
            )
        case Verdict.INHERIT if _missed_predecessor(spec, cache):
            message = "The object that had the resource has just been deleted."
            return Decision(ownership, problem=NotYet(message, seconds=0))
        case Verdict.INHERIT:
            # With no record of the old object, the resource may have been adopted. That is safer.
            heir = ownership if ownership.claimed else ownership.released()._replace(adopted=True)
            heir = _claimed(spec, heir)._replace(arn="", url="")
            return Decision(heir, _decide_adopt(spec, seen, renamed=True))
        case Verdict.OURS:
            if spec.obj.kind.adoptable and not spec.name.startswith(spec.account.prefix):
                # With no status to say so, a name that it could not create shows an adoption.
                ownership = ownership._replace(adopted=ownership.adopted or not ownership.claimed)
            ownership = _claimed(spec, ownership)
            return Decision(ownership, problem=proof.claim_unsure(ownership, lag))


def _missed_predecessor(spec: ResolvedSpec, cache: Cache) -> bool:
    """Returns whether the old object was deleted after this pass had resolved the spec.

    The next pass then takes over what that object recorded, such as that it made the resource.
    """
    return not spec.predecessor and bool(
        succession.predecessor(spec.obj, spec.spec, spec.account, cache, spec.options)
    )


def _claimed(spec: ResolvedSpec, ownership: Ownership) -> Ownership:
    return ownership._replace(token=spec.token, parents=spec.parent_tokens)


def _decide_adopt(spec: ResolvedSpec, seen: Snapshot, renamed: bool = False) -> Adopt:
    assert seen.observed
    return Adopt(proof_for(spec.obj.kind).claim_step(spec, seen.observed, renamed))


def _lagging(ownership: Ownership, lag: Lag) -> Lagging | None:
    """Returns a wait if the resource was ours so lately that a read which denies it is stale."""
    times = map(lag.history.recent.time, (Happening.CREATED, Happening.ADOPTED))
    known = ownership.phase is Phase.OWNED or any(time is not None for time in times)
    if known and ownership.claimed and (left := lag.behind_claim(ownership)):
        return Lagging("AWS does not show the new resource yet.", seconds=min(left, 2))
    return None


def _decide_create(spec: ResolvedSpec, ownership: Ownership, lag: Lag) -> Decision:
    obj = spec.obj
    repeatable = obj.kind.identity is not None and obj.kind.identity.create_is_repeatable
    if (obj.terminating or not repeatable) and (unsure := lag.absence_unsure(ownership)):
        return Decision(ownership, problem=unsure)
    if obj.terminating:
        return Decision(ownership.released())
    # What hangs on another team's resource is removed on purpose while that team refuses it.
    elsewhere = (key.namespace != obj.key.namespace for key in spec.links.parents.values())
    may_be_revoked = not obj.ready and (any(elsewhere) or bool(obj.read_arns))
    if ownership.phase is Phase.OWNED and not may_be_revoked:
        ownership = ownership._replace(recreated_at_generation=obj.generation)
    # Status is now the only record of the retained senders that the resource admitted.
    absent = ownership.vanished()._replace(
        grants=ownership.grants if ownership.claimed else frozenset()
    )
    if problem := spec.ungranted or spec.provider.cannot_create(spec.name):
        return Decision(absent, problem=problem)
    if spec.unrecorded:  # The claim is what asks to be recorded.
        return Decision(_claimed(spec, absent), problem=spec.unrecorded)
    # If an earlier create went through unseen, AWS answers this one with what that one made.
    sent_earlier = ownership.managed if ownership.phase is Phase.CREATING else frozenset()
    creating = _claimed(spec, absent)._replace(
        create_requested_at=stamp(lag.now.wall, "milliseconds"),
        managed=spec.field_paths | sent_earlier,
        initial_defaults=spec.defaulted.intersection(obj.kind.settings),
        applied_defaults=only_for_new(spec),
    )
    return Decision(creating, Create(if_refused=absent))


def _check_rules(p: Pass, ruling: rules.Ruling, action: Create | Adopt) -> None:
    """Raises if the Account's rules forbid taking on a resource with this spec."""
    ruling = ruling.for_create() if isinstance(action, Create) else ruling
    if refusal := ruling.refusal(ruling.declared):
        p.draft.refusal, p.draft.broken_rules = refusal, ruling.report()
        if isinstance(action, Create):
            p.draft.ownership = action.if_refused
        raise refusal


async def _create(
    p: Pass, spec: ResolvedSpec, resource: Resource, if_refused: Ownership
) -> Observed:
    """Creates the resource. Returns what it should now look like, which no read has shown yet."""
    bind_contextvars(phase="create")
    desired = desired_state(p, spec, resource)
    settings = planning.settings_for_create(spec.provider, desired)
    try:
        await p.write_ahead(Reconciling.CREATING, "Creating the resource.")
        created = await resource.create(desired, settings)
    except (NotYet, Permanent, KubeError) as error:
        p.draft.ownership = if_refused  # Nothing was made, so there is nothing to claim.
        if isinstance(error, KubeError):
            raise
        raise error_to_report(p, CREATE, error) from None
    p.history.recent.note(Happening.CREATED, now := p.now())
    tags = {} if MayDropTags.of(resource) else desired.tags
    sent = settings | {TAG_PATH + key: value for key, value in tags.items()}
    p.history.resource.writes |= {path: RecentWrite(now, value) for path, value in sent.items()}
    if p.draft.ownership.recreated_at_generation:
        message = f"{created.arn} had vanished, and was made again, empty."
        p.announce("Recreated", message, warning=True)
    else:
        p.announce("Created", f"Created {created.arn}.")
    return planning.when_new(spec.provider, desired, settings)


async def _adopt(
    p: Pass, spec: ResolvedSpec, resource: Resource, tags: Step | None, observed: Observed
) -> Observed:
    """Claims the resource, and returns it. Raises until a written claim is known to hold."""
    p.context.locks.note_adoption(resource, spec.token, p.now(), p.options.settle)
    await p.write_ahead(Reconciling.CREATING, "Adopting the resource.")
    if tags:
        try:
            await resource.apply(tags, {})
        finally:
            p.history.recent.note(Happening.TAGGED, now := p.now())
        p.history.recent.note(Happening.ADOPTED, now)
    p.announce("Adopted", f"Took over {observed.arn or spec.name}.")
    if not tags:
        return observed
    proof = proof_for(spec.obj.kind)
    # Where reads do not lag, as in `plan` and `validate`, the read-back needs no second pass.
    read_back = None if p.options.settle else await resource.observe(())
    if read_back and not proof.denies_claim(read_back, spec.token):
        return replace(observed, tags=read_back.tags)
    unsure = proof.claim_unsure(p.draft.ownership, p.lag())
    raise unsure or NotYet("Waiting to read the new ownership tags back.", seconds=0)
