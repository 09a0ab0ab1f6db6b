"""AWS fails, lags, throttles or fights back, and status says so."""

import time

import pytest

from tests.harness.waiting import eventually
from tests.harness.world import condition_of

OTHER_ACCOUNT = "222222222222"


def about(name):
    return {"where": lambda call: name in call.target}


def test_ready_does_not_flap_in_an_outage_until_the_deadline(world):
    name = world.name("queue")
    world.apply("Queue", name, {"progressDeadlineSeconds": 6})
    ready = condition_of(world.ready("Queue", name), "Ready")
    with world.aws_proxy.on(**about(name)).refuse():
        world.condition("Queue", name, "Degraded", "CheckFailed")
        assert condition_of(world.get("Queue", name), "Ready") == ready
        stalled = world.condition("Queue", name, "Stalled", "ProgressDeadlineExceeded")
        assert "did not reach AWS" in stalled["message"]
    assert [c["type"] for c in world.ready("Queue", name)["status"]["conditions"]] == ["Ready"]
    assert len(world.aws_writes()) == 1


@pytest.mark.parametrize("tries", [6, pytest.param(11, marks=pytest.mark.soak, id="for minutes")])
def test_retries_back_off_while_aws_is_down(new_world, tries):
    world = new_world(interval=600)
    name = world.name("queue")

    def delays():
        return [record["delay"] for record in world.controller.logs(event="retrying")]

    with world.aws_proxy.on().reject("ServiceUnavailable", 503):
        world.apply("Queue", name)
        eventually(lambda: len(delays()) >= tries, timeout=400)
        assert len(world.aws_calls(target=name)) <= 3 * len(delays()) + 3
    for number, delay in enumerate(delays()):
        assert 0.69 <= delay / min(120, 0.25 * 2**number) <= 1.02
    world.ready("Queue", name, timeout=150)


def test_a_denied_or_silent_read_never_counts_as_gone(world):
    name = world.name("bucket")
    world.apply("Bucket", name)
    world.ready("Bucket", name)
    with world.aws_proxy.on(target=name).reject("AccessDenied", 403):
        world.delete("Bucket", name)
        world.condition("Bucket", name, "Stalled", "AccessDenied")
        refusal = world.aws_proxy.on(target=name).refuse()
    with refusal:
        world.condition("Bucket", name, "Reconciling", "Retrying")
    world.gone("Bucket", name)
    assert len(world.aws_writes("DeleteBucket")) == 1


def test_a_hanging_service_does_not_starve_the_others(new_world):
    world = new_world(workers=4)
    with world.aws_proxy.on(service="sqs").black_hole() as hanging:
        for number in range(8):
            world.apply("Queue", world.name(f"queue{number}"))
        eventually(lambda: len(hanging.hits) >= 2)
        world.apply("Bucket", world.name("bucket"))
        world.ready("Bucket", world.name("bucket"))
        assert len(hanging.hits) == 2


def test_sns_tag_calls_stay_under_the_quota(new_world):
    world = new_world(interval=600)
    world.aws.sandbox_config(rateLimits={"sns:ListTagsForResource": 10})
    names = [world.name(f"topic{number}") for number in range(15)]
    for name in names:
        world.apply("Topic", name)
    for name in names:
        world.ready("Topic", name)
    assert [call for call in world.aws_calls() if b"Throttl" in call.reply] == []


def test_throttling_is_reported_and_passes(new_world):
    world = new_world()
    name = world.name("queue")
    with world.aws_proxy.on("CreateQueue").reject("RequestThrottled", 403):
        world.apply("Queue", name)
        world.condition("Queue", name, "Reconciling", "Throttled")
    world.ready("Queue", name)


@pytest.mark.parametrize("kind", ["Bucket", "Queue"])
def test_a_name_that_is_cooling_down_is_waited_for(world, sandbox_config, kind):
    name = world.name("again")
    sandbox_config(cooldownSeconds=3)
    world.apply(kind, name, {"deletionPolicy": "Purge"})
    world.ready(kind, name)
    world.delete(kind, name)
    world.gone(kind, name)
    world.apply(kind, name)
    assert condition_of(world.ready(kind, name), "Degraded") is None
    said = [condition_of(put.params, "Stalled") for put in world.kube_writes("PUT status")]
    assert not any(said)


