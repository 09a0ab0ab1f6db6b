"""Decodes the API server's JSON, however large or deep users have made an object."""

import re
from collections.abc import AsyncIterator

import orjson

from setpoint.crds.base import Json

# The API server stores 10,000 levels, and orjson writes 255. This is far past what a spec may have,
# so an object that is cut here is refused as too deep, and stops no other.
_KEPT_LEVELS = 128
_STRUCTURE = re.compile(rb'"(?:[^"\\]++|\\.)*+"|([\[{])|([\]}])')


def decode(text: bytes) -> Json:
    """Parses JSON. What is nested too deeply to be written again is cut off."""
    try:
        value: Json = orjson.loads(text)
        orjson.dumps(value)  # It reads deeper than it writes.
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        value = orjson.loads(_cut(text))
    return value


def _cut(text: bytes) -> bytes:
    """Returns the JSON with null in the place of whatever is nested too deeply."""
    kept, start, depth = [], 0, 0
    for token in _STRUCTURE.finditer(text):
        if token[1] and (depth := depth + 1) == _KEPT_LEVELS + 1:
            kept += [text[start : token.start()], b"null"]
        elif token[2] and (depth := depth - 1) == _KEPT_LEVELS:
            start = token.end()
    return b"".join([*kept, text[start:]])


async def lines(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """Splits a stream into lines of any length. An escaped object can exceed aiohttp's limit."""
    unfinished = b""
    async for chunk in chunks:
        *finished, unfinished = (unfinished + chunk).split(b"\n")
        for line in finished:
            yield line
