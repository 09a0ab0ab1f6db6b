"""What an application does with a bucket's objects."""

import hashlib
import io
import json
from base64 import b64encode
from datetime import UTC, datetime, timedelta

import pytest

from tests.harness import web
from tests.local_aws.support import fixtures, grant, outcome, refusal, tag_list, unique

server, local = fixtures()
MIB = 2**20
TOMORROW = datetime.now(UTC).replace(microsecond=0) + timedelta(days=1)
OWN_KEY = {"SSECustomerAlgorithm": "AES256", "SSECustomerKey": "k" * 32}
SIGNED = {"Authorization": "AWS4-HMAC-SHA256 Credential=raw/20260101/us-east-1/s3/aws4_request"}


@pytest.fixture
def s3(local):
    return local.s3


@pytest.fixture
def file(local):
    """Names an object that does not exist yet, in a new bucket."""
    return {"Bucket": local.bucket(), "Key": "in/a b"}


def read(s3, file, **params):
    return s3.get_object(**file, **params)["Body"].read()


def set_versioning(s3, file, status):
    s3.put_bucket_versioning(Bucket=file["Bucket"], VersioningConfiguration={"Status": status})


@pytest.fixture
def events(local, file):
    """Returns the records of the bucket's events since it was last called."""
    url, arn = local.queue()
    local.allow(url, grant("s3", arn))
    kinds = [f"s3:Object{kind}:*" for kind in ("Created", "Removed", "Tagging", "Restore")]
    target = {"QueueConfigurations": [{"Id": "all", "QueueArn": arn, "Events": kinds}]}
    local.s3.put_bucket_notification_configuration(
        Bucket=file["Bucket"], NotificationConfiguration=target
    )
    assert [json.loads(one)["Event"] for one in local.received(url)] == ["s3:TestEvent"]
    return lambda: [one for text in local.received(url) for one in json.loads(text)["Records"]]


def test_an_uploads_event_is_whole(s3, file, events):
    s3.put_object(**file, Body=b"data")
    s3.put_object(**file, Body=b"data")
    record, later = events()
    assert record.keys() == {
        "eventVersion", "eventSource", "awsRegion", "eventTime", "eventName", "userIdentity",
        "requestParameters", "responseElements", "s3",
    }  # fmt: skip
    assert record["s3"]["bucket"].keys() == {"name", "arn", "ownerIdentity"}
    about = record["s3"]["object"]
    assert about.pop("sequencer") < later["s3"]["object"]["sequencer"]
    assert about == {"key": "in/a+b", "size": 4, "eTag": hashlib.md5(b"data").hexdigest()}


def test_each_operation_sends_one_event_of_its_own_name(s3, file, events):
    s3.upload_fileobj(io.BytesIO(bytes(9 * MIB)), *file.values())
    s3.copy_object(**file, CopySource=file, StorageClass="GLACIER")
    s3.restore_object(**file, RestoreRequest={"Days": 1})
    s3.put_object_tagging(**file, Tagging={"TagSet": tag_list(a="1")})
    s3.delete_object_tagging(**file)
    s3.delete_object(**file)
    assert [one["eventName"].removeprefix("Object") for one in events()] == [
        "Created:CompleteMultipartUpload", "Created:Copy", "Restore:Post", "Restore:Completed",
        "Tagging:Put", "Tagging:Delete", "Removed:Delete",
    ]  # fmt: skip


def test_an_event_names_a_version_only_while_versioning_is_on(s3, file, events):
    set_versioning(s3, file, "Enabled")
    version, marker = s3.put_object(**file)["VersionId"], s3.delete_object(**file)["VersionId"]
    s3.delete_object(**file, VersionId=marker)
    set_versioning(s3, file, "Suspended")
    assert "VersionId" not in s3.put_object(**file)
    assert [(one["eventName"], one["s3"]["object"].get("versionId")) for one in events()] == [
        ("ObjectCreated:Put", version),
        ("ObjectRemoved:DeleteMarkerCreated", marker),
        ("ObjectRemoved:Delete", marker),
        ("ObjectCreated:Put", None),
    ]


