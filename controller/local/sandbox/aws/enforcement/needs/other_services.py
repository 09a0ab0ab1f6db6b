"""The actions and resources that AWS authorizes for calls to services other than Setpoint's own."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import Call
from setpoint.controller.local.sandbox.aws.enforcement.needs.need import (
    Need,
    action_of,
    parameters_of,
)
from setpoint.controller.local.sandbox.aws.enforcement.verdicts import JudgedResource

Use = tuple[str, str | None]
"""An action and its resource's ARN, or None where the sandbox cannot tell that."""

# A transaction has no action of its own. Each of its parts needs one of these.
_IN_TRANSACTION = {
    "ConditionCheck": "dynamodb:ConditionCheckItem",
    "Delete": "dynamodb:DeleteItem",
    "Get": "dynamodb:GetItem",
    "Put": "dynamodb:PutItem",
    "Update": "dynamodb:UpdateItem",
}
_STATEMENT = re.compile(
    r'\s*(?:EXISTS\s*\(\s*)?(?:(SELECT|DELETE)\b.*?\bFROM|(INSERT)\s+INTO|(UPDATE))\s+"?([\w-]+'
    r'(?:\.[\w-]+)*)"?(?:\."([\w.-]+)")?',
    re.IGNORECASE | re.DOTALL,
)


def of(call: Call) -> Iterator[Need]:
    """Yields the call's needs. One that is malformed is judged by its action alone."""
    action, given = action_of(call), parameters_of(call)
    services = {"dynamodb": _of_dynamodb, "secretsmanager": _of_secrets, "ssm": _of_parameters}
    found: list[Use] = []
    if call.service == "sts":
        found = [(action, given.get("RoleArn"))]
    elif call.service == "s3control":
        found = [(action, f"arn:{backend.get_partition(call.region)}:s3:::{call.resource}")]
    elif call.service in services:
        found = list(dict.fromkeys(services[call.service](call, action, given)))
    for needed, arn in found or [(action, None)]:
        yield Need(needed, JudgedResource(arn, call.account))


def _arn(call: Call, given: object, name: str) -> str:
    """Returns the ARN of the resource `name`, or `given` if the caller gave an ARN itself."""
    is_arn = str(given).startswith("arn:")
    return str(given) if is_arn else backend.arn(call.service, call.region, call.account, name)


def _items(value: object) -> list[Any]:
    """The members of a list, or the keys of a mapping."""
    return list(value) if isinstance(value, list | dict) else []


def _of_dynamodb(call: Call, action: str, given: Mapping[str, Any]) -> Iterator[Use]:
    def table(name: object, index: object = None) -> str:
        return _arn(call, name, f"table/{name}") + (f"/index/{index}" if index else "")

    if name := given.get("TableName") or given.get("ResourceArn") or given.get("StreamArn"):
        yield action, table(name, given.get("IndexName"))
    for name in _items(given.get("RequestItems")):
        yield action, table(name)
    for item in _items(given.get("TransactItems")):
        for kind, part in item.items() if isinstance(item, dict) else ():
            if kind in _IN_TRANSACTION and isinstance(part, dict):
                yield _IN_TRANSACTION[kind], table(part.get("TableName"))
    for one in (given, *_items(given.get("Statements") or given.get("TransactStatements"))):
        if isinstance(one, dict) and (parts := _STATEMENT.match(str(one.get("Statement")))):
            verb = parts[1] or parts[2] or parts[3]
            yield f"dynamodb:PartiQL{verb.title()}", table(parts[4], parts[5])


def _of_secrets(call: Call, action: str, given: Mapping[str, Any]) -> Iterator[Use]:
    def secret(name: object) -> str:
        # AWS ends the ARN with six random characters, which a policy has to leave open.
        return _arn(call, name, f"secret:{name}-??????")

    if name := given.get("SecretId") or given.get("Name"):
        yield action, secret(name)


def _of_parameters(call: Call, action: str, given: Mapping[str, Any]) -> Iterator[Use]:
    if "Parameter" not in action:
        return
    for name in filter(None, (given.get("Name"), given.get("Path"), *_items(given.get("Names")))):
        if not str(name).startswith("arn:"):
            name = str(name).partition(":")[0]  # A version or a label may follow.
        yield action, _arn(call, name, f"parameter/{name.removeprefix('/')}")
