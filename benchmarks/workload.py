"""What every contender is asked to make: half queues and half buckets."""

from typing import NamedTuple

TAGS = {"team": "shop", "tier": "gold"}
SPECS = {
    "Queue": {"visibilityTimeoutSeconds": 120, "tags": TAGS},
    "Bucket": {"versioning": True, "tags": TAGS},
}
THREADS = 32


class Item(NamedTuple):
    kind: str
    name: str


def items(prefix: str, count: int) -> list[Item]:
    """Returns queues and buckets by turns, so that neither kind gets a head start."""
    kinds = list(SPECS)
    return [Item(kinds[n % len(kinds)], f"{prefix}-{n}") for n in range(count)]


def queues(fleet: list[Item]) -> list[Item]:
    return [item for item in fleet if item.kind == "Queue"]
