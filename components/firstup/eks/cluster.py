"""A whole EKS cluster, in order."""

from typing import TYPE_CHECKING, Any, Unpack

import pulumi

from firstup._pulumi.edges import child_of
from firstup.addons.component import Addon
from firstup.aws.network import AwsNetwork
from firstup.clusters.base import Cluster
from firstup.clusters.network import with_network
from firstup.eks import kubeconfig
from firstup.eks.args import AUTO_MODE, OTHER_NODES, EksClusterArgs
from firstup.eks.control_plane import EksControlPlane
from firstup.eks.control_plane_args import EksControlPlaneArgs
from firstup.eks.fargate_profile import EksFargateProfile
from firstup.eks.node_pool import EksNodePool
from firstup.eks.own_network import make_network
from firstup.spec import parse

if TYPE_CHECKING:
    from firstup.eks.dicts import EksClusterArgsDict, EksClusterFields

_OUTPUTS = (
    *("cluster_name", "arn", "certificate_authority", "oidc_issuer", "cluster_security_group_id"),
    *("security_group_ids", "vpc_id", "subnet_ids", "public_subnet_ids", "node_role_arns"),
)


class EksCluster(Cluster):
    """An Amazon EKS cluster with its network, node pools and add-ons.

    The component creates the network, the control plane and the access entries, and waits for the API server. It then
    installs the add-ons that nodes need, creates the pools, waits for Ready nodes, and installs the other add-ons.

    Outputs such as `arn`, `oidc_issuer` and `vpc_id` wait only for the resource that they describe, so that roles and
    rules built on them are created while the pools come up.

    Args:
        name: The component's name, which prefixes the names of its resources.
        args: The settings, as `EksClusterArgs` or as a dict with the same keys.
        opts: Pulumi's resource options.
        **fields: Keys of `EksClusterArgs`, which override the same keys in `args`. Here `network` also takes an
            `AwsNetwork`.

    Example:
        ```python
        cluster = firstup.EksCluster("shop", version="1.36", node_pools={"system": {"size": 2}})
        k8s.core.v1.Namespace("web", opts=pulumi.ResourceOptions(provider=cluster.provider))
        ```
    """

    network: AwsNetwork
    """The cluster's network."""
    control_plane: EksControlPlane
    """The cluster's control plane."""
    node_pools: dict[str, EksNodePool]
    """The cluster's node pools, by name."""
    fargate_profiles: dict[str, EksFargateProfile]
    """The cluster's Fargate profiles, by name."""

    cluster_name: pulumi.Output[str]
    """The cluster's name in AWS."""
    arn: pulumi.Output[str]
    """The cluster's ARN."""
    certificate_authority: pulumi.Output[str]
    """The API server's certificate authority, in base64."""
    oidc_issuer: pulumi.Output[str]
    """The URL of the cluster's OIDC issuer."""
    cluster_security_group_id: pulumi.Output[str]
    """The ID of the security group that EKS creates for the cluster."""
    security_group_ids: pulumi.Output[list[str]]
    """The ID of the cluster's own security group, followed by the IDs that you gave as `security_group_ids`."""
    vpc_id: pulumi.Output[str]
    """The ID of the cluster's VPC."""
    subnet_ids: pulumi.Output[list[str]]
    """The IDs of the nodes' subnets."""
    public_subnet_ids: pulumi.Output[list[str]]
    """The IDs of the public subnets."""
    node_role_arns: dict[str, pulumi.Output[str]]
    """The ARN of each pool's node role, by the pool's name."""

    def __init__(
        self,
        name: str,
        args: "EksClusterArgs | EksClusterArgsDict | None" = None,
        opts: pulumi.ResourceOptions | None = None,
        **fields: "Unpack[EksClusterFields]",
    ) -> None:
        given, network = with_network(fields, AwsNetwork)
        args = parse(EksClusterArgs, args, given, where=name)
        if args.endpoint.reachable:
            kubeconfig.require_command(args.kubeconfig, name)
        super().__init__("firstup:eks:Cluster", name, None, opts)

        self.network = network or make_network(name, self, args, [planned.addon for planned in args.plan()])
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
        # A group may have started before those add-ons were done. What runs on it must still go before they do.
        pools = {key: [*pool.ready, *self._before_nodes] for key, pool in self.node_pools.items()}
        pools |= {key: profile.ready for key, profile in self.fargate_profiles.items()}
        self._add_workload_identities(args.workload_identities)
        self._finish(
            {**pools, AUTO_MODE: [*plane.ready, *self._auto_node_class(args)], OTHER_NODES: plane.ready},
            kubeconfig=plane.kubeconfig,
            endpoint=plane.cluster.endpoint,
            teardown=args.teardown,
            outputs=self._describe(args),
        )

    def _auto_node_class(self, args: EksClusterArgs) -> list[pulumi.Resource]:
        """EKS makes one only for its built-in pools, and a stack's config cannot name the role or the subnets."""
        plane = self.control_plane
        if not (plane.auto_node_role and args.has_own_auto_pools and args.endpoint.reachable):
            return []
        spec = {
            "role": plane.auto_node_role.name,
            "subnetSelectorTerms": self.network.subnet_ids.apply(lambda ids: [{"id": one} for one in ids]),
            "securityGroupSelectorTerms": [{"id": plane.cluster.vpc_config.cluster_security_group_id}],
        }
        item = {
            "apiVersion": "eks.amazonaws.com/v1",
            "kind": "NodeClass",
            "metadata": {"name": "firstup"},
            "spec": spec,
        }
        name = f"{self.pulumi_resource_name}-auto-node-class"
        # In that phase it goes with the cluster, as Auto Mode's nodes do.
        return Addon(name, opts=child_of(self), cluster=plane, manifests=[item], phase="before-nodes").ready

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
