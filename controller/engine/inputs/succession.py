"""Who takes a resource over from a deleted object, and from whom an object takes one. All pure.

An object succeeds another of its kind and namespace if it has the same name, if it is
`renamedFrom` the other, or, as in the revert of a rename, if the other is `renamedFrom` it.
"""

from collections.abc import Iterator
from contextlib import suppress

from setpoint.controller.engine.inputs.account_policy import AccountPolicy, account_policy
from setpoint.controller.engine.inputs.references import waiting
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.options import Options
from setpoint.controller.engine.state.ownership import Phase
from setpoint.controller.engine.state.tokens import OWNER_TAG, ownership_tags
from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.base import Json
from setpoint.crds.names import FIFO_SUFFIX, aws_name
from setpoint.crds.status import Reconciling
from setpoint.crds.validation import SpecError, parse_spec
from setpoint.providers.errors import NotYet, ProviderError


def are_linked(obj: Object, other: Object) -> bool:
    """Returns whether two objects have the same key, or one is `renamedFrom` the other."""
    return obj.key in (other.key, other.renamed_from) or other.key == obj.renamed_from


def linked(obj: Object, cache: Cache, excluding: ObjectKey | None = None) -> Iterator[Object]:
    """Yields the objects and PendingDeletions that may precede or succeed this one."""
    old = obj.renamed_from
    keys = [obj.key, *cache.linked_to(obj.key), *([old, *cache.linked_to(old)] if old else [])]
    found = cache.objects(key for key in dict.fromkeys(keys) if key != excluding)
    return (other for other in found if are_linked(obj, other.subject))


def predecessor(
    obj: Object, spec: Json, account: AccountPolicy, cache: Cache, options: Options
) -> Object | None:
    """Returns the deleted object whose resource this one takes. Raises while that must go first."""
    if obj.ownership.phase is Phase.OWNED or obj.observes or not obj.kind.adoptable:
        return None
    found, cluster = list(linked(obj, cache, excluding=obj.key)), options.cluster_name
    deleted = [
        other.subject for other in found if other.spec.get("clusterName", cluster) == cluster
    ]
    gone = (other for other in deleted if other.terminating and not other.paused)
    takeable = [other for other in gone if _takes(obj, spec, account, other, options)]
    if itself := next((other for other in takeable if other.key == obj.key), None):
        return itself
    old = next((other for other in found if other.key == obj.renamed_from), None)
    taken = obj.ownership.claimed or (old and _names_another(obj, spec, account, old))
    if old and not taken and (old.paused or not old.terminating):
        state = "is paused. Resume it" if old.terminating else "still exists. Delete it"
        raise waiting(
            f"spec.renamedFrom: {old.key} {state}, and this object takes its resource. "
            "If it is a new object that reuses the name, declare this one again with spec.name."
        )
    return next(iter(takeable), None)


def _names_another(obj: Object, spec: Json, account: AccountPolicy, old: Object) -> bool:
    """Returns whether the object that `renamedFrom` names is a later one with another resource."""
    if old.terminating or "name" not in spec:
        return False
    theirs = old.ownership.name or aws_name(old.kind, old.key.name, old.spec, account.prefix)
    return theirs != aws_name(obj.kind, old.key.name, spec, account.prefix)


def _takes(
    obj: Object, spec: Json, account: AccountPolicy, deleted: Object, options: Options
) -> bool:
    """Returns whether the object's spec asks for the resource that the deleted one had."""
    ownership = deleted.ownership
    if not ownership.claimed or obj.account_key != deleted.account_key:
        return False

    def inherits(field: str) -> bool:
        """Returns whether an unset field keeps the old value, whatever the default is today."""
        return field not in spec and (obj.renamed_from == deleted.key or field not in deleted.spec)

    name = aws_name(obj.kind, (obj.renamed_from or obj.key).name, spec, account.prefix)
    region = spec.get("region") or account.spec.get("region") or options.region
    same_type = name.endswith(FIFO_SUFFIX) == ownership.name.endswith(FIFO_SUFFIX)
    same_name = name == ownership.name or (inherits("name") and same_type)
    return same_name and (region == ownership.region or inherits("region"))


def asks_too_late(obj: Object, deleted: Object, cache: Cache) -> bool:
    """Returns whether `renamedFrom` names a deleted object, and this one has made another resource.

    That is no mistake if it inherited its resource, or if its spec gives that resource's name.
    The deleted object is then a later one that reused the old name.
    """
    own, theirs = obj.ownership, deleted.ownership
    if obj.renamed_from != deleted.key or obj.terminating or not deleted.terminating:
        return False
    made_its_own = own.phase is Phase.OWNED and own.create_requested_at
    if not (made_its_own and theirs.claimed) or own.same_resource(theirs):
        return False
    asked = name_in_spec(obj, cache)
    return asked != own.name if asked else "name" not in obj.spec


def name_in_spec(obj: Object, cache: Cache) -> str:
    """Returns the AWS name that the object would get with no status, or "" if that is unknown."""
    with suppress(ProviderError, SpecError):
        prefix = account_policy(obj, cache).prefix
        spec = parse_spec(obj.kind, obj.spec, obj.ownership.managed)
        return aws_name(obj.kind, (obj.renamed_from or obj.key).name, spec, prefix)
    return ""


def successor(deleted: Object, cache: Cache, options: Options) -> ObjectKey | NotYet | None:
    """Returns the object that has taken the resource, or a wait for one that may take it."""
    if not deleted.kind.tagged:
        return None
    ownership, wait = deleted.ownership, None
    for other in (*linked(deleted, cache), *_claimants(deleted, cache, options)):
        theirs, itself = other.ownership, other.key == deleted.key
        # The status of one that is deleted too may predate a handover, so the tags decide.
        leaving = other.terminating and not itself
        if leaving or other.is_pending_deletion or other.uid == deleted.uid:
            continue
        same = theirs.same_resource(ownership)
        if same and theirs.arn and (theirs.claimed or itself):
            return other.key
        elsewhere = not same and bool(theirs.name) and (theirs.claimed or other.seen)
        if itself and elsewhere:
            wait = NotYet(
                f"{other.key} exists again, with another resource, so {ownership.name} is kept. "
                "Delete this PendingDeletion to retain it.",
                Reconciling.IN_USE,
            )
        elif itself or not (elsewhere or other.observes) or asks_too_late(other, deleted, cache):
            wait = NotYet(
                f"Waiting for {other.key} to take the resource over. If it cannot, see its status.",
                Reconciling.DELETING,
            )
    return wait


def _claimants(deleted: Object, cache: Cache, options: Options) -> Iterator[Object]:
    """Yields the other objects that ask for the resource, as after a revert of two renames.

    They can take it only once the deleted object has gone, so they do not hold that one up.
    """
    if (left := cache.get(deleted.key)) and left.uid == deleted.uid:
        return
    owner = ownership_tags(options.cluster_name, deleted.key)[OWNER_TAG]
    for claimant in cache.objects(cache.aiming_at(deleted.key.kind, deleted.ownership.name)):
        near = claimant.key.namespace == deleted.key.namespace
        adopts = claimant.spec.get("adoptFrom") == owner and not claimant.reason("Stalled")
        if (near or adopts) and claimant.ownership.same_resource(deleted.ownership):
            yield claimant
