"""What feeds a dead-letter queue, and how much it holds."""

import asyncio
import time
from contextlib import closing

from setpoint.controller.cli.common import cluster
from setpoint.controller.cli.common.own_credentials import AGENT, session_for, without_cure
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.kube.api import KubeApi
from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.frozen import frozen
from setpoint.crds.kinds import KINDS
from setpoint.crds.queue import DEAD_LETTERS, MESSAGES, QUEUE
from setpoint.providers.aws.cloud import AWS, SetupError
from setpoint.providers.capabilities import Measurable
from setpoint.providers.errors import ProviderError
from setpoint.providers.state import Window

_COUNT_SECONDS = 5


@frozen
class DeadLetters:
    queue: ObjectKey
    feeders: list[ObjectKey]
    count: int | None
    why_unknown: str = ""

    def lines(self) -> list[str]:
        count = f"not known. {self.why_unknown}" if self.count is None else f"{self.count:,}"
        lines = [f"Waiting: {count}", *(f"Fed by {feeder}" for feeder in self.feeders)]
        if self.count != 0 and any(feeder.kind == QUEUE.name for feeder in self.feeders):
            lines.append(f"To send them back: setpoint redrive {self.queue.as_arguments}")
        return lines


async def feeders_of(api: KubeApi, queue: Object) -> list[ObjectKey]:
    """The objects whose `deadLetter` is this queue, in the namespaces that the caller may see."""
    uses, found = {(DEAD_LETTERS, queue.key), (DEAD_LETTERS, queue.ownership.arn)}, []
    for kind in KINDS.values():
        if any(field.watch is DEAD_LETTERS for field in kind.references):
            objects = await cluster.unless_forbidden(cluster.list_objects(api, kind.name))
            if objects is None:
                nearby = cluster.list_objects(api, kind.name, queue.key.namespace)
                objects = await cluster.unless_forbidden(nearby) or []
            found += [obj.key for obj in objects if uses.intersection(obj.watched)]
    return sorted(found)


async def examine(api: KubeApi, obj: Object) -> DeadLetters | None:
    """Returns a dead-letter queue's feeders and count, or None for any other object.

    Status holds no count, so that comes from AWS.
    """
    if obj.kind is not QUEUE or not (feeders := await feeders_of(api, obj)):
        return None
    if not obj.ownership.arn:
        return DeadLetters(obj.key, feeders, None, "The queue does not exist yet.")
    try:
        return DeadLetters(obj.key, feeders, await asyncio.wait_for(_count(obj), _COUNT_SECONDS))
    except TimeoutError:
        why = "AWS does not answer."
    except SetupError as error:
        why = str(error)
    except ProviderError as error:
        why = without_cure(error)
    return DeadLetters(obj.key, feeders, None, f"{why} The metric setpoint_queue_messages has it.")


async def _count(queue: Object) -> int:
    ownership, now = queue.ownership, time.time()
    with closing(AWS(AGENT, ownership.region)) as cloud:
        resource = (await session_for(cloud, queue)).open_arn(ownership.arn)
        measurable = Measurable.of(resource)
        assert measurable
        measured = await measurable.measure([MESSAGES.name], Window(now, now, 0))
    if isinstance(count := measured.values[MESSAGES.name], ProviderError):
        raise count
    return int(count)
