"""A subscription's filter policy and its scope, whose writes must come in the right order."""

from collections.abc import Iterator, Mapping
from typing import Any

from setpoint.crds.base import Json, parse_document
from setpoint.providers.aws.attributes import (
    AttributedResource,
    Attributes,
    JsonAttribute,
    Scalar,
)
from setpoint.providers.aws.sns.documents import meaning
from setpoint.providers.policy import filter_policy
from setpoint.providers.policy.document import to_text
from setpoint.providers.policy.preflight.refusal import Refusal
from setpoint.providers.setting import LEAVE
from setpoint.providers.state import Desired, Risk, Step


def _scope_goes_first(coming: Step) -> bool:
    """Says whether the scope must be written before this change of the filter.

    Under the wrong scope, SNS refuses a nested filter, and a first filter drops messages.
    """
    return bool(coming.new) and (not coming.old or filter_policy.is_nested(coming.new))


class FilterPolicy(JsonAttribute):
    name = "filterPolicy"
    affects_clients = True
    exposes = ()
    attribute = "FilterPolicy"
    in_create = True  # Or else unfiltered messages would slip through.

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        return ("filterPolicyScope",) if _scope_goes_first(steps[self.name]) else ()

    def same(self, goal: Any, observed: Any) -> bool:
        # Under `numeric`, each operator is followed by its operand.
        return meaning(goal, ordered=["numeric"]) == meaning(observed, ordered=["numeric"])

    def risk(self, old: Any, new: Any) -> Risk | None:
        # Without its filter, the subscriber gets what was kept from it.
        return Risk.LOSES_DATA if new else Risk.OPENS_ACCESS if old else None

    async def write(
        self, resource: AttributedResource, value: Any, written: Mapping[str, Any]
    ) -> None:
        await resource.set_attributes({self.attribute: to_text(value)})

    def refusals(self, value: Any, spec: Json, name: str) -> Iterator[Refusal]:
        """Yields what SNS refuses in a filter.

        A new subscription's filter is part of the Subscribe call, so the controller leaves that
        one to SNS.
        """
        policy = parse_document(value)
        for problem in filter_policy.problems(policy):
            yield Refusal(problem.path, problem.cure, ask_aws=problem.may_be_eased)
        # An adopted subscription keeps the scope that it has, unless the spec declares one.
        scope = spec.get("filterPolicyScope", None if spec.get("adopt") else "MessageAttributes")
        is_ours = "filterPolicyScope" not in spec.get("unmanaged", ())
        if scope == "MessageAttributes" and is_ours and filter_policy.is_nested(policy):
            yield Refusal((), "a nested filter needs filterPolicyScope: MessageBody", ask_aws=True)


class FilterPolicyScope(Scalar):
    """Whether the filter is matched against a message's attributes or its body.

    SNS hides the scope while there is no filter, so then it is neither compared nor written.
    """

    affects_clients = True

    def reads(self, desired: Desired) -> tuple[str, ...]:
        involved = super().reads(desired) or desired.settings.get("filterPolicy")
        return (self.name, "filterPolicy") if involved else ()

    def goal(self, desired: Desired, observed: Mapping[str, Any]) -> Any:
        coming = FILTER_POLICY.goal(desired, observed)
        if not (observed.get("filterPolicy") if coming is LEAVE else coming):
            return LEAVE
        goal = super().goal(desired, observed)
        # An earlier filter may have left a scope behind, which the new filter would inherit.
        return self.default if goal is LEAVE and observed[self.name] is None else goal

    def decode(self, document: Attributes) -> Any:
        return super().decode(document) if FILTER_POLICY.decode(document) else None

    def wanted(self, value: Any, desired: Desired) -> Any:
        return value

    def after(self, new: Any, steps: Mapping[str, Step]) -> tuple[str, ...]:
        coming = steps.get("filterPolicy")
        return ("filterPolicy",) if coming and not _scope_goes_first(coming) else ()


FILTER_POLICY = FilterPolicy()
FILTER_SCOPE = FilterPolicyScope("filterPolicyScope", "FilterPolicyScope", "MessageAttributes")
