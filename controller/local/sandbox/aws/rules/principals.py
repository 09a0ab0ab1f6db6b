"""What policies may say of IAM roles, and what a role's trust policy must allow."""

import re
from base64 import b32encode
from hashlib import sha256
from urllib.parse import parse_qsl

from setpoint.controller.local.sandbox.aws import backend, policy
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.sns.topics import sent_attributes

book = Book()
UNIQUE_ID = re.compile(r"A(ROA|IDA)[A-Z0-9]+")
# A policy's Principal element, whether its quotes are plain or escaped for JSON or XML.
PRINCIPAL = re.compile(rb"Principal[^{},]{1,12}\{[^}]*\}")
REFUSALS = {
    "s3": ("MalformedPolicy", "Invalid principal in policy"),
    "sqs": ("InvalidAttributeValue", "Invalid value for the parameter Policy."),
    "sns": ("InvalidParameter", "Invalid parameter: Policy Error: PrincipalNotFound"),
}


def _sent_policy(call: Call) -> str | bytes:
    if call.service == "s3":
        return call.body
    attributes = sent_attributes(call) if call.service == "sns" else call.params.get("Attributes")
    return str((attributes or {}).get("Policy", ""))


@book.on(
    "s3:PutBucketPolicy",
    "sqs:CreateQueue",
    "sqs:SetQueueAttributes",
    "sns:CreateTopic",
    "sns:SetTopicAttributes",
)
def a_policy_names_only_roles_that_exist(call: Call) -> None:
    """One of `missingRoles` is refused as a principal, and so is a deleted role's unique ID."""
    for statement in policy.statements_in(_sent_policy(call)):
        for name in policy.principals(statement.get("Principal") or statement.get("NotPrincipal")):
            if name in call.state.settings["missingRoles"] or UNIQUE_ID.fullmatch(str(name)):
                raise Refusal(*REFUSALS[call.service])


@book.on("s3:GetBucketPolicy", "sqs:GetQueueAttributes", "sns:GetTopicAttributes")
def a_deleted_role_reads_back_as_its_id(call: Call) -> Reply | None:
    """Where a stored policy names one of `missingRoles` as a principal, it shows `AROA...`."""
    if not (missing := call.state.settings["missingRoles"]):
        return None

    def with_ids(element: re.Match[bytes]) -> bytes:
        text = element[0]
        for arn in map(str.encode, missing):
            unique_id = b"AROA" + b32encode(sha256(arn).digest())[:17]
            text = re.sub(re.escape(arn) + rb"(?![\w+=,.@/-])", unique_id, text)
        return text

    reply = call.proceed()
    return reply._replace(body=PRINCIPAL.sub(with_ids, reply.body))


@book.on("sts:*")
def assuming_a_role_under_pod_identity_needs_tag_session(call: Call) -> None:
    """With `podIdentity`, a role created in IAM can be assumed only if it allows TagSession."""
    form, iam = dict(parse_qsl(call.body.decode())), backend.is_iam_loaded()
    if not (call.state.settings["podIdentity"] and iam and form.get("Action") == "AssumeRole"):
        return
    arn = form.get("RoleArn", "")
    roles = backend.iam(backend.split_arn(arn)[1], arn.split(":")[1]).roles.values()
    for role in (role for role in roles if role.arn == arn):
        statements = policy.statements_in(role.assume_role_policy_document)
        allowed = (one.get("Action") for one in statements if one["Effect"] == "Allow")
        if not any({"sts:TagSession", "sts:*"} & set(policy.listed(one)) for one in allowed):
            message = f"The caller is not authorized to perform: sts:TagSession on resource: {arn}"
            raise Refusal("AccessDenied", message, 403)
