"""Sees to it that the pods of an Access's ServiceAccount really get the role.

EKS gives a pod its credentials only when the pod is created, and only if the binding is in place
by then. So Setpoint either makes the ServiceAccount last, since Kubernetes admits no pod without
it, or reports the pods that came too early.
"""

import math
from dataclasses import replace

from setpoint.controller.engine.inputs.resolve import ResolvedSpec
from setpoint.controller.engine.lifecycle.early_pods import (
    find_early_pods,
    report_early_pods,
    webhook_lag_left,
)
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.outcome import Blocked, Outcome, step_status
from setpoint.controller.engine.status import outputs
from setpoint.controller.engine.status.annotations import update_annotation
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import SERVICE_ACCOUNT, ObjectKey
from setpoint.controller.kube.times import moment_of, stamp
from setpoint.crds.base import Json
from setpoint.crds.status import BindingStatus, Reconciling, Stalled
from setpoint.providers.derived import Binding
from setpoint.providers.errors import NotYet, Permanent, ProviderError, Transient
from setpoint.providers.state import Target

STEP = "serviceAccount"
MADE_FOR = "setpoint.dev/access"
"""The annotation that names the Access for which Setpoint made a ServiceAccount."""


async def read_service_account(p: Pass, spec: ResolvedSpec, target: Target) -> ResolvedSpec:
    """Returns the spec with what its trust takes from the ServiceAccount and its pods."""
    if not (spec.gathered and (binding := spec.derived.binding)):
        return spec
    stored, gathered = p.draft.ownership.binding, spec.gathered
    earlier = tuple(way for way in stored.get("through", ()) if way not in binding.through)
    if earlier and stored["serviceAccount"] == binding.service_account:
        since = _since(stored, binding)
        if since is None or webhook_lag_left(p, since) or await find_early_pods(p, binding, since):
            gathered = gathered.with_sources(earlier_bindings=earlier)
    if spec.derived.annotation or gathered.sources.earlier_bindings:
        try:
            metadata = await p.context.cluster.get_metadata(_key(p, binding.service_account))
        except KubeError as error:
            if error.status != 403:  # The annotation's own step reports that.
                raise
            metadata = None
        annotations = (metadata or {}).get("annotations") or {}
        gathered = gathered.with_sources(service_account_annotations=annotations)
    if gathered is spec.gathered:
        return spec
    return replace(spec, gathered=gathered).with_derived_settings(target)


async def bind(p: Pass, spec: ResolvedSpec, outcome: Outcome) -> None:
    """Makes or annotates the ServiceAccount, and reports the pods that lack the role."""
    if (binding := spec.derived.binding) is None:
        return
    states = {step["name"]: step["state"] for step in outcome.steps or ()}
    role_is_bound = all(
        states.get(name) == "Done" for name in (binding.trusted_by, binding.placed_by)
    )
    problem: ProviderError | None = None
    found = None
    try:
        if p.draft.ownership.binding.get("serviceAccount") != binding.service_account:
            await remove_service_account(p)
        found = await _read(p, binding.service_account) if binding.create else None
    except ProviderError as error:
        problem = error
    is_to_be_made = binding.create and found is None
    annotated = False
    if not is_to_be_made:
        known = len(outcome.problems)
        annotated = await update_annotation(p, spec.derived.annotation, outcome)
        role_is_bound &= len(outcome.problems) == known
    if role_is_bound and not problem:
        _note_bound(p, binding, anew=annotated and binding.variable_is_arn)
    if found and not _is_ours(p, found):
        cure = "Delete it, or drop createServiceAccount."
        message = f"{_key(p, binding.service_account)} exists, and is not this object's. {cure}"
        problem = Permanent(Stalled.ALREADY_EXISTS, message)
    elif is_to_be_made and not problem:
        problem = await _create(p, spec, binding, outcome, role_is_bound)
    if problem and not isinstance(problem, Blocked):
        outcome.add_problem(problem)
    if binding.create or problem:
        outcome.steps = [*(outcome.steps or ()), step_status(STEP, problem)]
    if role_is_bound and not problem:
        if binding.create:
            _note_created(p, created=True)
        await report_early_pods(p, binding, outcome, none_yet=is_to_be_made)


