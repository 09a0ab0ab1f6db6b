"""The actions that AWS authorizes for a call, each with its resource and its condition keys."""

import time
from base64 import b64decode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any
from urllib.parse import parse_qsl

import orjson

from setpoint.controller.local.sandbox.aws import backend, keyring, policy
from setpoint.controller.local.sandbox.aws.call import Call, Reply
from setpoint.controller.local.sandbox.aws.conditions import Context
from setpoint.controller.local.sandbox.aws.enforcement import other_services, s3_actions
from setpoint.controller.local.sandbox.aws.enforcement.verdicts import JudgedResource
from setpoint.controller.local.sandbox.aws.rules import tags
from setpoint.controller.local.sandbox.aws.rules.s3 import downloads, object_encryption, object_lock
from setpoint.controller.local.sandbox.aws.rules.s3.bucket_settings import document
from setpoint.controller.local.sandbox.aws.rules.s3.uploads import source_named
from setpoint.controller.local.sandbox.aws.rules.sqs import move_tasks

_TO_WRITE, _TO_READ = ("kms:GenerateDataKey", "kms:Decrypt"), ("kms:Decrypt",)
_ON_KEY = {"sqs:SendMessage": _TO_WRITE, "sns:Publish": _TO_WRITE, "sqs:ReceiveMessage": _TO_READ}
_TO_EMPTY = ("sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes")
# What a call about a move task needs on the dead-letter queue, beside its own action.
_FOR_MOVE_TASKS = {
    "sqs:StartMessageMoveTask": _TO_EMPTY,
    "sqs:CancelMessageMoveTask": _TO_EMPTY,
    "sqs:ListMessageMoveTasks": ("sqs:GetQueueAttributes",),
}
_TO_TAG = {"sqs:CreateQueue": "sqs:TagQueue", "sns:CreateTopic": "sns:TagResource"}
# The headers that a download has only if its caller may also do this.
_TO_SEE = {
    downloads.TAG_COUNT: "GetObjectTagging",
    object_lock.MODE: "GetObjectRetention",
    object_lock.UNTIL: "GetObjectRetention",
    object_lock.HOLD: "GetObjectLegalHold",
}
_FROM_HEADERS = (("referer", "referer"), ("useragent", "user-agent"))
_KEY_ID_LENGTH = 36  # moto's ciphertexts start with the key's ID.


@dataclass(frozen=True)
class Need:
    action: str
    target: JudgedResource
    tags: Mapping[str, str] = field(default_factory=dict)
    """The resource's."""
    context: Context = field(default_factory=dict)
    path: str | None = None
    """In a bucket, the object's key or the prefix that is listed."""
    through: "Need | None" = None
    """For a key, the action for which another service uses it."""
    bucket: Any = None
    intended: str | None = None
    """The action that the caller is after, where S3 judges another. A cure must allow that one."""


def of(call: Call) -> Iterator[Need]:
    services = {"s3": _of_s3, "sqs": _of_messaging, "sns": _of_messaging, "kms": _of_kms}
    return services.get(call.service, _of_other)(call)


def context_of(call: Call, need: Need) -> dict[str, Any]:
    return {
        "aws:securetransport": "true",  # A pod uses TLS, though the sandbox does not.
        "aws:requestedregion": call.region,
        "aws:resourceaccount": need.target.account,
        "aws:viaawsservice": "true" if need.through else "false",
        "aws:currenttime": datetime.now(UTC).isoformat(timespec="seconds"),
        "aws:epochtime": str(int(time.time())),
        **{f"aws:{key}": call.headers[name] for key, name in _FROM_HEADERS if name in call.headers},
        **{f"aws:resourcetag/{key.lower()}": value for key, value in need.tags.items()},
        **need.context,
    }


def _parameters(call: Call) -> dict[str, Any]:
    with suppress(ValueError, TypeError):
        return dict(orjson.loads(call.body))
    return call.params | dict(parse_qsl(call.body.decode(errors="replace")))


def action_of(call: Call) -> str:
    """A REST API that the sandbox does not route gives an action of `*`."""
    named = call.operation or call.headers.get("x-amz-target", "").rpartition(".")[2]
    service = {"s3control": "s3", "monitoring": "cloudwatch"}.get(call.service, call.service)
    return f"{service}:{named or _parameters(call).get('Action', '*')}"


def _of_other(call: Call) -> Iterator[Need]:
    for action, arn in other_services.uses(call, action_of(call), _parameters(call)):
        yield Need(action, JudgedResource(arn, call.account))


def _of_messaging(call: Call) -> Iterator[Need]:
    action = action_of(call).removesuffix("Batch")
    if action in _FOR_MOVE_TASKS:
        yield from _of_move_task(call, action)
        return
    arn = ":".join(call.resource.split(":")[:6]) or "*"  # A subscription is judged by its topic.
    yield from _on_queue_or_topic(call, action, arn)
    if action in _TO_TAG and tags.sent(call):
        yield from _on_queue_or_topic(call, _TO_TAG[action], arn)


