"""The contract that every provider keeps, for every setting."""

from dataclasses import replace
from typing import get_args

import pytest
from pydantic import create_model

from setpoint.crds.base import Model
from setpoint.crds.kinds import KINDS
from setpoint.providers import planning
from setpoint.providers.aws.registry import PROVIDERS
from setpoint.providers.state import Desired
from tests.providers import examples
from tests.providers.case import filled
from tests.providers.examples import TO_QUEUE
from tests.providers.identity_examples import ACCESS, KEY, ROLE_BASE
from tests.providers.lab import TOKEN, resolved

CASES = examples.CASES | {"Key": KEY, "Access": ACCESS}
MANAGED_KINDS = [name for name, kind in KINDS.items() if kind.identity]
ROWS = [(kind, name, case) for kind, cases in CASES.items() for name, case in cases.items()]


def rows(keep=lambda case: True, declared_only=False):
    """`declared_only` leaves out the settings that are derived, and so are no fields of a spec."""
    kept = (row for row in ROWS if not (declared_only and row[1] in KINDS[row[0]].derived_settings))
    chosen = [pytest.param(*row, id=f"{row[0]}.{row[1]}") for row in kept if keep(row[2])]
    return pytest.mark.parametrize(("kind", "name", "case"), chosen)


def assert_holds(subject, case, expected):
    assert case.place.read(subject.lab.aws, subject) == filled(expected, subject)


def model_paths(annotation, path):
    yield path
    if isinstance(annotation, type) and issubclass(annotation, Model):
        for name, field in annotation.model_fields.items():
            yield from model_paths(field.annotation, f"{path}.{field.alias or name}")
    for inner in get_args(annotation):
        yield from model_paths(inner, path)


def value_paths(value, path):
    yield path
    for item in value if isinstance(value, list) else ():
        yield from value_paths(item, path)
    for key, item in value.items() if isinstance(value, dict) else ():
        yield from value_paths(item, f"{path}.{key}")


@pytest.mark.parametrize("kind", MANAGED_KINDS)
def test_every_setting_has_a_unit_and_examples(kind):
    settings = sorted(KINDS[kind].settings)
    assert {setting.name for setting in PROVIDERS[kind].settings} >= set(settings)
    assert sorted(name for name, case in CASES[kind].items() if case.examples) == settings


@pytest.mark.parametrize("kind", MANAGED_KINDS)
def test_a_new_field_of_a_spec_is_a_setting_and_so_needs_those(kind):
    spec = create_model("Wider", __base__=KINDS[kind].spec, novel=(int | None, None))
    assert replace(KINDS[kind], spec=spec).settings == (*KINDS[kind].settings, "novel")


@rows(declared_only=True)
def test_the_examples_are_valid_and_use_every_field(kind, name, case):
    topic = {"topicRef": {"name": "t"}} if kind == "Subscription" else {}
    for value in [value for value, _ in case.examples] + case.empty:
        resolved(kind, topic | case.needs | {name: value})
    used = {path for value, _ in case.examples for path in value_paths(value, name)}
    assert set(model_paths(KINDS[kind].spec.model_fields[name].annotation, name)) - used == set()


@rows()
def test_direct_creation(lab, kind, name, case):
    for value, expected in case.examples:
        assert_holds(lab.made(kind, {name: value}, **case.needs), case, expected)


@rows()
def test_set_change_and_drop_end_where_creation_would(lab, kind, name, case):
    subject = lab.made(kind, **case.needs)
    if not case.required:
        assert_holds(subject, case, case.new)
    for value, expected in case.examples[case.required :]:
        assert subject.converge({name: value})[-1] == name
        assert_holds(subject, case, expected)
    if not case.required:
        subject.converge({})
        assert_holds(subject, case, case.after_reset)


@rows(lambda case: not case.final)
def test_drift_is_repaired_only_where_it_is_declared(lab, kind, name, case):
    value, expected = case.examples[-1]
    other = case.examples[0][1] if len(case.examples) > 1 else case.after_reset
    subject = lab.made(kind, {name: value}, **case.needs)
    case.place.write(lab.aws, subject, filled(other, subject))
    if not (case.required or name in KINDS[kind].derived_settings):  # Those are always managed.
        subject.managed.discard(name)
        assert subject.plan({}) == []
    assert subject.converge({name: value}) == [name]
    assert_holds(subject, case, expected)


@rows(lambda case: case.empty)
def test_every_empty_value_means_none(lab, kind, name, case):
    subject = lab.new(kind, **case.needs)
    assert name not in subject.converge({name: case.empty[0]})
    assert_holds(subject, case, case.new)
    for empty in case.empty:
        subject.converge({name: case.examples[-1][0]})
        assert subject.converge({name: empty}) == [name]
        assert_holds(subject, case, case.after_reset)


@rows()
def test_what_is_observed_can_be_declared(lab, kind, name, case):
    """`import` and `status.observed` rely on it."""
    subject = lab.new(kind, **case.needs)
    for value, _ in case.examples:
        subject.converge({name: value})
        assert subject.plan({name: subject.observe([name]).settings[name]}) == []


@pytest.mark.parametrize("kind", MANAGED_KINDS)
def test_a_life_from_absent_to_absent(lab, kind):
    subject = lab.new(kind, **(TO_QUEUE if kind == "Subscription" else {}))
    settings = KINDS[kind].settings
    assert subject.observe(settings) is None
    assert subject.converge({}) == (["alias", "description"] if kind == "Key" else [])

    observed = subject.observe(settings)
    in_create = ROLE_BASE if kind == "Access" else {}
    new = planning.when_new(subject.provider, Desired(subject.target, {}, {}), in_create).settings
    expected = {name: new[name] for name in settings}
    hidden = {"filterPolicyScope": None} if kind == "Subscription" else {}
    assert {name: observed.settings[name] for name in settings} == expected | hidden
    assert (observed.arn, observed.errors) == (subject.arn, {})
    assert observed.tags == (TOKEN if KINDS[kind].tagged else {})
    assert bool(subject.do("contents")) == KINDS[kind].only_purge_deletes

    subject.do("delete")
    left = subject.observe(settings)
    assert left.deleted if kind == "Key" else left is None


@pytest.mark.parametrize("kind", [name for name in MANAGED_KINDS if KINDS[name].tagged])
def test_tags_are_set_changed_and_dropped(lab, kind):
    subject = lab.made(kind, {"tags": {"a": "1", "b": "2"}})
    assert subject.observe([]).tags == TOKEN | {"a": "1", "b": "2"}
    assert subject.converge({"tags": {"a": "3"}}) == ["tags"]
    assert subject.observe([]).tags == TOKEN | {"a": "3"}


@rows(lambda case: not case.required)
def test_writing_a_step_twice_does_no_harm(lab, kind, name, case):
    value, expected = case.examples[0]
    subject = lab.made(kind, **case.needs)
    steps = subject.plan({name: value})
    for step in (*steps, steps[-1]):
        subject.do("apply", step, {})
    assert_holds(subject, case, expected)


def test_reading_a_new_keys_policy_does_not_search_for_its_drafts(lab):
    key = lab.made("Key")
    lab.proxy.forget_calls()
    assert lab.run(lab.session.open_arn(key.arn).observe(["policy"])).settings == {"policy": {}}
    assert lab.proxy.calls("ListKeys") == []
