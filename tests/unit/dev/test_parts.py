"""The parts that need no server."""

import io
import tomllib

import pytest
from rich.console import Console

from setpoint.controller.engine.state.objects import Object
from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.local.dev import readiness, variables
from setpoint.controller.local.dev.display import Display
from setpoint.controller.local.dev.readiness import rows_to_blame
from setpoint.controller.local.dev.row import Row, Step
from setpoint.crds.release import RELEASE
from tests import ROOT


def bucket(name, namespace="default"):
    return Object(ObjectKey("Bucket", namespace, name), {"status": {"arn": f"{namespace}/{name}"}})


def test_every_variable_is_a_shell_name():
    values, clashes = variables.outputs([bucket("3d.models-x", "a-1")])
    assert set(values) == {"_3D_MODELS_X_BUCKET_ARN", "A_1__3D_MODELS_X_BUCKET_ARN"}
    assert not clashes


def test_names_that_no_prefix_tells_apart_get_no_variable():
    values, clashes = variables.outputs([bucket("a.b"), bucket("a-b")])
    assert values == {}
    [sentence] = variables.explain(clashes)
    assert sentence.endswith("Rename one.")


def row(reason, **flags):
    return Row("Queue", "default", reason.lower(), reason, **flags)


def waiting_for(name):
    return row("WaitingForReference", waits_for=(f"Queue/default/{name}",))


@pytest.mark.parametrize(
    ("rows", "seconds"),
    [
        ([waiting_for("notallowed"), row("NotAllowed", stuck=True)], 1),
        ([waiting_for("converged"), row("NotAllowed", stuck=True)], 15),
        ([row("NotFound", stuck=True)], 6),
        ([row("Creating"), row("NotAllowed", stuck=True)], 15),
        ([row("Retrying")], 60),
        ([row("WaitingForReference")], 60),
    ],
)
def test_the_wait_is_short_only_when_nothing_can_change(rows, seconds):
    everything = [row("Converged", ready=True), *rows]
    assert rows_to_blame(everything, seconds - 0.1, interval=5) == []
    assert rows_to_blame(everything, seconds, interval=5) == rows[::-1]


def test_a_rename_is_stuck_while_the_old_object_is_there():
    old, new = (ObjectKey("Queue", "default", name) for name in ("old", "new"))
    ready = {"type": "Ready", "status": "False", "reason": "WaitingForReference", "message": ""}
    status = {"observedGeneration": 1, "conditions": [ready | {"observedGeneration": 1}]}
    raw = {"metadata": {"generation": 1}, "spec": {"renamedFrom": "old"}, "status": status}
    rows = (readiness.row(Object(new, raw), present) for present in ([old, new], [new]))
    assert [one.stuck for one in rows] == [True, False]


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
def test_a_table_taller_than_the_terminal_keeps_what_is_wrong_in_view(encoding):
    steps = (Step("create", "Done"),)
    rows = [Row("Queue", "a", f"q{n}", "Converged", "", steps, ready=True) for n in range(50)]
    rows.append(Row("Queue", "b", "last", "NotAllowed", "[bold]\x1b[2J", stuck=True))
    display = Display(stdout_is_taken=False)
    display.show(rows)
    file = io.TextIOWrapper(io.BytesIO(), encoding)
    Console(file=file, width=80, height=12, force_terminal=False).print(display)
    file.seek(0)
    lines = file.read().splitlines()
    assert len(lines) < 12
    assert r"Queue b/last: [bold]\x1b[2J" in lines
    assert lines[-1].startswith("50 of 51 Ready (")


def test_the_plugin_has_the_releases_version_and_needs_only_pytest():
    project = tomllib.loads((ROOT / "pytest-setpoint/pyproject.toml").read_text())["project"]
    assert (project["version"], project["dependencies"]) == (RELEASE, ["pytest>=8"])
