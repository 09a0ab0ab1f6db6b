"""The conditions in the controller's policy that no call of its own runs into."""

import pytest

from tests.harness import simulator
from tests.providers.access.platform import ACCOUNT_ID
from tests.system.access.test_evaluated import ROLES, as_controller

CLUSTER = f"arn:aws:eks:us-east-1:{ACCOUNT_ID}:cluster/prod"
OVERFLOW = f"arn:aws:iam::{ACCOUNT_ID}:policy/setpoint/shop-worker-0123456789abcdef-overflow-1"


@pytest.mark.parametrize("action", ["eks:TagResource", "eks:CreatePodIdentityAssociation"])
def test_the_controller_can_put_no_tag_but_its_own_in_eks(action):
    def tagging(*keys):
        return as_controller()(action, CLUSTER, {"aws:TagKeys": list(keys)})

    simulator.check(
        allowed=[tagging("setpoint.dev/role")],
        denied=[tagging("team"), tagging("setpoint.dev/role", "team")],
    )


def test_a_controller_whose_role_is_under_the_path_can_change_no_overflow_policy():
    changes = ("CreatePolicy", "CreatePolicyVersion", "DeletePolicy", "DeletePolicyVersion")
    outside, under_the_path = as_controller(), as_controller(own=f"{ROLES}/setpoint/controller")
    simulator.check(
        allowed=[outside(f"iam:{name}", OVERFLOW) for name in changes],
        denied=[under_the_path(f"iam:{name}", OVERFLOW) for name in changes],
    )
