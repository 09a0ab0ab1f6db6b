"""The strays stage: finds a resource's strays, reports them, and removes them if asked to.

A *member* is a resource that hangs on another, as a subscription does on its topic. A *stray* is a
member that no permitted object stands for.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from setpoint.controller.engine.inputs.references import permits, readers_of
from setpoint.controller.engine.inputs.resolve import IGNORE, ResolvedSpec, name_aimed_at
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.outcome import Outcome
from setpoint.controller.engine.state.recent import Happening, remaining
from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.crds.kind import MemberField
from setpoint.providers.capabilities import HasMembers
from setpoint.providers.contract import Resource
from setpoint.providers.errors import ProviderError
from setpoint.providers.state import Member

_MOST_IN_STATUS = _MOST_IN_A_PASS = 100
_BEFORE_REMOVAL = "Declare any that should stay, or it is removed after the progress deadline."


@frozen
class Stray:
    member: Member
    refused: ObjectKey | None
    """The object that stands for it, from a namespace which is not admitted."""

    @property
    def status(self) -> Json:
        return self.member.summary | ({"refusedObject": str(self.refused)} if self.refused else {})


@frozen
class Strays:
    found: list[Stray]
    due: dict[str, float]
    """The ARNs of those that are to be removed, each with the seconds until then."""
    note: str = ""
    """Why some are not to be removed."""

    def due_now(self) -> list[str]:
        """Returns one batch, so that the worker serves other objects before the next."""
        return [arn for arn, wait in self.due.items() if not wait][:_MOST_IN_A_PASS]

    def without(self, arn: str) -> "Strays":
        strays = [stray for stray in self.found if stray.member.arn != arn]
        return replace(self, found=strays, due={k: v for k, v in self.due.items() if k != arn})

    def conclude(self, member_field: MemberField, outcome: Outcome) -> list[Json]:
        """Adds what is left to the outcome, and returns it as status lists it."""
        if self.due:
            outcome.look_again_within(max(1, min(self.due.values())))
            outcome.strays_to_remove = list(self.due)
        if self.found:
            cure = _BEFORE_REMOVAL if self.due else self.note or "Declare or remove each."
            outcome.degraded[member_field.reason] = (
                f"AWS has {len(self.found):,} that no permitted object stands for: "
                f"see status.{member_field.name}. {cure}"
            )
        return [stray.status for stray in self.found[:_MOST_IN_STATUS]]


async def handle_strays(p: Pass, spec: ResolvedSpec, resource: Resource, outcome: Outcome) -> None:
    """Removes the strays that are due, and puts the others into the draft and the outcome."""
    member_field, recent = spec.obj.kind.members, p.history.recent
    parent = HasMembers.of(resource)
    if not (parent and member_field) or spec.member_policy == IGNORE or spec.obj.terminating:
        p.draft.strays = []
        recent.forget(Happening.STRAYED)
        return
    try:
        listed = await parent.members()
    except ProviderError as error:
        outcome.note_failed_check(error)
        return
    lag = p.lag()
    recent.forget(Happening.DELETED, lambda arn: not lag.remaining(Happening.DELETED, name=arn))
    present = [member for member in listed if recent.time(Happening.DELETED, member.arn) is None]
    found, unresolved = _find(spec, p.draft.ownership.arn, present, p.cache)
    arns = [stray.member.arn for stray in found if stray.member.arn]
    since = {arn: recent.note_first(Happening.STRAYED, p.now(), arn) for arn in arns}
    recent.forget(Happening.STRAYED, lambda arn: arn not in since)
    unsure = _why_unsure(spec, unresolved, shared=bool(p.draft.ownership.other_clusters))
    strays = _decide(spec, found, unsure, since, p.now())
    for arn in strays.due_now():
        await p.confirm()
        try:
            await parent.remove_member(arn)
        except ProviderError as error:
            outcome.add_problem(error.about(member_field.name))
            break
        recent.note(Happening.DELETED, p.now(), arn)
        p.announce("Removed", f"Removed {arn}, which no permitted object stands for.")
        strays = strays.without(arn)
    p.draft.strays = strays.conclude(member_field, outcome)


def _find(
    spec: ResolvedSpec, arn: str, members: Iterable[Member], cache: Cache
) -> tuple[list[Stray], list[Object]]:
    """Returns the strays, and the objects of which it is not yet known what they stand for."""
    obj = spec.obj
    readers = [
        reader for reader in readers_of(obj, arn, cache) if permits(obj, reader.key.namespace)
    ]
    names = {
        reader.key: reader.ownership.name or name_aimed_at(reader, cache, spec.options)
        for reader in readers
    }
    declared = {reader.ownership.arn for reader in readers} - {""}
    strays = []
    for member in sorted(members, key=lambda member: (member.name, member.arn)):
        if member.arn in declared:
            continue
        holders = cache.holders(member.arn) if member.arn else []
        if not any(permits(obj, holder.namespace) for holder in holders) and not any(
            name.startswith(member.name) for name in names.values()
        ):
            strays.append(Stray(member, next(iter(holders), None)))
    return strays, [reader for reader in readers if not names[reader.key]]


def _decide(
    spec: ResolvedSpec,
    strays: list[Stray],
    unsure: str,
    since: Mapping[str, float],
    now: float,
) -> Strays:
    """Says when each stray is removed. `since` has when each was first seen."""
    if spec.member_policy != "Remove" or spec.obj.observes:
        return Strays(strays, {})
    due = {stray.member.arn: 0.0 for stray in strays if stray.member.arn and stray.refused}
    if unsure:
        return Strays(strays, due, unsure)
    waits = {arn: remaining(at, spec.obj.deadline, now) for arn, at in since.items()}
    return Strays(strays, waits | due, "AWS drops by itself one that is never confirmed.")


def _why_unsure(spec: ResolvedSpec, nameless: list[Object], shared: bool) -> str:
    """Says why a stray without an object may yet turn out to have one."""
    if waiting := next((other for other in nameless if not other.reason("Stalled")), None):
        return f"None is removed until it is known what {waiting.key} stands for."
    if shared:
        return "None is removed, since another cluster of this name manages it too."
    if old := spec.options.adopt_from_cluster:
        return f"None is removed during a move, since its object may still be in cluster {old}."
    watched, admitted = spec.options.namespaces, spec.spec.get("allowedNamespaces", ())
    if watched and not set(admitted) <= set(watched):
        return "None is removed, since the controller does not watch every admitted namespace."
    return ""
