"""The gate on a URL. It lives here because it waits for the URL's DNS name before it asks a resolver."""

import functools
import http.client
import ipaddress
import ssl
import urllib.error
import urllib.request
from collections.abc import Mapping, Sequence
from typing import Annotated, Any
from urllib.parse import urlsplit

import pulumi
from pydantic import AfterValidator, BeforeValidator, Field

from firstup._support.status import Failed, Ready, Status, Waiting
from firstup._support.text import sentence
from firstup.dns.authorities import Authorities
from firstup.dns.names import canonical
from firstup.dns.network import Network
from firstup.dns.proxy import is_proxied
from firstup.gates.base import Check, Condition
from firstup.gates.loop import CLOUD_API
from firstup.gates.resource import Gate, GateArgs, Timeout
from firstup.spec import Input, parse
from firstup.spec.values import Text, matching

_REQUEST_SECONDS = 10
_MAX_BODY_BYTES = 2**20


def _url(given: str) -> str:
    try:
        parts = urlsplit(url := given.strip())
        is_valid = parts.scheme in ("http", "https") and parts.port != 0 and url.isascii() and " " not in url
        is_valid = is_valid and bool(_is_address(parts.hostname or "") or canonical(parts.hostname or ""))
    except ValueError:
        is_valid = False
    if not (is_valid and url.isprintable()):
        raise ValueError("must be a URL like https://shop.example.com/health, with other characters percent-encoded.")
    if parts.username is not None:
        raise ValueError("holds a user name or a password. Pass an `Authorization` header in its place.")
    return url


_Statuses = Annotated[
    list[Annotated[int, Field(ge=200, le=599)]],
    Field(min_length=1),
    BeforeValidator(lambda given: [given] if isinstance(given, int) else given),
]
_HeaderName = Annotated[str, matching(r"[\w!#$%&'*+.^`|~-]+", "a header's name, like Authorization")]
_HeaderValue = Annotated[Text, matching(r"[ -~]*", "one line of ASCII")]


class HttpGateArgs(GateArgs):
    url: Input[Annotated[str, AfterValidator(_url)]]
    status: _Statuses | None = None
    contains: Input[str] | None = None
    headers: Input[dict[_HeaderName, Input[_HeaderValue]]] | None = None
    ca_certificate: Input[str] | None = None
    private: bool = False

    def as_condition(self) -> Condition:
        return {key: value for key, value in super().as_condition().items() if key != "headers"}


