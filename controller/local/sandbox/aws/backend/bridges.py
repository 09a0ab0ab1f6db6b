"""Connects moto's other services to the stores.

EventBridge, CloudFormation, Firehose and others send, publish, put and get by calling moto's
backends directly. Those few methods are replaced, so that the data has one home.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from moto.s3.models import S3Backend
from moto.sns.models import Topic
from moto.sqs.models import SQSBackend

from setpoint.controller.local.sandbox.aws.backend.resources import objects
from setpoint.controller.local.sandbox.aws.backend.tuning import replace
from setpoint.controller.local.sandbox.aws.stores.objects import Version


def _as_motos_key(version: Version | None) -> Any:
    if version is None or version.is_delete_marker:
        return None
    facts = {"etag": version.etag, "size": len(version.data), "version_id": version.id}
    return SimpleNamespace(name=version.key, value=version.data, **facts)


def install(
    send: Callable[[Any, str, str | None], str],
    publish: Callable[[Any, str, str | None], str],
    put: Callable[[Any, str, bytes], Version],
) -> None:
    """Replaces the methods of moto's backends that move data.

    The callbacks take (queue, body, group), (topic, text, subject) and (bucket, key, data).
    """

    def send_message(
        self: Any, queue_name: str, message_body: str, group_id: str | None = None, **_: Any
    ) -> Any:
        return SimpleNamespace(id=send(self.get_queue(queue_name), message_body, group_id))

    def publish_to_topic(self: Any, message: str, subject: str | None = None, **_: Any) -> str:
        return publish(self, message, subject)

    def put_object(self: Any, bucket_name: str, key_name: str, value: Any, **_: Any) -> Any:
        data = value.encode() if isinstance(value, str) else value
        return _as_motos_key(put(self.get_bucket(bucket_name), key_name, data))

    def get_object(self: Any, bucket_name: str, key_name: str, version_id: Any = None) -> Any:
        return _as_motos_key(objects(self.get_bucket(bucket_name)).find(key_name, version_id))

    def list_objects(_: Any, bucket: Any, prefix: str | None, **__: Any) -> Any:
        found = map(objects(bucket).current, objects(bucket).keys(prefix or ""))
        return [_as_motos_key(version) for version in found if version], [], False, None

    replace(SQSBackend, "send_message", send_message)
    replace(Topic, "publish", publish_to_topic)
    replace(S3Backend, "put_object", put_object)
    replace(S3Backend, "get_object", get_object)
    replace(S3Backend, "list_objects", list_objects)
