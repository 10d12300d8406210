"""The managed add-ons of EKS that firstup knows."""

from collections.abc import Mapping
from dataclasses import replace

from firstup.addons.catalog import CRITICAL_ADDONS, EVERY_TAINT, ROLES_ONLY, AddonSupport, CatalogEntry
from firstup.addons.follow_up import FollowUp
from firstup.addons.gates.storage_class import StorageClassStep

POD_IDENTITY_AGENT = "eks-pod-identity-agent"
_VERSIONS = (
    r"v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?",
    "a whole version as `aws eks describe-addon-versions` lists it, like v1.19.2-eksbuild.1. Or remove the key.",
)


def _add_storage_class(then: FollowUp) -> None:
    addon = then.addon
    is_ours = addon.owner != "external" and not addon.args.adopt
    if is_ours if addon.args.storage_class is None else addon.args.storage_class:
        then.gate("storage-class", StorageClassStep)


MANAGED: Mapping[str, CatalogEntry] = {
    # DaemonSets on the host's network: they need no node to be ACTIVE, and nodes need the first two to be Ready.
    "vpc-cni": CatalogEntry(
        "before-nodes",
        "cni",
        ready=({"daemon_set": "aws-node"},),
        service_account="aws-node",
        tolerations=(EVERY_TAINT,),
    ),
    "kube-proxy": ROLES_ONLY["kube-proxy"],
    POD_IDENTITY_AGENT: CatalogEntry("before-nodes", ready=({"daemon_set": POD_IDENTITY_AGENT},)),
    # Deployments: DEGRADED, and slow to recover, if they start with no node.
    "coredns": replace(
        ROLES_ONLY["coredns"],
        tolerations=(CRITICAL_ADDONS, {"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}),
        pod_labels={"k8s-app": "kube-dns", "eks.amazonaws.com/component": "coredns"},
        eks_values=lambda addon, eks: (
            {"computeType": "Fargate"} if eks.is_on_fargate and addon.form == "managed" else {}
        ),
    ),
    "aws-ebs-csi-driver": CatalogEntry(
        ready=({"deployment": "ebs-csi-controller"},),
        pod_settings=("controller",),
        tolerations=(CRITICAL_ADDONS, {"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}),
        makes_services=False,
        service_account="ebs-csi-controller-sa",
        aws_policies=("service-role/AmazonEBSCSIDriverPolicy",),
        own_keys=("storage_class",),
        follow_up=_add_storage_class,
    ),
    "aws-efs-csi-driver": CatalogEntry(
        ready=({"deployment": "efs-csi-controller"},),
        pod_settings=("controller",),
        tolerations=(CRITICAL_ADDONS,),
        makes_services=False,
        service_account="efs-csi-controller-sa",
        aws_policies=("service-role/AmazonEFSCSIDriverPolicy",),
        aws_services=("elasticfilesystem",),
    ),
    "metrics-server": CatalogEntry(ready=({"deployment": "metrics-server"},)),
}


def addon_support(defaults: tuple[str, ...] = (), *, nodes_need_cni: bool = False) -> AddonSupport:
    return AddonSupport(defaults, MANAGED, is_eks=True, nodes_need_cni=nodes_need_cni, managed_versions=_VERSIONS)
