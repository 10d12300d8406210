"""external-dns, which keeps DNS records for Services and Ingresses."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pulumi

from firstup.addons.catalog import CatalogEntry, Data, OnEks
from firstup.addons.statements import Statement, allow

if TYPE_CHECKING:
    from firstup.addons.resolved import ResolvedAddon

_READ_VALUES = ("provider", "domainFilters", "extraArgs", "txtPrefix")
_RECORD_TYPE = "%{record_type}"


def _role(addon: "ResolvedAddon", eks: OnEks) -> pulumi.Output[list[Statement]]:
    def pick(values: Data) -> Data:
        return {key: values[key] for key in _READ_VALUES if key in values}

    def mention_missing_filters(values: Data) -> None:
        if _uses_route53(values) and not any(_filters(values)):
            fix = "List its domains under addons.external-dns.values.domainFilters, or give it `identity.statements`."
            eks.warn(f"external-dns may change no DNS record, because it names no domain. {fix}")

    # Picked out early where possible, so that the role neither waits for the other values nor turns secret.
    given: Any = addon.args.values or {}
    picked = pulumi.Output.from_input(pick(given) if isinstance(given, dict) else given.apply(pick))
    picked.apply(mention_missing_filters)
    return pulumi.Output.all(eks.partition, picked).apply(lambda both: _statements(*both))


def _statements(partition: str, values: Data) -> list[Statement]:
    """It may change only the domains and zones that its filters name."""
    if not _uses_route53(values):
        return [allow("sts", "GetCallerIdentity")]  # A policy needs a statement, and everyone may do this.
    domains, zone_ids = _filters(values)
    if not (domains or zone_ids):
        return [allow("route53", "ListHostedZones")]
    zones = [f"arn:{partition}:route53:::hostedzone/{zone}" for zone in zone_ids or ["*"]]
    prefix = next(iter(_flags(values, "txt-prefix")), None) or str(values.get("txtPrefix") or "")
    names = [name for domain in domains for name in _record_names(domain, prefix.lower())]
    within = {"ForAllValues:StringLike": {"route53:ChangeResourceRecordSetsNormalizedRecordNames": names}}
    return [
        allow("route53", "ListHostedZones"),
        allow("route53", "ListResourceRecordSets ListTagsForResources", zones),
        allow("route53", "ChangeResourceRecordSets", zones, **(within if names else {})),
    ]


def _uses_route53(values: Data) -> bool:
    provider = values.get("provider")
    return ((provider.get("name") if isinstance(provider, Mapping) else provider) or "aws") == "aws"


def _filters(values: Data) -> tuple[list[str], list[str]]:
    """The domains and the zones' IDs that external-dns is limited to, less any that IAM would read as a pattern."""
    listed = values.get("domainFilters")
    given = [*(listed if isinstance(listed, list) else ()), *_flags(values, "domain-filter")]
    domains = [str(domain).strip().removesuffix(".").lower() for domain in given]
    zone_ids = [zone.rpartition("/")[2] for zone in _flags(values, "zone-id-filter")]
    return [one for one in domains if re.fullmatch(r"[\w.-]+", one)], [one for one in zone_ids if one.isalnum()]


def _flags(values: Data, flag: str) -> list[str]:
    """The chart takes `extraArgs` as a list or as a mapping."""
    given = values.get("extraArgs")
    if isinstance(given, Mapping):
        found = given.get(flag) or []
        return list(map(str, found if isinstance(found, list) else [found]))
    words = map(str, given if isinstance(given, list) else ())
    return [word.removeprefix(f"--{flag}=") for word in words if word.startswith(f"--{flag}=")]


def _record_names(domain: str, prefix: str) -> list[str]:
    if domain.startswith("."):
        return [f"*{domain}"]
    # It records who owns a domain's own name beside that name, as in `cname-shop.example.com`.
    template = prefix if _RECORD_TYPE in prefix else f"{prefix}{_RECORD_TYPE}-"
    owners = [template.replace(_RECORD_TYPE, kind) + domain for kind in ("a", "aaaa", "cname")]
    # Beside `example.com` there are only other domains.
    return [domain, f"*.{domain}", *(owners if domain.count(".") > 1 else ())]


ENTRY = CatalogEntry(
    namespace="external-dns",
    repository="https://kubernetes-sigs.github.io/external-dns",
    version="1.21.1",
    takes_full_name=True,
    ready=({"deployment": "external-dns"},),
    serves_teardown=True,
    eks_values=lambda _, eks: {
        "provider": {"name": "aws"},
        "txtOwnerId": eks.name,
        "env": [{"name": "AWS_DEFAULT_REGION", "value": eks.region}],
    },
    aws_statements=_role,
)
