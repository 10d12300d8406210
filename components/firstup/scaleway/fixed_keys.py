"""The keys that say where in Scaleway a network or a cluster is, which cannot change once it exists."""

import os

import pulumi

from firstup._pulumi.provider_settings import settings_of
from firstup.gates.edits import Move
from firstup.gates.guard import Fixed
from firstup.scaleway.network_args import ScalewayNetworkArgs

NETWORK_LOSS = "replace the private network and the control plane on it, and lose all that is in the cluster"


def chosen_once(value: pulumi.Input[str] | None, default: pulumi.Input[str | None] = None) -> Fixed:
    """Stating it for the first time may match what Scaleway chose."""
    return Fixed(value, default=default, leaves=["add"], ignores={"remove": "Scaleway keeps it. Put it back."})


def place_keys(
    resource: pulumi.Resource, region: pulumi.Input[str] | None, project_id: pulumi.Input[str] | None
) -> dict[str, Fixed]:
    settings = pulumi.Output.unsecret(settings_of(resource, "scaleway", ["region"]))
    providers = settings.apply(lambda known: os.environ.get("SCW_DEFAULT_REGION") or known.get("region"))
    # A provider's project is often a secret, so only the environment's is recorded.
    project = os.environ.get("SCW_DEFAULT_PROJECT_ID")
    return {"region": chosen_once(region, providers), "project_id": chosen_once(_bare(project_id), project)}


def network_keys(args: ScalewayNetworkArgs) -> dict[str, Fixed]:
    keys = {"private_network_id": Fixed(_bare(args.private_network_id), default="a new network")}
    if args.private_network_id is None:
        keys |= {"cidr": chosen_once(args.cidr), "vpc_id": chosen_once(_bare(args.vpc_id))}
    if args.gateway and args.gateway.enabled:
        stays: dict[Move, str] = {"remove": "the gateway stays in its zone. Put it back, or name another zone."}
        keys["gateway.zone"] = Fixed(args.gateway.zone, allows=["add", "change"], ignores=stays)
    return keys


def _bare(located: pulumi.Input[str] | None) -> pulumi.Output[str] | None:
    """An ID means the same with and without its region."""
    return None if located is None else pulumi.Output.from_input(located).apply(lambda text: text.rpartition("/")[2])
