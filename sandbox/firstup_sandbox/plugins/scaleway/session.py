"""The key, project and place that one Scaleway provider works with."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import urllib3
import yaml

from firstup_sandbox.core import faults
from firstup_sandbox.layout import SCALEWAY_URL
from firstup_sandbox.plugins.provider import Launch, ProviderError
from firstup_sandbox.plugins.values import Properties
from firstup_sandbox.scaleway import account

_RETRY = urllib3.Retry(
    faults.ATTEMPTS,
    allowed_methods=None,
    status_forcelist=(429, 503),
    backoff_factor=1,
    backoff_max=faults.RETRY_REAL_SECONDS,
    respect_retry_after_header=False,
)
_HTTP = urllib3.PoolManager(maxsize=32, retries=_RETRY)


class NotFoundError(ProviderError):
    pass


@dataclass(frozen=True)
class Session:
    launch: Launch
    secret_key: str = field(repr=False)
    project: str
    region: str
    zone: str

    def request(self, method: str, path: str, body: Properties | None = None, **query: object) -> Properties:
        url = SCALEWAY_URL + path + (f"?{urlencode(query)}" if query else "")
        data = None if body is None else json.dumps(body)
        reply = _HTTP.request(method, url, body=data, headers={"X-Auth-Token": self.secret_key})
        if reply.status >= 400:
            error = NotFoundError if reply.status == 404 else ProviderError
            raise error(f"scaleway-sdk-go: http error {reply.status}: {reply.data.decode()}")
        return dict(reply.json()) if reply.data else {}


def open_session(launch: Launch, config: Properties) -> Session:
    """In the real provider's order: the environment, its own settings, its profile, the config file."""
    environment, given = launch.environment, snake_keys(config)
    file = Path(environment.get("SCW_CONFIG_PATH") or Path(environment["HOME"], ".config/scw/config.yaml"))
    stored = yaml.safe_load(file.read_text()) if file.exists() else {}
    names = (given.get("profile"), environment.get("SCW_PROFILE") or stored.get("active_profile"))
    profiles = [*(stored.get("profiles", {}).get(name, {}) for name in names), stored]

    def setting(key: str, prefix: str, default: str) -> str:
        sources = [
            environment.get(f"SCW_{prefix}{key}".upper()),
            given.get(key),
            *(p.get(prefix + key) for p in profiles),
        ]
        return str(next(filter(None, sources), default))

    return Session(
        launch,
        setting("secret_key", "", ""),
        setting("project_id", "default_", account.PROJECT),
        setting("region", "default_", account.REGION),
        setting("zone", "default_", account.ZONE),
    )


def snake_keys(properties: Properties) -> Properties:
    return {snake_case(key): value for key, value in properties.items()}


def snake_case(key: str) -> str:
    return re.sub(r"(?=[A-Z])", "_", key).lower()


def bare(located: Any) -> Any:
    """An ID without its region or zone."""
    return located.rpartition("/")[2] if isinstance(located, str) else located