@pytest.mark.parametrize(
    ("kind", "spec", "read", "code"),
    [
        ("Bucket", {"versioning": True}, "GetBucketVersioning", "NoSuchBucket"),
        ("Queue", {"delaySeconds": 1}, "GetQueueAttributes", "QueueDoesNotExist"),
        ("Topic", {"displayName": "Orders"}, "GetTopicAttributes", "NotFound"),
    ],
)
def test_ready_stands_when_one_read_misses_what_another_finds(world, kind, spec, read, code):
    name = world.name()
    world.apply(kind, name, spec)
    world.ready(kind, name)
    since = world.mark()
    world.aws_proxy.on(read, times=2, **about(name)).reject(code, 404).wait(2)
    world.checks(kind, name, 1)
    assert world.kube_writes("PUT status", since=since) == []


def test_stale_reads_cause_no_second_write_and_no_drift(new_world):
    world = new_world(interval=0.3, settle_seconds=2)
    world.aws.sandbox_config(staleSeconds=1.5, seed=7)
    name = world.name("bucket")
    for days in (1, 2, 1, 3):
        rules = [{"id": "tidy", "expiration": {"days": days}}]
        world.apply("Bucket", name, {"lifecycleRules": rules})
        world.ready("Bucket", name)
        since = world.mark()
        world.checks("Bucket", name, 3)
        assert world.kube_writes("PUT status", since=since) == []
    assert [call.operation for call in world.aws_writes(service="s3")] == [
        "CreateBucket",
        *["PutBucketLifecycleConfiguration"] * 4,
    ]
    assert "lastDrift" not in world.status("Bucket", name)


def test_a_drop_is_not_fooled_by_a_read_from_before_the_setting(new_world):
    world = new_world(interval=600, settle_seconds=30)
    name = world.name("queue")
    world.apply("Queue", name)
    world.ready("Queue", name)
    untouched = world.aws_calls("GetQueueAttributes")[-1].reply
    world.apply("Queue", name, {"delaySeconds": 9})
    world.ready("Queue", name)
    with world.aws_proxy.on("GetQueueAttributes").answer(untouched):
        world.apply("Queue", name)
        world.ready("Queue", name)
    assert world.aws.queue_attributes(name)["DelaySeconds"] == "0"


def test_a_write_that_aws_takes_and_ignores_is_never_ready(world):
    name = world.name("queue")
    world.apply("Queue", name)
    world.ready("Queue", name)
    with world.aws_proxy.on("SetQueueAttributes", target=name).answer(b"{}") as ignored:
        world.apply("Queue", name, {"delaySeconds": 9})
        world.condition("Queue", name, "Reconciling", "WaitingForProvider")
        ignored.wait(2)
        assert ignored.hits[1].time - ignored.hits[0].time >= 1, "it wrote again before settling"
        assert condition_of(world.get("Queue", name), "Ready")["status"] == "False"
    world.ready("Queue", name)


def test_a_fight_is_reported_and_slowed_until_it_ends(new_world):
    world = new_world(interval=0.5, settle_seconds=0.2)
    name = world.name("queue")
    world.apply("Queue", name, {"delaySeconds": 1})
    url = world.ready("Queue", name)["status"]["url"]

    def is_read_back():
        calls = [call for call in world.aws_calls() if call.operation.endswith("QueueAttributes")]
        return not calls[-1].is_write and calls[-1].status == 200

    def fight_back():
        eventually(lambda: world.aws.queue_attributes(name)["DelaySeconds"] == "1")
        # A change before the read-back looks like lag, so the next write would be no new repair.
        eventually(is_read_back)
        world.aws.sqs.set_queue_attributes(QueueUrl=url, Attributes={"DelaySeconds": "9"})

    while world.controller.metric("setpoint_drift_repairs_total", kind="Queue") < 5:
        fight_back()
    assert "delaySeconds" in world.condition("Queue", name, "Degraded", "Contested")["message"]
    repairs = world.aws_writes("SetQueueAttributes")
    assert repairs[4].time - repairs[3].time > 3 * 0.5
    world.wait_for("Queue", name, lambda found: not condition_of(found, "Degraded"))


