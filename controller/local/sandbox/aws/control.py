"""The `/_sandbox/` routes by which a test does what no AWS call can. `service` serves them."""

from collections.abc import Callable
from typing import Any

from setpoint.controller.local.sandbox.aws import backend, keyring
from setpoint.controller.local.sandbox.aws.rules import tags
from setpoint.controller.local.sandbox.aws.rules.s3 import object_encryption, object_lock
from setpoint.controller.local.sandbox.aws.rules.sns import subscriptions
from setpoint.controller.local.sandbox.aws.settings import DEFAULTS, State
from setpoint.controller.local.sandbox.aws.stores.objects import Version

PREFIX = "/_sandbox/"
MAX_FILL = 200_000
Json = dict[str, Any]


def _field(request: Json, name: str, kind: type, default: Any = None) -> Any:
    value = request.get(name, default)
    if type(value) is not kind:
        raise ValueError(f"{name} must be given, as {kind.__name__}")
    return value


def _bucket(request: Json) -> Any:
    if bucket := backend.find_bucket(_field(request, "bucket", str)):
        return bucket
    raise LookupError(f"there is no bucket {request['bucket']!r}")


def _ready(*_: object) -> Json:
    """Answers 200 once it serves."""
    return {"ready": True}


def _config(state: State, request: Json) -> Json:
    """Merges the body into the settings, and returns them all."""
    state.configure(request)
    return state.settings


def _reset(state: State, _: Json) -> Json:
    """Puts the settings back, and ends stale reads and cool-downs. Resources stay."""
    state.memories.clear()
    return _config(state, DEFAULTS)


def _confirm(state: State, request: Json) -> Json:
    """Confirms the pending subscription `subscriptionArn`."""
    subscriptions.drop_expired(state)
    subscription = backend.find_subscription(_field(request, "subscriptionArn", str))
    if not subscription:
        raise LookupError(f"there is no subscription {request['subscriptionArn']!r}")
    subscriptions.confirm(subscription)
    return {}


def _fill(_: State, request: Json) -> Json:
    """Adds `count` entries, up to 200,000, to `bucket`.

    They get its default retention, and cause no event. `versions: true` turns versioning on, and
    gives each key two versions and a delete marker.
    """
    bucket, count = _bucket(request), _field(request, "count", int)
    if not 0 <= count <= MAX_FILL:
        raise ValueError(f"count must be between 0 and {MAX_FILL}")
    versions = _field(request, "versions", bool, False)
    if versions:
        bucket.versioning_status = "Enabled"
    store, retention = backend.objects(bucket), object_lock.default_retention(bucket)
    first, etag = len(store), object_encryption.etag(b"x", {})
    for index in range(count):
        key = f"fill/{first + (index // 3 if versions else index):08}"
        if versions and index % 3 == 2:
            store.add(Version(key, is_delete_marker=True), versioned=True)
        else:
            store.add(Version(key, b"x", etag, retention=retention), bucket.is_versioned)
    return {"count": count}


def _abac(_: State, request: Json) -> Json:
    """Sets ABAC on `bucket` to `enabled` (true by default), as PutBucketAbac does."""
    tags.set_abac(_bucket(request), _field(request, "enabled", bool, True))
    return {}


def _system_tags(_: State, request: Json) -> Json:
    """Adds `tags` that start with `aws:` to `bucket`, as CloudFormation does."""
    bucket, added = _bucket(request), _field(request, "tags", dict)
    if not all(key.startswith("aws:") and isinstance(value, str) for key, value in added.items()):
        raise ValueError("tags must map keys that start with aws: to strings")
    backend.set_bucket_tags(bucket, backend.bucket_tags(bucket) | added)
    return {}


def _outside_keys(_: State, request: Json) -> Json:
    """Takes the KMS keys in `names` to be made elsewhere.

    They need not exist, and admit every sender. `setpoint dev` sends those that the manifests name.
    """
    added = set(map(str, _field(request, "names", list))) - keyring.outside_keys
    keyring.outside_keys.update(added)
    return {"added": sorted(added)}


ROUTES: dict[tuple[str, str], Callable[[State, Json], Json]] = {
    ("GET", "ready"): _ready,
    ("POST", "config"): _config,
    ("POST", "reset"): _reset,
    ("POST", "confirm"): _confirm,
    ("POST", "fill"): _fill,
    ("POST", "abac"): _abac,
    ("POST", "system-tags"): _system_tags,
    ("POST", "outside-keys"): _outside_keys,
}
FOR_TESTS = {name for _, name in ROUTES} - {"ready", "outside-keys"}
"""The routes whose effects a restore undoes."""