def test_an_event_reaches_a_topic_with_a_subject_and_event_bridge_with_its_own_shape(local, file):
    (url, queue), topic, bus = local.queue(), local.topic(), local.client("events")
    local.allow(url, grant("sns", queue))
    policy = json.dumps({"Statement": [grant("s3", topic)]})
    local.sns.set_topic_attributes(TopicArn=topic, AttributeName="Policy", AttributeValue=policy)
    to_topic = [{"TopicArn": topic, "Events": ["s3:ObjectCreated:*"]}]
    targets = {"TopicConfigurations": to_topic, "EventBridgeConfiguration": {}}
    local.s3.put_bucket_notification_configuration(
        Bucket=file["Bucket"], NotificationConfiguration=targets
    )
    local.subscribe(topic, "sqs", queue)
    bus.put_rule(Name="files", EventPattern=json.dumps({"source": ["aws.s3"]}))
    bus.put_targets(Rule="files", Targets=[{"Id": "queue", "Arn": queue}])
    local.s3.put_object(**file)
    envelope, event = map(json.loads, local.received(url))
    assert envelope["Subject"] == "Amazon S3 Notification"
    assert (event["detail-type"], event["detail"]["reason"]) == ("Object Created", "PutObject")
    assert event["detail"]["object"].keys() == {"key", "size", "etag", "sequencer"}


@pytest.mark.parametrize(
    ("params", "code"),
    [
        ({"ContentMD5": b64encode(bytes(16)).decode()}, "BadDigest"),
        ({"ContentMD5": "junk"}, "InvalidDigest"),
        ({"ChecksumSHA256": b64encode(bytes(32)).decode()}, "BadDigest"),
        ({"ChecksumCRC32": "junk!"}, "InvalidRequest"),
        ({"ACL": "public-read"}, "AccessControlListNotSupported"),
        ({"GrantRead": f"id={'a' * 64}"}, "AccessControlListNotSupported"),
        (OWN_KEY, "AccessDenied"),
        ({"SSEKMSKeyId": "alias/a"}, "InvalidArgument"),
        ({"StorageClass": "OUTPOSTS"}, "InvalidStorageClass"),
        ({"Metadata": {"a": "b" * 2048}}, "MetadataTooLarge"),
        ({"Key": "é" * 513}, "KeyTooLongError"),
        ({"Tagging": "a=1&a=2"}, "InvalidArgument"),
        ({"Tagging": "&".join(f"a{n}=1" for n in range(11))}, "BadRequest"),
        ({"ObjectLockLegalHoldStatus": "ON"}, "InvalidRequest"),
        ({"IfMatch": '"a"'}, "NoSuchKey"),
        ({"IfNoneMatch": '"a"'}, "NotImplemented"),
    ],
)
def test_a_bad_upload_is_refused_and_not_stored(s3, file, params, code):
    assert refusal(s3.put_object, **file | params, Body=b"data") == code
    assert s3.list_objects_v2(Bucket=file["Bucket"])["KeyCount"] == 0


def test_an_upload_without_a_checksum_gets_one_and_a_chunked_one_is_verified(local, file):
    def put(body, **headers):
        headers = SIGNED | {name.replace("_", "-"): value for name, value in headers.items()}
        return web.request("PUT", f"{local.url}/{file['Bucket']}/a", body=body, headers=headers)

    # The check values of the two CRCs, from their specifications.
    crc64, crc32c = (b64encode(bytes.fromhex(one)) for one in ("ae8b14860a799888", "e3069283"))
    assert put(b"123456789").headers["x-amz-checksum-crc64nvme"] == crc64.decode()
    chunked = {"x_amz_content_sha256": "STREAMING-UNSIGNED-PAYLOAD-TRAILER"}
    chunked |= {"x_amz_decoded_content_length": "9", "content_encoding": "aws-chunked"}
    body = b"4\r\n1234\r\n5\r\n56789\r\n0\r\nx-amz-checksum-crc32c:%s\r\n\r\n" % crc32c
    assert b"BadDigest" in put(body.replace(b"1234", b"4321"), **chunked).data
    assert b"IncompleteBody" in put(body[:12], **chunked).data
    assert put(body, **chunked).status == 200
    stored = local.s3.head_object(Bucket=file["Bucket"], Key="a", ChecksumMode="ENABLED")
    assert (stored["ContentLength"], stored["ChecksumCRC32C"]) == (9, crc32c.decode())
    assert "ContentEncoding" not in stored


