"""EKS's managed add-ons, and the AWS roles that well-known add-ons need."""

from collections.abc import Mapping
from dataclasses import replace

from firstup.addons.catalog import CRITICAL_ADDONS, EVERY_TAINT, ROLES_ONLY, AddonSupport, CatalogEntry, Data
from firstup.eks import statements

POD_IDENTITY_AGENT = "eks-pod-identity-agent"
_VERSIONS = (
    r"v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?",
    "a whole version as `aws eks describe-addon-versions` lists it, like v1.19.2-eksbuild.1. Or remove the key.",
)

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
    ),
    "aws-ebs-csi-driver": CatalogEntry(
        ready=({"deployment": "ebs-csi-controller"},),
        pod_settings=("controller",),
        tolerations=(CRITICAL_ADDONS, {"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}),
        makes_services=False,
    ),
    "aws-efs-csi-driver": CatalogEntry(
        ready=({"deployment": "efs-csi-controller"},),
        pod_settings=("controller",),
        tolerations=(CRITICAL_ADDONS,),
        makes_services=False,
    ),
    "metrics-server": CatalogEntry(ready=({"deployment": "metrics-server"},)),
}

IDENTITIES: Mapping[str, Data] = {
    "aws-ebs-csi-driver": {
        "service_account": "ebs-csi-controller-sa",
        "managed": ["service-role/AmazonEBSCSIDriverPolicy"],
    },
    "aws-efs-csi-driver": {
        "service_account": "efs-csi-controller-sa",
        "managed": ["service-role/AmazonEFSCSIDriverPolicy"],
    },
    "aws-load-balancer-controller": {"statements": statements.load_balancer_controller},
    "external-dns": {"statements": statements.external_dns},
    "cilium": {"service_account": "cilium-operator", "statements": statements.cilium_operator},
}


def addon_support(defaults: tuple[str, ...] = (), *, nodes_need_cni: bool = False) -> AddonSupport:
    return AddonSupport(
        defaults, MANAGED, identities=IDENTITIES, nodes_need_cni=nodes_need_cni, managed_versions=_VERSIONS
    )
