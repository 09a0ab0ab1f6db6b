"""The statements of a role's trust policy, one for each way by which pods get the role."""

from setpoint.crds.base import Json
from setpoint.providers.aws.eks.associations import Place
from setpoint.providers.aws.eks.service import PRINCIPAL
from setpoint.providers.policy.document import literal

OIDC_PROVIDER = ":oidc-provider/"
_AUDIENCE = "sts.amazonaws.com"


def irsa_trust(
    provider_arn: str, namespace: str, service_account: str, audience: str | None
) -> Json:
    """Returns the statement that trusts one ServiceAccount's tokens.

    It accepts the usual audience beside a custom one, since older pods still have that.
    """
    issuer = provider_arn.partition(OIDC_PROVIDER)[2]
    audiences = sorted({_AUDIENCE, literal(audience or _AUDIENCE)})
    claims = {
        f"{issuer}:aud": audiences if len(audiences) > 1 else _AUDIENCE,
        f"{issuer}:sub": f"system:serviceaccount:{namespace}:{service_account}",
    }
    return {
        "Effect": "Allow",
        "Principal": {"Federated": provider_arn},
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Condition": {"StringEquals": claims},
    }


def pod_identity_trust(place: Place) -> Json:
    """Returns the statement that trusts EKS Pod Identity for one ServiceAccount.

    It names the cluster and the ServiceAccount, so no other association can hand the role out.
    """
    tags = {
        "aws:RequestTag/eks-cluster-arn": place.cluster_arn,
        "aws:RequestTag/kubernetes-namespace": place.namespace,
        "aws:RequestTag/kubernetes-service-account": place.service_account,
    }
    return {
        "Effect": "Allow",
        "Principal": {"Service": PRINCIPAL},
        "Action": ["sts:AssumeRole", "sts:TagSession"],
        "Condition": {"StringEquals": tags},
    }
