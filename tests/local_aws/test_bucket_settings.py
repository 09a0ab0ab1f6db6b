"""Bucket settings in the local AWS read back whole, and bad ones are refused."""

import json
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from botocore.config import Config

from tests.local_aws.support import (
    CONFIG,
    OTHER_ACCOUNT,
    REGION,
    document,
    fixtures,
    outcome,
    refusal,
    session,
    tag_list,
    unique,
)

server, local = fixtures()
TARGET = "settings-target"
# The name in each setting's operations, and the parameter that carries its document.
SETTINGS = {
    "accelerate": ("bucket_accelerate_configuration", "AccelerateConfiguration"),
    "cors": ("bucket_cors", "CORSConfiguration"),
    "encryption": ("bucket_encryption", "ServerSideEncryptionConfiguration"),
    "lifecycle": ("bucket_lifecycle_configuration", "LifecycleConfiguration"),
    "lock": ("object_lock_configuration", "ObjectLockConfiguration"),
    "logging": ("bucket_logging", "BucketLoggingStatus"),
    "notification": ("bucket_notification_configuration", "NotificationConfiguration"),
    "ownership": ("bucket_ownership_controls", "OwnershipControls"),
    "block": ("public_access_block", "PublicAccessBlockConfiguration"),
    "replication": ("bucket_replication", "ReplicationConfiguration"),
    "versioning": ("bucket_versioning", "VersioningConfiguration"),
    "website": ("bucket_website", "WebsiteConfiguration"),
}
ON = {"Status": "Enabled"}
EXPIRE = {"ID": "a", **ON, "Filter": {}, "Expiration": {"Days": 9}}
FULL_RULE = EXPIRE | {
    "Filter": {"And": {"Prefix": " a&", "Tags": tag_list(a="1"), "ObjectSizeGreaterThan": 1}},
    "Transitions": [{"Days": 0, "StorageClass": "GLACIER"}],
    "NoncurrentVersionExpiration": {"NoncurrentDays": 3, "NewerNoncurrentVersions": 2},
}
DATED_RULE = EXPIRE | {"ID": "b", "Expiration": {"Date": datetime(2040, 1, 1, tzinfo=UTC)}}
CORS = {"AllowedOrigins": ["*"], "AllowedMethods": ["GET"]}
COPY = {
    "ID": "a",
    **ON,
    "Priority": 7,
    "Filter": {"Prefix": "a/"},
    "DeleteMarkerReplication": ON,
    "SourceSelectionCriteria": {"SseKmsEncryptedObjects": ON},
    "Destination": {
        "Bucket": f"arn:aws:s3:::{TARGET}",
        "StorageClass": "GLACIER",
        "EncryptionConfiguration": {"ReplicaKmsKeyID": "key"},
    },
}
LOGS = {"TargetBucket": TARGET, "TargetPrefix": "logs/"}
LOCK = {"ObjectLockEnabled": "Enabled"}
INDEX, REDIRECT = {"IndexDocument": {"Suffix": "i.html"}}, {"HostName": "shop.example"}


def replication(*rules):
    return {"Role": "arn:aws:iam::123456789012:role/copy", "Rules": list(rules)}


def encryption(blocked="NONE", **default):
    rule = {"ApplyServerSideEncryptionByDefault": default, "BucketKeyEnabled": False}
    return {"Rules": [rule | {"BlockedEncryptionTypes": {"EncryptionType": [blocked]}}]}


def without(mapping, name):
    return {key: value for key, value in mapping.items() if key != name}


def put(local, name, setting, value, **params):
    operation, parameter = SETTINGS[setting]
    call = getattr(local.s3, f"put_{operation}")
    answer = outcome(call, Bucket=name, **{parameter: value}, **params)
    return answer if isinstance(answer, str) else None


def get(local, name, setting):
    operation, parameter = SETTINGS[setting]
    answer = outcome(getattr(local.s3, f"get_{operation}"), Bucket=name)
    return answer if isinstance(answer, str) else answer.get(parameter, answer)


@pytest.fixture
def name(local):
    local.s3.create_bucket(Bucket=TARGET)
    put(local, TARGET, "versioning", ON)
    return local.bucket(versioned=True)


