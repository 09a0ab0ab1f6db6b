"""The rules for names and for FIFO that queues and topics share."""

from setpoint.crds.base import Pattern
from setpoint.crds.rules import Check, Rule, has, immutable, is_match, lookup, matches
from setpoint.crds.shared import HAS_NAME_OR_NO_DOT


def is_fifo(prefix: str = "") -> Check:
    path = f"{prefix}fifo"
    return has(path) & Check(f"self.{path}", lambda v: lookup(v, path) is True)


def fifo_rules(longest_name: int, *fifo_only: str) -> tuple[Rule, ...]:
    """Returns the rules for `fifo`, for a FIFO name, and for the fields that need `fifo`."""
    stem = longest_name - len(".fifo")
    return (
        immutable("fifo", unset="false"),
        Rule(
            matches("name", r"\.fifo$").implies(is_fifo()),
            "only a FIFO name may end in .fifo: set fifo: true, or drop the suffix",
            "name",
        ),
        Rule(
            (has("name") & is_fifo()).implies(matches("name", rf"^[^.]{{0,{stem}}}(\.|$)")),
            f"a FIFO name has at most {stem} characters before .fifo: shorten it",
            "name",
        ),
        *(
            Rule(has(field).implies(is_fifo()), f"{field} needs fifo: true", field)
            for field in fifo_only
        ),
    )


MESSAGING_NAME = Pattern(
    r"^[-_a-zA-Z0-9]+(\.fifo)?$", "may hold only letters, digits, - and _, and no dot but in .fifo"
)

DEFAULT_NAME_HAS_NO_DOTS = Rule(
    HAS_NAME_OR_NO_DOT
    | (
        is_fifo("spec.")
        & Check(
            r"self.metadata.name.matches(r'^[^.]+\.fifo$')",
            lambda v: is_match(r"^[^.]+\.fifo$", v["metadata"]["name"]),
        )
    ),
    "AWS allows no dot in this name: set spec.name, or take the dots out of metadata.name",
)
