"""A whole kubeadm cluster, in order."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

import pulumi

from firstup._pulumi.edges import child_of
from firstup._pulumi.secret_tags import guarding_tags
from firstup.clusters.base import Cluster
from firstup.gates.access import ClusterAccess
from firstup.gates.api import ApiGate
from firstup.gates.nodes import NodesGate
from firstup.gates.version import kubernetes_version_gate
from firstup.kubeadm.args import CONTROLLERS, KubeadmClusterArgs
from firstup.kubeadm.bootstrap import Bootstrap, KubeadmNodePool
from firstup.kubeadm.built_in import CATALOG
from firstup.kubeadm.config import POOL_LABEL
from firstup.kubeadm.context import KubeadmContext
from firstup.kubeadm.ec2 import ec2_machines
from firstup.kubeadm.endpoint import Endpoint
from firstup.kubeadm.machines import Machines, existing_machines
from firstup.spec import parse

if TYPE_CHECKING:
    from firstup.kubeadm.dicts import KubeadmClusterArgsDict, KubeadmClusterFields


class KubeadmCluster(Cluster):
    """A self-hosted cluster that kubeadm sets up over SSH, on new EC2 instances or on existing hosts.

    The component creates the hosts, the load balancer and the DNS records. It then runs `kubeadm init`, installs
    kube-proxy and the CNI, joins the other hosts, waits for Ready nodes, and installs the add-ons.

    Args:
        name: The component's name, which prefixes the names of its resources.
        args: The settings, as `KubeadmClusterArgs` or as a dict with the same keys.
        opts: Pulumi's resource options.
        **fields: Keys of `KubeadmClusterArgs`, which override the same keys in `args`.

    Example:
        ```python
        firstup.KubeadmCluster("lab", version="1.34.3", controllers=3, node_pools={"workers": {"size": 2}})
        ```
    """

    controllers: KubeadmNodePool
    """The pool of control plane nodes."""
    node_pools: dict[str, KubeadmNodePool]
    """The pools of workers, by name."""
    addresses: dict[str, pulumi.Input[str]]
    """The address of each host, by the host's name."""

    def __init__(
        self,
        name: str,
        args: "KubeadmClusterArgs | KubeadmClusterArgsDict | None" = None,
        opts: pulumi.ResourceOptions | None = None,
        **fields: "Unpack[KubeadmClusterFields]",
    ) -> None:
        self._args = args = parse(KubeadmClusterArgs, args, fields, where=name)
        source = ec2_machines if args.is_on_ec2 else existing_machines
        super().__init__("firstup:kubeadm:Cluster", name, None, guarding_tags(opts))

        machines = source(name, args, self)
        endpoint = Endpoint(name, args, machines, self)
        self._bootstrap = bootstrap = Bootstrap(name, args, machines, endpoint, self)
        self.controllers = bootstrap.pools[CONTROLLERS]
        self.node_pools = {key: bootstrap.pools[key] for key in args.node_pools}
        self.addresses = {key: machine.address for key, machine in machines.by_name.items()}

        serving = self._form(name, machines, endpoint)
        kubeconfig = bootstrap.kubeconfig(serving)
        context = self._context(name, kubeconfig, endpoint)
        self._signs_kubelets = args.needs_kubelet_certificates()
        before_nodes = self._start_addons(context, args)
        pools = {key: self._await_nodes(key, context, before_nodes) for key in args.pools}
        self._finish(
            pools,
            kubeconfig=kubeconfig,
            endpoint=endpoint.url,
            teardown=args.teardown,
            outputs={"addresses": self.addresses, **machines.outputs},
        )

    def _form(self, name: str, machines: Machines, endpoint: Endpoint) -> list[pulumi.Resource]:
        """All that goes over SSH. Gives what shows that the endpoint works."""
        args, bootstrap = self._args, self._bootstrap
        refusals = [kubernetes_version_gate(name, args.version, child_of(self)), machines.guard.gate, bootstrap.quorum]
        first, *others = args.host_names(CONTROLLERS)
        # A destroy resets the controllers last and in turn, while the endpoint still leads to them.
        claimed = [*refusals, *endpoint.served]
        for key in (first, *others):
            claimed = [bootstrap.claim(key, claimed)]
        # kubeadm init calls the endpoint itself, and a look-up that comes too early is cached as a miss.
        last = bootstrap.node(CONTROLLERS, first, [*claimed, *endpoint.served])
        machines.guard.arm(self, [bootstrap.quorum], after=[last])
        serving = machines.await_traffic(last)
        built_in = [
            planned.addon
            for planned in args.plan()
            if planned.addon.form == "managed" and planned.addon.name in CATALOG
        ]
        for addon in built_in:
            bootstrap.addon_objects(addon, claimed)
        network = [
            bootstrap.addon(f"{name}-{addon.name}-first", addon, child_of(self, *serving), once=True)
            for addon in built_in
            if addon.phase == "before-nodes" and addon.owner != "external"
        ]
        for key in others:
            # etcd takes one new member at a time.
            last = bootstrap.node(CONTROLLERS, key, [last, *serving, *network])
        for pool in args.node_pools:
            for key in args.host_names(pool):
                bootstrap.claim(key, claimed)
                # A kubelet must never be newer than an API server, and a drain needs the whole control plane.
                bootstrap.node(pool, key, [last, *serving, *network])
        machines.refuse_skipped_edits([node for pool in bootstrap.pools.values() for node in pool.nodes.values()])
        return serving

    def _context(self, name: str, kubeconfig: pulumi.Output[str], endpoint: Endpoint) -> KubeadmContext:
        args, control_plane = self._args, list(self.controllers.nodes.values())
        access, api_gate = ClusterAccess.from_kubeconfig(kubeconfig), None
        # Each of them rolls a built-in add-on.
        triggers = [args.version, args.image_repository, args.patches.kube_proxy]
        if args.endpoint.reachable:
            # The name may lead to any controller, and a provider tests its connection only once.
            opts = child_of(self, *endpoint.resolver_gates(control_plane[0]), *control_plane)
            api_gate = ApiGate(f"{name}-api", cluster=access, timeout=args.gate_timeout, triggers=triggers, opts=opts)
        return KubeadmContext(
            name=name,
            parent=self,
            access=access.after([api_gate]) if api_gate else access,
            api_gate=api_gate,
            kubeconfig=kubeconfig,
            identifier=endpoint.url,
            addon_support=args.addon_support(),
            triggers=triggers,
            gate_timeout=args.gate_timeout,
            is_reachable=args.endpoint.reachable,
            bootstrap=self._bootstrap,
            control_plane=control_plane,
        )

    def _await_nodes(self, key: str, context: KubeadmContext, cni: Sequence[pulumi.Resource]) -> list[pulumi.Resource]:
        pool = self._bootstrap.pools[key]
        joined: list[pulumi.Resource] = [*pool.nodes.values()]
        if self._signs_kubelets:
            # It restarts the kubelet, through which a controller's join looks at etcd.
            joined += [
                self._bootstrap.kubelet_certificate(host, [node, *context.control_plane])
                for host, node in pool.nodes.items()
            ]
        if not (context.is_reachable and joined):
            return joined
        gate = NodesGate(
            f"{pool.pulumi_resource_name}-nodes",
            cluster=context.access,
            count=len(pool.nodes),
            labels={POOL_LABEL: key},
            timeout=context.gate_timeout,
            triggers=[*context.triggers, *(self.addresses[host] for host in pool.nodes)],
            # Nodes join without a CNI, but never turn Ready.
            opts=child_of(pool, *joined, *cni),
        )
        return [gate]
