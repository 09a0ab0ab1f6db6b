"""Works out from objects' specs where data flows, and who may do what. Pure."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from enum import Enum, auto
from fnmatch import fnmatchcase

from setpoint.controller.engine.state.objects import Object
from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.offline.stand_ins.declared import Declared, target_key, valid_objects
from setpoint.crds.access import ACCESS
from setpoint.crds.base import Json
from setpoint.crds.defaults import defaults_for
from setpoint.crds.frozen import frozen
from setpoint.crds.key import KEY
from setpoint.crds.outside_access import ARN_FIELDS
from setpoint.crds.references import Path
from setpoint.crds.sharing import is_shared, shares_in
from setpoint.providers.aws.registry import PROVIDERS
from setpoint.providers.policy import exposure
from setpoint.providers.policy.exposure.facts import AdmitsAccount, AdmitsUnknown, Names, Public
from setpoint.providers.policy.exposure.resources import named

_FLOWS = {
    "notifications": "events",
    "deadLetter": "dead letters",
    "logging": "access logs",
    "replication": "copies",
    "inventory": "inventory",
    "analytics": "analytics",
}
_REFUSED = "refused: not shared"


@frozen
class Node:
    key: ObjectKey
    """Something that no object stands for has no namespace, and a kind that says what it is."""
    notes: tuple[str, ...] = ()
    is_declared: bool = False


class Relation(Enum):
    FLOW = auto()
    RIGHT = auto()
    ENCRYPTION = auto()


@frozen
class Edge:
    start: ObjectKey
    end: ObjectKey
    relation: Relation
    lines: tuple[str, ...]
    declared_by: ObjectKey


@frozen
class Diagram:
    nodes: dict[ObjectKey, Node]
    edges: list[Edge]

    @property
    def objects(self) -> set[ObjectKey]:
        """The declared objects that it shows. A Subscription is an edge."""
        declared = {key for key, node in self.nodes.items() if node.is_declared}
        return declared | {edge.declared_by for edge in self.edges}

    def around(self, is_chosen: Callable[[ObjectKey], bool]) -> "Diagram":
        """Returns the chosen objects, with their edges and what is at the ends of those."""
        edges = [e for e in self.edges if any(map(is_chosen, (e.start, e.end, e.declared_by)))]
        ends = {key for edge in edges for key in (edge.start, edge.end)}
        nodes = {key: node for key, node in self.nodes.items() if key in ends or is_chosen(key)}
        return Diagram(nodes, edges)


def diagram_of(bodies: Mapping[ObjectKey, Json]) -> Diagram:
    """Returns the whole picture. An object whose spec is not valid stands alone, with a note."""
    valid = {
        key: declared for key, declared in valid_objects(bodies).items() if declared.kind.identity
    }
    tracer = _Tracer(valid, bodies)
    edges = list(
        dict.fromkeys(edge for declared in valid.values() for edge in tracer.edges(declared))
    )
    nodes = {
        key: Node(key, _notes(valid[key]) if key in valid else ("not valid",), True)
        for key in bodies
        if key.kind in PROVIDERS and not (key in valid and valid[key].kind.is_connection)
    }
    for key in (key for edge in edges for key in (edge.start, edge.end)):
        nodes.setdefault(key, Node(key, ("not declared here",) if key.namespace else ()))
    return Diagram(nodes, edges)


def _notes(declared: Declared) -> tuple[str, ...]:
    shared = [name for share in shares_in(declared.spec) for name in share["namespaces"]]
    namespaces = dict.fromkeys([*declared.spec.get("allowedNamespaces", ()), *shared])
    service_account = declared.spec.get("serviceAccount", declared.key.name)
    notes = {
        "FIFO": declared.spec.get("fifo"),
        "observed": declared.observes,
        f"shared with {', '.join(namespaces)}": namespaces,
        f"pods of {service_account}": service_account != declared.key.name,
    }
    return tuple(note for note, holds in notes.items() if holds)


def _outside(kind: str, name: str) -> ObjectKey:
    return ObjectKey(kind, "", name)


class _Tracer:
    def __init__(
        self, valid: Mapping[ObjectKey, Declared], bodies: Mapping[ObjectKey, Json]
    ) -> None:
        self._valid = valid
        self._by_name: dict[tuple[str, str], list[tuple[ObjectKey, str, str]]] = defaultdict(list)
        for key, declared in sorted(valid.items(), key=lambda item: item[1].observes):
            seen = Object(key, bodies[key]).ownership
            place = key, seen.account_id or declared.account_id, seen.region or declared.region
            for name in {seen.name or declared.name, seen.arn.rpartition(":")[2]} - {""}:
                self._by_name[key.kind, name].append(place)

    def edges(self, declared: Declared) -> Iterator[Edge]:
        if declared.kind is ACCESS:
            yield from self._rights(declared)
            return
        targets = {reference.path: target_key(reference) for reference in declared.references}
        spec = declared.spec | defaults_for(declared.kind, declared.spec, declared.account_spec)
        facts = list(exposure.of_settings(PROVIDERS[declared.key.kind], spec))
        targets |= {fact.path: self._named(fact) for fact in facts if isinstance(fact, Names)}
        start, lines = declared.key, tuple[str, ...]()
        if declared.kind.is_connection:
            delivery = self._delivery(declared, targets)
            start, lines = delivery.start, (f"of {declared.key.name}",)
            yield delivery
        for path, target in targets.items():
            if target.kind == KEY.name:
                if path[0] == "encryption":
                    yield Edge(target, start, Relation.ENCRYPTION, (), declared.key)
            elif path[0] in _FLOWS:
                said = (_FLOWS[str(path[0])], *lines, *_filter(spec, path))
                yield Edge(start, target, Relation.FLOW, said, declared.key)
        for fact in facts:
            if whom := _admitted(fact):
                yield Edge(whom, start, Relation.RIGHT, (f"by {fact.path[0]}",), declared.key)

    def _delivery(self, declared: Declared, targets: Mapping[Path, ObjectKey]) -> Edge:
        spec = declared.spec
        topic = targets.get(("topicRef",)) or self._by_arn(spec["topicARN"])
        if not (end := targets.get(("queueRef",))):
            # Any other endpoint may hold a secret.
            is_arn = spec["endpoint"].startswith("arn:")
            hidden = _outside(
                f"{spec['protocol']} endpoint", f"of {declared.key.namespace}/{declared.key.name}"
            )
            end = self._by_arn(spec["endpoint"]) if is_arn else hidden
        lines = [declared.key.name, *(["filtered"] if spec.get("filterPolicy") else [])]
        if owner := self._valid.get(topic):
            admitted = (topic.namespace, *owner.spec.get("allowedNamespaces", ()))
            if not any(fnmatchcase(declared.key.namespace, pattern) for pattern in admitted):
                lines.append(_REFUSED)
        return Edge(topic, end, Relation.FLOW, tuple(lines), declared.key)

    def _rights(self, access: Declared) -> Iterator[Edge]:
        referred = {reference.path[1]: target_key(reference) for reference in access.references}
        lines: dict[ObjectKey, list[str]] = defaultdict(list)
        for index, entry in enumerate(access.spec.get("allow", ())):
            verbs, prefix = entry.get("to") or entry["actions"], entry.get("prefix", "")
            targets = [self._by_arn(entry[field]) for field in ARN_FIELDS if field in entry]
            targets += (_outside("Resource", arn) for arn in entry.get("resources", ()))
            for target in [referred[index]] if index in referred else targets:
                lines[target].append(f"{', '.join(verbs)} {prefix}".strip())
                owner, namespace = self._valid.get(target), access.key.namespace
                is_foreign = owner is not None and target.namespace != namespace
                if owner and is_foreign and not is_shared(owner.spec, namespace, verbs, prefix):
                    lines[target][-1] += f" ({_REFUSED})"
        for arn in access.spec.get("policyARNs", ()):
            lines[_outside("IAM policy", arn.rpartition("/")[2])].append("attached")
        for target, said in lines.items():
            yield Edge(access.key, target, Relation.RIGHT, tuple(dict.fromkeys(said)), access.key)

    def _by_arn(self, arn: str) -> ObjectKey:
        return self._named(named((), arn))

    def _named(self, resource: Names) -> ObjectKey:
        """Returns the object that stands for the resource, or else a node in no namespace."""

        def may_be_same(first: str | None, other: str) -> bool:
            return resource.is_global or not (first and other) or first == other

        for key, account_id, region in self._by_name.get((resource.kind, resource.name), ()):
            if may_be_same(resource.account_id, account_id) and may_be_same(
                resource.region, region
            ):
                return key
        owner = f" in {resource.account_id}" if resource.account_id else ""
        return _outside(resource.kind or "Resource", resource.name + owner)


def _filter(spec: Json, path: Path) -> list[str]:
    """Returns which of a bucket's objects a notification is about, unless it is about all."""
    entry = spec[str(path[0])][path[1]] if path[0] == "notifications" else {}
    prefix, suffix = entry.get("prefix", ""), entry.get("suffix", "")
    return [f"{prefix}*{suffix}"] if prefix or suffix else []


def _admitted(fact: object) -> ObjectKey | None:
    """Returns whom a policy or an ACL lets in from outside the account."""
    match fact:
        case Public():
            return _outside("Public", "anyone")
        case AdmitsAccount(account_id=account_id) if account_id:
            return _outside("AWS account", account_id)
        case AdmitsUnknown(whom=whom):
            return _outside("Principal", whom)
    return None
