"""Decides from the cache whether a role may keep a right that it has. All pure.

Not knowing is not the same as "no". A right is withdrawn only when an owner or an Account says so,
or when another namespace is proven to own the resource. Where no object can vouch for the
resource, it is in doubt, and the pass asks AWS.
"""

from collections.abc import Mapping
from enum import Enum, auto

from setpoint.controller.engine.inputs.account_policy import admits
from setpoint.controller.engine.state.cache import Cache
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.options import Options
from setpoint.controller.engine.state.ownership import Phase
from setpoint.controller.engine.state.tokens import may_be_cut_short, owner_in, ownership_tags
from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.account import ACCOUNT
from setpoint.crds.sharing import is_shared
from setpoint.crds.status import Holding
from setpoint.providers.state import TOKEN_TAG, Arn


class Standing(Enum):
    CONFIRMED = auto()
    """A live object owns the resource, and lets the namespace use it."""
    IN_DOUBT = auto()
    """Only AWS can say whether the resource still exists, and whose it is."""
    NO_OBJECT = auto()
    """It is in doubt, and the last object or PendingDeletion that stood for it has gone."""
    OWNER_MISSING = auto()
    """It is in doubt, and no object of the other namespace is left that could give consent."""
    WITHDRAWN = auto()


def target_key(holding: Holding) -> ObjectKey:
    return ObjectKey(*holding["target"].split("/", 2))


def owner_namespace(holding: Holding) -> str:
    return holding.get("owner") or target_key(holding).namespace


def standing(user: Object, holding: Holding, cache: Cache, options: Options) -> Standing:
    """Says what the cached objects show about one right of an Access."""
    arn, namespace = holding["arn"], owner_namespace(holding)
    found = objects_for(arn, cache, options, user.ownership.account_id)
    theirs = [obj for obj in found if obj.key.namespace == namespace]
    live = [obj for obj in found if obj.ownership.phase is Phase.OWNED and _is_live(obj)]
    owners = [obj for obj in live if obj.key.namespace == namespace]
    rivals = [obj for obj in live if obj.key.namespace != namespace]
    if (rivals and not owners) or any(_has_lost_it(obj, cache) for obj in theirs):
        return Standing.WITHDRAWN
    if namespace != user.key.namespace:
        named = cache.get(key) if (key := target_key(holding)).namespace == namespace else None
        staying = [obj for obj in theirs if obj.ownership.claimed and not obj.terminating]
        asked = user.key.namespace, holding["to"], holding.get("prefix", "")
        if not (deciding := staying or ([named] if named else theirs)):
            return Standing.WITHDRAWN if arn in cache.given_up else Standing.OWNER_MISSING
        if not any(is_shared(obj.spec, *asked) for obj in deciding):
            return Standing.WITHDRAWN
    if not theirs:
        return Standing.NO_OBJECT
    return Standing.CONFIRMED if owners and not rivals else Standing.IN_DOUBT


def _is_live(obj: Object) -> bool:
    """Tells a live object from the deleted one that a PendingDeletion keeps."""
    return "resourceVersion" in obj.metadata


def _has_lost_it(owner: Object, cache: Cache) -> bool:
    """Returns whether the resource vanished, or its Account has shut its namespace out."""
    ownership = owner.ownership
    if ownership.recreated_at_generation and not ownership.in_service:
        return True
    if not revoking_account(owner, cache):
        return False
    # An edit that names another Account may be about to move it there.
    is_moving = owner.account_key.name != ownership.account and not (owner.seen or owner.paused)
    return not is_moving


def revoking_account(obj: Object, cache: Cache) -> Object | None:
    """Returns the Account that the object last used, if that no longer admits its namespace.

    It goes by status, which the object's users cannot edit.
    """
    return refusing_account(obj.ownership.account, obj.key.namespace, cache)


def refusing_account(name: str, namespace: str, cache: Cache) -> Object | None:
    """Returns the Account if it is known not to admit the namespace. Both must exist for that."""
    account = cache.get(ObjectKey(ACCOUNT.name, "", name))
    labels = cache.namespace_labels(namespace)
    return account if account and labels is not None and not admits(account, labels) else None


def objects_for(arn: str, cache: Cache, options: Options, account_id: str = "") -> list[Object]:
    """Returns the objects whose status aims at a resource, with the deleted ones that are kept.

    The ARN may give an alias in the place of a key's ID. `account_id` is for one that names none.
    """
    parts = Arn.parse(arn)
    name, account_id = parts.name.partition("/")[2] or parts.name, parts.account_id or account_id
    kinds = [
        kind
        for kind, provider in options.providers.items()
        if provider.service == parts.service and provider.kind.tagged
    ]
    keys = {
        key
        for kind in kinds
        for text in (arn, name)
        for key in (*cache.aiming_at(kind, text), *cache.pending_deletions(kind, text))
    }
    keys.update(cache.pending_for(arn))
    subjects = (obj.subject for obj in cache.objects(sorted(keys)) if _is_local(obj, options))
    return [
        obj
        for obj in subjects
        if parts.region in ("", obj.ownership.region)
        if account_id in ("", obj.ownership.account_id)
    ]


def _is_local(obj: Object, options: Options) -> bool:
    return not obj.is_pending_deletion or obj.spec.get("clusterName") == options.cluster_name


def is_tagged_for(namespace: str, kind: str, tags: Mapping[str, str]) -> bool:
    """Returns whether a resource's tags give it to an object of this namespace, in any cluster."""
    owner = owner_in(tags)
    cluster, owners_namespace, name = [*owner.split("/", 2), "", ""][:3]
    expected = ownership_tags(cluster, ObjectKey(kind, namespace, name))
    return owners_namespace == namespace and (
        may_be_cut_short(owner) or tags.get(TOKEN_TAG) == expected[TOKEN_TAG]
    )