def test_a_write_a_copy_and_a_delete_keep_to_their_conditions(s3, file):
    etag = s3.put_object(**file, Body=b"first", IfNoneMatch="*")["ETag"]
    s3.put_object(**(other := file | {"Key": "other"}), Body=b"other")
    for call, params in [
        (s3.put_object, {"IfNoneMatch": "*"}),
        (s3.put_object, {"IfMatch": '"wrong"'}),
        (s3.copy_object, {"CopySource": other, "IfNoneMatch": "*"}),
        (s3.copy_object, {"CopySource": other, "CopySourceIfMatch": etag}),
        (s3.delete_object, {"IfMatch": '"wrong"'}),
    ]:
        assert refusal(call, **file, **params) == "PreconditionFailed"
    entries = [{"Key": key, "ETag": etag} for key in (file["Key"], "other")]
    answer = s3.delete_objects(Bucket=file["Bucket"], Delete={"Objects": entries})
    assert [(one["Key"], one["Code"]) for one in answer["Errors"]] == [
        ("other", "PreconditionFailed")
    ]
    assert (refusal(s3.get_object, **file), read(s3, other)) == ("NoSuchKey", b"other")


def test_a_read_keeps_to_its_conditions(s3, file):
    etag = s3.put_object(**file, Body=b"a")["ETag"]
    modified = s3.head_object(**file)["LastModified"]
    before = modified - timedelta(seconds=1)
    assert refusal(s3.get_object, **file, IfNoneMatch=etag) == "304"
    assert refusal(s3.get_object, **file, IfModifiedSince=modified) == "304"
    assert refusal(s3.get_object, **file, IfUnmodifiedSince=before) == "PreconditionFailed"
    assert read(s3, file, IfMatch=etag, IfUnmodifiedSince=before) == b"a"


def test_a_range_is_cut_to_fit_and_a_malformed_one_ignored(s3, file):
    s3.put_object(**file, Body=b"01234")
    ranges = {"1-2": b"12", "3-": b"34", "-2": b"34", "3-99": b"34", "2-1": b"01234"}
    assert {text: read(s3, file, Range=f"bytes={text}") for text in ranges} == ranges
    assert refusal(s3.get_object, **file, Range="bytes=5-") == "InvalidRange"


def test_a_delete_marker_hides_a_key_and_has_no_data(s3, file):
    set_versioning(s3, file, "Enabled")
    version = s3.put_object(**file, Body=b"kept")["VersionId"]
    marker = s3.delete_object(**file)["VersionId"]
    assert refusal(s3.get_object, **file) == "NoSuchKey"
    assert refusal(s3.get_object, **file, VersionId=marker) == "MethodNotAllowed"
    assert refusal(s3.get_object, **file, VersionId="junk") == "InvalidArgument"
    assert refusal(s3.delete_bucket, Bucket=file["Bucket"]) == "BucketNotEmpty"
    assert read(s3, file, VersionId=version) == b"kept"
    listed = s3.list_object_versions(Bucket=file["Bucket"])
    assert (listed["KeyMarker"], listed["VersionIdMarker"]) == ("", "")
    [entry], [hiding] = listed["Versions"], listed["DeleteMarkers"]
    assert (entry["IsLatest"], hiding["IsLatest"], entry["Owner"]) == (False, True, hiding["Owner"])
    s3.delete_object(**file, VersionId=marker)
    assert read(s3, file) == b"kept"


