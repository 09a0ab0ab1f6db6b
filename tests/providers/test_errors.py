"""How AWS's answers are classified, and what their messages may hold."""

import pytest
from botocore import exceptions
from botocore.parsers import ResponseParserError
from botocore.retries.standard import ThrottledRetryableChecker

from setpoint.crds.kinds import KINDS
from setpoint.crds.status import Reconciling, Stalled
from setpoint.providers.aws.client.failures import classify
from setpoint.providers.contract import Caller
from setpoint.providers.errors import NotYet, Permanent, ProviderError, Throttled, Transient
from setpoint.providers.state import Grant
from tests.providers.case import DEAD, ROLE, policy
from tests.providers.examples import TO_QUEUE

WAIT, RETRY = Reconciling.WAITING_FOR_PROVIDER, Reconciling.RETRYING
OF_OTHER_SERVICES = {
    "ProvisionedThroughputExceededException", "TransactionInProgressException",
    "LimitExceededException", "EC2ThrottledException", "PriorRequestNotComplete",
}  # fmt: skip
THROTTLES = {*ThrottledRetryableChecker._THROTTLED_ERROR_CODES, "Throttled", "KMSThrottling"}


def answer(code, status=400, message="", secret="", service="sts"):
    response = {
        "Error": {"Code": code, "Message": message},
        "ResponseMetadata": {"HTTPStatusCode": status, "RequestId": "R3QU35T"},
    }
    return classify(service, "Call", exceptions.ClientError(response, "Call"), secret)


@pytest.mark.parametrize("status", [400, 403, 503])
def test_the_code_of_a_throttle_decides_before_its_status(status):
    codes = THROTTLES - OF_OTHER_SERVICES
    assert {code for code in codes if isinstance(answer(code, status), Throttled)} == codes


@pytest.mark.parametrize(
    ("service", "code", "status", "message", "reason"),
    [
        ("s3", "", 429, "", Reconciling.THROTTLED),
        ("s3", "", 502, "", RETRY),
        ("s3", "", 408, "", RETRY),
        ("sns", "ConcurrentAccess", 400, "", RETRY),
        ("s3", "ExpiredToken", 400, "", RETRY),
        ("s3", "InvalidClientTokenId", 403, "", RETRY),
        ("s3", "OperationAborted", 409, "", WAIT),
        ("sqs", "AWS.SimpleQueueService.QueueDeletedRecently", 400, "", WAIT),
        ("s3", "InvalidArgument", 400, "Unable to validate the following destination", WAIT),
        ("s3", "MalformedPolicy", 400, "Invalid principal in policy", WAIT),
        (
            "sns",
            "InvalidParameter",
            400,
            "Invalid parameter: Policy Error: PrincipalNotFound",
            WAIT,
        ),
        ("s3", "MalformedPolicy", 400, "Policy has invalid resource", Stalled.INVALID_SPEC),
        ("s3", "CrossLocationLoggingProhibitted", 403, "", Stalled.INVALID_SPEC),
        ("sns", "AuthorizationError", 403, "", Stalled.ACCESS_DENIED),
        ("s3", "403", 403, "", Stalled.ACCESS_DENIED),
        ("sns", "FilterPolicyLimitExceeded", 403, "", Stalled.UNSUPPORTED),
        ("s3", "TooManyBuckets", 400, "", Stalled.UNSUPPORTED),
        ("s3", "NotImplemented", 501, "", Stalled.UNSUPPORTED),
    ],
)
def test_reasons(service, code, status, message, reason):
    assert answer(code, status, message, service=service).reason is reason


@pytest.mark.parametrize(
    "template",
    [
        "User: arn:aws:sts::123456789012:assumed-role/setpoint/botocore-session-17{n} is refused",
        "Refused (Service: Kms; Status Code: 400; Request ID: ab-{n}; Proxy: null)",
        "Refused. RequestId: ab-{n}",
        "Refused. Encoded authorization failure message: abc{n}",
        "Refused at 2026-01-31T10:00:0{n}.5Z, or 20260131T10000{n}Z",
    ],
)
def test_a_message_is_the_same_at_each_try(template):
    first, second = (str(answer("AccessDenied", 403, template.format(n=n))) for n in (1, 2))
    assert first == second
    assert "efused" in first
    assert "R3QU35T" not in first


