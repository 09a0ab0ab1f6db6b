"""What a test gets from the `setpoint` fixture. The methods are public interface."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import pytest

from .boto import Boto
from .routes import Routes


@dataclass(frozen=True)
class Resource:
    name: str
    """Its name in AWS, which may differ from the object's."""
    arn: str
    region: str
    url: str
    """Empty, except for a queue."""


class Setpoint:
    """Finds the declared resources, and acts with an Access's rights.

    Each method takes an object's `metadata.name`, and raises LookupError if there is none. Without
    `namespace`, it finds the object in `default`, or in the only namespace that has one.
    """

    def __init__(self, routes: Routes, boto: Boto, variables: Collection[str]) -> None:
        self._routes, self._boto = routes, boto
        # KUBECONFIG stays, since without it kubectl would reach the user's own cluster.
        self._variables = set(variables) - {"KUBECONFIG"}
        self._acting_as: str | None = None

    def bucket(self, name: str, namespace: str | None = None) -> Resource:
        return self._find("Bucket", name, namespace)

    def queue(self, name: str, namespace: str | None = None) -> Resource:
        return self._find("Queue", name, namespace)

    def topic(self, name: str, namespace: str | None = None) -> Resource:
        return self._find("Topic", name, namespace)

    def key(self, name: str, namespace: str | None = None) -> Resource:
        return self._find("Key", name, namespace)

    @contextmanager
    def access(self, name: str, namespace: str | None = None) -> Iterator[None]:
        """In the block, every client has this Access's rights, and only its variables are set.

        Clients and subprocesses that are made in the block keep those rights after it.
        """
        access = "/".join(filter(None, ("access", namespace, name)))
        pods: dict[str, str] = self._routes.call("GET", "env", {"as": access})
        outer = self._acting_as
        self._variables |= pods.keys()
        with pytest.MonkeyPatch.context() as patch:
            for variable in self._variables:
                patch.delenv(variable, raising=False)
            for variable, value in pods.items():
                patch.setenv(variable, value)
            self._act_as(access)
            try:
                with self._boto.default_session():
                    yield
            finally:
                self._act_as(outer)

    def _act_as(self, access: str | None) -> None:
        """Gives the clients that exist already the Access's rights, or with None their own again.

        The sandbox limits those with full rights, in any library or process. It leaves another
        Access's keys alone, as a running worker needs, so a header covers those in this process.
        """
        self._routes.call("POST", "act-as", {"as": access})
        self._acting_as = self._boto.acting_as = access

    def _find(self, kind: str, name: str, namespace: str | None) -> Resource:
        query = {"kind": kind, "name": name, "namespace": namespace}
        return Resource(**self._routes.call("GET", "resource", query))
