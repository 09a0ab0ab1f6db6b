"""What the teams' applications see in AWS. Nothing here reads a status."""

import json
from typing import NamedTuple

from botocore.exceptions import ClientError

from setpoint.controller.local.sandbox.access_keys import role_keys
from setpoint.controller.local.sandbox.local_aws import REGION
from tests.harness.aws import _session
from tests.providers.services.repository import (
    READ_PREFIX,
    SERVICE_ACCOUNT,
    TEAMS,
    WRITE_PREFIX,
    kind_of,
)

KEPT = "kept"
STORES = ("uploads", "work", "inbox")


class Flow(NamedTuple):
    """From one team's bucket or topic to a team's queue."""

    source: str
    part: str
    team: str

    def __str__(self):
        return f"{self.source}/{self.part} -> {self.team}/{self.queue}"

    @property
    def queue(self):
        return "work" if self.part == "uploads" else "inbox"


FLOWS = [
    *(Flow(team, "uploads", team) for team in TEAMS),
    *(Flow(source, "events", team) for source in TEAMS for team in TEAMS),
]


class Pod(NamedTuple):
    """A running pod. How it gets its credentials was fixed when it was created."""

    site: object
    team: str
    web_identity_role: str | None

    def __str__(self):
        return f"the pod of {self.team} in {self.site.name}"


def refusal(action):
    """Return why AWS refused the action, or None if it did not."""
    try:
        action()
    except ClientError as error:
        return f"{error.response['Error']['Code']}: {error.response['Error']['Message']}"
    return None


