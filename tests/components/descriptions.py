"""A description of each kind of cluster that uses most keys, and ways to run and change one."""

import json

import firstup
from firstup.spec.limits import with_leaves
from tests.support.mocked import register
from tests.support.mocked_hosts import Answers
from tests.support.mocked_scaleway import Clouds

_USERS_OWN_KEYS = ("values", "labels", "tags", "env", "kubelet_args", "kubelet")
_POOL = {"labels": {"team": "checkout"}, "taints": [{"key": "gpu", "value": "large", "effect": "NoSchedule"}]}
_APP = {
    "chart": {"name": "shop-chart", "repository": "https://charts.example.com"},
    "version": "2.10.0",
    "values": {"apiToken": "hunter2", "replicaCount": 2},
    "tolerations": [{"key": "gpu", "operator": "Exists"}],
    "phase": "after-nodes",
    "owner": "firstup",
    "owns_balancers": False,
    "ready": [{"daemon_set": "app"}],
    "timeout": "90s",
}
_SHARED = {"name": "shop", "gate_timeout": "10m", "addons": {"app": _APP}, "teardown": {"timeout": "1h"}}
DESCRIPTIONS = {
    "eks": {
        **_SHARED,
        "kind": "eks",
        "version": "1.34",
        "network": {"cidr": "10.8.0.0/16", "zones": ["eu-west-1a", "eu-west-1b"], "nat": "per-zone"},
        "endpoint": {"allow": ["198.18.7.0/24"]},
        "logs": {"types": ["api", "controller-manager"], "retention_days": 30},
        "access_entries": {
            "ops": {"principal_arn": "arn:aws:iam::012345670123:role/ops", "policies": ["cluster-admin"]}
        },
        "kubeconfig": {"env": {"VAULT_TOKEN": "s.abcdef"}},
        "node_pools": {
            "system": {"instance_types": ["m7i.large"], "min_size": 1, "max_size": 3, "os": "bottlerocket"},
            "batch": {
                **_POOL,
                "spot": True,
                "ami_type": "AL2023_x86_64_NVIDIA",
                "disk": {"size": 80, "type": "gp3"},
                "user_data": "echo joined-the-pool",
            },
        },
        "tags": {"contract": "C-1042", "account": "111122223333"},
    },
    "kapsule": {
        **_SHARED,
        "kind": "kapsule",
        "version": "1.34",
        "cni": "calico",
        "region": "fr-par",
        "maintenance_window": {"day": "sunday", "start_hour": 3},
        "network": {"cidr": "172.16.8.0/22", "gateway": {"type": "VPC-GW-M"}},
        "endpoint": {"allow": ["203.0.113.0/24"]},
        "node_pools": {
            "system": {"zone": "fr-par-2", "autoscaled": True, "min_size": 1, "max_size": 3},
            "batch": {**_POOL, "private": True, "disk": {"type": "sbs_5k"}, "kubelet_args": {"maxPods": "sixty"}},
        },
        "tags": {"contract": "C-1042", "account": "111122223333"},
    },
    "kubeadm": {
        **_SHARED,
        "kind": "kubeadm",
        "version": "1.34.3",
        "endpoint": {"name": "k8s.example.com", "dns": {"backend": "manual", "zone": "example.com", "timeout": "1h"}},
        "controllers": {"hosts": [{"address": "10.0.0.11", "public_address": "198.51.100.11"}]},
        "node_pools": {
            "system": {"hosts": {"a": {"address": "10.0.0.21"}}},
            "batch": {**_POOL, "hosts": ["10.0.0.31"]},
        },
        "ssh": {"user": "deployer", "jump": {"address": "jump.example.com"}},
        "patches": {"kubelet": {"providerID": "rack-seventeen"}},
        "drain_timeout": "2m",
    },
}


def changed(kind, changes):
    """`changes` maps dotted paths to values."""
    description = json.loads(json.dumps(DESCRIPTIONS[kind]))
    for path, value in changes.items():
        *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
        place = description
        for step in steps:
            place = place[step] if isinstance(step, int) else place.setdefault(step, {})
        place[last] = value
    return description


def respelled(value, spell):
    if isinstance(value, list):
        return [respelled(item, spell) for item in value]
    if not isinstance(value, dict):
        return value
    names = {"system", "batch", "app", "ops", "a"}
    return {
        key if key in names else spell(key): item if key in _USERS_OWN_KEYS else respelled(item, spell)
        for key, item in value.items()
    }


def with_secure_marks(description, paths):
    return with_leaves(description, {path: {"secure": "v1:x"} for path in paths})


def deployed(description, *, others=None, **options):
    cloud = {"kapsule": Clouds(), "kubeadm": Answers()}.get(description["kind"])
    config = {"firstup:cluster": description, **(others or {})}
    return register(lambda: firstup.cluster_from_config().outputs, config=config, cloud=cloud, **options)
