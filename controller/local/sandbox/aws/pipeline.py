"""Takes a call through its signature, its caller's rights and the rules, and shapes its reply."""

import logging
import secrets

import orjson

from setpoint.controller.local.sandbox.aws import backend, enforcement, query_protocol, rules
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply
from setpoint.controller.local.sandbox.aws.long_polls import NoMessagesYet
from setpoint.controller.local.sandbox.aws.rules.s3 import cors, requests

log = logging.getLogger(__name__)


def answer(call: Call, plain: bool) -> Reply:
    """Answers a call, with `plain` by moto alone. Raises NoMessagesYet if a long poll must wait."""
    try:
        reply = backend.ask_moto(call) if plain else _by_the_rules(call)
    except Refusal as refusal:
        reply = refusal.reply(call.protocol)
    except NoMessagesYet:
        raise
    except Exception as error:
        log.exception("%s %s failed", call.service, call.operation)
        reply = Refusal("InternalError", f"The sandbox failed: {error!r}", 500).reply(call.protocol)
    return reply if plain else finished(call, reply)


def _by_the_rules(call: Call) -> Reply:
    if call.service == "s3":
        requests.prepare(call)
    elif call.is_sqs_query:
        as_json = {"content-type": "application/x-amz-json-1.0"}
        call.headers = {**call.headers, **as_json, "x-amz-target": f"AmazonSQS.{call.operation}"}
        call.method, call.target, call.body = "POST", "/", orjson.dumps(call.params)
    return enforcement.answer(call, rules.answer)


def finished(call: Call, reply: Reply) -> Reply:
    """The reply in the caller's protocol, with a request ID and the headers that a page needs."""
    if call.is_sqs_query:
        reply = query_protocol.sqs_reply(call, reply)
    if call.service == "s3":
        host_id = secrets.token_urlsafe(48)
        ids = f"<RequestId>{call.id}</RequestId><HostId>{host_id}</HostId></Error>".encode()
        body = reply.body if reply.ok else reply.body.replace(b"</Error>", ids)
        own = {k: v for k, v in reply.headers.items() if k.lower() != "x-amzn-requestid"}
        own |= {"x-amz-request-id": call.id, "x-amz-id-2": host_id}
        return Reply(reply.status, body, own | cors.headers_for(call))
    if call.service in ("sqs", "sns"):
        return reply._replace(headers={**reply.headers, "x-amzn-requestid": call.id})
    return reply
