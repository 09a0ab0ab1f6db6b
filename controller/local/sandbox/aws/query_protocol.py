"""AWS's query protocol, in which a request is a form and a reply is XML.

SNS speaks only this. SQS's older clients do too, and their calls are translated to and from JSON,
so that SQS's rules know one protocol.
"""

import re
from collections.abc import Mapping
from typing import Any

import orjson

from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply

# A list's or a map's name in JSON, and the name of each of its items in the query protocol.
_LISTS = {
    "AttributeNames": "AttributeName",
    "MessageAttributeNames": "MessageAttributeName",
    "MessageSystemAttributeNames": "MessageSystemAttributeName",
    "TagKeys": "TagKey",
    "AWSAccountIds": "AWSAccountId",
    "Actions": "ActionName",
    "Messages": "Message",
    "QueueUrls": "QueueUrl",
    "queueUrls": "QueueUrl",
    "Failed": "BatchResultErrorEntry",
    "Results": "ListMessageMoveTasksResultEntry",
}
_MAPS = {
    "Attributes": ("Attribute", "Name"),
    "MessageAttributes": ("MessageAttribute", "Name"),
    "MessageSystemAttributes": ("MessageSystemAttribute", "Name"),
    "Tags": ("Tag", "Key"),
}
_NUMBER = re.compile(r"\w+Seconds|VisibilityTimeout|Max\w+")


def nested(form: Mapping[str, str]) -> dict[str, Any]:
    """The form as a tree: `a.1.b=x` becomes `{"a": {"1": {"b": "x"}}}`."""
    tree: dict[str, Any] = {}
    for name, value in form.items():
        *path, last = name.split(".")
        node = tree
        for step in path:
            if not isinstance(node.get(step), dict):
                node[step] = {}
            node = node[step]
        node.setdefault(last, value)
    return tree


def members(node: Any) -> list[Any]:
    """Returns the items of a numbered list in a tree from `nested`, in order."""
    numbers = filter(str.isdecimal, node) if isinstance(node, dict) else ()
    return [node[number] for number in sorted(numbers, key=int)]


def sqs_request(form: Mapping[str, str]) -> dict[str, Any]:
    """The JSON request that means the same as the form."""
    return _as_json(nested(form))


def _as_json(tree: dict[str, Any]) -> dict[str, Any]:
    request: dict[str, Any] = {}
    for name, value in tree.items():
        if name.endswith("BatchRequestEntry"):
            request["Entries"] = [_as_json(one) for one in members(value) if isinstance(one, dict)]
        elif isinstance(value, str):
            is_number = _NUMBER.fullmatch(name) and re.fullmatch(r"-?[0-9]{1,10}", value)
            request[name] = int(value) if is_number else value
    for name, item in _LISTS.items():
        if isinstance(tree.get(item), dict):
            request[name] = members(tree[item])
    for name, (item, key) in _MAPS.items():
        if entries := [one for one in members(tree.get(item)) if isinstance(one, dict)]:
            request[name] = {one.get(key, ""): one.get("Value", "") for one in entries}
    if tree.get("Action") == "CreateQueue" and "Tags" in request:
        request["tags"] = request.pop("Tags")
    return request


def sqs_reply(call: Call, reply: Reply) -> Reply:
    """The XML reply that means the same as a JSON one."""
    content = orjson.loads(reply.body or b"{}")
    if not reply.ok:
        named = reply.headers.get("x-amzn-query-error") or content.get("__type", "")
        code = named.partition(";")[0].rpartition("#")[2]
        if not code:  # moto knows no such operation.
            message = f"The action {call.operation} is not valid for this endpoint."
            return Refusal("InvalidAction", message).reply("query")
        return Refusal(code, content.get("message", ""), reply.status).reply("query")
    return call.result(_as_xml(content, call.operation))


def _as_xml(content: Any, operation: str) -> Any:
    if not isinstance(content, dict):
        return content
    elements: dict[str, Any] = {}
    for name, value in content.items():
        if name in _MAPS:
            item, key = _MAPS[name]
            elements[item] = [{key: one, "Value": value[one]} for one in value]
        elif isinstance(value, list):
            item = _LISTS.get(name, f"{operation}ResultEntry")
            elements[item] = [_as_xml(one, operation) for one in value]
        else:
            elements[name] = value
    return elements
