"""A plan says who loses a right when an owner takes its consent away."""

import pytest

from setpoint.controller.cli.plan.guards.compare import GuardComparison
from setpoint.controller.cli.plan.guards.objects import lost_rights, of_management, of_sharing
from setpoint.controller.cli.plan.result import Change, Entry
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.kube.keys import ObjectKey


def shared(*namespaces, to=("read", "write"), **more):
    return {"sharedWith": [{"namespaces": list(namespaces), "to": list(to)} | more]}


USERS = [
    {"access": f"{namespace}/worker", "to": ["read", "write"]}
    for namespace in ("billing-eu", "shop", "hub")
]


@pytest.mark.parametrize(
    ("new", "said"),
    [
        (shared("*"), []),
        (shared("shop"), ["Access billing-eu/worker loses read, write."]),
        (
            shared("shop", "billing-*", to=["read"]),
            ["Access billing-eu/worker loses write.", "Access shop/worker loses write."],
        ),
        (
            shared("billing-*", prefix="a/"),
            [
                "Access billing-eu/worker may lose read, write.",
                "Access shop/worker loses read, write.",
            ],
        ),
    ],
)
def test_each_access_that_loses_a_right_is_named(new, said):
    assert list(lost_rights(shared("*"), new, "hub", {"accessedBy": USERS})) == said


def test_without_status_the_namespaces_are_named():
    old, new = shared("shop", "billing-*"), shared("shop")
    (said,) = lost_rights(old, new, "hub", {})
    assert said.startswith("Any Access in billing-* that has read, write")
    assert [(one.field, one.risk) for one in of_sharing(old, new)] == [("sharedWith", None)]


def test_retiring_a_key_is_marked():
    (change,) = of_management({}, {"retiredKeys": ["alias/old"]})
    assert (change.field, change.risk) == ("retiredKeys", "loses data")


def notes(kind, old, new, status=None, changes=()):
    key, cache = ObjectKey(kind, "hub", "one"), Cache()
    metadata = {"name": "one", "namespace": "hub", "resourceVersion": "1"}
    cache.store.advance(key, {"metadata": metadata, "spec": new})
    entry = Entry(key, None, changes=list(changes))
    before = {key: {"metadata": metadata, "spec": old, "status": status or {}}}
    GuardComparison(before, cache, options=None, has_cluster=True).add_weakened(entry)
    return entry.notes


def test_the_teams_that_stop_receiving_are_named():
    old, new = ({"allowedNamespaces": names} for names in (["shop", "pay"], ["shop"]))
    homes = {"sqs/1": "shop", "sqs/2": "pay", "sqs/3": "pay"}
    status = {"subscribers": {k: {"namespace": v, "account": "a"} for k, v in homes.items()}}
    removal = Change("otherSubscriptions", "withdraw", "arn", None)
    assert notes("Topic", old, new, status, [removal]) == ["Namespace pay stops receiving."]


def access(queue, config_map="env", **entry):
    allow = [{"queueRef": {"name": queue}, "to": ["send"]} | entry]
    return {"allow": allow, "output": {"configMap": config_map}}


@pytest.mark.parametrize(
    ("new", "said"),
    [
        (access("jobs"), "ConfigMap env loses WORK_*."),
        (access("work", **{"as": "JOBS"}), "ConfigMap env loses WORK_*."),
        (access("work", "other"), "ConfigMap env is deleted"),
        (access("jobs", **{"as": "WORK"}), None),
    ],
)
def test_variables_that_pods_lose_are_warned_of(new, said):
    found = notes("Access", access("work"), new)
    assert [said in note for note in found] == ([True] if said else [])
