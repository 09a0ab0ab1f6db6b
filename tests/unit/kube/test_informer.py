"""What an informer does when the API server no longer has the events that it missed."""

import pytest

from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.informer import Collection, Informer
from setpoint.controller.kube.store import Store


class Compacting:
    """An API server that, as after a compaction, serves a watch only from its latest version."""

    def __init__(self):
        self.version, self.names, self.refusals = 0, (), 0

    def hold(self, *names):
        self.version, self.names = self.version + 1, names

    async def pages(self, path, query):
        version = {"resourceVersion": str(self.version)}
        items = [{"metadata": {"namespace": "shop", "name": name} | version} for name in self.names]
        yield {"metadata": version, "items": items}

    async def watch(self, path, query, seconds):
        if query["resourceVersion"] != str(self.version):
            self.refusals += 1
            assert self.refusals == 1, "It asks again for a version that has expired."
            raise KubeError(410, "too old resource version")
        yield {"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": str(self.version)}}}
        raise CaughtUp


class CaughtUp(Exception):
    """Ends the informer, which would otherwise watch for ever."""


async def test_what_changed_before_a_watch_expired_is_found_by_a_new_list():
    api, store = Compacting(), Store()
    informer = Informer(api, store, Collection("Queue"))
    api.hold("kept", "deleted")
    await informer.list()
    api.hold("kept", "new")
    with pytest.raises(CaughtUp):
        await informer.run()
    cached = store.keys()
    assert sorted(key.name for key in cached) == ["kept", "new"]
