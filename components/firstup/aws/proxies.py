"""Which proxy a call to AWS takes, by the rules of the AWS provider."""

import contextlib
import ipaddress
import urllib.request
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

PROXY_SETTINGS = {"httpProxy": "http", "httpsProxy": "https", "noProxy": "no"}


def proxy_variables(identity: Mapping[str, Any]) -> dict[str, str]:
    """The provider's own settings, by scheme as in `<scheme>_proxy`."""
    own = {scheme: identity[key] for key, scheme in PROXY_SETTINGS.items() if key in identity}
    if "http" in own and "https" not in urllib.request.getproxies_environment():
        own.setdefault("https", own["http"])
    return own


def proxies_for(identity: Mapping[str, Any], url: str) -> dict[str, str] | None:
    """For botocore, which applies no exceptions to a proxy that it is given. None leaves it to the environment."""
    if not (own := proxy_variables(identity)):
        return None
    settings = urllib.request.getproxies_environment() | own
    exceptions = settings.pop("no", "")
    return {} if _is_excepted(url, exceptions) else settings


def _is_excepted(url: str, exceptions: str) -> bool:
    parts = urlsplit(url)
    host, port = parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)

    def covers(entry: str) -> bool:
        with contextlib.suppress(ValueError):
            return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
        domain = entry.removesuffix(f":{port}").removeprefix("*")
        return entry == "*" or host == domain or host.endswith("." + domain.removeprefix("."))

    entries = ["localhost", "127.0.0.0/8", "::1", *exceptions.lower().replace(",", " ").split()]
    return any(map(covers, entries))
