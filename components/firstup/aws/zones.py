"""The availability zones of a region."""

from collections.abc import Sequence

import pulumi
import pulumi_aws as aws

from firstup._pulumi.has_engine import has_engine
from firstup.errors import ConfigError

ZONES_WITHOUT_EKS = ("use1-az3", "usw1-az2", "cac1-az3")
"""By ID, since each account has its own names for them."""


def zone_names(resource: pulumi.Resource, *, only_with_eks: bool) -> pulumi.Output[Sequence[str]]:
    return aws.get_availability_zones_output(
        exclude_zone_ids=ZONES_WITHOUT_EKS if only_with_eks else None,
        # Leaves out Local and Wavelength Zones.
        filters=[{"name": "opt-in-status", "values": ["opt-in-not-required"]}],
        opts=pulumi.InvokeOptions(parent=resource),
    ).names


def require_zones_with_eks(zones: Sequence[pulumi.Input[str]], resource: pulumi.Resource, where: str) -> None:
    def check(wanted: Sequence[str], existing: Sequence[str], served: Sequence[str]) -> None:
        for zone in wanted:
            # A unit test's mocks need not know the region's zones.
            if zone not in served and (zone in existing or has_engine()):
                cause = "where EKS runs no control plane" if zone in existing else "which is not in this region"
                raise ConfigError.at(where, f"has {zone}, {cause}. Choose among: {', '.join(sorted(served))}.")

    names = (zone_names(resource, only_with_eks=only) for only in (False, True))
    pulumi.Output.all(list(zones), *names).apply(lambda known: check(*known))
