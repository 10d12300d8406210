"""The one table through which shared code reaches a cloud's own, which lies above it and needs an extra."""

from typing import Any

from firstup._support.extras import load

CLOUD_PARTS = {
    # Of `gates.cloud.Cloud`, by the key under which a gate's `access` has its settings.
    "eks": "firstup.aws.eks_api:Eks",
    "kapsule": "firstup.scaleway.kapsule_api:Kapsule",
    "scalewayDns": "firstup.scaleway.dns_zone:DnsZone",
    # Of `dns.backend.Backend`.
    "route53": "firstup.aws.route53:Route53",
    "scaleway": "firstup.scaleway.dns:ScalewayDns",
    # Of `addons.context.ForeignClusters`.
    "foreign-eks": "firstup.eks.context:ForeignEks",
}


def cloud_part(key: str) -> Any:
    """The class. Callers name its base as their variable's type."""
    return load(CLOUD_PARTS[key])
