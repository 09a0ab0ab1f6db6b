"""The errors that the engine understands."""

from typing import Self

from setpoint.crds.references import Path, first_path_in
from setpoint.crds.status import Reconciling, Stalled


class ProviderError(Exception):
    """An error that the engine can report and act on.

    The message goes into status: it holds no secret, and nothing that differs between tries.
    """

    reason: Reconciling | Stalled
    code = ""
    """AWS's own code, for providers only."""
    causes: "tuple[ProviderError, ...]" = ()
    """The separate faults that it sums up, if there may be several. `validate` lists each."""
    is_certain = True
    """False if the error rests on something unknown. `validate` then only warns."""
    _path: Path = ()

    @property
    def path(self) -> Path:
        """The field at fault, below `spec`. A message that starts with one needs no `at`."""
        return self._path or (first_path_in(str(self)) if str(self).startswith("spec.") else ())

    def at(self, *path: str | int) -> Self:
        """Records the field at fault, and returns this error."""
        self._path = path
        return self

    def about(self, step: str) -> Self:
        """Returns the same error, with a message that says which step it belongs to."""
        twin = type(self).__new__(type(self))
        twin.__dict__ |= self.__dict__
        twin.args = (str(self) if str(self).startswith("spec.") else f"{step}: {self}",)
        return twin.at(*(self.path or first_path_in(step) or (step,)))


class Transient(ProviderError):
    """A failure that may pass by itself. A write that fails this way may have gone through."""

    reason = Reconciling.RETRYING


class Throttled(Transient):
    reason = Reconciling.THROTTLED


class NotYet(ProviderError):
    """A wait for something else to happen. `seconds` is how long that takes, if it is known.

    Some answers of AWS are normal just after a change, and a fault later. For those, `otherwise` is
    the error to report once the wait has lasted for the settle time.
    """

    def __init__(
        self,
        message: str,
        reason: Reconciling = Reconciling.WAITING_FOR_PROVIDER,
        seconds: float | None = None,
        otherwise: "Permanent | None" = None,
    ) -> None:
        super().__init__(message)
        self.reason, self.seconds, self.otherwise = reason, seconds, otherwise

    def about(self, step: str) -> Self:
        error = super().about(step)
        error.otherwise = self.otherwise and self.otherwise.about(step)
        return error


class Lagging(NotYet):
    """A read that contradicts our recent write or another read. It says nothing by itself."""


INCONCLUSIVE = (Transient, Lagging)
"""A read that fails with one of these says nothing about the resource."""


class Permanent(ProviderError):
    """A refusal that lasts until a person acts. Nothing was changed."""

    def __init__(self, reason: Stalled, message: str) -> None:
        super().__init__(message)
        self.reason = reason