@pytest.mark.parametrize(
    "error",
    [
        answer("SignatureDoesNotMatch", 403, "canonical string x-amz-security-token:hunter2"),
        answer("ValidationError", 400, "Value 'hunter2' at 'externalId' failed", "hunter2"),
        answer("InvalidParameter", 400, "x" * 596 + " hunter2", "hunter2"),
        classify(
            "s3", "Call", exceptions.EndpointConnectionError(endpoint_url="https://u:hunter2@h")
        ),
        classify("s3", "Call", exceptions.ParamValidationError(report="hunter2")),
        classify("s3", "Call", ResponseParserError("hunter2")),
    ],
)
def test_no_secret_reaches_a_message(error):
    assert "hun" not in str(error)


@pytest.mark.parametrize(
    ("kind", "spec"),
    [
        ("Queue", {"deadLetter": {"queueARN": f"{DEAD}-missing"}}),
        ("Bucket", {"logging": {"bucket": "lab-missing"}}),
        ("Bucket", {"notifications": [{"events": ["s3:ObjectCreated:*"], "queueARN": DEAD}]}),
        *(
            (
                "Bucket",
                {
                    "versioning": True,
                    "replication": {
                        "roleARN": ROLE,
                        "rules": [{"id": "r", "destination": {"bucketRef": {"name": name}}}],
                    },
                },
            )
            for name in ("lab-missing", "lab-logs")
        ),
    ],
)
def test_a_target_that_is_not_ready_is_waited_for(lab, kind, spec):
    subject = lab.made(kind)
    with pytest.raises(NotYet):
        subject.converge(spec)
    assert subject.observe([]) is not None


def test_a_destination_that_s3_cannot_validate_names_the_cure():
    error = answer("InvalidArgument", message="Unable to validate the following", service="s3")
    assert "queueRef" in str(error)


def test_a_public_policy_under_the_block_names_the_cure(lab):
    public = policy(Effect="Allow", Principal="*", Action="s3:GetObject", Resource="$(arn)/*")
    bucket = lab.made("Bucket")
    with pytest.raises(Permanent, match=r"Set publicAccessBlock\.blockPublicPolicy to false"):
        bucket.converge({"policy": public})
    opened = {"policy": public, "publicAccessBlock": {"blockPublicPolicy": False}}
    assert bucket.converge(opened) == ["publicAccessBlock", "policy"]


@pytest.mark.parametrize("kind", ["Bucket", "Queue", "Topic", "Subscription"])
@pytest.mark.parametrize("fault", [("AccessDenied", 403), ("Throttling", 400), ("", 404)])
def test_no_fault_reads_as_absent(lab, kind, fault):
    subject = lab.made(kind, **(TO_QUEUE if kind == "Subscription" else {}))
    lab.proxy.on(where=lambda call: call.service != "sts").reject(*fault)
    with pytest.raises(ProviderError):
        subject.observe(KINDS[kind].settings)


def test_a_denied_look_for_a_queues_url_does_not_read_as_absent(lab):
    said = "The specified queue does not exist or you do not have access to it."
    lab.proxy.on("GetQueueUrl").reject("AWS.SimpleQueueService.NonExistentQueue", 400, said)
    with pytest.raises(Permanent) as denial:
        lab.new("Queue").observe([])
    assert denial.value.reason is Stalled.ACCESS_DENIED


def test_a_topic_with_an_archive_gives_the_reason_and_a_cure_that_works(lab):
    topic = lab.made("Topic", fifo=True)
    archive = {"TopicArn": topic.arn, "AttributeName": "ArchivePolicy"}
    lab.aws.sns.set_topic_attributes(**archive, AttributeValue='{"MessageRetentionPeriod": 1}')
    said = r"Cannot delete a topic with an ArchivePolicy\. Set the topic's ArchivePolicy to \{\}"
    with pytest.raises(Permanent, match=said):
        topic.do("delete")
    lab.aws.sns.set_topic_attributes(**archive, AttributeValue="{}")
    topic.do("delete")
    assert topic.observe([]) is None


def test_one_setting_that_cannot_be_read_fails_alone(lab):
    bucket = lab.made("Bucket")
    lab.proxy.on("GetBucketCors").reject("AccessDenied", 403)
    steps = bucket.plan({"corsRules": [], "versioning": True})
    assert [(step.name, bool(step.error)) for step in steps] == [
        ("versioning", False),
        ("corsRules", True),
    ]


