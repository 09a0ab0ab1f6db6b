"""Turns the change queue's messages into passes."""

import asyncio

import structlog

from setpoint.controller.engine.scheduling.manager import Manager
from setpoint.controller.engine.state.context import Context
from setpoint.controller.engine.state.outcome import retry_delay
from setpoint.controller.telemetry import metrics
from setpoint.crds.kinds import KINDS
from setpoint.providers.aws.changes import Change
from setpoint.providers.aws.cloud import AWS, agent_name
from setpoint.providers.aws.registry import PROVIDERS
from setpoint.providers.aws.sqs.change_queue import ChangeQueue
from setpoint.providers.contract import Caller
from setpoint.providers.errors import ProviderError

log = structlog.get_logger()

_LONGEST_PAUSE_SECONDS = 30


def _is_regional(kind: str) -> bool:
    identity = KINDS[kind].identity
    return identity is not None and identity.regional


def _handle(change: Change | None, context: Context, manager: Manager) -> str:
    """Queues a pass for each object that a change concerns, and returns the metric's label."""
    if change is None:
        return "malformed"
    own_name = agent_name(context.options.cluster_name)
    if own_name in change.agent.strip("[]").split():
        return "own"
    # Where AWS has replaced the user agent, the role session's name still shows our own call.
    caller = "" if change.caller.endswith(f"/{own_name}") else change.caller
    cache = context.cache
    kinds = [kind for kind, provider in PROVIDERS.items() if change.service in provider.services()]
    keys = {key for kind in kinds for name in change.names for key in cache.aiming_at(kind, name)}
    queued = [
        manager.hint(obj.key, caller, change.made_at)
        for obj in cache.objects(keys)
        if obj.ownership.account_id == change.account_id
        and (not _is_regional(obj.key.kind) or obj.ownership.region == change.region)
    ]
    return "queued" if any(queued) else "foreign"


async def follow_changes(url: str, cloud: AWS, context: Context, manager: Manager) -> None:
    """Reads the change queue for ever, and backs off while AWS fails."""
    failures = 0
    while True:
        try:
            queue = ChangeQueue(await cloud.connect(None, Caller()), url)
            if messages := await queue.receive():
                for _, change in messages:
                    metrics.CHANGE_EVENTS.labels(_handle(change, context, manager)).inc()
                await queue.discard([receipt for receipt, _ in messages])
            failures = 0
        except ProviderError as error:
            delay = retry_delay(error, failures, _LONGEST_PAUSE_SECONDS)
            failures += 1
            said = {"reason": str(error.reason), "delay": round(delay, 2), "message": str(error)}
            log.warning("retrying", key="change-queue", phase="receive", **said)
            await asyncio.sleep(delay)
