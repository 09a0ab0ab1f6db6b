"""`@frozen` behaves as the standard library's frozen dataclass does."""

from dataclasses import dataclass, field, replace
from itertools import product

import pytest

from setpoint.crds.frozen import frozen


def samples(decorator):
    @decorator
    class Empty:
        pass

    @decorator
    class Login:
        name: str
        secret: str = field(default="", repr=False)
        note: str = field(default="", compare=False)

    @decorator
    class Derived(Login):
        def __repr__(self):
            return "its own"

    login = Login("a", "hidden")
    edited = replace(login, note="b"), replace(login, secret="b"), replace(login, name="b")
    return [Empty(), Empty(), login, *edited, Derived("a", "hidden"), ("a", "hidden")]


@pytest.mark.parametrize(
    "behaviour",
    [
        lambda values: list(map(repr, values)),
        lambda values: [(a == b, a != b) for a, b in product(values, values)],
        lambda values: len(set(values)),
    ],
    ids=["repr", "equality", "hash"],
)
def test_it_matches_the_standard_library(behaviour):
    assert behaviour(samples(frozen)) == behaviour(samples(dataclass(frozen=True)))