@pytest.mark.parametrize(
    ("operation", "entries"),
    [
        ("list_objects", "Contents"),
        ("list_objects_v2", "Contents"),
        ("list_object_versions", "Versions"),
        ("list_multipart_uploads", "Uploads"),
    ],
)
def test_pages_of_one_list_each_key_and_common_prefix_once(s3, file, operation, entries):
    for key in ("p/a+ é", "p/b/1", "p/b/2", "p/c", "p/d/1", "q"):
        s3.put_object(**file | {"Key": key})
        s3.create_multipart_upload(**file | {"Key": key})
    asked = {"Bucket": file["Bucket"], "Prefix": "p/", "Delimiter": "/"}
    pages = s3.get_paginator(operation).paginate(**asked, PaginationConfig={"PageSize": 1})
    found = pages.search(f"[{entries}[].Key, CommonPrefixes[].Prefix][]")
    assert list(filter(None, found)) == ["p/a+ é", "p/b/", "p/c", "p/d/"]


def test_a_copy_takes_metadata_and_tags_along_unless_told_otherwise(s3, file):
    s3.put_object(**file, Metadata={"a": "1"}, ContentType="text/csv", Tagging="t=1")
    copy = file | {"Key": "copy"}

    def copied(**params):
        s3.copy_object(**copy, CopySource=file, Metadata={"b": "2"}, Tagging="u=2", **params)
        head = s3.head_object(**copy)
        return head["Metadata"], head["ContentType"], s3.get_object_tagging(**copy)["TagSet"]

    assert copied() == ({"a": "1"}, "text/csv", tag_list(t="1"))
    replaced = copied(MetadataDirective="REPLACE", TaggingDirective="REPLACE")
    assert replaced == ({"b": "2"}, "binary/octet-stream", tag_list(u="2"))
    assert refusal(s3.copy_object, **file, CopySource=file) == "InvalidRequest"


def test_an_upload_is_completed_only_with_its_own_parts_in_order(s3, file):
    upload = file | {"UploadId": s3.create_multipart_upload(**file)["UploadId"]}
    one, two, three = (
        {"PartNumber": n, "ETag": s3.upload_part(**upload, PartNumber=n, Body=data)["ETag"]}
        for n, data in enumerate([bytes(5 * MIB), b"small", b"last"], 1)
    )

    def complete(*parts):
        return outcome(s3.complete_multipart_upload, **upload, MultipartUpload={"Parts": parts})

    assert complete(three, one) == "InvalidPartOrder"
    assert complete(one, two | {"ETag": three["ETag"]}) == "InvalidPart"
    assert complete(one, two, three) == "EntityTooSmall"
    digests = hashlib.md5(bytes(5 * MIB)).digest() + hashlib.md5(b"last").digest()
    assert complete(one, three)["ETag"] == f'"{hashlib.md5(digests).hexdigest()}-2"'
    assert (complete(one, three), read(s3, file, PartNumber=2)) == ("NoSuchUpload", b"last")


def test_an_upload_with_a_checksum_needs_it_for_each_part(s3, file):
    started = s3.create_multipart_upload(**file, ChecksumAlgorithm="SHA256")
    upload = file | {"UploadId": started["UploadId"]}
    assert refusal(s3.upload_part, **upload, PartNumber=1, Body=b"a") == "InvalidRequest"
    sent = s3.upload_part(**upload, PartNumber=1, Body=b"a", ChecksumAlgorithm="SHA256")
    part, complete = {"PartNumber": 1, "ETag": sent["ETag"]}, s3.complete_multipart_upload
    assert refusal(complete, **upload, MultipartUpload={"Parts": [part]}) == "InvalidRequest"
    part["ChecksumSHA256"] = sent["ChecksumSHA256"]
    whole = b64encode(hashlib.sha256(hashlib.sha256(b"a").digest()).digest()).decode()
    assert complete(**upload, MultipartUpload={"Parts": [part]})["ChecksumSHA256"] == f"{whole}-1"


def test_a_conditional_upload_conflicts_with_a_write_since_its_start(s3, file):
    upload = file | {"UploadId": s3.create_multipart_upload(**file)["UploadId"]}
    parts = [{"PartNumber": 1, "ETag": s3.upload_part(**upload, PartNumber=1, Body=b"a")["ETag"]}]
    asked = upload | {"MultipartUpload": {"Parts": parts}, "IfMatch": s3.put_object(**file)["ETag"]}
    assert refusal(s3.complete_multipart_upload, **asked) == "ConditionalRequestConflict"


