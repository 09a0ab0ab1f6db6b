"""Resources that carry this cluster's owner tag, and that no object stands for."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from setpoint.controller.engine.inputs.account_policy import role_of
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.engine.state.tokens import local_owner, owner_in, token_for
from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.account import ACCOUNT
from setpoint.crds.base import Json
from setpoint.crds.kind import Kind
from setpoint.crds.kinds import KINDS
from setpoint.crds.status import Stalled
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.inventory.listing import listed
from setpoint.providers.aws.inventory.reader import Reader
from setpoint.providers.aws.listed import Listed
from setpoint.providers.aws.registry import PROVIDERS
from setpoint.providers.errors import ProviderError
from setpoint.providers.parallel import Progress, in_parallel
from setpoint.providers.state import TOKEN_TAG, Observed

Place = tuple[AwsSession, Listed]


@dataclass(frozen=True, order=True)
class Orphan:
    kind: str
    name: str
    region: str
    account_id: str
    arn: str
    owner: str
    pending: Object | None = field(default=None, compare=False)
    """The PendingDeletion that has it. With one, it is no true orphan."""

    def is_kept_by(self, pending: Object) -> bool:
        deleted, ownership = pending.subject, pending.subject.ownership
        same = (ownership.name, ownership.region, ownership.account_id) == (
            self.name,
            self.region,
            self.account_id,
        )
        return deleted.key.kind == self.kind and (
            ownership.arn == self.arn if ownership.arn else same
        )


def _is_offered(kind: Kind, objects: list[Object]) -> bool:
    """Returns whether to search for a kind's resources.

    A kind that no Account offers is not searched for, since that takes rights of its own.
    """
    field = kind.derivation and kind.derivation.account_field
    return not field or any(obj.kind is kind or field in obj.spec for obj in objects)


@dataclass
class Search:
    reader: Reader
    cluster_name: str
    read_cluster: Callable[[], Awaitable[Mapping[ObjectKey, Json]]]
    namespaces: Collection[str]
    """Only what these namespaces owned is reported. Empty means every namespace."""
    more_regions: Collection[str]
    fail: Callable[[str], None]
    warn: Callable[[str], None]

    async def run(self, progress: Progress) -> list[Orphan]:
        """Reads AWS, then the cluster, then each suspect in AWS again.

        In that order, a resource that is created or deleted meanwhile is not taken for an orphan.
        """
        objects = await self._objects()
        places = await self._list_all(objects)
        read = partial(self._read, {obj.key.kind for obj in objects})
        seen = await in_parallel(read, places, progress)
        objects = await self._objects()
        by_token = {token_for(self.cluster_name, obj.key): obj for obj in objects}

        def is_orphan(place: Place, observed: Observed | None) -> bool:
            return bool(observed and self._has_no_object(place, observed, by_token))

        suspects = [
            place
            for place, observed in zip(places, seen, strict=True)
            if is_orphan(place, observed)
        ]
        confirmed = zip(suspects, await in_parallel(read, suspects), strict=True)
        found = sorted(
            Orphan(
                entry.kind,
                entry.name,
                now.region,
                session.account_id,
                entry.arn or now.arn,
                owner_in(now.tags),
            )
            for (session, entry), now in confirmed
            if now and is_orphan((session, entry), now)
        )
        pending = [obj for obj in objects if obj.spec.get("clusterName") == self.cluster_name]
        return [
            replace(orphan, pending=next(filter(orphan.is_kept_by, pending), None))
            for orphan in found
        ]

    async def _objects(self) -> list[Object]:
        return [Object(key, raw) for key, raw in (await self.read_cluster()).items()]

    async def _list_all(self, objects: list[Object]) -> list[Place]:
        # Sessions that shared their reads would answer the second look from the first.
        own = await self.reader.connect(fresh=True)
        sessions = {own.account_id: own}
        for account in (obj for obj in objects if obj.key.kind == ACCOUNT.name):
            try:
                session = await self.reader.connect(role_of(account.spec), fresh=True)
                sessions.setdefault(session.account_id, session)
            except ProviderError as error:
                self.fail(f"{account.key} was not searched: {error}")
        in_use = (
            obj.status.get("region") or obj.spec.get("region")
            for obj in (stored.subject for stored in objects)
        )
        regions = sorted({self.reader.region, *self.more_regions, *filter(None, in_use)})
        lists = [
            (session, kind.name, region)
            for session in sessions.values()
            for kind in KINDS.values()
            if kind.identity and kind.tagged and _is_offered(kind, objects)
            for region in (regions if kind.identity.regional else [self.reader.region])
        ]
        search = partial(self._list, {obj.key.kind for obj in objects})
        return [place for found in await in_parallel(search, lists) for place in found]

    async def _list(self, declared: set[str], where: tuple[AwsSession, str, str]) -> list[Place]:
        session, kind, region = where
        try:
            return [(session, entry) for entry in await listed(session, kind, region)]
        except ProviderError as error:
            report = self._reporter(kind, declared, error)
            report(f"{kind}s of {session.account_id} in {region} were not searched: {error}")
            return []

    def _reporter(
        self, kind: str, declared: set[str], error: ProviderError
    ) -> Callable[[str], None]:
        """Returns `warn` for a denial on an unused kind that `iam-policy` leaves out by default."""
        is_unused = not PROVIDERS[kind].by_default and kind not in declared
        return self.warn if is_unused and error.reason is Stalled.ACCESS_DENIED else self.fail

    async def _read(self, declared: set[str], place: Place) -> Observed | None:
        session, entry = place
        try:
            return await session.open(entry.kind, entry.target(session)).observe(())
        except ProviderError as error:
            report = self._reporter(entry.kind, declared, error)
            report(f"{entry.kind} {entry.name} was not checked: {error}")
            return None

    def _has_no_object(
        self, place: Place, observed: Observed, by_token: Mapping[str, Object]
    ) -> bool:
        session, entry = place
        owner = local_owner(self.cluster_name, entry.kind, observed.tags)
        if owner is None or (self.namespaces and owner.namespace not in self.namespaces):
            return False
        obj = by_token.get(observed.tags.get(TOKEN_TAG) or token_for(self.cluster_name, owner))
        if obj is None:
            return True
        if entry.arn and "arn" in obj.status:  # Where AWS assigns the ID, names prove nothing.
            return entry.arn != obj.status["arn"]
        # An object of that name may have been declared again, for another resource.
        here = {"name": entry.name, "region": observed.region, "accountID": session.account_id}
        return any(obj.status.get(field, value) != value for field, value in here.items())
