"""Manifests with the shape of a real platform on which teams share queues and topics. Pure.

The counts are those of the UK Ministry of Justice's public cloud-platform-environments repository,
at commit ccab751. How they are spread over the namespaces is made up, within its known extremes.
"""

from collections import defaultdict
from itertools import cycle

from setpoint.controller.local.sandbox.local_aws import ACCOUNT_ID
from setpoint.crds.base import API_VERSION

COUNTS = {
    "namespaces": 644,
    "owning nothing": 154,
    "buckets": 461,
    "queues": 1753,
    "keys": 1229,  # One for each queue that has a customer key.
    "topics": 44,
    "subscriptions": 662,
    "subscribing to another's topic": 200,
    "using another's queue": 298,
    "using another's topic": 218,
    "using another's bucket": 46,
    "users of the busiest queue": 76,
    "users of the busiest topic": 69,
    "naming a bucket by ARN": 83,
    "using another service": 59,
    "queues of the largest service": 78,
}
_LAKE = "arn:aws:s3:::company-lake"
_TABLES = f"arn:aws:dynamodb:*:{ACCOUNT_ID}:table/"
_OWN_VERBS = {"Bucket": ["read", "write"], "Queue": ["send", "consume"], "Topic": ["publish"]}


def account(boundary: str, cluster: str) -> dict:
    grantable = [
        {"actions": ["s3:Get*", "s3:List*"], "resources": [_LAKE, f"{_LAKE}/*"]},
        {"actions": ["dynamodb:*"], "resources": [_TABLES + "{namespace}--*"]},
    ]
    identity = {
        "permissionsBoundaryARN": boundary,
        "podIdentity": {"clusterName": cluster},
        "grantable": grantable,
    }
    spec = {"namespaceSelector": {}, "namePrefix": "{namespace}--", "workloadIdentity": identity}
    return _manifest("Account", "", "default", spec)


def _manifest(kind: str, namespace: str, name: str, spec: dict) -> dict:
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "spec": spec}


def _reference(target: dict, user: str) -> dict:
    metadata = target["metadata"]
    return dict(metadata) if metadata["namespace"] != user else {"name": metadata["name"]}


class Platform:
    """The platform's manifests, at the fraction `share` of its real size.

    The first namespace is the largest service, and owns the queue and the topic with most users.
    """

    def __init__(self, share: float) -> None:
        self.counts = counts = {name: max(1, round(n * share)) for name, n in COUNTS.items()}
        self.namespaces = [f"team-{number}" for number in range(counts["namespaces"])]
        self._owners = self.namespaces[: -counts["owning nothing"]]
        self._by_kind: dict[str, list[dict]] = defaultdict(list)
        self._allow: dict[str, list[dict]] = defaultdict(list)
        self._add_resources()
        self._add_subscriptions()
        self._add_users("Queue", "send", counts["users of the busiest queue"])
        self._add_users("Topic", "publish", counts["users of the busiest topic"])
        self._add_users("Bucket", "read", 1)
        self._add_outside_rights()
        for namespace in self.namespaces:
            spec = {"createServiceAccount": True, "output": {"configMap": "app"}}
            self._add("Access", namespace, "app", spec | {"allow": self._allow[namespace]})

    @property
    def manifests(self) -> list[dict]:
        """All manifests, namespace by namespace, as a GitOps tool would apply them."""
        order = {namespace: place for place, namespace in enumerate(self.namespaces)}
        found = (one for of_a_kind in self._by_kind.values() for one in of_a_kind)
        return sorted(found, key=lambda one: order[one["metadata"]["namespace"]])

    @property
    def busiest_queue(self) -> dict:
        return self._by_kind["Queue"][0]

    def _add(self, kind: str, namespace: str, name: str, spec: dict) -> None:
        self._by_kind[kind].append(added := _manifest(kind, namespace, name, spec))
        if verbs := _OWN_VERBS.get(kind):
            self._allow_use(namespace, added, verbs)

    def _allow_use(self, user: str, target: dict, verbs: list[str]) -> None:
        self._allow[user].append(
            {f"{target['kind'].lower()}Ref": _reference(target, user), "to": verbs}
        )

    def _add_resources(self) -> None:
        counts, hub, others = self.counts, self._owners[0], cycle(self._owners[1:])
        for number in range(counts["queues"]):
            owner = hub if number < counts["queues of the largest service"] else next(others)
            name, spec = f"queue-{number}", {}
            if number < counts["keys"]:
                self._add("Key", owner, name, {})
                spec = {"encryption": {"keyRef": {"name": name}}}
            self._add("Queue", owner, name, spec)
        for number, owner in zip(range(counts["buckets"]), cycle(self._owners)):
            self._add("Bucket", owner, f"bucket-{number}", {"versioning": True})
        for number, owner in zip(range(counts["topics"]), cycle(self._owners)):
            self._add("Topic", owner, f"topic-{number}", {"allowedNamespaces": ["team-*"]})

    def _add_subscriptions(self) -> None:
        subscribers = set(self._owners[-self.counts["subscribing to another's topic"] :])
        topics = self._by_kind["Topic"]
        own = {topic["metadata"]["namespace"]: topic for topic in topics}
        queues = (
            q for q in self._by_kind["Queue"] if q["metadata"]["namespace"] in {*subscribers, *own}
        )
        for _, queue, topic in zip(range(self.counts["subscriptions"]), queues, cycle(topics)):
            namespace, name = queue["metadata"]["namespace"], queue["metadata"]["name"]
            source = _reference(own.get(namespace, topic), namespace)
            self._add(
                "Subscription", namespace, name, {"topicRef": source, "queueRef": {"name": name}}
            )

    def _add_users(self, kind: str, verb: str, of_the_busiest: int) -> None:
        """Gives the last namespaces a right to another's resource of this kind, with its consent.

        `of_the_busiest` of them use the first resource. The others are spread over the rest.
        """
        busiest, *rest = self._by_kind[kind]
        users = self.namespaces[::-1][: self.counts[f"using another's {kind.lower()}"]]
        for number, (user, other) in enumerate(zip(users, cycle(rest))):
            target = busiest if number < of_the_busiest else other
            shares = target["spec"].setdefault("sharedWith", [{"namespaces": [], "to": [verb]}])
            shares[0]["namespaces"].append(user)
            self._allow_use(user, target, [verb])

    def _add_outside_rights(self) -> None:
        users = self.namespaces[::-1]
        for user in users[: self.counts["naming a bucket by ARN"]]:
            self._allow[user].append({"bucketARN": _LAKE, "prefix": f"{user}/", "to": ["read"]})
        for user in users[: self.counts["using another service"]]:
            table = f"{_TABLES}{user}--orders"
            self._allow[user].append({"actions": ["dynamodb:GetItem"], "resources": [table]})
