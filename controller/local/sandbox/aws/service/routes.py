"""The `/_sandbox/` routes that applications, test runners and `setpoint dev` use."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

import orjson
from aiohttp import web

from setpoint.controller.local.sandbox.aws import control, pipeline
from setpoint.controller.local.sandbox.aws.backend import snapshot
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply
from setpoint.controller.local.sandbox.aws.routing import route
from setpoint.controller.local.sandbox.aws.service.baseline import Baseline
from setpoint.controller.local.sandbox.aws.service.callers import Callers, account_for
from setpoint.controller.local.sandbox.aws.service.declaration import Declaration
from setpoint.controller.local.sandbox.aws.service.gate import Gate
from setpoint.controller.local.sandbox.aws.settings import State

Json = dict[str, Any]
_KEPT_DENIALS = 1000


class _Unavailable(Exception):
    """The sandbox is not Ready."""


class Service:
    """Serves AWS calls and the routes to the processes that share one local AWS.

    `answer` runs one call to its end. Without `under_dev`, nobody publishes a declaration.
    """

    def __init__(self, state: State, answer: Callable[[Call], Reply], under_dev: bool) -> None:
        self._state, self._baseline = state, Baseline(state, answer)
        self._callers = Callers()
        self._under_dev, self._declaration = under_dev, Declaration()
        self._turn = asyncio.Lock()
        self._denials: deque[str] = deque(maxlen=_KEPT_DENIALS)
        self._denial_count = 0
        self._gate = Gate()
        if under_dev:
            self._baseline.take()

    async def serve(self, call: Call, answer: Callable[[Call], Awaitable[Reply]]) -> Reply:
        """Answers an AWS call with its caller's rights. `answer` may wait, as a long poll does."""
        if self._callers.is_controller(call):
            async with self._turn:  # It neither sees nor repairs what a test does.
                reply = self._baseline.answer_controller(call)
            self._callers.note_controller_reply(call, reply)
            return reply
        if self._under_dev and self._declaration.phase == "starting":
            await self._gate.wait()
            # What it names may exist by now.
            call = route(call.state, call.method, call.target, call.headers, call.body)
        self._baseline.disturbed = True
        try:
            role_arn, why_unready = self._callers.role_of(call, self._declaration)
            if self._under_dev:
                call = _in_account(call, account_for(call, role_arn, self._declaration))
            call.role_arn, call.why_unready = role_arn, why_unready
            return await answer(call)
        except Refusal as refusal:
            call.denials.append(refusal.message)
            return pipeline.finished(call, refusal.reply(call.protocol))
        finally:
            self._denials += call.denials
            self._denial_count += len(call.denials)

    async def answer_route(self, request: web.BaseRequest, body: bytes) -> web.StreamResponse:
        """Answers a request under `/_sandbox/`, by the routes here or by those of `control`."""
        try:
            result = await self._run_route(request, body)
            return result if isinstance(result, web.StreamResponse) else _json(200, result)
        except _Unavailable:
            waiting = {"waitingFor": self._declaration.waiting_for}
            return _json(503, {"ready": False, "stuck": self._declaration.stuck} | waiting)
        except LookupError as error:
            return _json(404, {"error": str(error)})
        except ValueError as error:
            return _json(400, {"error": str(error)})

    async def _run_route(self, request: web.BaseRequest, body: bytes) -> Json | web.StreamResponse:
        name, every = request.path.removeprefix(control.PREFIX), (*ROUTES, *control.ROUTES)
        if (request.method, name) not in every:
            known = ", ".join(f"{method} {control.PREFIX}{path}" for method, path in every)
            raise LookupError(f"no such route; use one of {known}")
        given = orjson.loads(body or b"{}")
        if not isinstance(given, dict):
            raise ValueError("the body must be a JSON object")
        if own := ROUTES.get((request.method, name)):
            return await own(self, request, dict(request.query) | given)
        self._baseline.disturbed |= name in control.FOR_TESTS
        run = partial(control.ROUTES[request.method, name], self._state, given)
        result = run()
        if name == "confirm" and self._under_dev and self._declaration.phase == "starting":
            self._baseline.keep(partial(_unless_gone, run))  # A Subscription waits for it.
        return result

    def _serving(self) -> Declaration:
        if not self._under_dev:
            raise LookupError("this local AWS was not started by `setpoint dev`")
        if self._declaration.phase != "serving":
            raise _Unavailable
        return self._declaration

    async def health(self, _: web.BaseRequest, __: Json) -> Json:
        """200 while all objects are Ready and the seed has run, with the number of `resources`.

        Otherwise 503, with what it is `waitingFor`, and whether that is `stuck`.
        """
        if self._serving().waiting_for:
            raise _Unavailable
        return {"ready": True, "resources": len(self._declaration.resources)}

    async def env(self, request: web.BaseRequest, given: Json) -> Json:
        """The sandbox's variables. With `?as=access/NAME`, only its pods', with their keys.

        URLs carry the host that the request used. It is 503 until the sandbox is first healthy.
        """
        declaration = self._serving()
        return declaration.seen_from(request.host, declaration.variables(given.get("as")))

    async def resource(self, request: web.BaseRequest, given: Json) -> Json:
        """The `name`, `arn`, `region` and `url` in AWS of `?kind=&name=`, with `&namespace=`."""
        declaration = self._serving()
        kind, name = given.get("kind", ""), given.get("name", "")
        found = declaration.find(kind, name, given.get("namespace"))
        return declaration.seen_from(request.host, found["resource"])

    async def denials(self, _: web.BaseRequest, given: Json) -> Json:
        """The messages of the last 1,000 `denials`, each with its cure, and the `count` of all.

        With `?after=COUNT`, only those since that answer.
        """
        new = max(0, self._denial_count - int(given.get("after", 0)))
        return {"count": self._denial_count, "denials": list(self._denials)[-new:] if new else []}

    async def snapshot(self, _: web.BaseRequest, __: Json) -> Json:
        """Empties every queue and bucket, and remembers all services' resources and settings."""
        snapshot.drop_contents()
        self._baseline.take()
        return {}

    async def restore(self, _: web.BaseRequest, __: Json) -> Json:
        """Returns to the snapshot, and ends waiting long polls.

        Under `setpoint dev`, that is the declared and seeded state, with every later change to
        the objects.
        """
        if self._under_dev:
            self._serving()
        self._baseline.restore()
        return {}

    async def turn(self, request: web.BaseRequest, _: Json) -> web.StreamResponse:
        """Gives one test the sandbox, restored, for as long as its connection stays open.

        Other turns and the controller wait meanwhile, and its end restores again. The answer is
        one line, with the count of `denials` so far and the variables to `unset`.
        """
        self._serving()
        response = web.StreamResponse(headers={"Content-Type": "application/json"})
        async with self._turn:
            try:
                if self._baseline.disturbed:
                    self._baseline.restore()
                await response.prepare(request)
                unset = self._declaration.ambiguous_variables
                line = orjson.dumps({"denials": self._denial_count, "unset": unset})
                await response.write(line + b"\n")
                await asyncio.Event().wait()  # The server cancels this when the client hangs up.
            finally:
                self._callers.acting_as = None
                self._baseline.restore()
        return response

    async def act_as(self, _: web.BaseRequest, given: Json) -> Json:
        """Limits the keys with full rights to those of the Access in `as`, such as `access/web`.

        It lasts until a call without `as`, or until the turn ends.
        """
        if access := given.get("as"):
            self._serving().access(access)
        self._callers.acting_as = access
        return {}

    async def publish(self, _: web.BaseRequest, given: Json) -> Json:
        """Takes what `setpoint dev` has made, for the other routes to serve. Only it calls this."""
        before, self._declaration = self._declaration.phase, Declaration(**given)
        now = self._declaration.phase
        # No snapshot may hold what a client did while the start was stuck.
        was_used_early = before == "starting" and self._baseline.disturbed
        if now == "seeding" and was_used_early:
            self._baseline.restore()
        if before != now == "serving" and not was_used_early:
            self._baseline.take()
        self._gate.follow(self._declaration)
        return {}


def _unless_gone(confirm: Callable[[], Json]) -> None:
    with suppress(LookupError):  # A restore drops a subscription that a client made.
        confirm()


def _in_account(call: Call, account: str) -> Call:
    """Returns the call routed in another account, where a queue's name means another queue."""
    if account == call.account:
        return call
    headers = {**call.headers, "x-moto-account-id": account}
    return route(call.state, call.method, call.target, headers, call.body)


def _json(status: int, content: Json) -> web.Response:
    return web.Response(status=status, body=orjson.dumps(content), content_type="application/json")


ROUTES: dict[
    tuple[str, str],
    Callable[[Service, web.BaseRequest, Json], Awaitable[Json | web.StreamResponse]],
] = {
    ("GET", "health"): Service.health,
    ("GET", "env"): Service.env,
    ("GET", "resource"): Service.resource,
    ("GET", "denials"): Service.denials,
    ("POST", "snapshot"): Service.snapshot,
    ("POST", "restore"): Service.restore,
    ("POST", "turn"): Service.turn,
    ("POST", "act-as"): Service.act_as,
    ("POST", "publish"): Service.publish,
}
