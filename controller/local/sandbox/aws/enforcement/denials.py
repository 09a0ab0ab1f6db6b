"""Words a denial as AWS does, and adds what would cure it."""

from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply
from setpoint.controller.local.sandbox.aws.enforcement.cures import cure
from setpoint.controller.local.sandbox.aws.enforcement.needs.need import Need
from setpoint.controller.local.sandbox.aws.enforcement.roles import PodRole
from setpoint.controller.local.sandbox.aws.enforcement.verdicts import IDENTITY, Denial

# By the service, and by whether it is the use of a KMS key that is denied.
_CODES = {
    ("sqs", True): "KMS.AccessDeniedException",
    ("sns", False): "AuthorizationError",
    ("sns", True): "KMSAccessDenied",
}


def no_such_role(call: Call, arn: str) -> Reply:
    text = f"The role {arn} does not exist, so its keys allow nothing. {call.why_unready}"
    return refuse(call, text.rstrip())


def refuse(call: Call, text: str, *, on_key: bool = False) -> Reply:
    """Logs the denial, and returns it with the code and the status that its service gives one."""
    call.denials.append(text)
    if call.protocol == "json":
        code, status = "AccessDeniedException", 400 if "x-amz-target" in call.headers else 403
    else:
        code, status = _CODES.get((call.service, on_key), "AccessDenied"), 403
    return Refusal(code, text, status).reply(call.protocol)


def message(call: Call, role: PodRole, need: Need, denial: Denial) -> str:
    """Ends with the status of an Access that is not Ready, whose role may not match its spec."""
    resource = f" on resource: {need.target.arn}" if need.target.arn else ""
    why = f"because no {denial.source} allows the {need.action} action"
    if denial.explicit:
        why = (
            f"with an explicit deny in {'an' if denial.source == IDENTITY else 'a'} {denial.source}"
        )
    return (
        f"User: {role.session} is not authorized to perform: {need.action}{resource} {why}. "
        f"{call.why_unready or cure(role, need, denial)}"
    )
