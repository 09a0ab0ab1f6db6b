"""Tells the local AWS what the sandbox holds, for its `/_sandbox/` routes and fixed keys."""

import asyncio
from dataclasses import replace
from statistics import multimode
from typing import Literal

from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.status.outputs import config_map_data
from setpoint.controller.local.dev import variables
from setpoint.controller.local.dev.deployment import Deployment
from setpoint.controller.local.dev.row import Row
from setpoint.controller.local.dev.servers import Servers
from setpoint.controller.local.sandbox.aws.service.declaration import Declaration
from setpoint.controller.local.sandbox.local_aws import ACCOUNT_ID, control
from setpoint.crds.access import ACCESS
from setpoint.crds.base import Json

_TICK_SECONDS = 0.1
_ABOUT_THIS_MACHINE = ("PATH", "NO_PROXY", "no_proxy")


class Publisher:
    def __init__(self, deployment: Deployment, servers: Servers, namespace: str) -> None:
        self._deployment, self._board, self._servers = deployment, deployment.board, servers
        self.declaration = Declaration(endpoint=servers.aws.endpoint, namespace=namespace)
        self._changed, self._in_order = asyncio.Event(), asyncio.Lock()
        self._variables_by_uid: dict[str, dict[str, str]] = {}
        self._board.store.listeners.append(lambda *_: self._changed.set())

    async def enter(self, phase: Literal["seeding", "serving"]) -> None:
        self.declaration = replace(self.declaration, phase=phase)
        await self._publish()

    async def follow(self) -> None:
        """Publishes again whenever an object changes."""
        while True:
            await self._changed.wait()
            await asyncio.sleep(_TICK_SECONDS)
            if self._changed.is_set():
                await self._publish()

    async def _publish(self) -> None:
        async with self._in_order:
            self._changed.clear()
            self.declaration = self._describe()
            endpoint = self.declaration.endpoint
            await asyncio.to_thread(control, endpoint, "publish", **vars(self.declaration))

    def _describe(self) -> Declaration:
        self._board.refresh()
        phase, unready = self.declaration.phase, [row for row in self._board.rows if not row.ready]
        waiting_for = list(map(str, unready))
        if phase != "serving" and not unready:
            waiting_for = ["The seed is running." if phase == "seeding" else "It is nearly Ready."]
        stuck = any(row.stuck for row in unready)
        if phase == "starting" and not stuck:  # Nobody can use the rest yet, and it takes time.
            return replace(self.declaration, waiting_for=waiting_for, stuck=False)
        objects = [obj for obj in self._board.objects() if obj.ownership.arn]
        outputs, clashes = variables.outputs(objects, self._board.is_stand_in)
        own = {k: v for k, v in self._servers.variables.items() if k not in _ABOUT_THIS_MACHINE}
        for_clients = {k: v for k, v in own.items() if k.startswith(("AWS_", "BOTO_"))}
        return replace(
            self.declaration,
            waiting_for=waiting_for,
            stuck=stuck,
            client_variables=for_clients,
            other_variables=outputs | {k: v for k, v in own.items() if k not in for_clients},
            ambiguous_variables=list(clashes),
            resources=[*map(self._resource, objects), *self._outside(objects)],
            unready_accesses=[_unready_access(row) for row in unready if row.kind == ACCESS.name],
            account_id=next(iter(multimode(o.ownership.account_id for o in objects)), ACCOUNT_ID),
        )

    def _outside(self, objects: list[Object]) -> list[Json]:
        """Describes the stand-ins in AWS by their names there, unless an object has that name."""
        taken = {(obj.key.kind, obj.key.name) for obj in objects}
        described = self._deployment.supplier.resources.described()
        return [outside for outside in described if (outside["kind"], outside["name"]) not in taken]

    def _resource(self, obj: Object) -> Json:
        ownership = obj.ownership
        in_aws = {field: getattr(ownership, field) for field in ("name", "arn", "region", "url")}
        described = obj.key._asdict() | {"resource": in_aws}
        if obj.key.kind == ACCESS.name:  # It has its ConfigMap's variables even without `output`.
            described["variables"] = self._pod_variables(obj)
        return described

    def _pod_variables(self, access: Object) -> dict[str, str]:
        """Returns the variables of an Access's pods, as of the last edit that its status has seen.

        Only the status says whether an entry has kept its right.
        """
        board, known = self._board, self._variables_by_uid
        if access.seen or access.uid not in known:
            earlier = known.get(access.uid, {})
            known[access.uid] = config_map_data(access, access.ownership, board.cache, earlier)
        return known[access.uid]


def _unready_access(row: Row) -> Json:
    status = f": {row.message}" if row.message else "."
    why = f"{row.title} is not Ready ({row.reason}){status}"
    return {"namespace": row.namespace, "name": row.name, "why": why}
