"""Records the keys that a resource's data is under, so that roles can follow a change of key.

Status has them. The earlier ones are also in a tag, which outlives status and the cluster.
"""

from collections.abc import Mapping
from dataclasses import replace

from setpoint.controller.engine.inputs import data_keys
from setpoint.controller.engine.inputs.data_keys import ENCRYPTION
from setpoint.controller.engine.inputs.resolve import ResolvedSpec
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.outcome import Outcome
from setpoint.controller.engine.state.recent import Happening
from setpoint.controller.engine.state.tokens import LONGEST_TAG_VALUE
from setpoint.controller.kube.times import moment_of, stamp
from setpoint.providers.derived import Encrypts, MayShutOutIam
from setpoint.providers.errors import INCONCLUSIVE, NotYet
from setpoint.providers.state import (
    EARLIER_KEYS_TAG,
    TAG_PATH,
    Arn,
    Desired,
    Observed,
    Step,
    Target,
)

_MOST_OTHER_TAGS = 47  # AWS allows 50, and a rename or a second cluster must still find room.


def settings_to_read(p: Pass, spec: ResolvedSpec) -> set[str]:
    """Returns what must be read although the spec may not declare it."""
    if not Encrypts.of_kind(spec.provider):
        return set()
    ownership = p.draft.ownership
    matters = ownership.keys or not ownership.in_service or p.cache.users(ownership.arn)
    return {ENCRYPTION} if matters else set()


def before_writes(p: Pass, spec: ResolvedSpec, desired: Desired, observed: Observed) -> Desired:
    """Records what the first read showed, and adds the tag to what is desired."""
    if not (provider := Encrypts.of_kind(spec.provider)):
        return desired
    target = desired.target
    if p.draft.ownership.arn:
        inherited = data_keys.in_effect(p.obj, p.options)
        p.draft.ownership = p.draft.ownership._replace(keys=frozenset(inherited))
    words = observed.tags.get(EARLIER_KEYS_TAG, "").split()
    # While we are taking a key off the tag, a read may still show it.
    is_changing = TAG_PATH + EARLIER_KEYS_TAG in p.history.resource.writes
    tagged = () if is_changing else filter(None, (provider.key_named(w, target) for w in words))
    _note(p, spec, target, observed, {*tagged})

    value = _tag_value(p.draft.ownership.earlier_keys, target)
    others = {*observed.tags, *desired.tags} - {EARLIER_KEYS_TAG}
    if value and len(others) <= _MOST_OTHER_TAGS:
        return replace(desired, tags={**desired.tags, EARLIER_KEYS_TAG: value})
    if words:
        return replace(desired, reset=desired.reset | {TAG_PATH + EARLIER_KEYS_TAG})
    return desired


def hold_back(p: Pass, spec: ResolvedSpec, target: Target, step: Step) -> NotYet | None:
    """Delays a change of key for the settle time, in which the roles get the new one."""
    provider, ownership = Encrypts.of_kind(spec.provider), p.draft.ownership
    if not (provider and step.name == ENCRYPTION and (key := provider.key_in(step.new, target))):
        return None
    p.draft.ownership = ownership._replace(next_key=key)
    if key in p.obj.ownership.keys or not data_keys.has_readers_or_writers(p.obj, p.cache):
        return None
    left = p.lag().since(p.history.recent.note_first(Happening.KEY_ANNOUNCED, p.now(), key))
    message = "The roles that use it get the new key first, so that no pod is refused."
    return NotYet(message, seconds=left) if left else None


