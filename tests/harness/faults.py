"""Rules that pick calls and say what the proxy does to them.

proxy.on("CreateQueue", times=2).reject("ThrottlingException", 400)
proxy.on(is_write=True, nth=3).after(controller.kill).wait()
with proxy.on().refuse():   # an outage, until the block ends
    ...
"""

import asyncio
import json

from aiohttp import web

from tests.harness.calls import error_reply, kube_status
from tests.harness.waiting import TIMEOUT, eventually

HANG_UP = object()  # stands for a reply: close the connection without one
EXPIRED = (
    json.dumps({"type": "ERROR", "object": kube_status("Expired", 410, "too old resource version")})
    + "\n"
).encode()


def matches(call, operation=None, where=None, **fields):
    """Whether the call has these fields. A tuple, list or set allows any of its values."""
    if operation is not None:
        fields["operation"] = operation
    for name, wanted in fields.items():
        allowed = wanted if isinstance(wanted, tuple | list | set) else (wanted,)
        if getattr(call, name) not in allowed:
            return False
    return where is None or where(call)


class Rule:
    """A fault for the calls that it picks. It takes effect once it is given its one action.

    Rules that pick the same call nest in order.
    """

    def __init__(self, rules, picks, nth, times):
        self._rules = rules
        self._picks = picks
        self._to_skip = (nth or 1) - 1
        self._left = times if times is not None else 1 if nth else float("inf")
        self.hits = []  # the calls that it has picked
        self._finished = 0

    def takes(self, call):
        if self._left <= 0 or not self._picks(call):
            return False
        if self._to_skip:
            self._to_skip -= 1
            return False
        self._left -= 1
        self.hits.append(call)
        return True

    async def run(self, call, proceed):
        try:
            return await self._action(call, proceed)
        finally:
            self._finished += 1

    def wait(self, count=1, timeout=TIMEOUT):
        """Wait until the action has run to its end for `count` calls, and return the last."""
        __tracebackhide__ = True
        eventually(lambda: self._finished >= count, f"a rule to act {count}x", timeout=timeout)
        return self.hits[count - 1]

    def remove(self):
        if self in self._rules:
            self._rules.remove(self)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.remove()

    def _does(self, action):
        assert self not in self._rules, "A rule has one action. Add a second rule."
        self._action = action
        self._rules.append(self)
        return self

    async def _removed(self):
        while self in self._rules:  # noqa: ASYNC110 - it is removed from another thread
            await asyncio.sleep(0.02)

    def delay(self, seconds):
        async def action(call, proceed):
            await asyncio.sleep(seconds)
            return await proceed()

        return self._does(action)

    def hold(self):
        """Keep calls back until the rule is removed, then let them through. See `hits`."""

        async def action(call, proceed):
            await self._removed()
            return await proceed()

        return self._does(action)

    def reject(self, code, status=400, message="Injected fault"):
        """Answer with this AWS error code, or this reason in a Kubernetes Status."""

        async def action(call, proceed):
            call.status = status
            return error_reply(call, code, status, message)

        return self._does(action)

    def answer(self, body=b"", status=200, headers=None):
        """Answer with this body, and keep the call from the server."""

        async def action(call, proceed):
            call.status = status
            return web.Response(body=body, status=status, headers=headers)

        return self._does(action)

    def expire(self):
        """Answer a watch as the API server does when its resource version is too old."""
        return self.answer(EXPIRED)

    def lose_reply(self):
        async def action(call, proceed):
            await proceed()
            return HANG_UP

        return self._does(action)

    def hold_reply(self):
        """Let calls through, and keep their replies until the rule is removed. Then lose them."""

        async def action(call, proceed):
            await proceed()
            await self._removed()
            return HANG_UP

        return self._does(action)

    def refuse(self):
        """Close the connection at once."""

        async def action(call, proceed):
            return HANG_UP

        return self._does(action)

    def black_hole(self):
        """Never answer. The connection closes when the rule is removed."""

        async def action(call, proceed):
            await self._removed()
            return HANG_UP

        return self._does(action)

    def before(self, callback):
        """Run `callback()` before the server sees the call. It may block."""

        async def action(call, proceed):
            await asyncio.to_thread(callback)
            return await proceed()

        return self._does(action)

    def after(self, callback):
        """Run `callback()` once the server has answered, before the client hears. It may block."""

        async def action(call, proceed):
            reply = await proceed()
            await asyncio.to_thread(callback)
            return reply

        return self._does(action)
