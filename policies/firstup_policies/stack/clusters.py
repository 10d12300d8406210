"""Which cluster each pool, add-on, provider and object belongs to."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable

from firstup_policies.graph import Graph, Resource
from firstup_policies.graph.values import HIDDEN, is_false, is_true, strings
from firstup_policies.stack import clouds, types
from firstup_policies.stack.machines import MACHINES, Machines
from firstup_policies.stack.references import References

# The input by which each type of resource names its cluster.
CLUSTER_INPUT = {
    types.NODE_GROUP: "clusterName",
    types.FARGATE_PROFILE: "clusterName",
    types.ADDON: "clusterName",
    types.ACCESS_ENTRY: "clusterName",
    types.ACCESS_POLICY: "clusterName",
    types.POD_IDENTITY: "clusterName",
    types.IDENTITY_PROVIDER: "clusterName",
    types.CAPABILITY: "clusterName",
    types.KAPSULE_POOL: "clusterId",
    **{cloud.pool: cloud.cluster_input for cloud in clouds.CLOUDS},
}
_CLUSTER_OF_POOL = {types.KAPSULE_POOL: types.KAPSULE_CLUSTER} | {cloud.pool: cloud.cluster for cloud in clouds.CLOUDS}
_SERVER = re.compile(r"https://([\w.-]+)")
_MAX_HOPS = 4


class Cluster:
    """A Kubernetes cluster, and what this stack puts on it."""

    def __init__(self, resource: Resource | None = None) -> None:
        self.resource = resource
        """None if it is made elsewhere, in which case it may have nodes and software that the graph does not show."""
        self.by_type: dict[str, list[Resource]] = defaultdict(list)
        self.objects: dict[Resource, list[Resource]] = {}
        """Kubernetes objects and Helm releases, by provider."""
        self.software: dict[str, list[Resource]] | None = None
        """Kept here by `software.installed`, which many rules call."""

    def of_type(self, *tokens: str) -> list[Resource]:
        return [resource for token in tokens for resource in self.by_type.get(token, ())]

    def made_as(self, token: str) -> Resource | None:
        """The cluster's own resource, if this stack makes it with that type."""
        return self.resource if self.resource and self.resource.type == token else None

    @property
    def supplies_own_nodes(self) -> bool:
        """Auto Mode and Autopilot start nodes on demand; hybrid and Kosmos clusters take machines from anywhere."""
        if self.resource is None:
            return False
        if cloud := clouds.BY_CLUSTER.get(self.resource.type):
            return any(self.resource.get(*path.split(".")) not in (None, False, "Manual") for path in cloud.on_demand)
        auto = self.resource.get("computeConfig", "enabled")
        hybrid = self.resource.get("remoteNetworkConfig")
        return is_true(auto) or auto is HIDDEN or bool(hybrid) or self.resource.text("type").startswith("multicloud")

    @property
    def has_no_bootstrap_addons(self) -> bool:
        """EKS installs no CNI, kube-proxy or CoreDNS on it."""
        return self.resource is not None and is_false(self.resource.get("bootstrapSelfManagedAddons"))


