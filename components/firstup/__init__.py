"""Kubernetes clusters that come up on the first `pulumi up` and go down on the first `pulumi destroy`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from firstup._support.status import Failed as Failed
    from firstup._support.status import Ready as Ready
    from firstup._support.status import Status as Status
    from firstup._support.status import Waiting as Waiting
    from firstup.addons.args import AddonArgs as AddonArgs
    from firstup.addons.component import Addon as Addon
    from firstup.aws.gates.load_balancer import LoadBalancerGate as LoadBalancerGate
    from firstup.aws.network import AwsNetwork as AwsNetwork
    from firstup.aws.network_args import AwsNetworkArgs as AwsNetworkArgs
    from firstup.clusters.base import Cluster as Cluster
    from firstup.clusters.existing import ExistingCluster as ExistingCluster
    from firstup.clusters.existing import ExistingClusterArgs as ExistingClusterArgs
    from firstup.config.stack import cluster_from_config as cluster_from_config
    from firstup.config.stack import cluster_from_description as cluster_from_description
    from firstup.dns.args import DnsRecordArgs as DnsRecordArgs
    from firstup.dns.args import DnsRecordsArgs as DnsRecordsArgs
    from firstup.dns.gates.http import HttpGate as HttpGate
    from firstup.dns.gates.name import NameGate as NameGate
    from firstup.dns.records import DnsRecords as DnsRecords
    from firstup.eks.args import EksClusterArgs as EksClusterArgs
    from firstup.eks.cluster import EksCluster as EksCluster
    from firstup.eks.context import eks_access as eks_access
    from firstup.eks.control_plane import EksControlPlane as EksControlPlane
    from firstup.eks.control_plane_args import EksControlPlaneArgs as EksControlPlaneArgs
    from firstup.eks.fargate_profile import EksFargateProfile as EksFargateProfile
    from firstup.eks.node_pool import EksNodePool as EksNodePool
    from firstup.eks.pool_args import EksFargateProfileArgs as EksFargateProfileArgs
    from firstup.eks.pool_args import EksNodePoolArgs as EksNodePoolArgs
    from firstup.errors import ConfigError as ConfigError
    from firstup.errors import EngineError as EngineError
    from firstup.errors import FirstupError as FirstupError
    from firstup.errors import GateError as GateError
    from firstup.errors import LockError as LockError
    from firstup.errors import MissingExtraError as MissingExtraError
    from firstup.errors import PolicyError as PolicyError
    from firstup.gates.access import ClusterAccess as ClusterAccess
    from firstup.gates.api import ApiGate as ApiGate
    from firstup.gates.base import Check as Check
    from firstup.gates.condition import ConditionGate as ConditionGate
    from firstup.gates.crd import CrdGate as CrdGate
    from firstup.gates.custom import CustomGate as CustomGate
    from firstup.gates.field import FieldArgs as FieldArgs
    from firstup.gates.field import FieldGate as FieldGate
    from firstup.gates.nodes import NodesGate as NodesGate
    from firstup.gates.webhook import WebhookGate as WebhookGate
    from firstup.gates.workload import WorkloadGate as WorkloadGate
    from firstup.kapsule.api import KapsuleApi as KapsuleApi
    from firstup.kapsule.args import KapsuleClusterArgs as KapsuleClusterArgs
    from firstup.kapsule.cluster import KapsuleCluster as KapsuleCluster
    from firstup.kapsule.control_plane import KapsuleControlPlane as KapsuleControlPlane
    from firstup.kapsule.control_plane_args import KapsuleControlPlaneArgs as KapsuleControlPlaneArgs
    from firstup.kapsule.node_pool import KapsuleNodePool as KapsuleNodePool
    from firstup.kapsule.pool_args import KapsuleNodePoolArgs as KapsuleNodePoolArgs
    from firstup.kubeadm.args import KubeadmClusterArgs as KubeadmClusterArgs
    from firstup.kubeadm.cluster import KubeadmCluster as KubeadmCluster
    from firstup.scaleway.network import ScalewayNetwork as ScalewayNetwork
    from firstup.scaleway.network_args import ScalewayNetworkArgs as ScalewayNetworkArgs
else:
    # Names load on first use: a cloud's SDK may not be installed, and the command line needs none of them.
    import ast
    from pathlib import Path

    _IMPORTS = next(node for node in ast.parse(Path(__file__).read_bytes()).body if isinstance(node, ast.If)).body
    _MODULES = {alias.name: node.module for node in _IMPORTS for alias in node.names}
    __all__ = sorted(_MODULES)

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'firstup' has no attribute {name!r}")
        from firstup._support.extras import load

        return load(f"{_MODULES[name]}:{name}")

    def __dir__():
        return __all__
