"""Finds the resources that manifests expect in AWS, and that none of their objects creates."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import field, replace

from setpoint.controller.engine.state.tokens import OWNER_TAG
from setpoint.controller.kube.keys import ObjectKey
from setpoint.controller.offline.stand_ins.declared import Declared, target_key, valid_objects
from setpoint.controller.offline.stand_ins.objects import ACCOUNT_ID
from setpoint.crds.base import Json
from setpoint.crds.defaults import defaults_for
from setpoint.crds.frozen import frozen
from setpoint.crds.key import KEY
from setpoint.crds.kinds import KINDS
from setpoint.crds.names import FIFO_SUFFIX
from setpoint.crds.outside_access import ARN_FIELDS
from setpoint.crds.references import find_references, named_arns
from setpoint.providers.state import TOKEN_TAG, Arn

# For each kind: its service, the services that send to it, and the action that they need.
_RECEIVERS = {
    "Bucket": ("s3", ("s3", "logging.s3"), "s3:PutObject"),
    "Queue": ("sqs", ("s3", "sns"), "sqs:SendMessage"),
    "Topic": ("sns", ("s3",), "sns:Publish"),
}
_FOR_OTHER_ACCOUNTS = {
    "Bucket": ["s3:*"],
    "Queue": ["sqs:*"],
    "Topic": ["sns:GetTopicAttributes", "sns:Publish", "sns:Subscribe"],
}


@frozen
class OutsideResource:
    kind: str
    name: str
    """Empty for a connection, which is known by the ARNs in its spec."""
    region: str
    account_id: str
    needed_by: ObjectKey
    """The first object that mentions it."""
    spec: Json = field(default_factory=dict)
    """What to make it with. It holds no reference."""
    tags: dict[str, str] = field(default_factory=dict)

    @property
    def note(self) -> str:
        what = f"the {self.kind.lower()} {self.name}" if self.name else f"a {self.kind.lower()}"
        return f"{self.needed_by} expects {what} to exist in AWS, so an empty one stands in."


def missing_resources(
    bodies: Mapping[ObjectKey, Json], region: str, account_id: str = ACCOUNT_ID
) -> list[OutsideResource]:
    """Returns what is observed, adopted, or named by ARN, with the connections last.

    `bodies` has the manifests and their stand-in objects. `region` and `account_id` are the
    controller's own. A connection can be made only once the objects at its ends have resources.
    """
    valid = {key: obj for key, obj in valid_objects(bodies).items() if obj.kind.identity}
    by_arn = [(obj, list(_named_by_arn(obj, region, account_id))) for obj in valid.values()]
    if not any(obj.expects_resource or mentioned for obj, mentioned in by_arn):
        return []
    named = {key: _own(obj, region, account_id) for key, obj in valid.items() if obj.name}
    created = {_identity(named[key]) for key in named if not valid[key].expects_resource}
    found = {_identity(named[key]): named[key] for key in named if valid[key].expects_resource}
    accounts: dict[tuple[str, ...], set[str]] = {}
    for obj, mentioned in by_arn:
        for resource in mentioned:
            identity = _identity(resource)
            first = found.setdefault(identity, resource)
            found[identity] = replace(first, spec=resource.spec | first.spec)
            accounts.setdefault(identity, set()).add(obj.account_id or account_id)
    resources = [
        _admitting(resource, accounts[identity]) if identity in accounts else resource
        for identity, resource in found.items()
        if identity not in created
    ]
    connections = (obj for obj in valid.values() if obj.kind.is_connection and obj.expects_resource)
    return [*resources, *filter(None, (_connection(o, named, account_id) for o in connections))]


def outside_keys(bodies: Mapping[ObjectKey, Json]) -> list[str]:
    """The IDs, aliases and ARNs of the KMS keys that are named, and that no Key stands for."""
    valid = [obj for obj in valid_objects(bodies).values() if obj.kind.identity]
    declared = {f"alias/{obj.name}" for obj in valid if obj.kind is KEY}
    named = {
        name
        for obj in valid
        for field in obj.kind.references
        if field.kind == KEY.name
        for name in named_arns(field, _with_defaults(obj))
    }
    return sorted(name for name in named - declared if "alias/aws/" not in name)


def _identity(resource: OutsideResource) -> tuple[str, ...]:
    identity = KINDS[resource.kind].identity
    place = (resource.account_id, resource.region) if identity and identity.regional else ()
    return resource.kind, resource.name, *place


def _with_defaults(obj: Declared) -> Json:
    return obj.spec | defaults_for(obj.kind, obj.spec, obj.account_spec)


def _own(obj: Declared, region: str, account_id: str) -> OutsideResource:
    """An observed resource holds what its object declares. One to adopt starts out plain."""
    referring = {reference.field.setting for reference in obj.references}
    kept = {"fifo", *(set(obj.kind.settings) - referring if obj.observes else ())}
    spec = {name: value for name, value in obj.spec.items() if name in kept}
    tags = dict(obj.spec.get("tags", {})) if obj.observes else {}
    if owner := obj.spec.get("adoptFrom"):
        tags |= {OWNER_TAG: owner, TOKEN_TAG: "stand-in"}
    place = obj.region or region, obj.account_id or account_id
    return OutsideResource(obj.key.kind, obj.name, *place, obj.key, spec, tags)


def _arns_in(obj: Declared) -> Iterator[tuple[str, str, str]]:
    """Yields the kind, the text and the setting of each ARN that stands in place of a reference."""
    spec = _with_defaults(obj)
    for reference in obj.kind.references:
        yield from ((reference.kind, arn, reference.setting) for arn in named_arns(reference, spec))
    for entry in spec.get("allow", ()):
        yield from ((kind, entry[key], "allow") for key, kind in ARN_FIELDS.items() if key in entry)


def _named_by_arn(obj: Declared, region: str, account_id: str) -> Iterator[OutsideResource]:
    for kind, text, setting in (named for named in _arns_in(obj) if named[0] in _RECEIVERS):
        service = _RECEIVERS[kind][0]
        if service == "s3" and ":" not in text:  # A bucket may be given by its name alone.
            text = f"arn:aws:s3:::{text}"
        if not text.startswith("arn:") or text.count(":") < 5:
            continue
        arn = Arn.parse(text)
        if arn.service == service and "$(" not in text:
            wanted = {
                "fifo": service != "s3" and arn.name.endswith(FIFO_SUFFIX),
                "versioning": setting == "replication",
            }
            yield OutsideResource(
                kind,
                arn.name,
                arn.region or obj.region or region,
                arn.account_id or obj.account_id or account_id,
                obj.key,
                {name: True for name, is_wanted in wanted.items() if is_wanted},
            )


def _admitting(resource: OutsideResource, accounts: set[str]) -> OutsideResource:
    """Adds the policy that its owner would have written for those who name it by ARN.

    It admits no role of its own account, so a pod still needs the right from its Access.
    """
    _, services, action = _RECEIVERS[resource.kind]
    resources = ["$(arn)", "$(arn)/*"] if resource.kind == "Bucket" else ["$(arn)"]
    allow: Json = {"Effect": "Allow", "Resource": resources}
    senders = {"Service": [f"{service}.amazonaws.com" for service in services]}
    statements = [allow | {"Sid": "Senders", "Principal": senders, "Action": action}]
    if others := sorted(accounts - {resource.account_id}):
        roots = {"AWS": [f"arn:aws:iam::{other}:root" for other in others]}
        actions = _FOR_OTHER_ACCOUNTS[resource.kind]
        statements.append(allow | {"Sid": "Accounts", "Principal": roots, "Action": actions})
    policy = {"Version": "2012-10-17", "Statement": statements}
    return replace(resource, spec={"policy": policy} | resource.spec)


def _connection(
    obj: Declared, named: Mapping[ObjectKey, OutsideResource], account_id: str
) -> OutsideResource | None:
    spec = deepcopy(obj.spec)
    for reference in list(find_references(obj.kind.references, spec, obj.key.namespace)):
        if not (end := named.get(target_key(reference))):
            return None
        arn = Arn("aws", _RECEIVERS[end.kind][0], end.region, end.account_id, end.name)
        del reference.holder[str(reference.path[-1])]
        reference.holder[reference.field.arn_field] = str(arn)
    kept = {*obj.kind.not_settings, *(obj.kind.settings if obj.observes else ())}
    spec = {name: value for name, value in spec.items() if name in kept}
    return OutsideResource(obj.key.kind, "", "", obj.account_id or account_id, obj.key, spec)
