"""What `setpoint dev` has made here, as it last published it."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from setpoint.controller.local.sandbox import lookup
from setpoint.controller.local.sandbox.access_keys import access_credentials
from setpoint.controller.local.sandbox.local_aws import ACCOUNT_ID

Json = dict[str, Any]


@dataclass(frozen=True)
class Declaration:
    phase: Literal["starting", "seeding", "serving"] = "starting"
    """It only moves forward. `serving` means that all has been Ready and seeded once."""
    waiting_for: list[str] = field(default_factory=lambda: ["The controller is starting."])
    stuck: bool = False
    """Whether an object stays unready until a person acts."""
    endpoint: str = ""
    """The address that the URLs in here start with."""
    namespace: str = "default"
    """The namespace of manifests that name none."""
    account_id: str = ACCOUNT_ID
    """The AWS account that holds most of the resources."""
    client_variables: dict[str, str] = field(default_factory=dict)
    """What any AWS client needs to reach the sandbox."""
    other_variables: dict[str, str] = field(default_factory=dict)
    """What a pod does not have: every object's outputs, and the way to the cluster."""
    ambiguous_variables: list[str] = field(default_factory=list)
    """The variables that several objects claim. They are unset, even if the user has set them."""
    resources: list[Json] = field(default_factory=list)
    """Each has `kind`, `namespace`, `name` and `resource`. An Access also has `variables`."""
    unready_accesses: list[Json] = field(default_factory=list)
    """Each has `namespace`, `name` and `why`. One that has no role yet is not in `resources`."""

    def find(self, kind: str, name: str, namespace: str | None) -> Json:
        """Raises LookupError, with a message that lists what there is."""
        of_kind = {(r["namespace"], r["name"]): r for r in self.resources if r["kind"] == kind}
        return of_kind[lookup.find(kind, name, namespace, of_kind, self.namespace)]

    def access(self, text: str) -> Json:
        """Finds the Access that `access/[NAMESPACE/]NAME` names."""
        return self.find("Access", *lookup.parse_access(text))

    def why_unready(self, access_text: str) -> str:
        """Returns a sentence with the status of an Access that is not Ready, or else nothing."""
        if not self.unready_accesses:
            return ""
        accesses = [r for r in self.resources if r["kind"] == "Access"] + self.unready_accesses
        whys = {(one["namespace"], one["name"]): str(one.get("why", "")) for one in accesses}
        with suppress(LookupError, ValueError):
            name, namespace = lookup.parse_access(access_text)
            return whys[lookup.find("Access", name, namespace, whys, self.namespace)]
        return ""

    def variables(self, access_text: str | None) -> dict[str, str]:
        """Returns all the sandbox's variables, or only those of an Access's pods."""
        if access_text is None:
            return self.other_variables | self.client_variables
        access = self.access(access_text)
        credentials = access_credentials(access["namespace"], access["name"])
        return dict(access["variables"]) | self.client_variables | credentials

    def seen_from(self, host: str, values: dict[str, str]) -> dict[str, str]:
        """Rewrites the sandbox's URLs for a client that reaches it at `host`."""
        return {
            name: f"http://{host}{value.removeprefix(self.endpoint)}"
            if f"{value}/".startswith(f"{self.endpoint}/")
            else value
            for name, value in values.items()
        }
