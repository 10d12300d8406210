"""Clients of Scaleway's SDK that act as a stored identity, and the verdict on a call that failed."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from scaleway_core.api import API, ScalewayException
from scaleway_core.client import Client

from firstup._support.status import Failed, Status, Waiting, throttled_status
from firstup._support.text import sentence
from firstup.gates.loop import Poll, in_daemon_thread

ERRORS = (ScalewayException, OSError, ValueError, yaml.YAMLError)
PAGE = 100
_CALL_SECONDS = 30
_SETTINGS = {"secret_key": "secretKey", "api_url": "apiUrl"}


A = TypeVar("A", bound=API)

T = TypeVar("T")


def connect(api: type[A], identity: Mapping[str, Any]) -> A:
    """Reads the settings anew, in the provider's order: the environment, its own, its profile, the active profile."""
    config = _config_file()
    profiles = config.get("profiles") or {}
    active = os.environ.get("SCW_PROFILE") or config.get("active_profile")
    layers = [profiles.get(identity.get("profile")) or {}, profiles.get(active) or {}, config]
    settings: dict[str, Any] = {}
    for name, stored in _SETTINGS.items():
        sources = [os.environ.get(f"SCW_{name.upper()}"), identity.get(stored), *(one.get(name) for one in layers)]
        if value := next(filter(None, sources), None):
            settings[name] = str(value).strip().rstrip("/")
    # The SDK's validation would quote a malformed key.
    return api(Client(**settings), bypass_validation=True)


def split_id(located: str) -> tuple[str, str]:
    """The region and the bare UUID in one of the provider's IDs."""
    region, _, bare = located.rpartition("/")
    return region, bare


def status_code(error: BaseException) -> int | None:
    return error.status_code if isinstance(error, ScalewayException) else None


def bounded(call: Callable[[], T]) -> T:
    """The SDK sets no timeout, and one hung connection must not use up a gate's deadline."""
    return in_daemon_thread(call).result(_CALL_SECONDS)


def calling(observe: Callable[[], Status]) -> Poll:
    """A check that runs `observe`, and judges a failed call."""

    def check() -> Status:
        try:
            return bounded(observe)
        except ScalewayException as error:
            retry_after = error.response.headers.get("Retry-After", "")
            return scaleway_error_status(
                error.response.status_code, str(error)[:300], int(retry_after) if retry_after.isdigit() else 0
            )
        except ERRORS as error:
            # Only the class: a message about a bad header or config file would quote the key.
            seen = f"the Scaleway API gives no answer ({type(error).__name__})"
            return Waiting(seen, advice="Check this machine's network, and its Scaleway settings.")

    return check


def _config_file() -> dict[str, Any]:
    file = Path(Client.get_default_config_file_path())
    found = yaml.safe_load(file.read_bytes()) if file.is_file() else None
    return found if isinstance(found, dict) else {}


def scaleway_error_status(code: int, message: str, retry_after: float = 0) -> Status:
    cause = sentence(f"HTTP {code}: {message}")
    match code:
        case 429:
            return throttled_status("Scaleway", cause, retry_after)
        case 401:
            return Failed("Scaleway does not accept the API key", cause, "Use a key that has not expired.")
        case 403:
            return Failed("Scaleway denies the request", cause, "Give the API key that permission.")
        case 404:
            return Failed("Scaleway does not have it", cause, "If it was deleted by hand, run `pulumi refresh`.")
        case _ if code < 500:
            return Failed("the request to Scaleway is not valid", cause, "Correct the setting that it names.")
    return Waiting("the Scaleway API gives no answer", cause, "See Scaleway's status page.", retry_after)
