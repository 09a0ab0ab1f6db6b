"""`pause`, `resume` and `reconcile`: each sets one annotation, and may wait for the answer."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

import click

from setpoint.controller.cli.common import cluster
from setpoint.controller.cli.common.health import health_of
from setpoint.controller.cli.common.terminal import say, warn
from setpoint.controller.engine.inputs.account_policy import paused_message
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.kube.api import MERGE_PATCH, KubeApi
from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.kube.times import stamp
from setpoint.crds.account import ACCOUNT
from setpoint.crds.base import PAUSED, RECONCILE_AT
from setpoint.crds.status import Degraded

_POLL_SECONDS = 0.25
_NOT_CHECKED = (Degraded.PAUSED, Degraded.CHECK_FAILED)


async def _annotate(api: KubeApi, key: ObjectKey, name: str, value: str | None) -> None:
    """Sends a merge patch, since an apply would create an object that has just been deleted."""
    patch = {"metadata": {"annotations": {name: value}}}
    query = {"fieldManager": cluster.FIELD_MANAGER}
    await api.request("PATCH", key.path, patch, query=query, content_type=MERGE_PATCH)


async def _await(
    api: KubeApi, key: ObjectKey, seconds: float, is_reached: Callable[[Object], bool]
) -> Object | None:
    """Polls until `is_reached`, and returns the object, or None if it is deleted meanwhile."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while True:
                obj = await cluster.fetch(api, key)
                if obj is None or is_reached(obj):
                    say(f"{key}: {health_of(obj)}" if obj else f"{key} is gone.")
                    return obj
                await asyncio.sleep(_POLL_SECONDS)
    raise click.ClickException(
        f"No controller answered for {key} in {seconds:g} s. The request stands. "
        "Run `setpoint doctor`."
    )


def _reports_pause(obj: Object) -> bool:
    return obj.reason("Degraded") == Degraded.PAUSED


async def _paused_account(api: KubeApi, obj: Object) -> ObjectKey | None:
    if not obj.kind.identity:  # Only an object that stands for a resource uses an Account.
        return None
    key = obj.account_key
    account = await cluster.unless_forbidden(cluster.fetch(api, key))
    return key if account and account.paused else None


async def pause(api: KubeApi, key: ObjectKey, wait: float | None) -> None:
    obj = await cluster.require(api, key)
    await _annotate(api, key, PAUSED, "true")
    users = ", with every object that uses it" if key.kind == ACCOUNT.name else ""
    say(f"{key} was paused already." if obj.paused else f"Paused {key}{users}.")
    if wait:
        await _await(api, key, wait, _reports_pause)


async def resume(api: KubeApi, key: ObjectKey, wait: float | None) -> None:
    obj = await cluster.require(api, key)
    await _annotate(api, key, PAUSED, None)
    say(f"Resumed {key}." if obj.paused else f"{key} was not paused.")
    for entry in obj.metadata.get("managedFields", ()):
        owned = entry.get("fieldsV1", {}).get("f:metadata", {}).get("f:annotations", {})
        if obj.paused and f"f:{PAUSED}" in owned and entry["manager"] != cluster.FIELD_MANAGER:
            warn(f"{entry['manager']} set {PAUSED}. If it is in a manifest, remove it there too.")
    if account := await _paused_account(api, obj):
        warn(paused_message(account))
    elif wait:
        await _await(api, key, wait, lambda now: now.seen and not _reports_pause(now))


async def reconcile(api: KubeApi, key: ObjectKey, wait: float | None) -> None:
    obj, request = await cluster.require(api, key), stamp(time.time(), "microseconds")
    await _annotate(api, key, RECONCILE_AT, request)
    say(f"Asked for a pass on {key}.")
    if paused := key if obj.paused else await _paused_account(api, obj):
        warn(paused_message(paused))
    if wait:
        await _await_pass(api, key, request, wait)


async def _await_pass(api: KubeApi, key: ObjectKey, request: str, seconds: float) -> None:
    # An object that is still at work gets nearly all the time, and is then shown as it is.
    patience_ends = time.monotonic() + seconds - min(seconds / 2, 2)

    def answered(obj: Object) -> bool:
        # Someone's later request replaces ours, and its answer is as good.
        handled = obj.status.get("lastHandledReconcileAt") in (request, obj.reconcile_request)
        at_work = obj.reason("Reconciling") and not _reports_pause(obj)
        return handled and obj.seen and (not at_work or time.monotonic() > patience_ends)

    obj = await _await(api, key, seconds, answered)
    if obj and (not obj.ready or obj.reason("Degraded") in _NOT_CHECKED):
        raise click.ClickException(
            f"{key} was not found to match AWS. See `setpoint status {key.as_arguments}`."
        )