def after_writes(
    p: Pass, spec: ResolvedSpec, target: Target, first: Observed, last: Observed, outcome: Outcome
) -> None:
    """Records what the last read showed, and whether the resource is fit for use."""
    if not spec.obj.kind.usage.verbs:
        return
    observed = replace(last, settings=first.settings | last.settings)
    if guarded := MayShutOutIam.of_kind(spec.provider):
        if "policy" in observed.settings:
            closed = guarded.closed_actions(observed.settings["policy"], target.account_id)
            p.draft.ownership = p.draft.ownership._replace(closed_actions=closed)
    elif Encrypts.of_kind(spec.provider):
        _conclude_keys(p, spec, target, observed, outcome)
        error = first.errors.get(ENCRYPTION) if ENCRYPTION not in spec.declared else None
        if isinstance(error, INCONCLUSIVE) and not p.obj.has_been_ready:
            outcome.problems.append(error.about(ENCRYPTION))
        elif error and p.cache.users(p.draft.ownership.arn):
            outcome.note_failed_check(error.about(ENCRYPTION))
    if p.obj.ready or not outcome.problems:
        is_new = p.draft.ownership.create_requested_at != p.obj.ownership.create_requested_at
        if not (is_new and outcome.problems):
            p.draft.ownership = p.draft.ownership._replace(in_service=True)


def _conclude_keys(
    p: Pass, spec: ResolvedSpec, target: Target, observed: Observed, outcome: Outcome
) -> None:
    """Records the keys that the last read showed, and asks for a check when they may change."""
    before = p.draft.ownership.earlier_keys
    _note(p, spec, target, observed, set())
    ownership, lag = p.draft.ownership, p.lag()
    steps = {step["name"]: step["state"] for step in outcome.steps or ()}
    if steps.get(ENCRYPTION, "Done") in ("Done", "Blocked"):
        p.draft.ownership = ownership._replace(next_key="")
        p.history.recent.forget(Happening.KEY_ANNOUNCED)
    ends = [moment_of(until) for until in ownership.earlier_keys.values() if until]
    waits = [max(1, end - lag.now.wall) for end in ends]
    if ownership.earlier_keys.keys() != before.keys():
        waits.append(1)  # The tag is written from what a read has shown.
    if len(ownership.keys) > 1 or ownership.keys & ownership.earlier_keys.keys():
        waits.append(lag.behind_writes())
    if ENCRYPTION in p.history.resource.writes and ENCRYPTION not in spec.declared:
        waits.append(lag.behind_writes())
    outcome.look_again_within(*waits)


def _note(
    p: Pass, spec: ResolvedSpec, target: Target, observed: Observed, tagged: set[str]
) -> None:
    """Updates the draft's keys from one read."""
    ownership, lag, usage = p.draft.ownership, p.lag(), spec.obj.kind.usage
    provider = Encrypts.required_of(spec.provider)
    keys = shown = ownership.keys
    if ENCRYPTION in observed.settings:
        keys = shown = frozenset(
            filter(None, [provider.key_in(observed.settings[ENCRYPTION], target)])
        )
        if ENCRYPTION in p.history.resource.writes or lag.remaining(Happening.INHERITED):
            keys |= ownership.keys  # Some of AWS's servers may still use the last one.
    passed_on = data_keys.passed_on(p.obj, p.cache, p.options)
    if not (keys or tagged or passed_on or ownership.keys or ownership.earlier_keys):
        return
    lifetime = usage.longest_storage_seconds
    end = "" if lifetime is None else stamp(lag.now.wall + lifetime)
    earlier = dict.fromkeys(tagged, end) | {
        arn: until or end for arn, until in ownership.earlier_keys.items()
    }
    earlier |= {arn: earlier.get(arn, end) for arn in ownership.keys - shown}
    earlier = data_keys.merged(earlier, passed_on)
    retired = {provider.key_named(name, target) for name in spec.spec.get("retiredKeys", ())}
    needed = {
        arn: until
        for arn, until in sorted(earlier.items())
        if arn not in shown and not (until and moment_of(until) <= lag.now.wall)
        if arn not in retired or (lifetime and not until)
    }
    p.draft.ownership = ownership._replace(keys=keys, earlier_keys=needed)


def _tag_value(earlier_keys: Mapping[str, str], target: Target) -> str:
    """Returns as many keys as fit in a tag. One in the resource's own place needs only its ID."""
    words: list[str] = []
    for arn in map(Arn.parse, earlier_keys):
        is_near = (arn.region, arn.account_id) == (target.region, target.account_id)
        word = arn.name.removeprefix("key/") if is_near else str(arn)
        if len(" ".join([*words, word])) <= LONGEST_TAG_VALUE:
            words.append(word)
    return " ".join(words)