def test_a_new_bucket_is_locked_down_and_deletes_do_not_all_restore_that(local):
    name, default = local.bucket(), encryption("SSE-C", SSEAlgorithm="AES256")
    assert get(local, name, "encryption") == default
    assert get(local, name, "ownership") == {"Rules": [{"ObjectOwnership": "BucketOwnerEnforced"}]}
    assert list(get(local, name, "block").values()) == [True] * 4
    for setting in ("versioning", "logging", "notification", "accelerate"):
        assert get(local, name, setting) == {}
    put(local, name, "encryption", {"Rules": [{"BucketKeyEnabled": False}]})
    assert get(local, name, "encryption") == encryption(SSEAlgorithm="AES256")
    put(local, name, "block", {"BlockPublicAcls": True})
    assert sorted(get(local, name, "block").values()) == [False, False, False, True]
    local.s3.delete_bucket_encryption(Bucket=name)
    local.s3.delete_bucket_ownership_controls(Bucket=name)
    local.s3.delete_public_access_block(Bucket=name)
    assert get(local, name, "encryption") == default
    assert get(local, name, "ownership") == "OwnershipControlsNotFoundError"
    assert get(local, name, "block") == "NoSuchPublicAccessBlockConfiguration"


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("accelerate", ON),
        ("cors", {"CORSRules": [CORS | {"ID": "a", "ExposeHeaders": ["E"], "MaxAgeSeconds": 0}]}),
        ("encryption", encryption("SSE-C", SSEAlgorithm="aws:kms:dsse", KMSMasterKeyID="key")),
        ("lock", LOCK | {"Rule": {"DefaultRetention": {"Mode": "COMPLIANCE", "Years": 1}}}),
        ("logging", {"LoggingEnabled": LOGS}),
        ("notification", {"EventBridgeConfiguration": {}}),
        ("replication", replication(COPY)),
        ("website", INDEX | {"RoutingRules": [{"Redirect": REDIRECT}]}),
        ("website", {"RedirectAllRequestsTo": REDIRECT}),
    ],
)
def test_a_setting_reads_back_whole(local, name, setting, value):
    assert put(local, name, setting, value) is None
    assert get(local, name, setting) == value
    assert put(local, unique(), setting, value) == "NoSuchBucket"


def test_lifecycle_rules_read_back_whole_with_ids_and_the_minimum_size(local, name):
    size = {"TransitionDefaultMinimumObjectSize": "varies_by_storage_class"}
    put(local, name, "lifecycle", {"Rules": [FULL_RULE, DATED_RULE]}, **size)
    assert get(local, name, "lifecycle") == {"Rules": [FULL_RULE, DATED_RULE], **size}
    put(local, name, "lifecycle", {"Rules": [without(EXPIRE, "ID")]})
    answer = get(local, name, "lifecycle")
    assert answer["Rules"][0]["ID"]
    assert answer["TransitionDefaultMinimumObjectSize"] == "all_storage_classes_128K"
    local.s3.delete_bucket_lifecycle(Bucket=name)
    assert get(local, name, "lifecycle") == "NoSuchLifecycleConfiguration"


BAD_LIFECYCLES = [
    ([], "MalformedXML"),
    ([without(EXPIRE, "Filter")], "MalformedXML"),
    ([EXPIRE | {"Filter": {"Prefix": "a", "ObjectSizeLessThan": 5}}], "MalformedXML"),
    ([EXPIRE, EXPIRE], "InvalidArgument"),
    ([without(EXPIRE, "Expiration")], "InvalidRequest"),
    ([EXPIRE | {"Expiration": {"Date": datetime(2040, 1, 1, 9, tzinfo=UTC)}}], "InvalidArgument"),
    ([EXPIRE | {"Transitions": [{"Days": 9, "StorageClass": "GLACIER"}]}], "InvalidArgument"),
    (
        [FULL_RULE | {"AbortIncompleteMultipartUpload": {"DaysAfterInitiation": 1}}],
        "InvalidRequest",
    ),
]
BAD_COPIES = [
    [without(COPY, "Priority")],
    [without(COPY, "DeleteMarkerReplication")],
    [without(COPY, "SourceSelectionCriteria")],
    [COPY | {"Filter": {"Tag": tag_list(a="1")[0]}}],
    [COPY | {"Destination": COPY["Destination"] | {"Bucket": "arn:aws:s3:::absent"}}],
    [COPY, COPY | {"ID": "b"}],
]
GRANT = {"Grantee": {"Type": "Group", "URI": "logs"}, "Permission": "WRITE"}


