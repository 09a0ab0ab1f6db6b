"""Finds the cluster, the user and the namespace in the kubeconfig files, by kubectl's rules."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import (
    AfterValidator,
    Base64Bytes,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic.alias_generators import to_camel

from setpoint.controller.kube.errors import NoCluster
from setpoint.crds.frozen import frozen

_SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_DEFAULT = "~/.kube/config"
_CURE = "Pass --kubeconfig, set KUBECONFIG, or try Setpoint locally with `setpoint dev`."


def _beside_the_file(path: str, info: ValidationInfo) -> str:
    return os.path.normpath(info.context / path) if path and info.context else path


def _find_program(command: str, info: ValidationInfo) -> str:
    """Resolves a path against the kubeconfig's folder, and leaves a bare name to PATH."""
    return _beside_the_file(command, info) if os.sep in command else command


_File = Annotated[str, AfterValidator(_beside_the_file)]


class _Section(BaseModel):
    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"), frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, value: Any) -> Any:
        """Reads a null as a field left out, as kubectl does. It writes one for an empty list."""
        if not isinstance(value, dict):
            return value
        return {name: item for name, item in value.items() if item is not None}


class _Extension(_Section):
    name: str = ""
    extension: Any = None


class Cluster(_Section):
    server: str = ""
    tls_server_name: str = ""
    insecure_skip_tls_verify: bool = Field(False, strict=True)
    certificate_authority: _File = ""
    certificate_authority_data: Base64Bytes = b""
    proxy_url: str = Field("", repr=False)
    disable_compression: bool = Field(False, strict=True)
    extensions: list[_Extension] = []


class _Variable(_Section):
    name: str = ""
    value: str = ""


class Plugin(_Section):
    """A program that prints credentials."""

    model_config = ConfigDict(alias_generator=to_camel)

    command: Annotated[str, AfterValidator(_find_program)] = ""
    args: list[str] = []
    env: list[_Variable] = []
    api_version: str = ""
    install_hint: str = ""
    provide_cluster_info: bool = Field(False, strict=True)
    interactive_mode: str = "IfAvailable"


class AuthProvider(_Section):
    name: str = ""
    config: dict[str, str] = {}


class User(_Section):
    token: str = ""
    token_file: _File = Field("", alias="tokenFile")
    client_certificate: _File = ""
    client_certificate_data: Base64Bytes = b""
    client_key: _File = ""
    client_key_data: Base64Bytes = b""
    username: str = ""
    password: str = ""
    exec: Plugin | None = None
    auth_provider: AuthProvider | None = None
    as_user: str = Field("", alias="as")
    as_uid: str = ""
    as_groups: list[str] = []
    as_user_extra: dict[str, list[str]] = {}

    def __repr__(self) -> str:
        return "User(...)"


class _Context(_Section):
    cluster: str = ""
    user: str = ""
    namespace: str = ""


class _Entry(_Section):
    """An item of `clusters`, `users` or `contexts`, which fills in the field of that name."""

    name: str = ""
    cluster: Cluster = Cluster()
    user: User = User()
    context: _Context = _Context()


class _Config(_Section):
    api_version: Literal["v1", ""] = Field("v1", alias="apiVersion")
    kind: Literal["Config", ""] = "Config"
    current_context: str = ""
    clusters: list[_Entry] = []
    users: list[_Entry] = []
    contexts: list[_Entry] = []


@frozen
class ChosenContext:
    """Where requests go, and as whom."""

    cluster: Cluster
    user: User
    namespace: str
    """The namespace that kubectl takes when it is given none."""
    own_namespace: str
    """The same, except that a pod's namespace never fills in for a kubeconfig's."""
    context: str | None = None
    """None stands for the pod's service account."""


