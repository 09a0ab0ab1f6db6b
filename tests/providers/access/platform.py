"""A simulation whose cloud is the local AWS, with what a platform team provides for Accesses."""

import json
from contextlib import contextmanager
from functools import partial

from botocore.exceptions import ClientError

from setpoint.controller.kube.keys import CONFIG_MAP, ObjectKey
from setpoint.controller.local.sandbox.access_keys import role_keys
from setpoint.controller.local.sandbox.local_aws import ACCOUNT_ID, REGION
from tests.harness.aws import _session
from tests.providers.keys.bench import Bench

ANNOTATION = "eks.amazonaws.com/role-arn"
OIDC = f"arn:aws:iam::{ACCOUNT_ID}:oidc-provider/oidc.example.com/id/1"
STRANGER = f"arn:aws:iam::{ACCOUNT_ID}:role/stranger"


def policy(action="s3:*", **more):
    statement = {"Effect": "Allow", "Action": action, "Resource": "*"} | more
    return {"Version": "2012-10-17", "Statement": [statement]}


def trusting(principal):
    statement = {"Effect": "Allow", "Principal": principal, "Action": "sts:AssumeRole"}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


def allow(kind, name, *verbs, namespace=None, **more):
    reference = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {f"{kind.lower()}Ref": reference, "to": list(verbs)} | more


def listed(value):
    return value if isinstance(value, list) else [value]


class Pod:
    """Calls the local AWS with a role's rights. Each method returns whether that was allowed."""

    def __init__(self, aws, role_arn):
        self._aws, self._keys = aws, {k.lower(): v for k, v in role_keys(role_arn).items()}

    def may(self, service, operation, **parameters):
        client = _session().client(service, REGION, endpoint_url=self._aws.endpoint, **self._keys)
        try:
            getattr(client, operation)(**parameters)
        except ClientError as error:
            assert "AccessDenied" in error.response["Error"]["Code"], error
            return False
        return True

    def sends(self, queue):
        return self.may("sqs", "send_message", QueueUrl=queue.url, MessageBody="hello")

    def receives(self, queue):
        return self.may("sqs", "receive_message", QueueUrl=queue.url)

    def writes(self, bucket, key="new"):
        return self.may("s3", "put_object", Bucket=bucket.name, Key=key, Body=b"data")

    def reads(self, bucket, key):
        return self.may("s3", "get_object", Bucket=bucket.name, Key=key)


