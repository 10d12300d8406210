"""Which cluster each pool, add-on, provider and object belongs to."""

import base64
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable

from firstup_policies.graph import Graph, Resource
from firstup_policies.graph.values import HIDDEN, is_false, is_true, items, strings, text
from firstup_policies.stack import types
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
}
_LAUNCH_TYPES = (types.LAUNCH_TEMPLATE, types.LAUNCH_CONFIGURATION)
_LAUNCH_INPUTS = ("launchTemplate", "launchConfiguration", "mixedInstancesPolicy", "templateBody")
_JOINS_CLUSTER = re.compile(
    r"""bootstrap\.sh\s+["']?(\w[\w-]*)|cluster:\s+name:\s*["']?([\w-]+)|cluster-name\s*=\s*"([\w-]+)"""
)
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
        """EKS Auto Mode starts nodes on demand; hybrid and Kosmos clusters take machines from anywhere."""
        if self.resource is None:
            return False
        auto = self.resource.get("computeConfig", "enabled")
        hybrid = self.resource.get("remoteNetworkConfig")
        return is_true(auto) or auto is HIDDEN or bool(hybrid) or self.resource.text("type").startswith("multicloud")

    @property
    def has_no_bootstrap_addons(self) -> bool:
        """EKS installs no CNI, kube-proxy or CoreDNS on it."""
        return self.resource is not None and is_false(self.resource.get("bootstrapSelfManagedAddons"))


class Clusters:
    def __init__(self, graph: Graph, references: References) -> None:
        self._graph, self._references = graph, references
        self._by_key: dict[Hashable, Cluster] = {r: Cluster(r) for r in graph.of_type(*types.CLUSTERS)}
        self._by_host = {host: cluster for cluster in self._by_key.values() for host in _hosts(cluster.resource)}
        self._of: dict[Resource, Cluster] = {}
        for token, name in CLUSTER_INPUT.items():
            for resource in graph.of_type(token):
                self._add(resource, self._named_by(resource, name))
        for resource in graph.of_type(types.AUTOSCALING_GROUP, types.CLOUDFORMATION_STACK, types.INSTANCE):
            self._add(resource, self._joined_by(resource))
        for gate in graph.of_type(types.GATE):
            self._add(gate, self._upstream_of(gate, "access"))
        self._add_objects()
        self.all = list(self._by_key.values())

    def of(self, resource: Resource) -> Cluster | None:
        return self._of.get(resource) or (self._of.get(resource.provider) if resource.provider else None)

    def launch_settings(self, machines: Resource) -> list[Resource]:
        """The launch templates and configurations of a group of machines."""
        return [t for name in _LAUNCH_INPUTS for t in self._references.targets(machines, name, *_LAUNCH_TYPES)]

    def user_data(self, machines: Resource) -> str:
        """All that can be read of the scripts that these machines boot with."""
        settings = [machines, *self.launch_settings(machines)]
        return "\n".join(_decoded(r.text(name)) for r in settings for name in ("userData", "userDataBase64"))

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
        token = types.KAPSULE_CLUSTER if resource.type == types.KAPSULE_POOL else types.EKS_CLUSTER
        targets = self._references.targets(resource, name, token)
        if cluster := self._read(resource, name) or self._only([t for t in targets if not t.is_external] or targets):
            return cluster
        if not resource.text(name) and (cluster := self._upstream_of(resource, name)):
            return cluster
        place = resource.text("region") or (resource.provider.text("region") if resource.provider else "")
        keys = frozenset(self._references.identities(resource, name, token))
        return self._keyed((keys, place) if keys else resource)

    def _joined_by(self, machines: Resource) -> Cluster | None:
        """Machines join the cluster that their boot script or their ownership tag names."""
        settings = self.launch_settings(machines)
        if machines.type == types.CLOUDFORMATION_STACK and not settings:
            return None
        script = self.user_data(machines)
        names = ["".join(match) for match in _JOINS_CLUSTER.findall(script)]
        for tag in items(machines.inputs, "tags"):
            prefix, _, name = text(tag, "key").rpartition("/")
            if prefix == "kubernetes.io/cluster":
                names.append(name)
            elif name in ("eks:cluster-name", "aws:eks:cluster-name"):
                names.append(text(tag, "value"))
        named = [r for name in names for r in self._references.named(name, machines, types.EKS_CLUSTER)]
        # A bastion's script names the cluster too, but only to sign in to it.
        if named or machines.type == types.INSTANCE or "update-kubeconfig" in script:
            return self._only(named)
        sources = [s for r in settings for s in self._graph.sources(r, "userData", "userDataBase64")]
        return self._only(s for s in sources + self._graph.sources(machines, "tags") if s.type == types.EKS_CLUSTER)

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


def _decoded(script: str) -> str:
    try:
        return base64.b64decode(script, validate=True).decode()
    except ValueError:
        return script
