"""Reaching AWS from a command that only reads it."""

from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

import click

from setpoint.controller.offline.manifests.problems import printable

if TYPE_CHECKING:
    from setpoint.providers.aws.inventory.reader import Reader

T = TypeVar("T")


def with_aws(region: str | None, work: "Callable[[Reader], Coroutine[Any, Any, T]]") -> T:
    """Runs the work once the credentials are seen to be good. Failures become one-line errors."""
    import asyncio

    from setpoint.providers.aws.client.errors import BAD_CREDENTIALS
    from setpoint.providers.aws.cloud import AWS, SetupError
    from setpoint.providers.aws.inventory.reader import Reader
    from setpoint.providers.errors import ProviderError

    async def run() -> T:
        cloud = AWS("cli", region)
        try:
            reader = Reader(cloud)
            await reader.connect()
            return await work(reader)
        finally:
            cloud.close()

    try:
        return asyncio.run(run())
    except SetupError as error:
        raise click.ClickException(printable(str(error))) from None
    except ProviderError as error:
        cure = " Set AWS_PROFILE or AWS_ACCESS_KEY_ID." if error.code in BAD_CREDENTIALS else ""
        raise click.ClickException(printable(f"{error}{cure}")) from None
