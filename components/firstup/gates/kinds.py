"""The kinds of gate, by the name that users' state has for each. Add to the table, and never rename a key.

Classes load on use, since most lie above this package and a cloud's SDK may not be installed.
"""

from firstup._support.extras import load
from firstup.gates.base import GateKind

KINDS = {
    "api": "firstup.gates.api:ApiCheck",
    "nodes": "firstup.gates.nodes:NodesCheck",
    "workload": "firstup.gates.workload:WorkloadCheck",
    "crd": "firstup.gates.crd:CrdCheck",
    "condition": "firstup.gates.condition:ConditionCheck",
    "field": "firstup.gates.field:FieldCheck",
    "webhook": "firstup.gates.webhook:WebhookCheck",
    "custom": "firstup.gates.custom:CustomCheck",
    "version": "firstup.gates.version:VersionGuard",
    "guard": "firstup.gates.guard:FixedKeysGuard",
    "guard-backstop": "firstup.gates.guard:BackstopGuard",
    "join": "firstup.gates.join:Join",
    "name": "firstup.dns.gates.name:NameCheck",
    "http": "firstup.dns.gates.http:HttpCheck",
    "manual-records": "firstup.dns.gates.manual_records:ManualRecordsCleanup",
    "release": "firstup.addons.gates.release:ReleaseCheck",
    "chart-crds": "firstup.addons.gates.chart_crds:ChartCrdsStep",
    "apply-once": "firstup.addons.gates.apply_once:ApplyOnceStep",
    "custody": "firstup.addons.gates.custody:CustodyRecord",
    "storage-class": "firstup.addons.gates.storage_class:StorageClassStep",
    "karpenter-drained": "firstup.addons.gates.karpenter:NodesDrained",
    "karpenter-ended": "firstup.addons.gates.karpenter:NodesEnded",
    "argo-cd-keep": "firstup.addons.gates.argo_cd:KeepApplications",
    "stack-guard": "firstup.clusters.stack_guard:StackGuard",
    "protection": "firstup.clusters.protection:Protection",
    "drain": "firstup.clusters.drain:DrainCleanup",
    "teardown": "firstup.clusters.teardown.gate:Teardown",
    "teardown-record": "firstup.clusters.teardown.record:TeardownRecord",
    "teardown-hold": "firstup.clusters.teardown.record:TeardownHold",
    "load-balancer": "firstup.aws.gates.load_balancer:LoadBalancerCheck",
    "target-health": "firstup.aws.gates.target_health:TargetHealthCheck",
    "role-policies": "firstup.aws.gates.role_policies:RolePoliciesGuard",
    "scaleway-values": "firstup.scaleway.gates.values:ValuesGuard",
    "scaleway-record": "firstup.scaleway.gates.record:RecordStep",
    "scaleway-empty-network": "firstup.scaleway.gates.empty_network:EmptyNetworkCleanup",
    "ssh-key": "firstup.ssh.gates.key:KeyStep",
    "ssh-host": "firstup.ssh.gates.host:HostCheck",
    "imports": "firstup.eks.gates.imports:ImportsCheck",
    "interfaces": "firstup.eks.gates.interfaces:InterfacesCleanup",
    "pod-identity": "firstup.eks.gates.pod_identity:PodIdentityCheck",
    "workload-identity": "firstup.eks.gates.workload_identity:WorkloadIdentityStep",
    "eks-auto-node-access": "firstup.eks.gates.auto_node_access:AutoNodeAccessStep",
    "eks-addon-once": "firstup.eks.gates.addon_once:AddonOnceStep",
    "eks-pool-size": "firstup.eks.gates.pool_size:PoolSizeStep",
    "eks-pool-settings": "firstup.eks.gates.pool_settings:PoolSettingsGuard",
    "kapsule-pool": "firstup.kapsule.gates.pool:PoolCheck",
    "kapsule-pool-settings": "firstup.kapsule.gates.pool_settings:PoolSettingsStep",
    "kubeadm-quorum": "firstup.kubeadm.gates.quorum:QuorumGuard",
    "kubeadm-instances": "firstup.kubeadm.gates.instances:InstancesGuard",
    "kubeadm-claim": "firstup.kubeadm.gates.claim:ClaimStep",
    "kubeadm-node": "firstup.kubeadm.gates.node:NodeStep",
    "kubeadm-kubelet-certificate": "firstup.kubeadm.gates.kubelet_certificate:KubeletCertificateStep",
    "kubeadm-private-zone": "firstup.kubeadm.gates.private_zone:PrivateZoneStep",
    "kubeadm-login": "firstup.kubeadm.gates.login:LoginStep",
    "kubeadm-addon": "firstup.kubeadm.gates.addon:AddonStep",
    "kubeadm-addon-once": "firstup.kubeadm.gates.addon:AddonOnceStep",
    "kubeadm-addon-objects": "firstup.kubeadm.gates.addon:AddonObjectsCleanup",
}
_NAMES = {path: name for name, path in KINDS.items()}


def kind_named(name: str) -> type[GateKind]:
    kind: type[GateKind] = load(KINDS[name])
    return kind


def name_of(kind: type[GateKind]) -> str:
    return _NAMES[f"{kind.__module__}:{kind.__name__}"]
