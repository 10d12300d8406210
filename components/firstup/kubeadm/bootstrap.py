"""The steps over SSH, as resources."""

from datetime import timedelta
from typing import Any

import pulumi

from firstup.addons.recipe import Recipe
from firstup.edges import Resources, child_of
from firstup.gates.resource import Gate
from firstup.kubeadm.args import CONTROLLERS, KubeadmClusterArgs
from firstup.kubeadm.machines import Machines
from firstup.kubeadm.probes.leave import CONTROL_PLANE

# Packages, images and kubeadm's own waits all count against it.
_NODE_TIMEOUT = timedelta(minutes=30)
_REMOVAL_BESIDE_DRAIN = timedelta(minutes=10)


class KubeadmNodePool(pulumi.ComponentResource):
    """The controllers, or one pool of workers. It is made by its cluster."""

    nodes: dict[str, Gate]
    """By host, the step that puts it into the cluster and takes it out."""

    def __init__(self, name: str, opts: pulumi.ResourceOptions) -> None:
        super().__init__("firstup:kubeadm:NodePool", name, None, opts)
        self.nodes = {}
        self.register_outputs({})


class Bootstrap:
    def __init__(
        self, name: str, args: KubeadmClusterArgs, machines: Machines, host: pulumi.Input[str], parent: pulumi.Resource
    ) -> None:
        """`host` is the endpoint's name."""
        self._name, self._args, self._machines, self._host, self._parent = name, args, machines, host, parent
        self.pools = {key: KubeadmNodePool(f"{name}-{key}", child_of(parent)) for key in args.pools}
        self._nodes = {key: self._describe(pool, key) for pool in args.pools for key in args.host_names(pool)}
        self._controllers = {key: self._nodes[key] for key in args.host_names(CONTROLLERS)}

    def quorum_gate(self) -> Gate:
        """Refuses, in the preview, what the control plane would not survive."""
        condition = {
            "cluster": self._host,
            "holds": [CONTROL_PLANE],
            "controllers": {key: self._machines.by_name[key].identity for key in self._controllers},
            **{key: self._settings()[key] for key in ("host", "podCidr", "serviceCidr", "version")},
        }
        return Gate(f"{self._name}-quorum", kind="kubeadm-quorum", condition=condition, opts=child_of(self._parent))

    def node(self, pool: str, key: str, wait_for: Resources) -> Gate:
        args = self._args
        condition = {
            "cluster": self._host,
            "holds": [f"node {key}"],
            "node": {**self._nodes[key], "labels": args.pools[pool].labels, "taints": args.taints(pool)},
            "controllers": [node for other, node in self._controllers.items() if other != key],
            "isFirst": key == next(iter(self._controllers)),
            "settings": self._settings(),
            "drainSeconds": args.drain_timeout.total_seconds(),
        }
        # A destroy must outlast its drain, however short the gates' deadline is.
        timeout = max(args.gate_timeout or _NODE_TIMEOUT, args.drain_timeout + _REMOVAL_BESIDE_DRAIN)
        self.pools[pool].nodes[key] = gate = Gate(
            f"{self._name}-{key}-node",
            kind="kubeadm-node",
            condition=condition,
            access=self._machines.login.access,
            timeout=min(timeout, timedelta(hours=24)),
            opts=child_of(self.pools[pool], *wait_for),
        )
        return gate

    def addon(self, name: str, recipe: Recipe, opts: pulumi.ResourceOptions, *, once: bool) -> Gate:
        settings = self._settings(for_addons=True)
        condition = {"cluster": self._host, "addon": recipe.name, "values": recipe.values(), "settings": settings}
        return self._on_a_controller(name, "kubeadm-addon-once" if once else "kubeadm-addon", condition, opts)

    def kubeconfig(self, wait_for: Resources) -> pulumi.Output[str]:
        """Fetched again with each version, since an upgrade renews its certificate."""
        condition = {
            "cluster": pulumi.Output.concat(self._host, " ", self._args.version),
            "settings": {"host": self._host},
        }
        opts = pulumi.ResourceOptions(
            parent=self._parent, depends_on=list(wait_for), additional_secret_outputs=["found"]
        )
        gate = self._on_a_controller(f"{self._name}-kubeconfig", "kubeadm-login", condition, opts)
        return pulumi.Output.secret(gate.found["kubeconfig"])

    def _on_a_controller(self, name: str, kind: str, condition: dict[str, Any], opts: pulumi.ResourceOptions) -> Gate:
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
        args = self._args
        patches = {
            key: patch for key, patch in args.patches if patch is not None and (for_addons or key != "kube_proxy")
        }
        return {
            "name": self._name,
            "host": self._host,
            "version": args.version,
            "podCidr": args.pod_cidr,
            "serviceCidr": args.service_cidr,
            "preinstalled": args.preinstalled,
            "containerdVersion": args.containerd_version,
            "imageRepository": args.image_repository,
            "patches": patches,
        }
