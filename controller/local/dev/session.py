"""One run of `setpoint dev`, from the servers' start until its end is known."""

import asyncio
import os
import signal
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from typing import Any

import structlog

from setpoint.controller.kube.errors import KubeError, NoCluster
from setpoint.controller.local.dev import seed, variables
from setpoint.controller.local.dev.backend import Backend, Place
from setpoint.controller.local.dev.command import Command
from setpoint.controller.local.dev.denials import Denials
from setpoint.controller.local.dev.deployment import Deployment, NotReady, Refused
from setpoint.controller.local.dev.display import Display
from setpoint.controller.local.dev.publisher import Publisher
from setpoint.controller.local.dev.request import Request
from setpoint.controller.local.dev.saves import apply_saves
from setpoint.controller.local.dev.servers import Servers
from setpoint.controller.local.dev.sources import Sources
from setpoint.controller.local.sandbox.errors import SandboxError, Unreachable
from setpoint.controller.local.sandbox.shell import as_shell
from setpoint.controller.offline.manifests.reader import Reading
from setpoint.controller.telemetry import logs

_TICK_SECONDS = 0.1


class Session:
    def __init__(
        self, request: Request, servers: Servers, sources: Sources, display: Display
    ) -> None:
        self._request, self._servers = request, servers
        self._sources, self._display = sources, display
        # botocore reads the environment, so this process gives up the user's AWS for good.
        for name in servers.conflicts:
            del os.environ[name]
        os.environ.update(servers.controller_variables)
        place = Place(servers.aws.endpoint, request.region, request.cluster_name, request.namespace)
        self._backend = self._choose_backend(place)
        self._deployment = Deployment(self._backend, place, display.note)
        self._board = self._deployment.board
        self._publisher = Publisher(self._deployment, servers, request.namespace)
        self._denials = Denials(servers.aws.endpoint, display.error)
        self._tasks: list[asyncio.Task[Any]] = []
        self._command: Command | None = None

    def _choose_backend(self, place: Place) -> Backend:
        """Imports and returns the backend in use. Both are slow to import."""
        if not self._request.no_cluster:
            from setpoint.controller.local.dev.cluster_servers import ClusterServers
            from setpoint.controller.local.dev.on_api_server import OnApiServer

            # The informers' and the Lease's log would only repeat what is reported here.
            structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
            assert isinstance(self._servers, ClusterServers)
            return OnApiServer(self._request.cluster_name, self._servers)
        from setpoint.controller.local.dev.in_memory import InMemory

        logs.configure("text", "info")
        log = self._servers.controller_log.open("a", encoding="utf-8")
        structlog.configure(logger_factory=structlog.WriteLoggerFactory(log))
        return InMemory(place)

    async def run(self, reading: Reading) -> int:
        loop = asyncio.get_running_loop()
        self._ended: asyncio.Future[int] = loop.create_future()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                loop.add_signal_handler(number, self._on_signal, number)
        async with AsyncExitStack() as stack:
            self._spawn(self._supervise())
            self._spawn(self._work(reading, stack))
            try:
                return await self._ended
            except (KubeError, NoCluster) as error:
                self._servers.check()  # A server's death is the better explanation.
                raise SandboxError(self._backend.explain(error)) from None
            except Unreachable:
                await asyncio.sleep(_TICK_SECONDS)  # A process's port closes before it has exited.
                self._servers.check()
                raise
            finally:
                for task in self._tasks:
                    task.cancel()
                await asyncio.gather(*self._tasks, return_exceptions=True)

    def _end(self, status: int) -> None:
        if not self._ended.done():
            self._ended.set_result(status)

    def _on_signal(self, number: int) -> None:
        if self._command and self._command.started:
            self._command.signal(number)
        else:
            self._end(0 if self._request.open_ended else 128 + number)

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> None:
        """Runs a task until the session ends. If it fails, that ends the session."""

        def finished(task: asyncio.Task[Any]) -> None:
            if not task.cancelled() and (error := task.exception()) and not self._ended.done():
                self._ended.set_exception(error)

        self._tasks.append(asyncio.create_task(work))
        self._tasks[-1].add_done_callback(finished)

    async def _supervise(self) -> None:
        while True:
            self._servers.check()
            self._show()
            await asyncio.sleep(_TICK_SECONDS)

    def _show(self) -> None:
        self._board.refresh()
        self._display.show(self._board.rows)

    async def _work(self, reading: Reading, stack: AsyncExitStack) -> None:
        request, display = self._request, self._display
        await self._start(reading, stack)
        if request.open_ended:
            self._print_instructions()
            self._follow_changes(reading)
        await self._until_ready()
        if request.once:
            await self._backend.stop_idle_controller()
        if request.seed:
            await self._publisher.enter("seeding")
            await seed.run(request.seed, self._environment(access=None), display.say)
        await self._publisher.enter("serving")
        if not request.open_ended:
            self._end(await self._run_command(reading, stack) if request.command else 0)

    async def _start(self, reading: Reading, stack: AsyncExitStack) -> None:
        request, servers, display = self._request, self._servers, self._display
        display.say(f"The local AWS is at {servers.aws.endpoint}")
        if servers.is_public:
            host = request.listen[0]
            display.note(f"It listens on {host}, and gives full rights to whoever can reach it.")
        try:
            await self._deployment.start(reading, stack, self._spawn)
        except Refused as refused:
            display.problems(refused.problems)
            raise
        display.places = self._deployment.applier.places
        display.activity("")
        if request.open_ended or request.runs_kubectl:
            await servers.supply_kubectl()
        self._spawn(self._publisher.follow())
        self._spawn(self._denials.follow())

    def _follow_changes(self, reading: Reading) -> None:
        self._spawn(self._backend.collect_garbage())
        self._spawn(apply_saves(self._sources, reading, self._deployment, self._display))

    async def _until_ready(self) -> None:
        try:
            await self._deployment.until_ready(patient=self._request.open_ended)
        except NotReady as error:
            self._show()
            self._display.blame(error.blamed)
            raise
        self._show()
        if not self._request.open_ended:
            self._display.freeze()
            if count := len(self._board.rows):
                self._display.say(f"{count} of {count} Ready.", "green")

    async def _run_command(self, reading: Reading, stack: AsyncExitStack) -> int:
        request = self._request
        if not request.once:
            self._follow_changes(reading)
        if not request.access:
            _, clashes = variables.outputs(self._board.objects(), self._board.is_stand_in)
            for sentence in variables.explain(clashes):
                self._display.note(sentence)
        self._command = stack.enter_context(Command(request.command))
        self._command.start(self._environment(request.access))
        status = await self._command.wait()
        await self._denials.show_new()
        return status

    def _environment(self, access: str | None) -> dict[str, str]:
        """Returns the environment for a command or the seed. With `access`, it is that pod's."""
        servers, declared = self._servers, self._publisher.declaration
        unset = {*servers.conflicts, *declared.ambiguous_variables, *declared.other_variables}
        inherited = {name: value for name, value in servers.inherited.items() if name not in unset}
        return inherited | servers.variables | declared.variables(access)

    def _print_instructions(self) -> None:
        servers, display = self._servers, self._display
        clients = "aws" if self._request.no_cluster else "kubectl and aws"
        display.say(f"To point {clients} at the sandbox, paste this into another shell:")
        for line in as_shell(servers.variables, servers.conflicts, width=96):
            display.shell(line)
        display.say(f"The controller's log is {servers.controller_log}")
        watching = "Saved files are applied again. " if self._sources.watched else ""
        display.activity(f"{watching}Ctrl-C stops the sandbox")
