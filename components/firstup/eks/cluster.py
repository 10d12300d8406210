"""A whole EKS cluster, in order."""

from collections.abc import Mapping
from typing import Any

import pulumi

from firstup._pulumi.edges import child_of
from firstup.aws.network import AwsNetwork
from firstup.clusters.base import Cluster
from firstup.clusters.network import with_network
from firstup.eks import kubeconfig
from firstup.eks.args import AUTO_MODE, EksClusterArgs
from firstup.eks.control_plane import EksControlPlane
from firstup.eks.control_plane_args import EksControlPlaneArgs
from firstup.eks.fargate_profile import EksFargateProfile
from firstup.eks.node_pool import EksNodePool
from firstup.spec import parse

_OUTPUTS = (
    *("cluster_name", "arn", "certificate_authority", "oidc_issuer", "cluster_security_group_id"),
    *("security_group_ids", "vpc_id", "subnet_ids", "public_subnet_ids", "node_role_arns"),
)


class EksCluster(Cluster):
    """Network, control plane, access, API gate, before-nodes add-ons, pools, nodes gates, then the other add-ons.

    Takes the fields of `EksClusterArgs`, as one object, a dict or keywords.
    """

    network: AwsNetwork
    control_plane: EksControlPlane
    node_pools: dict[str, EksNodePool]
    fargate_profiles: dict[str, EksFargateProfile]

    # These wait for the control plane alone, so that roles and rules built on them are made beside the pools.
    cluster_name: pulumi.Output[str]
    arn: pulumi.Output[str]
    certificate_authority: pulumi.Output[str]
    oidc_issuer: pulumi.Output[str]
    cluster_security_group_id: pulumi.Output[str]
    security_group_ids: pulumi.Output[list[str]]
    vpc_id: pulumi.Output[str]
    subnet_ids: pulumi.Output[list[str]]
    public_subnet_ids: pulumi.Output[list[str]]
    node_role_arns: dict[str, pulumi.Output[str]]

    def __init__(
        self,
        name: str,
        args: EksClusterArgs | Mapping[str, Any] | None = None,
        opts: pulumi.ResourceOptions | None = None,
        **fields: Any,
    ) -> None:
        fields, network = with_network(fields, AwsNetwork)
        args = parse(EksClusterArgs, args, fields, where=name)
        if args.endpoint.reachable:
            kubeconfig.require_command(args.kubeconfig, name)
        super().__init__("firstup:eks:Cluster", name, None, opts)

        self.network = network or AwsNetwork(name, args.network, child_of(self), tags=args.tags, in_cluster=True)
        own_fields = {
            key: getattr(args, key) for key in args.model_fields_set & EksControlPlaneArgs.model_fields.keys()
        }
        self.control_plane = plane = EksControlPlane(
            name, None, child_of(self), **{**own_fields, "network": self.network}
        )

        # Nodes never turn Ready without a CNI, and a group's create waits for Ready.
        before_nodes = self._start_addons(plane.context, args)
        self.node_pools = {
            key: EksNodePool(f"{name}-{key}", pool, child_of(self), cluster=plane, wait_for=before_nodes)
            for key, pool in args.node_pools.items()
        }
        self.fargate_profiles = {
            key: EksFargateProfile(f"{name}-{key}", profile, child_of(self), cluster=plane)
            for key, profile in args.fargate_profiles.items()
        }
        pools = {key: pool.ready for key, pool in self.node_pools.items()}
        pools |= {key: profile.ready for key, profile in self.fargate_profiles.items()}
        self._finish(
            {**pools, AUTO_MODE: plane.ready},
            kubeconfig=plane.kubeconfig,
            endpoint=plane.cluster.endpoint,
            teardown=args.teardown,
            outputs=self._describe(args),
        )

    def _describe(self, args: EksClusterArgs) -> dict[str, Any]:
        cluster, network = self.control_plane.cluster, self.network
        own_group = cluster.vpc_config.cluster_security_group_id
        groups = pulumi.Output.all(own_group, args.security_group_ids or [])
        self.cluster_name, self.arn = cluster.name, cluster.arn
        self.certificate_authority = cluster.certificate_authority.data
        self.oidc_issuer = cluster.identities[0].oidcs[0].issuer
        self.cluster_security_group_id = own_group
        self.security_group_ids = groups.apply(lambda both: [both[0], *both[1]])
        self.vpc_id, self.subnet_ids = network.vpc_id, network.subnet_ids
        self.public_subnet_ids = network.public_subnet_ids
        self.node_role_arns = {key: pool.role.arn for key, pool in self.node_pools.items()}
        outputs = {key: getattr(self, key) for key in _OUTPUTS}
        return outputs | ({"oidc_provider_arn": self.control_plane.oidc_provider_arn} if args.oidc_provider else {})
