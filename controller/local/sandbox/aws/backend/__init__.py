"""moto, in this process. No other package of the local AWS imports it, or uses its private parts.

`resources` finds what moto holds, `dispatch` hands it a call, `tuning` and `bridges` replace parts
of it, and `snapshot` copies its state. moto holds the resources, and `stores` their contents.
"""

from moto.moto_api._internal import mock_random
from moto.utilities.utils import get_partition

from setpoint.controller.local.sandbox.aws.backend.dispatch import ask_moto
from setpoint.controller.local.sandbox.aws.backend.identities import (
    account_of,
    aws_managed_policy,
    caller_of,
    iam,
    is_iam_loaded,
    issued_secret,
    role_of,
)
from setpoint.controller.local.sandbox.aws.backend.resources import (
    EVENT_NAMES,
    arn,
    bucket_named,
    bucket_of,
    bucket_tags,
    eks,
    find_bucket,
    find_queue,
    find_subscription,
    find_topic,
    kept,
    kms,
    messages,
    objects,
    queue_of,
    s3,
    set_bucket_tags,
    sns,
    sns_of_all_accounts,
    sources_of,
    split_arn,
    sqs,
    subscribe,
    subscriptions_of,
    to_default_event_bus,
    topic_of,
    topic_tags,
)

__all__ = [
    "EVENT_NAMES", "account_of", "arn", "ask_moto", "aws_managed_policy", "bucket_named",
    "bucket_of", "bucket_tags", "caller_of", "eks", "find_bucket", "find_queue",
    "find_subscription", "find_topic", "get_partition", "iam", "is_iam_loaded", "issued_secret",
    "kept", "kms", "messages", "mock_random", "objects", "queue_of", "role_of", "s3",
    "set_bucket_tags", "sns", "sns_of_all_accounts", "sources_of", "split_arn", "sqs", "subscribe",
    "subscriptions_of", "to_default_event_bus", "topic_of", "topic_tags",
]  # fmt: skip
