"""Cilium: what its values say about its part in the network, and what it must then be told."""

from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import pulumi

from firstup.addons.catalog import EVERY_TAINT, CatalogEntry, Data, OnEks
from firstup.addons.statements import Statement, allow
from firstup.spec.concealed import revealed

if TYPE_CHECKING:
    from firstup.addons.resolved import ResolvedAddon

_BEHIND_ANOTHER_CNI = ("aws-cni", "flannel", "generic-veth")


def is_chained(addon: "ResolvedAddon") -> bool:
    """Whether it is Cilium, and leaves the pods' interfaces and addresses to another CNI."""
    return addon.name == "cilium" and revealed(addon.stated("cni", "chainingMode")) in _BEHIND_ANOTHER_CNI


def api_values(addon: "ResolvedAddon", endpoint: pulumi.Output[str]) -> Data:
    """In kube-proxy's place, Cilium cannot reach the API through the Service that it has yet to serve."""
    stated = addon.stated
    if str(revealed(stated("kubeProxyReplacement"))).lower() not in ("true", "strict"):
        return {}
    if revealed(stated("k8sServiceHost") or stated("k8sServiceHostRef", "name") or stated("k8s", "apiServerURLs")):
        return {}
    return {
        "k8sServiceHost": endpoint.apply(lambda url: urlsplit(url).hostname),
        "k8sServicePort": endpoint.apply(lambda url: str(urlsplit(url).port or 443)),
    }


def _vpc_values(addon: "ResolvedAddon") -> Data:
    """Pods get VPC addresses, so that the control plane can reach webhooks."""
    if is_chained(addon):
        return {"cni": {"exclusive": False}, "enableIPv4Masquerade": False, "routingMode": "native"}
    return {"eni": {"enabled": True}, "ipam": {"mode": "eni"}, "routingMode": "native"}


def _statements(_addon: "ResolvedAddon", _eks: OnEks) -> list[Statement]:
    """In ENI mode it hands out the VPC's addresses."""
    return [
        allow(
            "ec2",
            """AssignPrivateIpAddresses AttachNetworkInterface CreateNetworkInterface CreateTags DeleteNetworkInterface
            DescribeInstances DescribeInstanceTypes DescribeNetworkInterfaces DescribeRouteTables DescribeSecurityGroups
            DescribeSubnets DescribeTags DescribeVpcs ModifyNetworkInterfaceAttribute UnassignPrivateIpAddresses""",
        )
    ]


ENTRY = CatalogEntry(
    phase="before-nodes",
    provides="cni",
    repository="https://helm.cilium.io",
    version="1.20.0",
    tolerations=(EVERY_TAINT,),
    operator_tolerations=tuple(
        {"key": key, "operator": "Exists"}
        for key in (
            "node-role.kubernetes.io/control-plane",
            "node-role.kubernetes.io/master",
            "node.kubernetes.io/not-ready",
            "node.cloudprovider.kubernetes.io/uninitialized",
            "node.cilium.io/agent-not-ready",
        )
    ),
    ready=({"daemon_set": "cilium"},),
    service_account="cilium-operator",
    account_values="serviceAccounts.operator",
    eks_values=lambda addon, eks: {**_vpc_values(addon), **api_values(addon, eks.endpoint)},
    aws_statements=_statements,
    wants_role=lambda addon: bool(addon.args.identity) or not is_chained(addon),
)
