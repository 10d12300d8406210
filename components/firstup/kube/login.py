"""Where an API server is and how to authenticate to it."""

import base64
import binascii
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import yaml

from firstup._support.importing import importing
from firstup.kube.faults import ApiFault

_RENEW_EARLY = timedelta(minutes=1)
_PATH_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_MALFORMED = (yaml.YAMLError, AttributeError, KeyError, TypeError, UnicodeError, binascii.Error)


@dataclass(frozen=True)
class Credentials:
    token: str | None = field(default=None, repr=False)
    certificate: str | None = field(default=None, repr=False)
    key: str | None = field(default=None, repr=False)
    expires: datetime | None = None

    def is_stale(self) -> bool:
        return self.expires is not None and self.expires - _RENEW_EARLY <= datetime.now(UTC)


@dataclass(frozen=True)
class Login:
    server: str
    authority: str | None
    """PEM; None means the system's trust store."""
    sign_in: Callable[[], Credentials]
    server_name: str | None = None
    proxy: str | None = None


def kubeconfig_login(text: str, context: str | None = None) -> Login:
    """The client's own loader would drop a failed command's error, and leave keys in files until the process ends."""
    try:
        return _from_kubeconfig(text, context)
    except _MALFORMED:
        # The parsers' own messages quote the text, which is secret.
        raise ApiFault("kubeconfig", "it is not a well-formed kubeconfig") from None


def _from_kubeconfig(text: str, context_name: str | None) -> Login:
    config = yaml.safe_load(contents(text))
    context = _entry(config, "context", context_name or config.get("current-context"))
    cluster = _entry(config, "cluster", context["cluster"])
    user = _entry(config, "user", context.get("user"))
    if cluster.get("insecure-skip-tls-verify") or not cluster["server"].startswith("https://"):
        raise ApiFault("kubeconfig", "it does not verify the server; use https and give certificate-authority-data")
    if "exec" in user:
        sign_in = _command(user["exec"])
    else:
        fixed = Credentials(
            token=user.get("token") or _read(user.get("tokenFile")),
            certificate=_pem(user, "client-certificate"),
            key=_pem(user, "client-key"),
        )
        if not (fixed.token or fixed.certificate):
            raise ApiFault("kubeconfig", "its user has no token, client certificate or exec command")
        sign_in = lambda: fixed  # noqa: E731
    return Login(
        server=cluster["server"].rstrip("/"),
        authority=_pem(cluster, "certificate-authority"),
        sign_in=sign_in,
        server_name=cluster.get("tls-server-name"),
        proxy=cluster.get("proxy-url"),
    )


def contents(text: str) -> str:
    """Like the Kubernetes provider, take a kubeconfig or its path. Unlike it, never fall back to the ambient one."""
    if not text.strip():
        raise ApiFault("kubeconfig", "it is empty")
    if "\n" in text or text.lstrip().startswith("{"):
        return text
    try:
        file = Path(text).expanduser().absolute()
        return _with_paths_from(file.parent, file.read_text(encoding="utf-8-sig"))
    except OSError:
        raise ApiFault("kubeconfig", "it is neither a kubeconfig nor the path of one") from None
    except _MALFORMED:
        raise ApiFault("kubeconfig", "it is not a well-formed kubeconfig") from None


def _with_paths_from(folder: Path, text: str) -> str:
    """As for kubectl, the paths in a file start at its folder."""
    config = yaml.safe_load(text)
    sections = [entry[kind] or {} for kind in ("cluster", "user") for entry in config.get(f"{kind}s") or []]
    paths = [(section, key) for section in sections for key in _PATH_KEYS if section.get(key)]
    # A bare command is looked up on PATH.
    paths += [(one["exec"], "command") for one in sections if "/" in (one.get("exec") or {}).get("command", "")]
    relative = [(section, key) for section, key in paths if not Path(section[key]).is_absolute()]
    for section, key in relative:
        section[key] = str(folder / section[key])
    return yaml.safe_dump(config) if relative else text


def _entry(config: Mapping[str, Any], kind: str, name: str | None) -> Mapping[str, Any]:
    entries = {entry["name"]: entry[kind] or {} for entry in config.get(f"{kind}s") or []}
    if not name and len(entries) == 1:
        name = next(iter(entries))
    if name not in entries:
        raise ApiFault("kubeconfig", f"it has no {kind} named {name!r}")
    return dict(entries[name])


def _pem(section: Mapping[str, Any], key: str) -> str | None:
    data = section.get(f"{key}-data")
    return base64.b64decode(data).decode() if data else _read(section.get(key))


def _read(path: str | None) -> str | None:
    try:
        return Path(path).read_text().strip() if path else None
    except OSError as error:
        raise ApiFault("kubeconfig", f"it names {path}, which cannot be read: {error.strerror}") from None


def _command(settings: Mapping[str, Any]) -> Callable[[], Credentials]:
    with importing():
        from kubernetes.config.config_exception import ConfigException
        from kubernetes.config.exec_provider import ExecProvider
        from kubernetes.config.kube_config import ConfigNode

    def run() -> Credentials:
        try:
            status = ExecProvider(ConfigNode("exec", settings), None).run()  # type: ignore[no-untyped-call]
        except OSError as error:
            raise ApiFault("kubeconfig", f"its command `{settings['command']}` cannot run: {error.strerror}") from None
        except ConfigException as error:
            raise ApiFault("credentials", f"`{settings.get('command')}` failed: {error}") from None
        expires = status.get("expirationTimestamp")
        return Credentials(
            token=status.get("token"),
            certificate=status.get("clientCertificateData"),
            key=status.get("clientKeyData"),
            expires=datetime.fromisoformat(expires) if expires else None,
        )

    return run