def _note_bound(p: Pass, binding: Binding, anew: bool) -> None:
    """Records the binding, and since when new pods get the role through it."""
    stored, now = p.draft.ownership.binding, p.context.clock.now()
    last_write = p.history.resource.last_write([binding.placed_by])
    anew |= last_write is not None and last_write >= p.began.monotonic
    since = None if anew else _since(stored, binding)
    status: BindingStatus = {
        "serviceAccount": binding.service_account,
        "through": list(binding.through),
        "since": stamp(math.ceil(now.wall) if since is None else since),
    }
    if binding.create and stored.get("created"):
        status["created"] = True
    p.draft.ownership = p.draft.ownership._replace(binding=status)


def _since(stored: BindingStatus, binding: Binding) -> float | None:
    """Returns since when new pods have used this binding, or None if they do not yet."""
    same = stored.get("serviceAccount") == binding.service_account
    is_in_use = same and stored["through"][:1] == list(binding.through[:1])
    return moment_of(stored["since"]) if is_in_use else None


def _note_created(p: Pass, created: bool) -> None:
    """Records whether the ServiceAccount is one that Setpoint made."""
    ownership = p.draft.ownership
    p.draft.ownership = ownership._replace(binding=ownership.binding | {"created": created})


async def _create(
    p: Pass, spec: ResolvedSpec, binding: Binding, outcome: Outcome, role_is_bound: bool
) -> ProviderError | None:
    """Makes the ServiceAccount once all else is in place. Returns why it has not."""
    stored, key = p.draft.ownership.binding, _key(p, binding.service_account)
    # One that was made before is made again whatever else is wrong, so that pods can start.
    if not role_is_bound or (outcome.problems and not stored.get("created")):
        return Blocked("every other step")
    if left := webhook_lag_left(p, moment_of(stored["since"])):
        return NotYet(f"{key} is made once EKS has had time to see the binding.", seconds=left)
    if problem := await outputs.sync(p.context, p.obj, p.draft.ownership):
        return problem.about(outputs.OUTPUT)
    annotations, arn = {MADE_FOR: p.obj.key.name}, p.draft.ownership.arn
    if annotation := spec.derived.annotation:
        annotations[annotation.key] = arn
        annotated = {**p.draft.ownership.annotated, str(annotation): arn}
        p.draft.ownership = p.draft.ownership._replace(annotated=annotated)
    _note_created(p, created=True)
    await p.write_ahead(Reconciling.UPDATING, "Making the ServiceAccount.")
    p.context.check_leading()
    metadata = {"name": key.name, "labels": dict([outputs.LABEL]), "annotations": annotations}
    try:
        await p.context.cluster.create(key, {"metadata": metadata})
    except KubeError as error:
        return _explained(key, error)
    await update_annotation(p, spec.derived.annotation, outcome)
    return None


async def remove_service_account(p: Pass) -> None:
    """Deletes the ServiceAccount that Setpoint made for the object, if it made one."""
    stored = p.draft.ownership.binding
    if not stored.get("created"):
        return
    key = _key(p, stored["serviceAccount"])
    if (found := await _read(p, key.name)) and _is_ours(p, found):
        p.context.check_leading()
        try:
            await p.context.cluster.delete(key, found["resourceVersion"])
        except KubeError as error:
            if error.status != 404:
                raise _explained(key, error) from None
    _note_created(p, created=False)


def _key(p: Pass, name: str) -> ObjectKey:
    return ObjectKey(SERVICE_ACCOUNT, p.obj.subject.key.namespace, name)


def _is_ours(p: Pass, metadata: Json) -> bool:
    return bool((metadata.get("annotations") or {}).get(MADE_FOR) == p.obj.subject.key.name)


async def _read(p: Pass, name: str) -> Json | None:
    try:
        return await p.context.cluster.get_metadata(_key(p, name))
    except KubeError as error:
        raise _explained(_key(p, name), error) from None


def _explained(key: ObjectKey, error: KubeError) -> ProviderError:
    if error.status != 403:
        return Transient(f"{key} cannot be managed: {error}.")
    cure = "Set the chart's rbac.createServiceAccounts, or allow it to get, create and delete them."
    return Permanent(Stalled.ACCESS_DENIED, f"The controller may not manage {key}. {cure}")
