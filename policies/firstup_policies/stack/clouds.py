"""The managed clusters of other clouds, as rows. Each row follows its provider's schema."""

from typing import NamedTuple


class PoolKeys(NamedTuple):
    """The dotted paths of a pool's settings."""

    sizes: tuple[str, ...]
    """The first that is set decides."""
    autoscaling: str
    """If it is set, the cloud adds nodes for pods that wait."""
    taints: str = "taints"
    labels: str = "labels"


class Cloud(NamedTuple):
    cluster: str
    pool: str
    cluster_input: str
    """The input by which a pool names its cluster."""
    keys: PoolKeys
    own_pools: tuple[str, ...]
    """The inputs that hold the pools which are created with the cluster. An empty path is the cluster itself."""
    drops_own_pools: str = ""
    on_demand: tuple[str, ...] = ()
    """With any of these set, the cluster starts nodes that belong to no pool of the program."""


CLOUDS = (
    Cloud(
        "gcp:container/cluster:Cluster",
        "gcp:container/nodePool:NodePool",
        "cluster",
        PoolKeys(("nodeCount", "initialNodeCount"), "autoscaling", "nodeConfig.taints", "nodeConfig.labels"),
        own_pools=("nodePools", ""),
        drops_own_pools="removeDefaultNodePool",
        on_demand=("enableAutopilot", "clusterAutoscaling.enabled"),
    ),
    Cloud(
        "azure:containerservice/kubernetesCluster:KubernetesCluster",
        "azure:containerservice/kubernetesClusterNodePool:KubernetesClusterNodePool",
        "kubernetesClusterId",
        PoolKeys(("nodeCount",), "maxCount", "nodeTaints", "nodeLabels"),
        own_pools=("defaultNodePool",),
        on_demand=("nodeProvisioningProfile.mode",),
    ),
    Cloud(
        "azure-native:containerservice:ManagedCluster",
        "azure-native:containerservice:AgentPool",
        "resourceName",
        PoolKeys(("count",), "enableAutoScaling", "nodeTaints", "nodeLabels"),
        own_pools=("agentPoolProfiles",),
        on_demand=("nodeProvisioningProfile.mode",),
    ),
    Cloud(
        "digitalocean:index/kubernetesCluster:KubernetesCluster",
        "digitalocean:index/kubernetesNodePool:KubernetesNodePool",
        "clusterId",
        PoolKeys(("nodeCount",), "autoScale"),
        own_pools=("nodePool",),
    ),
    Cloud(
        "linode:index/lkeCluster:LkeCluster",
        "linode:index/lkeNodePool:LkeNodePool",
        "clusterId",
        PoolKeys(("nodeCount", "count"), "autoscaler"),
        own_pools=("pools",),
    ),
    Cloud(
        "civo:index/kubernetesCluster:KubernetesCluster",
        "civo:index/kubernetesNodePool:KubernetesNodePool",
        "clusterId",
        PoolKeys(("nodeCount",), ""),
        own_pools=("pools",),
    ),
)
BY_CLUSTER = {cloud.cluster: cloud for cloud in CLOUDS}
BY_POOL = {cloud.pool: cloud for cloud in CLOUDS}
