"""The way in to a Kapsule cluster, which exists only once it has a pool."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

import pulumi
import pulumiverse_scaleway as scw

from firstup._pulumi.edges import after, child_of
from firstup.addons.context import ClusterContext
from firstup.dns.gates.name import NameGate, Origin
from firstup.errors import ConfigError
from firstup.gates.access import ClusterAccess
from firstup.gates.api import ApiGate
from firstup.gates.resource import Gate, Timeout, read_timeout
from firstup.kapsule import catalog
from firstup.kapsule.control_plane import KapsuleControlPlane
from firstup.kapsule.gates.pool import pool_gate
from firstup.kapsule.gates.shared import cloud_access, nodes_gate
from firstup.kapsule.node_pool import KapsuleNodePool, parts_of

Pool = KapsuleNodePool | scw.kubernetes.Pool

_ORIGIN = Origin(cloud_status="Scaleway reports a pool and its nodes ready")


class KapsuleApi(pulumi.ComponentResource):
    """The kubeconfig of a Kapsule cluster that you assemble from parts.

    The component waits for the API server's DNS name, then for the API server, then for the nodes of each pool.

    Args:
        name: The component's name, which prefixes the names of its gates.
        opts: Pulumi's resource options.
        cluster: A `KapsuleControlPlane` or your own `scaleway.kubernetes.Cluster`.
        pools: All of the cluster's pools, whether they are firstup's or your own. The first pool must have a node.
        timeout: How long each gate waits, like `5m`. The default is 20 minutes for the DNS name and 10 minutes for the
            rest.

    Example:
        ```python
        plane = firstup.KapsuleControlPlane("shop", version="1.36")
        pool = firstup.KapsuleNodePool("system", cluster=plane, size=2)
        pulumi.export("kubeconfig", firstup.KapsuleApi("shop", cluster=plane, pools=[pool]).kubeconfig)
        ```
    """

    kubeconfig: pulumi.Output[str]
    """A secret kubeconfig, which waits for the nodes of every pool."""
    endpoint: pulumi.Output[str]
    """The API server's URL, which waits for the nodes of every pool."""
    access: ClusterAccess
    """The address and credentials with which gates reach the cluster."""
    ready: list[pulumi.Resource]
    """The gates on the API server and on the nodes, to use in `depends_on`."""
    nodes_gates: list[Gate]
    """The gate on each pool's nodes, in the order of `pools`."""
    context: ClusterContext
    """Internal: what add-ons need to know about the cluster."""

    def __init__(
        self,
        name: str,
        opts: pulumi.ResourceOptions | None = None,
        *,
        cluster: KapsuleControlPlane | scw.kubernetes.Cluster,
        pools: Sequence[KapsuleNodePool | scw.kubernetes.Pool],
        timeout: Timeout | None = None,
    ) -> None:
        owner, plane = parts_of(cluster, name)
        if not (isinstance(pools, Sequence) and pools and all(isinstance(pool, Pool) for pool in pools)):
            raise ConfigError.at(f"{name}.pools", "must list the cluster's pools: without one, its API has no name.")
        self._timeout = timeout = read_timeout(timeout, name)
        super().__init__("firstup:kapsule:Api", name, None, opts)
        self._cluster = owner
        listed = [self._listed(pool) for pool in pools]

        name_gate = NameGate(
            f"{name}-api-name",
            host=owner.apiserver_url.apply(lambda url: urlsplit(url).hostname or ""),
            resolver=True,
            origin=_ORIGIN,
            timeout=timeout,
            # The name comes with the first pool.
            opts=child_of(self, listed[0]),
        )
        kubeconfig = owner.kubeconfigs.apply(lambda found: _config_file(found, name))
        kubeconfig = pulumi.Output.secret(kubeconfig)
        access = ClusterAccess(pulumi.Output.secret({"kubeconfig": kubeconfig, **cloud_access(owner)}))
        allowed = dict(plane.args.endpoint) if plane else {}
        api_gate = ApiGate(
            f"{name}-api",
            cluster=access,
            timeout=timeout,
            triggers=[owner.version, allowed],
            # Its first request looks the name up, and a miss would be cached.
            opts=child_of(self, name_gate),
        )
        self.context = ClusterContext(
            name=name,
            parent=self,
            access=access.after([api_gate]),
            kubeconfig=kubeconfig,
            identifier=owner.id,
            api_gate=api_gate,
            cloud_resource=owner,
            addon_support=catalog.addon_support(plane.args.cni if plane else "cilium"),
            triggers=[owner.version],
            gate_timeout=timeout,
        )
        self.nodes_gates = [self._nodes_gate(pool, gate) for pool, gate in zip(pools, listed, strict=True)]
        # All pools, or a destroy would remove one beside the workloads on it.
        self.ready = [api_gate, *self.nodes_gates]
        self.access = access.after(self.ready)
        self.kubeconfig = after(kubeconfig, self.ready)
        self.endpoint = after(owner.apiserver_url, self.ready)
        self.register_outputs({"endpoint": self.endpoint})

    def _listed(self, pool: Pool) -> Gate:
        if isinstance(pool, KapsuleNodePool):
            return pool.listed
        return pool_gate(pool.pulumi_resource_name, self._cluster, pool, self._timeout, child_of(self))

    def _nodes_gate(self, pool: Pool, listed: Gate) -> Gate:
        timeout: timedelta | None = self._timeout
        if isinstance(pool, KapsuleNodePool):
            made, count, timeout = pool.pool, pool.args.awaited, pool.args.timeout or timeout
        else:
            made, count = pool, listed.found.apply(lambda found: len(found.get("nodes", [])))
        name = pool.pulumi_resource_name
        return nodes_gate(name, self.context.access, made, listed, count, timeout, child_of(self, listed))


def _config_file(kubeconfigs: Sequence[Any] | None, name: str) -> str:
    # The provider only warns if it may not download it, and an empty one would mean this machine's own kubeconfig.
    if not (kubeconfigs and kubeconfigs[0].config_file):
        message = "Scaleway gave no kubeconfig. Give the API key KubernetesFullAccess, then run `pulumi up --refresh`."
        raise ConfigError.at(name, message)
    return str(kubeconfigs[0].config_file)