class HttpGate(Gate):
    """Waits until a GET request to a URL is answered with a 2xx status. It follows no redirect.

    The gate first waits until the URL's DNS name exists at its name servers, so that no resolver caches a miss.

    Args:
        name: The resource's name.
        url: An `http` or `https` URL. Certificates are always verified.
        status: The status, or the statuses, to accept in place of any 2xx.
        contains: A string that the first MiB of the body must contain.
        headers: Headers to send. They are encrypted in the state.
        ca_certificate: A certificate authority in PEM form, to trust in place of the system's.
        private: The DNS name is not in public DNS, so this machine's resolver is asked at once.
        timeout: How long to wait, like `5m`. The default is 10 minutes.
        triggers: Values whose change makes the gate run again.
        opts: Pulumi's resource options. Put what serves the URL in `depends_on`.

    Example:
        ```python
        firstup.HttpGate("shop", url="https://shop.example.com/health", contains="ok", timeout="5m")
        ```
    """

    def __init__(
        self,
        name: str,
        *,
        url: pulumi.Input[str],
        status: int | Sequence[int] | None = None,
        contains: pulumi.Input[str] | None = None,
        headers: pulumi.Input[Mapping[str, pulumi.Input[str]]] | None = None,
        ca_certificate: pulumi.Input[str] | None = None,
        private: bool = False,
        timeout: Timeout | None = None,
        triggers: Sequence[Any] = (),
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        given = {"url": url, "status": status, "contains": contains, "headers": headers}
        args = parse(HttpGateArgs, given, {"ca_certificate": ca_certificate, "private": private}, where=name)
        super().__init__(
            name,
            kind=HttpCheck,
            condition=args.as_condition(),
            access=None if args.headers is None else {"headers": args.headers},
            timeout=timeout,
            triggers=triggers,
            opts=opts,
        )


class HttpCheck(Check):
    """Its messages name the host alone, since the rest of a URL may be secret."""

    pace = CLOUD_API

    url: str
    status: list[int] | None = None
    contains: str | None = None
    ca_certificate: str | None = None
    private: bool = False

    def __post_init__(self) -> None:
        self._host = urlsplit(self.url).hostname or ""
        self._may_resolve = self.private or _is_address(self._host) or "." not in self._host.rstrip(".")

    def run(self) -> Status:
        if not self._may_resolve and (missing := self._missing_name()):
            return missing
        try:
            trust = ssl.create_default_context(cadata=self.ca_certificate)
        except (ssl.SSLError, TypeError, ValueError):
            return Failed("`ca_certificate` is not a certificate in PEM form", advice="Give its text, not its path.")
        # Without the usual handlers for errors and redirects, every status is an answer.
        opener = urllib.request.OpenerDirector()
        handlers = (
            urllib.request.ProxyHandler(),
            urllib.request.HTTPHandler(),
            urllib.request.HTTPSHandler(context=trust),
        )
        for handler in handlers:
            opener.add_handler(handler)
        request = urllib.request.Request(
            self.url, headers={"User-Agent": "firstup", **self.gate.access.get("headers", {})}
        )
        try:
            with opener.open(request, timeout=_REQUEST_SECONDS) as reply:
                body = reply.read(_MAX_BODY_BYTES) if self.contains else b""
                return self._verdict(reply.status, body, reply.headers.get("Retry-After", ""))
        except (OSError, http.client.HTTPException) as error:
            return self._no_answer(getattr(error, "reason", error))

    def _verdict(self, code: int, body: bytes, retry_after: str) -> Status:
        seen = f"{self._host} answers HTTP {code}"
        if code not in (self.status or range(200, 300)):
            is_redirect = 300 <= code < 400
            advice = "Give the URL that it redirects to, or accept that `status`." if is_redirect else "See its logs."
            return Waiting(seen, advice=advice, retry_after=int(retry_after) if retry_after.isdecimal() else 0)
        if self.contains and self.contains.encode() not in body:
            return Waiting(f"{seen}, without the wanted string", advice="Check `contains`.")
        return Ready(seen)

    def _no_answer(self, reason: object) -> Waiting:
        if isinstance(reason, ssl.SSLCertVerificationError):
            advice = "Check that its certificate has been issued, or give its authority as `ca_certificate`."
            return Waiting(f"the certificate of {self._host} is not trusted", sentence(reason.verify_message), advice)
        cause = sentence(getattr(reason, "strerror", None) or type(reason).__name__)
        return Waiting(f"no answer from {self._host}", cause, "Check that it is up, and open to this machine.")

    def _missing_name(self) -> Waiting | None:
        last = self._authorities.trace(name := canonical(self._host), "A")[-1]
        if last.servers("empty") and not last.values:
            last = self._authorities.trace(name, "AAAA")[-1]
        if last.is_unreachable:
            asked = "The proxy" if is_proxied(name, urlsplit(self.url).scheme) else "This machine's resolver"
            self.gate.warn(f"The name servers of {last.zone} cannot be reached. {asked} may cache a miss for {name}.")
        elif not last.heard:
            advice = "Check the network, and the zone's NS records. If the DNS name is private, set `private`."
            return Waiting(f"no answer yet from the name servers of {self._host}", advice=advice)
        elif last.servers("missing", "empty") and not last.is_outside_public_dns:
            lack = "does not exist" if last.servers("missing") else "has no address"
            return Waiting(
                f"{last.name} {lack} in public DNS",
                "No resolver is asked before it does, since it would cache the miss.",
                "Create the record. If the DNS name is private, set `private`.",
            )
        self._may_resolve = True
        return None

    @functools.cached_property
    def _authorities(self) -> Authorities:
        return Authorities(Network())


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True
