"""`@frozen`: a frozen dataclass that is quick to define and to build.

`dataclass(frozen=True)` compiles six methods for each class, which cost a tenth of the start of
`setpoint dev`. It also guards each field at run time, which cost a tenth of `validate`. Here mypy
does the guarding, and only `__init__` is compiled.
"""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, cast, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """Makes a dataclass whose instances are compared, hashed and shown by their fields."""
    own = fields(cast(Any, dataclass(repr=False, eq=False)(cls)))
    identity = attrgetter("__class__", *(one.name for one in own if one.compare))

    def show(self: T) -> str:
        shown = (f"{one.name}={getattr(self, one.name)!r}" for one in own if one.repr)
        return f"{type(self).__qualname__}({', '.join(shown)})"

    methods = {
        "__eq__": lambda self, other: (
            type(self) is type(other) and identity(self) == identity(other)
        ),
        "__hash__": lambda self: hash(identity(self)),
        "__repr__": show,
    }
    for name in methods.keys() - vars(cls).keys():
        setattr(cls, name, methods[name])
    return cls
