"""Which resource an object stands for, how far it owns it, and how status stores that.

Unowned ──create──> Creating ──┐
   │  └───adopt───> Adopting ──┼──a read shows our token──> Owned
   └─our tag is found─> Claimed ┘
"""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple, Self, cast

from setpoint.crds.base import Json
from setpoint.crds.status import BindingStatus, Holding, Replaced, Status, Subscriber
from setpoint.providers.state import Target

_EMPTY = frozenset[str]()  # Shared, since each new one takes 216 bytes.


class Phase(Enum):
    UNOWNED = auto()
    """It has no resource to clean up. It may be new, refused, or only observing."""
    CREATING = auto()
    """A create may have been sent, and no read has confirmed it yet."""
    ADOPTING = auto()
    """Our tags may have been written, and they have not yet been seen to hold."""
    CLAIMED = auto()
    """It has a right to a resource that it has not read in full, or is next in line for one."""
    OWNED = auto()


class Ownership(NamedTuple):
    """The part of status that says which resource an object has, and that must survive a crash.

    `crds/status.py` describes each field. An empty value means that status lacks it. It is a tuple,
    which is far quicker to copy than a dataclass. No mapping in it is ever changed.
    """

    # Which resource is meant.
    name: str = ""
    region: str = ""
    account_id: str = ""
    account: str = ""
    # The claim on it.
    token: str = ""
    create_requested_at: str = ""
    adopted: bool = False
    parents: Mapping[str, str] = {}
    managed: frozenset[str] = frozenset()
    initial_defaults: frozenset[str] = frozenset()
    applied_defaults: Json = {}
    subscribers: Mapping[str, Subscriber] = {}
    changing_grants: frozenset[str] = frozenset()
    attachments: frozenset[str] = frozenset()
    annotated: Mapping[str, str] = {}
    binding: BindingStatus = {}
    # What others build on. It outlasts a read that fails or shows less.
    targets: tuple[Holding, ...] = ()
    in_service: bool = False
    keys: frozenset[str] = frozenset()
    next_key: str = ""
    earlier_keys: Mapping[str, str] = {}
    closed_actions: Mapping[str, list[str]] = {}
    # What a read of it showed.
    arn: str = ""
    url: str = ""
    observed: Json = {}
    omitted: frozenset[str] = frozenset()
    grants: frozenset[str] = frozenset()
    other_clusters: frozenset[str] = frozenset()
    # Its predecessors.
    replaces: tuple["Ownership", ...] = ()
    recreated_at_generation: int = 0

    @classmethod
    def parse(cls, status: Status) -> Self:
        return cls(
            name=status.get("name", ""),
            region=status.get("region", ""),
            account_id=status.get("accountID", ""),
            account=status.get("account", ""),
            token=status.get("token", ""),
            create_requested_at=status.get("createRequestedAt", ""),
            adopted=status.get("adopted", False),
            parents=status.get("anchors", {}),
            managed=frozenset(status.get("managed", _EMPTY)),
            initial_defaults=frozenset(status.get("initialDefaults", _EMPTY)),
            applied_defaults=status.get("appliedDefaults", {}),
            subscribers=status.get("subscribers", {}),
            changing_grants=frozenset(status.get("changingGrants", _EMPTY)),
            attachments=frozenset(status.get("attachments", _EMPTY)),
            annotated=status.get("annotated", {}),
            binding=status.get("binding", {}),
            targets=tuple(status.get("targets", ())),
            in_service=status.get("inService", False),
            keys=frozenset(status.get("keys", _EMPTY)),
            next_key=status.get("nextKey", ""),
            earlier_keys=status.get("earlierKeys", {}),
            closed_actions=status.get("closedActions", {}),
            arn=status.get("arn", ""),
            url=status.get("url", ""),
            observed=status.get("observed", {}),
            omitted=frozenset(status.get("omitted", _EMPTY)),
            grants=frozenset(status.get("grants", _EMPTY)),
            other_clusters=frozenset(status.get("otherClusters", _EMPTY)),
            replaces=tuple(
                cls.parse(cast(Status, replaced)) for replaced in status.get("replaces", ())
            ),
            recreated_at_generation=status.get("recreatedAtGeneration", 0),
        )

    def to_status(self) -> Status:
        return without_empty(
            {
                "name": self.name,
                "region": self.region,
                "accountID": self.account_id,
                "account": self.account,
                "token": self.token,
                "createRequestedAt": self.create_requested_at,
                "adopted": self.adopted,
                "anchors": dict(self.parents),
                "managed": sorted(self.managed),
                "initialDefaults": sorted(self.initial_defaults),
                "appliedDefaults": self.applied_defaults,
                "subscribers": dict(self.subscribers),
                "changingGrants": sorted(self.changing_grants),
                "attachments": sorted(self.attachments),
                "annotated": dict(self.annotated),
                "binding": self.binding,
                "targets": list(self.targets),
                "inService": self.in_service,
                "keys": sorted(self.keys),
                "nextKey": self.next_key,
                "earlierKeys": dict(self.earlier_keys),
                "closedActions": dict(self.closed_actions),
                "arn": self.arn,
                "url": self.url,
                "observed": self.observed,
                "omitted": sorted(self.omitted),
                "grants": sorted(self.grants),
                "otherClusters": sorted(self.other_clusters),
                "replaces": [cast(Replaced, replaced.to_status()) for replaced in self.replaces],
                "recreatedAtGeneration": self.recreated_at_generation,
            }
        )

    @property
    def phase(self) -> Phase:
        if not self.token:
            return Phase.UNOWNED
        if self.arn:
            return Phase.OWNED
        if self.create_requested_at:
            return Phase.CREATING
        return Phase.ADOPTING if self.adopted else Phase.CLAIMED

    @property
    def claimed(self) -> bool:
        """Whether it owns its resource, or is about to."""
        return bool(self.token)

    @property
    def has_resources(self) -> bool:
        """Whether deleting the object may leave something in AWS to clean up."""
        return self.claimed or bool(self.replaces)

    def same_resource(self, other: "Ownership") -> bool:
        mine = self.name, self.region, self.account_id
        return mine == (other.name, other.region, other.account_id)

    def target(self, partition: str, replaced: "Ownership | None" = None) -> Target:
        """Returns where its resource is, or where one of those is that it `replaces`."""
        meant = replaced or self
        others = frozenset(
            resource.arn
            for resource in (self, *self.replaces)
            if resource is not meant and resource.arn
        )
        place = meant.name, meant.region, self.account_id, partition
        unconfirmed = self.token if meant.phase is Phase.CREATING else None
        known = meant.arn or None, meant.url or None
        return Target(*place, *known, others, unconfirmed, attachments=meant.attachments)

    def unread(self) -> Self:
        """Returns the same claim, without what a read showed."""
        return self._replace(
            arn="",
            url="",
            observed={},
            omitted=_EMPTY,
            grants=_EMPTY,
            other_clusters=_EMPTY,
        )

    def vanished(self) -> Self:
        """Returns the same claim on a resource that is gone, and its data with it."""
        return self.unread()._replace(in_service=False, keys=_EMPTY, next_key="", earlier_keys={})

    def released(self) -> "Ownership":
        """Returns an ownership that aims at the same resource, and does not claim it."""
        return Ownership(
            self.name,
            self.region,
            self.account_id,
            self.account,
            attachments=self.attachments,
            annotated=self.annotated,
            binding=self.binding,
            replaces=self.replaces,
            recreated_at_generation=self.recreated_at_generation,
        )

    def moved(self, name: str, region: str, account_id: str, token: str) -> "Ownership":
        """Returns an ownership that aims at another resource.

        The resource that it had stays listed until it is removed.
        """
        earlier = tuple(replaced for replaced in self.replaces if replaced.name != name)
        if self.claimed:
            left = Ownership(self.name, self.region, arn=self.arn, parents=self.parents)
            earlier += (
                left._replace(create_requested_at=self.create_requested_at, managed=self.managed),
            )
        moved = self.released()
        if back := next((replaced for replaced in self.replaces if replaced.name == name), None):
            moved = back._replace(token=token, managed=self.managed | back.managed)
        return moved._replace(name=name, region=region, account_id=account_id, replaces=earlier)


def without_empty(status: Status) -> Status:
    return cast(Status, {name: value for name, value in status.items() if value})
