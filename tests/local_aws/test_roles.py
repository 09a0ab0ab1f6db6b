"""IAM roles and EKS Pod Identity in the local AWS."""

import json

import pytest

from tests.local_aws.support import ACCOUNT, document, fixtures, outcome, refusal, unique

server, local = fixtures()
READ = {"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}


def trusting(service):
    principal = {"Service": f"{service}.amazonaws.com"}
    return document({"Effect": "Allow", "Principal": principal, "Action": "sts:AssumeRole"})


@pytest.fixture(scope="module")
def iam(server):
    return server.client("iam")


@pytest.fixture(scope="module")
def eks(server):
    return server.client("eks")


def new_role(iam, service="pods.eks"):
    return iam.create_role(RoleName=unique(), AssumeRolePolicyDocument=trusting(service))["Role"]


def new_cluster(eks):
    role = f"arn:aws:iam::{ACCOUNT}:role/cluster"
    return eks.create_cluster(name=unique(), roleArn=role, resourcesVpcConfig={})["cluster"]["name"]


def of_size(characters):
    bare = len(document(READ | {"Sid": ""}).replace(" ", ""))
    return json.dumps(json.loads(document(READ | {"Sid": "x" * (characters - bare)})), indent=4)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"RoleName": "x" * 65}, "ValidationError"),
        ({"RoleName": "a/b"}, "ValidationError"),
        ({"Path": "/unclosed"}, "ValidationError"),
        ({"AssumeRolePolicyDocument": "junk"}, "MalformedPolicyDocument"),
        ({"AssumeRolePolicyDocument": document(READ)}, "MalformedPolicyDocument"),
        ({"AssumeRolePolicyDocument": trusting("x" * 2048)}, "LimitExceeded"),
        ({"AssumeRolePolicyDocument": trusting("x").replace("x", "語")}, "ValidationError"),
        ({"PermissionsBoundary": f"arn:aws:iam::{ACCOUNT}:policy/none"}, "NoSuchEntity"),
    ],
)
def test_a_bad_role_is_refused(iam, change, code):
    role = {"RoleName": unique(), "AssumeRolePolicyDocument": trusting("ec2")}
    assert refusal(iam.create_role, **role | change) == code


def test_a_name_is_taken_in_any_case_and_under_any_path(iam):
    again = {"RoleName": new_role(iam)["RoleName"].upper(), "Path": "/other/"}
    code = refusal(iam.create_role, AssumeRolePolicyDocument=trusting("ec2"), **again)
    assert code == "EntityAlreadyExists"


def test_inline_policies_share_their_limit(iam):
    def put(name, size):
        return outcome(iam.put_role_policy, **role, PolicyName=name, PolicyDocument=of_size(size))

    role = {"RoleName": new_role(iam)["RoleName"]}
    assert [put("a", 10241), put("a", 10240), put("a", 10000)] == ["LimitExceeded", {}, {}]
    assert [put("b", 241), put("b", 240)] == ["LimitExceeded", {}]
    assert refusal(iam.delete_role, **role) == "DeleteConflict"


def test_ten_policies_that_exist_can_be_attached(iam):
    def create(size):
        return iam.create_policy(PolicyName=unique(), PolicyDocument=of_size(size))["Policy"]["Arn"]

    def attach(arn):
        return outcome(iam.attach_role_policy, **role, PolicyArn=arn)

    role = {"RoleName": new_role(iam)["RoleName"]}
    assert refusal(create, size=6145) == "LimitExceeded"
    assert attach("arn:aws:iam::aws:policy/NoSuchThing") == "NoSuchEntity"
    arns = ["arn:aws:iam::aws:policy/AWSXrayWriteOnlyAccess", *(create(200) for _ in range(10))]
    assert [*map(attach, arns), attach(arns[0])] == [{}] * 10 + ["LimitExceeded", {}]
    iam.detach_role_policy(**role, PolicyArn=arns[0])
    assert refusal(iam.detach_role_policy, **role, PolicyArn=arns[0]) == "NoSuchEntity"
    listed = iam.list_attached_role_policies(**role)["AttachedPolicies"]
    assert {one["PolicyArn"] for one in listed} == set(arns[1:10])


def test_a_service_account_has_one_association(iam, eks):
    cluster, create = {"clusterName": new_cluster(eks)}, eks.create_pod_identity_association
    asked = cluster | {"namespace": "a", "serviceAccount": "b", "roleArn": new_role(iam)["Arn"]}
    first = create(**asked, clientRequestToken="one", tags={"k": "v"})["association"]
    assert create(**asked, clientRequestToken="one", tags={"k": "v"})["association"] == first
    assert refusal(create, **asked, clientRequestToken="one") == "InvalidRequestException"
    assert refusal(create, **asked) == "ResourceInUseException"
    create(**asked | {"serviceAccount": "c"})

    page = eks.list_pod_identity_associations(**cluster, namespace="a", maxResults=1)
    rest = eks.list_pod_identity_associations(**cluster, nextToken=page["nextToken"])
    assert [one["serviceAccount"] for one in page["associations"] + rest["associations"]] == [*"bc"]
    assert eks.list_pod_identity_associations(**cluster, namespace="z")["associations"] == []
    made_up = refusal(eks.list_pod_identity_associations, **cluster, nextToken="x")
    assert made_up == "InvalidParameterException"

    one, other = cluster | {"associationId": first["associationId"]}, new_role(iam)["Arn"]
    eks.update_pod_identity_association(**one, roleArn=other)
    shown = eks.describe_pod_identity_association(**one)["association"]
    assert (shown["roleArn"], shown["tags"]) == (other, {"k": "v"})
    eks.delete_pod_identity_association(**one)
    assert create(**asked, clientRequestToken="one", tags={"k": "v"})["association"] == first
    assert refusal(eks.describe_pod_identity_association, **one) == "ResourceNotFoundException"


def test_an_association_needs_a_cluster_and_a_role_that_trusts_it(local, iam, eks):
    def create(role, cluster):
        place = {"clusterName": cluster, "namespace": "a", "serviceAccount": "b"}
        return refusal(eks.create_pod_identity_association, **place, roleArn=role)

    cluster, role = new_cluster(eks), new_role(iam)["Arn"]
    assert create(role, "none") == "ResourceNotFoundException"
    assert create(role + "x", cluster) == "InvalidParameterException"
    assert create(new_role(iam, "ec2")["Arn"], cluster) == "InvalidParameterException"
    assert create(role.replace(ACCOUNT, "1" * 12), cluster) == "AccessDeniedException"
    local.control("config", staleSeconds=600)
    assert create(role, cluster) == "InvalidParameterException"


def test_reads_of_a_role_lag(local, iam):
    def answers(client):
        return {"Role" in outcome(client.get_role, **role) for _ in range(20)}

    role = {"RoleName": unique()}
    local.control("config", staleSeconds=600)
    assert answers(iam) == {False}
    iam.create_role(**role, AssumeRolePolicyDocument=trusting("ec2"))
    assert answers(iam) == {False, True}
    assert answers(local.client("iam", fresh=True)) == {True}
