"""Finds the pods that were created before an Access bound its role, and so do not have it."""

import math

from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.outcome import Outcome
from setpoint.controller.engine.state.recent import Happening
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import POD
from setpoint.controller.kube.times import moment_of
from setpoint.crds.base import Json
from setpoint.crds.status import Degraded
from setpoint.providers.derived import Binding
from setpoint.providers.errors import Transient

_WEBHOOK_LAG_SECONDS = 10
_PODS_CHECK_SECONDS = 60  # Pods are not watched.
_MOST_NAMED = 3


def _webhook_lag(p: Pass) -> float:
    return min(_WEBHOOK_LAG_SECONDS, p.options.settle)


def webhook_lag_left(p: Pass, since: float) -> float:
    """Returns for how much longer a new pod may still miss the binding."""
    return max(0, since + _webhook_lag(p) - p.context.clock.now().wall) if _webhook_lag(p) else 0


async def report_early_pods(p: Pass, binding: Binding, outcome: Outcome, none_yet: bool) -> None:
    """Looks for pods that are older than the binding, until a look after the lag finds none."""
    stored, recent = p.draft.ownership.binding, p.history.recent
    since = moment_of(stored["since"])
    if recent.time(Happening.NO_EARLY_PODS, stored["since"]) is not None:
        return
    left = webhook_lag_left(p, since)
    try:
        pods = [] if none_yet else await find_early_pods(p, binding, since)
    except KubeError as error:
        outcome.note_failed_check(Transient(f"The pods cannot be listed: {error}."))
        outcome.look_again_within(_PODS_CHECK_SECONDS)
        return
    outcome.look_again_within(left, _PODS_CHECK_SECONDS if pods else 0)
    if pods:
        more = f" and {len(pods) - _MOST_NAMED} more" if len(pods) > _MOST_NAMED else ""
        outcome.degraded[Degraded.PODS_PREDATE_BINDING] = (
            f"These pods are older than the role's binding, and EKS never adds it to a running "
            f"pod: {', '.join(pods[:_MOST_NAMED])}{more}. Restart them, with `kubectl rollout "
            f"restart -n {p.obj.key.namespace}` and their Deployment or StatefulSet."
        )
    elif not left:
        recent.forget(Happening.NO_EARLY_PODS)
        recent.note(Happening.NO_EARLY_PODS, p.now(), stored["since"])


async def find_early_pods(p: Pass, binding: Binding, since: float) -> list[str]:
    """Returns the names of the running pods that came before the binding, and do not use it."""
    try:
        pods = await p.context.cluster.items(POD, p.obj.key.namespace)
    except KubeError as error:
        if error.status != 403:
            raise
        return []  # The platform has chosen not to show pods to the controller.

    def has_the_role(pod: Json) -> bool:
        containers = pod["spec"].get("containers", ())
        return any(
            variable["name"] == binding.variable
            and (not binding.variable_is_arn or variable.get("value") == p.draft.ownership.arn)
            for container in containers
            for variable in container.get("env") or ()
        )

    return sorted(
        pod["metadata"]["name"]
        for pod in pods
        if pod["spec"].get("serviceAccountName", "default") == binding.service_account
        if moment_of(pod["metadata"]["creationTimestamp"]) < math.floor(since + _webhook_lag(p))
        if pod.get("status", {}).get("phase") not in ("Succeeded", "Failed")
        if not has_the_role(pod)
    )
