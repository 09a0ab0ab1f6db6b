"""A bucket's lifecycle rules and its minimum size for transitions, which share one document."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from setpoint.crds.base import Json
from setpoint.crds.status import Stalled
from setpoint.providers.aws.resource import AwsResource
from setpoint.providers.aws.s3 import shapes
from setpoint.providers.aws.s3.setting import BucketSetting, same_in_any_order
from setpoint.providers.aws.s3.shapes import Field, Shape, listed, nested
from setpoint.providers.errors import Lagging, Permanent
from setpoint.providers.policy.preflight.refusal import Refusal
from setpoint.providers.setting import LEAVE
from setpoint.providers.state import Desired, Risk, Step

_MINIMUM_SIZE = "TransitionDefaultMinimumObjectSize"
_DATE = Field(
    "Date",
    lambda day: datetime.fromisoformat(day).replace(tzinfo=UTC),
    lambda moment: moment.astimezone(UTC).date().isoformat(),
)
_NONCURRENT: Shape = {
    "noncurrentDays": "NoncurrentDays",
    "newerNoncurrentVersions": "NewerNoncurrentVersions",
    "storageClass": "StorageClass",
}
_RULE: Shape = {
    "id": "ID",
    "status": shapes.RULE_STATUS,
    "transitions": listed(
        "Transitions", {"days": "Days", "date": _DATE, "storageClass": "StorageClass"}
    ),
    "expiration": nested(
        "Expiration",
        {
            "days": "Days",
            "date": _DATE,
            "expiredObjectDeleteMarker": Field(
                "ExpiredObjectDeleteMarker", decode=lambda on: on or None
            ),
        },
    ),
    "noncurrentVersionTransitions": listed("NoncurrentVersionTransitions", _NONCURRENT),
    "noncurrentVersionExpiration": nested("NoncurrentVersionExpiration", _NONCURRENT),
    "abortIncompleteMultipartUploadDays": shapes.wrapped(
        "AbortIncompleteMultipartUpload", "DaysAfterInitiation"
    ),
}
# Each list of moves, the deletion that follows them, and the field that counts their days.
_TIMELINES = (
    ("transitions", "expiration", "days"),
    ("noncurrentVersionTransitions", "noncurrentVersionExpiration", "noncurrentDays"),
)


def _time_of(move: Json) -> tuple[str, int, str]:
    """Orders transitions by time. The storage class settles a tie, so that equal sets are equal."""
    days = move.get("days") or move.get("noncurrentDays", 0)
    return move.get("date", ""), days, move.get("storageClass", "")


def _decode_rule(document: Json) -> Json:
    rule = shapes.decode(_RULE, document) | shapes.decode_filter(document)
    for moves in rule.keys() & {"transitions", "noncurrentVersionTransitions"}:
        rule[moves].sort(key=_time_of)
    return rule


def _deletions(rules: list[Json]) -> list[Any]:
    """Returns the actions of the enabled rules that delete data, each with its rule's filter."""
    return [
        (rule.get("filter"), action, rule[action])
        for rule in rules
        for action in ("expiration", "noncurrentVersionExpiration")
        if action in rule
        and "status" not in rule
        and "expiredObjectDeleteMarker" not in rule[action]
    ]


def _refused_timeline(
    index: int, rule: Json, moving: str, deleting: str, days: str
) -> Iterator[Refusal]:
    """Yields what S3 refuses in the order of one rule's moves and their deletion."""
    moves, deletion = rule.get(moving, []), rule.get(deleting, {})
    if len({move["storageClass"] for move in moves}) < len(moves):
        message = "two of these have the same storageClass: keep one"
        yield Refusal((index, moving), message, ask_aws=True)
    units = {unit for action in (*moves, deletion) for unit in (days, "date") if unit in action}
    if len(units) > 1:
        message = "S3 takes no mix of days and dates in one rule: use one of the two"
        yield Refusal((index, moving), message, ask_aws=True)
    for unit in units & deletion.keys():
        if any(unit in move and move[unit] >= deletion[unit] for move in moves):
            message = f"must be later than each of the rule's {moving}"
            yield Refusal((index, deleting, unit), message, ask_aws=unit != "days")


class _LifecycleDocument(BucketSetting):
    exposes = ()
    actions = ("s3:GetLifecycleConfiguration", "s3:PutLifecycleConfiguration")
    get, put = "GetBucketLifecycleConfiguration", "PutBucketLifecycleConfiguration"
    parameter = "LifecycleConfiguration"
    absent = ("NoSuchLifecycleConfiguration",)


