"""What the policies allow and deny, in the judgement of an evaluator that is not Setpoint's."""

import json
import re
from dataclasses import replace
from functools import partial

import pytest

from tests.harness import simulator
from tests.harness.iam import printed_policy, rights_for_roles
from tests.harness.simulator import Request
from tests.providers.access.platform import ACCOUNT_ID, allow, policy

OTHER_ACCOUNT = "444455556666"
ROLES = f"arn:aws:iam::{ACCOUNT_ID}:role"
BOUNDARY = f"arn:aws:iam::{ACCOUNT_ID}:policy/workloads"
CHANGES_A_ROLE = re.compile(r"iam:(?!Get|List|Tag|Untag|Pass).*Role")
KEY_POLICY = policy("kms:*", Principal={"AWS": f"arn:aws:iam::{ACCOUNT_ID}:root"})
ON_OBJECTS = """GetObject GetObjectVersion PutObject AbortMultipartUpload ListMultipartUploadParts
    DeleteObject DeleteObjectVersion PutObjectAcl PutObjectTagging PutObjectRetention
    GetObjectTagging GetObjectAttributes DeleteObjectTagging GetObjectAcl"""
ON_BUCKETS = "ListBucket ListBucketVersions PutBucketPolicy PutLifecycleConfiguration DeleteBucket"
ON_QUEUES = """SendMessage ReceiveMessage DeleteMessage ChangeMessageVisibility GetQueueUrl
    GetQueueAttributes PurgeQueue SetQueueAttributes DeleteQueue ListQueueTags TagQueue
    StartMessageMoveTask ListMessageMoveTasks CancelMessageMoveTask"""
ON_TOPICS = "Publish GetTopicAttributes Subscribe SetTopicAttributes DeleteTopic"
ON_KEYS = "Decrypt GenerateDataKey Encrypt CreateGrant PutKeyPolicy ScheduleKeyDeletion"
# For each verb: its kind, the calls that it is for, and what they need of a customer key.
VERBS = {
    "read": (
        "Bucket",
        "GetObject GetObjectVersion GetObjectTagging GetObjectAttributes ListBucket "
        "ListBucketVersions",
        "Decrypt",
    ),
    "write": (
        "Bucket",
        "PutObject AbortMultipartUpload ListMultipartUploadParts PutObjectTagging "
        "DeleteObjectTagging",
        "Decrypt GenerateDataKey",
    ),
    "delete": ("Bucket", "DeleteObject", ""),
    "deleteVersions": ("Bucket", "DeleteObjectVersion", ""),
    "monitor": ("Queue", "GetQueueUrl GetQueueAttributes ListQueueTags", ""),
    "purge": ("Queue", "PurgeQueue GetQueueUrl GetQueueAttributes", ""),
    "redrive": (
        "Queue",
        "StartMessageMoveTask ListMessageMoveTasks CancelMessageMoveTask ReceiveMessage "
        "DeleteMessage GetQueueUrl GetQueueAttributes",
        "Decrypt",
    ),
    "send": ("Queue", "SendMessage GetQueueUrl GetQueueAttributes", "Decrypt GenerateDataKey"),
    "consume": (
        "Queue",
        "ReceiveMessage DeleteMessage ChangeMessageVisibility GetQueueUrl GetQueueAttributes",
        "Decrypt",
    ),
    "publish": ("Topic", "Publish GetTopicAttributes", "Decrypt GenerateDataKey"),
}
ENCRYPTION = {"Bucket": {"algorithm": "aws:kms"}, "Queue": {"type": "KMS"}, "Topic": {}}


def asker(platform, held):
    """Asks as the role, under the boundary that `--workload-boundary` prints."""
    return partial(
        Request,
        principal=held.arn,
        policies=list(platform.role(held.name)["inline"].values()),
        boundary=printed_policy("--workload-boundary"),
    )


def calls_on(ask, kind, arn, prefix):
    if kind != "Bucket":
        names = ON_QUEUES if kind == "Queue" else ON_TOPICS
        return [ask(f"{arn.split(':')[2]}:{name}", arn) for name in names.split()]
    owner = {"s3:ResourceAccount": ACCOUNT_ID}
    objects = [ask(f"s3:{name}", f"{arn}/{prefix}x", context=owner) for name in ON_OBJECTS.split()]
    listing = owner | {"s3:prefix": prefix}
    return objects + [ask(f"s3:{name}", arn, context=listing) for name in ON_BUCKETS.split()]


