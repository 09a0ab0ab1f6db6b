"""Spreads a role's permits over its inline policy and its overflow policies. All pure.

A permit stays in the document that has it, so that no pod is without it between two writes.
"""

from bisect import bisect_right
from collections.abc import Mapping
from itertools import chain

from setpoint.crds.base import Json
from setpoint.providers.aws.iam.documents import size_of
from setpoint.providers.aws.permits import Permit, permits_in, policy_of
from setpoint.providers.policy.comparison import same_policy
from setpoint.providers.policy.document import statements

INLINE = 0
"""The inline policy's number. Those of the overflow policies follow."""
OVERFLOW = range(1, 7)
"""IAM attaches 10 policies to a role by default, so this leaves 4 for `policyARNs`."""
LONGEST_INLINE, _LONGEST_MANAGED = 10_240, 6_144
LONGEST_POLICY = 40_000
"""What all documents hold together, less what each of them repeats."""
_SPARE = 300  # Taking a permit away can split a statement, which makes the document longer.


def spread(policy: Json, present: Mapping[int, Json]) -> tuple[dict[int, Json], bool]:
    """Returns the documents by their numbers, and whether all of the policy found room."""
    if size_of(policy) <= LONGEST_INLINE:
        return ({INLINE: policy} if policy else {}), True
    limits = {INLINE: LONGEST_INLINE} | dict.fromkeys(OVERFLOW, _LONGEST_MANAGED)
    unplaced, placed = permits_in(policy), {}
    for number, limit in limits.items():
        placed[number] = _fitting(set(), unplaced & permits_in(present.get(number, {})), limit)
        unplaced -= placed[number]
    for number, limit in limits.items():
        placed[number] |= _fitting(placed[number], unplaced, limit - _SPARE)
        unplaced -= placed[number]
    return {n: policy_of(permits) for n, permits in placed.items() if permits}, not unplaced


def joined(documents: Mapping[int, Json]) -> Json:
    """Returns the one policy that these documents amount to, as it was before `spread`.

    A document that Setpoint would not have written is appended as it is, so it shows as drift.
    """
    if documents.keys() <= {INLINE}:
        return documents.get(INLINE, {})
    whole = policy_of(chain.from_iterable(map(permits_in, documents.values())))
    for document in documents.values():
        if not same_policy(document, policy_of(permits_in(document))):
            whole["Statement"] = [*statements(whole), *statements(document)]
    return whole


def _fitting(taken: set[Permit], offered: set[Permit], limit: int) -> set[Permit]:
    """Returns as many of the offered permits as fit beside those taken, a resource at a time."""
    by_resource: dict[tuple[str, str], list[Permit]] = {}
    for permit in offered:
        by_resource.setdefault((permit.resource, str(sorted(permit.condition))), []).append(permit)
    groups = [by_resource[resource] for resource in sorted(by_resource)]

    def size_with(count: int) -> int:
        return size_of(policy_of(chain(taken, *groups[:count])))

    count = len(groups)
    if size_with(count) > limit:
        count = bisect_right(range(1, count), limit, key=size_with)
    return set(chain(*groups[:count]))
