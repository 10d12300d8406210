"""The steps over SSH, as resources."""

from datetime import timedelta
from typing import Any

import pulumi

from firstup._pulumi.edges import Resources, child_of
from firstup.addons.resolved import ResolvedAddon
from firstup.gates.base import GateKind
from firstup.gates.resource import Gate
from firstup.kubeadm.args import CONTROLLERS, KubeadmClusterArgs
from firstup.kubeadm.endpoint import Endpoint
from firstup.kubeadm.gates.addon import AddonObjectsCleanup, AddonOnceStep, AddonStep
from firstup.kubeadm.gates.claim import ClaimStep
from firstup.kubeadm.gates.kubelet_certificate import KubeletCertificateStep
from firstup.kubeadm.gates.login import LoginStep
from firstup.kubeadm.gates.node import NodeStep
from firstup.kubeadm.gates.quorum import QuorumGuard
from firstup.kubeadm.machines import Machines
from firstup.kubeadm.settings import settings_of
from firstup.ssh.login import found_by

# Packages, images and kubeadm's own waits all count against it.
_NODE_TIMEOUT = timedelta(minutes=30)
_REMOVAL_BESIDE_DRAIN = timedelta(minutes=10)


class KubeadmNodePool(pulumi.ComponentResource):
    """The controllers or one pool of workers of a `KubeadmCluster`. Only the cluster creates this component.

    Args:
        name: The component's name.
        opts: Pulumi's resource options, with the cluster as the parent.

    Example:
        ```python
        lab = firstup.KubeadmCluster("lab", version="1.34.3", node_pools={"workers": 2})
        workers: firstup.KubeadmNodePool = lab.node_pools["workers"]
        after_joins = pulumi.ResourceOptions(depends_on=list(workers.nodes.values()))
        ```
    """

    nodes: dict[str, Gate]
    """The gate that joins each host to the cluster and removes it again, by the host's name."""

    def __init__(self, name: str, opts: pulumi.ResourceOptions) -> None:
        super().__init__("firstup:kubeadm:NodePool", name, None, opts)
        self.nodes = {}
        self.register_outputs({})


