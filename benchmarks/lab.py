"""The benchmarks' servers: an API server, and the local AWS behind a proxy.

The proxy delays every call, to stand for the network, and records it.
"""

import itertools
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import botocore.session
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.contenders import kopf_crds
from benchmarks.figures import per_object
from benchmarks.workload import SPECS, Item
from setpoint.controller.local.sandbox.control_plane import ControlPlane
from setpoint.controller.local.sandbox.local_aws import REGION, LocalAWS
from setpoint.controller.local.sandbox.processes import Scope
from tests.harness import accounts
from tests.harness.kube import Kube, KubeError
from tests.harness.proxy import Proxy
from tests.harness.waiting import eventually

AWS_DELAY_SECONDS = 0.03
ROOT = Path(__file__).parents[1]


class Failed(Exception):
    """A contender did not do its work, so there is no figure to report."""


@dataclass
class Lab:
    kube: Kube
    aws: LocalAWS
    proxy: Proxy
    scope: Scope
    _runs: Iterator[int] = field(default_factory=itertools.count)

    def __post_init__(self) -> None:
        # These go straight to moto: they are neither delayed nor counted.
        keys = {"aws_access_key_id": "sandbox", "aws_secret_access_key": "sandbox"}
        session = botocore.session.Session()
        self.sqs, self.s3, self.sns = (
            session.create_client(service, REGION, endpoint_url=self.aws.endpoint, **keys)
            for service in ("sqs", "s3", "sns")
        )

    @property
    def environment(self) -> dict[str, str]:
        kept = {k: v for k, v in self.aws.environment.items() if not k.startswith("SETPOINT_")}
        return kept | {
            "AWS_ENDPOINT_URL": self.proxy.url,
            "KUBECONFIG": str(self.kube.control_plane.kubeconfig),
            "PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "src")]),
        }

    def new_name(self, contender: str) -> str:
        return f"{contender}{next(self._runs)}"

    def queue_url(self, name: str) -> str:
        return self.sqs.get_queue_url(QueueName=name)["QueueUrl"]

    def verify(self, fleet: list[Item]) -> None:
        """Raises Failed unless each resource in AWS matches its spec, whatever its status says."""
        for kind, name in fleet:
            if kind == "Queue":
                url = self.queue_url(name)
                found = self.sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])
                setting = {
                    "visibilityTimeoutSeconds": int(found["Attributes"]["VisibilityTimeout"])
                }
                tags = self.sqs.list_queue_tags(QueueUrl=url).get("Tags", {})
            else:
                status = self.s3.get_bucket_versioning(Bucket=name).get("Status")
                setting = {"versioning": status == "Enabled"}
                listed = self.s3.get_bucket_tagging(Bucket=name)["TagSet"]
                tags = {tag["Key"]: tag["Value"] for tag in listed}
            own = {k: v for k, v in tags.items() if not k.startswith("setpoint.dev/")}
            if setting | {"tags": own} != SPECS[kind]:
                raise Failed(f"{kind} {name} has {setting} and the tags {own}.")

    def calls(self, fleet: list[Item], label: str) -> dict[str, float]:
        """Returns the recorded AWS calls for each queue and each bucket, and clears the record."""
        services = [call.service for call in self.proxy.calls()]
        self.proxy.forget_calls()
        return per_object(services, len(fleet) // len(SPECS), label)

    def kube_writes(self) -> Counter[str]:
        """Returns the API server's count of updates to Queues and Buckets, and of writes of events.

        The keys are `objects` and `events`. Writes to other kinds, such as the Lease, are not
        counted.
        """
        text = self.kube.request("GET", "/metrics")["message"]
        lines = "\n".join(x for x in text.splitlines() if x.startswith("apiserver_request_total"))
        writes: Counter[str] = Counter()
        for family in text_string_to_metric_families(lines):
            for sample in family.samples:
                verb, resource = sample.labels["verb"], sample.labels["resource"]
                if resource in ("queues", "buckets") and verb in ("PUT", "PATCH", "APPLY"):
                    writes["objects"] += int(sample.value)
                elif resource == "events" and verb in ("POST", "PUT", "PATCH"):
                    writes["events"] += int(sample.value)
        return writes


@contextmanager
def open_lab() -> Iterator[Lab]:
    with ControlPlane() as plane, LocalAWS() as aws, Proxy.for_aws(aws.endpoint) as proxy:
        kube = Kube(plane)
        kube.install_crds()
        kube.apply(accounts.MANIFEST)
        for kind in SPECS:
            kube.apply(kopf_crds.definition(kind))
            path = f"/apis/{kopf_crds.GROUP}/v1/{kind.lower()}s"
            eventually(lambda path=path: kube.request("GET", path), retry_on=(KubeError,))
        proxy.on().delay(AWS_DELAY_SECONDS)
        with Scope() as scope:
            yield Lab(kube, aws, proxy, scope)
