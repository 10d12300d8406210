"""A pool's settings for the kubelet, and a custom image's way to its cluster, as each operating system reads them."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import tomli_w

from firstup._support.merge import merged

_HEAD = {"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig"}


@dataclass(frozen=True)
class NodeSettings:
    max_pods: int | None
    kubelet: Mapping[str, Any]
    nodeadm: Mapping[str, Any]
    joining: Mapping[str, Any] | None
    """For a custom image, to which EKS adds nothing: name, endpoint, authority, services, labels and taints."""

    def for_nodeadm(self) -> str | None:
        """A NodeConfig, which nodeadm merges with that of EKS."""
        spec: dict[str, Any] = {}
        config, flags = dict(self.kubelet), []
        if (most := self.max_pods or config.get("maxPods")) is not None:
            # EKS writes a limit of its own into the config, and a flag outranks that.
            config["maxPods"] = most
            flags.append(f"--max-pods={most}")
        if joining := self.joining:
            keys = {"name": "name", "apiServerEndpoint": "endpoint", "certificateAuthority": "authority"}
            spec["cluster"] = {**{theirs: joining[ours] for theirs, ours in keys.items()}, "cidr": joining["services"]}
            if labels := ",".join(f"{key}={value}" for key, value in joining["labels"].items()):
                flags.append(f"--node-labels={labels}")
            if joining["taints"]:
                config = {"registerWithTaints": joining["taints"], **config}
        own = self.nodeadm.get("kubelet") or {}
        kubelet = {"config": merged([config, own.get("config") or {}]), "flags": [*flags, *(own.get("flags") or ())]}
        spec = merged([spec, self.nodeadm]) | {"kubelet": {key: value for key, value in kubelet.items() if value}}
        spec = {key: value for key, value in spec.items() if value}
        return json.dumps({**_HEAD, "spec": spec}, indent=1, sort_keys=True) if spec else None

    def for_bottlerocket(self, user_data: str) -> str:
        """With the user's own settings, which are left as written if there is nothing to add."""
        ours: dict[str, Any] = {} if self.max_pods is None else {"max-pods": self.max_pods}
        if joining := self.joining:
            taints: dict[str, list[str]] = {}
            for taint in joining["taints"]:
                taints.setdefault(taint["key"], []).append(f"{taint['value']}:{taint['effect']}")
            keys = {"cluster-name": "name", "api-server": "endpoint", "cluster-certificate": "authority"}
            ours |= {theirs: joining[key] for theirs, key in keys.items()}
            ours |= {"node-labels": joining["labels"], "node-taints": taints}
        if not ours:
            return user_data
        return tomli_w.dumps(merged([{"settings": {"kubernetes": ours}}, tomllib.loads(user_data)]))
