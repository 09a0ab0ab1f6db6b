"""One object, as the display shows it."""

from typing import NamedTuple

from setpoint.crds.frozen import frozen


class Step(NamedTuple):
    name: str
    state: str


@frozen
class Row:
    kind: str
    namespace: str
    name: str
    reason: str
    message: str = ""
    steps: tuple[Step, ...] = ()
    ready: bool = False
    stuck: bool = False
    """It stays unready until a person acts."""
    waits_for: tuple[str, ...] = ()
    """The titles of the objects that it refers to, while a reference holds it up."""

    @property
    def title(self) -> str:
        return "/".join(filter(None, (self.kind, self.namespace, self.name)))

    @property
    def progress(self) -> str:
        done = sum(step.state == "Done" for step in self.steps)
        return f"{done}/{len(self.steps)}" if self.steps else ""

    @property
    def state(self) -> str:
        return "Ready" if self.reason == "Converged" else self.reason

    def __str__(self) -> str:
        state = f"Ready ({self.reason})" if self.ready and self.message else self.state
        head = " ".join(filter(None, (f"{self.title}:", state, self.progress)))
        return f"{head}: {self.message}" if self.message else head
