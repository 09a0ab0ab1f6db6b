"""The way to the API server: its address, and the proxy that kubectl would take."""

import ipaddress
import os
import re
from contextlib import suppress
from urllib.parse import SplitResult, urlsplit

from setpoint.controller.kube.errors import Unusable

_PORTS = {"http": 80, "https": 443}


def server_url(server: str) -> str:
    """Checks the cluster's `server`, and returns it without a slash at the end."""
    url = _split(server, "the cluster's server")
    if "@" in url.netloc:
        raise Unusable("credentials in the server's URL are not supported; put them in the user")
    return f"{url.scheme}://{url.netloc}{url.path.rstrip('/')}"


def proxy_url(server: str, configured: str) -> str | None:
    """Returns the proxy to use, if any. The cluster's proxy-url wins over the environment."""
    if configured:
        return _split(configured, "the cluster's proxy-url").geturl()
    url = urlsplit(server)
    variable = f"{url.scheme.upper()}_PROXY"
    proxy = _variable(variable)
    if not proxy or _is_exempt(url.hostname or "", url.port or _PORTS[url.scheme]):
        return None
    return _split(proxy if "://" in proxy else f"http://{proxy}", variable).geturl()


def _variable(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.lower(), "")


def _split(text: str, what: str) -> SplitResult:
    """Parses an http or https URL. The errors leave it out, because it can hold a password."""
    with suppress(ValueError):
        url = urlsplit(text)
        if url.scheme.startswith("socks"):
            raise Unusable(f"{what} is a SOCKS proxy, which is not supported; use an HTTP proxy")
        if url.scheme in _PORTS and url.hostname and url.port != 0:
            return url
    raise Unusable(f"{what} is not an http or https URL")


def _is_exempt(host: str, port: int) -> bool:
    """Returns whether NO_PROXY, as Go reads it, covers the host. Python knows no address ranges."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        address = None
    if host == "localhost" or (address and address.is_loopback):
        return True
    for entry in map(str.strip, _variable("NO_PROXY").lower().split(",")):
        if entry == "*":
            return True
        if with_port := re.fullmatch(r"(\[.*\]|[^:]*):(\d+)", entry):
            if int(with_port[2]) != port:
                continue
            entry = with_port[1].strip("[]")
        if address:
            with suppress(ValueError):
                if address in ipaddress.ip_network(entry, strict=False):
                    return True
        elif entry.startswith((".", "*.")):
            if host.endswith(entry.removeprefix("*")):
                return True
        elif entry and f".{host}".endswith(f".{entry}"):
            return True
    return False
