"""KMS's eventual consistency, for `staleSeconds` after each write."""

import orjson

from setpoint.controller.local.sandbox.aws import keyring
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.keys import MANAGEMENT, READS, actions
from setpoint.controller.local.sandbox.aws.rules.stale import (
    reads_alternate_between_old_and_new,
    remember,
    true_answer,
)

book = Book()
book.on(*actions(*READS))(reads_alternate_between_old_and_new)


def _read_now(call: Call, operation: str, name: str) -> Reply:
    params = {"KeyId": name}
    read = Call(call.state, "kms", operation, call.account, call.region, name, params)
    read.headers = {**call.headers, "x-amz-target": f"TrentService.{operation}"}
    read.body = orjson.dumps(params)
    return true_answer(read)


@book.on(*actions("CreateKey", "DeleteAlias", *(set(MANAGEMENT) - set(READS))))
def changes_to_a_key_take_time_to_spread(call: Call) -> Reply | None:
    """A new key or alias may be "not found", and any read may show what was there before."""
    if not call.state.settings["staleSeconds"]:
        return None
    key = keyring.find_key(call.resource, call.account, call.region)
    names = {call.params.get("AliasName", ""), *(key.aliases if key else ())} - {""}
    reads = [("DescribeKey", name) for name in names]
    reads += [(operation, key.arn) for operation in READS if key]
    before = {read: _read_now(call, *read) for read in reads}
    reply = call.proceed()
    if reply.ok and call.operation == "CreateKey":
        arn = orjson.loads(reply.body)["KeyMetadata"]["Arn"]
        absent = Refusal("NotFoundException", f"Key '{arn}' does not exist").reply("json")
        before = {(operation, arn): absent for operation in READS}
    if reply.ok:
        for (operation, name), old in before.items():
            remember(call, f"kms:{operation}", name, old, seed=f"{operation} {name}")
    return reply
