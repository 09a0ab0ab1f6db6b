"""SQS's declaration."""

from collections.abc import Iterator

from setpoint.crds.base import Json
from setpoint.crds.status import Stalled
from setpoint.providers.aws.rights import allow
from setpoint.providers.aws.service import ErrorRule, Means, Quotas, Rights, Service, over_quota
from setpoint.providers.policy.preflight.policies import QUEUE_BYTES, QUEUE_STATEMENTS


def _both_spellings(code: str) -> list[str]:
    """Returns both codes by which SQS may give an error.

    SQS keeps the codes of its older protocol beside the names in its model.
    """
    return [code, f"AWS.SimpleQueueService.{code}"]


_ABSENT = ["QueueDoesNotExist", *_both_spellings("NonExistentQueue")]
_ERRORS = (
    # This is how SQS denies GetQueueUrl.
    ErrorRule(Stalled.ACCESS_DENIED, _ABSENT, "do not have access"),
    ErrorRule(Means.ABSENT, _ABSENT),
    ErrorRule(
        Means.WAIT,
        ["QueueAlreadyExists", "QueueNameExists", *_both_spellings("QueueDeletedRecently")],
    ),
    ErrorRule(Means.WAIT, message="Dead letter target does not exist"),
    # With no reason after it, this is also the answer to a role that is only moments old.
    ErrorRule(Stalled.INVALID_SPEC, message=r"value for the parameter Policy\W*$", may_settle=True),
    ErrorRule(Stalled.ACCESS_DENIED, ["KmsAccessDenied"]),
    over_quota("OverLimit"),
)


def _changed(fields: Json) -> Iterator[str]:
    if fields.get("queueName"):
        yield fields["queueName"]
    if fields.get("queueUrl"):
        yield fields["queueUrl"].rstrip("/").rpartition("/")[2]


SQS: Service = Service(
    name="sqs",
    reads={
        "GetQueueAttributes",
        "GetQueueUrl",
        "ListMessageMoveTasks",
        "ListQueueTags",
        "ListQueues",
    },
    errors=_ERRORS,
    quotas=Quotas(
        {("ListQueueTags", "TagQueue", "UntagQueue"): 30},
        policy_bytes=QUEUE_BYTES,
        policy_statements=QUEUE_STATEMENTS,
    ),
    rights=Rights(
        lambda actions, scope: [allow("Queues", actions, SQS.arns_in(scope))],
        unscoped={"sqs:ListQueues"},
        inventory={"sqs:ListQueues"},
    ),
    changed=_changed,
)
