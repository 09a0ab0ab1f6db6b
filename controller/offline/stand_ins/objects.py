"""Finds the objects that manifests need and do not declare, and writes a stand-in for each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from setpoint.controller.kube.keys import NAMESPACE, ObjectKey
from setpoint.controller.offline.stand_ins.declared import Declared, target_key, valid_objects
from setpoint.crds.account import ACCOUNT
from setpoint.crds.base import API_VERSION, NAME_LABEL, Json
from setpoint.crds.frozen import frozen
from setpoint.crds.kinds import KINDS
from setpoint.crds.names import FIFO_SUFFIX, shorten
from setpoint.crds.outside_access import ARN_FIELDS
from setpoint.crds.references import Reference, named_arns
from setpoint.providers.state import Arn

ACCOUNT_ID = "123456789012"
"""The account that the controller's own credentials are taken to reach."""
BOUNDARY_ARN = f"arn:aws:iam::{ACCOUNT_ID}:policy/sandbox-workloads"
_LONGEST_OBJECT_NAME = 253
_PLACING_FIELDS = ("roleARN", "externalID", "region", "namePrefix")

_Use = tuple[Declared, Reference]


@frozen
class StandIn:
    key: ObjectKey
    body: Json
    """A whole manifest."""
    note: str = ""
    """One sentence for the user. Empty for a stand-in that only carries another."""


def missing_objects(
    bodies: Mapping[ObjectKey, Json], *, own_namespace: bool = False, gone: Iterable[ObjectKey] = ()
) -> list[StandIn]:
    """Returns stand-ins in an order in which they can be applied, before the manifests.

    `bodies` has Setpoint's objects and the Namespaces. A reference within one namespace is more
    likely a typo than another team's object, so it gets a stand-in only with `own_namespace`.
    An object that is `gone` or was renamed gets none, since that would take its resource.
    """
    valid = valid_objects(bodies)
    users = [declared for declared in valid.values() if declared.kind.identity]
    renamed = {user.key._replace(name=user.spec.get("renamedFrom", "")) for user in users}
    known = {*bodies, *gone, *renamed}
    uses: dict[ObjectKey, list[_Use]] = defaultdict(list)
    for user in users:
        for reference in user.references:
            is_wanted = own_namespace or reference.namespace != user.key.namespace
            if is_wanted and target_key(reference) not in known:
                uses[target_key(reference)].append((user, reference))
    found = [*_accounts(users, bodies), *_namespaces(users, uses, bodies)]
    for key, its_uses in uses.items():
        found += _target(key, its_uses, valid)
    return list({stand_in.key: stand_in for stand_in in found}.values())


def _manifest(key: ObjectKey, spec: Json) -> Json:
    metadata = {"name": key.name} | ({"namespace": key.namespace} if key.namespace else {})
    return {"apiVersion": API_VERSION, "kind": key.kind, "metadata": metadata, "spec": spec}


def open_account(specs: Iterable[Json] = ()) -> Json:
    """The spec of an Account that admits every namespace and name, and delays no deletion.

    It also offers the managed policies and the services that these objects' specs ask for.
    """
    policy_arns: set[str] = set()
    services: set[str] = set()
    for spec in specs:
        policy_arns.update(spec.get("policyARNs", ()))
        for entry in spec.get("allow", ()):
            services.update(action.partition(":")[0] for action in entry.get("actions", ()))
            services.update(Arn.parse(entry[key]).service for key in ARN_FIELDS if key in entry)
    identity: Json = {
        "permissionsBoundaryARN": BOUNDARY_ARN,
        "attachablePolicies": sorted(policy_arns),
        "podIdentity": {"clusterName": "sandbox"},
    }
    if services:
        actions = [f"{service}:*" for service in sorted(services)]
        identity["grantable"] = [{"actions": actions, "resources": ["*"]}]
    return {
        "namespaceSelector": {},
        "adoptableNames": ["*"],
        "defaultDeletionDelaySeconds": 0,
        "workloadIdentity": identity,
    }


def _accounts(users: list[Declared], bodies: Mapping[ObjectKey, Json]) -> Iterator[StandIn]:
    by_account: dict[ObjectKey, list[Declared]] = defaultdict(list)
    for user in users:
        if user.account not in bodies:
            by_account[user.account].append(user)
    for key, its_users in by_account.items():
        spec = open_account(user.spec for user in its_users)
        note = f"The files have no Account {key.name}, so one that admits them all stands in."
        yield StandIn(key, _manifest(key, spec), note)


