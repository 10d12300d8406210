"""The face that all clusters share, and the end of their order: add-ons, the teardown gate, the provider."""

from collections.abc import Mapping
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from firstup.access import ClusterAccess
from firstup.addons.component import Addon
from firstup.addons.plan import Step
from firstup.addons.site import Site
from firstup.clusters.args import ClusterArgs, TeardownArgs
from firstup.clusters.protection import add_protection_gate
from firstup.edges import Resources, after, child_of
from firstup.gates.teardown import add_teardown_gates


class Cluster(pulumi.ComponentResource):
    """What uses `provider`, `kubeconfig` or `endpoint` is created after the whole cluster, and deleted before it."""

    provider: k8s.Provider
    kubeconfig: pulumi.Output[str]
    endpoint: pulumi.Output[str]
    node_pools: Mapping[str, pulumi.ComponentResource]
    addons: dict[str, Addon]
    access: ClusterAccess
    """For gates on this cluster."""
    ready: list[pulumi.Resource]
    """What `provider` waits for."""
    outputs: dict[str, Any]
    """What a stack would export."""
    site: Site

    def _start_addons(self, site: Site, args: ClusterArgs) -> list[pulumi.Resource]:
        """Install the before-nodes add-ons, and give what every pool must wait for."""
        self.site, self.addons, self._steps = site, {}, args.plan()
        self._is_protected = args.deletion_protection
        self._has_nodes = any(one.runs_daemon_sets and not one.is_empty for one in args.computes())
        for step in self._steps:
            if step.recipe.phase == "before-nodes":
                self._add(step, [])
        # An external one is not installed, and a pool must not wait for it.
        return [made for addon in self.addons.values() if addon.owner != "external" for made in addon.installed]

    def _finish(
        self,
        pools: Mapping[str, Resources],
        *,
        kubeconfig: pulumi.Input[str],
        endpoint: pulumi.Input[str],
        teardown: TeardownArgs | None,
        outputs: Mapping[str, Any],
    ) -> None:
        """`pools` gives, for each of `args.computes()`, what shows that it is ready."""
        site, name = self.site, self.pulumi_resource_name
        all_pools = [*filter(None, [site.api_gate]), *(resource for ready in pools.values() for resource in ready)]
        for addon in self.addons.values():
            addon.add_gates(all_pools, daemon_sets=self._has_nodes)
        if site.is_reachable:
            # Also with no add-on: a provider that has left the program deletes the last one with stored credentials.
            _ = site.provider

        after_nodes = [step for step in self._steps if step.recipe.phase == "after-nodes"]
        for step in after_nodes:
            if not step.follows_teardown_gate:
                self._add(step, pools[step.compute.name] if step.compute else all_pools)
        # On destroy these still run while the gate waits, and so do the nodes under them.
        servants = [
            made for step in self._steps if step.precedes_teardown_gate for made in self._ready(step.recipe.name)
        ]
        running = [*all_pools, *servants]
        fence = self._teardown_gates(teardown, running) if teardown else running
        for step in after_nodes:
            if step.follows_teardown_gate:
                self._add(step, fence)

        # All pools, or a destroy would remove one beside the workloads on it.
        self.ready = [*all_pools, *fence, *(made for addon in self.addons.values() for made in addon.ready)]
        self.access = site.access.after(self.ready)
        self.kubeconfig = pulumi.Output.secret(after(kubeconfig, self.ready))
        self.endpoint = after(endpoint, self.ready)
        self.provider = k8s.Provider(
            name, kubeconfig=site.kubeconfig, cluster_identifier=site.identifier, opts=child_of(self, *self.ready)
        )
        add_protection_gate(self, self._is_protected)
        self.outputs = {"kubeconfig": self.kubeconfig, "endpoint": self.endpoint, **outputs}
        self.register_outputs(self.outputs)

    def _add(self, step: Step, wait_for: Resources) -> None:
        others = [self.addons[name] for name in sorted(step.needs)]
        # Before the nodes nothing can be ready, not even a release whose hook needs one.
        is_early = step.recipe.phase == "before-nodes"
        needed = [made for other in others for made in (other.installed if is_early else other.ready)]
        former = [pulumi.Alias(name=f"{self.pulumi_resource_name}-{step.former_name}")] if step.former_name else []
        self.addons[step.recipe.name] = Addon(
            f"{self.pulumi_resource_name}-{step.recipe.name}",
            step,
            child_of(self).merge(pulumi.ResourceOptions(aliases=former)),
            cluster=self.site,
            wait_for=[*filter(None, [self.site.api_gate]), *wait_for, *needed],
        )

    def _ready(self, addon: str) -> Resources:
        return self.addons[addon].ready

    def _teardown_gates(self, args: TeardownArgs, wait_for: Resources) -> Resources:
        site = self.site
        has_balancers = bool(site.cloud_resource) or any(step.recipe.provides == "balancers" for step in self._steps)
        # With no balancers it is idle, not left out: a gate that leaves the program is deleted, and so runs.
        return add_teardown_gates(
            self,
            control_plane=(site.cloud_resource or self) if has_balancers else None,
            identifier=site.identifier,
            kubeconfig=site.kubeconfig,
            access=site.access.data,
            asks_cluster=site.is_reachable and has_balancers,
            deletes_outside_objects=args.delete_outside_objects,
            timeout=args.timeout or site.gate_timeout,
            wait_for=wait_for,
        )