def split(requests, names):
    wanted = [one for one in requests if one.action.partition(":")[2] in names.split()]
    assert len(wanted) == len(names.split())
    return wanted, [one for one in requests if one not in wanted]


@pytest.mark.parametrize("verb", VERBS)
async def test_a_verb_allows_its_calls_and_no_neighbour(platform, verb):
    kind, calls, on_key = VERBS[verb]
    key = platform.aws.client("kms").create_key()["KeyMetadata"]["Arn"]
    target = await platform.ready(kind, "it", encryption=ENCRYPTION[kind] | {"kmsKeyID": key})
    entry = allow(kind, "it", verb, **({"prefix": "in/"} if kind == "Bucket" else {}))
    ask = asker(platform, await platform.ready("Access", "worker", allow=[entry]))

    allowed, denied = split(calls_on(ask, kind, target.arn, "in/"), calls)
    denied += calls_on(ask, kind, f"{target.arn}2", "in/")
    if kind == "Bucket":
        denied += (
            one for prefix in ("out/", "in", "") for one in calls_on(ask, kind, target.arn, prefix)
        )
        squatted = {"s3:ResourceAccount": OTHER_ACCOUNT}
        denied += (replace(one, context=one.context | squatted) for one in allowed)

    via = {"kms:ViaService": f"{target.arn.split(':')[2]}.us-east-1.amazonaws.com"}
    uses = [
        ask(f"kms:{name}", key, resource_policy=KEY_POLICY, context=via) for name in ON_KEYS.split()
    ]
    needed, others = split(uses, on_key)
    for one in needed:
        others += (replace(one, context={}), replace(one, resource=f"{key[:-12]}{'0' * 12}"))
        others.append(replace(one, context={"kms:ViaService": "ec2.us-east-1.amazonaws.com"}))
    simulator.check(allowed=allowed + needed, denied=denied + others)


@pytest.mark.parametrize(
    ("verb", "calls"), [("encrypt", "Encrypt GenerateDataKey"), ("decrypt", "Decrypt")]
)
async def test_a_verb_on_a_key_allows_its_calls_and_no_neighbour(platform, verb, calls):
    key, other = [(await platform.ready("Key", name)).arn for name in ("it", "other")]
    ask = asker(
        platform, await platform.ready("Access", "worker", allow=[allow("Key", "it", verb)])
    )
    uses = [
        ask(f"kms:{name}", key, resource_policy=platform.key_policy(key))
        for name in ON_KEYS.split()
    ]
    allowed, denied = split(uses, calls)
    simulator.check(allowed=allowed, denied=denied + [replace(one, resource=other) for one in uses])


async def test_list_shows_the_whole_buckets_keys_and_no_object(platform):
    bucket = await platform.ready("Bucket", "it")
    role = await platform.ready("Access", "worker", allow=[allow("Bucket", "it", "list")])
    ask = asker(platform, role)
    lists, others = split(calls_on(ask, "Bucket", bucket.arn, ""), "ListBucket ListBucketVersions")
    whole = [ask(f"s3:{name}", bucket.arn) for name in ("ListBucket", "ListBucketMultipartUploads")]
    simulator.check(allowed=lists + whole, denied=others)


async def test_a_key_that_is_named_by_its_alias_is_the_only_one_covered(platform):
    kms, alias = platform.aws.client("kms"), f"alias/shop-{platform.suffix}"
    key = kms.create_key()["KeyMetadata"]["Arn"]
    kms.create_alias(AliasName=alias, TargetKeyId=key)
    await platform.ready("Topic", "it", encryption={"kmsKeyID": alias})
    held = await platform.ready("Access", "worker", allow=[allow("Topic", "it", "publish")])

    def use(*aliases):
        context = {"kms:ViaService": "sns.us-east-1.amazonaws.com", "kms:ResourceAliases": aliases}
        return asker(platform, held)(
            "kms:Decrypt", key, resource_policy=KEY_POLICY, context=context
        )

    simulator.check(allowed=[use(alias, "alias/b")], denied=[use(), use(f"{alias}2")])


