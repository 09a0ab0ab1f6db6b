"""Who we are to AWS: the controller's own credentials, or a role assumed with them."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from botocore.credentials import ReadOnlyCredentials

from setpoint.crds.base import Json
from setpoint.providers.errors import ProviderError

_RETRY_SECONDS = 5.0


def keys_in(answer: Json) -> ReadOnlyCredentials:
    """Returns the keys in STS's answer to a call that assumes a role."""
    given = answer["Credentials"]
    return ReadOnlyCredentials(
        given["AccessKeyId"], given["SecretAccessKey"], given["SessionToken"]
    )


@dataclass(frozen=True, eq=False)
class Login:
    """Keys, and the account that AWS says they reach."""

    keys: ReadOnlyCredentials
    account_id: str
    partition: str
    renew_at: float
    expires_at: float
    is_accepted: Callable[[], Awaitable[bool]] | None = None
    """Asks whether the keys still work in the region where they were obtained."""

    def __repr__(self) -> str:
        return f"Login({self.account_id})"


class Identity:
    """Logs in once for any number of callers, and again ahead of expiry or after a refusal."""

    def __init__(self, log_in: Callable[[Login | None], Awaitable[Login]]) -> None:
        self._log_in = log_in
        self._login: Login | None = None
        self._failure: ProviderError | None = None
        self._renewal: asyncio.Task[None] | None = None
        self._next_try = 0.0

    async def login(self) -> Login:
        """Returns keys that work, and renews them in the background.

        Nobody waits for a renewal while the keys still work, since STS may hang.
        """
        login, now = self._login, time.time()
        is_due = login is None or now >= min(login.renew_at, login.expires_at)
        if is_due and not self._renewal and now >= self._next_try:
            self._renewal = asyncio.create_task(self._renew())
        if login and now < login.expires_at:
            return login
        if self._renewal:
            await asyncio.shield(self._renewal)
        if self._failure:
            raise self._failure.with_traceback(None)
        assert self._login
        return self._login

    def refused(self, login: Login) -> None:
        """Notes that AWS turned these keys down, so that the next call looks for new ones."""
        if self._login and self._login.expires_at and self._login.keys == login.keys:
            self._login = replace(self._login, expires_at=0)

    async def _renew(self) -> None:
        try:
            previous = self._login
            login = await self._log_in(previous)
            if previous and self._login is not previous and login.keys == previous.keys:
                login = await self._log_in(self._login)  # These keys were refused meanwhile.
            self._login, self._failure = login, None
        except ProviderError as error:
            self._failure = error
        finally:
            self._renewal = None
        self._next_try = time.time() + _RETRY_SECONDS
