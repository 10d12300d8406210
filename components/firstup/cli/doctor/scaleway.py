"""Whether Scaleway accepts the stack's key, and which versions Kapsule offers."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime

from scaleway.domain.v2beta1 import DomainV2Beta1API
from scaleway.k8s.v1 import K8SV1API

from firstup._support.status import Failed, Ready, Status
from firstup.cli.doctor.config import Settings
from firstup.cli.doctor.finding import Finding
from firstup.cli.doctor.versions import TOPIC, OfferedVersion, judge_version
from firstup.scaleway.identity import identity_of
from firstup.scaleway.session import ERRORS, bounded, calling, connect

_TOPIC = "credentials"
_NO_KEY = Failed("there is no Scaleway API key", advice="Set SCW_ACCESS_KEY and SCW_SECRET_KEY, or run `scw init`.")


def check_credentials(settings: Settings, *, for_clusters: bool) -> Iterator[Finding]:
    """A key for DNS alone may have no right to see clusters."""
    identity = settings.identity(identity_of)

    def observe() -> Status:
        clusters = connect(K8SV1API, identity)
        if not clusters.client.secret_key:
            return _NO_KEY
        if for_clusters:
            clusters.list_clusters(region=_region(settings), page_size=1)
        else:
            connect(DomainV2Beta1API, identity).list_dns_zones(domain="", page_size=1)
        return Ready(f"Scaleway accepts the key for {'Kubernetes' if for_clusters else 'DNS'}")

    yield Finding.of(_TOPIC, calling(observe)())


def check_version(settings: Settings, version: str, *, is_deployed: bool) -> Finding:
    api, now = connect(K8SV1API, settings.identity(identity_of)), datetime.now(UTC)
    try:
        listed = bounded(lambda: api.list_versions(region=_region(settings))).versions
    except ERRORS as error:
        return Finding("warning", TOPIC, f"not checked: Scaleway did not list its versions ({type(error).__name__}).")
    # A deprecated version is still listed, and no longer created.
    offered = [
        OfferedVersion(one.name, not one.deprecated_at or one.deprecated_at > now, support_ends=one.deprecated_at)
        for one in listed
    ]
    return judge_version("Kapsule", version, offered, is_deployed=is_deployed)


def _region(settings: Settings) -> str:
    return os.environ.get("SCW_DEFAULT_REGION") or settings.values.get("scaleway:region", "fr-par")
