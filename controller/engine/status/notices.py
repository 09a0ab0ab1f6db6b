"""Shows a pending deletion to the team whose object it was, in a ConfigMap of their namespace.

A PendingDeletion is in no namespace, so that it outlives one, and a team may not read it. The
notice is a copy of what `setpoint status` shows. Nothing is decided by it.
"""

import orjson
import structlog

from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.outcome import Outcome, conditions
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import CONFIG_MAP, ObjectKey
from setpoint.crds.base import API_VERSION, Json
from setpoint.crds.names import shorten
from setpoint.crds.pending_deletion import PENDING_DELETION

log = structlog.get_logger()

LABEL = "setpoint.dev/pending-deletion"
_FIELD = "pendingDeletion"
_NO_NAMESPACE = (403, 404)  # What a namespace answers with that is being deleted, or is gone.
_RETRY_SECONDS = 15


def parse(config_map: Json) -> Object | None:
    """Returns the PendingDeletion that a notice copies, or None if someone has garbled it."""
    try:
        raw = orjson.loads(config_map["data"][_FIELD])
        pending = Object(ObjectKey(PENDING_DELETION.name, "", raw["metadata"]["name"]), raw)
        return pending if pending.subject is not pending else None
    except (KeyError, TypeError, ValueError):
        return None


async def publish(p: Pass, outcome: Outcome) -> None:
    """Writes the notice if it differs. A failure is tried again, and holds nothing else up."""
    cluster, key, wanted = p.context.cluster, _key(p.obj), _body(p.writer.stored, outcome)
    try:
        found = await cluster.get(key)
        if found and found.get("data") == wanted["data"]:
            return
        p.context.check_leading()
        await (cluster.replace if found else cluster.create)(key, wanted)
    except KubeError as error:
        if error.status not in _NO_NAMESPACE:
            log.warning("the notice of a pending deletion was not written", message=str(error))
            outcome.look_again_within(_RETRY_SECONDS)


async def withdraw(p: Pass) -> None:
    """Deletes the notice. If a person deletes the PendingDeletion, Kubernetes does that."""
    p.context.check_leading()
    try:
        await p.context.cluster.delete(_key(p.obj))
    except KubeError as error:
        if error.status not in _NO_NAMESPACE:
            raise


def _key(pending: Object) -> ObjectKey:
    name = shorten(f"setpoint-pending.{pending.key.name}", 253)
    return ObjectKey(CONFIG_MAP, pending.subject.key.namespace, name)


def _body(pending: Object, outcome: Outcome) -> Json:
    deleted, created = pending.subject, pending.metadata["creationTimestamp"]
    resource = deleted.ownership.to_status().items()
    kept = deleted.key._asdict() | {
        "uid": deleted.uid,
        "spec": {},
        "status": {k: v for k, v in resource if k in ("name", "arn", "region", "accountID")},
    }
    said = conditions({}, 0, outcome.problem, outcome.ready, {}, created, outcome.message)
    copy = {
        "metadata": {"name": pending.key.name, "uid": pending.uid, "creationTimestamp": created},
        "spec": pending.spec | {"object": kept},
        "status": {"observedGeneration": 0, "conditions": said},
    }
    owner = {"apiVersion": API_VERSION, "kind": pending.key.kind, "name": pending.key.name}
    return {
        "metadata": {
            "name": _key(pending).name,
            "labels": {LABEL: "true"},
            "ownerReferences": [owner | {"uid": pending.uid}],
        },
        "data": {_FIELD: orjson.dumps(copy, option=orjson.OPT_INDENT_2).decode()},
    }
