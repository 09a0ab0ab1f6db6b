"""Example values for the settings of a Key and of an Access's role, with what AWS must hold."""

import json
from dataclasses import dataclass

from tests.providers.case import EVENTS, NEWS, Case, policy

_IAM = "arn:aws:iam::123456789012"
_ROOT = {"AWS": f"{_IAM}:root"}
_MANAGE = {"Effect": "Allow", "Principal": _ROOT, "Action": "kms:*", "Resource": "*"}
CAP, OTHER_CAP = f"{_IAM}:policy/lab-cap", f"{_IAM}:policy/lab-other-cap"
_CLUSTER = {"clusterName": "lab-cluster"}
PLACE = "arn:aws:eks:us-east-1:123456789012:cluster/lab-cluster/shop/worker"


@dataclass
class Place:
    """Reads and writes one setting with plain boto3. Each function takes a client and a subject."""

    service: str
    get: object
    put: object = None

    def read(self, aws, subject):
        return self.get(aws.client(self.service), subject)

    def write(self, aws, subject, value):
        self.put(aws.client(self.service), subject, value)


def _rotation(kms, key):
    status = kms.get_key_rotation_status(KeyId=key.arn)
    return status["RotationPeriodInDays"] if status["KeyRotationEnabled"] else 0


KEY = {
    "description": Case(
        Place(
            "kms",
            lambda kms, key: kms.describe_key(KeyId=key.arn)["KeyMetadata"]["Description"],
            lambda kms, key, text: kms.update_key_description(KeyId=key.arn, Description=text),
        ),
        [("Orders", "Orders"), ("Invoices", "Invoices")],
        new="",
    ),
    "rotationDays": Case(
        Place(
            "kms",
            _rotation,
            lambda kms, key, n: kms.enable_key_rotation(KeyId=key.arn, RotationPeriodInDays=n),
        ),
        [(90, 90), (365, 365)],
        new=0,
        empty=[0],
    ),
    "policy": Case(
        Place(
            "kms",
            lambda kms, key: json.loads(kms.get_key_policy(KeyId=key.arn)["Policy"])["Statement"],
            lambda kms, key, statements: kms.put_key_policy(
                KeyId=key.arn, Policy=json.dumps(policy(**statements[0]))
            ),
        ),
        [
            (policy(**_MANAGE | {"Resource": "$(arn)"}), [_MANAGE]),
            (json.dumps(policy(Sid="Own", **_MANAGE)), [{"Sid": "Own"} | _MANAGE]),
        ],
        new=[{"Sid": "Enable IAM User Permissions"} | _MANAGE],
        empty=["", {}, "{}"],
    ),
}


def _role(iam, role):
    return iam.get_role(RoleName=role.name)["Role"]


def _inline(iam, role):
    names = iam.list_role_policies(RoleName=role.name)["PolicyNames"]
    found = (iam.get_role_policy(RoleName=role.name, PolicyName=name) for name in names)
    return {one["PolicyName"]: one["PolicyDocument"] for one in found}


def _put_inline(iam, role, policies):
    for name, document in policies.items():
        iam.put_role_policy(
            RoleName=role.name, PolicyName=name, PolicyDocument=json.dumps(document)
        )


def _attached(iam, role):
    listed = iam.list_attached_role_policies(RoleName=role.name)["AttachedPolicies"]
    return sorted(one["PolicyArn"] for one in listed)


def _attach_only(iam, role, arns):
    for arn in _attached(iam, role):
        iam.detach_role_policy(RoleName=role.name, PolicyArn=arn)
    for arn in arns:
        iam.attach_role_policy(RoleName=role.name, PolicyArn=arn)


def _associations(eks):
    listed = eks.list_pod_identity_associations(**_CLUSTER)["associations"]
    return [_CLUSTER | {"associationId": one["associationId"]} for one in listed]


def _bound(eks, role):
    found = (eks.describe_pod_identity_association(**one) for one in _associations(eks))
    return [
        (one["association"]["serviceAccount"], one["association"]["roleArn"] == role.arn)
        for one in found
    ]


def unbind_all(eks, *_):
    for association in _associations(eks):
        eks.delete_pod_identity_association(**association)


def _trust(**more):
    pods = {"Service": "pods.eks.amazonaws.com"}
    return policy(
        Effect="Allow", Principal=pods, Action=["sts:AssumeRole", "sts:TagSession"], **more
    )


def _allowing(action, arn):
    return {"setpoint": policy(Effect="Allow", Action=[action], Resource=[arn])}


def _as_written(*values):
    return [(value, value) for value in values]


ROLE_BASE = {
    "rolePath": "/setpoint/",
    "permissionsBoundary": CAP,
    "trustPolicy": _trust(),
    "allow": {},
    "policyARNs": [],
    "associations": [],
}
"""A value for each of a role's derived settings, which always have one."""
ACCESS = {
    "rolePath": Case(
        Place("iam", lambda iam, role: _role(iam, role)["Path"]),
        _as_written("/teams/"),
        needs={"rolePath": "/teams/"},
        required=True,
        final=True,
    ),
    "permissionsBoundary": Case(
        Place(
            "iam",
            lambda iam, role: _role(iam, role)["PermissionsBoundary"]["PermissionsBoundaryArn"],
            lambda iam, role, arn: iam.put_role_permissions_boundary(
                RoleName=role.name, PermissionsBoundary=arn
            ),
        ),
        _as_written(OTHER_CAP),
        new=CAP,
    ),
    "trustPolicy": Case(
        Place(
            "iam",
            lambda iam, role: _role(iam, role)["AssumeRolePolicyDocument"],
            lambda iam, role, trust: iam.update_assume_role_policy(
                RoleName=role.name, PolicyDocument=json.dumps(trust)
            ),
        ),
        _as_written(_trust(Condition={"StringEquals": {"aws:RequestTag/a": "b"}})),
        new=_trust(),
    ),
    "allow": Case(
        Place("iam", _inline, _put_inline),
        _as_written(_allowing("sqs:SendMessage", EVENTS), _allowing("sns:Publish", NEWS)),
        new={},
        empty=[{}],
    ),
    "policyARNs": Case(
        Place("iam", _attached, _attach_only),
        _as_written([CAP], [OTHER_CAP]),
        new=[],
        empty=[[]],
    ),
    "associations": Case(
        Place("eks", _bound, unbind_all),
        [([{"place": PLACE}], [("worker", True)])],
        new=[],
        empty=[[]],
    ),
}


def make_identity_neighbours(aws):
    """The policies and the cluster that the examples name."""
    document = json.dumps(policy(Effect="Allow", Action="sqs:*", Resource="*"))
    for arn in (CAP, OTHER_CAP):
        aws.client("iam").create_policy(PolicyName=arn.rpartition("/")[2], PolicyDocument=document)
    aws.client("eks").create_cluster(
        name=_CLUSTER["clusterName"], roleArn=f"{_IAM}:role/eks", resourcesVpcConfig={}
    )