@pytest.mark.parametrize(
    ("setting", "value", "code"),
    [
        *(("lifecycle", {"Rules": rules}, code) for rules, code in BAD_LIFECYCLES),
        *(("replication", replication(*rules), "InvalidRequest") for rules in BAD_COPIES),
        ("cors", {"CORSRules": []}, "MalformedXML"),
        ("cors", {"CORSRules": [CORS | {"AllowedMethods": ["PATCH"]}]}, "InvalidRequest"),
        ("encryption", encryption(SSEAlgorithm="AES256", KMSMasterKeyID="k"), "InvalidArgument"),
        ("lock", LOCK | {"Rule": {"DefaultRetention": {"Mode": "GOVERNANCE"}}}, "MalformedXML"),
        ("logging", {"LoggingEnabled": LOGS | {"TargetGrants": [GRANT]}}, "InvalidArgument"),
        ("ownership", {"Rules": [{"ObjectOwnership": "Anyone"}]}, "MalformedXML"),
        ("website", {}, "InvalidArgument"),
        ("website", INDEX | {"RedirectAllRequestsTo": REDIRECT}, "InvalidArgument"),
    ],
)
def test_a_bad_setting_is_refused_and_changes_nothing(local, name, setting, value, code):
    before = get(local, name, setting)
    assert put(local, name, setting, value) == code
    assert get(local, name, setting) == before


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("lifecycle", {"Rules": [EXPIRE | {"Expiration": {"Days": "soon"}}]}),
        ("lifecycle", {"Rules": [EXPIRE | {"Filter": {"ObjectSizeGreaterThan": "1k"}}]}),
        ("cors", {"CORSRules": [CORS | {"MaxAgeSeconds": "1.5"}]}),
    ],
)
def test_text_in_the_place_of_a_number_is_malformed(local, name, setting, value):
    unchecked = CONFIG.merge(Config(parameter_validation=False))
    s3 = session().client("s3", REGION, endpoint_url=local.url, config=unchecked)
    assert put(SimpleNamespace(s3=s3), name, setting, value) == "MalformedXML"
    assert refusal(s3.list_buckets, MaxBuckets="all") == "InvalidArgument"


@pytest.mark.parametrize(
    ("setting", "value", "code"),
    [("lock", LOCK, "InvalidBucketState"), ("replication", replication(COPY), "InvalidRequest")],
)
def test_lock_and_replication_need_versioning(local, name, setting, value, code):
    assert put(local, local.bucket(), setting, value) == code
    put(local, name, setting, value)
    assert put(local, name, "versioning", {"Status": "Suspended"}) == "InvalidBucketState"


def test_a_dotted_bucket_cannot_be_accelerated(local):
    local.s3.create_bucket(Bucket="with.dots")
    assert put(local, "with.dots", "accelerate", ON) == "InvalidRequest"


def test_logs_stay_in_the_account_and_region(local, name):
    local.client("s3", "eu-west-1").create_bucket(
        Bucket="far-away", CreateBucketConfiguration={"LocationConstraint": "eu-west-1"}
    )
    for target, code in {
        "absent": "InvalidTargetBucketForLogging",
        local.other_account().bucket(): "InvalidTargetBucketForLogging",
        "far-away": "CrossLocationLoggingProhibitted",
    }.items():
        value = {"LoggingEnabled": LOGS | {"TargetBucket": target}}
        assert put(local, name, "logging", value) == code


def test_a_policy_is_respelled_and_its_deny_does_not_lock_the_bucket(local, name):
    objects = f"arn:aws:s3:::{name}/*"
    deny = {"Effect": "Deny", "Principal": "*", "Action": "s3:*", "Resource": objects}
    allow = deny | {"Effect": "Allow"}
    sent = document(
        deny | {"Condition": {"Bool": {"aws:SecureTransport": False}}},
        allow | {"Principal": {"AWS": [OTHER_ACCOUNT]}, "Resource": [objects]},
    )
    local.s3.put_bucket_policy(Bucket=name, Policy=sent)
    assert json.loads(local.s3.get_bucket_policy(Bucket=name)["Policy"])["Statement"] == [
        allow | {"Principal": {"AWS": f"arn:aws:iam::{OTHER_ACCOUNT}:root"}},
        deny | {"Condition": {"Bool": {"aws:SecureTransport": "false"}}},
    ]
    local.s3.put_object(Bucket=name, Key="a", Body=b"x")
    local.s3.delete_bucket_policy(Bucket=name)
    assert refusal(local.s3.get_bucket_policy, Bucket=name) == "NoSuchBucketPolicy"


def test_bad_and_public_policies_are_refused(local, name):
    s3, arn = local.s3, f"arn:aws:s3:::{name}"
    public = {"Effect": "Allow", "Principal": "*", "Action": "s3:ListBucket", "Resource": arn}
    for text in (
        *("", "{}", "nonsense", document()),
        document(public | {"Resource": f"{arn}x"}),
        document(without(public, "Principal")),
        document(public | {"Sid": "x" * 21_000}),
    ):
        assert refusal(s3.put_bucket_policy, Bucket=name, Policy=text) == "MalformedPolicy"
    assert refusal(s3.put_bucket_policy, Bucket=name, Policy=document(public)) == "AccessDenied"
    pinned = public | {"Condition": {"StringEquals": {"aws:PrincipalOrgID": "o-1"}}}
    s3.put_bucket_policy(Bucket=name, Policy=document(pinned))
    s3.delete_public_access_block(Bucket=name)
    s3.put_bucket_policy(Bucket=name, Policy=document(public))
    assert s3.get_bucket_policy_status(Bucket=name)["PolicyStatus"] == {"IsPublic": True}
