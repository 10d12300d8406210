"""A Kapsule control plane, with its network and its allow-list."""

from typing import TYPE_CHECKING, Any, Unpack

import pulumi
import pulumiverse_scaleway as scw

from firstup._pulumi.edges import child_of
from firstup.clusters.network import with_network
from firstup.clusters.rolling import update_timeouts
from firstup.gates.guard import ANY, DataLossGuard, Fixed
from firstup.gates.version import kubernetes_version_gate
from firstup.kapsule.control_plane_args import DEFAULT_RANGES, KapsuleControlPlaneArgs, KapsuleMaintenanceWindowArgs
from firstup.kapsule.warnings import control_plane_warnings, warn
from firstup.scaleway.fixed_keys import chosen_once, place_keys
from firstup.scaleway.identity import stack_region
from firstup.scaleway.network import ScalewayNetwork
from firstup.spec import parse
from firstup.spec.messages import reported_at

if TYPE_CHECKING:
    from firstup.kapsule.dicts import KapsuleControlPlaneArgsDict, KapsuleControlPlaneFields

_OPEN: Any = [{"ip": "0.0.0.0/0"}]
# Scaleway's documented defaults. Left out, the provider sends zeros: no grace period, and no regard for local storage.
_AUTOSCALER: Any = {
    "max_graceful_termination_sec": 600,
    "skip_nodes_with_local_storage": True,
    "expendable_pods_priority_cutoff": -10,
}


def require_stack_region(args: KapsuleControlPlaneArgs, opts: pulumi.ResourceOptions | None, where: str) -> None:
    """Refuse a zone outside the default provider's region, which Scaleway would do only once the cluster exists."""
    if args.region is None and not (opts and (opts.parent or opts.provider or opts.providers)):
        with reported_at(where):
            args.require_one_region(stack_region())


class KapsuleControlPlane(pulumi.ComponentResource):
    """A Kapsule control plane with its network and the allow-list of its API server.

    The control plane has no kubeconfig, because its API server has no DNS name until the cluster has a pool.
    `KapsuleApi` gives the kubeconfig after that.

    Args:
        name: The component's name, which prefixes the names of its resources.
        args: The settings, as `KapsuleControlPlaneArgs` or as a dict with the same keys.
        opts: Pulumi's resource options.
        most_nodes: The most nodes that all pools may have together, which sets how long an upgrade may take.
        **fields: Keys of `KapsuleControlPlaneArgs`, which override the same keys in `args`. Here `network` also takes a
            `ScalewayNetwork`.

    Example:
        ```python
        plane = firstup.KapsuleControlPlane("shop", version="1.36")
        firstup.KapsuleNodePool("system", cluster=plane, size=2)
        ```
    """

    args: KapsuleControlPlaneArgs
    """The control plane's validated settings."""
    cluster: scw.kubernetes.Cluster
    """The Scaleway provider's cluster resource."""
    network: ScalewayNetwork
    """The control plane's network."""
    ready: list[pulumi.Resource]
    """The resources that pools wait for."""

    def __init__(
        self,
        name: str,
        args: "KapsuleControlPlaneArgs | KapsuleControlPlaneArgsDict | None" = None,
        opts: pulumi.ResourceOptions | None = None,
        *,
        most_nodes: int | None = None,
        **fields: "Unpack[KapsuleControlPlaneFields]",
    ) -> None:
        given, network = with_network(fields, ScalewayNetwork)
        self.args = args = parse(KapsuleControlPlaneArgs, args, given, where=name)
        require_stack_region(args, opts, name)
        super().__init__("firstup:kapsule:ControlPlane", name, None, opts)
        self.network = network or ScalewayNetwork(
            name,
            args.network,
            child_of(self),
            region=args.region,
            project_id=args.project_id,
            tags=args.tags,
            in_cluster=True,
            wait_until_empty=args.delete_additional_resources,
        )
        warn(self, control_plane_warnings(args, most_nodes))
        guard = DataLossGuard(name, self, self._fixed_keys())
        # An upgrade waits until every node is drained and replaced, for which the provider allows 15 minutes.
        timeouts = update_timeouts(most_nodes)
        opts = pulumi.ResourceOptions(parent=self, depends_on=[self.network.guard.gate], custom_timeouts=timeouts)
        self.cluster = self._cluster(name, guard.holding(opts))
        # The network's comes first, so that it is the one to say why its replacement is refused.
        network_backstop = self.network.guard.backstop or self.network.guard.arm(self, after=[self.cluster])
        backstop = guard.arm(self, [self.cluster], after=[network_backstop])
        # After the cluster, so that a version which Scaleway refused is never recorded.
        kubernetes_version_gate(name, args.version, child_of(self, self.cluster))
        # Before the pools, so that the API is never open to all; on destroy the list outlives them.
        self.ready = [self.cluster, self._allow_list(name), backstop]
        self.register_outputs({"clusterId": self.cluster.id})

    def _fixed_keys(self) -> dict[str, Fixed]:
        args = self.args
        return {
            "cni": Fixed(args.cni),
            # Scaleway offers a lower type in place only once the commitment to the present one has ended.
            "type": Fixed(args.type, leaves=ANY),
            **{key: chosen_once(getattr(args, key), default) for key, default in DEFAULT_RANGES.items()},
            **place_keys(self, args.region, args.project_id),
        }

    def _cluster(self, name: str, opts: pulumi.ResourceOptions) -> scw.kubernetes.Cluster:
        args = self.args
        window = args.maintenance_window or KapsuleMaintenanceWindowArgs()
        auto_upgrade: Any = {
            # The provider takes a minor version only with this on, and a patch release only with it off.
            "enable": pulumi.Output.from_input(args.version).apply(lambda version: version.count(".") == 1),
            "maintenance_window_day": window.day,
            "maintenance_window_start_hour": window.start_hour,
        }
        return scw.kubernetes.Cluster(
            name,
            name=args.cluster_name,
            type=args.type,
            version=args.version,
            auto_upgrade=auto_upgrade,
            autoscaler_config=_AUTOSCALER,
            cni=args.cni,
            private_network_id=self.network.private_network_id,
            pod_cidr=args.pod_cidr,
            service_cidr=args.service_cidr,
            delete_additional_resources=args.delete_additional_resources,
            feature_gates=args.feature_gates,
            admission_plugins=args.admission_plugins,
            region=args.region,
            project_id=args.project_id,
            tags=args.tags,
            opts=opts,
        )

    def _allow_list(self, name: str) -> pulumi.Resource:
        """Made even when it is open: a dropped one would go only after the API gate, which it might be locking out."""
        endpoint, gateway = self.args.endpoint, self.network.gateway_address

        def rules(known: list[Any]) -> list[Any]:
            ranges = dict.fromkeys([*known[0], *([f"{known[1]}/32"] if known[1] else [])])
            return [*({"ip": cidr} for cidr in ranges), *([{"scaleway_ranges": True}] * endpoint.allow_scaleway)]

        acl_rules = _OPEN if endpoint.allow is None else pulumi.Output.all(endpoint.allow, gateway).apply(rules)
        # The provider refuses a cluster outside the list's region, which would be the provider's.
        return scw.kubernetes.Acl(
            name, cluster_id=self.cluster.id, region=self.args.region, acl_rules=acl_rules, opts=child_of(self)
        )
