"""The boundary that `setpoint dev` makes in the local AWS for an Account's `grantable`."""

from setpoint.controller.local.dev.backend import Place
from setpoint.controller.local.dev.stand_ins.workloads import Workloads
from tests.local_aws.support import ACCOUNT, REGION, fixtures

server, local = fixtures()
BOUNDARY = f"arn:aws:iam::{ACCOUNT}:policy/boundary"


def account(tables):
    arns = [f"arn:aws:dynamodb:{REGION}:{ACCOUNT}:table/orders-{n}" for n in range(tables)]
    grantable = [{"actions": ["dynamodb:GetItem"], "resources": arns}]
    return {"workloadIdentity": {"permissionsBoundaryARN": BOUNDARY, "grantable": grantable}}


def test_a_boundary_that_iam_refused_is_made_once_the_account_is_corrected(local):
    notes = []
    workloads = Workloads(Place(local.url, REGION, "dev", "default"), notes.append)
    workloads.supply([account(tables=200)], [])
    assert "IAM refuses" in notes.pop()
    workloads.supply([account(tables=1)], [])
    assert not any("IAM refuses" in note for note in notes)
    version = local.client("iam").get_policy_version(PolicyArn=BOUNDARY, VersionId="v1")
    assert "table/orders-0" in str(version["PolicyVersion"]["Document"])