class KeyFile:
    """Credentials that rotate under a running controller."""

    def __init__(self, world, folder):
        self.world, self.path = world, folder / "credentials"
        self.write("first", "secret-one")
        world.controller.env |= dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"))
        world.controller.env["AWS_SHARED_CREDENTIALS_FILE"] = str(self.path)

    def write(self, key, secret, token=None):
        lines = ["[default]", f"aws_access_key_id={key}", f"aws_secret_access_key={secret}"]
        self.path.write_text("\n".join(lines + ([f"aws_session_token={token}"] if token else [])))

    def expire(self, key):
        quoted = "The request was signed with secret-one"
        return self.world.aws_proxy.on(access_key=key).reject("ExpiredToken", 400, quoted)


def test_credentials_expire_and_rotate(new_world, tmp_path):
    world = new_world(start=False)
    name = world.name("queue")
    keys = KeyFile(world, tmp_path)
    world.controller.start()
    world.apply("Queue", name)
    world.ready("Queue", name)
    began = world.mark()
    keys.expire("first")
    assert "credentials" in world.condition("Queue", name, "Degraded", "CheckFailed")["message"]
    keys.write("second", "secret-two")
    world.wait_for("Queue", name, lambda found: not condition_of(found, "Degraded"))
    assert world.aws_calls()[-1].access_key == "second"
    assert len(world.aws_calls(since=began)) < 20 + 4 * (time.monotonic() - began)
    assert "secret-one" not in world.controller.output() + str(world.kube_writes()[-1].body)


def test_credentials_that_reach_another_account_touch_nothing(new_world, tmp_path):
    world = new_world(start=False)
    keys = KeyFile(world, tmp_path)
    world.controller.start()
    kept, deleted = world.name("kept"), world.name("deleted")
    for name in (kept, deleted):
        world.apply("Queue", name, {"deletionPolicy": "Purge"})
        world.ready("Queue", name)
    role = f"arn:aws:iam::{OTHER_ACCOUNT}:role/other"
    other = world.aws.client("sts").assume_role(RoleArn=role, RoleSessionName="other")[
        "Credentials"
    ]
    keys.write(other["AccessKeyId"], other["SecretAccessKey"], other["SessionToken"])
    since, _ = world.mark(), keys.expire("first")
    world.delete("Queue", deleted)
    for name in (kept, deleted):
        assert (
            OTHER_ACCOUNT in world.condition("Queue", name, "Stalled", "TargetChanged")["message"]
        )
    assert world.aws_writes(since=since) == []
    assert world.aws_calls(service="sqs", access_key=other["AccessKeyId"]) == []

    world.controller.heal()
    keys.write("first", "secret-one")
    world.controller.restart()
    world.ready("Queue", kept)
    world.gone("Queue", deleted)


def test_an_existing_subscription_is_not_ready_while_its_grant_cannot_be_written(world):
    topic, queue = world.name("topic"), world.name("queue")
    world.apply("Topic", topic)
    world.apply("Queue", queue)
    ends = [world.ready(*named)["status"]["arn"] for named in (("Topic", topic), ("Queue", queue))]
    world.aws.sns.subscribe(TopicArn=ends[0], Protocol="sqs", Endpoint=ends[1])
    with world.aws_proxy.on("SetQueueAttributes", target=queue).reject("AccessDenied", 403):
        world.apply(
            "Subscription", "sub", {"topicRef": {"name": topic}, "queueRef": {"name": queue}}
        )
        waiting = world.condition("Subscription", "sub", "Reconciling", "WaitingForReference")
        assert "no grant yet" in waiting["message"]
    world.ready("Subscription", "sub")
