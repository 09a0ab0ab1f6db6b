"""Checks that are made of other checks."""

import pytest

from setpoint.crds.rules import Check, has

WITHOUT_CEL = Check(None, lambda value: "b" in value)


@pytest.mark.parametrize(
    "check", [has("a") & WITHOUT_CEL, WITHOUT_CEL | has("a"), has("a").implies(WITHOUT_CEL)]
)
def test_one_part_without_cel_keeps_the_whole_check_out_of_the_schema(check):
    assert check.cel is None
    assert check.holds({"a": 1, "b": 1})