def find(kubeconfig: str | None, context: str | None) -> ChosenContext:
    """Returns the context that kubectl would use.

    Raises NoCluster, with a message that never quotes a credential.
    """
    named = [kubeconfig] if kubeconfig else os.environ.get("KUBECONFIG", "").split(os.pathsep)
    paths = [Path(path) for path in named if path] or _default_file()
    configs = [_read(path) for path in paths]
    name = context or next((c.current_context for c in configs if c.current_context), "")
    pod_namespace = _pod_namespace()
    if not name and not any(named) and pod_namespace:
        return _service_account(pod_namespace)

    # Of several entries with one name, the first file's counts, and it counts whole.
    contexts = {item.name: item.context for config in configs[::-1] for item in config.contexts}
    clusters = {item.name: item.cluster for config in configs[::-1] for item in config.clusters}
    users = {item.name: item.user for config in configs[::-1] for item in config.users}
    where = os.pathsep.join(map(str, paths)) or _DEFAULT
    if name not in contexts and contexts:
        problem = f"has no context {name!r}" if name else "has no current-context"
        raise NoCluster(f"{where} {problem}. Pass --context with one of: {', '.join(contexts)}.")
    if name not in contexts:
        raise _nothing_in(where, f"there is no context {name!r}" if name else "there is no context")
    chosen = contexts[name]
    if chosen.cluster not in clusters:
        raise _nothing_in(where, f"context {name!r} names the missing cluster {chosen.cluster!r}")
    return ChosenContext(
        clusters[chosen.cluster],
        users.get(chosen.user, User()),
        chosen.namespace or pod_namespace or "default",
        chosen.namespace or "default",
        name,
    )


def _default_file() -> list[Path]:
    """Returns ~/.kube/config if it exists. A pod's user may have no home that it can enter."""
    with suppress(RuntimeError, OSError):
        if (path := Path(_DEFAULT).expanduser()).exists():
            return [path]
    return []


def _nothing_in(where: object, why: str) -> NoCluster:
    return NoCluster(f"No Kubernetes cluster is configured in {where} ({why}). {_CURE}")


class _Loader(yaml.CSafeLoader):
    """Keeps a date as text, since it may well be a context's name."""


_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def _read(path: Path) -> _Config:
    """Reads one kubeconfig. A missing or empty file counts as one with nothing in it."""
    try:
        document = next(yaml.load_all(path.read_bytes(), _Loader), None)
        folder = path.absolute().parent
        config = _Config.model_validate({} if document is None else document, context=folder)
    except FileNotFoundError:
        return _Config()
    except OSError as error:
        raise _nothing_in(path, str(error.strerror)) from None
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        why = f"{field}: {first['msg']}" if field else "it is not a mapping"
        raise _nothing_in(path, why) from None
    except (yaml.YAMLError, ValueError) as error:
        # The error's own text quotes the file, which holds credentials.
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1}" if mark else "it"
        raise _nothing_in(path, f"{place} is not valid YAML") from None
    for section in ("clusters", "users", "contexts"):
        seen = set()
        for entry in getattr(config, section):
            if entry.name in seen:
                raise _nothing_in(path, f"two {section} are named {entry.name!r}")
            seen.add(entry.name)
    return config


def _pod_namespace() -> str | None:
    """Returns the pod's namespace, or None outside a pod with a service account token."""
    if not (os.environ.get("KUBERNETES_SERVICE_HOST") and (_SERVICE_ACCOUNT / "token").is_file()):
        return None
    file = _SERVICE_ACCOUNT / "namespace"
    return os.environ.get("POD_NAMESPACE") or (
        file.read_text().strip() if file.is_file() else "default"
    )


def _service_account(namespace: str) -> ChosenContext:
    host = os.environ["KUBERNETES_SERVICE_HOST"]
    port = os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    cluster = {"server": server, "certificate-authority": str(_SERVICE_ACCOUNT / "ca.crt")}
    user = {"tokenFile": str(_SERVICE_ACCOUNT / "token")}
    return ChosenContext(
        Cluster.model_validate(cluster), User.model_validate(user), namespace, namespace
    )