def _of_move_task(call: Call, action: str) -> Iterator[Need]:
    tasks = move_tasks.tasks_by_source(call).items()
    running = (arn for arn, (task, *_) in tasks if task.handle == call.params.get("TaskHandle"))
    source = str(call.params.get("SourceArn") or next(running, "*"))
    is_start = action == "sqs:StartMessageMoveTask"
    for each in (action, *_FOR_MOVE_TASKS[action]):
        asked = _on_queue_or_topic(call, each, source)
        yield from (need for need in asked if is_start or not need.through)
    if is_start and (queue := backend.find_queue(source)):
        origins = {one.system.get("DeadLetterQueueSourceArn") for one in backend.messages(queue)}
        named = call.params.get("DestinationArn")
        for destination in [named] if named else sorted(filter(None, origins)):
            yield from _on_queue_or_topic(call, "sqs:SendMessage", destination)


def _on_queue_or_topic(call: Call, action: str, arn: str) -> Iterator[Need]:
    region, account, _ = backend.split_arn(arn)
    if not (found := backend.find_queue(arn) or backend.find_topic(arn)):
        yield Need(action, JudgedResource(arn, account or call.account))
        return
    own_tags = found.tags if ":sqs:" in arn else backend.topic_tags(found)
    yield (
        need := Need(
            action, JudgedResource(arn, account, policy.parse(found.policy or "")), own_tags
        )
    )
    # An empty queue decrypts nothing.
    if action != "sqs:ReceiveMessage" or backend.messages(found).can_deliver:
        key = keyring.find_key(found.kms_master_key_id or "", account, region)
        label = "aws:sqs:arn" if call.service == "sqs" else "aws:sns:topicArn"
        yield from _through(need, call, key, _ON_KEY.get(action, ()), {label: arn})


def _on_key(call: Call, action: str, key: Any, encryption_context: Mapping[str, str]) -> Need:
    context: dict[str, Any] = {
        "kms:calleraccount": call.account,
        "kms:resourcealiases": list(key.aliases),
        "kms:encryptioncontextkeys": list(encryption_context),
        **{f"kms:encryptioncontext:{k.lower()}": v for k, v in encryption_context.items()},
    }
    target = JudgedResource(key.arn, key.account_id, policy.parse(key.policy))
    return Need(action, target, keyring.tags_of(key), {k: v for k, v in context.items() if v})


def _through(
    need: Need, call: Call, key: Any, actions: tuple[str, ...], encryption_context: dict[str, str]
) -> Iterator[Need]:
    """What the service asks of a customer's key, in the caller's name."""
    if key is None or any(map(keyring.is_aws_managed, key.aliases)):
        return
    for action in actions:
        on_key = _on_key(call, action, key, encryption_context)
        via = {"kms:viaservice": f"{call.service}.{key.region}.amazonaws.com"}
        yield replace(on_key, context={**on_key.context, **via}, through=need)


def _of_kms(call: Call) -> Iterator[Need]:
    given, action = _parameters(call), action_of(call)
    name = given.get("KeyId") or given.get("TargetKeyId") or ""
    with suppress(KeyError, ValueError):
        name = name or b64decode(given["CiphertextBlob"])[:_KEY_ID_LENGTH].decode()
    uses = [(action, name, "EncryptionContext")]
    if action == "kms:CreateKey" and given.get("Tags"):
        uses.append(("kms:TagResource", name, "EncryptionContext"))
    if action == "kms:ReEncrypt":
        uses = [
            (f"{action}From", name, "SourceEncryptionContext"),
            (f"{action}To", given.get("DestinationKeyId", ""), "DestinationEncryptionContext"),
        ]
    for action, name, context_field in uses:
        if key := keyring.find_key(name, call.account, call.region):
            yield _on_key(call, action, key, given.get(context_field) or {})
        else:
            yield Need(action, JudgedResource("*", call.account))


def _request_context(call: Call) -> dict[str, Any]:
    """The condition keys that describe an S3 request, whichever of its needs is judged."""
    named = (name for name in call.headers if name.startswith(("x-amz-", "if-match", "if-none-")))
    context: dict[str, Any] = {f"s3:{name}": call.headers[name] for name in named}
    for argument in ("prefix", "delimiter", "max-keys", "versionId"):
        if argument in call.params:
            context[f"s3:{argument.lower()}"] = call.params[argument]
    if call.signature_version:
        way = "REST-HEADER" if "authorization" in call.headers else "REST-QUERY-STRING"
        context["s3:authtype"] = "POST" if call.form else way
        context["s3:signatureversion"] = (
            "AWS4-HMAC-SHA256" if call.signature_version == 4 else "AWS"
        )
    if "Key" in call.params and (new := s3_actions.new_tags(call)):
        context |= {f"s3:requestobjecttag/{key.lower()}": value for key, value in new.items()}
        context["s3:requestobjecttagkeys"] = list(new)
    return context | {"s3:tlsversion": "1.3"}


