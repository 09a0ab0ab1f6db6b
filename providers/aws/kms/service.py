"""KMS's declaration."""

from collections.abc import Iterator

from setpoint.crds.base import Json
from setpoint.crds.status import Stalled
from setpoint.providers.aws.rights import PolicyScope, allow
from setpoint.providers.aws.service import (
    ArnForm,
    Delivery,
    ErrorRule,
    Means,
    Quotas,
    Rights,
    Service,
    over_quota,
)
from setpoint.providers.aws.sns.service import sending_principal
from setpoint.providers.state import Arn

ALIAS = "alias/"
ALIAS_TAKEN, WRONG_STATE = "AlreadyExistsException", "KMSInvalidStateException"
NOT_FOR_THIS_KEY = "UnsupportedOperationException"

_MALFORMED = ["MalformedPolicyDocumentException"]
_ERRORS = (
    ErrorRule(Means.ABSENT, ["NotFoundException"]),
    ErrorRule(Means.WAIT, [ALIAS_TAKEN, WRONG_STATE, "DisabledException"]),
    ErrorRule(Means.RETRY, ["DependencyTimeoutException", "KMSInternalException"]),
    ErrorRule(
        Stalled.INVALID_SPEC,
        _MALFORMED,
        "update the key policy in the future",
        cure="It would lock the controller out: allow kms:* to the account or to its role.",
    ),
    # KMS learns of a new role only after a while.
    ErrorRule(Stalled.INVALID_SPEC, _MALFORMED, "invalid principals", may_settle=True),
    ErrorRule(
        Stalled.ACCESS_DENIED,
        ["AccessDeniedException"],
        "resource-based policy",
        cure="The key's own policy must allow the call to the account or to the controller's role.",
    ),
    over_quota("LimitExceededException"),
    ErrorRule(
        Stalled.UNSUPPORTED,
        [NOT_FOR_THIS_KEY],
        cure="KMS does not offer it for this sort of key: remove it from the spec.",
    ),
)
_USE = ("kms:Decrypt", "kms:GenerateDataKey")


def _statements(actions: set[str], scope: PolicyScope) -> Iterator[Json]:
    """Yields the statements of the controller's policy for KMS.

    A key's ARN holds no name, so a name prefix can narrow only the aliases.
    """
    places = [target.arn("kms") for target in scope.targets()]
    keys = (str(arn._replace(name="key/*")) for arn in places)
    yield allow("Keys", actions - {"kms:CreateKey"}, keys)
    aliases = (str(arn._replace(name=ALIAS + arn.name)) for arn in places)
    yield allow("Aliases", actions & {"kms:CreateAlias"}, aliases)
    if "kms:CreateKey" in actions:
        # There is no ARN yet to check the create against, nor the tags that go with it.
        limits = {"aws:RequestedRegion": scope.regions, "aws:PrincipalAccount": scope.accounts}
        tests = {key: sorted(values) for key, values in limits.items() if values}
        condition = {"StringEquals": tests} if tests else None
        yield allow("NewKeys", ["kms:CreateKey", "kms:TagResource"], ["*"], condition)


def _changed(fields: Json) -> Iterator[str]:
    """Yields the aliases and ARNs of the keys that a change event names.

    A call may name a key by its bare ID, but the event's resources have the ARN.
    """
    listed = (resource.get("ARN") for resource in fields.get("resources") or ())
    for text in map(str, (fields.get("keyId"), fields.get("aliasName"), *listed)):
        name = Arn.parse(text).name if text.startswith("arn:") else text
        if name.startswith(ALIAS):
            yield name.removeprefix(ALIAS)
        elif name != text:
            yield text


KMS: Service = Service(
    name="kms",
    reads={
        "DescribeKey",
        "GetKeyPolicy",
        "GetKeyRotationStatus",
        "ListAliases",
        "ListKeys",
        "ListResourceTags",
    },
    errors=_ERRORS,
    quotas=Quotas(
        {
            ("CancelKeyDeletion",): 5,
            ("CreateAlias",): 5,
            ("CreateKey",): 5,
            ("DisableKeyRotation",): 5,
            ("EnableKey",): 5,
            ("EnableKeyRotation",): 15,
            ("ListAliases",): 500,
            ("ListKeys",): 500,
            ("PutKeyPolicy",): 15,
            ("ScheduleKeyDeletion",): 15,
            ("TagResource",): 10,
            ("UntagResource",): 5,
            ("UpdateKeyDescription",): 5,
        },
        policy_bytes=32 * 1024,
    ),
    rights=Rights(_statements, unscoped={"kms:ListAliases", "kms:ListKeys"}),
    changed=_changed,
    arns=ArnForm(prefix="key/"),
    deliveries=(
        Delivery("s3", "kms", "SetpointS3Key", _USE, lambda *_: "s3.amazonaws.com", resource="*"),
        Delivery("sns", "kms", "SetpointSNSKey", _USE, sending_principal, resource="*"),
    ),
)
