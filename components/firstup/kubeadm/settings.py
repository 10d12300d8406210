"""What a cluster's gates store of its description, and make kubeadm's configs from."""

from typing import Any

import pulumi

from firstup.kubeadm import containerd
from firstup.kubeadm.args import KubeadmClusterArgs
from firstup.kubeadm.config import API_PORT


def settings_of(
    name: str, args: KubeadmClusterArgs, host: pulumi.Input[str] | None, *, for_addons: bool = False
) -> dict[str, Any]:
    patches = {key: patch for key, patch in args.patches if patch is not None and (for_addons or key != "kube_proxy")}
    return {
        "name": name,
        "host": host,
        **({} if args.endpoint.port == API_PORT else {"port": args.endpoint.port}),
        "version": args.version,
        "podCidr": args.pod_cidr,
        "serviceCidr": args.service_cidr,
        "preinstalled": args.preinstalled,
        **containerd.as_settings(args.containerd_version),
        "imageRepository": args.image_repository,
        "patches": patches,
    }
