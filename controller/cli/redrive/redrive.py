"""`setpoint redrive`: starts SQS's move task, or rejoins one, and follows it to its end."""

import asyncio
import signal
import time
from contextlib import closing

import click

from setpoint.controller.cli.common import cluster, interrupts, pending_deletions
from setpoint.controller.cli.common.dead_letters import feeders_of
from setpoint.controller.cli.common.own_credentials import AGENT, session_for, without_cure
from setpoint.controller.cli.common.terminal import say, some, warn
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.kube.api import KubeApi
from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.offline.manifests.problems import printable
from setpoint.crds.names import FIFO_SUFFIX
from setpoint.crds.queue import QUEUE
from setpoint.crds.status import Stalled
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.cloud import AWS, SetupError
from setpoint.providers.aws.sqs.move_tasks import NO_SOURCE, MoveTask, MoveTasks, NoQueueFeedsIt
from setpoint.providers.errors import ProviderError, Transient
from setpoint.providers.state import TOKEN_TAG

_POLL_SECONDS = 1
_PATIENCE_SECONDS = 60
_RIGHTS = (
    "Your own credentials need sqs:StartMessageMoveTask, ListMessageMoveTasks, "
    "CancelMessageMoveTask, ReceiveMessage, DeleteMessage and GetQueueAttributes on the "
    "dead-letter queue, SendMessage on the destination, GetQueueUrl and ListQueueTags on both, "
    "and the use of their KMS keys."
)
_REJOIN = "The task may still be running. Run this again to rejoin it."


class Refused(click.ClickException):
    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


async def redrive(api: KubeApi, key: ObjectKey, to: ObjectKey | None, rate: int | None) -> int:
    """Moves the queue's messages, and returns the exit status."""
    source = await cluster.require(api, key)
    destination = await cluster.require(api, to) if to else None
    _check_objects(source, destination)
    try:
        with closing(AWS(AGENT, source.ownership.region)) as cloud:
            session = await session_for(cloud, source)
            for queue in filter(None, (source, destination)):
                await _check_owner(session, queue)
            if destination is None:
                await _check_sources_stay(api, session, source)
            tasks = MoveTasks(session, source.ownership.arn)
            with interrupts.noticing(signal.SIGINT) as interrupted:
                return await _move(tasks, destination, rate, interrupted)
    except SetupError as error:
        raise Refused(str(error)) from None
    except ProviderError as error:
        cure = _RIGHTS if error.reason is Stalled.ACCESS_DENIED else ""
        raise Refused(f"{without_cure(error)} {cure}".strip()) from None
    except NoQueueFeedsIt:
        raise _cannot_move(key, await feeders_of(api, source)) from None


def _check_objects(source: Object, destination: Object | None) -> None:
    for queue in filter(None, (source, destination)):
        if queue.observes:
            raise Refused(f"{queue.key} is only observed, so its queue is not Setpoint's.")
        if not (queue.ownership.claimed and queue.ownership.arn):
            cure = f"See `setpoint status {queue.key.as_arguments}`."
            raise Refused(f"{queue.key} owns no queue in AWS. {cure}")
    if destination is None:
        return
    if destination.terminating:
        raise _about_to_go(destination.key)
    ours, theirs = source.ownership, destination.ownership
    if ours.arn == theirs.arn:
        raise Refused(f"--to names {source.key} itself. Name another queue, or leave it out.")
    if (ours.account_id, ours.region) != (theirs.account_id, theirs.region):
        raise Refused(f"{destination.key} is in another account or region. Pass another --to.")
    if ours.name.endswith(FIFO_SUFFIX) != theirs.name.endswith(FIFO_SUFFIX):
        raise Refused(f"{source.key} and {destination.key} must both be FIFO, or neither.")


async def _check_owner(session: AwsSession, queue: Object) -> None:
    """Refuses unless the queue's own tag shows that it is the object's. Status may be old."""
    observed = await session.open_arn(queue.ownership.arn).observe(())
    if observed is None or observed.tags.get(TOKEN_TAG) != queue.ownership.token:
        what = "belongs to someone else now" if observed else "does not exist"
        cure = f"Run `setpoint reconcile {queue.key.as_arguments}`."
        raise Refused(f"The queue of {queue.key} {what}, so nothing is moved. {cure}")


async def _check_sources_stay(api: KubeApi, session: AwsSession, source: Object) -> None:
    """Refuses if SQS would send messages back to a queue that is about to be deleted."""
    for key in await feeders_of(api, source):
        if key.kind == QUEUE.name and (await cluster.require(api, key)).terminating:
            raise _about_to_go(key)
    for pending in await pending_deletions.gather(api, None, source.key.namespace) or ():
        deleted = pending.subject
        queue, here = deleted.ownership, source.ownership
        near = (queue.account_id, queue.region) == (here.account_id, here.region)
        if deleted.kind is QUEUE and "dueAt" in pending.spec and near and queue.arn:
            observed = await session.open_arn(queue.arn).observe(["deadLetter"])
            dead_letter = (observed and observed.settings.get("deadLetter")) or {}
            if dead_letter.get("queueARN") == here.arn:
                raise _about_to_go(deleted.key)


