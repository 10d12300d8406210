"""Kubernetes clusters that come up on the first `pulumi up` and go down on the first `pulumi destroy`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from firstup._support.status import Failed as Failed
    from firstup._support.status import Ready as Ready
    from firstup._support.status import Status as Status
    from firstup._support.status import Waiting as Waiting
    from firstup.addons.args import AddonArgs as AddonArgs
    from firstup.addons.args import ChartArgs as ChartArgs
    from firstup.addons.args import IdentityArgs as IdentityArgs
    from firstup.addons.args import ReadyArgs as ReadyArgs
    from firstup.addons.args import RootApplicationArgs as RootApplicationArgs
    from firstup.addons.component import Addon as Addon
    from firstup.addons.dicts import AddonArgsDict as AddonArgsDict
    from firstup.addons.dicts import ChartArgsDict as ChartArgsDict
    from firstup.addons.dicts import IdentityArgsDict as IdentityArgsDict
    from firstup.addons.dicts import ReadyArgsDict as ReadyArgsDict
    from firstup.addons.dicts import RootApplicationArgsDict as RootApplicationArgsDict
    from firstup.addons.dicts import WorkloadIdentityArgsDict as WorkloadIdentityArgsDict
    from firstup.addons.workload_identity_args import WorkloadIdentityArgs as WorkloadIdentityArgs
    from firstup.aws.dicts import AwsNetworkArgsDict as AwsNetworkArgsDict
    from firstup.aws.gates.load_balancer import LoadBalancerGate as LoadBalancerGate
    from firstup.aws.network import AwsNetwork as AwsNetwork
    from firstup.aws.network_args import AwsNetworkArgs as AwsNetworkArgs
    from firstup.clusters.args import TeardownArgs as TeardownArgs
    from firstup.clusters.base import Cluster as Cluster
    from firstup.clusters.dicts import ExistingClusterArgsDict as ExistingClusterArgsDict
    from firstup.clusters.dicts import TeardownArgsDict as TeardownArgsDict
    from firstup.clusters.existing import ExistingCluster as ExistingCluster
    from firstup.clusters.existing import ExistingClusterArgs as ExistingClusterArgs
    from firstup.config.stack import cluster_from_config as cluster_from_config
    from firstup.config.stack import cluster_from_description as cluster_from_description
    from firstup.dns.args import DnsAliasArgs as DnsAliasArgs
    from firstup.dns.args import DnsRecordArgs as DnsRecordArgs
    from firstup.dns.args import DnsRecordsArgs as DnsRecordsArgs
    from firstup.dns.args import DnsZoneArgs as DnsZoneArgs
    from firstup.dns.dicts import DnsAliasArgsDict as DnsAliasArgsDict
    from firstup.dns.dicts import DnsRecordArgsDict as DnsRecordArgsDict
    from firstup.dns.dicts import DnsRecordsArgsDict as DnsRecordsArgsDict
    from firstup.dns.dicts import DnsZoneArgsDict as DnsZoneArgsDict
    from firstup.dns.gates.http import HttpGate as HttpGate
    from firstup.dns.gates.name import NameGate as NameGate
    from firstup.dns.records import DnsRecords as DnsRecords
    from firstup.eks.access_args import AccessEntryArgs as AccessEntryArgs
    from firstup.eks.access_args import AccessPolicyArgs as AccessPolicyArgs
    from firstup.eks.args import EksClusterArgs as EksClusterArgs
    from firstup.eks.cluster import EksCluster as EksCluster
    from firstup.eks.context import eks_access as eks_access
    from firstup.eks.control_plane import EksControlPlane as EksControlPlane
    from firstup.eks.control_plane_args import AutoModeArgs as AutoModeArgs
    from firstup.eks.control_plane_args import EksControlPlaneArgs as EksControlPlaneArgs
    from firstup.eks.control_plane_args import EncryptionArgs as EncryptionArgs
    from firstup.eks.control_plane_args import EndpointArgs as EndpointArgs
    from firstup.eks.control_plane_args import LogsArgs as LogsArgs
    from firstup.eks.dicts import AccessEntryArgsDict as AccessEntryArgsDict
    from firstup.eks.dicts import AccessPolicyArgsDict as AccessPolicyArgsDict
    from firstup.eks.dicts import AutoModeArgsDict as AutoModeArgsDict
    from firstup.eks.dicts import DiskArgsDict as DiskArgsDict
    from firstup.eks.dicts import EksClusterArgsDict as EksClusterArgsDict
    from firstup.eks.dicts import EksControlPlaneArgsDict as EksControlPlaneArgsDict
    from firstup.eks.dicts import EksFargateProfileArgsDict as EksFargateProfileArgsDict
    from firstup.eks.dicts import EksNodePoolArgsDict as EksNodePoolArgsDict
    from firstup.eks.dicts import EncryptionArgsDict as EncryptionArgsDict
    from firstup.eks.dicts import EndpointArgsDict as EndpointArgsDict
    from firstup.eks.dicts import FargateSelectorArgsDict as FargateSelectorArgsDict
    from firstup.eks.dicts import KubeconfigArgsDict as KubeconfigArgsDict
    from firstup.eks.dicts import LaunchTemplateArgsDict as LaunchTemplateArgsDict
    from firstup.eks.dicts import LogsArgsDict as LogsArgsDict
    from firstup.eks.dicts import SecurityGroupRuleArgsDict as SecurityGroupRuleArgsDict
    from firstup.eks.fargate_args import EksFargateProfileArgs as EksFargateProfileArgs
    from firstup.eks.fargate_args import FargateSelectorArgs as FargateSelectorArgs
    from firstup.eks.fargate_profile import EksFargateProfile as EksFargateProfile
    from firstup.eks.kubeconfig import KubeconfigArgs as KubeconfigArgs
    from firstup.eks.node_pool import EksNodePool as EksNodePool
    from firstup.eks.pool_args import DiskArgs as DiskArgs
    from firstup.eks.pool_args import EksNodePoolArgs as EksNodePoolArgs
    from firstup.eks.pool_args import LaunchTemplateArgs as LaunchTemplateArgs
    from firstup.eks.rule_args import SecurityGroupRuleArgs as SecurityGroupRuleArgs
    from firstup.eks.workload_identity import WorkloadIdentity as WorkloadIdentity
    from firstup.errors import ConfigError as ConfigError
    from firstup.errors import EngineError as EngineError
    from firstup.errors import FirstupError as FirstupError
    from firstup.errors import GateError as GateError
    from firstup.errors import LockError as LockError
    from firstup.errors import MissingExtraError as MissingExtraError
    from firstup.errors import PolicyError as PolicyError
    from firstup.gates.access import ClusterAccess as ClusterAccess
    from firstup.gates.api import ApiGate as ApiGate
    from firstup.gates.api import PermissionArgs as PermissionArgs
    from firstup.gates.base import Check as Check
    from firstup.gates.condition import ConditionArgs as ConditionArgs
    from firstup.gates.condition import ConditionGate as ConditionGate
    from firstup.gates.crd import CrdGate as CrdGate
    from firstup.gates.custom import CustomGate as CustomGate
    from firstup.gates.dicts import ConditionArgsDict as ConditionArgsDict
    from firstup.gates.dicts import FieldArgsDict as FieldArgsDict
    from firstup.gates.dicts import PermissionArgsDict as PermissionArgsDict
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
    from firstup.kapsule.control_plane_args import KapsuleEndpointArgs as KapsuleEndpointArgs
    from firstup.kapsule.control_plane_args import KapsuleMaintenanceWindowArgs as KapsuleMaintenanceWindowArgs
    from firstup.kapsule.dicts import KapsuleClusterArgsDict as KapsuleClusterArgsDict
    from firstup.kapsule.dicts import KapsuleControlPlaneArgsDict as KapsuleControlPlaneArgsDict
    from firstup.kapsule.dicts import KapsuleDiskArgsDict as KapsuleDiskArgsDict
    from firstup.kapsule.dicts import KapsuleEndpointArgsDict as KapsuleEndpointArgsDict
    from firstup.kapsule.dicts import KapsuleMaintenanceWindowArgsDict as KapsuleMaintenanceWindowArgsDict
    from firstup.kapsule.dicts import KapsuleNodePoolArgsDict as KapsuleNodePoolArgsDict
    from firstup.kapsule.node_pool import KapsuleNodePool as KapsuleNodePool
    from firstup.kapsule.pool_args import KapsuleDiskArgs as KapsuleDiskArgs
    from firstup.kapsule.pool_args import KapsuleNodePoolArgs as KapsuleNodePoolArgs
    from firstup.kubeadm.args import KubeadmClusterArgs as KubeadmClusterArgs
    from firstup.kubeadm.args import PatchesArgs as PatchesArgs
    from firstup.kubeadm.bootstrap import KubeadmNodePool as KubeadmNodePool
    from firstup.kubeadm.cluster import KubeadmCluster as KubeadmCluster
    from firstup.kubeadm.dicts import BastionArgsDict as BastionArgsDict
    from firstup.kubeadm.dicts import Ec2ArgsDict as Ec2ArgsDict
    from firstup.kubeadm.dicts import HostArgsDict as HostArgsDict
    from firstup.kubeadm.dicts import KubeadmClusterArgsDict as KubeadmClusterArgsDict
    from firstup.kubeadm.dicts import KubeadmEndpointArgsDict as KubeadmEndpointArgsDict
    from firstup.kubeadm.dicts import KubeadmPoolArgsDict as KubeadmPoolArgsDict
    from firstup.kubeadm.dicts import PatchesArgsDict as PatchesArgsDict
    from firstup.kubeadm.endpoint_args import KubeadmEndpointArgs as KubeadmEndpointArgs
    from firstup.kubeadm.host_args import BastionArgs as BastionArgs
    from firstup.kubeadm.host_args import Ec2Args as Ec2Args
    from firstup.kubeadm.host_args import HostArgs as HostArgs
    from firstup.kubeadm.host_args import KubeadmPoolArgs as KubeadmPoolArgs
    from firstup.scaleway.dicts import ScalewayGatewayArgsDict as ScalewayGatewayArgsDict
    from firstup.scaleway.dicts import ScalewayNetworkArgsDict as ScalewayNetworkArgsDict
    from firstup.scaleway.network import ScalewayNetwork as ScalewayNetwork
    from firstup.scaleway.network_args import ScalewayGatewayArgs as ScalewayGatewayArgs
    from firstup.scaleway.network_args import ScalewayNetworkArgs as ScalewayNetworkArgs
    from firstup.spec.dicts import TaintArgsDict as TaintArgsDict
    from firstup.spec.dicts import TolerationArgsDict as TolerationArgsDict
    from firstup.spec.scheduling import TaintArgs as TaintArgs
    from firstup.spec.scheduling import TolerationArgs as TolerationArgs
    from firstup.ssh.args import JumpHostArgs as JumpHostArgs
    from firstup.ssh.args import SshArgs as SshArgs
    from firstup.ssh.dicts import JumpHostArgsDict as JumpHostArgsDict
    from firstup.ssh.dicts import SshArgsDict as SshArgsDict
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