class Bootstrap:
    def __init__(
        self, name: str, args: KubeadmClusterArgs, machines: Machines, endpoint: Endpoint, parent: pulumi.Resource
    ) -> None:
        self._name, self._args, self._machines, self._parent = name, args, machines, parent
        self._host, self._leads_to = endpoint.host, endpoint.leads_to
        self.pools = {key: KubeadmNodePool(f"{name}-{key}", child_of(parent)) for key in args.pools}
        self._nodes = {key: self._describe(pool, key) for pool in args.pools for key in args.host_names(pool)}
        self._controllers = {key: self._nodes[key] for key in args.host_names(CONTROLLERS)}
        self._claims: dict[str, Gate] = {}
        self._objects: dict[str, Gate] = {}
        self.quorum = self._quorum_gate()
        self._stack = _remembered(self.quorum, "stack")

    def claim(self, key: str, wait_for: Resources) -> Gate:
        """Marks the host as this stack's. It is in the state before kubeadm runs, so a failed join is undone too."""
        condition = {
            **self._about(key),
            "machine": self._machines.by_name[key].identity,
            "settings": {"host": self._host},
        }
        pool = self.pools[self._nodes[key]["pool"]]
        opts = child_of(pool, *wait_for)
        self._claims[key] = gate = self._on_a_host(f"{self._name}-{key}-claim", ClaimStep, condition, opts)
        return gate

    def node(self, pool: str, key: str, wait_for: Resources) -> Gate:
        args, provider_id = self._args, self._machines.by_name[key].provider_id
        node = {**self._nodes[key], "labels": args.pools[pool].labels, "taints": args.taints(pool)}
        condition = {
            **self._about(key),
            **({"leadsTo": list(self._leads_to)} if self._leads_to else {}),
            "node": node | ({"providerId": provider_id} if provider_id else {}),
            "isFirst": key == next(iter(self._controllers)),
            "settings": self._settings(),
            "revision": _remembered(self.quorum, "revision"),
        }
        # Deletes are ordered only by direct edges, and the claim's would reset the host before its drain.
        edges = [self._claims[key], *wait_for]
        # Its delete waits for disruption budgets, which a cluster that goes as a whole need not honour.
        opts = pulumi.ResourceOptions(parent=self.pools[pool], depends_on=edges, deleted_with=self.quorum)
        gate = self._on_a_host(f"{self._name}-{key}-node", NodeStep, condition, opts)
        self.pools[pool].nodes[key] = gate
        return gate

    def kubelet_certificate(self, key: str, wait_for: Resources) -> Gate:
        """Signed again with each version, as kubeadm's own certificates are, and for each new machine."""
        node, machine = self._nodes[key], self._machines.by_name[key].identity
        condition = {
            "cluster": pulumi.Output.concat(self._args.version, " ", machine, " ", node["ssh"]["hostKey"]),
            "node": node,
            "settings": {"host": self._host},
        }
        name, opts = f"{self._name}-{key}-certificate", child_of(self.pools[node["pool"]], *wait_for)
        return self._on_a_controller(name, KubeletCertificateStep, condition, opts)

    def addon_objects(self, addon: ResolvedAddon, wait_for: Resources) -> None:
        """Its delete removes a built-in add-on. It stays through a hand-over, which so deletes nothing."""
        condition = {
            "cluster": self._host,
            "stack": self._stack,
            "addon": addon.name,
            "settings": {**self._settings(), "patches": {}},
        }
        opts = pulumi.ResourceOptions(
            parent=self._parent,
            depends_on=list(wait_for),
            deleted_with=self.quorum,
            retain_on_delete=addon.owner != "firstup" or None,
            # The other way round, `--replace` would end with the add-on gone.
            delete_before_replace=True,
        )
        name = f"{self._name}-{addon.name}-objects"
        self._objects[addon.name] = self._on_a_controller(name, AddonObjectsCleanup, condition, opts)

    def addon(self, name: str, addon: ResolvedAddon, opts: pulumi.ResourceOptions, *, once: bool) -> Gate:
        objects = self._objects.get(addon.name)
        condition = {
            "cluster": self._host,
            "stack": self._stack,
            "addon": addon.name,
            "values": addon.values(),
            "settings": self._settings(for_addons=True),
            "objects": objects and _remembered(objects, "id"),
        }
        return self._on_a_controller(name, AddonOnceStep if once else AddonStep, condition, opts)

    def kubeconfig(self, wait_for: Resources) -> pulumi.Output[str]:
        """Fetched again with each version, since an upgrade renews its certificate."""
        condition = {
            "cluster": pulumi.Output.concat(self._host, " ", self._args.version),
            "settings": {"host": self._host},
        }
        opts = pulumi.ResourceOptions(
            parent=self._parent, depends_on=list(wait_for), additional_secret_outputs=["found"]
        )
        gate = self._on_a_controller(f"{self._name}-kubeconfig", LoginStep, condition, opts)
        return pulumi.Output.secret(found_by(gate, "kubeconfig", "fetches the kubeconfig"))

    def _quorum_gate(self) -> Gate:
        """Refuses, in the preview, what etcd would not survive. It goes only with the whole cluster."""
        condition = {
            "cluster": self._host,
            "controllers": {key: self._machines.by_name[key].identity for key in self._controllers},
            "version": self._args.version,
            "stack": {"name": f"{pulumi.get_project()}/{pulumi.get_stack()}"},
            "settings": self._settings(),
            "notes": {"hosts": list(self._nodes)},
        }
        return Gate(f"{self._name}-quorum", kind=QuorumGuard, condition=condition, opts=child_of(self._parent))

    def _about(self, key: str) -> dict[str, Any]:
        return {
            "cluster": self._host,
            "stack": self._stack,
            "node": self._nodes[key],
            "controllers": [node for other, node in self._controllers.items() if other != key],
            "drainSeconds": self._args.drain_timeout.total_seconds(),
        }

    def _on_a_host(
        self, name: str, kind: type[GateKind], condition: dict[str, Any], opts: pulumi.ResourceOptions
    ) -> Gate:
        # A removal must outlast its drain, however short the gates' deadline is.
        timeout = max(self._args.gate_timeout or _NODE_TIMEOUT, self._args.drain_timeout + _REMOVAL_BESIDE_DRAIN)
        access = self._machines.login.access
        return Gate(
            name, kind=kind, condition=condition, access=access, timeout=min(timeout, timedelta(hours=24)), opts=opts
        )

    def _on_a_controller(
        self, name: str, kind: type[GateKind], condition: dict[str, Any], opts: pulumi.ResourceOptions
    ) -> Gate:
        return Gate(
            name,
            kind=kind,
            condition={**condition, "controllers": list(self._controllers.values())},
            access=self._machines.login.access,
            timeout=self._args.gate_timeout,
            opts=opts,
        )

    def _describe(self, pool: str, key: str) -> dict[str, Any]:
        machine = self._machines.by_name[key]
        ssh = self._machines.login.reach(f"{self._name}-{key}", machine.ssh, machine.identity, child_of(self._parent))
        return {
            "key": key,
            "pool": pool,
            "isController": pool == CONTROLLERS,
            "name": machine.node_name,
            "address": machine.address,
            "ssh": ssh,
        }

    def _settings(self, *, for_addons: bool = False) -> dict[str, Any]:
        return settings_of(self._name, self._args, self._host, for_addons=for_addons)


def _remembered(gate: Gate, key: str) -> pulumi.Output[Any]:
    """What the gate's check has added to its condition."""
    condition: pulumi.Output[dict[str, Any]] = vars(gate)["condition"]
    return condition.apply(lambda stored: (stored or {}).get(key))