class LifecycleRules(_LifecycleDocument):
    name = "lifecycleRules"
    default: Any = []
    delete = "DeleteBucketLifecycle"

    def encode(self, value: Any) -> Json:
        return {
            "Rules": [
                {"Status": "Enabled"} | shapes.encode(_RULE, rule) | shapes.encode_filter(rule)
                for rule in value
            ]
        }

    def decode(self, document: Json) -> Any:
        return [_decode_rule(rule) for rule in document.get("Rules", ())]

    def same(self, goal: Any, observed: Any) -> bool:
        return same_in_any_order(goal, observed)

    def risk(self, old: Any, new: Any) -> Risk | None:
        before = _deletions(old)
        return (
            Risk.LOSES_DATA if any(deletion not in before for deletion in _deletions(new)) else None
        )

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        # Without the versioning that is meant to go with it, an expiry is final.
        versioning = steps.get("versioning")
        coming = versioning and (versioning.new or versioning.error)
        return ("versioning",) if steps[self.name].risk and coming else ()

    async def put_parameters(
        self, resource: AwsResource, value: Any, written: Mapping[str, Any]
    ) -> Json:
        current = await self.fetch(resource)
        kept = {_MINIMUM_SIZE: current[_MINIMUM_SIZE]} if _MINIMUM_SIZE in current else {}
        # What we just wrote is surer than a read, unless we have deleted the document since.
        if MINIMUM_SIZE.name in written and written.get(self.name) != []:
            kept = MINIMUM_SIZE.encode(written[MINIMUM_SIZE.name])
        return {self.parameter: self.encode(value)} | kept

    def refusals(self, value: Any, spec: Json, name: str) -> Iterator[Refusal]:
        for index, rule in enumerate(value):
            others = (
                action for key, action in rule.items() if key not in ("id", "status", "filter")
            )
            if not any(
                action and action != {"expiredObjectDeleteMarker": False} for action in others
            ):
                message = "with expiredObjectDeleteMarker: false this rule does nothing: remove it"
                yield Refusal((index,), message)
            sizes = rule.get("filter", {})
            above, below = (
                sizes.get("objectSizeGreaterThanBytes"),
                sizes.get("objectSizeLessThanBytes"),
            )
            if above is not None and below is not None and above >= below:
                message = "no object has such a size: make objectSizeLessThanBytes the larger"
                yield Refusal((index, "filter"), message, ask_aws=True)
            for fields in _TIMELINES:
                yield from _refused_timeline(index, rule, *fields)


class MinimumSize(_LifecycleDocument):
    """The least size of an object that lifecycle rules move.

    It exists only while there are rules, and a Put of it must send them too.
    """

    name = "transitionDefaultMinimumObjectSize"
    default = "all_storage_classes_128K"

    def encode(self, value: Any) -> Json:
        return {_MINIMUM_SIZE: value}

    def decode(self, document: Json) -> Any:
        return document.get(_MINIMUM_SIZE, self.default)

    def reads(self, desired: Desired) -> tuple[str, ...]:
        return (self.name, RULES.name) if super().reads(desired) else ()

    def goal(self, desired: Desired, observed: Mapping[str, Any]) -> Any:
        rules = RULES.goal(desired, observed)
        if rules is LEAVE:
            rules = desired.pending_writes.get(RULES.name, observed[RULES.name])
        if rules:
            return super().goal(desired, observed)
        if desired.settings.get(self.name, self.default) != self.default:
            message = "The bucket has no lifecycle rules to keep it with. Add some, or remove it."
            raise Permanent(Stalled.INVALID_SPEC, message)
        return LEAVE

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        return (RULES.name,)

    async def put_parameters(
        self, resource: AwsResource, value: Any, written: Mapping[str, Any]
    ) -> Json:
        if RULES.name in written:  # It is surer than a read, which may lag.
            rules = RULES.encode(written[RULES.name])["Rules"]
        else:
            rules = (await self.fetch(resource)).get("Rules")
        if not rules:
            raise Lagging("S3 does not show the lifecycle rules yet.")
        return {self.parameter: {"Rules": rules}} | self.encode(value)


RULES, MINIMUM_SIZE = LifecycleRules(), MinimumSize()
