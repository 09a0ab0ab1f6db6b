"""What a preflight check finds."""

from collections.abc import Sequence

from setpoint.crds.frozen import frozen
from setpoint.crds.references import Path, spell
from setpoint.crds.status import Stalled
from setpoint.providers.errors import Permanent


@frozen
class Refusal:
    """A value that fits the schema, and that AWS refuses."""

    path: Path
    message: str
    ask_aws: bool = False
    """The controller still tries the write, since AWS may have raised a quota or eased a rule.
    `validate` and `plan`, which cannot try, take it as refused."""
    is_doubt: bool = False
    """AWS refuses it only if nothing was changed by hand. The controller tries the write, and
    `validate` and `plan` warn."""

    @property
    def holds_back(self) -> bool:
        """Whether the controller leaves the write untried."""
        return not (self.ask_aws or self.is_doubt)

    def as_error(self) -> Permanent:
        error = Permanent(Stalled.INVALID_SPEC, f"{spell(self.path)}: {self.message}.")
        error.is_certain = not self.is_doubt
        return error.at(*self.path)


def error_for(refusals: Sequence[Refusal]) -> Permanent:
    """Returns the error of the surest refusal, with all of them as its causes."""
    error = min(refusals, key=lambda refusal: (refusal.is_doubt, refusal.ask_aws)).as_error()
    error.causes = tuple(refusal.as_error() for refusal in refusals)
    return error
