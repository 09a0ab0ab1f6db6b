"""An environment as commands for a shell."""

import shlex
from collections.abc import Iterable, Mapping


def as_shell(variables: Mapping[str, str], unset: Iterable[str], width: int) -> list[str]:
    """Returns an `unset` line and `export` lines, with as many variables as fit into `width`."""
    names = " ".join(name for name in unset if name.isascii() and name.isidentifier())
    lines: list[str] = []
    for name, value in variables.items():
        assignment = f"{name}={shlex.quote(value)}"
        if lines and len(lines[-1]) + len(assignment) < width:
            lines[-1] += f" {assignment}"
        else:
            lines.append(f"export {assignment}")
    return [f"unset {names}", *lines] if names else lines
