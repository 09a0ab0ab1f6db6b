"""What an IAM policy is to cover, and how one of its statements is written."""

from collections.abc import Iterable

from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.providers.state import Target


@frozen
class PolicyScope:
    """The options of `setpoint iam-policy`."""

    kinds: tuple[str, ...] = ()
    """Empty means the default kinds."""

    # While one of these is empty, it sets no limit.
    name_prefixes: tuple[str, ...] = ()
    accounts: tuple[str, ...] = ()
    regions: tuple[str, ...] = ()

    # While one of these lists of ARNs is empty, it allows nothing.
    outside_topics: tuple[str, ...] = ()
    assumed_roles: tuple[str, ...] = ()
    passed_roles: tuple[str, ...] = ()
    change_queues: tuple[str, ...] = ()
    boundaries: tuple[str, ...] = ()

    role_paths: tuple[str, ...] = ()
    """Empty means the default path."""

    partition: str = "aws"
    read_only: bool = False
    cloudwatch: bool = False

    def targets(self) -> list[Target]:
        """Returns the resources that it covers, with `*` wherever it sets no limit."""
        return [
            Target(f"{prefix}*", region, account, self.partition)
            for prefix in self.name_prefixes or [""]
            for region in self.regions or ["*"]
            for account in self.accounts or ["*"]
        ]


def allow(
    sid: str, actions: Iterable[str], resources: Iterable[str], condition: Json | None = None
) -> Json:
    """Returns a statement. One that has no action or no resource is left out of the policy."""
    return {
        "Sid": sid,
        "Effect": "Allow",
        "Action": sorted(actions),
        "Resource": sorted(set(resources)),
    } | ({"Condition": condition} if condition else {})
