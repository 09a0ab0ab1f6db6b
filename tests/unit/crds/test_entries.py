"""A rule that compares the entries of a list names the entries that clash."""

import pytest

from setpoint.crds.access import ACCESS
from setpoint.crds.bucket.spec import BUCKET
from setpoint.crds.validation import SpecError, parse_spec


def problems(kind, **spec):
    with pytest.raises(SpecError) as refused:
        parse_spec(kind, spec)
    return [str(problem) for problem in refused.value.problems]


def entry(queue, stem, verb="send"):
    return {"queueRef": {"name": queue}, "to": [verb], "as": stem}


def test_each_entry_with_a_doubled_as_names_the_other():
    cure = "has another target with the stem WORK: give one of the two another `as`"
    assert problems(ACCESS, allow=[entry("a", "WORK"), entry("b", "B"), entry("c", "WORK")]) == [
        f"spec.allow[0].as: spec.allow[2] {cure}",
        f"spec.allow[2].as: spec.allow[0] {cure}",
    ]


def test_two_entries_for_one_target_may_have_one_as():
    spec = {"allow": [entry("a", "WORK"), entry("a", "WORK", "consume")]}
    assert parse_spec(ACCESS, spec) == spec


def test_a_notification_names_the_earlier_one_that_it_overlaps():
    created = {"events": ["s3:ObjectCreated:*"], "queueRef": {"name": "q"}}
    notifications = [created | {"prefix": prefix} for prefix in ("a/", "b/", "b/c/")]
    (problem,) = problems(BUCKET, notifications=notifications)
    assert problem.startswith("spec.notifications[2]: matches the same event and key as")
    assert "spec.notifications[1]," in problem