def _about_to_go(key: ObjectKey) -> Refused:
    return Refused(
        f"{key} is deleted, and the messages would go with its queue. "
        "Apply it again first, or pass --to with a queue that stays."
    )


def _cannot_move(key: ObjectKey, feeders: list[ObjectKey]) -> Refused:
    rule = "SQS moves messages only out of another queue's dead-letter queue."
    if queues := [feeder for feeder in feeders if feeder.kind == QUEUE.name]:
        cure = f"See `setpoint status {queues[0].as_arguments}`."
        return Refused(f"AWS does not yet show {key} as the deadLetter of {some(queues)}. {cure}")
    if feeders:
        return Refused(
            f"{key} holds the dead letters of {some(feeders)}, and {rule} Have a consumer read "
            "them from there. Or, if the endpoint is a Queue, make this its deadLetter too, and "
            "run this again with --to that queue."
        )
    return Refused(f"No queue has {key} as its deadLetter, and {rule} Name the dead-letter queue.")


async def _move(
    tasks: MoveTasks, destination: Object | None, rate: int | None, interrupted: asyncio.Event
) -> int:
    to, earlier = destination.ownership.arn if destination else None, await tasks.newest()
    if interrupted.is_set():
        return interrupts.INTERRUPTED
    if earlier and earlier.is_active:
        goal = earlier.destination or "the queues that they came from"
        if to not in (None, earlier.destination):
            raise Refused(
                f"A task is already moving the messages to {goal}. Run this without --to to "
                "rejoin it; Ctrl-C then cancels it."
            )
        if rate:
            warn("--rate does not change a task that is running.")
        say(f"Rejoining the task that moves the messages to {goal}. Ctrl-C cancels it.")
        handle, since = earlier.handle, earlier.started
    else:
        try:
            handle, since = await tasks.start(to, rate), earlier.started + 1 if earlier else 0
        except Transient as error:
            raise Refused(f"{error} {_REJOIN}") from None
        goal = str(destination.key) if destination else "the queues that they came from"
        say(f"Moving the messages to {goal}. Ctrl-C cancels.")
    return _conclude(*await _follow(tasks, handle, since, interrupted))


async def _follow(
    tasks: MoveTasks, handle: str | None, since: int, interrupted: asyncio.Event
) -> tuple[MoveTask, bool]:
    """The task once it has ended, and whether it was interrupted. An older task is passed over."""
    shown, cancelled, heard_at = "", False, time.monotonic()
    while True:
        if interrupted.is_set():
            if cancelled:
                raise Refused(f"Stopped waiting. {_REJOIN}")
            interrupted.clear()
            cancelled = True
            await _cancel(tasks, handle)
        try:
            task = await tasks.newest()
        except Transient:
            task = None
        if task and task.started >= since:
            if not task.is_active:
                return task, cancelled
            heard_at = time.monotonic()
            if shown != (shown := _progress(task)):
                say(shown)
        elif time.monotonic() - heard_at > _PATIENCE_SECONDS:
            raise Refused(f"SQS has not shown the task for {_PATIENCE_SECONDS} s. {_REJOIN}")
        await interrupts.pause(_POLL_SECONDS, interrupted)


async def _cancel(tasks: MoveTasks, handle: str | None) -> None:
    try:
        if handle:
            await tasks.cancel(handle)
    except ProviderError as error:
        # SQS also refuses to cancel a task that has just ended.
        if (task := await tasks.newest()) and task.status == "RUNNING":
            raise Refused(f"Not cancelled. {without_cure(error)} {_REJOIN}") from None


def _progress(task: MoveTask) -> str:
    return f"Moved {task.moved:,}" + ("." if task.to_move is None else f" of {task.to_move:,}.")


def _conclude(task: MoveTask, interrupted: bool) -> int:
    if task.status == "COMPLETED":
        say(f"Done. {_progress(task)}", "green")
        return 0
    rest = f"{_progress(task)} The rest stay in the dead-letter queue."
    if task.status == "CANCELLED":
        say(f"Cancelled. {rest}", "yellow")
        return interrupts.INTERRUPTED if interrupted else 1
    if NO_SOURCE in task.failure:
        cure = "A message came from a subscription or a sender, and not from a queue. Pass --to."
    elif "NonExistentQueue" in task.failure:
        cure = "The queue that a message came from is gone. Pass --to."
    else:
        cure = _RIGHTS if "AccessDenied" in task.failure else ""
    raise Refused(f"SQS gave up ({task.failure}). {rest} {cure}".strip())
