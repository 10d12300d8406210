"""Whether a proxy looks a name up in this machine's place."""

import urllib.request


def is_proxied(host: str, scheme: str = "https") -> bool:
    return scheme in urllib.request.getproxies() and not urllib.request.proxy_bypass(host)