class Platform(Bench):
    """`sent` has the service, the operation and the parameters of each call to AWS."""

    def __init__(self, cloud, aws):
        super().__init__(cloud, aws)
        self.iam, self.eks, self.sent = aws.client("iam"), aws.client("eks"), []

    async def begin(self):
        self.eks_cluster, self.boundary = self.new_cluster("prod"), self.new_policy("boundary", "*")
        await self.add_namespace(f"shop-{self.suffix}")
        await self.offer("podIdentity")
        await self.start()

    async def offer(self, how=None, account=(), **changes):
        """`account` has more fields for the Account, and `changes` for its workloadIdentity."""
        self.how = how or self.how
        binding = (
            {"oidcProviderARN": OIDC} if self.how == "irsa" else {"clusterName": self.eks_cluster}
        )
        identity = {
            "permissionsBoundaryARN": self.boundary,
            "attachablePolicies": [f"arn:aws:iam::{ACCOUNT_ID}:policy/shared-*"],
            self.how: binding,
        }
        spec = {"namespaceSelector": {}, "namePrefix": "{namespace}-", "adoptableNames": ["*"]}
        spec |= dict(account)
        await self.apply("Account", "default", spec, workloadIdentity=identity | changes)

    def intercepting(self, attempt):
        def recorded(session, service, region, operation, parameters, *rest, **more):
            self.sent.append((service, operation, parameters))
            return intercepted(session, service, region, operation, parameters, *rest, **more)

        intercepted = super().intercepting(attempt)
        return recorded

    async def outcome(self, name="worker", seconds=1, **spec):
        """Applies an Access, and returns its reason and its message a moment later."""
        await self.apply("Access", name, spec)
        await self.run(seconds)
        return await self.state("Access", name), await self.message("Access", name)

    @contextmanager
    def within(self, namespace):
        """Acts as the team of another namespace."""
        own, self.namespace = self.namespace, namespace
        yield
        self.namespace = own

    async def lose(self, kind, name):
        """Takes an object away without deleting its resource, as before a restore."""
        running = self.running
        await self.kill()
        await self.patch(kind, name, {"metadata": {"finalizers": None}})
        await self.delete(kind, name)
        if running:
            await self.start()

    def pod(self, role):
        return Pod(self.aws, role.arn)

    # Kubernetes, past the controller.

    async def add_pod(self, name, service_account="worker", **variables):
        env = [{"name": key, "value": value} for key, value in variables.items()]
        spec = {"serviceAccountName": service_account, "containers": [{"name": "a", "env": env}]}
        await self.cluster.create(ObjectKey("Pod", self.namespace, name), {"spec": spec})

    async def service_account(self, name="worker"):
        return await self.cluster.get_metadata(ObjectKey("ServiceAccount", self.namespace, name))

    async def add_service_account(self, name, role=None):
        annotations = {"owner": "helm"} | ({ANNOTATION: role} if role else {})
        key = ObjectKey("ServiceAccount", self.namespace, name)
        await self.cluster.create(key, {"metadata": {"annotations": annotations}})

    async def config_map(self, name):
        found = await self.cluster.get(ObjectKey(CONFIG_MAP, self.namespace, name))
        return found and found["data"]

    # AWS, with boto3 alone.

    def new_cluster(self, hint):
        name = f"{hint}-{self.suffix}"
        self.eks.create_cluster(name=name, roleArn=STRANGER, resourcesVpcConfig={})
        return name

    def new_policy(self, hint, action="s3:*"):
        made = {"PolicyName": f"{hint}-{self.suffix}", "PolicyDocument": json.dumps(policy(action))}
        return self.iam.create_policy(**made)["Policy"]["Arn"]

    def strangers_role(self, name=None):
        trust = trusting({"Service": "pods.eks.amazonaws.com"})
        made = {"RoleName": name or f"stranger-{self.suffix}", "AssumeRolePolicyDocument": trust}
        return self.iam.create_role(**made)["Role"]["Arn"]

    def associations(self, cluster=None):
        cluster = {"clusterName": cluster or self.eks_cluster}
        found = self.eks.list_pod_identity_associations(**cluster, namespace=self.namespace)
        describe = partial(self.eks.describe_pod_identity_association, **cluster)
        return [
            describe(associationId=a["associationId"])["association"] for a in found["associations"]
        ]

    async def bindings(self):
        """Each ServiceAccount that has a role, with that role. None has one in both ways."""
        found = {one["serviceAccount"]: one["roleArn"] for one in self.associations()}
        for one in await self.cluster.items("ServiceAccount", self.namespace):
            name, annotations = one["metadata"]["name"], one["metadata"]["annotations"]
            assert annotations["owner"] == "helm"
            if ANNOTATION in annotations:
                assert name not in found
                found[name] = annotations[ANNOTATION]
        return found

    async def bind(self, service_account, role):
        """As someone other than Setpoint."""
        if self.how == "irsa":
            patch = {"metadata": {"annotations": {ANNOTATION: role}}}
            await self.cluster.patch(
                ObjectKey("ServiceAccount", self.namespace, service_account), patch
            )
        else:
            place = {"namespace": self.namespace, "serviceAccount": service_account}
            self.eks.create_pod_identity_association(
                clusterName=self.eks_cluster, roleArn=role, **place
            )

    async def unbind(self, service_account):
        if self.how == "irsa":
            await self.bind(service_account, None)
        for one in self.associations():
            if one["serviceAccount"] == service_account:
                ids = {key: one[key] for key in ("clusterName", "associationId")}
                self.eks.delete_pod_identity_association(**ids)

    def role(self, name):
        """All of it, or None."""
        named = {"RoleName": name}
        try:
            role = self.iam.get_role(**named)["Role"]
        except ClientError as error:
            assert error.response["Error"]["Code"] == "NoSuchEntity"
            return None
        inline = self.iam.list_role_policies(**named)["PolicyNames"]
        attached = self.iam.list_attached_role_policies(**named)["AttachedPolicies"]
        for set_by_aws in ("RoleId", "CreateDate", "RoleLastUsed"):
            role.pop(set_by_aws, None)
        return {
            "arn": role.pop("Arn"),
            "boundary": role.pop("PermissionsBoundary", {}).get("PermissionsBoundaryArn"),
            "trust": role.pop("AssumeRolePolicyDocument"),
            "tags": {tag["Key"]: tag["Value"] for tag in role.pop("Tags", ())},
            "rest": {name: value for name, value in role.items() if value},
            "inline": {
                one: self.iam.get_role_policy(**named, PolicyName=one)["PolicyDocument"]
                for one in inline
            },
            "attached": sorted(one["PolicyArn"] for one in attached),
        }

    def document(self, arn):
        version = self.iam.get_policy(PolicyArn=arn)["Policy"]["DefaultVersionId"]
        return self.iam.get_policy_version(PolicyArn=arn, VersionId=version)["PolicyVersion"][
            "Document"
        ]

    def granted(self, name):
        """The actions in a role's inline and overflow policies, by resource."""
        found, role = {}, self.role(name)
        overflow = (self.document(arn) for arn in role["attached"] if f"/{name}-overflow-" in arn)
        for document in (*role["inline"].values(), *overflow):
            for statement in document["Statement"]:
                for resource in listed(statement["Resource"]):
                    found.setdefault(resource, set()).update(listed(statement["Action"]))
        return found

    def delete_role(self, name):
        if role := self.role(name):
            for one in role["inline"]:
                self.iam.delete_role_policy(RoleName=name, PolicyName=one)
            for arn in role["attached"]:
                self.iam.detach_role_policy(RoleName=name, PolicyArn=arn)
            self.iam.delete_role(RoleName=name)
