"""The add-ons that every kubeadm cluster gets unless it names others."""

import copy
import hashlib
import json
from importlib import resources
from typing import Any

import yaml

from firstup.addons.catalog import ROLES_ONLY, AddonSupport, CatalogEntry, Data
from firstup.addons.manifests import pod_template, workloads_in
from firstup.kube.objects import Object

FLANNEL = "flannel"
CONTROLLER_TAINT = {"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}

_COREDNS = CatalogEntry(
    provides="dns",
    ready=({"deployment": "coredns"},),
    tolerations=({"key": "CriticalAddonsOnly", "operator": "Exists"}, CONTROLLER_TAINT),
    serves_teardown=True,
)
_FLANNEL = CatalogEntry(
    phase="before-nodes", provides="cni", namespace="kube-flannel", ready=({"daemon_set": "kube-flannel-ds"},)
)
CATALOG = {"kube-proxy": ROLES_ONLY["kube-proxy"], FLANNEL: _FLANNEL, "coredns": _COREDNS}
VALUES = {"kube-proxy": (), FLANNEL: ("cni_image",), "coredns": ("corefile", "replicas")}
"""The keys that each takes under `values`."""
ADDON_SUPPORT = AddonSupport(defaults=tuple(CATALOG), managed=CATALOG, nodes_need_cni=True, managed_take_images=True)


def flannel(settings: Data, values: Data) -> list[Any]:
    objects = list(yaml.safe_load_all(resources.files(__package__).joinpath("flannel.yaml").read_text()))
    network = {"Network": settings["podCidr"], "Backend": {"Type": "vxlan"}}
    next(item for item in objects if item["kind"] == "ConfigMap")["data"]["net-conf.json"] = json.dumps(network)
    pod = pod_template(objects[-1])["spec"]
    if mirror := settings.get("imageRepository"):
        for container in (*pod["initContainers"], *pod["containers"]):
            container["image"] = f"{mirror}/{container['image'].rpartition('/')[2]}"
    plugin = pod["initContainers"][0]
    plugin["image"] = values.get("cni_image") or plugin["image"]
    return objects


def tailored(objects: list[Object], values: Data) -> list[Object]:
    """`objects` with an add-on's `image`, `tolerations`, `node_selector` and `values` laid over them."""
    objects = copy.deepcopy(objects)
    configs = [item["data"] for item in objects if item["kind"] == "ConfigMap"]
    if "corefile" in values:
        configs[0]["Corefile"] = values["corefile"]
    for item in objects:
        item["metadata"].pop("resourceVersion", None)
    (workload,) = workloads_in(objects)
    if "replicas" in values:
        workload["spec"]["replicas"] = values["replicas"]
    template = pod_template(workload)
    # Pods read their config once, so a new one must roll them.
    digest = hashlib.sha256(json.dumps(configs, sort_keys=True).encode()).hexdigest()[:16]
    template["metadata"].setdefault("annotations", {})["firstup/config"] = digest
    pod = template["spec"]
    pod["tolerations"] += [one for one in values.get("tolerations", []) if one not in pod["tolerations"]]
    pod.setdefault("nodeSelector", {}).update(values.get("nodeSelector", {}))
    if image := values.get("image"):
        stock = pod["containers"][0]["image"]
        for container in (*pod.get("initContainers", []), *pod["containers"]):
            if container["image"] == stock:
                container["image"] = f"{image['repository']}:{image['tag']}"
    return objects
