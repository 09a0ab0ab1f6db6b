"""The valid objects among the manifests, with the name and place that their Accounts give them."""

from collections.abc import Mapping
from contextlib import suppress

from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.account import ACCOUNT, DEFAULT_ACCOUNT, account_id_in
from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen
from setpoint.crds.kind import Kind
from setpoint.crds.kinds import KINDS
from setpoint.crds.names import aws_name
from setpoint.crds.references import Reference, find_references
from setpoint.crds.validation import SpecError, parse_spec
from setpoint.providers.state import Arn


@frozen
class Declared:
    key: ObjectKey
    spec: Json
    account_spec: Json
    """Empty if its Account is missing or not valid."""

    @property
    def kind(self) -> Kind:
        return KINDS[self.key.kind]

    @property
    def account(self) -> ObjectKey:
        return account_key(self.spec)

    @property
    def account_id(self) -> str:
        """Empty for the account of the controller's own credentials."""
        return account_id_in(self.account_spec)

    @property
    def region(self) -> str:
        """Empty for the controller's default region."""
        return str(self.spec.get("region") or self.account_spec.get("region", ""))

    @property
    def name(self) -> str:
        """Its resource's name. Empty if users do not name such resources, or AWS would refuse."""
        prefix = self.account_spec.get("namePrefix", "").replace("{namespace}", self.key.namespace)
        if self.kind.adoptable:
            with suppress(SpecError):
                own_name = self.spec.get("renamedFrom", self.key.name)
                return aws_name(self.kind, own_name, self.spec, prefix)
        return ""

    @property
    def observes(self) -> bool:
        return self.spec.get("mode") == "Observe"

    @property
    def expects_resource(self) -> bool:
        """Whether it observes or adopts, and so creates nothing."""
        return self.observes or bool(self.spec.get("adopt")) or "adoptFrom" in self.spec

    @property
    def references(self) -> list[Reference]:
        return list(find_references(self.kind.references, self.spec, self.key.namespace))

    def may_be_at(self, arn: str) -> bool:
        """Returns whether an ARN's region and account can be its own. A bare name has neither."""
        region, account_id = Arn.parse(arn)[2:4] if ":" in arn else ("", "")
        pairs = (region, self.region), (account_id, self.account_id)
        return all(given == own for given, own in pairs if given and own)


def account_key(spec: Json) -> ObjectKey:
    return ObjectKey(ACCOUNT.name, "", spec.get("accountRef", {}).get("name", DEFAULT_ACCOUNT))


def target_key(reference: Reference) -> ObjectKey:
    return ObjectKey(reference.field.kind, reference.namespace, reference.name)


def valid_objects(bodies: Mapping[ObjectKey, Json]) -> dict[ObjectKey, Declared]:
    """Returns Setpoint's objects, without those whose spec is not valid."""
    specs: dict[ObjectKey, Json] = {}
    for key, body in bodies.items():
        if key.kind in KINDS:
            with suppress(SpecError):
                specs[key] = parse_spec(KINDS[key.kind], body.get("spec"), managed=())
    return {
        key: Declared(key, spec, specs.get(account_key(spec), {})) for key, spec in specs.items()
    }
