"""Says what would let a pod make a call that IAM denies it."""

import json
import re

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.enforcement.needs.need import Need
from setpoint.controller.local.sandbox.aws.enforcement.roles import PodRole
from setpoint.controller.local.sandbox.aws.enforcement.verdicts import BOUNDARY, IDENTITY, Denial

_OWNER_TAG = "setpoint.dev/owner"  # Its value is cluster/namespace/name.
_NO_ENTRY = "No `allow` entry can cure that"
_GRANTABLE = "The Account's workloadIdentity.grantable must cover it."
_NARROWEST_VERBS = ("list", "monitor")


def cure(role: PodRole, need: Need, denial: Denial) -> str:
    """Returns the sentences that say which entry to add to the Access, or why none would help."""
    if denial.source == BOUNDARY:
        return f"{_NO_ENTRY}: the boundary {role.boundary_arn} must allow it."
    if denial.source != IDENTITY:
        return f"{_NO_ENTRY}: the resource's own policy must allow it."
    if denial.explicit:
        return f"{_NO_ENTRY}: a policy in spec.policyARNs denies it."
    if need.action.startswith(("iam:", "sts:")):
        return f"{_NO_ENTRY}: attach a managed policy that allows it, with spec.policyARNs."

    access = role.tags.get(_OWNER_TAG, "").partition("/")[2]
    home, where = access.partition("/")[0], f"to spec.allow of Access/{access}."
    namespace, _, name = need.tags.get(_OWNER_TAG, "").partition("/")[2].partition("/")
    arn = need.target.arn or "*"
    if not (found := _verb_for(need)):
        if name and namespace != home:
            return f"{_NO_ENTRY}: another namespace can share only verbs, and none has that action."
        entry = f"{{actions: [{json.dumps(need.action)}], resources: [{json.dumps(arn)}]}}"
        return f"Add {entry} {where} {_GRANTABLE}"
    kind, rights = found
    if kind in ("queue", "topic") and not (backend.find_queue(arn) or backend.find_topic(arn)):
        return f"The sandbox has no such {kind}. Correct its name, or declare it."
    if not name:
        whole = arn.partition("/")[0] if kind == "bucket" else arn
        return f"Add {{{kind}ARN: {json.dumps(whole)}, {rights}}} {where} {_GRANTABLE}"
    if namespace == home:
        return f"Add {{{kind}Ref: {{name: {_as_yaml(name)}}}, {rights}}} {where}"
    reference = f"{{name: {_as_yaml(name)}, namespace: {_as_yaml(namespace)}}}"
    consent = f"{{namespaces: [{_as_yaml(home)}], {rights}}}"
    return (
        f"Add {{{kind}Ref: {reference}, {rights}}} {where} "
        f"Its owner must have {consent} in spec.sharedWith."
    )


def _verb_for(need: Need) -> tuple[str, str] | None:
    """Returns the kind whose verb has the action, and the `prefix` and `to` of an entry."""
    # This takes long to load, and only a denial needs it.
    from setpoint.providers.aws.registry import PROVIDERS
    from setpoint.providers.aws.verbs import Use

    # An entry's prefix is plain text, so the folder is the narrowest that is of any use.
    prefix = re.sub(r"[^/]*$", "", need.path or "")
    action = need.intended or need.action
    for kind, provider in PROVIDERS.items():
        verbs = [
            verb
            for verb, rights in provider.verbs.items()
            if any(permit.action == action for permit in rights.permits(Use("")))
        ]
        if prefix and (takers := [verb for verb in verbs if verb != "list"]):
            return kind.lower(), f"prefix: {_as_yaml(prefix)}, to: [{takers[0]}]"
        if verbs:
            return kind.lower(), f"to: [{min(verbs, key=lambda v: v not in _NARROWEST_VERBS)}]"
    return None


def _as_yaml(text: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z][\w./-]*", text, re.ASCII)
    is_keyword = re.fullmatch(r"y|n|yes|no|on|off|true|false|null", text, re.IGNORECASE)
    return text if is_plain and not is_keyword else json.dumps(text)
