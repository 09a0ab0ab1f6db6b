"""What real AWS does and moto does not: one small rule for each fact, named in its docstring.

A call passes the files in the order of BOOKS, and reaches moto if no rule answers it. Rules may
import the modules beside this package. They reach moto only through `backend`.
"""

from functools import lru_cache

from setpoint.controller.local.sandbox.aws.backend import ask_moto, bridges
from setpoint.controller.local.sandbox.aws.call import Call, Reply
from setpoint.controller.local.sandbox.aws.rules import (
    accounts,
    encryption,
    keys,
    metrics,
    pod_identity,
    principals,
    regions,
    roles,
    stale,
    stale_keys,
    stale_roles,
    tags,
    traffic,
)
from setpoint.controller.local.sandbox.aws.rules.book import Rule
from setpoint.controller.local.sandbox.aws.rules.s3 import (
    acls,
    bucket_checks,
    bucket_settings,
    buckets,
    configurations,
    cors,
    deletes,
    downloads,
    listings,
    multipart,
    notifications,
    object_lock,
    object_tags,
    uploads,
)
from setpoint.controller.local.sandbox.aws.rules.sns import (
    envelope,
    publishing,
    subscriptions,
    topics,
)
from setpoint.controller.local.sandbox.aws.rules.sqs import move_tasks, queues, receiving, sending

BOOKS = (
    regions.book,
    traffic.book,
    accounts.book,
    principals.book,
    move_tasks.book,
    metrics.book,
    stale.book,
    stale_keys.book,
    keys.book,
    encryption.book,
    stale_roles.book,
    roles.book,
    pod_identity.book,
    buckets.book,
    tags.book,
    bucket_checks.book,
    acls.book,
    configurations.book,
    notifications.book,
    bucket_settings.book,
    cors.book,
    uploads.book,
    multipart.book,
    downloads.book,
    deletes.book,
    listings.book,
    object_tags.book,
    object_lock.book,
    queues.book,
    sending.book,
    receiving.book,
    subscriptions.book,
    topics.book,
    publishing.book,
    envelope.book,
)


@lru_cache(maxsize=1024)
def _chain(action: str) -> list[Rule]:
    return [*(rule for book in BOOKS for rule in book.about(action)), ask_moto]


def answer(call: Call) -> Reply:
    call.rules = iter(_chain(f"{call.service}:{call.operation}"))
    return call.proceed()


def install() -> None:
    """Makes moto's other services send, publish and put by these rules."""
    bridges.install(
        sending.send_for_service, publishing.publish_for_service, uploads.put_for_service
    )