class Clusters:
    def __init__(self, graph: Graph, references: References, machines: Machines) -> None:
        self._graph, self._references = graph, references
        self._by_key: dict[Hashable, Cluster] = {r: Cluster(r) for r in graph.of_type(*types.CLUSTERS)}
        self._by_host = {host: cluster for cluster in self._by_key.values() for host in _hosts(cluster.resource)}
        self._of: dict[Resource, Cluster] = {}
        for token, name in CLUSTER_INPUT.items():
            for resource in graph.of_type(token):
                self._add(resource, self._named_by(resource, name))
        for resource in graph.of_type(*MACHINES):
            self._add(resource, self._only(machines.joined_by(resource)))
        for gate in graph.of_type(types.GATE):
            self._add(gate, self._upstream_of(gate, "access"))
        self._add_objects()
        self.all = list(self._by_key.values())

    def of(self, resource: Resource) -> Cluster | None:
        return self._of.get(resource) or (self._of.get(resource.provider) if resource.provider else None)

    def _add(self, resource: Resource, cluster: Cluster | None) -> None:
        if cluster is not None:
            self._of[resource] = cluster
            cluster.by_type[resource.type].append(resource)

    def _add_objects(self) -> None:
        for token, resources in self._graph.by_type.items():
            if not token.startswith("kubernetes:") or token in types.RENDERERS:
                continue
            by_provider = defaultdict(list)
            for resource in resources:
                by_provider[resource.provider].append(resource)
            for provider, objects in by_provider.items():
                # A provider that renders files talks to no cluster.
                if provider is None or provider.get("renderYamlToDirectory"):
                    continue
                if provider not in self._of:
                    self._add(provider, self._reached_by(provider))
                self._of[provider].by_type[token].extend(objects)
                self._of[provider].objects.setdefault(provider, []).extend(objects)

    def _keyed(self, key: Hashable) -> Cluster:
        if key not in self._by_key:
            self._by_key[key] = Cluster()
        return self._by_key[key]

    def _only(self, clusters: Iterable[Resource]) -> Cluster | None:
        distinct = set(clusters)
        return self._keyed(distinct.pop()) if len(distinct) == 1 else None

    def _read(self, resource: Resource, name: str) -> Cluster | None:
        """Pulumi records no edge from a read to the source of its ID, so a read cluster counts as made elsewhere."""
        return self._only(s for s in self._graph.sources(resource, name) if s.is_external and s.type in types.CLUSTERS)

    def _named_by(self, resource: Resource, name: str) -> Cluster:
        token = _CLUSTER_OF_POOL.get(resource.type, types.EKS_CLUSTER)
        targets = self._references.targets(resource, name, token)
        if cluster := self._read(resource, name) or self._only([t for t in targets if not t.is_external] or targets):
            return cluster
        if not resource.text(name) and (cluster := self._upstream_of(resource, name)):
            return cluster
        place = resource.text("region") or (resource.provider.text("region") if resource.provider else "")
        keys = frozenset(self._references.identities(resource, name, token))
        return self._keyed((keys, place) if keys else resource)

    def _reached_by(self, provider: Resource) -> Cluster:
        if cluster := self._read(provider, "kubeconfig"):
            return cluster
        kubeconfig = provider.text("kubeconfig")
        hosts = frozenset(host.lower() for host in _SERVER.findall(kubeconfig))
        if len(hosts) == 1 and (cluster := self._by_host.get(next(iter(hosts)))):
            return cluster
        if len(hosts) <= 1 and (cluster := self._upstream_of(provider, "kubeconfig", "context", "cluster")):
            return cluster
        choice = (provider.text("context"), provider.text("cluster"))
        if provider.get("kubeconfig") is not HIDDEN:
            return self._keyed((kubeconfig, choice))
        sources = frozenset(self._references.identities(provider, "kubeconfig"))
        return self._keyed((sources, choice) if sources else provider)

    def _upstream_of(self, resource: Resource, *inputs: str) -> Cluster | None:
        """The one cluster that is nearest among the sources of these inputs."""
        level = self._graph.sources(resource, *inputs)
        for _ in range(_MAX_HOPS):
            level += [r for source in level if source.is_component for r in self._graph.inside(source)]
            if clusters := [source for source in level if source.type in types.CLUSTERS]:
                return self._only(clusters)
            # A kubeconfig that is read out of one cluster is for another: a virtual or a managed one.
            level = [s for r in level if not r.type.startswith("kubernetes:") for s in self._graph.sources(r)]
            level = list(dict.fromkeys(level))
        return None


def _hosts(cluster: Resource | None) -> list[str]:
    urls = strings([cluster.output("endpoint"), cluster.output("apiserverUrl")]) if cluster else []
    return [host.lower() for url in urls for host in _SERVER.findall(url)]