async def test_wildcards_and_variables_in_a_prefix_match_only_themselves(platform):
    bucket = await platform.ready("Bucket", "it")
    entries = [
        allow("Bucket", "it", "read", prefix=text) for text in ("*/", "?/", "${aws:userid}/")
    ]
    ask = asker(platform, await platform.ready("Access", "worker", allow=entries))

    def listing(prefix):
        return ask("s3:ListBucket", bucket.arn, context={"s3:prefix": prefix, "aws:userid": "a"})

    read = ask("s3:GetObject", f"{bucket.arn}/a/x", context={"aws:userid": "a"})
    simulator.check(
        allowed=map(listing, ("*/", "?/", "${aws:userid}/")), denied=[listing("a/"), read]
    )


async def test_only_the_one_service_account_can_assume_the_role(either):
    if either.how == "irsa":
        # The evaluator drops the claims of any issuer that AWS's reference does not list.
        issuer, actions = "accounts.google.com", ["AssumeRoleWithWebIdentity"]
        principal = f"arn:aws:iam::{ACCOUNT_ID}:oidc-provider/{issuer}"
        await either.offer(irsa={"oidcProviderARN": principal})
        context = {
            f"{issuer}:sub": f"system:serviceaccount:{either.namespace}:worker",
            f"{issuer}:aud": "sts.amazonaws.com",
        }
    else:
        principal, actions = "pods.eks.amazonaws.com", ["AssumeRole", "TagSession"]
        cluster = f"arn:aws:eks:us-east-1:{ACCOUNT_ID}:cluster/{either.eks_cluster}"
        context = {
            "aws:RequestTag/eks-cluster-arn": cluster,
            "aws:RequestTag/kubernetes-namespace": either.namespace,
            "aws:RequestTag/kubernetes-service-account": "worker",
        }
    held = await either.ready("Access", "worker")
    ask = partial(Request, resource=held.arn, resource_policy=either.role(held.name)["trust"])
    allowed = [ask(f"sts:{name}", principal=principal, context=context) for name in actions]
    denied = [replace(allowed[0], context=context | {key: f"{context[key]}2"}) for key in context]
    denied.append(ask("sts:AssumeRole", policies=[policy("*")], context=context))
    simulator.check(allowed=allowed, denied=denied)


def test_the_boundary_caps_an_attached_policy():
    boundary = printed_policy("--workload-boundary", "--name-prefix=acme-")
    ask = partial(Request, policies=[policy("*")], boundary=boundary)
    simulator.check(
        allowed=[ask("s3:GetObject", "arn:aws:s3:::acme-data/x")],
        denied=[
            ask("s3:GetObject", "arn:aws:s3:::payroll/x"),
            ask("s3:PutBucketPolicy", "arn:aws:s3:::acme-data"),
            ask("iam:CreateRole", f"{ROLES}/new"),
            ask("iam:DeleteRolePermissionsBoundary", f"{ROLES}/caller"),
        ],
    )


def as_controller(boundary=BOUNDARY, own=f"{ROLES}/setpoint"):
    printed = printed_policy("--kind=access", f"--permissions-boundary={boundary}")

    def ask(action, resource, context=None):
        known = {"aws:PrincipalArn": own} | (context or {})
        return Request(action, resource, own, [printed], context=known)

    return ask


