"""What the AWS providers share: reading settings side by side, once each, and writing one."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

from setpoint.crds.base import Json
from setpoint.crds.status import Stalled
from setpoint.providers.aws.access_policy import AccessPolicy
from setpoint.providers.aws.client.errors import Absent
from setpoint.providers.aws.client.session import AwsSession
from setpoint.providers.aws.grants import granted_sources
from setpoint.providers.aws.listed import Listed
from setpoint.providers.aws.rights import PolicyScope
from setpoint.providers.aws.services import declared
from setpoint.providers.aws.verbs import Verb
from setpoint.providers.contract import Provider
from setpoint.providers.errors import Lagging, Permanent, ProviderError
from setpoint.providers.policy.preflight.refusal import error_for
from setpoint.providers.state import TAGS, Contents, Desired, Observed, Step, Target

T = TypeVar("T")


class AwsResource(Provider, ABC):
    """A kind's provider. Its instances follow the `Resource` protocol, which gives their duties."""

    by_default: ClassVar[bool] = False
    """`setpoint iam-policy` includes the kind's rights even when `--kind` does not name it."""
    verbs: ClassVar[Mapping[str, Verb]] = {}
    """What each verb in the kind's `usage` allows."""

    def __init__(self, session: AwsSession, target: Target) -> None:
        self.session, self.target = session, target
        self._reads: dict[str, asyncio.Future[Any]] = {}

    @classmethod
    def arn_of(cls, target: Target) -> str:
        return str(declared(cls.service).arn(target))

    @classmethod
    @abstractmethod
    async def list_all(cls, session: AwsSession, region: str, prefix: str) -> list[Listed]:
        """Lists the account's resources of this kind.

        It may leave out names that lack the prefix.
        """

    @classmethod
    def all_actions(cls) -> set[str]:
        return {*cls.actions, *(action for setting in cls.settings for action in setting.actions)}

    @classmethod
    def services(cls) -> set[str]:
        """Returns the services that hold a part of the kind's resources."""
        return {cls.service, *(action.partition(":")[0] for action in cls.all_actions())}

    @classmethod
    def more_statements(cls, actions: set[str], scope: PolicyScope) -> Iterable[Json]:
        """Returns more statements for `iam-policy`, on resources outside the scope's names."""
        return ()

    @classmethod
    def granted(cls, settings: Mapping[str, Any]) -> frozenset[str]:
        return granted_sources(settings.get(cls.kind.grants.name, {}) if cls.kind.grants else {})

    @property
    def provider(self) -> type[Provider]:
        return type(self)

    @property
    def arn(self) -> str:
        return self.arn_of(self.target)

    @abstractmethod
    async def find(self) -> Observed | None:
        """Reads the resource's tags and no settings. A not-found error means the same as None."""

    @abstractmethod
    async def create(self, desired: Desired, create_settings: Json) -> Observed: ...

    @abstractmethod
    async def contents(self) -> Contents: ...

    @abstractmethod
    async def delete(self) -> None: ...

    async def retag(
        self, put: dict[str, str], remove: list[str], written: Mapping[str, Any]
    ) -> None:
        """Puts and removes tags. Every kind that has tags overrides it."""
        raise NotImplementedError

    async def call(self, operation: str, /, **parameters: Any) -> Json:
        return await self.session.call(self.service, self.target.region, operation, **parameters)

    def read_once(self, name: str, read: Callable[[], Awaitable[T]]) -> asyncio.Future[T]:
        """Starts a read unless one of this name is remembered, and returns its result."""
        if name not in self._reads:
            self._reads[name] = asyncio.ensure_future(read())
        return self._reads[name]

    def call_once(self, name: str, operation: str, /, **parameters: Any) -> asyncio.Future[Json]:
        """Does what `read_once` does, for a read that is a single call."""
        return self.read_once(name, lambda: self.call(operation, **parameters))

    def forget(self, *names: str) -> None:
        """Drops the remembered reads of these names, or all of them if none is given."""
        for name in names or list(self._reads):
            self._reads.pop(name, None)

    async def change(self, outdates: str | None, operation: str, /, **parameters: Any) -> Json:
        """Makes a write, and forgets the read that it `outdates`, or else every read."""
        try:
            return await self.call(operation, **parameters)
        finally:
            self.forget(*filter(None, [outdates]))

    async def observe(self, settings: Collection[str]) -> Observed | None:
        chosen = [setting for setting in self.settings if setting.name in settings]
        # What probably is not there costs one call; what probably is, one round trip.
        if not self.probably_exists():
            found = await self._find()
            if found is None or found.waiting:
                return found
        _, *documents = await asyncio.gather(
            self._find(), *(setting.fetch(self) for setting in chosen), return_exceptions=True
        )
        first = await self._find()
        if first is None or first.waiting:
            return first
        values: Json = {}
        errors: dict[str, ProviderError] = {}
        for setting, document in zip(chosen, documents, strict=True):
            if isinstance(document, Absent):
                errors[setting.name] = Lagging(str(document))  # Another read has just found it.
            elif isinstance(document, ProviderError):
                errors[setting.name] = document
            elif isinstance(document, BaseException):
                raise document
            else:
                values[setting.name] = setting.decode(document)
        return replace(first, settings=values, errors=errors, grants=self.granted(values))

    def probably_exists(self) -> bool:
        """Says whether to read the settings alongside the tags, before it is known to exist."""
        return self.target.known_arn is not None

    async def _find(self) -> Observed | None:
        try:
            return await self.read_once(TAGS, self.find)
        except Absent:
            return None

    def created(self, arn: str, url: str | None = None) -> Observed:
        """Remembers where a create has put the resource, and returns what `create` must return."""
        self.target = replace(self.target, known_arn=arn, known_url=url)
        return Observed(arn, self.target.region, url=url)

    async def apply(self, step: Step, written: Mapping[str, Any]) -> None:
        if step.name == TAGS:
            put = {key: value for key, value in step.new.items() if value is not None}
            await self.retag(put, sorted(step.new.keys() - put.keys()), written)
        else:
            setting = self.setting_named(step.name)
            try:
                await setting.write(self, step.new, written)
            except ProviderError as error:
                if isinstance(setting, AccessPolicy) and (said := setting.explain(error, step.new)):
                    raise said from None
                raise _with_likely_cause(error, step) from None


def _with_likely_cause(error: ProviderError, step: Step) -> ProviderError:
    """Adds to AWS's refusal what preflight foresaw, which names the field and the cure."""
    if not (step.refusals and error.reason in (Stalled.INVALID_SPEC, Stalled.UNSUPPORTED)):
        return error
    return Permanent(Stalled(error.reason), f"{error} Likely cause: {error_for(step.refusals)}")


def tag_list(tags: Mapping[str, str]) -> list[Json]:
    return [{"Key": key, "Value": value} for key, value in sorted(tags.items())]


def tag_map(tags: list[Json]) -> dict[str, str]:
    return {tag["Key"]: tag.get("Value") or "" for tag in tags}
