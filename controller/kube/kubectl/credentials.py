"""Chooses the credentials that kubectl would send, and refuses what kubectl refuses."""

import base64
import re
import ssl
from dataclasses import field
from pathlib import Path
from urllib.parse import quote

from setpoint.controller.kube.errors import Unusable
from setpoint.controller.kube.kubectl.kubeconfig import ChosenContext, User
from setpoint.controller.kube.kubectl.plugins import ExecCredential, run_plugin
from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")
# In DER, OpenSSL's note after a certificate: "trusted to authenticate servers".
_TRUSTED_FOR_SERVERS = bytes.fromhex("300c300a06082b06010505070301")


@frozen
class Certificates:
    """The contents of the PEM files. Each is empty if the kubeconfig has none."""

    authority: bytes
    certificate: bytes
    key: bytes = field(repr=False)


@frozen
class Credentials:
    user: Json = field(repr=False)
    """A kubeconfig's user with at most one of: a token, a password, an auth-provider."""
    certificates: Certificates
    impersonation: list[tuple[str, str]]
    issued: ExecCredential | None
    """What a plugin handed out, if one was run."""


async def choose(target: ChosenContext, issued: ExecCredential | None) -> Credentials:
    """Returns the context's credentials, from a new read of its files. Raises Unusable.

    A plugin is run only if `issued` is None.
    """
    cluster, user = target.cluster, target.user
    authority = _content(
        "certificate-authority", cluster.certificate_authority, cluster.certificate_authority_data
    )
    certificate = _content(
        "client-certificate", user.client_certificate, user.client_certificate_data
    )
    key = _content("client-key", user.client_key, user.client_key_data) if certificate else b""
    if authority and cluster.insecure_skip_tls_verify:
        raise Unusable("it has both a certificate-authority and insecure-skip-tls-verify")
    if user.exec and user.auth_provider:
        raise Unusable("it has both exec and an auth-provider")
    login = _written_login(user)
    # What the kubeconfig holds itself wins over what a plugin would hand out.
    if not issued and not login:
        if user.exec and not certificate:
            issued = await run_plugin(user.exec, cluster)
        elif user.auth_provider:
            login = _auth_provider(user.auth_provider.name, user.auth_provider.config)
    if issued and issued.token:
        login = {"token": issued.token}
    if issued and issued.certificate:
        certificate, key = issued.certificate.encode(), (issued.key or "").encode()
    impersonation = _impersonation(user)
    for name, value in [*impersonation, ("Authorization", login.get("token", ""))]:
        if re.search(r"[\x00-\x1f\x7f]", value):
            raise Unusable(f"the value for the {name} header has a line break or control character")
    return Credentials(login, Certificates(authority, certificate, key), impersonation, issued)


def as_trust_anchors(authority: bytes) -> bytes:
    """Marks each certificate as trusted in itself, so that OpenSSL looks for no root above it."""
    try:
        found = _CERTIFICATE.findall(authority.decode("ascii", "ignore"))
        marked = [ssl.PEM_cert_to_DER_cert(pem) + _TRUSTED_FOR_SERVERS for pem in found]
        anchors = b"".join(
            b"-----BEGIN TRUSTED CERTIFICATE-----\n%b-----END TRUSTED CERTIFICATE-----\n"
            % base64.encodebytes(der)
            for der in marked
        )
    except ValueError:
        anchors = b""
    if authority and not anchors:
        raise Unusable("its certificate-authority holds no PEM certificate")
    return anchors


def _content(name: str, path: str, data: bytes = b"") -> bytes:
    if path and data:
        raise Unusable(f"it has both {name} and {name}-data")
    try:
        return Path(path).read_bytes() if path else data
    except OSError as error:
        raise Unusable(f"its {name} {path} cannot be read: {error.strerror}") from None


def _written_login(user: User) -> Json:
    token = user.token
    if token and (user.username or user.password):
        raise Unusable("it has both a token and a username or password")
    if user.token_file:
        try:
            token = _content("tokenFile", user.token_file).decode(errors="replace").strip() or token
        except Unusable:
            if not token:
                raise
        if not token:
            raise Unusable(f"its tokenFile {user.token_file} is empty")
    if token:
        return {"token": token}
    return {"username": user.username, "password": user.password} if user.username else {}


def _auth_provider(name: str, config: dict[str, str]) -> Json:
    if name != "oidc":
        raise Unusable(
            f"the auth-provider {name!r} is not supported, by kubectl either; "
            "use your cloud's exec plugin"
        )
    return {"auth-provider": {"name": name, "config": {"client-secret": ""} | config}}


def _impersonation(user: User) -> list[tuple[str, str]]:
    if not user.as_user:
        if user.as_uid or user.as_groups or user.as_user_extra:
            raise Unusable("as-uid, as-groups and as-user-extra need `as` beside them")
        return []
    headers = [("Impersonate-User", user.as_user)]
    if user.as_uid:
        headers.append(("Impersonate-Uid", user.as_uid))
    headers += (("Impersonate-Group", group) for group in user.as_groups)
    for name, values in user.as_user_extra.items():
        headers += ((f"Impersonate-Extra-{quote(name, safe='')}", value) for value in values)
    return headers
