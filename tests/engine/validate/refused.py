"""Settings that fit the schema and that AWS refuses, each with the field that is at fault."""

ROLE = "arn:aws:iam::111122223333:role/r"
ACTIONS = {"s3": "s3:DeleteBucket", "sqs": "sqs:PurgeQueue", "sns": "sns:Publish"}
QUEUE = "arn:aws:sqs:us-east-1:123456789012:events"
COPY = {"bucketARN": "arn:aws:s3:::copy"}
COLD = {"days": 30, "storageClass": "GLACIER"}


def statement(service, **changes):
    whole = {"Effect": "Deny", "Principal": "*", "Action": ACTIONS[service], "Resource": "$(arn)"}
    return {key: value for key, value in (whole | changes).items() if value is not None}


def policy(service, times=1, **changes):
    return {"policy": {"Statement": [statement(service, **changes)] * times}}


def padded(service, size):
    return policy(service, Condition={"StringLike": {"aws:UserAgent": "x" * size}})


def lifecycle(**rule):
    return {"lifecycleRules": [{"id": "a"} | rule]}


def replication(*rules):
    listed = [{"id": str(n), "destination": COPY} | rule for n, rule in enumerate(rules)]
    return {"versioning": True, "replication": {"roleARN": ROLE, "rules": listed}}


FIRST, RULE = "policy.Statement[0]", "lifecycleRules[0]"
REFUSED = {
    "large queue policy": ("Queue", padded("sqs", 8192), "policy"),
    "large topic policy": ("Topic", padded("sns", 30 * 1024), "policy"),
    "large bucket policy": ("Bucket", padded("s3", 20 * 1024), "policy"),
    "many statements": ("Queue", policy("sqs", times=21), "policy"),
    "no Sids": ("Topic", policy("sns", times=2), "policy.Statement[1].Sid"),
    "one Sid twice": ("Topic", policy("sns", times=2, Sid="a"), "policy.Statement[1].Sid"),
    "two resources": ("Topic", policy("sns", Resource=["$(arn)", "*"]), f"{FIRST}.Resource"),
    "every action": ("Topic", policy("sns", Action="SNS:*"), f"{FIRST}.Action"),
    "another service's action": ("Topic", policy("sqs"), f"{FIRST}.Action"),
    "effect": ("Queue", policy("sqs", Effect="allow"), f"{FIRST}.Effect"),
    "no action": ("Queue", policy("sqs", Action=None), FIRST),
    "condition": ("Queue", policy("sqs", Condition={"Bool": True}), f"{FIRST}.Condition"),
    "element": ("Queue", policy("sqs", Conditions={}), f"{FIRST}.Conditions"),
    "no principal": ("Bucket", policy("s3", Principal=None), FIRST),
    "another bucket": ("Bucket", policy("s3", Resource="arn:aws:s3:::b/*"), f"{FIRST}.Resource"),
    "any resource": ("Bucket", policy("s3", Resource="*"), f"{FIRST}.Resource"),
    "public": (
        "Bucket",
        policy("s3", Effect="Allow") | {"publicAccessBlock": {}},
        f"{FIRST}.Principal",
    ),
    "idle rule": ("Bucket", lifecycle(expiration={"expiredObjectDeleteMarker": False}), RULE),
    "early expiry": (
        "Bucket",
        lifecycle(transitions=[COLD], expiration={"days": 30}),
        f"{RULE}.expiration.days",
    ),
    "one class twice": ("Bucket", lifecycle(transitions=[COLD, COLD]), f"{RULE}.transitions"),
    "days and dates": (
        "Bucket",
        lifecycle(transitions=[COLD], expiration={"date": "2040-01-01"}),
        f"{RULE}.transitions",
    ),
    "no such size": (
        "Bucket",
        lifecycle(
            transitions=[COLD],
            filter={"objectSizeGreaterThanBytes": 9, "objectSizeLessThanBytes": 9},
        ),
        f"{RULE}.filter",
    ),
    "two wildcards": (
        "Bucket",
        {"corsRules": [{"allowedOrigins": ["*.a.*"], "allowedMethods": ["GET"]}]},
        "corsRules[0].allowedOrigins[0]",
    ),
    "index in a folder": ("Bucket", {"website": {"indexDocument": "a/b"}}, "website.indexDocument"),
    "one notification id twice": (
        "Bucket",
        {
            "notifications": [
                {"id": "a", "events": [f"s3:Object{event}:*"], "queueARN": QUEUE}
                for event in ("Created", "Removed")
            ]
        },
        "notifications[1].id",
    ),
    "one priority twice": (
        "Bucket",
        replication({}, {"priority": 0}),
        "replication.rules[1].priority",
    ),
    "tagged markers": (
        "Bucket",
        replication({"deleteMarkerReplication": True, "filter": {"tags": {"a": "b"}}}),
        "replication.rules[0].deleteMarkerReplication",
    ),
    "bare value": ("Subscription", {"filterPolicy": {"a": "b"}}, "filterPolicy.a"),
    "empty filter list": ("Subscription", {"filterPolicy": {"a": []}}, "filterPolicy.a"),
    "two operators": (
        "Subscription",
        {"filterPolicy": {"a": [{"suffix": "a", "prefix": "b"}]}},
        "filterPolicy.a[0]",
    ),
    "nested filter": ("Subscription", {"filterPolicy": {"a": {"b": ["c"]}}}, "filterPolicy"),
    "six keys": (
        "Subscription",
        {"filterPolicy": {key: ["a"] for key in "abcdef"}},
        "filterPolicy",
    ),
    "combinations": (
        "Subscription",
        {"filterPolicy": {key: list(range(13)) for key in "ab"}},
        "filterPolicy",
    ),
}
