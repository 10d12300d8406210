"""kubeadm's config files, from a cluster's stored settings and one node."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import yaml

from firstup._support.merge import dig, merged
from firstup.kube.objects import with_integers
from firstup.kubeadm.flags import with_listed_flags

API_PORT = 6443
HOST_LABEL = "firstup/host"
POOL_LABEL = "firstup/pool"
PATCHES_FOLDER = "/var/lib/firstup/patches"
TOKEN_LIFE = "15m"
STATIC_PODS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
_KUBEADM = "kubeadm.k8s.io/v1beta4"


Data = Mapping[str, Any]


def init_config(settings: Data, node: Data, *, with_addons: bool = False) -> str:
    """The cluster's record says that kubeadm has no add-ons, so that no `kubeadm upgrade` touches one."""
    init = {
        "bootstrapTokens": [{"ttl": "1m"}],
        "localAPIEndpoint": _api_endpoint(node),
        "skipPhases": [] if with_addons else ["addon/coredns", "addon/kube-proxy"],
    }
    cluster = {
        "clusterName": settings["name"],
        "kubernetesVersion": f"v{settings['version']}",
        "controlPlaneEndpoint": _endpoint(settings),
        "networking": {"podSubnet": settings["podCidr"], "serviceSubnet": settings["serviceCidr"]},
        "dns": {"disabled": not with_addons},
        "proxy": {"disabled": not with_addons},
        **({"imageRepository": settings["imageRepository"]} if settings.get("imageRepository") else {}),
    }
    documents = [
        _for_node("InitConfiguration", init, _patch(settings, "init"), node),
        _document(_KUBEADM, "ClusterConfiguration", cluster, _patch(settings, "cluster")),
        _document("kubelet.config.k8s.io/v1beta1", "KubeletConfiguration", {}, _patch(settings, "kubelet")),
    ]
    if with_addons:
        # With patches, kubeadm mixes its progress into the manifests that it prints.
        del documents[0]["patches"]
        proxy = _patch(settings, "kube_proxy")
        documents.append(_document("kubeproxy.config.k8s.io/v1alpha1", "KubeProxyConfiguration", {}, proxy))
    return yaml.safe_dump_all(documents)


def join_config(settings: Data, node: Data, *, token: str, ca_hash: str, certificate_key: str | None) -> str:
    discovery = {"apiServerEndpoint": _endpoint(settings), "token": token, "caCertHashes": [ca_hash]}
    join: dict[str, Any] = {"discovery": {"bootstrapToken": discovery}}
    if certificate_key:
        join["controlPlane"] = {"certificateKey": certificate_key, "localAPIEndpoint": _api_endpoint(node)}
    return yaml.safe_dump(_for_node("JoinConfiguration", join, _patch(settings, "join"), node))


def kubelet_config(settings: Data, node: Data, entry: str) -> str:
    """For `kubeadm init phase kubelet-start` on a node that came in by `entry`, which is init or join."""
    folder = _certificates(settings)
    # In a worker's folder kubeadm would see a CA with no key, and demand a controller's certificates.
    patches = {
        "cluster": {**_patch(settings, "cluster"), "certificatesDir": f"{folder}/none"},
        "kubelet": merged(
            [{"authentication": {"x509": {"clientCAFile": f"{folder}/ca.crt"}}}, _patch(settings, "kubelet")]
        ),
        "init": {"nodeRegistration": registration(settings, entry)},
    }
    return init_config({**settings, "patches": patches}, node)


def certificate_config(settings: Data, node: Data) -> tuple[str, str]:
    """The certificates' folder, and a config with which kubeadm writes to `new` in it."""
    folder = _certificates(settings)
    return folder, init_config(merged([settings, {"patches": {"cluster": {"certificatesDir": f"{folder}/new"}}}]), node)


def registration(settings: Data, entry: str) -> Data:
    """The user's `nodeRegistration` for a node that comes in by `entry`."""
    return _patch(settings, entry).get("nodeRegistration") or {}


def digests(settings: Data, node: Data, entry: str) -> dict[str, str]:
    """Of what each part of a running node is made from."""
    paths = [f"{entry}.nodeRegistration.{key}" for key in ("kubeletExtraArgs", "criSocket")]
    parts = {"kubelet": [dig(settings["patches"], path) or None for path in ("kubelet", *paths)]}
    if not settings["preinstalled"]:
        parts["containerd"] = [settings["containerdVersion"], *filter(None, [settings.get("isContainerdStated")])]
    if node["isController"]:
        cluster, mirror = _patch(settings, "cluster"), settings.get("imageRepository")
        parts["certificate"] = [dig(cluster, "apiServer.certSANs")]
        parts["control-plane"] = [cluster, mirror, pod_patches(settings)]
        parts["etcd"] = [cluster.get("etcd"), mirror, _patch(settings, "etcd")]
    texts = {part: json.dumps(with_integers(values), sort_keys=True) for part, values in parts.items()}
    return {part: hashlib.sha256(text.encode()).hexdigest()[:16] for part, text in texts.items()}


def as_line(digests: Mapping[str, str]) -> str:
    return " ".join(f"{part}={digest}" for part, digest in digests.items())


def pod_patches(settings: Data) -> dict[str, str]:
    """By path. One for each static pod, so that a patch which has left the config is overwritten."""
    return {
        f"{PATCHES_FOLDER}/{pod}+strategic.json": json.dumps(_patch(settings, pod.replace("-", "_")), sort_keys=True)
        for pod in STATIC_PODS
    }


def _for_node(kind: str, own: Data, patch: Data, node: Data) -> dict[str, Any]:
    identity = {"name": node["name"], "taints": list(node.get("taints", []))}
    document = _document(
        _KUBEADM, kind, {**own, "nodeRegistration": identity, "patches": {"directory": PATCHES_FOLDER}}, patch
    )
    flags = {"node-ip": node["address"], "node-labels": f"{HOST_LABEL}={node['key']},{POOL_LABEL}={node['pool']}"}
    stated = document["nodeRegistration"].get("kubeletExtraArgs") or []
    if node.get("providerId") and all(flag["name"] != "provider-id" for flag in stated):
        flags["provider-id"] = node["providerId"]
    document["nodeRegistration"]["kubeletExtraArgs"] = [
        *({"name": name, "value": value} for name, value in flags.items()),
        *stated,
    ]
    return document


def _document(api_version: str, kind: str, own: Data, patch: Data) -> dict[str, Any]:
    return merged([own, patch, {"apiVersion": api_version, "kind": kind}])


def _patch(settings: Data, key: str) -> dict[str, Any]:
    return with_listed_flags(key, with_integers(settings["patches"].get(key) or {}))


def _endpoint(settings: Data) -> str:
    return f"{settings['host']}:{int(settings.get('port', API_PORT))}"


def _certificates(settings: Data) -> str:
    return str(_patch(settings, "cluster").get("certificatesDir") or "/etc/kubernetes/pki")


def _api_endpoint(node: Data) -> Data:
    return {"advertiseAddress": node["address"], "bindPort": API_PORT}
