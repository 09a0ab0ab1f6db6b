"""The lists of named configurations. S3 lists each in pages, and writes one entry at a time."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

from setpoint.crds.base import Json
from setpoint.providers.aws.resource import AwsResource
from setpoint.providers.aws.s3 import shapes
from setpoint.providers.aws.s3.setting import NOT_OFFERED, not_served
from setpoint.providers.aws.s3.shapes import Field, Shape
from setpoint.providers.errors import Permanent, ProviderError
from setpoint.providers.policy.exposure.facts import Fact, Names
from setpoint.providers.policy.exposure.resources import customer_key_in, resources_in
from setpoint.providers.policy.preflight.refusal import Refusal
from setpoint.providers.setting import Setting
from setpoint.providers.state import Desired, Risk

_NO_SUCH_ENTRY = "NoSuchConfiguration"
_UNUSED_ID = "setpoint-checks-that-no-entry-has-this-id"


def _by_id(entries: list[Json]) -> dict[str, Json]:
    return {entry["id"]: entry for entry in entries}


class Configurations(Setting[AwsResource]):
    """A list of named configurations, whose normal form is sorted by id.

    A write that is cut short leaves a list like any other, so the next pass finishes it.
    """

    default: Any = []

    def __init__(self, name: str, noun: str) -> None:
        """`noun` is what the names of its operations and IAM actions share."""
        self.name, self._noun = name, noun
        self._list = f"ListBucket{noun}s"
        self.actions = (f"s3:Get{noun}", f"s3:Put{noun}")

    @abstractmethod
    def encode_entry(self, entry: Json) -> Json: ...

    @abstractmethod
    def decode_entry(self, document: Json) -> Json: ...

    def encode(self, value: Any) -> list[Json]:
        return [self.encode_entry(entry) for entry in value]

    def decode(self, document: list[Json]) -> Any:
        entries = _by_id([self.decode_entry(entry) for entry in document])
        return [entries[name] for name in sorted(entries)]

    async def fetch(self, resource: AwsResource) -> Any:
        async def every_page() -> list[Json]:
            target = resource.target
            entries = resource.session.pages(
                "s3",
                target.region,
                self._list,
                f"{self._noun}List",
                Bucket=target.name,
                ExpectedBucketOwner=target.account_id,
            )
            return [entry async for entry in entries]

        try:
            return await resource.read_once(self._list, every_page)
        except ProviderError as error:
            if error.code not in NOT_OFFERED:
                raise
            return []

    async def write(self, resource: AwsResource, value: Any, written: Mapping[str, Any]) -> None:
        goal, read = _by_id(value), _by_id(await self.read(resource))
        # The read may lag behind our last write, so an entry is right only if both agree.
        last = _by_id(written[self.name]) if self.name in written else read
        surplus = sorted((read.keys() | last.keys()) - goal.keys())
        wrong = [name for name in goal if not read.get(name) == last.get(name) == goal[name]]
        await self._check_served(resource)
        for name in surplus:  # These go first, to make room under S3's limit.
            await self._change(resource, "Delete", name)
        # If nothing seems to differ, the engine knows of a write whose outcome is uncertain.
        for name in wrong if wrong or surplus else goal:
            await self._change(resource, "Put", name, **{self._noun: self.encode_entry(goal[name])})

    async def _check_served(self, resource: AwsResource) -> None:
        """Raises unless the endpoint knows this kind of configuration.

        An endpoint that does not know these calls may take their Delete for DeleteBucket, as moto
        does. One that knows them answers a Get of a missing entry as S3 does.
        """
        try:
            await resource.call(f"GetBucket{self._noun}", Id=_UNUSED_ID)
        except Permanent as error:
            if error.code == _NO_SUCH_ENTRY:
                return
            if not error.code.startswith("NoSuch"):
                raise
        raise not_served(self.name)

    async def _change(self, resource: AwsResource, verb: str, name: str, **document: Json) -> None:
        try:
            await resource.change(self._list, f"{verb}Bucket{self._noun}", Id=name, **document)
        except ProviderError as error:
            if error.code != _NO_SUCH_ENTRY:
                raise error.about(name) from None


def _filtered(entry: Json) -> Json:
    """Returns an entry's filter in S3's shape.

    Unlike a lifecycle rule, these have no filter at all where they take every object.
    """
    document = shapes.encode_filter(entry)
    return {} if document == shapes.encode_filter({}) else document


class IntelligentTiering(Configurations):
    exposes = ()
    _SHAPE: Shape = {
        "id": "Id",
        "status": shapes.RULE_STATUS,
        "tierings": shapes.listed("Tierings", {"accessTier": "AccessTier", "days": "Days"}),
    }

    def encode_entry(self, entry: Json) -> Json:
        return {"Status": "Enabled"} | shapes.encode(self._SHAPE, entry) | _filtered(entry)

    def decode_entry(self, document: Json) -> Json:
        entry = shapes.decode(self._SHAPE, document) | shapes.decode_filter(document)
        entry.get("tierings", []).sort(key=lambda tiering: tiering["accessTier"])
        return entry


class Metrics(Configurations):
    exposes = ()

    def encode_entry(self, entry: Json) -> Json:
        return {"Id": entry["id"]} | _filtered(entry)

    def decode_entry(self, document: Json) -> Json:
        return {"id": document["Id"]} | shapes.decode_filter(document)


class Reports(Configurations):
    """Configurations that have S3 write reports into a bucket."""

    exposes = (Names,)
    destination: str
    """The field of an entry that names that bucket."""

    def destinations(self, value: list[Json]) -> set[str]:
        return {e[self.destination]["bucketARN"] for e in value if self.destination in e}

    def risk(self, old: Any, new: Any) -> Risk | None:
        return Risk.OPENS_ACCESS if self.destinations(new) - self.destinations(old) else None

    def refusals_between(self, goal: Any, desired: Desired) -> Iterator[Refusal]:
        region = desired.target.region
        for bucket in desired.targets_of(self.name, "bucketRef"):
            if bucket.region != region:
                message = f"{bucket.label} is in {bucket.region}: name one in {region}"
                yield Refusal(bucket.path, message)

    def exposure(self, value: Any) -> Iterator[Fact]:
        for index, entry in enumerate(value):
            path, destination = (index, self.destination), entry.get(self.destination, {})
            yield from resources_in(path, destination, "bucketARN")
            yield from customer_key_in((*path, "encryption"), destination.get("encryption", {}))


def _to_bucket(shape: Shape) -> Field:
    return Field(
        "Destination",
        lambda value: {"S3BucketDestination": {"Format": "CSV"} | shapes.encode(shape, value)},
        lambda document: shapes.decode(shape, document["S3BucketDestination"]),
    )


def _encode_cipher(value: Json) -> Json:
    return {"SSEKMS": {"KeyId": value["kmsKeyID"]}} if "kmsKeyID" in value else {"SSES3": {}}


def _decode_cipher(document: Json) -> Json:
    if "SSEKMS" in document:
        return {"algorithm": "aws:kms", "kmsKeyID": document["SSEKMS"]["KeyId"]}
    return {"algorithm": "AES256"} if "SSES3" in document else {}


class Inventory(Reports):
    destination = "destination"
    _SHAPE: Shape = {
        "id": "Id",
        "enabled": shapes.unless(True, "IsEnabled"),
        "frequency": shapes.wrapped("Schedule", "Frequency"),
        "filter": shapes.nested("Filter", {"prefix": shapes.PREFIX}),
        "includedObjectVersions": shapes.unless("Current", "IncludedObjectVersions"),
        "optionalFields": shapes.unordered("OptionalFields"),
        "destination": _to_bucket(
            {
                "bucketARN": "Bucket",
                "accountID": shapes.unless("", "AccountId"),
                "prefix": shapes.PREFIX,
                "format": shapes.unless("CSV", "Format"),
                "encryption": Field("Encryption", _encode_cipher, _decode_cipher),
            }
        ),
    }

    def encode_entry(self, entry: Json) -> Json:
        defaults = {"IsEnabled": True, "IncludedObjectVersions": "Current"}
        return defaults | shapes.encode(self._SHAPE, entry)

    def decode_entry(self, document: Json) -> Json:
        return shapes.decode(self._SHAPE, document)


class Analytics(Reports):
    destination = "dataExport"
    _EXPORT: Shape = {
        "dataExport": _to_bucket(
            {
                "bucketARN": "Bucket",
                "accountID": shapes.unless("", "BucketAccountId"),
                "prefix": shapes.PREFIX,
            }
        )
    }

    def encode_entry(self, entry: Json) -> Json:
        export = shapes.encode(self._EXPORT, entry)
        analysis = export and {"DataExport": {"OutputSchemaVersion": "V_1"} | export}
        return {"Id": entry["id"], "StorageClassAnalysis": analysis} | _filtered(entry)

    def decode_entry(self, document: Json) -> Json:
        export = document.get("StorageClassAnalysis", {}).get("DataExport", {})
        entry = {"id": document["Id"]} | shapes.decode_filter(document)
        return entry | shapes.decode(self._EXPORT, export)


INTELLIGENT_TIERING = IntelligentTiering("intelligentTiering", "IntelligentTieringConfiguration")
METRICS = Metrics("metrics", "MetricsConfiguration")
INVENTORY = Inventory("inventory", "InventoryConfiguration")
ANALYTICS = Analytics("analytics", "AnalyticsConfiguration")