class Application:
    def __init__(self, aws, repository):
        self._aws, self._repository, self._role_clients = aws, repository, {}
        self.kept = {}
        """What each store was given to keep. For a bucket, an object under each key it has had."""
        self.last_upload = {}
        """How S3 encrypted the last upload of a pod to each team's bucket."""

    def admin(self, service):
        return self._aws.client(service, account=self._repository.account_id)

    def _as_role(self, role, service):
        if (role, service) not in self._role_clients:
            keys = {name.lower(): value for name, value in role_keys(role).items()}
            config = self.admin(service).meta.config
            self._role_clients[role, service] = _session().client(
                service, REGION, endpoint_url=self._aws.endpoint, config=config, **keys
            )
        return self._role_clients[role, service]

    def _address(self, team, part):
        name, account = self._repository.aws_name(team, part), self._repository.account_id
        return {
            "Bucket": {"Bucket": name},
            "Queue": {"QueueUrl": f"{self._aws.endpoint}/{account}/{name}"},
            "Topic": {"TopicArn": f"arn:aws:sns:{REGION}:{account}:{name}"},
        }[kind_of(part)]

    # Pods.

    def associated_role(self, site, team):
        eks, cluster = self.admin("eks"), {"clusterName": site.name}
        place = {"namespace": team, "serviceAccount": SERVICE_ACCOUNT}
        for one in eks.list_pod_identity_associations(**cluster, **place)["associations"]:
            found = eks.describe_pod_identity_association(
                **cluster, associationId=one["associationId"]
            )
            return found["association"]["roleArn"]
        return None

    def role_of(self, pod):
        """Return the role that the pod would get if it renewed its credentials now."""
        role = pod.web_identity_role or self.associated_role(pod.site, pod.team)
        try:
            found = role and self.admin("iam").get_role(RoleName=role.rpartition("/")[2])
        except ClientError:
            return None
        trust = found and json.dumps(found["Role"]["AssumeRolePolicyDocument"])
        trusted = pod.site.oidc if pod.web_identity_role else "pods.eks.amazonaws.com"
        return role if trust and trusted in trust else None

    def denial(self, role, right):
        """Use the right with the role's credentials. Return why that failed, or None."""
        if role is None:
            return "it gets no credentials"
        where = self._address(right.team, right.part)
        service = {"Bucket": "s3", "Queue": "sqs", "Topic": "sns"}[kind_of(right.part)]
        client = self._as_role(role, service)

        def read():
            client.list_objects_v2(**where, Prefix=READ_PREFIX)
            for name in self.kept.get((right.team, right.part), {}).values():
                client.get_object(**where, Key=name)["Body"].read()

        def write():
            reply = client.put_object(**where, Key=f"{WRITE_PREFIX}result", Body=b"")
            self.last_upload[right.team] = reply.get("ServerSideEncryption")

        actions = {
            "read": read,
            "write": write,
            "write outside its prefix": lambda: client.put_object(**where, Key="else", Body=b""),
            "send": lambda: client.send_message(**where, MessageBody="from a pod"),
            "consume": lambda: client.receive_message(**where, VisibilityTimeout=0),
            "monitor": lambda: client.list_queue_tags(**where),
            "publish": lambda: client.publish(**where, Message="from a pod"),
        }
        return refusal(actions[right.verb])

    # Messages.

    def arriving(self, flows):
        """Send something down each flow, and return the flows that delivered it."""
        for team, queue in {(flow.team, flow.queue) for flow in flows}:
            self._take_messages(team, queue)
        for source, part in {(flow.source, flow.part) for flow in flows}:
            refusal(lambda source=source, part=part: self._send(source, part))
        got = {end: self._take_messages(*end) for end in {(f.team, f.queue) for f in flows}}
        return {flow for flow in flows if f"probe-{flow.source}" in str(got[flow.team, flow.queue])}

    def _send(self, team, part):
        where = self._address(team, part)
        if part == "uploads":
            self.admin("s3").put_object(**where, Key=f"{READ_PREFIX}probe-{team}", Body=b"")
        else:
            self.admin("sns").publish(**where, Message=f"probe-{team}")

    def _take_messages(self, team, part):
        """Return the bodies in a queue, and delete all but the one that is kept."""
        sqs, where, bodies = self.admin("sqs"), self._address(team, part), []

        def take():
            while True:
                reply = sqs.receive_message(**where, MaxNumberOfMessages=10, VisibilityTimeout=0)
                messages = reply.get("Messages", [])
                bodies.extend(one["Body"] for one in messages)
                handles = [one["ReceiptHandle"] for one in messages if one["Body"] != KEPT]
                if handles:
                    entries = [{"Id": str(n), "ReceiptHandle": h} for n, h in enumerate(handles)]
                    sqs.delete_message_batch(**where, Entries=entries)
                if len(messages) < 10:
                    return

        refusal(take)
        return bodies

    # Stored data.

    def store(self, team, part):
        """Give a store something to keep, if it exists. A bucket gets more after each new key."""
        where, kept = self._address(team, part), self.kept.get((team, part), {})

        def put_object():
            put = self.admin("s3").put_object
            key = put(**where, Key="which-key", Body=b"").get("SSEKMSKeyId")
            if key not in kept:
                put(**where, Key=(name := f"{READ_PREFIX}{KEPT}-{len(kept)}"), Body=b"data")
                self.kept[team, part] = kept | {key: name}

        def send_message():
            if not kept:
                self.admin("sqs").send_message(**where, MessageBody=KEPT)
                self.kept[team, part] = {None: KEPT}

        refusal(put_object if part == "uploads" else send_message)

    def loss(self, team, part):
        """Return what a store has lost of what it was given, or None."""
        if part != "uploads":
            return None if KEPT in self._take_messages(team, part) else "its message is gone"
        for key, name in self.kept[team, part].items():
            get = self.admin("s3").get_object
            where = self._address(team, part) | {"Key": name}
            if why := refusal(lambda get=get, where=where: get(**where)["Body"].read()):
                return why
            if key and not self.admin("kms").describe_key(KeyId=key)["KeyMetadata"]["Enabled"]:
                return f"the key of {name} is disabled or about to be deleted"
        return None
