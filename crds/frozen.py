"""A quick kind of frozen dataclass, for the values that every pass builds many of."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """Makes a dataclass that mypy treats as frozen.

    `frozen=True` would check it at run time too, which is several times as slow.
    """
    return dataclass(unsafe_hash=True)(cls)
