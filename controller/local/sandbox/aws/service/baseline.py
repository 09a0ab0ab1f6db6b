"""The state that a restore returns to: a snapshot, and what the controller has written since.

The controller goes on after the snapshot, for saved files and for objects that arrive later. Its
writes are recorded and made again after a restore, with the random seed that they first had, so
that each key and subscription gets the ID that its object's status names.

Under `setpoint dev` the first snapshot is of the empty AWS. So the declared state can be made again
even if a client has changed something before the sandbox was Ready.
"""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from setpoint.controller.local.sandbox.aws.backend import mock_random
from setpoint.controller.local.sandbox.aws.backend.snapshot import Snapshot
from setpoint.controller.local.sandbox.aws.call import Call, Reply
from setpoint.controller.local.sandbox.aws.routing import route
from setpoint.controller.local.sandbox.aws.settings import State

_READS = ("Get", "List", "Describe")


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    mock_random.seed(seed)
    try:
        yield
    finally:
        mock_random.seed()


class Baseline:
    """Takes and restores the snapshot. `answer` is how it runs the controller's calls."""

    def __init__(self, state: State, answer: Callable[[Call], Reply]) -> None:
        self._state, self._answer = state, answer
        self._snapshot: Snapshot | None = None
        self._writes: list[Callable[[], object]] = []
        self.disturbed = False
        """Whether anyone but the controller has made a call since the last snapshot or restore."""

    def take(self) -> None:
        self._snapshot, self._writes, self.disturbed = Snapshot(self._state), [], False

    def answer_controller(self, call: Call) -> Reply:
        """Answers a call of the controller's, and records a write for the next restore."""
        call.by_controller = True
        is_read = call.method in ("GET", "HEAD") or call.operation.startswith(_READS)
        if is_read or not self._snapshot:
            return self._answer(call)
        as_it_came, seed = replace(call), secrets.randbits(64)
        with _seeded(seed):
            reply = self._answer(call)
        if reply.ok:
            self.keep(partial(self._replay, as_it_came, seed))
        return reply

    def keep(self, write: Callable[[], object]) -> None:
        """Has the next restore make this write again, in its order among the controller's."""
        self._writes.append(write)

    def _replay(self, write: Call, seed: int) -> None:
        call = route(self._state, write.method, write.target, write.headers, write.body)
        call.by_controller = True
        with _seeded(seed):
            self._answer(call)

    def restore(self) -> None:
        if not self._snapshot:
            raise LookupError("there is no snapshot")
        self._snapshot.restore()
        for write in self._writes:
            write()
        if self._writes:
            self.take()
        self.disturbed = False
