"""The quickest way to a cluster with a node, inside the sandbox."""

import base64
from pathlib import Path

from tests.support.processes import eventually


def start_bare_cluster():
    """Gives the path of its kubeconfig."""
    from scaleway import Client
    from scaleway.k8s.v1 import K8SV1API
    from scaleway.vpc.v2 import VpcV2API

    client = Client.from_config_file_and_env()
    k8s, network = K8SV1API(client), VpcV2API(client).create_private_network(default_route_propagation_enabled=False)
    about = {"name": "bare", "type_": "kapsule", "description": "", "version": "1.34.3", "cni": "cilium"}
    cluster = {"cluster_id": k8s.create_cluster(**about, private_network_id=network.id).id}
    eventually(lambda: k8s.get_cluster(**cluster).status == "pool_required", "the control plane")
    settings = {"autoscaling": False, "autohealing": False, "public_ip_disabled": False}
    k8s.create_pool(**cluster, node_type="DEV1-M", size=1, **settings)
    eventually(lambda: k8s.list_nodes_all(**cluster), "the node")
    file = Path("kubeconfig").absolute()
    file.write_bytes(base64.b64decode(k8s._get_cluster_kube_config(**cluster).content))
    file.chmod(0o600)
    return file