def _in_bucket(
    call: Call, action: str, name: str, key: str | None = None, version_id: str | None = None
) -> Need:
    bucket = backend.find_bucket(name)
    owner = bucket.account_id if bucket else call.account
    arn = f"arn:{bucket.partition if bucket else backend.get_partition(call.region)}:s3:::{name}"
    stored = bucket and backend.kept(bucket).get("policy")
    context = _request_context(call) | {"s3:resourceaccount": owner}
    version = bucket and key and backend.objects(bucket).find(key, version_id)
    if version and action not in ("PutObject", "DeleteObject", "DeleteObjectVersion"):
        context |= {f"s3:existingobjecttag/{k.lower()}": v for k, v in version.tags.items()}
    target = JudgedResource(
        f"{arn}/{key}" if key else arn, owner, stored and policy.parse(stored.body)
    )
    own_tags, path = tags.of_bucket(bucket) if bucket else {}, key or call.params.get("prefix")
    return Need(f"s3:{action}", target, own_tags, context, path, bucket=bucket)


def to_delete(call: Call, key: str, version: str | None, etag: str | None) -> Iterator[Need]:
    for action in s3_actions.to_delete(call, version, etag):
        yield _in_bucket(call, action, call.resource, key, version)


def to_see_headers(call: Call, reply: Reply) -> Iterator[tuple[str, Need]]:
    """Each header of the reply that S3 shows only to a caller with a further right."""
    version = call.params.get("versionId")
    for header in _TO_SEE.keys() & reply.headers.keys():
        action = s3_actions.for_version(_TO_SEE[header], version)
        yield header, _in_bucket(call, action, call.resource, call.params["Key"], version)


def _of_s3(call: Call) -> Iterator[Need]:
    """S3 tells anyone that a bucket is missing, so a call about such a one needs nothing."""
    bucket, key = backend.find_bucket(call.resource), call.params.get("Key")
    if call.operation == "ListBuckets":
        yield Need("s3:ListAllMyBuckets", JudgedResource("*", call.account))
    elif call.operation == "CreateBucket":
        for action in ("CreateBucket", *s3_actions.to_create_bucket(call)):
            yield _in_bucket(call, action, call.resource)
    elif bucket and key:
        yield from _of_object(call, bucket, key)
    elif bucket:
        yield _in_bucket(call, s3_actions.on_bucket(call), call.resource)


def _of_object(call: Call, bucket: Any, key: str) -> Iterator[Need]:
    version = call.params.get("versionId")
    is_read = call.method in ("GET", "HEAD") or call.operation == "SelectObjectContent"
    for action in s3_actions.on_object(call, bucket):
        if action == "PutObject":
            yield from _to_write(call, bucket, key)
        elif action in ("GetObject", "GetObjectVersion") and is_read:
            yield from _to_read(call, bucket, key, version)
        else:
            yield _in_bucket(call, action, bucket.name, key, version)
    name, key, version = source_named(call)
    if source := backend.find_bucket(name):
        yield from _to_read(call, source, key, version)
        if s3_actions.copied_tags(call):
            action = s3_actions.for_version("GetObjectTagging", version)
            yield _in_bucket(call, action, name, key, version)


def _to_write(call: Call, bucket: Any, key: str) -> Iterator[Need]:
    yield (need := _in_bucket(call, "PutObject", bucket.name, key))
    name = object_encryption.kms_key_name(call, bucket)
    if upload := backend.objects(bucket).uploads.get(call.params.get("uploadId", "")):
        name = upload.draft.encryption.get(object_encryption.KMS_KEY)
    yield from _on_object_key(call, need, name, _TO_WRITE if upload else _TO_WRITE[:1])


def _to_read(call: Call, bucket: Any, key: str, version: str | None) -> Iterator[Need]:
    action = s3_actions.for_version("GetObject", version)
    stored = backend.objects(bucket).find(key, version)
    if not stored or stored.is_delete_marker:
        # A caller that may list learns that an object is missing, even if it may not read it.
        listing = _in_bucket(call, "ListBucket", bucket.name)
        context = {**listing.context, "s3:prefix": key}
        yield replace(listing, context=context, path=key, intended=f"s3:{action}")
        return
    yield (need := _in_bucket(call, action, bucket.name, key, version))
    if call.method != "HEAD" or "x-amz-checksum-mode" in call.headers:
        name = stored.encryption.get(object_encryption.KMS_KEY)
        yield from _on_object_key(call, need, name, _TO_READ)


def _on_object_key(
    call: Call, need: Need, name: str | None, actions: tuple[str, ...]
) -> Iterator[Need]:
    bucket = need.bucket
    key = keyring.find_key(name or "", bucket.account_id, bucket.region_name)
    has_bucket_key = document(bucket, "encryption").findtext(".//BucketKeyEnabled") == "true"
    about = bucket.arn if has_bucket_key else need.target.arn
    return _through(need, call, key, actions, {"aws:s3:arn": str(about)})
