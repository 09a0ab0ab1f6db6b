"""What the command line asked for."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Request:
    paths: Sequence[str]
    namespace: str
    values: tuple[str, ...]
    release: str | None
    command: Sequence[str]
    once: bool
    no_cluster: bool
    cluster_name: str
    region: str
    listen: tuple[str, int]
    """The host and the port of the local AWS. Port 0 picks a free one."""
    seed: str | None
    """A line of shell."""
    access: str | None
    """`access/[NAMESPACE/]NAME`, whose rights the command gets."""

    @property
    def open_ended(self) -> bool:
        """Whether it runs until it is told to stop."""
        return not (self.once or self.command)

    @property
    def runs_kubectl(self) -> bool:
        """Whether the command is kubectl, which a sandbox with a cluster can supply."""
        return "kubectl" in self.command[:1]
