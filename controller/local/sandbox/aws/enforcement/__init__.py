"""Refuses a call that its caller has no right to make.

`needs` says what a call asks for. For a role's keys, `verdicts` decides it as IAM does, and
`denials` words the error. `outsiders` decides for unsigned requests and other accounts. Calls with
any other keys may do anything in their own account, since they set up and inspect.
"""

from collections.abc import Callable
from functools import partial

from setpoint.controller.local.sandbox.access_keys import role_in
from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply, to_xml
from setpoint.controller.local.sandbox.aws.enforcement import denials, needs, outsiders, roles
from setpoint.controller.local.sandbox.aws.enforcement.needs import s3 as s3_needs
from setpoint.controller.local.sandbox.aws.enforcement.needs.need import Need, action_of, context_of
from setpoint.controller.local.sandbox.aws.enforcement.roles import PodRole
from setpoint.controller.local.sandbox.aws.enforcement.verdicts import decide
from setpoint.controller.local.sandbox.aws.rules.regions import a_disabled_region_knows_no_keys
from setpoint.controller.local.sandbox.aws.rules.s3.uploads import source_named

Judge = Callable[[Need], str | None]
"""Returns the message with which a need is denied, or None if it is allowed."""


def answer(call: Call, proceed: Callable[[Call], Reply]) -> Reply:
    if (role_arn := call.role_arn or role_in(call.access_key or "")) is None:
        if not _may_be_outsider(call):
            return proceed(call)
        if call.access_key:  # AWS checks the keys before the rights.
            a_disabled_region_knows_no_keys(call)
        return _judged(call, partial(_judge_outsider, call), proceed)
    if not (role := roles.find(role_arn)):
        return denials.no_such_role(call, role_arn)
    call.account, call.role_arn = role.account, role.principal.role
    if action_of(call) == "sts:GetCallerIdentity":
        call.operation = "GetCallerIdentity"
        return call.result({"Arn": role.session, "UserId": role.user_id, "Account": role.account})
    return _judged(call, partial(_judge_role, call, role), proceed)


def _may_be_outsider(call: Call) -> bool:
    if call.service != "s3":
        return call.service == "sqs" and call.access_key is None
    if call.access_key is None:
        return call.operation != "Preflight"
    names = (call.resource, source_named(call)[0])
    owners = {bucket.account_id for name in names if (bucket := backend.find_bucket(name))}
    return call.operation != "CreateBucket" and not owners <= {call.account}


def _judge_outsider(call: Call, need: Need) -> str | None:
    is_denied = outsiders.is_outsider(call, need) and not outsiders.admitted(call, need)
    return "Access Denied" if is_denied else None


def _judge_role(call: Call, role: PodRole, need: Need) -> str | None:
    context = role.context | context_of(call, need)
    denial = decide(role.principal, need.action, need.target, context)
    return denials.message(call, role, need, denial) if denial else None


def _judged(call: Call, judge: Judge, proceed: Callable[[Call], Reply]) -> Reply:
    if (call.service, call.operation) == ("s3", "DeleteObjects"):
        return _delete_objects(call, judge, proceed)
    for need in needs.of(call):
        if text := judge(need):
            if call.access_key is None:  # A browser's, which no `allow` entry could cure.
                raise Refusal("AccessDenied", text, 403)
            return denials.refuse(call, text, on_key=bool(need.through))
    reply = proceed(call)
    hidden = [name for name, need in s3_needs.to_see_headers(call, reply) if judge(need)]
    return reply._replace(headers={k: v for k, v in reply.headers.items() if k not in hidden})


def _delete_objects(call: Call, judge: Judge, proceed: Callable[[Call], Reply]) -> Reply:
    """S3 judges each key by itself, and lists those that it denies in a reply of 200."""
    backend.bucket_of(call)
    errors = []
    for entry in call.xml.findall("Object"):
        key, version = entry.findtext("Key", ""), entry.findtext("VersionId")
        asked = s3_needs.to_delete(call, key, version, entry.findtext("ETag"))
        if text := next(filter(None, map(judge, asked)), None):
            call.denials.append(text)
            errors.append(
                {"Key": key, "VersionId": version, "Code": "AccessDenied", "Message": text}
            )
            call.xml.remove(entry)
    is_any_left = not errors or call.xml.find("Object") is not None
    reply = proceed(call) if is_any_left else Reply(body=b"<DeleteResult></DeleteResult>")
    end = b"</DeleteResult>"
    return reply._replace(body=reply.body.replace(end, to_xml({"Error": errors}).encode() + end))
