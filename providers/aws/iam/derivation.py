"""Works out a role's settings from its Access, its Account and its targets. All pure."""

from setpoint.crds.base import Json
from setpoint.crds.status import Stalled
from setpoint.crds.workload_identity import DEFAULT_ROLE_PATH, may_attach
from setpoint.providers.aws.eks.associations import Place
from setpoint.providers.aws.iam import overflow, permissions
from setpoint.providers.aws.iam.documents import size_of
from setpoint.providers.aws.iam.layout import LONGEST_INLINE, LONGEST_POLICY
from setpoint.providers.aws.iam.outside import outside_permits
from setpoint.providers.aws.iam.permissions import POLICY_NAME
from setpoint.providers.aws.iam.trust import OIDC_PROVIDER, irsa_trust, pod_identity_trust
from setpoint.providers.aws.permits import policy_of
from setpoint.providers.derived import Annotation, Binding, Derived, Sources
from setpoint.providers.errors import Permanent, ProviderError
from setpoint.providers.policy.document import CURRENT_VERSION
from setpoint.providers.state import Arn, Target

ROLE_ANNOTATION = "eks.amazonaws.com/role-arn"
_AUDIENCE_ANNOTATION = "eks.amazonaws.com/audience"


def derive_settings(sources: Sources, target: Target) -> Derived:
    """Returns the role's settings. An entry or a policy that is refused is left out of them."""
    identity, namespace = sources.account_spec["workloadIdentity"], sources.namespace
    service_account = sources.spec.get("serviceAccount", sources.name)
    shortfalls: dict[str, ProviderError] = {}

    path = identity.get("rolePath", DEFAULT_ROLE_PATH)
    role_arn = Arn(target.partition, "iam", "", target.account_id, f"role{path}{target.name}")
    if useless := permissions.closed_key_error(sources, str(role_arn)):
        shortfalls["allow"] = useless
    permits, refusal, unvouched = outside_permits(sources, target)
    if refusal:
        shortfalls["allow"] = refusal
    policy = policy_of(permits | permissions.permits_for(sources, target.account_id))
    if (size := size_of(policy)) > LONGEST_POLICY:
        shortfalls["allow"] = Permanent(
            Stalled.INVALID_SPEC,
            f"spec.allow: its policy has {size:,} characters, and a role's policies hold "
            f"{LONGEST_POLICY:,}, so nothing new is granted. Merge prefixes, split the targets "
            "between ServiceAccounts, or move some to a managed policy in policyARNs.",
        )
    asked = sorted(set(sources.spec.get("policyARNs", ())))
    if refused := [arn for arn in asked if not may_attach(identity, namespace, arn)]:
        shortfalls["policyARNs"] = Permanent(
            Stalled.NOT_ALLOWED,
            f"spec.policyARNs: Account {sources.account} does not allow {', '.join(refused)}. "
            "Ask its owner to add it to workloadIdentity.attachablePolicies.",
        )

    places, annotation, trust, through = [], None, [], []
    if cluster := identity.get("podIdentity"):
        region, name = cluster.get("region", target.region), f"cluster/{cluster['clusterName']}"
        through.append(str(Arn(target.partition, "eks", region, target.account_id, name)))
        places.append(Place(through[0], namespace, service_account))
        trust.append(pod_identity_trust(places[0]))
    if provider_arn := _oidc_provider(identity, sources):
        through.append(provider_arn)
        audience = sources.service_account_annotations.get(_AUDIENCE_ANNOTATION)
        trust.append(irsa_trust(provider_arn, namespace, service_account, audience))
        annotation = Annotation("ServiceAccount", service_account, ROLE_ANNOTATION)
    binding = Binding(
        service_account,
        create=sources.spec.get("createServiceAccount", False),
        through=tuple(through),
        trusted_by="trustPolicy",
        placed_by="associations",
        # Where both ways are set up, EKS gives a new pod only Pod Identity.
        variable="AWS_CONTAINER_CREDENTIALS_FULL_URI" if places else "AWS_ROLE_ARN",
        variable_is_arn=not places,
    )
    settings = {
        "rolePath": path,
        "permissionsBoundary": identity["permissionsBoundaryARN"],
        "trustPolicy": {"Version": CURRENT_VERSION, "Statement": trust},
        "allow": {POLICY_NAME: policy} if policy else {},
        "policyARNs": [arn for arn in asked if arn not in refused],
        "associations": [{"place": str(place)} for place in places],
    }
    attachments = set(map(str, places))
    if size > LONGEST_INLINE:
        attachments.add(overflow.attachment(target, path))
    return Derived(settings, shortfalls, frozenset(attachments), annotation, binding, unvouched)


def _oidc_provider(identity: Json, sources: Sources) -> str | None:
    """Returns the Account's provider, or after a switch the one that running pods still use."""
    if "irsa" in identity:
        return str(identity["irsa"]["oidcProviderARN"])
    return next((way for way in sources.earlier_bindings if OIDC_PROVIDER in way), None)
