"""An entry in a list of an account's resources."""

from dataclasses import field

from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.state import Target


@frozen
class Listed:
    kind: str
    name: str
    """The resource's name. For a subscription, it is its topic's."""
    region: str
    identity: Json = field(default_factory=dict)
    """For a subscription, the spec's fields that say which one it is."""
    arn: str | None = None
    """The ARN, for a kind whose ARN AWS assigns. A subscription has none until it is confirmed."""
    url: str | None = None
    other_names: tuple[str, ...] = ()
    """The other names by which a setting may refer to it, such as a key's ID and aliases."""

    def target(self, session: AwsSession) -> Target:
        """Returns the target with which to open this resource."""
        name = self.name
        if self.identity:
            name, _ = session.providers[self.kind].locate(self.identity)
        return Target(name, self.region, session.account_id, session.partition, self.arn, self.url)