async def test_the_controllers_policy_allows_every_call_that_it_makes(platform):
    await platform.ready("Queue", "work")
    spec = {
        "allow": [allow("Queue", "work", "send")],
        "policyARNs": [platform.new_policy("shared-a")],
    }
    held = await platform.ready("Access", "worker", spec, tags={"a": "1"})
    platform.iam.delete_role_permissions_boundary(RoleName=held.name)
    await platform.ready("Bucket", "data")
    for count in (30, 31, 32):  # An overflow policy is made, and then changed twice.
        many = [allow("Bucket", "data", "delete", prefix=f"{n:0400}") for n in range(count)]
        await platform.ready("Access", "worker", allow=many)
    await platform.ready("Access", "worker", serviceAccount="other", tags={"b": "2"})
    await platform.remove("Access", "worker")

    ask, eks = as_controller(platform.boundary), f"arn:aws:eks:us-east-1:{ACCOUNT_ID}:"
    requests = [ask("iam:GetRole", f"{ROLES}/{held.name}")]  # while it does not exist
    for service, operation, sent in platform.sent:
        if service == "iam" and "RoleName" not in sent:
            policies = f"arn:aws:iam::{ACCOUNT_ID}:policy"
            arn = sent.get("PolicyArn") or f"{policies}{sent['Path']}{sent['PolicyName']}"
            requests.append(ask(f"iam:{operation}", arn))
        elif service == "iam":
            context = {
                "iam:PermissionsBoundary": sent.get("PermissionsBoundary", platform.boundary)
            }
            requests.append(ask(f"iam:{operation}", held.arn, context))
        elif "associationId" in sent:
            arn = f"{eks}podidentityassociation/{sent['clusterName']}/{sent['associationId']}"
            requests.append(
                ask(f"eks:{operation}", arn, {"aws:ResourceTag/setpoint.dev/role": held.name})
            )
        elif service == "eks":
            cluster, tags = (
                f"{eks}cluster/{sent['clusterName']}",
                {"aws:TagKeys": [*sent.get("tags", ())]},
            )
            requests.append(ask(f"eks:{operation}", cluster, tags))
            if "roleArn" in sent:
                pods = {"iam:PassedToService": "pods.eks.amazonaws.com"}
                requests += (
                    ask("eks:TagResource", cluster, tags),
                    ask("iam:PassRole", held.arn, pods),
                )
    simulator.check(allowed=requests)
    cure = "If a right is never used, declare the setting that needs it above, or take it away."
    assert rights_for_roles() == {one.action for one in requests}, cure


def test_the_controller_cannot_raise_anyones_rights():
    known = """CreateRole PutRolePolicy AttachRolePolicy UpdateAssumeRolePolicy DeleteRolePolicy
        DetachRolePolicy PutRolePermissionsBoundary DeleteRole"""
    # A right that a new setting brings is held to the same conditions.
    changes = {f"iam:{name}" for name in known.split()}
    changes |= set(filter(CHANGES_A_ROLE.match, rights_for_roles()))
    ask, ours, own = as_controller(), f"{ROLES}/setpoint/shop-worker", f"{ROLES}/setpoint"
    bounded = {"iam:PermissionsBoundary": BOUNDARY}
    pods = {"iam:PassedToService": "pods.eks.amazonaws.com"}
    misplaced = f"{ROLES}/setpoint/controller"
    association = f"arn:aws:eks:us-east-1:{ACCOUNT_ID}:podidentityassociation/prod/a-1"
    allowed = [ask(action, ours, bounded) for action in sorted(changes)]
    allowed += (ask("iam:TagRole", ours), ask("iam:PassRole", ours, pods))
    denied = [
        ask("iam:DeleteRolePermissionsBoundary", ours, bounded),
        ask("iam:CreatePolicyVersion", BOUNDARY),
        ask("iam:DeletePolicy", BOUNDARY),
        ask("iam:CreatePolicyVersion", BOUNDARY.replace("policy/", "policy/setpoint/")),
        ask("iam:CreatePolicyVersion", f"{BOUNDARY}-0123456789abcdef-overflow-1"),
        ask("iam:CreateUser", f"arn:aws:iam::{ACCOUNT_ID}:user/setpoint/new", bounded),
        ask("iam:PassRole", ours, {"iam:PassedToService": "lambda.amazonaws.com"}),
        ask("eks:DeletePodIdentityAssociation", association),
        ask("eks:UpdatePodIdentityAssociation", association),
    ]
    for action in sorted(changes):
        wider = {"iam:PermissionsBoundary": "arn:aws:iam::aws:policy/AdministratorAccess"}
        denied += (ask(action, ours), ask(action, ours, wider))
    for one in allowed:
        denied += (replace(one, resource=role) for role in (own, f"{ROLES}/admin"))
        denied.append(as_controller(own=misplaced)(one.action, misplaced, bounded | pods))
    simulator.check(allowed=allowed, denied=denied)
    assert "iam:" not in json.dumps(printed_policy())
