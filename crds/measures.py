"""How a kind declares what can be measured of its resources, and what `expect` may limit."""

from setpoint.crds.frozen import frozen
from setpoint.crds.status import Degraded

EXPECT = "expect"


@frozen
class Measure:
    """A number that is read from AWS, exported as a metric, and compared with `expect`."""

    name: str
    """Its metric is `setpoint_<kind>_<name>`."""
    description: str
    limit: str
    """The field under `expect` that holds the highest healthy value."""
    reason: Degraded
    exceeded: str
    """The message, with `{limit}` in it. It never has the value, so that status stays silent."""


@frozen
class Watch:
    """A use of a resource, such as for dead letters, that has it measured without an `expect`."""

    measure: Measure
    label: str
    """The label of that measure's metric, which is `true` while the resource has this use."""
    defaults: tuple[tuple[str, object], ...] = ()
    """The settings that the resource then takes, unless it declares them."""