def _namespaces(
    users: list[Declared], targets: Iterable[ObjectKey], bodies: Mapping[ObjectKey, Json]
) -> Iterator[StandIn]:
    """A Namespace that the files do not declare gets the labels that its Accounts ask for."""
    labels: dict[str, Json] = {key.namespace: {} for key in targets}
    for user in users:
        selector = user.account_spec.get("namespaceSelector", {})
        labels.setdefault(user.key.namespace, {}).update(_labels_matching(selector))
    for name, wanted in labels.items():
        if (key := ObjectKey(NAMESPACE, "", name)) not in bodies:
            wanted.pop(NAME_LABEL, None)  # Kubernetes sets that one itself.
            listed = ", ".join(f"{label}={value}" for label, value in wanted.items())
            note = f"The files have no Namespace {name}, so it is taken to have {listed}."
            metadata = {"name": name, "labels": wanted | {NAME_LABEL: name}}
            body = {"apiVersion": "v1", "kind": NAMESPACE, "metadata": metadata}
            yield StandIn(key, body, note if wanted else "")


def _labels_matching(selector: Json) -> Json:
    required = selector.get("matchExpressions", ())
    present = {term["key"]: "" for term in required if term["operator"] == "Exists"}
    listed = {term["key"]: term["values"][0] for term in required if term["operator"] == "In"}
    return {**present, **listed, **selector.get("matchLabels", {})}


def _target(
    key: ObjectKey, uses: list[_Use], valid: Mapping[ObjectKey, Declared]
) -> Iterator[StandIn]:
    """Yields an object that suits all these references, after the Account that it needs."""
    first, fields = uses[0][0], KINDS[key.kind].spec.model_fields
    is_fifo = key.name.endswith(FIFO_SUFFIX) or any(_needs_fifo(*use, valid) for use in uses)
    wanted: Json = {
        "accountRef": {"name": first.account.name},
        "region": first.spec.get("region"),
        "fifo": is_fifo,
        "contentBasedDeduplication": is_fifo,
        "versioning": any(reference.path[0] == "replication" for _, reference in uses),
        **_consent(key, uses),
    }
    if any("replayPolicy" in user.spec for user, _ in uses):
        wanted["archiveRetentionDays"] = 1
    if first.account_spec:
        # The real Account's selector, rules and defaults are about objects whose spec is known.
        name = shorten(f"stand-ins.{first.account.name}", _LONGEST_OBJECT_NAME)
        account = ObjectKey(ACCOUNT.name, "", name)
        place = {k: v for k, v in first.account_spec.items() if k in _PLACING_FIELDS}
        spec = place | {"namespaceSelector": {}, "defaultDeletionDelaySeconds": 0}
        yield StandIn(account, _manifest(account, spec))
        wanted["accountRef"] = {"name": name}
    spec = {field: value for field, value in wanted.items() if value and field in fields}
    note = f"The files have no {key}, which {first.key} refers to, so an empty one stands in."
    yield StandIn(key, _manifest(key, spec), note)


def _consent(key: ObjectKey, uses: list[_Use]) -> Json:
    """The fields by which the owner would let these other namespaces use it."""
    foreign = [use for use in uses if use[0].key.namespace != key.namespace]
    subscribers = {user.key.namespace for user, reference in foreign if user.kind.is_connection}
    shares = [
        {"namespaces": [user.key.namespace]}
        | {field: value for field, value in reference.holder.items() if field in ("prefix", "to")}
        for user, reference in foreign
        if "to" in reference.holder
    ]
    return {"allowedNamespaces": sorted(subscribers), "sharedWith": shares}


def _needs_fifo(user: Declared, reference: Reference, valid: Mapping[ObjectKey, Declared]) -> bool:
    """A FIFO queue needs a FIFO topic and a FIFO dead-letter queue, and a replay a FIFO topic."""
    if reference.field.setting == "topicRef":
        return "replayPolicy" in user.spec or _is_fifo_end(user, "queueRef", valid)
    if reference.field.setting != "deadLetter":
        return False
    if not user.kind.is_connection:
        return bool(user.spec.get("fifo"))
    to_a_queue = user.spec.get("protocol", "sqs") == "sqs"
    return _is_fifo_end(user, "queueRef" if to_a_queue else "topicRef", valid)


def _is_fifo_end(connection: Declared, setting: str, valid: Mapping[ObjectKey, Declared]) -> bool:
    for reference in connection.references:
        if reference.field.setting == setting and (end := valid.get(target_key(reference))):
            return bool(end.spec.get("fifo"))
    fields = (field for field in connection.kind.references if field.setting == setting)
    arns = (arn for field in fields for arn in named_arns(field, connection.spec))
    return any(arn.endswith(FIFO_SUFFIX) for arn in arns)
