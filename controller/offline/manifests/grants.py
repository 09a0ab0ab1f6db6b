"""Finds targets that are named by ARN or alias, where only a reference would get a grant.

They are no errors, since a policy may have been written by hand. AWS refuses such a sender, or
drops what it sends, and the engine cannot foresee that.
"""

from collections.abc import Iterator, Mapping

from setpoint.controller.engine.state.objects import Object, name_in
from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.offline.manifests.problems import Problem
from setpoint.controller.offline.manifests.reader import Manifest
from setpoint.controller.offline.stand_ins.declared import Declared, target_key, valid_objects
from setpoint.crds.defaults import defaults_for
from setpoint.crds.references import DeliveryKey, Receiver

# With any of these, the target may admit a sender without Setpoint's help.
_OTHER_WAYS = {"policy", "aclGrants", "unmanaged"}


def warnings(files: Mapping[ObjectKey, Manifest]) -> Iterator[Problem]:
    """Warns of each such target that the same namespace declares, and that has no policy."""
    if not any(Object(key, {"spec": files[key].spec}).arns for key in files):
        return
    declared = valid_objects({key: manifest.body for key, manifest in files.items()}).values()
    closed = {(*obj.key[:2], obj.name): obj for obj in declared if _admits_nobody(obj)}
    receivers = {
        target_key(ref) for obj in declared for ref in obj.references if ref.field.is_a(Receiver)
    }
    for obj in declared:
        roles = (Receiver, DeliveryKey) if obj.key in receivers else (Receiver,)
        for field in (field for field in obj.kind.references if field.is_a(*roles)):
            for path, holder in field.holders(obj.spec):
                text = holder.get(field.arn_field, "")
                target = closed.get((field.kind, obj.key.namespace, name_in(field, text)))
                if target and target.may_be_at(text):
                    message = (
                        f"If this is {target.key}, write {field.keys[-1]}: "
                        f"{{name: {target.key.name}}}. It has no policy, and only a reference "
                        "gets the sender a grant."
                    )
                    place = "spec", *path, field.arn_field
                    yield files[obj.key].problem(place, message, is_warning=True)


def _admits_nobody(obj: Declared) -> bool:
    """Returns whether the object makes a resource whose policy has nothing but grants."""
    if not (obj.kind.grants and obj.name) or obj.expects_resource:
        return False
    return _OTHER_WAYS.isdisjoint(obj.spec | defaults_for(obj.kind, obj.spec, obj.account_spec))