def test_a_read_is_tried_again_and_a_write_or_a_throttle_never(lab):
    queue = lab.made("Queue")
    lab.proxy.on("ListQueueTags", times=1).reject("InternalError", 500)
    assert queue.observe([])

    throttle = lab.proxy.on("ListQueueTags").reject("RequestThrottled", 403)
    with pytest.raises(Throttled):
        queue.observe([])
    lost = lab.proxy.on("DeleteQueue").lose_reply()
    with pytest.raises(Transient):
        queue.do("delete")
    assert (len(throttle.hits), len(lost.hits)) == (1, 1)


def test_the_caller_can_stop_any_write(lab):
    def lost_the_lease():
        raise InterruptedError

    queue = lab.made("Queue")
    lab.session = lab.run(lab.cloud.connect(None, Caller(before_write=lost_the_lease)))
    with pytest.raises(InterruptedError):
        queue.do("delete")
    assert queue.observe([])


READER = "arn:aws:iam::123456789012:role/reader"
ACTION = {"Bucket": "s3:ListBucket", "Queue": "sqs:SendMessage", "Topic": "sns:Publish"}
SENDER = (Grant("arn:aws:s3:::sender", "123456789012"),)


def admitting(kind, principal=READER, **more):
    statement = {"Principal": {"AWS": principal}, "Action": ACTION[kind], "Resource": "$(arn)"}
    return {"policy": policy(Effect="Allow", **statement, **more)}


@pytest.mark.parametrize("kind", ACTION)
def test_a_role_that_aws_does_not_know_is_a_wait_and_then_a_stall(lab, kind):
    subject = lab.made(kind)
    lab.aws.sandbox_config(missingRoles=[READER])
    with pytest.raises(NotYet) as wait:
        subject.converge(admitting(kind))
    stall = wait.value.about("policy").otherwise
    assert stall.reason is Stalled.INVALID_SPEC
    assert str(stall).startswith("policy: ") and READER in str(stall)
    lab.aws.sandbox_config(missingRoles=[])
    assert subject.converge(admitting(kind)) == ["policy"]


@pytest.mark.parametrize("kind", ACTION)
def test_a_deleted_role_in_the_way_of_a_grant_is_named(lab, kind):
    subject = lab.made(kind, admitting(kind))
    subject.managed.remove("policy")  # As if someone else had written it.
    lab.aws.sandbox_config(missingRoles=[READER])
    with pytest.raises(Permanent, match=r"names AROA[A-Z0-9]{17}, .* has been deleted"):
        subject.converge({}, grants=SENDER)
    assert subject.converge({"policy": ""}, grants=SENDER) == ["policy"]


def test_a_refused_queue_policy_that_names_no_role_stalls_at_once(lab):
    said = "Invalid value for the parameter Policy."
    lab.proxy.on("SetQueueAttributes").reject("InvalidAttributeValue", 400, said)
    with pytest.raises(Permanent, match="Correct the spec"):
        lab.made("Queue", admitting("Queue", "111122223333"))


@pytest.mark.parametrize(("kind", "limit"), [("Queue", 8192), ("Bucket", 20480), ("Topic", 30720)])
def test_grants_that_overfill_a_policy_are_blamed_and_an_overlong_spec_is(lab, kind, limit):
    subject = lab.made(kind)
    many = tuple(Grant(f"arn:aws:s3:::{n:050}", "123456789012") for n in range(limit // 60))
    with pytest.raises(Permanent, match=rf"grants .*\({len(many)}\) .* bytes, and AWS takes"):
        subject.converge({}, grants=many)
    with pytest.raises(Permanent) as refusal:
        subject.converge(admitting(kind, Sid="x" * limit), grants=SENDER)
    assert "grants" not in str(refusal.value)
    assert "Likely cause: spec.policy: has at least" in str(refusal.value)


def test_a_grant_that_is_one_statement_too_many_is_blamed(lab):
    (statement,) = admitting("Queue")["policy"]["Statement"]
    full = {"policy": {"Statement": [statement | {"Sid": f"S{n}"} for n in range(20)]}}
    with pytest.raises(Permanent, match=r"grants .* 21 statements, and AWS takes 20"):
        lab.made("Queue", full).converge(full, grants=SENDER)
