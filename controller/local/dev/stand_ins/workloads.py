"""Makes what an Access expects of its platform: the boundary, the cluster and managed policies."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from setpoint.controller.local.dev.backend import Place
from setpoint.controller.local.sandbox.local_aws import ACCOUNT_ID
from setpoint.controller.local.sandbox.stand_ins import ClientError, StandIns
from setpoint.controller.offline.stand_ins.objects import BOUNDARY_ARN
from setpoint.crds.account import account_id_in
from setpoint.crds.base import Json
from setpoint.providers.aws.iam.boundary import boundary_policy
from setpoint.providers.aws.rights import PolicyScope

# The real policy is unknown here. This one allows only a call that anyone may make.
_GRANTS_NOTHING = {
    "Version": "2012-10-17",
    "Statement": [{"Effect": "Allow", "Action": "sts:GetCallerIdentity", "Resource": "*"}],
}


class Workloads:
    def __init__(self, place: Place, note: Callable[[str], None]) -> None:
        self._place, self._note = place, note
        self._in_aws = StandIns(place.aws_endpoint)
        self._grantable: dict[str, list[Json]] = {}

    def supply(self, accounts: Iterable[Json], accesses: Iterable[Json]) -> None:
        """Makes what these specs of Accounts and Accesses expect. It blocks while it calls AWS."""
        boundaries: dict[str, list[Json]] = defaultdict(list)
        for account in accounts:
            if identity := account.get("workloadIdentity"):
                boundaries[identity["permissionsBoundaryARN"]] += identity.get("grantable", ())
                if pods := identity.get("podIdentity"):
                    region = pods.get("region") or account.get("region") or self._place.region
                    owner = account_id_in(account) or ACCOUNT_ID
                    self._in_aws.create_cluster(pods["clusterName"], region, owner)
        for arn, grantable in boundaries.items():
            try:
                self._supply_boundary(arn, grantable)
            except ClientError as error:
                self._note(f"IAM refuses {arn} as the boundary for this `grantable`: {error}")
        for arn in sorted({arn for access in accesses for arn in access.get("policyARNs", ())}):
            if self._in_aws.create_policy(arn, _GRANTS_NOTHING):
                self._note(f"{arn} is made elsewhere. Here it exists, and allows nothing.")

    def _supply_boundary(self, arn: str, grantable: list[Json]) -> None:
        """Writes the boundary, and again only if `grantable` changes, so a seed may replace it."""
        if self._grantable.get(arn) == grantable:
            return
        document, is_new = boundary_policy(PolicyScope(), grantable), arn not in self._grantable
        self._grantable[arn] = grantable
        if not is_new:
            self._in_aws.replace_policy(arn, document)
        elif self._in_aws.create_policy(arn, document) and arn != BOUNDARY_ARN:
            self._note(f"Here, {arn} is what `setpoint iam-policy --workload-boundary` prints.")
