"""Requests to the real API server."""

import json
import sys
from contextlib import aclosing, nullcontext
from types import SimpleNamespace

import pytest
import yaml

from setpoint.controller.kube import api as api_module
from setpoint.controller.kube.api import MERGE_PATCH, KubeApi
from setpoint.controller.kube.errors import KubeError, NoCluster
from setpoint.controller.kube.informer import Collection, Informer
from setpoint.controller.kube.store import Store
from setpoint.controller.local.sandbox.credentials import write_kubeconfig
from setpoint.controller.runtime import startup
from tests.harness.proxy import Proxy

DEFAULT = "/api/v1/namespaces/default"


async def test_an_exec_plugins_token_is_fetched_again_once_it_is_refused(
    control_plane, tmp_path, monkeypatch
):
    monkeypatch.setattr(api_module, "_RELOAD_SECONDS", 0)
    version, answer = "client.authentication.k8s.io/v1", tmp_path / "answer"

    def hand_out(token):
        body = {"apiVersion": version, "kind": "ExecCredential", "status": {"token": token}}
        answer.write_text(json.dumps(body))

    config = yaml.safe_load(control_plane.kubeconfig.read_text())
    arguments = ["-c", f"print(open({str(answer)!r}).read())"]
    plugin = {"apiVersion": version, "command": sys.executable, "args": arguments}
    config["users"][0]["user"] = {"exec": plugin}
    (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
    hand_out("expired")
    async with KubeApi.connect(str(tmp_path / "kubeconfig")) as api:
        hand_out(control_plane.token)
        with pytest.raises(KubeError) as refusal:
            await api.get("/api/v1/namespaces/default")
        assert refusal.value.status == 401
        assert await api.get("/api/v1/namespaces/default")


async def test_a_list_is_read_to_its_last_page(control_plane, monkeypatch):
    monkeypatch.setattr(api_module, "_PAGE_SIZE", "1")
    store = Store()
    async with KubeApi.connect(str(control_plane.kubeconfig)) as api:
        await Informer(api, store, Collection("Namespace")).list()
    assert {"default", "kube-public", "kube-system"} <= {key.name for key in store.keys()}  # noqa: SIM118


async def test_a_broken_kubeconfig_is_not_quoted(tmp_path):
    (tmp_path / "kubeconfig").write_text("users:\n- user: {token: hunter2\n")
    with pytest.raises(NoCluster, match="--kubeconfig") as error:
        async with KubeApi.connect(str(tmp_path / "kubeconfig")):
            pass
    assert "hunter2" not in str(error.value)


async def test_as_gives_only_the_rights_of_that_user(control_plane, tmp_path):
    config = yaml.safe_load(control_plane.kubeconfig.read_text())
    config["users"][0]["user"] |= {"as": "viewer"}
    (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
    async with KubeApi.connect(str(tmp_path / "kubeconfig")) as api:
        with pytest.raises(KubeError, match='User "viewer" cannot get'):
            await api.get(DEFAULT)


@pytest.fixture
def proxy(control_plane):
    with Proxy.for_kube(control_plane) as proxy:
        yield proxy


@pytest.fixture
async def api(control_plane, proxy, tmp_path):
    path = write_kubeconfig(tmp_path / "kubeconfig", proxy.url, control_plane.token)
    async with KubeApi.connect(str(path)) as api:
        yield api


@pytest.fixture
def pauses(monkeypatch):
    """Records the pauses between tries, and skips them."""
    taken = []

    async def sleep(seconds):
        taken.append(seconds)

    monkeypatch.setattr(api_module, "asyncio", SimpleNamespace(sleep=sleep))
    return taken


@pytest.mark.parametrize(
    ("method", "status", "header", "expected"),
    [
        ("GET", 429, "3", [3, 3]),
        ("PATCH", 429, "1", [1, 1]),
        ("PATCH", 503, "1", [1, 1]),
        ("GET", 504, "1", [1, 1]),
        ("PATCH", 504, "1", []),
        ("GET", 403, "1", []),
        ("GET", 429, "soon", []),
    ],
)
async def test_retry_after_is_honoured_where_a_repeat_is_safe(
    api, proxy, pauses, method, status, header, expected
):
    proxy.on(times=2).answer(status=status, headers={"Retry-After": header})
    body = {} if method == "PATCH" else None
    with nullcontext() if expected else pytest.raises(KubeError, match=str(status)):
        found = await api.request(method, DEFAULT, body, content_type=MERGE_PATCH)
        assert found["kind"] == "Namespace"
    assert pauses == expected
    assert len(proxy.calls()) == len(expected) + 1


async def test_a_watch_honours_retry_after(api, proxy, pauses):
    query = {
        "resourceVersion": (await api.get("/api/v1/namespaces"))["metadata"]["resourceVersion"]
    }
    await api.request("POST", "/api/v1/namespaces", {"metadata": {"generateName": "watched-"}})
    proxy.on(times=1).answer(status=429, headers={"Retry-After": "2"})
    async with aclosing(api.watch("/api/v1/namespaces", query, 5)) as events:
        assert (await anext(events))["type"] == "ADDED"
    assert pauses == [2]


async def test_nothing_is_sent_again_after_the_requests_timeout(api, proxy):
    proxy.on(times=1).answer(status=429, headers={"Retry-After": "3600"})
    with pytest.raises(KubeError):
        await api.request("PATCH", DEFAULT, {}, content_type=MERGE_PATCH, timeout=0.5)
    assert len(proxy.calls()) == 1


async def test_a_start_outlasts_a_busy_api_server(api, proxy, pauses, monkeypatch):
    monkeypatch.setattr(startup, "_BUSY_PAUSE_SECONDS", 0)
    proxy.on(times=25).answer(status=429, headers={"Retry-After": "1"})
    with pytest.raises(KubeError, match="429"):
        await api.get(DEFAULT)
    assert len(proxy.calls()) == 11
    store = Store()
    await startup.fill_cache([Informer(api, store, Collection("Namespace", name="default"))], api)
    assert [key.name for key in store.keys()] == ["default"]  # noqa: SIM118
