"""botocore clients of the sandbox's own API, for the plugin and for one service that calls another."""

import threading
from functools import cache
from typing import Any

import botocore.session
from botocore.config import Config

from firstup_sandbox.accounts import Credentials
from firstup_sandbox.core import faults
from firstup_sandbox.layout import AWS_URL

_SESSION = botocore.session.Session()
_LOCK = threading.Lock()  # Clients are thread-safe; making one is not.
_CONFIG = Config(max_pool_connections=64, retries={"total_max_attempts": 1}, read_timeout=300)


@cache
def client(service: str, region: str, credentials: Credentials) -> Any:
    with _LOCK:
        made = _SESSION.create_client(
            service,
            region,
            endpoint_url=AWS_URL,
            aws_access_key_id=credentials.access_key,
            aws_secret_access_key=credentials.secret_key,
            aws_session_token=credentials.token,
            config=_CONFIG,
        )
    made.meta.events.register_first("needs-retry", _pause_before_retry)  # type: ignore[arg-type]
    return made


def _pause_before_retry(response: Any, attempts: int, **_: object) -> float | None:
    """botocore's own pauses are in real seconds, which are minutes here."""
    status, code = (response[0].status_code, response[1].get("Error", {}).get("Code", "")) if response else (503, "")
    is_passing = status in (429, 503) or code.startswith("Throttling")
    return faults.RETRY_REAL_SECONDS if is_passing and attempts < faults.ATTEMPTS else None


@cache
def service_model(service: str) -> Any:
    with _LOCK:
        return _SESSION.get_service_model(service)
