"""Refuses bad input, chooses between a cluster and none, and hands over to the session."""

import asyncio
from dataclasses import replace

from setpoint.controller.local.dev import command
from setpoint.controller.local.dev.display import Display
from setpoint.controller.local.dev.request import Request
from setpoint.controller.local.dev.servers import Servers
from setpoint.controller.local.dev.sources import Sources, has_errors
from setpoint.controller.local.sandbox import lookup
from setpoint.controller.local.sandbox.errors import SandboxError
from setpoint.controller.local.sandbox.processes import Scope
from setpoint.controller.offline.manifests.charts import Release
from setpoint.controller.offline.manifests.reader import Reading


def run(request: Request, scope: Scope, servers: Servers | None) -> int:
    """Returns the exit status. `servers` are those that have been started already."""
    try:
        with Display(
            stdout_is_taken=bool(request.command), quiet=not request.open_ended
        ) as display:
            return _run(request, scope, servers, display)
    except command.CannotRun as error:
        display.error(f"Error: {error}")
        return error.status


def _run(request: Request, scope: Scope, servers: Servers | None, display: Display) -> int:
    if request.command and (request.no_cluster or not request.runs_kubectl):
        command.check(request.command[0])
    release = Release(request.values, request.release, request.namespace)
    sources = Sources(request.paths, release)
    reading, problems = sources.read()
    display.problems(problems)
    if has_errors(problems):
        raise SandboxError("Nothing was started. Correct the manifests, and run it again.")
    if request.once and not (request.command or reading.manifests):
        raise SandboxError("The input has no object of Setpoint's kinds, so none can be Ready.")

    if request.access:
        _check_access(request.access, request.namespace, reading)

    display.activity("Starting the sandbox")
    request = replace(request, no_cluster=not _has_cluster(request, display))
    servers = servers or _start_servers(scope, request, display)
    # These imports are slow, so they run while the servers start.
    from setpoint.controller.local.dev.session import Session
    from setpoint.controller.local.sandbox import regions

    regions.check(request.region)
    return asyncio.run(Session(request, servers, sources, display).run(reading))


def _check_access(access: str, home: str, reading: Reading) -> None:
    declared = [(m.namespace or home, m.name) for m in reading.manifests if m.kind == "Access"]
    try:
        lookup.find("Access", *lookup.parse_access(access), declared, home)
    except LookupError as error:
        raise SandboxError(f"--as: {error}") from None


def _start_servers(scope: Scope, request: Request, display: Display) -> Servers:
    if request.no_cluster:
        return Servers(scope, request)
    from setpoint.controller.local.dev.cluster_servers import ClusterServers

    return ClusterServers(scope, request, display.note)


def _has_cluster(request: Request, display: Display) -> bool:
    if request.no_cluster:
        return False
    from setpoint.controller.local.dev.cluster_servers import obtain_programs

    try:
        obtain_programs(display.note)
    except SandboxError as error:
        if request.runs_kubectl:
            raise
        for line in str(error).splitlines():
            display.note(line)
        display.note("Going on as with --no-cluster. Pass that flag to skip this attempt.")
        return False
    return True
