"""Takes withdrawn rights off a role whose Access cannot be acted on. All pure."""

from collections.abc import Mapping
from typing import Any

from setpoint.crds.base import Json
from setpoint.crds.workload_identity import may_attach
from setpoint.providers.aws.iam import permissions
from setpoint.providers.aws.iam.outside import is_grantable
from setpoint.providers.aws.iam.permissions import POLICY_NAME
from setpoint.providers.aws.permits import policy_of
from setpoint.providers.derived import Withdrawal
from setpoint.providers.policy.document import CURRENT_VERSION
from setpoint.providers.state import Target

# Unlike no policy at all, this also ends what a resource's own policy gives the role.
_DENY_ALL = {
    "Version": CURRENT_VERSION,
    "Statement": [{"Sid": "NotAdmitted", "Effect": "Deny", "Action": "*", "Resource": "*"}],
}


def narrowed(settings: Mapping[str, Any], withdrawal: Withdrawal, target: Target) -> Json:
    """Returns new values for the settings that give something withdrawn."""
    identity = withdrawal.account_spec.get("workloadIdentity")
    changes: Json = {}
    if withdrawal.everything:
        changes = {"allow": {POLICY_NAME: _DENY_ALL}, "policyARNs": []}
    elif "allow" in settings:
        had = permissions.permits_held(settings)
        left = permissions.without_lost(had, withdrawal.lost, withdrawal.kept, target.account_id)
        if withdrawal.lists_all_targets:
            outside = permissions.not_on_targets(left, withdrawal.kept)
            left -= {permit for permit in outside if not is_grantable(permit, withdrawal, target)}
        if had - left:
            changes["allow"] = {POLICY_NAME: policy_of(left)} if left else {}
    if identity and not withdrawal.everything:
        attached = settings.get("policyARNs", ())
        changes["policyARNs"] = [
            arn for arn in attached if may_attach(identity, withdrawal.namespace, arn)
        ]
    return {name: value for name, value in changes.items() if settings.get(name, value) != value}
