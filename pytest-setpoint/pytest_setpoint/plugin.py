"""The plugin's options, hooks and fixtures."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import pytest

if TYPE_CHECKING:
    from .fixture import Setpoint
    from .sandbox import Sandbox

_STARTED_EARLY: pytest.StashKey[Sandbox] = pytest.StashKey()
_IN_USE: pytest.StashKey[Sandbox] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini(
        "setpoint_manifests", "The files, folders and charts that the fixture applies.", "paths"
    )
    parser.addini("setpoint_values", "Values files for a chart in setpoint_manifests.", "paths")
    parser.addini("setpoint_region", "The default region in the setpoint fixture's local AWS.")
    parser.addini(
        "setpoint_seed", "A line of shell that fills the sandbox. Each test starts there."
    )
    parser.addini(
        "setpoint_start",
        "`early` starts the sandbox before conftest files and settings load, for the whole "
        "session. By default, the first test that asks for it does.",
    )


@pytest.hookimpl(tryfirst=True)  # pytest-django loads the settings in this hook.
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    start, flags = early_config.getini("setpoint_start"), early_config.known_args_namespace
    if start not in ("", "early"):
        raise pytest.UsageError(f"setpoint_start is {start!r}. Write `early`, or leave it out.")
    if not start or flags.help or flags.version:
        return
    from .routes import SandboxError
    from .sandbox import Sandbox

    stack = ExitStack()
    early_config.add_cleanup(stack.close)
    try:
        sandbox = stack.enter_context(Sandbox.open(early_config))
        stack.enter_context(sandbox.environment())
    except SandboxError as error:
        raise pytest.UsageError(str(error)) from None
    early_config.stash[_STARTED_EARLY] = sandbox


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Adds each denial to the report, since a client may hide its cure, and HEAD gets none."""
    report = yield
    if (sandbox := item.stash.get(_IN_USE, None)) and (call.when == "call" or report.failed):
        from .routes import SandboxError

        with suppress(SandboxError):  # If it has died, the test's own error says so.
            if denials := sandbox.new_denials():
                report.sections.append(("Denied by the sandbox", "\n".join(denials)))
    return report


@pytest.fixture(scope="session")
def _setpoint_sandbox(pytestconfig: pytest.Config) -> Iterator[Sandbox | str]:
    """The running sandbox, or why there is none."""
    from .routes import SandboxError
    from .sandbox import Sandbox

    with ExitStack() as stack:
        sandbox: Sandbox | str | None = pytestconfig.stash.get(_STARTED_EARLY, None)
        try:
            sandbox = sandbox or stack.enter_context(Sandbox.open(pytestconfig))
        except SandboxError as error:
            sandbox = str(error)
        yield sandbox


@pytest.fixture
def setpoint(
    request: pytest.FixtureRequest, _setpoint_sandbox: Sandbox | str
) -> Iterator[Setpoint]:
    """A local AWS that holds the declared resources and what the seed made, and nothing else."""
    if isinstance(_setpoint_sandbox, str):
        _fail_once(request, _setpoint_sandbox)
    with _setpoint_sandbox.for_one_test() as fixture:
        request.node.stash[_IN_USE] = _setpoint_sandbox
        yield fixture


@pytest.fixture(autouse=True)
def _setpoint_first(request: pytest.FixtureRequest) -> None:
    """Sets `setpoint` up before a test's other fixtures, whose clients must reach the sandbox."""
    if "setpoint" in request.fixturenames:
        request.getfixturevalue("setpoint")


def _fail_once(request: pytest.FixtureRequest, message: str) -> NoReturn:
    """Fails the first test that gets here, even among xdist's workers, and skips the others."""
    folder: Path = request.getfixturevalue("tmp_path_factory").getbasetemp()
    is_worker = hasattr(request.config, "workerinput")
    claim = (folder.parent if is_worker else folder) / "setpoint-failure"
    test = f"{os.getpid()} {request.node.nodeid}"
    if not request.node.get_closest_marker("xfail"):  # That marker would hide the failure.
        with suppress(FileExistsError), claim.open("x", encoding="utf-8") as file:
            file.write(test)
        if claim.read_text("utf-8") == test:
            pytest.fail(message, pytrace=False)
    pytest.skip("The setpoint fixture could not start. Another test's error says why.")
