"""The HTTP server. One thread answers every call, so each call and its rules are atomic."""

import asyncio
import signal
import socket
from functools import partial

from aiohttp import web

from setpoint.controller.local.sandbox.aws import control, long_polls, pipeline, rules
from setpoint.controller.local.sandbox.aws.backend import ask_moto, tuning
from setpoint.controller.local.sandbox.aws.call import Call, Reply, json_reply
from setpoint.controller.local.sandbox.aws.routing import route
from setpoint.controller.local.sandbox.aws.service import routes
from setpoint.controller.local.sandbox.aws.settings import State


async def _answer(call: Call, plain: bool) -> Reply:
    reply = await long_polls.answer(call, partial(pipeline.answer, plain=plain))
    return reply or pipeline.finished(call, json_reply({}))


def _headers(request: web.BaseRequest) -> dict[str, str]:
    """Returns the headers with names in lower case, and repeated values joined by commas."""
    headers: dict[str, str] = {}
    for name, value in request.headers.items():
        name = name.lower()
        headers[name] = f"{headers[name]},{value}" if name in headers else value
    return headers


def _warm_up(state: State) -> None:
    """Loads the common services while the controller starts, or moto would on their first call."""
    form = {"content-type": "application/x-www-form-urlencoded"}
    json = {"content-type": "application/x-amz-json-1.0"}
    for service, method, headers, body in (
        ("sts", "POST", form, b"Action=GetCallerIdentity&Version=2011-06-15"),
        ("sqs", "POST", json | {"x-amz-target": "AmazonSQS.ListQueues"}, b"{}"),
        ("s3", "GET", {}, b""),
    ):
        signed = {"authorization": f"Credential=sandbox/0/us-east-1/{service}/aws4_request"}
        call = route(state, method, "/", headers | signed, body)
        ask_moto(call)
        rules.answer(call)


async def serve(listener: socket.socket, *, plain: bool, under_dev: bool) -> None:
    state = State()
    service = routes.Service(state, partial(pipeline.answer, plain=plain), under_dev)
    tuning.tune_moto(plain)
    if not plain:
        rules.install()
        _warm_up(state)

    async def handle(request: web.BaseRequest) -> web.StreamResponse:
        headers = _headers(request)
        if headers.get("expect", "").lower() == "100-continue" and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        body = await request.content.read()
        if request.raw_path.startswith(control.PREFIX):
            return await service.answer_route(request, body)
        call = route(state, request.method, request.raw_path, headers, body)
        reply = await service.serve(call, partial(_answer, plain=plain))
        return web.Response(status=reply.status, body=reply.body, headers=reply.headers)

    stopped = asyncio.Event()
    for signum in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(signum, stopped.set)
    # Cancelling on disconnect keeps an abandoned long poll from taking a message.
    server = web.Server(handle, access_log=None, auto_decompress=False, handler_cancellation=True)
    runner = web.ServerRunner(server, shutdown_timeout=0.1)
    await runner.setup()
    tuning.forbid_connections()
    await web.SockSite(runner, listener, backlog=1024).start()
    print("http://{}:{}".format(*listener.getsockname()), flush=True)
    await stopped.wait()
    await runner.cleanup()
