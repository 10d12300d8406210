"""Gates, add-ons and a safe provider for a cluster that firstup does not own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self, Unpack

import pulumi
from pydantic import Field, model_validator

from firstup._pulumi.edges import child_of
from firstup.addons.catalog import AddonSupport
from firstup.addons.context import ClusterContext, foreign_eks
from firstup.addons.node_source import NodeSource
from firstup.addons.workload_identity_args import WorkloadIdentityArgs
from firstup.clusters.args import ClusterArgs
from firstup.clusters.base import Cluster
from firstup.errors import ConfigError
from firstup.gates.access import ClusterAccess
from firstup.gates.api import DEPLOYER_PERMISSIONS, ApiGate, PermissionArgs
from firstup.gates.nodes import NodesGate
from firstup.kube.faults import ApiFault
from firstup.kube.login import contents, kubeconfig_login
from firstup.spec import Input, Invalid, parse
from firstup.spec.values import Count, Name

if TYPE_CHECKING:
    from firstup.clusters.dicts import ExistingClusterArgsDict

_NODES = "nodes"


class ExistingClusterArgs(ClusterArgs):
    """A cluster that firstup does not own: `kind: existing`. Give either `kubeconfig` or `eks_cluster_name`.

    Example:
        ```python
        firstup.ExistingClusterArgs(eks_cluster_name="shared", addons={"cert-manager": {}})
        ```
    """

    kubeconfig: Input[str] | None = None
    """The cluster's kubeconfig, as its contents or as a file's path."""
    eks_cluster_name: Input[Name] | None = None
    """The name of an EKS cluster in the AWS provider's account and region. Unlike `kubeconfig`, this key also allows
    managed add-ons and IAM roles for pods."""
    cluster_identifier: Input[str] | None = None
    """A string that identifies the cluster to Pulumi's Kubernetes provider. A change recreates every object on that
    provider. The default is the API server's address."""
    min_nodes: Input[Count] = 1
    """How many nodes must be Ready before the cluster counts as ready."""
    workload_identities: dict[Name, WorkloadIdentityArgs] = Field(default_factory=dict)
    """AWS roles for your own service accounts on EKS, each under a name of your choice. `provider`, your own
    add-ons and Argo CD's root application wait for them."""
    permissions: Sequence[PermissionArgs] | None = None
    """The permissions that the deployer must have before the API server counts as ready. The default is `list nodes`,
    `create namespaces` and `create deployments.apps`."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[ExistingClusterArgsDict]) -> None: ...

    def addon_support(self) -> AddonSupport:
        return AddonSupport() if self.eks_cluster_name is None else foreign_eks().addon_support

    def node_sources(self) -> Sequence[NodeSource]:
        return [NodeSource(_NODES, labels=None)]

    @model_validator(mode="after")
    def _one_way_in(self) -> Self:
        if (self.kubeconfig is None) == (self.eks_cluster_name is None):
            raise Invalid("needs exactly one of `kubeconfig` and `eks_cluster_name`.")
        if self.workload_identities and self.eks_cluster_name is None:
            raise Invalid("needs `eks_cluster_name` in place of `kubeconfig`.", "workload_identities")
        return self


class ExistingCluster(Cluster):
    """Add-ons and a Kubernetes provider for a cluster that firstup does not own.

    The component waits until the API server answers and `min_nodes` nodes are Ready, and installs the add-ons that you
    list.

    Args:
        name: The component's name, which prefixes the names of its resources.
        args: The settings, as `ExistingClusterArgs` or as a dict with the same keys.
        opts: Pulumi's resource options.
        wait_for: Resources that must exist before firstup contacts the cluster. If this stack creates the cluster, pass
            its pools. firstup cannot order those pools after a before-nodes add-on, so give them that dependency
            yourself.
        **fields: Keys of `ExistingClusterArgs`, which override the same keys in `args`.

    Example:
        ```python
        firstup.ExistingCluster("shared", eks_cluster_name="shared", addons={"cert-manager": {}})
        ```
    """

    def __init__(
        self,
        name: str,
        args: "ExistingClusterArgs | ExistingClusterArgsDict | None" = None,
        opts: pulumi.ResourceOptions | None = None,
        *,
        wait_for: Sequence[pulumi.Resource] = (),
        **fields: "Unpack[ExistingClusterArgsDict]",
    ) -> None:
        args = parse(ExistingClusterArgs, args, fields, where=name)
        super().__init__("firstup:index:ExistingCluster", name, None, opts)
        reached, kubeconfig = self._reach(name, args)
        endpoint = reached.identifier
        api_gate = ApiGate(
            f"{name}-api",
            cluster=reached.access,
            permissions=DEPLOYER_PERMISSIONS if args.permissions is None else args.permissions,
            timeout=args.gate_timeout,
            opts=child_of(self, *wait_for),
        )
        context = replace(
            reached,
            access=reached.access.after([api_gate]),
            api_gate=api_gate,
            identifier=pulumi.Output.from_input(args.cluster_identifier or endpoint),
            gate_timeout=args.gate_timeout,
        )
        before_nodes = self._start_addons(context, args)
        self._add_workload_identities(args.workload_identities)
        nodes = NodesGate(
            f"{name}-nodes",
            cluster=context.access,
            count=args.min_nodes,
            timeout=args.gate_timeout,
            opts=child_of(self, *before_nodes),
        )
        self.node_pools = {}
        # No teardown gate: the cluster and its balancers outlive this stack.
        self._finish({_NODES: [nodes]}, kubeconfig=kubeconfig, endpoint=endpoint, teardown=None, outputs={})

    def _reach(self, name: str, args: ExistingClusterArgs) -> tuple[ClusterContext, pulumi.Output[str]]:
        if args.eks_cluster_name is not None:
            return foreign_eks().named(args.eks_cluster_name, name, self)
        # The text is stored, since a file may name another cluster by the time of a destroy.
        both = pulumi.Output.secret(args.kubeconfig or "").apply(lambda given: _text_and_server(given, name))
        kubeconfig, server = both[0], pulumi.Output.unsecret(both[1])
        access = ClusterAccess.from_kubeconfig(kubeconfig)
        context = ClusterContext(name=name, parent=self, access=access, kubeconfig=kubeconfig, identifier=server)
        return context, kubeconfig


def _text_and_server(kubeconfig: str, name: str) -> tuple[str, str]:
    try:
        text = contents(kubeconfig)
        return text, kubeconfig_login(text).server
    except ApiFault as fault:
        raise ConfigError.at(f"{name}.kubeconfig", f"cannot be used: {fault.detail}.") from None