def test_an_archived_object_is_unreadable_until_restored(s3, file):
    s3.put_object(**file, Body=b"old", StorageClass="DEEP_ARCHIVE")
    assert refusal(s3.get_object, **file) == "InvalidObjectState"
    s3.restore_object(**file, RestoreRequest={"Days": 1})
    assert read(s3, file) == b"old"


def test_a_customers_key_must_come_with_each_read(s3, file):
    rule = {"BlockedEncryptionTypes": {"EncryptionType": ["NONE"]}}
    s3.put_bucket_encryption(
        Bucket=file["Bucket"], ServerSideEncryptionConfiguration={"Rules": [rule]}
    )
    etag = s3.put_object(**file, Body=b"a", **OWN_KEY)["ETag"]
    assert hashlib.md5(b"a").hexdigest() not in etag
    assert refusal(s3.get_object, **file) == "InvalidRequest"
    assert (
        refusal(s3.get_object, **file, **OWN_KEY | {"SSECustomerKey": "x" * 32}) == "AccessDenied"
    )
    assert read(s3, file, **OWN_KEY) == b"a"


@pytest.mark.parametrize(("mode", "bypassed"), [("GOVERNANCE", {}), ("COMPLIANCE", "AccessDenied")])
def test_a_retention_is_shortened_only_by_a_bypass_of_governance(s3, mode, bypassed):
    file = {"Bucket": unique(), "Key": "a"}
    s3.create_bucket(Bucket=file["Bucket"], ObjectLockEnabledForBucket=True)
    put = s3.put_object(**file, ObjectLockMode=mode, ObjectLockRetainUntilDate=TOMORROW)
    assert refusal(s3.delete_object, **file, VersionId=put["VersionId"]) == "AccessDenied"
    shorter = {"Retention": {"Mode": mode, "RetainUntilDate": TOMORROW - timedelta(hours=1)}}
    assert refusal(s3.put_object_retention, **file, **shorter) == "AccessDenied"
    found = outcome(s3.put_object_retention, **file, **shorter, BypassGovernanceRetention=True)
    assert found == bypassed


def test_an_object_shows_when_a_lifecycle_rule_would_expire_it(s3, file):
    rule = {"ID": "soon", "Status": "Enabled", "Filter": {"Prefix": "in/"}}
    rules = {"Rules": [rule | {"Expiration": {"Date": datetime(2099, 1, 1, tzinfo=UTC)}}]}
    s3.put_bucket_lifecycle_configuration(Bucket=file["Bucket"], LifecycleConfiguration=rules)
    expiry = 'expiry-date="Thu, 01 Jan 2099 00:00:00 GMT", rule-id="soon"'
    assert s3.put_object(**file)["Expiration"] == expiry
    assert "Expiration" not in s3.put_object(**file | {"Key": "out/a"})


def test_motos_other_services_share_the_objects(local, file):
    local.s3.put_object(**file, Body=b'{"n": 1}')
    formats = {"InputSerialization": {"JSON": {}}, "OutputSerialization": {"JSON": {}}}
    query = {"Expression": "SELECT * FROM S3Object", "ExpressionType": "SQL"}
    stream = local.s3.select_object_content(**file, **query, **formats)["Payload"]
    assert json.loads(next(iter(stream))["Records"]["Payload"]) == {"n": 1}
    firehose, role = local.client("firehose"), "arn:aws:iam::123456789012:role/firehose"
    place = {"BucketARN": f"arn:aws:s3:::{file['Bucket']}", "RoleARN": role, "Prefix": "results/"}
    firehose.create_delivery_stream(
        DeliveryStreamName="logs", ExtendedS3DestinationConfiguration=place
    )
    firehose.put_record(DeliveryStreamName="logs", Record={"Data": b"line"})
    assert local.s3.list_objects_v2(Bucket=file["Bucket"], Prefix="results/")["KeyCount"] == 1
