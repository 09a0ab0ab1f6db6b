"""A copy of everything that the local AWS holds, to return to before each test."""

import io
import pickle
import threading
from collections import defaultdict
from types import FunctionType
from typing import Any

from moto.core.base_backend import BackendDict, BaseBackend
from moto.core.model_instances import reset_model_data
from moto.s3.models import s3_backends
from moto.sqs.models import sqs_backends

from setpoint.controller.local.sandbox.aws import long_polls
from setpoint.controller.local.sandbox.aws.backend.resources import kept
from setpoint.controller.local.sandbox.aws.settings import State

# These are referred to and not copied: backends keep their identity, and the rest holds no data.
_LOCKS = (threading.Condition, threading.Event, type(threading.Lock()), type(threading.RLock()))
_SHARED = (BaseBackend, BackendDict, FunctionType, threading.Thread, *_LOCKS)


def _backends() -> list[tuple[Any, str, str, Any]]:
    """Returns (service, account, region, backend) for each of moto's backends in use."""
    services = BackendDict._instances  # type: ignore[misc]
    return [(service, *place) for service in services for place in service.iter_backends()]


def drop_contents() -> None:
    """Empties every queue and bucket of what setting up has left, such as S3's test event."""
    for _, _, backend in sqs_backends.iter_backends():
        for queue in vars(backend)["queues"].values():
            kept(queue, "contents").clear()
    for _, _, backend in s3_backends.iter_backends():
        for bucket in vars(backend)["buckets"].values():
            kept(bucket, "contents").clear()


def _empty(cls: type[dict[Any, Any]]) -> dict[Any, Any]:
    return cls.__new__(cls)


def _refill(mapping: Any, state: tuple[list[Any], dict[str, Any]]) -> None:
    dict.update(mapping, state[0])
    for name, value in state[1].items():
        setattr(mapping, name, value)


def _reduce_moto_dict(obj: Any) -> Any:
    """Copies one of moto's own dicts as it is. Their `__init__` and `__setitem__` do other work."""
    if not (isinstance(obj, dict) and type(obj).__module__.startswith("moto.")):
        return NotImplemented
    factory = {"default_factory": obj.default_factory} if isinstance(obj, defaultdict) else {}
    return _empty, (type(obj),), (list(dict.items(obj)), vars(obj) | factory), None, None, _refill


class Snapshot:
    def __init__(self, state: State) -> None:
        self._state = state
        self._backends = _backends()
        self._shared: list[Any] = []
        shared, data = self._shared, io.BytesIO()

        class Pickler(pickle.Pickler):
            def persistent_id(self, obj: Any) -> int | None:
                is_key_material = type(obj).__module__.startswith("cryptography")
                if not (is_key_material or isinstance(obj, _SHARED)):
                    return None
                shared.append(obj)
                return len(shared) - 1

            def reducer_override(self, obj: Any) -> Any:
                return _reduce_moto_dict(obj)

        contents = [vars(backend) for *_, backend in self._backends]
        Pickler(data).dump((contents, s3_backends.bucket_accounts, state.settings, state.memories))
        self._data = data.getvalue()

    def restore(self) -> None:
        shared = self._shared

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, index: Any) -> Any:
                return shared[index]

        known = {id(backend) for *_, backend in self._backends}
        for service, account, region, backend in _backends():
            if id(backend) not in known:
                del service[account][region]
            # moto's own reset ends a backend's threads and closes its files.
            if id(backend) not in known or type(backend).reset is not BaseBackend.reset:
                backend.reset()
        contents, owners, settings, memories = Unpickler(io.BytesIO(self._data)).load()
        for index, (service, account, region, backend) in enumerate(self._backends):
            backend.__dict__ = contents[index]
            service[account][region] = backend  # A call to /moto-api/reset takes it out.
        s3_backends.bucket_accounts = owners
        self._state.settings, self._state.memories = settings, memories
        self._state.restores += 1
        long_polls.wake_all()
        reset_model_data()  # moto lists every object that it ever made, which would leak them.
