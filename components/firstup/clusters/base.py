"""The interface that all clusters share, and the end of their order: add-ons, the teardown gate, the provider."""

from collections.abc import Mapping
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from firstup._pulumi.edges import Resources, after, child_of
from firstup.addons.component import Addon
from firstup.addons.context import ClusterContext
from firstup.addons.plan import PlannedAddon
from firstup.addons.workload_identity_args import WorkloadIdentityArgs
from firstup.clusters.args import ClusterArgs, TeardownArgs
from firstup.clusters.protection import add_protection_gate
from firstup.clusters.teardown.edges import add_teardown_gates
from firstup.gates.access import ClusterAccess


class Cluster(pulumi.ComponentResource):
    """The base class of `EksCluster`, `KapsuleCluster`, `KubeadmCluster` and `ExistingCluster`.

    A resource that uses `provider`, `kubeconfig` or `endpoint` is created after the whole cluster is ready, and is
    deleted before any part of the cluster.

    Example:
        ```python
        def add_namespace(cluster: firstup.Cluster) -> None:
            k8s.core.v1.Namespace("web", opts=pulumi.ResourceOptions(provider=cluster.provider))
        ```
    """

    provider: k8s.Provider
    """A Kubernetes provider that waits for every pool and add-on."""
    kubeconfig: pulumi.Output[str]
    """The cluster's kubeconfig, as a secret."""
    endpoint: pulumi.Output[str]
    """The API server's URL."""
    node_pools: Mapping[str, pulumi.ComponentResource]
    """The cluster's node pools, by name."""
    addons: dict[str, Addon]
    """The cluster's add-ons, by name."""
    workload_identities: dict[str, Any]
    """The `WorkloadIdentity` components that an EKS cluster's description lists, by name."""
    access: ClusterAccess
    """The address and credentials with which gates reach this cluster."""
    ready: list[pulumi.Resource]
    """The resources that `provider` waits for, to use in `depends_on`."""
    outputs: dict[str, Any]
    """The values that a stack would export, by name."""
    context: ClusterContext
    """Internal: what add-ons and pools need to know about the cluster."""

    def _start_addons(self, context: ClusterContext, args: ClusterArgs) -> list[pulumi.Resource]:
        """Install the before-nodes add-ons, and give what every pool must wait for."""
        self.context, self.addons, self._order = context, {}, args.plan()
        self.workload_identities = {}
        self._is_protected = args.deletion_protection
        self._has_nodes = any(one.runs_daemon_sets and not one.is_empty for one in args.node_sources())
        for planned in self._order:
            if planned.addon.phase == "before-nodes":
                self._add(planned, [])
        # An external one is not installed, and a pool must not wait for it.
        early = [one for one in self.addons.values() if one.owner != "external"]
        self._before_nodes = [made for one in early for made in one.installed]
        return [made for one in early for made in one.accepted]

    def _add_workload_identities(self, described: Mapping[str, WorkloadIdentityArgs]) -> None:
        opts = child_of(self, *self._before_nodes)
        self.workload_identities = {
            key: self.context.add_workload_identity(f"{self.pulumi_resource_name}-{key}", one, opts)
            for key, one in described.items()
        }

    def _finish(
        self,
        pools: Mapping[str, Resources],
        *,
        kubeconfig: pulumi.Input[str],
        endpoint: pulumi.Input[str],
        teardown: TeardownArgs | None,
        outputs: Mapping[str, Any],
    ) -> None:
        """`pools` gives, for each of `args.node_sources()`, what shows that it is ready."""
        context, name = self.context, self.pulumi_resource_name
        all_pools = [*filter(None, [context.api_gate]), *(resource for ready in pools.values() for resource in ready)]
        for addon in self.addons.values():
            addon.add_gates(all_pools, daemon_sets=self._has_nodes)
        if context.is_reachable:
            # Also with no add-on: a provider that has left the program deletes the last one with stored credentials.
            _ = context.provider

        after_nodes = [planned for planned in self._order if planned.addon.phase == "after-nodes"]
        for planned in after_nodes:
            if not planned.follows_teardown_gate:
                # A source that an add-on declares is among this one's needs.
                self._add(planned, pools.get(planned.node_source.name, ()) if planned.node_source else all_pools)
        # On destroy these still run while the gate waits, and so do the nodes under them.
        cleanup_controllers = [
            made
            for planned in self._order
            if planned.precedes_teardown_gate
            for made in self._ready(planned.addon.name)
        ]
        running = [*all_pools, *cleanup_controllers]
        teardown_gates = self._teardown_gates(teardown, running) if teardown else running
        for planned in after_nodes:
            if planned.follows_teardown_gate:
                self._add(planned, teardown_gates)

        def everything() -> list[pulumi.Resource]:
            """All pools, or a destroy would remove one beside the workloads on it."""
            parts = [*self.addons.values(), *self.workload_identities.values()]
            return [*all_pools, *teardown_gates, *(made for part in parts for made in part.ready)]

        for planned in after_nodes:
            if planned.addon.entry.follows_up_last:
                self.addons[planned.addon.name].follow_up(everything())
        self.ready = everything()
        self.access = context.access.after(self.ready)
        self.kubeconfig = pulumi.Output.secret(after(kubeconfig, self.ready))
        self.endpoint = after(endpoint, self.ready)
        self.provider = k8s.Provider(
            name, kubeconfig=context.kubeconfig, cluster_identifier=context.identifier, opts=child_of(self, *self.ready)
        )
        add_protection_gate(self, self._is_protected)
        self.outputs = {"kubeconfig": self.kubeconfig, "endpoint": self.endpoint, **outputs}
        self.outputs |= {
            f"{key}_{part}": value for key, one in self.addons.items() for part, value in one.outputs.items()
        }
        if self.workload_identities:
            self.outputs["workload_role_arns"] = {key: one.role.arn for key, one in self.workload_identities.items()}
        self.register_outputs(self.outputs)

    def _add(self, planned: PlannedAddon, wait_for: Resources) -> None:
        others = [self.addons[name] for name in sorted(planned.needs)]
        # Before the nodes nothing can be ready, not even a release whose hook needs one.
        is_early = planned.addon.phase == "before-nodes"
        needed = [made for other in others for made in (other.installed if is_early else other.ready)]
        if planned.addon.entry.starts_nodes:
            needed += self._before_nodes  # Its nodes need them, and a Fargate profile does not wait for them.
        if not (is_early or planned.addon.is_known):
            needed += [made for identity in self.workload_identities.values() for made in identity.ready]
        former = (
            [pulumi.Alias(name=f"{self.pulumi_resource_name}-{planned.former_name}")] if planned.former_name else []
        )
        self.addons[planned.addon.name] = Addon(
            f"{self.pulumi_resource_name}-{planned.addon.name}",
            planned,
            child_of(self).merge(pulumi.ResourceOptions(aliases=former)),
            cluster=self.context,
            wait_for=[*filter(None, [self.context.api_gate]), *wait_for, *needed],
        )

    def _ready(self, name: str) -> Resources:
        return self.addons[name].ready

    def _teardown_gates(self, args: TeardownArgs, wait_for: Resources) -> Resources:
        context = self.context
        has_balancers = bool(context.cloud_resource) or any(
            planned.addon.provides == "balancers" for planned in self._order
        )
        # With no balancers it is idle, not left out: a gate that leaves the program is deleted, and so runs.
        return add_teardown_gates(
            self,
            control_plane=(context.cloud_resource or self) if has_balancers else None,
            identifier=context.identifier,
            kubeconfig=context.kubeconfig,
            access=context.access.data,
            asks_cluster=context.is_reachable and has_balancers,
            deletes_outside_objects=args.delete_outside_objects,
            own_node_pools=[
                source.name.partition("/")[2]
                for planned in self._order
                if planned.addon.entry.starts_nodes and planned.addon.owner == "firstup"
                for source in planned.addon.node_sources
            ],
            timeout=args.timeout or context.gate_timeout,
            wait_for=wait_for,
        )
