"""EKS Pod Identity associations, which moto lacks. They live and go with moto's cluster."""

import json
import secrets
import time
from typing import Any

from setpoint.controller.local.sandbox.aws import backend, policy
from setpoint.controller.local.sandbox.aws.backend import mock_random
from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply, json_reply
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.roles import find_role

book = Book()
PRINCIPAL = "pods.eks.amazonaws.com"
_CHANGEABLE = ("roleArn", "disableSessionTags", "targetRoleArn", "policy", "workloadIdentityConfig")
_LISTED = ("clusterName", "namespace", "serviceAccount", "associationArn", "associationId")
_LONGEST_PAGE = 100


def _kept_for_cluster(call: Call, what: str) -> dict[str, Any]:
    name = call.params["clusterName"]
    if cluster := backend.eks(call.account, call.region).clusters.get(name):
        values: dict[str, Any] = backend.kept(cluster).setdefault(what, {})
        return values
    raise Refusal("ResourceNotFoundException", f"No cluster found for name: {name}.", 404)


def _association_of(call: Call) -> dict[str, Any]:
    wanted = call.params["associationId"]
    if found := _kept_for_cluster(call, "associations").get(wanted):
        return dict(found)
    raise Refusal("ResourceNotFoundException", f"Association not found: {wanted}", 404)


def _check_role(call: Call) -> None:
    """Refuses a role unless it is this account's, has spread in IAM, and trusts Pod Identity."""
    arn = str(call.params.get("roleArn"))
    _, account, name = backend.split_arn(arn)
    if account != call.account:
        raise Refusal("AccessDeniedException", "Cross-account pass role is not allowed.", 403)
    role = find_role(account, name.rpartition("/")[2], backend.get_partition(call.region))
    age = time.monotonic() - backend.kept(role).get("created_at", 0) if role else 0
    if not role or role.arn != arn or age < call.state.settings["staleSeconds"]:
        message = "Role provided in the request does not exist."
        raise Refusal("InvalidParameterException", message)
    statements = policy.statements_in(role.assume_role_policy_document)
    if not any(PRINCIPAL in json.dumps(one.get("Principal")) for one in statements):
        raise Refusal("InvalidParameterException", "Trust policy of the role provided is invalid.")


@book.on("eks:CreatePodIdentityAssociation")
def a_service_account_has_one_association(call: Call) -> Reply:
    """A ServiceAccount's second association is ResourceInUseException.

    A token that was used gets its first answer again. AWS does not say for how long a token counts.
    Here it does even after the association is gone.
    """
    associations, answers = (
        _kept_for_cluster(call, "associations"),
        _kept_for_cluster(call, "answers"),
    )
    request = {key: value for key, value in call.params.items() if key != "clientRequestToken"}
    token = call.params.get("clientRequestToken") or secrets.token_hex()
    if token in answers:
        if answers[token][0] != request:
            raise Refusal("InvalidRequestException", "The token was used with other parameters.")
        return json_reply({"association": answers[token][1]})
    place = request.get("namespace"), request.get("serviceAccount")
    if not all(place):
        raise Refusal("InvalidParameterException", "namespace and serviceAccount are required.")
    _check_role(call)
    for other in associations.values():
        if (other["namespace"], other["serviceAccount"]) == place:
            message = f"Association already exists: {other['associationId']}"
            raise Refusal("ResourceInUseException", message, 409)
    new_id, now = f"a-{mock_random.get_random_hex(17)}", time.time()
    name = f"podidentityassociation/{request['clusterName']}/{new_id}"
    associations[new_id] = {"tags": {}, "disableSessionTags": False} | request
    associations[new_id] |= {
        "associationId": new_id,
        "associationArn": backend.arn("eks", call.region, call.account, name),
        "createdAt": now,
        "modifiedAt": now,
    }
    answers[token] = request, associations[new_id]
    return json_reply({"association": associations[new_id]})


@book.on("eks:DescribePodIdentityAssociation")
def only_a_description_has_the_role_and_the_tags(call: Call) -> Reply:
    """A description has the whole association. An unknown ID is ResourceNotFoundException."""
    return json_reply({"association": _association_of(call)})


@book.on("eks:ListPodIdentityAssociations")
def lists_are_filtered_and_paged(call: Call) -> Reply:
    """Lists filter by namespace and ServiceAccount, and have at most 100 entries a page."""
    asked = {key: call.params[key] for key in ("namespace", "serviceAccount") if key in call.params}
    found = [
        {key: one[key] for key in _LISTED}
        for one in _kept_for_cluster(call, "associations").values()
        if asked.items() <= one.items()
    ]
    try:
        start = int(call.params.get("nextToken", 0))
        end = start + min(int(call.params.get("maxResults", _LONGEST_PAGE)), _LONGEST_PAGE)
    except ValueError:
        raise Refusal("InvalidParameterException", "Invalid nextToken or maxResults.") from None
    more = {"nextToken": str(end)} if end < len(found) else {}
    return json_reply({"associations": found[start:end]} | more)


@book.on("eks:UpdatePodIdentityAssociation")
def an_association_cannot_move(call: Call) -> Reply:
    """An update changes an association's role and session, but not its ServiceAccount."""
    changed = _association_of(call) | {"modifiedAt": time.time()}
    if "roleArn" in call.params:
        _check_role(call)
    changed |= {key: call.params[key] for key in _CHANGEABLE if key in call.params}
    _kept_for_cluster(call, "associations")[call.params["associationId"]] = changed
    return json_reply({"association": changed})


@book.on("eks:DeletePodIdentityAssociation")
def a_deletion_returns_the_association(call: Call) -> Reply:
    """Only a delete removes an association, which outlives its role and its ServiceAccount."""
    found = _association_of(call)
    del _kept_for_cluster(call, "associations")[found["associationId"]]
    return json_reply({"association": found})
